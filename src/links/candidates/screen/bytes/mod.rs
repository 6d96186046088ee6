//! A screen for dot products, when only the head of each list is needed.
//!
//! Products of vectors rounded to 8 bits run four times as fast, and bound the true scores. A pair
//! whose bound reaches its query's floor gets a close estimate, and the few that are left at the
//! end are scored. So the result is that of scoring them all. Targets are met by falling length:
//! the floor rises early, and short ones are never looked at.

mod products;
mod rounding;

use bytemuck::{Zeroable, cast, cast_slice, pod_read_unaligned};

use self::products::{Bytes, passing};
use self::rounding::{PANEL, Rounding, TILE, Tile, tiles};
use super::{LONGEST, length, peak};
use crate::error::Result;
use crate::links::candidates::Real;
use crate::links::candidates::answers::{Places, Row};
use crate::links::candidates::queries::{Queries, is_among};
use crate::links::candidates::vectors::{Form, Vectors};
use crate::runtime::Job;
use crate::simd::{Arch, Simd, arch, compiled_for, prefetch};
use crate::work;

/// The most queries in one piece of work. They share the targets that it fetches.
const BLOCK: usize = 384;

/// The row of each query that it settles, if the screen pays.
pub fn run<T: Real>(
    job: &Job,
    vectors: &Vectors<T>,
    queries: &Queries,
    task: &Places,
) -> Result<Option<Vec<Option<Row>>>> {
    let all = Vec::from_iter(0..queries.count());
    // The bound loosens with the dimensions, and each query estimates some 20 lists' worth of pairs.
    let pays = task.only_top
        && vectors.form == Form::Dot
        && (8..=160).contains(&vectors.dimensions)
        && vectors.target_count() >= 128 * task.depth;
    let tiles = if pays { tiles(job, vectors)? } else { None };
    let Some(tiles) = tiles else {
        return Ok(None);
    };
    let screen = Screen {
        job,
        vectors,
        queries,
        task,
        tiles,
    };
    let size = (all.len() / (4 * rayon::current_num_threads())).clamp(BLOCK / 4, BLOCK);
    let blocks = work::map(job, all.chunks(size), |_, block| match arch() {
        Arch::V4(simd) => screen.block::<_, 12>(simd, block),
        Arch::V3(simd) => screen.block::<_, 4>(simd, block),
        _ => unreachable!("the screen does not pay"),
    })?;
    Ok(Some(Vec::from_iter(blocks.into_iter().flatten())))
}

/// One query on its way through the tiles.
struct Passage<'a, T> {
    vector: &'a [T],
    known: &'a [u32],
    values: Vec<[i8; 2]>,
    rounding: Rounding,
    /// What the targets' 128 adds to each of its sums.
    offset: i16,
    /// The highest lower bounds on its rivals' scores, rising, and then infinity.
    lows: Vec<f64>,
    /// The rivals that may be among the best, with upper bounds.
    shortlist: Vec<(u32, f64)>,
    /// How many more pairs it may estimate. Below 0, as under wide ties, the plain loop is quicker.
    budget: isize,
}

