//! Precision and recall (Kynkäänniemi et al., 2019), and density and coverage (Naeem et al., 2020).
//!
//! Each row has a ball that reaches to its `k`-th nearest other row of the same set. Copies count
//! as neighbours at distance 0, and balls are closed, so a row at exactly the radius is inside.

use rayon::prelude::*;

use super::sums::add_to;
use super::{Block, Line, Metric, RowPairs, TILE_WIDTH, spans};
use crate::error::Result;
use crate::rows::Rows;
use crate::runtime::Job;
use crate::simd::{Simd, Vector};
use crate::with_simd;

/// Squared distances that differ by less than this share are a tie, whatever rounding made of it.
const TIE: f64 = 1e-9;

/// The squared radius of each distinct row's ball. The set must hold more than `k` rows.
pub fn radii(rows: Rows, weights: &[f64], k: usize, job: &Job) -> Result<Vec<f64>> {
    let pairs = RowPairs::across(rows, rows, Metric::SquaredEuclidean, job)?;
    let stripes: Vec<_> = spans(0..rows.len(), 4 * TILE_WIDTH).collect();
    let of_stripe = |columns: &std::ops::Range<usize>| {
        // A row is its own nearest neighbour, hence k + 1.
        let mut nearest = vec![vec![f64::INFINITY; k + 1]; columns.len()];
        for band in spans(0..rows.len(), 1024) {
            let block = Block {
                rows: band,
                columns: columns.clone(),
            };
            pairs.tiles(&block, job, |tile| {
                let lists =
                    &mut nearest[tile.columns.start - columns.start..][..tile.columns.len()];
                let weights = &weights[tile.rows.clone()];
                with_simd!(simd => keep_nearest(simd, tile.measures(), weights, lists));
            })?;
        }
        Ok(nearest.iter().map(|list| list[k] * (1.0 + TIE)).collect())
    };
    let parts: Vec<Vec<f64>> = stripes.par_iter().map(of_stripe).collect::<Result<_>>()?;
    Ok(parts.concat())
}

/// Keeps each column's list of its smallest distances in ascending order.
#[inline(always)]
fn keep_nearest<S: Simd>(simd: S, measures: &[Line], weights: &[f64], lists: &mut [Vec<f64>]) {
    let last = lists[0].len() - 1;
    let mut bounds = Line::default();
    for (bound, list) in bounds.0.iter_mut().zip(&*lists) {
        *bound = list[last];
    }
    for (line, &weight) in measures.iter().zip(weights) {
        let mut margin = Vector::splat(simd, 0.0);
        for index in 0..TILE_WIDTH / Vector::<S>::LANES {
            let distance = Vector::load(simd, &line.0, index);
            margin = margin.min(distance - Vector::load(simd, &bounds.0, index));
        }
        if margin.least() >= 0.0 {
            continue;
        }
        for ((list, bound), &distance) in lists.iter_mut().zip(&mut bounds.0).zip(&line.0) {
            if distance < *bound {
                let place = list.partition_point(|&nearer| nearer <= distance);
                let copies = (weight as usize).min(last + 1 - place);
                list.copy_within(place..last + 1 - copies, place + copies);
                list[place..place + copies].fill(distance);
                *bound = list[last];
            }
        }
    }
}

/// Distinct rows with their weights and squared radii.
#[derive(Clone, Copy)]
pub struct Balls<'a> {
    pub rows: Rows<'a>,
    pub weights: &'a [f64],
    pub radii: &'a [f64],
}

/// Precision, recall, density and coverage.
pub fn overlap(reference: Balls, generated: Balls, k: usize, job: &Job) -> Result<[f64; 4]> {
    let pairs = RowPairs::across(
        reference.rows,
        generated.rows,
        Metric::SquaredEuclidean,
        job,
    )?;
    // For each reference row: generated rows in its ball, and generated balls that it lies in.
    let (mut holding, mut held) = (vec![0.0; pairs.rows], vec![0.0; pairs.rows]);
    // For each generated row: the reference balls that it lies in.
    let mut inside = vec![0.0; pairs.columns];
    pairs.fold(
        pairs.block_size(),
        |block| {
            let mut part = [block.rows.len(), block.rows.len(), block.columns.len()].map(|len| vec![0.0; len]);
            pairs.tiles(block, job, |tile| {
                let radii = Line::of(&generated.radii[tile.columns.clone()]);
                let left = tile.columns.start - block.columns.start;
                let lanes = tile.columns.len();
                with_simd!(simd => for (row, line) in tile.rows.clone().zip(tile.measures()) {
                    let radius = reference.radii[row];
                    if !any_inside(simd, line, radius, &radii) {
                        continue;
                    }
                    for (lane, &distance) in line.0[..lanes].iter().enumerate() {
                        let in_reference = f64::from(u8::from(distance <= radius));
                        part[0][row - block.rows.start] += in_reference;
                        part[1][row - block.rows.start] += f64::from(u8::from(distance <= radii.0[lane]));
                        part[2][left + lane] += in_reference * reference.weights[row];
                    }
                });
            })?;
            Ok(part)
        },
        |block, part| {
            add_to(&mut holding[block.rows.clone()], &part[0]);
            add_to(&mut held[block.rows.clone()], &part[1]);
            add_to(&mut inside[block.columns.clone()], &part[2]);
        },
    )?;
    let mean = |counts: &[f64], weights: &[f64], most: f64| {
        let weighted = counts
            .iter()
            .zip(weights)
            .map(|(count, weight)| count.min(most) * weight);
        weighted.sum::<f64>() / weights.iter().sum::<f64>()
    };
    Ok([
        mean(&inside, generated.weights, 1.0),
        mean(&held, reference.weights, 1.0),
        mean(&inside, generated.weights, f64::INFINITY) / k as f64,
        mean(&holding, reference.weights, 1.0),
    ])
}

#[inline(always)]
fn any_inside<S: Simd>(simd: S, line: &Line, radius: f64, radii: &Line) -> bool {
    let mut margin = Vector::splat(simd, 1.0);
    for index in 0..TILE_WIDTH / Vector::<S>::LANES {
        let reach = Vector::load(simd, &radii.0, index).max(Vector::splat(simd, radius));
        margin = margin.min(Vector::load(simd, &line.0, index) - reach);
    }
    margin.least() <= 0.0
}
