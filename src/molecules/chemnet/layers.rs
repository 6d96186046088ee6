//! Convolutions and LSTMs in single precision, with one molecule in each vector lane.
//!
//! Lanes never meet and all get the same instructions, so no molecule depends on its batch.

use bytemuck::Zeroable;

use crate::error::Result;
use crate::runtime::Job;
use crate::simd::{Simd, compiled_for, prefetch};
use crate::work;

const VECTORS: usize = 2;
/// The rows of weights that are multiplied together. Their sums fill 24 of 32 registers.
const PANEL: usize = 12;

/// The weights outgrow a core's own caches, so they are asked for this many bytes early.
const AHEAD: usize = 2048;

type Sums<S> = [Lanes<S>; PANEL];

/// One number for each molecule of a batch.
pub type Lanes<S> = [<S as Simd>::f32s; VECTORS];

pub const fn batch_size<S: Simd>() -> usize {
    VECTORS * S::F32_LANES
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    [simd.splat_f32s(value); VECTORS]
}

/// A sequence of zeros. That of a very long string takes long enough to heed Ctrl-C.
pub fn zeros<S: Simd>(positions: usize, width: usize, job: &Job) -> Result<Vec<Lanes<S>>> {
    let mut zeros = Vec::new();
    work::reserve(&mut zeros, positions * width)?;
    for _ in 0..positions {
        job.check()?;
        zeros.resize(zeros.len() + width, Lanes::<S>::zeroed());
    }
    Ok(zeros)
}

pub fn lane<S: Simd>(lanes: &Lanes<S>, molecule: usize) -> f32 {
    bytemuck::cast_slice(lanes)[molecule]
}

/// Weights in the order in which a product reads them. Rows of zeros fill the last panel.
///
/// A panel is taken `ROWS` at a time: whole, or in halves where there are only 16 registers.
struct Matrix<const ROWS: usize> {
    values: Vec<[f32; ROWS]>,
    columns: usize,
}

impl<const ROWS: usize> Matrix<ROWS> {
    fn new(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f32) -> Self {
        let padded = |row, column| if row < rows { entry(row, column) } else { 0.0 };
        let mut values = Vec::new();
        for first in (0..rows.next_multiple_of(PANEL)).step_by(ROWS) {
            let strip = |column| std::array::from_fn(|row| padded(first + row, column));
            values.extend((0..columns).map(strip));
        }
        Self { values, columns }
    }

    /// Adds one panel times `input`. Columns past the end of `input` count as zeros.
    #[inline(always)]
    fn add_product<S: Simd>(&self, simd: S, panel: usize, input: &[Lanes<S>], sums: &mut Sums<S>) {
        let parts = sums.as_chunks_mut::<ROWS>().0;
        for (part, stored) in (panel * PANEL / ROWS..).zip(parts) {
            let strips = &self.values[part * self.columns..][..self.columns];
            let mut sums = *stored;
            for (strip, &input) in strips.iter().zip(input) {
                prefetch(strip.as_ptr().wrapping_byte_add(AHEAD));
                for (sums, &weight) in sums.iter_mut().zip(strip) {
                    let weight = simd.splat_f32s(weight);
                    for (sum, input) in sums.iter_mut().zip(input) {
                        *sum = simd.mul_add_e_f32s(weight, input, *sum);
                    }
                }
            }
            *stored = sums;
        }
    }
}

/// The positions that a convolution sees at once.
pub const WINDOW: usize = 4;

/// A convolution with a stride of two and no bias, followed by SELU.
pub struct Convolution<const ROWS: usize> {
    weights: Matrix<ROWS>,
    inputs: usize,
    pub outputs: usize,
}

impl<const ROWS: usize> Convolution<ROWS> {
    /// `weights` are indexed by output, input and position.
    pub fn new(weights: &[f32], inputs: usize) -> Self {
        let columns = WINDOW * inputs;
        let outputs = weights.len() / columns;
        let entry =
            |row, column| weights[row * columns + column % inputs * WINDOW + column / inputs];
        Self {
            weights: Matrix::new(outputs, columns, entry),
            inputs,
            outputs,
        }
    }

