//! Descriptor rows: one sparse vector for each graph.

mod bands;
mod columns;
mod joining;
mod merge;

pub use bands::Bands;
pub use columns::Columns;
pub use merge::{group, group_numbers, merge};

use std::sync::Mutex;

use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// Borrowed rows in compressed sparse row form, with ascending columns and no stored zeros.
///
/// Columns lie in `0..i64::MAX`, so a degree, a label or a hash can be its own column.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// Row `i` owns the entries `starts[i]..starts[i + 1]`. The first start need not be 0.
    pub starts: &'a [i64],
    pub columns: &'a [i64],
    pub values: &'a [f64],
}

impl<'a> Rows<'a> {
    /// Up to this many rows are merged without the pool, which takes longer to wake.
    pub const FEW: usize = 256;

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The columns and values of one row.
    #[inline]
    pub fn row(&self, index: usize) -> (&'a [i64], &'a [f64]) {
        let entries = self.starts[index] as usize..self.starts[index + 1] as usize;
        (&self.columns[entries.clone()], &self.values[entries])
    }

    /// The columns and values of all rows, one row after another.
    pub fn entries(&self) -> (&'a [i64], &'a [f64]) {
        let entries = self.starts[0] as usize..self.starts[self.len()] as usize;
        (&self.columns[entries.clone()], &self.values[entries])
    }

    /// The first `count` rows, and the others.
    pub fn split_at(self, count: usize) -> (Self, Self) {
        let part = |starts| Self { starts, ..self };
        (part(&self.starts[..=count]), part(&self.starts[count..]))
    }

    /// A copy of the rows at `indices`.
    pub fn take(&self, indices: impl IntoIterator<Item = usize>, job: &Job) -> Result<RowBuffer> {
        let mut listed = Vec::new();
        for index in indices {
            work::reserve(&mut listed, 1)?;
            listed.push(index);
        }
        RowBuffer::gather(listed.len(), &|place| self.row(listed[place]), job)
    }
}

/// The owned arrays behind [`Rows`].
#[derive(Debug, Clone, PartialEq)]
pub struct RowBuffer {
    pub starts: Vec<i64>,
    pub columns: Vec<i64>,
    pub values: Vec<f64>,
}

impl Default for RowBuffer {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl RowBuffer {
    pub fn with_capacity(entries: usize) -> Self {
        Self {
            starts: vec![0],
            columns: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
        }
    }

    pub fn view(&self) -> Rows<'_> {
        Rows {
            starts: &self.starts,
            columns: &self.columns,
            values: &self.values,
        }
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.columns.clear();
        self.values.clear();
    }

    /// Makes room for so many more rows and entries, or fails if the memory is not there.
    pub fn reserve(&mut self, rows: usize, entries: usize) -> Result<()> {
        work::reserve(&mut self.starts, rows)?;
        work::reserve(&mut self.columns, entries)?;
        work::reserve(&mut self.values, entries)
    }

    /// Adds a row from `(column, value)` entries in ascending column order, leaving out zeros.
    pub fn push(&mut self, entries: impl IntoIterator<Item = (i64, f64)>) {
        for (column, value) in entries {
            if value != 0.0 {
                self.columns.push(column);
                self.values.push(value);
            }
        }
        self.starts.push(self.values.len() as i64);
    }

    /// Adds a copy of another set's row.
    pub fn push_row(&mut self, (columns, values): (&[i64], &[f64])) {
        self.columns.extend_from_slice(columns);
        self.values.extend_from_slice(values);
        self.starts.push(self.values.len() as i64);
    }

    /// Adds a row whose columns count from 0.
    pub fn push_dense(&mut self, values: impl IntoIterator<Item = f64>) {
        self.push((0..).zip(values));
    }

