//! Eigenvalue counts of one large symmetric matrix, without finding any eigenvalue.
//!
//! Reflections make the matrix a narrow band, nearly all by matrix products, and then tridiagonal
//! (Bischof, Lang and Sun, ACM TOMS 2000). Going there directly would spend half of the work on
//! products with one vector, which wait for memory.

mod band;
mod matrix;
mod tile;

pub use self::matrix::Symmetric;
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;

/// The largest matrix, which takes 1 GB and minutes.
pub const MOST_NODES: usize = 16_000;

/// For each of `shifts`, the number of eigenvalues below it. No entry may be far above 1 in size.
pub fn count_below(matrix: Symmetric, shifts: &[f64], job: &Job) -> Result<Vec<u32>> {
    let rows = matrix.into_band(job)?.into_tridiagonal(job)?;
    let mut counts = Vec::with_capacity(shifts.len());
    for shifts in shifts.chunks(256) {
        job.check()?;
        counts.extend(with_simd!(_simd => negative_pivots(&rows, shifts)));
    }
    Ok(counts)
}

/// Sylvester's law of inertia, for rows of a diagonal entry and its coupling to the row before.
#[inline(always)]
fn negative_pivots(rows: &[(f64, f64)], shifts: &[f64]) -> Vec<u32> {
    let (mut pivots, mut counts) = (vec![1.0; shifts.len()], vec![0; shifts.len()]);
    for &(diagonal, coupling) in rows {
        // A pivot of 0 makes the next one infinite, which counts rightly, and never NaN.
        let square = (coupling * coupling).max(f64::MIN_POSITIVE);
        for ((pivot, count), shift) in pivots.iter_mut().zip(&mut counts).zip(shifts) {
            *pivot = (diagonal - shift) - square / *pivot;
            *count += u32::from(pivot.is_sign_negative());
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use faer::{Mat, Side};
    use proptest::prelude::*;

    use super::*;
    use crate::random::mix;

    /// Every eigenvalue that faer finds must lie within 1e-11 of where the counts put it.
    fn assert_counts(size: usize, entry: impl Fn(usize, usize) -> f64) {
        let full = Mat::from_fn(size, size, |a, b| entry(a.max(b), a.min(b)));
        let values = full.self_adjoint_eigenvalues(Side::Lower).unwrap();
        let mut matrix = Symmetric::zeros(size).unwrap();
        for row in 0..size {
            (0..=row).for_each(|column| matrix.set(row, column, entry(row, column)));
        }
        let around = values.iter().flat_map(|v| [v - 1e-11, v + 1e-11]);
        let counts = count_below(matrix, &Vec::from_iter(around), &Job::default()).unwrap();
        for (index, pair) in counts.chunks(2).enumerate() {
            assert!((pair[0]..pair[1]).contains(&(index as u32)), "{index}");
        }
        assert_eq!((counts[0], counts[2 * size - 1]), (0, size as u32));
    }

    fn uniform(seed: u64, row: usize, column: usize) -> f64 {
        mix(mix(seed, row as u64), column as u64) as f64 / u64::MAX as f64
    }

    #[test]
    fn a_matrix_that_is_shared_out_in_parts() {
        assert_counts(701, |a, b| (uniform(0, a, b) - 0.5) / 10.0);
    }

    #[test]
    fn matrices_of_low_rank() {
        assert_counts(203, |_, _| 0.0);
        assert_counts(203, |a, b| if a == b { 1.0 } else { -1.0 / 202.0 });
        assert_counts(203, |a, b| f64::from(u8::from(b == 0 || a == b)) / 14.0);
        assert_counts(203, |a, b| f64::from(u8::from(a % 3 != b % 3)) / 135.0);
    }

    proptest! {
        #[test]
        fn any_size_and_density(size in 1..70usize, density in 0.0..1.0f64, seed: u64) {
            let is_set = |a, b| uniform(!seed, a, b) < density.powi(3);
            assert_counts(size, |a, b| if is_set(a, b) { uniform(seed, a, b) - 0.5 } else { 0.0 });
        }
    }
}
