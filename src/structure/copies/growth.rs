//! Grows a matching of two graphs' nodes from a seed, always taking the surest pair next.

use super::profile::Coloured;
use super::seeds::{COLOUR, Seed, likeness};
use crate::error::Result;
use crate::runtime::Job;
use crate::with_simd;

/// The partner of a node that has none.
pub const NONE: u32 = u32::MAX;

/// What a pair gains for each matched neighbour that its nodes share, and loses for each other.
const SHARED: i32 = 4;
const UNSHARED: i32 = 4;
/// What it loses if another pair would do as well, and if it is a seed.
const DOUBT: i32 = 6;
const UNANCHORED: i32 = 18;
/// The queue tells apart this many scores, which start at `LOWEST`.
const PRIORITIES: usize = 64;
const LOWEST: i32 = -24;
/// How many nodes are looked at where there could be very many.
const WINDOW: usize = 32;

/// What is known of a node of either graph.
#[derive(Clone, Copy)]
struct Node {
    partner: u32,
    degree: u32,
    /// How many neighbours are matched. Each has flipped the bit of its pair in `bits`.
    anchors: u32,
    bits: u64,
}

impl Node {
    /// How well the matched neighbours of two nodes agree. Pairs share bits in a large graph, which
    /// can only mislead the search: edits are counted afterwards.
    #[inline(always)]
    fn agreement(&self, other: &Self) -> i32 {
        let unshared = (self.bits ^ other.bits).count_ones() as i32;
        let shared = ((self.anchors + other.anchors) as i32 - unshared) / 2;
        SHARED * shared.min(self.anchors.min(other.anchors) as i32) - UNSHARED * unshared
    }
}

/// The best partner so far for one of our nodes.
#[derive(Clone, Copy)]
struct Choice {
    partner: u32,
    /// The part of the score that later matches do not change.
    likeness: i32,
    /// Where it waits in the queue. Its other entries there are stale.
    priority: usize,
}

/// Scratch space, which one thread uses for many pairs of graphs.
#[derive(Default)]
pub struct Growth {
    ours: Vec<Node>,
    theirs: Vec<Node>,
    choices: Vec<Choice>,
    /// For each of our nodes, its last two matched neighbours' partners, with their arcs' views.
    guides: Vec<[(u32, u64); 2]>,
    queue: Vec<Vec<u32>>,
    /// A bit for each priority at which nodes wait.
    waiting: u64,
    matched: usize,
    /// Which of several equally good partners is chosen.
    last_wins: bool,
    /// The unmatched neighbours of a pair, with their views.
    our_free: Vec<(u64, u32)>,
    their_free: Vec<(u64, u32)>,
}

impl Growth {
    /// The partner of each of our nodes, unless more than `limit` edges turn out to differ.
    /// The first seed is taken on trust, and the rest compete with the neighbours of matched nodes.
    pub fn grow(
        &mut self,
        pair: [&Coloured; 2],
        seeds: &[Seed],
        last_wins: bool,
        limit: usize,
        job: &Job,
    ) -> Result<Option<Vec<u32>>> {
        self.reset(pair);
        self.last_wins = last_wins;
        let is_complete = with_simd!(_simd => self.match_all(pair, seeds, limit, job))?;
        Ok(is_complete.then(|| self.ours.iter().map(|node| node.partner).collect()))
    }

    fn reset(&mut self, pair: [&Coloured; 2]) {
        for (nodes, graph) in [&mut self.ours, &mut self.theirs].into_iter().zip(pair) {
            nodes.clear();
            nodes.extend((0..graph.colours.len()).map(|node| Node {
                partner: NONE,
                degree: graph.arcs(node).len() as u32,
                anchors: 0,
                bits: 0,
            }));
        }
        let open = Choice {
            partner: NONE,
            likeness: 0,
            priority: PRIORITIES,
        };
        self.choices.clear();
        self.choices.resize(self.ours.len(), open);
        self.guides.clear();
        self.guides.resize(self.ours.len(), [(NONE, 0); 2]);
        self.queue.resize(PRIORITIES, Vec::new());
        while self.waiting != 0 {
            self.queue[self.waiting.trailing_zeros() as usize].clear();
            self.waiting &= self.waiting - 1;
        }
        self.matched = 0;
    }

