//! The share of nodes of each degree.

use super::histogram::push_shares;
use crate::error::Result;
use crate::graph::GraphSet;
use crate::rows::RowBuffer;
use crate::runtime::Job;

pub fn describe(graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
    RowBuffer::of_graphs(graphs, job, |graph, counts: &mut Vec<u32>, rows| {
        let degrees = (0..graph.num_nodes()).map(|node| graph.degree(node));
        counts.clear();
        counts.resize(degrees.clone().max().map_or(0, |most| most + 1), 0);
        degrees.for_each(|degree| counts[degree] += 1);
        push_shares(rows, counts);
        Ok(())
    })
}
