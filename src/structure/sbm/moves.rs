//! The steps that the search is made of: moves of single nodes, merges and splits.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::model::Model;
use crate::error::Result;
use crate::graph::Graph;
use crate::random::Generator;
use crate::runtime::Job;

/// A change must gain this many nats, so that rounding cannot make the search cycle.
pub const GAIN: f64 = 1e-7;
/// A change that costs more nats than this is not pursued.
pub const HOPELESS: f64 = 8.0;
/// Annealing cools from the first temperature to the second.
const TEMPERATURES: (f64, f64) = (1.4, 0.8);
const COOLING_SWEEPS: usize = 20;
/// While a split anneals, each part keeps one node in this many, or it would often dwindle to one.
const SMALLEST_PART: usize = 7;
/// The walk among independent sets takes this many steps for each node.
const WALK_STEPS: usize = 100;
const MOST_MISFITS: usize = 6;

#[derive(Clone, Copy)]
pub enum Targets<'a> {
    Neighboring,
    All,
    Among(&'a [usize]),
}

pub struct Search<'a> {
    pub graph: Graph<'a>,
    pub model: Model<'a>,
    pub generator: Generator,
    pub job: &'a Job,
}

pub struct Saved {
    pub partition: Vec<usize>,
    pub length: f64,
}

