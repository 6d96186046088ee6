//! Choosing the form in which rows are quickest to measure. Every form is exact.

use std::ops::Range;

use super::bytes::{self, BytePanel};
use super::dense::{Dense, DensePanel};
use super::sparse::{Sparse, SparsePanel};
use super::tile::{Measures, Scale};
use super::{Line, Metric, Rescaling, TILE_HEIGHT, TILE_WIDTH};
use crate::error::Result;
use crate::memory;
use crate::rows::{Columns, RowBuffer, Rows};
use crate::runtime::Job;
use crate::{with_simd, work};

/// Below this share of filled entries, visiting only those beats the dense loop.
const SPARSE_BELOW: f64 = 0.4;
/// Up to this width the dense loop beats visiting fractions, whatever the share.
const NARROW: usize = 16;
/// From this many rows it pays to find out whether the values are counts.
const COUNTS_FROM: usize = 256;
/// A table of kernel values pays from this many pairs, and so many more for each of its entries.
const TABLE_FROM: usize = 1 << 17;
const PAIRS_PER_ENTRY: usize = 32;

pub struct Layout<'a> {
    /// One set for its own pairs, or two.
    sides: Vec<Rows<'a>>,
    /// As it was asked for, on the rows as they came.
    metric: Metric,
    /// On the rows as they are laid out.
    inner: Metric,
    form: Form,
}

enum Form {
    Dense(Vec<Dense>),
    Fractions(Sparse<f64>),
    /// Histograms with a common denominator, four times as many to a vector.
    Counts(Sparse<u16>, Scale),
    /// Small counts, eight times as many.
    Bytes(Sparse<u16>, Scale),
}

/// A few rows of the second set, held feature by feature, and their latest measures. Only the
/// layout's own form is in use.
#[derive(Default)]
pub struct Panel {
    dense: DensePanel,
    fractions: SparsePanel<f64>,
    counts: SparsePanel<u16>,
    bytes: BytePanel,
    pub reals: [Line; TILE_HEIGHT],
    wholes: bytes::Tiles,
}

impl<'a> Layout<'a> {
    pub fn new(sides: Vec<Rows<'a>>, metric: Metric, job: &Job) -> Result<Self> {
        let (inner, form) = match metric {
            Metric::Rescaled(rescaling) => {
                let rescaled = sides.iter().map(|&side| rescaled(side, rescaling, job));
                let rescaled = rescaled.collect::<Result<Vec<_>>>()?;
                let views: Vec<_> = rescaled.iter().map(RowBuffer::view).collect();
                (
                    Metric::Manhattan,
                    Self::form(&views, Metric::Manhattan, job)?,
                )
            }
            _ => (metric, Self::form(&sides, metric, job)?),
        };
        Ok(Self {
            sides,
            metric,
            inner,
            form,
        })
    }

    fn form(sides: &[Rows], metric: Metric, job: &Job) -> Result<Form> {
        let columns = Columns::of(sides, job)?;
        let (width, rows) = (
            columns.used.len(),
            sides.iter().map(Rows::len).sum::<usize>(),
        );
        let filled: usize = sides.iter().map(|rows| rows.entries().0.len()).sum();
        let cumulative = matches!(metric, Metric::EarthMover { .. });
        let denominator =
            (!cumulative && rows >= COUNTS_FROM).then(|| common_denominator(sides, metric));
        Ok(if let Some(Some(denominator)) = denominator {
            let pairs = sides[0].len() * sides[sides.len() - 1].len();
            Self::whole_form(
                Sparse::new(sides, &columns, metric, denominator, job)?,
                pairs,
            )
        } else if cumulative
            || width <= NARROW
            || filled as f64 >= SPARSE_BELOW * (width * rows) as f64
        {
            memory::check(8 * width * rows)?;
            memory::check_tables(work::workers(), size_of::<Line>() * width)?;
            let dense = |&rows: &Rows| Dense::new(rows, &columns, metric, job);
            Form::Dense(sides.iter().map(dense).collect::<Result<_>>()?)
        } else {
            Form::Fractions(Sparse::new(sides, &columns, metric, 1.0, job)?)
        })
    }