    /// The outputs for a sequence of `length` positions, of which `input` holds the first few.
    ///
    /// Both start with one position of zeros, and both leave out the zeros at their ends.
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        input: &[Lanes<S>],
        length: usize,
        job: &Job,
    ) -> Result<Vec<Lanes<S>>> {
        let positions = (input.len() / self.inputs).min(length).div_ceil(2);
        let mut output = zeros::<S>(1 + positions, self.outputs, job)?;
        let windows = output[self.outputs..].chunks_mut(self.outputs);
        compiled_for(
            simd,
            #[inline(always)]
            || {
                for (position, output) in windows.enumerate() {
                    job.check()?;
                    let window = &input[2 * position * self.inputs..];
                    for (panel, output) in output.chunks_mut(PANEL).enumerate() {
                        let mut sums = Sums::<S>::zeroed();
                        self.weights.add_product(simd, panel, window, &mut sums);
                        output.copy_from_slice(&sums[..output.len()]);
                        for value in output.as_flattened_mut() {
                            *value = selu(simd, *value);
                        }
                    }
                }
                Ok(())
            },
        )?;
        Ok(output)
    }
}

/// An LSTM's weights as torch stores them: all input gates, then forget, cell and output gates.
#[derive(Clone, Copy)]
pub struct LstmWeights<'a> {
    pub input: &'a [f32],
    pub recurrent: &'a [f32],
    pub bias: &'a [f32],
}

/// The four gates of a unit are neighbouring rows, so they are finished together.
pub struct Lstm<const ROWS: usize> {
    input: Matrix<ROWS>,
    recurrent: Matrix<ROWS>,
    pub bias: Vec<f32>,
    pub units: usize,
}

pub struct State<S: Simd> {
    pub hidden: Vec<Lanes<S>>,
    pub cells: Vec<Lanes<S>>,
    spare: Vec<Lanes<S>>,
}

impl<S: Simd> State<S> {
    /// All zeros. `hidden` stays empty until the first step, which so needs no recurrent product.
    pub fn new(units: usize) -> Self {
        Self {
            hidden: Vec::new(),
            cells: vec![Lanes::<S>::zeroed(); units],
            spare: Vec::new(),
        }
    }
}

impl<const ROWS: usize> Lstm<ROWS> {
    pub fn new(weights: LstmWeights) -> Self {
        let rows = weights.bias.len();
        let units = rows / 4;
        let stored = |row: usize| row % 4 * units + row / 4;
        let matrix = |values: &[f32]| {
            let columns = values.len() / rows;
            Matrix::new(rows, columns, |row, column| {
                values[stored(row) * columns + column]
            })
        };
        Self {
            input: matrix(weights.input),
            recurrent: matrix(weights.recurrent),
            bias: (0..rows).map(|row| weights.bias[stored(row)]).collect(),
            units,
        }
    }

    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, panel: usize, bias: &[f32], input: &[Lanes<S>]) -> Sums<S> {
        let mut sums = Sums::<S>::zeroed();
        for (sum, &bias) in sums.iter_mut().zip(&bias[panel * PANEL..]) {
            *sum = splat(simd, bias);
        }
        self.input.add_product(simd, panel, input, &mut sums);
        sums
    }

    /// The bias with which a step on no input has the very result of a step on `input`,
    /// whose lanes must be equal.
    pub fn bias_for<S: Simd>(&self, simd: S, input: &[Lanes<S>], bias: &mut [f32]) {
        compiled_for(
            simd,
            #[inline(always)]
            || {
                for (panel, bias) in bias.chunks_mut(PANEL).enumerate() {
                    let sums = self.start(simd, panel, &self.bias, input);
                    for (bias, sum) in bias.iter_mut().zip(&sums) {
                        *bias = lane::<S>(sum, 0);
                    }
                }
            },
        );
    }

    pub fn step<S: Simd>(&self, simd: S, bias: &[f32], input: &[Lanes<S>], state: &mut State<S>) {
        std::mem::swap(&mut state.hidden, &mut state.spare);
        state.hidden.resize(self.units, Lanes::<S>::zeroed());
        let previous = state.spare.as_slice();
        let (hidden, cells) = (&mut state.hidden, &mut state.cells);
        let panels = hidden
            .chunks_mut(PANEL / 4)
            .zip(cells.chunks_mut(PANEL / 4));
        compiled_for(
            simd,
            #[inline(always)]
            || {
                for (panel, (hidden, cells)) in panels.enumerate() {
                    let mut sums = self.start(simd, panel, bias, input);
                    self.recurrent.add_product(simd, panel, previous, &mut sums);
                    let units = hidden.iter_mut().zip(cells);
                    for ((hidden, cells), gates) in units.zip(sums.as_chunks::<4>().0) {
                        *hidden = update(simd, gates, cells);
                    }
                }
            },
        );
    }
}

