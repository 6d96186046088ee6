//! Cutting graphs into pieces with no edge between them.

use std::ops::Range;

use crate::error::Result;
use crate::graph::{Graph, GraphBuffer};
use crate::runtime::Job;
use crate::work;

const UNSEEN: u32 = u32::MAX;

/// The pieces of several graphs.
#[derive(Default)]
pub struct Pieces<'a> {
    graphs: Vec<Graph<'a>>,
    /// The nodes of each graph, piece by piece.
    nodes: Vec<u32>,
    /// For each node of each graph, its position in its piece.
    positions: Vec<u32>,
    /// Each piece's graph, that graph's offset into `positions`, and the piece's `nodes`.
    spans: Vec<(usize, usize, Range<usize>)>,
}

/// One connected component, or a whole small graph.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    /// The position of its graph among those that were cut.
    pub owner: usize,
    graph: Graph<'a>,
    nodes: &'a [u32],
    positions: &'a [u32],
}

/// Whether looking for components would cost more than it is likely to save.
fn stays_whole(graph: Graph) -> bool {
    let n = graph.num_nodes();
    n <= 32 || (n <= 64 && graph.num_edges() >= 2 * n)
}

impl<'a> Pieces<'a> {
    pub fn of(graphs: impl Iterator<Item = Graph<'a>>) -> Self {
        let mut pieces = Self::default();
        graphs.for_each(|graph| pieces.cut(graph, stays_whole(graph)));
        pieces
    }

    /// One piece for each graph that has nodes.
    pub fn whole(graphs: impl Iterator<Item = Graph<'a>>) -> Self {
        let mut pieces = Self::default();
        graphs.for_each(|graph| pieces.cut(graph, true));
        pieces
    }

    fn cut(&mut self, graph: Graph<'a>, whole: bool) {
        let (owner, offset, n) = (self.graphs.len(), self.nodes.len(), graph.num_nodes());
        self.graphs.push(graph);
        if whole && n > 0 {
            self.nodes.extend(0..n as u32);
            self.positions.extend(0..n as u32);
            self.spans.push((owner, offset, offset..offset + n));
            return;
        }
        // One spare slot takes the writes of the branch-free search below.
        self.nodes.resize(offset + n + 1, 0);
        self.positions.resize(offset + n, UNSEEN);
        let (queue, positions) = (&mut self.nodes[offset..], &mut self.positions[offset..]);
        let mut end = 0;
        for root in 0..n {
            if positions[root] != UNSEEN {
                continue;
            }
            let (first, mut next) = (end, end);
            (queue[end], positions[root]) = (root as u32, 0);
            end += 1;
            while next < end && end < n {
                for &other in graph.neighbors(queue[next] as usize) {
                    let position = &mut positions[other as usize];
                    let unseen = *position == UNSEEN;
                    queue[end] = other;
                    *position = (*position).min((end - first) as u32);
                    end += usize::from(unseen);
                }
                next += 1;
            }
            self.spans
                .push((owner, offset, offset + first..offset + end));
        }
        self.nodes.pop();
    }

    pub fn iter(&self) -> impl Iterator<Item = Piece<'_>> {
        self.spans.iter().map(|(owner, offset, nodes)| Piece {
            owner: *owner,
            graph: self.graphs[*owner],
            nodes: &self.nodes[nodes.clone()],
            positions: &self.positions[*offset..],
        })
    }
}

impl Piece<'_> {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn num_edges(&self) -> usize {
        let degree = |&node: &u32| self.graph.degree(node as usize);
        self.nodes.iter().map(degree).sum::<usize>() / 2
    }

    /// Visits each non-zero `(row, column, value)` of the normalised Laplacian with `row >= column`.
    #[inline(always)]
    pub fn laplacian(&self, scales: &mut Vec<f64>, mut visit: impl FnMut(usize, usize, f64)) {
        let degrees = self
            .nodes
            .iter()
            .map(|&node| self.graph.degree(node as usize));
        scales.clear();
        scales.extend(degrees.map(|degree| f64::from(degree as u32)));
        // A loop of its own takes the roots in vectors.
        for scale in scales.iter_mut() {
            *scale = scale.sqrt().recip();
        }
        for (row, &node) in self.nodes.iter().enumerate() {
            let neighbors = self.graph.neighbors(node as usize);
            visit(row, row, f64::from(u8::from(!neighbors.is_empty())));
            for &other in neighbors.iter().take_while(|&&other| other < node) {
                let column = self.positions[other as usize] as usize;
                visit(
                    row.max(column),
                    row.min(column),
                    -scales[row] * scales[column],
                );
            }
        }
    }

    pub fn to_graph(self, job: &Job) -> Result<GraphBuffer> {
        let mut edges = Vec::new();
        for &node in self.nodes {
            job.check()?;
            work::reserve(&mut edges, self.graph.degree(node as usize))?;
            let position = |node: u32| self.positions[node as usize];
            let higher = self
                .graph
                .neighbors(node as usize)
                .iter()
                .filter(|&&other| other > node);
            edges.extend(higher.map(|&other| (position(node), position(other))));
        }
        let mut alone = GraphBuffer::default();
        alone.push_labelled(self.len(), &edges, None, None, job)?;
        Ok(alone)
    }
}
