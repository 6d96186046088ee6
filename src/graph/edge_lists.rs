//! Graphs from columns of edges: one list for each graph, or one for a whole batch.

use super::matrices::{Entries, Rule};
use super::{Built, GraphBuilder, LabelKinds, build, check_size};
use crate::error::Result;
use crate::memory;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

/// The most graphs without nodes that a batch may imply.
const MAX_EMPTY_GRAPHS: usize = 1_000_000;
/// The most nodes that lists may claim beyond the ends of their edges.
const MAX_ISOLATED_NODES: usize = 50_000_000;

/// The edges of many graphs.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub sources: &'a [i64],
    pub targets: &'a [i64],
    pub node_labels: Option<&'a [i64]>,
    pub edge_labels: Option<&'a [i64]>,
}

impl Columns<'_> {
    fn label_kinds(&self) -> LabelKinds {
        LabelKinds {
            nodes: self.node_labels.is_some(),
            edges: self.edge_labels.is_some(),
        }
    }
}

/// Reads lists that follow one another, each with its own node numbers. Messages count the graphs
/// from `first`. With `weights`, the lists are sparse matrices, and the rule picks the edges.
pub fn from_lists(
    columns: Columns,
    node_starts: &[i64],
    edge_starts: &[i64],
    weights: Option<(Entries, Rule)>,
    first: usize,
    job: &Job,
) -> Result<Built> {
    let nodes = node_starts[node_starts.len() - 1] as usize;
    if nodes > 2 * columns.sources.len() + MAX_ISOLATED_NODES {
        refuse!(
            "the graphs claim {nodes} nodes, which is past the limit of 50,000,000 isolated ones"
        );
    }
    let make = |number: usize, builder: &mut GraphBuilder| {
        let span =
            |starts: &[i64]| starts[number - first] as usize..starts[number - first + 1] as usize;
        let size = check_size(number, span(node_starts).len() as u64)?;
        builder.num_nodes = size;
        builder.is_matrix = weights.is_some();
        if let Some(labels) = columns.node_labels {
            let labels = labels[span(node_starts)].iter().copied();
            work::extend(&mut builder.node_labels, labels)?;
        }
        builder.reserve(span(edge_starts).len(), columns.edge_labels.is_some())?;
        for edge in span(edge_starts) {
            let (a, b) = (columns.sources[edge], columns.targets[edge]);
            if a as usize >= size || b as usize >= size {
                refuse!(
                    "graph {number} has the edge ({a}, {b}), but only {size} nodes, numbered from 0"
                );
            }
            if let Some((entries, rule)) = weights
                && !rule.admits(entries, edge, [number, a as usize, b as usize])?
            {
                continue;
            }
            builder.edges.push((a as u32, b as u32));
            if let Some(labels) = columns.edge_labels {
                builder.edge_labels.push(labels[edge]);
            }
        }
        Ok(())
    };
    build(
        first..first + node_starts.len() - 1,
        columns.label_kinds(),
        job,
        make,
    )
}

/// Reads one list over the nodes of all graphs; `batch` holds the graph of each node. Neither
/// need be sorted. Nodes and graphs are numbered from `base`.
pub fn from_batch(
    columns: Columns,
    batch: &[i64],
    num_graphs: Option<usize>,
    base: i64,
    job: &Job,
) -> Result<Built> {
    let index = |id: i64| id.wrapping_sub(base) as usize;
    if let Some(node) = batch.iter().position(|&graph| graph < base) {
        let (graph, node) = (batch[node], node as i64 + base);
        refuse!("node {node} is in graph {graph}, but graphs are numbered from {base}");
    }
    let needed = batch.iter().max().map_or(0, |&last| index(last) + 1);
    let count = num_graphs.unwrap_or(needed);
    if count < needed {
        refuse!("num_graphs is {count}, but the nodes lie in {needed} graphs");
    }
    if count > batch.len() + MAX_EMPTY_GRAPHS {
        refuse!(
            "{} nodes would lie in {count} graphs, which is past the limit of 1,000,000 graphs \
             without nodes; number the graphs consecutively",
            batch.len()
        );
    }
    let nodes = Groups::new(count, batch.len(), job, |node| Ok(index(batch[node])))?;
    job.check()?;
    let edges = Groups::new(count, columns.sources.len(), job, |edge| {
        let (a, b) = (columns.sources[edge], columns.targets[edge]);
        match (batch.get(index(a)), batch.get(index(b))) {
            (Some(one), Some(other)) if one == other => Ok(index(*one)),
            (Some(one), Some(other)) => {
                refuse!("the edge ({a}, {b}) joins graph {one} to graph {other}")
            }
            _ => refuse!(
                "the edge ({a}, {b}) names an unknown node: there are {} nodes, numbered from {base}",
                batch.len()
            ),
        }
    })?;
    let ranks = nodes.order.as_ref().map(|order| {
        let mut ranks = vec![0; order.len()];
        (0..)
            .zip(order)
            .for_each(|(rank, &node)| ranks[node] = rank);
        ranks
    });
    let make = |graph: usize, builder: &mut GraphBuilder| {
        let first = nodes.starts[graph];
        builder.num_nodes = nodes.starts[graph + 1] - first;
        let local =
            |id: i64| (ranks.as_ref().map_or(index(id), |ranks| ranks[index(id)]) - first) as u32;
        let ends = |edge: usize| (local(columns.sources[edge]), local(columns.targets[edge]));
        let count = edges.members(graph).len();
        builder.reserve(count, columns.edge_labels.is_some())?;
        builder.edges.extend(edges.members(graph).map(ends));
        if let Some(labels) = columns.node_labels {
            let labels = nodes.members(graph).map(|node| labels[node]);
            work::extend(&mut builder.node_labels, labels)?;
        }
        if let Some(labels) = columns.edge_labels {
            builder
                .edge_labels
                .extend(edges.members(graph).map(|edge| labels[edge]));
        }
        Ok(())
    };
    build(0..count, columns.label_kinds(), job, make)
}

/// Items sorted by their graph.
struct Groups {
    starts: Vec<usize>,
    /// The items in sorted order, unless they came that way.
    order: Option<Vec<usize>>,
}

impl Groups {
    fn new(
        graphs: usize,
        items: usize,
        job: &Job,
        graph_of: impl Fn(usize) -> Result<usize>,
    ) -> Result<Self> {
        let mut starts: Vec<usize> = work::zeroed(graphs + 1)?;
        let (mut current, mut run_start, mut sorted) = (0, 0, true);
        for item in 0..items {
            job.check()?;
            let graph = graph_of(item)?;
            if graph != current {
                starts[current + 1] += item - run_start;
                sorted &= graph > current;
                (current, run_start) = (graph, item);
            }
        }
        if items > 0 {
            starts[current + 1] += items - run_start;
        }
        (0..graphs).for_each(|graph| starts[graph + 1] += starts[graph]);
        if sorted {
            return Ok(Self {
                starts,
                order: None,
            });
        }
        memory::check(8 * graphs + 16 * items)?;
        let (mut cursors, mut order) = (starts.clone(), vec![0; items]);
        for item in 0..items {
            job.check()?;
            let cursor = &mut cursors[graph_of(item)?];
            order[*cursor] = item;
            *cursor += 1;
        }
        Ok(Self {
            starts,
            order: Some(order),
        })
    }

    fn members(&self, graph: usize) -> impl ExactSizeIterator<Item = usize> {
        let ranks = self.starts[graph]..self.starts[graph + 1];
        ranks.map(|rank| self.order.as_ref().map_or(rank, |order| order[rank]))
    }
}
