//! What the search knows of one graph: its canonical form, and colours of its nodes and arcs.

use std::iter::zip;
use std::ops::Range;

use crate::error::Result;
use crate::graph::{Graph, GraphBuffer, LabelKinds};
use crate::memory;
use crate::random::mix;
use crate::runtime::Job;
use crate::structure::canonical::{canonical_order, places};
use crate::with_simd;

/// The rounds of colour refinement.
const ROUNDS: usize = 4;
/// A node's colours: its label and degree, these with its triangles, and one for each round.
pub const LEVELS: usize = 2 + ROUNDS;
/// A node of a higher degree shows its neighbours only its label and rough degree. Otherwise one
/// edit at a hub, or anywhere in a dense graph, would change every colour.
const HUB: usize = 12;
/// The colours that stand for a graph in the index. The first says too little, and the last
/// survives too few edits.
const INDEXED: Range<usize> = 1..LEVELS - 1;
/// One in this many arcs stands for it too, and at least about this many.
const ARCS_PER_FEATURE: usize = 8;
const FEWEST_ARCS: usize = 48;

/// A graph in canonical order, so that nothing made from it depends on how it was numbered.
#[derive(Clone)]
pub struct Profile {
    /// The given graph's node at each place.
    pub order: Vec<u32>,
    pub plain: Coloured,
    /// The non-edges of a graph that has few, since they tell its nodes apart better.
    pub complement: Option<Coloured>,
    /// The degrees, descending.
    degrees: Vec<u32>,
    /// The labels of the nodes and those of the edges, ascending, if there are any.
    labels: [Vec<i64>; 2],
}

impl Profile {
    pub fn of(graph: Graph, labels: LabelKinds, job: &Job) -> Result<Self> {
        let order = canonical_order(graph, labels != LabelKinds::default(), job)?;
        // The profile, and what its features and a matching will need.
        let _room = memory::claim(768 * order.len() + 160 * graph.num_edges())?;
        let (nodes, places) = (order.len(), places(&order));
        let node_labels: Option<Vec<i64>> = graph
            .node_labels()
            .map(|all| order.iter().map(|&node| all[node as usize]).collect());
        let build = |edges: &[(u32, u32)], edge_labels: Option<&[i64]>| {
            let mut buffer = GraphBuffer::new(labels);
            buffer.push_labelled(nodes, edges, node_labels.as_deref(), edge_labels, job)?;
            Coloured::of(buffer, job)
        };

        let mut edges = Vec::new();
        graph.list_edges(&mut edges);
        let edge_labels: Option<Vec<i64>> = labels.edges.then(|| {
            let label = |&(low, high): &(u32, u32)| edge_label(graph, low, high);
            edges.iter().filter_map(label).collect()
        });
        for (low, high) in &mut edges {
            (*low, *high) = (places[*low as usize], places[*high as usize]);
        }
        let plain = build(&edges, edge_labels.as_deref())?;

        let is_dense = 10 * edges.len() > 3 * nodes * nodes;
        let complement = match is_dense && !labels.edges {
            true => Some(build(&non_edges(plain.graph()), None)?),
            false => None,
        };
        let mut degrees: Vec<u32> = (0..nodes).map(|node| graph.degree(node) as u32).collect();
        degrees.sort_unstable_by(|a, b| b.cmp(a));
        let mut labels = [node_labels, edge_labels].map(Option::unwrap_or_default);
        labels.iter_mut().for_each(|each| each.sort_unstable());
        Ok(Self {
            labels,
            order,
            plain,
            complement,
            degrees,
        })
    }

