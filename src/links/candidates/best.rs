//! The highest scores so far. Equal scores draw lots, so that no id is favoured.

use std::cmp::Ordering;

use super::Real;
use super::queries::Query;
use crate::random::mix;
use crate::with_simd;

/// The scores that one test against the floor covers.
pub const GROUP: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub struct Entry {
    /// Never NaN.
    pub score: f64,
    pub lot: u32,
    pub query: u32,
    pub target: u32,
}

impl Eq for Entry {}

impl Ord for Entry {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.score == other.score {
            (self.lot, self.query).cmp(&(other.lot, other.query))
        } else if self.score < other.score {
            Ordering::Less
        } else {
            Ordering::Greater
        }
    }
}

impl PartialOrd for Entry {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A random order of the targets, which is fixed by the query alone.
#[derive(Clone, Copy)]
pub struct Lots {
    salt: u64,
    query: u32,
}

impl Lots {
    const FACTORS: [u32; 3] = [0x9e37_79b1, 0x85eb_ca6b, 0xc2b2_ae35];
    /// Their inverses modulo 2³².
    const INVERSES: [u32; 3] = [0x0e8b_2f51, 0xa5cb_9243, 0x7ed1_b41d];

    pub fn new(query: Query) -> Self {
        let (salt, query) = (mix(0, query.key()), query.index as u32);
        Self { salt, query }
    }

    /// Each step can be undone, so no two targets draw the same lot.
    #[inline(always)]
    fn of(self, target: u32) -> u32 {
        let lot = (target ^ self.salt as u32).wrapping_mul(Self::FACTORS[0]);
        let lot = (lot ^ (lot >> 15)).wrapping_add((self.salt >> 32) as u32);
        let lot = lot.wrapping_mul(Self::FACTORS[1]);
        (lot ^ (lot >> 13)).wrapping_mul(Self::FACTORS[2])
    }

    /// The number that draws `lot`, which need not be a target.
    #[inline(always)]
    fn drawer(self, lot: u32) -> u32 {
        let lot = lot.wrapping_mul(Self::INVERSES[2]);
        let lot = (lot ^ (lot >> 13) ^ (lot >> 26)).wrapping_mul(Self::INVERSES[1]);
        let lot = lot.wrapping_sub((self.salt >> 32) as u32);
        (lot ^ (lot >> 15) ^ (lot >> 30)).wrapping_mul(Self::INVERSES[0]) ^ self.salt as u32
    }

    #[inline(always)]
    pub fn entry(self, target: u32, score: f64) -> Entry {
        Entry {
            score,
            lot: self.of(target),
            query: self.query,
            target,
        }
    }
}

pub struct Best {
    depth: usize,
    /// The best, among others that are weeded out now and then. That is cheaper than a heap.
    entries: Vec<Entry>,
    /// No lower score can be among the best, nor this one with a lower lot.
    pub floor: f64,
    floor_lot: u32,
}

impl Best {
    pub fn new(depth: usize, floor: f64) -> Self {
        Self {
            depth,
            entries: Vec::with_capacity(Self::room(depth.min(1024))),
            floor,
            floor_lot: 0,
        }
    }

    fn room(depth: usize) -> usize {
        depth + depth.div_ceil(2)
    }

    #[inline]
    pub fn offer(&mut self, entry: Entry) {
        self.entries.push(entry);
        if self.entries.len() >= Self::room(self.depth) {
            self.settle();
        }
    }

    /// Keeps only the best, and lifts the floor to the last of them.
    pub fn settle(&mut self) {
        if self.entries.len() < self.depth {
            return;
        }
        let falling = |a: &Entry, b: &Entry| b.cmp(a);
        let last = *self
            .entries
            .select_nth_unstable_by(self.depth - 1, falling)
            .1;
        self.entries.truncate(self.depth);
        if last.score >= self.floor {
            (self.floor, self.floor_lot) = (last.score, last.lot);
        }
    }

    /// Offers the unknown targets from `first` on whose score in `all` is 0. Only lots decide.
    /// `positive` scores are above 0, and have been offered.
    pub fn offer_zeros(
        &mut self,
        query: Query,
        lots: Lots,
        first: usize,
        all: &[f64],
        positive: usize,
    ) {
        let (span, depth) = (all.len().saturating_sub(first), self.depth);
        let zeros = span.saturating_sub(positive + query.known().len());
        // Among very many targets, the highest lots are sooner found by going down from the top.
        if self.floor <= 0.0 && depth as f64 * 2f64.powi(32) < zeros as f64 * span as f64 {
            let placed = self.entries.iter().filter(|entry| entry.score > 0.0);
            let wanted = depth.saturating_sub(placed.count());
            return self.offer_highest_lots(query, lots, first, all, wanted);
        }
        with_simd!(_simd => for start in (first..all.len()).step_by(GROUP) {
            if self.floor > 0.0 {
                return;
            }
            let bar = if self.floor == 0.0 { self.floor_lot } else { 0 };
            let wins = |offset: u32| lots.of((start as u32).wrapping_add(offset)) >= bar;
            if !(0..GROUP as u32).fold(false, |any, offset| any | wins(offset)) {
                continue;
            }
            for (offset, &score) in (0..GROUP as u32).zip(&all[start..]) {
                let target = start as u32 + offset;
                if wins(offset) && score == 0.0 && !query.knows(target) {
                    self.offer(lots.entry(target, 0.0));
                }
            }
        })
    }

