//! Where each held-out answer stands among its rivals, and the head of each query's list.

use super::best::{self, Best, GROUP, Lots};
use super::queries::{HELD_OUT, LATER, Queries, Query};
use super::{Model, Real, Task};
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::{with_simd, work};

/// With more answers than this, a search for each score beats a pass for each answer.
const FEW_ANSWERS: usize = 64;
/// The scores that all those passes cover at once. They stay in the first cache.
const PASS: usize = 4096;

/// A rival is a target that is no known answer.
pub struct Places {
    /// The length of the lists, at least 1.
    pub depth: usize,
    /// Whether an answer that is below `depth` rivals may be said to be below just so many.
    pub only_top: bool,
}

pub struct Row {
    held_out: Vec<(u32, f64)>,
    later: Vec<(u32, f64)>,
    /// The distinct scores of the held-out answers, falling.
    cuts: Vec<f64>,
    /// The rivals between cut `i` and the one before at `2i`, and those equal to it at `2i + 1`.
    bins: Vec<i64>,
    lots: Lots,
    best: Best,
}

/// The results of [`Places`].
pub struct Standings {
    /// For each held-out answer, by query and then by target: how many rivals, held-out answers
    /// and later answers are above it and level with it. It is level with itself.
    pub places: Vec<[i64; 6]>,
    /// `depth` targets for each query, filled up with -1, and their scores.
    pub lists: Vec<i32>,
    pub scores: Vec<f64>,
}

impl Task for Places {
    type Row = Row;

    fn start(&self, query: Query, scores_of: impl Fn(&[u32]) -> Vec<f64>) -> Row {
        let held_out = query.scored(HELD_OUT, &scores_of);
        let mut cuts = falling_scores(&held_out);
        cuts.dedup();
        Row {
            held_out,
            later: query.scored(LATER, &scores_of),
            bins: vec![0; 2 * cuts.len() + 1],
            cuts,
            lots: Lots::new(query),
            best: Best::new(self.depth, f64::NEG_INFINITY),
        }
    }

    fn take<T: Real>(&self, query: Query, row: &mut Row, first: usize, scores: &[T]) {
        with_simd!(_simd => {
            if first == 0 {
                row.best.survey(query, first, scores);
            }
            if !self.only_top {
                let known = query.known_among(first, scores.len());
                row.count(row.cuts.len(), first, scores, known);
            }
            for (index, group) in scores.chunks(GROUP).enumerate() {
                if row.best.is_reached(group) {
                    let first = first + index * GROUP;
                    let known = query.known_among(first, group.len());
                    if self.only_top {
                        row.count(row.cuts_in_reach(), first, group, known);
                    }
                    row.best.offer_group(query, row.lots, first, group, known);
                }
            }
        })
    }

    fn take_sparse(&self, query: Query, row: &mut Row, positive: &[(u32, f64)], all: &[f64]) {
        let rivals = Vec::from_iter(positive.iter().filter(|entry| !query.knows(entry.0)));
        let bin = row.bin(0.0);
        row.bins[bin] += (all.len() - query.known().len() - rivals.len()) as i64;
        row.take_rivals(rivals.iter().map(|&&entry| entry));
        if rivals.len() < self.depth {
            row.best
                .offer_zeros(query, row.lots, 0, all, positive.len());
        }
    }
}

impl Places {
    pub fn run<T: Real>(
        &self,
        job: &Job,
        model: &Model<T>,
        queries: &Queries,
    ) -> Result<Standings> {
        // A row is moved from list to list.
        memory::check(queries.count() * (3 * size_of::<Row>() + 48 * self.depth))?;
        let rows = match model {
            #[cfg(target_arch = "x86_64")]
            Model::Vectors(vectors) => super::screen::run(job, vectors, queries, self)?,
            _ => model.run(job, queries, self)?,
        };
        self.standings(job, rows)
    }

