//! Negatives for each positive: one end is kept and the other is replaced.
//!
//! A positive's negatives are distinct, and come from random streams of its own, so they do not
//! depend on the other positives. Sources and targets are numbered apart, as vertices, unless the
//! network is undirected.

use std::cmp::Reverse;

use super::adjacency::{Adjacency, Marks};
use super::blend::{Blend, Blender};
use super::hardest::{ByNeighbors, Ranker, Scored, shared_hubs};
use super::lookup;
use super::pairs::{Kind, Pair, Pairs, Space};
use super::shuffle::{below, shuffle};
use super::sort;
use crate::error::Result;
use crate::memory;
use crate::random::{Generator, mix, stream};
use crate::refuse;
use crate::runtime::Job;
use crate::work;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub positives: Pairs<'a>,
    /// Negatives for each positive.
    pub each: usize,
    /// The end that is kept, 0 or 1. Otherwise each is kept as often as the other, where it can be.
    pub kept: Option<usize>,
    /// Ranks the replacements. Without it, or when it has no more to offer, they are uniform.
    pub ranking: Option<&'a Ranking<'a>>,
    pub seed: u64,
}

pub enum Ranking<'a> {
    /// One sum over common neighbours, which has short cuts around hubs.
    Local(ByNeighbors<'a>),
    Blend(Blend<'a>),
}

/// The offset of the targets in the adjacency that [`sample`] takes.
pub fn target_offset(space: Space) -> u64 {
    if space.kind == Kind::Undirected {
        0
    } else {
        space.sources
    }
}

/// `request.each` pairs outside `barred` for each positive, one positive after another.
/// The kept end stays in its column, and no positive is its own negative.
pub fn sample(job: &Job, space: Space, barred: &Adjacency, request: Request) -> Result<Vec<Pair>> {
    let (positives, each) = (request.positives, request.each);
    let sampler = Sampler {
        space,
        barred,
        request,
    };
    let shares = work::tabulate(job, positives.count(), |index| sampler.shares(index))?;
    if let Some(short) = shares.iter().position(|[a, b]| a + b < each) {
        let ((source, target), [a, b]) = (positives.get(short), shares[short]);
        refuse!(
            "the positive that joins the nodes {source} and {target} needs {each} negatives, but \
             only {} exist for it; ask for fewer",
            a + b
        );
    }
    let mut out = work::zeroed(positives.count().saturating_mul(each))?;
    let by_vertex = sort::each(|index| u64::from(sampler.vertex(index)) << 32 | index as u64);
    let order = sort::sorted(job, 2 * positives.count(), by_vertex, |key| key as u32)?;
    // The slots and the ends, and what `fill` holds for each node that has one.
    memory::check(192 * positives.count())?;
    let mut slots = work::cut(&mut out, shares.into_flattened());
    let mut ends: Vec<_> = order
        .into_iter()
        .map(|index| End {
            index: index as usize,
            vertex: sampler.vertex(index as usize),
            out: std::mem::take(&mut slots[index as usize]),
        })
        .filter(|end| !end.out.is_empty())
        .collect();
    drop(slots);
    sampler.fill(job, &mut ends)?;
    let rows = (work::CHUNK / each.max(1)).max(1) * each.max(1);
    work::map(job, out.chunks_mut(rows), |chunk, rows: &mut [Pair]| {
        let mut generator = stream(mix(request.seed, 1), chunk as u64);
        rows.chunks_mut(each)
            .for_each(|row| shuffle(&mut generator, row));
        Ok(())
    })?;
    Ok(out)
}

/// One end of one positive, with the place for the negatives that keep it.
struct End<'a> {
    /// Twice the positive's position, plus 1 for its target.
    index: usize,
    vertex: u32,
    out: &'a mut [Pair],
}

struct Sampler<'a> {
    space: Space,
    barred: &'a Adjacency,
    request: Request<'a>,
}

