//! Personalised PageRank, by pushing mass outwards (Andersen, Chung and Lang 2006).
//!
//! All nodes that hold too much push in the same round, so their order does not matter. When none
//! holds `tolerance` for each of its edges, no node lacks more than that for each of its own.
//!
//! A node that the mass does not reach scores next to nothing, by its distance. With 0 it would tie
//! with the nodes of other components, which on a sparse network changes the AUC by several points.

use super::batch::Batch;
use super::distance::Search;
use super::pagerank_lanes::Masses;
use super::{Steps, Walker};
use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::runtime::Job;

const RESTART: f64 = 0.15;
/// The mass of the start. No node receives more than this over [`RESTART`].
pub(super) const ONE: u64 = 1 << 60;

/// The score of a node that is not reached.
fn far(distance: u32) -> f64 {
    1e-30 * (1.0 / f64::from(distance))
}

/// What a node holds when it pushes.
#[inline(always)]
pub(super) fn limit(tolerance: u64, degree: usize) -> u64 {
    tolerance.saturating_mul(degree as u64).min(2 * ONE)
}

/// What each neighbour gets of it, before rounding down.
#[inline(always)]
pub(super) fn share(held: u64, degree: usize) -> f64 {
    held as f64 * (1.0 - RESTART) / degree as f64
}

#[derive(Clone, Copy, Default)]
struct Account {
    received: u64,
    /// The node pushes when it has received this much.
    due: u64,
}

/// What a node has received in a lane, or else from a start that was spread alone.
fn received(lane: Option<(&Masses, usize)>, accounts: &[Account], node: u32) -> u64 {
    match lane {
        Some((masses, lane)) => masses.received(node, lane),
        None => accounts[node as usize].received,
    }
}

pub struct PageRank<'a> {
    graph: &'a Adjacency,
    tolerance: u64,
    /// Whether a score is only the rank of the end for a walk from the start.
    one_way: bool,
    accounts: Vec<Account>,
    reached: Vec<u32>,
    due: Vec<u32>,
    shares: Vec<(u32, u64)>,
    search: Search,
    /// Made once the mass of one start has covered much of the network.
    masses: Option<Masses>,
    batch: Batch,
    /// The lane of the present start, unless it was spread alone.
    lane: Option<usize>,
}

impl<'a> PageRank<'a> {
    pub fn new(graph: &'a Adjacency, tolerance: f64, one_way: bool) -> Self {
        let mut walker = Self {
            graph,
            tolerance: (tolerance * ONE as f64) as u64,
            one_way,
            accounts: Vec::new(),
            reached: Vec::new(),
            due: Vec::new(),
            shares: Vec::new(),
            search: Search::new(graph.nodes(), false),
            masses: None,
            batch: Batch::default(),
            lane: None,
        };
        let nodes = 0..graph.nodes() as u32;
        walker.accounts = nodes.map(|node| walker.opened(node)).collect();
        walker
    }

    fn opened(&self, node: u32) -> Account {
        Account {
            received: 0,
            due: limit(self.tolerance, self.graph.degree(node)),
        }
    }

    fn spread(&mut self, job: &Job, start: u32) -> Result<()> {
        self.lane = self.batch.lane_of(self.graph, start);
        if self.lane.is_some() {
            return Ok(());
        }
        let (starts, nodes) = (self.batch.following(start), self.graph.nodes());
        if let Some(masses) = self.masses.as_mut().filter(|_| starts.len() > 2) {
            masses.spread(job, self.graph, self.tolerance, &starts)?;
            self.batch.hold(self.graph, starts);
            self.lane = Some(0);
            return Ok(());
        }
        let arcs = self.spread_alone(job, start)?;
        // Lanes look at every node in each round, and gain only where the starts' masses overlap.
        if starts.len() > 2 && arcs >= 8 * nodes && 8 * self.reached.len() >= nodes {
            self.masses = Masses::new(nodes).ok();
        }
        Ok(())
    }

    /// Returns the number of arcs that were pushed along.
    fn spread_alone(&mut self, job: &Job, start: u32) -> Result<usize> {
        while let Some(node) = self.reached.pop() {
            self.accounts[node as usize] = self.opened(node);
        }
        if self.graph.degree(start) == 0 {
            return Ok(0);
        }
        let mut arcs = 0;
        self.accounts[start as usize].received = ONE;
        self.reached.push(start);
        self.due.push(start);
        while !self.due.is_empty() {
            job.check()?;
            self.shares.clear();
            while let Some(node) = self.due.pop() {
                let (limit, degree) = (self.opened(node).due, self.graph.degree(node));
                let account = &mut self.accounts[node as usize];
                let held = account.received - (account.due - limit);
                account.due += held;
                self.shares.push((node, share(held, degree) as u64));
                arcs += degree;
            }
            self.push();
        }
        Ok(arcs)
    }

    fn push(&mut self) {
        let (mut reached, mut due) = (self.reached.len(), 0);
        for &(node, share) in &self.shares {
            // Writing every node and keeping only some leaves no branch to mispredict.
            let others = self.graph.of(node);
            for (list, length) in [(&mut self.reached, reached), (&mut self.due, due)] {
                if list.len() < length + others.len() {
                    list.resize(length + others.len() + 64, 0);
                }
            }
            for &other in others {
                let account = &mut self.accounts[other as usize];
                let before = account.received;
                account.received += share;
                (self.reached[reached], self.due[due]) = (other, other);
                reached += usize::from(before == 0);
                due += usize::from((before < account.due) & (account.received >= account.due));
            }
        }
        self.reached.truncate(reached);
        self.due.truncate(due);
    }

    fn received(&self, node: u32) -> u64 {
        received(self.masses.as_ref().zip(self.lane), &self.accounts, node)
    }

    fn score(&self, start: u32, end: u32) -> f64 {
        let rank = RESTART * self.received(end) as f64 / ONE as f64;
        if self.one_way {
            return rank;
        }
        // The ranks both ways are in the ratio of the degrees.
        let (from, to) = (self.graph.degree(start), self.graph.degree(end));
        rank * ((from + to) as f64 / to.max(1) as f64)
    }
}

impl Walker for PageRank<'_> {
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
        self.spread(job, start)?;
        self.search.start(steps, start);
        for (done, &end) in ends.iter().enumerate() {
            job.check()?;
            let mut score = self.score(start, end);
            if score == 0.0
                && let Some((distance, _)) = self.search.reach(steps, end, ends.len() - done)
            {
                score = far(distance);
            }
            scores.push(score);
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
        self.spread(job, start)?;
        let mut visit_reached = |node| visit(node, self.score(start, node));
        match self.lane {
            Some(_) => (0..self.graph.nodes() as u32)
                .filter(|&node| self.received(node) > 0)
                .for_each(visit_reached),
            None => self.reached.iter().for_each(|&node| visit_reached(node)),
        }
        // Hard negatives are the highest ranks, which need no search of the whole network.
        if self.one_way {
            return Ok(());
        }
        let (masses, accounts) = (self.masses.as_ref().zip(self.lane), &self.accounts);
        for (node, distance, _) in self.search.reach_all(steps, start) {
            if received(masses, accounts, node) == 0 {
                visit(node, far(distance));
            }
        }
        Ok(())
    }
}
