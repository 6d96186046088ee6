//! Counting the eigenvalues of a tridiagonal matrix below many shifts, without finding any.
//!
//! The count is the number of sign changes among the leading minors of `T - shift`. Their
//! recurrence needs no division. See Golub and Van Loan, *Matrix Computations*, section 8.4.1.

use super::tridiagonal::{CENTRE, Tridiagonals};
use crate::simd::{MAX_LANES, Packed, Real, Simd};

/// The larger of two minors shrinks by at most a quarter of a squared coupling in each row, so in
/// double precision it always survives this many.
const ROWS_PER_SCALING: usize = 8;
/// This many vectors of shifts overlap in time.
const TOGETHER: usize = 3;
/// The most shifts that are counted together.
const PADDING: usize = TOGETHER * 2 * MAX_LANES;

/// The range that minors can use.
pub trait Minor: Real {
    /// Squared couplings are at least this, so two minors in a row are never both 0.
    const LEAST_SQUARE: f64;
    /// Two minors below this may have lost digits to underflow.
    const TINY: f64;
}

impl Minor for f64 {
    const LEAST_SQUARE: f64 = 1e-34;
    const TINY: f64 = 0.0;
}

impl Minor for f32 {
    const LEAST_SQUARE: f64 = 1e-15;
    const TINY: f64 = 1e-22;
}

/// Ascending shifts, as [`Sturm`] needs them.
pub struct Shifts<T> {
    /// Less the centre, and followed by padding.
    values: Vec<T>,
    len: usize,
}

impl<T: Real> Shifts<T> {
    pub fn new(shifts: impl Iterator<Item = f64>) -> Self {
        // No eigenvalue is negative, and a shift far below them would overflow.
        let centred = shifts.map(|shift| T::narrowed(shift.max(-1.0) - CENTRE));
        let mut values: Vec<T> = centred.collect();
        let len = values.len();
        values.resize(len + PADDING, T::narrowed(2.0));
        Self { values, len }
    }

    /// Becomes those of `all` that stand at `positions`.
    #[inline(always)]
    pub fn select(&mut self, all: &Self, positions: &[usize]) {
        self.len = positions.len();
        self.values.clear();
        self.values
            .extend(positions.iter().map(|&at| all.values[at]));
        self.values.resize(self.len + PADDING, T::narrowed(2.0));
    }
}

/// One matrix: for each row, its diagonal entry and minus its squared coupling to the row before.
#[derive(Default)]
pub struct Sturm<T>(pub Vec<(T, T)>);

impl<T: Minor> Sturm<T> {
    /// Takes the first `size` rows of the matrix in `lane`.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, reduced: &Tridiagonals<S, T>, lane: usize, size: usize) {
        let rows = reduced.diagonal[..size].iter().zip(&reduced.coupling);
        self.0.clear();
        self.0.extend(rows.map(|(diagonal, coupling)| {
            let coupling: f64 = coupling.lanes()[lane].into();
            let square = coupling.powi(2).max(T::LEAST_SQUARE);
            (diagonal.lanes()[lane], T::narrowed(-square))
        }));
    }

    /// Counts the eigenvalues below each shift. It is false if the minors left their range.
    #[inline(always)]
    pub fn count_below<S: Simd>(&self, simd: S, shifts: &Shifts<T>, counts: &mut Vec<u32>) -> bool {
        let (size, together) = (self.0.len() as u32, TOGETHER * Packed::<S, T>::LANES);
        counts.clear();
        counts.resize(shifts.len + PADDING, size);
        let mut in_range = true;
        for first in (0..shifts.len).step_by(together) {
            let counts = &mut counts[first..first + together];
            in_range &= self.count(simd, &shifts.values[first..], counts);
            if counts[together - 1] == size {
                break;
            }
        }
        counts.truncate(shifts.len);
        in_range
    }

    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, shifts: &[T], counts: &mut [u32]) -> bool {
        let (zero, one) = (Packed::splat(simd, 0.0), Packed::splat(simd, 1.0));
        let [mut shift, mut minor, mut before] =
            [[zero; TOGETHER], [one; TOGETHER], [zero; TOGETHER]];
        let (mut changes, mut smallest) = ([zero; TOGETHER], one);
        for (i, shift) in shift.iter_mut().enumerate() {
            *shift = Packed::load(simd, shifts, i);
        }
        for rows in self.0.chunks(ROWS_PER_SCALING) {
            for &(diagonal, square) in rows {
                let (diagonal, square) =
                    (Packed::repeat(simd, diagonal), Packed::repeat(simd, square));
                for i in 0..TOGETHER {
                    let next = (square * before[i]).add_product(diagonal - shift[i], minor[i]);
                    changes[i] = changes[i].tally_sign_change(minor[i], next);
                    (before[i], minor[i]) = (minor[i], next);
                }
            }
            for i in 0..TOGETHER {
                let larger = minor[i].abs().max(before[i].abs());
                let scale = larger.inverse_power_of_two();
                smallest = larger.if_below(smallest, larger, smallest);
                (before[i], minor[i]) = (before[i] * scale, minor[i] * scale);
            }
        }
        for (counts, changes) in counts.chunks_exact_mut(Packed::<S, T>::LANES).zip(changes) {
            for (count, tally) in counts.iter_mut().zip(changes.lanes()) {
                *count = tally.low_bits();
            }
        }
        smallest.least().into() > T::TINY
    }
}
