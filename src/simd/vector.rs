//! Vectors with ordinary operators.

use std::ops::{Add, Div, Mul, Sub};

use super::{Real, Simd};

/// The most `f64` lanes that any instruction set has.
pub const MAX_LANES: usize = 8;

#[derive(Clone, Copy)]
pub struct Packed<S: Simd, T: Real> {
    simd: S,
    raw: T::Lanes<S>,
}

pub type Vector<S> = Packed<S, f64>;

macro_rules! operators {
    ($($Trait:ident $method:ident),*) => {$(
        impl<S: Simd, T: Real> $Trait for Packed<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(T::$method(self.simd, self.raw, other.raw))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd, T: Real> Packed<S, T> {
    pub const LANES: usize = size_of::<T::Lanes<S>>() / size_of::<T>();

    #[inline(always)]
    fn with(self, raw: T::Lanes<S>) -> Self {
        Self { raw, ..self }
    }

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self::repeat(simd, T::narrowed(value))
    }

    #[inline(always)]
    pub fn repeat(simd: S, value: T) -> Self {
        let raw = T::splat(simd, value);
        Self { simd, raw }
    }

    /// The vector number `index` of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[T], index: usize) -> Self {
        let lanes = &values[index * Self::LANES..][..Self::LANES];
        let raw = bytemuck::pod_read_unaligned(bytemuck::cast_slice(lanes));
        Self { simd, raw }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [T], index: usize) {
        values[index * Self::LANES..][..Self::LANES].copy_from_slice(self.lanes());
    }

    #[inline(always)]
    pub fn lanes(&self) -> &[T] {
        bytemuck::cast_slice(std::slice::from_ref(&self.raw))
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.raw))
    }

    /// `self + a * b`
    #[inline(always)]
    pub fn add_product(self, a: Self, b: Self) -> Self {
        self.with(T::mul_add(self.simd, a.raw, b.raw, self.raw))
    }

    /// `self - a * b`
    #[inline(always)]
    pub fn sub_product(self, a: Self, b: Self) -> Self {
        self.with(T::negate_mul_add(self.simd, a.raw, b.raw, self.raw))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(T::lesser(self.simd, self.raw, other.raw))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(T::greater(self.simd, self.raw, other.raw))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(T::abs(self.simd, self.raw))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(T::sqrt(self.simd, self.raw))
    }

    #[inline(always)]
    pub fn sum(self) -> T {
        T::sum(self.simd, self.raw)
    }

    #[inline(always)]
    pub fn least(self) -> T {
        T::least(self.simd, self.raw)
    }

    /// In each lane, `yes` if `self < bound`, and else `no`.
    #[inline(always)]
    pub fn if_below(self, bound: Self, yes: Self, no: Self) -> Self {
        self.with(T::if_below(
            self.simd,
            [self.raw, bound.raw],
            yes.raw,
            no.raw,
        ))
    }

    /// Adds 1 to the bits of each lane in which `a` and `b` differ in their sign bits.
    #[inline(always)]
    pub fn tally_sign_change(mut self, a: Self, b: Self) -> Self {
        let differing = self.with(T::xor(self.simd, a.raw, b.raw));
        for (tally, &differing) in self.lanes_mut().iter_mut().zip(differing.lanes()) {
            *tally = tally.plus_sign_bit(differing);
        }
        self
    }

    /// The power of two that scales a positive, normal `self` to between 2 and 4.
    #[inline(always)]
    pub fn inverse_power_of_two(self) -> Self {
        let exponent = Self::splat(self.simd, f64::INFINITY).raw;
        let own = T::and(self.simd, self.raw, exponent);
        self.with(T::xor(self.simd, own, exponent))
    }
}

impl<S: Simd> Vector<S> {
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
    use crate::with_simd;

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
