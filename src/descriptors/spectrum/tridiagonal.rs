//! Householder reduction of several Laplacians at once.
//!
//! Each vector lane holds one matrix. Rows are eliminated from the last, so the zero rows that pad
//! a smaller matrix change nothing, and no lane's result depends on its companions.
//! See Golub and Van Loan, *Matrix Computations*, section 8.3.1.

use super::pieces::Piece;
use crate::simd::{Packed, Real, Simd};

/// A row whose squares sum to less than this is already reduced, far below rounding error.
const NEGLIGIBLE: f64 = 1e-34;
/// The middle of the spectrum. Taking it off the diagonal makes rounding errors smaller.
pub const CENTRE: f64 = 1.0;

/// Rows that are updated together.
const ROWS: usize = 4;

/// Each lane is similar to a Laplacian less [`CENTRE`] times the identity.
pub struct Tridiagonals<S: Simd, T: Real = f64> {
    pub simd: S,
    pub diagonal: Vec<Packed<S, T>>,
    /// `coupling[k]` joins rows `k - 1` and `k`.
    pub coupling: Vec<Packed<S, T>>,
    /// The lower triangle, row by row. Reduction leaves in row `k` the `u` of reflector `I - u uᵀ`.
    packed: Vec<Packed<S, T>>,
    scales: Vec<f64>,
}

#[inline(always)]
fn row_start(row: usize) -> usize {
    row * (row + 1) / 2
}

impl<S: Simd, T: Real> Tridiagonals<S, T> {
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            diagonal: Vec::new(),
            coupling: Vec::new(),
            packed: Vec::new(),
            scales: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn reflector(&self, row: usize) -> &[Packed<S, T>] {
        &self.packed[row_start(row)..][..row]
    }

    /// Reduces the Laplacians of `batch`, whose first piece is its largest.
    #[inline(always)]
    pub fn reduce(&mut self, batch: &[Piece]) {
        let (n, zero) = (batch[0].len(), Packed::splat(self.simd, 0.0));
        self.packed.clear();
        self.packed.resize(row_start(n), zero);
        for (lane, piece) in batch.iter().enumerate() {
            piece.laplacian(&mut self.scales, |row, column, value| {
                let value = if row == column { value - CENTRE } else { value };
                self.packed[row_start(row) + column].lanes_mut()[lane] = T::narrowed(value);
            });
        }
        self.diagonal.resize(n, zero);
        self.coupling.resize(n, zero);
        // The update A -= v wᵀ + w vᵀ of one step is applied while the next step forms p = A u.
        let (mut v, mut w, mut p) = (vec![zero; n], vec![zero; n], vec![zero; n]);
        for k in (0..n).rev() {
            let (above, rest) = self.packed.split_at_mut(row_start(k));
            let row = &mut rest[..=k];
            let (own_v, own_w) = (v[k], w[k]);
            for (entry, (&v, &w)) in row.iter_mut().zip(v.iter().zip(&w)) {
                *entry = entry.sub_product(own_v, w).sub_product(own_w, v);
            }
            self.diagonal[k] = row[k];
            let u = &mut row[..k];
            self.coupling[k] = make_reflector(self.simd, u);
            let step = Step { v: &v, w: &w, u };
            // Single rows are slow for their length, so they are the shortest.
            for first in 0..k % ROWS {
                step.update_rows::<1>(zero, first, above, &mut p);
            }
            for first in (k % ROWS..k).step_by(ROWS) {
                step.update_rows::<ROWS>(zero, first, above, &mut p);
            }
            let half = dot(zero, u, &p[..k]) * Packed::splat(self.simd, 0.5);
            for ((v, w), (&u, &p)) in v.iter_mut().zip(&mut w).zip(u.iter().zip(&p)) {
                (*v, *w) = (u, p.sub_product(half, u));
            }
        }
    }
}

/// Turns `row` into the `u` that reflects it onto its last entry, and returns that entry.
#[inline(always)]
fn make_reflector<S: Simd, T: Real>(simd: S, row: &mut [Packed<S, T>]) -> Packed<S, T> {
    let (zero, negligible) = (Packed::splat(simd, 0.0), Packed::splat(simd, NEGLIGIBLE));
    let Some((last, rest)) = row.split_last_mut() else {
        return zero;
    };
    let (entry, others) = (*last, dot(zero, rest, rest));
    let squares = others.add_product(entry, entry);
    let norm = entry.if_below(zero, zero - squares.sqrt(), squares.sqrt());
    let scale = Packed::splat(simd, 1.0) / squares.add_product(norm, entry).sqrt();
    let scale = others.if_below(negligible, zero, scale);
    for value in rest {
        *value = *value * scale;
    }
    *last = (entry + norm) * scale;
    others.if_below(negligible, entry, zero - norm)
}

#[inline(always)]
fn dot<S: Simd, T: Real>(
    zero: Packed<S, T>,
    a: &[Packed<S, T>],
    b: &[Packed<S, T>],
) -> Packed<S, T> {
    // One sum would wait for each product in turn.
    let mut sums = [zero; 4];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    for (a, b) in a.iter().zip(b) {
        for i in 0..4 {
            sums[i] = sums[i].add_product(a[i], b[i]);
        }
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sums[0] = sums[0].add_product(a, b);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

struct Step<'a, S: Simd, T: Real> {
    v: &'a [Packed<S, T>],
    w: &'a [Packed<S, T>],
    u: &'a [Packed<S, T>],
}

impl<S: Simd, T: Real> Step<'_, S, T> {
    /// Updates `N` rows from `first`, and adds their part of `A u` to `p`.
    #[inline(always)]
    fn update_rows<const N: usize>(
        &self,
        zero: Packed<S, T>,
        first: usize,
        packed: &mut [Packed<S, T>],
        p: &mut [Packed<S, T>],
    ) {
        let (v, w, u) = (self.v, self.w, self.u);
        let mut rest = &mut packed[row_start(first)..];
        let rows: [_; N] = std::array::from_fn(|i| {
            let row;
            (row, rest) = std::mem::take(&mut rest).split_at_mut(first + i + 1);
            row.split_at_mut(first)
        });
        let own =
            |values: &[Packed<S, T>]| -> [_; N] { std::array::from_fn(|i| values[first + i]) };
        let (own_v, own_w, own_u) = (own(v), own(w), own(u));
        let mut sums = [zero; N];
        let (v, w, u, earlier) = (&v[..first], &w[..first], &u[..first], &mut p[..first]);
        for j in 0..first {
            let (v, w, u, mut column_sum) = (v[j], w[j], u[j], earlier[j]);
            for i in 0..N {
                let value = rows[i].0[j]
                    .sub_product(own_v[i], w)
                    .sub_product(own_w[i], v);
                rows[i].0[j] = value;
                sums[i] = sums[i].add_product(value, u);
                column_sum = column_sum.add_product(value, own_u[i]);
            }
            earlier[j] = column_sum;
        }
        for i in 0..N {
            for j in 0..=i {
                let value = &mut rows[i].1[j];
                *value = value
                    .sub_product(own_v[i], own_w[j])
                    .sub_product(own_w[i], own_v[j]);
                sums[i] = sums[i].add_product(*value, own_u[j]);
                if j < i {
                    sums[j] = sums[j].add_product(*value, own_u[i]);
                }
            }
        }
        p[first..first + N].copy_from_slice(&sums);
    }
}