    fn standings(&self, job: &Job, mut rows: Vec<Row>) -> Result<Standings> {
        const ROWS: usize = 256;
        let mut lists = work::zeroed(rows.len() * self.depth)?;
        let mut scores = work::zeroed(lists.len())?;
        let size = ROWS * self.depth;
        let outputs = lists.chunks_mut(size).zip(scores.chunks_mut(size));
        let blocks = rows.chunks_mut(ROWS).zip(outputs);
        let places = work::map(job, blocks, |_, (rows, (lists, scores))| {
            let mut places = Vec::new();
            lists.fill(-1);
            for (row, start) in rows.iter_mut().zip((0..).step_by(self.depth)) {
                self.place(row, &mut places);
                let answers = row.held_out.iter().chain(&row.later);
                let answers = answers.map(|&(target, score)| row.lots.entry(target, score));
                let rivals = row.best.take_entries();
                for (at, entry) in (start..).zip(best::falling(rivals.chain(answers), self.depth)) {
                    (lists[at], scores[at]) = (entry.target as i32, entry.score);
                }
            }
            Ok(places)
        })?;
        Ok(Standings {
            places: work::concat(job, &places)?,
            lists,
            scores,
        })
    }

    fn place(&self, row: &mut Row, places: &mut Vec<[i64; 6]>) {
        row.best.settle();
        for bin in 1..row.bins.len() {
            row.bins[bin] += row.bins[bin - 1];
        }
        let (held_out, later) = (falling_scores(&row.held_out), falling_scores(&row.later));
        for &(_, score) in &row.held_out {
            let among = |others: &[f64]| {
                let above = others.partition_point(|&other| other > score);
                let reaching = others.partition_point(|&other| other >= score);
                [above as i64, (reaching - above) as i64]
            };
            let bin = row.bin(score);
            let mut rivals = [row.bins[bin - 1], row.bins[bin] - row.bins[bin - 1]];
            if self.only_top && score < row.best.floor {
                rivals = [self.depth as i64, 0];
            }
            places.push(bytemuck::cast([rivals, among(&held_out), among(&later)]));
        }
    }
}

impl Row {
    #[inline(always)]
    fn bin(&self, score: f64) -> usize {
        let above = self.cuts.partition_point(|&cut| cut > score);
        2 * above + usize::from(self.cuts.get(above) == Some(&score))
    }

    /// Takes rivals in any order, among which must be all that reach the head of the list.
    pub(super) fn take_rivals(&mut self, rivals: impl Iterator<Item = (u32, f64)>) {
        for (target, score) in rivals {
            let bin = self.bin(score);
            self.bins[bin] += 1;
            if score >= self.best.floor {
                self.best.offer(self.lots.entry(target, score));
            }
        }
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn cuts(&self) -> &[f64] {
        &self.cuts
    }

    /// Replaces the counts with how many rivals are above each cut, and how many level with it.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn set_counts(&mut self, counts: impl Iterator<Item = (i64, i64)>) {
        let mut counted = 0;
        for (bins, (above, level)) in self.bins.chunks_exact_mut(2).zip(counts) {
            bins.copy_from_slice(&[above - counted, level]);
            counted = above + level;
        }
    }

    #[inline(always)]
    fn cuts_in_reach(&self) -> usize {
        self.cuts.partition_point(|&cut| cut >= self.best.floor)
    }

    /// Counts the rivals down to the first so many `cuts`. Lower bins are left meaningless.
    #[inline(always)]
    fn count<T: Real>(&mut self, cuts: usize, first: usize, scores: &[T], known: &[u32]) {
        if cuts > FEW_ANSWERS {
            for &score in scores {
                let bin = self.bin(score.into());
                self.bins[bin] += 1;
            }
        } else {
            for scores in scores.chunks(PASS) {
                let mut counted = 0;
                for (&cut, bins) in self.cuts[..cuts].iter().zip(self.bins.chunks_exact_mut(2)) {
                    let (cut, mut above, mut reaching) = (T::narrowed(cut), 0, 0);
                    for &score in scores {
                        above += u32::from(score > cut);
                        reaching += u32::from(score >= cut);
                    }
                    bins[0] += i64::from(above - counted);
                    bins[1] += i64::from(reaching - above);
                    counted = reaching;
                }
            }
        }
        for &target in known {
            let bin = self.bin(scores[target as usize - first].into());
            self.bins[bin] -= 1;
        }
    }
}

fn falling_scores(answers: &[(u32, f64)]) -> Vec<f64> {
    let mut scores = Vec::from_iter(answers.iter().map(|&(_, score)| score));
    scores.sort_unstable_by(|a, b| b.total_cmp(a));
    scores
}
