//! Heuristics, and negatives for each positive.

use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Packed, PairArray, pair_array, run, view};
use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::links::heuristics::Scorer;
use crate::links::pairs::{Edges, Kind, Space};
use crate::links::paths::Steps;
use crate::links::predictor::{Heuristic, Predictor};
use crate::links::{corruption, exhaustive};
use crate::refuse;
use crate::runtime::Job;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py> = Bound<'py, PyArray2<i64>>;

impl FromPyObject<'_, '_> for Heuristic {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(object.extract::<String>()?.parse()?)
    }
}

/// The neighbours of each node of a network.
#[pyclass(frozen, module = "graphgauge._core.links")]
pub(super) struct Neighbors {
    space: Space,
    graph: Adjacency,
    /// A directed network's edges, and the lists that follow them, made when first needed.
    arrows: Option<(Vec<u64>, OnceLock<[Adjacency; 2]>)>,
}

impl Neighbors {
    pub(super) fn predictor(&self, job: &Job, heuristic: Heuristic) -> Result<Predictor<'_>> {
        let (space, graph) = (self.space, &self.graph);
        let [forward, backward] = match &self.arrows {
            Some((keys, lists)) if heuristic.follows_direction() => match lists.get() {
                Some(lists) => lists.each_ref(),
                None => {
                    let made = Adjacency::directed(job, Edges { space, keys })?;
                    lists.get_or_init(|| made).each_ref()
                }
            },
            _ => [graph, graph],
        };
        Predictor::new(job, space, graph, Steps { forward, backward }, heuristic)
    }
}

#[pymethods]
impl Neighbors {
    /// With `sided`, a directed network's sources and targets are kept apart, as `corrupt` needs.
    #[new]
    fn new(py: Python<'_>, network: Packed, sided: bool) -> PyResult<Self> {
        let edges = network.view()?;
        let space = edges.space;
        let offset = if sided {
            corruption::target_offset(space)
        } else {
            space.target_offset()
        };
        let graph = run(py, edges.keys.len() + space.nodes(), |job| {
            Adjacency::new(job, edges, offset)
        })?;
        let has_arrows = space.kind == Kind::Directed && !sided;
        let arrows = has_arrows.then(|| (edges.keys.to_vec(), OnceLock::new()));
        Ok(Self {
            space,
            graph,
            arrows,
        })
    }

    fn score<'py>(
        &self,
        py: Python<'py>,
        pairs: PairArray,
        heuristic: Heuristic,
    ) -> PyResult<Vector<'py, f64>> {
        let pairs = view(&pairs)?;
        let each = match heuristic {
            Heuristic::Local(_) => 64,
            _ => self.graph.arcs(),
        };
        let scores = run(py, pairs.count().saturating_mul(each), |job| {
            self.predictor(job, heuristic)?.score(job, pairs)
        })?;
        Ok(scores.into_pyarray(py))
    }

    fn non_edge_scores<'py>(
        &self,
        py: Python<'py>,
        heuristic: Heuristic,
        cuts: PyReadonlyArray1<f64>,
        edge_scores: PyReadonlyArray1<f64>,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, i64>)> {
        let (cuts, edges) = (cuts.as_slice()?, edge_scores.as_slice()?);
        let (scores, counts) = run(py, usize::MAX, |job| {
            exhaustive::non_edge_scores(job, &self.predictor(job, heuristic)?, cuts, edges)
        })?;
        Ok((scores.into_pyarray(py), counts.into_pyarray(py)))
    }

    fn corrupt<'py>(
        &self,
        positives: PairArray<'py>,
        each: usize,
        kept: Option<usize>,
        ranking: Option<(Bound<'py, Self>, Heuristic)>,
        seed: u64,
    ) -> PyResult<Matrix<'py>> {
        let (py, positives) = (positives.py(), view(&positives)?);
        let scorer = match &ranking {
            Some((known, Heuristic::Local(local))) => {
                Some(Scorer::new(&known.get().graph, *local, usize::MAX))
            }
            Some(_) => refuse!("hard negatives are ranked by common neighbours"),
            None => None,
        };
        let ranking = scorer.as_ref();
        let request = corruption::Request {
            positives,
            each,
            kept,
            ranking,
            seed,
        };
        let sample = |job: &_| corruption::sample(job, self.space, &self.graph, request);
        pair_array(py, run(py, usize::MAX, sample)?)
    }
}
