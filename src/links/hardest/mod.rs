//! The nodes that a heuristic ranks highest as partners of one node, as in HeaRT (Li et al. 2023).
//!
//! Visiting all two-hop neighbours costs a hub's degree at each of its neighbours, which is
//! quadratic. Two things avoid that, and neither changes the result. Where the hubs together weigh
//! too little to lift a node among the best, they are only looked up for the contenders (Turtle
//! and Flood's MaxScore, 1995). Otherwise nodes that have the same hubs share what those add.
//! Where each has its own mixture, rows of bits bound all sums at once, and leave few to be added.

mod hub_rows;

use std::cmp::Reverse;
use std::collections::HashMap;

use self::hub_rows::{HubRows, RUN, SPARSEST};
use super::adjacency::Marks;
use super::heuristics::Scorer;
use super::sums::Sums;
use crate::error::Result;
use crate::runtime::Job;

/// A node with more neighbours than this is a hub.
const HUB_DEGREE: usize = 256;
/// Ranking what a set of hubs reaches costs as much as visiting it this many times.
const SHARING_COST: usize = 4;
const MOST_HUBS: usize = 16;

/// A node under a key that orders scores from the highest down.
pub type Scored = (Reverse<u64>, u32);

/// For each of `nodes`, its largest hubs: as many as it saves most work to share with the others.
pub fn shared_hubs(
    job: &Job,
    scorer: &Scorer,
    nodes: impl Iterator<Item = u32>,
) -> Result<Vec<Vec<u32>>> {
    let graph = scorer.graph;
    let hubs_of = |node: u32| {
        job.check()?;
        let neighbors = graph.of(node).iter().copied();
        let mut hubs: Vec<_> = neighbors
            .filter(|&other| graph.degree(other) > HUB_DEGREE)
            .collect();
        hubs.sort_unstable_by_key(|&hub| (Reverse(graph.degree(hub)), hub));
        hubs.truncate(MOST_HUBS);
        Ok((scorer.uses_degrees().then(|| graph.degree(node)), hubs))
    };
    let lists: Vec<_> = nodes.map(hubs_of).collect::<Result<_>>()?;
    let mut sharers: HashMap<_, usize> = HashMap::new();
    for (degree, hubs) in &lists {
        job.check()?;
        for length in 1..=hubs.len() {
            *sharers.entry((degree, &hubs[..length])).or_default() += 1;
        }
    }
    let shared = |(degree, hubs): &(Option<usize>, Vec<u32>)| {
        job.check()?;
        let (mut visits, mut best) = (0, (0, 0));
        for length in 1..=hubs.len() {
            visits += graph.degree(hubs[length - 1]);
            let own_part = SHARING_COST * visits / sharers[&(degree, &hubs[..length])];
            if visits > own_part + best.0 {
                best = (visits - own_part, length);
            }
        }
        Ok(hubs[..best.1].to_vec())
    };
    lists.iter().map(shared).collect()
}

/// What the rankers of all workers read.
pub struct ByNeighbors<'a> {
    pub scorer: Scorer<'a>,
    rows: HubRows,
}

impl<'a> ByNeighbors<'a> {
    pub fn new(job: &Job, scorer: Scorer<'a>) -> Result<Self> {
        // A bound of the sum is no bound of a score that also depends on degrees.
        let degree = match scorer.uses_degrees() {
            true => usize::MAX,
            false => HUB_DEGREE,
        };
        let rows = HubRows::new(job, scorer.graph, degree)?;
        Ok(Self { scorer, rows })
    }
}

/// One worker's scratch space, which remembers the last set of hubs.
pub struct Ranker<'a> {
    scorer: &'a Scorer<'a>,
    rows: &'a HubRows,
    /// For each node, a bound of what the hubs with rows add to its sum.
    bounds: Vec<[u16; RUN]>,
    hubs: &'a [u32],
    /// The degree that `far` was ranked for, where that matters.
    degree: Option<usize>,
    by_hubs: Sums<u128>,
    by_others: Sums<u128>,
    is_hub: Marks,
    far: Vec<Scored>,
    near: Vec<Scored>,
}

