//! A partition into blocks, with its description length under the microcanonical degree-corrected
//! model of Peixoto, Phys. Rev. E 95, 012317 (2017).
//!
//! The published validity test fits a *directed* graph that has both arcs of every edge, which
//! doubles the evidence for any structure, so this is the directed model. With N nodes of degrees
//! k, A arcs, B blocks, e(r, s) arcs from block r to block s, e(r) arcs out of the n(r) nodes of
//! block r, η(r, k) of which have degree k, and q(m, n) partitions of m into at most n parts:
//!
//! ```text
//! Σ = 2 Σ ln e(r)! - Σ ln e(r, s)! - 2 Σ ln k!            the arcs
//!   + 2 Σ (ln q(e(r), n(r)) + ln n(r)! - Σ ln η(r, k)!)   the in-degrees and the out-degrees
//!   + ln N! - Σ ln n(r)! + ln C(N - 1, B - 1) + ln N      the partition
//!   + ln C(B² + A - 1, A)                                 the block matrix
//! ```

use std::cell::Cell;

use super::tables::{Tables, ln_binomial};
use crate::graph::Graph;

const REMEMBERED_BLOCKS: usize = 4096;

#[derive(Clone, Copy, Default)]
struct Block {
    size: usize,
    arcs: usize,
    /// The terms of Σ that depend on these two alone.
    length: f64,
}

pub struct Model<'a> {
    graph: Graph<'a>,
    tables: &'a Tables,
    block_of: Vec<usize>,
    /// One for each block that can exist; `occupied` lists those that have nodes.
    slots: Vec<Block>,
    occupied: Vec<usize>,
    /// Blocks seen lately, by a hash of their size and arcs, since each takes a logarithm.
    remembered: Vec<Cell<Block>>,
    /// e(r, s) and η(r, k), by rows.
    matrix: Vec<u32>,
    degree_counts: Vec<u32>,
    degrees: usize,
    /// The terms of Σ that depend on B alone.
    length_by_count: Vec<f64>,
    constant_length: f64,
    /// The neighbours in each block of the node last looked at, and the blocks that have any.
    links: Vec<usize>,
    linked: Vec<usize>,
}

impl<'a> Model<'a> {
    /// All nodes in block 0, with room for `capacity` blocks.
    pub fn new(graph: Graph<'a>, tables: &'a Tables, capacity: usize) -> Self {
        let (nodes, arcs) = (graph.num_nodes(), 2 * graph.num_edges());
        let each_degree = (0..nodes).map(|node| graph.degree(node));
        let degrees = each_degree.clone().max().unwrap_or(0) + 1;
        let by_count = |count: usize| {
            let count = count.clamp(1, nodes);
            ln_binomial(nodes - 1, count - 1) + ln_binomial(count * count + arcs - 1, arcs)
        };
        let orders: f64 = each_degree.map(|k| tables.ln_factorial(k)).sum();
        let mut model = Self {
            graph,
            tables,
            block_of: vec![0; nodes],
            slots: vec![Block::default(); capacity],
            occupied: Vec::new(),
            remembered: vec![Cell::default(); REMEMBERED_BLOCKS],
            matrix: vec![0; capacity * capacity],
            degree_counts: vec![0; capacity * degrees],
            degrees,
            length_by_count: (0..=capacity).map(by_count).collect(),
            constant_length: tables.ln_factorial(nodes) + tables.ln(nodes) - 2.0 * orders,
            links: vec![0; capacity],
            linked: Vec::new(),
        };
        model.assign(&vec![0; nodes]);
        model
    }

    /// Replaces the whole partition.
    pub fn assign(&mut self, block_of: &[usize]) {
        self.block_of.copy_from_slice(block_of);
        self.slots.fill(Block::default());
        self.matrix.fill(0);
        self.degree_counts.fill(0);
        let capacity = self.slots.len();
        for (node, &r) in block_of.iter().enumerate() {
            let neighbors = self.graph.neighbors(node);
            self.slots[r].size += 1;
            self.slots[r].arcs += neighbors.len();
            self.degree_counts[r * self.degrees + neighbors.len()] += 1;
            for &neighbor in neighbors {
                self.matrix[r * capacity + block_of[neighbor as usize]] += 1;
            }
        }
        self.occupied = (0..capacity).filter(|&r| self.size(r) > 0).collect();
        for &r in &self.occupied {
            self.slots[r] = self.block(self.slots[r].size, self.slots[r].arcs);
        }
    }

    pub fn partition(&self) -> &[usize] {
        &self.block_of
    }

    #[inline]
    pub fn block_of(&self, node: usize) -> usize {
        self.block_of[node]
    }

    /// The blocks that have nodes.
    pub fn blocks(&self) -> &[usize] {
        &self.occupied
    }

    pub fn empty_block(&self) -> Option<usize> {
        self.slots.iter().position(|block| block.size == 0)
    }

    #[inline]
    pub fn size(&self, block: usize) -> usize {
        self.slots[block].size
    }

    #[inline]
    pub fn arcs_between(&self, r: usize, s: usize) -> usize {
        self.matrix[r * self.slots.len() + s] as usize
    }

    #[inline]
    fn degree_counts(&self, block: usize) -> &[u32] {
        &self.degree_counts[block * self.degrees..][..self.degrees]
    }

    #[inline(always)]
    fn block(&self, size: usize, arcs: usize) -> Block {
        let entry = &self.remembered[(211 * size + arcs) % REMEMBERED_BLOCKS];
        if (entry.get().size, entry.get().arcs) != (size, arcs) {
            let degrees = self.tables.ln_factorial(arcs) + self.tables.ln_partitions(arcs, size);
            let length = 2.0 * degrees + self.tables.ln_factorial(size);
            entry.set(Block { size, arcs, length });
        }
        entry.get()
    }

