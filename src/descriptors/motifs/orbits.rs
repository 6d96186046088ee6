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

/// Whether the complement has fewer edges, and so its 4-cliques are counted instead.
#[inline(always)]
pub fn is_dense(graph: Graph) -> bool {
    let n = graph.num_nodes();
    n >= 16 && 4 * graph.num_edges() > n * (n - 1)
}

/// Completes a census with the 4-cliques `found` in the graph, or in a dense one's complement.
#[inline(always)]
pub fn set_cliques(graph: Graph, census: &mut Census, found: u128) {
    census.cliques = match is_dense(graph) {
        true => cliques_from_complement(graph, census, found),
        false => found,
    };
}

/// Inclusion and exclusion over the edges among four nodes, solved for the term that has all six.
fn cliques_from_complement(graph: Graph, census: &Census, independent: u128) -> u128 {
    let (n, edges) = (graph.num_nodes() as u128, graph.num_edges() as u128);
    let [wedges, stars, triangles, paws] = around_nodes(graph, census);
    let none = n * (n - 1) * (n - 2) * (n - 3) / 24;
    let one = edges * (n - 2) * (n - 3) / 2;
    let two = wedges * (n - 3) + (edges * (edges - 1) / 2 - wedges);
    let three = triangles * (n - 3) + stars + (census.walks - 3 * triangles);
    let four = census.squares + paws;
    independent + one + three + census.diamonds - (none + two + four)
}

/// The wedges, stars, triangles and paws, induced or not.
#[inline(always)]
fn around_nodes(graph: Graph, census: &Census) -> [u128; 4] {
    let (mut wedges, mut stars, mut corners, mut tails) = (0, 0, 0, 0);
    for (node, &triangles) in census.triangles.iter().enumerate() {
        let degree = graph.degree(node) as u64;
        let (one_less, two_less) = (degree.saturating_sub(1), degree.saturating_sub(2));
        wedges += u128::from(degree * one_less);
        stars += u128::from(degree * one_less) * u128::from(two_less);
        corners += u128::from(triangles);
        tails += u128::from(triangles) * u128::from(two_less);
    }
    [wedges / 2, stars / 6, corners / 3, tails]
}

/// The means of orbits 0 to 14, in the numbering of Pržulj (2007).
pub fn means(graph: Graph, census: &Census) -> [f64; 15] {
    let [wedges, stars, triangle, tails] = around_nodes(graph, census);
    let edge = graph.num_edges() as u128;
    let wedge = wedges - 3 * triangle;
    let clique = census.cliques;
    let diamond = census.diamonds - 6 * clique;
    let square = census.squares - diamond - 3 * clique;
    let paw = tails - 4 * diamond - 12 * clique;
    let star = stars - paw - 2 * diamond - 4 * clique;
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
