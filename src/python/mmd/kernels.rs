//! Kernel matrices, kernel values of matched rows, and nearest neighbours.

use numpy::{IntoPyArray, PyArray1, PyReadwriteArray2};
use pyo3::prelude::*;

use super::arguments::{Floats, SampleArrays};
use crate::kernels::nearest::{self, Part};
use crate::kernels::neighbors::{self, Balls};
use crate::kernels::{Kernel, RowPairs, matrix};
use crate::python::arrays::{Readable, RowArrays};
use crate::python::gateway::run;
use crate::{refuse, work};

#[pyfunction]
fn fill_matrix(
    py: Python<'_>,
    x: RowArrays<'_>,
    y: RowArrays<'_>,
    kernel: Kernel,
    mut out: PyReadwriteArray2<'_, f64>,
) -> PyResult<()> {
    let (x, y, out) = (x.view()?, y.view()?, out.as_slice_mut()?);
    run(py, |job| {
        matrix::fill(
            &RowPairs::across(x, y, kernel.metric(), job)?,
            kernel,
            out,
            job,
        )
    })
}

#[pyfunction]
fn matched_values<'py>(
    py: Python<'py>,
    x: RowArrays<'_>,
    y: RowArrays<'_>,
    kernel: Kernel,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (x, y) = (x.view()?, y.view()?);
    let pairs = (0..x.len()).map(|index| (x.row(index), y.row(index)));
    Ok(py
        .detach(|| kernel.for_mmd().of_pairs(pairs))
        .into_pyarray(py))
}

#[pyfunction]
fn neighbor_radii<'py>(
    py: Python<'py>,
    sample: SampleArrays<'_>,
    k: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let sample = sample.view()?;
    let radii = run(py, |job| {
        neighbors::radii(sample.rows, sample.weights, k, job)
    })?;
    Ok(radii.into_pyarray(py))
}

/// For each row of either set, its least distance to the other, summed over some descriptors.
#[pyfunction]
fn least_distances<'py>(
    py: Python<'py>,
    parts: Vec<(RowArrays<'_>, RowArrays<'_>, Kernel, f64)>,
    selves: Option<Readable<i64>>,
) -> PyResult<[Bound<'py, PyArray1<f64>>; 2]> {
    let selves = selves.as_ref().map(|all| all.as_slice()).transpose()?;
    let mut views = Vec::new();
    for (x, y, kernel, factor) in &parts {
        views.push((x.view()?, y.view()?, *kernel, *factor));
    }
    let shapes: Vec<_> = views.iter().map(|(x, y, ..)| (x.len(), y.len())).collect();
    let fits = |shape: &(usize, usize)| {
        *shape == shapes[0] && selves.is_none_or(|all| all.len() == shape.0)
    };
    if shapes.is_empty() || !shapes.iter().all(fits) {
        refuse!("distances need descriptors of the same graphs");
    }
    let least = run(py, |job| {
        let parts = work::map(job, views.iter(), |_, &(x, y, kernel, factor)| {
            let pairs = RowPairs::across(x, y, kernel.metric(), job)?;
            Ok(Part {
                pairs,
                kernel,
                factor,
            })
        })?;
        nearest::least_distances(&parts, selves, job)
    })?;
    Ok(least.map(|each| each.into_pyarray(py)))
}

#[derive(FromPyObject)]
struct BallArrays<'py>(SampleArrays<'py>, Floats<'py>);

impl BallArrays<'_> {
    fn view(&self) -> PyResult<Balls<'_>> {
        let (sample, radii) = (self.0.view()?, self.1.as_slice()?);
        Ok(Balls {
            rows: sample.rows,
            weights: sample.weights,
            radii,
        })
    }
}

#[pyfunction]
fn neighbor_overlap(
    py: Python<'_>,
    reference: BallArrays<'_>,
    generated: BallArrays<'_>,
    k: usize,
) -> PyResult<[f64; 4]> {
    let (reference, generated) = (reference.view()?, generated.view()?);
    run(py, |job| neighbors::overlap(reference, generated, k, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fill_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(matched_values, module)?)?;
    module.add_function(wrap_pyfunction!(least_distances, module)?)?;
    module.add_function(wrap_pyfunction!(neighbor_radii, module)?)?;
    module.add_function(wrap_pyfunction!(neighbor_overlap, module)?)
}
