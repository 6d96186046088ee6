//! Counts of each graph's simplest parts, which name candidates where the index cannot.
//!
//! A few edits change nearly every colour of a small graph, but move these counts only a little.

use super::profile::{Coloured, hash_label, join};
use super::shortlist::Shortlist;
use crate::with_simd;

const WIDTH: usize = 128;
/// The first counts are of the nodes whose degree is above 0, above 1, and so on.
const DEGREES: usize = 32;
/// How many graphs, the nearest in size, a query is compared with.
const COMPARED: usize = 4096;

/// Counts wrap around, which keeps the small differences between large graphs.
#[derive(Clone, Copy)]
pub struct Outline {
    size: usize,
    counts: [u8; WIDTH],
}

impl Outline {
    pub fn of(coloured: &Coloured) -> Self {
        let graph = coloured.graph();
        let mut counts = [0u8; WIDTH];
        let mut count = |hash: u32, weight| {
            let count = &mut counts[DEGREES + hash as usize % (WIDTH - DEGREES)];
            *count = count.wrapping_add(weight);
        };
        let mut degrees = [0usize; DEGREES + 1];
        for node in 0..graph.num_nodes() {
            let label = hash_label(graph.node_labels(), node);
            degrees[graph.degree(node).min(DEGREES)] += 1;
            count(label, 2);
            count(coloured.colours[node][0], 1);
            if graph.node_labels().or(graph.edge_labels(node)).is_none() {
                continue;
            }
            // Each edge comes twice, with its own label and those of its ends.
            for (arc, &far) in graph.neighbors(node).iter().enumerate() {
                let ends = label.wrapping_add(hash_label(graph.node_labels(), far as usize));
                count(join(ends, hash_label(graph.edge_labels(node), arc)), 2);
            }
        }
        let mut above = 0;
        for degree in (0..DEGREES).rev() {
            above += degrees[degree + 1];
            counts[degree] = (2 * above) as u8;
        }
        let size = graph.num_nodes() + graph.num_edges();
        Self { size, counts }
    }

    #[inline(always)]
    fn distance(&self, other: &Self) -> u32 {
        let gap = |(a, b): (&u8, &u8)| u16::from((a.wrapping_sub(*b) as i8).unsigned_abs());
        let gaps: u16 = std::iter::zip(&self.counts, &other.counts).map(gap).sum();
        u32::from(gaps).saturating_add(self.size.abs_diff(other.size) as u32)
    }
}

/// The outlines of some graphs, each with its position, by size.
pub struct Outlines(Vec<(Outline, u32)>);

impl Outlines {
    pub fn new(outlines: Vec<Outline>) -> Self {
        let mut order: Vec<u32> = (0..outlines.len() as u32).collect();
        order.sort_by_key(|&graph| outlines[graph as usize].size);
        Self(
            order
                .into_iter()
                .map(|graph| (outlines[graph as usize], graph))
                .collect(),
        )
    }

    /// The `count` graphs whose outlines are nearest to `query`, nearest first, and whether the
    /// first is much nearer than the rest.
    pub fn nearest(&self, query: &Outline, count: usize) -> (Vec<u32>, bool) {
        let smaller = self.0.partition_point(|(other, _)| other.size < query.size);
        let larger = self
            .0
            .partition_point(|(other, _)| other.size <= query.size);
        let first = (smaller + larger).saturating_sub(COMPARED) / 2;
        let first = first.min(self.0.len().saturating_sub(COMPARED));
        let mut best = Shortlist::new(count);
        with_simd!(_simd => for (other, graph) in self.0[first..].iter().take(COMPARED) {
            best.offer(u32::MAX - query.distance(other), *graph);
        });
        let distance = |rank: usize| best.entries.get(rank).map(|entry| u32::MAX - entry.0);
        let stands_out = distance(0) < distance(count - 1).map(|last| last / 2);
        (best.graphs(), stands_out)
    }
}
