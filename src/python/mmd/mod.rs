//! Bindings for rows, kernels and MMD.

mod arguments;
mod kernels;
mod resampling;
mod rows;
mod terms;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    kernels::register(module)?;
    resampling::register(module)?;
    rows::register(module)?;
    terms::register(module)
}