    /// No matching with `other`, which is not isomorphic, has fewer edits. An edit changes at most
    /// two degrees and one label.
    pub fn least_edits(&self, other: &Self) -> usize {
        let (ours, theirs) = (&self.degrees, &other.degrees);
        let shared = ours.len().min(theirs.len());
        let gaps = zip(ours, theirs).map(|(a, b)| a.abs_diff(*b) as usize);
        let rest = ours[shared..].iter().chain(&theirs[shared..]);
        let changes = gaps.sum::<usize>() + rest.map(|&degree| degree as usize).sum::<usize>();
        let [nodes, edges] = [0, 1].map(|kind| unpaired(&self.labels[kind], &other.labels[kind]));
        match nodes.max(ours.len().abs_diff(theirs.len())) + edges.max(changes / 2) {
            // A single edit would have changed one of these counts.
            0 => 2,
            least => least,
        }
    }

    /// Hashes of the graph's local features. Each repeat of a feature has a hash of its own.
    pub fn features(&self) -> Vec<u32> {
        let mut features = Vec::new();
        // Nearly complete graphs all look alike.
        if self
            .complement
            .as_ref()
            .is_none_or(|few| 4 * few.ends().len() > self.plain.ends().len())
        {
            self.plain.add_features(0, &mut features);
        }
        if let Some(complement) = &self.complement {
            complement.add_features(1 << 31, &mut features);
        }
        let mask = (16 * features.len()).min(1 << 24).next_power_of_two() - 1;
        let mut seen = vec![0u16; mask + 1];
        for feature in &mut features {
            let count = &mut seen[*feature as usize & mask];
            *feature = join(*feature, u32::from(*count));
            *count = count.wrapping_add(1);
        }
        features.shrink_to_fit();
        features
    }
}

/// How many entries of the longer of two ascending lists have no equal in the other.
fn unpaired(ours: &[i64], theirs: &[i64]) -> usize {
    let (mut i, mut j, mut pairs) = (0, 0, 0);
    while let Some((a, b)) = ours.get(i).zip(theirs.get(j)) {
        pairs += usize::from(a == b);
        i += usize::from(a <= b);
        j += usize::from(b <= a);
    }
    ours.len().max(theirs.len()) - pairs
}

/// The label of an edge, which is 0 in a graph that has none, or `None` if there is no such edge.
#[inline]
pub fn edge_label(graph: Graph, from: u32, to: u32) -> Option<i64> {
    let arc = graph.neighbors(from as usize).binary_search(&to).ok()?;
    Some(graph.edge_labels(from as usize).map_or(0, |all| all[arc]))
}

fn non_edges(graph: Graph) -> Vec<(u32, u32)> {
    let mut pairs = Vec::new();
    for high in 0..graph.num_nodes() as u32 {
        let mut joined = graph.neighbors(high as usize).iter().peekable();
        let apart = (0..high).filter(|low| joined.next_if_eq(&low).is_none());
        pairs.extend(apart.map(|low| (low, high)));
    }
    pairs
}

/// A graph with Weisfeiler-Lehman colours. Those of arcs never look back along the arc, so the
/// branches at a node keep their colours when that node is edited.
#[derive(Clone)]
pub struct Coloured {
    buffer: GraphBuffer,
    pub colours: Vec<[u32; LEVELS]>,
    /// For each arc, eight one-byte hashes of what lies ahead. Lower bytes see farther.
    pub views: Vec<u64>,
}

