//! The eigenpairs of a piece whose eigenvalues lie apart, one eigenvector in each vector lane.
//!
//! A twisted factorisation gives an eigenvector of the tridiagonal matrix in linear time (Parlett
//! and Dhillon, 1997), and its residual too. So the error of every vector is bounded before use.

use faer::MatRef;

use super::laguerre::Laguerre;
use super::sturm::Sturm;
use super::tridiagonal::{CENTRE, Tridiagonals};
use crate::simd::{Simd, Vector};

/// The largest angle to the true eigenvector that residual and gap may allow.
const LARGEST_ANGLE: f64 = 1e-10;
/// Vectors that are worked on together.
const BLOCK: usize = 4;

type Row<S> = [Vector<S>; BLOCK];

pub struct Twisted<S: Simd> {
    simd: S,
    matrix: Sturm<f64>,
    /// `couplings[k]` joins rows `k - 1` and `k`, and is 0 at both ends.
    couplings: Vec<f64>,
    /// The reflectors of lengths 1, 2 and so on, in a row.
    reflectors: Vec<f64>,
    laguerre: Laguerre,
    values: Vec<f64>,
    /// Row-major, with padded rows.
    vectors: Vec<f64>,
    /// The ratio of each entry to the one below it, and to the one above it.
    upward: Vec<Row<S>>,
    downward: Vec<Row<S>>,
    block: Vec<Row<S>>,
}

impl<S: Simd> Twisted<S> {
    const WIDTH: usize = BLOCK * Vector::<S>::LANES;

    pub fn new(simd: S) -> Self {
        Self {
            simd,
            matrix: Sturm::default(),
            couplings: Vec::new(),
            reflectors: Vec::new(),
            laguerre: Laguerre::default(),
            values: Vec::new(),
            vectors: Vec::new(),
            upward: Vec::new(),
            downward: Vec::new(),
            block: Vec::new(),
        }
    }

    /// The ascending eigenvalues of the `n` rows in `lane`, and the eigenvectors as columns,
    /// unless two eigenvalues are too close for this method.
    #[inline(always)]
    pub fn eigenpairs(
        &mut self,
        reduced: &Tridiagonals<S>,
        lane: usize,
        n: usize,
    ) -> Option<(&[f64], MatRef<'_, f64>)> {
        let stride = n.next_multiple_of(Self::WIDTH);
        self.matrix.load(reduced, lane, n);
        self.values.clear();
        self.values.resize(stride, f64::MAX.sqrt());
        if !self
            .laguerre
            .eigenvalues(self.simd, &self.matrix, &mut self.values)
        {
            return None;
        }
        self.load(reduced, lane, n);
        self.vectors.resize(n * stride, 0.0);
        for first in (0..n).step_by(Self::WIDTH) {
            let residuals = self.solve(first);
            for k in first..n.min(first + Self::WIDTH) {
                let lanes = Vector::<S>::LANES;
                let residual = residuals[(k - first) / lanes].lanes()[k % lanes];
                let is_accurate = residual + f64::EPSILON < LARGEST_ANGLE * self.gap(k, n);
                is_accurate.then_some(())?;
            }
            self.reflect();
            for (row, entries) in self.vectors.chunks_exact_mut(stride).zip(&self.block) {
                for (i, entries) in entries.iter().enumerate() {
                    entries.store(&mut row[first..], i);
                }
            }
        }
        self.values.iter_mut().for_each(|value| *value += CENTRE);
        let vectors = MatRef::from_row_major_slice(&self.vectors, n, stride);
        Some((&self.values[..n], vectors.subcols(0, n)))
    }

    #[inline(always)]
    fn load(&mut self, reduced: &Tridiagonals<S>, lane: usize, n: usize) {
        let own = |entry: &Vector<S>| entry.lanes()[lane];
        self.couplings.clear();
        self.couplings.extend(reduced.coupling[..n].iter().map(own));
        self.couplings.push(0.0);
        self.reflectors.clear();
        for row in 1..n {
            self.reflectors
                .extend(reduced.reflector(row).iter().map(own));
        }
        for rows in [&mut self.upward, &mut self.downward, &mut self.block] {
            rows.resize(n, [Vector::splat(self.simd, 0.0); BLOCK]);
        }
    }

