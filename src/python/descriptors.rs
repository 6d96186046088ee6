//! Bindings for the structural descriptors.

use faer::MatRef;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::GraphArrays;
use super::gateway::run;
use crate::descriptors::histogram::Bins;
use crate::descriptors::{self, spectrum};
use crate::rows::RowBuffer;

#[pyfunction]
fn describe(py: Python<'_>, graphs: GraphArrays<'_>, name: &str) -> PyResult<RowBuffer> {
    let graphs = graphs.view()?;
    run(py, |job| descriptors::by_name(name)?(graphs, job))
}

#[pyfunction]
fn motifs(
    py: Python<'_>,
    graphs: GraphArrays<'_>,
    clustering_bins: Vec<usize>,
    with_orbits: bool,
) -> PyResult<Vec<RowBuffer>> {
    let graphs = graphs.view()?;
    run(py, |job| {
        descriptors::motifs::describe(graphs, &clustering_bins, with_orbits, job)
    })
}

#[pyfunction]
fn spectra(
    py: Python<'_>,
    graphs: GraphArrays<'_>,
    bins_and_lows: Vec<(usize, f64)>,
    with_wavelet: bool,
) -> PyResult<Vec<RowBuffer>> {
    let graphs = graphs.view()?;
    let histograms = bins_and_lows
        .iter()
        .map(|&(count, low)| Bins::new(count, low, 2.0));
    let histograms: Vec<Bins> = histograms.collect();
    run(py, |job| {
        spectrum::describe(graphs, &histograms, with_wavelet, job)
    })
}

type Arrays<'py> = Vec<Bound<'py, PyArray1<f64>>>;

#[pyfunction]
fn eigenpairs<'py>(
    py: Python<'py>,
    graphs: GraphArrays<'_>,
) -> PyResult<(Arrays<'py>, Arrays<'py>)> {
    let graphs = graphs.view()?;
    let solved = run(py, |job| spectrum::eigenpairs::of_graphs(graphs, job))?.into_iter();
    let arrays = solved.map(|pairs| {
        (
            pairs.values.into_pyarray(py),
            pairs.vectors.into_pyarray(py),
        )
    });
    Ok(arrays.unzip())
}

#[pyfunction]
fn wavelets(
    py: Python<'_>,
    eigenpairs: Vec<(PyReadonlyArray1<'_, f64>, PyReadonlyArray2<'_, f64>)>,
) -> PyResult<RowBuffer> {
    let mut views = Vec::new();
    for (values, vectors) in &eigenpairs {
        let (nodes, count) = (vectors.shape()[0], vectors.shape()[1]);
        let matrix = MatRef::from_row_major_slice(vectors.as_slice()?, nodes, count);
        views.push((values.as_slice()?, matrix));
    }
    run(py, |job| spectrum::eigenpairs::wavelets(&views, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(describe, module)?)?;
    module.add_function(wrap_pyfunction!(eigenpairs, module)?)?;
    module.add_function(wrap_pyfunction!(wavelets, module)?)?;
    module.add_function(wrap_pyfunction!(motifs, module)?)?;
    module.add_function(wrap_pyfunction!(spectra, module)?)
}
