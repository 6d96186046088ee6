//! Random changes of a known size, for testing whether a score notices them (O'Bray et al. 2022).

mod rewirer;

use foldhash::HashSet;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom, index};

pub use rewirer::Rewirer;

use crate::datasets::sampling::{
    check_request, count_pairs, pair_decoder, random_pairs, successes,
};
use crate::error::Result;
use crate::graph::{Graph, GraphBuffer, GraphBuilder, GraphSet, build, check_size};
use crate::memory;
use crate::random::{Generator, mix, stream};
use crate::refuse;
use crate::runtime::Job;
use crate::work;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Perturbation {
    AddEdges,
    RemoveEdges,
    RewireEdges,
    /// Adds this many nodes.
    AddNodes(usize),
    Mix,
    /// Copies this many graphs.
    Collapse(usize),
    RelabelNodes,
    RelabelEdges,
}

/// Perturbs each graph from its own random stream, at a `level` in [0, 1].
pub fn perturb(
    graphs: GraphSet,
    kind: Perturbation,
    level: f64,
    seed: u64,
    job: &Job,
) -> Result<GraphBuffer> {
    use Perturbation::*;
    check_growth(graphs, kind, level)?;
    // Salted, so that the changes are independent of whatever else is given the same seed.
    let seed = mix(seed, u64::from_le_bytes(*b"perturb "));
    let replacements = match kind {
        Mix => replacements(graphs.len(), level, 1, seed),
        Collapse(copied) => replacements(graphs.len(), level, copied, seed),
        _ => vec![None; graphs.len()],
    };
    let alphabet = match kind {
        RelabelNodes => alphabet(graphs.node_labels, "node")?,
        RelabelEdges => alphabet(graphs.edge_labels, "edge")?,
        _ => Vec::new(),
    };
    let make = |index: usize, builder: &mut GraphBuilder| {
        let random = &mut stream(seed, index as u64);
        builder.copy(graphs.graph(match (kind, replacements[index]) {
            (Collapse(_), Some(other)) => other,
            _ => index,
        }))?;
        let (new_nodes, new_edges) = growth(graphs.graph(index), kind, level);
        let _room = memory::claim(32 * (new_nodes + new_edges) as usize + 8 * builder.edges.len())?;
        match kind {
            AddEdges => add_edges(builder, level, random, job)?,
            RemoveEdges => builder.retain_edges(|_| random.random::<f64>() >= level),
            RewireEdges => rewire_edges(builder, level, random, job)?,
            AddNodes(count) => add_nodes(builder, count, level, random, job)?,
            Mix if replacements[index].is_some() => scatter_edges(builder, random, job)?,
            Mix | Collapse(_) => {}
            RelabelNodes => relabel(&mut builder.node_labels, &alphabet, level, random),
            RelabelEdges => relabel(&mut builder.edge_labels, &alphabet, level, random),
        }
        // New nodes and edges take the labels of random ones of the set.
        let mut fill = |labels: &mut Vec<i64>, count, of_set: Option<&[i64]>| {
            if let Some(of_set) = of_set {
                labels.resize_with(count, || of_set.choose(random).copied().unwrap_or(0));
            }
        };
        fill(
            &mut builder.node_labels,
            builder.num_nodes,
            graphs.node_labels,
        );
        fill(
            &mut builder.edge_labels,
            builder.edges.len(),
            graphs.edge_labels,
        );
        Ok(())
    };
    Ok(build(0..graphs.len(), graphs.label_kinds(), job, make)?.graphs)
}

fn check_growth(graphs: GraphSet, kind: Perturbation, level: f64) -> Result<()> {
    let (mut most, mut total) = (0.0, 0.0);
    for index in 0..graphs.len() {
        let (nodes, edges) = growth(graphs.graph(index), kind, level);
        check_size(index, graphs.graph(index).num_nodes() as u64 + nodes as u64)?;
        most = f64::max(most, edges);
        total += nodes + edges;
    }
    check_request(most, total)
}

/// The nodes and edges that a graph is expected to gain.
fn growth(graph: Graph, kind: Perturbation, level: f64) -> (f64, f64) {
    let pairs = count_pairs(graph.num_nodes());
    let (new_nodes, new_pairs) = match kind {
        Perturbation::AddEdges => (0, pairs - graph.num_edges() as u64),
        Perturbation::AddNodes(count) => (count, count_pairs(graph.num_nodes() + count) - pairs),
        _ => (0, 0),
    };
    (new_nodes as f64, level * new_pairs as f64)
}

