//! Bindings for the structural descriptors.

use pyo3::prelude::*;

use super::arrays::GraphArrays;
use super::gateway::run;
use crate::descriptors::histogram::Bins;
use crate::descriptors::{self, spectrum};
use crate::rows::RowBuffer;

#[pyfunction]
fn degree(py: Python<'_>, graphs: GraphArrays<'_>) -> PyResult<RowBuffer> {
    let graphs = graphs.view()?;
    run(py, |job| descriptors::degree::describe(graphs, job))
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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(degree, module)?)?;
    module.add_function(wrap_pyfunction!(motifs, module)?)?;
    module.add_function(wrap_pyfunction!(spectra, module)?)
}
