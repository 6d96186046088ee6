//! MMD² of many subsets at once, for permutation tests and subsampling.
//!
//! The total over a subset is uᵀKv for its indicator vectors, so one block of K times a matrix of
//! indicators serves every subset, and K is never held.

use std::iter::zip;
use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rand::RngExt;
use rayon::prelude::*;

use super::estimate::Estimator;
use super::grid;
use crate::error::Result;
use crate::kernels::matrix::fill_block;
use crate::kernels::sums::{add_to, margins};
use crate::kernels::{Kernel, Line, RowPairs, TILE_WIDTH, spans};
use crate::random;
use crate::rows::Rows;
use crate::runtime::Job;
use crate::with_simd;
use crate::work;

const BLOCK: usize = 256;
/// Subsets in one matrix product.
const BATCH: usize = 128;

/// Subsets of equal size, as rows of bits.
pub struct Subsets {
    size: usize,
    words: usize,
    bits: Vec<u64>,
}

impl Subsets {
    /// `count` uniform subsets of `size` out of `total`. Each `side` is independent of the others.
    pub fn random(
        total: usize,
        size: usize,
        count: usize,
        seed: u64,
        side: u64,
        job: &Job,
    ) -> Result<Self> {
        let words = total.div_ceil(64);
        let mut bits = work::zeroed::<u64>(count * words)?;
        bits.par_chunks_mut(words)
            .enumerate()
            .try_for_each(|(index, subset)| {
                let mut generator = random::stream(random::mix(seed, side), index as u64);
                // Floyd's algorithm
                for last in total - size..total {
                    let drawn = generator.random_range(0..=last as u64) as usize;
                    let taken = subset[drawn / 64] >> (drawn % 64) & 1 == 1;
                    let member = if taken { last } else { drawn };
                    subset[member / 64] |= 1 << (member % 64);
                }
                job.check()
            })?;
        Ok(Self { size, words, bits })
    }

    /// The subsets whose distinct members, `size` of each, are listed end to end.
    pub fn listed(total: usize, size: usize, members: &[i64]) -> Result<Self> {
        let words = total.div_ceil(64);
        let mut bits = work::zeroed::<u64>(members.len() / size * words)?;
        for (subset, members) in bits.chunks_mut(words).zip(members.chunks(size)) {
            for &member in members {
                subset[member as usize / 64] |= 1 << (member % 64);
            }
        }
        Ok(Self { size, words, bits })
    }

    /// Makes the first subset the first `size` members, as in the observed samples.
    fn with_observed(mut self) -> Self {
        self.bits[..self.words].fill(0);
        (0..self.size).for_each(|member| self.bits[member / 64] |= 1 << (member % 64));
        self
    }

    fn count(&self) -> usize {
        self.bits.len() / self.words
    }

    fn holds(&self, subset: usize, member: usize) -> bool {
        self.bits[subset * self.words + member / 64] >> (member % 64) & 1 == 1
    }

    fn members(&self, subset: usize) -> impl Iterator<Item = usize> {
        let words = self.bits[subset * self.words..][..self.words]
            .iter()
            .enumerate();
        words.flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| 64 * index + rest.trailing_zeros() as usize)
        })
    }

    /// The sum of `values` over each subset.
    fn sums(&self, values: &[f64], job: &Job) -> Result<Vec<f64>> {
        let sum = |subset| {
            job.check()?;
            Ok(self.members(subset).map(|member| values[member]).sum())
        };
        (0..self.count()).into_par_iter().map(sum).collect()
    }

    /// The bits of a subset for the block that begins at `first`, a multiple of 64.
    #[inline(always)]
    fn words_from(&self, subset: usize, first: usize) -> &[u64] {
        &self.bits[subset * self.words..][first / 64..self.words]
    }
}

/// Pairs of one sample, with each member's value with itself if the kernel is a given matrix.
pub struct Square<'a> {
    pub pairs: RowPairs<'a>,
    pub diagonal: Option<Vec<f64>>,
}

impl Square<'_> {
    fn diagonal(&self, kernel: Kernel) -> Vec<f64> {
        self.diagonal
            .clone()
            .unwrap_or_else(|| vec![kernel.at_zero(); self.pairs.rows])
    }
}

