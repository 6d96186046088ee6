//! Katz's whole series on a large network whose hubs make it converge slowly.
//!
//! Without the hubs, walks multiply so little that five edges are enough. Every other walk leads to
//! a first hub, from there to a last hub, and on to its end. The middle part is summed whole, once,
//! as the inverse of a Schur complement. The outer parts pass no hub, and so are short again.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};

use super::batch::{LANES, Line};
use super::inverse::sum_powers;
use super::katz::{HARMLESS, Katz, SHORTEST, Series, TOLERANCE, countable, growth};
use super::katz_sweeps::KatzSweeps;
use super::sweeps::{Sweeps, gather};
use super::{Remainder, Steps, distinct_nodes, ends, is_near_rounding, rounded};
use crate::error::Result;
use crate::links::pairs::{Pair, Pairs};
use crate::links::paths;
use crate::runtime::Job;
use crate::{memory, with_simd, work};

/// The steps along an arc up to which the plain series is quick enough from every node.
const QUICK_STEPS: f64 = 1e10;
const MOST_HUBS: usize = 4096;
/// With a shorter stretch, most rows of a small world would need a search for distant nodes.
const LEAST_STRETCH: usize = 8;
/// The terms of a long sum that are added one after another. Equal terms all round the same way,
/// so the error of a plain sum grows with its length.
const RUN_OF_TERMS: usize = 64;
/// Far more units in the last place than such sums differ by in another order.
const DOUBT: u64 = 512;

/// The last series of a network with its elimination, which takes seconds to make.
#[derive(Default)]
pub struct Memo(Mutex<Option<(Series, Option<Arc<Elimination>>)>>);

impl Memo {
    /// The elimination for a fitted series, if it is slow and few enough hubs are the reason.
    pub fn get(&self, job: &Job, steps: Steps, series: Series) -> Result<Option<Arc<Elimination>>> {
        let plain =
            steps.forward.nodes() as f64 * steps.forward.arcs() as f64 * series.length as f64;
        if !series.may_lengthen || series.length == SHORTEST || plain <= QUICK_STEPS {
            return Ok(None);
        }
        let last = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, made)) = last().as_ref().filter(|last| last.0 == series) {
            return Ok(made.clone());
        }
        // The inverse must cost far less than what it saves.
        let most_hubs = MOST_HUBS.min((plain / 8.0).cbrt() as usize);
        let made = Elimination::new(job, steps, series, most_hubs)?.map(Arc::new);
        *last() = Some((series, made.clone()));
        Ok(made)
    }
}

pub struct Elimination {
    hubs: Vec<u32>,
    rest: Remainder,
    /// The series of the walks that pass no hub. Its `farthest` is also the most edges between other
    /// nodes that a walk takes just before or after a hub.
    hubless: Series,
    /// All walks from one hub to another, a row for each first hub.
    between: Vec<f64>,
}

impl Elimination {
    fn new(job: &Job, steps: Steps, series: Series, most_hubs: usize) -> Result<Option<Self>> {
        let most_growth = (HARMLESS / series.beta).min(countable(SHORTEST));
        let Some((hubs, rest)) = fewest_hubs(job, steps, most_hubs, most_growth)? else {
            return Ok(None);
        };
        let mut hubless = Series {
            length: SHORTEST,
            growth: most_growth,
            is_countable: true,
            ..series
        };
        // Any walk may come before and after a stretch that is too long.
        let around = (1.0 - series.beta * series.growth).powi(-2);
        let mut stretch = Series {
            length: LEAST_STRETCH,
            ..hubless
        };
        while hubless.left_out() + around * stretch.left_out() > TOLERANCE {
            stretch.length += 1;
        }
        hubless.farthest = stretch.length;
        let (nodes, size) = (steps.forward.nodes(), hubs.len());
        let mut made = Self {
            hubs,
            rest,
            hubless,
            between: Vec::new(),
        };
        let mut between = work::zeroed(size * size)?;
        memory::check(3 * size_of::<Line<f64>>() * nodes)?;
        let mut sweeps = Sweeps::shared(nodes);
        for (batch, rows) in between.chunks_mut(LANES * size).enumerate() {
            made.leave_hubs(
                job,
                steps,
                made.rest.steps(),
                &made.units(batch),
                &mut sweeps,
            )?;
            for (hub, walks) in made.enter_hubs(steps, &sweeps).iter().enumerate() {
                for (row, walks) in rows.chunks_mut(size).zip(walks.0) {
                    row[hub] = walks;
                }
            }
        }
        sum_powers(job, &mut between, size)?;
        made.between = between;
        Ok(Some(made))
    }

    /// A score above this is at least the term of one shortest path.
    pub fn floor(&self) -> f64 {
        self.hubless.term(self.hubless.farthest as u32 + 1, 1)
    }

