//! All eigenvalues of one tridiagonal matrix, one in each vector lane.
//!
//! Sturm counts bracket each of them. Laguerre's method then closes in on it, cubically and without
//! ever passing it (Li and Zeng, 1994).

use super::sturm::{Shifts, Sturm};
use super::tridiagonal::CENTRE;
use crate::simd::{MAX_LANES, Real, Simd, Vector};

/// Only eigenvalues that almost coincide need more rounds.
const MOST_ROUNDS: usize = 16;
/// The error that is left after a step this short is about its cube.
const LAST_STEP: f64 = 1e-7;
/// Minors that underflow between scalings only make the search fail.
const ROWS_PER_SCALING: usize = 32;

/// The search for the eigenvalue that has `rank` others below it.
#[derive(Clone, Copy)]
struct Search {
    rank: u32,
    low: f64,
    high: f64,
}

/// What the characteristic polynomial says at a point.
#[derive(Clone, Copy)]
struct Probe {
    below: u32,
    up: f64,
    down: f64,
}

#[derive(Default)]
pub struct Laguerre {
    /// The latest grid, and its number of rows.
    grid: Option<(usize, Shifts<f64>)>,
    counts: Vec<u32>,
    searches: Vec<Search>,
    points: Vec<f64>,
    probes: Vec<Probe>,
}

/// Point `index` of a grid over the spectrum, which misses the usual exact eigenvalues.
fn grid_point(index: usize, rows: usize) -> f64 {
    (index as f64 - std::f64::consts::FRAC_1_PI) / rows as f64
}

impl Laguerre {
    /// Writes the ascending eigenvalues of `matrix`, and says whether every search ended.
    #[inline(always)]
    pub fn eigenvalues<S: Simd>(
        &mut self,
        simd: S,
        matrix: &Sturm<f64>,
        values: &mut [f64],
    ) -> bool {
        self.bracket(simd, matrix);
        for _ in 0..MOST_ROUNDS {
            let open = self.searches.len();
            self.points.resize(open + MAX_LANES, 2.0);
            self.probes.clear();
            for index in 0..open.div_ceil(Vector::<S>::LANES) {
                let points = Vector::load(simd, &self.points, index);
                probe(simd, &matrix.0, points, &mut self.probes);
            }
            let mut kept = 0;
            for at in 0..open {
                let (mut search, point, probe) =
                    (self.searches[at], self.points[at], self.probes[at]);
                let (step, is_next) = match probe.below > search.rank {
                    true => (probe.down, probe.below == search.rank + 1),
                    false => (probe.up, probe.below == search.rank),
                };
                (search.low, search.high) = match probe.below > search.rank {
                    true => (search.low, point),
                    false => (point, search.high),
                };
                let middle = (search.low + search.high) / 2.0;
                let next = if is_next { point + step } else { middle };
                values[search.rank as usize] = next;
                (self.searches[kept], self.points[kept]) = (search, next);
                kept += usize::from(!(is_next & (step.abs() < LAST_STEP)));
            }
            self.searches.truncate(kept);
            if kept == 0 {
                return true;
            }
        }
        false
    }

    /// Starts each search inside its cell of the grid.
    #[inline(always)]
    fn bracket<S: Simd>(&mut self, simd: S, matrix: &Sturm<f64>) {
        let rows = matrix.0.len();
        self.grid.take_if(|(size, _)| *size != rows);
        let points = (1..=2 * rows + 1).map(|index| grid_point(index, rows));
        let (_, grid) = self.grid.get_or_insert_with(|| (rows, Shifts::new(points)));
        matrix.count_below(simd, grid, &mut self.counts);
        self.searches.clear();
        self.points.clear();
        for (cell, &count) in self.counts.iter().enumerate() {
            let first = self.searches.len() as u32;
            for rank in first..count {
                let [low, high] = [cell, cell + 1].map(|index| grid_point(index, rows) - CENTRE);
                let share = (f64::from(rank - first) + 0.5) / f64::from(count - first);
                self.searches.push(Search { rank, low, high });
                self.points.push(low + share * (high - low));
            }
        }
    }
}

#[inline(always)]
fn probe<S: Simd>(simd: S, rows: &[(f64, f64)], points: Vector<S>, probes: &mut Vec<Probe>) {
    let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
    // The two latest leading minors, each with its slope toward lower points and half its curvature.
    let (mut latest, mut before, mut changes) = ([one, zero, zero], [zero; 3], zero);
    for rows in rows.chunks(ROWS_PER_SCALING) {
        for &(diagonal, square) in rows {
            let (gap, square) = (
                Vector::splat(simd, diagonal) - points,
                Vector::splat(simd, square),
            );
            let [value, slope, bend] = latest;
            let next = [
                (square * before[0]).add_product(gap, value),
                value.add_product(square, before[1]).add_product(gap, slope),
                slope.add_product(square, before[2]).add_product(gap, bend),
            ];
            changes = changes.tally_sign_change(value, next[0]);
            (before, latest) = (latest, next);
        }
        let scale = latest[0].abs().max(before[0].abs()).inverse_power_of_two();
        for order in 0..3 {
            (latest[order], before[order]) = (latest[order] * scale, before[order] * scale);
        }
    }
    let (size, [value, slope, bend]) = (Vector::splat(simd, rows.len() as f64), latest);
    let spread = ((size - one) * slope * slope).sub_product(size * value, bend + bend);
    let root = ((size - one) * spread).abs().sqrt();
    let (one_way, other_way) = (size * value / (slope + root), size * value / (slope - root));
    let (up, down) = (one_way.max(other_way), one_way.min(other_way));
    probes.extend((0..Vector::<S>::LANES).map(|lane| Probe {
        below: changes.lanes()[lane].low_bits(),
        up: up.lanes()[lane],
        down: down.lanes()[lane],
    }));
}
