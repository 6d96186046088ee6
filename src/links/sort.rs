//! A parallel radix sort of `u64` keys that adapts to their distribution.

use bytemuck::Pod;

use super::buckets::Buckets;
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;
use crate::work::CHUNK;

/// Makes the keys of the items from a start on, at most one for each, and says how many it made.
pub trait Source: Fn(usize, &mut [u64]) -> usize + Sync {}
impl<F: Fn(usize, &mut [u64]) -> usize + Sync> Source for F {}

/// The source whose item `i` has the key `key(i)`.
pub fn each(key: impl Fn(usize) -> u64 + Sync) -> impl Source {
    move |start: usize, out: &mut [u64]| {
        for (offset, slot) in out.iter_mut().enumerate() {
            *slot = key(start + offset);
        }
        out.len()
    }
}

/// The distinct keys of `len` items, in order.
pub fn distinct(job: &Job, len: usize, source: impl Source) -> Result<Vec<u64>> {
    sort_into(job, len, &source, &|sorted, out| {
        let (mut kept, mut last) = (0, sorted.first().map_or(0, |first| !first));
        for &key in sorted {
            out[kept] = key;
            kept += usize::from(key != last);
            last = key;
        }
        kept
    })
}

/// The keys of `len` items in order, each as `convert` makes it.
pub fn sorted<T: Pod + Send>(
    job: &Job,
    len: usize,
    source: impl Source,
    convert: impl Fn(u64) -> T + Sync,
) -> Result<Vec<T>> {
    sort_into(job, len, &source, &|sorted, out| {
        for (slot, &key) in out.iter_mut().zip(sorted) {
            *slot = convert(key);
        }
        sorted.len()
    })
}

type Write<'a, T> = dyn Fn(&[u64], &mut [T]) -> usize + Sync + 'a;

/// Generic over the result alone, so that it is not compiled for every source.
fn sort_into<T: Pod + Send>(
    job: &Job,
    len: usize,
    source: &dyn Source,
    write: &Write<T>,
) -> Result<Vec<T>> {
    if len <= CHUNK {
        let mut keys = vec![0; len];
        let made = source(0, &mut keys);
        let mut out = vec![T::zeroed(); made];
        let written = write(Sorter::default().sort(&mut keys[..made]), &mut out);
        out.truncate(written);
        return Ok(out);
    }
    let splitter = Splitter::from_sample(len, source);
    let buckets = Buckets::deal(job, len, |start, keys, buckets| {
        let made = source(start, keys);
        for (bucket, &key) in buckets.iter_mut().zip(&keys[..made]) {
            *bucket = splitter.bucket(key);
        }
        made
    })?;
    buckets.collect(job, |sorter: &mut Sorter, _, keys, out| {
        write(sorter.sort(keys), out)
    })
}

/// A rising map from keys to buckets that share a sample about equally.
struct Splitter {
    low: u64,
    shift: u32,
    table: Vec<u16>,
}

impl Splitter {
    fn from_sample(len: usize, source: &dyn Source) -> Self {
        const RUN: usize = 4;
        let count = Buckets::count_for(len);
        let mut sample = Vec::new();
        for start in (0..len - RUN).step_by(len / (count * 4)) {
            let mut run = [0; RUN];
            let made = source(start, &mut run);
            sample.extend_from_slice(&run[..made]);
        }
        sample.sort_unstable();
        // Leaving out the extremes keeps an outlier from squeezing all else into one cell.
        let trim = sample.len() / count;
        let low = sample.get(trim).copied().unwrap_or(0);
        let high = sample.iter().rev().nth(trim).copied().unwrap_or(0).max(low);
        let shift = bit_length(high - low).saturating_sub((count.ilog2() + 6).min(16));
        let mut passed = 0;
        let bucket_of = |cell: u64| {
            while passed < sample.len() && sample[passed] < low + (cell << shift) {
                passed += 1;
            }
            (passed * count / (sample.len() + 1)) as u16
        };
        let table = (0..=(high - low) >> shift).map(bucket_of).collect();
        Self { low, shift, table }
    }

    #[inline]
    fn bucket(&self, key: u64) -> u16 {
        let cell = key.saturating_sub(self.low) >> self.shift;
        self.table[cell.min(self.table.len() as u64 - 1) as usize]
    }
}

