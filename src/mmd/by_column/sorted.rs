//! Total Manhattan distances, by sorting each column's entries. Zeros are counted, not listed.
//!
//! Columns are taken a band at a time, so that the entries being sorted stay in the cache and no
//! transposed copy of the rows is ever held.

use rayon::prelude::*;

use super::{Grouped, Totals, add_totals, distances_in_column, zero_totals};
use crate::error::Result;
use crate::kernels::Rescaling;
use crate::links::ranking::ordered_bits;
use crate::memory;
use crate::rows::Rows;
use crate::runtime::Job;
use crate::work;

/// Enough that each of many long rows gives a run of entries, and not a cache miss for each.
const BAND_ENTRIES: usize = 1 << 19;
const LONG_SLOT: usize = 20;
/// Rows with more entries than this lie too far apart for the processor to fetch them by itself.
const LONG_ROW: usize = 128;
const FETCHED_ROWS: usize = 32;
/// The rows of each set whose columns place the bands.
const SCOUTED_ROWS: usize = 64;
/// Runs of bands that are summed side by side, each into totals of its own.
const MOST_LANES: usize = 16;
const LANE_ENTRIES: usize = 1 << 15;

#[derive(Clone, Copy, Default)]
struct Entry {
    column: i64,
    value: f64,
    row: u32,
    side: u8,
}

impl Entry {
    /// Orders entries by column and then by value.
    #[inline(always)]
    fn key(&self) -> u128 {
        (self.column as u128) << 64 | u128::from(ordered_bits(self.value))
    }
}

/// What every lane needs to know of the two sets.
struct Input<'a> {
    sets: [Grouped<'a>; 2],
    counts: [Vec<u32>; 2],
    sizes: [u32; 2],
    /// What each row is divided by; empty unless rows become shares.
    divisors: [Vec<f64>; 2],
    logarithms: bool,
}

impl Input<'_> {
    /// Logarithms keep the order, so each is taken after sorting, once for all equal entries.
    #[inline(always)]
    fn rescaled(&self, value: f64) -> f64 {
        match self.logarithms {
            true => Rescaling::logarithm(value),
            false => value,
        }
    }
}

pub fn totals(sets: [Grouped; 2], rescaling: Option<Rescaling>, job: &Job) -> Result<Totals> {
    let divisors = |set: Grouped| match rescaling {
        Some(Rescaling::Shares) => (0..set.rows.len())
            .into_par_iter()
            .map(|row| Rescaling::divisor(set.rows.row(row).1))
            .collect(),
        _ => Vec::new(),
    };
    let input = Input {
        sets,
        counts: sets.map(|set| set.counts()),
        sizes: sets.map(|set| set.size() as u32),
        divisors: sets.map(divisors),
        logarithms: rescaling == Some(Rescaling::Log),
    };
    let entries: usize = sets.iter().map(|set| set.rows.entries().0.len()).sum();
    let rows: usize = sets.iter().map(|set| set.rows.len()).sum();
    // The rows alone decide the lanes, and so the order of every sum.
    let lanes = (entries / (4 * rows).max(LANE_ENTRIES)).clamp(1, MOST_LANES);
    let edges = band_edges(
        sets,
        entries.div_ceil(BAND_ENTRIES).next_multiple_of(lanes),
        job,
    )?;
    let bands: Vec<(i64, i64)> = edges.windows(2).map(|edge| (edge[0], edge[1])).collect();
    let parts: Vec<Totals> = bands
        .par_chunks(bands.len().div_ceil(lanes))
        .with_max_len(1)
        .map(|bands| lane_totals(&input, bands, job))
        .collect::<Result<_>>()?;
    let sum = |mut all: Totals, part: Totals| {
        add_totals(&mut all, &part);
        all
    };
    Ok(parts.into_iter().reduce(sum).expect("there is a band"))
}