    /// The distance from eigenvalue `k` to the nearest other.
    #[inline(always)]
    fn gap(&self, k: usize, n: usize) -> f64 {
        let values = &self.values;
        let below = if k > 0 {
            values[k] - values[k - 1]
        } else {
            2.0
        };
        let above = if k + 1 < n {
            values[k + 1] - values[k]
        } else {
            2.0
        };
        below.min(above)
    }

    /// Fills the block with unit eigenvectors of the tridiagonal matrix, and returns their residuals.
    #[inline(always)]
    fn solve(&mut self, first: usize) -> Row<S> {
        let (simd, n) = (self.simd, self.block.len());
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        let mut values = [zero; BLOCK];
        for (i, value) in values.iter_mut().enumerate() {
            *value = Vector::load(simd, &self.values[first..], i);
        }
        // From the top, the block keeps the pivots.
        let mut carried = [zero; BLOCK];
        for row in 0..n {
            let diagonal = Vector::splat(simd, self.matrix.0[row].0);
            let coupling = Vector::splat(simd, -self.couplings[row + 1]);
            for i in 0..BLOCK {
                let pivot = diagonal - values[i] - carried[i];
                let ratio = coupling / pivot;
                (self.block[row][i], self.upward[row][i]) = (pivot, ratio);
                carried[i] = ratio * coupling;
            }
        }
        // From the bottom, the two factorisations are joined in the row where they fit best.
        let (mut misfit, mut twist) = ([Vector::splat(simd, f64::MAX); BLOCK], [zero; BLOCK]);
        carried = [zero; BLOCK];
        for row in (0..n).rev() {
            let diagonal = Vector::splat(simd, self.matrix.0[row].0);
            let coupling = Vector::splat(simd, -self.couplings[row]);
            for i in 0..BLOCK {
                let joined = (self.block[row][i] - carried[i]).abs();
                twist[i] = joined.if_below(misfit[i], Vector::splat(simd, row as f64), twist[i]);
                misfit[i] = joined.if_below(misfit[i], joined, misfit[i]);
                let ratio = coupling / (diagonal - values[i] - carried[i]);
                self.downward[row][i] = ratio;
                carried[i] = ratio * coupling;
            }
        }
        let mut entry = [one; BLOCK];
        for row in (0..n).rev() {
            let here = Vector::splat(simd, row as f64);
            for i in 0..BLOCK {
                entry[i] = here.if_below(twist[i], entry[i] * self.upward[row][i], one);
            }
            self.block[row] = entry;
        }
        let mut squares = [zero; BLOCK];
        for row in 0..n {
            let here = Vector::splat(simd, row as f64);
            for i in 0..BLOCK {
                let lower = entry[i] * self.downward[row][i];
                entry[i] = twist[i].if_below(here, lower, self.block[row][i]);
                squares[i] = squares[i].add_product(entry[i], entry[i]);
            }
            self.block[row] = entry;
        }
        for i in 0..BLOCK {
            // An overflow makes the scale NaN, and so the residual too.
            let scale = squares[i].sqrt() / squares[i];
            misfit[i] = misfit[i] * scale;
            for entries in &mut self.block {
                entries[i] = entries[i] * scale;
            }
        }
        misfit
    }

    /// Applies every reflector. The pass that applies one also takes the products with the next.
    #[inline(always)]
    fn reflect(&mut self) {
        let (simd, zero) = (self.simd, Vector::splat(self.simd, 0.0));
        let (mut pending, mut rest) = self.reflectors.split_at(0);
        let mut products = [zero; BLOCK];
        for length in 1..self.block.len() {
            let next;
            (next, rest) = rest.split_at(length);
            let mut next_products = [zero; BLOCK];
            for (sum, &entry) in next_products.iter_mut().zip(&self.block[length - 1]) {
                *sum = entry * Vector::splat(simd, next[length - 1]);
            }
            for (entries, (&u, &v)) in self.block.iter_mut().zip(pending.iter().zip(next)) {
                let (u, v) = (Vector::splat(simd, u), Vector::splat(simd, v));
                for i in 0..BLOCK {
                    entries[i] = entries[i].sub_product(products[i], u);
                    next_products[i] = next_products[i].add_product(entries[i], v);
                }
            }
            (products, pending) = (next_products, next);
        }
        for (entries, &u) in self.block.iter_mut().zip(pending) {
            for i in 0..BLOCK {
                entries[i] = entries[i].sub_product(products[i], Vector::splat(simd, u));
            }
        }
    }
}
