//! Graphs from NumPy arrays, whose shapes the Python side has checked.

use numpy::prelude::*;
use numpy::{PyArrayDyn, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::graph::edge_lists::{self, Columns};
use crate::graph::matrices::{Entries, Matrix, Rule};
use crate::graph::{Built, LabelKinds, build};
use crate::python::gateway;

type Ints<'py> = PyReadonlyArray1<'py, i64>;

/// The entries of a contiguous array. The `numpy` crate's borrow tracking is left out, because it
/// takes quadratic time over many views of one array.
fn entries<'a>(array: &'a Bound<'_, PyUntypedArray>) -> PyResult<Entries<'a>> {
    let dtype = array.dtype();
    if !array.is_c_contiguous() || dtype.is_native_byteorder() == Some(false) {
        return Err(PyTypeError::new_err(
            "the array must be contiguous and in native byte order",
        ));
    }
    let bytes: &[u8] = match array.len() * dtype.itemsize() {
        0 => return Ok(Entries::U8(&[])),
        // SAFETY: a contiguous array owns this many bytes for as long as we refer to it.
        size => unsafe {
            std::slice::from_raw_parts(array.cast_unchecked::<PyArrayDyn<u8>>().data(), size)
        },
    };
    let entries = match (dtype.kind(), dtype.itemsize()) {
        (b'b' | b'u', 1) => Ok(Entries::U8(bytes)),
        (b'i', 1) => bytemuck::try_cast_slice(bytes).map(Entries::I8),
        (b'i', 4) => bytemuck::try_cast_slice(bytes).map(Entries::I32),
        (b'i', 8) => bytemuck::try_cast_slice(bytes).map(Entries::I64),
        (b'f', 4) => bytemuck::try_cast_slice(bytes).map(Entries::F32),
        (b'f', 8) => bytemuck::try_cast_slice(bytes).map(Entries::F64),
        _ => return Err(PyTypeError::new_err(format!("unsupported dtype {dtype}"))),
    };
    entries.map_err(|_| PyTypeError::new_err("the array must be aligned"))
}

fn optional<'a>(array: &'a Option<Ints>) -> PyResult<Option<&'a [i64]>> {
    Ok(array.as_ref().map(|array| array.as_slice()).transpose()?)
}

/// Reads separate square matrices. `node_labels` runs through the nodes of them all.
#[pyfunction]
fn from_matrices(
    py: Python<'_>,
    matrices: Vec<Bound<'_, PyUntypedArray>>,
    threshold: Option<f64>,
    node_labels: Option<Ints>,
    entries_are_labels: bool,
    first: usize,
) -> PyResult<Built> {
    let mut labels = optional(&node_labels)?;
    let kinds = LabelKinds {
        nodes: labels.is_some(),
        edges: entries_are_labels,
    };
    let mut borrowed = Vec::with_capacity(matrices.len());
    for matrix in &matrices {
        let size = matrix.shape()[0];
        borrowed.push(Matrix {
            size,
            entries: entries(matrix)?,
            mask: None,
            node_labels: labels.as_mut().and_then(|labels| labels.split_off(..size)),
            entries_are_labels,
        });
    }
    let rule = Rule {
        threshold,
        masked: false,
    };
    gateway::run(py, |job| {
        build(
            first..first + borrowed.len(),
            kinds,
            job,
            |number, builder| borrowed[number - first].read(number, rule, builder, job),
        )
    })
}

/// Reads a stack of matrices of one size.
#[pyfunction]
fn from_padded(
    batch: &Bound<'_, PyUntypedArray>,
    node_mask: Option<PyReadonlyArray2<bool>>,
    threshold: Option<f64>,
    node_labels: Option<Ints>,
    entries_are_labels: bool,
    first: usize,
) -> PyResult<Built> {
    let (count, size, entries) = (batch.shape()[0], batch.shape()[1], entries(batch)?);
    let mask = node_mask.as_ref().map(|mask| mask.as_slice()).transpose()?;
    let labels = optional(&node_labels)?;
    let kinds = LabelKinds {
        nodes: labels.is_some(),
        edges: entries_are_labels,
    };
    let rule = Rule {
        threshold,
        masked: mask.is_some(),
    };
    gateway::run(batch.py(), |job| {
        build(first..first + count, kinds, job, |number, builder| {
            let rows = (number - first) * size..(number - first + 1) * size;
            let matrix = Matrix {
                size,
                entries: entries.slice(rows.start * size..rows.end * size),
                mask: mask.map(|mask| &mask[rows.clone()]),
                node_labels: labels.map(|labels| &labels[rows]),
                entries_are_labels,
            };
            matrix.read(number, rule, builder, job)
        })
    })
}

/// Sources, targets, node labels and edge labels.
#[derive(FromPyObject)]
struct ColumnArrays<'py>(Ints<'py>, Ints<'py>, Option<Ints<'py>>, Option<Ints<'py>>);

impl ColumnArrays<'_> {
    fn view(&self) -> PyResult<Columns<'_>> {
        Ok(Columns {
            sources: self.0.as_slice()?,
            targets: self.1.as_slice()?,
            node_labels: optional(&self.2)?,
            edge_labels: optional(&self.3)?,
        })
    }
}

#[pyfunction]
fn from_lists(
    columns: ColumnArrays,
    node_starts: Ints,
    edge_starts: Ints,
    weights: Option<Bound<'_, PyUntypedArray>>,
    threshold: Option<f64>,
    first: usize,
) -> PyResult<Built> {
    let (py, columns) = (node_starts.py(), columns.view()?);
    let (node_starts, edge_starts) = (node_starts.as_slice()?, edge_starts.as_slice()?);
    let rule = Rule {
        threshold,
        masked: false,
    };
    let weights = weights
        .as_ref()
        .map(entries)
        .transpose()?
        .map(|weights| (weights, rule));
    gateway::run(py, |job| {
        edge_lists::from_lists(columns, node_starts, edge_starts, weights, first, job)
    })
}

#[pyfunction]
fn from_batch(
    py: Python<'_>,
    columns: ColumnArrays,
    batch: Ints,
    num_graphs: Option<usize>,
    base: i64,
) -> PyResult<Built> {
    let (columns, batch) = (columns.view()?, batch.as_slice()?);
    gateway::run(py, |job| {
        edge_lists::from_batch(columns, batch, num_graphs, base, job)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(from_matrices, module)?)?;
    module.add_function(wrap_pyfunction!(from_padded, module)?)?;
    module.add_function(wrap_pyfunction!(from_lists, module)?)?;
    module.add_function(wrap_pyfunction!(from_batch, module)?)
}
