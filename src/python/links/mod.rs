//! Bindings for links. Python has checked every argument; see `_core/links.pyi`.

mod candidates;
mod events;
mod metrics;
mod neighbors;
mod network;
mod table;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrays::Readable;
use super::gateway::run_sized as run;
use crate::links::pairs::{Edges, Kind, Pair, Pairs, Space};
use crate::refuse;

impl FromPyObject<'_, '_> for Space {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (kind, sources, targets): (String, u64, u64) = object.extract()?;
        let kind = match kind.as_str() {
            "undirected" => Kind::Undirected,
            "directed" => Kind::Directed,
            "bipartite" => Kind::Bipartite,
            name => refuse!("unknown kind of network {name}"),
        };
        Ok(Self::new(kind, sources, targets))
    }
}

/// The Python `Packed` tuple.
#[derive(FromPyObject)]
struct Packed<'py>(Space, Readable<'py, u64>);

impl Packed<'_> {
    fn view(&self) -> PyResult<Edges<'_>> {
        Ok(Edges {
            space: self.0,
            keys: self.1.as_slice()?,
        })
    }
}

type PairArray<'py> = PyReadonlyArray2<'py, i64>;

/// Views an array of shape (k, 2) in which either the rows or the columns are contiguous.
fn view<'a>(array: &'a PairArray<'_>) -> PyResult<Pairs<'a>> {
    let matrix = array.as_array();
    if array.shape()[1] == 2 {
        if let Some(numbers) = matrix.to_slice() {
            return Ok(Pairs::Rows(numbers.as_chunks().0));
        }
        if let (Some(numbers), [2, -1]) = (matrix.to_slice_memory_order(), matrix.strides()) {
            return Ok(Pairs::Reversed(numbers.as_chunks().0));
        }
        let column = |index| {
            matrix
                .index_axis_move(numpy::ndarray::Axis(1), index)
                .to_slice()
        };
        if let (Some(sources), Some(targets)) = (column(0), column(1)) {
            return Ok(Pairs::Columns(sources, targets));
        }
    }
    Err(PyValueError::new_err(
        "pairs must have two columns, and contiguous rows or columns",
    ))
}

fn pair_array(py: Python<'_>, pairs: Vec<Pair>) -> PyResult<Bound<'_, PyArray2<i64>>> {
    let rows = pairs.len();
    pairs.into_flattened().into_pyarray(py).reshape([rows, 2])
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    candidates::register(module)?;
    events::register(module)?;
    metrics::register(module)?;
    module.add_class::<neighbors::Neighbors>()?;
    network::register(module)?;
    table::register(module)
}
