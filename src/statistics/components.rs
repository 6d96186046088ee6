//! The connected components of a graph, each in breadth-first order.

use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;

const UNSEEN: u32 = u32::MAX;

#[derive(Default)]
pub struct Components {
    order: Vec<u32>,
    /// Where each component begins in `order`, and where the last one ends.
    starts: Vec<usize>,
    /// Each node's position within its component.
    pub positions: Vec<u32>,
}

impl Components {
    pub fn find(&mut self, graph: Graph, job: &Job) -> Result<()> {
        self.order.clear();
        self.starts.clear();
        self.positions.clear();
        self.positions.resize(graph.num_nodes(), UNSEEN);
        for root in 0..graph.num_nodes() {
            if self.positions[root] != UNSEEN {
                continue;
            }
            let start = self.order.len();
            self.starts.push(start);
            self.positions[root] = 0;
            self.order.push(root as u32);
            let mut done = start;
            while let Some(&node) = self.order.get(done) {
                job.check()?;
                for &other in graph.neighbors(node as usize) {
                    if self.positions[other as usize] == UNSEEN {
                        self.positions[other as usize] = (self.order.len() - start) as u32;
                        self.order.push(other);
                    }
                }
                done += 1;
            }
        }
        self.starts.push(self.order.len());
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        let ends = self.starts.windows(2);
        ends.map(|ends| &self.order[ends[0]..ends[1]])
    }
}