/// For a random share `level` of the graphs, one of `few` graphs to put in its place. With one
/// seed, a higher level replaces the same graphs and more.
fn replacements(count: usize, level: f64, few: usize, seed: u64) -> Vec<Option<usize>> {
    let mut order: Vec<usize> = (0..count).collect();
    order.shuffle(&mut stream(seed, u64::MAX));
    let replaced = (level * count as f64).round_ties_even() as usize;
    let mut replacements = vec![None; count];
    for (&graph, &other) in order[..replaced]
        .iter()
        .zip(order.iter().rev().take(few).cycle())
    {
        replacements[graph] = Some(other);
    }
    replacements
}

/// The distinct labels, in ascending order.
fn alphabet(labels: Option<&[i64]>, kind: &str) -> Result<Vec<i64>> {
    let Some(labels) = labels else {
        refuse!("relabel_{kind}s needs {kind} labels; read the graphs with {kind}_labels=");
    };
    let mut distinct = HashSet::default();
    labels.iter().for_each(|&label| _ = distinct.insert(label));
    let mut alphabet = Vec::from_iter(distinct);
    alphabet.sort_unstable();
    Ok(alphabet)
}

fn add_edges(builder: &mut GraphBuilder, p: f64, random: &mut Generator, job: &Job) -> Result<()> {
    let edges = &mut builder.edges;
    let (old, mut next_old) = (edges.len(), 0);
    random_pairs(builder.num_nodes, p, random, job, |pair| {
        while next_old < old && edges[next_old] < pair {
            next_old += 1;
        }
        if next_old == old || edges[next_old] != pair {
            edges.push(pair);
        }
    })
}

fn rewire_edges(
    builder: &mut GraphBuilder,
    p: f64,
    random: &mut Generator,
    job: &Job,
) -> Result<()> {
    let mut rewirer = Rewirer::new(builder.num_nodes, &builder.edges, job)?;
    let mut chosen = Vec::new();
    work::reserve(&mut chosen, builder.edges.len())?;
    successes(builder.edges.len() as u64, p, random, job, |edge| {
        chosen.push(edge as usize)
    })?;
    // Later moves can take the places that earlier ones freed, so node order must not set the order.
    chosen.shuffle(random);
    for edge in chosen {
        job.check()?;
        let (a, b) = builder.edges[edge];
        let (kept, old) = if random.random() { (a, b) } else { (b, a) };
        builder.edges[edge] = (kept, rewirer.move_end(kept, old, random));
    }
    Ok(())
}

fn add_nodes(
    builder: &mut GraphBuilder,
    count: usize,
    p: f64,
    random: &mut Generator,
    job: &Job,
) -> Result<()> {
    for node in builder.num_nodes..builder.num_nodes + count {
        successes(node as u64, p, random, job, |other| {
            builder.edges.push((other as u32, node as u32))
        })?;
    }
    builder.num_nodes += count;
    Ok(())
}

/// Makes the graph a uniform one with the same nodes and the same number of edges.
fn scatter_edges(builder: &mut GraphBuilder, random: &mut Generator, job: &Job) -> Result<()> {
    let pairs = count_pairs(builder.num_nodes) as usize;
    let count = builder.edges.len();
    // A dense draw lists every pair.
    let _room = memory::claim((48 * count).max(4 * pairs.min(330 * count)))?;
    let draw = move |mut random: Generator| (index::sample(&mut random, pairs, count), random);
    let copy = random.clone();
    let (positions, generator) = match count > 1_000_000 {
        true => job.abandonable(move || draw(copy))?,
        false => draw(copy),
    };
    *random = generator;
    let mut positions = positions.into_vec();
    work::sort_by_key(job, &mut positions, |&position| position)?;
    let mut decode = pair_decoder(builder.num_nodes);
    builder.edges.clear();
    builder.edges.extend(
        positions
            .into_iter()
            .map(|position| decode(position as u64)),
    );
    builder.edge_labels.shuffle(random);
    Ok(())
}

/// Replaces each label, with probability `p`, by a uniformly chosen different one.
fn relabel(labels: &mut [i64], alphabet: &[i64], p: f64, random: &mut Generator) {
    let [others @ .., last] = alphabet else {
        return;
    };
    for label in labels {
        if random.random_bool(p)
            && let Some(other) = others.choose(random)
        {
            *label = if other == label { *last } else { *other };
        }
    }
}
