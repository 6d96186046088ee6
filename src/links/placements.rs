//! Where each score falls among others, in the order of the input, which paired tests need.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::lookup;
use super::ranking::ordered_bits;
use super::sort;
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;
use crate::work::{self, CHUNK};

/// For each of `scores`, how many of the other side are below it, with a tie counting half.
///
/// The first `positives` scores are one side, and none is NaN.
pub fn placements(job: &Job, scores: &[f64], positives: usize) -> Result<Vec<f64>> {
    // A key's low bits give way to its position, so that one sort of plain keys gives the order.
    let low_bits = (1 << sort::bit_length(scores.len() as u64)) - 1;
    let position = |key: u64| (key & low_bits) as usize;
    let alike = |a: &u64, b: &u64| a ^ b <= low_bits;
    let key = |at: usize| (ordered_bits(scores[at]) & !low_bits) | at as u64;
    let mut keys = sort::sorted(job, scores.len(), sort::each(key), |key| key)?;

    let (mut lengths, mut start) = (Vec::new(), 0);
    while start < keys.len() {
        let last = keys.len().min(start + CHUNK) - 1;
        let end = lookup::gallop(&keys, last, |key| alike(&key, &keys[last]));
        lengths.push(end - start);
        start = end;
    }
    let count = |keys: &[u64]| {
        let ones = keys
            .iter()
            .filter(|&&key| position(key) < positives)
            .count();
        [keys.len() - ones, ones]
    };
    let pieces = work::cut(&mut keys, lengths);
    let mut counts = work::map(job, pieces.iter(), |_, piece| Ok(count(piece)))?;
    let mut total = [0, 0];
    for counts in &mut counts {
        (*counts, total) = (total, [total[0] + counts[0], total[1] + counts[1]]);
    }

    let zeros = work::zeroed(scores.len())?;
    let out: Vec<_> = zeros.into_iter().map(AtomicU64::new).collect();
    work::map(
        job,
        pieces.into_iter().zip(counts),
        |_, (piece, mut below)| {
            // Counts are by side: negatives at 0, and positives at 1.
            let place = |key: u64, below: [usize; 2], tied: [usize; 2]| {
                let other = usize::from(position(key) >= positives);
                let twice = (2 * below[other] + tied[other]) as i64;
                out[position(key)].store((twice as f64 / 2.0).to_bits(), Relaxed);
            };
            for run in piece.chunk_by_mut(alike) {
                if let &mut [key] = run {
                    place(key, below, [0, 0]);
                    let one = usize::from(position(key) < positives);
                    below = [below[0] + 1 - one, below[1] + one];
                    continue;
                }
                // These keys differ at most in the bits that were given up.
                let exact = |key: &u64| ordered_bits(scores[position(*key)]);
                run.sort_unstable_by_key(exact);
                for equal in run.chunk_by(|a, b| exact(a) == exact(b)) {
                    let tied = count(equal);
                    equal.iter().for_each(|&key| place(key, below, tied));
                    below = [below[0] + tied[0], below[1] + tied[1]];
                }
            }
            Ok(())
        },
    )?;
    let placed = |bits: AtomicU64| f64::from_bits(bits.into_inner());
    Ok(out.into_iter().map(placed).collect())
}

/// Cells of equal width over sorted scores, so that a search starts close to its answer.
struct Index {
    low: f64,
    cells_per_unit: f64,
    /// How many scores lie in earlier cells.
    starts: Vec<usize>,
}

impl Index {
    const SCORES_PER_CELL: usize = 2;

    fn new(sorted: &[f64]) -> Result<Self> {
        // Leaving out the extremes keeps an outlier from squeezing all else into one cell.
        let trim = sorted.len() / 1024;
        let finite = &sorted[sorted.partition_point(|&score| score == f64::NEG_INFINITY)..];
        let finite = &finite[..finite.partition_point(|&score| score < f64::INFINITY)];
        let low = finite.get(trim).copied().unwrap_or(0.0);
        let high = finite.iter().rev().nth(trim).copied().unwrap_or(0.0);
        let cells = sorted.len() / Self::SCORES_PER_CELL + 1;
        let mut index = Self {
            low,
            cells_per_unit: (cells as f64 / (high - low)).clamp(f64::MIN_POSITIVE, f64::MAX),
            starts: work::zeroed(cells)?,
        };
        index.starts.fill(sorted.len());
        for (place, &score) in sorted.iter().enumerate().rev() {
            let cell = index.cell(score);
            index.starts[cell] = place;
        }
        let mut next = sorted.len();
        for start in index.starts.iter_mut().rev() {
            next = next.min(*start);
            *start = next;
        }
        Ok(index)
    }

