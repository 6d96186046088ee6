//! Moving the ends of edges without making a loop or a repeat.

use foldhash::HashSet;
use rand::RngExt;

use crate::error::Result;
use crate::memory;
use crate::random::Generator;
use crate::runtime::Job;
use crate::work;

/// The changing edges of one graph.
pub struct Rewirer {
    degrees: Vec<u32>,
    edge_set: EdgeSet,
}

enum EdgeSet {
    /// A matrix of bits, where that is not much larger than the list of edges.
    Dense {
        words: usize,
        bits: Vec<u64>,
    },
    Sparse(HashSet<(u32, u32)>),
}

impl Rewirer {
    pub fn new(nodes: usize, edges: &[(u32, u32)], job: &Job) -> Result<Self> {
        let words = nodes.div_ceil(64);
        let edge_set = if nodes * words <= 16 * (nodes + edges.len()) {
            EdgeSet::Dense {
                words,
                bits: work::zeroed(nodes * words)?,
            }
        } else {
            // The table may double once, as removed edges leave their marks.
            memory::check(48 * edges.len())?;
            EdgeSet::Sparse(HashSet::with_capacity_and_hasher(
                edges.len(),
                Default::default(),
            ))
        };
        let mut rewirer = Self {
            degrees: work::zeroed(nodes)?,
            edge_set,
        };
        for &(a, b) in edges {
            job.check()?;
            rewirer.edge_set.toggle(a, b);
            rewirer.degrees[a as usize] += 1;
            rewirer.degrees[b as usize] += 1;
        }
        Ok(rewirer)
    }

    /// Moves the end `old` of an edge to a uniformly chosen node that `kept` is not yet joined to,
    /// and returns that node. If there is none, the edge stays.
    pub fn move_end(&mut self, kept: u32, old: u32, random: &mut Generator) -> u32 {
        let nodes = self.degrees.len() as u32;
        let free = nodes - 1 - self.degrees[kept as usize];
        let new = match &self.edge_set {
            _ if free == 0 => return old,
            EdgeSet::Dense { words, bits } if free < nodes / 8 => nth_stranger(
                &bits[kept as usize * words..][..*words],
                kept,
                random.random_range(0..free),
            ),
            edge_set => loop {
                let node = random.random_range(0..nodes);
                if node != kept && !edge_set.contains(kept, node) {
                    break node;
                }
            },
        };
        self.edge_set.toggle(kept, old);
        self.edge_set.toggle(kept, new);
        self.degrees[old as usize] -= 1;
        self.degrees[new as usize] += 1;
        new
    }
}

/// The node of the given rank among those that are neither `node` nor in its `row`.
fn nth_stranger(row: &[u64], node: u32, mut rank: u32) -> u32 {
    for (word, &joined) in (0..).zip(row) {
        let mut strangers = !(joined | u64::from(word == node / 64) << (node % 64));
        if rank < strangers.count_ones() {
            (0..rank).for_each(|_| strangers &= strangers - 1);
            return 64 * word + strangers.trailing_zeros();
        }
        rank -= strangers.count_ones();
    }
    unreachable!("the rank is below the number of strangers")
}

impl EdgeSet {
    #[inline]
    fn contains(&self, a: u32, b: u32) -> bool {
        match self {
            Self::Dense { words, bits } => {
                bits[a as usize * words + b as usize / 64] >> (b % 64) & 1 == 1
            }
            Self::Sparse(pairs) => pairs.contains(&(a.min(b), a.max(b))),
        }
    }

    #[inline]
    fn toggle(&mut self, a: u32, b: u32) {
        match self {
            Self::Dense { words, bits } => {
                bits[a as usize * *words + b as usize / 64] ^= 1 << (b % 64);
                bits[b as usize * *words + a as usize / 64] ^= 1 << (a % 64);
            }
            Self::Sparse(pairs) => {
                let pair = (a.min(b), a.max(b));
                if !pairs.insert(pair) {
                    pairs.remove(&pair);
                }
            }
        }
    }
}
