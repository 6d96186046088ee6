//! Bindings for the statistics of graphs.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::GraphArrays;
use super::gateway::run;
use crate::statistics;

type NamedColumn<'py> = (&'static str, Bound<'py, PyArray1<f64>>);

#[pyfunction]
fn figures<'py>(
    py: Python<'py>,
    graphs: GraphArrays<'_>,
    with_paths: bool,
) -> PyResult<Vec<NamedColumn<'py>>> {
    let graphs = graphs.view()?;
    let columns = run(py, |job| statistics::of_graphs(graphs, with_paths, job))?.into_iter();
    Ok(columns
        .map(|(name, values)| (name, values.into_pyarray(py)))
        .collect())
}

/// `reference` is a set of one graph.
#[pyfunction]
fn shared_edges<'py>(
    py: Python<'py>,
    graphs: GraphArrays<'_>,
    reference: GraphArrays<'_>,
    places: PyReadonlyArray1<'_, i64>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (graphs, reference, places) = (graphs.view()?, reference.view()?, places.as_slice()?);
    let counts = run(py, |job| {
        statistics::shared_edges(graphs, reference.graph(0), places, job)
    })?;
    Ok(counts.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(figures, module)?)?;
    module.add_function(wrap_pyfunction!(shared_edges, module)?)
}
