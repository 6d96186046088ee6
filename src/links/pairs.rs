//! Pairs of nodes, and their packing into keys.

use std::ops::Range;

use super::lookup;
use super::sort::{self, bit_length};
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;
use crate::work::{self, CHUNK};

pub type Pair = [i64; 2];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Undirected,
    Directed,
    Bipartite,
}

/// Every pair that could be an edge. Each side has fewer than 2³¹ nodes.
#[derive(Debug, Clone, Copy)]
pub struct Space {
    pub kind: Kind,
    pub sources: u64,
    pub targets: u64,
    shift: u32,
}

impl Space {
    pub fn new(kind: Kind, sources: u64, targets: u64) -> Self {
        let shift = bit_length(targets.saturating_sub(1));
        Self {
            kind,
            sources,
            targets,
            shift,
        }
    }

    /// The number of pairs.
    pub fn size(self) -> u64 {
        match self.kind {
            Kind::Undirected => self.sources * self.sources.saturating_sub(1) / 2,
            Kind::Directed => self.sources * self.sources.saturating_sub(1),
            Kind::Bipartite => self.sources * self.targets,
        }
    }

    #[inline(always)]
    pub fn is_loop(self, source: u64, target: u64) -> bool {
        (source == target) & (self.kind != Kind::Bipartite)
    }

    /// Keys are ordered by source, then target. An undirected pair has its lower node first.
    #[inline(always)]
    pub fn key(self, source: u64, target: u64) -> u64 {
        match self.kind {
            Kind::Undirected => (source.min(target) << self.shift) | source.max(target),
            _ => (source << self.shift) | target,
        }
    }

    #[inline(always)]
    pub fn ends(self, key: u64) -> (u64, u64) {
        (key >> self.shift, key & ((1 << self.shift) - 1))
    }

    #[inline(always)]
    pub fn pair(self, key: u64) -> Pair {
        let (source, target) = self.ends(key);
        [source as i64, target as i64]
    }

    /// The number of a target among all nodes: those of a bipartite network follow its sources.
    pub fn target_offset(self) -> u64 {
        match self.kind {
            Kind::Bipartite => self.sources,
            _ => 0,
        }
    }

    pub fn nodes(self) -> usize {
        (self.target_offset() + self.targets) as usize
    }
}

/// A borrowed list of pairs, in either memory order.
#[derive(Clone, Copy)]
pub enum Pairs<'a> {
    Rows(&'a [Pair]),
    /// Rows that hold the target first.
    Reversed(&'a [Pair]),
    Columns(&'a [i64], &'a [i64]),
}

impl Pairs<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::Rows(rows) | Self::Reversed(rows) => rows.len(),
            Self::Columns(sources, _) => sources.len(),
        }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> (u64, u64) {
        match self {
            Self::Rows(rows) => (rows[index][0] as u64, rows[index][1] as u64),
            Self::Reversed(rows) => (rows[index][1] as u64, rows[index][0] as u64),
            Self::Columns(sources, targets) => (sources[index] as u64, targets[index] as u64),
        }
    }

    #[inline(always)]
    fn visit(self, range: Range<usize>, mut visit: impl FnMut(u64, u64)) {
        match self {
            Self::Rows(rows) => rows[range]
                .iter()
                .for_each(|&[a, b]| visit(a as u64, b as u64)),
            Self::Reversed(rows) => rows[range]
                .iter()
                .for_each(|&[b, a]| visit(a as u64, b as u64)),
            Self::Columns(sources, targets) => {
                let pairs = sources[range.clone()].iter().zip(&targets[range]);
                pairs.for_each(|(&a, &b)| visit(a as u64, b as u64));
            }
        }
    }

    /// The highest source and target, with a negative number above all others, and the number of
    /// pairs whose two numbers are equal.
    pub fn survey(self, job: &Job) -> Result<(u64, u64, usize)> {
        let parts = work::map(job, work::ranges(self.count(), CHUNK), |_, range| {
            Ok(with_simd!(_simd => {
                let (mut source, mut target, mut equal) = (0, 0, 0);
                self.visit(range, |a, b| {
                    (source, target) = (a.max(source), b.max(target));
                    equal += usize::from(a == b);
                });
                (source, target, equal)
            }))
        })?;
        let join =
            |a: (u64, u64, usize), b: (u64, u64, usize)| (a.0.max(b.0), a.1.max(b.1), a.2 + b.2);
        Ok(parts.into_iter().fold((0, 0, 0), join))
    }

    /// The number of pairs inside each of `count` graphs, given each source's and target's graph.
    /// Pairs between two graphs are not counted.
    pub fn count_by_graph(self, graphs: [&[i64]; 2], count: usize) -> Result<Vec<i64>> {
        let mut counts = work::zeroed(count)?;
        self.visit(0..self.count(), |source, target| {
            let graph = graphs[0][source as usize];
            counts[graph as usize] += i64::from(graph == graphs[1][target as usize]);
        });
        Ok(counts)
    }
}

