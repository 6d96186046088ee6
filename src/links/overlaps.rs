//! The scores of all pairs that share a neighbour, in bulk.
//!
//! In a sparse network nearly all of them share just one, and then the score follows from degrees.
//! Those are only counted, and sums are kept for the few nodes that are reached twice.

use super::heuristics::{Local, Scorer};
use super::sums::Sums;

/// One worker's scratch space.
pub struct Overlaps<'a> {
    scorer: &'a Scorer<'a>,
    /// For a node that has been reached, `base` plus the place of the first neighbour that did.
    stamps: Vec<u32>,
    base: u32,
    repeats: Vec<u32>,
    sums: Sums<u128>,
    /// The pairs with one common neighbour, by the degree that decides their score: that of the
    /// neighbour, or for Jaccard the sum of their own.
    singles: Vec<i64>,
    degrees: Vec<u32>,
}

impl<'a> Overlaps<'a> {
    pub fn new(scorer: &'a Scorer<'a>) -> Self {
        let nodes = scorer.graph.nodes();
        let degree = |node| scorer.graph.degree(node) as u32;
        let degrees: Vec<_> = (0..nodes as u32).map(degree).collect();
        let highest = degrees.iter().copied().max().unwrap_or(0) as usize;
        Self {
            scorer,
            stamps: vec![0; nodes],
            base: 1,
            repeats: vec![0; highest],
            sums: Sums::new(nodes),
            singles: vec![0; 2 * highest + 1],
            degrees,
        }
    }

    /// Takes the pairs of `node` and a higher node, and visits those with several common neighbours.
    pub fn add(&mut self, node: u32, mut visit: impl FnMut(f64)) {
        let (scorer, graph) = (self.scorer, self.scorer.graph);
        let (middles, is_jaccard) = (graph.of(node), scorer.heuristic == Local::Jaccard);
        if self.base.checked_add(middles.len() as u32).is_none() {
            self.stamps.fill(0);
            self.base = 1;
        }
        let base = self.base;
        self.base += middles.len() as u32;
        // Finding all the lists first lets their cache misses overlap.
        let higher = |&middle: &u32| {
            let others = graph.of(middle);
            &others[others.partition_point(|&other| other <= node)..]
        };
        let lists: Vec<_> = middles.iter().map(higher).collect();
        for ((stamp, &middle), others) in (base..).zip(middles).zip(lists) {
            let mut count = 0;
            for &other in others {
                let first = &mut self.stamps[other as usize];
                let is_repeat = *first >= base;
                *first = std::hint::select_unpredictable(is_repeat, *first, stamp);
                self.repeats[count] = other;
                count += usize::from(is_repeat);
            }
            self.sums.add(&self.repeats[..count], scorer.weight(middle));
            if is_jaccard {
                for &other in others {
                    self.singles[middles.len() + self.degrees[other as usize] as usize] += 1;
                }
            } else {
                self.singles[graph.degree(middle)] += (others.len() - count) as i64;
            }
        }
        for (other, later) in self.sums.iter() {
            let first = middles[(self.stamps[other as usize] - base) as usize];
            let sum = later + scorer.weight(first);
            if is_jaccard {
                self.singles[middles.len() + graph.degree(other)] -= sum as i64;
            } else {
                self.singles[graph.degree(first)] -= 1;
            }
            visit(scorer.finish(sum, node, other));
        }
        self.sums.clear();
    }

    /// The scores of the pairs with one common neighbour so far, and how many have each.
    pub fn singles(&self) -> impl Iterator<Item = (f64, i64)> {
        let score = |degree: usize| match self.scorer.heuristic {
            Local::Jaccard => 1.0 / (degree - 1) as f64,
            // No other score looks at the pair itself.
            local => self.scorer.finish(local.weight(degree), 0, 0),
        };
        let filled = self.singles.iter().enumerate().filter(|entry| *entry.1 > 0);
        filled.map(move |(degree, &count)| (score(degree), count))
    }
}
