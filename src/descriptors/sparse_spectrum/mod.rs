//! Exact eigenvalue counts of large sparse graphs.
