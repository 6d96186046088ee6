//! A sparse vector over the nodes.

use std::ops::AddAssign;

use crate::links::adjacency::Adjacency;

/// A sum for each node, and the nodes whose sum is not 0.
pub struct Sums<T> {
    sums: Vec<T>,
    reached: Vec<u32>,
}

impl<T: Copy + Default + PartialEq + AddAssign> Sums<T> {
    pub fn new(nodes: usize) -> Self {
        Self {
            sums: vec![T::default(); nodes],
            reached: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        for node in self.reached.drain(..) {
            self.sums[node as usize] = T::default();
        }
    }

    #[inline]
    pub fn add(&mut self, nodes: &[u32], amount: T) {
        if amount == T::default() {
            return;
        }
        // Writing every node and keeping only the new ones leaves no branch to mispredict.
        let mut length = self.reached.len();
        self.reached.resize(length + nodes.len(), 0);
        for &node in nodes {
            let sum = &mut self.sums[node as usize];
            self.reached[length] = node;
            length += usize::from(*sum == T::default());
            *sum += amount;
        }
        self.reached.truncate(length);
    }

    #[inline(always)]
    pub fn get(&self, node: u32) -> T {
        self.sums[node as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u32, T)> {
        self.reached.iter().map(|&node| (node, self.get(node)))
    }

    /// The number of arcs that leave the nodes.
    pub fn arcs(&self, graph: &Adjacency) -> usize {
        self.reached.iter().map(|&node| graph.degree(node)).sum()
    }
}
