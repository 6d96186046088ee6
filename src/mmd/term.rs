//! One of the three means in MMD², with what its variance needs.

use super::{Sample, scatter, weighted_mean, weighted_sum};
use crate::error::Result;
use crate::kernels::sums::{self, Margins, Weights};
use crate::kernels::{Kernel, RowPairs};
use crate::runtime::Job;

/// The kernel over pairs of different members, split as in Hoeffding's decomposition.
#[derive(Debug, Clone, Default)]
pub struct Term {
    pub mean: f64,
    /// Each row's mean over its partners.
    pub row_means: Vec<f64>,
    /// The same for the second sample; empty within one sample.
    pub column_means: Vec<f64>,
    /// The variance of the kernel that rows and columns do not explain; NaN with too few of them.
    pub residual: f64,
    /// The pairs that were used, each counted once.
    pub pairs: f64,
    /// Within one sample, the mean value of a member with itself.
    pub diagonal: f64,
}

impl Term {
    /// From the margins of the pairs of different rows, and each row's value with itself.
    pub fn within(margins: &Margins, diagonal: &[f64], weights: &[f64]) -> Self {
        let size: f64 = weights.iter().sum();
        let partners = (size - 1.0).max(1.0);
        let mut squares = 2.0 * margins.squares;
        let mut row_means = Vec::with_capacity(weights.len());
        for (row, (&own, &weight)) in diagonal.iter().zip(weights).enumerate() {
            let with_copies = (weight - 1.0) * own;
            row_means.push((margins.rows[row] + margins.columns[row] + with_copies) / partners);
            squares += weight * with_copies * own;
        }
        let mean = weighted_mean(&row_means, weights);
        // U-centring (Székely and Rizzo, 2014) makes the residual unbiased.
        let explained = 2.0 * partners * partners / (size - 2.0) * scatter(&row_means, weights);
        let unexplained = squares - size * partners * mean * mean - explained;
        Self {
            mean,
            row_means,
            column_means: Vec::new(),
            residual: per_degree_of_freedom(unexplained, size * (size - 3.0)),
            pairs: size * (size - 1.0) / 2.0,
            diagonal: weighted_mean(diagonal, weights),
        }
    }

    pub fn across(margins: &Margins, weights: Weights) -> Self {
        let (m, n): (f64, f64) = (weights.0.iter().sum(), weights.1.iter().sum());
        let row_means: Vec<f64> = margins.rows.iter().map(|sum| sum / n).collect();
        let column_means: Vec<f64> = margins.columns.iter().map(|sum| sum / m).collect();
        let mean = weighted_sum(&margins.rows, weights.0) / (m * n);
        let explained = n * scatter(&row_means, weights.0) + m * scatter(&column_means, weights.1);
        let unexplained = margins.squares - m * n * mean * mean - explained;
        Self {
            mean,
            row_means,
            column_means,
            residual: per_degree_of_freedom(unexplained, (m - 1.0) * (n - 1.0)),
            pairs: m * n,
            diagonal: 0.0,
        }
    }

    /// The term within `x`, or across `x` and `y`, over all pairs.
    pub fn of(x: Sample, y: Option<Sample>, kernel: Kernel, job: &Job) -> Result<Self> {
        Ok(Self::several(x, y, &[kernel], job)?.remove(0))
    }

    /// As [`Self::of`], for each of some kernels that share a metric.
    pub fn several(
        x: Sample,
        y: Option<Sample>,
        kernels: &[Kernel],
        job: &Job,
    ) -> Result<Vec<Self>> {
        let metric = kernels[0].metric();
        let (pairs, weights) = match y {
            Some(y) => (
                RowPairs::across(x.rows, y.rows, metric, job)?,
                (x.weights, y.weights),
            ),
            None => (
                RowPairs::within(x.rows, metric, job)?,
                (x.weights, x.weights),
            ),
        };
        let margins = sums::several_margins(&pairs, kernels, weights, job)?;
        let term = |(margins, kernel): (&Margins, &Kernel)| match y {
            Some(_) => Self::across(margins, weights),
            None => Self::within(margins, &vec![kernel.at_zero(); x.rows.len()], x.weights),
        };
        Ok(margins.iter().zip(kernels).map(term).collect())
    }
}

pub(super) fn per_degree_of_freedom(squares: f64, degrees: f64) -> f64 {
    if degrees > 0.0 {
        squares.max(0.0) / degrees
    } else {
        f64::NAN
    }
}