    /// [`Self::offer_zeros`], for the `wanted` that draw the highest lots.
    fn offer_highest_lots(
        &mut self,
        query: Query,
        lots: Lots,
        first: usize,
        all: &[f64],
        mut wanted: usize,
    ) {
        let (bar, last) = (
            if self.floor == 0.0 { self.floor_lot } else { 0 },
            (all.len() - 1) as u32,
        );
        with_simd!(_simd => for group in (bar / GROUP as u32..=u32::MAX / GROUP as u32).rev() {
            let drawer = |offset: u32| lots.drawer(group * GROUP as u32 + offset);
            if !(0..GROUP as u32).fold(false, |any, offset| any | (drawer(offset) <= last)) {
                continue;
            }
            for target in (0..GROUP as u32).rev().map(drawer) {
                if wanted == 0 {
                    return;
                }
                let is_zero = target as usize >= first && all.get(target as usize) == Some(&0.0);
                if is_zero && !query.knows(target) {
                    self.offer(lots.entry(target, 0.0));
                    wanted -= 1;
                }
            }
        })
    }

    /// Whether any of `scores` reaches the floor, or is NaN.
    #[inline(always)]
    pub fn is_reached<T: Real>(&self, scores: &[T]) -> bool {
        let floor = T::narrowed(self.floor);
        match <&[T; GROUP]>::try_from(scores) {
            Ok(group) => !group.iter().fold(true, |all, &score| all & (score < floor)),
            Err(_) => true,
        }
    }

    /// Offers up to [`GROUP`] scores of the targets from `first` on, except those of `known`.
    #[inline(always)]
    pub fn offer_group<T: Real>(
        &mut self,
        query: Query,
        lots: Lots,
        first: usize,
        scores: &[T],
        known: &[u32],
    ) {
        let (floor, floor_lot) = (T::narrowed(self.floor), self.floor_lot);
        let mut chosen = 0;
        for (offset, &score) in (0..GROUP as u32).zip(scores) {
            let loses_tie = (score == floor) & (lots.of(first as u32 + offset) < floor_lot);
            chosen |= u32::from(!((score < floor) | loses_tie)) << offset;
        }
        while chosen != 0 {
            let offset = chosen.trailing_zeros() as usize;
            chosen &= chosen - 1;
            let (target, score): (_, f64) = ((first + offset) as u32, scores[offset].into());
            if score.is_nan() {
                return query.report_nan(first + offset);
            }
            if !known.contains(&target) {
                self.offer(lots.entry(target, score));
            }
        }
    }

    /// Lifts the floor to a score that enough of a long run reach, which spares most offers.
    #[inline(always)]
    pub fn survey<T: Real>(&mut self, query: Query, first: usize, scores: &[T]) {
        const CLASSES: usize = 128;
        let (pieces, _) = scores.as_chunks::<CLASSES>();
        if pieces.is_empty() || 2 * self.depth > CLASSES {
            return;
        }
        let lowest = T::narrowed(f64::NEG_INFINITY);
        let mut tops = [lowest; CLASSES];
        let mut lift = |piece: &[T; CLASSES]| {
            for (top, &score) in tops.iter_mut().zip(piece) {
                *top = if score > *top { score } else { *top };
            }
        };
        let mut known = query.known_among(first, scores.len()).iter().peekable();
        for (start, piece) in (first..).step_by(CLASSES).zip(pieces) {
            let inside = |&&target: &&u32| (target as usize) < start + CLASSES;
            if !known.peek().is_some_and(inside) {
                lift(piece);
                continue;
            }
            let mut rivals = *piece;
            while let Some(&target) = known.next_if(inside) {
                rivals[target as usize - start] = lowest;
            }
            lift(&rivals);
        }
        for top in tops {
            if top.into() > self.floor && count_reaching(&tops, top) >= self.depth {
                (self.floor, self.floor_lot) = (top.into(), 0);
            }
        }
    }

    /// The entries, in no order.
    pub fn take_entries(&mut self) -> impl ExactSizeIterator<Item = Entry> + use<> {
        self.settle();
        std::mem::take(&mut self.entries).into_iter()
    }
}

#[inline(always)]
fn count_reaching<T: Real>(scores: &[T], bar: T) -> usize {
    let reaching = scores.iter().map(|&score| u32::from(score >= bar));
    reaching.sum::<u32>() as usize
}

/// The best `depth` of `entries`, falling.
pub fn falling(entries: impl Iterator<Item = Entry>, depth: usize) -> Vec<Entry> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_unstable_by(|a, b| b.cmp(a));
    entries.truncate(depth);
    entries
}
