//! A screen for dot products and Manhattan distances, which also finds ranks far down a list.
//!
//! Sums over vectors rounded to 16 bits run twice as fast. They are so close that only a few rivals
//! in a thousand can't be told from a held-out answer.

mod rounding;
mod sums;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Range, RangeInclusive};

use self::rounding::{Rounded, Targets};
use self::sums::{GROUP, PANEL, Words, fill};
use crate::error::Result;
use crate::links::candidates::Real;
use crate::links::candidates::answers::{Places, Row};
use crate::links::candidates::queries::{Queries, Query};
use crate::links::candidates::vectors::{Form, Vectors};
use crate::runtime::Job;
use crate::simd::{Arch, arch, compiled_for};
use crate::work;

/// The queries in one piece of work.
const BLOCK: usize = 96;
/// The targets that a block meets at once, which stay in the second cache.
const TILE_BYTES: usize = 200 << 10;
/// Stands for the sum of a target that is no rival. It is below every bound.
const NO_RIVAL: i32 = i32::MIN;
/// Scoring a pair alone takes as long as this many take in the plain loop.
const LONE_COST: usize = 32;

/// The row of each query that it settles, if the screen pays.
pub fn run<T: Real>(
    job: &Job,
    vectors: &Vectors<T>,
    queries: &Queries,
    task: &Places,
) -> Result<Option<Vec<Option<Row>>>> {
    let pays = matches!(vectors.form, Form::Dot | Form::Manhattan)
        && (32..=2048).contains(&vectors.dimensions)
        && vectors.target_count() >= 1024.max(256 * task.depth)
        && queries.count() >= 128;
    if !pays {
        return Ok(None);
    }
    let Some(targets) = Targets::new(job, vectors)? else {
        return Ok(None);
    };
    let screen = Screen {
        job,
        vectors,
        queries,
        task,
        targets,
    };
    let blocks = work::ranges(queries.count(), BLOCK);
    let blocks = work::map(job, blocks, |_, block| match arch() {
        Arch::V4(simd) => screen.block(simd, block),
        Arch::V3(simd) => screen.block(simd, block),
        _ => unreachable!("the screen does not pay"),
    })?;
    Ok(Some(Vec::from_iter(blocks.into_iter().flatten())))
}

/// The rivals of one held-out score: so many are surely above it, and some may be.
struct Cut {
    doubtful_sums: RangeInclusive<i32>,
    above: usize,
    doubtful: Vec<u32>,
}

/// One query on its way through the tiles.
struct Passage<'a> {
    query: Query<'a>,
    row: Row,
    rounded: Rounded,
    cuts: Vec<Cut>,
    /// The highest sums so far, and the lowest that may yet be of one of the best scores.
    best: BinaryHeap<Reverse<i32>>,
    bar: i32,
    shortlist: Vec<(u32, i32)>,
    /// Under wide ties the plain loop is quicker.
    gave_up: bool,
}

impl Passage<'_> {
    #[inline(always)]
    fn take(&mut self, first: usize, sums: &mut [i32], depth: usize) {
        for &target in self.query.known_among(first, sums.len()) {
            sums[target as usize - first] = NO_RIVAL;
        }
        let mut lone = 0;
        for cut in &mut self.cuts {
            let (low, high) = cut.doubtful_sums.clone().into_inner();
            let (mut above, mut reaching) = (0, 0);
            for &sum in &*sums {
                above += u32::from(sum > high);
                reaching += u32::from(sum >= low);
            }
            cut.above += above as usize;
            if reaching > above {
                find(sums, first, low..=high, |target| cut.doubtful.push(target));
            }
            lone += cut.doubtful.len();
        }
        let margin = (2.0 * self.rounded.doubt).ceil() as i32;
        find(sums, first, self.bar..=i32::MAX, |target| {
            let sum = sums[target as usize - first];
            if sum < self.bar {
                return;
            }
            self.shortlist.push((target, sum));
            if let Some(mut least) = self.best.peek_mut().filter(|least| sum > least.0) {
                least.0 = sum;
            }
            let least = self.best.peek().map_or(NO_RIVAL, |least| least.0);
            self.bar = least.saturating_sub(margin).max(NO_RIVAL + 1);
        });
        // In a random order, a list takes in about its length for each doubling of the targets.
        let seen = first + sums.len();
        lone += self.shortlist.len().saturating_sub(16 * depth);
        self.gave_up = lone > 32 + seen / LONE_COST;
    }

    fn finish<T: Real>(mut self, vectors: &Vectors<T>) -> Row {
        let left = self.shortlist.iter().filter(|entry| entry.1 >= self.bar);
        let targets = Vec::from_iter(left.map(|entry| entry.0));
        let scores = vectors.scores(self.query.index, &targets);
        self.row.take_rivals(targets.into_iter().zip(scores));
        let counts = self.cuts.iter().zip(self.row.cuts()).map(|(cut, &held)| {
            let scores = vectors.scores(self.query.index, &cut.doubtful);
            let above = scores.iter().filter(|&&score| score > held).count();
            let level = scores.iter().filter(|&&score| score == held).count();
            ((cut.above + above) as i64, level as i64)
        });
        let counts = Vec::from_iter(counts);
        self.row.set_counts(counts.into_iter());
        self.row
    }
}

