//! Shortest paths, by a breadth-first search from both ends.

use super::{Steps, Walker};
use crate::error::Result;
use crate::links::adjacency::{Adjacency, Marks};
use crate::runtime::Job;

/// The nodes within some distance of one node.
struct Ball {
    /// Nearest first. Those at the distance `d` begin at `shells[d]`.
    nodes: Vec<u32>,
    shells: Vec<usize>,
    inside: Marks,
    /// The distance of each node inside, and its number of shortest paths if they are counted.
    distances: Vec<u32>,
    paths: Vec<u64>,
    /// The arcs that leave the last shell.
    arcs: usize,
}

impl Ball {
    fn new(nodes: usize, counted: bool) -> Self {
        Self {
            nodes: Vec::new(),
            shells: Vec::new(),
            inside: Marks::new(nodes),
            distances: vec![0; nodes],
            paths: vec![0; if counted { nodes } else { 0 }],
            arcs: 0,
        }
    }

    fn reset(&mut self, graph: &Adjacency, centre: u32) {
        self.inside.remove(&self.nodes);
        self.inside.add(&[centre]);
        self.nodes.splice(.., [centre]);
        self.shells.splice(.., [0]);
        self.distances[centre as usize] = 0;
        if let Some(paths) = self.paths.get_mut(centre as usize) {
            *paths = 1;
        }
        self.arcs = graph.degree(centre);
    }

    fn radius(&self) -> u32 {
        self.shells.len() as u32 - 1
    }

    fn rim(&self) -> &[u32] {
        &self.nodes[self.shells[self.shells.len() - 1]..]
    }

    fn paths_to(&self, node: u32) -> u64 {
        self.paths.get(node as usize).copied().unwrap_or(0)
    }

    fn grow(&mut self, graph: &Adjacency) {
        let rim = self.nodes.len() - self.rim().len()..self.nodes.len();
        self.shells.push(self.nodes.len());
        let (radius, counted) = (self.radius(), !self.paths.is_empty());
        for index in rim {
            let node = self.nodes[index];
            let paths = self.paths_to(node);
            for &other in graph.of(node) {
                let at = other as usize;
                if !self.inside.has(other) {
                    self.inside.add(&[other]);
                    self.nodes.push(other);
                    self.distances[at] = radius;
                    if counted {
                        self.paths[at] = paths;
                    }
                } else if counted && self.distances[at] == radius {
                    self.paths[at] = self.paths[at].saturating_add(paths);
                }
            }
        }
        self.arcs = self.rim().iter().map(|&node| graph.degree(node)).sum();
    }

    fn is_one_step_from(&self, graph: &Adjacency, other: &Self) -> bool {
        let touches = |&node: &u32| graph.of(node).iter().any(|&next| other.inside.has(next));
        self.rim().iter().any(touches)
    }

    /// If the rims overlap, the number of paths between the centres that cross there.
    fn meet(&self, other: &Self) -> Option<u64> {
        if self.rim().len() > other.rim().len() {
            return other.meet(self);
        }
        let shared = self.rim().iter().filter(|&&node| other.inside.has(node));
        shared
            .map(|&node| self.paths_to(node).saturating_mul(other.paths_to(node)))
            .reduce(u64::saturating_add)
    }
}

/// Finds distances from one start. As a [`Walker`] it scores 1 / distance.
pub struct Search {
    from: Ball,
    to: Ball,
}

impl Search {
    /// If `counted`, it also counts the shortest paths, up to `u64::MAX`.
    pub fn new(nodes: usize, counted: bool) -> Self {
        Self {
            from: Ball::new(nodes, counted),
            to: Ball::new(nodes, counted),
        }
    }

    pub fn start(&mut self, steps: Steps, start: u32) {
        self.from.reset(steps.forward, start);
    }

    /// The distance to `end` and the number of shortest paths. What is learnt around the start
    /// serves all of the `waiting` ends, of which this is one.
    pub fn reach(&mut self, steps: Steps, end: u32, waiting: usize) -> Option<(u32, u64)> {
        let Self { from, to } = self;
        if from.inside.has(end) {
            return Some((from.distances[end as usize], from.paths_to(end)));
        }
        to.reset(steps.backward, end);
        while from.arcs > 0 && to.arcs > 0 {
            let distance = from.radius() + to.radius() + 1;
            let is_shared = from.arcs > to.arcs && from.arcs / waiting < to.arcs;
            let (ball, graph, other) = if is_shared || from.arcs <= to.arcs {
                (&mut *from, steps.forward, &*to)
            } else {
                (&mut *to, steps.backward, &*from)
            };
            // The last shell is the largest, and one path through it is enough.
            if ball.paths.is_empty() && !is_shared && ball.is_one_step_from(graph, other) {
                return Some((distance, 0));
            }
            ball.grow(graph);
            if let Some(paths) = ball.meet(other) {
                return Some((distance, paths));
            }
        }
        None
    }

    /// Every node that `start` leads to, with its distance and its number of shortest paths.
    pub fn reach_all(&mut self, steps: Steps, start: u32) -> impl Iterator<Item = (u32, u32, u64)> {
        self.start(steps, start);
        while self.from.arcs > 0 {
            self.from.grow(steps.forward);
        }
        let ball = &self.from;
        let found = |&node: &u32| (node, ball.distances[node as usize], ball.paths_to(node));
        ball.nodes[1..].iter().map(found)
    }
}

impl Walker for Search {
    fn to_some(
        &mut self,
        job: &Job,
        steps: Steps,
        start: u32,
        ends: &[u32],
        scores: &mut Vec<f64>,
    ) -> Result<()> {
        self.start(steps, start);
        for (done, &end) in ends.iter().enumerate() {
            job.check()?;
            let found = self.reach(steps, end, ends.len() - done);
            scores.push(found.map_or(0.0, |(distance, _)| 1.0 / f64::from(distance)));
        }
        Ok(())
    }

    fn to_all(&mut self, steps: Steps, start: u32, visit: &mut dyn FnMut(u32, f64)) {
        for (node, distance, _) in self.reach_all(steps, start) {
            visit(node, 1.0 / f64::from(distance));
        }
    }
}