impl Coloured {
    #[inline(always)]
    pub fn graph(&self) -> Graph<'_> {
        self.buffer.view().graph(0)
    }

    #[inline(always)]
    pub fn arcs(&self, node: usize) -> Range<usize> {
        self.buffer.arc_starts[node] as usize..self.buffer.arc_starts[node + 1] as usize
    }

    /// Each arc's far end.
    #[inline(always)]
    pub fn ends(&self) -> &[u32] {
        &self.buffer.neighbors
    }

    fn of(buffer: GraphBuffer, job: &Job) -> Result<Self> {
        let mut coloured = Self {
            buffer,
            colours: Vec::new(),
            views: Vec::new(),
        };
        (coloured.colours, coloured.views) = with_simd!(_simd => coloured.refine(job))?;
        Ok(coloured)
    }

    #[inline(always)]
    fn refine(&self, job: &Job) -> Result<(Vec<[u32; LEVELS]>, Vec<u64>)> {
        let (graph, ends) = (self.graph(), self.ends());
        let nodes = graph.num_nodes();
        let reverse = self.reverse_arcs();
        let common = self.common_neighbors(&reverse, job)?;
        let (mut sums, mut running) = (vec![0; nodes], vec![0; ends.len() + 1]);
        self.sum_by_node(&common, &mut running, &mut sums);

        let mut colours = vec![[0; LEVELS]; nodes];
        let (mut labels, mut rough, mut open) = (vec![0; nodes], vec![0; nodes], vec![0; nodes]);
        for node in 0..nodes {
            let degree = graph.degree(node);
            labels[node] = hash_label(graph.node_labels(), node);
            colours[node][0] = join(labels[node], degree as u32);
            colours[node][1] = join(colours[node][0], sums[node]);
            rough[node] = join(labels[node], rough_degree(degree) as u32);
            open[node] = if degree > HUB { 0 } else { u32::MAX };
        }

        job.check()?;
        // The bytes of a view that see only the arc and its far end. With the look-ups in passes
        // of their own, the hashing runs in vectors.
        let at_node = |node: usize| {
            [
                labels[node],
                colours[node][0],
                colours[node][1],
                rough[node],
            ]
        };
        let at_nodes: Vec<[u32; 4]> = (0..nodes).map(at_node).collect();
        let at_ends: Vec<[u32; 4]> = ends.iter().map(|&far| at_nodes[far as usize]).collect();
        // Turned, so that an edge's label does not cancel an equal label of its end.
        let label_of = |arc| hash_label(self.edge_labels(), arc).rotate_left(16);
        let mut own: Vec<u32> = (0..ends.len()).map(label_of).collect();
        let mut views = vec![0; ends.len()];
        for ((view, own), (far, &common)) in zip(zip(&mut views, &mut own), zip(&at_ends, &common))
        {
            let ([far_label, with_degree, with_triangles, rough], label) = (*far, *own);
            let with_common = with_degree.wrapping_add(common.wrapping_mul(0x9e37_79b9));
            for hash in [far_label, with_degree, with_common, with_triangles] {
                *view = append_byte(*view, hash ^ label);
            }
            *own = rough.wrapping_add(label);
        }

        let (mut ahead, mut next) = (own.clone(), own.clone());
        for round in 0..ROUNDS {
            job.check()?;
            self.sum_by_node(&ahead, &mut running, &mut sums);
            for (colour, &sum) in colours.iter_mut().zip(&sums) {
                colour[2 + round] = join(colour[0], sum.wrapping_add(round as u32 + 1));
            }
            for ((next, &far), &back) in next.iter_mut().zip(ends).zip(&reverse) {
                *next = sums[far as usize].wrapping_sub(ahead[back as usize]) & open[far as usize];
            }
            for ((ahead, view), (&own, &next)) in zip(zip(&mut ahead, &mut views), zip(&own, &next))
            {
                *ahead = join(own, next);
                *view = append_byte(*view, *ahead);
            }
        }
        Ok((colours, views))
    }

    #[inline(always)]
    fn edge_labels(&self) -> Option<&[i64]> {
        self.buffer.edge_labels.as_deref()
    }

    /// Running sums need no branch at the end of each node.
    #[inline(always)]
    fn sum_by_node(&self, values: &[u32], running: &mut [u32], sums: &mut [u32]) {
        let mut total = 0u32;
        for (slot, &value) in running[1..].iter_mut().zip(values) {
            total = total.wrapping_add(value);
            *slot = total;
        }
        for (node, sum) in sums.iter_mut().enumerate() {
            let arcs = self.arcs(node);
            *sum = running[arcs.end].wrapping_sub(running[arcs.start]);
        }
    }

    #[inline(always)]
    fn reverse_arcs(&self) -> Vec<u32> {
        let mut next = self.buffer.arc_starts.clone();
        let mut reverse = vec![0; self.ends().len()];
        for (back, &far) in reverse.iter_mut().zip(self.ends()) {
            *back = next[far as usize] as u32;
            next[far as usize] += 1;
        }
        reverse
    }

    /// For each arc, how many nodes are joined to both of its ends.
    #[inline(always)]
    fn common_neighbors(&self, reverse: &[u32], job: &Job) -> Result<Vec<u32>> {
        let (graph, ends) = (self.graph(), self.ends());
        let nodes = graph.num_nodes();
        let mut common = vec![0; ends.len()];
        let words = nodes.div_ceil(64);
        if nodes * words <= 2 * ends.len() {
            let nears: Vec<u32> = reverse.iter().map(|&back| ends[back as usize]).collect();
            let pairs = || zip(&nears, ends).map(|(&near, &far)| (near as usize, far as usize));
            let mut rows = vec![0u64; nodes * words];
            // Each arc sets a bit at its far end, so that one write need not wait for the last.
            for (near, far) in pairs() {
                rows[near / 64 * nodes + far] |= 1 << (near % 64);
            }
            for column in rows.chunks(nodes.max(1)) {
                job.check()?;
                for (count, (near, far)) in zip(&mut common, pairs()) {
                    *count += (column[near] & column[far]).count_ones();
                }
            }
            return Ok(common);
        }
        // Only the shorter list of each edge is read, so hubs cost little.
        let mut joined_to = vec![usize::MAX; nodes];
        for near in 0..nodes {
            job.check()?;
            for &far in graph.neighbors(near) {
                joined_to[far as usize] = near;
            }
            for arc in self.arcs(near) {
                let far = ends[arc] as usize;
                if (graph.degree(far), far) < (graph.degree(near), near) {
                    let third = graph.neighbors(far).iter();
                    common[arc] = third.filter(|&&n| joined_to[n as usize] == near).count() as u32;
                    common[reverse[arc] as usize] = common[arc];
                }
            }
        }
        Ok(common)
    }

    /// The nodes' colours; and some edges, by their ends' degrees and triangles, which few edits
    /// change even in a dense graph. The hashes choose among the edges.
    fn add_features(&self, salt: u32, features: &mut Vec<u32>) {
        let arcs = self.ends().len().max(1);
        features.reserve(INDEXED.len() * self.colours.len() + arcs + 1);
        for colours in &self.colours {
            features.extend(colours[INDEXED].iter().map(|hash| hash ^ salt));
        }
        let wanted = (arcs / ARCS_PER_FEATURE).max(FEWEST_ARCS).min(arcs) as u64;
        let limit = (wanted << 32) / arcs as u64;
        let mut count = features.len();
        features.resize(count + arcs + 1, 0);
        for (node, colours) in self.colours.iter().enumerate() {
            for arc in self.arcs(node) {
                let (far, shallow) = (self.ends()[arc], self.views[arc] >> (8 * ROUNDS));
                let edge = join(colours[1], self.colours[far as usize][1] ^ shallow as u32);
                features[count] = edge ^ salt;
                count += usize::from(u64::from(edge) < limit);
            }
        }
        features.truncate(count);
    }
}

/// The degree itself up to [`HUB`], and above that its three leading bits.
#[inline(always)]
fn rough_degree(degree: usize) -> usize {
    match degree > HUB {
        true => degree & !0 << (degree.ilog2() - 2),
        false => degree,
    }
}

#[inline(always)]
pub fn hash_label(labels: Option<&[i64]>, index: usize) -> u32 {
    labels.map_or(1, |all| mix(0, all[index] as u64) as u32)
}

#[inline(always)]
fn append_byte(view: u64, hash: u32) -> u64 {
    view << 8 | u64::from(hash >> 24)
}

/// A hash of two values. Unlike [`mix`], it fits the lanes of every vector instruction set.
#[inline(always)]
pub fn join(first: u32, second: u32) -> u32 {
    let hash = (first.rotate_left(13) ^ second ^ 0x9e37_79b9).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ hash >> 15).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}
