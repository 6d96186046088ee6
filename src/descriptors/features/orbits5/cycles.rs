//! Cycles of 4 and 5 nodes, each found from its highest node (Chiba and Nishizeki, 1985).

use super::Count;
use crate::descriptors::ranked::Ranked;
use crate::error::Result;
use crate::runtime::Job;

#[derive(Default)]
pub struct Cycles {
    pub squares: Count,
    /// Over the edges of all squares, the further edges at both ends.
    pub square_tails: Count,
    /// Over the edges of all squares, the triangles on the edge.
    pub square_roofs: Count,
    pub pentagons: Count,
}

/// The paths of two edges from the top node down to one end. All is zero between tops.
#[derive(Default, Clone, Copy)]
struct Paths {
    count: u32,
    /// 1 if the end is also a neighbour of the top node.
    adjacent: u32,
    middle_tails: u64,
    roofs: u64,
}

#[derive(Default)]
pub struct Scratch {
    paths: Vec<Paths>,
    ends: Vec<u32>,
    /// The triangles at each node that lie wholly below the top node.
    triangles_below: Vec<u64>,
}

#[inline(always)]
pub fn count(graph: &Ranked, scratch: &mut Scratch, job: &Job) -> Result<Cycles> {
    let Scratch {
        paths,
        ends,
        triangles_below,
    } = scratch;
    paths.resize(graph.len(), Paths::default());
    ends.resize(graph.len() + 1, 0);
    triangles_below.clear();
    triangles_below.resize(graph.len(), 0);
    let tails = |node| graph.degree(node).saturating_sub(2) as u64;
    let mut cycles = Cycles::default();
    for top in 0..graph.len() {
        job.check()?;
        let mut reached = 0;
        for first in graph.arcs_down(top) {
            let middle = graph.far(first);
            paths[middle].adjacent = 1;
            let (middle_tails, roofs) = (tails(middle), u64::from(graph.triangles[first]));
            for second in graph.arcs(middle).take_while(|&arc| graph.far(arc) < top) {
                let to_end = &mut paths[graph.far(second)];
                ends[reached] = graph.ends[second];
                reached += usize::from(to_end.count == 0);
                to_end.count += 1;
                to_end.middle_tails += middle_tails;
                to_end.roofs += roofs + u64::from(graph.triangles[second]);
            }
        }
        for &end in &ends[..reached] {
            let here = paths[end as usize];
            // Each path closes a square with each other path to the same end.
            let (count, others) = (u64::from(here.count), u64::from(here.count - 1));
            let path_tails = 2 * here.middle_tails + count * (tails(top) + tails(end as usize));
            cycles.squares += Count::from(count * others / 2);
            cycles.square_tails += Count::from(others) * Count::from(path_tails);
            cycles.square_roofs += Count::from(others) * Count::from(here.roofs);
            // An edge between two ends closes a pentagon, unless a path runs through the other end.
            let mut closed = 0u128;
            for &other in graph.higher(end as usize) {
                let there = paths[other as usize];
                let from_here = count - u64::from(there.adjacent);
                closed +=
                    u128::from(from_here * u64::from(there.count.saturating_sub(here.adjacent)));
            }
            cycles.pentagons += closed as Count;
        }
        let mut corners = 0;
        for middle in graph.arcs_down(top).map(|arc| graph.far(arc)) {
            // Two paths with the same middle make a triangle below the top, not a pentagon.
            cycles.pentagons -= Count::from(triangles_below[middle]);
            triangles_below[middle] += u64::from(paths[middle].count);
            corners += u64::from(paths[middle].count);
            paths[middle].adjacent = 0;
        }
        triangles_below[top] = corners / 2;
        for &end in &ends[..reached] {
            paths[end as usize] = Paths::default();
        }
    }
    Ok(cycles)
}