pub fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// Sorts on one thread, and keeps its buffers between calls.
#[derive(Default)]
struct Sorter {
    spare: Vec<u64>,
    counts: Vec<u32>,
}

/// Runs up to this length are left to the final insertion sort.
const SHORT: usize = 16;

impl Sorter {
    fn sort<'a>(&'a mut self, keys: &'a mut [u64]) -> &'a [u64] {
        if keys.is_sorted() {
            return keys;
        }
        if keys.len() <= 4 * SHORT || keys.len() > u32::MAX as usize {
            keys.sort_unstable();
            return keys;
        }
        if self.spare.len() < keys.len() {
            self.spare.resize(keys.len(), 0);
        }
        let out = &mut self.spare[..keys.len()];
        spread(keys, out, &mut self.counts);
        settle(out);
        out
    }
}

/// Moves `keys` to `out` so that each is within [`SHORT`] places of where it belongs.
fn spread(keys: &mut [u64], out: &mut [u64], stack: &mut Vec<u32>) {
    let (low, high) = with_simd!(_simd => {
        let widen = |(low, high): (u64, u64), &key: &u64| (low.min(key), high.max(key));
        keys.iter().fold((u64::MAX, 0), widen)
    });
    // About one cell for each key while that fits the cache, and else a coarse pass first.
    let bits = match bit_length(keys.len() as u64) {
        bits @ ..=15 => bits + 1,
        bits => (bits - 11).min(11),
    };
    let shift = bit_length(high - low).saturating_sub(bits);
    let cell = |key: u64| ((key - low) >> shift) as usize;
    let base = stack.len();
    stack.resize(base + cell(high) + 1, 0);
    let counts = &mut stack[base..];
    for &key in keys.iter() {
        counts[cell(key)] += 1;
    }
    let (mut total, mut crowded) = (0, Vec::new());
    for count in counts.iter_mut() {
        let start = total;
        total += *count;
        if *count as usize > SHORT && shift > 0 {
            crowded.push(start as usize..total as usize);
        }
        *count = start;
    }
    for &key in keys.iter() {
        let next = &mut counts[cell(key)];
        out[*next as usize] = key;
        *next += 1;
    }
    stack.truncate(base);
    for run in crowded {
        if !out[run.clone()].is_sorted() {
            keys[run.clone()].copy_from_slice(&out[run.clone()]);
            spread(&mut keys[run.clone()], &mut out[run], stack);
        }
    }
}

/// Sorts keys that are nearly in order.
fn settle(keys: &mut [u64]) {
    // Carrying the three largest keys along, with no branch, leaves little to mispredict below.
    keys[..3].sort_unstable();
    let (mut small, mut middle, mut large) = (keys[0], keys[1], keys[2]);
    for index in 3..keys.len() {
        let key = keys[index];
        keys[index - 3] = small.min(key);
        small = small.max(key).min(middle);
        middle = middle.max(key).min(large);
        large = large.max(key);
    }
    let len = keys.len();
    keys[len - 3..].copy_from_slice(&[small, middle, large]);
    for index in 1..len {
        let (key, mut place) = (keys[index], index);
        if keys[index - 1] > key {
            while place > 0 && keys[place - 1] > key {
                keys[place] = keys[place - 1];
                place -= 1;
            }
            keys[place] = key;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::mix;

    #[test]
    fn agrees_with_the_standard_sort_on_awkward_distributions() {
        let shapes: [fn(u64) -> u64; 7] = [
            |random| random,
            |random| random % 3,
            |random| random >> (random % 64),
            |random| u64::MAX - random % 1000,
            |random| {
                if random % 999 == 0 {
                    u64::MAX
                } else {
                    random % 50_000
                }
            },
            |random| ((random % 7) << 60) | ((random >> 8) % 100),
            |_| 5,
        ];
        let job = Job::default();
        for shape in shapes {
            for len in [0, 1, 2, 64, 65, 1000, CHUNK, CHUNK + 1, 300_000] {
                let key = |index: usize| shape(mix(1, index as u64));
                let mut expected: Vec<_> = (0..len).map(key).collect();
                expected.sort_unstable();
                assert_eq!(sorted(&job, len, each(key), |key| key).unwrap(), expected);
                expected.dedup();
                assert_eq!(distinct(&job, len, each(key)).unwrap(), expected);
            }
        }
    }
}
