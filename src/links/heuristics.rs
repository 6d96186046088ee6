//! Neighbourhood heuristics (Liben-Nowell and Kleinberg 2007; Zhou, Lü and Zhang 2009).
//!
//! Sums over common neighbours are taken in fixed point and rounded once. They do not depend on
//! the order of the nodes, so pairs that should tie do tie.

use std::sync::OnceLock;

use super::adjacency::{Adjacency, Marks};
use super::pairs::Pairs;
use super::sort;
use super::sums::Sums;
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::with_simd;
use crate::work;

/// The heuristics that need only the neighbours of the two nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Local {
    CommonNeighbors,
    Jaccard,
    AdamicAdar,
    ResourceAllocation,
    PreferentialAttachment,
}

const ONE: u128 = 1 << 90;

/// A heuristic on one network.
pub struct Scorer<'a> {
    pub graph: &'a Adjacency,
    pub heuristic: Local,
    /// The weights of low degrees.
    weights: Vec<u128>,
    highest_degree: OnceLock<usize>,
}

impl Local {
    fn only_counts(self) -> bool {
        matches!(self, Self::CommonNeighbors | Self::Jaccard)
    }

    /// What a common neighbour of this degree adds to the sum.
    pub fn weight(self, degree: usize) -> u128 {
        match self {
            _ if degree < 2 => 0,
            Self::AdamicAdar => (ONE as f64 / (degree as f64).ln()) as u128,
            Self::ResourceAllocation => ONE / degree as u128,
            _ => 1,
        }
    }
}

impl<'a> Scorer<'a> {
    /// The table of weights grows with the number of `uses` that are expected.
    pub fn new(graph: &'a Adjacency, heuristic: Local, uses: usize) -> Self {
        let degrees = 0..graph.nodes().min(uses / 16).min(1 << 14);
        let weights = degrees.map(|degree| heuristic.weight(degree)).collect();
        Self {
            graph,
            heuristic,
            weights,
            highest_degree: OnceLock::new(),
        }
    }

    /// Whether a score depends on the degrees of the pair, and not only on its common neighbours.
    pub fn uses_degrees(&self) -> bool {
        matches!(
            self.heuristic,
            Local::Jaccard | Local::PreferentialAttachment
        )
    }

    #[inline]
    pub fn weight(&self, node: u32) -> u128 {
        let degree = self.graph.degree(node);
        let listed = self.weights.get(degree).copied();
        listed.unwrap_or_else(|| self.heuristic.weight(degree))
    }

    /// The score of a pair whose common neighbours' weights add up to `sum`.
    #[inline]
    pub fn finish(&self, sum: u128, a: u32, b: u32) -> f64 {
        let degrees = || (self.graph.degree(a), self.graph.degree(b));
        match self.heuristic {
            Local::PreferentialAttachment => degrees().0 as f64 * degrees().1 as f64,
            _ if sum == 0 => 0.0,
            Local::CommonNeighbors => f64::from(sum as u32),
            Local::Jaccard => {
                f64::from(sum as u32) / (degrees().0 + degrees().1 - sum as usize) as f64
            }
            _ => sum as f64 / ONE as f64,
        }
    }

    /// No pair with `node` scores more.
    pub fn ceiling(&self, node: u32) -> f64 {
        let graph = self.graph;
        match self.heuristic {
            Local::PreferentialAttachment => {
                let degrees = (0..graph.nodes() as u32).map(|other| graph.degree(other));
                let highest = self
                    .highest_degree
                    .get_or_init(|| degrees.max().unwrap_or(0));
                graph.degree(node) as f64 * *highest as f64
            }
            // At most, all of its neighbours are common, and the other node has no more.
            _ => {
                let sum = graph.of(node).iter().map(|&other| self.weight(other)).sum();
                self.finish(sum, node, node)
            }
        }
    }

    /// The score of each pair, whose target `t` is the node `offset + t`.
    pub fn score(&self, job: &Job, pairs: Pairs, offset: u64) -> Result<Vec<f64>> {
        let ends = |index: usize| {
            let (source, target) = pairs.get(index);
            (source as u32, (target + offset) as u32)
        };
        if self.heuristic == Local::PreferentialAttachment {
            return work::tabulate(job, pairs.count(), |i| self.finish(0, ends(i).0, ends(i).1));
        }
        if let Some(matrix) = BitMatrix::worth_building(job, self, pairs.count())? {
            let mut scores = work::zeroed(pairs.count())?;
            work::map(job, scores.chunks_mut(1024), |chunk, scores: &mut [f64]| {
                with_simd!(_simd => {
                    for (index, score) in (chunk * 1024..).zip(scores.iter_mut()) {
                        let (a, b) = ends(index);
                        *score = self.finish(matrix.sum(a, b), a, b);
                    }
                });
                job.advance(scores.len())
            })?;
            return Ok(scores);
        }
        const BLOCK: usize = 1 << 24;
        let mut scores = work::zeroed(pairs.count())?;
        for (block, scores) in scores.chunks_mut(BLOCK).enumerate() {
            // Pairs are grouped by their end of higher degree, whose neighbours are marked once.
            let by_hub = sort::each(|index| {
                let (a, b) = ends(block * BLOCK + index);
                let hub = if self.graph.degree(a) >= self.graph.degree(b) {
                    a
                } else {
                    b
                };
                u64::from(hub) * BLOCK as u64 + index as u64
            });
            let split = |key| [(key / BLOCK as u64) as u32, (key % BLOCK as u64) as u32];
            let order = sort::sorted(job, scores.len(), by_hub, split)?;
            memory::check_tables(work::workers(), self.graph.nodes() / 8)?;
            let marks = || Marks::new(self.graph.nodes());
            let (parts, _) = work::map_with(job, order.chunks(4096), marks, |marks, _, order| {
                // Fetching all the lists first lets their cache misses overlap.
                let other = |&[hub, index]: &[u32; 2]| {
                    let (a, b) = ends(block * BLOCK + index as usize);
                    (hub, a ^ b ^ hub, self.graph.of(a ^ b ^ hub))
                };
                let others: Vec<_> = order.iter().map(other).collect();
                let mut scores = Vec::with_capacity(order.len());
                for group in others.chunk_by(|a, b| a.0 == b.0) {
                    self.score_group(job, marks, group, &mut scores)?;
                }
                job.advance(order.len()).map(|()| scores)
            })?;
            for (&[_, index], score) in order.iter().zip(parts.into_iter().flatten()) {
                scores[index as usize] = score;
            }
        }
        Ok(scores)
    }

