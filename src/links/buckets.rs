//! Deals keys into buckets that fit the cache: the first half of a large sort or shuffle.

use bytemuck::Pod;

use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::work::{self, CHUNK};

/// Fixed chunks of keys, each ordered by bucket.
pub struct Buckets {
    keys: Vec<u64>,
    chunk_len: usize,
    /// For each chunk, where each bucket starts, and where the last one ends.
    starts: Vec<Vec<u32>>,
    count: usize,
}

impl Buckets {
    /// The number of buckets that suits `len` keys: a power of two.
    pub fn count_for(len: usize) -> usize {
        (len / 12_000).next_power_of_two().clamp(2, 4096)
    }

    /// `fill(start, keys, buckets)` writes one chunk's keys and their buckets, and says how many.
    pub fn deal(
        job: &Job,
        len: usize,
        fill: impl Fn(usize, &mut [u64], &mut [u16]) -> usize + Sync,
    ) -> Result<Self> {
        let count = Self::count_for(len);
        let chunk_len = CHUNK.max(count * 64);
        let mut keys = work::zeroed(len)?;
        let (starts, _) = work::map_with(
            job,
            keys.chunks_mut(chunk_len),
            || (vec![0; chunk_len], vec![0; chunk_len]),
            |(made, buckets), chunk, out: &mut [u64]| {
                let room = out.len();
                let len = fill(chunk * chunk_len, &mut made[..room], &mut buckets[..room]);
                let mut starts = vec![0_u32; count + 2];
                for &bucket in &buckets[..len] {
                    starts[bucket as usize + 2] += 1;
                }
                for bucket in 2..starts.len() {
                    starts[bucket] += starts[bucket - 1];
                }
                for (&key, &bucket) in made[..len].iter().zip(buckets.iter()) {
                    let next = &mut starts[bucket as usize + 1];
                    out[*next as usize] = key;
                    *next += 1;
                }
                Ok(starts)
            },
        )?;
        Ok(Self {
            keys,
            chunk_len,
            starts,
            count,
        })
    }

    fn pieces(&self, bucket: usize) -> impl Iterator<Item = &[u64]> {
        let chunks = self.keys.chunks(self.chunk_len).zip(&self.starts);
        chunks.map(move |(keys, at)| &keys[at[bucket] as usize..at[bucket + 1] as usize])
    }

    /// Joins what `finish(scratch, bucket, keys, out)` writes for each bucket; it says how much.
    pub fn collect<T: Pod + Send, S: Default + Send>(
        self,
        job: &Job,
        finish: impl Fn(&mut S, usize, &mut [u64], &mut [T]) -> usize + Sync,
    ) -> Result<Vec<T>> {
        let mut sizes = vec![0; self.count];
        for starts in &self.starts {
            for (size, ends) in sizes.iter_mut().zip(starts.windows(2)) {
                *size += (ends[1] - ends[0]) as usize;
            }
        }
        let mut out = work::zeroed(sizes.iter().sum())?;
        let (written, _) = work::map_with(
            job,
            work::cut(&mut out, sizes.iter().copied()).into_iter(),
            <(Vec<u64>, S)>::default,
            |(keys, scratch), bucket, out| {
                if keys.capacity() < out.len() {
                    *keys = work::zeroed(out.len() + out.len() / 4)?;
                }
                // What a sort needs beside the keys.
                let _room = memory::claim(8 * out.len())?;
                keys.clear();
                for piece in self.pieces(bucket) {
                    keys.extend_from_slice(piece);
                }
                Ok(finish(scratch, bucket, keys, out))
            },
        )?;
        close_gaps(&mut out, sizes.into_iter().zip(written));
        Ok(out)
    }
}

/// Keeps the used front of each consecutive `(room, used)` piece.
pub fn close_gaps<T: Copy>(items: &mut Vec<T>, pieces: impl Iterator<Item = (usize, usize)>) {
    let (mut from, mut to) = (0, 0);
    for (room, used) in pieces {
        if from != to {
            items.copy_within(from..from + used, to);
        }
        from += room;
        to += used;
    }
    items.truncate(to);
    if to < from - from / 8 {
        items.shrink_to_fit();
    }
}
