//! The default classifier of the classifier score: quick, non-linear and calibrated.
//!
//! Ridge regression has leave-one-out predictions in closed form, for every penalty at once. They
//! choose the penalty of a linear model and of a Gaussian-kernel one, and then train the logistic
//! step that blends the two into a probability, so no training graph is spent on validation.

mod blend;
mod nystrom;
mod ridge;
mod scaling;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use crate::error::Result;
use crate::memory;
use crate::rows::Rows;
use crate::runtime::Job;
use crate::work;
use blend::Blend;
use nystrom::Nystrom;
use ridge::Ridge;
pub use scaling::Scaling;

/// The graphs in one matrix product, between which Ctrl-C is seen.
const BLOCK: usize = 512;

/// A graph's columns and values. In matrices here, each graph is a column.
type Row<'a> = (&'a [i64], &'a [f64]);

/// One division of two sets: the first `half` graphs in each set's order are trained on.
#[derive(Clone, Copy)]
pub struct Split<'a> {
    pub orders: [&'a [i64]; 2],
    pub half: usize,
}

impl Split<'_> {
    /// The training rows and the held-out ones, each with the first set's first.
    pub fn divide<'a>(&self, sets: [Rows<'a>; 2]) -> Result<(Vec<Row<'a>>, Vec<Row<'a>>)> {
        let (mut trained, mut held_out) = (Vec::new(), Vec::new());
        for (set, order) in sets.iter().zip(self.orders) {
            let mut rows = order.iter().map(|&index| set.row(index as usize));
            work::extend(&mut trained, rows.by_ref().take(self.half))?;
            work::extend(&mut held_out, rows)?;
        }
        Ok((trained, held_out))
    }
}

/// The probability of being from the first set: of each training row as predicted from the others,
/// and of each held-out row.
pub fn probabilities(sets: [Rows; 2], split: Split, job: &Job) -> Result<[Vec<f64>; 2]> {
    let (trained, held_out) = split.divide(sets)?;
    let scaling = Scaling::of(&trained, job)?;
    if scaling.columns.is_empty() {
        return Ok([vec![0.5; trained.len()], vec![0.5; held_out.len()]]);
    }
    // The points and features of the training graphs, and the solver's square matrices.
    let width = scaling.columns.len() + nystrom::CENTRES.min(trained.len());
    let _room = memory::claim(8 * width * (trained.len() + BLOCK + 8 * width))?;
    let points = scaling.points(&trained, job)?;
    let kernel = Nystrom::of(points.as_ref())?;
    let curved = Ridge::fit(kernel.features(points.as_ref(), job)?, job)?;
    let straight = Ridge::fit(points, job)?;
    let margins = pairs(&straight.left_out, &curved.left_out);
    let blend = Blend::fit(&margins);

    let by_centre = kernel.weights_of_centres(&curved.weights);
    let blocks = work::map(job, held_out.chunks(BLOCK), |_, rows| {
        let points = scaling.points(rows, job)?;
        let linear = straight.predict(straight.weights.as_ref(), points.as_ref());
        let similarities = kernel.similarities(points.as_ref());
        let margins = pairs(
            &linear,
            &curved.predict(by_centre.as_ref(), similarities.as_ref()),
        );
        Ok(blend.probabilities(&margins))
    })?;
    Ok([blend.probabilities(&margins), work::concat(job, &blocks)?])
}

fn pairs(first: &[f64], second: &[f64]) -> Vec<[f64; 2]> {
    first.iter().zip(second).map(|(&a, &b)| [a, b]).collect()
}

/// On one thread, so that the thread count changes no digit.
fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut result, Accum::Replace, left, right, 1.0, Par::Seq);
    result
}