/// Columns that cut the entries into about `count` even bands, from 0 to past the last column.
fn band_edges(sets: [Grouped; 2], count: usize, job: &Job) -> Result<Vec<i64>> {
    let mut scouted: Vec<i64> = Vec::new();
    for set in sets {
        for &row in set.distinct.iter().take(SCOUTED_ROWS) {
            work::extend(&mut scouted, set.rows.row(row as usize).0.iter().copied())?;
        }
    }
    work::sort_by_key(job, &mut scouted, |&column| column)?;
    let step = scouted.len().div_ceil(count.max(1)).max(1);
    let mut edges = vec![0];
    edges.extend(scouted.iter().step_by(step).skip(1));
    edges.push(i64::MAX);
    edges.dedup();
    Ok(edges)
}

fn lane_totals(input: &Input, bands: &[(i64, i64)], job: &Job) -> Result<Totals> {
    let mut cursors = input.sets.map(|set| {
        let first_in_lane = |row: usize| {
            let columns = set.rows.row(row).0;
            set.rows.starts[row] as usize + columns.partition_point(|&column| column < bands[0].0)
        };
        (0..set.rows.len()).map(first_in_lane).collect::<Vec<_>>()
    });
    let (mut entries, mut spare, mut column) = (Vec::new(), Vec::new(), Column::default());
    let (mut totals, mut of_empty_row) = (zero_totals(input.sets), [0.0; 2]);
    for &(_, end) in bands {
        job.check()?;
        gather(input, &mut cursors, end, &mut entries)?;
        sort(&mut entries, &mut spare, job)?;
        for entries in entries.chunk_by(|a, b| a.column == b.column) {
            job.check()?;
            memory::check(64 * entries.len())?;
            let of_zero = match entries {
                [entry] => add_lone(input, entry, &mut totals),
                _ => column.add(input, entries, &mut totals),
            };
            of_empty_row[0] += of_zero[0];
            of_empty_row[1] += of_zero[1];
        }
    }
    for total in totals.iter_mut().flatten() {
        total[0] += of_empty_row[0];
        total[1] += of_empty_row[1];
    }
    Ok(totals)
}

/// Lists each row's entries from its cursor up to the column `end`, and moves the cursor on.
fn gather(
    input: &Input,
    cursors: &mut [Vec<usize>; 2],
    end: i64,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    entries.clear();
    for (side, cursors) in cursors.iter_mut().enumerate() {
        let rows = input.sets[side].rows;
        let are_long = rows.entries().0.len() > LONG_ROW * rows.len();
        for (first, cursors) in (0..)
            .step_by(FETCHED_ROWS)
            .zip(cursors.chunks_mut(FETCHED_ROWS))
        {
            if are_long {
                fetch(rows, cursors);
            }
            for (row, cursor) in (first..).zip(cursors) {
                if input.counts[side][row] == 0 {
                    continue;
                }
                let divisor = input.divisors[side].get(row).copied().unwrap_or(1.0);
                let rest = *cursor..rows.starts[row + 1] as usize;
                let columns = &rows.columns[rest.clone()];
                let count = columns.iter().take_while(|&&column| column < end).count();
                let entry = |(&column, value): (&i64, &f64)| Entry {
                    column,
                    value: value / divisor,
                    row: row as u32,
                    side: side as u8,
                };
                work::extend(
                    entries,
                    columns[..count].iter().zip(&rows.values[rest]).map(entry),
                )?;
                *cursor += count;
            }
        }
    }
    Ok(())
}

/// Touches the next entries of some rows. No load waits for another, so their cache misses overlap.
fn fetch(rows: Rows, cursors: &[usize]) {
    let mut bits = 0;
    for cursor in cursors {
        for ahead in (0..32).step_by(8) {
            let at = (cursor + ahead).min(rows.columns.len() - 1);
            bits ^= rows.columns[at] as u64 ^ rows.values[at].to_bits();
        }
    }
    std::hint::black_box(bits);
}

