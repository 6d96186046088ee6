//! Stochastic block models, fitted by minimum description length, and the test of their densities.

mod densities;
mod model;
mod moves;
mod search;
mod tables;

use super::canonical::{canonical_order, places};
use crate::error::Result;
use crate::graph::{Graph, GraphBuffer, GraphSet};
use crate::memory;
use crate::runtime::Job;
use crate::{random, refuse};
pub use densities::Densities;
use tables::Tables;

/// The limits of a fit, which bound its tables at 256 MB.
const MAX_NODES: usize = 1_000;
const MAX_NODES_TIMES_EDGES: usize = 1 << 24;

#[derive(Default)]
pub struct Fit {
    /// Each node's block. Blocks are numbered in the order of their first nodes.
    pub blocks: Vec<u32>,
    pub sizes: Vec<usize>,
    /// In nats.
    pub description_length: f64,
    /// The mean over the block matrix of the tail probability of each density's statistic.
    pub tail_probability: f64,
}

/// Fits each graph whose number of nodes is `wanted`; the others get a fit with no blocks.
pub fn fit_all(
    graphs: GraphSet,
    wanted: impl Fn(usize) -> bool + Sync,
    densities: Densities,
    seed: u64,
    job: &Job,
) -> Result<Vec<Fit>> {
    let wanted = |graph: Graph| graph.num_nodes() > 0 && wanted(graph.num_nodes());
    let mut most_arcs = Vec::new();
    for index in (0..graphs.len()).filter(|&index| wanted(graphs.graph(index))) {
        let graph = graphs.graph(index);
        let (nodes, edges) = (graph.num_nodes(), graph.num_edges());
        if nodes > MAX_NODES || nodes * edges > MAX_NODES_TIMES_EDGES {
            refuse!(
                "graph {index} has {nodes} nodes and {edges} edges, but a block model can be fitted \
                 only up to {MAX_NODES} nodes and up to {MAX_NODES_TIMES_EDGES} for nodes times \
                 edges; leave it out"
            );
        }
        most_arcs.resize(most_arcs.len().max(nodes + 1), 0);
        most_arcs[nodes] = most_arcs[nodes].max(2 * edges);
    }
    let longest = most_arcs.iter().max().unwrap_or(&0);
    memory::check(8 * longest * most_arcs.len())?;
    let tables = Tables::new(most_arcs);
    super::map_graphs(graphs, job, |graph| match wanted(graph) {
        true => fit(graph, &tables, densities, seed, job),
        false => Ok(Fit::default()),
    })
}

fn fit(graph: Graph, tables: &Tables, densities: Densities, seed: u64, job: &Job) -> Result<Fit> {
    // With one stream for all graphs, and the nodes in canonical order, the result depends on
    // nothing but the seed and the isomorphism class.
    let places = places(&canonical_order(graph, false, job)?);
    let renumber = |(a, b): (u32, u32)| (places[a as usize], places[b as usize]);
    let mut canonical = GraphBuffer::default();
    let edges = Vec::from_iter(graph.edges().map(renumber));
    canonical.push_labelled(places.len(), &edges, None, None, job)?;
    let graph = canonical.view().graph(0);
    let model = search::minimise(graph, tables, random::stream(seed, 0), job)?;

    let mut seen = Vec::new();
    let mut number = |&place: &u32| {
        let block = model.block_of(place as usize);
        let known = seen.iter().position(|&other| other == block);
        known.unwrap_or_else(|| {
            seen.push(block);
            seen.len() - 1
        }) as u32
    };
    Ok(Fit {
        blocks: places.iter().map(&mut number).collect(),
        sizes: seen.iter().map(|&block| model.size(block)).collect(),
        description_length: model.description_length(),
        tail_probability: densities::tail_probability(&model, densities),
    })
}
