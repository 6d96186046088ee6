//! Negatives and baselines for events in time.

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use super::{PairArray, pair_array, run, view};
use crate::links::events::baselines::{self, Queries};
use crate::links::events::negatives::{self, Request, Strategy};
use crate::links::events::{order, present};
use crate::links::pairs::Space;
use crate::python::arrays::Readable;
use crate::refuse;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

impl FromPyObject<'_, '_> for Strategy {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match object.extract::<String>()?.as_str() {
            "uniform" => Self::Uniform,
            "historical" => Self::Historical,
            "inductive" => Self::Inductive,
            name => refuse!("unknown strategy {name}"),
        })
    }
}

/// The Python `EventDraw`, read by the names of its fields.
#[derive(FromPyObject)]
struct EventDraw<'py> {
    space: Space,
    events: PairArray<'py>,
    is_later: Readable<'py, bool>,
    trained: usize,
    part: (usize, usize),
    candidates: Readable<'py, u32>,
    strategy: Strategy,
    each: usize,
    pooled: usize,
    top_up: bool,
    seed: u64,
}

#[pyfunction]
fn event_negatives<'py>(
    py: Python<'py>,
    draw: EventDraw,
) -> PyResult<(Bound<'py, PyArray2<i64>>, usize)> {
    let request = Request {
        space: draw.space,
        events: view(&draw.events)?,
        is_later: draw.is_later.as_slice()?,
        trained: draw.trained,
        part: draw.part.0..draw.part.1,
        candidates: draw.candidates.as_slice()?,
        strategy: draw.strategy,
        each: draw.each,
        pooled: draw.pooled,
        top_up: draw.top_up,
        seed: draw.seed,
    };
    let (pairs, room) = run(py, usize::MAX, |job| negatives::sample(job, &request))?;
    Ok((pair_array(py, pairs)?, room))
}

/// `times` are whole numbers or, with `are_floats`, the bits of floats.
#[pyfunction]
fn time_order<'py>(
    py: Python<'py>,
    times: Readable<i64>,
    are_floats: bool,
) -> PyResult<Vector<'py, i64>> {
    let times = times.as_slice()?;
    let rising = |position: usize| {
        let time = times[position];
        // A float has a sign and a magnitude, and its two zeros are equal.
        let signed = if are_floats && time < 0 {
            -(time & i64::MAX)
        } else {
            time
        };
        signed.abs_diff(i64::MIN)
    };
    Ok(run(py, times.len(), |job| order(job, times.len(), rising))?.into_pyarray(py))
}

#[pyfunction]
fn present_nodes<'py>(
    py: Python<'py>,
    space: Space,
    pairs: PairArray,
) -> PyResult<Vector<'py, bool>> {
    let pairs = view(&pairs)?;
    Ok(run(py, pairs.count(), |job| present(job, space, pairs))?.into_pyarray(py))
}

#[pyfunction]
fn edgebank<'py>(
    py: Python<'py>,
    space: Space,
    events: PairArray,
    pairs: PairArray,
    seen: Readable<i64>,
    since: Readable<i64>,
) -> PyResult<Vector<'py, f64>> {
    let (events, since) = (view(&events)?, since.as_slice()?);
    let (pairs, seen) = (view(&pairs)?, seen.as_slice()?);
    let scores = run(py, events.count() + pairs.count(), |job| {
        baselines::edgebank(job, space, events, Queries { pairs, seen }, since)
    })?;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
fn popularity<'py>(
    space: Space,
    events: PairArray<'py>,
    clock: Readable<f64>,
    pairs: PairArray,
    seen: Readable<i64>,
    now: Readable<f64>,
    side: usize,
) -> PyResult<Vector<'py, f64>> {
    let (py, events) = (events.py(), view(&events)?);
    let (clock, now) = (clock.as_slice()?, now.as_slice()?);
    let (pairs, seen) = (view(&pairs)?, seen.as_slice()?);
    let queries = Queries { pairs, seen };
    let scores = run(py, events.count() + pairs.count(), |job| {
        baselines::popularity(job, space, events, clock, queries, now, side)
    })?;
    Ok(scores.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(edgebank, module)?)?;
    module.add_function(wrap_pyfunction!(event_negatives, module)?)?;
    module.add_function(wrap_pyfunction!(popularity, module)?)?;
    module.add_function(wrap_pyfunction!(present_nodes, module)?)?;
    module.add_function(wrap_pyfunction!(time_order, module)?)
}
