//! The spectral and wavelet histograms of the normalised Laplacian.
//!
//! Both add up over connected components. Small components are reduced several at a time, one in
//! each vector lane. Large ones use their sparsity where that pays, and else a dense solver.

mod counts;
mod dense;
pub mod eigenpairs;
mod eigenvectors;
mod laguerre;
mod pieces;
mod sturm;
mod tally;
mod tridiagonal;
mod twisted;
mod wavelet;

use std::cmp::Reverse;

use rayon::prelude::*;

pub use self::dense::decompose;
use self::pieces::{Piece, Pieces};
use self::tally::{Request, Tally};
use super::histogram::Bins;
use super::sparse_spectrum;
use crate::error::Result;
use crate::graph::GraphSet;
use crate::memory;
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::simd::MAX_LANES;
use crate::with_simd;

/// The largest component that shares vector lanes; beyond it a batch falls out of the cache.
const LANE_NODES: usize = 256;
/// Larger graphs take turns, each with all threads, so that only one dense matrix exists.
const SOLO_NODES: usize = 1200;

/// One eigenvalue histogram for each of `histograms`, then the wavelet histograms if wanted.
pub fn describe(
    graphs: GraphSet,
    histograms: &[Bins],
    with_wavelet: bool,
    job: &Job,
) -> Result<Vec<RowBuffer>> {
    let request = Request::new(histograms, with_wavelet);
    let size = |index: usize| graphs.graph(index).num_nodes();
    // Lanes are padded to the largest of their batch, so neighbours should be of a size.
    let mut order: Vec<usize> = (0..graphs.len()).collect();
    order.sort_by_key(|&index| Reverse(size(index)));
    let (large, small) = order.split_at(order.partition_point(|&index| size(index) > LANE_NODES));
    let (solo, medium) = large.split_at(large.partition_point(|&index| size(index) > SOLO_NODES));
    // Long groups fill the lanes of the few pieces that need a second try.
    let batches = small.len() / (4 * MAX_LANES * rayon::current_num_threads());
    let batches = (batches - batches % 2).clamp(1, 16);
    let shared = medium.chunks(1).chain(small.chunks(MAX_LANES * batches));
    let shared: Vec<&[usize]> = shared.collect();

    let run = |group: &[usize]| describe_group(graphs, group, &request, job);
    let mut parts = solo.chunks(1).map(run).collect::<Result<Vec<_>>>()?;
    let tasks = shared.par_iter().with_max_len(1).map(|group| run(group));
    parts.extend(tasks.collect::<Result<Vec<_>>>()?);

    let mut places = vec![(0, 0); graphs.len()];
    for (part, group) in solo.chunks(1).chain(shared).enumerate() {
        for (row, &index) in group.iter().enumerate() {
            places[index] = (part, row);
        }
    }
    let in_input_order = |table: usize| {
        let row = |index: usize| {
            let (part, row) = places[index];
            parts[part][table].view().row(row)
        };
        RowBuffer::gather(places.len(), &row, job)
    };
    (0..request.tables()).map(in_input_order).collect()
}

fn describe_group(
    graphs: GraphSet,
    group: &[usize],
    request: &Request,
    job: &Job,
) -> Result<Vec<RowBuffer>> {
    let nodes = group.iter().map(|&index| graphs.graph(index).num_nodes());
    let _room =
        memory::claim(256 * nodes.sum::<usize>() + 4 * group.len() * request.shifts().len())?;
    let mut tallies = vec![Tally::new(request); group.len()];
    let pieces = Pieces::of(group.iter().map(|&index| graphs.graph(index)));
    let mut pieces: Vec<Piece> = pieces.iter().collect();
    pieces.sort_by_key(|piece| Reverse(piece.len()));
    let (large, small) = pieces.split_at(pieces.partition_point(|piece| piece.len() > LANE_NODES));
    for piece in large {
        let tally = &mut tallies[piece.owner];
        let may_pay = sparse_spectrum::may_pay(piece.len(), piece.num_edges(), request.shifts());
        if may_pay && !request.with_wavelet {
            let alone = piece.to_graph(job)?;
            let graph = alone.view().graph(0);
            if let Some(counts) = sparse_spectrum::count_below(graph, request.shifts(), job)? {
                tally.add_counts(piece.len(), counts);
                continue;
            }
        }
        dense::solve(piece, group[piece.owner], request, tally, job)?;
    }
    match request.with_wavelet {
        true => {
            with_simd!(simd => wavelet::add_pieces(simd, small, request.shifts(), &mut tallies, job))?
        }
        false => with_simd!(simd => counts::add(simd, small, request.shifts(), &mut tallies, job))?,
    }
    job.advance(group.len())?;
    Ok(request.rows(&tallies))
}
