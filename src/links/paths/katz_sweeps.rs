//! The Katz index where walks are too many to count: one sweep over all arcs for each term.

use super::distance::Search;
use super::katz::Series;
use super::{Steps, Walker, rounded};
use crate::error::Result;
use crate::runtime::Job;

pub struct KatzSweeps {
    series: Series,
    /// The latest term of each node's series, the next, and their sum.
    term: Vec<f64>,
    next: Vec<f64>,
    totals: Vec<f64>,
    search: Search,
}

impl KatzSweeps {
    pub fn new(nodes: usize, series: Series) -> Self {
        Self {
            series,
            term: vec![0.0; nodes],
            next: vec![0.0; nodes],
            totals: vec![0.0; nodes],
            search: Search::new(nodes, true),
        }
    }

    fn sum(&mut self, job: &Job, steps: Steps, start: u32) -> Result<()> {
        self.totals.fill(0.0);
        self.term.fill(0.0);
        self.term[start as usize] = 1.0;
        for _ in 0..self.series.length {
            job.check()?;
            self.sweep(steps);
        }
        Ok(())
    }

    fn sweep(&mut self, steps: Steps) {
        for (node, (next, total)) in (0..).zip(self.next.iter_mut().zip(&mut self.totals)) {
            // Four sums, so that an addition need not wait for the one before.
            let (fours, rest) = steps.backward.of(node).as_chunks::<4>();
            let mut sums = [0.0; 4];
            for four in fours {
                for (sum, &other) in sums.iter_mut().zip(four) {
                    *sum += self.term[other as usize];
                }
            }
            let rest = rest.iter().map(|&other| self.term[other as usize]);
            *next = self.series.beta * sums.into_iter().chain(rest).sum::<f64>();
            *total += *next;
        }
        std::mem::swap(&mut self.term, &mut self.next);
    }
}

impl Walker for KatzSweeps {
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
        self.sum(job, steps, start)?;
        self.search.start(steps, start);
        for (done, &end) in ends.iter().enumerate() {
            let mut score = rounded(self.totals[end as usize]);
            if score == 0.0
                && let Some((distance, paths)) = self.search.reach(steps, end, ends.len() - done)
            {
                score = self.series.term(distance, paths);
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
        self.sum(job, steps, start)?;
        for (node, distance, paths) in self.search.reach_all(steps, start) {
            match rounded(self.totals[node as usize]) {
                0.0 => visit(node, self.series.term(distance, paths)),
                total => visit(node, total),
            }
        }
        Ok(())
    }
}
