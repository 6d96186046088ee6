//! Embeddings from an untrained graph isomorphism network (Thompson et al., ICLR 2022).
//!
//! In each round a node adds its neighbours' states and its edges' one-hot labels to its own state,
//! and passes the sum through two linear layers, each followed by a ReLU. A graph's row joins the
//! sums of its nodes' states after each round. The first state is the one-hot label, or else the
//! degree, counted in both directions as the paper's code does.
//!
//! Labels come from no fixed list, so a label's column of weights is a unit vector drawn from the
//! seed and the label. All other weights are orthogonal matrices.

use foldhash::HashMap;
use rand::Rng;

use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::random::{Generator, mix, stream};
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::with_simd;
use crate::work;

/// States are padded with zeros to a multiple of this many numbers.
const LANES: usize = 8;
/// The nodes that go through a layer together.
const TILE: usize = 4;

/// What a vector of input weights belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Input {
    Degree,
    Node { label: i64 },
    Edge { round: usize, label: i64 },
}

struct Round {
    /// One padded row of weights for each input. The first round has [`Input`] vectors instead.
    first: Vec<f64>,
    first_bias: Vec<f64>,
    second: Vec<f64>,
    second_bias: Vec<f64>,
}

pub struct RandomGin {
    seed: u64,
    hidden: usize,
    stride: usize,
    rounds: Vec<Round>,
}

#[derive(Default)]
struct Scratch {
    inputs: HashMap<Input, Vec<f64>>,
    states: Vec<f64>,
    messages: Vec<f64>,
    sums: Vec<f64>,
    row: Vec<f64>,
}

impl RandomGin {
    pub fn new(rounds: usize, hidden: usize, seed: u64) -> Self {
        let stride = hidden.next_multiple_of(LANES);
        let round = |index: usize| {
            let random = &mut stream(seed, index as u64);
            // PyTorch's biases are uniform within 1/√(inputs).
            let mut bias = |inputs: usize| {
                let draw = |_| (2.0 * uniform(random) - 1.0) / (inputs as f64).sqrt();
                let mut bias: Vec<f64> = (0..hidden).map(draw).collect();
                bias.resize(stride, 0.0);
                bias
            };
            let inputs = if index == 0 { 1 } else { hidden };
            Round {
                first_bias: bias(inputs),
                second_bias: bias(hidden),
                first: orthonormal(if index == 0 { 0 } else { hidden }, hidden, random),
                second: orthonormal(hidden, hidden, random),
            }
        };
        Self {
            seed,
            hidden,
            stride,
            rounds: (0..rounds).map(round).collect(),
        }
    }

    pub fn describe(&self, graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
        RowBuffer::of_graphs(graphs, job, |graph, scratch: &mut Scratch, rows| {
            with_simd!(_simd => self.embed(graph, scratch, job))?;
            rows.push_dense(scratch.row.iter().copied());
            Ok(())
        })
    }

    fn weights_of(&self, input: Input) -> Vec<f64> {
        let index = match input {
            Input::Degree => mix(0, 0),
            Input::Node { label } => mix(1, label as u64),
            Input::Edge { round, label } => mix(2 + round as u64, label as u64),
        };
        let mut weights = orthonormal(1, self.hidden, &mut stream(self.seed, index));
        // On this grid, sums of fewer than 2²² such vectors are exact, whatever their order.
        round_to_grid(&mut weights, (1u64 << 22) as f64);
        weights
    }

