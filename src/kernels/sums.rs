//! Weighted sums of kernel values, without the matrix.

use super::tile::{Table, Tile};
use super::{Kernel, Line, RowPairs, TILE_WIDTH};
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::{Simd, Vector};
use crate::with_simd;

/// From this many kernels it pays to count the pairs at each measure.
const TALLY_FROM: usize = 3;

/// How often each row, and each column, stands in its set.
pub type Weights<'a> = (&'a [f64], &'a [f64]);

/// For each row the weighted sum over its columns, the reverse, and the sum of all squares.
#[derive(Debug, Clone, Default)]
pub struct Margins {
    pub rows: Vec<f64>,
    pub columns: Vec<f64>,
    pub squares: f64,
}

impl Margins {
    fn zeros(rows: usize, columns: usize) -> Self {
        let (rows, columns) = (vec![0.0; rows], vec![0.0; columns]);
        Self {
            rows,
            columns,
            squares: 0.0,
        }
    }
}

pub fn margins(pairs: &RowPairs, kernel: Kernel, weights: Weights, job: &Job) -> Result<Margins> {
    Ok(several_margins(pairs, &[kernel], weights, job)?.remove(0))
}

/// The margins of each of some kernels that share a metric. Distances are measured once.
pub fn several_margins(
    pairs: &RowPairs,
    kernels: &[Kernel],
    weights: Weights,
    job: &Job,
) -> Result<Vec<Margins>> {
    let zeros = |rows, columns| vec![Margins::zeros(rows, columns); kernels.len()];
    let mut all = zeros(pairs.rows, pairs.columns);
    pairs.fold(
        pairs.block_size(),
        |block| {
            let mut parts = zeros(block.rows.len(), block.columns.len());
            pairs.tiles(block, job, |tile| {
                let down = &weights.0[tile.rows.clone()];
                let along = Line::of(&weights.1[tile.columns.clone()]);
                for (part, &kernel) in parts.iter_mut().zip(kernels) {
                    let rows = &mut part.rows[tile.rows.start - block.rows.start..];
                    let columns = &mut part.columns[tile.columns.start - block.columns.start..];
                    let (sums, squares) = if let Some((wholes, table)) = tile.table(kernel) {
                        let values = wholes.iter().map(|line| LookedUp(line, table));
                        with_simd!(simd => tile_margins(simd, values, down, &along, rows))
                    } else {
                        let values = tile.values(kernel);
                        with_simd!(simd => tile_margins(simd, values.iter(), down, &along, rows))
                    };
                    add_to(columns, &sums.0);
                    part.squares += squares;
                }
            })?;
            Ok(parts)
        },
        |block, parts| {
            for (all, part) in all.iter_mut().zip(parts) {
                add_to(&mut all.rows[block.rows.clone()], &part.rows);
                add_to(&mut all.columns[block.columns.clone()], &part.columns);
                all.squares += part.squares;
            }
        },
    )?;
    Ok(all)
}

/// The weighted total of each of some kernels that share a metric. Distances are measured once.
pub fn totals(
    pairs: &RowPairs,
    kernels: &[Kernel],
    weights: Weights,
    job: &Job,
) -> Result<Vec<f64>> {
    let mut all = vec![0.0; kernels.len()];
    pairs.fold(
        pairs.block_size(),
        |block| {
            let (mut part, mut tally) = (vec![0.0; kernels.len()], Tally::default());
            pairs.tiles(block, job, |tile| {
                let down = &weights.0[tile.rows.clone()];
                let along = &weights.1[tile.columns.clone()];
                if kernels.len() >= TALLY_FROM && tally.add(tile, (down, along)) {
                    return;
                }
                let along = Line::of(along);
                for (total, &kernel) in part.iter_mut().zip(kernels) {
                    let values = tile.values(kernel);
                    *total += with_simd!(simd => tile_total(simd, values, down, &along));
                }
            })?;
            add_to(&mut part, &tally.totals(kernels));
            Ok(part)
        },
        |_, part| add_to(&mut all, &part),
    )?;
    Ok(all)
}

/// The pairs at each whole-number measure, from which any kernel's total follows.
#[derive(Default)]
struct Tally {
    /// Neighbouring pairs often have the same measure, and would wait for a single count.
    counts: Vec<[f64; 4]>,
    unit: f64,
}

