//! An inverted index, which names the graphs that share the most rare features with a query.

use super::shortlist::Shortlist;
use crate::error::Result;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

/// The entries read for each feature of a query, on average; and the most that a large index adds.
const READS_PER_FEATURE: usize = 5;
const MOST_EXTRA_READS: usize = 1 << 15;

pub struct Index {
    /// The graphs with a feature in bucket `b` are `holders[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    holders: Vec<u32>,
    /// Each graph's number of nodes and edges.
    sizes: Vec<usize>,
}

/// A thread's scratch space. Between queries, every score is 0.
#[derive(Default)]
pub struct Tally {
    scores: Vec<u32>,
    scored: Vec<u32>,
}

impl Index {
    pub fn new(features: &[Vec<u32>], sizes: Vec<usize>, job: &Job) -> Result<Self> {
        let total: usize = features.iter().map(Vec::len).sum();
        if total > u32::MAX as usize {
            refuse!("the training set is too large to search for copies; use a part of it");
        }
        let buckets = total.next_power_of_two().max(1 << 16);
        let mut starts = work::zeroed::<u32>(buckets + 1)?;
        for own in features {
            job.check()?;
            for &feature in own {
                starts[feature as usize & (buckets - 1)] += 1;
            }
        }
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut holders = work::zeroed::<u32>(total)?;
        for (graph, own) in (0..).zip(features) {
            job.check()?;
            for &feature in own {
                let start = &mut starts[feature as usize & (buckets - 1)];
                *start -= 1;
                holders[*start as usize] = graph;
            }
        }
        Ok(Self {
            starts,
            holders,
            sizes,
        })
    }

    /// Up to `count` graphs that are most like one with these `features` and `size`, likest first.
    pub fn likest(
        &self,
        features: &[u32],
        size: usize,
        count: usize,
        tally: &mut Tally,
    ) -> Vec<u32> {
        let scored = self.score(features, tally);
        let mut best = Shortlist::new(count);
        for &graph in &tally.scored[..scored] {
            let shared = std::mem::take(&mut tally.scores[graph as usize]);
            if shared > best.bar {
                // A large graph shares many features by chance.
                let other = self.sizes[graph as usize];
                let ratio = size.min(other) as f64 / size.max(other).max(1) as f64;
                best.offer((f64::from(shared) * ratio * ratio) as u32, graph);
            }
        }
        best.graphs()
    }

    /// Adds the rarity of each feature to the scores of its holders, and says how many got one.
    /// The commonest features are skipped, which bounds the work whatever the index holds.
    fn score(&self, features: &[u32], tally: &mut Tally) -> usize {
        let graphs = self.sizes.len();
        let holders_of = |&feature: &u32| {
            let bucket = feature as usize & (self.starts.len() - 2);
            &self.holders[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
        };
        let mut lists: Vec<&[u32]> = features.iter().map(holders_of).collect();
        let bits = |len: usize| usize::BITS - len.leading_zeros();
        let mut reads = [0; usize::BITS as usize];
        for list in &lists {
            reads[bits(list.len()) as usize] += list.len();
        }
        let mut left = READS_PER_FEATURE * features.len() + graphs.min(MOST_EXTRA_READS);
        let mut common = 0;
        while common < reads.len() && reads[common] <= left {
            left -= reads[common];
            common += 1;
        }

        tally.scores.resize(graphs, 0);
        tally.scored.resize(graphs + 1, 0);
        let mut scored = 0;
        // Without a branch, since it would be a toss-up.
        let mut rare = 0;
        for index in 0..lists.len() {
            lists[rare] = lists[index];
            rare += usize::from((1..common).contains(&(bits(lists[rare].len()) as usize)));
        }
        let (scores, marked) = (&mut tally.scores[..], &mut tally.scored[..]);
        for &list in &lists[..rare] {
            let rarity = 8 * (bits(graphs) + 1).saturating_sub(bits(list.len())).max(1);
            for &graph in list {
                let score = &mut scores[graph as usize];
                marked[scored] = graph;
                scored += usize::from(*score == 0);
                *score = score.saturating_add(rarity);
            }
        }
        scored
    }
}
