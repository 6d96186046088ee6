//! The search for the shortest description: agglomeration from many small blocks, as in Peixoto,
//! Phys. Rev. E 89, 012804 (2014), then splits, merges and moves while any of them helps.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::model::Model;
use super::tables::Tables;
use crate::error::Result;
use crate::graph::Graph;
use crate::random::Generator;
use crate::runtime::Job;

/// Agglomerations from independent starts, each with blocks of about this many nodes.
const STARTS: usize = 3;
const FIRST_BLOCK_SIZE: usize = 8;
/// Polishing ends after this many rounds with no gain.
const IDLE_ROUNDS: usize = 3;
/// A change that costs more nats than this is not worth a pass over all nodes.
const HOPELESS: f64 = 8.0;
/// A split cools from the first temperature to the second.
const TEMPERATURES: (f64, f64) = (1.5, 0.6);
const COOLING_SWEEPS: usize = 20;
const MOST_MISFITS: usize = 6;
/// A change must gain this many nats, so that rounding cannot make the search cycle.
const GAIN: f64 = 1e-7;

#[derive(Clone, Copy)]
enum Targets<'a> {
    Neighboring,
    All,
    Among(&'a [usize]),
}

enum Change {
    Split(usize),
    Merge,
    Gather,
}

struct Search<'a> {
    graph: Graph<'a>,
    model: Model<'a>,
    generator: Generator,
    job: &'a Job,
}

struct Saved {
    partition: Vec<usize>,
    length: f64,
}

pub fn minimise<'a>(
    graph: Graph<'a>,
    tables: &'a Tables,
    generator: Generator,
    job: &'a Job,
) -> Result<Model<'a>> {
    let nodes = graph.num_nodes();
    let first_blocks = (nodes / FIRST_BLOCK_SIZE + 4).min(nodes);
    let mut search = Search {
        graph,
        model: Model::new(graph, tables, (2 * first_blocks).min(nodes)),
        generator,
        job,
    };
    let mut best = search.save();
    let mut tried = Vec::new();
    for _ in 0..STARTS {
        search.agglomerate(first_blocks)?;
        let length = search.model.description_length();
        if tried
            .iter()
            .all(|other: &f64| (other - length).abs() > GAIN)
        {
            tried.push(length);
            search.polish()?;
            search.keep_if_better(&mut best);
        }
    }
    search.model.assign(&best.partition);
    Ok(search.model)
}

impl Search<'_> {
    fn save(&self) -> Saved {
        Saved {
            partition: self.model.partition().to_vec(),
            length: self.model.description_length(),
        }
    }

    fn keep_if_better(&self, best: &mut Saved) -> bool {
        let better = self.model.description_length() < best.length - GAIN;
        if better {
            *best = self.save();
        }
        better
    }

    fn shuffled(&mut self, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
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

    /// Moves each of `nodes` to its best target, in at most `sweeps` passes.
    fn descend(&mut self, nodes: &[usize], targets: Targets, sweeps: usize) -> Result<()> {
        let mut since_move = 0;
        self.job.check()?;
        for &node in nodes.iter().cycle().take(sweeps * nodes.len()) {
            self.model.look_at(node);
            let targets = match targets {
                Targets::Neighboring => self.model.linked(),
                Targets::All => self.model.blocks(),
                Targets::Among(blocks) => blocks,
            };
            since_move += 1;
            match self.model.best_move(node, targets) {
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

    /// Shares `nodes` among `blocks`: each takes one of the first nodes, and grows breadth first.
    fn grow(&mut self, nodes: &[usize], blocks: &[usize]) {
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

    fn merge_cheapest(&mut self) {
        let blocks = self.model.blocks();
        let pairs = (0..blocks.len()).flat_map(|i| (0..i).map(move |j| (blocks[i], blocks[j])));
        let costs = pairs.map(|(r, s)| (self.model.cost_of_merging(r, s), (r, s)));
        if let Some((_, (r, s))) = costs.min_by(|a, b| a.0.total_cmp(&b.0)) {
            self.model.merge(r, s);
        }
    }

    /// Merges `count` blocks down to one, and settles on the best stage.
    fn agglomerate(&mut self, count: usize) -> Result<()> {
        let nodes = self.shuffled(|_| true);
        self.model.assign(&vec![0; nodes.len()]);
        let mut best = self.save();
        self.grow(&nodes, &Vec::from_iter(0..count));
        self.descend(&nodes, Targets::Neighboring, 3)?;
        self.keep_if_better(&mut best);
        while self.model.blocks().len() > 1 {
            for _ in 0..self.model.blocks().len().div_ceil(6) {
                self.merge_cheapest();
            }
            self.descend(&nodes, Targets::Neighboring, 2)?;
            self.keep_if_better(&mut best);
        }
        self.model.assign(&best.partition);
        Ok(())
    }

    fn polish(&mut self) -> Result<()> {
        let all = self.shuffled(|_| true);
        self.descend(&all, Targets::All, 20)?;
        let mut best = self.save();
        let mut idle_rounds = 0;
        while idle_rounds < IDLE_ROUNDS {
            idle_rounds += 1;
            let mut changes: Vec<_> = self
                .model
                .blocks()
                .iter()
                .map(|&b| Change::Split(b))
                .collect();
            if idle_rounds == 1 {
                changes.extend([Change::Merge, Change::Gather]);
            }
            for change in changes {
                match (change, self.model.empty_block()) {
                    (Change::Merge, _) => self.merge_cheapest(),
                    (Change::Split(block), Some(empty)) => self.split(block, empty)?,
                    (Change::Gather, Some(empty)) => self.gather_misfits(empty),
                    (_, None) => {}
                }
                if self.model.description_length() < best.length + HOPELESS {
                    self.descend(&all, Targets::All, 20)?;
                }
                if self.keep_if_better(&mut best) {
                    idle_rounds = 0;
                }
                self.restore(&best);
            }
        }
        Ok(())
    }

    fn restore(&mut self, saved: &Saved) {
        for (node, &block) in saved.partition.iter().enumerate() {
            self.put(node, block);
        }
    }

    /// Halves a block, and anneals the halves.
    fn split(&mut self, block: usize, empty: usize) -> Result<()> {
        let nodes = self.shuffled(|other| other == block);
        let halves = [empty, block];
        self.grow(&nodes, &halves);
        let (hot, cold) = TEMPERATURES;
        for sweep in 0..COOLING_SWEEPS {
            let temperature = hot + (cold - hot) * sweep as f64 / COOLING_SWEEPS as f64;
            for &node in &nodes {
                self.model.look_at(node);
                if self.model.size(self.model.block_of(node)) > 1
                    && let Some((other, cost)) = self.model.best_move(node, &halves)
                    && self.generator.random::<f64>() * (1.0 + libm::exp(cost / temperature)) < 1.0
                {
                    self.model.move_node(node, other);
                }
            }
        }
        self.descend(&nodes, Targets::Among(&halves), 10)
    }

    /// Fills an empty block with the nodes that cost least to move there, from wherever they are.
    fn gather_misfits(&mut self, empty: usize) {
        let mut best = None;
        for _ in 0..MOST_MISFITS {
            let mut cheapest = None;
            for node in 0..self.graph.num_nodes() {
                self.model.look_at(node);
                if let Some((_, cost)) = self.model.best_move(node, &[empty])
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
