//! Total earth mover's distances: Manhattan distances between cumulative sums.
//!
//! A histogram's cumulative sum is a staircase with a step for each filled bin, and all rows share
//! few levels, since these are fractions of a number of nodes. A table over levels and columns
//! therefore gives the distance of a whole step by one subtraction, and empty bins cost nothing.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Grouped, Totals, add_totals, distances_in_column, sorted, zero_totals};
use crate::error::Result;
use crate::kernels::spans;
use crate::memory;
use crate::rows::{Columns, RowBuffer, Rows};
use crate::runtime::Job;

/// The most cells of the table, and of a band of cumulative sums that are written out.
const MOST_CELLS: usize = 1 << 23;
/// With more levels for each row than this, sorting each column is quicker than the table.
const LEVELS_PER_ROW: usize = 3;
/// The rows of one task.
const CHUNK: usize = 512;

/// The filled columns of two sets, each of which stands for itself and the empty ones after it.
struct Staircases<'a> {
    sets: [Grouped<'a>; 2],
    counts: [Vec<u32>; 2],
    columns: Columns,
    width: i64,
}

pub fn totals(sets: [Grouped; 2], width: i64, job: &Job) -> Result<Totals> {
    let stairs = Staircases {
        sets,
        counts: sets.map(|set| set.counts()),
        columns: Columns::of(&sets.map(|set| set.rows), job)?,
        width,
    };
    let rows = sets[0].distinct.len() + sets[1].distinct.len();
    let most = (LEVELS_PER_ROW * rows).min(MOST_CELLS / (stairs.len() + 1));
    match stairs.levels(most, job) {
        Some(levels) => stairs.by_table(&levels, job),
        None => stairs.by_sorting(job),
    }
}

/// A running sum without its last six bits. They hold the rounding of the sum itself, which would
/// otherwise split one fraction into many levels.
#[inline(always)]
fn level_of(sum: f64) -> u64 {
    ((sum + 0.0).to_bits() + 32) & !63
}

