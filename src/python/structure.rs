//! Bindings for validity tests, isomorphism certificates and near copies.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{GraphArrays, Readable};
use super::gateway;
use crate::refuse;
use crate::structure::{certificates, copies, map_graphs, sbm, shapes};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyfunction]
fn has_shape<'py>(py: Python<'py>, graphs: GraphArrays, shape: &str) -> PyResult<Array<'py, bool>> {
    let graphs = graphs.view()?;
    let Some(test) = shapes::test_named(shape) else {
        refuse!("there is no test for {shape} graphs");
    };
    let verdicts = gateway::run(py, |job| map_graphs(graphs, job, |graph| test(graph, job)))?;
    Ok(verdicts.into_pyarray(py))
}

#[pyfunction]
fn certify<'py>(
    py: Python<'py>,
    graphs: GraphArrays,
) -> PyResult<(Array<'py, u8>, Array<'py, i64>)> {
    let graphs = graphs.view()?;
    let all = gateway::run(py, |job| certificates::certify(graphs, job))?;
    Ok((all.bytes.into_pyarray(py), all.ends.into_pyarray(py)))
}

#[pyfunction]
fn first_equal<'py>(
    py: Python<'py>,
    batches: Vec<(Readable<u8>, Readable<i64>)>,
) -> PyResult<Array<'py, i64>> {
    let batches = batches
        .iter()
        .map(|(bytes, ends)| Ok((bytes.as_slice()?, ends.as_slice()?)))
        .collect::<PyResult<Vec<_>>>()?;
    let first = gateway::run(py, |job| certificates::first_equal(&batches, job))?;
    Ok(first.into_pyarray(py))
}

/// For each query, the first equal training graph and their number; the nearest other and its
/// edits; and the edits to the runner-up. Where there is none, the entry is -1.
#[pyfunction]
fn near_graphs<'py>(
    py: Python<'py>,
    queries: GraphArrays,
    train: GraphArrays,
) -> PyResult<[Array<'py, i64>; 5]> {
    let (queries, train) = (queries.view()?, train.view()?);
    let found = gateway::run(py, |job| copies::search(queries, train, job))?;
    let column = |of: fn(&copies::Neighbors) -> Option<usize>| {
        let entries = found.iter().map(|near| of(near).map_or(-1, |n| n as i64));
        PyArray1::from_iter(py, entries)
    };
    Ok([
        column(|near| Some(near.equal?.0)),
        column(|near| Some(near.equal?.1)),
        column(|near| Some(near.nearest?.0)),
        column(|near| Some(near.nearest?.1)),
        column(|near| near.runner_up),
    ])
}

/// For each node of the first of two graphs, its partner in the second, or -1.
#[pyfunction]
fn align<'py>(py: Python<'py>, pair: GraphArrays) -> PyResult<Array<'py, i64>> {
    let pair = pair.view()?;
    let (ours, theirs, labels) = (pair.graph(0), pair.graph(1), pair.label_kinds());
    let partners = gateway::run(py, |job| copies::align(ours, theirs, labels, job))?;
    let partners = partners.into_iter().map(|node| node.map_or(-1, i64::from));
    Ok(PyArray1::from_iter(py, partners))
}

/// Every node's block; and each graph's number of blocks, their least and greatest size, its
/// description length and its mean tail probability.
type Fits<'py> = (Array<'py, i64>, [Array<'py, i64>; 3], [Array<'py, f64>; 2]);

#[pyfunction]
fn fit_blocks<'py>(
    py: Python<'py>,
    graphs: GraphArrays,
    nodes: (usize, usize),
    densities: (f64, f64),
    seed: u64,
) -> PyResult<Fits<'py>> {
    let graphs = graphs.view()?;
    let wanted = |count| (nodes.0..=nodes.1).contains(&count);
    let (inside, between) = densities;
    let densities = sbm::Densities { inside, between };
    let fits = gateway::run(py, |job| sbm::fit_all(graphs, wanted, densities, seed, job))?;
    let blocks = fits.iter().flat_map(|fit| &fit.blocks);
    let counts = |of: fn(&[usize]) -> Option<usize>| {
        PyArray1::from_iter(
            py,
            fits.iter().map(|fit| of(&fit.sizes).unwrap_or(0) as i64),
        )
    };
    let numbers = |of: fn(&sbm::Fit) -> f64| PyArray1::from_iter(py, fits.iter().map(of));
    Ok((
        PyArray1::from_iter(py, blocks.map(|&block| i64::from(block))),
        [
            counts(|sizes| Some(sizes.len())),
            counts(|sizes| sizes.iter().copied().min()),
            counts(|sizes| sizes.iter().copied().max()),
        ],
        [
            numbers(|fit| fit.description_length),
            numbers(|fit| fit.tail_probability),
        ],
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(has_shape, module)?)?;
    module.add_function(wrap_pyfunction!(fit_blocks, module)?)?;
    module.add_function(wrap_pyfunction!(near_graphs, module)?)?;
    module.add_function(wrap_pyfunction!(align, module)?)?;
    module.add_function(wrap_pyfunction!(certify, module)?)?;
    module.add_function(wrap_pyfunction!(first_equal, module)?)
}
