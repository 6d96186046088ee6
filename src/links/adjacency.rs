//! The neighbours of each node, with or without regard to direction.

use super::lookup;
use super::pairs::{Edges, Kind, Space};
use super::sort;
use crate::error::Result;
use crate::runtime::Job;
use crate::work;

/// Sorted lists of neighbours, one after another.
pub struct Adjacency {
    starts: Vec<usize>,
    neighbors: Vec<u32>,
}

impl Adjacency {
    /// Target `t` becomes the node `offset + t`. An offset past the sources keeps the sides apart.
    pub fn new(job: &Job, edges: Edges, offset: u64) -> Result<Self> {
        let nodes = offset + edges.space.targets;
        let arcs = Space::new(Kind::Directed, nodes, nodes);
        let both_ways = sort::each(|index| {
            let (source, target) = edges.space.ends(edges.keys[index / 2]);
            match index % 2 {
                0 => arcs.key(source, offset + target),
                _ => arcs.key(offset + target, source),
            }
        });
        let keys = sort::distinct(job, 2 * edges.keys.len(), both_ways)?;
        Self::of_arcs(job, arcs, &keys)
    }

    /// Each node's targets in a directed network, and each node's sources.
    pub fn directed(job: &Job, edges: Edges) -> Result<[Self; 2]> {
        let turned = sort::each(|index| {
            let (source, target) = edges.space.ends(edges.keys[index]);
            edges.space.key(target, source)
        });
        let turned = sort::distinct(job, edges.keys.len(), turned)?;
        Ok([
            Self::of_arcs(job, edges.space, edges.keys)?,
            Self::of_arcs(job, edges.space, &turned)?,
        ])
    }

    fn of_arcs(job: &Job, arcs: Space, keys: &[u64]) -> Result<Self> {
        let mut starts = work::zeroed(arcs.sources as usize + 1)?;
        work::map(
            job,
            starts.chunks_mut(work::CHUNK),
            |chunk, starts: &mut [usize]| {
                let mut at = 0;
                for (node, start) in ((chunk * work::CHUNK) as u64..).zip(starts) {
                    at = lookup::gallop(keys, at, |key| arcs.ends(key).0 < node);
                    *start = at;
                }
                Ok(())
            },
        )?;
        let neighbors = work::tabulate(job, keys.len(), |index| arcs.ends(keys[index]).1 as u32)?;
        Ok(Self { starts, neighbors })
    }

    /// The same nodes, without the arcs at those that are `dropped`.
    pub fn without(&self, job: &Job, dropped: &Marks) -> Result<Self> {
        let (mut starts, mut neighbors) = (work::zeroed(self.starts.len())?, Vec::new());
        work::reserve(&mut neighbors, self.arcs())?;
        for (node, end) in (0..).zip(&mut starts[1..]) {
            job.check()?;
            if !dropped.has(node) {
                neighbors.extend(self.of(node).iter().filter(|&&other| !dropped.has(other)));
            }
            *end = neighbors.len();
        }
        Ok(Self { starts, neighbors })
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn arcs(&self) -> usize {
        self.neighbors.len()
    }

    #[inline(always)]
    pub fn of(&self, node: u32) -> &[u32] {
        &self.neighbors[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    #[inline(always)]
    pub fn degree(&self, node: u32) -> usize {
        self.starts[node as usize + 1] - self.starts[node as usize]
    }
}

/// A set of nodes, one bit for each.
pub struct Marks(Vec<u64>);

impl Marks {
    pub fn new(nodes: usize) -> Self {
        Self(vec![0; nodes.div_ceil(64)])
    }

    #[inline(always)]
    pub fn has(&self, node: u32) -> bool {
        self.0[node as usize / 64] >> (node % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn add(&mut self, nodes: &[u32]) {
        for &node in nodes {
            self.0[node as usize / 64] |= 1 << (node % 64);
        }
    }

    /// Empties the set, which holds only `nodes`.
    pub fn clear(&mut self, nodes: &[u32]) {
        if 8 * nodes.len() > self.0.len() {
            self.0.fill(0);
        } else {
            self.remove(nodes);
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, nodes: &[u32]) {
        for &node in nodes {
            self.0[node as usize / 64] &= !(1 << (node % 64));
        }
    }
}
