//! The series 1 + βA + β²A² + … times one vector in each lane, by a sweep over all arcs per term.

use super::batch::Line;
use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::runtime::Job;
use crate::{with_simd, work};

pub struct Sweeps {
    /// The latest term at each node, the next, and the sum of all.
    pub term: Vec<Line<f64>>,
    next: Vec<Line<f64>>,
    pub totals: Vec<Line<f64>>,
    /// The nodes in one piece of work.
    piece: usize,
}

impl Sweeps {
    /// For one worker.
    pub fn new(nodes: usize) -> Self {
        Self {
            term: vec![Line::default(); nodes],
            next: vec![Line::default(); nodes],
            totals: vec![Line::default(); nodes],
            piece: nodes.max(1),
        }
    }

    /// For all workers together.
    pub fn shared(nodes: usize) -> Self {
        Self {
            piece: 4096,
            ..Self::new(nodes)
        }
    }

    /// Begins a series with the vectors that `fill` writes over zeros.
    pub fn begin(&mut self, fill: impl FnOnce(&mut [Line<f64>])) {
        self.term.fill(Line::default());
        fill(&mut self.term);
        self.totals.copy_from_slice(&self.term);
    }

    /// Begins a series at each of `starts`.
    pub fn begin_at(&mut self, starts: &[u32]) {
        self.begin(|first| {
            for (lane, &start) in starts.iter().enumerate() {
                first[start as usize].0[lane] = 1.0;
            }
        });
    }

    /// Adds so many `terms`. `backward` lists the nodes that lead to each.
    pub fn add(&mut self, job: &Job, backward: &Adjacency, beta: f64, terms: usize) -> Result<()> {
        for _ in 0..terms {
            let (term, piece) = (self.term.as_slice(), self.piece);
            let pieces = self.next.chunks_mut(piece);
            let pieces = pieces.zip(self.totals.chunks_mut(piece));
            work::map(job, pieces, |index, (next, totals)| {
                let sums = next.iter_mut().zip(totals).zip((index * piece) as u32..);
                with_simd!(_simd => for ((next, total), node) in sums {
                    *next = gather(term, backward.of(node)).times(beta);
                    *total = total.plus(*next);
                });
                Ok(())
            })?;
            std::mem::swap(&mut self.term, &mut self.next);
        }
        Ok(())
    }
}

/// The sum of `values` over `nodes`.
#[inline(always)]
pub fn gather(values: &[Line<f64>], nodes: &[u32]) -> Line<f64> {
    let mut sums = Line::default();
    for &node in nodes {
        sums = sums.plus(values[node as usize]);
    }
    sums
}
