//! The best partners of a node by several measures at once, as in HeaRT (Li et al. 2023).
//!
//! Each measure ranks the open nodes that it scores above 0. Nodes that tie all take the last of
//! their places, and a node counts with the best rank that any measure gives it.

use std::cmp::Reverse;

use super::adjacency::Marks;
use super::hardest::{Scored, keep_best};
use super::predictor::{Predictor, Rows};
use crate::error::Result;
use crate::runtime::Job;
use crate::{with_simd, work};

/// The nodes' features, scaled to length 1 and stored one feature after another.
pub struct Features {
    nodes: usize,
    columns: Vec<f32>,
}

impl Features {
    /// `rows` has `width` finite numbers for each node.
    pub fn new(job: &Job, rows: &[f32], width: usize) -> Result<Self> {
        let (nodes, mut columns) = (rows.len() / width, work::zeroed(rows.len())?);
        for (node, row) in rows.chunks(width).enumerate() {
            job.check()?;
            let squares: f64 = row.iter().map(|&x| f64::from(x).powi(2)).sum();
            let length = squares.sqrt().max(f64::MIN_POSITIVE);
            for (feature, &x) in row.iter().enumerate() {
                columns[feature * nodes + node] = (f64::from(x) / length) as f32;
            }
        }
        Ok(Self { nodes, columns })
    }

    /// A row of cosines for each of `batch`. Every sum runs through the features in their order,
    /// so equal nodes tie, whatever the batch or the processor is; zeros cost nothing.
    fn cosines(&self, job: &Job, batch: &[u32], out: &mut Vec<f32>) -> Result<()> {
        const TILE: usize = 512;
        let own = |&node: &u32| {
            let values = self.columns[node as usize..].iter().step_by(self.nodes);
            let filled = values.copied().enumerate().filter(|entry| entry.1 != 0.0);
            filled.collect::<Vec<_>>()
        };
        let owns: Vec<_> = batch.iter().map(own).collect();
        out.clear();
        work::reserve(out, batch.len() * self.nodes)?;
        out.resize(batch.len() * self.nodes, 0.0);
        with_simd!(_simd => {
            for tile in work::ranges(self.nodes, TILE) {
                job.check()?;
                for (own, row) in owns.iter().zip(out.chunks_mut(self.nodes)) {
                    for &(feature, value) in own {
                        let column = &self.columns[feature * self.nodes..][tile.clone()];
                        for (sum, other) in row[tile.clone()].iter_mut().zip(column) {
                            *sum += value * other;
                        }
                    }
                }
            }
            Ok(())
        })
    }
}

pub struct Blend<'a> {
    pub predictors: Vec<Predictor<'a>>,
    pub features: Option<Features>,
}

/// One worker's scratch space.
pub struct Blender<'a> {
    rows: Vec<Rows<'a>>,
    features: Option<&'a Features>,
    batch: Vec<u32>,
    cosines: Vec<f32>,
    ranked: Vec<Scored>,
}

impl<'a> Blender<'a> {
    pub fn new(blend: &'a Blend<'a>) -> Self {
        Self {
            rows: blend.predictors.iter().map(Predictor::rows).collect(),
            features: blend.features.as_ref(),
            batch: Vec::new(),
            cosines: Vec::new(),
            ranked: Vec::new(),
        }
    }

    /// Names the next nodes to be ranked and their ends, so that they can share work.
    pub fn prepare(&mut self, job: &Job, batch: &[(u32, usize)]) -> Result<()> {
        for rows in &mut self.rows {
            rows.expect(batch.iter().copied());
        }
        if let Some(features) = self.features {
            self.batch.splice(.., batch.iter().map(|entry| entry.0));
            features.cosines(job, &self.batch, &mut self.cosines)?;
        }
        Ok(())
    }

    /// The `count` best partners of `node` outside `closed`, and all that tie, best first.
    /// `end` is 0 if the node is a source, and 1 if it is a target.
    pub fn rank(
        &mut self,
        job: &Job,
        node: u32,
        end: usize,
        count: usize,
        closed: &Marks,
    ) -> Result<&[Scored]> {
        self.ranked.clear();
        for rows in &mut self.rows {
            let mut best = Best::new(count, closed);
            rows.visit_from(job, node, end, |other, score| best.offer(other, score))?;
            best.add_ranks(&mut self.ranked);
        }
        if let Some(features) = self.features {
            let mut rows = self.batch.iter().zip(self.cosines.chunks(features.nodes));
            let (_, row) = rows.find(|row| *row.0 == node).expect("it was prepared");
            let mut best = Best::new(count, closed);
            for (other, &cosine) in (0..).zip(row) {
                best.offer(other, cosine.into());
            }
            best.add_ranks(&mut self.ranked);
        }
        // A node's later places are passed over when the list is read.
        self.ranked.sort_unstable();
        Ok(&self.ranked)
    }
}

/// The `count` open nodes that one measure scores highest, and all that tie with them.
struct Best<'a> {
    count: usize,
    closed: &'a Marks,
    entries: Vec<Scored>,
    least: f64,
    room: usize,
}

impl<'a> Best<'a> {
    fn new(count: usize, closed: &'a Marks) -> Self {
        Self {
            count,
            closed,
            entries: Vec::new(),
            least: f64::from_bits(1),
            room: 2 * count,
        }
    }

    #[inline]
    fn offer(&mut self, node: u32, score: f64) {
        if score >= self.least && !self.closed.has(node) {
            self.entries.push((Reverse(score.to_bits()), node));
            if self.entries.len() > self.room {
                self.least = f64::from_bits(keep_best(&mut self.entries, self.count).0);
                self.room = 2 * self.entries.len();
            }
        }
    }

    fn add_ranks(mut self, ranked: &mut Vec<Scored>) {
        if self.entries.len() > self.count {
            keep_best(&mut self.entries, self.count);
        }
        self.entries.sort_unstable();
        let mut rank = 0;
        for tier in self.entries.chunk_by(|a, b| a.0 == b.0) {
            rank += tier.len() as u64;
            ranked.extend(tier.iter().map(|entry| (Reverse(u64::MAX - rank), entry.1)));
        }
    }
}
