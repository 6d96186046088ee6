//! Scores from the events that precede each query. They are replayed one by one, in no batches.

use crate::error::Result;
use crate::links::pairs::{Edges, Pairs, Space};
use crate::runtime::Job;
use crate::work::{self, CHUNK};

/// Pairs to score, in rows of equal length.
#[derive(Clone, Copy)]
pub struct Queries<'a> {
    pub pairs: Pairs<'a>,
    /// The number of events that each row may see. It never falls.
    pub seen: &'a [i64],
}

/// Shows `state` the events in order, and gives each pair the `score(state, row, pair)` of its time.
fn replay<S>(
    job: &Job,
    queries: Queries,
    mut state: S,
    see: impl Fn(&mut S, usize),
    score: impl Fn(&S, usize, usize) -> f64,
) -> Result<Vec<f64>> {
    let mut out = work::zeroed(queries.pairs.count())?;
    let each = (out.len() / queries.seen.len().max(1)).max(1);
    let mut next = 0;
    for (row, (slots, &seen)) in out.chunks_mut(each).zip(queries.seen).enumerate() {
        job.check()?;
        while next < seen as usize {
            if next % CHUNK == 0 {
                job.check()?;
            }
            see(&mut state, next);
            next += 1;
        }
        for (offset, slot) in slots.iter_mut().enumerate() {
            *slot = score(&state, row, row * each + offset);
        }
    }
    Ok(out)
}

/// EdgeBank: 1 for a pair that occurs among the events that its row sees,
/// from the event `since[row]` on. `network` has the pairs of all `events`.
pub fn edgebank(
    job: &Job,
    network: Edges,
    events: Pairs,
    queries: Queries,
    since: &[i64],
) -> Result<Vec<f64>> {
    let occurred = network.locate(job, events)?;
    let asked = network.locate(job, queries.pairs)?;
    // One more than each edge's last event. Pairs that are no edge read the first place.
    let ends: Vec<u32> = work::zeroed(network.keys.len() + 1)?;
    let see = |ends: &mut Vec<u32>, event: usize| {
        if occurred[event] >= 0 {
            ends[occurred[event] as usize + 1] = event as u32 + 1;
        }
    };
    replay(job, queries, ends, see, |ends, row, pair| {
        f64::from(i64::from(ends[(asked[pair] + 1) as usize]) > since[row])
    })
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
    let sums: Vec<[f64; 2]> = work::zeroed(space.nodes())?;
    let see = |sums: &mut Vec<[f64; 2]>, event: usize| {
        for node in nodes(events.get(event)) {
            sums[node] = [at(sums[node], clock[event]) + 1.0, clock[event]];
        }
    };
    replay(job, queries, sums, see, |sums, row, pair| {
        let sum = sums[nodes(queries.pairs.get(pair))[side]];
        if sum[0] == 0.0 {
            1.0
        } else {
            at(sum, now[row])
        }
    })
}