impl<'a> Ranker<'a> {
    pub fn new(ByNeighbors { scorer, rows }: &'a ByNeighbors<'a>) -> Self {
        Self {
            scorer,
            rows,
            bounds: Vec::new(),
            hubs: &[],
            degree: None,
            by_hubs: Sums::new(scorer.graph.nodes()),
            by_others: Sums::new(scorer.graph.nodes()),
            is_hub: Marks::new(scorer.graph.nodes()),
            far: Vec::new(),
            near: Vec::new(),
        }
    }

    /// Two lists, best first, that together hold the `count` best partners of `node` outside
    /// `closed`, and all that tie with them. The second has all that `hubs` reach, closed or not,
    /// and scores them by the hubs alone, so it may repeat a node of the first further down.
    pub fn rank(
        &mut self,
        node: u32,
        hubs: &'a [u32],
        count: usize,
        closed: &Marks,
    ) -> [&[Scored]; 2] {
        let (scorer, graph) = (self.scorer, self.scorer.graph);
        let (all_hubs, small): (Vec<u32>, Vec<u32>) = graph
            .of(node)
            .iter()
            .partition(|&&other| graph.degree(other) > HUB_DEGREE);
        self.by_others.clear();
        add_through(&mut self.by_others, scorer, small.into_iter());
        self.near.clear();
        if self.rank_contenders(node, &all_hubs, count, closed)
            || self.rank_by_rows(node, &all_hubs, hubs, count, closed)
        {
            return [&self.near, &[]];
        }
        let degree = scorer.uses_degrees().then(|| scorer.graph.degree(node));
        let scored = |sum, other| (Reverse(scorer.finish(sum, node, other).to_bits()), other);
        if hubs != self.hubs || degree != self.degree {
            (self.hubs, self.degree) = (hubs, degree);
            self.by_hubs.clear();
            add_through(&mut self.by_hubs, scorer, hubs.iter().copied());
            self.far.clear();
            let reached = self.by_hubs.iter();
            self.far
                .extend(reached.map(|(other, sum)| scored(sum, other)));
            self.far.sort_by_key(|entry| entry.0);
        }
        let unshared = all_hubs.into_iter().filter(|hub| !hubs.contains(hub));
        add_through(&mut self.by_others, scorer, unshared);
        // Nodes reached through the same one neighbour come in runs with the same sum.
        let (mut last_sum, mut key) = (0, Reverse(0));
        let (mut bar, mut room) = (Reverse(0), 2 * count);
        for (other, mut sum) in self.by_others.iter() {
            if !hubs.is_empty() {
                sum += self.by_hubs.get(other);
            }
            if sum != last_sum || degree.is_some() {
                (last_sum, key) = (sum, scored(sum, other).0);
            }
            if key <= bar && !closed.has(other) {
                self.near.push((key, other));
                if self.near.len() > room {
                    bar = keep_best(&mut self.near, count);
                    room = 2 * self.near.len();
                }
            }
        }
        self.near.sort_by_key(|entry| entry.0);
        [&self.near, &self.far]
    }

    /// Ranks what the small neighbours reach, if `hubs` alone can lift no other node that high, and
    /// looking those nodes up costs less than visiting the hubs.
    fn rank_contenders(&mut self, node: u32, hubs: &[u32], count: usize, closed: &Marks) -> bool {
        let (scorer, graph) = (self.scorer, self.scorer.graph);
        if hubs.is_empty() || scorer.uses_degrees() {
            return false;
        }
        let open = self.by_others.iter().filter(|entry| !closed.has(entry.0));
        let mut open: Vec<_> = open.collect();
        if open.len() < count {
            return false;
        }
        let mut sums: Vec<_> = open.iter().map(|entry| Reverse(entry.1)).collect();
        let bar = sums.select_nth_unstable(count - 1).1.0;
        let lift = hubs.iter().map(|&hub| scorer.weight(hub)).sum::<u128>() + margin(bar);
        if lift >= bar {
            return false;
        }
        open.retain(|entry| entry.1 + lift >= bar);
        let visits: usize = hubs.iter().map(|&hub| graph.degree(hub)).sum();
        let cost = |entry: &(u32, u128)| graph.degree(entry.0).min(8 * hubs.len());
        if open.iter().map(cost).sum::<usize>() > visits {
            return false;
        }
        self.is_hub.add(hubs);
        for (other, sum) in open {
            let around = graph.of(other);
            let weight = |&hub: &u32| scorer.weight(hub);
            let by_hubs: u128 = if around.len() < 8 * hubs.len() {
                around
                    .iter()
                    .filter(|&&middle| self.is_hub.has(middle))
                    .map(weight)
                    .sum()
            } else {
                hubs.iter()
                    .filter(|hub| around.binary_search(hub).is_ok())
                    .map(weight)
                    .sum()
            };
            let score = scorer.finish(sum + by_hubs, node, other);
            self.near.push((Reverse(score.to_bits()), other));
        }
        self.is_hub.remove(hubs);
        self.near.sort_by_key(|entry| entry.0);
        true
    }

