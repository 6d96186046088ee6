//! Cliques of 5 nodes, each found among the higher neighbours of its lowest node.

use super::Count;
use crate::descriptors::ranked::Ranked;
use crate::error::Result;
use crate::runtime::Job;

/// A square matrix of bits.
#[derive(Default)]
pub struct BitMatrix {
    words: Vec<u64>,
    stride: usize,
}

impl BitMatrix {
    pub fn reset(&mut self, size: usize) {
        self.stride = size.div_ceil(64);
        self.words.clear();
        self.words.resize(size * self.stride, 0);
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, column: usize) {
        self.words[row * self.stride + column / 64] |= 1 << (column % 64);
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> bool {
        self.row(row)[column / 64] >> (column % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u64] {
        &self.words[row * self.stride..][..self.stride]
    }
}

/// The places of the set bits of word number `index` of a row.
#[inline(always)]
pub fn ones(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| 64 * index + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

#[inline(always)]
pub fn common_bits(a: &[u64], b: &[u64]) -> u64 {
    let both = |a: &u64, b: &u64| u64::from((a & b).count_ones());
    // Rows are mostly too short to repay setting up a vector loop.
    match (a, b) {
        ([a], [b]) => both(a, b),
        ([a, c], [b, d]) => both(a, b) + both(c, d),
        _ => a.iter().zip(b).map(|(a, b)| both(a, b)).sum(),
    }
}

#[derive(Default)]
pub struct Scratch {
    /// One more than a node's place among the higher neighbours, and 0 for other nodes.
    places: Vec<u32>,
    /// The upward arcs among the higher neighbours.
    matrix: BitMatrix,
    candidates: Vec<u64>,
}

#[inline(always)]
pub fn count(graph: &Ranked, scratch: &mut Scratch, job: &Job) -> Result<Count> {
    let Scratch {
        places,
        matrix,
        candidates,
    } = scratch;
    places.resize(graph.len(), 0);
    let mut cliques = 0;
    for higher in (0..graph.len()).map(|node| graph.higher(node)) {
        job.check()?;
        if higher.len() < 4 {
            continue;
        }
        (1..)
            .zip(higher)
            .for_each(|(place, &node)| places[node as usize] = place);
        matrix.reset(higher.len());
        for (row, &node) in higher.iter().enumerate() {
            for &other in graph.higher(node as usize) {
                if let Some(column) = places[other as usize].checked_sub(1) {
                    matrix.set(row, column as usize);
                }
            }
        }
        higher.iter().for_each(|&node| places[node as usize] = 0);
        for second in 0..higher.len() {
            job.check()?;
            let above = matrix.row(second);
            for (index, &word) in above.iter().enumerate() {
                for third in ones(index, word) {
                    candidates.clear();
                    candidates.extend(above.iter().zip(matrix.row(third)).map(|(a, b)| a & b));
                    cliques += Count::from(arcs_among(candidates, matrix));
                }
            }
        }
    }
    Ok(cliques)
}

#[inline(always)]
fn arcs_among(nodes: &[u64], upward: &BitMatrix) -> u64 {
    let mut arcs = 0;
    for (index, &word) in nodes.iter().enumerate() {
        for node in ones(index, word) {
            arcs += common_bits(&nodes[index..], &upward.row(node)[index..]);
        }
    }
    arcs
}