/// For each kernel, MMD² between the first `m` members of `pooled` and the rest, followed by its
/// value under each of `resamples` random permutations. A seed fixes the permutations.
pub fn permutations(
    pooled: &Square,
    m: usize,
    kernels: &[Kernel],
    estimator: Estimator,
    (resamples, seed): (usize, u64),
    job: &Job,
) -> Result<Vec<Vec<f64>>> {
    let total = pooled.pairs.rows;
    let firsts = Subsets::random(total, m, resamples + 1, seed, 0, job)?.with_observed();
    let (m, n, ones) = (m as f64, (total - m) as f64, vec![1.0; total]);
    let within_firsts = subset_totals(&pooled.pairs, kernels, &firsts, &firsts, job)?;
    let of_kernel = |(&kernel, xx): (&Kernel, &Vec<f64>)| {
        let mut margins = margins(&pooled.pairs, kernel, (&ones, &ones), job)?;
        let all: f64 = margins.rows.iter().sum();
        add_to(&mut margins.rows, &margins.columns);
        let diagonal = pooled.diagonal(kernel);
        let (touching, own) = (
            firsts.sums(&margins.rows, job)?,
            firsts.sums(&diagonal, job)?,
        );
        let trace: f64 = diagonal.iter().sum();
        let statistic = |b: usize| {
            let xy = touching[b] - 2.0 * xx[b];
            estimator.within_from_total(xx[b], own[b] / m, m)
                + estimator.within_from_total(all - xx[b] - xy, (trace - own[b]) / n, n)
                - 2.0 * xy / (m * n)
        };
        Ok((0..=resamples).map(statistic).collect())
    };
    kernels.iter().zip(&within_firsts).map(of_kernel).collect()
}

/// As [`permutations`], one at a time, which visits no pairs if the kernel is a sum over columns.
pub fn permutations_in_turn(
    pooled: Rows,
    m: usize,
    kernel: Kernel,
    estimator: Estimator,
    (resamples, seed): (usize, u64),
    job: &Job,
) -> Result<Vec<f64>> {
    let firsts = Subsets::random(pooled.len(), m, resamples + 1, seed, 0, job)?.with_observed();
    let one = |subset: usize| {
        let rest = (0..pooled.len()).filter(|&member| !firsts.holds(subset, member));
        let (x, y) = (
            pooled.take(firsts.members(subset), job)?,
            pooled.take(rest, job)?,
        );
        job.advance(pooled.len().pow(2) / (resamples + 1))?;
        Ok(grid::mmd2(x.view(), &[y.view()], &[kernel], estimator, job)?[0][0])
    };
    // Each is parallel by itself, and holds a copy of the rows.
    (0..=resamples).map(one).collect()
}

/// The column sums of the first `m` rows of a row-major matrix, and then of the rows that each of
/// `resamples` random permutations puts in their place.
pub fn permuted_sums(
    matrix: &[f64],
    (height, width): (usize, usize),
    m: usize,
    (resamples, seed): (usize, u64),
    job: &Job,
) -> Result<Vec<f64>> {
    // So many subsets share each 64 rows while they are in the cache.
    const TOGETHER: usize = 100;
    let firsts = Subsets::random(height, m, resamples + 1, seed, 0, job)?.with_observed();
    let mut sums = vec![0.0; (resamples + 1) * width];
    let batches = sums.par_chunks_mut(TOGETHER * width).enumerate();
    batches.try_for_each(|(batch, sums)| {
        let mut lines = [Line::default(); 64];
        for (word, rows) in matrix.chunks(64 * width).enumerate() {
            job.check()?;
            // A strip of columns is narrow enough to be summed in registers.
            for strip in spans(0..width, TILE_WIDTH) {
                for (line, row) in lines.iter_mut().zip(rows.chunks(width)) {
                    *line = Line::of(&row[strip.clone()]);
                }
                with_simd!(_simd => for (index, sums) in sums.chunks_mut(width).enumerate() {
                    let chosen = firsts.words_from(batch * TOGETHER + index, 64 * word)[0];
                    let total = sum_of_lines(&lines, chosen);
                    zip(&mut sums[strip.clone()], &total.0).for_each(|(sum, more)| *sum += more);
                });
            }
        }
        job.check()
    })?;
    Ok(sums)
}

/// The sum of the lines whose bits are set in `chosen`.
#[inline(always)]
fn sum_of_lines(lines: &[Line; 64], mut chosen: u64) -> Line {
    let mut total = [0.0; TILE_WIDTH];
    while chosen != 0 {
        let line = &lines[chosen.trailing_zeros() as usize];
        zip(&mut total, &line.0).for_each(|(sum, value)| *sum += value);
        chosen &= chosen - 1;
    }
    Line(total)
}

