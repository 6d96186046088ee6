//! Exactly uniform random numbers and orders.

use bytemuck::Pod;
use rand::Rng;

use super::buckets::Buckets;
use crate::error::Result;
use crate::random::{Generator, mix, stream};
use crate::runtime::Job;
use crate::work::CHUNK;

/// A uniform number below `bound`, by Lemire's method (2019).
#[inline(always)]
pub fn below(generator: &mut Generator, bound: u64) -> u64 {
    loop {
        let product = u128::from(generator.next_u64()) * u128::from(bound);
        if product as u64 >= bound || product as u64 >= bound.wrapping_neg() % bound {
            return (product >> 64) as u64;
        }
    }
}

pub fn shuffle<T>(generator: &mut Generator, items: &mut [T]) {
    for last in 1..items.len() {
        items.swap(last, below(generator, last as u64 + 1) as usize);
    }
}

/// `keys` in random order, each as `convert` makes it.
///
/// Each key goes to a random bucket and each bucket is shuffled (Rao 1961, Sandelius 1962).
/// Keys that are passed by value are freed before the result is allocated.
pub fn shuffled<T: Pod + Send>(
    job: &Job,
    keys: impl AsRef<[u64]> + Sync,
    seed: u64,
    convert: impl Fn(u64) -> T + Sync,
) -> Result<Vec<T>> {
    let len = keys.as_ref().len();
    if len <= CHUNK {
        let mut keys = keys.as_ref().to_vec();
        shuffle(&mut stream(seed, 0), &mut keys);
        return Ok(keys.into_iter().map(convert).collect());
    }
    let mask = Buckets::count_for(len) as u16 - 1;
    let buckets = Buckets::deal(job, len, |start, out, buckets| {
        out.copy_from_slice(&keys.as_ref()[start..start + out.len()]);
        let mut generator = stream(mix(seed, 1), start as u64);
        for four in buckets.chunks_mut(4) {
            let random = generator.next_u64();
            for (place, bucket) in four.iter_mut().enumerate() {
                *bucket = (random >> (16 * place)) as u16 & mask;
            }
        }
        out.len()
    })?;
    drop(keys);
    buckets.collect(job, |(), bucket, keys, out| {
        shuffle(&mut stream(mix(seed, 2), bucket as u64), keys);
        for (slot, &key) in out.iter_mut().zip(keys.iter()) {
            *slot = convert(key);
        }
        keys.len()
    })
}
