//! Dot products of bytes, summed in 16 bits.

use std::arch::x86_64::{__m256i, __m512i};

use bytemuck::{Pod, Zeroable, cast};

use super::rounding::{Line, PANEL};
use crate::simd::Simd;
use crate::simd::pulp::x86::{V3, V4};

/// For each query of a group, a bit for each target of a panel whose sum exceeds its bar.
/// `limits` holds what each query's sums start from, and that bar.
#[inline(always)]
pub fn passing<S: Bytes, const ROWS: usize>(
    simd: S,
    group: &[[u32; ROWS]],
    lines: &[Line],
    limits: &[(i16, i16); ROWS],
) -> [u64; ROWS] {
    let lanes = size_of::<S::Words>() / 2;
    let mut words = [0; ROWS];
    for first in (0..PANEL).step_by(2 * lanes) {
        let mut sums = [[S::Words::zeroed(); 2]; ROWS];
        for (sums, &(start, _)) in sums.iter_mut().zip(limits) {
            *sums = [cast(simd.splat_i16s(start)); 2];
        }
        for (line, queries) in lines.iter().zip(group) {
            let targets = bytemuck::cast_slice(&line.0[first..][..2 * lanes]);
            for (sums, &query) in sums.iter_mut().zip(queries) {
                for (sum, &target) in sums.iter_mut().zip(targets) {
                    *sum = simd.add_products(*sum, target, cast(simd.splat_u32s(query)));
                }
            }
        }
        for ((word, sums), &(_, bar)) in words.iter_mut().zip(sums).zip(limits) {
            *word |= simd.exceeding(sums, cast(simd.splat_i16s(bar))) << first;
        }
    }
    words
}

/// The instructions that portable vectors lack.
pub trait Bytes: Simd {
    type Words: Pod;

    /// Adds to each 16-bit sum the products of two unsigned and two signed bytes.
    fn add_products(
        self,
        sums: Self::Words,
        unsigned: Self::Words,
        signed: Self::Words,
    ) -> Self::Words;

    /// A bit for each sum that is above its bar.
    fn exceeding(self, sums: [Self::Words; 2], bars: Self::Words) -> u64;
}

impl Bytes for V3 {
    type Words = __m256i;

    #[inline(always)]
    fn add_products(self, sums: __m256i, unsigned: __m256i, signed: __m256i) -> __m256i {
        let products = self.avx2._mm256_maddubs_epi16(unsigned, signed);
        self.avx2._mm256_add_epi16(sums, products)
    }

    #[inline(always)]
    fn exceeding(self, sums: [__m256i; 2], bars: __m256i) -> u64 {
        let low = self.avx2._mm256_cmpgt_epi16(sums[0], bars);
        let high = self.avx2._mm256_cmpgt_epi16(sums[1], bars);
        // Packing interleaves the halves of the two vectors.
        let bytes = self.avx2._mm256_packs_epi16(low, high);
        let bytes = self.avx2._mm256_permute4x64_epi64::<0b11_01_10_00>(bytes);
        u64::from(self.avx2._mm256_movemask_epi8(bytes) as u32)
    }
}

impl Bytes for V4 {
    type Words = __m512i;

    #[inline(always)]
    fn add_products(self, sums: __m512i, unsigned: __m512i, signed: __m512i) -> __m512i {
        let products = self.avx512bw._mm512_maddubs_epi16(unsigned, signed);
        self.avx512bw._mm512_add_epi16(sums, products)
    }

    #[inline(always)]
    fn exceeding(self, sums: [__m512i; 2], bars: __m512i) -> u64 {
        let low = self.avx512bw._mm512_cmpgt_epi16_mask(sums[0], bars);
        let high = self.avx512bw._mm512_cmpgt_epi16_mask(sums[1], bars);
        u64::from(low) | u64::from(high) << 32
    }
}
