//! Events: pairs in the order of their times, with repeats.
//!
//! Times may be numbers or dates, so they do not come here. An event's position stands for its
//! time, and callers say which events are simultaneous, or how many precede a query.

pub mod baselines;
pub mod negatives;
mod past;

use super::pairs::{Pairs, Space};
use crate::error::Result;
use crate::runtime::Job;
use crate::work::{self, CHUNK};

/// Whether each node is in one of `pairs`; see [`Space::target_offset`].
pub fn present(job: &Job, space: Space, pairs: Pairs) -> Result<Vec<bool>> {
    let mut present = work::zeroed(space.nodes())?;
    for range in work::ranges(pairs.count(), CHUNK) {
        job.check()?;
        for (source, target) in range.map(|index| pairs.get(index)) {
            present[source as usize] = true;
            present[(space.target_offset() + target) as usize] = true;
        }
    }
    Ok(present)
}
