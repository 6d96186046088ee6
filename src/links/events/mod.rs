//! Events: pairs in the order of their times, with repeats.
//!
//! Times may be numbers or dates. Once they are in order, an event's position stands for its time,
//! and callers say which events are simultaneous, or how many precede a query.

pub mod baselines;
pub mod negatives;
mod past;

use super::pairs::{Pairs, Space};
use super::sort::{self, bit_length};
use crate::error::Result;
use crate::runtime::Job;
use crate::work::{self, CHUNK};

/// The positions of `count` events in the order of `time(position)`, and among equals in their own.
pub fn order(job: &Job, count: usize, time: impl Fn(usize) -> u64 + Sync) -> Result<Vec<i64>> {
    let widen = |(low, high): (u64, u64), time: u64| (low.min(time), high.max(time));
    let (low, high) = (0..count).map(&time).fold((u64::MAX, 0), widen);
    // A key has as many leading bits of the time as fit beside the position.
    let bits = bit_length(count as u64);
    let dropped = (bit_length(high.saturating_sub(low)) + bits).saturating_sub(u64::BITS);
    let key = |position| (time(position) - low) >> dropped << bits | position as u64;
    let position = |key: i64| key & ((1 << bits) - 1);
    let mut keys = sort::sorted(job, count, sort::each(key), |key| key as i64)?;
    for run in keys.chunk_by_mut(|a, b| a >> bits == b >> bits) {
        job.check()?;
        run.iter_mut().for_each(|key| *key = position(*key));
        if dropped > 0 {
            run.sort_by_key(|&position| time(position as usize));
        }
    }
    Ok(keys)
}

/// Whether each node is in one of `pairs`; see [`Space::target_offset`].
pub fn present(job: &Job, space: Space, pairs: Pairs) -> Result<Vec<bool>> {
    let mut present = work::zeroed(space.nodes())?;
    for range in work::ranges(pairs.count(), CHUNK) {
        job.check()?;
        for (source, target) in range.map(|index| pairs.get(index)) {
            present[source as usize] = true;
            present[(space.target_offset() + target) as usize] = true;
        }
    }
    Ok(present)
}
