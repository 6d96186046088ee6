//! Orbit means from subgraph counts.
//!
//! Summed over all nodes, an orbit's count is its graphlet's count times the nodes in that orbit.
//! Graphlets are induced, so copies inside denser graphlets are subtracted, densest first.

use super::Census;
use crate::graph::Graph;

/// The walks of three distinct edges, each found from its middle edge.
pub fn walks(graph: Graph) -> u128 {
    let onward = |node: u32| graph.degree(node as usize) as u64 - 1;
    let through = |(u, v)| u128::from(onward(u) * onward(v));
    graph.edges().map(through).sum()
}

/// The means of orbits 0 to 14, in the numbering of Pržulj (2007).
pub fn means(graph: Graph, census: &Census) -> [f64; 15] {
    let (mut wedges, mut stars, mut corners, mut tails) = (0, 0, 0, 0);
    for (node, &triangles) in census.triangles.iter().enumerate() {
        let degree = graph.degree(node) as u64;
        let (one_less, two_less) = (degree.saturating_sub(1), degree.saturating_sub(2));
        wedges += u128::from(degree * one_less);
        stars += u128::from(degree * one_less) * u128::from(two_less);
        corners += u128::from(triangles);
        tails += u128::from(triangles) * u128::from(two_less);
    }
    let edge = graph.num_edges() as u128;
    let triangle = corners / 3;
    let wedge = wedges / 2 - 3 * triangle;
    let clique = census.cliques;
    let diamond = census.diamonds - 6 * clique;
    let square = census.squares - diamond - 3 * clique;
    let paw = tails - 4 * diamond - 12 * clique;
    let star = stars / 6 - paw - 2 * diamond - 4 * clique;
    let path = census.walks - 3 * triangle - 4 * square - 2 * paw - 6 * diamond - 12 * clique;
    let totals = [
        2 * edge,
        2 * wedge,
        wedge,
        3 * triangle,
        2 * path,
        2 * path,
        3 * star,
        star,
        4 * square,
        paw,
        2 * paw,
        paw,
        2 * diamond,
        2 * diamond,
        4 * clique,
    ];
    totals.map(|total| total as f64 / graph.num_nodes().max(1) as f64)
}
