//! Heuristics, and negatives for each positive.

use std::sync::OnceLock;

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::{Packed, PairArray, pair_array, run, view};
use crate::error::Result;
use crate::links::adjacency::Adjacency;
use crate::links::blend::{Blend, Features};
use crate::links::corruption::Ranking;
use crate::links::hardest::ByNeighbors;
use crate::links::heuristics::Scorer;
use crate::links::pairs::{Edges, Kind, Space};
use crate::links::paths::Steps;
use crate::links::paths::katz_elimination::Memo;
use crate::links::predictor::{Heuristic, Predictor};
use crate::links::{corruption, exhaustive};
use crate::runtime::Job;
use crate::work;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py> = Bound<'py, PyArray2<i64>>;
/// The network that ranks hard negatives, its heuristics, and a row of features for each node.
type Measures<'py> = (
    Bound<'py, Neighbors>,
    Vec<Heuristic>,
    Option<PyReadonlyArray2<'py, f32>>,
);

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
    katz: Memo,
}

impl Neighbors {
    pub(super) fn predictor(&self, job: &Job, heuristic: Heuristic) -> Result<Predictor<'_>> {
        self.predictor_with(job, heuristic, Some(&self.katz))
    }

    fn predictor_with(
        &self,
        job: &Job,
        heuristic: Heuristic,
        memo: Option<&Memo>,
    ) -> Result<Predictor<'_>> {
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
        let steps = Steps { forward, backward };
        Predictor::new(job, space, graph, steps, heuristic, memo)
    }

    /// `features` are the rows and their width.
    fn ranking(
        &self,
        job: &Job,
        heuristics: &[Heuristic],
        features: Option<(&[f32], usize)>,
    ) -> Result<Ranking<'_>> {
        for heuristic in heuristics {
            heuristic.check_memory(&self.graph)?;
        }
        if let ([Heuristic::Local(local)], None) = (heuristics, features) {
            let scorer = Scorer::new(&self.graph, *local, usize::MAX);
            return Ok(Ranking::Local(ByNeighbors::new(job, scorer)?));
        }
        let mut predictors = Vec::new();
        for mut heuristic in heuristics.iter().copied() {
            // As in HeaRT, the walk starts from the end that is kept.
            if let Heuristic::PageRank { one_way, .. } = &mut heuristic {
                *one_way = true;
            }
            predictors.push(self.predictor_with(job, heuristic, None)?);
        }
        let features = features
            .map(|(rows, width)| Features::new(job, rows, width))
            .transpose()?;
        Ok(Ranking::Blend(Blend {
            predictors,
            features,
        }))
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
        let keys = has_arrows.then(|| work::concat(&Job::default(), &[edges.keys]));
        let arrows = keys.transpose()?.map(|keys| (keys, OnceLock::new()));
        Ok(Self {
            space,
            graph,
            arrows,
            katz: Memo::default(),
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

    /// The longest walks that Katz's default series needs here.
    fn katz_length(&self, py: Python<'_>) -> PyResult<usize> {
        run(py, usize::MAX, |job| {
            match self.predictor_with(job, "katz".parse()?, None)?.heuristic {
                Heuristic::Katz(series) => Ok(series.length),
                _ => unreachable!("that is its name"),
            }
        })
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
        ranking: Option<Measures<'py>>,
        seed: u64,
    ) -> PyResult<Matrix<'py>> {
        let (py, positives) = (positives.py(), view(&positives)?);
        let measures = match &ranking {
            Some((known, heuristics, features)) => {
                let rows = features
                    .as_ref()
                    .map(|rows| rows.as_slice().map(|all| (all, rows.shape()[1])));
                Some((known.get(), heuristics, rows.transpose()?))
            }
            None => None,
        };
        let sample = |job: &Job| {
            let ranking =
                measures.map(|(known, heuristics, rows)| known.ranking(job, heuristics, rows));
            let ranking = ranking.transpose()?;
            let request = corruption::Request {
                positives,
                each,
                kept,
                ranking: ranking.as_ref(),
                seed,
            };
            corruption::sample(job, self.space, &self.graph, request)
        };
        pair_array(py, run(py, usize::MAX, sample)?)
    }
}
