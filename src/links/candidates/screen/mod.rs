//! Screens, which bound all scores by vectors of small whole numbers, and score only the pairs
//! that the bounds leave in doubt. So the result is that of scoring them all.

mod bytes;
mod words;

use super::Real;
use super::answers::{Places, Row};
use super::queries::Queries;
use super::vectors::Vectors;
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::{Arch, arch};

/// Between these lengths no score overflows, and what underflows is far below one rounded unit.
const SHORTEST: f64 = 1e-15;
const LONGEST: f64 = 1e15;

/// The rows of `task`, by a screen where one pays.
pub fn run<T: Real>(
    job: &Job,
    vectors: &Vectors<T>,
    queries: &Queries,
    task: &Places,
) -> Result<Vec<Row>> {
    let mut screened = None;
    if queries.count() >= 64 && matches!(arch(), Arch::V3(_) | Arch::V4(_)) {
        screened = bytes::run(job, vectors, queries, task)?;
        if screened.is_none() {
            screened = words::run(job, vectors, queries, task)?;
        }
    }
    let mut rows = screened.unwrap_or_default();
    rows.resize_with(queries.count(), || None);
    let left = Vec::from_iter((0..rows.len()).filter(|&index| rows[index].is_none()));
    let mut others = vectors.run(job, queries, &left, task)?.into_iter();
    let filled = |row: Option<Row>| row.or_else(|| others.next());
    Ok(rows.into_iter().filter_map(filled).collect())
}

/// The sum of `term` over a vector, in an order that vector instructions can take.
#[inline(always)]
fn total<T: Real>(vector: &[T], term: impl Fn(f64) -> f64) -> f64 {
    let (pieces, rest) = vector.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for piece in pieces {
        for (sum, &value) in sums.iter_mut().zip(piece) {
            *sum += term(value.into());
        }
    }
    sums.iter().sum::<f64>() + rest.iter().map(|&value| term(value.into())).sum::<f64>()
}

#[inline(always)]
fn length<T: Real>(vector: &[T]) -> f64 {
    total(vector, |value| value * value).sqrt()
}

#[inline(always)]
fn peak<T: Real>(vector: &[T]) -> f64 {
    let sizes = vector.iter().map(|&value| value.into().abs());
    sizes.fold(0.0, |peak, size| if size > peak { size } else { peak })
}
