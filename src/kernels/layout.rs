//! Choosing the form in which rows are quickest to measure. Every form is exact.

use std::ops::Range;

use super::dense::{Dense, DensePanel};
use super::sparse::{Sparse, SparsePanel};
use super::{Line, Metric, Rescaling};
use crate::error::Result;
use crate::memory;
use crate::rows::{Columns, RowBuffer, Rows};
use crate::runtime::Job;
use crate::work;

/// Below this share of filled entries, visiting only those beats the dense loop.
const SPARSE_BELOW: f64 = 0.4;
/// Up to this width the dense loop beats visiting fractions, whatever the share.
const NARROW: usize = 16;
/// From this width, and this many rows, it pays to find out whether the values are counts.
const COUNTS_FROM: (usize, usize) = (12, 256);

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
    Counts(Sparse<u16>),
}

/// A few rows of the second set, held feature by feature. Only the layout's own form is in use.
#[derive(Default)]
pub struct Panel {
    dense: DensePanel,
    fractions: SparsePanel<f64>,
    counts: SparsePanel<u16>,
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
        let denominator = (!cumulative && width >= COUNTS_FROM.0 && rows >= COUNTS_FROM.1)
            .then(|| common_denominator(sides, metric));
        Ok(if let Some(Some(denominator)) = denominator {
            Form::Counts(Sparse::new(sides, &columns, metric, denominator, job)?)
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

    pub fn load(&self, panel: &mut Panel, columns: Range<usize>) {
        match &self.form {
            Form::Dense(sides) => panel.dense.load(&sides[sides.len() - 1], columns),
            Form::Fractions(sparse) => panel.fractions.load(sparse, columns),
            Form::Counts(sparse) => panel.counts.load(sparse, columns),
        }
    }

    /// Measures the rows from `first` on against the panel, which begins at the column `left`.
    pub fn measure(&self, panel: &mut Panel, first: usize, left: usize, tile: &mut [Line]) {
        let (down, along) = (self.sides[0], self.sides[self.sides.len() - 1]);
        let directly = |row, lane| self.metric.between(down.row(row), along.row(left + lane));
        match &self.form {
            Form::Dense(sides) => panel.dense.measure(self.inner, &sides[0], first, tile),
            Form::Fractions(sparse) => panel.fractions.measure(sparse, first, tile, &directly),
            Form::Counts(sparse) => panel.counts.measure(sparse, first, tile, &directly),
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

/// A `q` such that every value is exactly the quotient of a count and `q`, and no overlap of two
/// rows of those counts passes 16 bits.
fn common_denominator(sides: &[Rows], metric: Metric) -> Option<f64> {
    let fits =
        |value: f64, q: u32| f64::from((value * f64::from(q) + 0.5) as u16) / f64::from(q) == value;
    let most = if metric == Metric::Manhattan {
        u16::MAX.into()
    } else {
        255
    };
    let (mut q, mut largest_norm) = (1, 0.0f64);
    for rows in sides {
        for values in (0..rows.len()).map(|index| rows.row(index).1) {
            for &value in values {
                if !fits(value, q) {
                    q = (2 * q..=most)
                        .step_by(q as usize)
                        .find(|&q| fits(value, q))?;
                }
            }
            largest_norm = largest_norm.max(metric.norm(values));
        }
    }
    let q = f64::from(q);
    (largest_norm * metric.norm(&[q]) < f64::from(u16::MAX)).then_some(q)
}
