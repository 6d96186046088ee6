//! Reading and writing tables.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};

use super::run;
use crate::links::table::ids::{self, Labels, Numbered};
use crate::links::table::records::{Dialect, Records};
use crate::links::table::write::{self, Column};
use crate::links::table::{self, Layout};
use crate::memory;
use crate::refuse;

/// The Python `Dialect` tuple.
#[derive(FromPyObject)]
struct DialectTuple(u8, String, bool, bool);

impl From<DialectTuple> for Dialect {
    fn from(DialectTuple(delimiter, comments, doubtful_comments, exact): DialectTuple) -> Self {
        Self {
            delimiter,
            comments: comments.into_bytes(),
            doubtful_comments,
            exact,
        }
    }
}

type Coded<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyAny>);
type Numbers<'py> = Bound<'py, PyArray1<f64>>;

fn coded(py: Python<'_>, numbered: Numbered) -> PyResult<Coded<'_>> {
    let labels = match numbered.labels {
        Labels::Numbers(numbers) => numbers.into_pyarray(py).into_any(),
        Labels::Text(names) => {
            memory::check(names.iter().map(|name| 72 + name.len()).sum())?;
            let list = PyList::empty(py);
            for name in &names {
                py.check_signals()?;
                let Ok(name) = str::from_utf8(name) else {
                    return not_utf8(name).map_err(PyErr::from);
                };
                list.append(name)?;
            }
            list.into_any()
        }
    };
    Ok((numbered.codes.into_pyarray(py), labels))
}

fn not_utf8<T>(name: &[u8]) -> crate::error::Result<T> {
    refuse!(
        "the name {:?} is not UTF-8 text; save the file as UTF-8, or name its encoding, as in \
         encoding='cp1252' (--encoding cp1252)",
        String::from_utf8_lossy(&name[..name.len().min(40)])
    )
}

#[pyfunction]
fn first_rows(
    data: &[u8],
    start: usize,
    dialect: DialectTuple,
    count: usize,
) -> Vec<(usize, Vec<String>)> {
    /// A wider row is cut here. That is enough to refuse it, and bounds the memory.
    const WIDEST: usize = 10_000;
    let dialect = dialect.into();
    let (mut records, mut rows) = (Records::new(data, start, &dialect), Vec::new());
    while let Some(row) = records.next().filter(|_| rows.len() < count) {
        let field = |column| String::from_utf8_lossy(row.field(column)).into_owned();
        rows.push((row.start, (0..row.len().min(WIDEST)).map(field).collect()));
    }
    rows
}

#[pyfunction]
fn line_number(data: &[u8], offset: usize) -> usize {
    table::line_number(data, offset)
}

#[pyfunction]
#[expect(
    clippy::too_many_arguments,
    reason = "these are the fields of a layout"
)]
fn read_columns<'py>(
    data: &Bound<'py, PyBytes>,
    start: usize,
    dialect: DialectTuple,
    width: usize,
    ragged: bool,
    header: Vec<String>,
    names: Vec<Vec<usize>>,
    numbers: Vec<usize>,
    text: bool,
) -> PyResult<(Vec<Coded<'py>>, Vec<Numbers<'py>>)> {
    let (py, data) = (data.py(), data.as_bytes());
    let header = header.into_iter().map(String::into_bytes).collect();
    let layout = Layout {
        dialect: dialect.into(),
        start,
        width,
        ragged,
        header,
        names,
        numbers,
        text,
    };
    let columns = run(py, data.len() / 4, |job| table::read(job, data, &layout))?;
    let names = columns.names.into_iter().map(|names| coded(py, names));
    let numbers = columns
        .numbers
        .into_iter()
        .map(|numbers| numbers.into_pyarray(py));
    Ok((names.collect::<PyResult<_>>()?, numbers.collect()))
}

#[pyfunction]
fn number_integers<'py>(py: Python<'py>, ids: PyReadonlyArray1<i64>) -> PyResult<Coded<'py>> {
    let ids = ids.as_slice()?;
    coded(
        py,
        run(py, ids.len(), |job| ids::number_integers(job, &[ids]))?,
    )
}

#[pyfunction]
fn number_names<'py>(py: Python<'py>, names: &[u8]) -> PyResult<Coded<'py>> {
    coded(
        py,
        run(py, names.len() / 4, |job| ids::number_names(job, names))?,
    )
}

/// A column to write: integers, floats, or positions among whole numbers or among pieces of text.
#[derive(FromPyObject)]
enum Cells<'py> {
    Integers(PyReadonlyArray1<'py, i64>),
    Floats(PyReadonlyArray1<'py, f64>),
    Coded(
        PyReadonlyArray1<'py, i64>,
        Option<Bound<'py, PyBytes>>,
        PyReadonlyArray1<'py, i64>,
    ),
}

impl Cells<'_> {
    fn view(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Integers(values) => Column::Integers(values.as_slice()?),
            Self::Floats(values) => Column::Floats(values.as_slice()?),
            Self::Coded(codes, None, labels) => {
                Column::Numbers(codes.as_slice()?, labels.as_slice()?)
            }
            Self::Coded(codes, Some(text), starts) => {
                Column::Text(codes.as_slice()?, text.as_bytes(), starts.as_slice()?)
            }
        })
    }
}

#[pyfunction]
fn format_rows(py: Python<'_>, columns: Vec<Cells>, rows: usize) -> PyResult<Vec<Vec<u8>>> {
    let columns: Vec<_> = columns.iter().map(Cells::view).collect::<PyResult<_>>()?;
    run(py, rows, |job| write::lines(job, &columns, rows))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(first_rows, module)?)?;
    module.add_function(wrap_pyfunction!(format_rows, module)?)?;
    module.add_function(wrap_pyfunction!(line_number, module)?)?;
    module.add_function(wrap_pyfunction!(number_integers, module)?)?;
    module.add_function(wrap_pyfunction!(number_names, module)?)?;
    module.add_function(wrap_pyfunction!(read_columns, module)?)
}
