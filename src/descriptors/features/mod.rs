//! Descriptors that see labels or larger patterns.

pub mod gin;
pub mod labels;
pub mod nspdk;
pub mod orbits5;
pub mod weisfeiler_lehman;

use crate::error::Result;
use crate::graph::Graph;
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::work;

/// The column of a hashed feature: 63 bits of the hash, below `i64::MAX`.
#[inline]
fn column(hash: u64) -> i64 {
    ((hash >> 1) as i64).min(i64::MAX - 1)
}

/// Adds a row that holds how often each of `columns` occurs, divided by `total`.
fn push_counts(rows: &mut RowBuffer, columns: &mut [i64], total: f64, job: &Job) -> Result<()> {
    work::sort_by_key(job, columns, |&column| column)?;
    let runs = || columns.chunk_by(|a, b| a == b);
    let is_short = columns.len() <= work::CHUNK;
    rows.reserve(
        1,
        if is_short {
            columns.len()
        } else {
            runs().count()
        },
    )?;
    rows.push(runs().map(|run| (run[0], run.len() as f64 / total)));
    Ok(())
}

/// A node's label, which is 0 in a graph that has none.
#[inline]
fn node_label(graph: Graph, node: usize) -> u64 {
    graph.node_labels().map_or(0, |labels| labels[node] as u64)
}

/// A node's neighbours, each with the label of the edge to it, which is 0 in a graph that has none.
#[inline]
fn labelled_arcs(graph: Graph<'_>, node: usize) -> impl Iterator<Item = (usize, u64)> {
    let labels = graph.edge_labels(node);
    let arcs = graph.neighbors(node).iter().enumerate();
    arcs.map(move |(arc, &other)| (other as usize, labels.map_or(0, |all| all[arc] as u64)))
}