    #[inline(always)]
    fn match_all(
        &mut self,
        pair: [&Coloured; 2],
        seeds: &[Seed],
        limit: usize,
        job: &Job,
    ) -> Result<bool> {
        for seed in seeds.iter().rev() {
            self.choose(seed.ours, seed.theirs, seed.likeness - UNANCHORED);
        }
        if let Some(first) = seeds.first() {
            self.accept(pair, first.ours, first.theirs);
        }
        let (mut left_over, mut differing) = (None, 0);
        while self.matched < self.ours.len().min(self.theirs.len()) {
            job.check()?;
            let (a, b) = match self.surest(pair[1]) {
                Some(next) => next,
                None => {
                    let lists = left_over.get_or_insert_with(|| self.unmatched(pair));
                    self.likest_left_over(pair, lists)
                }
            };
            differing +=
                (self.ours[a as usize].bits ^ self.theirs[b as usize].bits).count_ones() as usize;
            if differing > limit {
                return Ok(false);
            }
            self.accept(pair, a, b);
        }
        Ok(true)
    }

    #[inline(always)]
    fn surest(&mut self, theirs: &Coloured) -> Option<(u32, u32)> {
        while self.waiting != 0 {
            let priority = self.waiting.ilog2() as usize;
            let Some(a) = self.queue[priority].pop() else {
                self.waiting ^= 1 << priority;
                continue;
            };
            let choice = self.choices[a as usize];
            if choice.priority != priority || self.ours[a as usize].partner != NONE {
                continue;
            }
            if self
                .score(a)
                .is_some_and(|now| priority_of(now) >= priority)
            {
                return Some((a, choice.partner));
            }
            self.choices[a as usize].priority = PRIORITIES;
            self.choose(a, choice.partner, choice.likeness);
            let most = most_candidates(self.ours[a as usize].degree);
            for (guide, view) in self.guides[a as usize] {
                if guide != NONE && self.theirs[guide as usize].degree as usize <= most {
                    list_free(theirs, guide, &self.theirs, &mut self.their_free);
                    self.offer(a, view, 0, self.their_free.len());
                }
            }
        }
        None
    }

    #[inline(always)]
    fn accept(&mut self, [ours, theirs]: [&Coloured; 2], a: u32, b: u32) {
        let bit = 1 << (self.matched % 64);
        self.matched += 1;
        self.ours[a as usize].partner = b;
        self.theirs[b as usize].partner = a;
        for (graph, nodes, node) in [(ours, &mut self.ours, a), (theirs, &mut self.theirs, b)] {
            for &far in &graph.ends()[graph.arcs(node as usize)] {
                nodes[far as usize].anchors += 1;
                nodes[far as usize].bits ^= bit;
            }
        }
        list_free(ours, a, &self.ours, &mut self.our_free);
        list_free(theirs, b, &self.theirs, &mut self.their_free);
        let count = self.their_free.len();
        if count > WINDOW {
            self.our_free.sort_unstable();
            self.their_free.sort_unstable();
        }
        let mut cursor = 0;
        for index in 0..self.our_free.len() {
            let (view, next) = self.our_free[index];
            let Node {
                degree, anchors, ..
            } = self.ours[next as usize];
            let guides = &mut self.guides[next as usize];
            *guides = [(b, view), guides[0]];
            if count > most_candidates(degree) {
                // At a hub, the two sorted lists are walked side by side.
                while cursor + 1 < count && self.their_free[cursor].0 < view {
                    cursor += 1;
                }
                self.offer(next, view, cursor, count.min(cursor + 4));
                if cursor + 1 < count && self.their_free[cursor].0 == view {
                    cursor += 1;
                }
            } else if anchors < 4 || anchors.is_power_of_two() {
                self.offer(next, view, 0, count);
            }
        }
    }

    /// Lets `a` choose between its present choice and `their_free[first..end]`.
    #[inline(always)]
    fn offer(&mut self, a: u32, view: u64, first: usize, end: usize) {
        let node = self.ours[a as usize];
        let (mut best, mut second) = (i32::MIN, i32::MIN);
        let (mut partner, bias) = (NONE, i32::from(self.last_wins));
        for &(other_view, b) in &self.their_free[first..end] {
            let score =
                node.agreement(&self.theirs[b as usize]) + COLOUR * equal_bytes(view, other_view);
            second = second.max(score.min(best));
            partner = std::hint::select_unpredictable(score + bias > best, b, partner);
            best = best.max(score);
        }
        if partner == NONE {
            return;
        }
        let score = best - (DOUBT - best.saturating_sub(second)).max(0);
        let choice = self.choices[a as usize];
        match self.score(a) {
            Some(present) if present >= score => self.choose(a, choice.partner, choice.likeness),
            _ => self.choose(
                a,
                partner,
                score - node.agreement(&self.theirs[partner as usize]),
            ),
        }
    }

