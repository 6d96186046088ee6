//! The steps of a search in a dense graph, 64 edges at a time.

use crate::descriptors::features::labelled_arcs;
use crate::error::Result;
use crate::graph::Graph;
use crate::random::mix;
use crate::{with_simd, work};

pub struct BitRows {
    /// The hash of each edge label.
    hashes: Vec<u64>,
    /// Each node's neighbours, by the label of the edge.
    rows: Vec<u64>,
    unseen: Vec<u64>,
    /// The nodes that the search has not yet left.
    open: Vec<u64>,
}

impl BitRows {
    /// Gives `None` unless a node has more neighbours than its rows have words.
    pub fn if_dense(graph: Graph) -> Result<Option<Self>> {
        let (nodes, words) = (graph.num_nodes(), graph.num_nodes().div_ceil(64));
        let most_labels = 2 * graph.num_edges() / (nodes * (words + 8)).max(1);
        let mut labels = Vec::new();
        for (_, label) in (0..nodes).flat_map(|node| labelled_arcs(graph, node)) {
            if let Err(place) = labels.binary_search(&label) {
                if labels.len() == most_labels {
                    return Ok(None);
                }
                labels.insert(place, label);
            }
        }
        if labels.is_empty() {
            return Ok(None);
        }
        let mut rows = work::zeroed(nodes * labels.len() * words)?;
        for (node, rows) in rows.chunks_mut(labels.len() * words).enumerate() {
            for (other, label) in labelled_arcs(graph, node) {
                let row = labels.partition_point(|&each| each < label);
                rows[row * words + other / 64] |= 1 << (other % 64);
            }
        }
        Ok(Some(Self {
            hashes: labels.iter().map(|&label| mix(1, label)).collect(),
            rows,
            unseen: vec![0; words],
            open: vec![0; words],
        }))
    }

    pub fn start(&mut self, root: usize) {
        self.open.fill(u64::MAX);
        self.unseen.fill(u64::MAX);
        self.unseen[root / 64] ^= 1 << (root % 64);
    }

    /// Queues the unseen neighbours of `node`, and sums the hashes of its edges not yet counted.
    pub fn leave(&mut self, node: usize, queue: &mut Vec<u32>) -> u64 {
        self.open[node / 64] ^= 1 << (node % 64);
        let words = self.open.len();
        let rows = self.rows[node * self.hashes.len() * words..].chunks_exact(words);
        let mut sum = 0u64;
        with_simd!(_simd => for (hash, row) in self.hashes.iter().zip(rows) {
            let (mut edges, mut new) = (0, 0);
            for ((word, open), unseen) in row.iter().zip(&self.open).zip(&self.unseen) {
                edges += u64::from((word & open).count_ones());
                new |= word & unseen;
            }
            sum = sum.wrapping_add(hash.wrapping_mul(edges));
            if new != 0 {
                queue_unseen(row, &mut self.unseen, queue);
            }
        });
        sum
    }
}

#[inline(always)]
fn queue_unseen(row: &[u64], unseen: &mut [u64], queue: &mut Vec<u32>) {
    for ((word, unseen), first) in row.iter().zip(unseen).zip((0..).step_by(64)) {
        let mut new = word & *unseen;
        *unseen ^= new;
        while new != 0 {
            queue.push(first + new.trailing_zeros());
            new &= new - 1;
        }
    }
}
