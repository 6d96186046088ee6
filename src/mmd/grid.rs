//! MMD² of one reference against many samples under many kernels, measuring each distance once.

use rayon::prelude::*;

use super::estimate::{Estimator, combine};
use super::{Sample, by_column};
use crate::error::Result;
use crate::kernels::sums::totals;
use crate::kernels::{Kernel, Metric, RowPairs};
use crate::rows::{Rows, merge};
use crate::runtime::Job;

/// Beyond this many pairs, summing by column is quicker, where the kernel allows it.
const FEW_PAIRS: usize = 1 << 20;

/// For each of `others`, its MMD² from `x` under each kernel. The kernels share a metric.
pub fn mmd2(
    x: Rows,
    others: &[Rows],
    kernels: &[Kernel],
    estimator: Estimator,
    job: &Job,
) -> Result<Vec<Vec<f64>>> {
    let largest = others.iter().map(Rows::len).fold(x.len(), usize::max);
    if let &[kernel @ Kernel::ByColumn { .. }] = kernels
        && largest * largest > FEW_PAIRS
    {
        let against = |&y: &Rows| Ok(vec![by_column::mmd2([x, y], kernel, estimator, job)?]);
        return others.par_iter().map(against).collect();
    }
    let (rows, weights) = &merge(x, job)?;
    let x = Sample {
        rows: rows.view(),
        weights,
    };
    let xx = within(x, kernels, estimator, job)?;
    let against = |&other: &Rows| {
        let (rows, weights) = &merge(other, job)?;
        let y = Sample {
            rows: rows.view(),
            weights,
        };
        let yy = within(y, kernels, estimator, job)?;
        let pairs = RowPairs::across(x.rows, y.rows, kernels[0].metric(), job)?;
        let xy = totals(&pairs, kernels, (x.weights, y.weights), job)?;
        let count = x.size() * y.size();
        Ok((0..kernels.len())
            .map(|k| combine(xx[k], yy[k], xy[k] / count, x.size() + y.size()))
            .collect())
    };
    others.par_iter().map(against).collect()
}

fn within(sample: Sample, kernels: &[Kernel], estimator: Estimator, job: &Job) -> Result<Vec<f64>> {
    let pairs = RowPairs::within(sample.rows, kernels[0].metric(), job)?;
    let totals = totals(&pairs, kernels, (sample.weights, sample.weights), job)?;
    let copies: f64 = sample
        .weights
        .iter()
        .map(|weight| weight * (weight - 1.0) / 2.0)
        .sum();
    let size = sample.size();
    let mean = |(total, kernel): (&f64, &Kernel)| {
        estimator.within_from_total(total + copies * kernel.at_zero(), kernel.at_zero(), size)
    };
    Ok(totals.iter().zip(kernels).map(mean).collect())
}

/// The root mean square of the distance that a kernel's σ measures, over some pairs of rows.
/// It only places a grid of widths, so a few hundred pairs do.
pub fn typical_distance(sample: Sample, kernel: Kernel) -> f64 {
    let rows = sample.rows;
    let count = rows.len().min(512);
    let square = |index: usize| {
        let measure = kernel
            .metric()
            .between(rows.row(index), rows.row((index + 1) % rows.len()));
        match kernel.metric() {
            Metric::Manhattan | Metric::Rescaled(_) => (measure / 2.0).powi(2),
            Metric::EarthMover { .. } => measure.powi(2),
            Metric::SquaredEuclidean | Metric::Product => measure,
        }
    };
    ((0..count).map(square).sum::<f64>() / count as f64).sqrt()
}