    /// Ranks by the rows of `hubs`, if that costs less than visiting those that are not `shared`.
    fn rank_by_rows(
        &mut self,
        node: u32,
        hubs: &[u32],
        shared: &[u32],
        count: usize,
        closed: &Marks,
    ) -> bool {
        let (scorer, graph, all_rows) = (self.scorer, self.scorer.graph, self.rows);
        let with_row = |&hub: &u32| Some((all_rows.of(hub)?, scorer.weight(hub)));
        let rows = Vec::from_iter(hubs.iter().filter_map(with_row));
        let listed = hubs.iter().filter(|&&hub| all_rows.of(hub).is_none());
        let unshared = hubs.iter().filter(|hub| !shared.contains(hub));
        let visits = |hub: &u32| graph.degree(*hub);
        let cost = (rows.len() + 2) * (graph.nodes() / SPARSEST + count);
        if !(1..1 << 15).contains(&rows.len())
            || cost + listed.clone().map(visits).sum::<usize>() >= unshared.map(visits).sum()
        {
            return false;
        }
        add_through(&mut self.by_others, scorer, listed.copied());

        // Each weight is rounded up to whole units, so a bound is at most `slack` units too high.
        let total: u128 = rows.iter().map(|row| row.1).sum();
        let unit = total.div_ceil(u128::from(u16::MAX) - rows.len() as u128);
        let in_units = |&(row, weight): &(_, u128)| (row, weight.div_ceil(unit) as u16);
        let rounded = Vec::from_iter(rows.iter().map(in_units));
        let excess = rounded
            .iter()
            .map(|row| u128::from(row.1) * unit)
            .sum::<u128>()
            - total;
        let slack = (excess + margin(total)).div_ceil(unit) as u16;
        self.bounds.resize(graph.nodes().div_ceil(RUN), [0; RUN]);
        hub_rows::sum(&rounded, &mut self.bounds);
        let (mut contenders, bar) =
            hub_rows::highest(&self.bounds, count, slack, |other| !closed.has(other));

        let bounds = self.bounds.as_flattened();
        for (other, sum) in self.by_others.iter() {
            let lacking = bar.saturating_sub(bounds[other as usize]);
            // The lowest bar keeps every node that scores at all.
            let is_lifted = bar == 1 || sum >= u128::from(lacking) * unit;
            if lacking > 0 && is_lifted && !closed.has(other) {
                contenders.push(other);
            }
        }
        let mut sums = Vec::from_iter(contenders.iter().map(|&other| self.by_others.get(other)));
        for (row, weight) in rows {
            for (sum, &other) in sums.iter_mut().zip(&contenders) {
                *sum += weight * u128::from(row.has(other));
            }
        }
        let scored = |(sum, other)| (Reverse(scorer.finish(sum, node, other).to_bits()), other);
        self.near
            .extend(sums.into_iter().zip(contenders).map(scored));
        self.near.sort_by_key(|entry| entry.0);
        true
    }
}

/// Far more than rounding `sum` to a score can take away.
fn margin(sum: u128) -> u128 {
    sum >> 40
}

/// Keeps, in their order, the best `count` entries and any that tie. Returns the last key kept.
pub fn keep_best(entries: &mut Vec<Scored>, count: usize) -> Reverse<u64> {
    let mut keys: Vec<_> = entries.iter().map(|entry| entry.0).collect();
    let bar = *keys.select_nth_unstable(count - 1).1;
    entries.retain(|entry| entry.0 <= bar);
    bar
}

/// Adds the weight of each of `middles` to its neighbours.
fn add_through(sums: &mut Sums<u128>, scorer: &Scorer, middles: impl Iterator<Item = u32>) {
    for middle in middles {
        sums.add(scorer.graph.of(middle), scorer.weight(middle));
    }
}
