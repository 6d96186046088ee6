//! Bindings for the classifier score.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::arrays::RowArrays;
use super::gateway::run;
use crate::classifier::{self, Scaling, Split};
use crate::work;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Sets<'py> = (RowArrays<'py>, RowArrays<'py>);
type Order<'py> = PyReadonlyArray1<'py, i64>;

fn split<'a>(orders: &'a (Order, Order), half: usize) -> PyResult<Split<'a>> {
    let orders = [orders.0.as_slice()?, orders.1.as_slice()?];
    Ok(Split { orders, half })
}

/// For each descriptor, the probabilities of the training graphs and of the held-out ones.
#[pyfunction]
fn probabilities<'py>(
    py: Python<'py>,
    descriptors: Vec<Sets<'_>>,
    orders: (Order<'_>, Order<'_>),
    half: usize,
) -> PyResult<Vec<(Array<'py, f64>, Array<'py, f64>)>> {
    let split = split(&orders, half)?;
    let views = descriptors.iter().map(|(x, y)| Ok([x.view()?, y.view()?]));
    let views: Vec<_> = views.collect::<PyResult<_>>()?;
    let found = run(py, |job| {
        work::map(job, views.iter(), |_, &sets| {
            let both = classifier::probabilities(sets, split, job)?;
            job.advance(1)?;
            Ok(both)
        })
    })?;
    let arrays = |[a, b]: [Vec<f64>; 2]| (a.into_pyarray(py), b.into_pyarray(py));
    Ok(found.into_iter().map(arrays).collect())
}

/// The columns that any classifier sees, with their means and standard deviations.
#[pyfunction]
fn scaling<'py>(
    py: Python<'py>,
    sets: Sets<'_>,
    orders: (Order<'_>, Order<'_>),
    half: usize,
) -> PyResult<(Array<'py, i64>, Array<'py, f64>, Array<'py, f64>)> {
    let (sets, split) = ([sets.0.view()?, sets.1.view()?], split(&orders, half)?);
    let found = run(py, |job| Scaling::of(&split.divide(sets)?.0, job))?;
    Ok((
        found.columns.into_pyarray(py),
        found.means.into_pyarray(py),
        found.spreads.into_pyarray(py),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(probabilities, module)?)?;
    module.add_function(wrap_pyfunction!(scaling, module)?)
}
