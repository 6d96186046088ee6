//! The second stage: from a band to a tridiagonal matrix.
//!
//! Clearing a row makes a bulge further down. Only its first row is cleared in turn, and so on to
//! the end, since the sweeps that follow take the rest.

use super::tile::{Reflection, Row, SIDE, Tile};
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::Simd;
use crate::with_simd;

/// The step from an entry to the one below. A row reaches one tile left and two right.
const STRIDE: usize = 3 * SIDE;
/// The entries from the corner of a diagonal tile to the end of the tile beside it.
const WINDOW: usize = (SIDE - 1) * STRIDE + 2 * SIDE;

/// The upper triangle is kept up to date, and the lower only within the tile at work.
pub struct Band {
    size: usize,
    entries: Vec<f64>,
}

#[inline(always)]
fn diagonal(row: usize) -> usize {
    row * (STRIDE + 1)
}

impl Band {
    pub fn zeros(size: usize) -> Self {
        let entries = vec![0.0; diagonal(size) + WINDOW];
        Self { size, entries }
    }

    /// Sets the diagonal tile at `first`, and the one to its right.
    pub fn set_strip(&mut self, first: usize, tiles: [&Tile; 2]) {
        for (at, tile) in tiles.into_iter().enumerate() {
            for (row, values) in tile.0.iter().enumerate() {
                let start = diagonal(first) + row * STRIDE + at * SIDE;
                self.entries[start..][..SIDE].copy_from_slice(values);
            }
        }
    }

    /// Each row's diagonal entry, and its coupling to the row before.
    pub fn into_tridiagonal(mut self, job: &Job) -> Result<Vec<(f64, f64)>> {
        for row in 0..self.size {
            for column in row + 1..self.size.min(row + SIDE) {
                let (corner, gap) = (diagonal(row), column - row);
                self.entries[corner + gap * STRIDE] = self.entries[corner + gap];
            }
        }
        let (mut rows, mut coupling) = (Vec::with_capacity(self.size), 0.0);
        for row in 0..self.size {
            job.check()?;
            rows.push((self.entries[diagonal(row)], coupling));
            with_simd!(simd => self.sweep(simd, row));
            coupling = self.entries[diagonal(row) + 1];
        }
        Ok(rows)
    }

    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, row: usize) {
        let mut u = clear(simd, &mut self.entries[diagonal(row) + 1..][..SIDE]);
        for first in (row + 1..self.size).step_by(SIDE) {
            let window = &mut self.entries[diagonal(first)..][..WINDOW];
            reflect_diagonal(simd, window, u);
            u = reflect_beside(simd, &mut window[SIDE..], u);
        }
    }
}

/// Reflects `row` onto its first entry, and returns the `u` that does it.
#[inline(always)]
fn clear<S: Simd>(simd: S, row: &mut [f64]) -> Row<S> {
    let (x, axis) = (
        Row::load(simd, row),
        Row::load(simd, &Tile::diagonal(1.0).0[0]),
    );
    let Reflection { norm, scale } = Reflection::new(x.dot(x), row[0]);
    axis.times(-norm).store(row);
    x.add_multiple(norm, axis).times(scale)
}

/// The sum of the rows of a tile, each times its entry of `weights`.
#[inline(always)]
fn combine<S: Simd>(simd: S, tile: &[f64], weights: [f64; SIDE]) -> Row<S> {
    let mut sum = Row::splat(simd, 0.0);
    for (row, weight) in weights.into_iter().enumerate() {
        sum = sum.add_multiple(weight, Row::load(simd, &tile[row * STRIDE..]));
    }
    sum
}

#[inline(always)]
fn reflect_diagonal<S: Simd>(simd: S, tile: &mut [f64], u: Row<S>) {
    // The last row joined this tile since the sweep before.
    for at in 0..SIDE - 1 {
        tile[(SIDE - 1) * STRIDE + at] = tile[at * STRIDE + SIDE - 1];
    }
    let product = combine(simd, tile, u.to_array());
    let w = u.times(0.5 * product.dot(u)).add_multiple(-1.0, product);
    let (own_u, own_w) = (u.to_array(), w.to_array());
    for at in 0..SIDE {
        let row = &mut tile[at * STRIDE..];
        let changed = Row::load(simd, row).add_multiple(own_u[at], w);
        changed.add_multiple(own_w[at], u).store(row);
    }
}

/// Reflects the rows by `u`, and then the columns by the `u` of the next step, which is returned.
#[inline(always)]
fn reflect_beside<S: Simd>(simd: S, tile: &mut [f64], u: Row<S>) -> Row<S> {
    let own = u.to_array();
    let product = combine(simd, tile, own).times(-1.0);
    let first = Row::load(simd, tile).add_multiple(own[0], product);
    first.store(tile);
    let next = clear(simd, tile);
    for (at, &own) in own.iter().enumerate().skip(1) {
        let row = &mut tile[at * STRIDE..];
        let changed = Row::load(simd, row).add_multiple(own, product);
        changed.add_multiple(-changed.dot(next), next).store(row);
    }
    next
}
