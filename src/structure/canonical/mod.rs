//! Canonical labelling: an order of the nodes in which isomorphic graphs become equal.
//!
//! Colour refinement alone settles most graphs. What it leaves is taken apart into independent
//! pieces, which settles trees, cliques and twins, and only the rest needs a search.

mod owned_graph;
mod partition;
mod pieces;
mod search;

use owned_graph::OwnedGraph;
use partition::Partition;

use crate::error::Result;
use crate::graph::Graph;
use crate::memory;
use crate::random::mix;
use crate::runtime::Job;
use crate::work;

/// The nodes of `graph` in canonical order. With `labels`, an isomorphism must keep the labels.
pub fn canonical_order(graph: Graph, labels: bool, job: &Job) -> Result<Vec<u32>> {
    let nodes = graph.num_nodes();
    // An edge with a label becomes a node.
    let per_edge = if labels { 192 } else { 32 };
    let _room = memory::claim(128 * nodes + per_edge * graph.num_edges())?;
    let (adjacency, mut partition) = if labels {
        let (adjacency, colours) = with_labels_as_colours(graph);
        (adjacency, Partition::by_colour(&colours))
    } else {
        let keys = sorted_by_surroundings(graph, job)?;
        let order = keys.iter().map(|&key| key as u32).collect();
        let differs = |place: usize| keys[place] >> 32 != keys[place - 1] >> 32;
        if (1..nodes).all(differs) {
            return Ok(order);
        }
        let mut adjacency = OwnedGraph::with_capacity(nodes, 2 * graph.num_edges());
        for node in 0..nodes {
            adjacency.push_node(graph.neighbors(node).iter().copied());
        }
        (adjacency, Partition::new(order, differs))
    };
    partition.queue_all();
    partition.refine(&adjacency, job, |_| true)?;
    let mut order = search::best_order(&adjacency, partition, job)?;
    order.truncate(nodes);
    Ok(order)
}

/// Each node, below a hash of the degrees within a few steps of it, in ascending order.
///
/// This tells most nodes apart at a fraction of the cost of exact refinement, which sees to the rest.
fn sorted_by_surroundings(graph: Graph, job: &Job) -> Result<Vec<u64>> {
    let nodes = 0..graph.num_nodes();
    // One flat list, since a loop for each node would mispredict at each node's end.
    let mut arcs = Vec::with_capacity(2 * graph.num_edges());
    for node in nodes.clone() {
        arcs.extend(graph.neighbors(node).iter().map(|&far| (node as u32, far)));
    }
    let mut keys: Vec<u64> = nodes.map(|node| graph.degree(node) as u64).collect();
    let mut sent = keys.clone();
    for round in 0..2 {
        for (sent, &key) in sent.iter_mut().zip(&keys) {
            *sent = mix(round, key);
        }
        for &(near, far) in &arcs {
            job.check()?;
            keys[far as usize] = keys[far as usize].wrapping_add(sent[near as usize]);
        }
    }
    for (node, key) in (0..).zip(&mut keys) {
        *key = *key << 32 | node;
    }
    work::sort_by_key(job, &mut keys, |&key| key)?;
    Ok(keys)
}

/// Puts a coloured node in the middle of each edge that lacks the commonest label.
///
/// The colours of these nodes sort after those of the graph's own.
fn with_labels_as_colours(graph: Graph) -> (OwnedGraph, Vec<(bool, i64)>) {
    let nodes = graph.num_nodes();
    let labels_at = |node| graph.edge_labels(node).unwrap_or_default();
    let mut labels: Vec<i64> = (0..nodes).flat_map(labels_at).copied().collect();
    labels.sort_unstable();
    let commonest = labels.chunk_by(i64::eq).max_by_key(|run| run.len());

    let own_colour = |node| (false, graph.node_labels().map_or(0, |labels| labels[node]));
    let mut colours: Vec<_> = (0..nodes).map(own_colour).collect();
    let mut edges = Vec::with_capacity(2 * graph.num_edges());
    for low in 0..nodes as u32 {
        let arcs = graph.neighbors(low as usize).iter().enumerate();
        for (arc, &high) in arcs.filter(|(_, high)| **high > low) {
            match labels_at(low as usize).get(arc) {
                Some(&label) if commonest.is_some_and(|run| run[0] != label) => {
                    let middle = colours.len() as u32;
                    colours.push((true, label));
                    edges.extend([(low, middle), (high, middle)]);
                }
                _ => edges.push((low, high)),
            }
        }
    }
    (OwnedGraph::from_edges(colours.len(), &edges), colours)
}

/// The place of each node in `order`.
pub fn places(order: &[u32]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    for (place, &node) in order.iter().enumerate() {
        places[node as usize] = place as u32;
    }
    places
}
