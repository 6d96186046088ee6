//! The multifrontal factorisation, of which only the signs of the pivots are kept.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::TOLERANCE;
use super::double::Double;
use super::plan::{Front, Plan, triangle};
use crate::error::Result;
use crate::runtime::Job;

/// The pivots eliminated in one pass over a front.
const PANEL: usize = 32;
/// Up to this width, a panel does not repay the setting up of blocked updates.
const NARROW: usize = 4;
/// The rows updated together, to share their loads.
const ROWS: usize = 4;

/// Bounds the error that one update adds to entry (i, j), over √(G(i, i) G(j, j)) with G = |L||Δ||Lᵀ|.
///
/// With u = 2⁻⁵³, a sum of w ≤ `PANEL` products errs by less than (2w + 50)wu² of that. The rest of
/// these 256u² covers forming the multipliers, and adding fronts and the matrix's own entries.
const UPDATE_ERROR: f64 = 64.0 * f64::EPSILON * f64::EPSILON;

/// The shifts that one factorisation handles.
pub fn lanes() -> usize {
    struct Lanes;
    impl WithSimd for Lanes {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F64_LANES
        }
    }
    crate::simd::arch().dispatch(Lanes)
}

/// For each group of up to [`lanes`] shifts, writes the counts whose error bound is small enough.
pub fn count_negative_pivots<'a>(
    arch: Arch,
    plan: &Plan,
    groups: impl Iterator<Item = (&'a [f64], &'a mut [Option<u32>])>,
    job: &Job,
) -> Result<()> {
    arch.dispatch(Task { plan, groups, job })
}

struct Task<'a, Groups> {
    plan: &'a Plan,
    groups: Groups,
    job: &'a Job,
}

impl<'a, Groups> WithSimd for Task<'_, Groups>
where
    Groups: Iterator<Item = (&'a [f64], &'a mut [Option<u32>])>,
{
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let mut stacks = self.plan.stack_sizes.map(Vec::with_capacity);
        let zero = Double::splat(simd, 0.0);
        let mut scratch = Scratch {
            multipliers: Vec::new(),
            norms: Vec::new(),
            reciprocals: [zero; PANEL],
            rows: [zero; ROWS * PANEL],
        };
        for (shifts, counts) in self.groups {
            let mut packed = simd.splat_f64s(shifts[0]);
            as_lanes::<S>(&mut packed)[..shifts.len()].copy_from_slice(shifts);
            let mut run = Factorisation {
                simd,
                job: self.job,
                diagonal: Double::difference(simd, simd.splat_f64s(1.0), packed),
                negative: simd.splat_f64s(0.0),
                growth: simd.splat_f64s(0.0),
                scratch: &mut scratch,
            };
            run.factorise(self.plan, &mut stacks)?;
            for (lane, count) in counts.iter_mut().enumerate() {
                let proved = UPDATE_ERROR * as_lanes::<S>(&mut run.growth)[lane] <= TOLERANCE;
                *count = proved.then_some(as_lanes::<S>(&mut run.negative)[lane] as u32);
            }
        }
        Ok(())
    }
}

fn as_lanes<S: Simd>(vector: &mut S::f64s) -> &mut [f64] {
    bytemuck::cast_slice_mut(std::slice::from_mut(vector))
}

struct Factorisation<'a, S: Simd> {
    simd: S,
    job: &'a Job,
    /// 1 - σ.
    diagonal: Double<S>,
    negative: S::f64s,
    /// Σ c(i) G(i, i) / d(i), for rows of c(i) updates and nodes of degree d(i).
    ///
    /// Entry (i, j) has at most √(c(i) c(j)) updates, so this times `UPDATE_ERROR` bounds the
    /// 2-norm of the error in the normalised Laplacian.
    growth: S::f64s,
    scratch: &'a mut Scratch<S>,
}

/// What is known of the current panel. The front itself holds the rows of LΔ.
struct Scratch<S: Simd> {
    /// The rows of L.
    multipliers: Vec<Double<S>>,
    /// For each row, the root of the panel's share of G(i, i).
    norms: Vec<S::f64s>,
    reciprocals: [Double<S>; PANEL],
    /// The rows of LΔ that are being updated, interleaved.
    rows: [Double<S>; ROWS * PANEL],
}

