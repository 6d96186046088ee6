//! The parsers, each over the bytes of a file.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::formats::{digress, graph6, integers, pickle};
use crate::graph::{Built, LabelKinds};
use crate::python::gateway;
use crate::runtime::Job;
use crate::work::CHUNK;

type Bytes<'py> = PyReadonlyArray1<'py, u8>;

#[pyfunction]
fn read_digress(
    py: Python<'_>,
    text: Bytes,
    node_labels: bool,
    edge_labels: bool,
) -> PyResult<Built> {
    let (text, labels) = (
        text.as_slice()?,
        LabelKinds {
            nodes: node_labels,
            edges: edge_labels,
        },
    );
    gateway::run(py, |job| digress::read(text, labels, job))
}

#[pyfunction]
fn read_graph6(py: Python<'_>, text: Bytes) -> PyResult<Built> {
    let text = text.as_slice()?;
    gateway::run(py, |job| graph6::read(text, job))
}

#[pyfunction]
fn read_integers<'py>(
    py: Python<'py>,
    text: Bytes,
) -> PyResult<(Bound<'py, PyArray1<i64>>, usize)> {
    let text = text.as_slice()?;
    let (values, width) = gateway::run(py, |job| integers::read_table(text, job))?;
    Ok((values.into_pyarray(py), width))
}

#[pyfunction]
fn measure_pickle(py: Python<'_>, contents: Bytes) -> PyResult<(usize, u64)> {
    let contents = contents.as_slice()?;
    // A file may hold many small pickles, so the rest of it says nothing about this one's length.
    let first = &contents[..contents.len().min(CHUNK)];
    match pickle::measure(first, &Job::default()) {
        Ok(measured) => Ok(measured),
        Err(_) => gateway::run(py, |job| pickle::measure(contents, job)),
    }
}

/// zlib's checksum, by carry-less multiplication where the processor has it.
#[pyfunction]
fn crc32(py: Python<'_>, contents: Bytes) -> PyResult<u32> {
    let contents = contents.as_slice()?;
    Ok(py.detach(|| crc32fast::hash(contents)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(crc32, module)?)?;
    module.add_function(wrap_pyfunction!(read_digress, module)?)?;
    module.add_function(wrap_pyfunction!(read_graph6, module)?)?;
    module.add_function(wrap_pyfunction!(read_integers, module)?)?;
    module.add_function(wrap_pyfunction!(measure_pickle, module)?)
}
