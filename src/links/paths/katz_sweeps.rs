//! The Katz index where walks are too many to count: one sweep over all arcs for each term.

use super::batch::{Batch, Line};
use super::distance::Search;
use super::katz::Series;
use super::{Steps, Walker, rounded};
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;

pub struct KatzSweeps {
    series: Series,
    /// The latest term of each node's series, the next, and their sum, with a lane for each start.
    term: Vec<Line<f64>>,
    next: Vec<Line<f64>>,
    totals: Vec<Line<f64>>,
    batch: Batch,
    /// The address of the arcs that the batch followed.
    followed: usize,
    search: Search,
}

impl KatzSweeps {
    pub fn new(nodes: usize, series: Series) -> Self {
        Self {
            series,
            term: vec![Line::default(); nodes],
            next: vec![Line::default(); nodes],
            totals: vec![Line::default(); nodes],
            batch: Batch::default(),
            followed: 0,
            search: Search::new(nodes, true),
        }
    }

    /// Returns the lane of `totals` that has the sums from `start`.
    fn sum(&mut self, job: &Job, steps: Steps, start: u32) -> Result<usize> {
        let followed = std::ptr::from_ref(steps.forward).addr();
        if let Some(lane) = self
            .batch
            .lane_of(start)
            .filter(|_| followed == self.followed)
        {
            return Ok(lane);
        }
        let starts = self.batch.following(start);
        self.totals.fill(Line::default());
        self.term.fill(Line::default());
        for (lane, &start) in starts.iter().enumerate() {
            self.term[start as usize].0[lane] = 1.0;
        }
        for _ in 0..self.series.length {
            job.check()?;
            with_simd!(_simd => self.sweep(steps));
        }
        self.batch.hold(starts);
        self.followed = followed;
        Ok(0)
    }

    #[inline(always)]
    fn sweep(&mut self, steps: Steps) {
        let (term, beta) = (self.term.as_slice(), self.series.beta);
        for (node, (next, total)) in (0..).zip(self.next.iter_mut().zip(&mut self.totals)) {
            let mut sums = Line::default();
            for &other in steps.backward.of(node) {
                sums = add(sums, term[other as usize]);
            }
            sums.0.iter_mut().for_each(|sum| *sum *= beta);
            (*next, *total) = (sums, add(*total, sums));
        }
        std::mem::swap(&mut self.term, &mut self.next);
    }
}

#[inline(always)]
fn add(mut sums: Line<f64>, terms: Line<f64>) -> Line<f64> {
    for (sum, term) in sums.0.iter_mut().zip(terms.0) {
        *sum += term;
    }
    sums
}

impl Walker for KatzSweeps {
    fn reversible(&self) -> bool {
        false
    }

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
        let lane = self.sum(job, steps, start)?;
        self.search.start(steps, start);
        for (done, &end) in ends.iter().enumerate() {
            let sum = rounded(self.totals[end as usize].0[lane]);
            let reach = || self.search.reach(steps, end, ends.len() - done);
            scores.push(self.series.or_first_term(sum, reach));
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
        let lane = self.sum(job, steps, start)?;
        let total = |node: u32| rounded(self.totals[node as usize].0[lane]);
        let is_reached = |&node: &u32| node == start || total(node) > 0.0;
        let mut leads_further = false;
        for node in (0..self.totals.len() as u32).filter(|&node| node != start) {
            match total(node) {
                0.0 => {
                    leads_further = leads_further || steps.backward.of(node).iter().any(is_reached)
                }
                total => visit(node, total),
            }
        }
        if leads_further {
            for (node, distance, paths) in self.search.reach_all(steps, start) {
                if total(node) == 0.0 {
                    visit(node, self.series.term(distance, paths));
                }
            }
        }
        Ok(())
    }
}