impl<T: Real> Passage<'_, T> {
    /// The rounded sum that a target of `tile` must exceed, unless none from there on can matter.
    #[inline(always)]
    fn bar(&self, tile: &Tile) -> Option<i16> {
        // It covers the rounding of the true scores, of the order of the targets and of these lines.
        const SLACK: f64 = 2.0;
        let (ours, theirs) = (self.rounding, tile.rounding);
        let floor = self.lows[0] * (ours.scale * theirs.scale);
        if self.budget < 0 || floor > ours.length * theirs.length + SLACK {
            return None;
        }
        let error = ours.error * theirs.length + (ours.length + ours.error) * theirs.error;
        Some((floor - error - SLACK).floor() as i16)
    }

    /// The most by which two orders of adding up a product with a target of `tile` can differ.
    #[inline(always)]
    fn doubt(&self, tile: &Tile) -> f64 {
        let lengths = self.rounding.longest * tile.rounding.longest;
        let each = 1.1 * f64::from(f32::EPSILON) * lengths + f64::from(f32::MIN_POSITIVE);
        self.vector.len() as f64 * each
    }

    #[inline(always)]
    fn consider(&mut self, target: u32, low: f64, high: f64) {
        // A place on the shortlist costs as much as several estimates.
        const COST: isize = 2;
        if high < self.lows[0] || is_among(self.known, target) {
            return;
        }
        self.budget -= COST;
        self.shortlist.push((target, high));
        for start in (0..self.lows.len() - 1).step_by(8) {
            let old: [f64; 9] = self.lows[start..][..9].try_into().expect("nine are left");
            for (at, slot) in self.lows[start..][..8].iter_mut().enumerate() {
                let lifted = if old[at] > low { old[at] } else { low };
                *slot = if old[at + 1] < lifted {
                    old[at + 1]
                } else {
                    lifted
                };
            }
        }
    }
}

/// A dot product that is added up in the quickest order.
#[inline(always)]
fn estimate<S: Simd, T: Real>(simd: S, a: &[T], b: &[T]) -> f64 {
    let lanes = size_of::<T::Lanes<S>>() / size_of::<T>();
    let (a, b) = (a.chunks_exact(lanes), b.chunks_exact(lanes));
    let mut rest = 0.0;
    for (&a, &b) in a.remainder().iter().zip(b.remainder()) {
        rest += a.into() * b.into();
    }
    let mut sums = Zeroable::zeroed();
    for (a, b) in a.zip(b) {
        let (a, b) = (
            pod_read_unaligned(cast_slice(a)),
            pod_read_unaligned(cast_slice(b)),
        );
        sums = T::fused_mul_add(simd, a, b, sums);
    }
    rest + T::sum(simd, sums).into()
}

struct Screen<'a, T> {
    job: &'a Job,
    vectors: &'a Vectors<'a, T>,
    queries: &'a Queries<'a>,
    task: &'a Places,
    tiles: Vec<Tile>,
}

