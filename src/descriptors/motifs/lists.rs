//! The census of a large sparse graph.
//!
//! Nodes are ranked by degree and each subgraph is found from one end of that order, so a hub is
//! never expanded from each of its leaves (Chiba and Nishizeki, 1985).

use super::{Census, orbits};
use crate::descriptors::ranked::{NO_ARC, Ranked};
use crate::error::Result;
use crate::graph::Graph;
use crate::memory;
use crate::runtime::Job;

/// The graph, and scratch space.
#[derive(Default)]
pub struct Lists {
    graph: Ranked,
    /// The triangles on each upward arc.
    arc_triangles: Vec<u32>,
    /// The arc from the current node to each of its upward neighbours.
    arc_to: Vec<usize>,
    tally: Vec<u32>,
    common: Vec<u32>,
}

impl Lists {
    pub fn count(
        &mut self,
        graph: Graph,
        four_nodes: bool,
        census: &mut Census,
        job: &Job,
    ) -> Result<()> {
        let _room = memory::claim(64 * graph.num_nodes() + 24 * graph.num_edges())?;
        self.graph.load(graph, job)?;
        reset(&mut self.arc_triangles, self.graph.ends.len(), 0);
        reset(&mut self.arc_to, graph.num_nodes(), NO_ARC);
        reset(&mut self.tally, graph.num_nodes(), 0);
        (census.diamonds, census.squares, census.cliques) = (0, 0, 0);
        for u in 0..graph.num_nodes() {
            census.cliques += self.triangles_above(u, four_nodes, job)?;
            if four_nodes {
                census.squares += self.squares_below(u);
            }
            job.check()?;
        }
        reset(&mut census.triangles, graph.num_nodes(), 0);
        for (u, &node) in self.graph.order.iter().enumerate() {
            job.check()?;
            for arc in self.graph.arcs_up(u) {
                let shared = u64::from(self.arc_triangles[arc]);
                let other = self.graph.order[self.graph.far(arc)];
                census.triangles[node as usize] += shared;
                census.triangles[other as usize] += shared;
                census.diamonds += u128::from(shared * shared.saturating_sub(1) / 2);
            }
        }
        census.triangles.iter_mut().for_each(|count| *count /= 2);
        if four_nodes {
            census.walks = orbits::walks(graph);
        }
        Ok(())
    }

    /// Records the triangles whose lowest node is `u`, and returns the number of such 4-cliques.
    fn triangles_above(&mut self, u: usize, four_nodes: bool, job: &Job) -> Result<u128> {
        let graph = &self.graph;
        for arc in graph.arcs_up(u) {
            self.arc_to[graph.far(arc)] = arc;
        }
        let mut cliques = 0;
        for uv in graph.arcs_up(u) {
            self.common.clear();
            for vw in graph.arcs_up(graph.far(uv)) {
                let w = graph.ends[vw];
                let uw = self.arc_to[w as usize];
                if uw != NO_ARC {
                    self.arc_triangles[uw] += 1;
                    self.arc_triangles[vw] += 1;
                    self.common.push(w);
                }
            }
            self.arc_triangles[uv] += self.common.len() as u32;
            if four_nodes && self.common.len() >= 2 {
                job.check()?;
                self.common.iter().for_each(|&w| self.tally[w as usize] = 1);
                for &w in &self.common {
                    let ends = graph.higher(w as usize).iter();
                    cliques += u128::from(ends.map(|&x| self.tally[x as usize]).sum::<u32>());
                }
                self.common.iter().for_each(|&w| self.tally[w as usize] = 0);
            }
        }
        for arc in graph.arcs_up(u) {
            self.arc_to[graph.far(arc)] = NO_ARC;
        }
        Ok(cliques)
    }

    /// The 4-cycles whose highest node is `u`: pairs of paths from it to one opposite corner.
    fn squares_below(&mut self, u: usize) -> u128 {
        let mut squares = 0;
        self.common.clear();
        for &v in &self.graph.ends[self.graph.arcs_down(u)] {
            let ends = self.graph.neighbors(v as usize);
            for &w in ends.iter().take_while(|&&w| (w as usize) < u) {
                squares += u128::from(self.tally[w as usize]);
                self.tally[w as usize] += 1;
                self.common.push(w);
            }
        }
        self.common.iter().for_each(|&w| self.tally[w as usize] = 0);
        squares
    }
}

fn reset<T: Clone>(values: &mut Vec<T>, len: usize, value: T) {
    values.clear();
    values.resize(len, value);
}
