//! The Katz index (Katz 1953): the walks between two nodes, those of `l` edges weighted by βˡ.
//!
//! Walks of up to `length` edges are counted, from both ends. A pair that is further apart than
//! that gets its shortest paths, the first term of its series that is not 0. Where the counts
//! could overflow, [`super::katz_sweeps`] sums the same terms in floating point.

use super::distance::Search;
use super::{Steps, Walker};
use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::links::sums::Sums;
use crate::memory;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Series {
    pub beta: f64,
    pub length: usize,
    /// Pairs that are further apart than this do not get the term of their shortest paths.
    pub farthest: usize,
    /// Whether `length` is only the least, since nobody asked for it.
    pub may_lengthen: bool,
    /// Whether 64 bits hold the counts, as [`Series::fitted`] finds.
    pub is_countable: bool,
    /// The most that walks multiply by with each edge, as it also finds.
    pub growth: f64,
}

pub const LONGEST: usize = 30;
/// The least length of a series, unless one is asked for.
pub const SHORTEST: usize = 5;
/// Where each term is at most this part of the one before, that length is enough.
pub(super) const HARMLESS: f64 = 0.09;
/// The most that the walks left out may add to a score, unless a length was asked for.
pub(super) const TOLERANCE: f64 = 1e-6;
/// Closer to divergence than this, the series would need thousands of terms.
const SLOWEST: f64 = 0.99;

impl Series {
    /// With the length that this network needs. Refuses a series that has no sum.
    pub fn fitted(mut self, job: &Job, steps: Steps) -> Result<Self> {
        const QUICK_STEPS: usize = 100_000_000;
        let quick =
            QUICK_STEPS / (steps.forward.nodes().saturating_mul(steps.forward.arcs())).max(1);
        // Any bound below this gives the same length, so it need not be close.
        let harmless = match (self.may_lengthen, quick > self.length) {
            (false, _) => 1.0,
            (true, false) => HARMLESS,
            (true, true) => 0.0,
        };
        let enough = countable(self.length).min(harmless / self.beta);
        let growth = growth(job, steps, enough, f64::INFINITY)?;
        self.growth = growth;
        self.check(steps)?;
        if self.may_lengthen {
            while self.left_out() > TOLERANCE {
                self.length += 1;
            }
            // A small network gets more terms, for as long as they are summed in the same way.
            let is_countable = growth < countable(self.length);
            while self.length < quick
                && self.left_out() > 1e-15
                && is_countable == (growth < countable(self.length + 1))
            {
                self.length += 1;
            }
        }
        self.is_countable = growth < countable(self.length);
        Ok(self)
    }

    fn check(self, steps: Steps) -> Result<()> {
        let Self { beta, growth, .. } = self;
        let limit = if self.may_lengthen { SLOWEST } else { 1.0 };
        if growth * beta < limit {
            return Ok(());
        }
        let scale = 10f64.powi(growth.log10() as i32 + 2);
        let smaller = (0.5 / growth * scale).floor() / scale;
        let outcome = match (
            growth * beta < 1.0,
            std::ptr::eq(steps.forward, steps.backward),
        ) {
            (true, _) => "all but diverges",
            (false, true) => "diverges",
            (false, false) => "may diverge",
        };
        refuse!(
            "the Katz series {outcome} at beta {beta}: this network's walks multiply by up to \
             {growth:.1} with each edge, so beta must be below {:.3e}; use katz:beta={smaller}",
            limit / growth
        )
    }

    /// The most that the longer walks add to any score.
    pub(super) fn left_out(self) -> f64 {
        let ratio = self.beta * self.growth;
        ratio.powi(self.length as i32 + 1) / (1.0 - ratio)
    }

    pub fn term(self, length: u32, walks: u64) -> f64 {
        libm::pow(self.beta, length.into()) * walks as f64
    }

    /// `sum`, or the term of the shortest paths if that is more. Only a sum up to `floor` is checked.
    pub fn or_first_term(
        self,
        sum: f64,
        floor: f64,
        reach: impl FnOnce() -> Option<(u32, u64)>,
    ) -> f64 {
        if sum > floor {
            return sum;
        }
        let found = reach().filter(|found| found.0 as usize <= self.farthest);
        found.map_or(sum, |(distance, paths)| sum.max(self.term(distance, paths)))
    }
}

/// The growth below which the walks of `length` edges can be counted.
pub(super) fn countable(length: usize) -> f64 {
    (63.0 / length as f64).exp2()
}

/// An upper bound of the largest singular value of the adjacency matrix A. It is close, unless it is
/// below `low` or the value is above `high`. For any x > 0, the largest (AᵀAx)ᵢ / xᵢ bounds its square.
pub(super) fn growth(job: &Job, steps: Steps, low: f64, high: f64) -> Result<f64> {
    let times = |graph: &Adjacency, x: &[f64]| {
        let row = |node: usize| graph.of(node as u32).iter().map(|&i| x[i as usize]).sum();
        work::tabulate::<f64>(job, x.len(), row)
    };
    memory::check(32 * steps.forward.nodes())?;
    let (mut x, mut upper) = (vec![1.0; steps.forward.nodes()], 0.0);
    for _ in 0..200 {
        let y = times(steps.backward, &times(steps.forward, &x)?)?;
        let square = x.iter().zip(&y).map(|(x, y)| y / x).fold(0.0, f64::max);
        let dot = |other: &[f64]| x.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
        upper = square.sqrt() * (1.0 + 1e-9);
        let least_square = dot(&y) / dot(&x);
        let is_outside = upper < low || least_square.sqrt() > high;
        if is_outside || square <= least_square * (1.0 + 1e-4) {
            break;
        }
        x = y.iter().map(|y| (y / square).max(1e-100)).collect();
    }
    Ok(upper)
}

