//! Bindings for the descriptors that see labels or larger patterns.

use pyo3::prelude::*;

use super::arrays::GraphArrays;
use super::gateway;
use crate::descriptors::features;
use crate::error::Result;
use crate::graph::GraphSet;
use crate::rows::RowBuffer;
use crate::runtime::Job;

fn describe(
    py: Python<'_>,
    graphs: GraphArrays,
    descriptor: impl FnOnce(GraphSet, &Job) -> Result<RowBuffer> + Send,
) -> PyResult<RowBuffer> {
    let graphs = graphs.view()?;
    gateway::run(py, |job| descriptor(graphs, job))
}

#[pyfunction]
fn weisfeiler_lehman(
    py: Python<'_>,
    graphs: GraphArrays,
    iterations: usize,
    use_edge_labels: bool,
) -> PyResult<RowBuffer> {
    describe(py, graphs, |graphs, job| {
        features::weisfeiler_lehman::describe(graphs, iterations, use_edge_labels, job)
    })
}

#[pyfunction]
fn nspdk(
    py: Python<'_>,
    graphs: GraphArrays,
    radius: usize,
    distance: usize,
) -> PyResult<RowBuffer> {
    let nspdk = features::nspdk::Nspdk { radius, distance };
    describe(py, graphs, |graphs, job| nspdk.describe(graphs, job))
}

#[pyfunction]
fn nspdk_mmd(
    py: Python<'_>,
    x: GraphArrays,
    y: GraphArrays,
    radius: usize,
    distance: usize,
) -> PyResult<f64> {
    let nspdk = features::nspdk::Nspdk { radius, distance };
    let (x, y) = (x.view()?, y.view()?);
    gateway::run(py, |job| nspdk.mmd2(x, y, job))
}

#[pyfunction]
fn random_gin(
    py: Python<'_>,
    graphs: GraphArrays,
    rounds: usize,
    hidden: usize,
    seed: u64,
) -> PyResult<RowBuffer> {
    describe(py, graphs, |graphs, job| {
        features::gin::RandomGin::new(rounds, hidden, seed).describe(graphs, job)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(weisfeiler_lehman, module)?)?;
    module.add_function(wrap_pyfunction!(nspdk, module)?)?;
    module.add_function(wrap_pyfunction!(nspdk_mmd, module)?)?;
    module.add_function(wrap_pyfunction!(random_gin, module)?)
}
