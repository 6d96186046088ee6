//! Ranking metrics. A function that meets a NaN returns `None`, and Python finds and names it.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::run;
use crate::links::ranking::{self, Ranking};
use crate::links::{placements, ranks};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

enum Scores<'py> {
    Single(PyReadonlyArray1<'py, f32>),
    Double(PyReadonlyArray1<'py, f64>),
}

impl<'py> Scores<'py> {
    fn new(array: &Bound<'py, PyAny>) -> PyResult<Self> {
        match array.cast::<PyArray1<f32>>() {
            Ok(_) => Ok(Self::Single(array.extract()?)),
            Err(_) => Ok(Self::Double(array.extract()?)),
        }
    }
}

/// Evaluates `$body` with two arrays of scores as slices of their common type.
macro_rules! with_slices {
    ($first:ident, $second:ident, $body:expr) => {
        match (Scores::new($first)?, Scores::new($second)?) {
            (Scores::Single(first), Scores::Single(second)) => {
                let ($first, $second) = (first.as_slice()?, second.as_slice()?);
                $body
            }
            (Scores::Double(first), Scores::Double(second)) => {
                let ($first, $second) = (first.as_slice()?, second.as_slice()?);
                $body
            }
            _ => Err(PyTypeError::new_err("the scores must have one type")),
        }
    };
}

/// The Python `Ranking` tuple.
#[derive(FromPyObject)]
struct RankingArrays<'py>(
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
    Option<PyReadonlyArray1<'py, i64>>,
);

impl RankingArrays<'_> {
    fn view(&self) -> PyResult<Ranking<'_>> {
        Ok(Ranking {
            positives: self.0.as_slice()?,
            negatives: self.1.as_slice()?,
            before: self
                .2
                .as_ref()
                .map(|before| before.as_slice())
                .transpose()?,
        })
    }
}

#[pyfunction]
fn sort_scores<'py>(
    positives: &Bound<'py, PyAny>,
    negatives: &Bound<'py, PyAny>,
) -> PyResult<Option<(Vector<'py, f64>, Vector<'py, f64>)>> {
    let py = positives.py();
    let sorted = with_slices!(positives, negatives, {
        run(py, positives.len() + negatives.len(), |job| {
            Ok(ranking::sorted(job, positives)?.zip(ranking::sorted(job, negatives)?))
        })
    })?;
    Ok(sorted
        .map(|(positives, negatives)| (positives.into_pyarray(py), negatives.into_pyarray(py))))
}

#[pyfunction]
fn summarize(
    py: Python<'_>,
    ranking: RankingArrays,
    weight: f64,
    tie_share: f64,
) -> PyResult<(f64, f64, f64, f64, Option<f64>)> {
    let ranking = ranking.view()?;
    let summary = run(py, ranking.positives.len(), |job| {
        ranking.summarize(job, weight, tie_share)
    })?;
    let ranking::Summary {
        roc_auc,
        auc_variance,
        average_precision,
        mrr,
        best_f1_score,
    } = summary;
    Ok((roc_auc, auc_variance, average_precision, mrr, best_f1_score))
}

#[pyfunction]
fn steps<'py>(
    py: Python<'py>,
    ranking: RankingArrays,
) -> PyResult<(Vector<'py, f64>, Vector<'py, i64>, Vector<'py, i64>)> {
    let ranking = ranking.view()?;
    let size = ranking.positives.len() + ranking.negatives.len();
    let (scores, hits, misses) = run(py, size, |job| ranking.steps(job))?;
    Ok((
        scores.into_pyarray(py),
        hits.into_pyarray(py),
        misses.into_pyarray(py),
    ))
}

#[pyfunction]
fn place_scores<'py>(
    py: Python<'py>,
    scores: PyReadonlyArray1<'py, f64>,
    positives: usize,
) -> PyResult<Vector<'py, f64>> {
    let scores = scores.as_slice()?;
    let placed = run(py, scores.len(), |job| {
        placements::placements(job, scores, positives)
    })?;
    Ok(placed.into_pyarray(py))
}

#[pyfunction]
fn count_below<'py>(
    py: Python<'py>,
    sorted: PyReadonlyArray1<'py, f64>,
    scores: PyReadonlyArray1<'py, f64>,
    tie_share: f64,
) -> PyResult<Vector<'py, f64>> {
    let (sorted, scores) = (sorted.as_slice()?, scores.as_slice()?);
    let counts = run(py, sorted.len() + scores.len(), |job| {
        placements::count_below(job, sorted, scores, tie_share)
    })?;
    Ok(counts.into_pyarray(py))
}

#[pyfunction]
fn row_ranks<'py>(
    positives: &Bound<'py, PyAny>,
    negatives: &Bound<'py, PyAny>,
    tie_share: f64,
) -> PyResult<Option<(Vector<'py, f64>, u32)>> {
    let py = positives.py();
    let ranks = with_slices!(positives, negatives, {
        run(py, negatives.len() / 8, |job| {
            ranks::in_rows(job, positives, negatives, tie_share)
        })
    })?;
    Ok(ranks.map(|(ranks, checksum)| (ranks.into_pyarray(py), checksum)))
}

#[pyfunction]
fn count_hits<'py>(
    positives: &Bound<'py, PyAny>,
    negatives: &Bound<'py, PyAny>,
    k: usize,
) -> PyResult<Option<usize>> {
    let py = positives.py();
    with_slices!(positives, negatives, {
        let steps = (positives.len() + negatives.len()) / 16;
        run(py, steps, |job| ranks::hits(job, positives, negatives, k))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(count_below, module)?)?;
    module.add_function(wrap_pyfunction!(count_hits, module)?)?;
    module.add_function(wrap_pyfunction!(place_scores, module)?)?;
    module.add_function(wrap_pyfunction!(row_ranks, module)?)?;
    module.add_function(wrap_pyfunction!(sort_scores, module)?)?;
    module.add_function(wrap_pyfunction!(steps, module)?)?;
    module.add_function(wrap_pyfunction!(summarize, module)?)
}
