//! Immutable sets of simple undirected graphs, in one compressed sparse row layout.

mod buffer;
mod builder;
pub mod clean;
pub mod edge_lists;
pub mod matrices;
mod validate;

pub use buffer::{Dropped, GraphBuffer};
pub use builder::{Built, GraphBuilder, LabelKinds, MAX_NODES, build, check_size};

/// A borrowed set of graphs. Every edge is stored as two arcs.
#[derive(Clone, Copy)]
pub struct GraphSet<'a> {
    /// Graph `g` owns the nodes `node_starts[g]..node_starts[g + 1]`.
    pub node_starts: &'a [i64],
    /// Node `v` of the set owns the arcs `arc_starts[v]..arc_starts[v + 1]`.
    pub arc_starts: &'a [i64],
    /// Each arc's far end, numbered within its graph and ascending for each node.
    pub neighbors: &'a [u32],
    /// One non-negative label for each node.
    pub node_labels: Option<&'a [i64]>,
    /// One non-negative label for each arc, equal in both directions.
    pub edge_labels: Option<&'a [i64]>,
}

impl<'a> GraphSet<'a> {
    pub fn len(&self) -> usize {
        self.node_starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn label_kinds(&self) -> LabelKinds {
        LabelKinds {
            nodes: self.node_labels.is_some(),
            edges: self.edge_labels.is_some(),
        }
    }

    pub fn graph(&self, index: usize) -> Graph<'a> {
        let first = self.node_starts[index] as usize;
        let end = self.node_starts[index + 1] as usize;
        Graph {
            arc_starts: &self.arc_starts[first..=end],
            neighbors: self.neighbors,
            node_labels: self.node_labels.map(|labels| &labels[first..end]),
            edge_labels: self.edge_labels,
        }
    }
}

/// One graph of a set, with nodes `0..num_nodes()`.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    arc_starts: &'a [i64],
    neighbors: &'a [u32],
    node_labels: Option<&'a [i64]>,
    edge_labels: Option<&'a [i64]>,
}

impl<'a> Graph<'a> {
    #[inline]
    pub fn num_nodes(&self) -> usize {
        self.arc_starts.len() - 1
    }

    #[inline]
    pub fn num_edges(&self) -> usize {
        (self.arc_starts[self.num_nodes()] - self.arc_starts[0]) as usize / 2
    }

    #[inline]
    pub fn degree(&self, node: usize) -> usize {
        (self.arc_starts[node + 1] - self.arc_starts[node]) as usize
    }

    #[inline]
    pub fn neighbors(&self, node: usize) -> &'a [u32] {
        &self.neighbors[self.arcs(node)]
    }

    /// Each edge once, as `(low, high)`, in ascending order.
    pub fn edges(self) -> impl Iterator<Item = (u32, u32)> + 'a {
        (0..self.num_nodes() as u32).flat_map(move |low| {
            let higher = self.neighbors(low as usize).iter();
            higher
                .filter(move |&&high| high > low)
                .map(move |&high| (low, high))
        })
    }

    /// Puts [`Self::edges`] in `edges`, with no branch that depends on the degrees.
    pub fn list_edges(&self, edges: &mut Vec<(u32, u32)>) {
        let (first, n) = (self.arc_starts[0], self.num_nodes());
        let far_ends = &self.neighbors[first as usize..self.arc_starts[n] as usize];
        edges.clear();
        edges.resize(far_ends.len() + 1, (0, 0));
        // Each arc first holds the number of nodes whose arcs end just before it.
        for end in &self.arc_starts[1..] {
            edges[(end - first) as usize].0 += 1;
        }
        let (mut near, mut count) = (0, 0);
        for (arc, &far) in far_ends.iter().enumerate() {
            near += edges[arc].0;
            edges[count] = (near, far);
            count += usize::from(near < far);
        }
        edges.truncate(count);
    }

    pub fn node_labels(&self) -> Option<&'a [i64]> {
        self.node_labels
    }

    /// The labels of the edges at `node`, in the order of [`Self::neighbors`].
    #[inline]
    pub fn edge_labels(&self, node: usize) -> Option<&'a [i64]> {
        self.edge_labels.map(|labels| &labels[self.arcs(node)])
    }

    #[inline]
    fn arcs(&self, node: usize) -> std::ops::Range<usize> {
        self.arc_starts[node] as usize..self.arc_starts[node + 1] as usize
    }
}