    fn whole_form(sparse: Sparse<u16>, pairs: usize) -> Form {
        let norms = sparse.sides.iter().flat_map(|side| &side.norms);
        let largest = norms.map(|&norm| 2 * norm as usize).max().unwrap_or(0);
        let len = largest + 1;
        let scale = Scale {
            unit: sparse.unit,
            table: (pairs >= TABLE_FROM + PAIRS_PER_ENTRY * len).then_some(len),
        };
        match BytePanel::suits(&sparse) {
            true => Form::Bytes(sparse, scale),
            false => Form::Counts(sparse, scale),
        }
    }

    /// How many rows of the second set a panel holds.
    pub fn panel_width(&self) -> usize {
        match self.form {
            Form::Bytes(..) => bytes::TILES * TILE_WIDTH,
            _ => TILE_WIDTH,
        }
    }

    pub fn load(&self, panel: &mut Panel, columns: Range<usize>) {
        match &self.form {
            Form::Dense(sides) => panel.dense.load(&sides[sides.len() - 1], columns),
            Form::Fractions(sparse) => panel.fractions.load(sparse, columns),
            Form::Counts(sparse, _) => panel.counts.load(sparse, columns),
            Form::Bytes(sparse, _) => panel.bytes.load(sparse, columns),
        }
    }

    /// Measures `rows` against the panel, which begins at the column `left`.
    pub fn measure(&self, panel: &mut Panel, rows: Range<usize>, left: usize) {
        let (down, along) = (self.sides[0], self.sides[self.sides.len() - 1]);
        let directly = |row, lane| self.metric.between(down.row(row), along.row(left + lane));
        let (first, reals) = (rows.start, &mut panel.reals[..rows.len()]);
        match &self.form {
            Form::Dense(sides) => panel.dense.measure(self.inner, &sides[0], first, reals),
            Form::Fractions(sparse) => panel.fractions.measure(sparse, first, reals, &directly),
            Form::Counts(sparse, _) => {
                let wholes = &mut panel.wholes[0][..rows.len()];
                panel.counts.measure(sparse, first, wholes);
            }
            Form::Bytes(sparse, _) => panel.bytes.measure(sparse, rows, &mut panel.wholes),
        }
    }

    /// The latest measures, of `height` rows against one tile of the panel.
    pub fn measures<'p>(&self, panel: &'p Panel, tile: usize, height: usize) -> Measures<'p> {
        match self.form {
            Form::Dense(_) | Form::Fractions(_) => Measures::Real(&panel.reals[..height]),
            Form::Counts(_, scale) | Form::Bytes(_, scale) => {
                Measures::Whole(&panel.wholes[tile][..height], scale)
            }
        }
    }
}

fn rescaled(rows: Rows, rescaling: Rescaling, job: &Job) -> Result<RowBuffer> {
    let mut buffer = RowBuffer::default();
    buffer.reserve(rows.len(), rows.entries().0.len())?;
    for (columns, values) in (0..rows.len()).map(|index| rows.row(index)) {
        job.check()?;
        buffer.push(columns.iter().copied().zip(rescaling.of(values)));
    }
    Ok(buffer)
}

/// A `q` such that every value is exactly the quotient of a count and `q`, and no measure of two
/// rows of those counts passes 16 bits.
fn common_denominator(sides: &[Rows], metric: Metric) -> Option<f64> {
    let most: u16 = match metric {
        Metric::Manhattan => u16::MAX,
        _ => 255,
    };
    let (mut q, mut largest_norm) = (1, 0.0f64);
    for rows in sides {
        for values in rows.entries().1.chunks(256) {
            while !are_counts(values, q) {
                let misfit = values.chunks(1).find(|value| !are_counts(value, q))?;
                q = (2..=most / q)
                    .map(|k| k * q)
                    .find(|&q| are_counts(misfit, q))?;
            }
        }
        let norms = (0..rows.len()).map(|index| metric.norm(rows.row(index).1));
        largest_norm = norms.fold(largest_norm, f64::max);
    }
    let q = f64::from(q);
    (2.0 * largest_norm * metric.norm(&[q]) < f64::from(u16::MAX)).then_some(q)
}

/// Whether each value is the quotient of a count and `q`.
fn are_counts(values: &[f64], q: u16) -> bool {
    // Adding this rounds to a whole number, which is quicker than asking to.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let q = f64::from(q);
    let is_count = |value: f64| (value >= 0.0) & ((value * q + ROUNDER - ROUNDER) / q == value);
    with_simd!(_simd => values.iter().fold(true, |all, &value| all & is_count(value)))
}
