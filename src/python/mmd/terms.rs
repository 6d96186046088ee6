//! The terms of MMD², and the estimates made from them.

use pyo3::prelude::*;
use rayon::prelude::*;

use super::arguments::{Floats, GroupedArrays, PairArrays, SampleArrays};
use crate::kernels::Kernel;
use crate::kernels::sums::{self, Margins};
use crate::mmd::estimate::{self, Estimate, Estimator, Side};
use crate::mmd::{Term, blocks, by_column, linear};
use crate::python::arrays::{Readable, RowArrays};
use crate::python::gateway::run;

#[pyfunction]
fn margins(
    py: Python<'_>,
    pairs: PairArrays<'_>,
    kernel: Kernel,
    weights: (Floats<'_>, Floats<'_>),
) -> PyResult<Margins> {
    let (pairs, weights) = (
        pairs.view()?,
        (weights.0.as_slice()?, weights.1.as_slice()?),
    );
    run(py, |job| {
        sums::margins(&pairs.pairs(kernel.metric(), job)?, kernel, weights, job)
    })
}

#[pyfunction]
fn term_within(margins: Margins, diagonal: Floats<'_>, weights: Floats<'_>) -> PyResult<Term> {
    Ok(Term::within(
        &margins,
        diagonal.as_slice()?,
        weights.as_slice()?,
    ))
}

#[pyfunction]
fn term_across(margins: Margins, weights: (Floats<'_>, Floats<'_>)) -> PyResult<Term> {
    Ok(Term::across(
        &margins,
        (weights.0.as_slice()?, weights.1.as_slice()?),
    ))
}

/// Whole terms, within a sample or across two, under kernels that share a metric; all in one call.
#[pyfunction]
fn whole_terms(
    py: Python<'_>,
    wanted: Vec<(SampleArrays<'_>, Option<SampleArrays<'_>>, Vec<Kernel>)>,
) -> PyResult<Vec<Vec<Term>>> {
    let mut views = Vec::new();
    for (x, y, kernels) in &wanted {
        let y = y.as_ref().map(SampleArrays::view).transpose()?;
        views.push((x.view()?, y, kernels.as_slice()));
    }
    run(py, |job| {
        let terms = |&(x, y, kernels): &_| Term::several(x, y, kernels, job);
        views.par_iter().with_max_len(1).map(terms).collect()
    })
}

/// All three terms of each pair of sets, under kernels that are sums over columns.
#[pyfunction]
fn column_terms(
    py: Python<'_>,
    wanted: Vec<(GroupedArrays<'_>, GroupedArrays<'_>, Kernel)>,
) -> PyResult<Vec<[Term; 3]>> {
    let mut views = Vec::new();
    for (x, y, kernel) in &wanted {
        views.push(([x.view()?, y.view()?], *kernel));
    }
    run(py, |job| {
        let terms = |&(sets, kernel): &_| match kernel {
            Kernel::Linear => linear::terms(sets, job),
            _ => by_column::terms(sets, kernel, job),
        };
        views.par_iter().with_max_len(1).map(terms).collect()
    })
}

#[pyfunction]
fn block_terms(
    py: Python<'_>,
    x: (RowArrays<'_>, Readable<'_, i64>),
    y: (RowArrays<'_>, Readable<'_, i64>),
    kernel: Kernel,
    block: usize,
    seed: u64,
) -> PyResult<[Term; 3]> {
    let samples = [
        (x.0.view()?, x.1.as_slice()?),
        (y.0.view()?, y.1.as_slice()?),
    ];
    run(py, |job| {
        blocks::terms(samples, kernel.for_mmd(), block, seed, job)
    })
}

#[derive(FromPyObject)]
struct SideArrays<'py>(Term, Floats<'py>);

impl SideArrays<'_> {
    fn view(&self) -> PyResult<Side<'_>> {
        Ok(Side {
            own: &self.0,
            weights: self.1.as_slice()?,
        })
    }
}

#[pyfunction]
fn mmd2(
    x: SideArrays<'_>,
    y: SideArrays<'_>,
    across: Term,
    estimator: Estimator,
) -> PyResult<Estimate> {
    Ok(estimate::mmd2(x.view()?, y.view()?, &across, estimator))
}

#[pyfunction]
fn variances(x: SideArrays<'_>, y: SideArrays<'_>, across: Term) -> PyResult<(f64, f64)> {
    Ok(estimate::variances(x.view()?, y.view()?, &across))
}

#[pyfunction]
fn approximation_error(x: SideArrays<'_>, y: SideArrays<'_>, across: Term) -> PyResult<f64> {
    Ok(estimate::approximation_error(x.view()?, y.view()?, &across))
}

#[pyfunction]
fn difference(
    x: SideArrays<'_>,
    a: (SideArrays<'_>, Term),
    b: (SideArrays<'_>, Term),
) -> PyResult<Estimate> {
    Ok(estimate::difference(
        x.view()?,
        (a.0.view()?, &a.1),
        (b.0.view()?, &b.1),
    ))
}

#[pyfunction]
fn paired_correction(across: Term, matched: Floats<'_>) -> PyResult<f64> {
    Ok(estimate::paired_correction(&across, matched.as_slice()?))
}

#[pyfunction]
fn linear_time(
    xx: Floats<'_>,
    yy: Floats<'_>,
    xy: Floats<'_>,
    yx: Floats<'_>,
) -> PyResult<Estimate> {
    Ok(estimate::linear_time([
        xx.as_slice()?,
        yy.as_slice()?,
        xy.as_slice()?,
        yx.as_slice()?,
    ]))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(margins, module)?)?;
    module.add_function(wrap_pyfunction!(term_within, module)?)?;
    module.add_function(wrap_pyfunction!(term_across, module)?)?;
    module.add_function(wrap_pyfunction!(whole_terms, module)?)?;
    module.add_function(wrap_pyfunction!(block_terms, module)?)?;
    module.add_function(wrap_pyfunction!(column_terms, module)?)?;
    module.add_function(wrap_pyfunction!(variances, module)?)?;
    module.add_function(wrap_pyfunction!(mmd2, module)?)?;
    module.add_function(wrap_pyfunction!(approximation_error, module)?)?;
    module.add_function(wrap_pyfunction!(difference, module)?)?;
    module.add_function(wrap_pyfunction!(paired_correction, module)?)?;
    module.add_function(wrap_pyfunction!(linear_time, module)?)
}
