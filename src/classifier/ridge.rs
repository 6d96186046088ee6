//! Ridge regression of +1 for the first half of the graphs and −1 for the second, at the penalty
//! with the best leave-one-out predictions.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatRef, Par};

use super::{BLOCK, product};
use crate::descriptors::spectrum::decompose;
use crate::error::Result;
use crate::runtime::Job;
use crate::{refuse, work};

/// The penalties are the largest eigenvalue of the features' scatter times 10⁻⁷, 10⁻⁶·⁵ … 10.
const PENALTIES: usize = 17;
/// Predictions are cut off here: far from the training graphs, confidence has no grounds.
const REACH: f64 = 1.5;

pub struct Ridge {
    /// One column.
    pub weights: Mat<f64>,
    offset: f64,
    /// Each training graph's prediction from the others.
    pub left_out: Vec<f64>,
}

impl Ridge {
    pub fn fit(mut features: Mat<f64>, job: &Job) -> Result<Self> {
        let count = features.ncols();
        let mean = product(
            features.as_ref(),
            Mat::full(count, 1, 1.0 / count as f64).as_ref(),
        );
        for index in 0..count {
            let point = features.col_as_slice_mut(index).iter_mut();
            point
                .zip(mean.col_as_slice(0))
                .for_each(|(x, mean)| *x -= mean);
        }
        let signs = Mat::from_fn(count, 1, |at, _| if 2 * at < count { 1.0 } else { -1.0 });
        let (values, axes) = principal_axes(features.as_ref(), job)?;
        let moment = product(features.as_ref(), signs.as_ref());
        let projection = product(axes.transpose(), moment.as_ref());
        let largest = values.last().copied().unwrap_or(0.0);
        let penalties: [f64; PENALTIES] =
            std::array::from_fn(|step| largest * 10f64.powf(step as f64 / 2.0 - 7.0));
        let shrinkage = Mat::from_fn(values.len(), PENALTIES, |axis, step| {
            values[axis] / (values[axis] + penalties[step])
        });
        let shrunk = Mat::from_fn(values.len(), PENALTIES, |axis, step| {
            shrinkage[(axis, step)] * projection[(axis, 0)]
        });

        let mut left_out = vec![Vec::new(); PENALTIES];
        let mut losses = [0.0; PENALTIES];
        for block in work::ranges(count, BLOCK) {
            job.check()?;
            let mut scores = product(
                features.subcols(block.start, block.len()).transpose(),
                axes.as_ref(),
            );
            let fitted = product(scores.as_ref(), shrunk.as_ref());
            for axis in 0..values.len() {
                scores
                    .col_as_slice_mut(axis)
                    .iter_mut()
                    .for_each(|x| *x *= *x);
            }
            let leverages = product(scores.as_ref(), shrinkage.as_ref());
            for step in 0..PENALTIES {
                for (row, index) in block.clone().enumerate() {
                    let (sign, leverage) = (signs[(index, 0)], leverages[(row, step)]);
                    let error =
                        (sign - fitted[(row, step)]) / (1.0 - leverage - 1.0 / count as f64);
                    left_out[step].push((sign - error).clamp(-REACH, REACH));
                    losses[step] += (sign - (sign - error).clamp(-1.0, 1.0)).powi(2);
                }
            }
        }
        let better = |best: usize, step: usize| {
            if losses[step] < losses[best] {
                step
            } else {
                best
            }
        };
        let best = (1..PENALTIES).fold(0, better);
        let weights = product(axes.as_ref(), shrunk.subcols(best, 1));
        Ok(Self {
            offset: -product(mean.transpose(), weights.as_ref())[(0, 0)],
            weights,
            left_out: left_out.swap_remove(best),
        })
    }

    /// `weights` are this model's own, or stand for them on another form of its features.
    pub fn predict(&self, weights: MatRef<f64>, features: MatRef<f64>) -> Vec<f64> {
        let sums = product(features.transpose(), weights);
        let predict = |sum: &f64| (sum + self.offset).clamp(-REACH, REACH);
        sums.col_as_slice(0).iter().map(predict).collect()
    }
}

/// The ascending eigenvalues of the scatter matrix, without those lost in rounding, and its
/// eigenvectors, scaled so that the graphs' scores along each have the length 1.
fn principal_axes(features: MatRef<f64>, job: &Job) -> Result<(Vec<f64>, Mat<f64>)> {
    // With more features than graphs, the graphs' products have the same eigenvalues.
    let is_tall = features.nrows() > features.ncols();
    let wide = if is_tall {
        features.transpose()
    } else {
        features
    };
    let mut scatter = Mat::zeros(wide.nrows(), wide.nrows());
    for block in work::ranges(wide.ncols(), BLOCK) {
        job.check()?;
        let part = wide.subcols(block.start, block.len());
        triangular::matmul(
            &mut scatter,
            BlockStructure::TriangularLower,
            Accum::Add,
            part,
            BlockStructure::Rectangular,
            part.transpose(),
            BlockStructure::Rectangular,
            1.0,
            Par::Seq,
        );
    }
    let Some((values, vectors)) = decompose(&scatter, Par::Seq) else {
        refuse!("the classifier's eigenvalues did not converge; try another classifier");
    };
    let values: Vec<f64> = values.column_vector().iter().copied().collect();
    let lost = values.partition_point(|&value| value <= 1e-10 * values[values.len() - 1].abs());
    let values = values[lost..].to_vec();
    let scales: Vec<f64> = values
        .iter()
        .map(|&v| if is_tall { v } else { v.sqrt() })
        .collect();
    let scaled = Mat::from_fn(wide.nrows(), values.len(), |row, axis| {
        vectors[(row, lost + axis)] / scales[axis]
    });
    let axes = if is_tall {
        product(features, scaled.as_ref())
    } else {
        scaled
    };
    Ok((values, axes))
}
