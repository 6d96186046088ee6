//! Single and double precision behind one name, alone or in vectors.

use bytemuck::Pod;

use crate::simd::Simd;

/// Each operation but `total` rounds once, so its result is the same with every instruction set.
pub trait Real: Pod + PartialOrd + Into<f64> + Send + Sync {
    type Lanes<S: Simd>: Pod;

    fn narrowed(value: f64) -> Self;
    fn splat<S: Simd>(self, simd: S) -> Self::Lanes<S>;
    fn sub<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;
    fn abs<S: Simd>(simd: S, a: Self::Lanes<S>) -> Self::Lanes<S>;
    fn total<S: Simd>(simd: S, a: Self::Lanes<S>) -> Self;
    /// `sum + a * b`
    fn add_product<S: Simd>(
        simd: S,
        sum: Self::Lanes<S>,
        a: Self::Lanes<S>,
        b: Self::Lanes<S>,
    ) -> Self::Lanes<S>;
}

macro_rules! real {
    ($type:ty, $lanes:ident, $splat:ident, $sub:ident, $abs:ident, $total:ident, $mul_add:ident) => {
        impl Real for $type {
            type Lanes<S: Simd> = S::$lanes;

            #[inline(always)]
            fn narrowed(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> S::$lanes {
                simd.$splat(self)
            }

            #[inline(always)]
            fn sub<S: Simd>(simd: S, a: S::$lanes, b: S::$lanes) -> S::$lanes {
                simd.$sub(a, b)
            }

            #[inline(always)]
            fn abs<S: Simd>(simd: S, a: S::$lanes) -> S::$lanes {
                simd.$abs(a)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, a: S::$lanes) -> Self {
                simd.$total(a)
            }

            #[inline(always)]
            fn add_product<S: Simd>(
                simd: S,
                sum: S::$lanes,
                a: S::$lanes,
                b: S::$lanes,
            ) -> S::$lanes {
                simd.$mul_add(a, b, sum)
            }
        }
    };
}
real!(
    f32,
    f32s,
    splat_f32s,
    sub_f32s,
    abs_f32s,
    reduce_sum_f32s,
    mul_add_f32s
);
real!(
    f64,
    f64s,
    splat_f64s,
    sub_f64s,
    abs_f64s,
    reduce_sum_f64s,
    mul_add_f64s
);
