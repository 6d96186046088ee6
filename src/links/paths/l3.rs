//! L3 (Kovács et al. 2019): the walks a-u-v-b, each weighted by 1 / √(degree(u) · degree(v)).

use super::batch::Batch;
use super::l3_lanes::Walks;
use super::{SEARCH_COST, Steps, Walker, rounded};
use crate::error::Result;
use crate::links::adjacency::{Adjacency, Marks};
use crate::links::sums::Sums;
use crate::runtime::Job;

pub(super) const ONE: f64 = (1u64 << 48) as f64;
/// What an addition to a node's sum costs, in look-ups of a mark.
const ADDING_COST: usize = 5;

/// Each node's 1 / √degree, in fixed point.
pub fn weights(graph: &Adjacency) -> Vec<u64> {
    let weight = |node| (ONE / (graph.degree(node).max(1) as f64).sqrt()).round() as u64;
    (0..graph.nodes() as u32).map(weight).collect()
}

/// Rounded, so that 1/√2 · 1/√8 ties with 1/√4 · 1/√4.
pub(super) fn finish(sum: u128) -> f64 {
    rounded(sum as f64 / (ONE * ONE))
}

pub struct L3<'a> {
    weights: &'a [u64],
    firsts: Marks,
    /// For each node v, the weights of the nodes u between the start and it.
    seconds: Sums<u128>,
    thirds: Sums<u128>,
    /// Made once the walks from one start cover much of the network.
    walks: Option<Walks>,
    batch: Batch,
}

impl<'a> L3<'a> {
    pub fn new(weights: &'a [u64]) -> Self {
        Self {
            weights,
            firsts: Marks::new(weights.len()),
            seconds: Sums::new(weights.len()),
            thirds: Sums::new(weights.len()),
            walks: None,
            batch: Batch::default(),
        }
    }

    fn weight(&self, node: u32) -> u128 {
        self.weights[node as usize].into()
    }

    fn take_two_steps(&mut self, steps: Steps, start: u32) {
        self.seconds.clear();
        for &first in steps.forward.of(start) {
            let weight = self.weight(first);
            self.seconds.add(steps.forward.of(first), weight);
        }
    }

    /// Walks from `start` and the next starts together, if the third step of [`Self::seconds`]
    /// is long enough to repay a look at every node.
    fn take_lanes(&mut self, job: &Job, steps: Steps, start: u32) -> Result<()> {
        let (mut starts, graph) = (self.batch.following(start), steps.forward);
        starts.retain(|&start| Walks::has_room(steps, start));
        if starts.len() < 3 || self.seconds.arcs(graph) < 2 * graph.nodes() + graph.arcs() / 16 {
            return Ok(());
        }
        if self.walks.is_none() {
            self.walks = Walks::new(graph.nodes()).ok();
        }
        if let Some(walks) = &mut self.walks {
            walks.take(job, steps, self.weights, &starts)?;
            self.batch.hold(graph, starts);
        }
        Ok(())
    }

    /// The sum for one pair, from the neighbours of `end` back to those of `start`.
    fn look_back(&mut self, steps: Steps, start: u32, end: u32) -> u128 {
        let firsts = steps.forward.of(start);
        self.firsts.add(firsts);
        let mut sum = 0;
        for &second in steps.backward.of(end) {
            let (before, weight) = (steps.backward.of(second), |&first: &u32| self.weight(first));
            let weights: u128 = if before.len() > SEARCH_COST * firsts.len() {
                let is_before = |first: &&u32| before.binary_search(first).is_ok();
                firsts.iter().filter(is_before).map(weight).sum()
            } else {
                let is_first = |node: &&u32| self.firsts.has(**node);
                before.iter().filter(is_first).map(weight).sum()
            };
            if weights > 0 {
                sum += weights * self.weight(second);
            }
        }
        self.firsts.remove(firsts);
        sum
    }
}

/// The look-ups that [`L3::look_back`] takes.
fn cost_of_looking(steps: Steps, start: u32, end: u32) -> usize {
    let most = SEARCH_COST * steps.forward.degree(start);
    let cost = |&second: &u32| steps.backward.degree(second).min(most);
    steps.backward.of(end).iter().map(cost).sum::<usize>() + steps.forward.degree(start)
}

impl Walker for L3<'_> {
    fn expect(&mut self, starts: &[u32]) {
        self.batch.expect(starts);
    }

    fn to_some(
        &mut self,
        job: &Job,
        steps: Steps,
        start: u32,
        ends: &[u32],
        scores: &mut Vec<f64>,
    ) -> Result<()> {
        let onward = |&first: &u32| steps.forward.degree(first);
        let two_steps = ADDING_COST * steps.forward.of(start).iter().map(onward).sum::<usize>();
        let mut rest = ends;
        // Two steps from the start serve all its pairs, and are taken as soon as that costs less.
        while let [end, later @ ..] = rest {
            job.check()?;
            let back = cost_of_looking(steps, start, *end);
            let ahead = cost_of_looking(steps.reversed(), *end, start);
            if back.min(ahead).saturating_mul(rest.len()) > two_steps {
                self.take_two_steps(steps, start);
                break;
            }
            scores.push(finish(if back <= ahead {
                self.look_back(steps, start, *end)
            } else {
                self.look_back(steps.reversed(), *end, start)
            }));
            rest = later;
        }
        for &end in rest {
            let through = |&second: &u32| self.seconds.get(second) * self.weight(second);
            scores.push(finish(steps.backward.of(end).iter().map(through).sum()));
        }
        Ok(())
    }

    fn to_all(
        &mut self,
        job: &Job,
        steps: Steps,
        start: u32,
        visit: &mut dyn FnMut(u32, f64),
    ) -> Result<()> {
        if self.batch.lane_of(steps.forward, start).is_none() {
            self.take_two_steps(steps, start);
            self.take_lanes(job, steps, start)?;
        }
        let lane = self.batch.lane_of(steps.forward, start);
        if let Some((walks, lane)) = self.walks.as_ref().zip(lane) {
            walks.visit(steps, self.weights, lane, visit);
            return Ok(());
        }
        self.thirds.clear();
        for (second, sum) in self.seconds.iter() {
            let amount = sum * self.weight(second);
            self.thirds.add(steps.forward.of(second), amount);
        }
        for (node, sum) in self.thirds.iter() {
            visit(node, finish(sum));
        }
        Ok(())
    }
}
