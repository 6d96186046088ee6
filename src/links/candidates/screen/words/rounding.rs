//! Vectors rounded to 16 bits, with a bound on what that does to their scores.

use bytemuck::cast;

use super::sums::{Line, PANEL};
use crate::error::Result;
use crate::links::candidates::Real;
use crate::links::candidates::screen::{LONGEST, SHORTEST, length, peak, total};
use crate::links::candidates::vectors::{Form, Vectors};
use crate::runtime::Job;
use crate::{with_simd, work};

/// The product of two vectors of this length fits in 32 bits, with room for their rounding.
const LENGTH: f64 = 46_000.0;
const PEAK: f64 = i16::MAX as f64;

/// The rounded targets, and the most that any has of a size and of a rounding error.
pub struct Targets {
    pub lines: Vec<Line>,
    scale: f64,
    size: f64,
    error: f64,
}

/// A rounded query. With any target, its sum is within `doubt` of `scale * score + offset`.
pub struct Rounded {
    pub values: Vec<[i16; 2]>,
    pub scale: f64,
    pub offset: f64,
    pub doubt: f64,
}

/// Rounds `vector` into `values`. Returns its scaled size and its error, in the norm of `form`.
#[inline(always)]
fn round<T: Real>(form: Form, vector: &[T], scale: f64, values: &mut [[i16; 2]]) -> (f64, f64) {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    for (slot, &value) in values.as_flattened_mut().iter_mut().zip(vector) {
        *slot = (value.into() * scale + ROUNDER).to_bits() as i16;
    }
    let gap = |value: f64| value * scale - ((value * scale + ROUNDER) - ROUNDER);
    match form {
        Form::Dot => (
            length(vector) * scale,
            total(vector, |value| gap(value).powi(2)).sqrt(),
        ),
        _ => (
            total(vector, f64::abs) * scale,
            total(vector, |value| gap(value).abs()),
        ),
    }
}

#[inline(always)]
fn sum(values: &[[i16; 2]]) -> i32 {
    values.as_flattened().iter().map(|&v| i32::from(v)).sum()
}

/// The greatest length and entry of some rows. The length is infinite if one is NaN.
fn extent<T: Real>(job: &Job, rows: &[T], dimensions: usize) -> Result<(f64, f64)> {
    let larger = |a: (f64, f64), b: (f64, f64)| (a.0.max(b.0), a.1.max(b.1));
    let parts = work::map(job, rows.chunks(256 * dimensions), |_, rows| {
        let mut most = (0.0, 0.0);
        with_simd!(_simd => for row in rows.chunks(dimensions) {
            most = larger(most, (length(row).min(f64::INFINITY), peak(row)));
        });
        Ok(most)
    })?;
    Ok(parts.into_iter().fold((SHORTEST, SHORTEST), larger))
}

impl Targets {
    /// Gives `None` if a target or a query is too long, or not finite.
    pub fn new<T: Real>(job: &Job, vectors: &Vectors<T>) -> Result<Option<Self>> {
        let (form, count) = (vectors.form, vectors.target_count());
        let theirs = extent(job, vectors.targets, vectors.dimensions)?;
        let ours = extent(job, vectors.queries, vectors.dimensions)?;
        if theirs.0.max(ours.0) > LONGEST {
            return Ok(None);
        }
        let scale = match form {
            Form::Dot => (LENGTH / theirs.0).min(PEAK / theirs.1),
            _ => PEAK / theirs.1.max(ours.1),
        };
        let steps = vectors.dimensions.div_ceil(2);
        let mut lines = work::zeroed::<Line>(count.div_ceil(PANEL) * (steps + 1))?;
        let panels = lines.chunks_mut(steps + 1).zip(work::ranges(count, PANEL));
        let bounds = work::map(job, panels, |_, (panel, targets)| {
            let (mut values, mut most) = (vec![[0; 2]; steps], (0.0f64, 0.0f64));
            with_simd!(_simd => for (lane, target) in targets.enumerate() {
                let (size, error) = round(form, vectors.target(target), scale, &mut values);
                most = (most.0.max(size), most.1.max(error));
                for (line, &pair) in panel[1..].iter_mut().zip(&values) {
                    line.0[lane] = pair;
                }
                if form == Form::Manhattan {
                    panel[0].0[lane] = cast(-sum(&values));
                }
            });
            Ok(most)
        })?;
        Ok(Some(Self {
            lines,
            scale,
            size: bounds.iter().fold(0.0, |most, each| each.0.max(most)),
            error: bounds.iter().fold(0.0, |most, each| each.1.max(most)),
        }))
    }

    #[inline(always)]
    pub fn round_query<T: Real>(&self, form: Form, vector: &[T]) -> Rounded {
        // It covers underflow, and the rounding of these lines and of the bounds made from them.
        const SLACK: f64 = 2.0;
        let mut values = vec![[0; 2]; vector.len().div_ceil(2)];
        // The true score is rounded too, once for each term that is added to it.
        let drift = (vector.len() + 2) as f64 * 0.501 * f64::from(f32::EPSILON);
        let (scale, offset, doubt) = if form == Form::Dot {
            let scale = (LENGTH / length(vector).max(SHORTEST)).min(PEAK / peak(vector));
            let (size, error) = round(form, vector, scale, &mut values);
            let doubt = error * self.size + (size + error) * self.error + drift * size * self.size;
            (scale * self.scale, 0.0, doubt)
        } else {
            let (size, error) = round(form, vector, self.scale, &mut values);
            let doubt = error + self.error + drift * (size + self.size);
            (self.scale, sum(&values).into(), doubt)
        };
        Rounded {
            values,
            scale,
            offset,
            doubt: doubt + SLACK,
        }
    }
}
