//! The pushes of [`super::pagerank`] from several starts at once, for mass that covers the network.
//!
//! The rounds and the whole numbers are the same, and so are the ranks.

use super::batch::{LANES, Line};
use super::pagerank::{ONE, limit, share};
use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::runtime::Job;
use crate::{with_simd, work};

pub struct Masses {
    /// What each node has received since it last pushed, and before that.
    held: Vec<Line<u64>>,
    pushed: Vec<Line<u64>>,
    /// The nodes that push in this round, and what each of their neighbours gets.
    due: Vec<u32>,
    shares: Vec<Line<u64>>,
}

impl Masses {
    pub fn new(nodes: usize) -> Result<Self> {
        Ok(Self {
            held: work::zeroed(nodes)?,
            pushed: work::zeroed(nodes)?,
            due: work::zeroed(nodes)?,
            shares: work::zeroed(nodes)?,
        })
    }

    pub fn received(&self, node: u32, lane: usize) -> u64 {
        self.held[node as usize].0[lane] + self.pushed[node as usize].0[lane]
    }

    pub fn spread(
        &mut self,
        job: &Job,
        graph: &Adjacency,
        tolerance: u64,
        starts: &[u32],
    ) -> Result<()> {
        self.held.fill(Line::default());
        self.pushed.fill(Line::default());
        for (lane, &start) in starts.iter().enumerate() {
            let others = graph.of(start);
            self.pushed[start as usize].0[lane] = if others.is_empty() { 0 } else { ONE };
            for &other in others {
                self.held[other as usize].0[lane] += share(ONE, others.len()) as u64;
            }
        }
        with_simd!(_simd => loop {
            job.check()?;
            match self.take_shares(graph, tolerance) {
                0 => return Ok(()),
                count => self.push(graph, count),
            }
        })
    }

    /// Lists the nodes that hold too much in any lane, and returns their number.
    #[inline(always)]
    fn take_shares(&mut self, graph: &Adjacency, tolerance: u64) -> usize {
        let mut count = 0;
        for (node, (held, pushed)) in (0..).zip(self.held.iter_mut().zip(&mut self.pushed)) {
            let degree = graph.degree(node);
            // All amounts fit in 63 bits, and signed numbers are quicker to compare.
            let limit = limit(tolerance, degree) as i64;
            let mut taken = [0; LANES];
            for (taken, &held) in taken.iter_mut().zip(&held.0) {
                *taken = if held as i64 >= limit { held } else { 0 };
            }
            if taken.iter().fold(0, |any, taken| any | taken) == 0 {
                continue;
            }
            let mut shares = [0; LANES];
            for (lane, shares) in shares.iter_mut().enumerate() {
                *shares = whole(share(taken[lane], degree));
            }
            held.0 = std::array::from_fn(|lane| held.0[lane] - taken[lane]);
            pushed.0 = std::array::from_fn(|lane| pushed.0[lane] + taken[lane]);
            (self.due[count], self.shares[count]) = (node, Line(shares));
            count += 1;
        }
        count
    }

    #[inline(always)]
    fn push(&mut self, graph: &Adjacency, count: usize) {
        let held = self.held.as_mut_slice();
        for (&node, &shares) in self.due[..count].iter().zip(&self.shares) {
            for &other in graph.of(node) {
                for (held, share) in held[other as usize].0.iter_mut().zip(shares.0) {
                    *held += share;
                }
            }
        }
    }
}

/// `value as u64`, by steps that AVX2 has.
#[inline(always)]
fn whole(value: f64) -> u64 {
    const HALF: f64 = (1u64 << 32) as f64;
    // Adding this to a small whole number leaves it in the low bits.
    const SHIFTER: f64 = (1u64 << 52) as f64;
    let high = (value / HALF).floor();
    let low = (value - high * HALF).floor();
    (high + SHIFTER).to_bits() << 32 | (low + SHIFTER).to_bits() & u64::from(u32::MAX)
}
