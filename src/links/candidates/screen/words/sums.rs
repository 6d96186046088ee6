//! Dot products and Manhattan distances of 16-bit vectors, summed in 32 bits.

use std::arch::x86_64::{__m256i, __m512i};

use bytemuck::{Pod, Zeroable, cast, cast_slice};

use crate::simd::Simd;
use crate::simd::pulp::x86::{V3, V4};

/// The targets in a panel, and the queries that meet it together.
pub const PANEL: usize = 32;
pub const GROUP: usize = 4;

/// Two dimensions of each target of a panel.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Line(pub [[i16; 2]; PANEL]);

// SAFETY: it is an array of integers, whose size is a multiple of its alignment.
unsafe impl Zeroable for Line {}

/// One row of `sums` for each query of a group.
///
/// They are `Σ q t`, or if `MANHATTAN` the `Σ 2 min(q, t) - t` that is `Σ q - |q - t|`. A panel's
/// first line holds what its sums start from.
#[inline(always)]
pub fn fill<S: Words, const MANHATTAN: bool>(
    simd: S,
    group: &[[[i16; 2]; GROUP]],
    lines: &[Line],
    sums: &mut [i32],
) {
    let (lanes, width) = (size_of::<S::Lanes>() / 4, sums.len() / GROUP);
    // Hidden from the compiler, which would replace the product with slower shifts.
    let twos = cast(simd.splat_i16s(std::hint::black_box(2)));
    for (index, panel) in lines.chunks_exact(group.len() + 1).enumerate() {
        for first in (0..PANEL).step_by(2 * lanes) {
            let mut totals = [halves::<S>(&panel[0], first); GROUP];
            for (line, queries) in panel[1..].iter().zip(group) {
                let targets = halves::<S>(line, first);
                for (totals, &query) in totals.iter_mut().zip(queries) {
                    let query = cast(simd.splat_u32s(cast(query)));
                    for (total, target) in totals.iter_mut().zip(targets) {
                        *total = match MANHATTAN {
                            true => simd.add_products(*total, simd.least(query, target), twos),
                            false => simd.add_products(*total, query, target),
                        };
                    }
                }
            }
            for (row, totals) in totals.iter().enumerate() {
                let slots = &mut sums[row * width + index * PANEL + first..][..2 * lanes];
                slots.copy_from_slice(cast_slice(totals));
            }
        }
    }
}

#[inline(always)]
fn halves<S: Words>(line: &Line, first: usize) -> [S::Lanes; 2] {
    let bytes: &[u8] = cast_slice(&line.0[first..]);
    bytemuck::pod_read_unaligned(&bytes[..2 * size_of::<S::Lanes>()])
}

/// The instructions that portable vectors lack.
pub trait Words: Simd {
    type Lanes: Pod;

    /// Adds to each 32-bit sum two products of 16-bit numbers.
    fn add_products(self, sums: Self::Lanes, a: Self::Lanes, b: Self::Lanes) -> Self::Lanes;

    fn least(self, a: Self::Lanes, b: Self::Lanes) -> Self::Lanes;
}

impl Words for V3 {
    type Lanes = __m256i;

    #[inline(always)]
    fn add_products(self, sums: __m256i, a: __m256i, b: __m256i) -> __m256i {
        let products = self.avx2._mm256_madd_epi16(a, b);
        self.avx2._mm256_add_epi32(sums, products)
    }

    #[inline(always)]
    fn least(self, a: __m256i, b: __m256i) -> __m256i {
        self.avx2._mm256_min_epi16(a, b)
    }
}

impl Words for V4 {
    type Lanes = __m512i;

    #[inline(always)]
    fn add_products(self, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
        let products = self.avx512bw._mm512_madd_epi16(a, b);
        self.avx512f._mm512_add_epi32(sums, products)
    }

    #[inline(always)]
    fn least(self, a: __m512i, b: __m512i) -> __m512i {
        self.avx512bw._mm512_min_epi16(a, b)
    }
}
