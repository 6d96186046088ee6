//! Any heuristic on one network: the scores of listed pairs, or of one source with every target.

use std::str::FromStr;
use std::sync::Arc;

use super::adjacency::Adjacency;
use super::heuristics::{Local, Scorer, TwoHops};
use super::pairs::{Pairs, Space};
use super::paths::distance::Search;
use super::paths::katz::{Katz, LONGEST, SHORTEST, Series};
use super::paths::katz_elimination::{Elimination, Memo};
use super::paths::katz_sweeps::KatzSweeps;
use super::paths::l3::{self, L3};
use super::paths::pagerank::PageRank;
use super::paths::{self, Steps, Walker, katz_hubs};
use crate::error::{Error, Result};
use crate::memory;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Heuristic {
    Local(Local),
    L3,
    ShortestPath,
    Katz(Series),
    PageRank { tolerance: f64, one_way: bool },
}

impl Heuristic {
    pub fn follows_direction(self) -> bool {
        matches!(self, Self::L3 | Self::ShortestPath | Self::Katz(_))
    }

    /// Refuses unless each worker has room to score whole rows of `graph`.
    pub fn check_memory(self, graph: &Adjacency) -> Result<()> {
        let per_node = match self {
            // Sweeps fill all of their tables.
            Self::Katz(series) if !series.is_countable => {
                return memory::check(296 * graph.nodes() * work::workers());
            }
            Self::Katz(_) | Self::PageRank { .. } => 88,
            Self::L3 => 56,
            Self::Local(_) | Self::ShortestPath => 40,
        };
        memory::check_tables(work::workers(), per_node * graph.nodes())
    }

    fn set(&mut self, setting: &str) -> Result<()> {
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        let number = value.trim().parse().unwrap_or(f64::NAN);
        match (self, key.trim()) {
            (Self::Katz(series), "beta") if (1e-9..1.0).contains(&number) => series.beta = number,
            (Self::Katz(series), "length")
                if (1.0..=LONGEST as f64).contains(&number) && number.fract() == 0.0 =>
            {
                (series.length, series.may_lengthen) = (number as usize, false);
            }
            (Self::PageRank { tolerance, .. }, "tolerance") if (1e-15..1.0).contains(&number) => {
                *tolerance = number;
            }
            (Self::Katz(_), _) => refuse!(
                "katz takes a beta from 1e-9 to below 1 and a whole length from 1 to 30, as in \
                 katz:beta=0.001:length=7, not '{setting}'"
            ),
            (Self::PageRank { .. }, _) => refuse!(
                "ppr takes a tolerance from 1e-15 to below 1, as in ppr:tolerance=1e-4, not \
                 '{setting}'"
            ),
            _ => refuse!("only katz and ppr have settings; drop ':{setting}'"),
        }
        Ok(())
    }
}

impl FromStr for Heuristic {
    type Err = Error;

    /// A name, and any settings after colons.
    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split(':');
        let mut heuristic = match parts.next().unwrap_or_default() {
            "common_neighbors" => Self::Local(Local::CommonNeighbors),
            "jaccard" => Self::Local(Local::Jaccard),
            "adamic_adar" => Self::Local(Local::AdamicAdar),
            "resource_allocation" => Self::Local(Local::ResourceAllocation),
            "preferential_attachment" => Self::Local(Local::PreferentialAttachment),
            "l3" => Self::L3,
            "shortest_path" => Self::ShortestPath,
            "katz" => Self::Katz(Series {
                beta: 0.005,
                length: SHORTEST,
                farthest: usize::MAX,
                may_lengthen: true,
                is_countable: true,
                growth: 0.0,
            }),
            "ppr" => Self::PageRank {
                tolerance: 1e-6,
                one_way: false,
            },
            name => refuse!("unknown heuristic {name}"),
        };
        parts.try_for_each(|setting| heuristic.set(setting))?;
        Ok(heuristic)
    }
}

pub struct Predictor<'a> {
    pub space: Space,
    pub graph: &'a Adjacency,
    pub heuristic: Heuristic,
    pub steps: Steps<'a>,
    l3_weights: Vec<u64>,
    elimination: Option<Arc<Elimination>>,
}

impl<'a> Predictor<'a> {
    /// `graph` ignores direction, and `steps` follow it. With a `memo`, Katz's series may be summed
    /// by an [`Elimination`], whose rows are only those of sources.
    pub fn new(
        job: &Job,
        space: Space,
        graph: &'a Adjacency,
        steps: Steps<'a>,
        mut heuristic: Heuristic,
        memo: Option<&Memo>,
    ) -> Result<Self> {
        let mut elimination = None;
        if let Heuristic::Katz(series) = &mut heuristic {
            *series = series.fitted(job, steps)?;
            if let Some(memo) = memo {
                elimination = memo.get(job, steps, *series)?;
            }
            series.is_countable &= elimination.is_none();
        }
        if !matches!(heuristic, Heuristic::Local(_)) {
            heuristic.check_memory(graph)?;
        }
        let l3_weights = match heuristic {
            Heuristic::L3 => l3::weights(graph),
            _ => Vec::new(),
        };
        Ok(Self {
            space,
            graph,
            heuristic,
            steps,
            l3_weights,
            elimination,
        })
    }