/// Moves one unit's cells on, and returns its outputs.
#[inline(always)]
fn update<S: Simd>(simd: S, gates: &[Lanes<S>; 4], cells: &mut Lanes<S>) -> Lanes<S> {
    let [input, forget, candidate, mut output] = *gates;
    for (index, cell) in cells.iter_mut().enumerate() {
        let kept = gated(simd, *cell, forget[index]);
        let added = gated(simd, tanh(simd, candidate[index]), input[index]);
        *cell = simd.add_f32s(kept, added);
    }
    for (output, &cell) in output.iter_mut().zip(&*cells) {
        *output = gated(simd, tanh(simd, cell), *output);
    }
    output
}

/// `value` times the logistic function of `gate`.
#[inline(always)]
fn gated<S: Simd>(simd: S, value: S::f32s, gate: S::f32s) -> S::f32s {
    let rise = exp_m1(simd, simd.neg_f32s(gate));
    simd.div_f32s(value, simd.add_f32s(rise, simd.splat_f32s(2.0)))
}

#[inline(always)]
fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let rise = exp_m1(simd, simd.add_f32s(x, x));
    simd.div_f32s(rise, simd.add_f32s(rise, simd.splat_f32s(2.0)))
}

#[inline(always)]
fn selu<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const SCALE: f32 = 1.050_701;
    const ALPHA: f32 = 1.673_263_2;
    let zero = simd.splat_f32s(0.0);
    let below = exp_m1(simd, simd.min_f32s(x, zero));
    let both = simd.mul_add_e_f32s(simd.splat_f32s(ALPHA), below, simd.max_f32s(x, zero));
    simd.mul_f32s(simd.splat_f32s(SCALE), both)
}

/// eˣ - 1, with `x` held within ±30: every caller is flat by then, and subnormals would be slow.
#[inline(always)]
fn exp_m1<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // Adding this rounds to a whole number and leaves its biased exponent in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32 + 127.0;
    // The first part has so few digits that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    const FACTORIALS: [f32; 6] = [720.0, 120.0, 24.0, 6.0, 2.0, 1.0];
    let x = simd.min_f32s(
        simd.max_f32s(x, simd.splat_f32s(-30.0)),
        simd.splat_f32s(30.0),
    );
    let rounder = simd.splat_f32s(ROUNDER);
    let rounded = simd.mul_add_e_f32s(x, simd.splat_f32s(std::f32::consts::LOG2_E), rounder);
    let whole = simd.sub_f32s(rounded, rounder);
    let mut rest = x;
    for part in LN_2 {
        rest = simd.mul_add_e_f32s(whole, simd.splat_f32s(-part), rest);
    }
    let mut series = simd.splat_f32s(1.0 / 5040.0);
    for factorial in FACTORIALS {
        series = simd.mul_add_e_f32s(series, rest, simd.splat_f32s(1.0 / factorial));
    }
    let exponent =
        simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded), simd.splat_u32s(23));
    let scale = simd.transmute_f32s_u32s(exponent);
    let offset = simd.sub_f32s(scale, simd.splat_f32s(1.0));
    simd.mul_add_e_f32s(simd.mul_f32s(series, rest), scale, offset)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::with_simd;

    proptest::proptest! {
        #[test]
        fn exp_m1_matches_the_standard_library(x in -30.0..30.0f32, shrink in 0..20i32) {
            let x = x / 2f32.powi(shrink);
            let value = with_simd!(simd => simd.reduce_max_f32s(exp_m1(simd, simd.splat_f32s(x))));
            let exact = f64::from(x).exp_m1();
            assert!((f64::from(value) - exact).abs() <= 3e-7 * exact.abs());
        }
    }
}