impl<S: Simd> Factorisation<'_, S> {
    /// A front is a lower triangle, stored by rows. It lives on the other stack from its parent's,
    /// so the parent can open above its own ancestors while the child is still there.
    #[inline(always)]
    fn factorise(&mut self, plan: &Plan, stacks: &mut [Vec<Double<S>>; 2]) -> Result<()> {
        let simd = self.simd;
        let zero = Double::splat(simd, 0.0);
        for front in &plan.fronts {
            let [even, odd] = stacks;
            let (own, other) = if front.odd { (odd, even) } else { (even, odd) };
            if front.is_leaf {
                own.resize(own.len() + triangle(front.weights.len()), zero);
            }
            let start = own.len() - triangle(front.weights.len());
            let matrix = &mut own[start..];
            self.add_graph(front, matrix);
            for first in (0..front.degrees.len()).step_by(PANEL) {
                self.job.check()?;
                let panel = first..front.degrees.len().min(first + PANEL);
                self.solve_panel(matrix, &front.weights, panel.clone());
                self.update_rest(matrix, front.weights.len(), panel);
            }
            if front.opens_parent {
                other.resize(other.len() + triangle(front.parent_size), zero);
            }
            let parent_start = other.len() - triangle(front.parent_size);
            let (parent, pivots) = (&mut other[parent_start..], front.degrees.len());
            for (row, &target) in front.rows_in_parent.iter().enumerate() {
                let entries = &matrix[triangle(pivots + row) + pivots..][..=row];
                let target = &mut parent[triangle(target as usize)..];
                for (&entry, &column) in entries.iter().zip(&front.rows_in_parent) {
                    let sum = &mut target[column as usize];
                    *sum = if front.opens_parent {
                        entry
                    } else {
                        sum.plus(simd, entry)
                    };
                }
            }
            own.truncate(start);
        }
        Ok(())
    }

    /// Adds the entries of (1 - σ)D - A in the columns of the front's pivots.
    #[inline(always)]
    fn add_graph(&self, front: &Front, matrix: &mut [Double<S>]) {
        let simd = self.simd;
        for (pivot, &degree) in front.degrees.iter().enumerate() {
            let entry = &mut matrix[triangle(pivot) + pivot];
            *entry = entry.plus(simd, self.diagonal.times(simd, Double::splat(simd, degree)));
        }
        for &edge in &front.edges {
            matrix[edge] = matrix[edge].plus(simd, Double::splat(simd, -1.0));
        }
    }

    /// Finishes the panel's columns, one row at a time, and counts its negative pivots.
    #[inline(always)]
    fn solve_panel(&mut self, matrix: &mut [Double<S>], weights: &[f64], panel: Range<usize>) {
        let simd = self.simd;
        let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
        let (first, width) = (panel.start, panel.len());
        let scratch = &mut *self.scratch;
        let needed = (weights.len() - first) * width;
        if scratch.multipliers.len() < needed {
            scratch.multipliers.resize(needed, Double::splat(simd, 0.0));
        }
        scratch.norms.clear();
        for (index, &weight) in weights[first..].iter().enumerate() {
            let row = &mut matrix[triangle(first + index) + first..][..width.min(index + 1)];
            let mut size = zero;
            for column in 0..row.len() {
                let multipliers = &scratch.multipliers[column * width..][..column];
                let entry = row[column].minus_dot(simd, row, multipliers).flushed(simd);
                row[column] = entry;
                if column == index {
                    scratch.reciprocals[index] = entry.reciprocal(simd);
                    let count = simd.select_f64s(simd.less_than_f64s(entry.high, zero), one, zero);
                    self.negative = simd.add_f64s(self.negative, count);
                }
                let multiplier = entry.times(simd, scratch.reciprocals[column]);
                scratch.multipliers[index * width + column] = multiplier;
                let term = simd.mul_f64s(entry.high, multiplier.high);
                size = simd.add_f64s(size, simd.abs_f64s(term));
            }
            scratch.norms.push(simd.sqrt_f64s(size));
            self.growth = simd.mul_add_f64s(size, simd.splat_f64s(weight), self.growth);
        }
    }

    /// Takes the solved panel's share from the rows and columns after it.
    #[inline(always)]
    fn update_rest(&mut self, matrix: &mut [Double<S>], size: usize, panel: Range<usize>) {
        if panel.len() <= NARROW {
            return self.update_directly(matrix, size, panel);
        }
        let blocked = panel.end + (size - panel.end) % ROWS;
        for top in (blocked..size).step_by(ROWS) {
            self.update_rows::<ROWS>(matrix, top, panel.end..top + 1, &panel);
            for row in top + 1..top + ROWS {
                self.update_rows::<1>(matrix, row, top + 1..row + 1, &panel);
            }
        }
        for row in panel.end..blocked {
            self.update_rows::<1>(matrix, row, panel.end..row + 1, &panel);
        }
    }

    #[inline(always)]
    fn update_directly(&self, matrix: &mut [Double<S>], size: usize, panel: Range<usize>) {
        let (simd, width) = (self.simd, panel.len());
        for row in panel.end..size {
            let (solved, rest) = matrix[triangle(row)..triangle(row + 1)].split_at_mut(panel.end);
            let columns = self.scratch.multipliers[width * width..].chunks_exact(width);
            for (entry, multipliers) in rest.iter_mut().zip(columns) {
                *entry = entry.minus_dot(simd, &solved[panel.start..], multipliers);
            }
        }
    }

    #[inline(always)]
    fn update_rows<const N: usize>(
        &mut self,
        matrix: &mut [Double<S>],
        top: usize,
        columns: Range<usize>,
        panel: &Range<usize>,
    ) {
        let (simd, scratch, width) = (self.simd, &mut *self.scratch, panel.len());
        let entry = |row, column| triangle(top + row) + column;
        let rows = scratch.rows[..N * width].as_chunks_mut::<N>().0;
        for row in 0..N {
            for (copies, &value) in rows.iter_mut().zip(&matrix[entry(row, panel.start)..]) {
                copies[row] = value;
            }
        }
        let norms = &scratch.norms[top - panel.start..][..N];
        for column in columns {
            let index = column - panel.start;
            let (mut sums, mut bounds) = (rows[0], [norms[0]; N]);
            for row in 0..N {
                sums[row] = matrix[entry(row, column)];
                // By the Cauchy-Schwarz inequality.
                bounds[row] = simd.mul_f64s(norms[row], scratch.norms[index]);
            }
            let multipliers = &scratch.multipliers[index * width..][..width];
            let sums = Double::minus_dots(simd, sums, bounds, rows, multipliers);
            for row in 0..N {
                matrix[entry(row, column)] = sums[row];
            }
        }
    }
}
