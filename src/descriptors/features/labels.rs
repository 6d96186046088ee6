//! Histograms of node labels and of edge labels. A label is its own column.

use super::tally;
use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::refuse;
use crate::rows::RowBuffer;
use crate::runtime::Job;

/// The share of each graph's nodes that has each label.
pub fn of_nodes(graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
    histograms(graphs, job, |graph, labels| {
        labels.extend(graph.node_labels().unwrap_or_default());
    })
}

/// The share of each graph's edges that has each label.
pub fn of_edges(graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
    // Both arcs of every edge are counted, which leaves the shares as they are.
    histograms(graphs, job, |graph, labels| {
        for node in 0..graph.num_nodes() {
            labels.extend(graph.edge_labels(node).unwrap_or_default());
        }
    })
}

fn histograms(
    graphs: GraphSet,
    job: &Job,
    gather: impl Fn(Graph, &mut Vec<i64>) + Sync,
) -> Result<RowBuffer> {
    RowBuffer::of_graphs(graphs, job, |graph, labels: &mut Vec<i64>, rows| {
        labels.clear();
        gather(graph, labels);
        let total = labels.len() as f64;
        if labels.contains(&i64::MAX) {
            refuse!("the label 2**63 - 1 is past the last column: use smaller labels");
        }
        rows.push(tally(labels).map(|(label, count)| (label, count / total)));
        Ok(())
    })
}
