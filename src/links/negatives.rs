//! Distinct non-edges in random order, drawn uniformly or in proportion to degree.
//!
//! Both draw pairs and reject edges and repeats, unless visiting every pair costs less.

use rand::Rng;

use super::buckets::close_gaps;
use super::pairs::{Edges, Kind, Pair, Space};
use super::shuffle::{below, shuffled};
use super::sort;
use super::work::{self, CHUNK};
use crate::error::Result;
use crate::random::{Generator, mix, stream};
use crate::refuse;
use crate::runtime::Job;

/// One draw costs about as much as visiting this many pairs.
const VISITS_PER_DRAW: f64 = 6.0;

/// `count` pairs outside `barred`, every choice and order equally likely.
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
            return Some(space.key(source, below(generator, space.targets)));
        }
        let target = below(generator, space.targets - 1);
        Some(space.key(source, target + u64::from(target >= source)))
    };
    // The last draw succeeds with probability (free - count) / size, and the others more often.
    let keys = if count as f64 * VISITS_PER_DRAW > (free - count as u64) as f64 {
        select(job, barred, free, count, seed)?
    } else if barred.keys.len() <= 16 * count && barred.keys.len() + count <= 2 * CHUNK {
        return Ok(reject_one_by_one(barred, count, seed, draw));
    } else {
        reject_in_rounds(job, barred.keys, count, u64::MAX, seed, draw)?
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
    draw: impl Fn(&mut Generator) -> Option<u64>,
) -> Vec<Pair> {
    let bits = sort::bit_length((barred.keys.len() + count) as u64) + 2;
    // Slots hold positions in `keys`, from 1, so that a sparse table is still small.
    let mut slots = vec![0_u32; 1 << bits];
    let mut keys = Vec::with_capacity(barred.keys.len() + count);
    let mut insert = |keys: &mut Vec<u64>, key: u64| {
        let mut slot = work::hash(key, bits);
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
        if let Some(key) = draw(&mut generator) {
            insert(&mut keys, key);
        }
    }
    keys[barred.keys.len()..]
        .iter()
        .map(|&key| barred.space.pair(key))
        .collect()
}

/// Up to `count` distinct keys outside `barred`; fewer only if `budget` draws were not enough.
///
/// Each round draws just as many as are missing, so the result is that of drawing one by one.
fn reject_in_rounds(
    job: &Job,
    barred: &[u64],
    count: usize,
    mut budget: u64,
    seed: u64,
    draw: impl Fn(&mut Generator) -> Option<u64> + Sync,
) -> Result<Vec<u64>> {
    // Sorted lists, each at least twice as long as the next.
    let mut layers: Vec<Vec<u64>> = Vec::new();
    let (mut missing, mut round) = (count, 0);
    while missing > 0 && budget > 0 {
        job.check()?;
        let mut fresh = sort::distinct(job, missing, |start: usize, out: &mut [u64]| {
            let (mut generator, mut made) = (stream(mix(seed, round), start as u64), 0);
            for _ in 0..out.len() {
                if let Some(key) = draw(&mut generator) {
                    out[made] = key;
                    made += 1;
                }
            }
            made
        })?;
        for known in layers.iter().map(Vec::as_slice).chain([barred]) {
            remove(job, &mut fresh, known)?;
        }
        budget = budget.saturating_sub(missing as u64);
        missing -= fresh.len();
        round += 1;
        while let Some(mut last) = layers.pop_if(|last| last.len() <= 2 * fresh.len()) {
            last.append(&mut fresh);
            fresh = sort::distinct(job, last.len(), sort::each(|index| last[index]))?;
        }
        layers.push(fresh);
    }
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
            at = work::gallop(known, at, |other| other < key);
            keys[kept] = key;
            kept += usize::from(known.get(at) != Some(&key));
        }
        Ok((keys.len(), kept))
    })?;
    close_gaps(keys, pieces.into_iter());
    Ok(())
}

