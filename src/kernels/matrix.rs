//! Whole kernel matrices.

use rayon::prelude::*;

use super::{Block, Kernel, RowPairs};
use crate::error::Result;
use crate::runtime::Job;

const BAND: usize = 128;

/// Fills the row-major `matrix` with the kernel's value for every pair.
pub fn fill(pairs: &RowPairs, kernel: Kernel, matrix: &mut [f64], job: &Job) -> Result<()> {
    let bands = matrix
        .par_chunks_mut(BAND * pairs.columns.max(1))
        .enumerate();
    bands.try_for_each(|(band, values)| {
        let rows = band * BAND..pairs.rows.min((band + 1) * BAND);
        let columns = 0..pairs.columns;
        fill_block(pairs, &Block { rows, columns }, &[kernel], values, job)
    })
}

/// Writes one row-major matrix of `block` for each kernel, one after another.
/// Pairs that lie outside a triangle are set to 0 or left alone.
pub fn fill_block(
    pairs: &RowPairs,
    block: &Block,
    kernels: &[Kernel],
    matrices: &mut [f64],
    job: &Job,
) -> Result<()> {
    let (height, width) = (block.rows.len(), block.columns.len());
    pairs.tiles(block, job, |tile| {
        let (top, left) = (
            tile.rows.start - block.rows.start,
            tile.columns.start - block.columns.start,
        );
        let lanes = tile.columns.len();
        for (&kernel, matrix) in kernels.iter().zip(matrices.chunks_mut(height * width)) {
            for (row, line) in (top..).zip(tile.values(kernel)) {
                matrix[row * width + left..][..lanes].copy_from_slice(&line.0[..lanes]);
            }
        }
    })
}
