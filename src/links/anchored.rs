//! Negatives for each positive: one end, the anchor, is kept and the other is replaced.
//!
//! Hard negatives follow HeaRT (Li et al. 2023) in taking the replacements that a heuristic ranks
//! highest. Sources and targets are numbered apart here unless the network is undirected, so that
//! a pair is always a link between two vertices.

use std::cmp::Reverse;
use std::ops::Range;

use super::adjacency::{Adjacency, Marks};
use super::heuristics::{Scorer, TwoHops};
use super::pairs::{Edges, Kind, Pair, Pairs, Space};
use super::shuffle::{below, shuffle};
use super::{sort, work};
use crate::error::Result;
use crate::random::{Generator, mix, stream};
use crate::refuse;
use crate::runtime::Job;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub positives: Pairs<'a>,
    /// Negatives for each positive.
    pub each: usize,
    /// The end that is kept, 0 or 1. Otherwise each is kept as often as the other, where it can be.
    pub kept: Option<usize>,
    /// Whether different positives may get the same negative.
    pub repeats: bool,
    /// Ranks the replacements. Without it, or when it has no more to offer, they are uniform.
    pub ranking: Option<&'a Scorer<'a>>,
    pub seed: u64,
}

/// Anchors whose rankings are made together, in parallel.
const BLOCK: usize = 128;

/// The offset of the targets in the adjacency that [`sample`] takes.
pub fn target_offset(space: Space) -> u64 {
    if space.kind == Kind::Undirected {
        0
    } else {
        space.sources
    }
}

/// `request.each` pairs outside `barred` for each positive, one positive after another.
pub fn sample(job: &Job, space: Space, barred: &Adjacency, request: Request) -> Result<Vec<Pair>> {
    let Request {
        positives, each, ..
    } = request;
    let mut sampler = Sampler {
        space,
        barred,
        request,
        generator: stream(request.seed, 0),
        marks: Marks::new(barred.nodes()),
        taken: vec![Vec::new(); if request.repeats { 0 } else { barred.nodes() }],
        filled: vec![0; positives.count()],
        out: work::zeroed(positives.count().saturating_mul(each))?,
    };
    let first_share = |positive: usize, end: usize| match request.kept {
        Some(kept) => each * usize::from(kept == end),
        None => (each + (mix(request.seed, positive as u64) as usize ^ end) % 2) / 2,
    };
    sampler.pass(job, |_, positive, end| first_share(positive, end))?;
    if request.kept.is_none() {
        // What one end could not give is asked of the other.
        sampler.pass(job, |filled, _, _| each - filled)?;
    }
    if let Some(short) = sampler.filled.iter().position(|&filled| filled < each) {
        let ((source, target), found) = (positives.get(short), sampler.filled[short]);
        let remedy = if request.repeats {
            ""
        } else {
            ", or allow repeats between positives"
        };
        refuse!(
            "positive {short}, which joins the nodes {source} and {target}, needs {each} negatives, \
             but only {found} are left for it; ask for fewer{remedy}"
        );
    }
    let rows = (work::CHUNK / each.max(1)).max(1) * each.max(1);
    work::map(
        job,
        sampler.out.chunks_mut(rows),
        |chunk, rows: &mut [Pair]| {
            let mut generator = stream(request.seed, chunk as u64 + 1);
            rows.chunks_mut(each)
                .for_each(|row| shuffle(&mut generator, row));
            Ok(())
        },
    )?;
    Ok(sampler.out)
}

struct Sampler<'a> {
    space: Space,
    barred: &'a Adjacency,
    request: Request<'a>,
    generator: Generator,
    /// The vertices that the present anchor cannot be paired with.
    marks: Marks,
    /// The partners that each vertex has in the negatives so far; empty if repeats are allowed.
    taken: Vec<Vec<u32>>,
    filled: Vec<usize>,
    out: Vec<Pair>,
}

/// One end of one positive.
#[derive(Clone, Copy)]
struct Claim {
    anchor: u32,
    positive: usize,
    end: usize,
}

