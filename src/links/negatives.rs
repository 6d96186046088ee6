//! Non-edges in random order, drawn uniformly or in proportion to degree.

use super::buckets::close_gaps;
use super::lookup;
use super::pairs::{Edges, Kind, Pair, Pairs, Space};
use super::shuffle::{below, shuffled};
use super::sort;
use crate::error::Result;
use crate::memory;
use crate::random::{Generator, mix, stream};
use crate::refuse;
use crate::runtime::Job;
use crate::work::{self, CHUNK};

/// One draw costs about as much as visiting this many pairs.
const VISITS_PER_DRAW: f64 = 6.0;

/// So many draws in a row without a negative show that there is next to none.
const MOST_MISSES: usize = 1 << 16;

/// `count` distinct pairs outside `barred`, every choice and order equally likely.
///
/// It draws pairs and rejects edges and repeats, unless visiting every pair costs less.
pub fn uniform(job: &Job, barred: Edges, count: usize, seed: u64) -> Result<Vec<Pair>> {
    let space = barred.space;
    let free = space.size() - barred.keys.len() as u64;
    if count as u64 > free {
        refuse!("{count} negatives are needed, but only {free} exist; ask for fewer");
    }
    if count == 0 {
        return Ok(Vec::new());
    }
    let draw = move |generator: &mut Generator| {
        let source = below(generator, space.sources);
        if space.kind == Kind::Bipartite {
            return space.key(source, below(generator, space.targets));
        }
        let target = below(generator, space.targets - 1);
        space.key(source, target + u64::from(target >= source))
    };
    // The last draw succeeds with probability (free - count) / size, and the others more often.
    let keys = if count as f64 * VISITS_PER_DRAW > (free - count as u64) as f64 {
        select(job, barred, free, count, seed)?
    } else if barred.keys.len() <= 16 * count && barred.keys.len() + count <= 2 * CHUNK {
        return Ok(reject_one_by_one(barred, count, seed, draw));
    } else {
        reject_in_rounds(job, barred.keys, count, seed, draw)?
    };
    shuffled(job, keys, mix(seed, u64::MAX), |key| space.pair(key))
}

/// Selection sampling (Knuth's Algorithm S) over the `free` pairs.
fn select(job: &Job, barred: Edges, free: u64, count: usize, seed: u64) -> Result<Vec<u64>> {
    let space = barred.space;
    let mut generator = stream(seed, 0);
    let mut keys = work::zeroed(count + 1)?;
    let (mut chosen, mut left, mut next_barred) = (0, free, 0);
    for source in 0..space.sources {
        let first = if space.kind == Kind::Undirected {
            source + 1
        } else {
            0
        };
        for target in (first..space.targets).filter(|&target| !space.is_loop(source, target)) {
            let key = space.key(source, target);
            if barred.keys.get(next_barred) == Some(&key) {
                next_barred += 1;
                continue;
            }
            keys[chosen] = key;
            chosen += usize::from(below(&mut generator, left) < (count - chosen) as u64);
            left -= 1;
        }
        job.check()?;
    }
    keys.truncate(count);
    Ok(keys)
}

/// Rejection against a hash table, which is the fastest way while that fits the cache.
fn reject_one_by_one(
    barred: Edges,
    count: usize,
    seed: u64,
    draw: impl Fn(&mut Generator) -> u64,
) -> Vec<Pair> {
    let bits = sort::bit_length((barred.keys.len() + count) as u64) + 2;
    // Slots hold positions in `keys`, from 1, so that a sparse table is still small.
    let mut slots = vec![0_u32; 1 << bits];
    let mut keys = Vec::with_capacity(barred.keys.len() + count);
    let mut insert = |keys: &mut Vec<u64>, key: u64| {
        let mut slot = lookup::hash(key, bits);
        while slots[slot] != 0 {
            if keys[slots[slot] as usize - 1] == key {
                return;
            }
            slot = (slot + 1) & ((1 << bits) - 1);
        }
        keys.push(key);
        slots[slot] = keys.len() as u32;
    };
    for &key in barred.keys {
        insert(&mut keys, key);
    }
    let mut generator = stream(seed, 0);
    while keys.len() < barred.keys.len() + count {
        insert(&mut keys, draw(&mut generator));
    }
    keys[barred.keys.len()..]
        .iter()
        .map(|&key| barred.space.pair(key))
        .collect()
}

/// `count` distinct keys outside `barred`.
///
/// Each round draws just as many as are missing, so the result is that of drawing one by one.
fn reject_in_rounds(
    job: &Job,
    barred: &[u64],
    count: usize,
    seed: u64,
    draw: impl Fn(&mut Generator) -> u64 + Sync,
) -> Result<Vec<u64>> {
    // Sorted lists, each at least twice as long as the next.
    let mut layers: Vec<Vec<u64>> = Vec::new();
    let (mut missing, mut round) = (count, 0);
    while missing > 0 {
        job.check()?;
        let mut fresh = sort::distinct(job, missing, |start: usize, out: &mut [u64]| {
            let mut generator = stream(mix(seed, round), start as u64);
            out.fill_with(|| draw(&mut generator));
            out.len()
        })?;
        for known in layers.iter().map(Vec::as_slice).chain([barred]) {
            remove(job, &mut fresh, known)?;
        }
        missing -= fresh.len();
        round += 1;
        while let Some(mut last) = layers.pop_if(|last| last.len() <= 2 * fresh.len()) {
            work::reserve(&mut last, fresh.len())?;
            last.append(&mut fresh);
            fresh = sort::distinct(job, last.len(), sort::each(|index| last[index]))?;
        }
        layers.push(fresh);
    }
    memory::check(8 * (count - layers.first().map_or(0, Vec::len)))?;
    let join = |mut all: Vec<u64>, layer: Vec<u64>| {
        all.reserve_exact(count - all.len());
        all.extend(layer);
        all
    };
    Ok(layers.into_iter().reduce(join).unwrap_or_default())
}

