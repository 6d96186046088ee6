//! The targets that each source has had, and since when.

use std::ops::Range;

use crate::error::Result;
use crate::links::adjacency::Marks;
use crate::links::pairs::{Kind, Pairs, Space};
use crate::links::sort;
use crate::runtime::Job;
use crate::work;

/// Each source's distinct targets, in two orders.
pub struct Past {
    starts: Vec<usize>,
    /// In the order in which the source met them.
    targets: Vec<u32>,
    /// The event in which it met each.
    events: Vec<u32>,
    /// `target << 32 | event`, sorted within each source.
    by_target: Vec<u64>,
}

impl Past {
    /// Of the first `count` events. An undirected event is in the past of both of its ends.
    pub fn new(job: &Job, space: Space, events: Pairs, count: usize) -> Result<Self> {
        let ways = if space.kind == Kind::Undirected { 2 } else { 1 };
        let arc = |index: usize| {
            let (source, target) = events.get(index / ways);
            [(source, target), (target, source)][index % ways]
        };
        let by_source = sort::each(|index| arc(index).0 << 32 | index as u64);
        let arcs = sort::sorted(job, ways * count, by_source, |key| key)?;
        let ends = work::tabulate(job, arcs.len(), |at| arc(arcs[at] as u32 as usize).1 as u32)?;

        let mut starts: Vec<usize> = work::zeroed(space.sources as usize + 1)?;
        let (mut targets, mut firsts) = (Vec::new(), Vec::new());
        let mut met = Marks::new(space.targets as usize);
        let mut at = 0;
        for source in 0..space.sources as usize {
            job.check()?;
            while at < arcs.len() && (arcs[at] >> 32) as usize == source {
                if !met.has(ends[at]) {
                    met.add(&[ends[at]]);
                    work::reserve(&mut targets, 1)?;
                    work::reserve(&mut firsts, 1)?;
                    targets.push(ends[at]);
                    firsts.push(arcs[at] as u32 / ways as u32);
                }
                at += 1;
            }
            met.remove(&targets[starts[source]..]);
            starts[source + 1] = targets.len();
        }
        drop((arcs, ends));

        let mut by_target = work::tabulate(job, targets.len(), |at| {
            u64::from(targets[at]) << 32 | u64::from(firsts[at])
        })?;
        for ends in starts.windows(2) {
            job.check()?;
            by_target[ends[0]..ends[1]].sort_unstable();
        }
        Ok(Self {
            starts,
            targets,
            events: firsts,
            by_target,
        })
    }

    fn of(&self, source: u32) -> Range<usize> {
        self.starts[source as usize]..self.starts[source as usize + 1]
    }

    /// The targets that `source` met before the event `end`, the earliest first.
    pub fn before(&self, source: u32, end: usize) -> &[u32] {
        let count = self.events[self.of(source)].partition_point(|&event| (event as usize) < end);
        &self.targets[self.of(source)][..count]
    }

    /// The event in which `source` first met `target`, or `usize::MAX`.
    pub fn first_met(&self, source: u32, target: u32) -> usize {
        let entries = &self.by_target[self.of(source)];
        let found = entries.binary_search_by_key(&target, |entry| (entry >> 32) as u32);
        found.map_or(usize::MAX, |at| entries[at] as u32 as usize)
    }
}
