//! The census of a large, dense graph, from its adjacency matrix as bits.

use std::ops::Range;

use super::{Census, orbits};
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::{with_simd, work};

/// The nodes in a block, whose bits take one vector.
const BLOCK: usize = 256;
/// The nodes in one piece of work.
const RUN: usize = 64;
pub type Block = [u64; BLOCK / 64];

pub fn count(
    graph: Graph,
    four_nodes: bool,
    bits: &mut Vec<Block>,
    census: &mut Census,
    job: &Job,
) -> Result<()> {
    let n = graph.num_nodes();
    let blocks = n.div_ceil(BLOCK);
    bits.clear();
    work::reserve(bits, n * blocks)?;
    bits.resize(n * blocks, Block::default());
    for (node, row) in bits.chunks_exact_mut(blocks).enumerate() {
        for &other in graph.neighbors(node) {
            row.as_flattened_mut()[other as usize / 64] |= 1 << (other % 64);
        }
    }
    with_simd!(_simd => count_pairs(graph, four_nodes, bits, census, job))?;
    if !four_nodes {
        return Ok(());
    }
    let is_dense = orbits::is_dense(graph);
    for (node, row) in bits.chunks_exact_mut(blocks).enumerate() {
        for (first, word) in (0..).step_by(64).zip(row.as_flattened_mut()) {
            let later = u64::MAX.unbounded_shl(node.saturating_sub(first) as u32);
            *word = !later & if is_dense { !*word } else { *word };
        }
    }
    let found = work::map(
        job,
        work::ranges(n, RUN),
        |_, nodes| with_simd!(_simd => cliques(bits, blocks, nodes, job)),
    )?;
    census.walks = orbits::walks(graph);
    orbits::set_cliques(graph, census, found.into_iter().sum());
    Ok(())
}

/// All that follows from the number of common neighbours of each two nodes.
#[inline(always)]
fn count_pairs(
    graph: Graph,
    four_nodes: bool,
    rows: &[Block],
    census: &mut Census,
    job: &Job,
) -> Result<()> {
    let n = graph.num_nodes();
    let blocks = n.div_ceil(BLOCK);
    let row = |node: usize| &rows[node * blocks..][..blocks];
    census.triangles.clear();
    census.triangles.resize(n, 0);
    let (mut diamonds, mut squares, mut shared) = (0, 0, vec![0; n]);
    for u in 0..n {
        job.check()?;
        if four_nodes {
            let mut path_pairs = 0;
            for (v, shared) in shared[..u].iter_mut().enumerate() {
                *shared = overlap(row(u), row(v));
                path_pairs += *shared * shared.wrapping_sub(1);
            }
            squares += u128::from(path_pairs);
        }
        let mut triangle_pairs = 0;
        for &v in graph.neighbors(u).iter().take_while(|&&v| (v as usize) < u) {
            let triangles = match four_nodes {
                true => shared[v as usize],
                false => overlap(row(u), row(v as usize)),
            };
            census.triangles[u] += triangles;
            census.triangles[v as usize] += triangles;
            triangle_pairs += triangles * triangles.wrapping_sub(1);
        }
        diamonds += u128::from(triangle_pairs);
    }
    census.triangles.iter_mut().for_each(|count| *count /= 2);
    // Ordered pairs were counted, and both diagonals of a square.
    (census.diamonds, census.squares) = (diamonds / 2, squares / 4);
    Ok(())
}

#[inline(always)]
fn overlap(a: &[Block], b: &[Block]) -> u64 {
    let mut counts = Block::default();
    for (a, b) in a.iter().zip(b) {
        add_overlap(&mut counts, a, b);
    }
    counts.iter().sum()
}

#[inline(always)]
fn add_overlap(counts: &mut Block, a: &Block, b: &Block) {
    for (count, (a, b)) in counts.iter_mut().zip(a.iter().zip(b)) {
        *count += u64::from((a & b).count_ones());
    }
}

/// The 4-cliques whose highest node is among `nodes`, from each node's `lower` neighbours.
#[inline(always)]
fn cliques(lower: &[Block], blocks: usize, nodes: Range<usize>, job: &Job) -> Result<u128> {
    let row = |node: usize| &lower[node * blocks..][..node.div_ceil(BLOCK)];
    let (mut seconds, mut thirds, mut common) = (Vec::new(), Vec::new(), Vec::<Block>::new());
    let mut cliques = 0;
    for u in nodes {
        list_bits(row(u), 1, &mut seconds);
        for &v in &seconds {
            job.check()?;
            common.clear();
            for (a, b) in row(u).iter().zip(row(v)) {
                common.push(std::array::from_fn(|word| a[word] & b[word]));
            }
            list_bits(&common, blocks, &mut thirds);
            let (mut counts, mut later) = (Block::default(), thirds.as_slice());
            for (block, common) in common.iter().enumerate() {
                for &start in later {
                    add_overlap(&mut counts, common, &lower[start + block]);
                }
                later = &later[common.iter().map(|w| w.count_ones() as usize).sum()..];
            }
            cliques += u128::from(counts.iter().sum::<u64>());
        }
    }
    Ok(cliques)
}

/// The position of each bit that is set, times `step`.
#[inline(always)]
fn list_bits(row: &[Block], step: usize, positions: &mut Vec<usize>) {
    positions.clear();
    for (index, mut word) in row.as_flattened().iter().copied().enumerate() {
        positions.extend((0..word.count_ones()).map(|_| {
            let position = 64 * index + word.trailing_zeros() as usize;
            word &= word - 1;
            position * step
        }));
    }
}
