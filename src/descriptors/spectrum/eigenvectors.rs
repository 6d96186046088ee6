//! Eigenvectors of tridiagonal matrices in vector lanes, by the implicit QL method
//! (Golub and Van Loan, *Matrix Computations*, section 8.3).
//!
//! The plane rotations are recorded, then replayed on a few rows at a time, which stay in cache.
//! A lane that has no work in a step takes the identity, which leaves its numbers exactly alone.

use std::ops::Range;

use super::pieces::Piece;
use super::tridiagonal::{CENTRE, Tridiagonals};
use crate::simd::{Simd, Vector};

/// Eigenvalues lie in [0, 2], so a coupling below this is rounding error.
const DECOUPLED: f64 = 4.0 * f64::EPSILON;

/// Nodes whose entries are worked on together, which keeps 150 eigenvectors in the L1 cache.
pub const BLOCK: usize = 4;
/// Sweeps that are replayed on every block before the next ones, so that they stay in L2.
const SWEEPS_AT_ONCE: usize = 16;

pub struct Rotations<S: Simd> {
    /// Each sweep turns the planes `(i, i + 1)` for `i` descending through its range.
    sweeps: Vec<Range<usize>>,
    cosines_and_sines: Vec<(Vector<S>, Vector<S>)>,
}

impl<S: Simd> Default for Rotations<S> {
    fn default() -> Self {
        Self {
            sweeps: Vec::new(),
            cosines_and_sines: Vec::new(),
        }
    }
}

impl<S: Simd> Rotations<S> {
    /// Records the rotations that diagonalise each lane, and returns the eigenvalues.
    #[inline(always)]
    pub fn diagonalize(&mut self, reduced: &Tridiagonals<S>, batch: &[Piece]) -> Vec<Vector<S>> {
        let zero = Vector::splat(reduced.simd, 0.0);
        let mut diagonal = reduced.diagonal.clone();
        // Here `coupling[i]` joins rows `i` and `i + 1`.
        let mut coupling = [&reduced.coupling[1..], &[zero]].concat();
        let mut settled = vec![0; batch.len()];
        self.sweeps.clear();
        self.cosines_and_sines.clear();
        loop {
            let (mut low, mut high, mut lead) = (zero, zero, zero);
            let (mut first, mut end) = (usize::MAX, 0);
            for (lane, (piece, top)) in batch.iter().zip(&mut settled).enumerate() {
                let coupled = |row: &usize| coupling[*row].lanes()[lane].abs() > DECOUPLED;
                let last = piece.len() - 1;
                *top = (*top..last).find(coupled).unwrap_or(last);
                if *top == last {
                    continue;
                }
                let bottom = (*top..last).find(|row| !coupled(row)).unwrap_or(last);
                let at = |row: usize| diagonal[row].lanes()[lane];
                let shift = wilkinson_shift(at(*top), at(*top + 1), coupling[*top].lanes()[lane]);
                low.lanes_mut()[lane] = *top as f64;
                high.lanes_mut()[lane] = bottom as f64;
                lead.lanes_mut()[lane] = at(bottom) - shift;
                (first, end) = (first.min(*top), end.max(bottom));
            }
            if end == 0 {
                let centre = Vector::splat(reduced.simd, CENTRE);
                for value in &mut diagonal {
                    *value = *value + centre;
                }
                return diagonal;
            }
            self.sweeps.push(first..end);
            self.sweep(
                reduced.simd,
                [low, high, lead],
                &mut diagonal,
                &mut coupling,
            );
        }
    }

