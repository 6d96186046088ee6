//! Every candidate of every query, scored a tile at a time and never held.
//!
//! A [`Model`] hands runs of scores to a [`Task`], which keeps what it needs of them: the places
//! of the held-out answers, the best pairs, or a tally.

pub mod answers;
mod best;
pub mod pooled;
pub mod queries;
#[cfg(target_arch = "x86_64")]
mod screen;
pub mod vectors;

use self::queries::{Queries, Query};
use self::vectors::Vectors;
use super::paths;
use super::predictor::Predictor;
use crate::error::Result;
use crate::runtime::Job;
pub use crate::simd::Real;
use crate::work;

/// What is wanted of the scores. It must not depend on how they are cut into runs.
pub trait Task: Sized + Sync {
    /// What is kept for one query.
    type Row: Send;

    /// `scores_of` gives the scores of any targets, with the same bits as the runs will have.
    fn start(&self, query: Query, scores_of: impl Fn(&[u32]) -> Vec<f64>) -> Self::Row;

    /// Takes the scores of the targets from `first` on.
    fn take<T: Real>(&self, query: Query, row: &mut Self::Row, first: usize, scores: &[T]);

    /// Takes `all` scores, of which the few that are not 0 are listed in `positive`.
    fn take_sparse(
        &self,
        query: Query,
        row: &mut Self::Row,
        _positive: &[(u32, f64)],
        all: &[f64],
    ) {
        take_needed(self, query, row, 0, all);
    }

    /// No score below this one is needed any more.
    fn floor(&self) -> f64 {
        f64::NEG_INFINITY
    }

    /// No target below this one is needed.
    fn first_target(&self, _query: Query) -> usize {
        0
    }
}

pub enum Model<'a, T> {
    Vectors(Vectors<'a, T>),
    /// Each query's scores, which were computed elsewhere.
    Given(Vec<&'a [T]>),
    Heuristic(Predictor<'a>),
}

impl<T: Real> Model<'_, T> {
    pub fn run<K: Task>(&self, job: &Job, queries: &Queries, task: &K) -> Result<Vec<K::Row>> {
        match self {
            Self::Vectors(vectors) => {
                vectors.run(job, queries, &Vec::from_iter(0..queries.count()), task)
            }
            Self::Given(rows) => work::map(job, rows.iter(), |index, scores| {
                let query = queries.get(index);
                let mut row = start(task, query, scores);
                take_needed(task, query, &mut row, 0, scores);
                job.advance(1).map(|()| row)
            }),
            Self::Heuristic(predictor) => by_heuristic(job, predictor, queries, task),
        }
    }
}

fn by_heuristic<K: Task>(
    job: &Job,
    predictor: &Predictor,
    queries: &Queries,
    task: &K,
) -> Result<Vec<K::Row>> {
    predictor.heuristic.check_memory(predictor.graph)?;
    let targets = predictor.space.targets as usize;
    let scratch = || (predictor.rows(), vec![0.0; targets], Vec::new());
    let runs = work::ranges(queries.count(), paths::RUN);
    let (runs, _) = work::map_with(job, runs, scratch, |(rows, scores, positive), _, run| {
        rows.expect(
            run.clone()
                .map(|index| (queries.get(index).key() as u32, 0)),
        );
        let mut done = Vec::with_capacity(run.len());
        for index in run {
            let query = queries.get(index);
            if rows.stays_below(query.key() as u32, task.floor()) {
                done.push(start(task, query, scores));
                job.advance(1)?;
                continue;
            }
            rows.visit(job, query.key() as u32, |target, score| {
                if score > 0.0 {
                    scores[target as usize] = score;
                    positive.push((target, score));
                }
            })?;
            let mut row = start(task, query, scores);
            // A single score costs about as much as a few vectors of them.
            if 16 * positive.len() > targets {
                take_needed(task, query, &mut row, 0, scores);
            } else {
                task.take_sparse(query, &mut row, positive, scores);
            }
            for (target, _) in positive.drain(..) {
                scores[target as usize] = 0.0;
            }
            done.push(row);
            job.advance(1)?;
        }
        Ok(done)
    })?;
    let mut rows = Vec::with_capacity(queries.count());
    rows.extend(runs.into_iter().flatten());
    Ok(rows)
}

fn start<K: Task, T: Real>(task: &K, query: Query, scores: &[T]) -> K::Row {
    task.start(query, |targets| {
        targets.iter().map(|&t| scores[t as usize].into()).collect()
    })
}

#[inline]
fn take_needed<K: Task, T: Real>(
    task: &K,
    query: Query,
    row: &mut K::Row,
    first: usize,
    scores: &[T],
) {
    let skipped = task.first_target(query).saturating_sub(first);
    if skipped < scores.len() {
        task.take(query, row, first + skipped, &scores[skipped..]);
    }
}
