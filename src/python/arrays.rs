//! Graph sets and rows cross the boundary as NumPy arrays, without copies.

use numpy::{Element, PyReadonlyArray1};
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

/// The Python `GraphArrays`, read by the names of its fields.
#[derive(FromPyObject)]
pub struct GraphArrays<'py> {
    node_starts: Readable<'py, i64>,
    arc_starts: Readable<'py, i64>,
    neighbors: Readable<'py, u32>,
    node_labels: Option<Readable<'py, i64>>,
    edge_labels: Option<Readable<'py, i64>>,
}

impl GraphArrays<'_> {
    pub fn view(&self) -> PyResult<GraphSet<'_>> {
        let node_labels = self.node_labels.as_ref().map(|labels| labels.as_slice());
        let edge_labels = self.edge_labels.as_ref().map(|labels| labels.as_slice());
        Ok(GraphSet {
            node_starts: self.node_starts.as_slice()?,
            arc_starts: self.arc_starts.as_slice()?,
            neighbors: self.neighbors.as_slice()?,
            node_labels: node_labels.transpose()?,
            edge_labels: edge_labels.transpose()?,
        })
    }
}

/// The Python `RowArrays`, read by the names of its fields.
#[derive(FromPyObject)]
pub struct RowArrays<'py> {
    starts: Readable<'py, i64>,
    columns: Readable<'py, i64>,
    values: Readable<'py, f64>,
}

impl RowArrays<'_> {
    pub fn view(&self) -> PyResult<Rows<'_>> {
        Ok(Rows {
            starts: self.starts.as_slice()?,
            columns: self.columns.as_slice()?,
            values: self.values.as_slice()?,
        })
    }
}

/// Converts a struct to the Python named tuple `$class`, field by field and by name.
macro_rules! into_named_tuple {
    ($type:ty => $class:literal, arrays: [$($array:ident),*]
        $(, optional: [$($optional:ident),*])? $(, numbers: [$($number:ident),*])?) => {
        impl<'py> IntoPyObject<'py> for $type {
            type Target = PyAny;
            type Output = Bound<'py, PyAny>;
            type Error = PyErr;

            fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
                use numpy::IntoPyArray;
                use pyo3::{intern, sync::PyOnceLock, types::{PyDict, PyType}};

                static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
                let fields = PyDict::new(py);
                $(fields.set_item(intern!(py, stringify!($array)), self.$array.into_pyarray(py))?;)*
                $($(
                    let array = self.$optional.map(|array| array.into_pyarray(py));
                    fields.set_item(intern!(py, stringify!($optional)), array)?;
                )*)?
                $($(fields.set_item(intern!(py, stringify!($number)), self.$number)?;)*)?
                CLASS.import(py, "graphgauge._base.types", $class)?.call((), Some(&fields))
            }
        }
    };
}
pub(super) use into_named_tuple;

into_named_tuple!(
    GraphBuffer => "GraphArrays",
    arrays: [node_starts, arc_starts, neighbors],
    optional: [node_labels, edge_labels]
);
into_named_tuple!(RowBuffer => "RowArrays", arrays: [starts, columns, values]);
