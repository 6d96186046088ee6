//! Distances, kernels and the one tile engine that evaluates them.
//!
//! [`RowPairs`] cuts all pairs of two sets of rows into blocks for the threads, and each block into
//! cache-sized tiles. Matrices, sums, resampling and nearest neighbours are consumers of those tiles.

mod bytes;
mod dense;
mod kernel;
mod layout;
pub mod matrix;
pub mod nearest;
pub mod neighbors;
mod pairs;
mod sparse;
pub mod sums;
mod tile;

pub use kernel::{Kernel, Metric, Rescaling};
pub use pairs::{Block, RowPairs, spans};

/// The columns of a tile: four AVX-512 vectors, so that a panel of 200 features about fills L1.
pub const TILE_WIDTH: usize = 32;
const TILE_HEIGHT: usize = 32;

/// One row of a tile.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Line<T = f64>(pub [T; TILE_WIDTH]);

impl Line {
    /// Up to [`TILE_WIDTH`] values, padded with zeros.
    pub fn of(values: &[f64]) -> Self {
        let mut line = Self::default();
        line.0[..values.len()].copy_from_slice(values);
        line
    }
}
