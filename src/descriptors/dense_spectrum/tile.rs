//! Square blocks of a matrix, and their rows in vector registers.

use bytemuck::{Pod, Zeroable};

use crate::simd::{Simd, Vector};

/// The side of a tile, which is also the width of the band.
pub const SIDE: usize = 8;

/// A row whose squares sum to less than this is already reduced, far below rounding error.
const NEGLIGIBLE: f64 = 1e-40;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Tile(pub [[f64; SIDE]; SIDE]);

// SAFETY: it is an array of floats, whose size is a multiple of its alignment.
unsafe impl Zeroable for Tile {}
unsafe impl Pod for Tile {}

impl Tile {
    pub const ZERO: Self = Self([[0.0; SIDE]; SIDE]);

    #[inline(always)]
    pub fn diagonal(value: f64) -> Self {
        let mut tile = Self::ZERO;
        (0..SIDE).for_each(|at| tile.0[at][at] = value);
        tile
    }

    /// Adds `a b` for each of `factors`, or `aᵀ b` if `TURNED`.
    #[inline(always)]
    pub fn add_products<S: Simd, const TURNED: bool, const N: usize>(
        &mut self,
        simd: S,
        factors: [(&Self, &Self); N],
    ) {
        // Eight vectors of sums keep both multipliers busy, and fit in the registers.
        let rows = Vector::<S>::LANES;
        for first in (0..SIDE).step_by(rows) {
            let mut sums = [Row::splat(simd, 0.0); SIDE];
            for (row, sum) in sums[..rows].iter_mut().enumerate() {
                *sum = Row::load(simd, &self.0[first + row]);
            }
            for (a, b) in factors {
                for inner in 0..SIDE {
                    let b = Row::load(simd, &b.0[inner]);
                    for (row, sum) in sums[..rows].iter_mut().enumerate() {
                        let factor = match TURNED {
                            true => a.0[inner][first + row],
                            false => a.0[first + row][inner],
                        };
                        *sum = sum.add_multiple(factor, b);
                    }
                }
            }
            for (row, sum) in sums[..rows].iter().enumerate() {
                sum.store(&mut self.0[first + row]);
            }
        }
    }
}

/// [`SIDE`] numbers. Only the vectors that hold them are used, and the compiler drops the others.
#[derive(Clone, Copy)]
pub struct Row<S: Simd> {
    simd: S,
    vectors: [Vector<S>; SIDE],
}

impl<S: Simd> Row<S> {
    const USED: usize = SIDE / Vector::<S>::LANES;

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        let vectors = [Vector::splat(simd, value); SIDE];
        Self { simd, vectors }
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[f64]) -> Self {
        let mut row = Self::splat(simd, 0.0);
        for at in 0..Self::USED {
            row.vectors[at] = Vector::load(simd, values, at);
        }
        row
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f64]) {
        for at in 0..Self::USED {
            self.vectors[at].store(values, at);
        }
    }

    #[inline(always)]
    pub fn to_array(self) -> [f64; SIDE] {
        let mut values = [0.0; SIDE];
        self.store(&mut values);
        values
    }

    /// `self + a * b`, entry by entry.
    #[inline(always)]
    pub fn add_product(mut self, a: Self, b: Self) -> Self {
        for at in 0..Self::USED {
            self.vectors[at] = self.vectors[at].add_product(a.vectors[at], b.vectors[at]);
        }
        self
    }

    #[inline(always)]
    pub fn add_multiple(self, factor: f64, other: Self) -> Self {
        self.add_product(Self::splat(self.simd, factor), other)
    }

    #[inline(always)]
    pub fn times(self, factor: f64) -> Self {
        Self::splat(self.simd, 0.0).add_multiple(factor, self)
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let mut sum = self.vectors[0];
        for at in 1..Self::USED {
            sum = sum + self.vectors[at];
        }
        sum.sum()
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f64 {
        let mut sum = self.vectors[0] * other.vectors[0];
        for at in 1..Self::USED {
            sum = sum.add_product(self.vectors[at], other.vectors[at]);
        }
        sum.sum()
    }
}

/// `I - u uᵀ` with `u = scale (x + norm e)` takes a vector `x` to `-norm e`.
pub struct Reflection {
    pub norm: f64,
    pub scale: f64,
}

impl Reflection {
    /// From the squared length of `x`, and its `entry` along `e`.
    #[inline(always)]
    pub fn new(squares: f64, entry: f64) -> Self {
        let norm = squares.sqrt().copysign(entry);
        let scale = match squares < NEGLIGIBLE {
            true => 0.0,
            false => (squares + norm * entry).sqrt().recip(),
        };
        Self { norm, scale }
    }
}