/// Visits the targets from `first` on whose sums are `wanted`, which few are.
#[inline(always)]
fn find(sums: &[i32], first: usize, wanted: RangeInclusive<i32>, mut visit: impl FnMut(u32)) {
    let (low, high) = wanted.into_inner();
    let is_wanted = |sum: i32| (low <= sum) & (sum <= high);
    for (index, panel) in sums.as_chunks::<PANEL>().0.iter().enumerate() {
        if panel.iter().fold(false, |any, &sum| any | is_wanted(sum)) {
            let mut bits = 0u32;
            for (lane, &sum) in panel.iter().enumerate() {
                bits |= u32::from(is_wanted(sum)) << lane;
            }
            while bits != 0 {
                visit((first + index * PANEL) as u32 + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
    }
}

struct Screen<'a, T> {
    job: &'a Job,
    vectors: &'a Vectors<'a, T>,
    queries: &'a Queries<'a>,
    task: &'a Places,
    targets: Targets,
}

impl<'a, T: Real> Screen<'a, T> {
    #[inline(always)]
    fn passage(&self, index: usize) -> Passage<'a> {
        let (query, [vector, _]) = (self.queries.get(index), self.vectors.query(index));
        let row = self.vectors.start(self.task, query);
        let rounded = self.targets.round_query(self.vectors.form, vector);
        let cut = |score: &f64| {
            let middle = rounded.scale * score + rounded.offset;
            let low = (middle - rounded.doubt).floor() as i32;
            Cut {
                doubtful_sums: low.max(NO_RIVAL + 1)..=(middle + rounded.doubt).ceil() as i32,
                above: 0,
                doubtful: Vec::new(),
            }
        };
        let held = if self.task.only_top { &[] } else { row.cuts() };
        Passage {
            query,
            // With so many answers, the passes over the sums cost more than the sums do.
            gave_up: held.len() > 64,
            cuts: held.iter().take(64).map(cut).collect(),
            row,
            rounded,
            best: vec![Reverse(NO_RIVAL); self.task.depth].into(),
            bar: NO_RIVAL + 1,
            shortlist: Vec::new(),
        }
    }

    /// The row of each query, unless it is left to the plain loop.
    fn block<S: Words>(&self, simd: S, block: Range<usize>) -> Result<Vec<Option<Row>>> {
        let mut passages = Vec::with_capacity(block.len());
        compiled_for(
            simd,
            #[inline(always)]
            || {
                for index in block {
                    passages.push(self.passage(index));
                }
                self.pass(simd, &mut passages)
            },
        )?;
        let row = |passage: Passage| (!passage.gave_up).then(|| passage.finish(self.vectors));
        let rows = Vec::from_iter(passages.into_iter().map(row));
        self.job.advance(rows.iter().flatten().count())?;
        Ok(rows)
    }

    #[inline(always)]
    fn pass<S: Words>(&self, simd: S, passages: &mut [Passage]) -> Result<()> {
        let steps = self.vectors.dimensions.div_ceil(2);
        let mut groups = vec![[[0; 2]; GROUP]; passages.len().div_ceil(GROUP) * steps];
        for (slot, passage) in passages.iter().enumerate() {
            for (step, &pair) in passage.rounded.values.iter().enumerate() {
                groups[slot / GROUP * steps + step][slot % GROUP] = pair;
            }
        }
        let panels = (TILE_BYTES / (4 * PANEL * steps)).clamp(1, 32);
        let mut sums = vec![0; GROUP * panels * PANEL];
        let tiles = self.targets.lines.chunks(panels * (steps + 1));
        for (lines, first) in tiles.zip((0..).step_by(panels * PANEL)) {
            self.job.check()?;
            let width = lines.len() / (steps + 1) * PANEL;
            let used = width.min(self.vectors.target_count() - first);
            let sums = &mut sums[..GROUP * width];
            for (passages, group) in passages.chunks_mut(GROUP).zip(groups.chunks(steps)) {
                if passages.iter().all(|passage| passage.gave_up) {
                    continue;
                }
                match self.vectors.form {
                    Form::Dot => fill::<S, false>(simd, group, lines, sums),
                    _ => fill::<S, true>(simd, group, lines, sums),
                }
                for (passage, sums) in passages.iter_mut().zip(sums.chunks_mut(width)) {
                    if !passage.gave_up {
                        sums[used..].fill(NO_RIVAL);
                        passage.take(first, sums, self.task.depth);
                    }
                }
            }
        }
        Ok(())
    }
}