    /// Chases a bulge through the rows `low..=high` of each lane, along the newest sweep.
    #[inline(always)]
    fn sweep(
        &mut self,
        simd: S,
        [low, high, lead]: [Vector<S>; 3],
        d: &mut [Vector<S>],
        e: &mut [Vector<S>],
    ) {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        let (half, tiny) = (Vector::splat(simd, 0.5), Vector::splat(simd, 1e-280));
        let (mut cos, mut sin, mut moved, mut g) = (one, one, zero, lead);
        for i in self.sweeps[self.sweeps.len() - 1].clone().rev() {
            let row = Vector::splat(simd, i as f64);
            // Negative in the lanes that turn this plane.
            let idle = (low - half - row) * (high - half - row);
            let (bulge, b) = (sin * e[i], cos * e[i]);
            let squares = (bulge * bulge).add_product(g, g);
            let radius = squares.sqrt();
            let c = squares.if_below(tiny, one, g / radius);
            let s = squares.if_below(tiny, zero, bulge / radius);
            let lower = d[i + 1] - moved;
            let turned = ((d[i] - lower) * s).add_product(c + c, b);
            e[i + 1] = idle.if_below(zero, (row + one).if_below(high, radius, zero), e[i + 1]);
            moved = idle.if_below(zero, s * turned, moved);
            d[i + 1] = idle.if_below(zero, lower + moved, d[i + 1]);
            g = idle.if_below(zero, c * turned - b, g);
            (cos, sin) = (idle.if_below(zero, c, cos), idle.if_below(zero, s, sin));
            let at_top = (row - low).abs();
            d[i] = at_top.if_below(half, idle.if_below(zero, d[i] - moved, d[i]), d[i]);
            e[i] = at_top.if_below(half, idle.if_below(zero, g, e[i]), e[i]);
            self.cosines_and_sines
                .push((idle.if_below(zero, c, one), idle.if_below(zero, s, zero)));
        }
    }

    /// Writes the eigenvectors: `blocks[b * n + k][r]` is entry `b * BLOCK + r` of vector `k`.
    #[inline(always)]
    pub fn eigenvectors(&self, reduced: &Tridiagonals<S>, blocks: &mut Vec<[Vector<S>; BLOCK]>) {
        let (n, zero) = (reduced.diagonal.len(), Vector::splat(reduced.simd, 0.0));
        blocks.clear();
        blocks.resize(n * n.div_ceil(BLOCK), [zero; BLOCK]);
        for node in 0..n {
            blocks[node / BLOCK * n + node][node % BLOCK] = Vector::splat(reduced.simd, 1.0);
        }
        for block in blocks.chunks_exact_mut(n) {
            reflect(reduced, block);
        }
        let mut recorded = self.cosines_and_sines.as_slice();
        for sweeps in self.sweeps.chunks(SWEEPS_AT_ONCE) {
            let turns;
            (turns, recorded) = recorded.split_at(sweeps.iter().map(Range::len).sum());
            for block in blocks.chunks_exact_mut(n) {
                rotate(sweeps, turns, block);
            }
        }
    }
}

/// Applies every reflector. The pass that applies one also takes the products with the next.
#[inline(always)]
fn reflect<S: Simd>(reduced: &Tridiagonals<S>, block: &mut [[Vector<S>; BLOCK]]) {
    let zero = Vector::splat(reduced.simd, 0.0);
    let (mut products, mut pending) = ([zero; BLOCK], reduced.reflector(block.len() - 1));
    for next in (0..block.len()).rev() {
        let next = reduced.reflector(next);
        let mut next_products = [zero; BLOCK];
        for (j, (entries, &u)) in block.iter_mut().zip(pending).enumerate() {
            let v = next.get(j).copied().unwrap_or(zero);
            for r in 0..BLOCK {
                entries[r] = entries[r].sub_product(products[r], u);
                next_products[r] = next_products[r].add_product(entries[r], v);
            }
        }
        (products, pending) = (next_products, next);
    }
}

#[inline(always)]
fn rotate<S: Simd>(
    sweeps: &[Range<usize>],
    mut recorded: &[(Vector<S>, Vector<S>)],
    block: &mut [[Vector<S>; BLOCK]],
) {
    for sweep in sweeps {
        let turns;
        (turns, recorded) = recorded.split_at(sweep.len());
        let mut carried = block[sweep.end];
        for (i, &(cos, sin)) in sweep.clone().rev().zip(turns) {
            for (r, carried) in carried.iter_mut().enumerate() {
                let upper = block[i][r];
                block[i + 1][r] = (sin * upper).add_product(cos, *carried);
                *carried = (cos * upper).sub_product(sin, *carried);
            }
        }
        block[sweep.start] = carried;
    }
}

/// The eigenvalue of `[[a, b], [b, c]]` that is nearer to `a`.
#[inline(always)]
fn wilkinson_shift(a: f64, c: f64, b: f64) -> f64 {
    let gap = (c - a) / 2.0;
    a - b * b / (gap + (gap * gap + b * b).sqrt().copysign(gap))
}
