//! Descriptors: each turns a graph into one row of numbers.

pub mod degree;
pub mod features;
pub mod histogram;
pub mod motifs;
pub mod sparse_spectrum;
pub mod spectrum;
