//! Mends a matching: two nodes exchange partners wherever that saves an edit.

use super::growth::NONE;
use super::profile::edge_label;
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;

/// How often the nodes at an edit are offered other partners.
const PASSES: usize = 3;
/// How many nodes such an offer is chosen from.
const CANDIDATES: usize = 64;

pub fn mend([ours, theirs]: [Graph; 2], partners: Vec<u32>, job: &Job) -> Result<Vec<u32>> {
    let mut swaps = Swaps {
        ours,
        theirs,
        sources: inverse(&partners, theirs.num_nodes()),
        partners,
        votes: vec![0; theirs.num_nodes()],
        voted: Vec::new(),
    };
    for _ in 0..PASSES {
        if !swaps.pass(job)? {
            break;
        }
    }
    Ok(swaps.partners)
}

/// The same matching, seen from the other graph, which has `len` nodes.
pub fn inverse(partners: &[u32], len: usize) -> Vec<u32> {
    let mut sources = vec![NONE; len];
    for (node, &partner) in (0..).zip(partners).filter(|(_, b)| **b != NONE) {
        sources[partner as usize] = node;
    }
    sources
}

pub fn labels_differ(ours: Graph, a: u32, theirs: Graph, b: u32) -> bool {
    let labels = ours.node_labels().zip(theirs.node_labels());
    labels.is_some_and(|(ours, theirs)| ours[a as usize] != theirs[b as usize])
}

struct Swaps<'a> {
    ours: Graph<'a>,
    theirs: Graph<'a>,
    partners: Vec<u32>,
    sources: Vec<u32>,
    /// For each of their nodes, how many edges of the node in hand it would keep.
    votes: Vec<u32>,
    voted: Vec<u32>,
}

impl Swaps<'_> {
    /// Whether anything was swapped.
    fn pass(&mut self, job: &Job) -> Result<bool> {
        let mut swapped = false;
        for a in 0..self.ours.num_nodes() as u32 {
            job.check()?;
            let degree = self.ours.degree(a as usize);
            let saving = self.saving(a);
            if saving == 2 * degree as isize {
                continue;
            }
            self.vote(a, CANDIDATES + 8 * degree);
            let voted = std::mem::take(&mut self.voted);
            let candidates = voted.iter().filter(|&&b| {
                // A hub is too dear to try for each of many small nodes.
                let is_cheap = self.theirs.degree(b as usize) <= CANDIDATES + 8 * degree;
                is_cheap && 2 * self.votes[b as usize] as isize > saving
            });
            let candidates: Vec<u32> = candidates.take(CANDIDATES).copied().collect();
            swapped |= candidates.into_iter().any(|b| self.try_swap(a, b, saving));
            voted.iter().for_each(|&b| self.votes[b as usize] = 0);
            self.voted = voted;
        }
        Ok(swapped)
    }

    fn vote(&mut self, a: u32, longest: usize) {
        self.voted.clear();
        for &far in self.ours.neighbors(a as usize) {
            let partner = self.partners[far as usize];
            if partner == NONE || self.theirs.degree(partner as usize) > longest {
                continue;
            }
            for &b in self.theirs.neighbors(partner as usize) {
                if self.votes[b as usize] == 0 {
                    self.voted.push(b);
                }
                self.votes[b as usize] += 1;
            }
        }
    }

    /// Gives `b` to `a`, whose present `saving` is known, if that saves an edit.
    fn try_swap(&mut self, a: u32, b: u32, saving: isize) -> bool {
        let (other, present) = (self.sources[b as usize], self.partners[a as usize]);
        let before = saving + self.saving(other);
        self.join(other, present);
        self.join(a, b);
        if self.saving(a) + self.saving(other) > before {
            return true;
        }
        self.join(other, b);
        self.join(a, present);
        false
    }

    fn join(&mut self, a: u32, b: u32) {
        if a != NONE {
            self.partners[a as usize] = b;
        }
        if b != NONE {
            self.sources[b as usize] = a;
        }
    }

    /// Two for each edge at `a` that the matching keeps, less one for each label that it changes.
    fn saving(&self, a: u32) -> isize {
        let Some(&b) = self.partners.get(a as usize).filter(|&&b| b != NONE) else {
            return 0;
        };
        let labels = self.ours.edge_labels(a as usize);
        let mut saving = -isize::from(labels_differ(self.ours, a, self.theirs, b));
        for (arc, &far) in self.ours.neighbors(a as usize).iter().enumerate() {
            if let Some(label) = edge_label(self.theirs, b, self.partners[far as usize]) {
                saving += 2 - isize::from(labels.is_some_and(|all| all[arc] != label));
            }
        }
        saving
    }
}
