//! The census of a large, dense graph, from its adjacency matrix as bits.

use super::Census;
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::with_simd;
use crate::work;

pub fn count(
    graph: Graph,
    four_nodes: bool,
    bits: &mut Vec<u64>,
    census: &mut Census,
    job: &Job,
) -> Result<()> {
    with_simd!(_simd => count_with(graph, four_nodes, bits, census, job))
}

#[inline(always)]
fn count_with(
    graph: Graph,
    four_nodes: bool,
    bits: &mut Vec<u64>,
    census: &mut Census,
    job: &Job,
) -> Result<()> {
    let n = graph.num_nodes();
    let words = n.div_ceil(64);
    bits.clear();
    work::reserve(bits, (n + 1) * words)?;
    bits.resize((n + 1) * words, 0);
    let (rows, common) = bits.split_at_mut(n * words);
    for (node, row) in rows.chunks_exact_mut(words).enumerate() {
        for &other in graph.neighbors(node) {
            row[other as usize / 64] |= 1 << (other % 64);
        }
    }
    let row = |node: usize| &rows[node * words..][..words];
    census.triangles.clear();
    let (mut diamonds, mut squares, mut cliques) = (0, 0, 0);
    for u in 0..n {
        job.check()?;
        let (mut triangles, mut triangle_pairs) = (0, 0);
        for &v in graph.neighbors(u) {
            let shared = overlap(row(u), row(v as usize));
            triangles += shared;
            triangle_pairs += shared * shared;
        }
        census.triangles.push(triangles / 2);
        if !four_nodes {
            continue;
        }
        diamonds += u128::from(triangle_pairs - triangles);
        let mut path_pairs = 0;
        for earlier in rows[..u * words].chunks_exact(words) {
            let shared = overlap(row(u), earlier) as u32;
            path_pairs += u64::from(shared) * u64::from(shared.wrapping_sub(1));
        }
        squares += u128::from(path_pairs);
        // A 4-clique needs three triangles at each of its nodes.
        if triangles >= 6 {
            for &v in graph.neighbors(u).iter().take_while(|&&v| (v as usize) < u) {
                job.check()?;
                cliques += u128::from(edges_below(rows, row(u), v as usize, common));
            }
        }
    }
    // Ordered pairs were counted, at both ends of an edge and both diagonals of a square.
    (census.diamonds, census.squares, census.cliques) = (diamonds / 4, squares / 4, cliques);
    Ok(())
}

#[inline(always)]
fn overlap(a: &[u64], b: &[u64]) -> u64 {
    let mut count = 0;
    for (a, b) in a.iter().zip(b) {
        count += u64::from((a & b).count_ones());
    }
    count
}

/// The edges among those neighbours of `v` that come before it and lie in `among`.
#[inline(always)]
fn edges_below(rows: &[u64], among: &[u64], v: usize, common: &mut [u64]) -> u64 {
    let words = among.len();
    let used = (v / 64 + 1).min(words);
    for word in 0..used {
        common[word] = among[word] & rows[v * words + word];
    }
    common[used - 1] &= (1 << (v % 64)) - 1;
    let mut edges = 0;
    for word in (0..used).rev() {
        while common[word] != 0 {
            let w = 64 * word + common[word].trailing_zeros() as usize;
            common[word] &= common[word] - 1;
            edges += overlap(&common[..=word], &rows[w * words..]);
        }
    }
    edges
}