/// Removes from the sorted `keys` those in the sorted `known`.
fn remove(job: &Job, keys: &mut Vec<u64>, known: &[u64]) -> Result<()> {
    let pieces = work::map(job, keys.chunks_mut(CHUNK), |_, keys: &mut [u64]| {
        let (mut kept, mut at) = (0, 0);
        for index in 0..keys.len() {
            let key = keys[index];
            at = lookup::gallop(known, at, |other| other < key);
            keys[kept] = key;
            kept += usize::from(known.get(at) != Some(&key));
        }
        Ok((keys.len(), kept))
    })?;
    close_gaps(keys, pieces.into_iter());
    Ok(())
}

/// One of the `of` classes into which a hash with the given `salt` divides all pairs.
#[derive(Clone, Copy)]
pub struct Class {
    pub number: u64,
    pub of: u64,
    pub salt: u64,
}

/// `count` pairs of `class` outside `barred`, with each end drawn from the ends of `positives`
/// (Aiyappa et al., "Implicit degree bias in the link prediction task"). Unless the network is
/// undirected, a source is drawn from the sources and a target from the targets. There are fewer
/// only if next to no such pair exists.
///
/// The draws are independent, so a pair may repeat. Refusing repeats would use up the pairs of
/// hubs first, and leave a large sample with lower degrees than a small one.
pub fn by_degree(
    job: &Job,
    positives: Pairs,
    barred: Edges,
    class: Class,
    count: usize,
    seed: u64,
) -> Result<Vec<Pair>> {
    let space = barred.space;
    if positives.count() == 0 {
        return Ok(Vec::new());
    }
    let end = |generator: &mut Generator, side: usize| {
        let random = below(generator, 2 * positives.count() as u64) as usize;
        let (source, target) = positives.get(random / 2);
        match space.kind {
            Kind::Undirected => [source, target][random % 2],
            _ => [source, target][side],
        }
    };
    let mut out = work::zeroed(count)?;
    let pieces = work::map(job, out.chunks_mut(CHUNK), |chunk, out: &mut [Pair]| {
        let mut generator = stream(seed, chunk as u64);
        let (mut made, mut misses, mut keys) = (0, 0, Vec::new());
        while made < out.len() && misses < MOST_MISSES {
            job.check()?;
            // Drawing a batch before testing any of it lets the cache misses overlap.
            let batch = (class.of as usize * (out.len() - made)).max(64);
            keys.clear();
            keys.extend(
                (0..batch).map(|_| space.key(end(&mut generator, 0), end(&mut generator, 1))),
            );
            let drawn: Vec<_> = keys
                .iter()
                .filter(|&&key| mix(class.salt, key) % class.of == class.number)
                .map(|&key| space.pair(key))
                .filter(|&[source, target]| !space.is_loop(source as u64, target as u64))
                .collect();
            let places = barred.locate(job, Pairs::Rows(&drawn))?;
            let free = drawn.iter().zip(places).filter(|&(_, place)| place < 0);
            misses += batch;
            for (slot, (&pair, _)) in out[made..].iter_mut().zip(free) {
                (*slot, made, misses) = (pair, made + 1, 0);
            }
        }
        Ok((out.len(), made))
    })?;
    close_gaps(&mut out, pieces.into_iter());
    Ok(out)
}

/// Uniform negatives inside each block: `[first source, sources, first target, targets, count]`.
/// A block that has fewer than `count` gives all that it has.
pub fn within_blocks(
    job: &Job,
    barred: Edges,
    blocks: &[[i64; 5]],
    seed: u64,
) -> Result<Vec<Pair>> {
    let whole = barred.space;
    let parts = work::map(job, blocks.iter(), |index, block| {
        let [source, sources, target, targets, count] = block.map(|number| number as u64);
        let space = Space::new(whole.kind, sources, targets);
        let start = |row| barred.keys.partition_point(|&key| whole.ends(key).0 < row);
        let rows = &barred.keys[start(source)..start(source + sources)];
        memory::check(16 * rows.len())?;
        let keys: Vec<_> = rows
            .iter()
            .map(|&key| whole.ends(key))
            .filter(|(_, end)| (target..target + targets).contains(end))
            .map(|(a, b)| space.key(a - source, b - target))
            .collect();
        let count = count.min(space.size() - keys.len() as u64) as usize;
        let mut pairs = uniform(
            job,
            Edges { space, keys: &keys },
            count,
            mix(seed, index as u64),
        )?;
        for pair in &mut pairs {
            *pair = [pair[0] + source as i64, pair[1] + target as i64];
        }
        Ok(pairs)
    })?;
    work::concat(job, &parts)
}
