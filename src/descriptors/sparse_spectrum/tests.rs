use std::f64::consts::PI;

use faer::{Mat, Side};
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::error::Error;
use crate::graph::GraphBuffer;
use crate::random::stream;

type Edges = Vec<(u32, u32)>;

fn build(edges: &[(u32, u32)]) -> GraphBuffer {
    let mut buffer = GraphBuffer::default();
    let last = edges.iter().map(|&(a, b)| a.max(b)).max().unwrap();
    buffer.push(last as usize + 1, edges);
    buffer
}

/// Just below 201 edges from `low` to 2. With `low` at 0, the edges include 0.5, 1 and 1.5.
fn shifts(low: f64) -> Vec<f64> {
    let edge = |bin| low + (2.0 - low) * f64::from(bin) / 200.0;
    (0..=200).map(|bin| edge(bin) - 1e-9).collect()
}

fn dense_eigenvalues(graph: Graph) -> Vec<f64> {
    let mut matrix = Mat::<f64>::identity(graph.num_nodes(), graph.num_nodes());
    for (low, high) in graph.edges().map(|(a, b)| (a as usize, b as usize)) {
        matrix[(high, low)] = -1.0 / ((graph.degree(low) * graph.degree(high)) as f64).sqrt();
    }
    matrix.self_adjoint_eigenvalues(Side::Lower).unwrap()
}

fn assert_counts(graph: Graph, eigenvalues: &[f64]) {
    for shifts in [shifts(0.0), shifts(-1e-5)] {
        let below = |shift| eigenvalues.iter().filter(|&value| value < shift).count() as u32;
        let counts = count_within(graph, &shifts, f64::INFINITY, &Job::default());
        assert_eq!(counts, Ok(Some(shifts.iter().map(below).collect())));
    }
}

fn assert_matches_dense(edges: &[(u32, u32)]) {
    let buffer = build(edges);
    let graph = buffer.view().graph(0);
    assert_counts(graph, &dense_eigenvalues(graph));
}

fn grid(width: u32, height: u32, steps: &[(u32, u32)]) -> Edges {
    let mut edges = Vec::new();
    for &(right, up) in steps {
        for x in 0..width - right {
            let node = |x, y| x * height + y;
            edges.extend((0..height - up).map(|y| (node(x, y), node(x + right, y + up))));
        }
    }
    edges
}

/// Each new node joins `links` earlier ones, the oldest most often, so there are hubs and twins.
fn grown(nodes: u32, links: usize, seed: u64) -> Edges {
    let mut generator = stream(seed, 0);
    let mut earlier = |node| (f64::from(node) * generator.random::<f64>().powi(3)) as u32;
    let ends = (1..nodes).flat_map(|node| std::iter::repeat_n(node, links));
    ends.map(|node| (node, earlier(node))).collect()
}

fn nearest_neighbors(nodes: u32, count: usize) -> Edges {
    let mut generator = stream(1, 0);
    let points: Vec<[f64; 3]> = (0..nodes).map(|_| generator.random()).collect();
    let mut edges = Vec::new();
    for (node, here) in (0..).zip(&points) {
        let distance = |other: &u32| {
            let there = points[*other as usize];
            (0..3).map(|k| (here[k] - there[k]).powi(2)).sum::<f64>()
        };
        let mut others: Vec<u32> = (0..nodes).collect();
        others.select_nth_unstable_by(count, |a, b| distance(a).total_cmp(&distance(b)));
        edges.extend(others[..=count].iter().map(|&other| (node, other)));
    }
    edges
}

#[test]
fn sparse_families_match_the_dense_method() {
    assert_matches_dense(&grid(25, 25, &[(1, 0), (0, 1)]));
    assert_matches_dense(&grid(20, 31, &[(1, 0), (0, 1), (1, 1)]));
    assert_matches_dense(&nearest_neighbors(700, 8));
    assert_matches_dense(&Vec::from_iter((1..511).map(|node| (node, (node - 1) / 2))));
    for links in 1..=3 {
        assert_matches_dense(&grown(600, links, 0));
    }
}

#[test]
fn a_hypercube_has_every_eigenvalue_on_an_edge() {
    let flips = (0..256).flat_map(|node| (0..8).map(move |bit| (node, node ^ 1 << bit)));
    let eigenvalue = |node: u32| f64::from(node.count_ones()) / 4.0;
    let buffer = build(&Vec::from_iter(flips));
    assert_counts(
        buffer.view().graph(0),
        &Vec::from_iter((0..256).map(eigenvalue)),
    );
}

