//! Negatives for each typed edge: the relation and one end are kept, and the other end is replaced.

use rand::seq::index;

use super::lookup;
use super::new_targets::nth_absent;
use super::pairs::{Edges, Space};
use super::shuffle::{below, shuffle};
use crate::error::Result;
use crate::random::{Generator, stream};
use crate::refuse;
use crate::runtime::Job;
use crate::work;

/// A head, a relation and a tail.
pub type Triple = [i64; 3];

/// `each` distinct triples for each positive, none of them barred or the positive itself.
///
/// A key of `barred[0]` pairs `head * relations + relation` with a tail, and `barred[1]` has the
/// ends the other way round. Unless one end is `kept`, 0 or 1, each is kept as often as it can be.
pub fn corrupt(
    job: &Job,
    barred: [Edges; 2],
    positives: &[Triple],
    each: usize,
    kept: Option<usize>,
    seed: u64,
) -> Result<Vec<Triple>> {
    let mut out = work::zeroed(positives.len().saturating_mul(each))?;
    if each == 0 {
        return Ok(out);
    }
    let rows = (work::CHUNK / each).max(1);
    let chunks = out.chunks_mut(rows * each).zip(positives.chunks(rows));
    let shortages = work::map(job, chunks, |chunk, (out, positives)| {
        let mut generator = stream(seed, chunk as u64);
        for (row, &positive) in out.chunks_mut(each).zip(positives) {
            let open = fill(&mut generator, barred, positive, kept, row);
            if open < each {
                return Ok(Some((positive, open)));
            }
        }
        Ok(None)
    })?;
    if let Some((positive, open)) = shortages.into_iter().flatten().next() {
        refuse!(
            "the positive {positive:?} needs {each} negatives, but only {open} exist for it; ask \
             for fewer"
        );
    }
    Ok(out)
}

/// Fills `row` if the positive has enough negatives, and returns how many it found.
fn fill(
    generator: &mut Generator,
    barred: [Edges; 2],
    positive: Triple,
    kept: Option<usize>,
    row: &mut [Triple],
) -> usize {
    let each = row.len();
    let answers = [0, 1]
        .map(|end| (kept != Some(1 - end)).then(|| WrongAnswers::new(barred[end], positive, end)));
    let open = [0, 1].map(|end| answers[end].as_ref().map_or(0, WrongAnswers::count));
    if open[0] + open[1] < each {
        return open[0] + open[1];
    }
    // A coin gives out an odd one, and what one end cannot give is asked of the other.
    let half = (each + below(generator, 2) as usize) / 2;
    let (first, second) = row.split_at_mut(half.max(each.saturating_sub(open[1])).min(open[0]));
    for (end, slots) in [first, second].into_iter().enumerate() {
        let Some(answers) = &answers[end] else {
            continue;
        };
        let ranks = index::sample(generator, open[end], slots.len());
        for (slot, rank) in slots.iter_mut().zip(ranks) {
            *slot = positive;
            slot[2 - 2 * end] = answers.nth(rank as u64) as i64;
        }
    }
    shuffle(generator, row);
    each
}

/// The nodes that make a negative with a positive's relation and one of its ends.
struct WrongAnswers<'a> {
    space: Space,
    barred: &'a [u64],
    /// The rank of the positive's own answer among those that are not barred, if it is one.
    own_rank: Option<u64>,
}

impl<'a> WrongAnswers<'a> {
    fn new(edges: Edges<'a>, positive: Triple, kept: usize) -> Self {
        let Edges { space, keys } = edges;
        let relations = space.sources / space.targets;
        let query = positive[2 * kept] as u64 * relations + positive[1] as u64;
        let own = positive[2 - 2 * kept] as u64;
        let start = keys.partition_point(|&key| space.ends(key).0 < query);
        let end = lookup::gallop(keys, start, |key| space.ends(key).0 == query);
        let barred = &keys[start..end];
        let barred_below = barred.binary_search(&space.key(query, own)).err();
        Self {
            space,
            barred,
            own_rank: barred_below.map(|count| own - count as u64),
        }
    }

    fn count(&self) -> usize {
        self.space.targets as usize - self.barred.len() - usize::from(self.own_rank.is_some())
    }

    fn nth(&self, rank: u64) -> u64 {
        let skip = self.own_rank.is_some_and(|own| rank >= own);
        nth_absent(self.space, self.barred, rank + u64::from(skip))
    }
}
