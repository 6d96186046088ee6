//! (1 − M)⁻¹ = 1 + M + M² + … for a dense matrix M with no negative entry.
//!
//! Gauss-Jordan elimination without exchanges then only adds, apart from each pivot's 1 − m. So
//! even the tiniest entry keeps its relative precision. Unlike a library's, these sums have the same
//! order with every instruction set, and can be cancelled.

use crate::error::Result;
use crate::runtime::Job;
use crate::{with_simd, work};

/// The pivots that the other rows meet in one pass over the matrix.
const PANEL: usize = 16;

/// Replaces M, `size` by `size`, with the sum of its powers, which must converge.
pub fn sum_powers(job: &Job, matrix: &mut [f64], size: usize) -> Result<()> {
    for pivots in work::ranges(size, PANEL) {
        let (above, rest) = matrix.split_at_mut(pivots.start * size);
        let (panel, below) = rest.split_at_mut(pivots.len() * size);
        for (place, pivot) in pivots.clone().enumerate() {
            let (before, rest) = panel.split_at_mut(place * size);
            let (own, after) = rest.split_at_mut(size);
            let returns = 1.0 / (1.0 - std::mem::replace(&mut own[pivot], 1.0));
            own.iter_mut().for_each(|entry| *entry *= returns);
            for row in before.chunks_mut(size).chain(after.chunks_mut(size)) {
                substitute(row, pivot, own);
            }
        }
        let others = Vec::from_iter(above.chunks_mut(size).chain(below.chunks_mut(size)));
        work::map(job, others.into_iter(), |_, row| {
            substitute(row, pivots.start, panel);
            Ok(())
        })?;
    }
    Ok(())
}

/// Replaces the entries of `row` from `first` on by so many times each of the `solved` rows.
fn substitute(row: &mut [f64], first: usize, solved: &[f64]) {
    let (size, mut factors) = (row.len(), [0.0; PANEL]);
    let count = solved.len() / size;
    factors[..count].swap_with_slice(&mut row[first..][..count]);
    with_simd!(_simd => for (&factor, solved) in factors.iter().zip(solved.chunks(size)) {
        for (entry, other) in row.iter_mut().zip(solved) {
            *entry += factor * other;
        }
    })
}
