//! Merging equal rows.

use rayon::prelude::*;

use super::{RowBuffer, Rows};
use crate::error::Result;
use crate::memory;
use crate::random::mix;
use crate::runtime::Job;
use crate::{with_simd, work};

/// The distinct rows and how often each occurs, in the order of [`group`].
pub fn merge(rows: Rows, job: &Job) -> Result<(RowBuffer, Vec<f64>)> {
    let (distinct, weights) = group(rows, job)?;
    Ok((
        rows.take(distinct.iter().map(|&row| row as usize), job)?,
        weights,
    ))
}

/// The index of one of each set of equal rows, and the size of that set.
///
/// Their order depends on their content alone, so no later sum depends on the order of the graphs.
pub fn group(rows: Rows, job: &Job) -> Result<(Vec<i64>, Vec<f64>)> {
    group_and_note(rows, job, |_, _| {})
}

/// Each row's place in the result of [`group`].
pub fn group_numbers(rows: Rows, job: &Job) -> Result<Vec<i64>> {
    let mut numbers = work::zeroed(rows.len())?;
    group_and_note(rows, job, |row, number| numbers[row] = number as i64)?;
    Ok(numbers)
}

fn group_and_note(
    rows: Rows,
    job: &Job,
    mut note: impl FnMut(usize, usize),
) -> Result<(Vec<i64>, Vec<f64>)> {
    let _room = memory::claim(48 * rows.len())?;
    let fingerprint = |index| {
        let (columns, values) = rows.row(index);
        let mut sum = 0u64;
        with_simd!(_simd => for (&column, value) in columns.iter().zip(values) {
            sum = sum.wrapping_add(mix(column as u64, value.to_bits()));
        });
        (sum, index)
    };
    let mut order: Vec<(u64, usize)>;
    if rows.len() <= Rows::FEW {
        order = (0..rows.len()).map(fingerprint).collect();
        order.sort_unstable();
    } else {
        order = (0..rows.len()).into_par_iter().map(fingerprint).collect();
        order.par_sort_unstable();
    }
    let (mut distinct, mut weights) = (Vec::<i64>::new(), Vec::new());
    for run in order.chunk_by(|a, b| a.0 == b.0) {
        job.check()?;
        let first = distinct.len();
        for &(_, index) in run {
            let is_copy = |&seen: &usize| rows.row(distinct[seen] as usize) == rows.row(index);
            let seen = (first..distinct.len()).find(is_copy);
            note(index, seen.unwrap_or(distinct.len()));
            match seen {
                Some(seen) => weights[seen] += 1.0,
                None => {
                    distinct.push(index as i64);
                    weights.push(1.0);
                }
            }
        }
    }
    Ok((distinct, weights))
}
