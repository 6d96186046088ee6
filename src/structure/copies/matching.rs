//! A matching of two graphs' nodes, the edits that it stands for, and the search for a better one.

use super::growth::{Growth, NONE};
use super::profile::{Coloured, Profile};
use super::seeds::{put_first, seeds};
use super::swaps::{inverse, labels_differ, mend};
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;

/// How many more seeds a pair that may be close is grown from.
const RESTARTS: usize = 10;
/// The same while the pair still seems far, and only a false start could have hidden a copy.
const FAR_RESTARTS: usize = 6;
/// They end early once this many have given the best count again.
const CONFIRMATIONS: usize = 4;
/// The edits that a matching often has too many, before it is mended.
pub const SLACK: usize = 4;
/// Seeds of this likeness are rare by chance, so a true matching ignores few of them: one for so many
/// nodes, up to a limit.
const STRONG: i32 = 12;
const NODES_PER_IGNORED: usize = 21;
const MOST_IGNORED: usize = 3;

/// Every node of the smaller graph has a partner.
pub struct Matching {
    /// The partner of each of our nodes, or [`NONE`].
    pub partners: Vec<u32>,
    /// The nodes and edges that only one graph has, and those whose labels differ.
    pub edits: usize,
    /// Whether it parts many nodes that look alike, as it does after a false start.
    ignores_seeds: bool,
}

impl Matching {
    /// One matching, grown from the best seed, unless more than `limit` edges turn out to differ.
    pub fn first(
        pair: [&Profile; 2],
        limit: usize,
        growth: &mut Growth,
        job: &Job,
    ) -> Result<Option<Self>> {
        let guides = guides(pair);
        let seeds = seeds(guides[0], guides[1]);
        let Some(partners) = growth.grow(guides, &seeds, false, limit, job)? else {
            return Ok(None);
        };
        let strong = seeds.iter().take_while(|seed| seed.likeness >= STRONG);
        let ignored = strong.filter(|seed| partners[seed.ours as usize] != seed.theirs);
        let ignores_seeds =
            ignored.count() > (partners.len() / NODES_PER_IGNORED).clamp(1, MOST_IGNORED);
        Ok(Some(Self {
            ignores_seeds,
            ..Self::new(pair, partners)
        }))
    }

    fn new(pair: [&Profile; 2], partners: Vec<u32>) -> Self {
        let edits = count_edits(pair.map(|profile| profile.plain.graph()), &partners);
        Self {
            partners,
            edits,
            ignores_seeds: false,
        }
    }

    /// Whether it keeps so much that a better one could show the graphs to be close.
    pub fn is_promising(&self, pair: [&Profile; 2]) -> bool {
        self.edits <= promising_edits(pair)
    }

    /// The best of this matching and of others from other seeds, each mended by swaps.
    pub fn improved(self, pair: [&Profile; 2], growth: &mut Growth, job: &Job) -> Result<Self> {
        let least = pair[0].least_edits(pair[1]);
        if self.edits == least || !(self.is_promising(pair) || self.ignores_seeds) {
            return Ok(self);
        }
        let mut best = self.mended(pair, job)?;
        let [ours, theirs] = guides(pair);
        // A matching that keeps nearly every edge has made no false start.
        let enough = least.max((ours.ends().len() / 32).min(12));
        let mut all_seeds = [None, None];
        let mut confirmed = 0;
        for restart in 1..=RESTARTS {
            let is_far = !best.is_promising(pair);
            let is_hopeless = is_far && restart > FAR_RESTARTS;
            if best.edits <= enough || confirmed == CONFIRMATIONS || is_hopeless {
                break;
            }
            // Growth is not symmetric, so the graphs take turns to lead.
            let turn = [[ours, theirs], [theirs, ours]][restart % 2];
            let seeds = all_seeds[restart % 2].get_or_insert_with(|| seeds(turn[0], turn[1]));
            put_first(seeds, (restart - 1) / 2, turn);
            let last_wins = restart & 2 != 0;
            let limit = match is_far {
                true => promising_edits(pair),
                false => best.edits + SLACK,
            };
            let Some(mut partners) = growth.grow(turn, seeds, last_wins, limit, job)? else {
                continue;
            };
            if restart % 2 == 1 {
                partners = inverse(&partners, ours.colours.len());
            }
            let other = Self::new(pair, partners).mended(pair, job)?;
            confirmed += usize::from(other.edits == best.edits);
            if other.edits < best.edits {
                (best, confirmed) = (other, 0);
            }
        }
        Ok(best)
    }

    fn mended(self, pair: [&Profile; 2], job: &Job) -> Result<Self> {
        if !self.is_promising(pair) {
            return Ok(self);
        }
        let graphs = pair.map(|profile| profile.plain.graph());
        Ok(Self::new(pair, mend(graphs, self.partners, job)?))
    }
}

/// The forms of two graphs that a matching is grown on.
fn guides([ours, theirs]: [&Profile; 2]) -> [&Coloured; 2] {
    match (&ours.complement, &theirs.complement) {
        (Some(ours), Some(theirs)) => [ours, theirs],
        _ => [&ours.plain, &theirs.plain],
    }
}

/// A tenth of the edges that the two graphs have between them, and more for small graphs.
fn promising_edits(pair: [&Profile; 2]) -> usize {
    let arcs: usize = guides(pair).map(|graph| graph.ends().len()).iter().sum();
    (8 + arcs / 20).max(16)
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
