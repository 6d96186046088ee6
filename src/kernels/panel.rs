//! The inner loops: many rows measured against one panel of rows that is held feature by feature.
//!
//! They are written by hand because no matrix product gives Manhattan distances, skips a
//! histogram's empty bins, or keeps Euclidean distances free of cancellation.

use std::ops::Range;

use super::layout::{Dense, Sparse};
use super::{Line, Metric, TILE_WIDTH};
use crate::simd::{Simd, Vector};
use crate::with_simd;

/// With more features than this, a panel holds only those that its own rows have.
const ALL_FEATURES: usize = 1024;
/// A distance below this share of the norms has lost digits, and is measured again directly.
const CANCELLED: f64 = 1e-4;

#[derive(Default)]
pub struct Panel {
    lines: Vec<Line>,
    /// For a wide layout, the line of each feature, or 0 if the panel lacks it.
    line_of: Vec<u32>,
    held: Vec<u32>,
    hits: (Vec<u32>, Vec<f64>),
    norms: Line,
}

impl Panel {
    pub fn load_dense(&mut self, side: &Dense, rows: Range<usize>) {
        self.lines.clear();
        self.lines.resize(side.width, Line::default());
        for (lane, row) in rows.enumerate() {
            for (line, &value) in self.lines.iter_mut().zip(side.row(row)) {
                line.0[lane] = value;
            }
        }
    }

    pub fn load_sparse(&mut self, side: &Sparse, features: usize, rows: Range<usize>) {
        let wide = features > ALL_FEATURES;
        self.norms = Line::of(&side.norms[rows.clone()]);
        self.lines.clear();
        self.lines
            .resize(if wide { 1 } else { features }, Line::default());
        self.held
            .drain(..)
            .for_each(|feature| self.line_of[feature as usize] = 0);
        self.line_of.resize(if wide { features } else { 0 }, 0);
        for (lane, (features, values)) in rows.map(|row| side.row(row)).enumerate() {
            for (&feature, &value) in features.iter().zip(values) {
                let line = self
                    .line_of
                    .get_mut(feature as usize)
                    .map_or(feature, |line| {
                        if *line == 0 {
                            *line = self.lines.len() as u32;
                            self.lines.push(Line::default());
                            self.held.push(feature);
                        }
                        *line
                    });
                self.lines[line as usize].0[lane] = value;
            }
        }
    }

    /// Measures the rows of `side` from `first` on, one for each line of `tile`.
    pub fn measure_dense(&self, metric: Metric, side: &Dense, first: usize, tile: &mut [Line]) {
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

    /// As [`Self::measure_dense`]. `directly(row, lane)` measures a pair whose distance cancelled.
    pub fn measure_sparse(
        &mut self,
        metric: Metric,
        side: &Sparse,
        first: usize,
        tile: &mut [Line],
        directly: &dyn Fn(usize, usize) -> f64,
    ) {
        with_simd!(simd => {
            for (row, line) in (first..).zip(tile) {
                let entries = match self.line_of.is_empty() {
                    true => side.row(row),
                    false => shared_entries(side.row(row), &self.line_of, &mut self.hits),
                };
                match metric {
                    Metric::Manhattan => overlap::<_, MINIMUM>(simd, entries, &self.lines, line),
                    _ => overlap::<_, PRODUCT>(simd, entries, &self.lines, line),
                }
                let norm = side.norms[row];
                if metric != Metric::Product && to_distances(simd, norm, &self.norms, line) {
                    for (lane, distance) in line.0.iter_mut().enumerate() {
                        if *distance < CANCELLED * (norm + self.norms.0[lane]) {
                            *distance = directly(row, lane);
                        }
                    }
                }
            }
        });
    }
}

const ABSOLUTE: u8 = 0;
const SQUARE: u8 = 1;
const PRODUCT: u8 = 2;
const MINIMUM: u8 = 3;

#[inline(always)]
fn accumulate<S: Simd, const OP: u8>(sum: Vector<S>, x: Vector<S>, y: Vector<S>) -> Vector<S> {
    match OP {
        ABSOLUTE => sum + (x - y).abs(),
        SQUARE => sum.add_product(x - y, x - y),
        PRODUCT => sum.add_product(x, y),
        _ => sum + x.min(y),
    }
}

/// The entries of a row whose features the panel holds, by line.
#[inline(always)]
fn shared_entries<'a>(
    (features, values): (&[u32], &[f64]),
    line_of: &[u32],
    (lines, kept): &'a mut (Vec<u32>, Vec<f64>),
) -> (&'a [u32], &'a [f64]) {
    if lines.len() < features.len() {
        lines.resize(features.len(), 0);
        kept.resize(features.len(), 0.0);
    }
    let mut count = 0;
    for (&feature, &value) in features.iter().zip(values) {
        let line = line_of[feature as usize];
        (lines[count], kept[count]) = (line, value);
        count += usize::from(line != 0);
    }
    (&lines[..count], &kept[..count])
}

/// Σ min(x, y) or Σ x·y, to which only the row's own entries contribute.
#[inline(always)]
fn overlap<S: Simd, const OP: u8>(
    simd: S,
    (lines, values): (&[u32], &[f64]),
    panel: &[Line],
    out: &mut Line,
) {
    for quad in (0..TILE_WIDTH / Vector::<S>::LANES).step_by(4) {
        // Two sets of sums hide the latency of the additions.
        let mut sums = [[Vector::splat(simd, 0.0); 4]; 2];
        macro_rules! add {
            ($sums:expr, $line:expr, $value:expr) => {
                let (x, line) = (Vector::splat(simd, $value), &panel[$line as usize].0);
                for (k, sum) in $sums.iter_mut().enumerate() {
                    *sum = accumulate::<S, OP>(*sum, x, Vector::load(simd, line, quad + k));
                }
            };
        }
        let ((line_pairs, last_line), (value_pairs, last_value)) =
            (lines.as_chunks::<2>(), values.as_chunks::<2>());
        for (lines, values) in line_pairs.iter().zip(value_pairs) {
            add!(sums[0], lines[0], values[0]);
            add!(sums[1], lines[1], values[1]);
        }
        if let (&[line], &[value]) = (last_line, last_value) {
            add!(sums[0], line, value);
        }
        for (k, (&even, &odd)) in sums[0].iter().zip(&sums[1]).enumerate() {
            (even + odd).store(&mut out.0, quad + k);
        }
    }
}

/// Turns overlaps into distances, and tells whether any of them cancelled.
#[inline(always)]
fn to_distances<S: Simd>(simd: S, norm: f64, norms: &Line, line: &mut Line) -> bool {
    let (two, share) = (Vector::splat(simd, 2.0), Vector::splat(simd, CANCELLED));
    let mut margin = Vector::splat(simd, 0.0);
    for index in 0..TILE_WIDTH / Vector::<S>::LANES {
        let both = Vector::splat(simd, norm) + Vector::load(simd, &norms.0, index);
        let distance = both.sub_product(two, Vector::load(simd, &line.0, index));
        distance.store(&mut line.0, index);
        margin = margin.min(distance.sub_product(share, both));
    }
    margin.least() < 0.0
}
