//! The neighbourhood subgraph pairwise distance kernel (Costa and De Grave, ICML 2010), in the
//! form that its authors' EDeN library computes and molecule papers report.
//!
//! The *ball* of radius r around a root exists if some node is exactly r steps away. It is known by
//! its shells: the (label, degree) of the nodes at each distance up to r, and the labels of the
//! edges whose nearer end is at each distance below r. Each ordered pair of roots d steps apart adds
//! two features to the block (r, d): both balls, unordered, and the second ball alone. Each block is
//! scaled to unit length, and then the whole row.

mod bit_rows;

use self::bit_rows::BitRows;
use super::{column, labelled_arcs, node_label};
use crate::error::Result;
use crate::graph::{Graph, GraphSet};
use crate::mmd::mean_gap::MeanGap;
use crate::random::mix;
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::{refuse, work};

/// The most (pair of nodes, radius) combinations in one graph. Each can be an entry of its row.
pub const MAX_FEATURES: usize = 50_000_000;

/// The graphs whose rows are summed together.
const RUN: usize = 32;
const UNSEEN: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Nspdk {
    pub radius: usize,
    pub distance: usize,
}

struct Feature {
    column: i64,
    block: u32,
    count: u32,
}

#[derive(Default)]
struct Scratch {
    /// The hash of each node's label and degree.
    kinds: Vec<u64>,
    depths: Vec<u32>,
    queue: Vec<u32>,
    /// The hashes of each node's balls, `radius + 1` places for each node.
    balls: Vec<u64>,
    /// How many of those balls exist.
    num_balls: Vec<usize>,
    /// `(node, later or same node, distance)`.
    pairs: Vec<(u32, u32, u32)>,
    /// How often each ball is the second of a pair, by ball and then by distance.
    partners: Vec<u32>,
    features: Vec<Feature>,
    squares: Vec<u64>,
}

impl Nspdk {
    pub fn describe(self, graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
        RowBuffer::of_graphs(graphs, job, |graph, scratch, rows| {
            self.push_row(graph, scratch, rows, job)
        })
    }

    /// The biased MMD² under the linear kernel. It keeps no rows, only one sum for each feature.
    pub fn mmd2(self, x: GraphSet, y: GraphSet, job: &Job) -> Result<f64> {
        let gap = MeanGap::default();
        for (graphs, sign) in [(x, 1.0), (y, -1.0)] {
            let weight = sign / graphs.len() as f64;
            let runs = work::ranges(graphs.len(), RUN);
            work::map_with(
                job,
                runs,
                Default::default,
                |(scratch, rows, sorting), _, run| {
                    for index in run.clone() {
                        self.push_row(graphs.graph(index), scratch, rows, job)?;
                        if index + 1 == run.end || rows.values.len() > work::CHUNK {
                            gap.add(rows.view(), weight, sorting, job)?;
                            rows.clear();
                        }
                    }
                    job.advance(run.len())
                },
            )?;
        }
        gap.squared_length(job)
    }

    fn push_row(
        self,
        graph: Graph,
        scratch: &mut Scratch,
        rows: &mut RowBuffer,
        job: &Job,
    ) -> Result<()> {
        self.explore(graph, scratch, job)?;
        self.list_features(scratch, job)?;
        self.push_normalised(scratch, rows, job)
    }

    /// Finds every ball and every pair of roots.
    fn explore(self, graph: Graph, scratch: &mut Scratch, job: &Job) -> Result<()> {
        let nodes = graph.num_nodes();
        let kind = |node| mix(mix(0, node_label(graph, node)), graph.degree(node) as u64);
        empty_for(&mut scratch.kinds, nodes)?;
        empty_for(&mut scratch.depths, nodes)?;
        empty_for(&mut scratch.queue, nodes)?;
        empty_for(&mut scratch.balls, nodes * (self.radius + 1))?;
        empty_for(&mut scratch.num_balls, nodes)?;
        scratch.kinds.extend((0..nodes).map(kind));
        scratch.depths.resize(nodes, UNSEEN);
        scratch.balls.resize(nodes * (self.radius + 1), 0);
        scratch.num_balls.resize(nodes, 0);
        scratch.pairs.clear();
        let mut bit_rows = BitRows::if_dense(graph)?;
        for root in 0..nodes {
            job.check()?;
            work::reserve(&mut scratch.pairs, nodes - root)?;
            self.search(graph, root, bit_rows.as_mut(), scratch);
            if scratch.pairs.len() * (self.radius + 1) > MAX_FEATURES {
                refuse!(
                    "a graph of {nodes} nodes has more than {} pairs of nodes within {} steps, \
                     which is NSPDK's limit at radius {}: lower distance or radius, or use the \
                     Weisfeiler-Lehman descriptor",
                    MAX_FEATURES / (self.radius + 1),
                    self.distance,
                    self.radius
                );
            }
        }
        Ok(())
    }

