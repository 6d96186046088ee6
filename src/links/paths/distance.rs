//! Shortest paths, by a breadth-first search from both ends.

use super::{SEARCH_COST, Steps, Walker};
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
    /// The shells whose distances are known. Most searches never ask for them.
    labelled: usize,
    /// About how many arcs leave the last shell.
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
            labelled: 0,
            arcs: 0,
        }
    }

    fn reset(&mut self, graph: &Adjacency, centre: u32) {
        self.inside.clear(&self.nodes);
        self.labelled = 1;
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

    fn distance_to(&mut self, node: u32) -> u32 {
        for shell in self.labelled..self.shells.len() {
            let end = self.shells.get(shell + 1).copied();
            for &node in &self.nodes[self.shells[shell]..end.unwrap_or(self.nodes.len())] {
                self.distances[node as usize] = shell as u32;
            }
        }
        self.labelled = self.shells.len();
        self.distances[node as usize]
    }

    fn grow(&mut self, graph: &Adjacency) {
        let rim = self.nodes.len() - self.rim().len()..self.nodes.len();
        self.shells.push(self.nodes.len());
        for index in rim {
            let node = self.nodes[index];
            if self.paths.is_empty() {
                self.take_in(graph.of(node));
            } else {
                self.count_in(graph.of(node), self.paths_to(node));
            }
        }
        self.estimate_arcs(graph);
    }

    /// Grows by asking each node outside for one neighbour inside, which is quicker when the rim is
    /// wide (Beamer, Asanović and Patterson 2012). It counts no paths.
    fn grow_from_outside(&mut self, steps: Steps) {
        let (first, inside) = (self.nodes.len(), &self.inside);
        self.shells.push(first);
        let is_next = |&node: &u32| {
            !inside.has(node)
                && steps
                    .backward
                    .of(node)
                    .iter()
                    .any(|&other| inside.has(other))
        };
        self.nodes
            .extend((0..steps.forward.nodes() as u32).filter(is_next));
        self.inside.add(&self.nodes[first..]);
        self.estimate_arcs(steps.forward);
    }

    fn estimate_arcs(&mut self, graph: &Adjacency) {
        // A sample is enough to choose the side that grows next.
        let stride = self.rim().len() / 32 + 1;
        let sample = self.rim().iter().step_by(stride);
        self.arcs = stride * sample.map(|&node| graph.degree(node)).sum::<usize>();
    }

    fn take_in(&mut self, others: &[u32]) {
        // Writing every node and keeping only the new ones leaves no branch to mispredict.
        let mut length = self.nodes.len();
        self.nodes.extend_from_slice(others);
        for &other in others {
            self.nodes[length] = other;
            length += usize::from(!self.inside.has(other));
            self.inside.add(&[other]);
        }
        self.nodes.truncate(length);
    }

    fn count_in(&mut self, others: &[u32], paths: u64) {
        let radius = self.radius();
        for &other in others {
            let at = other as usize;
            if !self.inside.has(other) {
                self.inside.add(&[other]);
                self.nodes.push(other);
                (self.distances[at], self.paths[at]) = (radius, paths);
            } else if self.distances[at] == radius {
                self.paths[at] = self.paths[at].saturating_add(paths);
            }
        }
    }

    fn is_one_step_from(&self, graph: &Adjacency, other: &Self) -> bool {
        let goals = other.rim();
        self.rim().iter().any(|&node| match graph.of(node) {
            next if next.len() > SEARCH_COST * goals.len() => {
                goals.iter().any(|goal| next.binary_search(goal).is_ok())
            }
            next => next.iter().any(|&next| other.inside.has(next)),
        })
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
            return Some((from.distance_to(end), from.paths_to(end)));
        }
        to.reset(steps.backward, end);
        let counted = !from.paths.is_empty();
        // Most searches end without growing their last shell, so only many ends repay that.
        let sharers = if counted {
            waiting
        } else {
            waiting.div_ceil(32)
        };
        while !from.rim().is_empty() && !to.rim().is_empty() {
            let distance = from.radius() + to.radius() + 1;
            let is_shared = from.arcs > to.arcs && from.arcs / sharers < to.arcs;
            let (ball, graph, other) = if is_shared || from.arcs <= to.arcs {
                (&mut *from, steps.forward, &*to)
            } else {
                (&mut *to, steps.backward, &*from)
            };
            if counted || is_shared {
                ball.grow(graph);
                if let Some(paths) = ball.meet(other) {
                    return Some((distance, paths));
                }
            } else if ball.is_one_step_from(graph, other) {
                return Some((distance, 0));
            } else {
                ball.grow(graph);
            }
        }
        None
    }

    /// Every node that `start` leads to, with its distance and its number of shortest paths.
    pub fn reach_all(&mut self, steps: Steps, start: u32) -> impl Iterator<Item = (u32, u32, u64)> {
        self.start(steps, start);
        let (ball, mut arcs_left) = (&mut self.from, steps.forward.arcs());
        while !ball.rim().is_empty() {
            arcs_left = arcs_left.saturating_sub(ball.arcs);
            // Most nodes outside find a neighbour inside among their first few.
            if ball.paths.is_empty() && ball.arcs > arcs_left / 8 + 4 * steps.forward.nodes() {
                ball.grow_from_outside(steps);
            } else {
                ball.grow(steps.forward);
            }
        }
        let ball = &self.from;
        let shells = (0..).zip(ball.shells.windows(2)).skip(1);
        shells.flat_map(move |(distance, shell)| {
            let found = move |&node: &u32| (node, distance, ball.paths_to(node));
            ball.nodes[shell[0]..shell[1]].iter().map(found)
        })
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

    fn to_all(
        &mut self,
        _: &Job,
        steps: Steps,
        start: u32,
        visit: &mut dyn FnMut(u32, f64),
    ) -> Result<()> {
        for (node, distance, _) in self.reach_all(steps, start) {
            visit(node, 1.0 / f64::from(distance));
        }
        Ok(())
    }
}
