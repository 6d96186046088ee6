//! Negatives for each event: its source, with targets that it does not have at that time.
//!
//! Some come from a pool in the source's past, and the rest from targets that it has not had. Each
//! event has a random stream of its own, and no draw looks at a later event.

use std::ops::Range;

use super::past::Past;
use crate::error::Result;
use crate::links::adjacency::Marks;
use crate::links::pairs::{Kind, Pair, Pairs, Space};
use crate::links::shuffle::below;
use crate::memory;
use crate::random::{Generator, stream};
use crate::runtime::Job;
use crate::work;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// There is no pool, and the past bars nothing.
    Uniform,
    /// The pool has the source's training targets.
    Historical,
    /// The pool has those that it first met after training, and before the event.
    Inductive,
}

pub struct Request<'a> {
    pub space: Space,
    /// Fewer than 2³¹ of them. Only a bipartite space may have a pair of equal numbers.
    pub events: Pairs<'a>,
    /// Whether each event is later than the one before it.
    pub is_later: &'a [bool],
    /// The number of training events.
    pub trained: usize,
    /// The events that get negatives. It cuts no run of simultaneous ones.
    pub part: Range<usize>,
    /// The nodes to draw from, among them every possible target in the events up to the part's end.
    pub candidates: &'a [u32],
    pub strategy: Strategy,
    /// Negatives for each event.
    pub each: usize,
    /// How many of them come from the pool, if it has so many.
    pub pooled: usize,
    /// Whether the pool gives more when the other targets run out.
    pub top_up: bool,
    pub seed: u64,
}

/// What fills the row of an event that has too few negatives.
pub const NONE: Pair = [-1, -1];

/// `request.each` distinct pairs for each event, those from the pool first; and the fewest
/// negatives that exist for any event.
pub fn sample(job: &Job, request: &Request) -> Result<(Vec<Pair>, usize)> {
    if request.part.is_empty() {
        return Ok((Vec::new(), usize::MAX));
    }
    let remembered = match request.strategy {
        Strategy::Uniform => None,
        Strategy::Historical => Some(request.trained),
        Strategy::Inductive => Some(request.part.end),
    };
    let past = remembered.map(|count| Past::new(job, request.space, request.events, count));
    let past = past.transpose()?;

    let mut pieces = Vec::new();
    let (mut start, rows) = (request.part.start, work::CHUNK / request.each.max(1));
    while start < request.part.end {
        let end = request.next_time(start + rows);
        pieces.push(start..end);
        start = end;
    }
    let mut out = work::zeroed(request.part.len().saturating_mul(request.each))?;
    let slots = work::cut(&mut out, pieces.iter().map(|p| p.len() * request.each));
    memory::check_tables(work::workers(), request.space.targets as usize / 4)?;
    let (rooms, _) = work::map_with(
        job,
        slots.into_iter(),
        || Sampler::new(request, past.as_ref()),
        |sampler, index, out| sampler.fill(job, pieces[index].clone(), out),
    )?;
    Ok((out, rooms.into_iter().min().unwrap_or(usize::MAX)))
}

impl Request<'_> {
    /// The first event that is later than `event`, or the end of the part.
    fn next_time(&self, event: usize) -> usize {
        let end = self.part.end;
        (event + 1..end)
            .find(|&next| self.is_later[next])
            .unwrap_or(end)
    }
}

/// What one source may be given at one time.
struct Choice<'a> {
    source: u32,
    /// The targets that it met before the event `had_until`.
    had: &'a [u32],
    had_until: usize,
    pool: &'a [u32],
    /// How many of the pool, and of the targets that it has not had, are not closed.
    open: [usize; 2],
}

struct Sampler<'a> {
    request: &'a Request<'a>,
    past: Option<&'a Past>,
    /// The source itself and its true targets at this time.
    closed: Vec<u32>,
    is_closed: Marks,
    drawn: Vec<u32>,
    is_taken: Marks,
}

impl<'a> Sampler<'a> {
    fn new(request: &'a Request<'a>, past: Option<&'a Past>) -> Self {
        let targets = request.space.targets as usize;
        Self {
            request,
            past,
            closed: Vec::new(),
            is_closed: Marks::new(targets),
            drawn: Vec::new(),
            is_taken: Marks::new(targets),
        }
    }

