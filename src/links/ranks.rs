//! Metrics that need one pass over the scores and no sort.

use bytemuck::Pod;

use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;
use crate::work::{self, CHUNK};

/// `f32` or `f64`.
pub trait Score: Pod + PartialOrd + Into<f64> + Send + Sync {}
impl Score for f32 {}
impl Score for f64 {}

/// How many of `scores` are above, equal to and below `pivot`. NaN is none of these.
#[inline(always)]
fn compare<T: Score>(scores: &[T], pivot: T) -> [usize; 3] {
    let mut totals = [0; 3];
    for scores in scores.chunks(CHUNK) {
        let (mut above, mut equal, mut below) = (0_u32, 0_u32, 0_u32);
        for &score in scores {
            above += u32::from(score > pivot);
            equal += u32::from(score == pivot);
            below += u32::from(score < pivot);
        }
        totals = [
            totals[0] + above as usize,
            totals[1] + equal as usize,
            totals[2] + below as usize,
        ];
    }
    totals
}

/// The rank of each positive in its own row of `negatives`, below the share `tie_share` of those
/// that it ties with, and a checksum of the negatives; or nothing if a score is NaN.
pub fn in_rows<T: Score>(
    job: &Job,
    positives: &[T],
    negatives: &[T],
    tie_share: f64,
) -> Result<Option<(Vec<f64>, u32)>> {
    let width = negatives.len() / positives.len();
    let rows = (4 * CHUNK).div_ceil(width);
    let mut ranks = work::zeroed(positives.len())?;
    let parts = work::map(job, ranks.chunks_mut(rows), |chunk, ranks: &mut [f64]| {
        let first = chunk * rows;
        let rows = negatives[first * width..]
            .chunks_exact(width)
            .zip(&positives[first..]);
        Ok(with_simd!(_simd => {
            let (mut ordered, mut checksum) = (true, 0_u32);
            for (rank, (row, &positive)) in ranks.iter_mut().zip(rows) {
                let [above, equal, below] = compare(row, positive);
                ordered &= above + equal + below == width;
                *rank = 1.0 + above as f64 + tie_share * equal as f64;
                let words: &[u32] = bytemuck::cast_slice(row);
                checksum = words
                    .iter()
                    .fold(checksum.rotate_left(5), |sum, &word| sum.wrapping_add(word));
            }
            ordered.then_some(checksum)
        }))
    })?;
    let checksum = parts
        .into_iter()
        .try_fold(0_u32, |sum, part| Some(sum.wrapping_add(part?)));
    Ok(checksum.map(|checksum| (ranks, checksum)))
}

/// How many positives are above the `k`-th highest negative, or nothing if a score is NaN.
pub fn hits<T: Score>(
    job: &Job,
    positives: &[T],
    negatives: &[T],
    k: usize,
) -> Result<Option<usize>> {
    let piece = k.saturating_mul(16).max(16 * CHUNK);
    let leaders = work::map(job, negatives.chunks(piece), |_, scores| {
        Ok(with_simd!(_simd => highest(scores, k)))
    })?;
    let Some(leaders) = leaders.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let bar = keep_highest(&mut leaders.concat(), k);
    let counts = work::map(job, positives.chunks(4 * CHUNK), |_, scores| {
        let [above, equal, below] = with_simd!(_simd => compare(scores, bar));
        Ok((above + equal + below == scores.len()).then_some(above))
    })?;
    Ok(counts.into_iter().sum())
}

/// Some scores that include the `k` highest, or nothing if one is NaN.
#[inline(always)]
fn highest<T: Score>(scores: &[T], k: usize) -> Option<Vec<T>> {
    const BLOCK: usize = 32;
    let is_nan = |&score: &T| score.into().is_nan();
    let lanes = (3 * k).next_multiple_of(BLOCK);
    let mut leaders = scores[..scores.len().min(lanes)].to_vec();
    if leaders.iter().any(is_nan) {
        return None;
    }
    if scores.len() <= lanes {
        return Some(leaders);
    }
    // The highest score in each lane of a sample gives a bar that k scores are known to reach.
    for row in scores[..scores.len() / 2].chunks_exact(lanes) {
        for (leader, &score) in leaders.iter_mut().zip(row) {
            *leader = if score > *leader { score } else { *leader };
        }
    }
    let mut bar = keep_highest(&mut leaders, k);
    leaders.fill(bar);
    let (blocks, rest) = scores.as_chunks::<BLOCK>();
    for block in blocks {
        let mut losers = 0;
        for (place, &score) in block.iter().enumerate() {
            losers += u32::from(score <= bar) << place;
        }
        let mut others = !losers;
        while others != 0 {
            let score = block[others.trailing_zeros() as usize];
            if is_nan(&score) {
                return None;
            }
            leaders.push(score);
            others &= others - 1;
        }
        if leaders.len() >= 8 * k {
            bar = keep_highest(&mut leaders, k);
        }
    }
    leaders.extend(rest);
    (!rest.iter().any(is_nan)).then_some(leaders)
}

/// Keeps the `k` highest scores, and returns the lowest of those.
fn keep_highest<T: Score>(scores: &mut Vec<T>, k: usize) -> T {
    let falling = |a: &T, b: &T| (*b).into().total_cmp(&(*a).into());
    let lowest = *scores.select_nth_unstable_by(k - 1, falling).1;
    scores.truncate(k);
    lowest
}
