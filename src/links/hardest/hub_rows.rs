//! The neighbours of the largest hubs as rows of bits, which are summed many nodes at a time.

use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::runtime::Job;
use crate::{with_simd, work};

/// A hub has a row if it is linked to one in so many nodes. The row is then as quick as its list.
pub const SPARSEST: usize = 64;
/// Consecutive nodes lie in consecutive words, at the same bit, and so in the lanes of a vector.
pub const RUN: usize = 256;
const BITS: usize = u16::BITS as usize;

type Stripe = [u16; RUN];

#[derive(Clone, Copy)]
pub struct Row<'a>(&'a [Stripe]);

impl Row<'_> {
    #[inline(always)]
    pub fn has(self, node: u32) -> bool {
        let (stripe, word, bit) = place(node);
        self.0[stripe][word] & bit != 0
    }
}

/// The stripe, word and bit of a node.
#[inline(always)]
fn place(node: u32) -> (usize, usize, u16) {
    let (run, word) = (node as usize / RUN, node as usize % RUN);
    (run / BITS, word, 1 << (run % BITS))
}

pub struct HubRows {
    hubs: Vec<u32>,
    width: usize,
    stripes: Vec<Stripe>,
}

impl HubRows {
    /// Only nodes with more than `degree` neighbours are considered.
    pub fn new(job: &Job, graph: &Adjacency, degree: usize) -> Result<Self> {
        let degree = degree.max(graph.nodes() / SPARSEST);
        let nodes = 0..graph.nodes() as u32;
        let hubs = Vec::from_iter(nodes.filter(|&node| graph.degree(node) > degree));
        let width = graph.nodes().div_ceil(RUN * BITS).max(1);
        let mut stripes = work::zeroed::<Stripe>(hubs.len() * width)?;
        work::map(job, stripes.chunks_mut(width), |index, row| {
            for (stripe, word, bit) in graph.of(hubs[index]).iter().map(|&node| place(node)) {
                row[stripe][word] |= bit;
            }
            Ok(())
        })?;
        Ok(Self {
            hubs,
            width,
            stripes,
        })
    }

    pub fn of(&self, hub: u32) -> Option<Row<'_>> {
        let index = self.hubs.binary_search(&hub).ok()?;
        Some(Row(&self.stripes[index * self.width..][..self.width]))
    }
}

/// For each node, the sum of the weights of the rows that have it. All of them fit in 16 bits.
pub fn sum(rows: &[(Row, u16)], sums: &mut [[u16; RUN]]) {
    with_simd!(_simd => for (run, sums) in sums.iter_mut().enumerate() {
        let (stripe, _, bit) = place((run * RUN) as u32);
        let mut totals = [0; RUN];
        for &(row, weight) in rows {
            for (total, word) in totals.iter_mut().zip(&row.0[stripe]) {
                *total += if word & bit == 0 { 0 } else { weight };
            }
        }
        *sums = totals;
    })
}

/// The nodes that are `open` and whose sums are above 0, and at most `slack` below the sum that
/// `count` of them reach. Also gives the least sum that would do.
pub fn highest(
    sums: &[[u16; RUN]],
    count: usize,
    slack: u16,
    open: impl Fn(u32) -> bool,
) -> (Vec<u32>, u16) {
    const GROUP: usize = 16;
    let (mut found, mut bar, mut room) = (Vec::new(), 1, 2 * count);
    let weed = |found: &mut Vec<(u16, u32)>| {
        let Some(last) = found.len().checked_sub(count) else {
            return 1;
        };
        let reached = found.select_nth_unstable(last).1.0;
        let bar = reached.saturating_sub(slack).max(1);
        found.retain(|entry| entry.0 >= bar);
        bar
    };
    let groups = sums.as_flattened().as_chunks::<GROUP>().0;
    with_simd!(_simd => for (group, first) in groups.iter().zip((0u32..).step_by(GROUP)) {
        if !group.iter().fold(false, |any, &sum| any | (sum >= bar)) {
            continue;
        }
        let entries = group.iter().copied().zip(first..);
        found.extend(entries.filter(|&(sum, node)| sum >= bar && open(node)));
        if found.len() > room {
            bar = weed(&mut found);
            room = 2 * found.len();
        }
    });
    bar = weed(&mut found);
    let mut nodes = Vec::from_iter(found.into_iter().map(|entry| entry.1));
    nodes.sort_unstable();
    (nodes, bar)
}
