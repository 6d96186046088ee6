//! Graphs from networkx: views, multigraphs, labels and ids of any type.

use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyString, PyType};

use super::plain_dicts;
use crate::graph::{Built, GraphBuilder, LabelKinds};
use crate::python::gateway;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

type Object<'py> = Bound<'py, PyAny>;

/// The GIL is given up after about this many nodes, so that a thread that describes earlier
/// graphs is never kept waiting for long.
const ROUND_NODES: usize = 4096;

#[derive(Clone, Copy)]
struct Class {
    directed: bool,
    multi: bool,
}

struct Source<'py> {
    graph: Object<'py>,
    adjacency: Object<'py>,
    class: Class,
}

struct Options<'py> {
    node_key: Option<Object<'py>>,
    edge_key: Option<Object<'py>>,
    /// The Python `Codes`, which turns any label into its number.
    codes: Object<'py>,
    symmetrize: bool,
}

/// Reads `graphs`, which messages count from `first`.
#[pyfunction]
fn from_networkx<'py>(
    graphs: Vec<Object<'py>>,
    node_key: Option<Object<'py>>,
    edge_key: Option<Object<'py>>,
    codes: Object<'py>,
    symmetrize: bool,
    first: usize,
) -> PyResult<Built> {
    let py = codes.py();
    let kinds = LabelKinds {
        nodes: node_key.is_some(),
        edges: edge_key.is_some(),
    };
    let options = Options {
        node_key,
        edge_key,
        codes,
        symmetrize,
    };
    let unlabelled = kinds == LabelKinds::default();
    let mut plain = plain_dicts::Reader::new(py);
    let (mut all, mut builders) = (Built::new(kinds), Vec::new());
    let (mut remaining, mut known) = (graphs.into_iter(), None);
    while remaining.len() > 0 {
        py.check_signals()?;
        let round = next_round(&mut remaining, &mut known)?;
        builders.resize_with(round.len(), GraphBuilder::default);
        let start = first + all.graphs.view().len();
        let mut end = start;
        let reading: PyResult<()> =
            round
                .iter()
                .zip(&mut builders)
                .try_for_each(|(source, builder)| {
                    let is_plain = unlabelled && !source.class.directed && !source.class.multi;
                    if !(is_plain && plain.read(&source.adjacency, builder)) {
                        source.read(end, &options, builder)?;
                    }
                    end += 1;
                    Ok(())
                });
        // The graphs before a faulty one are built first, so that the first fault is reported.
        py.detach(|| {
            let mut read = (start..end).zip(&builders);
            read.try_for_each(|(number, builder)| all.push(number, builder, &Job::default()))
        })?;
        reading?;
    }
    Ok(all)
}

/// Takes graphs until they fill a round. `known` remembers the class of the last graph.
fn next_round<'py>(
    graphs: &mut impl Iterator<Item = Object<'py>>,
    known: &mut Option<(Bound<'py, PyType>, Class)>,
) -> PyResult<Vec<Source<'py>>> {
    let (mut round, mut nodes) = (Vec::new(), 0);
    while nodes < ROUND_NODES
        && let Some(graph) = graphs.next()
    {
        let class = match known {
            Some((kind, class)) if graph.is_exact_instance(kind) => *class,
            _ => {
                let directed = graph.call_method0("is_directed")?.is_truthy()?;
                let multi = graph.call_method0("is_multigraph")?.is_truthy()?;
                known
                    .insert((graph.get_type(), Class { directed, multi }))
                    .1
            }
        };
        let py = graph.py();
        let adjacency = field(&graph, intern!(py, "_adj"), intern!(py, "adj"))?;
        // A view is slow to count, and slow enough to read that it can have a round to itself.
        nodes += adjacency
            .cast::<PyDict>()
            .map_or(ROUND_NODES, |dict| 1 + dict.len());
        round.push(Source {
            graph,
            adjacency,
            class,
        });
    }
    Ok(round)
}

/// An attribute of a graph, which has its `old_name` if networkx 1 pickled the graph.
fn field<'py>(
    graph: &Object<'py>,
    name: &Bound<'py, PyString>,
    old_name: &Bound<'py, PyString>,
) -> PyResult<Object<'py>> {
    let fields = graph
        .getattr(intern!(graph.py(), "__dict__"))?
        .cast_into::<PyDict>()?;
    match fields.get_item(name)? {
        Some(value) => Ok(value),
        None => fields
            .get_item(old_name)?
            .map_or_else(|| graph.getattr(name), Ok),
    }
}

/// Visits the items of a dict or of any other mapping.
fn for_each_item<'py>(
    mapping: &Object<'py>,
    mut visit: impl FnMut(Object<'py>, Object<'py>) -> PyResult<()>,
) -> PyResult<()> {
    if let Ok(dict) = mapping.cast_exact::<PyDict>() {
        return dict.iter().try_for_each(|(key, value)| visit(key, value));
    }
    for key in mapping.try_iter()? {
        let key = key?;
        let value = mapping.get_item(&key)?;
        visit(key, value)?;
    }
    Ok(())
}

