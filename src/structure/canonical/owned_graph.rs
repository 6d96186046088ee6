//! The graphs that the labelling works on: the input, and the pieces cut from it.

/// An owned undirected graph whose neighbour lists are in no particular order.
pub struct OwnedGraph {
    starts: Vec<usize>,
    neighbors: Vec<u32>,
}

impl OwnedGraph {
    pub fn with_capacity(nodes: usize, arcs: usize) -> Self {
        let mut starts = Vec::with_capacity(nodes + 1);
        starts.push(0);
        let neighbors = Vec::with_capacity(arcs);
        Self { starts, neighbors }
    }

    pub fn from_edges(nodes: usize, edges: &[(u32, u32)]) -> Self {
        let arcs = || edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let mut starts = vec![0; nodes + 1];
        arcs().for_each(|(from, _)| starts[from as usize] += 1);
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut neighbors = vec![0; 2 * edges.len()];
        for (from, to) in arcs() {
            starts[from as usize] -= 1;
            neighbors[starts[from as usize]] = to;
        }
        Self { starts, neighbors }
    }

    pub fn push_node(&mut self, neighbors: impl IntoIterator<Item = u32>) {
        self.neighbors.extend(neighbors);
        self.starts.push(self.neighbors.len());
    }

    #[inline]
    pub fn neighbors(&self, node: u32) -> &[u32] {
        &self.neighbors[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    /// Appends the graph as renumbered by `order`: for each place, the earlier places joined to it,
    /// ascending, and then the place itself.
    pub fn write_form(&self, order: &[u32], form: &mut Vec<u32>) {
        let places = super::places(order);
        form.reserve(order.len() + self.neighbors.len() / 2);
        for (place, &node) in (0..).zip(order) {
            let first = form.len();
            let joined = self.neighbors(node).iter().map(|&n| places[n as usize]);
            form.extend(joined.filter(|&other| other < place));
            form[first..].sort_unstable();
            form.push(place);
        }
    }
}
