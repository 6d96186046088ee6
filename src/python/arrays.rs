//! Graph sets and rows cross the boundary as NumPy arrays, without copies.

use numpy::{Element, IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::graph::{GraphBuffer, GraphSet};
use crate::rows::{RowBuffer, Rows};

/// A borrowed array that is always a valid slice.
///
/// Arrays that were unpickled from a network buffer, as by Dask, can be misaligned, and are copied.
pub struct Readable<'py, T: Element>(PyReadonlyArray1<'py, T>);

impl<'py, T: Element + 'py> FromPyObject<'_, 'py> for Readable<'py, T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray1<T> = object.extract()?;
        Ok(Self(match array.as_slice() {
            Ok(_) => array,
            Err(_) => object.call_method0("copy")?.extract()?,
        }))
    }
}

impl<'py, T: Element> std::ops::Deref for Readable<'py, T> {
    type Target = PyReadonlyArray1<'py, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// The Python `GraphArrays` tuple.
#[derive(FromPyObject)]
pub struct GraphArrays<'py>(
    Readable<'py, i64>,
    Readable<'py, i64>,
    Readable<'py, u32>,
    Option<Readable<'py, i64>>,
    Option<Readable<'py, i64>>,
);

impl GraphArrays<'_> {
    pub fn view(&self) -> PyResult<GraphSet<'_>> {
        Ok(GraphSet {
            node_starts: self.0.as_slice()?,
            arc_starts: self.1.as_slice()?,
            neighbors: self.2.as_slice()?,
            node_labels: self
                .3
                .as_ref()
                .map(|labels| labels.as_slice())
                .transpose()?,
            edge_labels: self
                .4
                .as_ref()
                .map(|labels| labels.as_slice())
                .transpose()?,
        })
    }
}

/// The Python `RowArrays` tuple.
#[derive(FromPyObject)]
pub struct RowArrays<'py>(Readable<'py, i64>, Readable<'py, i64>, Readable<'py, f64>);

impl RowArrays<'_> {
    pub fn view(&self) -> PyResult<Rows<'_>> {
        Ok(Rows {
            starts: self.0.as_slice()?,
            columns: self.1.as_slice()?,
            values: self.2.as_slice()?,
        })
    }
}

impl<'py> IntoPyObject<'py> for GraphBuffer {
    type Target = pyo3::types::PyTuple;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let arrays = (
            self.node_starts.into_pyarray(py),
            self.arc_starts.into_pyarray(py),
            self.neighbors.into_pyarray(py),
            self.node_labels.map(|labels| labels.into_pyarray(py)),
            self.edge_labels.map(|labels| labels.into_pyarray(py)),
        );
        arrays.into_pyobject(py)
    }
}

impl<'py> IntoPyObject<'py> for RowBuffer {
    type Target = pyo3::types::PyTuple;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let arrays = (
            self.starts.into_pyarray(py),
            self.columns.into_pyarray(py),
            self.values.into_pyarray(py),
        );
        arrays.into_pyobject(py)
    }
}
