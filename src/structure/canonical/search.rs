//! Individualisation and refinement, after McKay and Piperno, "Practical graph isomorphism, II".
//!
//! Each branch isolates one node of a cell and refines. The canonical leaf is the least by its trace
//! of refinement digests and then by the renumbered graph itself, so a collision of digests can
//! cost time but cannot change which graphs come out equal. Two equal leaves reveal an automorphism,
//! which prunes the branches that it maps onto earlier ones.

use std::cmp::Ordering;

use super::owned_graph::OwnedGraph;
use super::partition::Partition;
use super::pieces::settle_small_pieces;
use crate::error::Result;
use crate::runtime::Job;

/// The nodes that an automorphism moves, each with its image.
type Automorphism = Vec<(u32, u32)>;

/// Ends every trace, so that none is a prefix of another. Digests are made odd.
const END_OF_TRACE: u64 = 0;

struct Leaf {
    path: Vec<u32>,
    order: Vec<u32>,
    form: Vec<u32>,
}

/// The least trace so far, and the least leaf that has it.
#[derive(Default)]
struct Best {
    trace: Vec<u64>,
    /// How much of `trace` the current path has repeated.
    matched: usize,
    leaf: Option<Leaf>,
}

impl Best {
    /// Follows the current path one step; false if it can no longer lead to the least leaf.
    fn observe(&mut self, digest: u64) -> bool {
        match self.trace.get(self.matched).map(|best| digest.cmp(best)) {
            Some(Ordering::Greater) => return false,
            Some(Ordering::Equal) => {}
            Some(Ordering::Less) | None => {
                self.trace.truncate(self.matched);
                self.trace.push(digest);
                self.leaf = None;
            }
        }
        self.matched += 1;
        true
    }
}

/// A point of the search at which one of the nodes of a cell is chosen.
struct Fork {
    mark: usize,
    matched: usize,
    choices: Vec<u32>,
    tried: usize,
    /// A union-find forest over the indices of `choices`; each root is the least of its orbit.
    orbits: Vec<u32>,
    automorphisms_seen: usize,
}

impl Fork {
    fn new(partition: &Partition, matched: usize) -> Self {
        let cells = partition.cells().map(|cell| partition.members(cell));
        let largest = cells.max_by_key(|cell| cell.len());
        let mut choices = largest.unwrap_or_default().to_vec();
        choices.sort_unstable();
        Self {
            mark: partition.mark(),
            matched,
            orbits: (0..choices.len() as u32).collect(),
            choices,
            tried: 0,
            automorphisms_seen: 0,
        }
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.orbits[index] as usize != index {
            self.orbits[index] = self.orbits[self.orbits[index] as usize];
            index = self.orbits[index] as usize;
        }
        index
    }

    fn join_orbits(&mut self, partition: &Partition, automorphisms: &[Automorphism]) {
        let keeps_cell = |&(a, b): &(u32, u32)| partition.cell_of(a) == partition.cell_of(b);
        let unseen = &automorphisms[self.automorphisms_seen..];
        self.automorphisms_seen = automorphisms.len();
        for moves in unseen.iter().filter(|moves| moves.iter().all(keeps_cell)) {
            for (node, image) in moves {
                if let Ok(a) = self.choices.binary_search(node)
                    && let Ok(b) = self.choices.binary_search(image)
                {
                    let (a, b) = (self.root(a), self.root(b));
                    self.orbits[a.max(b)] = a.min(b) as u32;
                }
            }
        }
    }

    /// The next node that no known automorphism of `partition` maps to an earlier choice.
    fn choose(&mut self, partition: &Partition, automorphisms: &[Automorphism]) -> Option<u32> {
        if self.tried > 0 {
            self.join_orbits(partition, automorphisms);
        }
        let mut untried = self.tried..self.choices.len();
        let index = untried.find(|&index| self.orbits[index] as usize == index)?;
        self.tried = index + 1;
        Some(self.choices[index])
    }

    fn chosen(&self) -> u32 {
        self.choices[self.tried - 1]
    }
}

/// The canonical order of `graph` among those that refine the equitable `partition`.
pub fn best_order(graph: &OwnedGraph, mut partition: Partition, job: &Job) -> Result<Vec<u32>> {
    settle_small_pieces(graph, &mut partition, job)?;
    if partition.is_discrete() {
        return Ok(partition.into_order());
    }
    let mut best = Best::default();
    let mut automorphisms = Vec::new();
    let mut forks = vec![Fork::new(&partition, 0)];
    while let Some(fork) = forks.last_mut() {
        job.check()?;
        partition.undo(fork.mark);
        best.matched = fork.matched;
        let Some(node) = fork.choose(&partition, &automorphisms) else {
            forks.pop();
            continue;
        };
        partition.isolate(node);
        partition.queue(partition.cell_of(node));
        if !partition.refine(graph, job, |digest| best.observe(digest | 1))? {
            continue;
        }
        settle_small_pieces(graph, &mut partition, job)?;
        if !partition.is_discrete() {
            forks.push(Fork::new(&partition, best.matched));
            continue;
        }
        best.observe(END_OF_TRACE);
        let mut leaf = Leaf {
            path: forks.iter().map(Fork::chosen).collect(),
            order: partition.order().to_vec(),
            form: Vec::new(),
        };
        graph.write_form(&leaf.order, &mut leaf.form);
        match &best.leaf {
            Some(least) if least.form < leaf.form => {}
            Some(least) if least.form == leaf.form => {
                let pairs = std::iter::zip(leaf.order, least.order.iter().copied());
                automorphisms.push(pairs.filter(|(a, b)| a != b).collect());
                // The whole branch since the two paths parted mirrors one that is finished.
                let shared = std::iter::zip(&leaf.path, &least.path).take_while(|(a, b)| a == b);
                forks.truncate(shared.count() + 1);
            }
            _ => best.leaf = Some(leaf),
        }
    }
    Ok(best.leaf.expect("the least trace ends in a leaf").order)
}
