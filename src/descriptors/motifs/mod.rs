//! Clustering and the orbits on up to four nodes, which share one count of the triangles.

mod bit_rows;
mod byte_rows;
mod lists;
mod orbits;

use super::histogram::{Bins, push_shares};
use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::rows::RowBuffer;
use crate::runtime::Job;

/// Counts of subgraphs, induced or not, that cannot be read off the degrees.
#[derive(Debug, Default, PartialEq)]
pub struct Census {
    /// The triangles at each node.
    pub triangles: Vec<u64>,
    /// Pairs of triangles that share an edge.
    diamonds: u128,
    /// Walks of three distinct edges, with a walk and its reverse as one.
    pub walks: u128,
    pub squares: u128,
    pub cliques: u128,
}

impl Census {
    /// Each node's clustering coefficient.
    pub fn clustering(&self, graph: Graph) -> impl Iterator<Item = f64> {
        self.triangles
            .iter()
            .enumerate()
            .map(move |(node, &count)| {
                let degree = graph.degree(node).max(2) as f64;
                2.0 * count as f64 / (degree * (degree - 1.0))
            })
    }
}

/// Takes one census after another, each in the way that suits its graph.
#[derive(Default)]
pub struct Counter {
    census: Census,
    bytes: byte_rows::ByteRows,
    bits: Vec<bit_rows::Block>,
    lists: lists::Lists,
}

impl Counter {
    /// Without `four_nodes`, only the triangles are counted.
    pub fn count(&mut self, graph: Graph, four_nodes: bool, job: &Job) -> Result<&Census> {
        let census = &mut self.census;
        if graph.num_nodes() <= byte_rows::MOST_NODES {
            self.bytes.count(graph, four_nodes, census);
            return Ok(census);
        }
        if suits_bit_rows(graph) {
            bit_rows::count(graph, four_nodes, &mut self.bits, census, job)?;
        } else {
            self.lists.count(graph, four_nodes, census, job)?;
        }
        Ok(census)
    }
}

#[derive(Default)]
struct Scratch {
    counter: Counter,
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
            let census = scratch.counter.count(graph, with_orbits, job)?;
            for (&count, rows) in clustering_bins.iter().zip(&mut *tables) {
                let bins = Bins::new(count, 0.0, 1.0);
                scratch.counts.clear();
                scratch.counts.resize(count, 0);
                for coefficient in census.clustering(graph) {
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
    n * n * (n / 64.0).ceil() <= 16.0 * arcs * arcs / n
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::GraphBuffer;
    use crate::random::mix;

    #[test]
    fn the_largest_counts_fit_in_bytes() {
        let n = byte_rows::MOST_NODES as u32;
        let edges: Vec<_> = (0..n).flat_map(|v| (0..v).map(move |u| (u, v))).collect();
        let mut graphs = GraphBuffer::default();
        graphs.push(n as usize, &edges);
        let mut census = Census::default();
        byte_rows::ByteRows::default().count(graphs.view().graph(0), true, &mut census);
        let quadruples = 256 * 255 * 254 * 253 / 24;
        assert_eq!(census.triangles, vec![255 * 254 / 2; 256]);
        assert_eq!(
            (census.cliques, census.squares, census.diamonds),
            (quadruples, 3 * quadruples, 6 * quadruples)
        );
    }

    fn assert_counters_agree(nodes: u32, edges: &[(u32, u32)]) {
        let mut graphs = GraphBuffer::default();
        graphs.push(nodes as usize, edges);
        let (graph, job) = (graphs.view().graph(0), Job::default());
        let (mut by_bits, mut by_lists) = Default::default();
        bit_rows::count(graph, true, &mut Vec::new(), &mut by_bits, &job).unwrap();
        let mut lists = lists::Lists::default();
        lists.count(graph, true, &mut by_lists, &job).unwrap();
        assert_eq!(by_bits, by_lists);
        bit_rows::count(graph, false, &mut Vec::new(), &mut by_bits, &job).unwrap();
        assert_eq!(by_bits.triangles, by_lists.triangles);
        if graph.num_nodes() <= byte_rows::MOST_NODES {
            let mut by_bytes = Census::default();
            byte_rows::ByteRows::default().count(graph, true, &mut by_bytes);
            assert_eq!(by_bytes, by_lists);
        }
    }

    fn random_edges(nodes: u32, percent: u64, seed: u64) -> Vec<(u32, u32)> {
        let pairs = (0..nodes).flat_map(|v| (0..v).map(move |u| (u, v)));
        let lot = |&(u, v): &(u32, u32)| mix(mix(seed, u.into()), v.into()) % 100;
        pairs.filter(|pair| lot(pair) < percent).collect()
    }

    #[test]
    fn the_counters_agree_across_blocks() {
        for (nodes, percent) in [(257, 60), (512, 10), (600, 20)] {
            assert_counters_agree(nodes, &random_edges(nodes, percent, 0));
        }
    }

    proptest! {
        #[test]
        fn the_counters_agree(
            nodes in 1..300u32,
            ends in prop::collection::vec(any::<(u32, u32)>(), 0..900),
        ) {
            let edges: Vec<_> = ends.iter().map(|(a, b)| (a % nodes, b % nodes % 40)).collect();
            assert_counters_agree(nodes, &edges);
        }

        #[test]
        fn the_counters_agree_at_any_density(nodes in 1..70u32, percent in 0..=100u64, seed: u64) {
            assert_counters_agree(nodes, &random_edges(nodes, percent, seed));
        }
    }
}
