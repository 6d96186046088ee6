//! Weisfeiler-Lehman subtree counts (Shervashidze et al., JMLR 2011).
//!
//! A colour is a hash of what it stands for, so graphs need no shared dictionary. A multiset is
//! hashed as the sum of its members' hashes, which needs no sorting.

use super::{column, labelled_arcs, node_label, push_counts};
use crate::error::Result;
use crate::graph::GraphSet;
use crate::memory;
use crate::random::mix;
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::work;

#[derive(Default)]
struct Scratch {
    colours: Vec<u64>,
    refined: Vec<u64>,
    columns: Vec<i64>,
}

/// How many nodes have each colour, at the start and after each of `iterations` refinements.
pub fn describe(
    graphs: GraphSet,
    iterations: usize,
    use_edge_labels: bool,
    job: &Job,
) -> Result<RowBuffer> {
    let edge_labels = graphs.edge_labels.filter(|_| use_edge_labels);
    let graphs = GraphSet {
        edge_labels,
        ..graphs
    };
    RowBuffer::of_graphs(graphs, job, |graph, scratch: &mut Scratch, rows| {
        let Scratch {
            colours,
            refined,
            columns,
        } = scratch;
        let nodes = 0..graph.num_nodes();
        let _room = memory::claim((16 + 8 * (iterations + 1)) * nodes.len())?;
        colours.clear();
        colours.extend(nodes.clone().map(|node| mix(0, node_label(graph, node))));
        columns.clear();
        work::reserve(columns, (iterations + 1) * nodes.len())?;
        columns.extend(colours.iter().copied().map(column));
        for _ in 0..iterations {
            job.check()?;
            refined.clear();
            refined.extend(nodes.clone().map(|node| {
                let around = labelled_arcs(graph, node)
                    .map(|(other, label)| mix(colours[other], label))
                    .fold(1, u64::wrapping_add);
                mix(mix(1, colours[node]), around)
            }));
            std::mem::swap(colours, refined);
            columns.extend(colours.iter().copied().map(column));
        }
        push_counts(rows, columns, 1.0, job)
    })
}
