//! The tiled loop that scores embeddings.
//!
//! A pair's terms are added in the order of the dimensions, by [`Term::add`], whether it sits in a
//! vector lane or is scored alone. So equal pairs tie, with every instruction set.

use std::hint::black_box;
use std::ops::Range;

use bytemuck::Zeroable;

use super::queries::{Queries, Query};
use super::{Real, Task, take_needed};
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::Simd;
use crate::{with_simd, work};

/// The queries in one piece of work.
const BLOCK: usize = 96;
/// The targets that a block meets at once, which stay in the second cache.
const TILE_BYTES: usize = 160 << 10;
/// The targets that are held in packed form.
const SLAB_BYTES: usize = 16 << 20;
/// A multiple of the width of every panel.
const WIDEST: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `Σ q t`
    Dot,
    /// `-Σ |q - t|`
    Manhattan,
    /// `-Σ (q - t)²`
    Squared,
    /// `-Σ (q + w t)²`, where a query's row holds `q` and then `w`.
    Weighted,
}

/// Row-major queries and targets, with at least one dimension.
#[derive(Clone, Copy)]
pub struct Vectors<'a, T> {
    pub form: Form,
    pub dimensions: usize,
    pub queries: &'a [T],
    pub targets: &'a [T],
}

/// Runs `body` with the form as a constant, so that each gets a loop of its own.
macro_rules! with_form {
    ($value:expr, $form:ident => $body:expr) => {
        with_form!($value, $form => $body, Dot Manhattan Squared Weighted)
    };
    ($value:expr, $form:ident => $body:expr, $($name:ident)*) => {
        match $value {$(
            Form::$name => {
                let $form = Form::$name;
                $body
            }
        )*}
    };
}

#[derive(Clone, Copy)]
struct Term<S: Simd, T: Real> {
    simd: S,
    form: Form,
    one: T::Lanes<S>,
}

impl<S: Simd, T: Real> Term<S, T> {
    #[inline(always)]
    fn new(simd: S, form: Form) -> Self {
        // Hidden from the compiler, so that an addition goes to the multipliers, which are idle.
        let one = T::splat(simd, black_box(T::narrowed(1.0)));
        Self { simd, form, one }
    }

    #[inline(always)]
    fn add(self, sum: T::Lanes<S>, query: T, weight: T, target: T::Lanes<S>) -> T::Lanes<S> {
        let (simd, query) = (self.simd, T::splat(self.simd, query));
        let gap = match self.form {
            Form::Dot => return T::fused_mul_add(simd, query, target, sum),
            Form::Weighted => T::fused_mul_add(simd, T::splat(simd, weight), target, query),
            _ => T::sub(simd, query, target),
        };
        match self.form {
            Form::Manhattan => T::fused_mul_add(simd, T::abs(simd, gap), self.one, sum),
            _ => T::fused_mul_add(simd, gap, gap, sum),
        }
    }

    #[inline(always)]
    fn score(self, sum: T::Lanes<S>) -> T::Lanes<S> {
        match self.form {
            Form::Dot => sum,
            _ => T::sub(self.simd, Zeroable::zeroed(), sum),
        }
    }
}

impl<'a, T: Real> Vectors<'a, T> {
    pub fn target_count(&self) -> usize {
        self.targets.len() / self.dimensions
    }

