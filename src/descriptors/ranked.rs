//! A graph renumbered by ascending degree. No node has more than √(2m) higher neighbours, so loops
//! that only go up stay short around hubs.

use std::ops::Range;

use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::work;

pub const NO_ARC: usize = usize::MAX;

#[derive(Default)]
pub struct Ranked {
    starts: Vec<usize>,
    /// Each node's first arc to a higher node.
    splits: Vec<usize>,
    /// Each arc's far end, ascending for each node.
    pub ends: Vec<u32>,
    /// The triangles on each arc, once they are counted.
    pub triangles: Vec<u32>,
    /// The original number of each node.
    pub order: Vec<u32>,
    slots: Vec<usize>,
}

impl Ranked {
    pub fn load(&mut self, graph: Graph, job: &Job) -> Result<()> {
        let nodes = graph.num_nodes();
        self.order.clear();
        self.order.extend(0..nodes as u32);
        work::sort_by_key(job, &mut self.order, |&node| graph.degree(node as usize))?;
        // Where the next arc of each node goes, by the node's original number.
        self.slots.resize(nodes, 0);
        self.starts.clear();
        self.starts.push(0);
        for (rank, &node) in self.order.iter().enumerate() {
            job.check()?;
            self.slots[node as usize] = self.starts[rank];
            self.starts
                .push(self.starts[rank] + graph.degree(node as usize));
        }
        self.ends.resize(self.starts[nodes], 0);
        self.splits.clear();
        for (rank, &node) in self.order.iter().enumerate() {
            job.check()?;
            self.splits.push(self.slots[node as usize]);
            for &other in graph.neighbors(node as usize) {
                let slot = &mut self.slots[other as usize];
                self.ends[*slot] = rank as u32;
                *slot += 1;
            }
        }
        Ok(())
    }

    pub fn count_triangles(&mut self, job: &Job) -> Result<()> {
        let mut counts = std::mem::take(&mut self.triangles);
        counts.clear();
        counts.resize(self.ends.len(), 0);
        self.each_triangle(job, |_, _, arcs| arcs.iter().for_each(|&a| counts[a] += 1))?;
        self.slots.clone_from(&self.starts);
        for node in 0..self.len() {
            job.check()?;
            for arc in self.arcs_up(node) {
                let reverse = &mut self.slots[self.ends[arc] as usize];
                counts[*reverse] = counts[arc];
                *reverse += 1;
            }
        }
        self.triangles = counts;
        Ok(())
    }

    /// Visits each triangle's nodes, with the upward arc opposite each of them.
    #[inline(always)]
    pub fn each_triangle(
        &mut self,
        job: &Job,
        mut visit: impl FnMut(&Self, [usize; 3], [usize; 3]),
    ) -> Result<()> {
        self.slots.fill(NO_ARC);
        for low in 0..self.len() {
            job.check()?;
            for arc in self.arcs_up(low) {
                self.slots[self.ends[arc] as usize] = arc;
            }
            for first in self.arcs_up(low) {
                let middle = self.far(first);
                for second in self.arcs_up(middle) {
                    let high = self.far(second);
                    if self.slots[high] != NO_ARC {
                        visit(self, [low, middle, high], [second, self.slots[high], first]);
                    }
                }
            }
            for arc in self.arcs_up(low) {
                self.slots[self.ends[arc] as usize] = NO_ARC;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.splits.len()
    }

    #[inline(always)]
    pub fn degree(&self, node: usize) -> usize {
        self.starts[node + 1] - self.starts[node]
    }

    #[inline(always)]
    pub fn far(&self, arc: usize) -> usize {
        self.ends[arc] as usize
    }

    #[inline(always)]
    pub fn arcs(&self, node: usize) -> Range<usize> {
        self.starts[node]..self.starts[node + 1]
    }

    #[inline(always)]
    pub fn arcs_down(&self, node: usize) -> Range<usize> {
        self.starts[node]..self.splits[node]
    }

    #[inline(always)]
    pub fn arcs_up(&self, node: usize) -> Range<usize> {
        self.splits[node]..self.starts[node + 1]
    }

    #[inline(always)]
    pub fn neighbors(&self, node: usize) -> &[u32] {
        &self.ends[self.arcs(node)]
    }

    #[inline(always)]
    pub fn higher(&self, node: usize) -> &[u32] {
        &self.ends[self.arcs_up(node)]
    }
}
