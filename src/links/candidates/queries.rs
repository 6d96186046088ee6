//! Queries, each with the targets that are known to answer it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::Result;
use crate::links::pairs::Pairs;
use crate::links::sort::{self, bit_length};
use crate::memory;
use crate::runtime::Job;

/// The roles of known answers. One that has several keeps the lowest.
pub const HELD_OUT: u8 = 0;
/// Of an earlier part, or the query's own node: neither a rival nor in the list.
pub const EARLIER: u8 = 1;
/// Of a later part: no rival, but in the list, where it is a miss.
pub const LATER: u8 = 2;

/// The known answers of each of the rising `keys`, as starts, targets and roles.
///
/// `parts` hold (key, target) pairs with their role. Those of other keys are passed over.
pub fn known_answers(
    job: &Job,
    keys: &[i64],
    targets: u64,
    parts: &[(Pairs, u8)],
) -> Result<(Vec<i64>, Vec<u32>, Vec<u8>)> {
    let shift = bit_length(targets) + 2;
    let entries = |start: usize, out: &mut [u64]| {
        let (mut skip, mut left, mut kept) = (start, out.len(), 0);
        for &(pairs, role) in parts {
            let rows = skip.min(pairs.count())..(skip + left).min(pairs.count());
            (skip, left) = (skip - rows.start, left - rows.len());
            for (key, target) in rows.map(|row| pairs.get(row)) {
                // Where every node is a query, a key is its own position.
                let found = match keys.get(key as usize) {
                    Some(&there) if there == key as i64 => Ok(key as usize),
                    _ => keys.binary_search(&(key as i64)),
                };
                if let Ok(query) = found {
                    out[kept] = (query as u64) << shift | target << 2 | u64::from(role);
                    kept += 1;
                }
            }
        }
        kept
    };
    let total = parts.iter().map(|(pairs, _)| pairs.count()).sum();
    let mut entries = sort::distinct(job, total, entries)?;
    entries.dedup_by_key(|entry| *entry >> 2);
    memory::check(5 * entries.len() + 8 * keys.len())?;
    let starts = (0..=keys.len() as u64)
        .map(|query| entries.partition_point(|entry| entry >> shift < query) as i64);
    let target = |entry: &u64| ((entry & ((1 << shift) - 1)) >> 2) as u32;
    let roles = entries.iter().map(|entry| (entry & 3) as u8).collect();
    Ok((
        starts.collect(),
        entries.iter().map(target).collect(),
        roles,
    ))
}

#[inline(always)]
pub fn is_among(rising: &[u32], target: u32) -> bool {
    match rising.len() {
        0..=256 => rising
            .iter()
            .fold(false, |any, &each| any | (each == target)),
        _ => rising.binary_search(&target).is_ok(),
    }
}

/// Some consecutive queries of [`known_answers`].
pub struct Queries<'a> {
    keys: &'a [i64],
    starts: &'a [i64],
    known: &'a [u32],
    roles: &'a [u8],
    first_nan: AtomicU64,
}

impl<'a> Queries<'a> {
    pub fn new(keys: &'a [i64], starts: &'a [i64], known: &'a [u32], roles: &'a [u8]) -> Self {
        Self {
            keys,
            starts,
            known,
            roles,
            first_nan: AtomicU64::new(u64::MAX),
        }
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Query<'_> {
        Query { all: self, index }
    }

    /// The first query that had a score of NaN, and its first such target.
    pub fn first_nan(&self) -> Option<(u32, u32)> {
        let place = self.first_nan.load(Relaxed);
        (place != u64::MAX).then_some(((place >> 32) as u32, place as u32))
    }
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    all: &'a Queries<'a>,
    pub index: usize,
}

impl<'a> Query<'a> {
    /// What names it in any batch. Without relations, that is its node.
    #[inline(always)]
    pub fn key(self) -> u64 {
        self.all.keys[self.index] as u64
    }

    #[inline(always)]
    fn entries(self) -> Range<usize> {
        let starts = self.all.starts;
        (starts[self.index] - starts[0]) as usize..(starts[self.index + 1] - starts[0]) as usize
    }

    /// All its known answers, rising.
    #[inline(always)]
    pub fn known(self) -> &'a [u32] {
        &self.all.known[self.entries()]
    }

    #[inline(always)]
    pub fn knows(self, target: u32) -> bool {
        is_among(self.known(), target)
    }

    /// Those among the `count` targets from `first` on.
    #[inline(always)]
    pub fn known_among(self, first: usize, count: usize) -> &'a [u32] {
        let known = self.known();
        let known = &known[known.partition_point(|&target| (target as usize) < first)..];
        let inside = |&&target: &&u32| (target as usize) < first + count;
        &known[..known.iter().take_while(inside).count()]
    }

    /// The known answers of one role, with their scores.
    pub fn scored(self, role: u8, scores_of: impl Fn(&[u32]) -> Vec<f64>) -> Vec<(u32, f64)> {
        let entries = self.known().iter().zip(&self.all.roles[self.entries()]);
        let targets = Vec::from_iter(
            entries
                .filter(|entry| *entry.1 == role)
                .map(|entry| *entry.0),
        );
        let mut scored = Vec::from_iter(targets.iter().copied().zip(scores_of(&targets)));
        for (target, score) in scored.iter_mut().filter(|(_, score)| score.is_nan()) {
            self.report_nan(*target as usize);
            *score = 0.0;
        }
        scored
    }

    #[cold]
    pub fn report_nan(self, target: usize) {
        let place = (self.index as u64) << 32 | target as u64;
        self.all.first_nan.fetch_min(place, Relaxed);
    }
}
