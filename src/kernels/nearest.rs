//! Each graph's distance to the nearest graph of another set, over several descriptors at once.

use std::iter::zip;

use super::{Block, Kernel, RowPairs};
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;

/// The side of a block, whose sums then stay in the cache.
const SIDE: usize = 128;

/// One descriptor's pairs. Their distance is the kernel's value times `factor`.
pub struct Part<'a> {
    pub pairs: RowPairs<'a>,
    pub kernel: Kernel,
    pub factor: f64,
}

/// The least sum of the parts' distances in each row, and in each column. The parts have one
/// shape. If there are `selves`, they name the column that each row leaves out.
pub fn least_distances(parts: &[Part], selves: Option<&[i64]>, job: &Job) -> Result<[Vec<f64>; 2]> {
    let pairs = &parts[0].pairs;
    let mut least = [pairs.rows, pairs.columns].map(|len| vec![f64::INFINITY; len]);
    pairs.fold(
        SIDE,
        |block| of_block(parts, selves, block, job),
        |block, found| {
            lower(&mut least[0][block.rows.clone()], &found[0]);
            lower(&mut least[1][block.columns.clone()], &found[1]);
        },
    )?;
    Ok(least)
}

fn of_block(
    parts: &[Part],
    selves: Option<&[i64]>,
    block: &Block,
    job: &Job,
) -> Result<[Vec<f64>; 2]> {
    let (top, left, width) = (block.rows.start, block.columns.start, block.columns.len());
    let mut sums = vec![0.0; block.rows.len() * width];
    for part in parts {
        part.pairs.tiles(block, job, |tile| {
            let (rows, columns) = (tile.rows.clone(), tile.columns.clone());
            let lines = tile.values(part.kernel);
            with_simd!(_simd => for (row, line) in zip(rows.clone(), lines) {
                let sums = &mut sums[(row - top) * width + columns.start - left..][..columns.len()];
                zip(sums, &line.0).for_each(|(sum, value)| *sum += part.factor * value);
            });
        })?;
    }
    let (mut of_rows, mut of_columns) = (Vec::new(), vec![f64::INFINITY; width]);
    for (row, sums) in zip(block.rows.clone(), sums.chunks_mut(width)) {
        let own = selves.map(|all| all[row] as usize);
        if let Some(own) = own.filter(|own| block.columns.contains(own)) {
            sums[own - left] = f64::INFINITY;
        }
        lower(&mut of_columns, sums);
        // Several running minima, since each step of a single one waits for the last.
        let mut lanes = [f64::INFINITY; 8];
        sums.chunks(8).for_each(|run| lower(&mut lanes, run));
        of_rows.push(lanes.into_iter().fold(f64::INFINITY, f64::min));
    }
    Ok([of_rows, of_columns])
}

#[inline(always)]
fn lower(least: &mut [f64], values: &[f64]) {
    for (least, &value) in zip(least, values) {
        *least = if value < *least { value } else { *least };
    }
}
