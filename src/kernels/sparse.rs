//! Sparse rows, measured through their overlaps with a panel that is held feature by feature.
//!
//! |x - y| = x + y - 2 min(x, y) and (x - y)² = x² + y² - 2xy, and only a row's own entries add to
//! Σ min(x, y) or Σ xy. No matrix product can skip a histogram's empty bins in this way.

use std::ops::Range;

use super::{Line, Metric, TILE_WIDTH};
use crate::error::Result;
use crate::memory;
use crate::rows::{Columns, Rows};
use crate::runtime::Job;
use crate::simd::{Simd, Vector};
use crate::with_simd;
use crate::work;

/// With more features than this, a panel holds only those that its own rows have.
pub const ALL_FEATURES: usize = 1024;
/// A distance below this share of the norms has lost digits, and is measured again directly.
const CANCELLED: f64 = 1e-4;

pub type Entries<'a, T> = (&'a [u32], &'a [T]);

pub trait Value: Copy + Default + Into<f64> + Send + Sync {
    fn of(value: f64) -> Self;

    /// Σ min(x, y) if `MINIMUM`, and else Σ xy, of one row with each row of the panel.
    fn overlap<S: Simd, const MINIMUM: bool>(
        simd: S,
        row: Entries<Self>,
        panel: &[Line<Self>],
        out: &mut Line<Self>,
    );
}

pub struct Sparse<T> {
    pub sides: Vec<Side<T>>,
    pub features: usize,
    pub metric: Metric,
    /// What a measure of the stored values is worth in the original ones.
    pub unit: f64,
}

/// Only features that two rows can share. The others are in the norms alone.
#[derive(Default)]
pub struct Side<T> {
    starts: Vec<usize>,
    features: Vec<u32>,
    pub values: Vec<T>,
    pub norms: Vec<f64>,
}

impl<T> Side<T> {
    #[inline(always)]
    pub fn row(&self, index: usize) -> Entries<'_, T> {
        let entries = self.starts[index]..self.starts[index + 1];
        (&self.features[entries.clone()], &self.values[entries])
    }
}

impl<T: Value> Sparse<T> {
    /// Stores each value times `scale`.
    pub fn new(
        sides: &[Rows],
        columns: &Columns,
        metric: Metric,
        scale: f64,
        job: &Job,
    ) -> Result<Self> {
        let size = |rows: &Rows| (8 + size_of::<T>()) * rows.entries().0.len() + 32 * rows.len();
        let _room = memory::claim(sides.iter().map(size).sum::<usize>() + 20 * columns.used.len())?;
        // The rule for |x - y| needs x, y >= 0, so there each sign is a feature of its own.
        let by_sign = metric == Metric::Manhattan;
        let keys_of = |rows: &Rows| -> Result<Vec<u32>> {
            let (filled, values) = rows.entries();
            let key = |(&column, &value): (&i64, &f64)| {
                2 * columns.number(column) as u32 + u32::from(by_sign && value < 0.0)
            };
            let mut keys = Vec::with_capacity(filled.len());
            for part in work::ranges(filled.len(), work::CHUNK) {
                job.check()?;
                keys.extend(filled[part.clone()].iter().zip(&values[part]).map(key));
            }
            Ok(keys)
        };
        let keys: Vec<Vec<u32>> = sides.iter().map(keys_of).collect::<Result<_>>()?;
        let (numbers, features) = number_shared(&keys, 2 * columns.used.len());
        let lay_out = |(rows, keys): (&Rows, &Vec<u32>)| {
            let mut side = Side::default();
            side.features.reserve(keys.len());
            side.values.reserve(keys.len());
            side.starts.push(0);
            let mut keys = keys.iter();
            for values in (0..rows.len()).map(|index| rows.row(index).1) {
                job.check()?;
                let mut norm = 0.0;
                for (&value, &key) in values.iter().zip(&mut keys) {
                    let stored = T::of(scale * if by_sign { value.abs() } else { value });
                    norm += metric.norm(&[stored.into()]);
                    if let Some(feature) = numbers[key as usize] {
                        side.features.push(feature);
                        side.values.push(stored);
                    }
                }
                side.norms.push(norm);
                side.starts.push(side.values.len());
            }
            Ok(side)
        };
        let sides = sides.iter().zip(&keys).map(lay_out);
        Ok(Self {
            sides: sides.collect::<Result<_>>()?,
            features,
            metric,
            unit: metric.norm(&[scale]).recip(),
        })
    }
}