/// Deals the entries out to slots of columns, which hashes fill evenly, and sorts each slot.
fn sort(entries: &mut Vec<Entry>, spare: &mut Vec<Entry>, job: &Job) -> Result<()> {
    let range = |(low, high): (i64, i64), e: &Entry| (low.min(e.column), high.max(e.column));
    let (low, high) = entries.iter().fold((i64::MAX, 0), range);
    if low >= high {
        return work::sort_by_key(job, entries, |entry| entry.key() as u64);
    }
    let slots = entries.len();
    let shift = ((high - low).ilog2() + 1).saturating_sub(slots.ilog2());
    let slot = |column: i64| ((column - low) >> shift) as usize;
    let mut ends = vec![0u32; slot(high) + 1];
    entries
        .iter()
        .for_each(|entry| ends[slot(entry.column)] += 1);
    let mut total = 0;
    for end in &mut ends {
        total += std::mem::replace(end, total);
    }
    work::reserve(spare, entries.len().saturating_sub(spare.len()))?;
    spare.resize(entries.len(), Entry::default());
    for entry in entries.iter() {
        let end = &mut ends[slot(entry.column)];
        spare[*end as usize] = *entry;
        *end += 1;
    }
    let mut start = 0;
    for end in ends {
        let slot = std::mem::replace(&mut start, end as usize)..end as usize;
        let entries = &mut spare[slot];
        if entries.len() > LONG_SLOT {
            // A common feature fills its slot almost alone, and values are quicker to compare.
            entries.sort_unstable_by_key(|entry| entry.column);
            for column in entries.chunk_by_mut(|a, b| a.column == b.column) {
                work::sort_by_key(job, column, |entry| entry.key() as u64)?;
            }
        } else if entries.len() > 1 {
            entries.sort_unstable_by_key(Entry::key);
        }
    }
    std::mem::swap(entries, spare);
    Ok(())
}

/// [`Column::add`] for a column that one row alone fills, as most hashed columns are.
#[inline(always)]
fn add_lone(input: &Input, entry: &Entry, totals: &mut Totals) -> [f64; 2] {
    let (side, row) = (usize::from(entry.side), entry.row as usize);
    let distance = input.rescaled(entry.value).abs();
    let own = f64::from(input.counts[side][row]) * distance;
    let of_zero = [own * (1 - side) as f64, own * side as f64];
    for (against, total) in totals[side][row].iter_mut().enumerate() {
        *total += f64::from(input.sizes[against]) * distance - 2.0 * of_zero[against];
    }
    of_zero
}

/// The distinct values of one column, how often each set holds them, and their total distances.
#[derive(Default)]
struct Column {
    values: Vec<f64>,
    counts: Vec<[u32; 2]>,
    distances: Vec<[f64; 2]>,
}

impl Column {
    /// Adds to the rows of sorted `entries` what they have beyond a row with 0 in this column, and
    /// returns what that row has.
    fn add(&mut self, input: &Input, entries: &[Entry], totals: &mut Totals) -> [f64; 2] {
        self.values.clear();
        self.counts.clear();
        let runs = || entries.chunk_by(|a, b| a.value == b.value);
        let mut zeros = input.sizes;
        for run in runs() {
            let mut counts = [0; 2];
            for entry in run {
                let side = usize::from(entry.side);
                counts[side] += input.counts[side][entry.row as usize];
            }
            zeros = [zeros[0] - counts[0], zeros[1] - counts[1]];
            self.counts.push(counts);
            self.values.push(input.rescaled(run[0].value));
        }
        // A zero that no row holds would only add rounding, if the values are far from it.
        let zero = (zeros != [0, 0]).then(|| self.values.partition_point(|&value| value < 0.0));
        if let Some(at) = zero {
            self.values.insert(at, 0.0);
            self.counts.insert(at, zeros);
        }
        distances_in_column(&self.values, &self.counts, &mut self.distances);
        let of_zero = zero.map_or([0.0; 2], |at| self.distances.remove(at));
        for (run, distance) in runs().zip(&self.distances) {
            for entry in run {
                let total = &mut totals[usize::from(entry.side)][entry.row as usize];
                total[0] += distance[0] - of_zero[0];
                total[1] += distance[1] - of_zero[1];
            }
        }
        of_zero
    }
}