    /// Scores `(hub, node, the node's neighbours)` entries that share their hub.
    fn score_group(
        &self,
        job: &Job,
        marks: &mut Marks,
        group: &[(u32, u32, &[u32])],
        scores: &mut Vec<f64>,
    ) -> Result<()> {
        let around = self.graph.of(group[0].0);
        let lookups: usize = group.iter().map(|(.., list)| list.len()).sum();
        let marked = lookups * 8 > around.len();
        if marked {
            marks.add(around);
        }
        for &(hub, node, list) in group {
            job.check()?;
            let sum = if marked {
                self.sum(list, |other| marks.has(other))
            } else {
                self.sum(list, |other| around.binary_search(&other).is_ok())
            };
            scores.push(self.finish(sum, hub, node));
        }
        if marked {
            marks.remove(around);
        }
        Ok(())
    }

    #[inline(always)]
    fn sum(&self, nodes: &[u32], is_common: impl Fn(u32) -> bool) -> u128 {
        if self.heuristic.only_counts() {
            return nodes.iter().filter(|&&node| is_common(node)).count() as u128;
        }
        let mut sum = 0;
        for nodes in nodes.chunks(64) {
            // Gathering the hits as bits keeps an unpredictable branch out of the scan.
            let hit = |hits: u64, &node: &u32| (hits << 1) | u64::from(is_common(node));
            let mut hits = nodes.iter().rev().fold(0, hit);
            while hits != 0 {
                sum += self.weight(nodes[hits.trailing_zeros() as usize]);
                hits &= hits - 1;
            }
        }
        sum
    }
}

/// A dense network as one row of bits for each node.
struct BitMatrix {
    bits: Vec<u64>,
    words: usize,
    /// Each node's weight and the sum of its neighbours' weights; empty if all weights are 1.
    weights: Vec<u128>,
    totals: Vec<u128>,
}

impl BitMatrix {
    /// The matrix, if it is about as small as the lists and there are enough pairs to repay it.
    fn worth_building(job: &Job, scorer: &Scorer, pairs: usize) -> Result<Option<Self>> {
        let (graph, nodes) = (scorer.graph, scorer.graph.nodes());
        let words = nodes.div_ceil(64);
        if pairs <= nodes || graph.arcs() < nodes * words {
            return Ok(None);
        }
        let weighted = if scorer.heuristic.only_counts() {
            0
        } else {
            nodes as u32
        };
        let weights: Vec<_> = (0..weighted).map(|node| scorer.weight(node)).collect();
        let mut bits = work::zeroed(nodes * words)?;
        let totals = work::map(job, bits.chunks_mut(words), |node, row: &mut [u64]| {
            let others = graph.of(node as u32).iter().map(|&other| other as usize);
            others
                .clone()
                .for_each(|other| row[other / 64] |= 1 << (other % 64));
            Ok(others.filter_map(|other| weights.get(other)).sum())
        })?;
        Ok(Some(Self {
            bits,
            words,
            weights,
            totals,
        }))
    }

    #[inline(always)]
    fn sum(&self, a: u32, b: u32) -> u128 {
        let row = |node: u32| &self.bits[node as usize * self.words..][..self.words];
        let (mut common, mut own) = (0, 0);
        for (a, b) in row(a).iter().zip(row(b)) {
            common += (a & b).count_ones();
            own += (a & !b).count_ones();
        }
        if self.weights.is_empty() {
            return common.into();
        }
        // Where most neighbours are common, subtracting the others is less work.
        let flip = if own < common { u64::MAX } else { 0 };
        let mut sum = 0;
        for ((a, b), weights) in row(a).iter().zip(row(b)).zip(self.weights.chunks(64)) {
            let mut bits = a & (b ^ flip);
            while bits != 0 {
                sum += weights[bits.trailing_zeros() as usize];
                bits &= bits - 1;
            }
        }
        if own < common {
            self.totals[a as usize] - sum
        } else {
            sum
        }
    }
}

/// Scratch space for scoring one node against all that share a neighbour with it.
pub struct TwoHops(Sums<u128>);

impl TwoHops {
    pub fn new(nodes: usize) -> Self {
        Self(Sums::new(nodes))
    }

    /// Calls `visit(other, score)` for each such node, which may include `node`.
    #[inline]
    pub fn visit(&mut self, scorer: &Scorer, node: u32, mut visit: impl FnMut(u32, f64)) {
        self.0.clear();
        for &middle in scorer.graph.of(node) {
            self.0.add(scorer.graph.of(middle), scorer.weight(middle));
        }
        // Nodes reached through the same one neighbour come in runs with the same sum.
        let mut last = (0, 0.0);
        for (other, sum) in self.0.iter() {
            if sum != last.0 || scorer.uses_degrees() {
                last = (sum, scorer.finish(sum, node, other));
            }
            visit(other, last.1);
        }
    }
}
