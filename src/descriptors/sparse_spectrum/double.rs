//! Double-double numbers in vector lanes (Dekker, 1971). With u = 2⁻⁵³, the error of each operation
//! is a few u² times the magnitudes of its operands.

use pulp::Simd;

/// The unevaluated sum of `high` and `low`.
#[derive(Clone, Copy)]
pub struct Double<S: Simd> {
    pub high: S::f64s,
    low: S::f64s,
}

impl<S: Simd> Double<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        let (high, low) = (simd.splat_f64s(value), simd.splat_f64s(0.0));
        Self { high, low }
    }

    /// `a - b`, exactly.
    #[inline(always)]
    pub fn difference(simd: S, a: S::f64s, b: S::f64s) -> Self {
        let high = simd.sub_f64s(a, b);
        let b_taken = simd.sub_f64s(a, high);
        let a_left = simd.sub_f64s(a, simd.add_f64s(high, b_taken));
        let low = simd.add_f64s(a_left, simd.sub_f64s(b_taken, b));
        Self { high, low }
    }

    /// Moves all that it can of `low` into `high`, which then has the sign of the whole.
    #[inline(always)]
    fn normalised(self, simd: S) -> Self {
        let high = simd.add_f64s(self.high, self.low);
        let low = simd.sub_f64s(self.low, simd.sub_f64s(high, self.high));
        Self { high, low }
    }

    #[inline(always)]
    pub fn plus(self, simd: S, other: Self) -> Self {
        let mut sum = Self::difference(simd, self.high, simd.neg_f64s(other.high));
        sum.low = simd.add_f64s(sum.low, simd.add_f64s(self.low, other.low));
        sum.normalised(simd)
    }

    #[inline(always)]
    pub fn times(self, simd: S, other: Self) -> Self {
        let high = simd.mul_f64s(self.high, other.high);
        let low = simd.mul_add_f64s(self.high, other.high, simd.neg_f64s(high));
        let low = simd.mul_add_f64s(self.high, other.low, low);
        let low = simd.mul_add_f64s(self.low, other.high, low);
        Self { high, low }
    }

    /// Takes away the dot product of `row` and `other`, as far as the shorter goes.
    #[inline(always)]
    pub fn minus_dot(mut self, simd: S, row: &[Self], other: &[Self]) -> Self {
        for (&a, &b) in row.iter().zip(other) {
            let product = a.times(simd, b);
            let Self { high, low } = Self::difference(simd, self.high, product.high);
            let low = simd.add_f64s(self.low, simd.sub_f64s(low, product.low));
            self = Self { high, low };
        }
        self.normalised(simd)
    }

    /// Takes from each of `sums` the dot product of one column of `rows` with `other`.
    ///
    /// Each `bounds` must be about the sum of the magnitudes of the products, or more. The running
    /// total starts from three times that, so it never doubles or halves, and the change at each
    /// step is an exact difference. That takes half the operations of [`Self::minus_dot`].
    #[inline(always)]
    pub fn minus_dots<const N: usize>(
        simd: S,
        mut sums: [Self; N],
        bounds: [S::f64s; N],
        rows: &[[Self; N]],
        other: &[Self],
    ) -> [Self; N] {
        let mut offsets = bounds;
        for offset in &mut offsets {
            *offset = simd.mul_f64s(*offset, simd.splat_f64s(3.0));
        }
        let (mut highs, mut lows) = (offsets, [simd.splat_f64s(0.0); N]);
        for (row, b) in rows.iter().zip(other) {
            for (index, a) in row.iter().enumerate() {
                let high = simd.negate_mul_add_f64s(a.high, b.high, highs[index]);
                let taken = simd.sub_f64s(highs[index], high);
                let low = simd.negate_mul_add_f64s(a.high, b.high, taken);
                let low = simd.negate_mul_add_f64s(a.high, b.low, low);
                let low = simd.negate_mul_add_f64s(a.low, b.high, low);
                (highs[index], lows[index]) = (high, simd.add_f64s(lows[index], low));
            }
        }
        for (index, sum) in sums.iter_mut().enumerate() {
            let (high, low) = (simd.sub_f64s(highs[index], offsets[index]), lows[index]);
            *sum = sum.plus(simd, Self { high, low });
        }
        sums
    }

    #[inline(always)]
    pub fn reciprocal(self, simd: S) -> Self {
        let one = simd.splat_f64s(1.0);
        let high = simd.div_f64s(one, self.high);
        let residual = simd.negate_mul_add_f64s(self.high, high, one);
        let residual = simd.negate_mul_add_f64s(self.low, high, residual);
        let low = simd.mul_f64s(high, residual);
        Self { high, low }
    }

    /// Rounds away what is below 1e-96. Fill decays towards subnormal numbers, which are slow.
    #[inline(always)]
    pub fn flushed(self, simd: S) -> Self {
        let floor = simd.splat_f64s(1e-80);
        let high = simd.sub_f64s(simd.add_f64s(self.high, floor), floor);
        let low = simd.sub_f64s(simd.add_f64s(self.low, floor), floor);
        Self { high, low }
    }
}
