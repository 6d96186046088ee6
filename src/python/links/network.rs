//! Networks, splits and negatives.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::{Packed, PairArray, pair_array, run, view};
use crate::links::pairs::{self, Space};
use crate::links::{negatives, new_targets as targets, prune, shuffle};
use crate::work;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py> = Bound<'py, PyArray2<i64>>;

#[pyfunction]
fn survey(py: Python<'_>, pairs: PairArray) -> PyResult<(u64, u64, usize)> {
    let pairs = view(&pairs)?;
    run(py, pairs.count() / 8, |job| pairs.survey(job))
}

#[pyfunction]
fn count_by_graph<'py>(
    py: Python<'py>,
    pairs: PairArray,
    sources: PyReadonlyArray1<i64>,
    targets: PyReadonlyArray1<i64>,
    count: usize,
) -> PyResult<Vector<'py, i64>> {
    let (pairs, graphs) = (view(&pairs)?, [sources.as_slice()?, targets.as_slice()?]);
    let counts = run(py, pairs.count() / 8, |_| {
        pairs.count_by_graph(graphs, count)
    })?;
    Ok(counts.into_pyarray(py))
}

#[pyfunction]
fn pack<'py>(py: Python<'py>, space: Space, pairs: PairArray) -> PyResult<Vector<'py, u64>> {
    let pairs = view(&pairs)?;
    Ok(run(py, pairs.count(), |job| pairs::pack(job, space, pairs))?.into_pyarray(py))
}

#[pyfunction]
fn unpack<'py>(py: Python<'py>, network: Packed) -> PyResult<Matrix<'py>> {
    let edges = network.view()?;
    pair_array(py, run(py, edges.keys.len(), |job| edges.unpack(job))?)
}

#[pyfunction]
fn locate<'py>(py: Python<'py>, network: Packed, pairs: PairArray) -> PyResult<Vector<'py, i64>> {
    let (edges, pairs) = (network.view()?, view(&pairs)?);
    Ok(run(py, pairs.count(), |job| edges.locate(job, pairs))?.into_pyarray(py))
}

#[pyfunction]
fn degrees<'py>(py: Python<'py>, network: Packed) -> PyResult<Vector<'py, i64>> {
    let edges = network.view()?;
    Ok(run(py, edges.keys.len(), |job| edges.degrees(job))?.into_pyarray(py))
}

#[pyfunction]
fn edge_index<'py>(py: Python<'py>, parts: Vec<PairArray>) -> PyResult<Matrix<'py>> {
    let parts = parts.iter().map(view).collect::<PyResult<Vec<_>>>()?;
    let total: usize = parts.iter().map(|part| part.count()).sum();
    let index = run(py, total / 4, |job| pairs::edge_index(job, &parts))?;
    index.into_pyarray(py).reshape([2, total])
}

#[pyfunction]
fn shuffled_edges<'py>(
    py: Python<'py>,
    network: Packed,
    spare: usize,
    seed: u64,
) -> PyResult<Matrix<'py>> {
    let edges = network.view()?;
    pair_array(
        py,
        run(py, edges.keys.len(), |job| {
            prune::order(job, edges, spare, seed)
        })?,
    )
}

#[derive(FromPyObject)]
enum Times<'py> {
    Whole(PyReadonlyArray1<'py, i64>),
    Real(PyReadonlyArray1<'py, f64>),
}

/// `sizes` is flattened rows of three.
#[pyfunction]
fn user_parts<'py>(
    py: Python<'py>,
    sizes: PyReadonlyArray1<i64>,
    times: Option<Times>,
    seed: u64,
) -> PyResult<Vector<'py, u8>> {
    use crate::links::users::parts;

    let sizes = sizes.as_slice()?.as_chunks().0;
    let edges = sizes.as_flattened().iter().sum::<i64>() as usize;
    let found = match &times {
        None => run(py, edges, |job| parts::<i64>(job, sizes, None, seed)),
        Some(Times::Whole(times)) => {
            let times = Some(times.as_slice()?);
            run(py, edges, |job| parts(job, sizes, times, seed))
        }
        Some(Times::Real(times)) => {
            let times = Some(times.as_slice()?);
            run(py, edges, |job| parts(job, sizes, times, seed))
        }
    };
    Ok(found?.into_pyarray(py))
}

