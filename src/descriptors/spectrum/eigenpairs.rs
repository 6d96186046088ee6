//! The eigenpairs of whole graphs, and wavelet histograms from eigenpairs that a caller holds.

use faer::MatRef;
use rayon::prelude::*;

use super::eigenvectors::{BLOCK, Rotations};
use super::pieces::{Piece, Pieces};
use super::tally::{Request, Tally};
use super::tridiagonal::Tridiagonals;
use super::{LANE_NODES, dense, wavelet};
use crate::error::Result;
use crate::graph::GraphSet;
use crate::memory;
use crate::refuse;
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::simd::{MAX_LANES, Simd, Vector};
use crate::with_simd;

/// The most entries of all eigenvectors together, which take 16 GB.
const MOST_ENTRIES: u128 = 1 << 31;
/// Graphs in one task of [`wavelets`].
const CHUNK: usize = 16;

/// Ascending eigenvalues, and a row-major matrix whose columns are their eigenvectors.
#[derive(Default, Clone)]
pub struct Eigenpairs {
    pub values: Vec<f64>,
    pub vectors: Vec<f64>,
}

pub fn of_graphs(graphs: GraphSet, job: &Job) -> Result<Vec<Eigenpairs>> {
    let all = (0..graphs.len()).map(|index| graphs.graph(index));
    let entries: u128 = all.clone().map(|g| (g.num_nodes() as u128).pow(2)).sum();
    if entries > MOST_ENTRIES {
        refuse!(
            "the eigenvectors of these graphs pass the limit of 16 GB; the Wavelet descriptor \
             never holds them"
        );
    }
    memory::check(8 * entries as usize)?;
    let pieces = Pieces::whole(all);
    let mut pieces: Vec<Piece> = pieces.iter().collect();
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    let (large, small) = pieces.split_at(pieces.partition_point(|piece| piece.len() > LANE_NODES));
    let one = |piece: &Piece| Ok(vec![of_large(piece, job)?]);
    let lanes = |batch: &[Piece]| with_simd!(simd => in_lanes(simd, batch, job));
    let tasks = large.par_iter().map(one);
    let tasks = tasks.chain(small.par_chunks(MAX_LANES).map(lanes));
    let solved: Vec<Vec<Eigenpairs>> = tasks.collect::<Result<_>>()?;
    let mut in_order = vec![Eigenpairs::default(); graphs.len()];
    for (piece, pairs) in pieces.iter().zip(solved.into_iter().flatten()) {
        in_order[piece.owner] = pairs;
    }
    Ok(in_order)
}

fn of_large(piece: &Piece, job: &Job) -> Result<Eigenpairs> {
    job.advance(1)?;
    let (values, matrix) = dense::eigenpairs(piece, piece.owner, job)?;
    let rows = matrix.row_iter();
    let vectors = rows.flat_map(|row| row.iter().copied()).collect();
    Ok(Eigenpairs { values, vectors })
}

#[inline(always)]
fn in_lanes<S: Simd>(simd: S, pieces: &[Piece], job: &Job) -> Result<Vec<Eigenpairs>> {
    let (mut reduced, mut rotations) = (Tridiagonals::new(simd), Rotations::default());
    let mut solved = Vec::new();
    for batch in pieces.chunks(Vector::<S>::LANES) {
        job.advance(batch.len())?;
        reduced.reduce(batch);
        let eigenvalues = rotations.diagonalize(&reduced, batch);
        let (start, mut orders) = (solved.len(), Vec::new());
        for (lane, piece) in batch.iter().enumerate() {
            let value = |k: &usize| eigenvalues[*k].lanes()[lane];
            let mut order: Vec<usize> = (0..piece.len()).collect();
            order.sort_by(|a, b| value(a).total_cmp(&value(b)));
            solved.push(Eigenpairs {
                values: order.iter().map(value).collect(),
                vectors: Vec::with_capacity(piece.len().pow(2)),
            });
            orders.push(order);
        }
        let mut blocks = Vec::new();
        rotations.eigenvectors(&reduced, &mut blocks);
        for (first, rows) in (0..)
            .step_by(BLOCK)
            .zip(blocks.chunks_exact(eigenvalues.len()))
        {
            for (lane, (pairs, order)) in solved[start..].iter_mut().zip(&orders).enumerate() {
                for node in first..order.len().min(first + BLOCK) {
                    let entry = |&k: &usize| rows[k][node - first].lanes()[lane];
                    pairs.vectors.extend(order.iter().map(entry));
                }
            }
        }
    }
    Ok(solved)
}

/// The wavelet histogram of each graph, from its eigenvalues and its eigenvectors as columns.
pub fn wavelets(graphs: &[(&[f64], MatRef<f64>)], job: &Job) -> Result<RowBuffer> {
    let request = Request::new(&[], true);
    let parts = graphs.par_chunks(CHUNK).enumerate().map(|(chunk, graphs)| {
        let mut tallies = vec![Tally::new(&request); graphs.len()];
        for (index, (&(values, vectors), tally)) in graphs.iter().zip(&mut tallies).enumerate() {
            job.advance(1)?;
            if !with_simd!(_simd => wavelet::add_eigenpairs(values, vectors, tally)) {
                let index = chunk * CHUNK + index;
                refuse!("the eigenvalues and eigenvectors of graph {index} must be finite");
            }
        }
        Ok(request.rows(&tallies).remove(0))
    });
    RowBuffer::concat(parts.collect::<Result<_>>()?)
}
