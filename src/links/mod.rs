//! Link prediction: splits, negatives, heuristics and ranking metrics.
//!
//! A network is a sorted list of distinct keys, each a pair of nodes packed into a `u64` by
//! [`pairs::Space`]. Almost everything is then a sort, a shuffle or a merge of such lists.

pub mod adjacency;
pub mod blend;
mod buckets;
pub mod candidates;
pub mod corruption;
pub mod events;
pub mod exhaustive;
pub mod hardest;
pub mod heuristics;
mod lookup;
pub mod negatives;
pub mod new_targets;
mod overlaps;
pub mod pairs;
pub mod paths;
pub mod placements;
pub mod predictor;
pub mod prune;
pub mod ranking;
pub mod ranks;
pub mod shuffle;
pub mod sort;
mod sums;
pub mod table;
pub mod triples;
pub mod users;
