//! The exact sum of all distances, by many breadth-first searches at once, one in each bit of a
//! node's words (Then et al., 2014).

use std::ops::Range;

use super::components::Components;
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::{with_simd, work};

/// The words of a node in a large component: one AVX2 vector.
const WORDS: usize = 4;

/// Over the ordered pairs of nodes that a path joins.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Distances {
    pub sum: u128,
    pub longest: u32,
}

impl Distances {
    fn and(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            longest: self.longest.max(other.longest),
        }
    }
}

pub fn of_graph(graph: Graph, components: &Components, job: &Job) -> Result<Distances> {
    let is_forest = graph.num_edges() + components.iter().count() == graph.num_nodes();
    if graph.num_nodes() <= 64 && !is_forest {
        return Ok(with_simd!(_simd => of_small_graph(graph)));
    }
    let mut all = Distances::default();
    for nodes in components.iter().filter(|nodes| nodes.len() > 1) {
        let component = Connected::of(nodes, &components.positions, |node| graph.neighbors(node));
        all = all.and(match component.len() {
            size if component.ends.len() == 2 * (size - 1) => component.of_tree(),
            0..=64 => component.search::<1>(job)?,
            size if size <= 64 * WORDS => component.search::<WORDS>(job)?,
            _ => component.in_balls(64 * WORDS).search::<WORDS>(job)?,
        });
    }
    Ok(all)
}

/// Each node's ball is one word, and grows by a step with each pass over the edges.
#[inline(always)]
fn of_small_graph(graph: Graph) -> Distances {
    let mut edges = Vec::new();
    graph.list_edges(&mut edges);
    let mut balls: [u64; 64] = std::array::from_fn(|node| 1 << node);
    let (mut found, mut reached) = (Distances::default(), 64);
    loop {
        let inner = balls;
        for &(a, b) in &edges {
            let (a, b) = (a as usize % 64, b as usize % 64);
            balls[a] |= inner[b];
            balls[b] |= inner[a];
        }
        let total: u32 = balls.iter().map(|ball| ball.count_ones()).sum();
        if total == reached {
            return found;
        }
        found.longest += 1;
        found.sum += u128::from(found.longest * (total - reached));
        reached = total;
    }
}

/// One component, with its nodes numbered from 0.
struct Connected {
    starts: Vec<usize>,
    ends: Vec<u32>,
}

impl Connected {
    /// The graph on `nodes`, in that order, which `positions` inverts.
    fn of<'a>(nodes: &[u32], positions: &[u32], neighbors: impl Fn(usize) -> &'a [u32]) -> Self {
        let rows = || nodes.iter().map(|&node| neighbors(node as usize));
        let mut starts = Vec::with_capacity(nodes.len() + 1);
        let mut ends = Vec::with_capacity(rows().map(<[u32]>::len).sum());
        starts.push(0);
        for row in rows() {
            ends.extend(row.iter().map(|&other| positions[other as usize]));
            starts.push(ends.len());
        }
        Self { starts, ends }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn neighbors(&self, node: usize) -> &[u32] {
        &self.ends[self.starts[node]..self.starts[node + 1]]
    }

    /// An edge lies on the paths between its two sides. The nodes are in breadth-first order.
    fn of_tree(&self) -> Distances {
        let mut found = Distances::default();
        let (mut sizes, mut heights) = (vec![1; self.len()], vec![0; self.len()]);
        for node in (1..self.len()).rev() {
            let parent = *self.neighbors(node).iter().min().expect("it is joined") as usize;
            found.sum += 2 * sizes[node] as u128 * (self.len() - sizes[node]) as u128;
            found.longest = found.longest.max(heights[parent] + heights[node] + 1);
            heights[parent] = heights[parent].max(heights[node] + 1);
            sizes[parent] += sizes[node];
        }
        found
    }

    /// Renumbered so that each run of `size` nodes lies close together. Searches from such a run
    /// reach any node within a few levels of each other, and so share their visits to it.
    fn in_balls(&self, size: usize) -> Self {
        let (mut order, mut positions) = (Vec::new(), vec![u32::MAX; self.len()]);
        for seed in 0..self.len() as u32 {
            let mut done = order.len();
            let full = (done / size + 1) * size;
            let mut candidates = std::slice::from_ref(&seed);
            loop {
                for &node in candidates {
                    if order.len() < full && positions[node as usize] == u32::MAX {
                        positions[node as usize] = order.len() as u32;
                        order.push(node);
                    }
                }
                if done == order.len() || order.len() == full {
                    break;
                }
                candidates = self.neighbors(order[done] as usize);
                done += 1;
            }
        }
        Self::of(&order, &positions, |node| self.neighbors(node))
    }

    fn search<const W: usize>(&self, job: &Job) -> Result<Distances> {
        let batches = work::ranges(self.len(), 64 * W);
        let (found, _) =
            work::map_with(job, batches, Search::<W>::default, |search, _, sources| {
                search.make_room(self.len())?;
                with_simd!(_simd => search.run(self, sources.clone(), job))
            })?;
        Ok(found.into_iter().fold(Distances::default(), Distances::and))
    }
}

/// For each node, one bit for each source.
#[derive(Default)]
struct Search<const W: usize> {
    /// The sources that have not reached it yet.
    awaited: Vec<[u64; W]>,
    /// Those that reached it at the last level, and those that reach a neighbour then.
    arrived: Vec<[u64; W]>,
    offered: Vec<[u64; W]>,
    /// The nodes at which these two are not zero.
    frontier: Vec<u32>,
    touched: Vec<u32>,
}

