//! Making many graphs in parallel, each from a list of edges.

use super::buffer::Dropped;
use super::{Graph, GraphBuffer};
use crate::error::Result;
use crate::memory;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

/// The most nodes in one graph.
pub const MAX_NODES: usize = 10_000_000;

/// Refuses a graph that is past [`MAX_NODES`], before anything is allocated for it.
pub fn check_size(graph: usize, num_nodes: u64) -> Result<usize> {
    if num_nodes > MAX_NODES as u64 {
        refuse!("graph {graph} has {num_nodes} nodes, but the limit is 10,000,000 for one graph");
    }
    Ok(num_nodes as usize)
}

/// Which labels the graphs of a set carry.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct LabelKinds {
    pub nodes: bool,
    pub edges: bool,
}

/// One graph in the making. Its edges may hold loops and repeats, in any order and direction.
#[derive(Debug, Default)]
pub struct GraphBuilder {
    pub num_nodes: usize,
    pub edges: Vec<(u32, u32)>,
    /// Empty, or one for each node.
    pub node_labels: Vec<i64>,
    /// Empty, or one for each edge.
    pub edge_labels: Vec<i64>,
    /// Whether the edges are the entries of a matrix, which should list each in both directions.
    pub is_matrix: bool,
}

impl GraphBuilder {
    pub fn clear(&mut self) {
        self.num_nodes = 0;
        self.edges.clear();
        self.node_labels.clear();
        self.edge_labels.clear();
        self.is_matrix = false;
    }

    /// Makes room for `edges` more, and for their labels if they have any.
    #[inline]
    pub fn reserve(&mut self, edges: usize, labelled: bool) -> Result<()> {
        work::reserve(&mut self.edges, edges)?;
        work::reserve(&mut self.edge_labels, if labelled { edges } else { 0 })
    }

    /// The entries of a matrix without their mirror image, given the arcs of its simple graph.
    fn one_way_entries(&self, arcs: usize, dropped: Dropped, job: &Job) -> Result<usize> {
        if !self.is_matrix {
            return Ok(0);
        }
        if dropped.repeated_edges == 0 {
            return Ok(arcs + dropped.self_loops as usize - self.edges.len());
        }
        let mut entries = work::concat(job, &[&self.edges])?;
        entries.retain(|(a, b)| a != b);
        work::sort_by_key(job, &mut entries, |&entry| entry)?;
        entries.dedup();
        Ok(arcs - entries.len())
    }

    /// Becomes a copy of `graph`, with each edge once as `(low, high)`, in ascending order.
    pub fn copy(&mut self, graph: Graph) -> Result<()> {
        self.clear();
        memory::check(16 * (graph.num_nodes() + graph.num_edges()))?;
        work::reserve(&mut self.edges, graph.num_edges())?;
        self.num_nodes = graph.num_nodes();
        self.node_labels
            .extend(graph.node_labels().unwrap_or_default());
        for low in 0..graph.num_nodes() {
            let neighbors = graph.neighbors(low);
            let first = neighbors.partition_point(|&other| (other as usize) < low);
            self.edges
                .extend(neighbors[first..].iter().map(|&high| (low as u32, high)));
            if let Some(labels) = graph.edge_labels(low) {
                work::extend(&mut self.edge_labels, labels[first..].iter().copied())?;
            }
        }
        Ok(())
    }

    /// Keeps the edges that `keep` accepts, with their labels. It may also change their ends.
    pub fn retain_edges(&mut self, mut keep: impl FnMut(&mut (u32, u32)) -> bool) {
        let mut kept = 0;
        for index in 0..self.edges.len() {
            let mut edge = self.edges[index];
            let stays = keep(&mut edge);
            self.edges[kept] = edge;
            if !self.edge_labels.is_empty() {
                self.edge_labels[kept] = self.edge_labels[index];
            }
            kept += usize::from(stays);
        }
        self.edges.truncate(kept);
        self.edge_labels.truncate(kept);
    }
}

/// Graphs, with a record of what was left out to make them simple.
#[derive(Debug, Default)]
pub struct Built {
    pub graphs: GraphBuffer,
    /// The position, self-loops, repeated edges and one-way entries of each graph that had any.
    pub losses: Vec<[i64; 4]>,
}

impl Built {
    pub fn new(labels: LabelKinds) -> Self {
        Self {
            graphs: GraphBuffer::new(labels),
            losses: Vec::new(),
        }
    }

    /// Adds a graph, which a message would call graph `number`.
    pub fn push(&mut self, number: usize, builder: &GraphBuilder, job: &Job) -> Result<()> {
        let kinds = self.graphs.view().label_kinds();
        let position = self.graphs.view().len() as i64;
        let earlier_arcs = self.graphs.neighbors.len();
        let dropped = self.graphs.push_labelled(
            check_size(number, builder.num_nodes as u64)?,
            &builder.edges,
            kinds.nodes.then_some(&builder.node_labels),
            kinds.edges.then_some(&builder.edge_labels),
            job,
        )?;
        if let Some((a, b)) = dropped.label_clash {
            refuse!(
                "graph {number} gives the edge between its nodes at positions {a} and {b} two \
                 different labels; give it one, or pass edge_labels=False"
            );
        }
        let arcs = self.graphs.neighbors.len() - earlier_arcs;
        let one_way = builder.one_way_entries(arcs, dropped, job)?;
        if dropped.self_loops + dropped.repeated_edges > 0 || one_way > 0 {
            self.losses.push([
                position,
                dropped.self_loops as i64,
                dropped.repeated_edges as i64,
                one_way as i64,
            ]);
        }
        Ok(())
    }

    pub fn append(&mut self, other: Self) -> Result<()> {
        let shift = self.graphs.view().len() as i64;
        let graphs = other.graphs.view();
        if shift == 0 {
            *self = other;
            return Ok(());
        }
        self.graphs.extend(graphs, 0..graphs.len())?;
        for mut loss in other.losses {
            loss[0] += shift;
            self.losses.push(loss);
        }
        Ok(())
    }
}

/// Makes the graphs with the given `numbers`; `make` fills in an empty builder for each.
pub fn build(
    numbers: std::ops::Range<usize>,
    labels: LabelKinds,
    job: &Job,
    make: impl Fn(usize, &mut GraphBuilder) -> Result<()> + Sync,
) -> Result<Built> {
    // Parts are joined after each round, so their memory is reused and stays small.
    let parts_in_round = 16 * rayon::current_num_threads();
    let part_size = numbers.len().div_ceil(parts_in_round).clamp(1, 256);
    let make_part = |first: usize| {
        let (mut part, mut builder) = (Built::new(labels), GraphBuilder::default());
        let end = numbers.end.min(first + part_size);
        for number in first..end {
            job.check()?;
            builder.clear();
            make(number, &mut builder)?;
            part.push(number, &builder, job)?;
        }
        job.advance(end - first)?;
        Ok(part)
    };
    let firsts: Vec<usize> = numbers.clone().step_by(part_size).collect();
    let mut all = Built::new(labels);
    let mut finished: Vec<Built> = Vec::new();
    for round in firsts.chunks(parts_in_round) {
        let (joined, parts) = rayon::join(
            || finished.drain(..).try_for_each(|part| all.append(part)),
            || work::map(job, round.iter(), |_, &first| make_part(first)),
        );
        joined?;
        finished = parts?;
    }
    finished.into_iter().try_for_each(|part| all.append(part))?;
    Ok(all)
}