impl Search<'_> {
    pub fn save(&self) -> Saved {
        Saved {
            partition: self.model.partition().to_vec(),
            length: self.model.description_length(),
        }
    }

    pub fn keep_if_better(&self, best: &mut Saved) -> bool {
        let better = self.model.description_length() < best.length - GAIN;
        if better {
            *best = self.save();
        }
        better
    }

    pub fn restore(&mut self, saved: &Saved) {
        for (node, &block) in saved.partition.iter().enumerate() {
            self.put(node, block);
        }
    }

    pub fn shuffled(&mut self, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let all = 0..self.graph.num_nodes();
        let mut nodes: Vec<_> = all.filter(|&n| wanted(self.model.block_of(n))).collect();
        nodes.shuffle(&mut self.generator);
        nodes
    }

    fn put(&mut self, node: usize, block: usize) {
        if self.model.block_of(node) != block {
            self.model.look_at(node);
            self.model.move_node(node, block);
        }
    }

    #[inline]
    fn best_move(&mut self, node: usize, targets: Targets) -> Option<(usize, f64)> {
        self.model.look_at(node);
        let targets = match targets {
            Targets::Neighboring => self.model.linked(),
            Targets::All => self.model.blocks(),
            Targets::Among(blocks) => blocks,
        };
        self.model.best_move(node, targets)
    }

    /// Moves each of `nodes` to its best target, in at most `sweeps` passes.
    pub fn descend(&mut self, nodes: &[usize], targets: Targets, sweeps: usize) -> Result<()> {
        let mut since_move = 0;
        self.job.check()?;
        for &node in nodes.iter().cycle().take(sweeps * nodes.len()) {
            since_move += 1;
            match self.best_move(node, targets) {
                Some((block, cost)) if cost < -GAIN => {
                    self.model.move_node(node, block);
                    since_move = 0;
                }
                _ if since_move == nodes.len() => break,
                _ => {}
            }
        }
        Ok(())
    }

    /// Moves `nodes` by Metropolis's rule while cooling, and goes back to the best state on the
    /// way. No node leaves a block of at most `least_size`.
    pub fn anneal(&mut self, nodes: &[usize], targets: Targets, least_size: usize) -> Result<()> {
        let (hot, cold) = TEMPERATURES;
        let mut above_best = 0.0;
        let mut moves_since_best = Vec::new();
        for sweep in 0..COOLING_SWEEPS {
            self.job.check()?;
            let temperature = hot + (cold - hot) * sweep as f64 / COOLING_SWEEPS as f64;
            for &node in nodes {
                let from = self.model.block_of(node);
                if self.model.size(from) > least_size
                    && let Some((to, cost)) = self.best_move(node, targets)
                    && self.accepts(cost, temperature)
                {
                    self.model.move_node(node, to);
                    moves_since_best.push((node, from));
                    above_best += cost;
                    if above_best < -GAIN {
                        above_best = 0.0;
                        moves_since_best.clear();
                    }
                }
            }
        }
        for (node, from) in moves_since_best.into_iter().rev() {
            self.put(node, from);
        }
        Ok(())
    }

    #[inline]
    fn accepts(&mut self, cost: f64, temperature: f64) -> bool {
        if cost <= 0.0 {
            return true;
        }
        cost < HOPELESS && self.generator.random::<f64>() < libm::exp(-cost / temperature)
    }

    /// Shares `nodes` among `blocks`: each takes one of the first nodes, and grows breadth first.
    pub fn grow(&mut self, nodes: &[usize], blocks: &[usize]) {
        let mut free = vec![false; self.graph.num_nodes()];
        for &node in nodes.iter().skip(blocks.len()) {
            free[node] = true;
        }
        let mut queue: Vec<_> = std::iter::zip(nodes, blocks)
            .map(|(&n, &b)| (n, b))
            .collect();
        let mut head = 0;
        while let Some(&(node, block)) = queue.get(head) {
            head += 1;
            self.put(node, block);
            for &next in self.graph.neighbors(node) {
                if std::mem::take(&mut free[next as usize]) {
                    queue.push((next as usize, block));
                }
            }
        }
    }

    /// Merges the two blocks for which that costs least. Returns the merged and the emptied one.
    pub fn merge_cheapest(&mut self) -> Option<(usize, usize)> {
        let blocks = self.model.blocks();
        let pairs = (0..blocks.len()).flat_map(|i| (0..i).map(move |j| (blocks[i], blocks[j])));
        let costs = pairs.map(|(r, s)| (self.model.cost_of_merging(r, s), (r, s)));
        let (_, (emptied, merged)) = costs.min_by(|a, b| a.0.total_cmp(&b.0))?;
        self.model.merge(emptied, merged);
        Some((merged, emptied))
    }

    /// Divides a block in two, and anneals the parts.
    ///
    /// Half of the splits start from two communities. The others start from an independent set,
    /// because most small blocks that pay for themselves have hardly an edge inside.
    pub fn split(&mut self, block: usize, empty: usize) -> Result<()> {
        let nodes = self.shuffled(|other| other == block);
        let parts = [empty, block];
        if self.generator.random() {
            self.grow(&nodes, &parts);
        } else {
            for node in self.independent_set(&nodes) {
                self.put(node, empty);
            }
        }
        let least_size = (nodes.len() / SMALLEST_PART).max(1);
        self.anneal(&nodes, Targets::Among(&parts), least_size)?;
        self.descend(&nodes, Targets::Among(&parts), 10)
    }

    /// Many of `nodes` with no edge among them, found by a random walk: a node joins the set if it
    /// has no neighbour there, or takes the place of its only one.
    fn independent_set(&mut self, nodes: &[usize]) -> Vec<usize> {
        let mut chosen = vec![false; self.graph.num_nodes()];
        let mut chosen_neighbors = vec![0_u32; self.graph.num_nodes()];
        for _ in 0..WALK_STEPS * nodes.len() {
            let node = nodes[self.generator.random_range(0..nodes.len() as u32) as usize];
            if chosen[node] || chosen_neighbors[node] > 1 {
                continue;
            }
            chosen[node] = true;
            for &neighbor in self.graph.neighbors(node) {
                chosen_neighbors[neighbor as usize] += 1;
                if std::mem::take(&mut chosen[neighbor as usize]) {
                    for &freed in self.graph.neighbors(neighbor as usize) {
                        chosen_neighbors[freed as usize] -= 1;
                    }
                }
            }
        }
        nodes.iter().copied().filter(|&node| chosen[node]).collect()
    }

    /// Fills an empty block with the nodes that cost least to move there, from wherever they are.
    pub fn gather_misfits(&mut self, empty: usize) {
        let mut best = None;
        for _ in 0..MOST_MISFITS {
            let mut cheapest = None;
            for node in 0..self.graph.num_nodes() {
                if let Some((_, cost)) = self.best_move(node, Targets::Among(&[empty]))
                    && cheapest.is_none_or(|(_, least)| cost < least)
                {
                    cheapest = Some((node, cost));
                }
            }
            let Some((node, _)) = cheapest else { break };
            self.put(node, empty);
            self.keep_if_better(best.get_or_insert_with(|| self.save()));
        }
        if let Some(best) = best {
            self.restore(&best);
        }
    }
}
