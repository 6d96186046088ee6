//! MMD² over grids of kernels, permutations and subsamples.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arguments::{PairArrays, PairView};
use crate::kernels::Kernel;
use crate::mmd::estimate::Estimator;
use crate::mmd::grid;
use crate::mmd::resampling::{self, Subsets};
use crate::python::arrays::RowArrays;
use crate::python::gateway::run;

/// The cost of measuring a pair, in matrix-product steps. It decides how subsamples are summed.
const PAIR_COST: f64 = 80.0;

/// From this many rows, a resample is quicker by column than as its share of one pass over all pairs.
const BY_COLUMN_FROM: usize = 40_000;

fn is_quicker_by_column(kernel: Kernel, rows: usize) -> bool {
    matches!(kernel, Kernel::ByColumn { .. }) && rows >= BY_COLUMN_FROM
}

type Flat<'py> = PyResult<Bound<'py, PyArray1<f64>>>;

fn for_mmd(kernels: Vec<Kernel>) -> Vec<Kernel> {
    kernels.into_iter().map(Kernel::for_mmd).collect()
}

#[pyfunction]
fn mmd2_grid<'py>(
    py: Python<'py>,
    x: RowArrays<'_>,
    others: Vec<RowArrays<'_>>,
    kernels: Vec<Kernel>,
    estimator: Estimator,
) -> Flat<'py> {
    let (x, kernels) = (x.view()?, for_mmd(kernels));
    let others = others
        .iter()
        .map(RowArrays::view)
        .collect::<PyResult<Vec<_>>>()?;
    let values = run(py, |job| grid::mmd2(x, &others, &kernels, estimator, job))?;
    Ok(values.concat().into_pyarray(py))
}

#[pyfunction]
fn permutations<'py>(
    py: Python<'py>,
    pooled: PairArrays<'_>,
    first_size: usize,
    kernels: Vec<Kernel>,
    estimator: Estimator,
    resamples_and_seed: (usize, u64),
) -> Flat<'py> {
    let (pooled, kernels) = (pooled.view()?, for_mmd(kernels));
    let values = run(py, |job| {
        if let (&PairView::Rows(rows, None), &[kernel]) = (&pooled, &kernels[..])
            && is_quicker_by_column(kernel, rows.len())
        {
            let drawing = resamples_and_seed;
            let values =
                resampling::permutations_in_turn(rows, first_size, kernel, estimator, drawing, job);
            return Ok(vec![values?]);
        }
        let pooled = pooled.square(kernels[0].metric(), job)?;
        resampling::permutations(
            &pooled,
            first_size,
            &kernels,
            estimator,
            resamples_and_seed,
            job,
        )
    })?;
    Ok(values.concat().into_pyarray(py))
}

#[pyfunction]
fn permuted_sums<'py>(
    py: Python<'py>,
    matrix: PyReadonlyArray2<'_, f64>,
    first_size: usize,
    resamples_and_seed: (usize, u64),
) -> Flat<'py> {
    let (shape, values) = ((matrix.shape()[0], matrix.shape()[1]), matrix.as_slice()?);
    let sums = run(py, |job| {
        resampling::permuted_sums(values, shape, first_size, resamples_and_seed, job)
    })?;
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
fn subsamples<'py>(
    py: Python<'py>,
    blocks: (PairArrays<'_>, PairArrays<'_>, PairArrays<'_>),
    totals_and_sizes: [(usize, usize); 2],
    kernel: Kernel,
    estimator: Estimator,
    resamples_and_seed: (usize, u64),
    members: Option<[PyReadonlyArray1<'_, i64>; 2]>,
) -> Flat<'py> {
    let members = match &members {
        Some([of_x, of_y]) => Some([of_x.as_slice()?, of_y.as_slice()?]),
        None => None,
    };
    let (xx, yy, xy) = (blocks.0.view()?, blocks.1.view()?, blocks.2.view()?);
    let (kernel, (count, seed)) = (kernel.for_mmd(), resamples_and_seed);
    let [(m, x_size), (n, y_size)] = totals_and_sizes;
    let used = ((x_size + y_size) as f64 / (m + n) as f64).powi(2);
    let in_turn =
        used * PAIR_COST < 1.0 + PAIR_COST / count as f64 || is_quicker_by_column(kernel, m + n);
    let values = run(py, |job| {
        let draw = |total, size, side: usize| match members {
            Some(members) => Subsets::listed(total, size, members[side]),
            None => Subsets::random(total, size, count, seed, side as u64, job),
        };
        let subsets = [&draw(m, x_size, 0)?, &draw(n, y_size, 1)?];
        match xy {
            PairView::Rows(x, Some(y)) if in_turn => {
                resampling::subsamples_in_turn([x, y], subsets, kernel, estimator, job)
            }
            _ => {
                let metric = kernel.metric();
                let squares = [&xx.square(metric, job)?, &yy.square(metric, job)?];
                resampling::subsamples(
                    squares,
                    &xy.pairs(metric, job)?,
                    subsets,
                    kernel,
                    estimator,
                    job,
                )
            }
        }
    })?;
    Ok(values.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(mmd2_grid, module)?)?;
    module.add_function(wrap_pyfunction!(permutations, module)?)?;
    module.add_function(wrap_pyfunction!(permuted_sums, module)?)?;
    module.add_function(wrap_pyfunction!(subsamples, module)?)
}
