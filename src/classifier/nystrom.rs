//! Features on which a ridge penalty is the norm of a Gaussian kernel (Nyström's method).

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatRef, Par};

use super::{BLOCK, product};
use crate::error::Result;
use crate::runtime::Job;
use crate::{refuse, work};

/// The most training graphs that serve as centres of the kernel.
pub const CENTRES: usize = 384;
/// Added to the kernel of each centre with itself, since centres may all but coincide.
const JITTER: f64 = 1e-9;

pub struct Nystrom {
    centres: Mat<f64>,
    width: f64,
    /// In its lower triangle, the Cholesky factor of the centres' own kernel.
    factor: Mat<f64>,
}

impl Nystrom {
    pub fn of(points: MatRef<f64>) -> Result<Self> {
        let (height, count) = points.shape();
        let mut chosen: Vec<usize> = Vec::new();
        for index in (0..count).step_by(count.div_ceil(CENTRES)) {
            if chosen
                .iter()
                .all(|&other| points.col(other) != points.col(index))
            {
                chosen.push(index);
            }
        }
        let variance = |row: faer::RowRef<f64>| {
            let mean = row.iter().sum::<f64>() / count as f64;
            row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count as f64
        };
        let mut kernel = Self {
            centres: Mat::from_fn(height, chosen.len(), |row, at| points[(row, chosen[at])]),
            width: (2.0 * points.row_iter().map(variance).sum::<f64>()).max(f64::MIN_POSITIVE),
            factor: Mat::new(),
        };
        let mut factor = kernel.similarities(kernel.centres.as_ref());
        (0..chosen.len()).for_each(|at| factor[(at, at)] = 1.0 + JITTER);
        let scratch = cholesky_in_place_scratch::<f64>(chosen.len(), Par::Seq, Default::default());
        let factored = cholesky_in_place(
            factor.as_mut(),
            Default::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        );
        if factored.is_err() {
            refuse!("the classifier's kernel could not be factored; try another classifier");
        }
        kernel.factor = factor;
        Ok(kernel)
    }

    /// The kernel of each centre with each point.
    pub fn similarities(&self, points: MatRef<f64>) -> Mat<f64> {
        let squared = |point: faer::ColRef<f64>| point.iter().map(|x| x * x).sum::<f64>();
        let lengths: Vec<f64> = self.centres.col_iter().map(squared).collect();
        let mut values = product(self.centres.transpose(), points);
        for (index, own) in points.col_iter().map(squared).enumerate() {
            for (value, length) in values.col_as_slice_mut(index).iter_mut().zip(&lengths) {
                *value = ((2.0 * *value - length - own).min(0.0) / self.width).exp();
            }
        }
        values
    }

    pub fn features(&self, points: MatRef<f64>, job: &Job) -> Result<Mat<f64>> {
        let mut features = Mat::zeros(self.centres.ncols(), points.ncols());
        for block in work::ranges(points.ncols(), BLOCK) {
            job.check()?;
            let mut own = features.subcols_mut(block.start, block.len());
            own.copy_from(self.similarities(points.subcols(block.start, block.len())));
            solve_lower_triangular_in_place(self.factor.as_ref(), own, Par::Seq);
        }
        Ok(features)
    }

    /// What gives on similarities the predictions that `weights` give on features.
    pub fn weights_of_centres(&self, weights: &Mat<f64>) -> Mat<f64> {
        let mut solved = weights.clone();
        solve_upper_triangular_in_place(self.factor.transpose(), solved.as_mut(), Par::Seq);
        solved
    }
}