/// Makes `next` the walks that are one edge longer than `walks`.
pub(super) fn extend(graph: &Adjacency, walks: &Sums<u64>, next: &mut Sums<u64>) {
    next.clear();
    for (node, count) in walks.iter() {
        next.add(graph.of(node), count);
    }
}

/// The ways to join one of `walks` to one of `others`.
pub(super) fn join(walks: &Sums<u64>, others: &Sums<u64>) -> u64 {
    if walks.iter().len() > others.iter().len() {
        return join(others, walks);
    }
    let joined = walks.iter().map(|(node, count)| count * others.get(node));
    joined.sum()
}

/// The ways to join them by one more edge.
pub(super) fn bridge(graph: &Adjacency, walks: &Sums<u64>, others: &Sums<u64>) -> u64 {
    let onward = |node| -> u64 { graph.of(node).iter().map(|&next| others.get(next)).sum() };
    walks.iter().map(|(node, count)| count * onward(node)).sum()
}

pub struct Katz {
    series: Series,
    /// βˡ for each length that is counted.
    powers: Vec<f64>,
    /// The walks of `depth` edges from the start, and the arcs that lead on from them.
    from: Sums<u64>,
    depth: usize,
    arcs: usize,
    /// For each node, the terms of the lengths up to `depth`.
    totals: Sums<f64>,
    to: Sums<u64>,
    spare: Sums<u64>,
    search: Search,
}

impl Katz {
    pub fn new(nodes: usize, series: Series) -> Self {
        let lengths = 0..=series.length as u32;
        Self {
            series,
            powers: lengths.map(|length| series.term(length, 1)).collect(),
            from: Sums::new(nodes),
            depth: 0,
            arcs: 0,
            totals: Sums::new(nodes),
            to: Sums::new(nodes),
            spare: Sums::new(nodes),
            search: Search::new(nodes, true),
        }
    }

    fn start(&mut self, steps: Steps, start: u32) {
        self.totals.clear();
        self.from.clear();
        self.from.add(&[start], 1);
        (self.depth, self.arcs) = (0, steps.forward.degree(start));
    }

    fn deepen(&mut self, steps: Steps) {
        extend(steps.forward, &self.from, &mut self.spare);
        std::mem::swap(&mut self.from, &mut self.spare);
        self.depth += 1;
        self.arcs = self.from.arcs(steps.forward);
        for (node, count) in self.from.iter() {
            let term = self.powers[self.depth] * count as f64;
            self.totals.add(&[node], term);
        }
    }

    /// The terms up to the cut-off. Walks from the start serve all of the `waiting` ends.
    fn near(&mut self, job: &Job, steps: Steps, end: u32, waiting: usize) -> Result<f64> {
        self.to.clear();
        self.to.add(&[end], 1);
        let (mut total, mut arcs) = (self.totals.get(end), steps.backward.degree(end));
        for length in self.depth + 1..=self.series.length {
            job.check()?;
            let is_last = length == self.series.length;
            // Reading along an arc takes about a quarter of the time of writing along it.
            let walks = if is_last && 4 * self.arcs >= waiting * arcs.min(self.arcs) {
                if self.arcs < arcs {
                    bridge(steps.forward, &self.from, &self.to)
                } else {
                    bridge(steps.backward, &self.to, &self.from)
                }
            } else if self.arcs / waiting <= arcs {
                self.deepen(steps);
                join(&self.from, &self.to)
            } else {
                extend(steps.backward, &self.to, &mut self.spare);
                std::mem::swap(&mut self.to, &mut self.spare);
                arcs = self.to.arcs(steps.backward);
                join(&self.from, &self.to)
            };
            total += self.powers[length] * walks as f64;
        }
        Ok(total)
    }
}

impl Walker for Katz {
    fn to_some(
        &mut self,
        job: &Job,
        steps: Steps,
        start: u32,
        ends: &[u32],
        scores: &mut Vec<f64>,
    ) -> Result<()> {
        self.start(steps, start);
        self.search.start(steps, start);
        for (done, &end) in ends.iter().enumerate() {
            job.check()?;
            let sum = self.near(job, steps, end, ends.len() - done)?;
            let reach = || self.search.reach(steps, end, ends.len() - done);
            scores.push(self.series.or_first_term(sum, 0.0, reach));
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
        self.start(steps, start);
        while self.depth < self.series.length {
            job.check()?;
            self.deepen(steps);
        }
        for (node, total) in self.totals.iter() {
            visit(node, total);
        }
        let mut power = (0, 1.0);
        for (node, distance, paths) in self.search.reach_all(steps, start) {
            if (self.series.length + 1..=self.series.farthest).contains(&(distance as usize)) {
                if distance != power.0 {
                    power = (distance, self.series.term(distance, 1));
                }
                visit(node, power.1 * paths as f64);
            }
        }
        Ok(())
    }
}
