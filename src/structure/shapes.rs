//! The families of graphs that a linear-time test recognises. None has a graph with no nodes.

use super::planarity::is_planar;
use crate::error::Result;
use crate::graph::Graph;
use crate::memory;
use crate::runtime::Job;

const UNREACHED: u32 = u32::MAX;

/// The test for the family of this name.
pub fn test_named(name: &str) -> Option<fn(Graph, &Job) -> Result<bool>> {
    Some(match name {
        "connected" => is_connected,
        "planar" => |graph, job| Ok(is_planar(graph, job)? && is_connected(graph, job)?),
        "tree" => is_tree,
        "lobster" => is_lobster,
        "grid" => is_grid,
        _ => return None,
    })
}

fn distances(graph: Graph, source: usize, job: &Job) -> Result<Vec<u32>> {
    let _room = memory::claim(8 * graph.num_nodes())?;
    let mut distance = vec![UNREACHED; graph.num_nodes()];
    let mut queue = Vec::with_capacity(graph.num_nodes());
    distance[source] = 0;
    queue.push(source as u32);
    let mut head = 0;
    while let Some(&node) = queue.get(head) {
        job.check()?;
        head += 1;
        for &next in graph.neighbors(node as usize) {
            if distance[next as usize] == UNREACHED {
                distance[next as usize] = distance[node as usize] + 1;
                queue.push(next);
            }
        }
    }
    Ok(distance)
}

fn is_connected(graph: Graph, job: &Job) -> Result<bool> {
    Ok(graph.num_nodes() > 0 && !distances(graph, 0, job)?.contains(&UNREACHED))
}

fn is_tree(graph: Graph, job: &Job) -> Result<bool> {
    Ok(graph.num_edges() + 1 == graph.num_nodes() && is_connected(graph, job)?)
}

fn is_lobster(graph: Graph, job: &Job) -> Result<bool> {
    if !is_tree(graph, job)? {
        return Ok(false);
    }
    // A node's degree after each pruning is the number of its neighbours that were not leaves.
    let nodes = 0..graph.num_nodes();
    let _room = memory::claim(16 * nodes.len())?;
    let mut degrees: Vec<usize> = nodes.clone().map(|node| graph.degree(node)).collect();
    for _ in 0..2 {
        job.check()?;
        let stays = |node: &&u32| degrees[**node as usize] > 1;
        let pruned = |node| graph.neighbors(node).iter().filter(stays).count();
        degrees = nodes.clone().map(pruned).collect();
    }
    Ok(degrees.iter().all(|&degree| degree <= 2))
}

/// Reads coordinates off the distances from two corners, then checks that they draw a grid.
fn is_grid(graph: Graph, job: &Job) -> Result<bool> {
    // An i × j grid has ij nodes and 2ij - i - j edges.
    let nodes = graph.num_nodes();
    let fits =
        |&i: &usize| nodes.is_multiple_of(i) && graph.num_edges() + i + nodes / i == 2 * nodes;
    let Some(width) = (2..=nodes.isqrt()).find(fits) else {
        return Ok(false);
    };
    let mut corners = (0..nodes).filter(|&node| graph.degree(node) == 2);
    let Some(origin) = corners.next() else {
        return Ok(false);
    };
    let near = distances(graph, origin, job)?;
    let Some(across) = corners.find(|&node| near[node] as usize == width - 1) else {
        return Ok(false);
    };
    let far = distances(graph, across, job)?;
    let place = |node: u32| {
        let (near, far) = (near[node as usize] as i64, far[node as usize] as i64);
        let x = (near - far + width as i64 - 1) / 2;
        (x, near - x)
    };
    let mut taken = vec![false; nodes];
    let own_place = |(x, y): (i64, i64)| {
        (0..width as i64).contains(&x)
            && (0..(nodes / width) as i64).contains(&y)
            && !std::mem::replace(&mut taken[y as usize * width + x as usize], true)
    };
    let unit_length = |(a, b)| {
        let (a, b) = (place(a), place(b));
        (a.0 - b.0).abs() + (a.1 - b.1).abs() == 1
    };
    Ok((0..nodes as u32).map(place).all(own_place) && graph.edges().all(unit_length))
}
