//! Link prediction: splits, negatives, heuristics and ranking metrics.