impl Sampler<'_> {
    /// Serves each anchor in turn. `wanted(filled, positive, end)` is what a claim asks for.
    fn pass(
        &mut self,
        job: &Job,
        wanted: impl Fn(usize, usize, usize) -> usize + Sync,
    ) -> Result<()> {
        let (positives, offset) = (self.request.positives, target_offset(self.space));
        let by_anchor = |start: usize, out: &mut [u64]| {
            let mut made = 0;
            for index in start..start + out.len() {
                let (source, target) = positives.get(index / 2);
                out[made] = ([source, offset + target][index % 2] << 32) | index as u64;
                made += usize::from(wanted(self.filled[index / 2], index / 2, index % 2) > 0);
            }
            made
        };
        let claim = |&key: &u64| Claim {
            anchor: (key >> 32) as u32,
            positive: key as u32 as usize / 2,
            end: key as usize % 2,
        };
        let claims = sort::sorted(job, 2 * positives.count(), by_anchor, |key| key)?;
        let groups: Vec<_> = claims.chunk_by(|a, b| a >> 32 == b >> 32).collect();
        let spare_hops = std::sync::Mutex::new(Vec::new());
        let mut group = Vec::new();
        for block in groups.chunks(BLOCK) {
            let mut rankings = match self.request.ranking {
                None => Vec::new(),
                Some(scorer) => work::map(job, block.iter(), |_, keys| {
                    let spare = spare_hops.lock().ok().and_then(|mut spare| spare.pop());
                    let mut hops = spare.unwrap_or_else(|| TwoHops::new(scorer.graph.nodes()));
                    let ranking = self.rank(scorer, &mut hops, claim(&keys[0]).anchor, keys.len());
                    if let Ok(mut spare) = spare_hops.lock() {
                        spare.push(hops);
                    }
                    Ok(ranking)
                })?,
            }
            .into_iter();
            for keys in block {
                group.clear();
                group.extend(keys.iter().map(claim));
                self.serve(
                    job,
                    &mut group,
                    &rankings.next().unwrap_or_default(),
                    &wanted,
                )?;
            }
        }
        Ok(())
    }

    /// The vertices that can be the anchor's partner, and the one that would make a loop.
    fn partners(&self, anchor: u32) -> (Range<u32>, Option<u32>) {
        let (sources, all) = (self.space.sources as u32, self.barred.nodes() as u32);
        let directed = self.space.kind == Kind::Directed;
        match self.space.kind {
            Kind::Undirected => (0..all, Some(anchor)),
            _ if anchor < sources => (sources..all, directed.then(|| anchor + sources)),
            _ => (0..sources, directed.then(|| anchor - sources)),
        }
    }

    /// The anchor's best partners, best first: enough for its claims whichever of them are barred
    /// or get taken. Ties are broken at random.
    fn rank(&self, scorer: &Scorer, hops: &mut TwoHops, anchor: u32, claims: usize) -> Vec<u32> {
        let first = self.partners(anchor).0.start;
        let salt = mix(self.request.seed, u64::from(anchor));
        let needed = match self.taken.get(anchor as usize) {
            Some(taken) => claims * self.request.each + taken.len() + BLOCK,
            None => 2 * self.request.each,
        };
        let enough = needed + self.barred.degree(anchor) + 1;
        let (mut ranked, mut bar) = (Vec::new(), (Reverse(0), 0, 0));
        hops.visit(
            scorer,
            anchor % self.space.sources as u32,
            0,
            |node, score| {
                if Reverse(score.to_bits()) > bar.0 {
                    return;
                }
                let entry = (
                    Reverse(score.to_bits()),
                    mix(salt, node.into()) as u32,
                    first + node,
                );
                if entry < bar {
                    ranked.push(entry);
                    if ranked.len() > 2 * enough {
                        bar = *ranked.select_nth_unstable(enough).1;
                        ranked.truncate(enough);
                    }
                }
            },
        );
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., vertex)| vertex).collect()
    }

    fn serve(
        &mut self,
        job: &Job,
        claims: &mut [Claim],
        ranking: &[u32],
        wanted: &impl Fn(usize, usize, usize) -> usize,
    ) -> Result<()> {
        let anchor = claims[0].anchor;
        let (partners, twin) = self.partners(anchor);
        let mut used = self
            .taken
            .get_mut(anchor as usize)
            .map(std::mem::take)
            .unwrap_or_default();
        let closed = [self.barred.of(anchor), twin.as_slice()];
        closed.iter().for_each(|vertices| self.marks.add(vertices));
        self.marks.add(&used);
        let mut supply = Supply {
            open: partners.len() - closed[0].len() - closed[1].len(),
            partners,
            ranking,
            listed: None,
        };
        shuffle(&mut self.generator, claims);
        if self.request.repeats {
            let open: Vec<_> = ranking
                .iter()
                .copied()
                .filter(|&v| !self.marks.has(v))
                .collect();
            for &claim in claims.iter() {
                job.check()?;
                supply.ranking = &open;
                // The positive's earlier negatives at this anchor must not come again.
                used.extend(self.partners_so_far(claim));
                self.marks.add(&used);
                for _ in 0..wanted(self.filled[claim.positive], claim.positive, claim.end) {
                    self.give(claim, &mut supply, &mut used);
                }
                self.marks.remove(&used);
                supply.restore(&used);
                used.clear();
            }
        } else {
            // Taking turns shares the hardest partners fairly among the anchor's positives.
            let asked =
                |claim: &Claim| wanted(self.filled[claim.positive], claim.positive, claim.end);
            let asked: Vec<_> = claims.iter().map(asked).collect();
            for turn in 0..asked.iter().copied().max().unwrap_or(0) {
                job.check()?;
                for (&claim, _) in claims
                    .iter()
                    .zip(&asked)
                    .filter(|&(_, &asked)| turn < asked)
                {
                    self.give(claim, &mut supply, &mut used);
                }
            }
            self.marks.remove(&used);
            self.taken[anchor as usize] = used;
        }
        closed
            .iter()
            .for_each(|vertices| self.marks.remove(vertices));
        Ok(())
    }

    fn partners_so_far(&self, claim: Claim) -> impl Iterator<Item = u32> {
        let offsets = [0, target_offset(self.space) as u32];
        let vertex = move |pair: &Pair, end: usize| pair[end] as u32 + offsets[end];
        let row = &self.out[claim.positive * self.request.each..][..self.filled[claim.positive]];
        row.iter().filter_map(move |pair| {
            let end = (0..2).find(|&end| vertex(pair, end) == claim.anchor)?;
            Some(vertex(pair, 1 - end))
        })
    }

    /// Gives the claim one more negative, if its anchor has one left.
    #[inline]
    fn give(&mut self, claim: Claim, supply: &mut Supply, used: &mut Vec<u32>) {
        let filled = &mut self.filled[claim.positive];
        if *filled == self.request.each || used.len() >= supply.open {
            return;
        }
        let partner = supply.next(&mut self.generator, &self.marks, used.len());
        self.marks.add(&[partner]);
        used.push(partner);
        if let Some(taken) = self.taken.get_mut(partner as usize) {
            taken.push(claim.anchor);
        }
        let (source, target) = [(claim.anchor, partner), (partner, claim.anchor)][claim.end];
        let pair = [
            source.into(),
            i64::from(target) - target_offset(self.space) as i64,
        ];
        self.out[claim.positive * self.request.each + *filled] = pair;
        *filled += 1;
    }
}

