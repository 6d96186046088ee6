//! The graphlets that show in the subgraph on the common neighbours of two nodes.

use super::cliques::{BitMatrix, common_bits, ones};
use super::{Count, choose};
use crate::descriptors::ranked::Ranked;
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// Sums over pairs of nodes. A graphlet is counted once for each pair that can play the part.
#[derive(Default, Debug, PartialEq)]
pub struct PairSums {
    /// Three common neighbours: G20.
    pub bicliques: Count,
    /// Three common neighbours with an edge among them: G25.
    pub braced_bicliques: Count,
    /// A path through three common neighbours: G27, twice.
    pub wheels: Count,
    /// An edge among the common neighbours of an edge: G8, six times.
    pub cliques: Count,
    /// The same with a further edge at either end: G23, three times.
    pub clique_tails: Count,
    /// The same with a further common neighbour: G26.
    pub clique_roofs: Count,
    /// A path through three common neighbours of an edge: G28, three times.
    pub near_cliques: Count,
}

/// The subgraph on the common neighbours of a pair.
#[derive(Default)]
struct Common {
    nodes: u64,
    arcs: u64,
    wedges: u128,
}

impl Common {
    #[inline(always)]
    fn add_node(&mut self, degree: u64) {
        self.nodes += 1;
        self.arcs += degree;
        self.wedges += u128::from(degree * degree.saturating_sub(1) / 2);
    }
}

impl PairSums {
    #[inline(always)]
    fn add(&mut self, common: Common, adjacent: bool, degrees: usize) {
        let (nodes, edges) = (Count::from(common.nodes), Count::from(common.arcs / 2));
        self.bicliques += choose::<3>(nodes);
        self.braced_bicliques += edges * (nodes - 2);
        self.wheels += common.wedges as Count;
        if adjacent {
            self.cliques += edges;
            self.clique_tails += edges * (degrees as Count - 6);
            self.clique_roofs += edges * (nodes - 2);
            self.near_cliques += common.wedges as Count;
        }
    }
}

/// Whether a pair with this many common neighbours adds to any sum.
#[inline(always)]
fn matters(common: usize, adjacent: bool) -> bool {
    common + usize::from(adjacent) >= 3
}

#[derive(Default)]
pub struct Scratch {
    matrix: BitMatrix,
    common_words: Vec<u64>,
    /// For each far node, its number of common neighbours and the last of its `links`.
    heads: Vec<(u32, usize)>,
    /// A common neighbour, and the link before it.
    links: Vec<(u32, usize)>,
    reached: Vec<u32>,
    members: Vec<u32>,
    /// One more than a member's degree among the members, and 0 for other nodes.
    inner: Vec<u32>,
}

#[inline(always)]
pub fn count(graph: &Ranked, scratch: &mut Scratch, job: &Job) -> Result<PairSums> {
    // Only nodes of degree 3 or more can be in a pair that matters.
    let first = (0..graph.len())
        .take_while(|&node| graph.degree(node) < 3)
        .count();
    let nodes = graph.len() as f64;
    let mean_degree = graph.ends.len() as f64 / nodes;
    // Bit rows cost a pass over the words of every pair, and lists some steps for every wedge.
    if nodes * (nodes / 64.0).ceil() <= 16.0 * mean_degree * mean_degree {
        with_bits(graph, first, scratch, job)
    } else {
        with_lists(graph, first, scratch, job)
    }
}