impl<'a, T: Real> Screen<'a, T> {
    #[inline(always)]
    fn passage(&self, index: usize) -> Passage<'a, T> {
        let ([vector, _], depth) = (self.vectors.query(index), self.task.depth);
        let length = length(vector);
        // Two products of up to 255 × 64 fit in 16 bits, and so the instruction never saturates.
        let mut rounding = Rounding::new(vector.len(), length, peak(vector), 64.0);
        let (mut values, mut offset) = (vec![[0; 2]; vector.len().div_ceil(2)], 0i16);
        rounding.round(vector, |at, value| {
            values[at / 2][at % 2] = value;
            offset = offset.wrapping_add(128 * i16::from(value));
        });
        // Whole vectors of them are moved at once.
        let mut lows = vec![f64::INFINITY; depth.next_multiple_of(8) + 1];
        lows[..depth].fill(f64::NEG_INFINITY);
        let budget = self.vectors.target_count().min(1 << 19) / 16 + 32 * depth + 3 * PANEL;
        Passage {
            vector,
            known: self.queries.get(index).known(),
            values,
            rounding,
            offset,
            lows,
            shortlist: Vec::with_capacity(12 * depth),
            budget: if length <= LONGEST {
                budget as isize
            } else {
                -1
            },
        }
    }

    /// The row of each query, unless it is left to the plain loop.
    fn block<S: Bytes, const ROWS: usize>(
        &self,
        simd: S,
        block: &[usize],
    ) -> Result<Vec<Option<Row>>> {
        let mut passages = Vec::with_capacity(block.len());
        compiled_for(
            simd,
            #[inline(always)]
            || {
                for &index in block {
                    passages.push(self.passage(index));
                }
                self.pass::<S, ROWS>(simd, &mut passages)
            },
        )?;
        let row = |(&index, passage): (&usize, Passage<T>)| {
            (passage.budget >= 0).then(|| {
                let left = passage
                    .shortlist
                    .iter()
                    .filter(|entry| entry.1 >= passage.lows[0]);
                let targets = Vec::from_iter(left.map(|entry| entry.0));
                let scores = self.vectors.scores(index, &targets);
                let mut row = self.vectors.start(self.task, self.queries.get(index));
                row.take_rivals(targets.into_iter().zip(scores));
                row
            })
        };
        let rows = Vec::from_iter(block.iter().zip(passages).map(row));
        self.job.advance(rows.iter().flatten().count())?;
        Ok(rows)
    }

    #[inline(always)]
    fn pass<S: Bytes, const ROWS: usize>(
        &self,
        simd: S,
        passages: &mut [Passage<T>],
    ) -> Result<()> {
        let steps = self.vectors.dimensions.div_ceil(2);
        let (mut active, mut groups) = (Vec::new(), Vec::<[u32; ROWS]>::new());
        let (mut marked, mut passed) = (vec![(0, 0, 0); ROWS * TILE + 1], Vec::new());
        let mut bars = vec![i16::MAX; passages.len()];
        for (number, tile) in self.tiles.iter().enumerate() {
            self.job.check()?;
            let mut open = 0;
            for (bar, passage) in bars.iter_mut().zip(&*passages) {
                *bar = passage.bar(tile).unwrap_or(i16::MAX);
                open += usize::from(*bar != i16::MAX);
            }
            if open == 0 {
                break;
            }
            if number == 0 || 8 * open < 7 * active.len() {
                active = Vec::from_iter((0..passages.len()).filter(|&at| bars[at] != i16::MAX));
                groups = vec![[0; ROWS]; active.len().div_ceil(ROWS) * steps];
                for (slot, &at) in active.iter().enumerate() {
                    for (step, &values) in passages[at].values.iter().enumerate() {
                        groups[slot / ROWS * steps + step][slot % ROWS] = cast([values; 2]);
                    }
                }
            }
            for (rows, group) in active.chunks(ROWS).zip(groups.chunks_exact(steps)) {
                let mut limits = [(0, i16::MAX); ROWS];
                for (limit, &at) in limits.iter_mut().zip(rows) {
                    *limit = (passages[at].offset.wrapping_neg(), bars[at]);
                }
                let mut count = 0;
                for (panel, lines) in tile.lines.chunks_exact(steps).enumerate() {
                    let words = passing::<S, ROWS>(simd, group, lines, &limits);
                    for (&at, word) in rows.iter().zip(words) {
                        marked[count] = (at, panel, word);
                        count += usize::from(word != 0);
                    }
                }
                for &(at, panel, mut word) in &marked[..count] {
                    let targets = &tile.targets[panel * PANEL..];
                    while word != 0 {
                        if let Some(&target) = targets.get(word.trailing_zeros() as usize) {
                            // Its vector arrives while the other groups are screened.
                            let vector = self.vectors.target(target as usize);
                            for line in vector.chunks(64 / size_of::<T>()) {
                                prefetch(line.as_ptr());
                            }
                            prefetch(vector.as_ptr_range().end.wrapping_sub(1));
                            passed.push((at, target, 0.0, 0.0));
                        }
                        word &= word - 1;
                    }
                }
            }
            // About half fall short of the floor, so they are dropped without a branch.
            let mut kept = 0;
            for index in 0..passed.len() {
                let (at, target, ..) = passed[index];
                let passage = &mut passages[at];
                let score = estimate(simd, passage.vector, self.vectors.target(target as usize));
                let doubt = passage.doubt(tile);
                passage.budget -= 1;
                passed[kept] = (at, target, score - doubt, score + doubt);
                kept += usize::from(score + doubt >= passage.lows[0]);
            }
            for &(at, target, low, high) in &passed[..kept] {
                passages[at].consider(target, low, high);
            }
            passed.clear();
        }
        Ok(())
    }
}