    #[inline(always)]
    fn embed(&self, graph: Graph, scratch: &mut Scratch, job: &Job) -> Result<()> {
        let Scratch {
            inputs,
            states,
            messages,
            sums,
            row,
        } = scratch;
        let (nodes, stride) = (graph.num_nodes(), self.stride);
        let at = |node: usize| node * stride..(node + 1) * stride;
        for buffer in [&mut *states, &mut *messages, &mut *sums] {
            buffer.clear();
            work::reserve(buffer, nodes.next_multiple_of(TILE) * stride)?;
            for _ in 0..nodes.div_ceil(TILE) {
                job.check()?;
                buffer.resize(buffer.len() + TILE * stride, 0.0);
            }
        }
        row.clear();
        for (index, round) in self.rounds.iter().enumerate() {
            // The first layer is linear, so it can come before the sum over neighbours.
            if index == 0 {
                for node in 0..nodes {
                    job.check()?;
                    let (input, size) = match graph.node_labels() {
                        Some(labels) => (
                            Input::Node {
                                label: labels[node],
                            },
                            1.0,
                        ),
                        None => (Input::Degree, 2.0 * graph.degree(node) as f64),
                    };
                    let weights = inputs
                        .entry(input)
                        .or_insert_with(|| self.weights_of(input));
                    for (message, weight) in messages[at(node)].iter_mut().zip(weights) {
                        *message = size * *weight;
                    }
                }
            } else {
                self.multiply(states, &round.first, messages, job)?;
            }
            make_sums_exact(&mut messages[..nodes * stride], nodes, job)?;
            for node in 0..nodes {
                job.check()?;
                let sum = &mut sums[at(node)];
                sum.copy_from_slice(&messages[at(node)]);
                for &other in graph.neighbors(node) {
                    add(sum, &messages[at(other as usize)]);
                }
                let offset = &mut states[at(node)];
                offset.fill(0.0);
                for &label in graph.edge_labels(node).unwrap_or_default() {
                    let round = index;
                    let input = Input::Edge { round, label };
                    let weights = inputs
                        .entry(input)
                        .or_insert_with(|| self.weights_of(input));
                    add(offset, weights);
                }
                add(sum, offset);
                activate(sum, &round.first_bias);
            }
            self.multiply(sums, &round.second, states, job)?;
            let states = &mut states[..nodes * stride];
            for state in states.chunks_exact_mut(stride) {
                job.check()?;
                activate(state, &round.second_bias);
            }
            make_sums_exact(states, nodes, job)?;
            let start = row.len();
            row.resize(start + self.hidden, 0.0);
            for state in states.chunks_exact(stride) {
                add(&mut row[start..], state);
            }
        }
        Ok(())
    }

