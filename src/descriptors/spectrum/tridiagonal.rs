//! Householder reduction of several Laplacians at once, and Sturm counts on the result.
//!
//! Each vector lane holds one matrix. Rows are eliminated from the last, so the zero rows that pad
//! a smaller matrix change nothing, and no lane's result depends on its companions.
//! See Golub and Van Loan, *Matrix Computations*, sections 8.3.1 and 8.4.1.

use super::pieces::Piece;
use crate::simd::{Simd, Vector};

/// A row whose squares sum to less than this is already reduced, far below rounding error.
const NEGLIGIBLE: f64 = 1e-40;

pub struct Tridiagonals<S: Simd> {
    pub simd: S,
    pub diagonal: Vec<Vector<S>>,
    /// `coupling[k]` joins rows `k - 1` and `k`.
    pub coupling: Vec<Vector<S>>,
    /// The lower triangle, row by row. Reduction leaves in row `k` the `u` of reflector `I - u uᵀ`.
    packed: Vec<Vector<S>>,
    scales: Vec<f64>,
}

#[inline(always)]
fn row_start(row: usize) -> usize {
    row * (row + 1) / 2
}

impl<S: Simd> Tridiagonals<S> {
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
    pub fn reflector(&self, row: usize) -> &[Vector<S>] {
        &self.packed[row_start(row)..][..row]
    }

    /// Reduces the Laplacians of `batch`, whose first piece is its largest.
    #[inline(always)]
    pub fn reduce(&mut self, batch: &[Piece]) {
        let (n, zero) = (batch[0].len(), Vector::splat(self.simd, 0.0));
        self.packed.clear();
        self.packed.resize(row_start(n), zero);
        for (lane, piece) in batch.iter().enumerate() {
            piece.laplacian(&mut self.scales, |row, column, value| {
                self.packed[row_start(row) + column].lanes_mut()[lane] = value;
            });
        }
        self.diagonal.resize(n, zero);
        self.coupling.resize(n, zero);
        // The update A -= v wᵀ + w vᵀ of one step is applied while the next step forms p = A u.
        let (mut v, mut w, mut p) = (vec![zero; n], vec![zero; n], vec![zero; n]);
        for k in (0..n).rev() {
            let (above, rest) = self.packed.split_at_mut(row_start(k));
            let row = &mut rest[..=k];
            for j in 0..=k {
                row[j] = row[j].sub_product(v[k], w[j]).sub_product(w[k], v[j]);
            }
            self.diagonal[k] = row[k];
            let u = &mut row[..k];
            self.coupling[k] = make_reflector(self.simd, u);
            let step = Step { v: &v, w: &w, u };
            let blocked = k - k % 4;
            for first in (0..blocked).step_by(4) {
                step.update_rows::<4>(zero, first, above, &mut p);
            }
            for first in blocked..k {
                step.update_rows::<1>(zero, first, above, &mut p);
            }
            let half = dot(zero, u, &p) * Vector::splat(self.simd, 0.5);
            for j in 0..k {
                (v[j], w[j]) = (u[j], p[j].sub_product(half, u[j]));
            }
        }
    }

    /// How many eigenvalues of the `size` rows in `lane` lie below each shift.
    #[inline(always)]
    pub fn count_below(&self, lane: usize, size: usize, shifts: &[f64], counts: &mut [f64]) {
        let vectors = shifts.len() / Vector::<S>::LANES;
        let blocked = vectors - vectors % 5;
        for first in (0..blocked).step_by(5) {
            self.sturm::<5>(lane, size, first, shifts, counts);
        }
        for first in blocked..vectors {
            self.sturm::<1>(lane, size, first, shifts, counts);
        }
    }

    /// Counts negative pivots for `N` vectors of shifts, whose divisions overlap in time.
    #[inline(always)]
    fn sturm<const N: usize>(
        &self,
        lane: usize,
        size: usize,
        first: usize,
        shifts: &[f64],
        counts: &mut [f64],
    ) {
        let (zero, one) = (Vector::splat(self.simd, 0.0), Vector::splat(self.simd, 1.0));
        let (mut shift, mut pivot, mut count) = ([zero; N], [one; N], [zero; N]);
        for (i, shift) in shift.iter_mut().enumerate() {
            *shift = Vector::load(self.simd, shifts, first + i);
        }
        for (diagonal, coupling) in self.diagonal[..size].iter().zip(&self.coupling) {
            let diagonal = Vector::splat(self.simd, diagonal.lanes()[lane]);
            // Never 0, so a zero pivot gives an infinity, which the next step absorbs, not NaN.
            let squared = Vector::splat(self.simd, coupling.lanes()[lane].powi(2) + 1e-100);
            for i in 0..N {
                pivot[i] = (diagonal - shift[i]) - squared / pivot[i];
                count[i] = pivot[i].if_below(zero, count[i] + one, count[i]);
            }
        }
        for (i, count) in count.iter().enumerate() {
            count.store(counts, first + i);
        }
    }
}

/// Turns `row` into the `u` that reflects it onto its last entry, and returns that entry.
#[inline(always)]
fn make_reflector<S: Simd>(simd: S, row: &mut [Vector<S>]) -> Vector<S> {
    let (zero, negligible) = (Vector::splat(simd, 0.0), Vector::splat(simd, NEGLIGIBLE));
    let Some((last, rest)) = row.split_last_mut() else {
        return zero;
    };
    let (entry, others) = (*last, dot(zero, rest, rest));
    let squares = others.add_product(entry, entry);
    let norm = entry.if_below(zero, zero - squares.sqrt(), squares.sqrt());
    let scale = Vector::splat(simd, 1.0) / squares.add_product(norm, entry).sqrt();
    let scale = others.if_below(negligible, zero, scale);
    for value in rest {
        *value = *value * scale;
    }
    *last = (entry + norm) * scale;
    others.if_below(negligible, entry, zero - norm)
}

#[inline(always)]
fn dot<S: Simd>(zero: Vector<S>, a: &[Vector<S>], b: &[Vector<S>]) -> Vector<S> {
    let mut sum = zero;
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.add_product(a, b);
    }
    sum
}

struct Step<'a, S: Simd> {
    v: &'a [Vector<S>],
    w: &'a [Vector<S>],
    u: &'a [Vector<S>],
}

impl<S: Simd> Step<'_, S> {
    /// Updates `N` rows from `first`, and adds their part of `A u` to `p`.
    #[inline(always)]
    fn update_rows<const N: usize>(
        &self,
        zero: Vector<S>,
        first: usize,
        packed: &mut [Vector<S>],
        p: &mut [Vector<S>],
    ) {
        let (v, w, u) = (self.v, self.w, self.u);
        let mut rest = &mut packed[row_start(first)..];
        let rows: [_; N] = std::array::from_fn(|i| {
            let row;
            (row, rest) = std::mem::take(&mut rest).split_at_mut(first + i + 1);
            row.split_at_mut(first)
        });
        let own = |values: &[Vector<S>]| -> [_; N] { std::array::from_fn(|i| values[first + i]) };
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