impl Tally {
    /// Counts the pairs of `tile`, and says whether it could.
    fn add(&mut self, tile: &Tile, (down, along): Weights) -> bool {
        let Some((wholes, scale)) = tile.wholes() else {
            return false;
        };
        let Some(len) = scale.table else {
            return false;
        };
        self.unit = scale.unit;
        self.counts.resize(len, [0.0; 4]);
        for (line, weight) in wholes.iter().zip(down) {
            for (lane, (&whole, other)) in line.0.iter().zip(along).enumerate() {
                self.counts[usize::from(whole)][lane % 4] += weight * other;
            }
        }
        true
    }

    fn totals(&self, kernels: &[Kernel]) -> Vec<f64> {
        let (mut measures, mut counts) = (Vec::new(), Vec::new());
        for (whole, parts) in self.counts.iter().enumerate() {
            let count: f64 = parts.iter().sum();
            if count > 0.0 {
                measures.push(whole as f64 * self.unit);
                counts.push(count);
            }
        }
        let total = |kernel: &Kernel| {
            let values = kernel.of_measures(&measures);
            values.iter().zip(&counts).map(|(a, b)| a * b).sum()
        };
        kernels.iter().map(total).collect()
    }
}

pub fn add_to(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut()
        .zip(terms)
        .for_each(|(sum, term)| *sum += term);
}

/// One row's kernel values in a tile.
trait Values {
    fn vector<S: Simd>(&self, simd: S, index: usize) -> Vector<S>;
}

impl Values for &Line {
    #[inline(always)]
    fn vector<S: Simd>(&self, simd: S, index: usize) -> Vector<S> {
        Vector::load(simd, &self.0, index)
    }
}

/// Values that go from their table into the sums without being stored.
struct LookedUp<'a>(&'a Line<u16>, &'a Table);

impl Values for LookedUp<'_> {
    #[inline(always)]
    fn vector<S: Simd>(&self, simd: S, index: usize) -> Vector<S> {
        let (Self(Line(wholes), table), mut values) = (self, Vector::splat(simd, 0.0));
        let wholes = &wholes[index * Vector::<S>::LANES..];
        for (value, &whole) in values.lanes_mut().iter_mut().zip(wholes) {
            *value = table[usize::from(whole)];
        }
        values
    }
}

/// Adds to the row sums, and returns the column sums and the sum of squares.
#[inline(always)]
fn tile_margins<S: Simd>(
    simd: S,
    values: impl Iterator<Item = impl Values>,
    down: &[f64],
    along: &Line,
    rows: &mut [f64],
) -> (Line, f64) {
    let zero = Vector::splat(simd, 0.0);
    let (mut columns, mut squares) = (Line::default(), zero);
    for ((line, &weight), row) in values.zip(down).zip(rows) {
        let (weight, mut sum, mut row_squares) = (Vector::splat(simd, weight), zero, zero);
        for index in 0..TILE_WIDTH / Vector::<S>::LANES {
            let value = line.vector(simd, index);
            let weighted = value * Vector::load(simd, &along.0, index);
            sum = sum + weighted;
            row_squares = row_squares.add_product(weighted, value);
            let column = Vector::load(simd, &columns.0, index).add_product(value, weight);
            column.store(&mut columns.0, index);
        }
        *row += sum.sum();
        squares = squares.add_product(row_squares, weight);
    }
    (columns, squares.sum())
}

#[inline(always)]
fn tile_total<S: Simd>(simd: S, values: &[Line], down: &[f64], along: &Line) -> f64 {
    let mut total = Vector::splat(simd, 0.0);
    for quad in (0..TILE_WIDTH / Vector::<S>::LANES).step_by(4) {
        let mut sums = [Vector::splat(simd, 0.0); 4];
        for (line, &weight) in values.iter().zip(down) {
            for (k, sum) in sums.iter_mut().enumerate() {
                let value = Vector::load(simd, &line.0, quad + k);
                *sum = sum.add_product(value, Vector::splat(simd, weight));
            }
        }
        for (k, &sum) in sums.iter().enumerate() {
            total = total.add_product(sum, Vector::load(simd, &along.0, quad + k));
        }
    }
    total.sum()
}