#[pyfunction]
fn permutation(py: Python<'_>, count: usize, seed: u64) -> PyResult<Vector<'_, i64>> {
    let order = run(py, count, |job| {
        let numbers = work::tabulate(job, count, |index| index as u64)?;
        shuffle::shuffled(job, numbers, seed, |number| number as i64)
    })?;
    Ok(order.into_pyarray(py))
}

#[pyfunction]
fn derive_seed(seed: u64, purpose: u64) -> u64 {
    crate::random::mix(crate::random::mix(0, seed), purpose)
}

#[pyfunction]
fn uniform_negatives<'py>(
    py: Python<'py>,
    barred: Packed,
    count: usize,
    seed: u64,
) -> PyResult<Matrix<'py>> {
    let barred = barred.view()?;
    let steps = count.saturating_add(barred.keys.len() / 8);
    pair_array(
        py,
        run(py, steps, |job| {
            negatives::uniform(job, barred, count, seed)
        })?,
    )
}

#[pyfunction]
fn degree_negatives<'py>(
    py: Python<'py>,
    positives: PairArray,
    barred: Packed,
    pair_class: (u64, u64, u64),
    count: usize,
    seed: u64,
) -> PyResult<Matrix<'py>> {
    let (positives, barred) = (view(&positives)?, barred.view()?);
    let (number, of, salt) = pair_class;
    let class = negatives::Class { number, of, salt };
    let sample = |job: &_| negatives::by_degree(job, positives, barred, class, count, seed);
    pair_array(py, run(py, usize::MAX, sample)?)
}

#[pyfunction]
fn block_negatives<'py>(
    py: Python<'py>,
    barred: Packed,
    blocks: PyReadonlyArray2<i64>,
    seed: u64,
) -> PyResult<Matrix<'py>> {
    let (barred, blocks) = (barred.view()?, blocks.as_slice()?.as_chunks::<5>().0);
    let steps = blocks.iter().fold(barred.keys.len(), |sum, block| {
        sum.saturating_add(block[4] as usize)
    });
    pair_array(
        py,
        run(py, steps, |job| {
            negatives::within_blocks(job, barred, blocks, seed)
        })?,
    )
}

/// The positives and the negatives are flattened rows of three.
#[pyfunction]
fn corrupt_triples<'py>(
    py: Python<'py>,
    barred: [Packed; 2],
    positives: PyReadonlyArray1<i64>,
    each: usize,
    kept: Option<usize>,
    seed: u64,
) -> PyResult<Vector<'py, i64>> {
    let barred = [barred[0].view()?, barred[1].view()?];
    let positives = positives.as_slice()?.as_chunks().0;
    let drawn = run(py, positives.len().saturating_mul(each), |job| {
        crate::links::triples::corrupt(job, barred, positives, each, kept, seed)
    })?;
    Ok(drawn.into_flattened().into_pyarray(py))
}

#[pyfunction]
fn new_targets<'py>(
    py: Python<'py>,
    barred: Packed,
    pairs: PairArray,
    seed: u64,
) -> PyResult<Vector<'py, i64>> {
    let (barred, pairs) = (barred.view()?, view(&pairs)?);
    let steps = pairs.count() + barred.space.sources as usize;
    Ok(run(py, steps, |job| {
        targets::new_targets(job, barred, pairs, seed)
    })?
    .into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(block_negatives, module)?)?;
    module.add_function(wrap_pyfunction!(corrupt_triples, module)?)?;
    module.add_function(wrap_pyfunction!(user_parts, module)?)?;
    module.add_function(wrap_pyfunction!(count_by_graph, module)?)?;
    module.add_function(wrap_pyfunction!(degree_negatives, module)?)?;
    module.add_function(wrap_pyfunction!(degrees, module)?)?;
    module.add_function(wrap_pyfunction!(derive_seed, module)?)?;
    module.add_function(wrap_pyfunction!(edge_index, module)?)?;
    module.add_function(wrap_pyfunction!(locate, module)?)?;
    module.add_function(wrap_pyfunction!(new_targets, module)?)?;
    module.add_function(wrap_pyfunction!(pack, module)?)?;
    module.add_function(wrap_pyfunction!(permutation, module)?)?;
    module.add_function(wrap_pyfunction!(shuffled_edges, module)?)?;
    module.add_function(wrap_pyfunction!(survey, module)?)?;
    module.add_function(wrap_pyfunction!(uniform_negatives, module)?)?;
    module.add_function(wrap_pyfunction!(unpack, module)?)
}
