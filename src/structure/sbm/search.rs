//! The search for the shortest description: agglomeration from many small blocks, as in Peixoto,
//! Phys. Rev. E 89, 012804 (2014), then splits, merges and moves while any of them helps.

use super::model::Model;
use super::moves::{GAIN, HOPELESS, Search, Targets};
use super::tables::Tables;
use crate::error::Result;
use crate::graph::Graph;
use crate::random::Generator;
use crate::runtime::Job;

/// Agglomerations from independent starts, each with blocks of about this many nodes.
const STARTS: usize = 3;
const FIRST_BLOCK_SIZE: usize = 8;
/// Polishing ends after this many rounds with no gain.
const IDLE_ROUNDS: usize = 4;
/// A round splits every block, and makes at least this many splits, since a small block pays most
/// often where the blocks are few.
const LEAST_SPLITS: usize = 4;
/// A split that nearly pays is tried again, up to this many times in a round.
const RETRIES: usize = 6;

#[derive(Clone, Copy)]
enum Change {
    Split(usize),
    Merge,
    /// A merge and then a split, which can replace a poor split by a better one.
    Redivide,
    Gather,
    Anneal,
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
            // The changes are taken from the end.
            let mut changes = vec![Change::Redivide];
            if idle_rounds == 0 {
                changes.extend([Change::Anneal, Change::Gather, Change::Merge]);
            }
            let blocks = self.model.blocks();
            let splits = blocks.iter().cycle().map(|&block| Change::Split(block));
            changes.extend(splits.take(blocks.len().max(LEAST_SPLITS)));
            idle_rounds += 1;
            let mut retries = 0;
            while let Some(change) = changes.pop() {
                self.apply(change, &all)?;
                if self.model.description_length() < best.length + HOPELESS {
                    self.descend(&all, Targets::All, 20)?;
                    if matches!(change, Change::Split(_)) && retries < RETRIES {
                        retries += 1;
                        changes.push(change);
                    }
                }
                if self.keep_if_better(&mut best) {
                    idle_rounds = 0;
                }
                self.restore(&best);
            }
        }
        Ok(())
    }

    fn apply(&mut self, change: Change, all: &[usize]) -> Result<()> {
        match (change, self.model.empty_block()) {
            (Change::Split(block), Some(empty)) => self.split(block, empty)?,
            (Change::Gather, Some(empty)) => self.gather_misfits(empty),
            (Change::Split(_) | Change::Gather, None) => {}
            (Change::Merge, _) => {
                self.merge_cheapest();
            }
            (Change::Redivide, _) => {
                if let Some((merged, emptied)) = self.merge_cheapest() {
                    self.split(merged, emptied)?;
                }
            }
            (Change::Anneal, _) => self.anneal(all, Targets::All, 1)?,
        }
        Ok(())
    }
}
