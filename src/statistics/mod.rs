//! The readable figures of a graph, and the edges that it shares with another.

mod components;
mod degrees;
mod distances;

use crate::descriptors::motifs::Counter;
use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::memory;
use crate::refuse;
use crate::runtime::Job;
use crate::work;
use components::Components;
use degrees::Degrees;

/// A figure's name, and its value for each graph. NaN stands for a figure that is undefined.
pub type Column = (&'static str, Vec<f64>);

#[derive(Default)]
struct Scratch {
    counter: Counter,
    degrees: Degrees,
    components: Components,
}

/// Every figure of every graph; without graphs there are no columns.
pub fn of_graphs(graphs: GraphSet, with_paths: bool, job: &Job) -> Result<Vec<Column>> {
    let runs = work::map_runs(job, graphs.len(), |run| {
        let (mut scratch, mut columns) = (Scratch::default(), Vec::new());
        for index in run {
            let figures = scratch.figures(graphs.graph(index), with_paths, job)?;
            append(&mut columns, figures.into_iter().map(|(k, v)| (k, [v])));
        }
        Ok(columns)
    })?;
    let mut columns = Vec::new();
    let values = runs.iter().flatten().map(|(_, values)| values.len());
    memory::check(16 * values.sum::<usize>())?;
    for run in runs {
        append(&mut columns, run.into_iter());
    }
    Ok(columns)
}

fn append(
    columns: &mut Vec<Column>,
    more: impl Iterator<Item = (&'static str, impl AsRef<[f64]>)>,
) {
    for (index, (name, values)) in more.enumerate() {
        if index == columns.len() {
            columns.push((name, Vec::new()));
        }
        columns[index].1.extend_from_slice(values.as_ref());
    }
}

impl Scratch {
    fn figures(
        &mut self,
        graph: Graph,
        with_paths: bool,
        job: &Job,
    ) -> Result<Vec<(&'static str, f64)>> {
        let census = self.counter.count(graph, true, job)?;
        let _room = memory::claim(64 * graph.num_nodes() + 16 * graph.num_edges())?;
        self.degrees.load(graph);
        self.components.find(graph, job)?;
        let (degrees, components) = (&self.degrees, &self.components);
        let (nodes, edges) = (graph.num_nodes() as f64, graph.num_edges() as f64);
        let corners = census.triangles.iter().sum::<u64>() as f64;
        let wedges = degrees.wedges() as f64;
        let largest = components.iter().map(<[u32]>::len).max().unwrap_or(0);
        let mut figures = vec![
            ("nodes", nodes),
            ("edges", edges),
            ("min_degree", degrees.least() as f64),
            ("mean_degree", 2.0 * edges / nodes),
            ("max_degree", degrees.greatest() as f64),
            ("components", components.iter().count() as f64),
            ("largest_component", largest as f64),
            ("wedges", wedges),
            ("claws", degrees.claws() as f64),
            ("triangles", corners / 3.0),
            ("squares", census.squares as f64),
            ("four_cliques", census.cliques as f64),
            ("power_law_exponent", degrees.power_law_exponent()),
            ("gini", degrees.gini()),
            ("edge_entropy", degrees.edge_entropy()),
            ("assortativity", degrees.assortativity(census.walks)),
            ("transitivity", corners / wedges),
            (
                "mean_clustering",
                census.clustering(graph).sum::<f64>() / nodes,
            ),
        ];
        if with_paths {
            let found = distances::of_graph(graph, components, job)?;
            let pairs_among = |nodes: &[u32]| nodes.len() as u64 * (nodes.len() as u64 - 1);
            let pairs: u64 = components.iter().map(pairs_among).sum();
            figures.push(("path_length", found.sum as f64 / pairs as f64));
            figures.push(("diameter", f64::from(found.longest)));
        }
        Ok(figures)
    }
}

/// How many edges of each graph `reference` has too. `places` gives the node of `reference` that
/// each node of the set stands for, or a negative number.
pub fn shared_edges(
    graphs: GraphSet,
    reference: Graph,
    places: &[i64],
    job: &Job,
) -> Result<Vec<i64>> {
    let is_past = |&place: &i64| place >= reference.num_nodes() as i64;
    if places.len() + 1 != graphs.arc_starts.len() || places.iter().any(is_past) {
        refuse!("each node needs its place in the reference");
    }
    let count = |index: usize| {
        let places = &places[graphs.node_starts[index] as usize..];
        let is_shared = |&(u, v): &(u32, u32)| {
            let (u, v) = (places[u as usize], places[v as usize]);
            u.min(v) >= 0
                && reference
                    .neighbors(u as usize)
                    .binary_search(&(v as u32))
                    .is_ok()
        };
        let mut shared = 0;
        for edge in graphs.graph(index).edges() {
            job.check()?;
            shared += i64::from(is_shared(&edge));
        }
        Ok(shared)
    };
    let runs = work::map_runs(job, graphs.len(), |run| {
        run.map(count).collect::<Result<Vec<_>>>()
    })?;
    work::concat(job, &runs)
}
