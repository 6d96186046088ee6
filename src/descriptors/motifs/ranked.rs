//! The census of a large sparse graph.
//!
//! Nodes are ranked by degree and each subgraph is found from one end of that order, so a hub is
//! never expanded from each of its leaves (Chiba and Nishizeki, 1985).

use super::Census;
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;

const UNMARKED: usize = usize::MAX;

/// The graph with its nodes renumbered by ascending degree, and scratch space.
#[derive(Default)]
pub struct Ranked {
    node_of_rank: Vec<u32>,
    starts: Vec<usize>,
    /// Where each node's neighbours of higher rank begin.
    upward: Vec<usize>,
    neighbors: Vec<u32>,
    /// The triangles on each upward arc.
    arc_triangles: Vec<u32>,
    /// The arc from the current node to each of its upward neighbours.
    arc_to: Vec<usize>,
    tally: Vec<u32>,
    common: Vec<u32>,
}

impl Ranked {
    pub fn count(
        &mut self,
        graph: Graph,
        four_nodes: bool,
        census: &mut Census,
        job: &Job,
    ) -> Result<()> {
        self.rank(graph);
        (census.diamonds, census.squares, census.cliques) = (0, 0, 0);
        for u in 0..graph.num_nodes() {
            census.cliques += self.triangles_above(u, four_nodes, job)?;
            if four_nodes {
                census.squares += self.squares_below(u);
            }
            job.check()?;
        }
        reset(&mut census.triangles, graph.num_nodes(), 0);
        for (u, &node) in self.node_of_rank.iter().enumerate() {
            for arc in self.upward[u]..self.starts[u + 1] {
                let shared = u64::from(self.arc_triangles[arc]);
                let other = self.node_of_rank[self.neighbors[arc] as usize];
                census.triangles[node as usize] += shared;
                census.triangles[other as usize] += shared;
                census.diamonds += u128::from(shared * shared.saturating_sub(1) / 2);
            }
        }
        census.triangles.iter_mut().for_each(|count| *count /= 2);
        Ok(())
    }

    fn rank(&mut self, graph: Graph) {
        let n = graph.num_nodes();
        self.node_of_rank.clear();
        self.node_of_rank.extend(0..n as u32);
        self.node_of_rank
            .sort_unstable_by_key(|&node| graph.degree(node as usize));
        // `arc_to` serves as each node's write position while the lists are filled.
        reset(&mut self.arc_to, n, 0);
        reset(&mut self.starts, n + 1, 0);
        for (rank, &node) in self.node_of_rank.iter().enumerate() {
            self.arc_to[node as usize] = self.starts[rank];
            self.starts[rank + 1] = self.starts[rank] + graph.degree(node as usize);
        }
        reset(&mut self.neighbors, self.starts[n], 0);
        self.upward.clear();
        for (rank, &node) in self.node_of_rank.iter().enumerate() {
            self.upward.push(self.arc_to[node as usize]);
            for &other in graph.neighbors(node as usize) {
                self.neighbors[self.arc_to[other as usize]] = rank as u32;
                self.arc_to[other as usize] += 1;
            }
        }
        self.arc_to.fill(UNMARKED);
        reset(&mut self.arc_triangles, self.starts[n], 0);
        reset(&mut self.tally, n, 0);
    }

    /// Records the triangles whose lowest node is `u`, and returns the number of such 4-cliques.
    fn triangles_above(&mut self, u: usize, four_nodes: bool, job: &Job) -> Result<u128> {
        let above = |node: usize| self.upward[node]..self.starts[node + 1];
        for arc in above(u) {
            self.arc_to[self.neighbors[arc] as usize] = arc;
        }
        let mut cliques = 0;
        for uv in above(u) {
            self.common.clear();
            for vw in above(self.neighbors[uv] as usize) {
                let w = self.neighbors[vw];
                let uw = self.arc_to[w as usize];
                if uw != UNMARKED {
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
                    let ends = self.neighbors[above(w as usize)].iter();
                    cliques += u128::from(ends.map(|&x| self.tally[x as usize]).sum::<u32>());
                }
                self.common.iter().for_each(|&w| self.tally[w as usize] = 0);
            }
        }
        for arc in above(u) {
            self.arc_to[self.neighbors[arc] as usize] = UNMARKED;
        }
        Ok(cliques)
    }

    /// The 4-cycles whose highest node is `u`: pairs of paths from it to one opposite corner.
    fn squares_below(&mut self, u: usize) -> u128 {
        let mut squares = 0;
        self.common.clear();
        for &v in &self.neighbors[self.starts[u]..self.upward[u]] {
            let ends = &self.neighbors[self.starts[v as usize]..];
            // The list of `v` holds `u`, which ends the walk.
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