/// A network: the sorted, distinct keys of its edges.
#[derive(Clone, Copy)]
pub struct Edges<'a> {
    pub space: Space,
    pub keys: &'a [u64],
}

/// The sorted, distinct keys of the pairs that are not loops.
pub fn pack(job: &Job, space: Space, pairs: Pairs) -> Result<Vec<u64>> {
    sort::distinct(job, pairs.count(), |start: usize, out: &mut [u64]| {
        let mut made = 0;
        pairs.visit(start..start + out.len(), |source, target| {
            out[made] = space.key(source, target);
            made += usize::from(!space.is_loop(source, target));
        });
        made
    })
}

impl Edges<'_> {
    pub fn unpack(self, job: &Job) -> Result<Vec<Pair>> {
        work::tabulate(job, self.keys.len(), |index| {
            self.space.pair(self.keys[index])
        })
    }

    /// The position of each pair among the edges, or -1.
    pub fn locate(self, job: &Job, pairs: Pairs) -> Result<Vec<i64>> {
        let Some(&last) = self.keys.last() else {
            return work::tabulate(job, pairs.count(), |_| -1);
        };
        // A directory of the leading bits, no larger than the queries repay, shortens each search.
        let cells = (self.keys.len() / 4).min(pairs.count() / 4);
        let shift = bit_length(last).saturating_sub(bit_length(cells as u64));
        let mut starts = vec![0];
        work::reserve(&mut starts, (last >> shift) as usize + 1)?;
        for cell in 0..=last >> shift {
            let from = starts[cell as usize];
            starts.push(lookup::gallop(self.keys, from, |key| key >> shift <= cell));
        }
        let mut out = work::zeroed(pairs.count())?;
        work::map(job, out.chunks_mut(CHUNK), |chunk, out: &mut [i64]| {
            // Looking up a batch of cells before searching any lets their cache misses overlap.
            const BATCH: usize = 32;
            for (batch, out) in out.chunks_mut(BATCH).enumerate() {
                let mut searches = [(0, 0, 0, 0); BATCH];
                for (offset, search) in searches[..out.len()].iter_mut().enumerate() {
                    let (source, target) = pairs.get(chunk * CHUNK + batch * BATCH + offset);
                    let key = self.space.key(source, target);
                    let cell = (key.min(last) >> shift) as usize;
                    let (start, end) = (starts[cell], starts[cell + 1]);
                    *search = (key, start, end, self.keys[(start + end) / 2]);
                }
                for (slot, (key, start, end, middle)) in out.iter_mut().zip(searches) {
                    let half = (start + end) / 2;
                    let (start, end) = if key < middle {
                        (start, half)
                    } else {
                        (half, end)
                    };
                    let found = self.keys[start..end].binary_search(&key);
                    *slot = found.map_or(-1, |offset| (start + offset) as i64);
                }
            }
            Ok(())
        })?;
        Ok(out)
    }

    /// The number of edges at each node; see [`Space::target_offset`].
    pub fn degrees(self, job: &Job) -> Result<Vec<i64>> {
        let mut degrees = work::zeroed(self.space.nodes())?;
        for keys in self.keys.chunks(CHUNK) {
            job.check()?;
            for &key in keys {
                let (source, target) = self.space.ends(key);
                degrees[source as usize] += 1;
                degrees[(self.space.target_offset() + target) as usize] += 1;
            }
        }
        Ok(degrees)
    }
}

/// The sources of all `parts`, then their targets: the rows of an edge index.
pub fn edge_index(job: &Job, parts: &[Pairs]) -> Result<Vec<i64>> {
    let pieces: Vec<_> = parts
        .iter()
        .flat_map(|&part| work::ranges(part.count(), CHUNK).map(move |range| (part, range)))
        .collect();
    let lengths = || pieces.iter().map(|(_, range)| range.len());
    let total = lengths().sum();
    let mut out = work::zeroed(2 * total)?;
    let (sources, targets) = out.split_at_mut(total);
    let slots = work::cut(sources, lengths())
        .into_iter()
        .zip(work::cut(targets, lengths()));
    work::map(job, slots, |index, (sources, targets)| {
        let (part, range) = pieces[index].clone();
        let unzip = |rows: &[Pair], firsts: &mut [i64], seconds: &mut [i64]| {
            for ((first, second), row) in firsts.iter_mut().zip(seconds).zip(rows) {
                [*first, *second] = *row;
            }
        };
        match part {
            Pairs::Rows(rows) => unzip(&rows[range], sources, targets),
            Pairs::Reversed(rows) => unzip(&rows[range], targets, sources),
            Pairs::Columns(from, to) => {
                sources.copy_from_slice(&from[range.clone()]);
                targets.copy_from_slice(&to[range]);
            }
        }
        Ok(())
    })?;
    Ok(out)
}
