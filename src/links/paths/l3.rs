//! L3 (Kovács et al. 2019): the walks a-u-v-b, each weighted by 1 / √(degree(u) · degree(v)).

use super::{Steps, Walker};
use crate::error::Result;
use crate::links::adjacency::{Adjacency, Marks};
use crate::links::sums::Sums;
use crate::runtime::Job;

const ONE: f64 = (1u64 << 48) as f64;

/// Each node's 1 / √degree, in fixed point.
pub fn weights(graph: &Adjacency) -> Vec<u64> {
    let weight = |node| (ONE / (graph.degree(node).max(1) as f64).sqrt()).round() as u64;
    (0..graph.nodes() as u32).map(weight).collect()
}

/// Rounds to 32 bits, so that 1/√2 · 1/√8 ties with 1/√4 · 1/√4.
fn finish(sum: u128) -> f64 {
    const DROPPED: u64 = (1 << 21) - 1;
    let bits = (sum as f64 / (ONE * ONE)).to_bits();
    f64::from_bits((bits + DROPPED / 2) & !DROPPED)
}

pub struct L3<'a> {
    weights: &'a [u64],
    firsts: Marks,
    /// For each node v, the weights of the nodes u between the start and it.
    seconds: Sums<u128>,
    thirds: Sums<u128>,
}

impl<'a> L3<'a> {
    pub fn new(weights: &'a [u64]) -> Self {
        Self {
            weights,
            firsts: Marks::new(weights.len()),
            seconds: Sums::new(weights.len()),
            thirds: Sums::new(weights.len()),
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

    /// The sum for one pair, in as many look-ups as there are walks of two edges to `end`.
    fn look_back(&mut self, steps: Steps, start: u32, end: u32) -> u128 {
        self.firsts.add(steps.forward.of(start));
        let mut sum = 0;
        for &second in steps.backward.of(end) {
            let before = steps.backward.of(second).iter();
            let firsts = before.filter(|&&node| self.firsts.has(node));
            let weights: u128 = firsts.map(|&first| self.weight(first)).sum();
            if weights > 0 {
                sum += weights * self.weight(second);
            }
        }
        self.firsts.remove(steps.forward.of(start));
        sum
    }
}

fn two_step_walks(graph: &Adjacency, node: u32) -> usize {
    graph.of(node).iter().map(|&next| graph.degree(next)).sum()
}

impl Walker for L3<'_> {
    fn to_some(
        &mut self,
        job: &Job,
        steps: Steps,
        start: u32,
        ends: &[u32],
        scores: &mut Vec<f64>,
    ) -> Result<()> {
        let ahead = two_step_walks(steps.forward, start);
        // Look-ups are cheap, but once they have cost as much as the two steps, take those.
        let (mut budget, mut rest) = (if ends.len() > 8 { 0 } else { 8 * ahead }, ends);
        while let [end, later @ ..] = rest {
            let behind = two_step_walks(steps.backward, *end);
            let Some(left) = budget.checked_sub(ahead.min(behind)) else {
                break;
            };
            scores.push(finish(if behind <= ahead {
                self.look_back(steps, start, *end)
            } else {
                self.look_back(steps.reversed(), *end, start)
            }));
            (budget, rest) = (left, later);
        }
        if !rest.is_empty() {
            self.take_two_steps(steps, start);
        }
        for &end in rest {
            job.check()?;
            let through = |&second: &u32| self.seconds.get(second) * self.weight(second);
            scores.push(finish(steps.backward.of(end).iter().map(through).sum()));
        }
        Ok(())
    }

    fn to_all(&mut self, steps: Steps, start: u32, visit: &mut dyn FnMut(u32, f64)) {
        self.take_two_steps(steps, start);
        self.thirds.clear();
        for (second, sum) in self.seconds.iter() {
            let amount = sum * self.weight(second);
            self.thirds.add(steps.forward.of(second), amount);
        }
        for (node, sum) in self.thirds.iter() {
            visit(node, finish(sum));
        }
    }
}
