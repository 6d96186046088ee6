//! Any model against every candidate.

use numpy::ndarray::Axis;
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyFloatingPointError, PyValueError};
use pyo3::prelude::*;

use super::neighbors::Neighbors;
use super::{PairArray, run, view};
use crate::error::Result;
use crate::links::candidates::answers::Places;
use crate::links::candidates::pooled::{BestPairs, Census, HeldOut};
use crate::links::candidates::queries::{self, Queries};
use crate::links::candidates::vectors::{Form, Vectors};
use crate::links::candidates::{Model, Real};
use crate::memory;
use crate::python::arrays::Readable;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

impl FromPyObject<'_, '_> for Form {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match object.extract::<String>()?.as_str() {
            "dot" => Self::Dot,
            "manhattan" => Self::Manhattan,
            "squared" => Self::Squared,
            "weighted" => Self::Weighted,
            name => refuse!("unknown form of score {name}"),
        })
    }
}

/// The Python `Queries`, read by the names of its fields.
#[derive(FromPyObject)]
struct QueryArrays<'py> {
    keys: Readable<'py, i64>,
    starts: Readable<'py, i64>,
    known: Readable<'py, u32>,
    roles: Readable<'py, u8>,
}

impl QueryArrays<'_> {
    /// Runs `work` on the pool. A NaN raises `FloatingPointError(query, target)`.
    fn run<R: Send>(
        &self,
        pairs: usize,
        work: impl FnOnce(&Job, &Queries) -> Result<R> + Send,
    ) -> PyResult<R> {
        let (keys, starts) = (self.keys.as_slice()?, self.starts.as_slice()?);
        let queries = Queries::new(keys, starts, self.known.as_slice()?, self.roles.as_slice()?);
        let result = run(self.keys.py(), pairs, |job| work(job, &queries))?;
        match queries.first_nan() {
            Some(place) => Err(PyFloatingPointError::new_err(place)),
            None => Ok(result),
        }
    }
}

#[derive(FromPyObject)]
enum Arrays<'py, T: Element + 'py> {
    Given(PyReadonlyArray2<'py, T>),
    Vectors(Form, usize, Readable<'py, T>, Readable<'py, T>),
}

impl<T: Element + Real> Arrays<'_, T> {
    /// The model, and about how many steps it takes.
    fn view(&self) -> PyResult<(Model<'_, T>, usize)> {
        Ok(match self {
            Self::Given(scores) => {
                let matrix = scores.as_array();
                let row = |index| matrix.index_axis_move(Axis(0), index).to_slice();
                let rows: Option<_> = (0..matrix.nrows()).map(row).collect();
                let rows = rows.ok_or_else(|| PyValueError::new_err("rows must be contiguous"))?;
                (Model::Given(rows), matrix.len() / 8)
            }
            Self::Vectors(form, dimensions, queries, targets) => {
                let vectors = Vectors {
                    form: *form,
                    dimensions: *dimensions,
                    queries: queries.as_slice()?,
                    targets: targets.as_slice()?,
                };
                (Model::Vectors(vectors), usize::MAX)
            }
        })
    }
}

