//! The order in which edges are held out.

use super::pairs::{Edges, Pair};
use super::shuffle::{shuffle, shuffled};
use crate::error::Result;
use crate::random::{mix, stream};
use crate::refuse;
use crate::runtime::Job;
use crate::work::{self, CHUNK};

/// The edges in random order. Removing the last `spare` of them disconnects nothing.
///
/// Kruskal's algorithm finds the spanning forest of that order, and the last edges outside it move
/// to the end. That is the same as removing random edges one by one and passing over bridges.
pub fn order(job: &Job, edges: Edges, spare: usize, seed: u64) -> Result<Vec<Pair>> {
    let space = edges.space;
    let mut pairs = shuffled(job, edges.keys, seed, |key| space.pair(key))?;
    if spare == 0 {
        return Ok(pairs);
    }
    let mut components = Components(work::zeroed(space.nodes())?);
    let offset = space.target_offset() as u32;
    let mut in_forest = Vec::new();
    work::reserve(&mut in_forest, pairs.len())?;
    for chunk in pairs.chunks(CHUNK) {
        job.check()?;
        in_forest.extend(
            chunk
                .iter()
                .map(|&[a, b]| components.join(a as u32, b as u32 + offset)),
        );
    }
    let most = in_forest.iter().filter(|&&needed| !needed).count();
    if spare > most {
        refuse!(
            "at most {most} of the {} edges can be held out with every component kept connected, \
             not {spare}; hold out fewer, or do not keep it connected",
            pairs.len()
        );
    }
    let mut end = pairs.len();
    for index in (0..end)
        .rev()
        .filter(|&index| !in_forest[index])
        .take(spare)
    {
        end -= 1;
        pairs.swap(index, end);
    }
    // Edges removed late are less often near-bridges, so validation and test share them evenly.
    shuffle(&mut stream(mix(seed, 3), 0), &mut pairs[end..]);
    Ok(pairs)
}

/// Union-find. A root holds minus its rank, and any other node its parent plus one.
struct Components(Vec<i64>);

impl Components {
    #[inline]
    fn root(&mut self, node: u32) -> usize {
        let mut root = node as usize;
        while self.0[root] > 0 {
            root = self.0[root] as usize - 1;
        }
        let mut node = node as usize;
        while node != root {
            node = std::mem::replace(&mut self.0[node], root as i64 + 1) as usize - 1;
        }
        root
    }

    /// Whether the nodes were apart.
    #[inline]
    fn join(&mut self, a: u32, b: u32) -> bool {
        let parent = self.0[a as usize];
        if parent > 0 && parent == self.0[b as usize] {
            return false;
        }
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            let (deep, shallow) = if self.0[a] <= self.0[b] {
                (a, b)
            } else {
                (b, a)
            };
            self.0[deep] -= i64::from(self.0[deep] == self.0[shallow]);
            self.0[shallow] = deep as i64 + 1;
        }
        a != b
    }
}
