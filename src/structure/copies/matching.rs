//! A matching of two graphs' nodes, the edits that it stands for, and the search for a better one.

use super::growth::{Growth, NONE, seeds};
use super::profile::{Coloured, Profile, edge_label};
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;

/// How many more seeds a pair that may be close is grown from.
const RESTARTS: usize = 6;
/// How often the nodes at an edit are offered other partners.
const PASSES: usize = 3;
/// How many nodes such an offer is chosen from.
const CANDIDATES: usize = 64;

/// Every node of the smaller graph has a partner.
pub struct Matching {
    /// The partner of each of our nodes, or [`NONE`].
    pub partners: Vec<u32>,
    /// The nodes and edges that only one graph has, and those whose labels differ.
    pub edits: usize,
}

impl Matching {
    /// One matching, grown from the best seed.
    pub fn first(pair: [&Profile; 2], growth: &mut Growth, job: &Job) -> Result<Self> {
        let guides = guides(pair);
        let partners = growth.grow(guides, &seeds(guides[0], guides[1]), job)?;
        Ok(Self::new(pair, partners))
    }

    fn new(pair: [&Profile; 2], partners: Vec<u32>) -> Self {
        let edits = count_edits(pair.map(|profile| profile.plain.graph()), &partners);
        Self { partners, edits }
    }

    /// Whether it keeps so much that a better one could show the graphs to be close.
    pub fn is_promising(&self, pair: [&Profile; 2]) -> bool {
        let arcs: usize = guides(pair).map(|graph| graph.ends().len()).iter().sum();
        self.edits <= 8 + arcs / 6
    }

    /// The best of this matching and of others from other seeds, each mended by swaps.
    pub fn improved(self, pair: [&Profile; 2], growth: &mut Growth, job: &Job) -> Result<Self> {
        let least = pair[0].least_edits(pair[1]);
        if self.edits == least || !self.is_promising(pair) {
            return Ok(self);
        }
        let mut best = self.mended(pair, job)?;
        let [ours, theirs] = guides(pair);
        let mut all_seeds = [seeds(ours, theirs), seeds(theirs, ours)];
        for restart in 1..=RESTARTS {
            if best.edits == least {
                break;
            }
            // Growth is not symmetric, so the graphs take turns to lead.
            let seeds = &mut all_seeds[restart % 2];
            if restart / 2 < seeds.len() {
                seeds.swap(0, restart / 2);
            } else if restart > 1 {
                continue;
            }
            let partners = match restart % 2 {
                0 => growth.grow([ours, theirs], seeds, job)?,
                _ => inverse(
                    &growth.grow([theirs, ours], seeds, job)?,
                    ours.colours.len(),
                ),
            };
            let other = Self::new(pair, partners).mended(pair, job)?;
            if other.edits < best.edits {
                best = other;
            }
        }
        Ok(best)
    }

    fn mended(self, pair: [&Profile; 2], job: &Job) -> Result<Self> {
        let [ours, theirs] = pair.map(|profile| profile.plain.graph());
        let mut swaps = Swaps {
            ours,
            theirs,
            sources: inverse(&self.partners, theirs.num_nodes()),
            partners: self.partners,
            votes: vec![0; theirs.num_nodes()],
            voted: Vec::new(),
        };
        for _ in 0..PASSES {
            if !swaps.pass(job)? {
                break;
            }
        }
        Ok(Self::new(pair, swaps.partners))
    }
}

/// The forms of two graphs that a matching is grown on.
fn guides([ours, theirs]: [&Profile; 2]) -> [&Coloured; 2] {
    match (&ours.complement, &theirs.complement) {
        (Some(ours), Some(theirs)) => [ours, theirs],
        _ => [&ours.plain, &theirs.plain],
    }
}

fn inverse(partners: &[u32], len: usize) -> Vec<u32> {
    let mut sources = vec![NONE; len];
    for (node, &partner) in (0..).zip(partners).filter(|(_, b)| **b != NONE) {
        sources[partner as usize] = node;
    }
    sources
}

fn count_edits([ours, theirs]: [Graph; 2], partners: &[u32]) -> usize {
    let (mut nodes, mut arcs_kept, mut arcs_relabelled) = (0, 0, 0);
    // For each of their nodes, the last node seen beside it, and the arc from there.
    let mut beside = vec![(NONE, 0); theirs.num_nodes() + 1];
    for (a, &b) in partners.iter().enumerate().filter(|(_, b)| **b != NONE) {
        nodes += usize::from(labels_differ(ours, a as u32, theirs, b));
        for (arc, &far) in (0u32..).zip(theirs.neighbors(b as usize)) {
            beside[far as usize] = (b, arc);
        }
        let labels = ours.edge_labels(a).zip(theirs.edge_labels(b as usize));
        for (arc, &far) in ours.neighbors(a).iter().enumerate() {
            let (near, other) = beside[theirs.num_nodes().min(partners[far as usize] as usize)];
            arcs_kept += usize::from(near == b);
            if let Some((our_labels, their_labels)) = labels.filter(|_| near == b) {
                arcs_relabelled += usize::from(our_labels[arc] != their_labels[other as usize]);
            }
        }
    }
    let edges = ours.num_edges() + theirs.num_edges() - arcs_kept + arcs_relabelled / 2;
    ours.num_nodes().abs_diff(theirs.num_nodes()) + nodes + edges
}

fn labels_differ(ours: Graph, a: u32, theirs: Graph, b: u32) -> bool {
    let labels = ours.node_labels().zip(theirs.node_labels());
    labels.is_some_and(|(ours, theirs)| ours[a as usize] != theirs[b as usize])
}

/// Lets two nodes exchange partners wherever that saves an edit.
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
            let mut candidates = voted.iter().filter(|&&b| {
                // A hub is too dear to try for each of many small nodes.
                let is_cheap = self.theirs.degree(b as usize) <= CANDIDATES + 8 * degree;
                is_cheap && 2 * self.votes[b as usize] as isize > saving
            });
            let candidates: Vec<u32> = candidates.by_ref().take(CANDIDATES).copied().collect();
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
