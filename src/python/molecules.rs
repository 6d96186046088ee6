//! Bindings for the work on molecules. Matrices cross the boundary flattened.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::Readable;
use super::gateway;
use crate::molecules::chemnet::{self, Convention, LstmWeights, Weights};
use crate::molecules::tanimoto::{self, Fingerprints};
use crate::refuse;

type Floats<'py> = Bound<'py, PyArray1<f64>>;

#[pyfunction]
fn nearest_tanimoto<'py>(
    py: Python<'py>,
    queries: Readable<'py, u8>,
    references: Readable<'py, u8>,
    width: usize,
    skip_self: bool,
) -> PyResult<Floats<'py>> {
    let queries = Fingerprints::new(queries.as_slice()?, width)?;
    let references = Fingerprints::new(references.as_slice()?, width)?;
    let found = gateway::run(py, |job| {
        tanimoto::nearest(queries, references, skip_self, job)
    })?;
    Ok(found.into_pyarray(py))
}

#[pyfunction]
fn mean_tanimoto_powers<'py>(
    py: Python<'py>,
    rows: Readable<'py, u8>,
    width: usize,
) -> PyResult<(Floats<'py>, Floats<'py>)> {
    let rows = Fingerprints::new(rows.as_slice()?, width)?;
    let (first, second) = gateway::run(py, |job| tanimoto::mean_powers(rows, job))?;
    Ok((first.into_pyarray(py), second.into_pyarray(py)))
}

/// The Python `Lstm`, read by the names of its fields.
#[derive(FromPyObject)]
struct LstmArrays<'py> {
    input: Readable<'py, f32>,
    recurrent: Readable<'py, f32>,
    bias: Readable<'py, f32>,
}

impl LstmArrays<'_> {
    fn view(&self) -> PyResult<LstmWeights<'_>> {
        Ok(LstmWeights {
            input: self.input.as_slice()?,
            recurrent: self.recurrent.as_slice()?,
            bias: self.bias.as_slice()?,
        })
    }
}

#[pyfunction]
fn chemnet_activations<'py>(
    py: Python<'py>,
    convolutions: [Readable<'py, f32>; 2],
    lstms: [LstmArrays<'py>; 2],
    smiles: Vec<String>,
    convention: &str,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let convention = match convention {
        "fcd" => Convention::Fcd,
        "fcd_torch" => Convention::FcdTorch,
        _ => refuse!("convention must be fcd_torch or fcd, not {convention:?}"),
    };
    let weights = Weights {
        convolutions: [convolutions[0].as_slice()?, convolutions[1].as_slice()?],
        lstms: [lstms[0].view()?, lstms[1].view()?],
    };
    let found = gateway::run(py, |job| {
        chemnet::activations(weights, &smiles, convention, job)
    })?;
    Ok(found.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(nearest_tanimoto, module)?)?;
    module.add_function(wrap_pyfunction!(mean_tanimoto_powers, module)?)?;
    module.add_function(wrap_pyfunction!(chemnet_activations, module)?)
}
