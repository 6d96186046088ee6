//! Scores from the events that precede each query. There are no batches.

use crate::error::Result;
use crate::links::pairs::{Pairs, Space};
use crate::links::sort::{self, bit_length};
use crate::random::mix;
use crate::runtime::Job;
use crate::work;

/// Pairs to score, in rows of equal length.
#[derive(Clone, Copy)]
pub struct Queries<'a> {
    pub pairs: Pairs<'a>,
    /// The number of events that each row may see. It never falls.
    pub seen: &'a [i64],
}

impl Queries<'_> {
    /// The number of pairs in a row.
    fn each(self) -> usize {
        (self.pairs.count() / self.seen.len().max(1)).max(1)
    }
}

/// EdgeBank: 1 for a pair that occurs among the events that its row sees, from `since[row]` on.
///
/// Events and queries are sorted together by a hash of their pair, and then by position. So they
/// meet without a look-up for each, which would miss the cache.
pub fn edgebank(
    job: &Job,
    space: Space,
    events: Pairs,
    queries: Queries,
    since: &[i64],
) -> Result<Vec<f64>> {
    let (known, each) = (events.count(), queries.each());
    let total = known + queries.pairs.count();
    let pair_of = |item: usize| {
        let (source, target) = match item.checked_sub(known) {
            None => events.get(item),
            Some(query) => queries.pairs.get(query),
        };
        space.key(source, target)
    };
    let bits = bit_length(total as u64);
    let item = |key: &u64| (key & ((1 << bits) - 1)) as usize;
    let hashed = sort::each(|item| mix(0, pair_of(item)) << bits | item as u64);
    let keys = sort::sorted(job, total, hashed, |key| key)?;

    let mut out = work::zeroed(queries.pairs.count())?;
    for run in keys.chunk_by(|a, b| a >> bits == b >> bits) {
        if item(&run[0]) >= known || item(&run[run.len() - 1]) < known {
            continue;
        }
        let (occurred, asked) = run.split_at(run.partition_point(|key| item(key) < known));
        for query in asked.iter().map(item) {
            job.check()?;
            let row = (query - known) / each;
            let seen = occurred.partition_point(|key| item(key) < queries.seen[row] as usize);
            let latest_first = occurred[..seen].iter().rev().map(item);
            // Two pairs may share a hash.
            let has_occurred = latest_first
                .take_while(|&event| event >= since[row] as usize)
                .any(|event| pair_of(event) == pair_of(query));
            out[query - known] = f64::from(has_occurred);
        }
    }
    Ok(out)
}

/// For the node in the column `side` of each pair, the sum of 2^-age over the events that it took
/// part in, or 1 if it is new. `clock` has each event's time and `now` each row's, in half-lives.
pub fn popularity(
    job: &Job,
    space: Space,
    events: Pairs,
    clock: &[f64],
    queries: Queries,
    now: &[f64],
    side: usize,
) -> Result<Vec<f64>> {
    let nodes =
        |(source, target): (u64, u64)| [source as usize, (space.target_offset() + target) as usize];
    // A sum and the time at which it held. The first event is at the time 0.
    let at = |[sum, then]: [f64; 2], time: f64| sum * (then - time).min(0.0).exp2();
    let mut sums: Vec<[f64; 2]> = work::zeroed(space.nodes())?;
    let mut out = work::zeroed(queries.pairs.count())?;
    let (each, mut replayed) = (queries.each(), 0);
    for (row, scores) in out.chunks_mut(each).enumerate() {
        let seen = queries.seen[row] as usize;
        for (event, &time) in (replayed..seen).zip(&clock[replayed..]) {
            job.check()?;
            for node in nodes(events.get(event)) {
                sums[node] = [at(sums[node], time) + 1.0, time];
            }
        }
        replayed = seen;
        for (pair, score) in (row * each..).zip(scores) {
            let sum = sums[nodes(queries.pairs.get(pair))[side]];
            *score = if sum[0] == 0.0 {
                1.0
            } else {
                at(sum, now[row])
            };
        }
    }
    Ok(out)
}
