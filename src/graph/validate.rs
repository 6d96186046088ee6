//! Checking arrays from outside, such as a file, against everything that the core relies on.

use rayon::prelude::*;

use super::{Graph, GraphSet, check_size};
use crate::error::Result;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

impl GraphSet<'_> {
    /// Succeeds only for simple undirected graphs in the documented layout.
    pub fn validate(&self, job: &Job) -> Result<()> {
        let divides = |starts: &[i64], total: usize| {
            starts.first() == Some(&0)
                && starts.last() == Some(&(total as i64))
                && starts.is_sorted()
        };
        if !divides(self.arc_starts, self.neighbors.len())
            || !divides(self.node_starts, self.arc_starts.len() - 1)
        {
            refuse!("its offsets do not match its nodes and edges");
        }
        let fit = |labels: Option<&[i64]>, count: usize| {
            labels.is_none_or(|labels| {
                labels.len() == count && labels.iter().all(|&label| label >= 0)
            })
        };
        if !fit(self.node_labels, self.arc_starts.len() - 1)
            || !fit(self.edge_labels, self.neighbors.len())
        {
            refuse!("its labels do not match its nodes and edges");
        }
        let check = |matched: &mut Vec<u32>, index: usize| {
            let graph = self.graph(index);
            check_size(index, graph.num_nodes() as u64)?;
            if !is_simple(graph, matched, job)? {
                refuse!("graph {index} is not simple and undirected, with sorted neighbours");
            }
            Ok(())
        };
        let verdicts = (0..self.len()).into_par_iter().map_init(Vec::new, check);
        verdicts.find_first(Result::is_err).unwrap_or(Ok(()))
    }
}

/// Visits the nodes in order. Each arc upward must meet the next unmatched arc of its far end.
fn is_simple(graph: Graph, matched: &mut Vec<u32>, job: &Job) -> Result<bool> {
    matched.clear();
    work::reserve(matched, graph.num_nodes())?;
    matched.resize(graph.num_nodes(), 0);
    for low in 0..graph.num_nodes() {
        job.check()?;
        let mut previous = low;
        for (arc, &high) in graph
            .neighbors(low)
            .iter()
            .enumerate()
            .skip(matched[low] as usize)
        {
            let high = high as usize;
            if high <= previous || high >= graph.num_nodes() {
                return Ok(false);
            }
            let back = matched[high] as usize;
            let label = |node, arc: usize| graph.edge_labels(node).map(|labels| labels[arc]);
            if graph.neighbors(high).get(back) != Some(&(low as u32))
                || label(low, arc) != label(high, back)
            {
                return Ok(false);
            }
            matched[high] += 1;
            previous = high;
        }
    }
    Ok(true)
}
