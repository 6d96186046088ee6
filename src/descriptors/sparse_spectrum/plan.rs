//! What all shifts share: the order of elimination, and the tree of dense fronts that it gives.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::MAX_ENTRIES;
use super::dissection::dissect;
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;

/// The most by which nested dissection is expected to beat minimum degree.
const DISSECTION_GAIN: f64 = 4.0;

/// The entries of a lower triangle of `rows` rows, and so the offset of the next row.
#[inline(always)]
pub fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

/// A dense submatrix. Its first rows are eliminated, and the rest are added to its parent.
pub struct Front {
    /// The degree of each pivot.
    pub degrees: Vec<f64>,
    /// For each row, all the updates that it ever gets, divided by its degree.
    pub weights: Vec<f64>,
    /// The offsets of the edges in the pivots' columns.
    pub edges: Vec<usize>,
    pub rows_in_parent: Vec<u32>,
    pub parent_size: usize,
    /// Whether it is the first child of its parent.
    pub opens_parent: bool,
    pub is_leaf: bool,
    /// Whether its depth in the tree is odd.
    pub odd: bool,
}

pub struct Plan {
    /// Children come before their parent.
    pub fronts: Vec<Front>,
    /// The most entries ever held by the fronts of even and of odd depth.
    pub stack_sizes: [usize; 2],
}

/// A front under construction. Rows are named by their rank in the order of elimination.
#[derive(Default)]
struct Supernode {
    pivots: Vec<u32>,
    border: Vec<u32>,
    /// The one with the most nodes comes last.
    children: Vec<usize>,
    /// In its whole subtree.
    nodes: usize,
}

impl Plan {
    /// The plan for `graph`, unless it takes more than `work` multiply-adds.
    pub fn new(graph: Graph, work: f64, job: &Job) -> Result<Option<Self>> {
        if (0..graph.num_nodes()).any(|node| graph.degree(node) == 0) {
            return Ok(None);
        }
        let Some((greedy, greedy_work)) = Ordering::by_minimum_degree(graph, job)? else {
            return Ok(None);
        };
        let worth_dissecting = 200.0 * graph.num_edges() as f64..DISSECTION_GAIN * work;
        if worth_dissecting.contains(&greedy_work) {
            let dissected = Ordering::of(dissect(graph, &greedy.nodes, job)?);
            if let Some(plan) = dissected.plan(graph, work.min(greedy_work), job)? {
                return Ok(Some(plan));
            }
        }
        if greedy_work > work {
            return Ok(None);
        }
        greedy.plan(graph, work, job)
    }

    pub fn entries(&self) -> usize {
        self.stack_sizes.iter().sum()
    }
}

struct Ordering {
    nodes: Vec<usize>,
    ranks: Vec<usize>,
}

impl Ordering {
    fn of(nodes: Vec<usize>) -> Self {
        let mut ranks = vec![0; nodes.len()];
        (0..)
            .zip(&nodes)
            .for_each(|(rank, &node)| ranks[node] = rank);
        Self { nodes, ranks }
    }