/// Where one anchor's partners come from.
struct Supply<'a> {
    partners: Range<u32>,
    /// How many partners make neither an edge nor a loop.
    open: usize,
    ranking: &'a [u32],
    /// The unmarked partners, once they are too few to find by drawing.
    listed: Option<Vec<u32>>,
}

impl Supply<'_> {
    #[inline]
    fn next(&mut self, generator: &mut Generator, marks: &Marks, used: usize) -> u32 {
        while let Some(&best) = self.ranking.split_off_first() {
            if !marks.has(best) {
                return best;
            }
        }
        if self.listed.is_none() && (self.open - used) * 8 < self.partners.len() {
            self.listed = Some(self.partners.clone().filter(|&v| !marks.has(v)).collect());
        }
        loop {
            let partner = match &mut self.listed {
                Some(listed) => listed.swap_remove(below(generator, listed.len() as u64) as usize),
                None => self.partners.start + below(generator, self.partners.len() as u64) as u32,
            };
            if !marks.has(partner) {
                return partner;
            }
        }
    }

    /// Makes partners available again.
    fn restore(&mut self, used: &[u32]) {
        if let Some(listed) = &mut self.listed {
            listed.extend(used);
            if listed.len() != self.open {
                self.listed = None;
            }
        }
    }
}

/// For each pair, a uniform target that makes no edge or loop with its source. The network must
/// not be undirected. This is the common case of [`sample`], without its bookkeeping.
pub fn new_targets(job: &Job, barred: Edges, pairs: Pairs, seed: u64) -> Result<Vec<i64>> {
    let space = barred.space;
    // While it fits the cache, a filter of the keys' hashes clears nearly every first draw.
    const FILTER_BITS: u32 = 19;
    let hash = |key: u64| work::hash(key, FILTER_BITS) as u32;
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
        starts[source] = work::gallop(barred.keys, starts[source - 1], before(source as u64));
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
                let source = pairs.get(index).0;

                if let Some(filter) = &filter {
                    let target = below(&mut generator, space.targets);
                    let key = space.key(source, target);
                    let is_edge = filter.has(hash(key)) && barred.keys.binary_search(&key).is_ok();
                    if !is_edge && !space.is_loop(source, target) {
                        *slot = target as i64;
                        continue;
                    }
                }
                let row = &barred.keys[start(source)..start(source + 1)];
                let open = space.targets - row.len() as u64;
                if open == u64::from(space.kind == Kind::Directed) {
                    refuse!("node {source} is linked to every other node, so it has no negative");
                }
                *slot = loop {
                    let target = nth_absent(space, row, below(&mut generator, open));
                    if !space.is_loop(source, target) {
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
fn nth_absent(space: Space, row: &[u64], rank: u64) -> u64 {
    let skipped = |index: usize| space.ends(row[index]).1 - index as u64 <= rank;
    let (mut base, mut size) = (0, row.len());
    while size > 1 {
        let half = size / 2;
        base = std::hint::select_unpredictable(skipped(base + half), base + half, base);
        size -= half;
    }
    rank + base as u64 + u64::from(size == 1 && skipped(base))
}
