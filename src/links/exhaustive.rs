//! A heuristic's scores of all non-edges, counted without listing them.

use std::collections::BTreeMap;
use std::ops::Range;

use super::adjacency::Adjacency;
use super::heuristics::{Local, Scorer};
use super::lookup;
use super::overlaps::Overlaps;
use super::pairs::{Kind, Space};
use super::paths;
use super::predictor::{Heuristic, Predictor};
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// Counts scores that equal one of the cuts, or fall between two of them. No ranking metric tells
/// apart negatives that lie between the same two positives.
struct Tally<'a> {
    cuts: &'a [f64],
    /// The count and the highest score: at `2i` below cut `i`, and at `2i + 1` equal to it.
    bins: Vec<(i64, f64)>,
    /// Recent scores and their bins, as most scores are repeats.
    recent: Vec<(f64, usize)>,
}

impl<'a> Tally<'a> {
    const RECENT_BITS: u32 = 12;

    fn new(cuts: &'a [f64]) -> Self {
        let bins = vec![(0, 0.0); 2 * cuts.len() + 1];
        Self {
            cuts,
            bins,
            recent: vec![(f64::NAN, 0); 1 << Self::RECENT_BITS],
        }
    }

    #[inline]
    fn add(&mut self, score: f64, count: i64) {
        let recent = &mut self.recent[lookup::hash(score.to_bits(), Self::RECENT_BITS)];
        if recent.0 != score {
            let below = self.cuts.partition_point(|&cut| cut < score);
            let bin = 2 * below + usize::from(self.cuts.get(below) == Some(&score));
            self.bins[bin].1 = self.bins[bin].1.max(score);
            *recent = (score, bin);
        }
        self.bins[recent.1].0 += count;
    }
}

/// Rising scores, and how many non-edges each stands for.
///
/// Every pair is counted, and then the edges, whose scores are `edge_scores`, are taken
/// out. `cuts` are the distinct scores of the positives, rising.
pub fn non_edge_scores(
    job: &Job,
    predictor: &Predictor,
    cuts: &[f64],
    edge_scores: &[f64],
) -> Result<(Vec<f64>, Vec<i64>)> {
    let (space, graph) = (predictor.space, predictor.graph);
    predictor.heuristic.check_memory(graph)?;
    memory::check(32 * cuts.len() * (2 + work::workers()))?;
    let mut tally = Tally::new(cuts);
    match predictor.heuristic {
        Heuristic::Local(Local::PreferentialAttachment) => {
            count_by_degree(job, space, graph, &mut tally)?;
        }
        Heuristic::Local(local) => {
            let scorer = Scorer::new(graph, local, usize::MAX);
            let orders = if space.kind == Kind::Directed { 2 } else { 1 };
            let start = || Overlaps::new(&scorer);
            let parts =
                count_by_source(job, space, &mut tally, start, |tally, overlaps, nodes| {
                    for node in nodes {
                        overlaps.add(node, |score| tally.add(score, orders));
                        job.check()?;
                    }
                    Ok(())
                })?;
            for (score, count) in parts.iter().flat_map(Overlaps::singles) {
                tally.add(score, orders * count);
            }
        }
        _ => {
            let rows = || predictor.rows();
            count_by_source(job, space, &mut tally, rows, |tally, rows, sources| {
                rows.expect(sources.clone().map(|source| (source, 0)));
                for source in sources {
                    rows.visit(job, source, |target, score| {
                        if target > source || space.kind != Kind::Undirected {
                            tally.add(score, 1);
                        }
                    })?;
                }
                Ok(())
            })?;
        }
    }
    // The pairs that nothing reached score 0.
    let counted: i64 = tally.bins.iter().map(|bin| bin.0).sum();
    tally.add(0.0, space.size() as i64 - counted);
    for &score in edge_scores {
        tally.add(score, -1);
    }
    let used = tally.bins.into_iter().filter(|&(count, _)| count > 0);
    Ok(used.map(|(count, score)| (score, count)).unzip())
}

/// Lets `count` tally the pairs of each run of sources. Returns each worker's scratch space.
fn count_by_source<S: Send>(
    job: &Job,
    space: Space,
    tally: &mut Tally,
    scratch: impl Fn() -> S + Sync,
    count: impl Fn(&mut Tally, &mut S, Range<u32>) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let (_, states) = work::map_with(
        job,
        work::ranges(space.sources as usize, paths::RUN),
        || (Tally::new(tally.cuts), scratch()),
        |(tally, scratch), _, sources| {
            count(tally, scratch, sources.start as u32..sources.end as u32)?;
            job.advance(sources.len())
        },
    )?;
    for (part, _) in &states {
        for (bin, &(count, highest)) in tally.bins.iter_mut().zip(&part.bins) {
            *bin = (bin.0 + count, bin.1.max(highest));
        }
    }
    Ok(states.into_iter().map(|(_, scratch)| scratch).collect())
}

fn count_by_degree(job: &Job, space: Space, graph: &Adjacency, tally: &mut Tally) -> Result<()> {
    let classes = |first: u64, nodes: u64| {
        let mut sizes = BTreeMap::<usize, i64>::new();
        for node in first..first + nodes {
            *sizes.entry(graph.degree(node as u32)).or_default() += 1;
        }
        Vec::from_iter(sizes)
    };
    let targets = classes(space.target_offset(), space.targets);
    for (a, sources) in classes(0, space.sources) {
        job.check()?;
        for &(b, targets) in &targets {
            let pairs = match space.kind {
                Kind::Undirected if a > b => continue,
                Kind::Undirected if a == b => sources * (sources - 1) / 2,
                Kind::Directed if a == b => sources * (sources - 1),
                _ => sources * targets,
            };
            tally.add(a as f64 * b as f64, pairs);
        }
    }
    Ok(())
}