/// MMD² between each subset of `x` and the subset of `y` with the same number.
pub fn subsamples(
    [x, y]: [&Square; 2],
    across: &RowPairs,
    [of_x, of_y]: [&Subsets; 2],
    kernel: Kernel,
    estimator: Estimator,
    job: &Job,
) -> Result<Vec<f64>> {
    let within = |square: &Square, subsets: &Subsets| -> Result<Vec<f64>> {
        let totals = subset_totals(&square.pairs, &[kernel], subsets, subsets, job)?.remove(0);
        let (own, size) = (
            subsets.sums(&square.diagonal(kernel), job)?,
            subsets.size as f64,
        );
        let mean =
            |(&total, own): (&f64, f64)| estimator.within_from_total(total, own / size, size);
        Ok(totals.iter().zip(own).map(mean).collect())
    };
    let (xx, yy) = (within(x, of_x)?, within(y, of_y)?);
    let xy = subset_totals(across, &[kernel], of_x, of_y, job)?.remove(0);
    let pairs = (of_x.size * of_y.size) as f64;
    Ok((0..xy.len())
        .map(|b| xx[b] + yy[b] - 2.0 * xy[b] / pairs)
        .collect())
}

/// As [`subsamples`], one at a time, which is less work if they are small or summed by column.
pub fn subsamples_in_turn(
    [x, y]: [Rows; 2],
    [of_x, of_y]: [&Subsets; 2],
    kernel: Kernel,
    estimator: Estimator,
    job: &Job,
) -> Result<Vec<f64>> {
    let one = |subset: usize| {
        let (x, y) = (
            x.take(of_x.members(subset), job)?,
            y.take(of_y.members(subset), job)?,
        );
        Ok(grid::mmd2(x.view(), &[y.view()], &[kernel], estimator, job)?[0][0])
    };
    (0..of_x.count()).into_par_iter().map(one).collect()
}

/// For each kernel and subset, the total over the pairs with a row in `down` and a column in `along`.
fn subset_totals(
    pairs: &RowPairs,
    kernels: &[Kernel],
    down: &Subsets,
    along: &Subsets,
    job: &Job,
) -> Result<Vec<Vec<f64>>> {
    let zeros = || vec![vec![0.0; down.count()]; kernels.len()];
    let mut all = zeros();
    pairs.fold(
        BLOCK,
        |block| {
            let (height, width) = (block.rows.len(), block.columns.len());
            let mut matrices = vec![0.0; kernels.len() * height * width];
            fill_block(pairs, block, kernels, &mut matrices, job)?;
            let (mut indicators, mut products) = (vec![0.0; height * BATCH], vec![0.0; width * BATCH]);
            let mut part = zeros();
            for batch in spans(0..down.count(), BATCH) {
                job.check()?;
                let indicators = &mut indicators[..height * batch.len()];
                let products = &mut products[..width * batch.len()];
                expand(down, batch.clone(), &block.rows, indicators);
                for (matrix, totals) in matrices.chunks(height * width).zip(&mut part) {
                    matmul(
                        MatMut::from_column_major_slice_mut(products, width, batch.len()),
                        Accum::Replace,
                        MatRef::from_column_major_slice(matrix, width, height),
                        MatRef::from_column_major_slice(indicators, height, batch.len()),
                        1.0,
                        Par::Seq,
                    );
                    with_simd!(_simd => for (subset, sums) in batch.clone().zip(products.chunks(width)) {
                        totals[subset] = masked_sum(along.words_from(subset, block.columns.start), sums);
                    });
                }
            }
            Ok(part)
        },
        |_, part| all.iter_mut().zip(part).for_each(|(totals, part)| add_to(totals, &part)),
    )?;
    Ok(all)
}

/// Writes each subset of `batch` as a column of zeros and ones over `members`.
fn expand(subsets: &Subsets, batch: Range<usize>, members: &Range<usize>, columns: &mut [f64]) {
    with_simd!(_simd => for (subset, column) in batch.zip(columns.chunks_mut(members.len())) {
        for (word, run) in subsets.words_from(subset, members.start).iter().zip(column.chunks_mut(64)) {
            for (bit, value) in run.iter_mut().enumerate() {
                *value = if word >> bit & 1 == 1 { 1.0 } else { 0.0 };
            }
        }
    });
}

#[inline(always)]
fn masked_sum(words: &[u64], values: &[f64]) -> f64 {
    // One sum for each bit keeps the additions independent, and so in vector lanes.
    let mut sums = [0.0; 64];
    for (word, run) in words.iter().zip(values.chunks(64)) {
        for (bit, (sum, &value)) in sums.iter_mut().zip(run).enumerate() {
            *sum += if word >> bit & 1 == 1 { value } else { 0.0 };
        }
    }
    for half in [32, 16, 8] {
        let (low, high) = sums.split_at_mut(half);
        add_to(low, high);
    }
    sums[..8].iter().sum()
}
