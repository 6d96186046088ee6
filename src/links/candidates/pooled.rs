//! Tasks that set the pairs of all queries against each other.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::best::{Best, Entry, GROUP, Lots};
use super::queries::{HELD_OUT, Query};
use super::{Real, Task};
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;
use crate::work;

/// One value for each thread, so that no lock is waited for.
struct PerThread<T>(Vec<Mutex<T>>);

impl<T> PerThread<T> {
    fn new(start: impl Fn() -> T) -> Self {
        let threads = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
        Self((0..threads).map(|_| Mutex::new(start())).collect())
    }

    fn own(&self) -> MutexGuard<'_, T> {
        let slot = &self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()];
        slot.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn into_values(self) -> impl Iterator<Item = T> {
        let value = |slot: Mutex<T>| slot.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.0.into_iter().map(value)
    }
}

/// An undirected pair is met once, from its lower node.
fn first_target(query: Query, undirected: bool) -> usize {
    if undirected {
        query.key() as usize + 1
    } else {
        0
    }
}

/// The scores of the held-out answers alone.
pub struct HeldOut;

impl Task for HeldOut {
    type Row = Vec<(u32, f64)>;

    fn start(&self, query: Query, scores_of: impl Fn(&[u32]) -> Vec<f64>) -> Self::Row {
        query.scored(HELD_OUT, scores_of)
    }

    fn take<T: Real>(&self, _: Query, _: &mut Self::Row, _: usize, _: &[T]) {}

    fn first_target(&self, _: Query) -> usize {
        usize::MAX
    }
}

/// The best pairs that are not known, of those that reach a floor.
pub struct BestPairs {
    count: usize,
    undirected: bool,
    best: PerThread<Best>,
}

impl BestPairs {
    pub fn new(count: usize, floor: f64, undirected: bool) -> Self {
        Self {
            count,
            undirected,
            best: PerThread::new(|| Best::new(count, floor)),
        }
    }

    pub fn finish(self, job: &Job) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for mut best in self.best.into_values() {
            work::extend(&mut entries, best.take_entries())?;
        }
        work::sort_by_key(job, &mut entries, |&entry| Reverse(entry))?;
        entries.truncate(self.count);
        Ok(entries)
    }
}

impl Task for BestPairs {
    type Row = Lots;

    fn start(&self, query: Query, _: impl Fn(&[u32]) -> Vec<f64>) -> Lots {
        Lots::new(query)
    }

    fn take<T: Real>(&self, query: Query, lots: &mut Lots, first: usize, scores: &[T]) {
        let mut best = self.best.own();
        with_simd!(_simd => {
            for (index, group) in scores.chunks(GROUP).enumerate() {
                if best.is_reached(group) {
                    let first = first + index * GROUP;
                    let known = query.known_among(first, group.len());
                    best.offer_group(query, *lots, first, group, known);
                }
            }
        })
    }

    fn take_sparse(&self, query: Query, lots: &mut Lots, positive: &[(u32, f64)], all: &[f64]) {
        let (mut best, first) = (self.best.own(), self.first_target(query));
        for &(target, score) in positive {
            if score >= best.floor && target as usize >= first && !query.knows(target) {
                best.offer(lots.entry(target, score));
            }
        }
        best.offer_zeros(query, *lots, first, all, positive.len());
    }

    fn floor(&self) -> f64 {
        self.best.own().floor
    }

    fn first_target(&self, query: Query) -> usize {
        first_target(query, self.undirected)
    }
}

/// Counts the pairs that are not known: at `2i` those below cut `i`, and at `2i + 1` those equal.
pub struct Census {
    /// Distinct and rising, and then [`Self::WINDOW`] of NaN.
    cuts: Vec<f64>,
    undirected: bool,
    /// A grid over the cuts, with the number of them before each cell, shortens the search.
    origin: f64,
    scale: f64,
    before: Vec<u32>,
    /// The count and the highest score of each bin.
    bins: PerThread<Vec<(i64, f64)>>,
}

impl Census {
    /// Nearly every cell has no more cuts, and then no branch depends on the score.
    const WINDOW: usize = 4;
    const EMPTY: (i64, f64) = (0, f64::NEG_INFINITY);

    pub fn new(cuts: &[f64], undirected: bool) -> Self {
        let cells = 4 * cuts.len();
        let mut finite = cuts.iter().copied().filter(|cut| cut.is_finite());
        let origin = finite.next().unwrap_or(0.0);
        let span = finite.next_back().map_or(1.0, |last| last - origin);
        let mut census = Self {
            cuts: [cuts, &[f64::NAN; Self::WINDOW]].concat(),
            undirected,
            origin,
            scale: (cells as f64 / span).clamp(f64::MIN_POSITIVE, f64::MAX),
            before: vec![0; cells + 2],
            bins: PerThread::new(|| vec![Self::EMPTY; 2 * cuts.len() + 1]),
        };
        for &cut in cuts {
            let cell = census.cell(cut);
            census.before[cell + 1] += 1;
        }
        for cell in 0..=cells {
            census.before[cell + 1] += census.before[cell];
        }
        census
    }

    /// It never falls as the score rises.
    #[inline(always)]
    fn cell(&self, score: f64) -> usize {
        (((score - self.origin) * self.scale) as u32 as usize).min(self.before.len() - 2)
    }

    #[inline(always)]
    fn bin(&self, score: f64) -> usize {
        let cell = self.cell(score);
        let (low, high) = (self.before[cell] as usize, self.before[cell + 1] as usize);
        if high - low > Self::WINDOW {
            let below = low + self.cuts[low..high].partition_point(|&cut| cut < score);
            return 2 * below + usize::from(self.cuts[below] == score);
        }
        let passed = |&cut: &f64| usize::from(cut < score) + usize::from(cut <= score);
        2 * low
            + self.cuts[low..][..Self::WINDOW]
                .iter()
                .map(passed)
                .sum::<usize>()
    }

    pub fn finish(self) -> (Vec<i64>, Vec<f64>) {
        let mut all = vec![Self::EMPTY; 2 * (self.cuts.len() - Self::WINDOW) + 1];
        for bins in self.bins.into_values() {
            for (bin, (count, highest)) in all.iter_mut().zip(bins) {
                *bin = (bin.0 + count, bin.1.max(highest));
            }
        }
        all.into_iter().unzip()
    }
}

impl Task for Census {
    type Row = ();

    fn start(&self, _: Query, _: impl Fn(&[u32]) -> Vec<f64>) {}

    fn take<T: Real>(&self, query: Query, (): &mut (), first: usize, scores: &[T]) {
        let mut bins = self.bins.own();
        let mut known = query.known_among(first, scores.len());
        with_simd!(_simd => for (first, scores) in (first..).step_by(64).zip(scores.chunks(64)) {
            // The searches overlap in time only if no count is written between them.
            let (mut found, mut has_nan) = ([0; 64], false);
            for (bin, &score) in found.iter_mut().zip(scores) {
                has_nan |= score.into().is_nan();
                *bin = self.bin(score.into());
            }
            if has_nan {
                let before = scores.iter().take_while(|&&score| !score.into().is_nan());
                return query.report_nan(first + before.count());
            }
            for ((target, &score), bin) in (first as u32..).zip(scores).zip(found) {
                if known.first() == Some(&target) {
                    known = &known[1..];
                    continue;
                }
                let (score, (count, highest)): (f64, _) = (score.into(), bins[bin]);
                bins[bin] = (count + 1, if score > highest { score } else { highest });
            }
        })
    }

    fn first_target(&self, query: Query) -> usize {
        first_target(query, self.undirected)
    }
}