    #[inline(always)]
    pub(super) fn target(&self, index: usize) -> &'a [T] {
        &self.targets[index * self.dimensions..][..self.dimensions]
    }

    /// A query's values, and its weights if it has any.
    #[inline(always)]
    pub(super) fn query(&self, index: usize) -> [&'a [T]; 2] {
        let second = self.dimensions * usize::from(self.form == Form::Weighted);
        let row = &self.queries[index * (self.dimensions + second)..];
        [&row[..self.dimensions], &row[second..][..self.dimensions]]
    }

    /// The scores of some targets.
    pub(super) fn scores(&self, query: usize, targets: &[u32]) -> Vec<f64> {
        // Several sums at once hide each one's latency.
        const SUMS: usize = 8;
        let scalar = crate::simd::pulp::Scalar::new();
        let mut scores = Vec::with_capacity(targets.len());
        let [query, weights] = self.query(query);
        with_simd!(_simd => with_form!(self.form, form => {
            let term = Term::<_, T>::new(scalar, form);
            for targets in targets.chunks(SUMS) {
                let mut rows = [query; SUMS];
                for (row, &target) in rows.iter_mut().zip(targets) {
                    *row = self.target(target as usize);
                }
                let mut sums = [Zeroable::zeroed(); SUMS];
                for (at, (&query, &weight)) in query.iter().zip(weights).enumerate() {
                    for (sum, row) in sums.iter_mut().zip(rows) {
                        *sum = term.add(*sum, query, weight, T::splat(scalar, row[at]));
                    }
                }
                for sum in sums.into_iter().take(targets.len()) {
                    scores.push(bytemuck::cast::<_, T>(term.score(sum)).into());
                }
            }
        }));
        scores
    }

    pub(super) fn start<K: Task>(&self, task: &K, query: Query) -> K::Row {
        task.start(query, |targets| self.scores(query.index, targets))
    }

    /// Runs `task` on the queries that are `chosen`.
    pub(super) fn run<K: Task>(
        &self,
        job: &Job,
        queries: &Queries,
        chosen: &[usize],
        task: &K,
    ) -> Result<Vec<K::Row>> {
        let mut blocks = work::map(job, chosen.chunks(BLOCK), |_, block| {
            let rows = block.iter().map(|&index| queries.get(index));
            Ok(Vec::from_iter(
                rows.map(|query| (query, self.start(task, query))),
            ))
        })?;
        let fitting = |bytes: usize| (bytes / size_of::<T>() / self.dimensions).max(1);
        let tile = fitting(TILE_BYTES).min(2048).next_multiple_of(WIDEST);
        let slab = fitting(SLAB_BYTES).next_multiple_of(tile);
        let count = if chosen.is_empty() {
            0
        } else {
            self.target_count()
        };
        let size = slab.min(count.next_multiple_of(WIDEST)) * self.dimensions;
        let mut buffer = work::zeroed::<T>(size + WIDEST)?;
        let aligned = buffer.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
        for targets in work::ranges(count, slab) {
            let size = targets.len().next_multiple_of(WIDEST) * self.dimensions;
            let packed = &mut buffer[aligned..][..size];
            self.pack(job, targets.clone(), packed)?;
            work::map(job, blocks.iter_mut(), |_, block| {
                let groups = self.interleaved(block.iter().map(|(query, _)| query.index));
                let mut scores = vec![T::zeroed(); self.group() * tile];
                let firsts = targets.clone().step_by(tile);
                for (first, panels) in firsts.zip(packed.chunks(tile * self.dimensions)) {
                    let (width, end) = (panels.len() / self.dimensions, count.min(first + tile));
                    for (rows, group) in block.chunks_mut(self.group()).zip(&groups) {
                        if rows.iter().all(|row| task.first_target(row.0) >= end) {
                            continue;
                        }
                        self.fill(group, panels, &mut scores);
                        for ((query, row), scores) in rows.iter_mut().zip(scores.chunks(width)) {
                            take_needed(task, *query, row, first, &scores[..end - first]);
                        }
                    }
                    job.check()?;
                }
                job.advance(block.len() * targets.end / count - block.len() * targets.start / count)
            })?;
        }
        Ok(blocks.into_iter().flatten().map(|(_, row)| row).collect())
    }

    /// The queries whose sums are in registers together. A distance needs some for its gaps.
    fn group(&self) -> usize {
        if self.form == Form::Dot { 6 } else { 4 }
    }

    /// For each group of queries, their values dimension by dimension, and then their weights.
    fn interleaved(&self, queries: impl Iterator<Item = usize>) -> Vec<Vec<T>> {
        let group = |queries: &[usize]| {
            let mut values = vec![T::zeroed(); 2 * self.dimensions * self.group()];
            for (lane, &query) in queries.iter().enumerate() {
                let slots = values[lane..].iter_mut().step_by(self.group());
                for (slot, value) in slots.zip(self.query(query).into_iter().flatten()) {
                    *slot = *value;
                }
            }
            values
        };
        Vec::from_iter(queries)
            .chunks(self.group())
            .map(group)
            .collect()
    }

    /// Lays out `targets` in panels, each of which holds a few vectors of them for each dimension.
    fn pack(&self, job: &Job, targets: Range<usize>, packed: &mut [T]) -> Result<()> {
        let width = with_simd!(simd => panel_width::<_, T>(simd));
        work::map(
            job,
            packed.chunks_mut(width * self.dimensions),
            |index, panel| {
                for (lane, target) in (targets.start + index * width..targets.end)
                    .take(width)
                    .enumerate()
                {
                    for (slots, value) in panel.chunks_exact_mut(width).zip(self.target(target)) {
                        slots[lane] = *value;
                    }
                }
                Ok(())
            },
        )?;
        Ok(())
    }

    /// One row of `scores` for each query of a group.
    fn fill(&self, group: &[T], panels: &[T], scores: &mut [T]) {
        with_simd!(simd => with_form!(self.form, form => {
            let term = Term::new(simd, form);
            match (form, panel_vectors(simd)) {
                (Form::Dot, 4) => fill::<_, T, 6, 4>(term, group, panels, scores),
                (Form::Dot, _) => fill::<_, T, 6, 2>(term, group, panels, scores),
                (_, 4) => fill::<_, T, 4, 4>(term, group, panels, scores),
                _ => fill::<_, T, 4, 2>(term, group, panels, scores),
            }
        }))
    }
}

#[inline(always)]
fn panel_vectors<S: Simd>(_: S) -> usize {
    if S::REGISTER_COUNT >= 32 { 4 } else { 2 }
}

#[inline(always)]
fn panel_width<S: Simd, T: Real>(simd: S) -> usize {
    panel_vectors(simd) * size_of::<T::Lanes<S>>() / size_of::<T>()
}

#[inline(always)]
fn fill<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize>(
    term: Term<S, T>,
    group: &[T],
    panels: &[T],
    scores: &mut [T],
) {
    let (group, _) = group.as_chunks::<ROWS>();
    let (queries, weights) = group.split_at(group.len() / 2);
    let (panels, _) = bytemuck::cast_slice::<T, T::Lanes<S>>(panels).as_chunks::<VECTORS>();
    let (count, width) = (panels.len() / queries.len(), panel_width::<S, T>(term.simd));
    for (index, panel) in panels.chunks_exact(queries.len()).enumerate() {
        let mut sums = [[T::Lanes::<S>::zeroed(); VECTORS]; ROWS];
        for ((targets, queries), weights) in panel.iter().zip(queries).zip(weights) {
            for row in 0..ROWS {
                for (sum, &target) in sums[row].iter_mut().zip(targets) {
                    *sum = term.add(*sum, queries[row], weights[row], target);
                }
            }
        }
        for (row, mut sums) in sums.into_iter().enumerate() {
            for sum in &mut sums {
                *sum = term.score(*sum);
            }
            let slots = &mut scores[(row * count + index) * width..][..width];
            slots.copy_from_slice(bytemuck::cast_slice(&sums));
        }
    }
}
