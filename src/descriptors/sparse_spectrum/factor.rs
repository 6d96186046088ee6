//! The multifrontal factorisation, of which only the signs of the pivots are kept.

use pulp::{Arch, Simd, WithSimd};

use super::TOLERANCE;
use super::double::Double;
use super::plan::{Front, Plan, triangle};
use crate::error::Result;
use crate::runtime::Job;

/// The pivots eliminated in one pass over a front.
const PANEL: usize = 16;

/// Bounds the error that one update adds to an entry, relative to that entry of |L||Δ||Lᵀ|.
///
/// A sum of w ≤ `PANEL` products errs by less than 1.5(w + 4)²u² ≤ 40wu² of its terms. The rest
/// covers forming the multipliers, adding fronts together, and the diagonal's own share.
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
    Arch::new().dispatch(Lanes)
}

/// For each group of up to [`lanes`] shifts, writes the counts whose error bound is small enough.
pub fn count_negative_pivots<'a>(
    plan: &Plan,
    groups: impl Iterator<Item = (&'a [f64], &'a mut [Option<u32>])>,
    job: &Job,
) -> Result<()> {
    Arch::new().dispatch(Task { plan, groups, job })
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
        let mut multipliers = Vec::new();
        for (shifts, counts) in self.groups {
            let mut packed = simd.splat_f64s(shifts[0]);
            as_lanes::<S>(&mut packed)[..shifts.len()].copy_from_slice(shifts);
            let mut run = Factorisation {
                simd,
                job: self.job,
                diagonal: Double::difference(simd, simd.splat_f64s(1.0), packed),
                negative: simd.splat_f64s(0.0),
                growth: simd.splat_f64s(0.0),
                multipliers: &mut multipliers,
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
    /// Σ c(i) (|L||Δ||Lᵀ|)(i, i) / d(i), for rows of c(i) updates and nodes of degree d(i).
    ///
    /// Entry (i, j) has at most √(c(i) c(j)) updates and |L||Δ||Lᵀ| is positive semidefinite, so
    /// this times `UPDATE_ERROR` bounds the 2-norm of the error in the normalised Laplacian.
    growth: S::f64s,
    /// The rows of L within the current panel.
    multipliers: &'a mut Vec<Double<S>>,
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
                let width = PANEL.min(front.degrees.len() - first);
                self.eliminate(matrix, &front.weights, first, width);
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

    /// Eliminates the `width` pivots from `first` on, one row of the front at a time.
    #[inline(always)]
    fn eliminate(&mut self, matrix: &mut [Double<S>], weights: &[f64], first: usize, width: usize) {
        let simd = self.simd;
        let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
        let mut reciprocals = [Double::splat(simd, 0.0); PANEL];
        let needed = (weights.len() - first) * width;
        if self.multipliers.len() < needed {
            self.multipliers.resize(needed, reciprocals[0]);
        }
        let multipliers = &mut self.multipliers[..needed];
        for (index, &weight) in weights[first..].iter().enumerate() {
            let row = &mut matrix[triangle(first + index) + first..][..=index];
            let (panel, rest) = row.split_at_mut(index.min(width));
            let mut size = zero;
            for column in 0..panel.len() {
                let earlier = &multipliers[column * width..];
                let [entry] = minus_dots(simd, [panel[column]], &panel[..column], earlier, width);
                panel[column] = entry.flushed(simd);
                let multiplier = panel[column].times(simd, reciprocals[column]);
                multipliers[index * width + column] = multiplier;
                let term = simd.mul_f64s(entry.high, multiplier.high);
                size = simd.add_f64s(size, simd.abs_f64s(term));
            }
            let mut others = &multipliers[panel.len() * width..];
            let (pairs, last) = rest.as_chunks_mut::<2>();
            for pair in pairs {
                *pair = minus_dots(simd, *pair, panel, others, width);
                others = &others[2 * width..];
            }
            if let [entry] = last {
                [*entry] = minus_dots(simd, [*entry], panel, others, width);
            }
            if index < width {
                let pivot = rest[0];
                reciprocals[index] = pivot.reciprocal(simd);
                let is_negative = simd.less_than_f64s(pivot.high, zero);
                self.negative =
                    simd.add_f64s(self.negative, simd.select_f64s(is_negative, one, zero));
                size = simd.add_f64s(size, simd.abs_f64s(pivot.high));
            }
            self.growth = simd.mul_add_f64s(size, simd.splat_f64s(weight), self.growth);
        }
    }
}

/// Takes from each of `sums` the dot product of `row` with the next row of `others`.
#[inline(always)]
fn minus_dots<S: Simd, const N: usize>(
    simd: S,
    mut sums: [Double<S>; N],
    row: &[Double<S>],
    others: &[Double<S>],
    stride: usize,
) -> [Double<S>; N] {
    let others: [_; N] = std::array::from_fn(|index| &others[index * stride..][..row.len()]);
    for (column, &entry) in row.iter().enumerate() {
        for index in 0..N {
            sums[index] = sums[index].minus_product(simd, entry, others[index][column]);
        }
    }
    for sum in &mut sums {
        *sum = sum.normalised(simd);
    }
    sums
}