    /// A 1 for each hub of a batch, in its own lane.
    fn units(&self, batch: usize) -> Vec<Line<f64>> {
        let mut units = vec![Line::default(); self.hubs.len()];
        for (lane, unit) in units[batch * LANES..].iter_mut().take(LANES).enumerate() {
            unit.0[lane] = 1.0;
        }
        units
    }

    /// Leaves in `sweeps` the walks that begin at the hubs, with these weights, and meet no other.
    fn leave_hubs(
        &self,
        job: &Job,
        steps: Steps,
        rest: Steps,
        weights: &[Line<f64>],
        sweeps: &mut Sweeps,
    ) -> Result<()> {
        let Series { beta, farthest, .. } = self.hubless;
        sweeps.begin(|first| {
            with_simd!(_simd => for (&hub, weight) in self.hubs.iter().zip(weights) {
                if !weight.is_zero() {
                    let weight = weight.times(beta);
                    for &node in steps.forward.of(hub) {
                        first[node as usize] = first[node as usize].plus(weight);
                    }
                }
            })
        });
        sweeps.add(job, rest.backward, beta, farthest)?;
        for (&hub, &weight) in self.hubs.iter().zip(weights) {
            sweeps.totals[hub as usize] = weight;
        }
        Ok(())
    }

    /// For each hub, the walks in `sweeps` that one more edge brings there.
    fn enter_hubs(&self, steps: Steps, sweeps: &Sweeps) -> Vec<Line<f64>> {
        let entering = |&hub: &u32| gather_by_halves(&sweeps.totals, steps.backward.of(hub));
        let walks = self.hubs.iter().map(entering);
        walks.map(|walks| walks.times(self.hubless.beta)).collect()
    }

    /// Turns walks that end at their first hub into those that end at their last.
    fn cross(&self, firsts: &[Line<f64>]) -> Vec<Line<f64>> {
        let size = firsts.len();
        let (mut lasts, mut part) = (vec![Line::default(); size], vec![Line::default(); size]);
        for (firsts, rows) in firsts
            .chunks(RUN_OF_TERMS)
            .zip(self.between.chunks(RUN_OF_TERMS * size))
        {
            with_simd!(_simd => for (&first, row) in firsts.iter().zip(rows.chunks(size)) {
                if !first.is_zero() {
                    for (sum, &walks) in part.iter_mut().zip(row) {
                        *sum = sum.plus(first.times(walks));
                    }
                }
            });
            for (last, sum) in lasts.iter_mut().zip(&mut part) {
                *last = last.plus(std::mem::take(sum));
            }
        }
        lasts
    }

    /// Leaves in `sweeps` the sums from each of `starts`. `hubless` is scratch space.
    pub fn sum(
        &self,
        job: &Job,
        steps: Steps,
        starts: &[u32],
        sweeps: &mut Sweeps,
        hubless: &mut Vec<Line<f64>>,
    ) -> Result<()> {
        let (
            Series {
                beta,
                length,
                farthest,
                ..
            },
            rest,
        ) = (self.hubless, self.rest.steps());
        sweeps.begin_at(starts);
        sweeps.add(job, rest.backward, beta, length)?;
        hubless.clone_from(&sweeps.totals);
        for _ in length..farthest {
            sweeps.add(job, rest.backward, beta, 1)?;
            with_simd!(_simd => for (sums, terms) in hubless.iter_mut().zip(&sweeps.term) {
                for (sum, term) in sums.0.iter_mut().zip(terms.0) {
                    *sum = if *sum == 0.0 { term } else { *sum };
                }
            });
        }
        let mut firsts = self.enter_hubs(steps, sweeps);
        for (lane, start) in starts.iter().enumerate() {
            if let Ok(own) = self.hubs.binary_search(start) {
                for (hub, first) in firsts.iter_mut().enumerate() {
                    first.0[lane] = f64::from(hub == own);
                }
            }
        }
        self.leave_hubs(job, steps, rest, &self.cross(&firsts), sweeps)?;
        for (total, &sums) in sweeps.totals.iter_mut().zip(&*hubless) {
            *total = total.plus(sums);
        }
        Ok(())
    }

