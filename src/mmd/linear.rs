//! The linear kernel's terms from means, in time proportional to the entries.
//!
//! They are those of -‖x - y‖² / 2, which has the same MMD and does not cancel on large rows.

use super::{Sample, Term, weighted_mean};
use crate::error::Result;
use crate::kernels::Kernel;
use crate::rows::{Columns, Rows};
use crate::runtime::Job;

/// Rows from which the residual is estimated. It enters only the standard error.
const RESIDUAL_ROWS: usize = 512;

/// The term within `x`, or across `x` and `y`.
pub fn term(x: Sample, y: Option<Sample>, job: &Job) -> Result<Term> {
    let other = y.unwrap_or(x);
    if x.rows.len() * other.rows.len() <= RESIDUAL_ROWS * RESIDUAL_ROWS {
        return Term::of(x, y, Kernel::CentredLinear, job);
    }
    // Looking up a hashed column misses the cache, so it is done once, not in each pass.
    let columns = Columns::of(&[x.rows, other.rows]);
    let x_numbers = columns.numbers_of(x.rows);
    let y_numbers = y.map(|y| columns.numbers_of(y.rows));
    let x = with_columns(x, &x_numbers);
    let y = y
        .zip(y_numbers.as_deref())
        .map(|(y, numbers)| with_columns(y, numbers));
    let other = y.unwrap_or(x);
    let columns = Columns::of(&[x.rows, other.rows]);
    let (m, n) = (x.size(), other.size());
    let mut row_means = mean_values(x, other, &columns);
    if y.is_none() {
        row_means.iter_mut().for_each(|mean| *mean *= m / (m - 1.0));
    }
    let spaced = |sample: Sample| {
        let members = sample.members();
        let step = members.len().div_ceil(RESIDUAL_ROWS);
        sample.rows.take(members.into_iter().step_by(step))
    };
    let (few_x, few_y, ones) = (spaced(x), y.map(spaced), [1.0; RESIDUAL_ROWS]);
    let few_y = few_y
        .as_ref()
        .map(|rows| Sample::each_once(rows.view(), &ones));
    let few = Term::of(
        Sample::each_once(few_x.view(), &ones),
        few_y,
        Kernel::CentredLinear,
        job,
    )?;
    Ok(Term {
        mean: weighted_mean(&row_means, x.weights),
        row_means,
        column_means: y.map_or(Vec::new(), |y| mean_values(y, x, &columns)),
        pairs: if y.is_some() {
            m * n
        } else {
            m * (m - 1.0) / 2.0
        },
        ..few
    })
}

fn with_columns<'a>(mut sample: Sample<'a>, columns: &'a [i64]) -> Sample<'a> {
    sample.rows.columns = columns;
    sample
}

/// The root mean square distance between different members, whatever their order.
pub fn rms_distance(rows: Rows) -> f64 {
    if (1..rows.len()).all(|index| rows.row(index) == rows.row(0)) {
        return 0.0;
    }
    let (columns, ones) = (Columns::of(&[rows]), vec![1.0; rows.len()]);
    let sample = Sample::each_once(rows, &ones);
    let squares = squared_distances(sample, &centre(sample, &columns), &columns);
    let unit = fixed_point_unit(&squares);
    let total: i128 = squares
        .iter()
        .map(|square| i128::from((square / unit) as i64))
        .sum();
    (2.0 * total as f64 * unit / (rows.len() - 1) as f64).sqrt()
}

/// A unit in which `values` are whole numbers of up to 62 bits, so that their sums are exact.
fn fixed_point_unit(values: &[f64]) -> f64 {
    let largest = values
        .iter()
        .fold(1e-280, |largest, value| value.abs().max(largest));
    (largest.log2().ceil() - 62.0).exp2()
}

/// Each row's mean of -‖x - y‖² / 2 over all members of `other`.
fn mean_values(sample: Sample, other: Sample, columns: &Columns) -> Vec<f64> {
    let centre = centre(other, columns);
    let spread = weighted_mean(&squared_distances(other, &centre, columns), other.weights);
    let squares = squared_distances(sample, &centre, columns);
    squares
        .iter()
        .map(|square| -0.5 * (square + spread))
        .collect()
}

fn centre(sample: Sample, columns: &Columns) -> Vec<f64> {
    let unit = fixed_point_unit(sample.rows.entries().1);
    let (per_unit, mut sums) = (unit.recip(), vec![0i128; columns.used.len()]);
    for (index, &weight) in sample.weights.iter().enumerate() {
        let (filled, values) = sample.rows.row(index);
        for (&column, value) in filled.iter().zip(values) {
            sums[columns.number(column)] +=
                i128::from(weight as i64) * i128::from((value * per_unit) as i64);
        }
    }
    let size = sample.size();
    sums.iter().map(|&sum| sum as f64 / size * unit).collect()
}

fn squared_distances(sample: Sample, centre: &[f64], columns: &Columns) -> Vec<f64> {
    let mut holders = vec![0; centre.len()];
    sample
        .rows
        .entries()
        .0
        .iter()
        .for_each(|&column| holders[columns.number(column)] += 1);
    // What a column adds when a row lacks it. Columns that no row lacks would only add rounding.
    let if_absent = |number: usize| match holders[number] == sample.rows.len() {
        true => 0.0,
        false => centre[number] * centre[number],
    };
    let all_absent: f64 = (0..centre.len()).map(if_absent).sum();
    let distance = |(filled, values): (&[i64], &[f64])| {
        let (mut present, mut absent) = (0.0, all_absent);
        for (number, value) in filled
            .iter()
            .map(|&column| columns.number(column))
            .zip(values)
        {
            present += (value - centre[number]).powi(2);
            absent -= if_absent(number);
        }
        present + absent.max(0.0)
    };
    (0..sample.rows.len())
        .map(|index| distance(sample.rows.row(index)))
        .collect()
}