    /// `outputs = inputs × weights`. Unlike a library's product, it does the same operations for a
    /// node wherever that lies in the matrix, and on every processor.
    #[inline(always)]
    fn multiply(
        &self,
        inputs: &[f64],
        weights: &[f64],
        outputs: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let stride = self.stride;
        let tiles = inputs.chunks_exact(TILE * stride);
        for (tile, products) in tiles.zip(outputs.chunks_exact_mut(TILE * stride)) {
            job.check()?;
            let nodes: [&[f64]; TILE] = std::array::from_fn(|n| &tile[n * stride..][..self.hidden]);
            for block in 0..stride / LANES {
                let mut sums = [[0.0; LANES]; TILE];
                for (input, row) in (0..self.hidden).zip(weights.chunks_exact(stride)) {
                    let row = &row.as_chunks::<LANES>().0[block];
                    for node in 0..TILE {
                        for lane in 0..LANES {
                            sums[node][lane] += nodes[node][input] * row[lane];
                        }
                    }
                }
                for (node, sum) in sums.iter().enumerate() {
                    products[node * stride + block * LANES..][..LANES].copy_from_slice(sum);
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn add(sum: &mut [f64], terms: &[f64]) {
    sum.iter_mut().zip(terms).for_each(|(a, b)| *a += b);
}

#[inline(always)]
fn activate(state: &mut [f64], bias: &[f64]) {
    for (value, bias) in state.iter_mut().zip(bias) {
        *value = (*value + bias).max(0.0);
    }
}

/// Rounds off the last bits of `values` so that a sum of up to `terms` of them is exact. Node order
/// then changes no bit of a row, and isomorphic graphs are exact ties for nearest neighbours.
#[inline(always)]
fn make_sums_exact(values: &mut [f64], terms: usize, job: &Job) -> Result<()> {
    let magnitudes = values.iter().map(|value| value.abs().to_bits());
    let largest = f64::from_bits(magnitudes.max().unwrap_or(0));
    for values in values.chunks_mut(work::CHUNK) {
        job.check()?;
        round_to_grid(values, largest * terms as f64);
    }
    Ok(())
}

/// Rounds to multiples of a power of two that is coarse enough for sums up to `bound` to be exact.
#[inline(always)]
fn round_to_grid(values: &mut [f64], bound: f64) {
    let shift = 4.0 * bound;
    values.iter_mut().for_each(|v| *v = (*v + shift) - shift);
}

fn uniform(random: &mut Generator) -> f64 {
    (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}

/// `count` random orthonormal vectors of `size` numbers, each padded, by Gram-Schmidt.
fn orthonormal(count: usize, size: usize, random: &mut Generator) -> Vec<f64> {
    let stride = size.next_multiple_of(LANES);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut vectors = Vec::with_capacity(count * stride);
    for _ in 0..count {
        // Twelve uniform numbers are nearly normal, and need no logarithm, whose last bit varies.
        let normal = |_| (0..12).map(|_| uniform(random)).sum::<f64>() - 6.0;
        let mut vector: Vec<f64> = (0..size).map(normal).collect();
        vector.resize(stride, 0.0);
        for earlier in vectors.chunks_exact(stride) {
            let overlap = dot(&vector, earlier);
            let pairs = vector.iter_mut().zip(earlier);
            pairs.for_each(|(value, other)| *value -= overlap * other);
        }
        let length = dot(&vector, &vector).sqrt();
        vectors.extend(vector.iter().map(|value| value / length));
    }
    vectors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::GraphBuffer;

    /// The network as the paper writes it: sum first, then the two layers, one node at a time.
    fn plain(gin: &RandomGin, graph: Graph) -> Vec<f64> {
        let hidden = gin.hidden;
        let times = |state: &[f64], weights: &[f64]| -> Vec<f64> {
            let output = |j| {
                (0..hidden)
                    .map(|i| state[i] * weights[i * gin.stride + j])
                    .sum()
            };
            (0..hidden).map(output).collect()
        };
        let (mut states, mut row): (Vec<Vec<f64>>, Vec<f64>) = (Vec::new(), Vec::new());
        for (index, round) in gin.rounds.iter().enumerate() {
            let next = |node: usize| {
                let closed = graph
                    .neighbors(node)
                    .iter()
                    .map(|&n| n as usize)
                    .chain([node]);
                let mut sum = vec![0.0; hidden];
                for other in closed {
                    match (index, graph.node_labels()) {
                        (0, Some(labels)) => {
                            let label = labels[other];
                            add(&mut sum, &gin.weights_of(Input::Node { label }));
                        }
                        (0, None) => (0..2 * graph.degree(other))
                            .for_each(|_| add(&mut sum, &gin.weights_of(Input::Degree))),
                        _ => add(&mut sum, &states[other]),
                    }
                }
                if index > 0 {
                    sum = times(&sum, &round.first);
                }
                for &label in graph.edge_labels(node).unwrap_or_default() {
                    let round = index;
                    add(&mut sum, &gin.weights_of(Input::Edge { round, label }));
                }
                activate(&mut sum, &round.first_bias);
                let mut state = times(&sum, &round.second);
                activate(&mut state, &round.second_bias);
                state
            };
            states = (0..graph.num_nodes()).map(next).collect();
            row.extend((0..hidden).map(|j| states.iter().map(|state| state[j]).sum::<f64>()));
        }
        row
    }

    #[test]
    fn equals_the_plain_network() {
        let edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (1, 4)];
        let (nodes, bonds) = ([5, 0, 0, 7, 5, 1], [1, 1, 2, 3, 1, 2]);
        for (nodes, bonds) in [(None, None), (Some(&nodes[..]), Some(&bonds[..]))] {
            let mut graphs = GraphBuffer::default();
            graphs
                .push_labelled(6, &edges, nodes, bonds, &Job::default())
                .unwrap();
            let gin = RandomGin::new(3, 11, 4);
            let rows = gin.describe(graphs.view(), &Job::default()).unwrap();
            let mut expected = plain(&gin, graphs.view().graph(0));
            assert!(rows.values.len() > 11);
            for (&column, value) in rows.columns.iter().zip(&rows.values) {
                expected[column as usize] -= value;
            }
            assert!(expected.iter().all(|rest| rest.abs() < 1e-10));
        }
    }

    #[test]
    fn weights_are_orthogonal() {
        let vectors = orthonormal(35, 35, &mut stream(0, 0));
        for (i, a) in vectors.chunks(40).enumerate() {
            for (j, b) in vectors.chunks(40).enumerate() {
                let dot: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
                assert!((dot - f64::from(i == j)).abs() < 1e-10);
            }
        }
    }
}
