//! The owned arrays of a set of graphs, and how edges in any order become sorted rows.

use std::ops::Range;

use super::{GraphSet, LabelKinds};
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;
use crate::work;

/// Bits are written out in groups, past the end if need be, so that few branches are taken.
const GROUP: usize = 8;

/// What was left out to make a graph simple.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Dropped {
    pub self_loops: u64,
    /// Listing an edge once in each direction does not repeat it.
    pub repeated_edges: u64,
    /// An edge that was listed with two different labels, of which the first was kept.
    pub label_clash: Option<(u32, u32)>,
}

/// The owned arrays behind a [`GraphSet`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GraphBuffer {
    pub node_starts: Vec<i64>,
    pub arc_starts: Vec<i64>,
    pub neighbors: Vec<u32>,
    pub node_labels: Option<Vec<i64>>,
    pub edge_labels: Option<Vec<i64>>,
}

impl Default for GraphBuffer {
    fn default() -> Self {
        Self::new(LabelKinds::default())
    }
}

impl GraphBuffer {
    pub fn new(labels: LabelKinds) -> Self {
        Self {
            node_starts: vec![0],
            arc_starts: vec![0],
            neighbors: Vec::new(),
            node_labels: labels.nodes.then(Vec::new),
            edge_labels: labels.edges.then(Vec::new),
        }
    }

