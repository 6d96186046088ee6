//! Bindings for validity tests and isomorphism certificates.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::GraphArrays;
use super::gateway;
use crate::refuse;
use crate::structure::{certificates, map_graphs, shapes};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyfunction]
fn has_shape<'py>(py: Python<'py>, graphs: GraphArrays, shape: &str) -> PyResult<Array<'py, bool>> {
    let graphs = graphs.view()?;
    let Some(test) = shapes::test_named(shape) else {
        refuse!("there is no test for {shape} graphs");
    };
    let verdicts = gateway::run(py, |job| map_graphs(graphs, job, |graph| Ok(test(graph))))?;
    Ok(verdicts.into_pyarray(py))
}

#[pyfunction]
fn certify<'py>(
    py: Python<'py>,
    graphs: GraphArrays,
    labels: bool,
) -> PyResult<(Array<'py, u8>, Array<'py, i64>)> {
    let graphs = graphs.view()?;
    let all = gateway::run(py, |job| certificates::certify(graphs, labels, job))?;
    Ok((all.bytes.into_pyarray(py), all.ends.into_pyarray(py)))
}

#[pyfunction]
fn first_equal<'py>(
    py: Python<'py>,
    batches: Vec<(PyReadonlyArray1<u8>, PyReadonlyArray1<i64>)>,
) -> PyResult<Array<'py, i64>> {
    let batches = batches
        .iter()
        .map(|(bytes, ends)| Ok((bytes.as_slice()?, ends.as_slice()?)))
        .collect::<PyResult<Vec<_>>>()?;
    let first = gateway::run(py, |job| certificates::first_equal(&batches, job))?;
    Ok(first.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(has_shape, module)?)?;
    module.add_function(wrap_pyfunction!(certify, module)?)?;
    module.add_function(wrap_pyfunction!(first_equal, module)?)
}