#[derive(FromPyObject)]
enum AnyModel<'py> {
    Single(Arrays<'py, f32>),
    Double(Arrays<'py, f64>),
    /// Parsed later: PyO3 would turn the refusal of a name into a `TypeError`.
    Heuristic(Bound<'py, Neighbors>, String),
}

/// Runs `body` on the pool, with a model of any kind and precision.
macro_rules! with_model {
    ($any:expr, $arrays:expr, |$job:ident, $model:ident, $queries:ident| $body:expr) => {
        match &$any {
            AnyModel::Single(arrays) => {
                let ($model, steps) = &arrays.view()?;
                $arrays.run(*steps, |$job, $queries| $body)?
            }
            AnyModel::Double(arrays) => {
                let ($model, steps) = &arrays.view()?;
                $arrays.run(*steps, |$job, $queries| $body)?
            }
            AnyModel::Heuristic(neighbors, name) => {
                let (neighbors, heuristic) = (neighbors.get(), name.parse()?);
                $arrays.run(usize::MAX, |$job, $queries| {
                    let $model = &Model::<f64>::Heuristic(neighbors.predictor($job, heuristic)?);
                    $body
                })?
            }
        }
    };
}

#[pyfunction]
fn known_answers<'py>(
    keys: Readable<'py, i64>,
    targets: u64,
    parts: Vec<(PairArray, u8)>,
) -> PyResult<(Vector<'py, i64>, Vector<'py, u32>, Vector<'py, u8>)> {
    let (py, keys) = (keys.py(), keys.as_slice()?);
    let parts = parts.iter().map(|(pairs, role)| Ok((view(pairs)?, *role)));
    let parts = parts.collect::<PyResult<Vec<_>>>()?;
    let steps = parts.iter().map(|(pairs, _)| pairs.count()).sum();
    let (starts, known, roles) = run(py, steps, |job| {
        queries::known_answers(job, keys, targets, &parts)
    })?;
    Ok((
        starts.into_pyarray(py),
        known.into_pyarray(py),
        roles.into_pyarray(py),
    ))
}

#[pyfunction]
fn place_answers<'py>(
    py: Python<'py>,
    model: AnyModel,
    queries: QueryArrays,
    depth: usize,
    only_top: bool,
) -> PyResult<(Vector<'py, i64>, Vector<'py, i32>, Vector<'py, f64>)> {
    let task = Places { depth, only_top };
    let found = with_model!(model, queries, |job, model, queries| task
        .run(job, model, queries));
    let places = found.places.into_flattened().into_pyarray(py);
    Ok((
        places,
        found.lists.into_pyarray(py),
        found.scores.into_pyarray(py),
    ))
}

#[pyfunction]
fn score_answers<'py>(
    py: Python<'py>,
    model: AnyModel,
    queries: QueryArrays,
) -> PyResult<Vector<'py, f64>> {
    let rows = with_model!(model, queries, |job, model, queries| model
        .run(job, queries, &HeldOut));
    let scores = rows.into_iter().flatten().map(|(_, score)| score);
    Ok(Vec::from_iter(scores).into_pyarray(py))
}

#[pyfunction]
fn best_pairs<'py>(
    py: Python<'py>,
    model: AnyModel,
    queries: QueryArrays,
    count: usize,
    floor: f64,
    undirected: bool,
) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>)> {
    let best = with_model!(model, queries, |job, model, queries| {
        memory::check(96 * count)?;
        memory::check_tables(work::workers(), 48 * count)?;
        let task = BestPairs::new(count, floor, undirected);
        model.run(job, queries, &task)?;
        task.finish(job)
    });
    let keys = queries.keys.as_slice()?;
    let rows = best.iter().flat_map(|entry| {
        [
            keys[entry.query as usize],
            entry.target.into(),
            entry.lot.into(),
        ]
    });
    let scores = Vec::from_iter(best.iter().map(|entry| entry.score));
    Ok((
        Vec::from_iter(rows).into_pyarray(py),
        scores.into_pyarray(py),
    ))
}

#[pyfunction]
fn count_pairs<'py>(
    py: Python<'py>,
    model: AnyModel,
    queries: QueryArrays,
    cuts: Readable<f64>,
    undirected: bool,
) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>)> {
    let cuts = cuts.as_slice()?;
    let (counts, highest) = with_model!(model, queries, |job, model, queries| {
        memory::check(32 * cuts.len() * (3 + work::workers()))?;
        let task = Census::new(cuts, undirected);
        model.run(job, queries, &task)?;
        Ok(task.finish())
    });
    Ok((counts.into_pyarray(py), highest.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(best_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(count_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(known_answers, module)?)?;
    module.add_function(wrap_pyfunction!(place_answers, module)?)?;
    module.add_function(wrap_pyfunction!(score_answers, module)?)
}
