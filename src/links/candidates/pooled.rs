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
        for best in self.best.into_values() {
            work::extend(&mut entries, best.into_entries())?;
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

    fn take_sparse(
        &self,
        query: Query,
        lots: &mut Lots,
        positive: &[(u32, f64)],
        _: usize,
    ) -> bool {
        let (mut best, first) = (self.best.own(), self.first_target(query));
        if best.floor <= 0.0 {
            return false;
        }
        for &(target, score) in positive {
            if score >= best.floor && target as usize >= first && !query.knows(target) {
                best.offer(lots.entry(target, score));
            }
        }
        true
    }

    fn first_target(&self, query: Query) -> usize {
        first_target(query, self.undirected)
    }
}

/// Counts the pairs that are not known: at `2i` those below cut `i`, and at `2i + 1` those equal.
pub struct Census<'a> {
    /// Distinct and rising.
    cuts: &'a [f64],
    undirected: bool,
    /// A grid over the cuts, with the number of them before each cell, shortens the search.
    origin: f64,
    scale: f64,
    before: Vec<u32>,
    /// The count and the highest score of each bin.
    bins: PerThread<Vec<(i64, f64)>>,
}

impl<'a> Census<'a> {
    const EMPTY: (i64, f64) = (0, f64::NEG_INFINITY);

    pub fn new(cuts: &'a [f64], undirected: bool) -> Self {
        let cells = 4 * cuts.len();
        let mut finite = cuts.iter().copied().filter(|cut| cut.is_finite());
        let origin = finite.next().unwrap_or(0.0);
        let span = finite.next_back().map_or(1.0, |last| last - origin);
        let mut census = Self {
            cuts,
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
        // Nearly every cell has one cut or none, and then no branch depends on the score.
        let below = match high - low {
            0 | 1 => low + usize::from(self.cuts.get(low).is_some_and(|&cut| cut < score)),
            _ => low + self.cuts[low..high].partition_point(|&cut| cut < score),
        };
        2 * below + usize::from(self.cuts.get(below) == Some(&score))
    }

    pub fn finish(self) -> (Vec<i64>, Vec<f64>) {
        let mut all = vec![Self::EMPTY; 2 * self.cuts.len() + 1];
        for bins in self.bins.into_values() {
            for (bin, (count, highest)) in all.iter_mut().zip(bins) {
                *bin = (bin.0 + count, bin.1.max(highest));
            }
        }
        all.into_iter().unzip()
    }
}

impl Task for Census<'_> {
    type Row = ();

    fn start(&self, _: Query, _: impl Fn(&[u32]) -> Vec<f64>) {}

    fn take<T: Real>(&self, query: Query, (): &mut (), first: usize, scores: &[T]) {
        let mut bins = self.bins.own();
        let mut known = query.known_among(first, scores.len()).iter().peekable();
        for (target, &score) in (first..).zip(scores) {
            let score: f64 = score.into();
            if score.is_nan() {
                return query.report_nan(target);
            }
            if known.next_if_eq(&&(target as u32)).is_none() {
                let bin = &mut bins[self.bin(score)];
                *bin = (bin.0 + 1, bin.1.max(score));
            }
        }
    }

    fn first_target(&self, query: Query) -> usize {
        first_target(query, self.undirected)
    }
}
