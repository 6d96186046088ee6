//! Counting the eigenvalues of a tridiagonal matrix below many shifts, without finding any.
//!
//! The count is the number of sign changes among the leading minors of `T - shift`. Their
//! recurrence needs no division. See Golub and Van Loan, *Matrix Computations*, section 8.4.1.

use super::tridiagonal::Tridiagonals;
use crate::simd::{Simd, Vector};

/// Squared couplings are at least this, so two minors in a row are never both 0.
const LEAST_SQUARE: f64 = 1e-34;
/// The larger of two minors shrinks by at most `LEAST_SQUARE / 4` a row, so it survives this many.
const ROWS_PER_SCALING: usize = 8;
/// This many vectors of shifts overlap in time.
const TOGETHER: usize = 5;

/// One matrix: for each row, its diagonal entry and its squared coupling to the row before.
#[derive(Default)]
pub struct Sturm(Vec<(f64, f64)>);

impl Sturm {
    /// Takes the first `size` rows of the matrix in `lane`.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, reduced: &Tridiagonals<S>, lane: usize, size: usize) {
        self.0.clear();
        for (diagonal, coupling) in reduced.diagonal[..size].iter().zip(&reduced.coupling) {
            let square = coupling.lanes()[lane].powi(2).max(LEAST_SQUARE);
            self.0.push((diagonal.lanes()[lane], square));
        }
    }

    /// How many eigenvalues lie below each of `shifts`, which fill whole vectors.
    #[inline(always)]
    pub fn count_below<S: Simd>(&self, simd: S, shifts: &[f64], counts: &mut [u32]) {
        let vectors = shifts.len() / Vector::<S>::LANES;
        let blocked = vectors - vectors % TOGETHER;
        for first in (0..blocked).step_by(TOGETHER) {
            self.count::<S, TOGETHER>(simd, first, shifts, counts);
        }
        for first in blocked..vectors {
            self.count::<S, 1>(simd, first, shifts, counts);
        }
    }

    #[inline(always)]
    fn count<S: Simd, const N: usize>(
        &self,
        simd: S,
        first: usize,
        shifts: &[f64],
        counts: &mut [u32],
    ) {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        let (mut shift, mut minor, mut before) = ([zero; N], [one; N], [zero; N]);
        let mut changes = [zero; N];
        for (i, shift) in shift.iter_mut().enumerate() {
            // No eigenvalue is negative, and a shift far below them would overflow.
            *shift = Vector::load(simd, shifts, first + i).max(zero - one);
        }
        for rows in self.0.chunks(ROWS_PER_SCALING) {
            for &(diagonal, square) in rows {
                let (diagonal, square) =
                    (Vector::splat(simd, diagonal), Vector::splat(simd, -square));
                for i in 0..N {
                    let next = (square * before[i]).add_product(diagonal - shift[i], minor[i]);
                    changes[i] = changes[i].tally_sign_change(minor[i], next);
                    (before[i], minor[i]) = (minor[i], next);
                }
            }
            for i in 0..N {
                let scale = minor[i].abs().max(before[i].abs()).inverse_power_of_two();
                (before[i], minor[i]) = (before[i] * scale, minor[i] * scale);
            }
        }
        let counts = counts[first * Vector::<S>::LANES..].chunks_exact_mut(Vector::<S>::LANES);
        for (counts, changes) in counts.zip(changes) {
            for (count, tally) in counts.iter_mut().zip(changes.lanes()) {
                *count = tally.to_bits() as u32;
            }
        }
    }
}
