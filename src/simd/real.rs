//! Single and double precision behind one name.

use bytemuck::Pod;

use super::Simd;

/// Declares each instruction once, with its names for `f32` and for `f64`.
macro_rules! instructions {
    ($($name:ident($($argument:ident: $input:ty),*) -> $output:ty = $single:ident, $double:ident;)*) => {
        pub trait Real: Pod + PartialOrd + Into<f64> + Send + Sync {
            type Lanes<S: Simd>: Pod;

            fn narrowed(value: f64) -> Self;
            /// Adds the sign bit of `other` to these bits.
            fn plus_sign_bit(self, other: Self) -> Self;
            fn low_bits(self) -> u32;
            fn if_below<S: Simd>(
                simd: S,
                compared: [Self::Lanes<S>; 2],
                yes: Self::Lanes<S>,
                no: Self::Lanes<S>,
            ) -> Self::Lanes<S>;
            $(fn $name<S: Simd>(simd: S, $($argument: $input),*) -> $output;)*
        }

        impl Real for f32 {
            scalars!(f32s, less_than_f32s, select_f32s);
            $(
                #[inline(always)]
                fn $name<S: Simd>(simd: S, $($argument: $input),*) -> $output {
                    simd.$single($($argument),*)
                }
            )*
        }

        impl Real for f64 {
            scalars!(f64s, less_than_f64s, select_f64s);
            $(
                #[inline(always)]
                fn $name<S: Simd>(simd: S, $($argument: $input),*) -> $output {
                    simd.$double($($argument),*)
                }
            )*
        }
    };
}

macro_rules! scalars {
    ($lanes:ident, $less_than:ident, $select:ident) => {
        type Lanes<S: Simd> = S::$lanes;

        #[inline(always)]
        fn narrowed(value: f64) -> Self {
            value as Self
        }

        #[inline(always)]
        fn plus_sign_bit(self, other: Self) -> Self {
            Self::from_bits(self.to_bits() + (other.to_bits() >> (8 * size_of::<Self>() - 1)))
        }

        #[inline(always)]
        fn low_bits(self) -> u32 {
            self.to_bits() as _
        }

        #[inline(always)]
        fn if_below<S: Simd>(
            simd: S,
            [value, bound]: [S::$lanes; 2],
            yes: S::$lanes,
            no: S::$lanes,
        ) -> S::$lanes {
            simd.$select(simd.$less_than(value, bound), yes, no)
        }
    };
}

type V<S, T> = <T as Real>::Lanes<S>;

// `fused_mul_add` rounds once with every instruction set; `mul_add` only where that is quick.
instructions! {
    splat(value: Self) -> V<S, Self> = splat_f32s, splat_f64s;
    add(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = add_f32s, add_f64s;
    sub(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = sub_f32s, sub_f64s;
    mul(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = mul_f32s, mul_f64s;
    div(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = div_f32s, div_f64s;
    lesser(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = min_f32s, min_f64s;
    greater(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = max_f32s, max_f64s;
    and(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = and_f32s, and_f64s;
    xor(a: V<S, Self>, b: V<S, Self>) -> V<S, Self> = xor_f32s, xor_f64s;
    abs(a: V<S, Self>) -> V<S, Self> = abs_f32s, abs_f64s;
    sqrt(a: V<S, Self>) -> V<S, Self> = sqrt_f32s, sqrt_f64s;
    sum(a: V<S, Self>) -> Self = reduce_sum_f32s, reduce_sum_f64s;
    least(a: V<S, Self>) -> Self = reduce_min_f32s, reduce_min_f64s;
    mul_add(a: V<S, Self>, b: V<S, Self>, c: V<S, Self>) -> V<S, Self>
        = mul_add_e_f32s, mul_add_e_f64s;
    fused_mul_add(a: V<S, Self>, b: V<S, Self>, c: V<S, Self>) -> V<S, Self>
        = mul_add_f32s, mul_add_f64s;
    negate_mul_add(a: V<S, Self>, b: V<S, Self>, c: V<S, Self>) -> V<S, Self>
        = negate_mul_add_e_f32s, negate_mul_add_e_f64s;
}
