//! Explicit cleaning: each graph is replaced by one of its induced subgraphs.

use super::{Graph, GraphBuffer, GraphBuilder, GraphSet, build};
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;

pub fn without_isolated_nodes(graphs: GraphSet, job: &Job) -> Result<GraphBuffer> {
    induced(graphs, job, |graph| {
        Ok((0..graph.num_nodes())
            .map(|node| graph.degree(node) > 0)
            .collect())
    })
}

/// Of components with equally many nodes, the one with most edges is kept, and then the first.
pub fn largest_component(graphs: GraphSet, job: &Job) -> Result<GraphBuffer> {
    induced(graphs, job, |graph| {
        let mut root_of = vec![usize::MAX; graph.num_nodes()];
        let mut stack = Vec::new();
        let (mut best_root, mut best_size) = (0, (0, 0));
        for root in 0..graph.num_nodes() {
            if root_of[root] != usize::MAX {
                continue;
            }
            root_of[root] = root;
            stack.push(root);
            let mut size = (0, 0);
            while let Some(node) = stack.pop() {
                job.check()?;
                size = (size.0 + 1, size.1 + graph.degree(node));
                for &other in graph.neighbors(node) {
                    if std::mem::replace(&mut root_of[other as usize], root) != root {
                        stack.push(other as usize);
                    }
                }
            }
            if size > best_size {
                (best_root, best_size) = (root, size);
            }
        }
        Ok(root_of.into_iter().map(|root| root == best_root).collect())
    })
}

fn induced(
    graphs: GraphSet,
    job: &Job,
    choose: impl Fn(Graph) -> Result<Vec<bool>> + Sync,
) -> Result<GraphBuffer> {
    let make = |index, builder: &mut GraphBuilder| {
        let _room = memory::claim(32 * graphs.graph(index).num_nodes())?;
        let kept = choose(graphs.graph(index))?;
        builder.copy(graphs.graph(index))?;
        let mut count = 0;
        let number = |&stays: &bool| {
            count += u32::from(stays);
            count.wrapping_sub(1)
        };
        let numbers: Vec<u32> = kept.iter().map(number).collect();
        builder.num_nodes = count as usize;
        let mut stays = kept.iter();
        builder.node_labels.retain(|_| stays.next() == Some(&true));
        builder.retain_edges(|edge| {
            let (a, b) = (edge.0 as usize, edge.1 as usize);
            *edge = (numbers[a], numbers[b]);
            kept[a] && kept[b]
        });
        Ok(())
    };
    Ok(build(0..graphs.len(), graphs.label_kinds(), job, make)?.graphs)
}
