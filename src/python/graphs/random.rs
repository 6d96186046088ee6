//! Random graphs and random changes, whose arguments the Python side has checked.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::datasets::{self, Family, Size};
use crate::graph::GraphBuffer;
use crate::perturb::{self, Perturbation};
use crate::python::arrays::GraphArrays;
use crate::python::gateway;
use crate::refuse;

#[pyfunction]
fn generate(
    family: &str,
    parameters: &Bound<'_, PyDict>,
    count: usize,
    seed: u64,
) -> PyResult<GraphBuffer> {
    let get = |name: &str| parameters.as_any().get_item(name);
    let size = |name| get(name)?.extract::<Size>();
    let real = |name| get(name)?.extract::<f64>();
    let family = match family {
        "planar" => Family::Planar {
            nodes: size("nodes")?,
        },
        "tree" => Family::Tree {
            nodes: size("nodes")?,
        },
        "lobster" => Family::Lobster {
            nodes: size("nodes")?,
            p_leg: real("p_leg")?,
            p_foot: real("p_foot")?,
        },
        "sbm" => Family::Sbm {
            blocks: size("blocks")?,
            block_nodes: size("block_nodes")?,
            p_in: real("p_in")?,
            p_out: real("p_out")?,
        },
        "community" => Family::Community {
            nodes: size("nodes")?,
            communities: size("communities")?,
            p_in: real("p_in")?,
            bridges: real("bridges")?,
        },
        "grid" => Family::Grid {
            rows: size("rows")?,
            columns: size("columns")?,
        },
        "erdos_renyi" => Family::ErdosRenyi {
            nodes: size("nodes")?,
            p: real("p")?,
        },
        "barabasi_albert" => Family::BarabasiAlbert {
            nodes: size("nodes")?,
            m: get("m")?.extract()?,
        },
        "watts_strogatz" => Family::WattsStrogatz {
            nodes: size("nodes")?,
            k: get("k")?.extract()?,
            p: real("p")?,
        },
        _ => refuse!("there is no family {family}"),
    };
    gateway::run(parameters.py(), |job| {
        datasets::generate(family, count, seed, job)
    })
}

#[pyfunction]
fn perturbed(
    py: Python<'_>,
    graphs: GraphArrays,
    kind: &str,
    level: f64,
    nodes: usize,
    prototypes: usize,
    seed: u64,
) -> PyResult<GraphBuffer> {
    let kind = match kind {
        "add_edges" => Perturbation::AddEdges,
        "remove_edges" => Perturbation::RemoveEdges,
        "rewire_edges" => Perturbation::RewireEdges,
        "add_nodes" => Perturbation::AddNodes(nodes),
        "mix" => Perturbation::Mix,
        "collapse" => Perturbation::Collapse(prototypes),
        "relabel_nodes" => Perturbation::RelabelNodes,
        "relabel_edges" => Perturbation::RelabelEdges,
        _ => refuse!("there is no perturbation {kind}"),
    };
    let graphs = graphs.view()?;
    gateway::run(py, |job| perturb::perturb(graphs, kind, level, seed, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(generate, module)?)?;
    module.add_function(wrap_pyfunction!(perturbed, module)?)
}
