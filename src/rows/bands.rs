//! Rows cut into bands of columns, so that work on wide rows needs little memory at a time.

use super::{RowBuffer, Rows};
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::prefetch;
use crate::work;

/// The entries of a band, unless that would leave a row fewer than `LEAST_OF_ROW` of them.
const ENTRIES: usize = 1 << 16;
const LEAST_OF_ROW: usize = 8;
/// The columns that are sampled for each band, to make the bands about equal.
const SAMPLED: usize = 64;
const ROWS_AHEAD: usize = 8;

type Row<'a> = (&'a [i64], &'a [f64]);

pub struct Bands<'a> {
    rows: Vec<Row<'a>>,
    /// For each run of rows, and in it band by band, where each row's entries start; then the ends.
    cuts: Vec<Vec<u32>>,
    count: usize,
}

impl<'a> Bands<'a> {
    const RUN: usize = 64;

    /// The bands of the chosen rows of some sets, one set after another.
    pub fn new(sets: &[(Rows<'a>, &[i64])], job: &Job) -> Result<Self> {
        let mut rows = Vec::new();
        for &(set, chosen) in sets {
            work::reserve(&mut rows, chosen.len())?;
            rows.extend(chosen.iter().map(|&row| set.row(row as usize)));
        }
        let edges = edges(&rows);
        let count = edges.len() + 1;
        let cuts = work::map(job, rows.chunks(Self::RUN), |_, run| {
            let mut cuts = work::zeroed((count + 1) * run.len())?;
            for (row, (columns, _)) in run.iter().enumerate() {
                job.check()?;
                let mut band = 0;
                for (end, column) in (1..).zip(*columns) {
                    while edges.get(band).is_some_and(|edge| edge <= column) {
                        cuts[(band + 1) * run.len() + row] = end - 1;
                        band += 1;
                    }
                }
                for band in band..count {
                    cuts[(band + 1) * run.len() + row] = columns.len() as u32;
                }
            }
            Ok(cuts)
        })?;
        Ok(Self { rows, cuts, count })
    }

    /// `work` on a copy of each band, in parallel, and `merge` of the results in the bands' order.
    pub fn fold<Part: Send>(
        &self,
        job: &Job,
        work: impl Fn(RowBuffer) -> Result<Part> + Sync,
        mut merge: impl FnMut(Part),
    ) -> Result<()> {
        for wave in work::ranges(self.count, 4 * rayon::current_num_threads()) {
            let parts = work::map(job, wave, |_, band| work(self.copy(band, job)?))?;
            parts.into_iter().for_each(&mut merge);
        }
        Ok(())
    }

    /// A copy of the rows, if they fit in one band.
    pub fn single(&self, job: &Job) -> Result<Option<RowBuffer>> {
        (self.count == 1).then(|| self.copy(0, job)).transpose()
    }

    fn piece(&self, band: usize, row: usize) -> Row<'a> {
        let (run, place) = (row / Self::RUN, row % Self::RUN);
        let stride = Self::RUN.min(self.rows.len() - run * Self::RUN);
        let cuts = &self.cuts[run][band * stride + place..];
        let entries = cuts[0] as usize..cuts[stride] as usize;
        let (columns, values) = self.rows[row];
        (&columns[entries.clone()], &values[entries])
    }

    fn copy(&self, band: usize, job: &Job) -> Result<RowBuffer> {
        let rows = self.rows.len();
        let mut copy = RowBuffer::default();
        copy.reserve(
            rows,
            (0..rows).map(|row| self.piece(band, row).0.len()).sum(),
        )?;
        for row in 0..rows {
            job.check()?;
            let (columns, values) = self.piece(band, (row + ROWS_AHEAD).min(rows - 1));
            for line in [0, 8] {
                prefetch(columns.as_ptr().wrapping_add(line));
                prefetch(values.as_ptr().wrapping_add(line));
            }
            copy.push_row(self.piece(band, row));
        }
        Ok(copy)
    }
}

/// The first column of each band but the first.
fn edges(rows: &[Row]) -> Vec<i64> {
    let entries: usize = rows.iter().map(|row| row.0.len()).sum();
    let band = ENTRIES.max(LEAST_OF_ROW * rows.len());
    // An odd step, so that it does not meet the same few columns of dense rows again and again.
    let step = (band / SAMPLED) | 1;
    let columns = rows.iter().flat_map(|row| row.0).copied();
    let mut sample: Vec<i64> = columns.step_by(step).collect();
    sample.sort_unstable();
    let edge = |index| sample[index * sample.len() / (entries / band)];
    let mut edges: Vec<i64> = (1..entries / band).map(edge).collect();
    edges.dedup();
    edges
}
