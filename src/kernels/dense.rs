//! Dense rows without their empty columns, measured against a panel held feature by feature.
//!
//! The loop is written by hand because no matrix product gives Manhattan distances, or Euclidean
//! ones that are free of cancellation.

use std::ops::Range;

use super::{Line, Metric, TILE_WIDTH};
use crate::error::Result;
use crate::rows::{Columns, Rows};
use crate::runtime::Job;
use crate::simd::{Simd, Vector};
use crate::with_simd;
use crate::work;

const ABSOLUTE: u8 = 0;
const SQUARE: u8 = 1;
const PRODUCT: u8 = 2;

pub struct Dense {
    width: usize,
    values: Vec<f64>,
}

impl Dense {
    pub fn new(rows: Rows, columns: &Columns, metric: Metric, job: &Job) -> Result<Self> {
        let width = columns.used.len();
        let mut values = work::zeroed(rows.len() * width)?;
        for (index, dense) in values.chunks_exact_mut(width.max(1)).enumerate() {
            job.check()?;
            let (filled, entries) = rows.row(index);
            if entries.len() == width {
                dense.copy_from_slice(entries);
            } else {
                for (&column, &value) in filled.iter().zip(entries) {
                    dense[columns.number(column)] = value;
                }
            }
            if let Metric::EarthMover { width: end } = metric {
                // A cumulative sum stands for its column and the empty ones that follow.
                let mut sum = 0.0;
                for (number, value) in dense.iter_mut().enumerate() {
                    let next = columns.used.get(number + 1).unwrap_or(&end);
                    sum += *value;
                    *value = sum * (next - columns.used[number]) as f64;
                }
            }
        }
        Ok(Self { width, values })
    }

    #[inline(always)]
    fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }
}

#[derive(Default)]
pub struct DensePanel {
    lines: Vec<Line>,
}

impl DensePanel {
    pub fn load(&mut self, side: &Dense, rows: Range<usize>) {
        // Spare lanes repeat the last row. Lines are written in turn, since they alias in the cache.
        let rows: [_; TILE_WIDTH] =
            std::array::from_fn(|lane| side.row((rows.start + lane).min(rows.end - 1)));
        self.lines.clear();
        self.lines
            .extend((0..side.width).map(|feature| Line(rows.map(|row| row[feature]))));
    }

    /// Measures the rows of `side` from `first` on, one for each line of `tile`.
    pub fn measure(&self, metric: Metric, side: &Dense, first: usize, tile: &mut [Line]) {
        with_simd!(simd => match metric {
            Metric::SquaredEuclidean => self.dense::<_, SQUARE>(simd, side, first, tile),
            Metric::Product => self.dense::<_, PRODUCT>(simd, side, first, tile),
            _ => self.dense::<_, ABSOLUTE>(simd, side, first, tile),
        });
    }

    #[inline(always)]
    fn dense<S: Simd, const OP: u8>(&self, simd: S, side: &Dense, first: usize, tile: &mut [Line]) {
        // As many rows at once as there are registers for their sums.
        let together = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        for (row, lines) in (first..).step_by(together).zip(tile.chunks_mut(together)) {
            match lines.len() {
                4 => self.dense_rows::<S, OP, 4>(simd, side, row, lines),
                2 => self.dense_rows::<S, OP, 2>(simd, side, row, lines),
                _ => {
                    for (row, line) in (row..).zip(lines.chunks_mut(1)) {
                        self.dense_rows::<S, OP, 1>(simd, side, row, line);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn dense_rows<S: Simd, const OP: u8, const N: usize>(
        &self,
        simd: S,
        side: &Dense,
        first: usize,
        tile: &mut [Line],
    ) {
        let width = self.lines.len();
        let rows: [&[f64]; N] = std::array::from_fn(|i| &side.row(first + i)[..width]);
        for quad in (0..TILE_WIDTH / Vector::<S>::LANES).step_by(4) {
            let mut sums = [[Vector::splat(simd, 0.0); 4]; N];
            for (feature, line) in self.lines.iter().enumerate() {
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let x = Vector::splat(simd, row[feature]);
                    for (k, sum) in sums.iter_mut().enumerate() {
                        *sum = accumulate::<S, OP>(*sum, x, Vector::load(simd, &line.0, quad + k));
                    }
                }
            }
            for (sums, line) in sums.iter().zip(&mut *tile) {
                for (k, sum) in sums.iter().enumerate() {
                    sum.store(&mut line.0, quad + k);
                }
            }
        }
    }
}

#[inline(always)]
fn accumulate<S: Simd, const OP: u8>(sum: Vector<S>, x: Vector<S>, y: Vector<S>) -> Vector<S> {
    match OP {
        ABSOLUTE => sum + (x - y).abs(),
        SQUARE => sum.add_product(x - y, x - y),
        _ => sum.add_product(x, y),
    }
}