    pub fn description_length(&self) -> f64 {
        let ln_factorial = |n| self.tables.ln_factorial(n);
        let mut length = self.constant_length + self.length_by_count[self.occupied.len()];
        for &r in &self.occupied {
            let arcs = self.occupied.iter().map(|&s| self.arcs_between(r, s));
            let counts = self.degree_counts(r).iter().map(|&count| count as usize);
            length += self.slots[r].length - arcs.map(ln_factorial).sum::<f64>();
            length -= 2.0 * counts.map(ln_factorial).sum::<f64>();
        }
        length
    }

    /// The change in Σ if blocks `r` and `s` became one.
    pub fn cost_of_merging(&self, r: usize, s: usize) -> f64 {
        let f = |n| self.tables.ln_factorial(n);
        let pooled = |a, b| f(a + b) - f(a) - f(b);
        let e = |r, s| self.arcs_between(r, s);
        let (a, b, count) = (self.slots[r], self.slots[s], self.occupied.len());
        let mut cost = self.block(a.size + b.size, a.arcs + b.arcs).length - a.length - b.length;
        cost += self.length_by_count[count - 1] - self.length_by_count[count];
        cost -= f(e(r, r) + e(s, s) + 2 * e(r, s)) - f(e(r, r)) - f(e(s, s)) - 2.0 * f(e(r, s));
        for &t in self.occupied.iter().filter(|&&t| t != r && t != s) {
            cost -= 2.0 * pooled(e(r, t), e(s, t));
        }
        let counts = std::iter::zip(self.degree_counts(r), self.degree_counts(s));
        cost - 2.0
            * counts
                .map(|(&a, &b)| pooled(a as usize, b as usize))
                .sum::<f64>()
    }

    /// Counts the neighbours of `node` in each block, and returns the blocks that have any.
    #[inline]
    pub fn look_at(&mut self, node: usize) -> &[usize] {
        for block in self.linked.drain(..) {
            self.links[block] = 0;
        }
        for &neighbor in self.graph.neighbors(node) {
            let block = self.block_of[neighbor as usize];
            if self.links[block] == 0 {
                self.linked.push(block);
            }
            self.links[block] += 1;
        }
        &self.linked
    }

    pub fn linked(&self) -> &[usize] {
        &self.linked
    }

    /// The best of `targets` for `node`, which was the last looked at, and the change in Σ.
    #[inline]
    pub fn best_move(&self, node: usize, targets: &[usize]) -> Option<(usize, f64)> {
        let r = self.block_of[node];
        if targets.iter().all(|&s| s == r) {
            return None;
        }
        let f = |n| self.tables.ln_factorial(n);
        let e = |r, s| self.arcs_between(r, s);
        let (degree, from, inside) = (self.graph.degree(node), self.slots[r], self.links[r]);
        let peers = |block| self.degree_counts(block)[degree] as usize;

        // First the node leaves its block, and then it joins another.
        let mut leaving = self.block(from.size - 1, from.arcs - degree).length - from.length;
        leaving += 2.0 * self.tables.ln(peers(r)) + f(e(r, r)) - f(e(r, r) - 2 * inside);
        for &t in self.linked.iter().filter(|&&t| t != r) {
            leaving += 2.0 * (f(e(r, t)) - f(e(r, t) - self.links[t]));
        }
        let others = self.occupied.len() - usize::from(from.size == 1);
        leaving -= self.length_by_count[self.occupied.len()];

        let mut best = (r, f64::INFINITY);
        for &s in targets.iter().filter(|&&s| s != r) {
            let to = self.slots[s];
            let mut cost = self.block(to.size + 1, to.arcs + degree).length - to.length;
            cost += self.length_by_count[others + usize::from(to.size == 0)];
            cost +=
                f(e(s, s)) - f(e(s, s) + 2 * self.links[s]) - 2.0 * self.tables.ln(peers(s) + 1);
            for &t in self.linked.iter().filter(|&&t| t != s) {
                let before = e(s, t) - if t == r { self.links[s] } else { 0 };
                cost += 2.0 * (f(before) - f(before + self.links[t]));
            }
            if cost < best.1 {
                best = (s, cost);
            }
        }
        Some((best.0, leaving + best.1))
    }

    /// Moves `node`, which was the last looked at, to another block.
    pub fn move_node(&mut self, node: usize, s: usize) {
        let r = std::mem::replace(&mut self.block_of[node], s);
        let (capacity, degree) = (self.slots.len(), self.graph.degree(node));
        for &t in &self.linked {
            let links = self.links[t] as u32;
            self.matrix[r * capacity + t] -= links;
            self.matrix[t * capacity + r] -= links;
            self.matrix[s * capacity + t] += links;
            self.matrix[t * capacity + s] += links;
        }
        self.degree_counts[r * self.degrees + degree] -= 1;
        self.degree_counts[s * self.degrees + degree] += 1;
        let (from, to) = (self.slots[r], self.slots[s]);
        self.slots[r] = self.block(from.size - 1, from.arcs - degree);
        self.slots[s] = self.block(to.size + 1, to.arcs + degree);
        if from.size == 1 {
            self.occupied.retain(|&block| block != r);
        }
        if to.size == 0 {
            self.occupied.push(s);
        }
    }

    pub fn merge(&mut self, r: usize, s: usize) {
        for node in 0..self.block_of.len() {
            if self.block_of[node] == r {
                self.look_at(node);
                self.move_node(node, s);
            }
        }
    }
}