impl<'py> Source<'py> {
    /// The adjacency behind a view that hides only nodes. Its rows are read much faster than the
    /// view's, which are made and filtered by Python code.
    fn whole_of_subgraph(&self) -> PyResult<Option<Object<'py>>> {
        let view = &self.adjacency;
        if view.is_instance_of::<PyDict>() || view.get_type().name()? != "FilterAdjacency" {
            return Ok(None);
        }
        let no_filter = view
            .py()
            .import("networkx.classes.filters")?
            .getattr("no_filter")?;
        view.getattr("EDGE_OK")?
            .is(no_filter)
            .then(|| view.getattr("_atlas"))
            .transpose()
    }

    fn read(
        &self,
        number: usize,
        options: &Options<'py>,
        builder: &mut GraphBuilder,
    ) -> PyResult<()> {
        let py = self.graph.py();
        builder.clear();
        let (numbers, mut nodes) = (PyDict::new(py), Vec::new());
        let whole = self.whole_of_subgraph()?;
        for id in self.adjacency.try_iter()? {
            let id = id?;
            numbers.set_item(&id, nodes.len())?;
            let row = whole.as_ref().unwrap_or(&self.adjacency).get_item(&id)?;
            nodes.push((id, row));
        }
        builder.num_nodes = nodes.len();
        if let Some(key) = &options.node_key {
            let attributes = field(&self.graph, intern!(py, "_node"), intern!(py, "node"))?;
            for (id, _) in &nodes {
                let owner = || format!("node {id:?} of graph {number}");
                builder
                    .node_labels
                    .push(options.label(&attributes.get_item(id)?, key, owner)?);
            }
        }
        let needs_attributes = self.class.multi || options.edge_key.is_some();
        for (near, (id, row)) in (0u32..).zip(&nodes) {
            if near % 1024 == 1023 {
                gateway::report(py, 0)?;
            }
            let mut add_arc = |other: Object<'py>, attributes: Option<Object<'py>>| {
                let Some(far) = numbers.get_item(&other)? else {
                    if whole.is_some() {
                        return Ok(());
                    }
                    refuse!("graph {number} has an edge to {other:?}, which is none of its nodes");
                };
                let far: u32 = far.extract()?;
                let mut add_edge = |attributes: Option<Object<'py>>| {
                    work::reserve(&mut builder.edges, 1)?;
                    builder.edges.push((near, far));
                    if let (Some(key), Some(attributes)) = (&options.edge_key, attributes) {
                        let owner = || format!("edge ({id:?}, {other:?}) of graph {number}");
                        builder
                            .edge_labels
                            .push(options.label(&attributes, key, owner)?);
                    }
                    Ok(())
                };
                match attributes {
                    _ if far < near && !self.class.directed => Ok(()),
                    Some(copies) if self.class.multi => {
                        for_each_item(&copies, |_, copy| add_edge(Some(copy)))
                    }
                    _ => add_edge(attributes),
                }
            };
            if needs_attributes {
                for_each_item(row, |other, attributes| add_arc(other, Some(attributes)))?;
            } else {
                row.try_iter()?
                    .try_for_each(|other| add_arc(other?, None))?;
            }
        }
        if self.class.directed
            && !options.symmetrize
            && let Some((a, b)) = one_way_arc(&builder.edges)
        {
            let (a, b) = (&nodes[a as usize].0, &nodes[b as usize].0);
            refuse!(
                "graph {number} is directed, and has the arc ({a:?}, {b:?}) without its reverse; \
                 pass symmetrize=True, or convert it with to_undirected(), to ignore directions"
            );
        }
        Ok(())
    }
}

fn one_way_arc(arcs: &[(u32, u32)]) -> Option<(u32, u32)> {
    let mut sorted = arcs.to_vec();
    sorted.sort_unstable();
    arcs.iter()
        .copied()
        .find(|&(a, b)| sorted.binary_search(&(b, a)).is_err())
}

impl<'py> Options<'py> {
    fn label(
        &self,
        attributes: &Object<'py>,
        key: &Object<'py>,
        owner: impl Fn() -> String,
    ) -> PyResult<i64> {
        let Ok(value) = attributes.get_item(key) else {
            let names = attributes.try_iter()?.collect::<PyResult<Vec<_>>>()?;
            refuse!(
                "{} has no attribute {key:?} to take a label from; it has {names:?}",
                owner()
            );
        };
        if value.is_exact_instance_of::<PyInt>()
            && let Ok(label @ 0..) = value.extract::<i64>()
        {
            return Ok(label);
        }
        match self.codes.get_item(&value) {
            Ok(label) => label.extract(),
            Err(error) if !error.is_instance_of::<PyException>(key.py()) => Err(error),
            // The label is unhashable, like a list, or it is refused and its owner must be named.
            Err(_) => self
                .codes
                .call_method1("encode", (value, owner()))?
                .extract(),
        }
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(from_networkx, module)?)
}
