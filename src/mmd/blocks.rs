//! Approximate terms from a share of the pairs: block U-statistics (Zaremba et al., 2013).
//!
//! Members are shuffled and cut into blocks, and only pairs inside a block are used. Every member
//! still takes part, so only the second-order part of the variance grows.

use std::ops::Range;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{Sample, Term};
use crate::error::Result;
use crate::kernels::Kernel;
use crate::random;
use crate::rows::Rows;
use crate::runtime::Job;

/// Rows, and the row of each member, in an order that does not depend on that of the input.
pub type Ordered<'a> = (Rows<'a>, &'a [i64]);

/// The terms within `x`, within `y` and across, in which a member has about `block` partners.
/// Their means are listed by member, so that each has the weight 1.
pub fn terms(
    [x, y]: [Ordered; 2],
    kernel: Kernel,
    block: usize,
    seed: u64,
    job: &Job,
) -> Result<[Term; 3]> {
    let (x, y) = (Shuffled::new(x, seed, 0), Shuffled::new(y, seed, 1));
    let count = |side: &Shuffled| side.rows.len().div_ceil(block);
    // Each block of the smaller sample meets equally many blocks of the larger.
    let fewer = count(&x).min(count(&y));
    let (x_count, y_count) = (
        count(&x).next_multiple_of(fewer),
        count(&y).next_multiple_of(fewer),
    );
    Ok([
        term((&x, count(&x)), None, kernel, job)?,
        term((&y, count(&y)), None, kernel, job)?,
        term((&x, x_count), Some((&y, y_count)), kernel, job)?,
    ])
}

struct Shuffled<'a> {
    all: Rows<'a>,
    /// The row of each member.
    rows: Vec<usize>,
}

impl<'a> Shuffled<'a> {
    fn new((all, members): Ordered<'a>, seed: u64, stream: u64) -> Self {
        let mut rows: Vec<usize> = members.iter().map(|&row| row as usize).collect();
        rows.shuffle(&mut random::stream(seed, stream));
        Self { all, rows }
    }
}

/// A sample and the number of blocks that it is cut into.
type Cut<'a> = (&'a Shuffled<'a>, usize);

fn span((side, count): Cut, index: usize) -> Range<usize> {
    let (members, index) = (side.rows.len(), index % count);
    index * members / count..(index + 1) * members / count
}

fn term(x: Cut, y: Option<Cut>, kernel: Kernel, job: &Job) -> Result<Term> {
    let count = x.1.max(y.map_or(0, |y| y.1));
    let of_block = |index: usize| {
        let rows = |cut: Cut| {
            cut.0
                .all
                .take(cut.0.rows[span(cut, index)].iter().copied(), job)
        };
        let (x, y) = (rows(x)?, y.map(rows).transpose()?);
        let ones = vec![1.0; x.starts.len() + y.as_ref().map_or(0, |y| y.starts.len())];
        let y = y.as_ref().map(|y| Sample::each_once(y.view(), &ones));
        Term::of(Sample::each_once(x.view(), &ones), y, kernel, job)
    };
    let parts: Vec<Term> = (0..count)
        .into_par_iter()
        .map(of_block)
        .collect::<Result<_>>()?;
    let gather = |cut: Cut, means: fn(&Term) -> &Vec<f64>| {
        let (mut all, meetings) = (vec![0.0; cut.0.rows.len()], (count / cut.1) as f64);
        for (index, part) in parts.iter().enumerate() {
            for (total, mean) in all[span(cut, index)].iter_mut().zip(means(part)) {
                *total += mean / meetings;
            }
        }
        all
    };
    let average = |field: fn(&Term) -> f64| {
        let members = |part: &Term| (part.row_means.len() + part.column_means.len()) as f64;
        let weighted = parts.iter().map(|part| field(part) * members(part));
        weighted.sum::<f64>() / parts.iter().map(members).sum::<f64>()
    };
    Ok(Term {
        mean: average(|part| part.mean),
        row_means: gather(x, |part| &part.row_means),
        column_means: y.map_or(Vec::new(), |y| gather(y, |part| &part.column_means)),
        residual: average(|part| part.residual),
        pairs: parts.iter().map(|part| part.pairs).sum(),
        diagonal: parts[0].diagonal,
    })
}
