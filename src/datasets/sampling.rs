//! Random subsets of pairs of nodes, in time proportional to the pairs chosen.

use rand::{Rng, RngExt};

use crate::error::Result;
use crate::random::Generator;
use crate::refuse;
use crate::runtime::Job;

/// The most edges drawn for one graph, and the most nodes and edges made by one call.
const MAX_GRAPH_EDGES: f64 = 5e7;
const MAX_TOTAL: f64 = 1e9;

/// Refuses a request that would fill the memory, given the expected sizes of its result.
pub fn check_request(most_edges: f64, total: f64) -> Result<()> {
    if most_edges > MAX_GRAPH_EDGES {
        refuse!("one graph would get about {most_edges:.0} edges, but the limit is 50,000,000");
    }
    if total > MAX_TOTAL {
        refuse!(
            "this would make about {total:.0} nodes and edges, but the limit for one call is \
             1,000,000,000; work in batches"
        );
    }
    Ok(())
}

pub fn count_pairs(nodes: usize) -> u64 {
    nodes as u64 * (nodes as u64).saturating_sub(1) / 2
}

/// Calls `hit` with each of `0..trials` with probability `p`, in ascending order.
#[inline]
pub fn successes(
    trials: u64,
    p: f64,
    random: &mut Generator,
    job: &Job,
    mut hit: impl FnMut(u64),
) -> Result<()> {
    if p >= 1.0 {
        for trial in 0..trials {
            job.check()?;
            hit(trial);
        }
    } else if p >= 0.08 {
        // Here a draw for each trial costs less than a logarithm for each success.
        let cutoff = (p * 2f64.powi(64)) as u64;
        for first in (0..trials).step_by(64) {
            job.check()?;
            let draws = 0..(trials - first).min(64);
            let mut hits = draws.fold(0, |hits, bit| {
                hits | u64::from(random.next_u64() < cutoff) << bit
            });
            while hits != 0 {
                hit(first + u64::from(hits.trailing_zeros()));
                hits &= hits - 1;
            }
        }
    } else if p > 0.0 {
        // The gaps are geometric (Batagelj and Brandes 2005).
        let log_miss = (-p).ln_1p();
        let mut next = 0u64;
        loop {
            job.check()?;
            next = next.saturating_add(((1.0 - random.random::<f64>()).ln() / log_miss) as u64);
            if next >= trials {
                break;
            }
            hit(next);
            next += 1;
        }
    }
    Ok(())
}

/// Turns ascending positions in the list (0, 1), (0, 2), …, (1, 2), … into those pairs.
pub fn pair_decoder(nodes: usize) -> impl FnMut(u64) -> (u32, u32) {
    let nodes = nodes as u64;
    let (mut low, mut row_end) = (0, nodes.saturating_sub(1));
    move |position| {
        while position >= row_end {
            low += 1;
            row_end += nodes - 1 - low;
        }
        (low as u32, (nodes - (row_end - position)) as u32)
    }
}

/// Calls `hit` with each pair of `0..nodes` with probability `p`, in ascending order.
pub fn random_pairs(
    nodes: usize,
    p: f64,
    random: &mut Generator,
    job: &Job,
    mut hit: impl FnMut((u32, u32)),
) -> Result<()> {
    let mut decode = pair_decoder(nodes);
    successes(count_pairs(nodes), p, random, job, |position| {
        hit(decode(position))
    })
}
