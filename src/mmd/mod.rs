//! MMD estimators, their variance, and resampling (Gretton et al., 2012).
//!
//! MMD² is made of three [`Term`]s: the mean kernel value within each sample, and across them.

pub mod blocks;
pub mod by_column;
pub mod estimate;
pub mod grid;
pub mod linear;
pub mod mean_gap;
pub mod resampling;
mod term;

pub use term::Term;

use crate::rows::Rows;

/// Distinct rows, and how often each occurs.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub rows: Rows<'a>,
    pub weights: &'a [f64],
}

impl<'a> Sample<'a> {
    /// `rows` with weights of 1, borrowed from `ones`.
    pub fn each_once(rows: Rows<'a>, ones: &'a [f64]) -> Self {
        let weights = &ones[..rows.len()];
        Self { rows, weights }
    }

    pub fn size(&self) -> f64 {
        self.weights.iter().sum()
    }
}

fn weighted_sum(values: &[f64], weights: &[f64]) -> f64 {
    values
        .iter()
        .zip(weights)
        .map(|(value, weight)| value * weight)
        .sum()
}

fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    weighted_sum(values, weights) / weights.iter().sum::<f64>()
}

/// The weighted sum of squared deviations from the mean.
fn scatter(values: &[f64], weights: &[f64]) -> f64 {
    let mean = weighted_mean(values, weights);
    values
        .iter()
        .zip(weights)
        .map(|(value, weight)| (value - mean).powi(2) * weight)
        .sum()
}
