//! Making, merging and selecting rows.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arguments::SampleArrays;
use crate::kernels::Kernel;
use crate::mmd::{grid, linear};
use crate::python::arrays::RowArrays;
use crate::python::gateway::{run, run_sized};
use crate::rows::{self, RowBuffer, Rows};
use crate::runtime::Job;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

#[pyfunction]
fn rows_of_matrix(py: Python<'_>, matrix: PyReadonlyArray2<'_, f64>) -> PyResult<RowBuffer> {
    let (height, width, values) = (matrix.shape()[0], matrix.shape()[1], matrix.as_slice()?);
    run_sized(py, values.len() / 64, |job| {
        RowBuffer::of_matrix(values, height, width, job)
    })
}

#[pyfunction]
fn take_rows(
    py: Python<'_>,
    rows: RowArrays<'_>,
    indices: PyReadonlyArray1<'_, i64>,
) -> PyResult<RowBuffer> {
    let (rows, indices) = (rows.view()?, indices.as_slice()?);
    let chosen = || indices.iter().map(|&index| index as usize);
    let entries: usize = chosen().map(|index| rows.row(index).0.len()).sum();
    run_sized(py, entries / 64, |job| rows.take(chosen(), job))
}

#[pyfunction]
fn group_rows<'py>(
    py: Python<'py>,
    rows: RowArrays<'_>,
) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>)> {
    let rows = rows.view()?;
    let (distinct, weights) = match rows.len() <= Rows::FEW {
        true => rows::group(rows, &Job::default())?,
        false => run(py, |job| rows::group(rows, job))?,
    };
    Ok((distinct.into_pyarray(py), weights.into_pyarray(py)))
}

#[pyfunction]
fn group_numbers<'py>(py: Python<'py>, rows: RowArrays<'_>) -> PyResult<Vector<'py, i64>> {
    let rows = rows.view()?;
    Ok(run(py, |job| rows::group_numbers(rows, job))?.into_pyarray(py))
}

#[pyfunction]
fn rms_distance(py: Python<'_>, rows: RowArrays<'_>) -> PyResult<f64> {
    let rows = rows.view()?;
    run(py, |job| linear::rms_distance(rows, job))
}

#[pyfunction]
fn typical_distance(sample: SampleArrays<'_>, kernel: Kernel) -> PyResult<f64> {
    Ok(grid::typical_distance(sample.view()?, kernel))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(rows_of_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(take_rows, module)?)?;
    module.add_function(wrap_pyfunction!(group_rows, module)?)?;
    module.add_function(wrap_pyfunction!(group_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(typical_distance, module)?)?;
    module.add_function(wrap_pyfunction!(rms_distance, module)?)
}
