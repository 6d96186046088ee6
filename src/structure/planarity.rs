//! The left-right planarity test of de Fraysseix and Rosenstiehl, without the embedding.
//!
//! The names follow Brandes, "The Left-Right Planarity Test" (2009). Both depth-first searches keep
//! their own stacks, so that a long path cannot overflow the thread's.

use crate::error::Result;
use crate::graph::Graph;
use crate::memory;
use crate::runtime::Job;

const NONE: u32 = u32::MAX;

/// An edge, directed as the first search crossed it.
#[derive(Clone, Copy)]
struct Edge {
    source: u32,
    target: u32,
    /// The heights of the lowest and second lowest return points.
    lowpt: u32,
    lowpt2: u32,
    /// The next lower return edge in the same interval.
    below: u32,
}

/// Return edges that must lie on one side, linked from `high` to `low` through `Edge::below`.
#[derive(Clone, Copy, PartialEq)]
struct Interval {
    low: u32,
    high: u32,
}

const EMPTY: Interval = Interval {
    low: NONE,
    high: NONE,
};

/// Two intervals that must lie on opposite sides.
type ConflictPair = [Interval; 2];

struct Test {
    edges: Vec<Edge>,
    height: Vec<u32>,
    parent_edge: Vec<u32>,
    conflicts: Vec<ConflictPair>,
}

pub fn is_planar(graph: Graph, job: &Job) -> Result<bool> {
    let (nodes, edges) = (graph.num_nodes(), graph.num_edges());
    // K3,3 has nine edges, and Euler's formula bounds the edges of a planar graph.
    if edges < 9 || edges + 6 > 3 * nodes {
        return Ok(edges < 9);
    }
    let _room = memory::claim(32 * nodes + 48 * edges)?;
    Test::orient(graph, job)?.has_left_right_partition(job)
}

impl Test {
    fn orient(graph: Graph, job: &Job) -> Result<Self> {
        let nodes = graph.num_nodes();
        let mut test = Self {
            edges: Vec::with_capacity(graph.num_edges()),
            height: vec![NONE; nodes],
            parent_edge: vec![NONE; nodes],
            conflicts: Vec::new(),
        };
        let mut path = Vec::with_capacity(nodes);
        for root in 0..nodes {
            if test.height[root] == NONE {
                test.height[root] = 0;
                path.push((root, graph.neighbors(root).iter()));
            }
            while let Some((node, neighbors)) = path.last_mut() {
                job.check()?;
                let (node, next) = (*node, neighbors.next());
                let Some(&target) = next else {
                    path.pop();
                    test.pass_lowpoints_up(test.parent_edge[node]);
                    continue;
                };
                let (own, other) = (test.height[node], test.height[target as usize]);
                if other != NONE && other + 1 >= own {
                    continue; // the parent, or a descendant that has crossed this edge already
                }
                let edge = test.edges.len() as u32;
                test.edges.push(Edge {
                    source: node as u32,
                    target,
                    lowpt: own.min(other),
                    lowpt2: own,
                    below: NONE,
                });
                if other == NONE {
                    test.height[target as usize] = own + 1;
                    test.parent_edge[target as usize] = edge;
                    path.push((target as usize, graph.neighbors(target as usize).iter()));
                } else {
                    test.pass_lowpoints_up(edge);
                }
            }
        }
        Ok(test)
    }

    fn pass_lowpoints_up(&mut self, edge: u32) {
        let Some(&child) = self.edges.get(edge as usize) else {
            return;
        };
        let parent = self.parent_edge[child.source as usize];
        if let Some(parent) = self.edges.get_mut(parent as usize) {
            parent.lowpt2 = match child.lowpt.cmp(&parent.lowpt) {
                std::cmp::Ordering::Less => parent.lowpt.min(child.lowpt2),
                std::cmp::Ordering::Greater => parent.lowpt2.min(child.lowpt),
                std::cmp::Ordering::Equal => parent.lowpt2.min(child.lowpt2),
            };
            parent.lowpt = parent.lowpt.min(child.lowpt);
        }
    }

