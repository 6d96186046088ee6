//! Personalised PageRank, by pushing mass outwards (Andersen, Chung and Lang 2006).
//!
//! All nodes that hold too much push in the same round, so their order does not matter. When none
//! holds `tolerance` for each of its edges, no node lacks more than that for each of its own.
//!
//! A node that the mass does not reach scores next to nothing, by its distance. With 0 it would tie
//! with the nodes of other components, which on a sparse network changes the AUC by several points.

use super::distance::Search;
use super::{Steps, Walker};
use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::runtime::Job;

const RESTART: f64 = 0.15;
/// The mass of the start. No node receives more than this over [`RESTART`].
const ONE: u64 = 1 << 60;
/// Over its distance, the score of a node that is not reached.
const FAR: f64 = 1e-30;

#[derive(Clone, Copy, Default)]
struct Account {
    received: u64,
    /// The node pushes when it has received this much.
    due: u64,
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
        };
        let nodes = 0..graph.nodes() as u32;
        walker.accounts = nodes.map(|node| walker.opened(node)).collect();
        walker
    }

    fn opened(&self, node: u32) -> Account {
        let degree = self.graph.degree(node) as u64;
        Account {
            received: 0,
            due: self.tolerance.saturating_mul(degree).min(2 * ONE),
        }
    }

    fn spread(&mut self, job: &Job, start: u32) -> Result<()> {
        while let Some(node) = self.reached.pop() {
            self.accounts[node as usize] = self.opened(node);
        }
        if self.graph.degree(start) == 0 {
            return Ok(());
        }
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
                let share = held as f64 * (1.0 - RESTART) / degree as f64;
                self.shares.push((node, share as u64));
            }
            self.push();
        }
        Ok(())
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

    fn score(&self, start: u32, end: u32) -> f64 {
        let rank = RESTART * self.accounts[end as usize].received as f64 / ONE as f64;
        if self.one_way {
            return rank;
        }
        // The ranks both ways are in the ratio of the degrees.
        let (from, to) = (self.graph.degree(start), self.graph.degree(end));
        rank * ((from + to) as f64 / to.max(1) as f64)
    }
}

impl Walker for PageRank<'_> {
    fn reversible(&self) -> bool {
        false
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
                score = FAR * (1.0 / f64::from(distance));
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
        for &node in &self.reached {
            visit(node, self.score(start, node));
        }
        // Hard negatives are the highest ranks, which need no search of the whole network.
        if self.one_way {
            return Ok(());
        }
        self.search
            .to_all(job, steps, start, &mut |node, nearness| {
                if self.accounts[node as usize].received == 0 {
                    visit(node, FAR * nearness);
                }
            })
    }
}
