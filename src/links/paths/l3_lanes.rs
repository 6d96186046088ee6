//! The rows of [`super::l3`] from several starts at once, for walks that cover the network.
//!
//! The last step adds floats. A sum that could be rounded either way is added again in whole
//! numbers, so the scores have the same bits.

use super::batch::Line;
use super::l3::{ONE, finish};
use super::{Steps, is_near_rounding, rounded};
use crate::error::Result;
use crate::runtime::Job;
use crate::{with_simd, work};

pub struct Walks {
    /// For each node v, the weights of the nodes u between the start and it.
    seconds: Vec<Line<u64>>,
    thirds: Vec<Line<f64>>,
}

impl Walks {
    pub fn new(nodes: usize) -> Result<Self> {
        Ok(Self {
            seconds: work::zeroed(nodes)?,
            thirds: work::zeroed(nodes)?,
        })
    }

    /// Whether 64 bits hold the sums of two steps from `start`.
    pub fn has_room(steps: Steps, start: u32) -> bool {
        steps.forward.degree(start) < (u64::MAX / ONE as u64) as usize
    }

    pub fn take(&mut self, job: &Job, steps: Steps, weights: &[u64], starts: &[u32]) -> Result<()> {
        self.seconds.fill(Line::default());
        self.thirds.fill(Line::default());
        let (seconds, thirds) = (self.seconds.as_mut_slice(), self.thirds.as_mut_slice());
        // Starts often have the same large neighbours, whose arcs are then followed once.
        let mut firsts = Vec::new();
        for (lane, &start) in starts.iter().enumerate() {
            firsts.extend(steps.forward.of(start).iter().map(|&first| (first, lane)));
        }
        firsts.sort_unstable();
        job.check()?;
        with_simd!(_simd => for lanes in firsts.chunk_by(|a, b| a.0 == b.0) {
            let (first, mut amounts) = (lanes[0].0, Line::default());
            for &(_, lane) in lanes {
                amounts.0[lane] = weights[first as usize];
            }
            for &second in steps.forward.of(first) {
                for (sum, amount) in seconds[second as usize].0.iter_mut().zip(amounts.0) {
                    *sum += amount;
                }
            }
        });
        job.check()?;
        with_simd!(_simd => for (second, (sums, &weight)) in (0..).zip(seconds.iter().zip(weights)) {
            if sums.0.iter().fold(0, |any, sum| any | sum) != 0 {
                let amounts = Line(sums.0.map(|sum| sum as f64)).times(weight as f64 / (ONE * ONE));
                for &third in steps.forward.of(second) {
                    thirds[third as usize] = thirds[third as usize].plus(amounts);
                }
            }
        });
        Ok(())
    }

    pub fn visit(
        &self,
        steps: Steps,
        weights: &[u64],
        lane: usize,
        visit: &mut dyn FnMut(u32, f64),
    ) {
        let through = |&second: &u32| {
            u128::from(self.seconds[second as usize].0[lane]) * u128::from(weights[second as usize])
        };
        for (node, sums) in (0..).zip(&self.thirds) {
            let sum = sums.0[lane];
            if sum == 0.0 {
                continue;
            }
            // Each addition errs by at most one unit, as do the conversions and the product.
            match is_near_rounding(sum, steps.backward.degree(node) as u64 + 4) {
                true => visit(
                    node,
                    finish(steps.backward.of(node).iter().map(through).sum()),
                ),
                false => visit(node, rounded(sum)),
            }
        }
    }
}
