//! The test of a fit's densities, as SPECTRE published it (Martinkus et al., ICML 2022).

use super::model::Model;

/// The published test adds this to every denominator.
const GUARD: f64 = 1e-6;

/// The densities that a graph should have.
#[derive(Clone, Copy)]
pub struct Densities {
    pub inside: f64,
    pub between: f64,
}

/// The mean, over the block matrix, of the χ²(1) tail probability of each entry's statistic.
///
/// Between blocks the statistic is made of matrix products, where a Wald test would multiply entry
/// by entry. Every published figure comes from the matrix products.
pub fn tail_probability(model: &Model, wanted: Densities) -> f64 {
    let blocks = model.blocks();
    let density = |r, s| {
        let pairs = model.size(r) * (model.size(s) - usize::from(r == s));
        model.arcs_between(r, s) as f64 / (pairs as f64 + GUARD)
    };
    let between = |r, s| if r == s { 0.0 } else { density(r, s) };
    let statistic = |r, s| {
        if r == s {
            let found = density(r, r);
            return (found - wanted.inside).powi(2) / (found * (1.0 - found) + GUARD);
        }
        let (mut square, mut variance) = (0.0, GUARD);
        for &t in blocks {
            let (left, right) = (between(r, t), between(t, s));
            square += (left - wanted.between) * (right - wanted.between);
            variance += left * (1.0 - right);
        }
        square.abs() / variance
    };
    let mut sum = 0.0;
    for &r in blocks {
        for &s in blocks {
            sum += libm::erfc((statistic(r, s) / 2.0).sqrt());
        }
    }
    sum / blocks.len().pow(2) as f64
}
