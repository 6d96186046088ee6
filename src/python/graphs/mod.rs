//! Bindings for graphs: converting them, and making sets from other sets.

mod formats;
mod from_arrays;
mod networkx;
mod plain_dicts;
mod random;
mod unpickled;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::GraphArrays;
use super::gateway;
use crate::graph::{Built, GraphBuffer, MAX_NODES, clean};

impl<'py> IntoPyObject<'py> for Built {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        (self.graphs, self.losses.into_flattened().into_pyarray(py)).into_pyobject(py)
    }
}

#[pyfunction]
fn take(
    py: Python<'_>,
    graphs: GraphArrays,
    indices: PyReadonlyArray1<i64>,
) -> PyResult<GraphBuffer> {
    let (graphs, indices) = (graphs.view()?, indices.as_slice()?);
    let arcs = |&index: &i64| 2 * graphs.graph(index as usize).num_edges() + 16;
    let steps = indices.iter().map(arcs).sum::<usize>() / 16;
    gateway::run_sized(py, steps, |job| GraphBuffer::take(graphs, indices, job))
}

#[pyfunction]
fn without_isolated_nodes(py: Python<'_>, graphs: GraphArrays) -> PyResult<GraphBuffer> {
    let graphs = graphs.view()?;
    gateway::run(py, |job| clean::without_isolated_nodes(graphs, job))
}

#[pyfunction]
fn largest_component(py: Python<'_>, graphs: GraphArrays) -> PyResult<GraphBuffer> {
    let graphs = graphs.view()?;
    gateway::run(py, |job| clean::largest_component(graphs, job))
}

#[pyfunction]
fn validate(py: Python<'_>, graphs: GraphArrays) -> PyResult<()> {
    let graphs = graphs.view()?;
    gateway::run(py, |job| graphs.validate(job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_NODES", MAX_NODES)?;
    module.add_function(wrap_pyfunction!(take, module)?)?;
    module.add_function(wrap_pyfunction!(without_isolated_nodes, module)?)?;
    module.add_function(wrap_pyfunction!(largest_component, module)?)?;
    module.add_function(wrap_pyfunction!(validate, module)?)?;
    module.add_function(wrap_pyfunction!(unpickled::count_values, module)?)?;
    from_arrays::register(module)?;
    formats::register(module)?;
    random::register(module)?;
    networkx::register(module)
}
