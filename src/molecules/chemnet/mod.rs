//! ChemNet's activations: two strided convolutions, then two LSTMs that each reverse their input.
//!
//! The first LSTM so reads the padding before the molecule, and what it makes of the padding is
//! the same for all. That is computed once, with its product by the second LSTM's input weights.

mod layers;
mod tokens;

use std::sync::Mutex;

pub use layers::LstmWeights;
use layers::{Convolution, Lanes, Lstm, State, WINDOW, batch_size, lane, splat, zeros};
pub use tokens::Convention;
use tokens::{CHANNELS, Input};

use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::simd::Simd;
use crate::{refuse, with_simd, work};

#[derive(Clone, Copy)]
pub struct Weights<'a> {
    pub convolutions: [&'a [f32]; 2],
    pub lstms: [LstmWeights<'a>; 2],
}

impl Weights<'_> {
    /// Whether each layer takes what the one before it gives.
    fn fit(&self) -> bool {
        let mut width = CHANNELS;
        for weights in self.convolutions {
            let columns = WINDOW * width;
            width = weights.len() / columns;
            if width == 0 || weights.len() != width * columns {
                return false;
            }
        }
        self.lstms.iter().all(|lstm| {
            let units = lstm.bias.len() / 4;
            let inputs = std::mem::replace(&mut width, units);
            let sizes = [lstm.bias.len(), lstm.input.len(), lstm.recurrent.len()];
            units > 0 && sizes == [1, inputs, units].map(|columns| 4 * units * columns)
        })
    }
}

/// The last outputs of the second LSTM for each string.
pub fn activations(
    weights: Weights,
    smiles: &[String],
    convention: Convention,
    job: &Job,
) -> Result<Vec<f32>> {
    if !weights.fit() {
        refuse!("these weights do not have the shapes of ChemNet's layers");
    }
    let runs = work::map(job, smiles.chunks(1024), |_, run| {
        let read = |smiles: &String| Input::new(smiles, convention);
        Ok(run.iter().map(read).collect::<Vec<_>>())
    })?;
    memory::check(160 * smiles.len())?;
    let mut inputs: Vec<(Input, usize)> = runs.into_iter().flatten().zip(0..).collect();
    inputs.sort_unstable();
    job.check()?;
    with_simd!(simd => activations_with(simd, weights, &inputs, job))
}

/// Equal inputs, each with the row that it fills.
type Repeats<'a> = &'a [(Input, usize)];

fn activations_with<S: Simd>(
    simd: S,
    weights: Weights,
    sorted: &[(Input, usize)],
    job: &Job,
) -> Result<Vec<f32>> {
    match S::REGISTER_COUNT {
        32.. => Network::<S, 12>::new(simd, weights).run(sorted, job),
        _ => Network::<S, 6>::new(simd, weights).run(sorted, job),
    }
}

struct Network<S: Simd, const ROWS: usize> {
    simd: S,
    convolutions: [Convolution<ROWS>; 2],
    lstms: [Lstm<ROWS>; 2],
}

/// For each number of steps of padding that the first LSTM has read, from one up:
struct Padding {
    /// its outputs, and then its cells;
    states: Vec<f32>,
    /// the second LSTM's bias for those outputs.
    biases: Vec<f32>,
}

/// The positions that the two convolutions leave.
fn steps(length: usize) -> usize {
    length.div_ceil(4)
}

impl<S: Simd, const ROWS: usize> Network<S, ROWS> {
    fn new(simd: S, weights: Weights) -> Self {
        let first = Convolution::new(weights.convolutions[0], CHANNELS);
        let second = Convolution::new(weights.convolutions[1], first.outputs);
        Self {
            simd,
            convolutions: [first, second],
            lstms: weights.lstms.map(Lstm::new),
        }
    }

