//! The terms of kernels that are minus a sum over columns of |f(x) - f(y)|, in O(n log n).
//!
//! A row's total distance to a set depends only on how each column of that set is distributed, so
//! means are exact without visiting pairs. Only the residual, for the standard error, needs some.

mod cumulative;
mod residuals;
mod sorted;

use super::estimate::{Estimator, combine};
use super::{Sample, Term, weighted_mean};
use crate::error::Result;
use crate::kernels::{Kernel, Metric};
use crate::memory;
use crate::rows::{self, RowBuffer, Rows};
use crate::runtime::Job;

/// The rows of each set whose pairs are measured. Sets with no more are summed pair by pair.
const MEASURED_ROWS: usize = 96;

/// Rows with the index of one of each set of equal rows, and its size; see [`rows::group`].
#[derive(Clone, Copy)]
pub struct Grouped<'a> {
    pub rows: Rows<'a>,
    pub distinct: &'a [i64],
    pub weights: &'a [f64],
}

impl Grouped<'_> {
    pub(super) fn size(&self) -> f64 {
        self.weights.iter().sum()
    }

    /// A copy of some of the distinct rows.
    fn take(&self, positions: impl IntoIterator<Item = usize>, job: &Job) -> Result<RowBuffer> {
        let indices = positions.into_iter().map(|at| self.distinct[at] as usize);
        self.rows.take(indices, job)
    }

    /// The weight of each stored row, or 0 if another row stands for it. Stored order is far
    /// kinder to the cache than the order of the groups.
    fn counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.rows.len()];
        for (&row, &weight) in self.distinct.iter().zip(self.weights) {
            counts[row as usize] = weight as u32;
        }
        counts
    }
}

/// For each of two sets and each of its stored rows, the total distance to either set.
type Totals = [Vec<[f64; 2]>; 2];

/// The terms within `x`, within `y` and across. Their means are in the order of the groups.
pub fn terms(sets: [Grouped; 2], kernel: Kernel, job: &Job) -> Result<[Term; 3]> {
    let Kernel::ByColumn { metric, factor } = kernel else {
        unreachable!("{kernel:?} is no sum over columns");
    };
    if sets.iter().all(|set| set.distinct.len() <= MEASURED_ROWS) {
        return pair_by_pair(sets, kernel, job);
    }
    let _room = memory::claim(96 * (sets[0].rows.len() + sets[1].rows.len()))?;
    let totals = match metric {
        Metric::EarthMover { width } => cumulative::totals(sets, width, job)?,
        Metric::Rescaled(rescaling) => sorted::totals(sets, Some(rescaling), job)?,
        _ => sorted::totals(sets, None, job)?,
    };
    let means = |side: usize, against: usize, partners: f64| -> Vec<f64> {
        let of_row = |&row: &i64| -factor * totals[side][row as usize][against] / partners;
        sets[side].distinct.iter().map(of_row).collect()
    };
    let within = |side: usize| {
        let size = sets[side].size();
        let row_means = means(side, side, (size - 1.0).max(1.0));
        Term {
            mean: weighted_mean(&row_means, sets[side].weights),
            row_means,
            pairs: size * (size - 1.0) / 2.0,
            ..Term::default()
        }
    };
    let (m, n) = (sets[0].size(), sets[1].size());
    let row_means = means(0, 1, n);
    let across = Term {
        mean: weighted_mean(&row_means, sets[0].weights),
        row_means,
        column_means: means(1, 0, m),
        pairs: m * n,
        ..Term::default()
    };
    let mut terms = [within(0), within(1), across];
    residuals::estimate(sets, &mut terms, kernel, job)?;
    Ok(terms)
}

/// MMD² alone, of rows that are not yet grouped.
pub fn mmd2(sets: [Rows; 2], kernel: Kernel, estimator: Estimator, job: &Job) -> Result<f64> {
    let groups = [rows::group(sets[0], job)?, rows::group(sets[1], job)?];
    let sets = [0, 1].map(|side| Grouped {
        rows: sets[side],
        distinct: &groups[side].0,
        weights: &groups[side].1,
    });
    let [xx, yy, xy] = terms(sets, kernel, job)?;
    let (m, n) = (sets[0].size(), sets[1].size());
    let (xx, yy) = (
        estimator.within(xx.mean, 0.0, m),
        estimator.within(yy.mean, 0.0, n),
    );
    Ok(combine(xx, yy, xy.mean, m + n))
}

fn pair_by_pair(sets: [Grouped; 2], kernel: Kernel, job: &Job) -> Result<[Term; 3]> {
    let [x, y] = sets.map(|set| set.take(0..set.distinct.len(), job));
    let rows = [x?, y?];
    let [x, y] = [0, 1].map(|side| Sample {
        rows: rows[side].view(),
        weights: sets[side].weights,
    });
    Ok([
        Term::of(x, None, kernel, job)?,
        Term::of(y, None, kernel, job)?,
        Term::of(x, Some(y), kernel, job)?,
    ])
}

/// For each of some ascending `values`, which two sets hold so often, its total distance to either.
///
/// Going from gap to gap adds only positive amounts, so nothing cancels.
fn distances_in_column(values: &[f64], counts: &[[u32; 2]], totals: &mut Vec<[f64; 2]>) {
    totals.clear();
    totals.resize(values.len(), [0.0; 2]);
    let (mut passed, mut total) = ([0.0; 2], [0.0; 2]);
    for at in 1..values.len() {
        for side in 0..2 {
            passed[side] += f64::from(counts[at - 1][side]);
            total[side] += passed[side] * (values[at] - values[at - 1]);
        }
        totals[at] = total;
    }
    (passed, total) = ([0.0; 2], [0.0; 2]);
    for at in (1..values.len()).rev() {
        for side in 0..2 {
            passed[side] += f64::from(counts[at][side]);
            total[side] += passed[side] * (values[at] - values[at - 1]);
            totals[at - 1][side] += total[side];
        }
    }
}

fn zero_totals(sets: [Grouped; 2]) -> Totals {
    sets.map(|set| vec![[0.0; 2]; set.rows.len()])
}

fn add_totals(sums: &mut Totals, terms: &Totals) {
    for (sums, terms) in sums.iter_mut().zip(terms) {
        crate::kernels::sums::add_to(sums.as_flattened_mut(), terms.as_flattened());
    }
}
