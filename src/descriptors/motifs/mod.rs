//! Clustering and the orbits on up to four nodes, which share one count of the triangles.

mod bit_rows;
mod lists;
mod orbits;

use super::histogram::{Bins, push_shares};
use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::rows::RowBuffer;
use crate::runtime::Job;

/// Counts of subgraphs, induced or not, that cannot be read off the degrees.
#[derive(Debug, Default, PartialEq)]
struct Census {
    /// The triangles at each node.
    triangles: Vec<u64>,
    /// Pairs of triangles that share an edge.
    diamonds: u128,
    squares: u128,
    cliques: u128,
}

#[derive(Default)]
struct Scratch {
    census: Census,
    bits: Vec<u64>,
    lists: lists::Lists,
    counts: Vec<u32>,
}

/// One clustering histogram for each of `clustering_bins`, then the orbit means if wanted.
pub fn describe(
    graphs: GraphSet,
    clustering_bins: &[usize],
    with_orbits: bool,
    job: &Job,
) -> Result<Vec<RowBuffer>> {
    let count = clustering_bins.len() + usize::from(with_orbits);
    RowBuffer::several_of_graphs(
        graphs,
        count,
        job,
        |graph, scratch: &mut Scratch, tables| {
            let census = &mut scratch.census;
            if suits_bit_rows(graph) {
                bit_rows::count(graph, with_orbits, &mut scratch.bits, census, job)?;
            } else {
                scratch.lists.count(graph, with_orbits, census, job)?;
            }
            for (&count, rows) in clustering_bins.iter().zip(&mut *tables) {
                let bins = Bins::new(count, 0.0, 1.0);
                scratch.counts.clear();
                scratch.counts.resize(count, 0);
                for (node, &triangles) in census.triangles.iter().enumerate() {
                    let degree = graph.degree(node).max(2) as f64;
                    let coefficient = 2.0 * triangles as f64 / (degree * (degree - 1.0));
                    scratch.counts[bins.bin(coefficient)] += 1;
                }
                push_shares(rows, &scratch.counts);
            }
            if with_orbits {
                tables[count - 1].push_dense(orbits::means(graph, census));
            }
            Ok(())
        },
    )
}

/// Bit rows visit every pair of nodes, and lists about every path of two edges.
fn suits_bit_rows(graph: Graph) -> bool {
    let n = graph.num_nodes() as f64;
    let arcs = 2.0 * graph.num_edges() as f64;
    n <= 128.0 || n * n * (n / 64.0).ceil() <= 16.0 * arcs * arcs / n
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::GraphBuffer;

    proptest! {
        #[test]
        fn both_counters_agree(
            nodes in 1..300u32,
            ends in prop::collection::vec(any::<(u32, u32)>(), 0..900),
        ) {
            let edges: Vec<_> = ends.iter().map(|(a, b)| (a % nodes, b % nodes % 40)).collect();
            let mut graphs = GraphBuffer::default();
            graphs.push(nodes as usize, &edges);
            let (graph, job) = (graphs.view().graph(0), Job::default());
            let (mut by_bits, mut by_lists) = Default::default();
            bit_rows::count(graph, true, &mut Vec::new(), &mut by_bits, &job).unwrap();
            lists::Lists::default().count(graph, true, &mut by_lists, &job).unwrap();
            prop_assert_eq!(by_bits, by_lists);
        }
    }
}