    pub fn score(&self, job: &Job, pairs: Pairs) -> Result<Vec<f64>> {
        let offset = self.space.target_offset();
        if let Heuristic::Katz(series) = self.heuristic
            && series.is_countable
        {
            let hubs = katz_hubs::choose(job, self.steps, series.length, pairs, offset)?;
            if !hubs.is_empty() {
                return katz_hubs::score(job, self.steps, series, &hubs, pairs, offset);
            }
        }
        let by_walkers = |is_reversible| {
            paths::score(
                job,
                self.steps,
                || self.walker(),
                is_reversible,
                pairs,
                offset,
            )
        };
        match (self.heuristic, &self.elimination) {
            (Heuristic::Local(local), _) => {
                Scorer::new(self.graph, local, pairs.count()).score(job, pairs, offset)
            }
            (Heuristic::Katz(series), Some(elimination)) => {
                elimination.score(job, self.steps, series, pairs, offset)
            }
            (Heuristic::Katz(series), None) => by_walkers(series.is_countable),
            (Heuristic::PageRank { .. }, _) => by_walkers(false),
            (Heuristic::L3 | Heuristic::ShortestPath, _) => by_walkers(true),
        }
    }

    /// Scratch space for one worker, to be used for many sources.
    pub fn rows(&self) -> Rows<'_> {
        let method = match self.heuristic {
            Heuristic::Local(local) => Method::Local(
                Scorer::new(self.graph, local, usize::MAX),
                TwoHops::new(self.graph.nodes()),
            ),
            _ => Method::Walks(self.walker()),
        };
        Rows {
            predictor: self,
            method,
        }
    }

    fn walker(&self) -> Box<dyn Walker + '_> {
        let nodes = self.graph.nodes();
        match self.heuristic {
            Heuristic::L3 => Box::new(L3::new(&self.l3_weights)),
            Heuristic::ShortestPath => Box::new(Search::new(nodes, false)),
            Heuristic::Katz(series) if series.is_countable => Box::new(Katz::new(nodes, series)),
            Heuristic::Katz(series) => {
                Box::new(KatzSweeps::new(nodes, series, self.elimination.as_deref()))
            }
            Heuristic::PageRank { tolerance, one_way } => {
                Box::new(PageRank::new(self.graph, tolerance, one_way))
            }
            Heuristic::Local(_) => unreachable!("a Scorer takes these"),
        }
    }
}

enum Method<'a> {
    Local(Scorer<'a>, TwoHops),
    Walks(Box<dyn Walker + 'a>),
}

/// Scores one source against every target, with the very values of [`Predictor::score`].
pub struct Rows<'a> {
    predictor: &'a Predictor<'a>,
    method: Method<'a>,
}

impl Rows<'_> {
    /// Names the next nodes and their ends in order, so that several may be walked from at once.
    pub fn expect(&mut self, nodes: impl Iterator<Item = (u32, usize)>) {
        if let Method::Walks(walker) = &mut self.method {
            let offsets = [0, self.predictor.space.target_offset() as u32];
            walker.expect(&Vec::from_iter(
                nodes.map(|(node, end)| offsets[end] + node),
            ));
        }
    }

    /// Whether a quick bound shows that every score of `source` is below `floor`.
    pub fn stays_below(&self, source: u32, floor: f64) -> bool {
        match &self.method {
            Method::Local(scorer, _) if floor > 0.0 => scorer.ceiling(source) < floor,
            _ => false,
        }
    }

    /// Calls `visit(target, score)` at most once for each target. Those left out score 0.
    pub fn visit(&mut self, job: &Job, source: u32, visit: impl FnMut(u32, f64)) -> Result<()> {
        self.visit_from(job, source, 0, visit)
    }

    /// [`Self::visit`] if `end` is 0. If it is 1, `node` is a target, and the sources are visited.
    pub fn visit_from(
        &mut self,
        job: &Job,
        node: u32,
        end: usize,
        mut visit: impl FnMut(u32, f64),
    ) -> Result<()> {
        assert!(end == 0 || self.predictor.elimination.is_none());
        let Predictor { space, steps, .. } = *self.predictor;
        let offset = space.target_offset() as u32;
        let (start, steps, others) = match end {
            0 => (node, steps, offset..space.nodes() as u32),
            _ => (offset + node, steps.reversed(), 0..space.sources as u32),
        };
        let mut if_partner = |other: u32, score: f64| {
            if others.contains(&other) && other != start {
                visit(other - others.start, score);
            }
        };
        match &mut self.method {
            Method::Walks(walker) => walker.to_all(job, steps, start, &mut if_partner)?,
            Method::Local(scorer, _) if scorer.heuristic == Local::PreferentialAttachment => {
                for other in others.clone() {
                    if_partner(other, scorer.finish(0, start, other));
                }
            }
            Method::Local(scorer, hops) => hops.visit(scorer, start, if_partner),
        }
        job.check()
    }
}