/// `count` pairs outside `barred`, with each end drawn in proportion to its degree in `network`
/// (Aiyappa et al., "Implicit degree bias in the link prediction task"). Unless the network is
/// undirected, a source is drawn by out-degree and a target by in-degree.
pub fn by_degree(
    job: &Job,
    network: Edges,
    barred: &[u64],
    count: usize,
    seed: u64,
) -> Result<Vec<Pair>> {
    let space = network.space;
    let end = |generator: &mut Generator, side: u64| {
        let random = below(generator, 2 * network.keys.len() as u64);
        let side = if space.kind == Kind::Undirected {
            random % 2
        } else {
            side
        };
        space.pair(network.keys[random as usize / 2])[side as usize] as u64
    };
    let draw = |generator: &mut Generator| {
        let (source, target) = (end(generator, 0), end(generator, 1));
        (!space.is_loop(source, target)).then(|| space.key(source, target))
    };
    let with_barred = |keys: &[u64]| {
        let both = |index| {
            *keys
                .get(index)
                .unwrap_or_else(|| &barred[index - keys.len()])
        };
        sort::distinct(job, keys.len() + barred.len(), sort::each(both))
    };
    // A first try usually succeeds, and then a small sample has no need to count all degrees.
    let first = count.min(network.keys.len());
    let mut keys = reject_in_rounds(job, barred, first, 4 * first as u64 + 64, seed, draw)?;
    if keys.len() < count {
        let degrees = EndDegrees::new(job, network)?;
        let size = degrees.pairs();
        let free = size
            - barred
                .iter()
                .filter(|&&key| degrees.weight(key) > 0.0)
                .count() as u64;
        if count as u64 > free {
            refuse!(
                "{count} negatives are needed, but only {free} exist between nodes that have \
                 edges; ask for fewer, or for uniform ones"
            );
        }
        let (known, missing) = (with_barred(&keys)?, count - keys.len());
        keys.extend(reject_in_rounds(
            job,
            &known,
            missing,
            size / 4,
            !seed,
            draw,
        )?);
        if keys.len() < count {
            let (known, missing) = (with_barred(&keys)?, count - keys.len());
            keys.extend(degrees.race(job, &known, missing, mix(seed, u64::MAX - 1))?);
        }
    }
    shuffled(job, keys, mix(seed, u64::MAX), |key| space.pair(key))
}

/// How often each node is a source, and a target.
struct EndDegrees {
    space: Space,
    sources: Vec<u32>,
    targets: Vec<u32>,
}

impl EndDegrees {
    fn new(job: &Job, network: Edges) -> Result<Self> {
        let space = network.space;
        let mut sources: Vec<u32> = work::zeroed(space.sources as usize)?;
        let mut targets: Vec<u32> = work::zeroed(space.targets as usize)?;
        for keys in network.keys.chunks(CHUNK) {
            job.check()?;
            for (source, target) in keys.iter().map(|&key| space.ends(key)) {
                sources[source as usize] += 1;
                targets[target as usize] += 1;
            }
        }
        if space.kind == Kind::Undirected {
            sources
                .iter_mut()
                .zip(&targets)
                .for_each(|(degree, more)| *degree += more);
            targets.copy_from_slice(&sources);
        }
        Ok(Self {
            space,
            sources,
            targets,
        })
    }

    fn weight(&self, key: u64) -> f64 {
        let (source, target) = self.space.ends(key);
        f64::from(self.sources[source as usize]) * f64::from(self.targets[target as usize])
    }

    fn active(degrees: &[u32]) -> impl Iterator<Item = u64> {
        (0..)
            .zip(degrees)
            .filter(|&(_, &degree)| degree > 0)
            .map(|(node, _)| node)
    }

    /// The number of pairs with any weight.
    fn pairs(&self) -> u64 {
        let all =
            (Self::active(&self.sources).count() * Self::active(&self.targets).count()) as u64;
        let loops = || Self::active(&self.sources).filter(|&node| self.targets[node as usize] > 0);
        match self.space.kind {
            Kind::Bipartite => all,
            Kind::Directed => all - loops().count() as u64,
            Kind::Undirected => (all - loops().count() as u64) / 2,
        }
    }

    /// The `count` pairs outside `known` whose exponential clocks ring first, which is weighted
    /// sampling without replacement (Efraimidis and Spirakis 2006).
    fn race(&self, job: &Job, known: &[u64], count: usize, seed: u64) -> Result<Vec<u64>> {
        let space = self.space;
        let targets: Vec<_> = Self::active(&self.targets).collect();
        let (mut generator, mut at) = (stream(seed, 0), 0);
        let (mut leaders, mut latest) = (Vec::new(), f64::INFINITY);
        for source in Self::active(&self.sources) {
            job.check()?;
            let skipped = |&target: &u64| space.kind == Kind::Undirected && target < source;
            for &target in &targets[targets.partition_point(skipped)..] {
                let key = space.key(source, target);
                at = work::gallop(known, at, |other| other < key);
                if space.is_loop(source, target) || known.get(at) == Some(&key) {
                    continue;
                }
                let uniform = (generator.next_u64() >> 11) as f64 / (1_u64 << 53) as f64;
                let time = -(-uniform).ln_1p() / self.weight(key);
                if time < latest {
                    leaders.push((time.abs().to_bits(), key));
                }
                if leaders.len() > 2 * count {
                    latest = f64::from_bits(leaders.select_nth_unstable(count).1.0);
                    leaders.truncate(count);
                }
            }
        }
        leaders.sort_unstable();
        Ok(leaders[..count].iter().map(|&(_, key)| key).collect())
    }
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
        let keys: Vec<_> = barred.keys[start(source)..start(source + sources)]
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
    Ok(parts.concat())
}
