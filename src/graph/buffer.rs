//! Building a set of graphs.

use super::GraphSet;

/// What was left out to make graphs simple.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Dropped {
    pub self_loops: u64,
    pub repeated_edges: u64,
}

/// The owned arrays behind a [`GraphSet`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GraphBuffer {
    pub node_starts: Vec<i64>,
    pub arc_starts: Vec<i64>,
    pub neighbors: Vec<u32>,
    pub node_labels: Option<Vec<i64>>,
    pub edge_labels: Option<Vec<i64>>,
}

impl Default for GraphBuffer {
    fn default() -> Self {
        Self {
            node_starts: vec![0],
            arc_starts: vec![0],
            neighbors: Vec::new(),
            node_labels: None,
            edge_labels: None,
        }
    }
}

impl GraphBuffer {
    pub fn view(&self) -> GraphSet<'_> {
        GraphSet {
            node_starts: &self.node_starts,
            arc_starts: &self.arc_starts,
            neighbors: &self.neighbors,
            node_labels: self.node_labels.as_deref(),
            edge_labels: self.edge_labels.as_deref(),
        }
    }

    /// Adds an unlabelled graph. Edges may come in any order and direction.
    pub fn push(&mut self, num_nodes: usize, edges: &[(u32, u32)]) {
        self.push_labelled(num_nodes, edges, None, None);
    }

    /// Adds a graph with one label for each node or edge. Every graph of a set has the same kinds.
    pub fn push_labelled(
        &mut self,
        num_nodes: usize,
        edges: &[(u32, u32)],
        node_labels: Option<&[i64]>,
        edge_labels: Option<&[i64]>,
    ) {
        let mut arcs = Vec::with_capacity(2 * edges.len());
        for (edge, &(a, b)) in edges.iter().enumerate().filter(|(_, (a, b))| a != b) {
            let label = edge_labels.map_or(0, |labels| labels[edge]);
            arcs.extend([(a, b, label), (b, a, label)]);
        }
        arcs.sort_unstable();
        arcs.dedup_by_key(|arc| (arc.0, arc.1));
        let base = self.neighbors.len();
        for node in 0..num_nodes {
            let end = arcs.partition_point(|arc| arc.0 as usize <= node);
            self.arc_starts.push((base + end) as i64);
        }
        self.neighbors.extend(arcs.iter().map(|arc| arc.1));
        self.node_starts.push(self.arc_starts.len() as i64 - 1);
        if let Some(labels) = node_labels {
            self.node_labels.get_or_insert_default().extend(labels);
        }
        if edge_labels.is_some() {
            let labels = arcs.iter().map(|arc| arc.2);
            self.edge_labels.get_or_insert_default().extend(labels);
        }
    }

    /// Joins the graphs of `parts`, in order.
    pub fn concat(parts: &[GraphSet]) -> Self {
        let mut all = Self::default();
        for part in parts {
            let (nodes, arcs) = (all.arc_starts.len() as i64 - 1, all.neighbors.len() as i64);
            let node_ends = part.node_starts[1..].iter().map(|end| end + nodes);
            all.node_starts.extend(node_ends);
            let arc_ends = part.arc_starts[1..].iter().map(|end| end + arcs);
            all.arc_starts.extend(arc_ends);
            all.neighbors.extend(part.neighbors);
            if let Some(labels) = part.node_labels {
                all.node_labels.get_or_insert_default().extend(labels);
            }
            if let Some(labels) = part.edge_labels {
                all.edge_labels.get_or_insert_default().extend(labels);
            }
        }
        all
    }
}
