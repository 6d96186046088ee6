//! The search for the shortest description: agglomeration from many small blocks, as in Peixoto,
//! Phys. Rev. E 89, 012804 (2014), then splits, merges and moves while any of them helps.

use rand::seq::SliceRandom;

use super::model::Model;
use super::tables::Tables;
use crate::error::Result;
use crate::graph::Graph;
use crate::random::Generator;
use crate::runtime::Job;

fn knob(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

/// A change must gain this many nats, so that rounding cannot make the search cycle.
const GAIN: f64 = 1e-7;

#[derive(Clone, Copy)]
enum Targets<'a> {
    Neighboring,
    All,
    Among(&'a [usize]),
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
    let first_blocks = (nodes / knob("PER", 8) + 4).min(nodes);
    let mut search = Search {
        graph,
        model: Model::new(graph, tables, (2 * first_blocks).min(nodes)),
        generator,
        job,
    };
    let mut best = search.save();
    let mut tried = Vec::new();
    for _ in 0..knob("RESTARTS", 3) {
        search.agglomerate(first_blocks)?;
        let length = search.model.description_length();
        if tried.iter().all(|other: &f64| (other - length).abs() > GAIN) {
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
        let mut queue: Vec<_> = std::iter::zip(nodes, blocks).map(|(&n, &b)| (n, b)).collect();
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

    fn cheapest_merge(&self) -> Option<(usize, usize)> {
        let blocks = self.model.blocks();
        let pairs = (0..blocks.len()).flat_map(|i| (0..i).map(move |j| (blocks[i], blocks[j])));
        let costs = pairs.map(|(r, s)| (self.model.cost_of_merging(r, s), (r, s)));
        Some(costs.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }

    /// Merges `count` blocks down to one, and settles on the best stage.
    fn agglomerate(&mut self, count: usize) -> Result<()> {
        let nodes = self.shuffled(|_| true);
        self.model.assign(&vec![0; nodes.len()]);
        let mut best = self.save();
        self.grow(&nodes, &Vec::from_iter((0..count).map(|block| (block + 1) % count)));
        self.descend(&nodes, Targets::Neighboring, knob("FIRST", 3))?;
        self.keep_if_better(&mut best);
        let sweeps = knob("SWEEPS", 2);
        while self.model.blocks().len() > 1 {
            for _ in 0..self.model.blocks().len().div_ceil(6) {
                if let Some((r, s)) = self.cheapest_merge() {
                    self.model.merge(r, s);
                }
            }
            self.descend(&nodes, Targets::Neighboring, sweeps)?;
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
        let margin = knob("MARGIN", 15) as f64;
        while idle_rounds < knob("IDLE", 4) {
            idle_rounds += 1;
            let blocks = self.model.blocks().to_vec();
            for change in blocks.into_iter().map(Some).chain([None]) {
                match change {
                    Some(block) => self.split(block, idle_rounds == 2)?,
                    None => {
                        if let Some((r, s)) = self.cheapest_merge() {
                            self.model.merge(r, s);
                        }
                    }
                }
                if self.model.description_length() < best.length + margin {
                    self.descend(&all, Targets::All, 20)?;
                }
                if self.keep_if_better(&mut best) {
                    idle_rounds = 0;
                }
                for node in 0..all.len() {
                    self.put(node, best.partition[node]);
                }
            }
        }
        Ok(())
    }

    fn split(&mut self, block: usize, by_degree: bool) -> Result<()> {
        let Some(empty) = self.model.empty_block() else {
            return Ok(());
        };
        let mut nodes = self.shuffled(|other| other == block);
        if by_degree {
            nodes.sort_by_key(|&node| self.graph.degree(node));
            nodes[..nodes.len() / 2].iter().for_each(|&node| self.put(node, empty));
        } else {
            self.grow(&nodes, &[empty, block]);
        }
        self.descend(&nodes, Targets::Among(&[block, empty]), 10)
    }
}
