//! Every candidate of every query, scored a tile at a time and never held.
//!
//! A [`Model`] hands runs of scores to a [`Task`], which keeps what it needs of them: the places
//! of the held-out answers, the best pairs, or a tally.

pub mod answers;
mod best;
pub mod pooled;
pub mod queries;
mod real;
#[cfg(target_arch = "x86_64")]
mod screen;
pub mod vectors;

use self::queries::{Queries, Query};
pub use self::real::Real;
use self::vectors::Vectors;
use super::predictor::Predictor;
use crate::error::Result;
use crate::runtime::Job;
use crate::work;

/// What is wanted of the scores. It must not depend on how they are cut into runs.
pub trait Task: Sync {
    /// What is kept for one query.
    type Row: Send;

    /// `scores_of` gives the scores of any targets, with the same bits as the runs will have.
    fn start(&self, query: Query, scores_of: impl Fn(&[u32]) -> Vec<f64>) -> Self::Row;

    /// Takes the scores of the targets from `first` on.
    fn take<T: Real>(&self, query: Query, row: &mut Self::Row, first: usize, scores: &[T]);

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
                job.advance(1)?;
                Ok(whole_row(task, queries.get(index), scores))
            }),
            Self::Heuristic(predictor) => {
                let scratch = || {
                    (
                        predictor.rows(),
                        vec![0.0; predictor.space.targets as usize],
                    )
                };
                let all = 0..queries.count();
                let rows = work::map_with(job, all, scratch, |(rows, scores), _, index| {
                    let query = queries.get(index);
                    rows.fill(query.key() as u32, scores);
                    job.advance(1)?;
                    Ok(whole_row(task, query, scores))
                });
                Ok(rows?.0)
            }
        }
    }
}

fn whole_row<K: Task, T: Real>(task: &K, query: Query, scores: &[T]) -> K::Row {
    let scores_of = |targets: &[u32]| targets.iter().map(|&t| scores[t as usize].into()).collect();
    let mut row = task.start(query, scores_of);
    take_needed(task, query, &mut row, 0, scores);
    row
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