    /// A breadth-first search from `root`, one shell at a time.
    fn search(
        self,
        graph: Graph,
        root: usize,
        mut bits: Option<&mut BitRows>,
        scratch: &mut Scratch,
    ) {
        let Scratch { depths, queue, .. } = scratch;
        let reach = self.radius.max(self.distance);
        queue.clear();
        queue.push(root as u32);
        depths[root] = 0;
        if let Some(bits) = &mut bits {
            bits.start(root);
        }
        let (mut ball, mut first) = (0, 0);
        for depth in 0..=reach {
            let shell = first..queue.len();
            if shell.is_empty() {
                break;
            }
            first = shell.end;
            let (mut node_sum, mut edge_sum) = (0u64, 0u64);
            let is_last = depth == reach || shell.end == graph.num_nodes();
            for place in shell {
                let node = queue[place] as usize;
                node_sum = node_sum.wrapping_add(scratch.kinds[node]);
                if node >= root && depth <= self.distance {
                    scratch.pairs.push((root as u32, node as u32, depth as u32));
                }
                if is_last {
                    continue;
                }
                if let Some(bits) = &mut bits {
                    edge_sum = edge_sum.wrapping_add(bits.leave(node, queue));
                    continue;
                }
                for (other, label) in labelled_arcs(graph, node) {
                    if depths[other] == UNSEEN {
                        depths[other] = depth as u32 + 1;
                        queue.push(other as u32);
                    }
                    // An edge inside the shell is met from both ends, and counts once.
                    if (depths[other] as usize, other) > (depth, node) {
                        edge_sum = edge_sum.wrapping_add(mix(1, label));
                    }
                }
            }
            if depth <= self.radius {
                ball = mix(ball, node_sum);
                scratch.balls[root * (self.radius + 1) + depth] = ball;
                scratch.num_balls[root] = depth + 1;
                ball = mix(ball, edge_sum);
            }
        }
        for &node in queue.iter() {
            depths[node as usize] = UNSEEN;
        }
    }

    fn list_features(self, scratch: &mut Scratch, job: &Job) -> Result<()> {
        let Scratch {
            balls,
            partners,
            features,
            ..
        } = scratch;
        let (radii, distances) = (self.radius + 1, self.distance + 1);
        // Each pair gives one feature for each radius, and each of its ends at most one more.
        let pairs = scratch.pairs.len() * radii;
        empty_for(features, pairs + (2 * pairs).min(balls.len() * distances))?;
        empty_for(partners, balls.len() * distances)?;
        partners.resize(balls.len() * distances, 0);
        let mut add = |hash, block: usize, count| {
            features.push(Feature {
                column: column(mix(hash, block as u64)),
                block: block as u32,
                count,
            });
        };
        for &(a, b, distance) in &scratch.pairs {
            job.check()?;
            let (a, b, distance) = (a as usize, b as usize, distance as usize);
            let distinct = u32::from(a != b);
            for radius in 0..scratch.num_balls[a].min(scratch.num_balls[b]) {
                let (a, b) = (a * radii + radius, b * radii + radius);
                let both = mix(mix(2, balls[a].min(balls[b])), balls[a].max(balls[b]));
                add(both, radius * distances + distance, 1 + distinct);
                partners[a * distances + distance] += 1;
                partners[b * distances + distance] += distinct;
            }
        }
        for (ball, counts) in partners.chunks_exact(distances).enumerate() {
            for (distance, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                add(balls[ball], ball % radii * distances + distance, count);
            }
        }
        Ok(())
    }

    fn push_normalised(self, scratch: &mut Scratch, rows: &mut RowBuffer, job: &Job) -> Result<()> {
        let Scratch {
            features, squares, ..
        } = scratch;
        work::sort_by_key(job, features, |feature| feature.column)?;
        features.dedup_by(|repeat, kept| {
            let same = repeat.column == kept.column;
            kept.count += if same { repeat.count } else { 0 };
            same
        });
        squares.clear();
        squares.resize((self.radius + 1) * (self.distance + 1), 0);
        for feature in features.iter() {
            squares[feature.block as usize] += u64::from(feature.count).pow(2);
        }
        let blocks = squares.iter().filter(|&&sum| sum > 0).count() as f64;
        let scale = |&sum: &u64| (sum as f64 * blocks).sqrt().recip();
        let scales: Vec<f64> = squares.iter().map(scale).collect();
        let entry = |f: &Feature| (f.column, f64::from(f.count) * scales[f.block as usize]);
        rows.reserve(1, features.len())?;
        rows.push(features.iter().map(entry));
        Ok(())
    }
}

fn empty_for<T>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    buffer.clear();
    work::reserve(buffer, len)
}