    /// Fills the rows of `piece`, and returns the fewest negatives that exist for one of them.
    fn fill(&mut self, job: &Job, piece: Range<usize>, out: &mut [Pair]) -> Result<usize> {
        let request = self.request;
        let (mut start, mut room) = (piece.start, usize::MAX);
        let mut arcs = Vec::new();
        while start < piece.end {
            let end = request.next_time(start);
            arcs.clear();
            work::reserve(&mut arcs, 2 * (end - start))?;
            for event in start..end {
                let (source, target) = request.events.get(event);
                arcs.push((source as u32, target as u32, Some(event)));
                if request.space.kind == Kind::Undirected {
                    arcs.push((target as u32, source as u32, None));
                }
            }
            work::sort_by_key(job, &mut arcs, |&arc| arc)?;
            for run in arcs.chunk_by(|a, b| a.0 == b.0) {
                let choice = self.close(run[0].0, run.iter().map(|arc| arc.1), start);
                for event in run.iter().filter_map(|arc| arc.2) {
                    job.check()?;
                    room = room.min(choice.open[0] + choice.open[1]);
                    let row = &mut out[(event - piece.start) * request.each..][..request.each];
                    self.draw(&choice, &mut stream(request.seed, event as u64), row);
                }
            }
            start = end;
        }
        Ok(room)
    }

    /// Closes the sorted `targets` that `source` has at the time that begins with the event `now`.
    fn close(&mut self, source: u32, targets: impl Iterator<Item = u32>, now: usize) -> Choice<'a> {
        let request = self.request;
        self.is_closed.remove(&self.closed);
        self.closed.clear();
        self.closed.extend(targets);
        self.closed.dedup();
        if request.space.kind != Kind::Bipartite {
            self.closed.push(source);
        }
        self.is_closed.add(&self.closed);

        let pooled_events = match request.strategy {
            Strategy::Uniform => 0..0,
            Strategy::Historical => 0..request.trained,
            Strategy::Inductive => request.trained..now,
        };
        let before = |end| self.past.map_or(&[][..], |past| past.before(source, end));
        let had = before(pooled_events.end);
        let pool = &had[before(pooled_events.start).len()..];
        let mut open = [pool.len(), request.candidates.len() - had.len()];
        for &target in &self.closed {
            let met = self
                .past
                .map_or(usize::MAX, |p| p.first_met(source, target));
            open[0] -= usize::from(pooled_events.contains(&met));
            open[1] -= usize::from(met >= pooled_events.end);
        }
        Choice {
            source,
            had,
            had_until: pooled_events.end,
            pool,
            open,
        }
    }

    fn draw(&mut self, choice: &Choice, generator: &mut Generator, row: &mut [Pair]) {
        let (request, [in_pool, unmet]) = (self.request, choice.open);
        let mut pooled = request.pooled.min(row.len()).min(in_pool);
        let fresh = (row.len() - pooled).min(unmet);
        if request.top_up {
            pooled = (row.len() - fresh).min(in_pool);
        }
        self.drawn.clear();
        self.choose(generator, choice.pool, in_pool, pooled, |_| false);
        // Marking a long past would cost more than looking up each draw in it.
        match self.past {
            Some(past) if choice.had.len() > 8 * fresh => {
                let has_had = |target| past.first_met(choice.source, target) < choice.had_until;
                self.choose(generator, request.candidates, unmet, fresh, has_had);
            }
            _ => {
                self.is_taken.add(choice.had);
                self.choose(generator, request.candidates, unmet, fresh, |_| false);
                self.is_taken.remove(choice.had);
            }
        }
        for (slot, &target) in row.iter_mut().zip(&self.drawn) {
            *slot = [choice.source.into(), target.into()];
        }
        row[self.drawn.len()..].fill(NONE);
    }

    /// Draws `count` of the `open` nodes of `nodes` that are not closed, taken or `barred`.
    #[inline(always)]
    fn choose(
        &mut self,
        generator: &mut Generator,
        nodes: &[u32],
        open: usize,
        count: usize,
        barred: impl Fn(u32) -> bool,
    ) {
        let start = self.drawn.len();
        let is_open =
            |node, taken: &Marks| !(self.is_closed.has(node) | taken.has(node) || barred(node));
        if 2 * count > open {
            // Every node is written, since a branch on whether it is open would often be missed.
            self.drawn.resize(start + open + 1, 0);
            let (listed, mut at) = (&mut self.drawn[start..], 0);
            for &node in nodes {
                listed[at] = node;
                at += usize::from(is_open(node, &self.is_taken));
            }
            self.drawn.pop();
            for left in (count + 1..=open).rev() {
                let dropped = below(generator, left as u64) as usize;
                self.drawn.swap_remove(start + dropped);
            }
            return;
        }
        while self.drawn.len() < start + count {
            let node = nodes[below(generator, nodes.len() as u64) as usize];
            if is_open(node, &self.is_taken) {
                self.is_taken.add(&[node]);
                self.drawn.push(node);
            }
        }
        self.is_taken.remove(&self.drawn[start..]);
    }
}
