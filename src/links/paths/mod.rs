//! Heuristics that look further than two hops.
//!
//! They add whole numbers, or else round to 32 bits. So a score is the same alone, among other
//! pairs or in a row with every target. The numbering of the nodes breaks no tie, unless a sum of
//! Katz's sweeps lies within rounding error of a 32-bit boundary.

mod batch;
pub mod distance;
mod inverse;
pub mod katz;
pub mod katz_elimination;
pub mod katz_hubs;
pub mod katz_sweeps;
pub mod l3;
mod l3_lanes;
pub mod pagerank;
mod pagerank_lanes;
mod sweeps;

use super::adjacency::{Adjacency, Marks};
use super::pairs::Pairs;
use super::sort;
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// The starts in one piece of work.
pub const RUN: usize = 2 * batch::LANES;
/// What a search in a node's neighbours costs, in look-ups of a mark.
const SEARCH_COST: usize = 24;

/// The steps that a walk may take. Both are the same lists unless the network is directed.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub forward: &'a Adjacency,
    pub backward: &'a Adjacency,
}

impl Steps<'_> {
    pub fn reversed(self) -> Self {
        Self {
            forward: self.backward,
            backward: self.forward,
        }
    }

    fn reversed_if(self, is_reversed: bool) -> Self {
        if is_reversed { self.reversed() } else { self }
    }
}

/// The steps that remain without some nodes.
pub struct Remainder {
    forward: Adjacency,
    backward: Option<Adjacency>,
}

impl Remainder {
    fn new(job: &Job, steps: Steps, without: &[u32]) -> Result<Self> {
        let mut dropped = Marks::new(steps.forward.nodes());
        dropped.add(without);
        let forward = steps.forward.without(job, &dropped)?;
        let backward = match std::ptr::eq(steps.forward, steps.backward) {
            true => None,
            false => Some(steps.backward.without(job, &dropped)?),
        };
        Ok(Self { forward, backward })
    }

    fn steps(&self) -> Steps<'_> {
        Steps {
            forward: &self.forward,
            backward: self.backward.as_ref().unwrap_or(&self.forward),
        }
    }
}

/// The bits that [`rounded`] drops.
const DROPPED: u64 = (1 << 21) - 1;

/// To 32 bits, which hides the rounding errors of a sum.
fn rounded(score: f64) -> f64 {
    f64::from_bits((score.to_bits() + DROPPED / 2) & !DROPPED)
}

/// Whether an error of `units` in the last place could change what `score` is rounded to.
fn is_near_rounding(score: f64, units: u64) -> bool {
    (score.to_bits() & DROPPED).abs_diff(DROPPED / 2) <= units + 1
}

/// The nodes of a pair, whose target `t` is the node `offset + t`.
#[inline(always)]
fn ends(pairs: Pairs, index: usize, offset: u64) -> [u32; 2] {
    let (source, target) = pairs.get(index);
    [source as u32, (target + offset) as u32]
}

/// The number of sources, and of targets.
fn distinct_nodes(pairs: Pairs, nodes: usize, offset: u64) -> [usize; 2] {
    let (mut seen, mut counts) = ([Marks::new(nodes), Marks::new(nodes)], [0, 0]);
    for index in 0..pairs.count() {
        for (side, node) in ends(pairs, index, offset).into_iter().enumerate() {
            counts[side] += usize::from(!seen[side].has(node));
            seen[side].add(&[node]);
        }
    }
    counts
}

/// A heuristic together with one worker's scratch space.
pub trait Walker: Send {
    /// Names the next starts in their order, so that several may be walked at once.
    fn expect(&mut self, _starts: &[u32]) {}

    /// Appends the scores from `start` to each of `ends`.
    fn to_some(
        &mut self,
        job: &Job,
        steps: Steps,
        start: u32,
        ends: &[u32],
        scores: &mut Vec<f64>,
    ) -> Result<()>;

    /// Calls `visit(node, score)` once for each node whose score from `start` may be above 0.
    fn to_all(
        &mut self,
        job: &Job,
        steps: Steps,
        start: u32,
        visit: &mut dyn FnMut(u32, f64),
    ) -> Result<()>;
}

/// The score of each pair, whose target `t` is the node `offset + t`. `is_reversible` says whether
/// walking back from the target gives the very same score.
pub fn score<'a>(
    job: &Job,
    steps: Steps,
    walker: impl Fn() -> Box<dyn Walker + 'a> + Sync,
    is_reversible: bool,
    pairs: Pairs,
    offset: u64,
) -> Result<Vec<f64>> {
    const BLOCK: usize = 1 << 24;
    let ends = |index: usize| ends(pairs, index, offset);
    // Pairs share the work from the end that is in more of them.
    let mut uses: Vec<u32> = work::zeroed(steps.forward.nodes())?;
    if is_reversible {
        for node in (0..pairs.count()).flat_map(ends) {
            uses[node as usize] = uses[node as usize].saturating_add(1);
        }
    }
    let mut scores = work::zeroed(pairs.count())?;
    for (block, scores) in scores.chunks_mut(BLOCK).enumerate() {
        let by_start = sort::each(|index| {
            let pair = ends(block * BLOCK + index);
            let side = usize::from(uses[pair[1] as usize] > uses[pair[0] as usize]);
            (2 * u64::from(pair[side]) + side as u64) * BLOCK as u64 + index as u64
        });
        let order = sort::sorted(job, scores.len(), by_start, |key| key)?;
        let split = |key: u64| (key / BLOCK as u64, key as usize % BLOCK);
        memory::check(16 * order.len().min(2 * steps.forward.nodes()))?;
        let groups: Vec<_> = order.chunk_by(|&a, &b| split(a).0 == split(b).0).collect();
        let (parts, _) = work::map_with(job, groups.chunks(RUN), &walker, |walker, _, groups| {
            let starts = Vec::from_iter(groups.iter().map(|group| (split(group[0]).0 / 2) as u32));
            walker.expect(&starts);
            let mut scores = Vec::new();
            for (group, start) in groups.iter().zip(starts) {
                let side = split(group[0]).0 as usize % 2;
                let other = |&key: &u64| ends(block * BLOCK + split(key).1)[1 - side];
                let others: Vec<_> = group.iter().map(other).collect();
                let steps = steps.reversed_if(side == 1);
                walker.to_some(job, steps, start, &others, &mut scores)?;
                job.advance(group.len())?;
            }
            Ok(scores)
        })?;
        for (&key, score) in order.iter().zip(parts.into_iter().flatten()) {
            scores[split(key).1] = score;
        }
    }
    Ok(scores)
}
