//! Pairs of nodes that look alike, from which a matching can start.

use std::cmp::Reverse;

use super::profile::{Coloured, LEVELS};
use crate::with_simd;

/// What a pair scores for each equal colour.
pub const COLOUR: i32 = 2;
/// The most nodes of both graphs that may share a seed's colour: the corners of two grids.
const MOST_HOLDERS: i32 = 8;

/// Two nodes that look alike.
#[derive(Clone, Copy)]
pub struct Seed {
    pub ours: u32,
    pub theirs: u32,
    pub likeness: i32,
}

/// The pairs of nodes that share a colour which few other nodes have, likest first.
pub fn seeds(ours: &Coloured, theirs: &Coloured) -> Vec<Seed> {
    with_simd!(_simd => find_seeds(ours, theirs))
}

/// Puts the seed of this rank first. Where there are too few, as in small graphs, a node and the
/// likest of theirs stand in.
pub fn put_first(seeds: &mut Vec<Seed>, rank: usize, [ours, theirs]: [&Coloured; 2]) {
    if rank < seeds.len() {
        return seeds.swap(0, rank);
    }
    let Some(a) = (0..ours.colours.len() as u32).nth_back(rank) else {
        return;
    };
    let pairs = (0..theirs.colours.len() as u32).map(|b| Seed {
        ours: a,
        theirs: b,
        likeness: likeness(ours, a, theirs, b),
    });
    seeds.splice(..0, pairs.max_by_key(|seed| seed.likeness));
}

#[inline(always)]
fn find_seeds(ours: &Coloured, theirs: &Coloured) -> Vec<Seed> {
    let mask = (4 * LEVELS * ours.colours.len()).next_power_of_two() - 1;
    // For each colour, one of our nodes that has it, and how many nodes of both graphs do.
    let mut holders = vec![(0, 0); mask + 1];
    for (node, colours) in (0..).zip(&ours.colours) {
        for &colour in colours {
            let slot = &mut holders[colour as usize & mask];
            *slot = (node, slot.1 + 1);
        }
    }
    for &colour in theirs.colours.as_flattened() {
        holders[colour as usize & mask].1 += 1;
    }
    let mut seeds = Vec::new();
    for (node, colours) in (0..).zip(&theirs.colours) {
        for (level, &colour) in colours.iter().enumerate().rev() {
            let (other, count) = holders[colour as usize & mask];
            if (2..=MOST_HOLDERS).contains(&count)
                && ours
                    .colours
                    .get(other as usize)
                    .is_some_and(|own| own[level] == colour)
            {
                let alike =
                    likeness(ours, other, theirs, node) + overlap(ours, other, theirs, node);
                seeds.push(Seed {
                    ours: other,
                    theirs: node,
                    likeness: alike - (count - 2).min(4),
                });
                break;
            }
        }
    }
    seeds.sort_by_key(|seed| Reverse(seed.likeness));
    seeds
}

#[inline(always)]
pub fn likeness(ours: &Coloured, a: u32, theirs: &Coloured, b: u32) -> i32 {
    let (a, b) = (a as usize, b as usize);
    let pairs = std::iter::zip(&ours.colours[a], &theirs.colours[b]);
    let equal: i32 = pairs.map(|(a, b)| i32::from(a == b)).sum();
    COLOUR * equal - ours.arcs(a).len().abs_diff(theirs.arcs(b).len()) as i32
}

/// From -8 to 8, how alike two nodes' edges are in their triangles and far ends.
#[inline(always)]
fn overlap(ours: &Coloured, a: u32, theirs: &Coloured, b: u32) -> i32 {
    let kinds = |graph: &Coloured, node: u32| {
        let views = graph.views[graph.arcs(node as usize)].iter();
        views.fold(0u128, |bits, view| bits ^ 1 << ((view >> 40) % 128))
    };
    let (a, b) = (kinds(ours, a), kinds(theirs, b));
    let (both, one) = ((a & b).count_ones() as i32, (a ^ b).count_ones() as i32);
    8 * (2 * both - one) / (2 * both + one + 4)
}
