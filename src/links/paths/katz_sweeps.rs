//! The Katz index where walks are too many to count: sweeps over all arcs from each start.

use super::batch::{Batch, Line};
use super::distance::Search;
use super::katz::Series;
use super::katz_elimination::Elimination;
use super::sweeps::Sweeps;
use super::{Steps, Walker, rounded};
use crate::error::Result;
use crate::runtime::Job;

pub struct KatzSweeps<'a> {
    series: Series,
    elimination: Option<&'a Elimination>,
    /// A sum up to this may lack the shortest paths.
    floor: f64,
    sweeps: Sweeps,
    spare: Vec<Line<f64>>,
    batch: Batch,
    search: Search,
}

impl<'a> KatzSweeps<'a> {
    pub fn new(nodes: usize, series: Series, elimination: Option<&'a Elimination>) -> Self {
        Self {
            series,
            elimination,
            floor: elimination.map_or(0.0, Elimination::floor),
            sweeps: Sweeps::new(nodes),
            spare: Vec::new(),
            batch: Batch::default(),
            search: Search::new(nodes, true),
        }
    }

    /// Returns the lane of the totals that has the sums from `start`.
    fn sum(&mut self, job: &Job, steps: Steps, start: u32) -> Result<usize> {
        if let Some(lane) = self.batch.lane_of(steps.forward, start) {
            return Ok(lane);
        }
        let (starts, Series { beta, length, .. }) = (self.batch.following(start), self.series);
        if let Some(elimination) = self.elimination {
            elimination.sum(job, steps, &starts, &mut self.sweeps, &mut self.spare)?;
        } else {
            self.sweeps.begin_at(&starts);
            self.sweeps.add(job, steps.backward, beta, length)?;
        }
        self.batch.hold(steps.forward, starts);
        Ok(0)
    }
}

impl Walker for KatzSweeps<'_> {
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
            let sum = rounded(self.sweeps.totals[end as usize].0[lane]);
            let reach = || self.search.reach(steps, end, ends.len() - done);
            scores.push(self.series.or_first_term(sum, self.floor, reach));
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
        let (floor, totals) = (self.floor, &self.sweeps.totals);
        let total = |node: u32| rounded(totals[node as usize].0[lane]);
        let is_reached = |&node: &u32| total(node) > 0.0;
        let mut leads_further = false;
        for node in (0..totals.len() as u32).filter(|&node| node != start) {
            let sum = total(node);
            if sum > floor {
                visit(node, sum);
            } else if !leads_further {
                leads_further = sum > 0.0 || steps.backward.of(node).iter().any(is_reached);
            }
        }
        if leads_further {
            for (node, distance, paths) in self.search.reach_all(steps, start) {
                let sum = total(node);
                if sum <= floor {
                    visit(node, sum.max(self.series.term(distance, paths)));
                }
            }
        }
        Ok(())
    }
}
