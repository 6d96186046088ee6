//! Exact eigenvalue counts of large sparse graphs.
//!
//! By Sylvester's law of inertia, the normalised Laplacian has as many eigenvalues below σ as the
//! factorisation LΔLᵀ of (1 - σ)D - A has negative pivots. All shifts share one fill-reducing order,
//! so each takes one lane of a vector. A fixed order cannot avoid tiny pivots: at σ = 1 - 1e-9 every
//! leaf is one. Double-double arithmetic absorbs them, and a bound on the backward error, summed
//! along the way, proves that it did.

mod dissection;
mod double;
mod factor;
mod plan;
#[cfg(test)]
mod tests;

use std::sync::Mutex;

use rayon::prelude::*;

use super::dense_spectrum::MOST_NODES as DENSE_NODES;
use crate::error::Result;
use crate::graph::Graph;
use crate::memory;
use crate::runtime::Job;
use plan::Plan;

/// Every count is exact for a matrix this close, in the 2-norm, to the normalised Laplacian.
const TOLERANCE: f64 = 1e-12;

/// The most matrix entries that the threads hold at once; 2 GiB with the widest vectors.
const MAX_ENTRIES: usize = 1 << 24;

/// The dense method's time for n nodes, in multiply-adds of whole vectors here, divided by n³.
const DENSE_COST: f64 = 0.012;

/// For each of the ascending `shifts`, the number of eigenvalues of the normalised Laplacian below it.
///
/// Gives `None` if the graph fills in so much that the dense method is quicker, if it has an isolated
/// node, or if the counts cannot be proved, as when a shift is itself an eigenvalue.
pub fn count_below(graph: Graph, shifts: &[f64], job: &Job) -> Result<Option<Vec<u32>>> {
    count_within(graph, shifts, affordable(graph.num_nodes(), shifts), job)
}

/// Whether it is worth looking for an order. Any takes at least edges² / (2 nodes) multiply-adds,
/// and few graphs take under twice that.
pub fn may_pay(nodes: usize, edges: usize, shifts: &[f64]) -> bool {
    (edges as f64).powi(2) / nodes as f64 <= affordable(nodes, shifts)
}

/// The multiply-adds of one factorisation at which the dense method is as quick.
fn affordable(nodes: usize, shifts: &[f64]) -> f64 {
    let groups = shifts.len().div_ceil(factor::lanes()).max(1);
    // Past its limit the dense method is no choice, so a slower factorisation is welcome.
    let cost = match nodes > DENSE_NODES {
        true => 0.04,
        false => DENSE_COST,
    };
    cost * (nodes as f64).powi(3) / groups as f64
}

fn count_within(graph: Graph, shifts: &[f64], work: f64, job: &Job) -> Result<Option<Vec<u32>>> {
    let _room = memory::claim(400 * graph.num_nodes() + 96 * graph.num_edges())?;
    let Some(plan) = Plan::new(graph, work, job)? else {
        return Ok(None);
    };
    let workers = rayon::current_num_threads().min(MAX_ENTRIES / plan.entries().max(1));
    if workers == 0 {
        return Ok(None);
    }
    memory::check(workers * plan.entries() * 16 * factor::lanes())?;
    // A coarse round comes first, since no work is needed between two shifts with the same count.
    let mut counts = vec![None; shifts.len()];
    let stride = shifts.len().div_ceil(workers * factor::lanes()).max(1);
    let coarse: Vec<usize> = (0..shifts.len()).step_by(stride).collect();
    fill(&mut counts, &coarse, shifts, &plan, workers, job)?;
    let mut fine = Vec::new();
    for &first in &coarse {
        let next = shifts.len().min(first + stride);
        let whole = Some(graph.num_nodes() as u32);
        match counts[first] {
            None => return Ok(None),
            count if count == counts.get(next).copied().unwrap_or(whole) => {
                counts[first..next].fill(count);
            }
            _ => fine.extend(first + 1..next),
        }
    }
    fill(&mut counts, &fine, shifts, &plan, workers, job)?;
    Ok(counts.into_iter().collect())
}

/// Sets the counts of the `chosen` shifts, where they can be proved.
fn fill(
    counts: &mut [Option<u32>],
    chosen: &[usize],
    shifts: &[f64],
    plan: &Plan,
    workers: usize,
    job: &Job,
) -> Result<()> {
    let mut results = vec![None; chosen.len()];
    let shifts: Vec<f64> = chosen.iter().map(|&index| shifts[index]).collect();
    let groups = shifts.chunks(factor::lanes());
    let groups = Mutex::new(groups.zip(results.chunks_mut(factor::lanes())));
    let next = || groups.lock().ok()?.next();
    let work =
        |_| factor::count_negative_pivots(crate::simd::arch(), plan, std::iter::from_fn(next), job);
    (0..workers).into_par_iter().try_for_each(work)?;
    for (&index, result) in chosen.iter().zip(results) {
        counts[index] = result;
    }
    Ok(())
}
