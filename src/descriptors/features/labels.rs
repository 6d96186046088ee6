//! Histograms of node labels and of edge labels. A label is its own column.

use super::push_counts;
use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::refuse;
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::work;

/// The share of each graph's nodes that has each label.
pub fn of_nodes(graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
    histograms(graphs, job, |graph, labels| {
        work::extend(
            labels,
            graph.node_labels().unwrap_or_default().iter().copied(),
        )
    })
}

/// The share of each graph's edges that has each label.
pub fn of_edges(graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
    // Both arcs of every edge are counted, which leaves the shares as they are.
    histograms(graphs, job, |graph, labels| {
        for node in 0..graph.num_nodes() {
            work::extend(
                labels,
                graph.edge_labels(node).unwrap_or_default().iter().copied(),
            )?;
        }
        Ok(())
    })
}

fn histograms(
    graphs: GraphSet,
    job: &Job,
    gather: impl Fn(Graph, &mut Vec<i64>) -> Result<()> + Sync,
) -> Result<RowBuffer> {
    RowBuffer::of_graphs(graphs, job, |graph, labels: &mut Vec<i64>, rows| {
        labels.clear();
        gather(graph, labels)?;
        let total = labels.len() as f64;
        if labels.contains(&i64::MAX) {
            refuse!("the label 2**63 - 1 is past the last column: use smaller labels");
        }
        push_counts(rows, labels, total, job)
    })
}
