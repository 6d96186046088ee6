//! The computing core of graphgauge. Only `python` knows about Python.

pub mod classifier;
pub mod datasets;
pub mod descriptors;
pub mod error;
pub mod formats;
pub mod graph;
pub mod kernels;
pub mod links;
pub mod memory;
pub mod mmd;
pub mod molecules;
pub mod perturb;
pub mod random;
pub mod rows;
pub mod runtime;
pub mod simd;
pub mod statistics;
pub mod structure;
pub mod work;

#[cfg(feature = "python")]
mod python;