impl Sampler<'_> {
    fn node(&self, index: usize) -> u32 {
        let (source, target) = self.request.positives.get(index / 2);
        [source, target][index % 2] as u32
    }

    fn offset(&self, index: usize) -> u32 {
        [0, target_offset(self.space) as u32][index % 2]
    }

    fn vertex(&self, index: usize) -> u32 {
        self.node(index) + self.offset(index)
    }

    /// The number of nodes on the other side of an end.
    fn partners(&self, index: usize) -> usize {
        [self.space.targets, self.space.sources][index % 2] as usize
    }

    /// The nodes that would make a barred pair or a loop with an end.
    fn closed(&self, index: usize) -> impl Iterator<Item = u32> {
        let offset = self.offset(index ^ 1);
        let itself = (self.space.kind != Kind::Bipartite).then(|| self.node(index));
        let barred = self.barred.of(self.vertex(index)).iter();
        barred.map(move |vertex| vertex - offset).chain(itself)
    }

    /// How many of a positive's negatives keep its source, and its target.
    fn shares(&self, positive: usize) -> [usize; 2] {
        let (each, ends) = (self.request.each, [2 * positive, 2 * positive + 1]);
        let (source, target) = self.request.positives.get(positive);
        let [from, to] = ends.map(|index| self.vertex(index));
        let is_closed =
            self.space.is_loop(source, target) || self.barred.of(from).binary_search(&to).is_ok();
        let also = usize::from(self.space.kind != Kind::Bipartite) + usize::from(!is_closed);
        let open = ends.map(|end| self.partners(end) - self.barred.degree(self.vertex(end)) - also);
        let mut shares = [0, 0];
        if let Some(kept) = self.request.kept {
            shares[kept] = each.min(open[kept]);
            return shares;
        }
        // Both ends of an undirected loop have the same negatives.
        if from == to {
            return [each.min(open[0]), 0];
        }
        // A coin gives out an odd one, and what one end cannot give is asked of the other.
        let half = (each + (mix(self.request.seed, positive as u64) % 2) as usize) / 2;
        shares[0] = half.max(each.saturating_sub(open[1])).min(open[0]);
        shares[1] = (each - shares[0]).min(open[1]);
        shares
    }

    /// Draws for all `ends`, which are in the order of their vertices.
    fn fill(&self, job: &Job, ends: &mut [End]) -> Result<()> {
        let groups: Vec<_> = ends.chunk_by_mut(|a, b| a.vertex == b.vertex).collect();
        let nodes = groups.iter().map(|group| self.node(group[0].index));
        let (local, blend) = match self.request.ranking {
            Some(Ranking::Local(local)) => (Some(local), None),
            Some(Ranking::Blend(blend)) => (None, Some(blend)),
            None => (None, None),
        };
        let scorer = local.map(|local| &local.scorer);
        let hubs = match scorer {
            Some(scorer) => shared_hubs(job, scorer, nodes)?,
            None => vec![Vec::new(); groups.len()],
        };
        let mut groups: Vec<_> = hubs.iter().zip(groups).collect();
        if let Some(scorer) = scorer {
            groups.sort_by_cached_key(|(hubs, group)| {
                (*hubs, scorer.graph.degree(self.node(group[0].index)))
            });
        }
        let nodes = self.space.sources.max(self.space.targets) as usize;
        memory::check_tables(work::workers(), nodes / 4)?;
        let start = || {
            (
                Pool::new(nodes),
                local.map(Ranker::new),
                blend.map(Blender::new),
            )
        };
        work::map_with(job, groups.chunks_mut(32), start, |state, _, groups| {
            let (pool, ranker, blender) = state;
            if let Some(blender) = blender {
                let indices = groups.iter().map(|(_, group)| group[0].index);
                let batch = Vec::from_iter(indices.map(|index| (self.node(index), index % 2)));
                blender.prepare(job, &batch)?;
            }
            for (hubs, group) in groups {
                let index = group[0].index;
                // One more, since a positive passes over its own other end.
                let count = group.iter().map(|end| end.out.len()).max().unwrap_or(0) + 1;
                pool.reset(self.closed(index));
                let node = self.node(index);
                let lists = match (&mut *ranker, &mut *blender) {
                    (Some(ranker), _) => ranker.rank(node, hubs, count, &pool.marks),
                    (_, Some(blender)) => {
                        [blender.rank(job, node, index % 2, count, &pool.marks)?, &[]]
                    }
                    _ => [&[][..]; 2],
                };
                let rest = pool.list_best(lists, count, self.partners(index));
                for end in group.iter_mut() {
                    job.check()?;
                    let (kept, own) = (self.node(end.index), self.node(end.index ^ 1));
                    let mut generator = stream(mix(self.request.seed, 0), end.index as u64);
                    let drawn = pool.draw(&mut generator, rest, own, end.out.len());
                    for (pair, &partner) in end.out.iter_mut().zip(drawn) {
                        pair[end.index % 2] = kept.into();
                        pair[1 - end.index % 2] = partner.into();
                    }
                }
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// Nodes that tie with the last listed ones. They are too many to list, and most of them are open.
#[derive(Clone, Copy)]
enum Rest<'a> {
    Ranked(&'a [Scored]),
    /// All nodes below this number.
    Below(usize),
}

impl Rest<'_> {
    fn len(self) -> usize {
        match self {
            Self::Ranked(entries) => entries.len(),
            Self::Below(nodes) => nodes,
        }
    }

    fn get(self, index: usize) -> u32 {
        match self {
            Self::Ranked(entries) => entries[index].1,
            Self::Below(_) => index as u32,
        }
    }
}

/// The replacements that all ends at one vertex draw from.
struct Pool {
    /// The closed nodes and the listed ones.
    marks: Marks,
    closed: Vec<u32>,
    /// The best open nodes, in tiers of equal scores, and where each tier ends.
    listed: Vec<u32>,
    tier_ends: Vec<usize>,
    is_drawn: Marks,
    drawn: Vec<u32>,
}

impl Pool {
    fn new(nodes: usize) -> Self {
        Self {
            marks: Marks::new(nodes),
            closed: Vec::new(),
            listed: Vec::new(),
            tier_ends: Vec::new(),
            is_drawn: Marks::new(nodes),
            drawn: Vec::new(),
        }
    }

    fn reset(&mut self, closed: impl Iterator<Item = u32>) {
        self.marks.remove(&self.closed);
        self.marks.remove(&self.listed);
        self.closed.clear();
        self.listed.clear();
        self.tier_ends.clear();
        self.closed.extend(closed);
        self.marks.add(&self.closed);
    }

    /// Lists tiers until there are `count` nodes to draw from. Below the ranked nodes come all
    /// `partners`, as one tier.
    fn list_best<'a>(
        &mut self,
        lists: [&'a [Scored]; 2],
        count: usize,
        partners: usize,
    ) -> Rest<'a> {
        let [mut near, mut far] = lists;
        while self.listed.len() < count {
            let best = near.first().into_iter().chain(far.first()).min();
            let key = best.map_or(Reverse(0), |entry| entry.0);
            let next_tier = |list: &mut &'a [Scored]| {
                let tier;
                (tier, *list) = list.split_at(lookup::gallop(list, 0, |entry| entry.0 == key));
                tier
            };
            self.list(Rest::Ranked(next_tier(&mut near)));
            let rest = match best {
                Some(_) => Rest::Ranked(next_tier(&mut far)),
                None => Rest::Below(partners),
            };
            if rest.len() > 2 * (self.closed.len() + self.listed.len() + count) {
                self.tier_ends.push(self.listed.len());
                return rest;
            }
            self.list(rest);
            self.tier_ends.push(self.listed.len());
            if best.is_none() {
                break;
            }
        }
        Rest::Below(0)
    }

    fn list(&mut self, nodes: Rest) {
        for node in (0..nodes.len()).map(|index| nodes.get(index)) {
            if !self.marks.has(node) {
                self.marks.add(&[node]);
                self.listed.push(node);
            }
        }
    }

    /// The best `count` nodes other than `own`, with ties broken at random.
    fn draw(&mut self, generator: &mut Generator, rest: Rest, own: u32, count: usize) -> &[u32] {
        self.drawn.clear();
        let (mut start, mut tiers) = (0, self.tier_ends.as_slice());
        while let [end, later @ ..] = tiers
            && !later.is_empty()
            && self.drawn.len() + end - start <= count
        {
            let others = self.listed[start..*end].iter().filter(|&&node| node != own);
            self.drawn.extend(others);
            (start, tiers) = (*end, later);
        }
        let tier = &self.listed[start..tiers[0]];
        let unlisted = if tiers.len() == 1 { rest.len() } else { 0 };
        while self.drawn.len() < count {
            let place = below(generator, (tier.len() + unlisted) as u64) as usize;
            let node = match tier.get(place) {
                Some(&node) => node,
                None => rest.get(place - tier.len()),
            };
            let is_open = place < tier.len() || !self.marks.has(node);
            if is_open && node != own && !self.is_drawn.has(node) {
                self.is_drawn.add(&[node]);
                self.drawn.push(node);
            }
        }
        self.is_drawn.remove(&self.drawn);
        &self.drawn
    }
}