impl<const W: usize> Search<W> {
    /// Only the first call has work: a finished search leaves `arrived` and `offered` zero.
    fn make_room(&mut self, nodes: usize) -> Result<()> {
        if self.awaited.is_empty() {
            for bits in [&mut self.awaited, &mut self.arrived, &mut self.offered] {
                work::reserve(bits, nodes)?;
                bits.resize(nodes, [0; W]);
            }
            // Lists are written one past their end, which saves a branch.
            (self.frontier, self.touched) = (work::zeroed(nodes + 1)?, work::zeroed(nodes + 1)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn run(&mut self, graph: &Connected, sources: Range<usize>, job: &Job) -> Result<Distances> {
        let mut all = [0; W];
        for (bit, source) in sources.clone().enumerate() {
            all[bit / 64] |= 1 << (bit % 64);
            self.offered[source][bit / 64] = 1 << (bit % 64);
            self.touched[bit] = source as u32;
        }
        self.awaited.fill(all);
        let (mut found, mut touched) = (Distances::default(), sources.len());
        let mut left = sources.len() as u64 * graph.len() as u64;
        for level in 0.. {
            job.check()?;
            let (active, arrivals) = self.accept(touched);
            found.sum += u128::from(level) * u128::from(arrivals);
            found.longest = level;
            left -= arrivals;
            touched = match left {
                0 => 0,
                _ if 3 * active < graph.len() => self.push(graph, active),
                _ => self.pull(graph),
            };
            for &node in &self.frontier[..active] {
                self.arrived[node as usize] = [0; W];
            }
            if left == 0 {
                break;
            }
        }
        Ok(found)
    }

    /// Turns offers into arrivals, and counts the nodes that have some and the arrivals.
    #[inline(always)]
    fn accept(&mut self, touched: usize) -> (usize, u64) {
        let (mut active, mut arrivals) = (0, 0);
        for &node in &self.touched[..touched] {
            let offered = std::mem::replace(&mut self.offered[node as usize], [0; W]);
            let awaited = self.awaited[node as usize];
            let arrived = combine(offered, awaited, |a, b| a & b);
            self.awaited[node as usize] = combine(awaited, arrived, |a, b| a ^ b);
            self.arrived[node as usize] = arrived;
            let count: u32 = arrived.iter().map(|word| word.count_ones()).sum();
            self.frontier[active] = node;
            active += usize::from(count > 0);
            arrivals += u64::from(count);
        }
        (active, arrivals)
    }

    /// A small frontier offers its sources to its neighbours.
    #[inline(always)]
    fn push(&mut self, graph: &Connected, active: usize) -> usize {
        let mut touched = 0;
        for &node in &self.frontier[..active] {
            let arrived = self.arrived[node as usize];
            for &other in graph.neighbors(node as usize) {
                let offered = self.offered[other as usize];
                self.touched[touched] = other;
                touched += usize::from(offered == [0; W]);
                self.offered[other as usize] = combine(offered, arrived, |a, b| a | b);
            }
        }
        touched
    }

    /// With a large frontier, each node that still waits asks its neighbours.
    #[inline(always)]
    fn pull(&mut self, graph: &Connected) -> usize {
        let mut touched = 0;
        for node in 0..graph.len() {
            if self.awaited[node] == [0; W] {
                continue;
            }
            let mut offered = [0; W];
            for &other in graph.neighbors(node) {
                offered = combine(offered, self.arrived[other as usize], |a, b| a | b);
            }
            self.offered[node] = offered;
            self.touched[touched] = node as u32;
            touched += 1;
        }
        touched
    }
}

#[inline(always)]
fn combine<const W: usize>(
    mut words: [u64; W],
    others: [u64; W],
    operation: impl Fn(u64, u64) -> u64,
) -> [u64; W] {
    for (word, other) in words.iter_mut().zip(others) {
        *word = operation(*word, other);
    }
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::GraphBuffer;

    fn one_search_at_a_time(graph: Graph) -> Distances {
        let mut all = Distances::default();
        for source in 0..graph.num_nodes() {
            let mut seen = vec![false; graph.num_nodes()];
            seen[source] = true;
            let mut queue = std::collections::VecDeque::from([(source, 0)]);
            while let Some((node, longest)) = queue.pop_front() {
                let sum = u128::from(longest);
                all = all.and(Distances { sum, longest });
                for &other in graph.neighbors(node) {
                    if !std::mem::replace(&mut seen[other as usize], true) {
                        queue.push_back((other as usize, longest + 1));
                    }
                }
            }
        }
        all
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn it_equals_plain_searches(
            nodes in 1..700u32,
            reach in 1..700u32,
            ends in prop::collection::vec(any::<(u32, u32)>(), 0..1500),
        ) {
            let edge = |&(a, b): &(u32, u32)| (a % nodes, (a % nodes + 1 + b % reach) % nodes);
            let mut graphs = GraphBuffer::default();
            graphs.push(nodes as usize, &ends.iter().map(edge).collect::<Vec<_>>());
            let (graph, job) = (graphs.view().graph(0), Job::default());
            let mut components = Components::default();
            components.find(graph, &job).unwrap();
            let found = of_graph(graph, &components, &job).unwrap();
            prop_assert_eq!(found, one_search_at_a_time(graph));
        }
    }
}
