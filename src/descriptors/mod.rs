//! Descriptors: each turns a graph into one row of numbers.

pub mod features;
pub mod sparse_spectrum;
