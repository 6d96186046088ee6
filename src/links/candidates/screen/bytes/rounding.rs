//! Vectors rounded to 8 bits, with a bound on what that moves them by.

use crate::error::Result;
use crate::links::candidates::Real;
use crate::links::candidates::screen::{LONGEST, SHORTEST, length, peak};
use crate::links::candidates::vectors::Vectors;
use crate::links::sort;
use crate::runtime::Job;
use crate::{with_simd, work};

/// The targets in a panel, which one word of bits stands for.
pub const PANEL: usize = 64;
/// The most panels in a tile. They share a scale, and stay in the first cache.
pub const TILE: usize = 6;
/// The product of two vectors of this length fits in 16 bits, and so the sums may wrap on the way.
const LENGTH: f64 = 181.0;

/// How some vectors were rounded: each was multiplied by `scale`, and then moved by at most `error`.
#[derive(Clone, Copy)]
pub struct Rounding {
    pub scale: f64,
    pub error: f64,
    /// The greatest length, before and after the scaling.
    pub longest: f64,
    pub length: f64,
}

impl Rounding {
    /// For vectors up to a `length` and with entries up to a `peak`, which may become `limit`.
    pub fn new(dimensions: usize, length: f64, peak: f64, limit: f64) -> Self {
        let room = LENGTH - 0.5 * (dimensions as f64).sqrt();
        let scale = (room / length.max(SHORTEST)).min(limit / peak);
        Self {
            scale,
            error: 0.0,
            longest: length,
            length: length * scale,
        }
    }

    #[inline(always)]
    pub fn round<T: Real>(&mut self, vector: &[T], mut put: impl FnMut(usize, i8)) {
        let mut squares = 0.0;
        for (at, &value) in vector.iter().enumerate() {
            let scaled = value.into() * self.scale;
            let whole = scaled.round_ties_even();
            squares += (scaled - whole).powi(2);
            put(at, whole as i8);
        }
        self.error = self.error.max(squares.sqrt());
    }
}

/// Two dimensions of each target of a panel, plus 128.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line(pub [[u8; 2]; PANEL]);

pub struct Tile {
    pub targets: Vec<u32>,
    pub lines: Vec<Line>,
    pub rounding: Rounding,
}

/// The rounded targets, unless one is too long or not finite.
pub fn tiles<T: Real>(job: &Job, vectors: &Vectors<T>) -> Result<Option<Vec<Tile>>> {
    let (count, dimensions) = (vectors.target_count(), vectors.dimensions);
    let lengths = work::tabulate(job, count, |target| length(vectors.target(target)))?;
    if !lengths.iter().all(|&length| length <= LONGEST) {
        return Ok(None);
    }
    let falling =
        |target: usize| u64::from(!(lengths[target] as f32).to_bits()) << 32 | target as u64;
    let order = sort::sorted(job, count, sort::each(falling), |key| key as u32)?;
    // The first tiles are small, since most of their targets pass while the floors are low.
    let (mut pieces, mut rest) = (Vec::new(), order.as_slice());
    while !rest.is_empty() {
        let panels = ((count - rest.len()) / PANEL / 4).clamp(1, TILE);
        pieces.extend(rest.split_off(..rest.len().min(panels * PANEL)));
    }
    let tiles = work::map(job, pieces.into_iter(), |_, targets| {
        let (mut longest, mut highest) = (0.0f64, 0.0f64);
        for target in targets.iter().map(|&target| target as usize) {
            longest = longest.max(lengths[target]);
            highest = highest.max(peak(vectors.target(target)));
        }
        let mut rounding = Rounding::new(dimensions, longest, highest, 127.0);
        let steps = dimensions.div_ceil(2);
        let mut lines = vec![Line([[128; 2]; PANEL]); targets.len().div_ceil(PANEL) * steps];
        with_simd!(_simd => for (index, &target) in targets.iter().enumerate() {
            rounding.round(vectors.target(target as usize), |at, value| {
                lines[index / PANEL * steps + at / 2].0[index % PANEL][at % 2] = value as u8 ^ 128;
            });
        });
        Ok(Tile {
            targets: targets.to_vec(),
            lines,
            rounding,
        })
    })?;
    Ok(Some(tiles))
}
