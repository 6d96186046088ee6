//! Vectors of `f64` with ordinary operators, for the instruction set that is chosen at run time.

use std::ops::{Add, Div, Mul, Sub};
use std::sync::OnceLock;

pub use pulp::{self, Arch, Simd};

/// The best instruction set of this processor.
///
/// `GRAPHGAUGE_SIMD=avx2` or `=scalar` lowers it, so that one machine can test every path.
pub fn arch() -> Arch {
    static ARCH: OnceLock<Arch> = OnceLock::new();
    *ARCH.get_or_init(|| match std::env::var("GRAPHGAUGE_SIMD").as_deref() {
        Ok("scalar") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    })
}

/// Compiles `body` once for each instruction set and runs the best one.
/// Whatever it calls must be `#[inline(always)]` to share that instruction set.
#[macro_export]
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {{
        use $crate::simd::{Arch, compiled_for, pulp};
        match $crate::simd::arch() {
            #[cfg(target_arch = "x86_64")]
            Arch::V4($simd) => compiled_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Arch::V3($simd) => compiled_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Arch::Neon($simd) => compiled_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = pulp::Scalar::new();
                compiled_for(
                    $simd,
                    #[inline(always)]
                    || $body,
                )
            }
        }
    }};
}

/// Runs `body` with the instructions of `simd` enabled.
///
/// The `FnOnce` bound matters: any other closure is called through a shim that may not be inlined,
/// and then every vector instruction becomes a function call.
#[inline(always)]
pub fn compiled_for<S: Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    simd.vectorize(body)
}

/// Asks for the memory at `address`, which need not be valid, to be brought into the cache.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The most lanes that any instruction set has.
pub const MAX_LANES: usize = 8;

#[derive(Clone, Copy)]
pub struct Vector<S: Simd> {
    simd: S,
    raw: S::f64s,
}

macro_rules! operators {
    ($($Trait:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd> $Trait for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$instruction(self.raw, other.raw))
            }
        }
    )*};
}
operators!(Add add add_f64s, Sub sub sub_f64s, Mul mul mul_f64s, Div div div_f64s);

impl<S: Simd> Vector<S> {
    pub const LANES: usize = S::F64_LANES;

    #[inline(always)]
    fn with(self, raw: S::f64s) -> Self {
        Self { raw, ..self }
    }

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        let raw = simd.splat_f64s(value);
        Self { simd, raw }
    }

    /// The vector number `index` of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64], index: usize) -> Self {
        let lanes = &values[index * Self::LANES..][..Self::LANES];
        let raw = bytemuck::pod_read_unaligned(bytemuck::cast_slice(lanes));
        Self { simd, raw }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f64], index: usize) {
        values[index * Self::LANES..][..Self::LANES].copy_from_slice(self.lanes());
    }

    #[inline(always)]
    pub fn lanes(&self) -> &[f64] {
        bytemuck::cast_slice(std::slice::from_ref(&self.raw))
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.raw))
    }

    /// `self + a * b`
    #[inline(always)]
    pub fn add_product(self, a: Self, b: Self) -> Self {
        self.with(self.simd.mul_add_e_f64s(a.raw, b.raw, self.raw))
    }

    /// `self - a * b`
    #[inline(always)]
    pub fn sub_product(self, a: Self, b: Self) -> Self {
        self.with(self.simd.negate_mul_add_e_f64s(a.raw, b.raw, self.raw))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(self.simd.min_f64s(self.raw, other.raw))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(self.simd.max_f64s(self.raw, other.raw))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(self.simd.abs_f64s(self.raw))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.simd.sqrt_f64s(self.raw))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.simd.reduce_sum_f64s(self.raw)
    }

    #[inline(always)]
    pub fn least(self) -> f64 {
        self.simd.reduce_min_f64s(self.raw)
    }

    /// In each lane, `yes` if `self < bound`, and else `no`.
    #[inline(always)]
    pub fn if_below(self, bound: Self, yes: Self, no: Self) -> Self {
        let below = self.simd.less_than_f64s(self.raw, bound.raw);
        self.with(self.simd.select_f64s(below, yes.raw, no.raw))
    }

    /// Adds 1 to the bits of each lane in which `a` and `b` differ in their sign bits.
    #[inline(always)]
    pub fn tally_sign_change(mut self, a: Self, b: Self) -> Self {
        let differing = self.with(self.simd.xor_f64s(a.raw, b.raw));
        for (tally, differing) in self.lanes_mut().iter_mut().zip(differing.lanes()) {
            *tally = f64::from_bits(tally.to_bits() + (differing.to_bits() >> 63));
        }
        self
    }

    /// The power of two that scales a positive, normal `self` to between 2 and 4.
    #[inline(always)]
    pub fn inverse_power_of_two(self) -> Self {
        let exponent = self.simd.splat_f64s(f64::INFINITY);
        self.with(self.simd.and_f64s(self.simd.not_f64s(self.raw), exponent))
    }

    /// 2 to the power of `self`, which must not be positive, within two units in the last place.
    #[inline(always)]
    pub fn exp2(self) -> Self {
        // Adding this rounds to a whole number and leaves its biased exponent in the low bits.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64 + 1023.0;
        // A Chebyshev fit of 2^f on [-1/2, 1/2], highest power first, that is exact at 0.
        const POLYNOMIAL: [f64; 12] = [
            4.4549605981865186e-10,
            7.072585949269223e-09,
            1.0178062445845774e-07,
            1.321544258792169e-06,
            1.525273382983612e-05,
            0.0001540353044173605,
            0.0013333558146416936,
            0.009618129107606888,
            0.0555041086648216,
            0.24022650695910097,
            std::f64::consts::LN_2,
            1.0,
        ];
        let power = self.max(Self::splat(self.simd, -1023.0));
        let rounder = Self::splat(self.simd, ROUNDER);
        let mut whole = power + rounder;
        let fraction = power - (whole - rounder);
        let mut value = Self::splat(self.simd, POLYNOMIAL[0]);
        for coefficient in &POLYNOMIAL[1..] {
            value = Self::splat(self.simd, *coefficient).add_product(value, fraction);
        }
        for lane in whole.lanes_mut() {
            *lane = f64::from_bits(lane.to_bits() << 52);
        }
        value * whole
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn exp2_matches_the_standard_library(power in -1000.0..0.0f64, shrink in 0..40i32) {
            let power = power / 2f64.powi(shrink);
            let value = with_simd!(simd => Vector::splat(simd, power).exp2().least());
            assert!((value / power.exp2() - 1.0).abs() <= 2.0 * f64::EPSILON);
        }
    }

    #[test]
    fn exp2_is_exact_at_both_ends() {
        for (power, expected) in [(0.0, 1.0), (-5000.0, 0.0), (f64::NEG_INFINITY, 0.0)] {
            let value = with_simd!(simd => Vector::splat(simd, power).exp2().least());
            assert_eq!(value, expected);
        }
    }
}