    pub fn view(&self) -> GraphSet<'_> {
        GraphSet {
            node_starts: &self.node_starts,
            arc_starts: &self.arc_starts,
            neighbors: &self.neighbors,
            node_labels: self.node_labels.as_deref(),
            edge_labels: self.edge_labels.as_deref(),
        }
    }

    /// Adds a small unlabelled graph. Edges may come in any order and direction.
    pub fn push(&mut self, num_nodes: usize, edges: &[(u32, u32)]) -> Dropped {
        let pushed = self.push_labelled(num_nodes, edges, None, None, &Job::default());
        pushed.expect("a small graph fits")
    }

    /// Adds a graph with one label for each node or edge. Every graph of a set has the same kinds.
    pub fn push_labelled(
        &mut self,
        num_nodes: usize,
        edges: &[(u32, u32)],
        node_labels: Option<&[i64]>,
        edge_labels: Option<&[i64]>,
        job: &Job,
    ) -> Result<Dropped> {
        work::reserve(&mut self.node_starts, 1)?;
        work::reserve(&mut self.arc_starts, num_nodes)?;
        work::reserve(&mut self.neighbors, 2 * edges.len() + GROUP)?;
        // The dispatch brings the instructions that count and find bits.
        let by_bits = with_simd!(_simd => match num_nodes {
            _ if edge_labels.is_some() => None,
            0..=64 => self.push_bit_rows::<64, 1>(num_nodes, edges),
            65..=128 => self.push_bit_rows::<128, 2>(num_nodes, edges),
            129..=256 => self.push_bit_rows::<256, 4>(num_nodes, edges),
            _ => None,
        });
        let dropped = match by_bits {
            Some(dropped) => dropped,
            None => self.push_sorted_rows(num_nodes, edges, edge_labels, job)?,
        };
        self.node_starts.push(self.arc_starts.len() as i64 - 1);
        if let Some(labels) = node_labels {
            let kept = self.node_labels.get_or_insert_default();
            work::extend(kept, labels.iter().copied())?;
        }
        Ok(dropped)
    }

    /// Sorts through an adjacency matrix of bits. It can't count repeats, so it declines them.
    #[inline(always)]
    fn push_bit_rows<const NODES: usize, const WORDS: usize>(
        &mut self,
        num_nodes: usize,
        edges: &[(u32, u32)],
    ) -> Option<Dropped> {
        let mut forward = [[0u64; WORDS]; NODES];
        let mut backward = [[0u64; WORDS]; NODES];
        for &(a, b) in edges {
            let (a, b) = (a as usize % NODES, b as usize % NODES);
            forward[a][b / 64] |= 1 << (b % 64);
            backward[b][a / 64] |= 1 << (a % 64);
        }
        let mut distinct = 0;
        for word in forward[..num_nodes].as_flattened() {
            distinct += word.count_ones() as usize;
        }
        if distinct != edges.len() {
            return None;
        }
        let mut dropped = Dropped::default();
        let mut end = self.neighbors.len();
        self.neighbors.resize(end + 2 * edges.len() + GROUP, 0);
        for node in 0..num_nodes {
            let own = 1 << (node % 64);
            dropped.self_loops += u64::from(forward[node][node / 64] & own != 0);
            forward[node][node / 64] &= !own;
            backward[node][node / 64] &= !own;
            for word in 0..WORDS {
                let mut bits = forward[node][word] | backward[node][word];
                let mut next = end;
                end += bits.count_ones() as usize;
                while next < end {
                    for neighbor in &mut self.neighbors[next..next + GROUP] {
                        *neighbor = 64 * word as u32 + bits.trailing_zeros();
                        bits &= bits.wrapping_sub(1);
                    }
                    next += GROUP;
                }
            }
            self.arc_starts.push(end as i64);
        }
        self.neighbors.truncate(end);
        Some(dropped)
    }

    /// Deals the arcs out to their nodes, then sorts each node's arcs and merges equal ones.
    fn push_sorted_rows(
        &mut self,
        num_nodes: usize,
        edges: &[(u32, u32)],
        labels: Option<&[i64]>,
        job: &Job,
    ) -> Result<Dropped> {
        // An arc is packed as its far end, the position of its edge, and a bit for "reversed".
        const FAR_END: u32 = 38;
        let position = |arc: u64| (arc & ((1 << FAR_END) - 1)) as usize >> 1;
        let proper = || edges.iter().enumerate().filter(|(_, (a, b))| a != b);

        let mut cursors: Vec<usize> = work::zeroed(num_nodes)?;
        for (_, &(a, b)) in proper() {
            job.check()?;
            cursors[a as usize] += 1;
            cursors[b as usize] += 1;
        }
        let mut total = 0;
        for cursor in &mut cursors {
            total += std::mem::replace(cursor, total);
        }
        let mut arcs: Vec<u64> = work::zeroed(total)?;
        for (edge, &(a, b)) in proper() {
            job.check()?;
            for (near, far, reversed) in [(a, b, 0), (b, a, 1)] {
                let cursor = &mut cursors[near as usize];
                arcs[*cursor] = u64::from(far) << FAR_END | (edge as u64) << 1 | reversed;
                *cursor += 1;
            }
        }

        let mut dropped = Dropped {
            self_loops: (edges.len() - total / 2) as u64,
            ..Dropped::default()
        };
        let mut labels = labels.map(|given| (given, self.edge_labels.get_or_insert_default()));
        if let Some((_, kept)) = &mut labels {
            work::reserve(kept, total)?;
        }
        let mut start = 0;
        for (node, end) in (0..).zip(cursors) {
            job.check()?;
            let row = &mut arcs[std::mem::replace(&mut start, end)..end];
            row.sort_unstable();
            for copies in row.chunk_by(|x, y| x >> FAR_END == y >> FAR_END) {
                let far = (copies[0] >> FAR_END) as u32;
                self.neighbors.push(far);
                if copies.len() > 1 && node < far {
                    let reversed = copies.iter().filter(|&arc| arc & 1 == 1).count();
                    dropped.repeated_edges += reversed.max(copies.len() - reversed) as u64 - 1;
                }
                if let Some((given, kept)) = &mut labels {
                    let label = given[position(copies[0])];
                    kept.push(label);
                    if copies[1..].iter().any(|&arc| given[position(arc)] != label) {
                        dropped.label_clash.get_or_insert((node, far));
                    }
                }
            }
            self.arc_starts.push(self.neighbors.len() as i64);
        }
        Ok(dropped)
    }

    /// Copies a run of graphs from another set.
    pub fn extend(&mut self, source: GraphSet, graphs: Range<usize>) -> Result<()> {
        let span =
            |starts: &[i64], of: &Range<usize>| starts[of.start] as usize..starts[of.end] as usize;
        let nodes = span(source.node_starts, &graphs);
        let arcs = span(source.arc_starts, &nodes);
        let shift = self.arc_starts.len() as i64 - 1 - nodes.start as i64;
        let node_ends = &source.node_starts[graphs.start + 1..graphs.end + 1];
        work::extend(
            &mut self.node_starts,
            node_ends.iter().map(|end| end + shift),
        )?;
        let shift = self.neighbors.len() as i64 - arcs.start as i64;
        let arc_ends = &source.arc_starts[nodes.start + 1..nodes.end + 1];
        work::extend(&mut self.arc_starts, arc_ends.iter().map(|end| end + shift))?;
        work::extend(
            &mut self.neighbors,
            source.neighbors[arcs.clone()].iter().copied(),
        )?;
        if let Some(labels) = source.node_labels {
            let kept = self.node_labels.get_or_insert_default();
            work::extend(kept, labels[nodes].iter().copied())?;
        }
        if let Some(labels) = source.edge_labels {
            let kept = self.edge_labels.get_or_insert_default();
            work::extend(kept, labels[arcs].iter().copied())?;
        }
        Ok(())
    }

    /// Copies the graphs at `indices`, in that order.
    pub fn take(source: GraphSet, indices: &[i64], job: &Job) -> Result<Self> {
        let mut chosen = Self::new(source.label_kinds());
        for index in indices.iter().map(|&index| index as usize) {
            job.check()?;
            chosen.extend(source, index..index + 1)?;
        }
        Ok(chosen)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::prelude::*;

    use super::*;

    fn edge_lists() -> impl Strategy<Value = (usize, Vec<(u32, u32)>)> {
        prop_oneof![1..8u32, 60..300u32].prop_flat_map(|nodes| {
            (
                Just(nodes as usize),
                prop::collection::vec((0..nodes, 0..nodes), 0..60),
            )
        })
    }

    proptest! {
        #[test]
        fn any_list_becomes_its_simple_graph((nodes, edges) in edge_lists()) {
            let mut counts = BTreeMap::new();
            for &edge in edges.iter().filter(|(a, b)| a != b) {
                *counts.entry(edge).or_insert(0u64) += 1;
            }
            let pairs: BTreeSet<_> = counts.keys().map(|&(a, b)| (a.min(b), a.max(b))).collect();
            let most = |&(a, b): &(u32, u32)| *counts.get(&(a, b)).max(counts.get(&(b, a))).unwrap();

            let mut buffer = GraphBuffer::default();
            buffer.push(2, &[(0, 1)]);
            let dropped = buffer.push(nodes, &edges);
            prop_assert_eq!(buffer.view().validate(&Job::default()), Ok(()));
            prop_assert!(buffer.view().graph(1).edges().eq(pairs.iter().copied()));
            prop_assert_eq!(dropped.repeated_edges, pairs.iter().map(|pair| most(pair) - 1).sum::<u64>());
            prop_assert_eq!(dropped.self_loops, edges.len() as u64 - counts.values().sum::<u64>());
        }
    }
}
