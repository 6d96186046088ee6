//! The figures that follow from the degrees. Whole numbers are summed exactly, so that a regular
//! graph gives 0 / 0 and not a rounding error.

use crate::graph::Graph;

#[derive(Default)]
pub struct Degrees {
    /// The number of nodes of each degree, up to the greatest.
    counts: Vec<u32>,
}

impl Degrees {
    pub fn load(&mut self, graph: Graph) {
        let degrees = (0..graph.num_nodes()).map(|node| graph.degree(node));
        self.counts.clear();
        self.counts
            .resize(degrees.clone().max().unwrap_or(0) + 1, 0);
        degrees.for_each(|degree| self.counts[degree] += 1);
    }

    /// Each degree that occurs, ascending, with its number of nodes.
    fn occurring(&self) -> impl Iterator<Item = (i64, i64)> {
        let counts = self.counts.iter().map(|&count| i64::from(count));
        (0..).zip(counts).filter(|&(_, count)| count > 0)
    }

    /// The sum of `term(degree)` over the nodes.
    fn sum(&self, term: impl Fn(i128) -> i128) -> i128 {
        let of_all = |(degree, count)| i128::from(count) * term(i128::from(degree));
        self.occurring().map(of_all).sum()
    }

    /// The same for real numbers, over the nodes that have an edge.
    fn real_sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        let joined = self.occurring().filter(|&(degree, _)| degree > 0);
        let of_all = |(degree, count)| count as f64 * term(degree as f64);
        joined.map(of_all).sum()
    }

    pub fn least(&self) -> i64 {
        self.occurring().next().map_or(0, |(degree, _)| degree)
    }

    pub fn greatest(&self) -> usize {
        self.counts.len() - 1
    }

    pub fn wedges(&self) -> i128 {
        self.sum(|d| d * (d - 1)) / 2
    }

    pub fn claws(&self) -> i128 {
        self.sum(|d| d * (d - 1) * (d - 2)) / 6
    }

    /// The continuous maximum-likelihood fit, from the least degree or from 1.
    pub fn power_law_exponent(&self) -> f64 {
        let least = self.least().max(1) as f64;
        let logs = self.real_sum(|d| (d / least).ln());
        match logs > 0.0 {
            true => 1.0 + self.real_sum(|_| 1.0) / logs,
            false => f64::NAN,
        }
    }

    pub fn gini(&self) -> f64 {
        let (nodes, arcs) = (self.sum(|_| 1), self.sum(|d| d));
        let (mut below, mut twice_ranked) = (0, 0);
        for (degree, count) in self.occurring() {
            twice_ranked += i128::from(degree) * i128::from(count * (2 * below + count + 1));
            below += count;
        }
        (twice_ranked - (nodes + 1) * arcs) as f64 / (nodes * arcs) as f64
    }

    pub fn edge_entropy(&self) -> f64 {
        let (nodes, arcs) = (self.sum(|_| 1) as f64, self.sum(|d| d) as f64);
        self.real_sum(|d| d * (arcs / d).ln()) / (arcs * nodes.ln())
    }

    /// `walks` is the sum over edges of (one end's degree − 1) × (the other's − 1).
    pub fn assortativity(&self, walks: u128) -> f64 {
        let (arcs, squares) = (self.sum(|d| d), self.sum(|d| d * d));
        let products = 2 * (walks as i128 + squares) - arcs;
        let covariance = arcs * products - squares * squares;
        let variance = arcs * self.sum(|d| d * d * d) - squares * squares;
        covariance as f64 / variance as f64
    }
}