    /// It never falls as the score rises.
    #[inline(always)]
    fn cell(&self, score: f64) -> usize {
        let cell = ((score - self.low) * self.cells_per_unit) as u32;
        (cell as usize).min(self.starts.len() - 1)
    }
}

/// For each of `scores`, how many of `sorted` are below it, plus `tie_share` of those equal to it.
pub fn count_below(job: &Job, sorted: &[f64], scores: &[f64], tie_share: f64) -> Result<Vec<f64>> {
    const BATCH: usize = 64;
    let index = Index::new(sorted)?;
    let mut counts = work::zeroed(scores.len())?;
    let chunks = counts.chunks_mut(CHUNK / 4).zip(scores.chunks(CHUNK / 4));
    work::map(job, chunks, |_, (counts, scores)| {
        with_simd!(_simd => {
            for (counts, scores) in counts.chunks_mut(BATCH).zip(scores.chunks(BATCH)) {
                // A pass with no branch lets the cache misses of a whole batch overlap.
                let mut starts = [0; BATCH];
                for (start, &score) in starts.iter_mut().zip(scores) {
                    *start = index.starts[index.cell(score)];
                }
                for (start, &score) in starts.iter_mut().zip(scores) {
                    *start += usize::from(sorted.get(*start).is_some_and(|&first| first < score));
                }
                for ((count, &score), start) in counts.iter_mut().zip(scores).zip(starts) {
                    let below = lookup::gallop(sorted, start, |other| other < score);
                    *count = below as i64 as f64;
                    if tie_share != 0.0 && sorted.get(below) == Some(&score) {
                        let tied = lookup::gallop(sorted, below, |other| other == score) - below;
                        *count += tie_share * tied as f64;
                    }
                }
            }
        });
        Ok(())
    })?;
    Ok(counts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::mix;

    #[test]
    fn agrees_with_binary_search_on_awkward_distributions() {
        const EXTREMES: [f64; 7] = [
            f64::NEG_INFINITY,
            f64::MIN,
            -0.0,
            0.0,
            5e-324,
            f64::MAX,
            f64::INFINITY,
        ];
        let shapes: [fn(u64) -> f64; 7] = [
            |random| 1.0 + (random % 5000) as f64 * f64::EPSILON,
            |random| random as f64,
            |random| (random % 3) as f64,
            |random| (-((random % 7000) as f64) / 10.0).exp(),
            |random| EXTREMES[random as usize % 7],
            |_| f64::INFINITY,
            |_| 5.0,
        ];
        for (first, second) in shapes.iter().flat_map(|a| shapes.map(|b| (a, b))) {
            for len in [0, 1, 2, 9, 5000, 70_000] {
                let mut sorted: Vec<_> = (0..len).map(|i| first(mix(1, i))).collect();
                sorted.sort_by(f64::total_cmp);
                let scores: Vec<_> = (0..300).map(|i| second(mix(1, 2 * i))).collect();
                let expected = scores.iter().map(|&score| {
                    let below = sorted.partition_point(|&other| other < score);
                    (below + sorted.partition_point(|&other| other <= score)) as f64 / 2.0
                });
                let counts = count_below(&Job::default(), &sorted, &scores, 0.5).unwrap();
                assert_eq!(counts, expected.collect::<Vec<_>>());
                let both = [&scores[..], &sorted[..]].concat();
                let placed = placements(&Job::default(), &both, scores.len()).unwrap();
                assert_eq!(placed[..scores.len()], counts);
                let mut rising = scores.clone();
                rising.sort_by(f64::total_cmp);
                let others = count_below(&Job::default(), &rising, &sorted, 0.5).unwrap();
                assert_eq!(placed[scores.len()..], others);
            }
        }
    }
}
