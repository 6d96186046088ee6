//! The census of a small graph, from the square of its adjacency matrix as bytes.
//!
//! Every loop runs over all edges at once. A loop for each node would end unpredictably, and on
//! sparse graphs that costs more than the counting.

use super::{Census, orbits};
use crate::graph::Graph;
use crate::with_simd;

/// The most nodes for which a count of common neighbours fits in a byte.
pub const MOST_NODES: usize = 256;

#[derive(Default)]
pub struct ByteRows {
    edges: Vec<(u32, u32)>,
    bytes: Vec<u8>,
}

impl ByteRows {
    pub fn count(&mut self, graph: Graph, four_nodes: bool, census: &mut Census) {
        graph.list_edges(&mut self.edges);
        // With a constant length, adding two rows takes a few vector instructions and no loop.
        with_simd!(_simd => match graph.num_nodes() {
            0..=32 => self.count_with::<32, 1>(graph, four_nodes, census),
            33..=64 => self.count_with::<64, 1>(graph, four_nodes, census),
            65..=128 => self.count_with::<128, 2>(graph, four_nodes, census),
            _ => self.count_with::<MOST_NODES, 4>(graph, four_nodes, census),
        });
    }

    #[inline(always)]
    fn count_with<const WIDTH: usize, const WORDS: usize>(
        &mut self,
        graph: Graph,
        four_nodes: bool,
        census: &mut Census,
    ) {
        let n = graph.num_nodes();
        self.bytes.clear();
        self.bytes.resize(2 * n * WIDTH, 0);
        let (adjacent, shared) = self.bytes.as_chunks_mut::<WIDTH>().0.split_at_mut(n);
        let edges = || self.edges.iter().map(|&(u, v)| (u as usize, v as usize));
        for (u, v) in edges() {
            (adjacent[u][v], adjacent[v][u]) = (1, 1);
        }
        for (u, v) in edges() {
            add_row(&mut shared[u], &adjacent[v]);
            add_row(&mut shared[v], &adjacent[u]);
        }
        census.triangles.clear();
        for (adjacent, shared) in adjacent.iter().zip(&*shared) {
            census.triangles.push(u64::from(dot(adjacent, shared) / 2));
        }
        if !four_nodes {
            return;
        }
        let pairs = |count: u64| count * count.saturating_sub(1) / 2;
        let (mut diamonds, mut walks) = (0, 0);
        for (u, v) in edges() {
            diamonds += pairs(u64::from(shared[u][v]));
            walks += (graph.degree(u) - 1) * (graph.degree(v) - 1);
        }
        for (u, row) in shared.iter_mut().enumerate() {
            row[u] = 0;
        }
        let mut path_pairs = 0;
        for row in &*shared {
            let mut in_row = 0;
            for &paths in row {
                in_row += u32::from(u16::from(paths) * u16::from(paths) - u16::from(paths));
            }
            path_pairs += u64::from(in_row);
        }
        // Ordered pairs of paths were counted, from all four corners of a square.
        census.squares = u128::from(path_pairs / 8);
        (census.diamonds, census.walks) = (u128::from(diamonds), walks as u128);
        if orbits::is_dense(graph) {
            self.edges.clear();
            for (v, row) in adjacent.iter().enumerate() {
                let strangers = (0..v).filter(|&u| row[u] == 0);
                self.edges.extend(strangers.map(|u| (u as u32, v as u32)));
            }
        }
        let found = cliques::<WIDTH, WORDS>(&mut self.edges);
        orbits::set_cliques(graph, census, found.into());
    }
}

#[inline(always)]
fn add_row<const WIDTH: usize>(sums: &mut [u8; WIDTH], row: &[u8; WIDTH]) {
    let mut added = *sums;
    for (sum, entry) in added.iter_mut().zip(row) {
        *sum = sum.wrapping_add(*entry);
    }
    *sums = added;
}

#[inline(always)]
fn dot<const WIDTH: usize>(flags: &[u8; WIDTH], counts: &[u8; WIDTH]) -> u32 {
    let mut sum = 0;
    for (flag, count) in flags.iter().zip(counts) {
        sum += u32::from(flag.wrapping_neg() & count);
    }
    sum
}

/// The 4-cliques, each found from the edge between its two highest nodes. It reorders `edges`.
#[inline(always)]
fn cliques<const WIDTH: usize, const WORDS: usize>(edges: &mut [(u32, u32)]) -> u64 {
    let mut lower = [[0u64; WORDS]; WIDTH];
    for &(u, v) in &*edges {
        lower[v as usize][u as usize / 64] |= 1 << (u % 64);
    }
    let both = |a: [u64; WORDS], b: [u64; WORDS]| std::array::from_fn(|word| a[word] & b[word]);
    let size = |set: [u64; WORDS]| set.iter().map(|word| word.count_ones()).sum::<u32>();
    let below = |(u, v): (u32, u32)| both(lower[u as usize], lower[v as usize]);
    let mut kept = 0;
    for index in 0..edges.len() {
        let edge = edges[index];
        edges[kept] = edge;
        kept += usize::from(size(below(edge)) >= 2);
    }
    let mut cliques = 0;
    for &edge in &edges[..kept] {
        let common: [u64; WORDS] = below(edge);
        for (word, mut left) in common.into_iter().enumerate() {
            while left != 0 {
                let w = 64 * word + left.trailing_zeros() as usize;
                cliques += u64::from(size(both(common, lower[w])));
                left &= left - 1;
            }
        }
    }
    cliques
}