    /// The rows of a row-major matrix.
    pub fn of_matrix(matrix: &[f64], height: usize, width: usize, job: &Job) -> Result<Self> {
        let filled = matrix.iter().filter(|&&value| value != 0.0).count();
        // Every entry is written, and kept if it is not 0; the spare place takes the last zeros.
        let (mut columns, mut values) = (work::zeroed(filled + 1)?, work::zeroed(filled + 1)?);
        let (mut starts, mut end) = (vec![0], 0);
        work::reserve(&mut starts, height)?;
        for row in 0..height {
            job.check()?;
            for (column, &value) in (0..).zip(&matrix[row * width..][..width]) {
                (columns[end], values[end]) = (column, value);
                end += usize::from(value != 0.0);
            }
            starts.push(end as i64);
        }
        columns.pop();
        values.pop();
        Ok(Self {
            starts,
            columns,
            values,
        })
    }

    /// Copies of `row(0)`, `row(1)` and so on. Fresh memory is slow to fill, so workers share that.
    pub fn gather<'a>(
        count: usize,
        row: &(dyn Fn(usize) -> (&'a [i64], &'a [f64]) + Sync),
        job: &Job,
    ) -> Result<Self> {
        const RUN: usize = 256;
        let mut starts: Vec<i64> = work::zeroed(count + 1)?;
        for index in 0..count {
            starts[index + 1] = starts[index] + row(index).0.len() as i64;
        }
        let entries = starts[count] as usize;
        // Neither buffer counts as used until it is filled.
        memory::check(16 * entries)?;
        let (mut columns, mut values) = (work::zeroed(entries)?, work::zeroed(entries)?);
        let runs = || work::ranges(count, RUN);
        let lengths = || runs().map(|run| (starts[run.end] - starts[run.start]) as usize);
        let slots = work::cut(&mut columns, lengths()).into_iter();
        let slots = slots.zip(work::cut(&mut values, lengths()));
        work::map(job, runs().zip(slots), |_, (run, (columns, values))| {
            let mut end = 0;
            for (own_columns, own_values) in run.map(row) {
                let place = end..end + own_values.len();
                end = place.end;
                columns[place.clone()].copy_from_slice(own_columns);
                values[place].copy_from_slice(own_values);
            }
            Ok(())
        })?;
        Ok(Self {
            starts,
            columns,
            values,
        })
    }

    /// Joins the rows of `parts`, in order.
    pub fn concat(parts: Vec<Self>) -> Result<Self> {
        let mut all = Self::default();
        all.reserve(0, parts.iter().map(|part| part.values.len()).sum())?;
        parts.into_iter().for_each(|part| all.append(part));
        Ok(all)
    }

    fn append(&mut self, part: Self) {
        let base = self.values.len() as i64;
        self.starts
            .extend(part.starts[1..].iter().map(|end| end + base));
        self.columns.extend(part.columns);
        self.values.extend(part.values);
    }

    /// One row for each graph, in parallel. `describe` pushes it, reusing its scratch space.
    pub fn of_graphs<Scratch: Default>(
        graphs: GraphSet,
        job: &Job,
        describe: impl Fn(Graph, &mut Scratch, &mut Self) -> Result<()> + Sync,
    ) -> Result<Self> {
        let mut tables = Self::several_of_graphs(graphs, 1, job, |graph, scratch, tables| {
            describe(graph, scratch, &mut tables[0])
        })?;
        Ok(tables.remove(0))
    }

    /// As [`Self::of_graphs`], for `count` descriptors that share their work.
    pub fn several_of_graphs<Scratch: Default>(
        graphs: GraphSet,
        count: usize,
        job: &Job,
        describe: impl Fn(Graph, &mut Scratch, &mut [Self]) -> Result<()> + Sync,
    ) -> Result<Vec<Self>> {
        let joined = Mutex::new(joining::Joining::new(count));
        work::map_runs(job, graphs.len(), |run| {
            let (mut scratch, mut tables) = (Scratch::default(), vec![Self::default(); count]);
            for index in run.clone() {
                job.check()?;
                describe(graphs.graph(index), &mut scratch, &mut tables)?;
            }
            joined.lock().expect("no worker panics").add(run, tables)
        })?;
        joined.into_inner().expect("no worker panics").finish()
    }
}