#[inline(always)]
fn with_bits(graph: &Ranked, first: usize, scratch: &mut Scratch, job: &Job) -> Result<PairSums> {
    let Scratch {
        matrix,
        common_words,
        ..
    } = scratch;
    memory::check(graph.len().pow(2) / 8)?;
    matrix.reset(graph.len());
    for node in 0..graph.len() {
        for &other in graph.neighbors(node) {
            matrix.set(node, other as usize);
        }
    }
    let mut pairs = PairSums::default();
    for low in first..graph.len() {
        job.check()?;
        for high in low + 1..graph.len() {
            let adjacent = matrix.get(low, high);
            if !matters(
                common_bits(matrix.row(low), matrix.row(high)) as usize,
                adjacent,
            ) {
                continue;
            }
            job.check()?;
            common_words.clear();
            common_words.extend(
                matrix
                    .row(low)
                    .iter()
                    .zip(matrix.row(high))
                    .map(|(a, b)| a & b),
            );
            let mut common = Common::default();
            for (index, &word) in common_words.iter().enumerate() {
                for node in ones(index, word) {
                    common.add_node(common_bits(common_words, matrix.row(node)));
                }
            }
            pairs.add(common, adjacent, graph.degree(low) + graph.degree(high));
        }
    }
    Ok(pairs)
}

#[inline(always)]
fn with_lists(graph: &Ranked, first: usize, scratch: &mut Scratch, job: &Job) -> Result<PairSums> {
    let Scratch {
        heads,
        links,
        reached,
        members,
        inner,
        ..
    } = scratch;
    heads.resize(graph.len(), (0, 0));
    inner.resize(graph.len(), 0);
    let mut pairs = PairSums::default();
    for low in first..graph.len() {
        // One common neighbour is never enough, so the largest is looked up instead of walked.
        let Some((&hub, rest)) = graph.neighbors(low).split_last() else {
            continue;
        };
        links.clear();
        for &middle in rest {
            work::reserve(links, graph.degree(middle as usize))?;
            let descending = graph.neighbors(middle as usize).iter().rev();
            for &high in descending.take_while(|&&high| high as usize > low) {
                let head = &mut heads[high as usize];
                if head.0 == 0 {
                    reached.push(high);
                }
                links.push((middle, head.1));
                *head = (head.0 + 1, links.len() - 1);
            }
        }
        for high in reached.drain(..) {
            let (found, mut link) = std::mem::take(&mut heads[high as usize]);
            let adjacent = graph.higher(low).binary_search(&high).is_ok();
            if !matters(found as usize + 1, adjacent) {
                continue;
            }
            job.check()?;
            members.clear();
            members.extend(
                graph
                    .neighbors(high as usize)
                    .binary_search(&hub)
                    .map(|_| hub),
            );
            for _ in 0..found {
                members.push(links[link].0);
                link = links[link].1;
            }
            if matters(members.len(), adjacent) {
                let degrees = graph.degree(low) + graph.degree(high as usize);
                pairs.add(induced(graph, members, inner), adjacent, degrees);
            }
        }
        job.check()?;
    }
    Ok(pairs)
}

#[inline(always)]
fn induced(graph: &Ranked, members: &[u32], inner: &mut [u32]) -> Common {
    members.iter().for_each(|&node| inner[node as usize] = 1);
    for &node in members {
        for &other in graph.higher(node as usize) {
            if inner[other as usize] > 0 {
                inner[other as usize] += 1;
                inner[node as usize] += 1;
            }
        }
    }
    let mut common = Common::default();
    for &node in members {
        common.add_node(u64::from(std::mem::take(&mut inner[node as usize]) - 1));
    }
    common
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::GraphBuffer;

    proptest! {
           #[test]
           fn bits_and_lists_agree(
               nodes in 1u32..90,
               ends in prop::collection::vec((0u32..90, 0u32..90), 0..500),
           ) {
               let edges: Vec<_> = ends.iter().map(|(a, b)| (a % nodes, b % nodes)).collect();
               let mut graphs = GraphBuffer::default();
               graphs.push(nodes as usize, &edges);
               let (mut graph, job) = (Ranked::default(), Job::default());
               graph.load(graphs.view().graph(0), &Job::default()).unwrap();
    graph.count_triangles(&job).unwrap();
               let scratch = &mut Scratch::default();
               let bits = with_bits(&graph, 0, scratch, &job);
               prop_assert_eq!(bits, with_lists(&graph, 0, scratch, &job));
           }
       }
}