#[test]
fn hubs_keep_every_eigenvalue_at_one() {
    for hubs in [1, 5] {
        let spokes = (hubs..100_000).flat_map(|leaf| (0..hubs).map(move |hub| (hub, leaf)));
        let mut eigenvalues = vec![1.0; 100_000];
        eigenvalues[..2].copy_from_slice(&[0.0, 2.0]);
        assert_counts(build(&Vec::from_iter(spokes)).view().graph(0), &eigenvalues);
    }
}

#[test]
fn a_long_path_has_its_known_spectrum() {
    let buffer = build(&grid(60_001, 1, &[(1, 0)]));
    let eigenvalue = |index| 1.0 - (PI * f64::from(index) / 60_000.0).cos();
    assert_counts(
        buffer.view().graph(0),
        &Vec::from_iter((0..=60_000).map(eigenvalue)),
    );
}

#[test]
fn the_spectrum_of_a_large_grid_is_symmetric() {
    let buffer = build(&grid(120, 120, &[(1, 0), (0, 1)]));
    let shifts = [0.5 - 1e-9, 1.0 - 1e-9, 1.0 + 1e-9, 1.5 + 1e-9];
    let counts = count_below(buffer.view().graph(0), &shifts, &Job::default());
    let counts = counts.unwrap().unwrap();
    assert_eq!(counts[0] + counts[3], 14_400);
    // The adjacency matrix of a square grid has as many zero eigenvalues as the grid has rows.
    assert_eq!(counts[1..3], [7_140, 7_260]);
}

#[test]
fn dissection_saves_work_on_a_cube_and_keeps_the_counts() {
    let side = 13;
    let steps =
        (0..side * side * side).flat_map(|node| [1, side, side * side].map(|by| (node, by)));
    let inside = steps.filter(|(node, by)| node / by % side < side - 1);
    let buffer = build(&Vec::from_iter(inside.map(|(node, by)| (node, node + by))));
    let graph = buffer.view().graph(0);
    // Minimum degree takes 6.86 million multiply-adds.
    assert!(Plan::new(graph, 6.5e6, &Job::default()).unwrap().is_some());
    assert_counts(graph, &dense_eigenvalues(graph));
}

#[test]
fn dissection_orders_every_node_of_any_graph() {
    let star = Vec::from_iter((1..500).map(|leaf| (0, leaf)));
    let matching = Vec::from_iter((0..250).map(|pair| (2 * pair, 2 * pair + 1)));
    for edges in [star, matching, grown(500, 1, 0), grown(500, 400, 0)] {
        let (buffer, nodes) = (build(&edges), Vec::from_iter(0..500));
        let mut order =
            dissection::dissect(buffer.view().graph(0), &nodes, &Job::default()).unwrap();
        order.sort_unstable();
        assert_eq!(order, nodes);
    }
}

#[test]
fn every_instruction_set_separates_shifts_that_plain_doubles_could_not() {
    let (buffer, job) = (build(&grid(30, 30, &[(1, 0), (0, 1)])), Job::default());
    let plan = Plan::new(buffer.view().graph(0), 1e9, &job)
        .unwrap()
        .unwrap();
    let mut instruction_sets = vec![pulp::Arch::Scalar, pulp::Arch::new()];
    #[cfg(target_arch = "x86_64")]
    instruction_sets.extend(pulp::x86::V3::try_new().map(pulp::Arch::V3));
    for arch in instruction_sets {
        let (shifts, mut counts) = ([1.0 - 1e-11, 1.0 + 1e-11], [None; 2]);
        let groups = shifts.chunks(1).zip(counts.chunks_mut(1));
        factor::count_negative_pivots(arch, &plan, groups, &job).unwrap();
        assert_eq!(counts, [Some(435), Some(465)]);
    }
}

#[test]
fn it_declines_what_it_cannot_prove_or_afford() {
    let declines = |edges: &[(u32, u32)], shifts: &[f64]| {
        count_below(build(edges).view().graph(0), shifts, &Job::default()) == Ok(None)
    };
    let tree = grown(500, 1, 0);
    assert!(!declines(&tree, &shifts(0.0)));
    assert!(declines(&tree, &[1.0]));
    assert!(declines(&grown(500, 30, 0), &shifts(0.0)));
    assert!(declines(&[(0, 2)], &[0.5]));
}

#[test]
fn it_stops_when_cancelled() {
    let (buffer, job) = (build(&grown(500, 1, 0)), Job::default());
    job.cancel();
    let counts = count_below(buffer.view().graph(0), &shifts(0.0), &job);
    assert_eq!(counts, Err(Error::Interrupted));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::with_cases(100)
    })]

    #[test]
    fn any_graph_matches_the_dense_method(nodes in 2..80u32, links in 1..12usize, seed: u64) {
        assert_matches_dense(&grown(nodes, links, seed));
    }
}