    fn run(&self, sorted: &[(Input, usize)], job: &Job) -> Result<Vec<f32>> {
        let spare = |(input, _): &(Input, usize)| steps(input.length - input.tokens.len());
        let padding = self.padding(sorted.iter().map(spare).max().unwrap_or(0), job)?;
        let distinct: Vec<Repeats> = sorted.chunk_by(|a, b| a.0 == b.0).collect();
        let batches: Vec<_> = distinct
            .chunk_by(|a, b| a[0].0.length == b[0].0.length)
            .flat_map(|alike| alike.chunks(batch_size::<S>()))
            .collect();
        let width = self.lstms[1].units;
        let mut output = work::zeroed(sorted.len() * width)?;
        let shared = Mutex::new(&mut output);
        // The longest come first, so that no worker is left alone with them.
        work::map(job, batches.into_iter().rev(), |_, batch| {
            let last = self.forward(batch, &padding, job)?;
            let mut output = shared.lock().expect("no worker panics");
            for (molecule, repeats) in batch.iter().enumerate() {
                let values: Vec<_> = last.iter().map(|unit| lane::<S>(unit, molecule)).collect();
                for (_, row) in *repeats {
                    output[row * width..][..width].copy_from_slice(&values);
                }
                job.advance(repeats.len())?;
            }
            Ok(())
        })?;
        Ok(output)
    }

    fn padding(&self, steps: usize, job: &Job) -> Result<Padding> {
        let [first, second] = &self.lstms;
        let mut states = work::zeroed(steps * 2 * first.units)?;
        let mut biases = work::zeroed(steps * second.bias.len())?;
        let mut state = State::<S>::new(first.units);
        let slots = states.chunks_mut(2 * first.units);
        for (saved, bias) in slots.zip(biases.chunks_mut(second.bias.len())) {
            job.check()?;
            first.step(self.simd, &first.bias, &[], &mut state);
            for (saved, unit) in saved
                .iter_mut()
                .zip(state.hidden.iter().chain(&state.cells))
            {
                *saved = lane::<S>(unit, 0);
            }
            second.bias_for(self.simd, &state.hidden, bias);
        }
        Ok(Padding { states, biases })
    }

    /// The outputs of the convolutions, up to the last position that a token reaches.
    fn convolve(&self, batch: &[Repeats], job: &Job) -> Result<Vec<Lanes<S>>> {
        let longest = &batch[batch.len() - 1][0].0;
        let mut one_hot = zeros::<S>(1 + longest.tokens.len(), CHANNELS, job)?;
        for (molecule, repeats) in batch.iter().enumerate() {
            for (position, &token) in repeats[0].0.tokens.iter().enumerate() {
                let lanes = &mut one_hot[(1 + position) * CHANNELS + usize::from(token)];
                bytemuck::cast_slice_mut(lanes)[molecule] = 1.0 / CHANNELS as f32;
            }
        }
        let [first, second] = &self.convolutions;
        let halved = first.apply(self.simd, &one_hot, longest.length, job)?;
        let mut features = second.apply(self.simd, &halved, longest.length.div_ceil(2), job)?;
        features.drain(..second.outputs);
        Ok(features)
    }

    fn forward(&self, batch: &[Repeats], padding: &Padding, job: &Job) -> Result<Vec<Lanes<S>>> {
        let (simd, [first, second]) = (self.simd, &self.lstms);
        let features = self.convolve(batch, job)?;
        let features = features.chunks(self.convolutions[1].outputs);
        let padded = steps(batch[0][0].0.length) - features.len();

        let mut state = State::new(first.units);
        if let Some(saved) = padding.states[..padded * 2 * first.units]
            .rchunks(2 * first.units)
            .next()
        {
            state.hidden = saved.iter().map(|&value| splat(simd, value)).collect();
            state.cells = state.hidden.split_off(first.units);
        }
        let mut outputs = zeros::<S>(features.len(), first.units, job)?;
        for (input, output) in features.zip(outputs.chunks_mut(first.units)).rev() {
            job.check()?;
            first.step(simd, &first.bias, input, &mut state);
            output.copy_from_slice(&state.hidden);
        }

        let mut state = State::new(second.units);
        for input in outputs.chunks(first.units) {
            job.check()?;
            second.step(simd, &second.bias, input, &mut state);
        }
        for bias in padding.biases.chunks(second.bias.len()).take(padded).rev() {
            job.check()?;
            second.step(simd, bias, &[], &mut state);
        }
        Ok(state.hidden)
    }
}
