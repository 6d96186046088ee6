//! The columns that a classifier sees, and their scale on the training graphs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use faer::Mat;

use super::Row;
use crate::error::Result;
use crate::runtime::Job;
use crate::work;

/// Of more columns, those that most training graphs have are kept.
const MOST_COLUMNS: usize = 1024;
/// A smaller spread could make a standard score overflow.
const LEAST_SPREAD: f64 = 1e-77;

/// Ascending columns that vary, with their means and standard deviations.
#[derive(Default)]
pub struct Scaling {
    pub columns: Vec<i64>,
    pub means: Vec<f64>,
    pub spreads: Vec<f64>,
}

impl Scaling {
    pub fn of(rows: &[Row], job: &Job) -> Result<Self> {
        let columns = commonest(rows, job)?;
        let mut by_column = vec![Vec::new(); columns.len()];
        for &row in rows {
            job.check()?;
            for (at, value) in entries_among(row, &columns) {
                work::reserve(&mut by_column[at], 1)?;
                by_column[at].push(value);
            }
        }
        let (mut scaling, count) = (Self::default(), rows.len() as f64);
        for (column, values) in columns.into_iter().zip(by_column) {
            let zeros = rows.len() - values.len();
            let first = if zeros > 0 { 0.0 } else { values[0] };
            if values.iter().all(|&value| value == first) {
                continue;
            }
            let mean = values.iter().sum::<f64>() / count;
            let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
            let variance = (squares + zeros as f64 * mean * mean) / count;
            scaling.columns.push(column);
            scaling.means.push(mean);
            scaling.spreads.push(variance.sqrt().max(LEAST_SPREAD));
        }
        Ok(scaling)
    }

    /// The inverse hyperbolic sine of each standard score: a rare column has huge scores, which
    /// would decide every distance.
    pub(super) fn points(&self, rows: &[Row], job: &Job) -> Result<Mat<f64>> {
        let scaled = |at: usize, value: f64| ((value - self.means[at]) / self.spreads[at]).asinh();
        let absent: Vec<f64> = (0..self.columns.len()).map(|at| scaled(at, 0.0)).collect();
        let mut points = Mat::zeros(self.columns.len(), rows.len());
        for (index, &row) in rows.iter().enumerate() {
            job.check()?;
            let point = points.col_as_slice_mut(index);
            point.copy_from_slice(&absent);
            for (at, value) in entries_among(row, &self.columns) {
                point[at] = scaled(at, value);
            }
        }
        Ok(points)
    }
}

/// The columns that most rows have, ascending. In a tie the lower ones are kept.
fn commonest(rows: &[Row], job: &Job) -> Result<Vec<i64>> {
    let lists: Vec<&[i64]> = rows.iter().map(|row| row.0).collect();
    let mut all = work::concat(job, &lists)?;
    work::sort_by_key(job, &mut all, |&column| column)?;
    let mut ranked = BinaryHeap::new();
    for run in all.chunk_by(i64::eq) {
        job.check()?;
        ranked.push((Reverse(run.len()), run[0]));
        if ranked.len() > MOST_COLUMNS {
            ranked.pop();
        }
    }
    let mut columns: Vec<i64> = ranked.into_iter().map(|(_, column)| column).collect();
    columns.sort_unstable();
    Ok(columns)
}

/// A row's values in `columns`, each with its position there.
fn entries_among(row: Row, columns: &[i64]) -> impl Iterator<Item = (usize, f64)> {
    let entries = row.0.iter().zip(row.1);
    entries.filter_map(|(column, &value)| Some((columns.binary_search(column).ok()?, value)))
}