    /// The edges that leave each node, by nesting depth, and where each node's edges start.
    fn outgoing(&self, job: &Job) -> Result<(Vec<u32>, Vec<usize>)> {
        let mut starts = vec![0; self.height.len() + 1];
        for edge in &self.edges {
            starts[edge.source as usize] += 1;
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut outgoing = vec![0; self.edges.len()];
        for (index, edge) in self.edges.iter().enumerate() {
            starts[edge.source as usize] -= 1;
            outgoing[starts[edge.source as usize]] = index as u32;
        }
        for (span, &height) in starts.windows(2).zip(&self.height) {
            job.check()?;
            outgoing[span[0]..span[1]].sort_unstable_by_key(|&edge| {
                let edge = &self.edges[edge as usize];
                2 * u64::from(edge.lowpt) + u64::from(edge.lowpt2 < height)
            });
        }
        Ok((outgoing, starts))
    }

    fn has_left_right_partition(mut self, job: &Job) -> Result<bool> {
        let (outgoing, starts) = self.outgoing(job)?;
        // For each tree edge on the path: its place in `outgoing`, and the conflicts before it.
        let mut path = Vec::with_capacity(self.height.len());
        for root in 0..self.height.len() {
            if self.height[root] != 0 {
                continue;
            }
            let (mut node, mut place) = (root, starts[root]);
            loop {
                job.check()?;
                let mut bottom = self.conflicts.len();
                if place < starts[node + 1] {
                    let edge = outgoing[place];
                    let target = self.edges[edge as usize].target as usize;
                    if self.parent_edge[target] == edge {
                        path.push((place, bottom));
                        (node, place) = (target, starts[target]);
                        continue;
                    }
                    let (low, high) = (edge, edge);
                    self.conflicts.push([EMPTY, Interval { low, high }]);
                } else if let Some(resumed) = path.pop() {
                    (place, bottom) = resumed;
                    node = self.edges[outgoing[place] as usize].source as usize;
                    self.trim_back_edges(node as u32);
                } else {
                    break;
                }
                let edge = outgoing[place];
                let constrains = place > starts[node] && self.lowpt(edge) < self.height[node];
                if constrains && !self.add_constraints(edge, self.parent_edge[node], bottom) {
                    return Ok(false);
                }
                place += 1;
            }
        }
        Ok(true)
    }

    fn lowpt(&self, edge: u32) -> u32 {
        self.edges[edge as usize].lowpt
    }

    fn conflicting(&self, interval: Interval, edge: u32) -> bool {
        interval != EMPTY && self.lowpt(interval.high) > self.lowpt(edge)
    }

    fn extend_down(&mut self, interval: &mut Interval, lower: Interval) {
        if *interval == EMPTY {
            *interval = lower;
        } else if lower != EMPTY {
            self.edges[interval.low as usize].below = lower.high;
            interval.low = lower.low;
        }
    }

    /// Sets the return edges of `edge` against those of its earlier siblings, if that can be done.
    fn add_constraints(&mut self, edge: u32, parent: u32, bottom: usize) -> bool {
        let [mut left, mut right] = [EMPTY; 2];
        while self.conflicts.len() > bottom {
            let (Some([EMPTY, own]) | Some([own, EMPTY])) = self.conflicts.pop() else {
                return false;
            };
            if self.lowpt(own.low) > self.lowpt(parent) {
                self.extend_down(&mut right, own);
            }
        }
        while let Some(&pair) = self.conflicts.last() {
            let [opposite, same] = match pair.map(|side| self.conflicting(side, edge)) {
                [false, false] => break,
                [true, true] => return false,
                [true, false] => pair,
                [false, true] => [pair[1], pair[0]],
            };
            self.conflicts.pop();
            self.extend_down(&mut right, same);
            self.extend_down(&mut left, opposite);
        }
        if [left, right] != [EMPTY; 2] {
            self.conflicts.push([left, right]);
        }
        true
    }

    /// Forgets the return edges that end at `node`, which are the highest that remain.
    fn trim_back_edges(&mut self, node: u32) {
        while let Some(pair) = self.conflicts.last_mut() {
            for side in pair.iter_mut() {
                while *side != EMPTY && self.edges[side.high as usize].target == node {
                    side.high = self.edges[side.high as usize].below;
                    if side.high == NONE {
                        *side = EMPTY;
                    }
                }
            }
            if *pair != [EMPTY; 2] {
                break;
            }
            self.conflicts.pop();
        }
    }
}