    /// The score of what `a` has chosen, unless that is taken.
    #[inline(always)]
    fn score(&self, a: u32) -> Option<i32> {
        let choice = &self.choices[a as usize];
        let other = self.theirs.get(choice.partner as usize)?;
        (other.partner == NONE).then(|| choice.likeness + self.ours[a as usize].agreement(other))
    }

    #[inline(always)]
    fn choose(&mut self, a: u32, partner: u32, likeness: i32) {
        let choice = &mut self.choices[a as usize];
        (choice.partner, choice.likeness) = (partner, likeness);
        let Some(priority) = self.score(a).map(priority_of) else {
            return;
        };
        if std::mem::replace(&mut self.choices[a as usize].priority, priority) != priority {
            self.queue[priority].push(a);
            self.waiting |= 1 << priority;
        }
    }

    /// Both graphs' unmatched nodes, by rising degree, with like nodes together.
    fn unmatched(&self, [ours, theirs]: [&Coloured; 2]) -> [Vec<u32>; 2] {
        [(ours, &self.ours), (theirs, &self.theirs)].map(|(graph, nodes)| {
            let mut keys = Vec::with_capacity(nodes.len() - self.matched);
            for (index, (node, colours)) in (0u32..).zip(std::iter::zip(nodes, &graph.colours)) {
                if node.partner == NONE {
                    let append = |key: u128, colour: &u32| key << 10 | u128::from(colour >> 22);
                    let key = colours.iter().fold(node.degree.into(), append);
                    keys.push(key << 32 | u128::from(index));
                }
            }
            keys.sort_unstable();
            keys.into_iter().map(|key| key as u32).collect()
        })
    }

    /// Where growth has stopped: our last unmatched node, and the best of their last few.
    #[inline(always)]
    fn likest_left_over(&self, pair: [&Coloured; 2], lists: &mut [Vec<u32>; 2]) -> (u32, u32) {
        let [our_list, their_list] = lists;
        let mut our_nodes = std::iter::from_fn(|| our_list.pop());
        let a = our_nodes.find(|&a| self.ours[a as usize].partner == NONE);
        let a = a.expect("some node is unmatched");
        let (mut window, mut count) = ([NONE; WINDOW], 0);
        while count < WINDOW {
            let Some(b) = their_list.pop() else { break };
            window[count] = b;
            count += usize::from(self.theirs[b as usize].partner == NONE);
        }
        their_list.extend(window[..count].iter().rev());
        let mut best = (i32::MIN, NONE);
        for &b in &window[..count] {
            let agreement = self.ours[a as usize].agreement(&self.theirs[b as usize]);
            let score = agreement + likeness(pair[0], a, pair[1], b);
            best = std::hint::select_unpredictable(score > best.0, (score, b), best);
        }
        (a, best.1)
    }
}

/// The longest list that a node reads whole, so that the work stays in step with the edges.
#[inline(always)]
fn most_candidates(degree: u32) -> usize {
    WINDOW + 8 * degree as usize
}

#[inline(always)]
fn priority_of(score: i32) -> usize {
    (score - LOWEST).clamp(0, PRIORITIES as i32 - 1) as usize
}

#[inline(always)]
fn equal_bytes(a: u64, b: u64) -> i32 {
    const LOW: u64 = u64::MAX / 255 * 127;
    (!((((a ^ b) & LOW) + LOW) | (a ^ b) | LOW)).count_ones() as i32
}

#[inline(always)]
fn list_free(graph: &Coloured, node: u32, nodes: &[Node], free: &mut Vec<(u64, u32)>) {
    let arcs = graph.arcs(node as usize);
    free.resize(arcs.len(), (0, 0));
    let mut count = 0;
    for (&view, &far) in std::iter::zip(&graph.views[arcs.clone()], &graph.ends()[arcs]) {
        free[count] = (view, far);
        count += usize::from(nodes[far as usize].partner == NONE);
    }
    free.truncate(count);
}
