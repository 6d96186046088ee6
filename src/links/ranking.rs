//! Metrics of positives against shared negatives: each side is sorted, then the two are merged.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::lookup;
use super::sort;
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;
use crate::work::{self, CHUNK};

const SIGN: u64 = 1 << 63;

/// A key that rises with the score.
#[inline(always)]
pub fn ordered_bits(score: f64) -> u64 {
    // Adding zero turns -0 into 0.
    let bits = (score + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | SIGN)
}

/// `scores` in rising order, or nothing if one is NaN.
pub fn sorted<T: Copy + Into<f64> + Sync>(job: &Job, scores: &[T]) -> Result<Option<Vec<f64>>> {
    let any_nan = AtomicBool::new(false);
    let keys = |start: usize, out: &mut [u64]| {
        let mut nan = false;
        for (key, &score) in out.iter_mut().zip(&scores[start..]) {
            let score: f64 = score.into();
            nan |= score.is_nan();
            *key = ordered_bits(score);
        }
        if nan {
            any_nan.store(true, Relaxed);
        }
        out.len()
    };
    let score = |key: u64| f64::from_bits(key ^ ((!key as i64 >> 63) as u64 | SIGN));
    let sorted = sort::sorted(job, scores.len(), keys, score)?;
    Ok((!any_nan.into_inner()).then_some(sorted))
}

/// Both sides' scores, rising. Neither is empty.
#[derive(Clone, Copy)]
pub struct Ranking<'a> {
    pub positives: &'a [f64],
    pub negatives: &'a [f64],
    /// If scores stand for several negatives: how many come before each, and how many in all.
    pub before: Option<&'a [i64]>,
}

#[derive(Default, Clone, Copy)]
pub struct Summary {
    pub roc_auc: f64,
    /// By DeLong, DeLong and Clarke-Pearson (1988); NaN if a side has a single score.
    pub auc_variance: f64,
    pub average_precision: f64,
    pub mrr: f64,
    /// The lowest score that is predicted positive where F1 is best, among the thresholds that
    /// predict some positive and not every pair.
    pub best_f1_score: Option<f64>,
}

#[derive(Default, Clone, Copy)]
struct Sums {
    /// Twice the number of pairs in which the positive is higher, with a tie counting half.
    wins: u128,
    positive_squares: f64,
    negative_squares: f64,
    precision: f64,
    reciprocal_rank: f64,
    best_f1: (f64, f64),
}

impl Ranking<'_> {
    #[inline(always)]
    fn count(&self, scores: usize) -> i64 {
        self.before.map_or(scores as i64, |before| before[scores])
    }

    /// In precision each negative counts `weight` times. A positive ranks below the share
    /// `tie_share` of the negatives that it ties with.
    pub fn summarize(&self, job: &Job, weight: f64, tie_share: f64) -> Result<Summary> {
        let chunks = work::ranges(self.positives.len(), CHUNK);
        let parts = work::map(job, chunks, |_, range| {
            Ok(with_simd!(_simd => self.sum(range.start, range.end, weight, tie_share)))
        })?;
        let mut all = Sums::default();
        for part in parts {
            all.wins += part.wins;
            all.positive_squares += part.positive_squares;
            all.negative_squares += part.negative_squares;
            all.precision += part.precision;
            all.reciprocal_rank += part.reciprocal_rank;
            if part.best_f1.0 >= all.best_f1.0 {
                all.best_f1 = part.best_f1;
            }
        }
        let (p, n) = (
            self.positives.len() as f64,
            self.count(self.negatives.len()) as f64,
        );
        let roc_auc = all.wins as f64 / (2.0 * p * n);
        let variance = |squares: f64, own: f64, other: f64| {
            (squares / (other * other * own) - roc_auc * roc_auc).max(0.0) / (own - 1.0)
        };
        Ok(Summary {
            roc_auc,
            auc_variance: match p.min(n) {
                1.0 => f64::NAN,
                _ => variance(all.positive_squares, p, n) + variance(all.negative_squares, n, p),
            },
            average_precision: all.precision / p,
            mrr: all.reciprocal_rank / p,
            best_f1_score: (all.best_f1.0 > 0.0).then_some(all.best_f1.1),
        })
    }

    /// The sums over the runs of equal positives that begin in `start..end`.
    #[inline(always)]
    fn sum(&self, mut start: usize, end: usize, weight: f64, tie_share: f64) -> Sums {
        let Self {
            positives,
            negatives,
            ..
        } = *self;
        let (p, n) = (positives.len() as f64, self.count(negatives.len()));
        let lowest = positives[0].min(negatives[0]);
        let mut passed = 0;
        if let Some(&last) = positives[..start].last() {
            start = lookup::gallop(positives, start, |score| score == last);
            passed = negatives.partition_point(|&score| score <= last);
        }
        let mut sums = Sums::default();
        while start < end {
            let score = positives[start];
            let mut next = start + 1;
            if positives.get(next) == Some(&score) {
                next = lookup::gallop(positives, next, |other| other == score);
            }
            let lower = lookup::gallop(negatives, passed, |other| other < score);
            let mut upper = lower;
            if negatives.get(lower) == Some(&score) {
                upper = lookup::gallop(negatives, lower, |other| other == score);
            }
            let (below, not_above) = (self.count(lower), self.count(upper));
            let (run, tied) = ((next - start) as i64 as f64, (not_above - below) as f64);
            let (hits, misses) = (p - start as i64 as f64, (n - below) as f64);
            sums.wins += (next - start) as u128 * (below + not_above) as u64 as u128;
            sums.positive_squares += run * (below as f64 + tied / 2.0).powi(2);
            sums.negative_squares += (below - self.count(passed)) as f64 * hits * hits
                + tied * (hits - run / 2.0).powi(2);
            sums.precision += run * hits / (hits + weight * misses);
            sums.reciprocal_rank += run / (1.0 + (n - not_above) as f64 + tie_share * tied);
            let f1 = 2.0 * hits / (hits + weight * misses + p);
            if f1 >= sums.best_f1.0 && score > lowest {
                sums.best_f1 = (f1, score);
            }
            (start, passed) = (next, upper);
        }
        sums
    }

    /// Each distinct score, falling, with the positives and the negatives at or above it.
    pub fn steps(&self, job: &Job) -> Result<(Vec<f64>, Vec<i64>, Vec<i64>)> {
        let (mut p, mut n) = (self.positives.len(), self.negatives.len());
        let mut scores = work::zeroed(p + n)?;
        let (mut hits, mut misses) = (work::zeroed(p + n)?, work::zeroed(p + n)?);
        let (mut steps, mut last) = (0, f64::NAN);
        while p + n > 0 {
            job.check()?;
            let top = |scores: &[f64], len: usize| {
                *scores
                    .get(len.wrapping_sub(1))
                    .unwrap_or(&f64::NEG_INFINITY)
            };
            let tops = (top(self.positives, p), top(self.negatives, n));
            let positive = (n == 0) | (tops.0 > tops.1);
            (p, n) = (p - usize::from(positive), n - usize::from(!positive));
            let score = tops.0.max(tops.1);
            steps += usize::from(score != last);
            last = score;
            scores[steps - 1] = score;
            hits[steps - 1] = (self.positives.len() - p) as i64;
            misses[steps - 1] = self.count(self.negatives.len()) - self.count(n);
        }
        scores.truncate(steps);
        hits.truncate(steps);
        misses.truncate(steps);
        Ok((scores, hits, misses))
    }
}
