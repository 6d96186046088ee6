//! The 73 orbits of the graphlets on up to 5 nodes (Pržulj, Bioinformatics 2007), as means over nodes.
//!
//! A mean needs only each graphlet's total. Following Pinar, Seshadhri and Vishal (WWW 2017), the
//! copies of each graphlet, induced or not, come from sums over nodes, edges, triangles and pairs of
//! nodes, and a triangular system turns them into induced copies. Counts are 128-bit integers.

mod cliques;
mod cycles;
mod graphlets;
mod pairs;

use crate::descriptors::ranked::Ranked;
use crate::error::Result;
use crate::graph::GraphSet;
use crate::memory;
use crate::rows::RowBuffer;
use crate::runtime::Job;
use crate::with_simd;
use graphlets::GRAPHLETS;

type Count = i128;

#[derive(Default)]
struct Scratch {
    graph: Ranked,
    cliques: cliques::Scratch,
    cycles: cycles::Scratch,
    pairs: pairs::Scratch,
}

pub fn describe(graphs: GraphSet, job: &Job) -> Result<RowBuffer> {
    RowBuffer::of_graphs(graphs, job, |graph, scratch: &mut Scratch, rows| {
        let _room = memory::claim(112 * graph.num_nodes() + 24 * graph.num_edges())?;
        scratch.graph.load(graph, job)?;
        scratch.graph.count_triangles(job)?;
        let copies = with_simd!(_simd => count_copies(scratch, job))?;
        let nodes = graph.num_nodes().max(1) as f64;
        rows.push_dense(graphlets::orbit_totals(copies).map(|total| total as f64 / nodes));
        Ok(())
    })
}

/// n choose K.
#[inline(always)]
fn choose<const K: usize>(n: Count) -> Count {
    if n < K as Count {
        return 0;
    }
    let falling = (0..K as Count).map(|i| n - i).product::<Count>();
    let factorial = (1..=K as u64).product::<u64>();
    // Dividing 128-bit numbers is slow, and seldom needed.
    u64::try_from(falling).map_or_else(
        |_| falling / Count::from(factorial),
        |small| Count::from(small / factorial),
    )
}

/// The copies, induced or not, of G0 to G29.
#[inline(always)]
fn count_copies(scratch: &mut Scratch, job: &Job) -> Result<[Count; GRAPHLETS]> {
    let mut g = [0; GRAPHLETS];
    add_node_and_edge_sums(&scratch.graph, &mut g, job)?;
    scratch.graph.each_triangle(job, |graph, nodes, opposite| {
        let others = opposite.map(|arc| u64::from(graph.triangles[arc]) - 1);
        for corner in 0..3 {
            g[19] += Count::from(others[corner] * (graph.degree(nodes[corner]) as u64 - 2));
            g[24] += Count::from(others[corner] * others[(corner + 1) % 3]);
        }
    })?;
    let cycles = cycles::count(&scratch.graph, &mut scratch.cycles, job)?;
    let pairs = pairs::count(&scratch.graph, &mut scratch.pairs, job)?;
    g[5] = cycles.squares;
    g[8] = pairs.cliques / 6;
    g[15] = cycles.pentagons;
    g[16] = cycles.square_tails / 2;
    g[20] = pairs.bicliques;
    g[21] = cycles.square_roofs;
    g[23] = pairs.clique_tails / 3;
    g[25] = pairs.braced_bicliques;
    g[26] = pairs.clique_roofs;
    g[27] = pairs.wheels / 2;
    g[28] = pairs.near_cliques / 3;
    if g[28] > 0 {
        g[29] = cliques::count(&scratch.graph, &mut scratch.cliques, job)?;
    }

    // The sums above let two of a graphlet's nodes coincide, which gives a smaller graphlet.
    let (triangles, squares, paws, diamonds, cliques) = (g[2], g[5], g[6], g[7], g[8]);
    g[3] -= 3 * triangles;
    g[9] -= 4 * squares + 2 * paws + 3 * triangles;
    g[10] -= 2 * paws;
    g[12] -= 2 * diamonds;
    g[13] -= 4 * diamonds + 2 * paws + 6 * triangles;
    g[16] -= 2 * diamonds;
    g[18] -= 2 * diamonds;
    g[19] -= 12 * cliques;
    g[21] -= 4 * diamonds;
    g[24] -= 12 * cliques;
    Ok(g)
}

/// The graphlets that fall into independent choices once a node or an edge is fixed.
#[inline(always)]
fn add_node_and_edge_sums(graph: &Ranked, g: &mut [Count; GRAPHLETS], job: &Job) -> Result<()> {
    for node in 0..graph.len() {
        job.check()?;
        let d = graph.degree(node) as Count;
        // The steps that lead on from each neighbour, and the triangles at this node.
        let (mut onward, mut onward_squares, mut corners) = (0u64, 0u128, 0u64);
        for arc in graph.arcs(node) {
            let steps = graph.degree(graph.far(arc)) as u64 - 1;
            onward += steps;
            onward_squares += u128::from(steps * steps);
            corners += u64::from(graph.triangles[arc]);
        }
        let (onward, t) = (Count::from(onward), Count::from(corners / 2));
        g[1] += choose::<2>(d);
        g[2] += t;
        g[4] += choose::<3>(d);
        g[6] += t * (d - 2);
        g[9] += (onward * onward - onward_squares as Count) >> 1;
        g[10] += choose::<2>(d - 1) * onward;
        g[11] += choose::<4>(d);
        g[13] += t * onward;
        g[14] += t * choose::<2>(d - 2);
        g[18] += choose::<2>(t);
        for arc in graph.arcs_up(node) {
            let e = graph.degree(graph.far(arc)) as Count;
            let t = Count::from(graph.triangles[arc]);
            g[0] += 1;
            g[3] += (d - 1) * (e - 1);
            g[7] += choose::<2>(t);
            g[12] += t * (d - 2) * (e - 2);
            g[17] += choose::<2>(t) * (d + e - 6);
            g[22] += choose::<3>(t);
        }
    }
    g[2] /= 3;
    Ok(())
}
