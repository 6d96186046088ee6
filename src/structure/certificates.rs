//! Certificates: short byte strings that are equal exactly when two graphs are isomorphic.

use std::hash::BuildHasher;

use rayon::prelude::*;

use super::canonical::{canonical_order, places};
use crate::error::Result;
use crate::graph::{Graph, GraphSet, LabelKinds};
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// The certificates of a set of graphs, end to end.
#[derive(Default)]
pub struct Certificates {
    pub bytes: Vec<u8>,
    pub ends: Vec<i64>,
}

/// An isomorphism must keep whichever labels the graphs have.
pub fn certify(graphs: GraphSet, job: &Job) -> Result<Certificates> {
    let labels = graphs.label_kinds() != LabelKinds::default();
    let runs = work::map_runs(job, graphs.len(), |indices| {
        let mut run = Certificates::default();
        for graph in indices.map(|index| graphs.graph(index)) {
            job.check()?;
            let order = canonical_order(graph, labels, job)?;
            work::reserve(&mut run.bytes, 4 * (order.len() + graph.num_edges()))?;
            write_graph(graph, &order, &mut run.bytes, job)?;
            run.ends.push(run.bytes.len() as i64);
        }
        Ok(run)
    })?;
    memory::check(
        runs.iter()
            .map(|run| run.bytes.len() + 8 * run.ends.len())
            .sum(),
    )?;
    let mut all = Certificates {
        bytes: Vec::with_capacity(runs.iter().map(|run| run.bytes.len()).sum()),
        ends: Vec::with_capacity(graphs.len()),
    };
    for run in runs {
        let base = all.bytes.len() as i64;
        all.ends.extend(run.ends.iter().map(|end| base + end));
        all.bytes.extend(run.bytes);
    }
    Ok(all)
}

/// Writes the node count, the node labels, and for each edge its label and its distance from the
/// previous one in the lower triangle of the adjacency matrix. The graph can be rebuilt from these.
pub(super) fn write_graph(
    graph: Graph,
    order: &[u32],
    bytes: &mut Vec<u8>,
    job: &Job,
) -> Result<()> {
    write_number(order.len() as u64, bytes);
    if let Some(labels) = graph.node_labels() {
        for &node in order {
            write_number(labels[node as usize] as u64, bytes);
        }
    }
    let places = places(order);
    let position = |a: usize, b: u32| {
        let (a, b) = (u64::from(places[a]), u64::from(places[b as usize]));
        a.max(b) * (a.max(b) - 1) / 2 + a.min(b)
    };
    let mut previous = 0;
    let mut write_edge = |position: u64, bytes: &mut Vec<u8>| {
        write_number(position - std::mem::replace(&mut previous, position), bytes);
    };
    let words = order.len().pow(2).div_ceil(128);
    if words <= graph.num_edges() && (order.is_empty() || graph.edge_labels(0).is_none()) {
        // A bitmap sorts the positions faster than comparisons do.
        let mut bitmap: Vec<u64> = work::zeroed(words)?;
        for node in 0..order.len() {
            job.check()?;
            for position in graph.neighbors(node).iter().map(|&far| position(node, far)) {
                bitmap[position as usize / 64] |= 1 << (position % 64);
            }
        }
        for (index, mut word) in (0..).zip(bitmap) {
            while word != 0 {
                write_edge(64 * index + u64::from(word.trailing_zeros()), bytes);
                word &= word - 1;
            }
        }
        return Ok(());
    }
    let mut row = Vec::new();
    for node in order.iter().map(|&node| node as usize) {
        job.check()?;
        let arcs = graph.neighbors(node).iter().enumerate();
        let earlier = arcs.filter(|(_, far)| places[**far as usize] < places[node]);
        row.extend(earlier.map(|(arc, &far)| (position(node, far), arc)));
        row.sort_unstable();
        for (position, arc) in row.drain(..) {
            write_edge(position, bytes);
            if let Some(labels) = graph.edge_labels(node) {
                write_number(labels[arc] as u64, bytes);
            }
        }
    }
    Ok(())
}

/// LEB128: seven bits in each byte, and a high bit that says whether more follow.
#[inline]
fn write_number(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// For each certificate of `batches` (bytes and ends), the index of the first that equals it.
pub fn first_equal(batches: &[(&[u8], &[i64])], job: &Job) -> Result<Vec<i64>> {
    let count = batches.iter().map(|(_, ends)| ends.len()).sum();
    memory::check(40 * count)?;
    let mut all = Vec::with_capacity(count);
    for &(bytes, ends) in batches {
        let spans = std::iter::zip([0].iter().chain(ends), ends);
        all.extend(spans.map(|(&start, &end)| &bytes[start as usize..end as usize]));
    }
    // The hash only spares most comparisons of the bytes, which alone decide.
    let hasher = foldhash::quality::RandomState::default();
    let hashes = all.par_iter().map(|bytes| hasher.hash_one(bytes));
    let mut keyed: Vec<(u64, usize)> = hashes.zip(0..all.len()).collect();
    job.check()?;
    keyed.par_sort_unstable();
    let mut first: Vec<i64> = (0..all.len() as i64).collect();
    let mut distinct: Vec<usize> = Vec::new();
    let buckets = keyed.chunk_by(|a, b| a.0 == b.0);
    for bucket in buckets.filter(|bucket| bucket.len() > 1) {
        job.check()?;
        distinct.clear();
        for &(_, index) in bucket {
            match distinct.iter().find(|&&earlier| all[earlier] == all[index]) {
                Some(&earlier) => first[index] = earlier as i64,
                None => distinct.push(index),
            }
        }
    }
    Ok(first)
}
