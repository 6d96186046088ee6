//! What is asked of each spectrum, and the counts that answer it.

use super::wavelet;
use crate::descriptors::histogram::{Bins, push_shares};
use crate::rows::RowBuffer;

/// An eigenvalue this close to a bin edge lies on it, and belongs to the bin above.
const EDGE_TOLERANCE: f64 = 1e-9;

pub struct Request {
    /// The inner edges of all histograms less the tolerance, ascending.
    shifts: Vec<f64>,
    /// For each histogram, which shift stands for each of its inner edges.
    edges: Vec<Vec<usize>>,
    pub with_wavelet: bool,
}

impl Request {
    pub fn new(histograms: &[Bins], with_wavelet: bool) -> Self {
        let inner = |&bins: &Bins| (1..bins.count).map(move |bin| bins.edge(bin) - EDGE_TOLERANCE);
        let mut shifts: Vec<f64> = histograms.iter().flat_map(inner).collect();
        shifts.sort_by(f64::total_cmp);
        shifts.dedup();
        let find = |shift: f64| shifts.partition_point(|&other| other < shift);
        let edges = histograms
            .iter()
            .map(|bins| inner(bins).map(find).collect());
        Self {
            edges: edges.collect(),
            shifts,
            with_wavelet,
        }
    }

    pub fn shifts(&self) -> &[f64] {
        &self.shifts
    }

    pub fn tables(&self) -> usize {
        self.edges.len() + usize::from(self.with_wavelet)
    }

    pub fn rows(&self, tallies: &[Tally]) -> Vec<RowBuffer> {
        let most_entries = |edges: &Vec<usize>| {
            let filled = |tally: &Tally| (edges.len() + 1).min(tally.nodes as usize);
            tallies.iter().map(filled).sum()
        };
        let sizes = self.edges.iter().map(most_entries);
        let mut tables: Vec<_> = sizes.map(RowBuffer::with_capacity).collect();
        tables.resize_with(self.tables(), RowBuffer::default);
        let mut counts = Vec::new();
        for tally in tallies {
            for (edges, rows) in self.edges.iter().zip(&mut tables) {
                let cumulative = edges.iter().map(|&shift| tally.below[shift]);
                let mut before = 0;
                counts.clear();
                counts
                    .extend(cumulative.map(|below| below - std::mem::replace(&mut before, below)));
                counts.push(tally.nodes - before);
                push_shares(rows, &counts);
            }
            if self.with_wavelet {
                push_shares(&mut tables[self.edges.len()], &tally.responses);
            }
        }
        tables
    }
}

/// The counts of one graph, summed over its pieces.
#[derive(Clone)]
pub struct Tally {
    nodes: u32,
    /// The eigenvalues below each shift.
    below: Vec<u32>,
    pub responses: Vec<u32>,
}

impl Tally {
    pub fn new(request: &Request) -> Self {
        Self {
            nodes: 0,
            below: vec![0; request.shifts.len()],
            responses: vec![0; usize::from(request.with_wavelet) * wavelet::WIDTH],
        }
    }

    #[inline(always)]
    pub fn add_counts(&mut self, nodes: usize, below: impl IntoIterator<Item = u32>) {
        self.nodes += nodes as u32;
        for (total, count) in self.below.iter_mut().zip(below) {
            *total += count;
        }
    }

    /// Counts eigenvalues below each of the request's `shifts`.
    #[inline(always)]
    pub fn add_eigenvalues(&mut self, values: &[f64], shifts: &[f64]) {
        let mut newly_below = vec![0; shifts.len() + 1];
        for value in values {
            newly_below[shifts.partition_point(|shift| shift <= value)] += 1;
        }
        let running = newly_below.iter().scan(0, |below, more| {
            *below += more;
            Some(*below)
        });
        self.add_counts(values.len(), running);
    }
}