/// Numbers the keys that both sides hold, or two rows of a lone side, and counts them.
fn number_shared(keys: &[Vec<u32>], range: usize) -> (Vec<Option<u32>>, usize) {
    let mut seen = vec![[0u8; 2]; range];
    for (side, keys) in keys.iter().enumerate() {
        for &key in keys {
            let count = &mut seen[key as usize][side];
            *count = count.saturating_add(1);
        }
    }
    let mut features = 0;
    let number = |&[a, b]: &[u8; 2]| {
        let shared = if keys.len() == 1 {
            a > 1
        } else {
            a > 0 && b > 0
        };
        features += u32::from(shared);
        shared.then(|| features - 1)
    };
    (seen.iter().map(number).collect(), features as usize)
}

#[derive(Default)]
pub struct SparsePanel<T> {
    lines: Vec<Line<T>>,
    /// With very many features, the line of each, or 0 if the panel lacks it.
    line_of: Vec<u32>,
    held: Vec<u32>,
    hits: (Vec<u32>, Vec<T>),
    norms: Line,
}

impl<T: Value> SparsePanel<T> {
    pub fn load(&mut self, sparse: &Sparse<T>, rows: Range<usize>) {
        let (side, wide) = (
            &sparse.sides[sparse.sides.len() - 1],
            sparse.features > ALL_FEATURES,
        );
        self.norms = Line::of(&side.norms[rows.clone()]);
        self.lines.clear();
        self.lines
            .resize(if wide { 1 } else { sparse.features }, Line::default());
        self.held
            .drain(..)
            .for_each(|feature| self.line_of[feature as usize] = 0);
        self.line_of
            .resize(if wide { sparse.features } else { 0 }, 0);
        for (lane, (features, values)) in rows.map(|row| side.row(row)).enumerate() {
            for (&feature, &value) in features.iter().zip(values) {
                let line = if wide { self.hold(feature) } else { feature };
                self.lines[line as usize].0[lane] = value;
            }
        }
    }

    fn hold(&mut self, feature: u32) -> u32 {
        let line = &mut self.line_of[feature as usize];
        if *line == 0 {
            *line = self.lines.len() as u32;
            self.lines.push(Line::default());
            self.held.push(feature);
        }
        *line
    }

    #[inline(always)]
    fn overlaps<S: Simd>(&mut self, simd: S, sparse: &Sparse<T>, row: usize, line: &mut Line<T>) {
        let entries = sparse.sides[0].row(row);
        let entries = match self.line_of.is_empty() {
            true => entries,
            false => shared_entries(entries, &self.line_of, &mut self.hits),
        };
        match sparse.metric {
            Metric::Manhattan => T::overlap::<_, true>(simd, entries, &self.lines, line),
            _ => T::overlap::<_, false>(simd, entries, &self.lines, line),
        }
    }
}

impl SparsePanel<f64> {
    /// Measures rows from `first` on. `directly(row, lane)` measures a pair that cancelled.
    pub fn measure(
        &mut self,
        sparse: &Sparse<f64>,
        first: usize,
        tile: &mut [Line],
        directly: &dyn Fn(usize, usize) -> f64,
    ) {
        with_simd!(simd => for (row, line) in (first..).zip(tile) {
            self.overlaps(simd, sparse, row, line);
            let norm = sparse.sides[0].norms[row];
            if sparse.metric != Metric::Product && to_distances(simd, norm, &self.norms, line) {
                for (lane, distance) in line.0.iter_mut().enumerate() {
                    if *distance < CANCELLED * (norm + self.norms.0[lane]) {
                        *distance = directly(row, lane);
                    }
                }
            }
        });
    }
}

impl SparsePanel<u16> {
    /// Measures rows from `first` on, in whole units.
    pub fn measure(&mut self, sparse: &Sparse<u16>, first: usize, tile: &mut [Line<u16>]) {
        let norms = Line(self.norms.0.map(|norm| norm as u16));
        with_simd!(simd => for (row, line) in (first..).zip(tile) {
            self.overlaps(simd, sparse, row, line);
            if sparse.metric != Metric::Product {
                to_whole_distances(simd, sparse.sides[0].norms[row], &norms, line);
            }
        });
    }
}