impl Staircases<'_> {
    fn len(&self) -> usize {
        self.columns.used.len()
    }

    /// How many columns of the rows the filled column `number` stands for.
    fn breadth(&self, number: usize) -> f64 {
        let used = &self.columns.used;
        (used.get(number + 1).unwrap_or(&self.width) - used[number]) as f64
    }

    /// Shows `visit` each step of a row: its level, and the numbers of the columns that it covers.
    #[inline(always)]
    fn steps(&self, rows: Rows, row: usize, mut visit: impl FnMut(u64, Range<usize>)) {
        let (columns, values) = rows.row(row);
        let (mut sum, mut first) = (0.0, 0);
        for (&column, value) in columns.iter().zip(values) {
            let next = self.columns.number(column);
            visit(level_of(sum), first..next);
            (sum, first) = (sum + value, next);
        }
        visit(level_of(sum), first..self.len());
    }

    /// The distinct rows of both sets as tasks, each a side and some of its rows.
    fn chunks(&self) -> Vec<(usize, impl Iterator<Item = usize> + Send)> {
        let of_side = |side: usize| {
            let counts = &self.counts[side];
            spans(0..counts.len(), CHUNK).map(move |rows| (side, rows.filter(|&r| counts[r] > 0)))
        };
        of_side(0).chain(of_side(1)).collect()
    }

    /// All levels, ascending, unless there are more than `most` or the job is cancelled.
    fn levels(&self, most: usize, job: &Job) -> Option<Vec<f64>> {
        let few = |levels: HashSet<u64>| (levels.len() <= most).then_some(levels);
        let levels = self
            .chunks()
            .into_par_iter()
            .try_fold(HashSet::default, |mut levels, (side, rows)| {
                job.check().ok()?;
                for row in rows {
                    self.steps(self.sets[side].rows, row, |level, _| {
                        levels.insert(level);
                    });
                }
                few(levels)
            })
            .try_reduce(HashSet::default, |mut levels, more| {
                levels.extend(more);
                few(levels)
            })?;
        let mut levels: Vec<f64> = levels.into_iter().map(f64::from_bits).collect();
        levels.sort_unstable_by(f64::total_cmp);
        Some(levels)
    }

    fn by_table(&self, levels: &[f64], job: &Job) -> Result<Totals> {
        let height = levels.len();
        let ranks: HashMap<u64, usize> = levels.iter().map(|l| l.to_bits()).zip(0..).collect();
        let _room = memory::claim(32 * height * (self.len() + 1))?;
        let changes = self.changes(&ranks, job)?;
        // For each column and level, that level's total distances in all earlier columns.
        let mut table = vec![[0.0; 2]; height];
        table.reserve(height * self.len());
        let (mut counts, mut distances) = (vec![[0u32; 2]; height], Vec::new());
        for number in 0..self.len() {
            for (rank, counts) in counts.iter_mut().enumerate() {
                for (count, changes) in counts.iter_mut().zip(&changes) {
                    *count = count.wrapping_add(changes[number * height + rank]);
                }
            }
            distances_in_column(levels, &counts, &mut distances);
            let breadth = self.breadth(number);
            for distance in &distances {
                let before = table[table.len() - height];
                table.push([0, 1].map(|side| before[side] + breadth * distance[side]));
            }
        }
        let mut totals = zero_totals(self.sets);
        for (side, totals) in totals.iter_mut().enumerate() {
            let chunks = totals.par_chunks_mut(CHUNK).enumerate();
            chunks.try_for_each(|(chunk, totals)| {
                let rows = (chunk * CHUNK..).zip(totals);
                for (row, total) in rows.filter(|(row, _)| self.counts[side][*row] > 0) {
                    self.steps(self.sets[side].rows, row, |level, columns| {
                        let of_level = &table[ranks[&level]..];
                        let (from, to) = (
                            of_level[columns.start * height],
                            of_level[columns.end * height],
                        );
                        *total =
                            [0, 1].map(|against| total[against] + (to[against] - from[against]));
                    });
                }
                job.check()
            })?;
        }
        Ok(totals)
    }

    /// For each set, column and level, the members that step onto it there less those that leave.
    fn changes(&self, ranks: &HashMap<u64, usize>, job: &Job) -> Result<Vec<Vec<u32>>> {
        let height = ranks.len();
        let cells = height * (self.len() + 1);
        let of_side = |side: usize| {
            let (rows, counts) = (self.sets[side].rows, &self.counts[side]);
            // Each task needs a table of its own, which only so many entries repay.
            let tasks = (rows.entries().0.len() / cells).clamp(1, rayon::current_num_threads());
            let of_task = |span: Range<usize>| {
                let mut changes = vec![0u32; cells];
                for row in span.filter(|&row| counts[row] > 0) {
                    job.check()?;
                    self.steps(rows, row, |level, columns| {
                        let of_level = &mut changes[ranks[&level]..];
                        let (on, off) = (columns.start * height, columns.end * height);
                        of_level[on] = of_level[on].wrapping_add(counts[row]);
                        of_level[off] = of_level[off].wrapping_sub(counts[row]);
                    });
                }
                Ok(changes)
            };
            let sum = |mut all: Vec<u32>, part: Vec<u32>| {
                for (all, part) in all.iter_mut().zip(part) {
                    *all = all.wrapping_add(part);
                }
                Ok(all)
            };
            let spans: Vec<_> = spans(0..rows.len(), rows.len().div_ceil(tasks)).collect();
            let parts = spans.into_par_iter().map(of_task);
            parts.try_reduce_with(sum).expect("a set has rows")
        };
        (0..2).into_par_iter().map(of_side).collect()
    }

    /// Writes the cumulative sums out, a band of columns at a time, and sorts them.
    fn by_sorting(&self, job: &Job) -> Result<Totals> {
        let rows = self.sets[0].rows.len() + self.sets[1].rows.len();
        let mut totals = zero_totals(self.sets);
        for band in spans(0..self.len(), MOST_CELLS.div_ceil(rows)) {
            job.check()?;
            memory::check(16 * rows * band.len())?;
            let written = self.sets.map(|set| self.written_out(set.rows, &band));
            let sets = [0, 1].map(|side| Grouped {
                rows: written[side].view(),
                ..self.sets[side]
            });
            add_totals(&mut totals, &sorted::totals(sets, None, job)?);
        }
        Ok(totals)
    }

    fn written_out(&self, rows: Rows, band: &Range<usize>) -> RowBuffer {
        let mut written = RowBuffer::with_capacity(rows.len() * band.len());
        let mut sums = vec![0.0; band.len()];
        for row in 0..rows.len() {
            self.steps(rows, row, |level, columns| {
                for number in columns.start.max(band.start)..columns.end.min(band.end) {
                    sums[number - band.start] = f64::from_bits(level) * self.breadth(number);
                }
            });
            written.push_dense(sums.iter().copied());
        }
        written
    }
}
