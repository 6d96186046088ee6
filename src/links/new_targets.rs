//! One negative for each pair, as a training loop draws them in every epoch.

use super::adjacency::Marks;
use super::lookup;
use super::pairs::{Edges, Kind, Pairs, Space};
use super::shuffle::below;
use crate::error::Result;
use crate::random::stream;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

/// For each pair, a uniform target that is not its own and makes no edge or loop with its source. The network must
/// not be undirected. This is the common case of [`super::corruption::sample`], without its bookkeeping.
pub fn new_targets(job: &Job, barred: Edges, pairs: Pairs, seed: u64) -> Result<Vec<i64>> {
    let space = barred.space;
    // While it fits the cache, a filter of the keys' hashes clears nearly every first draw.
    const FILTER_BITS: u32 = 19;
    let hash = |key: u64| lookup::hash(key, FILTER_BITS) as u32;
    let filter = (barred.keys.len() <= work::CHUNK).then(|| {
        let mut filter = Marks::new(1 << FILTER_BITS);
        barred.keys.iter().for_each(|&key| filter.add(&[hash(key)]));
        filter
    });
    // Without it every draw needs its row, and a table of the rows' starts repays its cost.
    let listed = if filter.is_none() {
        space.sources as usize + 1
    } else {
        0
    };
    let mut starts: Vec<usize> = work::zeroed(listed)?;
    let before = |source: u64| move |key: u64| space.ends(key).0 < source;
    for source in 1..listed {
        starts[source] = lookup::gallop(barred.keys, starts[source - 1], before(source as u64));
    }
    let start = |source: u64| match starts.get(source as usize) {
        Some(&start) => start,
        None => barred.keys.partition_point(|&key| before(source)(key)),
    };
    let mut out = work::zeroed(pairs.count())?;
    work::map(
        job,
        out.chunks_mut(work::CHUNK),
        |chunk, out: &mut [i64]| {
            let mut generator = stream(seed, chunk as u64);
            for (index, slot) in (chunk * work::CHUNK..).zip(out) {
                let (source, own) = pairs.get(index);
                if let Some(filter) = &filter {
                    let target = below(&mut generator, space.targets);
                    let key = space.key(source, target);
                    let is_edge = filter.has(hash(key)) && barred.keys.binary_search(&key).is_ok();
                    if !is_edge && target != own && !space.is_loop(source, target) {
                        *slot = target as i64;
                        continue;
                    }
                }
                let row = &barred.keys[start(source)..start(source + 1)];
                let open = space.targets - row.len() as u64;
                let others = open - u64::from(space.kind == Kind::Directed);
                let own_is_open = || {
                    !space.is_loop(source, own)
                        && row.binary_search(&space.key(source, own)).is_err()
                };
                if others == 0 || (others == 1 && own_is_open()) {
                    refuse!("node {source} is linked to every other node, so it has no negative");
                }
                *slot = loop {
                    let target = nth_absent(space, row, below(&mut generator, open));
                    if target != own && !space.is_loop(source, target) {
                        break target as i64;
                    }
                };
            }
            Ok(())
        },
    )?;
    Ok(out)
}

/// The target of the given rank among those that are not in `row`.
#[inline]
pub(super) fn nth_absent(space: Space, row: &[u64], rank: u64) -> u64 {
    let skipped = |index: usize| space.ends(row[index]).1 - index as u64 <= rank;
    let (mut base, mut size) = (0, row.len());
    while size > 1 {
        let half = size / 2;
        base = std::hint::select_unpredictable(skipped(base + half), base + half, base);
        size -= half;
    }
    rank + base as u64 + u64::from(size == 1 && skipped(base))
}