    /// The score of each pair, whose target `t` is the node `offset + t`.
    pub fn score(
        &self,
        job: &Job,
        steps: Steps,
        series: Series,
        pairs: Pairs,
        offset: u64,
    ) -> Result<Vec<f64>> {
        let nodes = steps.forward.nodes();
        let by_sources = |pairs: Pairs| {
            let walker = || Box::new(KatzSweeps::new(nodes, series, Some(self))) as _;
            paths::score(job, steps, walker, false, pairs, offset)
        };
        let by_counts = |steps: Steps, series: Series, pairs: Pairs| {
            let walker = || Box::new(Katz::new(nodes, series)) as _;
            paths::score(job, steps, walker, true, pairs, offset)
        };
        if distinct_nodes(pairs, nodes, offset)[0] <= self.hubs.len() {
            return by_sources(pairs);
        }
        let through = self.join_at_hubs(job, steps, pairs, offset)?;
        let mut scores = by_counts(self.rest.steps(), self.hubless, pairs)?;
        // The sums at the other nodes are plain ones.
        let others = (0..nodes as u32).filter(|node| self.hubs.binary_search(node).is_err());
        let doubt = DOUBT + others.map(|node| degree(steps, node)).max().unwrap_or(0) as u64;
        let (mut doubtful, mut far) = (Vec::new(), Vec::new());
        for (index, (score, through)) in scores.iter_mut().zip(through).enumerate() {
            let sum = *score + through;
            *score = rounded(sum);
            // The sweeps from the source decide, so that a pair has the same score alone.
            if is_near_rounding(sum, doubt) {
                work::extend(&mut doubtful, [index].into_iter())?;
            } else if *score <= self.floor() {
                work::extend(&mut far, [index].into_iter())?;
            }
        }
        let listed = |indices: &[usize]| {
            work::tabulate::<Pair>(job, indices.len(), |place| {
                let (source, target) = pairs.get(indices[place]);
                [source as i64, target as i64]
            })
        };
        let again = by_sources(Pairs::Rows(&listed(&doubtful)?))?;
        for (index, score) in doubtful.into_iter().zip(again) {
            scores[index] = score;
        }
        let shortest = Series {
            length: 1,
            ..series
        };
        let terms = by_counts(steps, shortest, Pairs::Rows(&listed(&far)?))?;
        for (index, term) in far.into_iter().zip(terms) {
            scores[index] = scores[index].max(term);
        }
        Ok(scores)
    }

    /// The walks of each pair that pass a hub, by sweeps from the hubs instead of the sources.
    fn join_at_hubs(&self, job: &Job, steps: Steps, pairs: Pairs, offset: u64) -> Result<Vec<f64>> {
        const RUN: usize = 4096;
        let (nodes, rest) = (steps.forward.nodes(), self.rest.steps());
        let mut sums = work::zeroed::<f64>(pairs.count())?;
        memory::check(4 * size_of::<Line<f64>>() * nodes)?;
        let (mut sweeps, mut to_hubs) = (Sweeps::shared(nodes), vec![Line::default(); nodes]);
        for batch in 0..self.hubs.len().div_ceil(LANES) {
            let units = self.units(batch);
            self.leave_hubs(job, steps.reversed(), rest.reversed(), &units, &mut sweeps)?;
            std::mem::swap(&mut to_hubs, &mut sweeps.totals);
            self.leave_hubs(job, steps, rest, &self.cross(&units), &mut sweeps)?;
            work::map(job, sums.chunks_mut(RUN), |run, sums| {
                for (sum, index) in sums.iter_mut().zip(run * RUN..) {
                    let [source, target] = ends(pairs, index, offset).map(|node| node as usize);
                    let lanes = to_hubs[source].0.iter().zip(sweeps.totals[target].0);
                    *sum += lanes.map(|(to, from)| to * from).sum::<f64>();
                }
                Ok(())
            })?;
        }
        Ok(sums)
    }
}

fn gather_by_halves(values: &[Line<f64>], nodes: &[u32]) -> Line<f64> {
    if nodes.len() <= RUN_OF_TERMS {
        return gather(values, nodes);
    }
    let (low, high) = nodes.split_at(nodes.len() / 2);
    gather_by_halves(values, low).plus(gather_by_halves(values, high))
}

fn degree(steps: Steps, node: u32) -> usize {
    steps.forward.degree(node) + steps.backward.degree(node)
}

/// The nodes of the highest degrees, without which walks multiply by less than `most_growth`, and
/// the arcs that remain. Nodes of equal degree stay together, so their numbering does not matter.
fn fewest_hubs(
    job: &Job,
    steps: Steps,
    most_hubs: usize,
    most_growth: f64,
) -> Result<Option<(Vec<u32>, Remainder)>> {
    let nodes = steps.forward.nodes();
    let mut limits = work::tabulate(job, nodes, |node| degree(steps, node as u32))?;
    work::sort_by_key(job, &mut limits, |&degree| Reverse(degree))?;
    limits.truncate(most_hubs + 1);
    limits.dedup();
    let above = |limit: usize| -> Result<_> {
        let hubs = Vec::from_iter((0..nodes as u32).filter(|&node| degree(steps, node) > limit));
        let rest = Remainder::new(job, steps, &hubs)?;
        // A close call would take many steps to decide, and counts as too high.
        let growth = growth(job, rest.steps(), most_growth, 0.95 * most_growth)?;
        Ok((growth < most_growth && !hubs.is_empty()).then_some((hubs, rest)))
    };
    let (mut too_high, mut enough) = (0, limits.len() - 1);
    let mut best = above(limits[enough])?;
    while best.is_some() && enough - too_high > 1 + enough / 16 {
        let middle = too_high.midpoint(enough);
        match above(limits[middle])? {
            None => too_high = middle,
            fewer => (enough, best) = (middle, fewer),
        }
    }
    Ok(best)
}
