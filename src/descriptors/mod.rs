//! Descriptors: each turns a graph into one row of numbers.

pub mod degree;
mod dense_spectrum;
pub mod features;
pub mod histogram;
pub mod motifs;
mod ranked;
pub mod sparse_spectrum;
pub mod spectrum;

use crate::error::Result;
use crate::graph::GraphSet;
use crate::refuse;
use crate::rows::RowBuffer;
use crate::runtime::Job;

/// The descriptors that have no settings and share no work, and so need no binding of their own.
pub fn by_name(name: &str) -> Result<fn(GraphSet, &Job) -> Result<RowBuffer>> {
    Ok(match name {
        "degree" => degree::describe,
        "node_labels" => features::labels::of_nodes,
        "edge_labels" => features::labels::of_edges,
        "orbit5" => features::orbits5::describe,
        _ => refuse!("unknown descriptor {name}"),
    })
}