    /// Also estimates the multiply-adds that the order takes.
    fn by_minimum_degree(graph: Graph, job: &Job) -> Result<Option<(Self, f64)>> {
        let size = graph.num_nodes();
        let (mut starts, mut rows) = (vec![0], Vec::with_capacity(graph.num_edges()));
        for column in 0..size {
            let neighbors = graph.neighbors(column).iter().map(|&row| row as usize);
            rows.extend(neighbors.take_while(|&row| row < column));
            starts.push(rows.len());
        }
        let is_quick = rows.len() < 100_000;
        let order = move || {
            let upper = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &rows);
            let mut scratch = MemBuffer::new(amd::order_scratch::<usize>(size, rows.len()));
            let (mut nodes, mut ranks) = (vec![0; size], vec![0; size]);
            let stack = MemStack::new(&mut scratch);
            let flops =
                amd::order(&mut nodes, &mut ranks, upper, Default::default(), stack).ok()?;
            Some((Self { nodes, ranks }, flops.n_mult_subs_ldl))
        };
        if is_quick {
            return Ok(order());
        }
        // The ordering cannot be interrupted, so it gets a thread that can be left to finish alone.
        let (sender, receiver) = channel();
        std::thread::spawn(move || sender.send(order()));
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Err(RecvTimeoutError::Timeout) => job.check()?,
                outcome => return Ok(outcome.ok().flatten()),
            }
        }
    }

    fn later_neighbors(&self, graph: Graph, rank: u32) -> impl Iterator<Item = u32> {
        let neighbors = graph.neighbors(self.nodes[rank as usize]).iter();
        let ranks = neighbors.map(|&node| self.ranks[node as usize] as u32);
        ranks.filter(move |&other| other > rank)
    }

    /// Eliminates symbolically. Gives up past `work`, or when a front is too large.
    fn supernodes(&self, graph: Graph, mut work: f64, job: &Job) -> Result<Option<Vec<Supernode>>> {
        let size = self.nodes.len();
        let mut supernodes: Vec<Supernode> = Vec::new();
        // The supernodes whose borders begin at each rank.
        let mut waiting = vec![Vec::<usize>::new(); size];
        let mut last_seen = vec![u32::MAX; size];
        for rank in 0..size as u32 {
            job.check()?;
            let mut children = std::mem::take(&mut waiting[rank as usize]);
            children.sort_by_key(|&child| supernodes[child].border.len());
            let inherited = children
                .iter()
                .rev()
                .flat_map(|&child| &supernodes[child].border[1..]);
            let rows = inherited.copied().chain(self.later_neighbors(graph, rank));
            let is_new = |row: &u32| std::mem::replace(&mut last_seen[*row as usize], rank) != rank;
            let mut border: Vec<u32> = rows.filter(is_new).collect();
            border.sort();
            work -= triangle(border.len()) as f64;
            if work < 0.0 || triangle(border.len()) > MAX_ENTRIES {
                return Ok(None);
            }
            let nodes = 1 + children.iter().map(|&c| supernodes[c].nodes).sum::<usize>();

            // Padding the widest child's columns with zeros can be cheaper than a new front.
            let index = children.pop_if(|child| {
                let child = &supernodes[*child];
                let zeros = (border.len() + 1 - child.border.len()) * child.pivots.len();
                3 * zeros <= border.len()
            });
            let index = index.unwrap_or_else(|| {
                supernodes.push(Supernode::default());
                supernodes.len() - 1
            });
            if let Some(&parent) = border.first() {
                waiting[parent as usize].push(index);
            }
            let supernode = &mut supernodes[index];
            supernode.pivots.push(rank);
            supernode.children.append(&mut children);
            (supernode.border, supernode.nodes) = (border, nodes);
        }
        // With the largest subtree first, only logarithmically many fronts are open at once.
        for index in 0..supernodes.len() {
            let mut children = std::mem::take(&mut supernodes[index].children);
            children.sort_by_key(|&child| supernodes[child].nodes);
            supernodes[index].children = children;
        }
        Ok(Some(supernodes))
    }

    fn plan(&self, graph: Graph, work: f64, job: &Job) -> Result<Option<Plan>> {
        let Some(supernodes) = &self.supernodes(graph, work, job)? else {
            return Ok(None);
        };
        let degree = |&rank: &u32| graph.degree(self.nodes[rank as usize]) as f64;
        let mut updates = vec![1; self.nodes.len()];
        for supernode in supernodes {
            for &rank in supernode.rows() {
                updates[rank as usize] += supernode.pivots.len();
            }
        }
        // Parents first, and last children first: the reverse of the order of work.
        let mut fronts = Vec::with_capacity(supernodes.len());
        let mut row_of = vec![0; self.nodes.len()];
        let no_parent = Supernode::default();
        let roots = (0..supernodes.len()).filter(|&index| supernodes[index].border.is_empty());
        let mut pending: Vec<_> = roots.map(|root| (root, &no_parent, false)).collect();
        while let Some((index, parent, odd)) = pending.pop() {
            job.check()?;
            let own = &supernodes[index];
            for (row, &rank) in own.rows().enumerate() {
                row_of[rank as usize] = row;
            }
            let mut edges = Vec::new();
            for (column, &rank) in own.pivots.iter().enumerate() {
                let rows = self
                    .later_neighbors(graph, rank)
                    .map(|r| row_of[r as usize]);
                edges.extend(rows.map(|row| triangle(row) + column));
            }
            let weight = |rank: &u32| updates[*rank as usize] as f64 / degree(rank);
            fronts.push(Front {
                degrees: own.pivots.iter().map(degree).collect(),
                weights: own.rows().map(weight).collect(),
                edges,
                rows_in_parent: own.border.iter().map(|&rank| parent.row_of(rank)).collect(),
                parent_size: parent.pivots.len() + parent.border.len(),
                opens_parent: parent.children.last() == Some(&index),
                is_leaf: own.children.is_empty(),
                odd,
            });
            pending.extend(own.children.iter().rev().map(|&child| (child, own, !odd)));
        }
        fronts.reverse();
        let stack_sizes = stack_sizes(&fronts);
        Ok(Some(Plan {
            fronts,
            stack_sizes,
        }))
    }
}

impl Supernode {
    /// Ascending.
    fn rows(&self) -> impl Iterator<Item = &u32> {
        self.pivots.iter().chain(&self.border)
    }

    fn row_of(&self, rank: u32) -> u32 {
        let before = |rows: &[u32]| rows.partition_point(|&row| row < rank) as u32;
        before(&self.pivots) + before(&self.border)
    }
}

fn stack_sizes(fronts: &[Front]) -> [usize; 2] {
    let (mut held, mut most) = ([0; 2], [0; 2]);
    for front in fronts {
        let (own, entries) = (usize::from(front.odd), triangle(front.weights.len()));
        held[own] += usize::from(front.is_leaf) * entries;
        held[1 - own] += usize::from(front.opens_parent) * triangle(front.parent_size);
        most = [0, 1].map(|stack| held[stack].max(most[stack]));
        held[own] -= entries;
    }
    most
}