/// Turns overlaps into distances, in place.
#[inline(always)]
pub fn to_whole_distances<S: Simd>(simd: S, norm: f64, norms: &Line<u16>, line: &mut Line<u16>) {
    let (norm, norms) = (simd.splat_u16s(norm as u16), bytemuck::cast_slice(&norms.0));
    for (overlap, &other) in bytemuck::cast_slice_mut(&mut line.0).iter_mut().zip(norms) {
        *overlap = simd.sub_u16s(
            simd.add_u16s(norm, other),
            simd.add_u16s(*overlap, *overlap),
        );
    }
}

/// The entries of a row whose features the panel holds, by line.
#[inline(always)]
fn shared_entries<'a, T: Value>(
    (features, values): Entries<T>,
    line_of: &[u32],
    (lines, kept): &'a mut (Vec<u32>, Vec<T>),
) -> Entries<'a, T> {
    if lines.len() < features.len() {
        lines.resize(features.len(), 0);
        kept.resize(features.len(), T::default());
    }
    let mut count = 0;
    for (&feature, &value) in features.iter().zip(values) {
        let line = line_of[feature as usize];
        (lines[count], kept[count]) = (line, value);
        count += usize::from(line != 0);
    }
    (&lines[..count], &kept[..count])
}

/// Turns overlaps into distances, and tells whether any is small enough to have cancelled.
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

/// Calls `add!(sums, line, value)` on each entry. Two sets of sums hide the latency of additions.
macro_rules! each_entry {
    ($row:expr, $sums:ident, $add:ident) => {
        let (line_pairs, last_line) = $row.0.as_chunks::<2>();
        let (value_pairs, last_value) = $row.1.as_chunks::<2>();
        for (lines, values) in line_pairs.iter().zip(value_pairs) {
            $add!($sums[0], lines[0] as usize, values[0]);
            $add!($sums[1], lines[1] as usize, values[1]);
        }
        if let (&[line], &[value]) = (last_line, last_value) {
            $add!($sums[0], line as usize, value);
        }
    };
}

impl Value for f64 {
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn overlap<S: Simd, const MINIMUM: bool>(
        simd: S,
        row: Entries<Self>,
        panel: &[Line],
        out: &mut Line,
    ) {
        for quad in (0..TILE_WIDTH / Vector::<S>::LANES).step_by(4) {
            let mut sums = [[Vector::splat(simd, 0.0); 4]; 2];
            macro_rules! add {
                ($sums:expr, $line:expr, $value:expr) => {
                    let (x, line) = (Vector::splat(simd, $value), &panel[$line].0);
                    for (k, sum) in $sums.iter_mut().enumerate() {
                        let y = Vector::load(simd, line, quad + k);
                        *sum = if MINIMUM {
                            *sum + x.min(y)
                        } else {
                            sum.add_product(x, y)
                        };
                    }
                };
            }
            each_entry!(row, sums, add);
            for (k, (&even, &odd)) in sums[0].iter().zip(&sums[1]).enumerate() {
                (even + odd).store(&mut out.0, quad + k);
            }
        }
    }
}

impl Value for u16 {
    fn of(value: f64) -> Self {
        (value + 0.5) as u16
    }

    #[inline(always)]
    fn overlap<S: Simd, const MINIMUM: bool>(
        simd: S,
        row: Entries<Self>,
        panel: &[Line<u16>],
        out: &mut Line<u16>,
    ) {
        let vectors = size_of::<Line<u16>>() / size_of::<S::u16s>();
        let mut sums = [[simd.splat_u16s(0); TILE_WIDTH]; 2];
        macro_rules! add {
            ($sums:expr, $line:expr, $value:expr) => {
                let (x, line) = (
                    simd.splat_u16s($value),
                    bytemuck::cast_slice(&panel[$line].0),
                );
                for (sum, &y) in $sums[..vectors].iter_mut().zip(line) {
                    let term = if MINIMUM {
                        simd.min_u16s(x, y)
                    } else {
                        simd.mul_u16s(x, y)
                    };
                    *sum = simd.add_u16s(*sum, term);
                }
            };
        }
        each_entry!(row, sums, add);
        for (k, total) in bytemuck::cast_slice_mut(&mut out.0).iter_mut().enumerate() {
            *total = simd.add_u16s(sums[0][k], sums[1][k]);
        }
    }
}
