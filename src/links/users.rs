//! Which of each user's edges are held out.

use super::shuffle::shuffle;
use crate::error::Result;
use crate::random::stream;
use crate::runtime::Job;
use crate::work;

const USERS_AT_ONCE: usize = 4096;

/// The part of each edge, 0, 1 or 2. Edges come user by user, and `sizes` has each user's number
/// in each part. With `times`, later edges go to later parts; all else falls at random.
pub fn parts<T: PartialOrd + Sync>(
    job: &Job,
    sizes: &[[i64; 3]],
    times: Option<&[T]>,
    seed: u64,
) -> Result<Vec<u8>> {
    let edges_of = |users: &[[i64; 3]]| users.as_flattened().iter().sum::<i64>() as usize;
    let mut out = work::zeroed(edges_of(sizes))?;
    let lengths: Vec<usize> = sizes.chunks(USERS_AT_ONCE).map(edges_of).collect();
    let mut first = 0;
    let mut batches = Vec::with_capacity(lengths.len());
    for (users, out) in sizes
        .chunks(USERS_AT_ONCE)
        .zip(work::cut(&mut out, lengths))
    {
        let edges = first..first + out.len();
        first = edges.end;
        batches.push((users, times.map(|times| &times[edges]), out));
    }
    work::map(job, batches.into_iter(), |batch, (users, times, out)| {
        let mut generator = stream(seed, batch as u64);
        let (mut order, mut start) = (Vec::new(), 0);
        for user in users {
            let [train, val, test] = user.map(|size| size as usize);
            order.clear();
            work::reserve(&mut order, train + val + test)?;
            order.extend(start..start + train + val + test);
            start += order.len();
            shuffle(&mut generator, &mut order);
            if let Some(times) = times {
                order.sort_by(|&a, &b| times[a].partial_cmp(&times[b]).expect("no time is NaN"));
            }
            for (place, &edge) in order[train..].iter().enumerate() {
                out[edge] = if place < val { 1 } else { 2 };
            }
        }
        Ok(())
    })?;
    Ok(out)
}
