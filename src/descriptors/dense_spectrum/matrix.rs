//! The first stage: from a full matrix to a band, one strip of tiles at a time.
//!
//! The reflections of a strip are `I - Z Uᵀ` together. They change the rest `A` by `U Wᵀ + W Uᵀ`,
//! where `W` comes from `A Z`. That change is made while the next strip's `A Z` is formed, so
//! each strip takes one pass over the matrix.

use super::band::Band;
use super::tile::{Reflection, Row, SIDE, Tile};
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::{Simd, prefetch};
use crate::{with_simd, work};

/// The fewest tiles that are worth a thread's while, and the most parts of one pass.
const PART_TILES: usize = 1000;
const MOST_PARTS: usize = 16;

/// The tiles from the diagonal rightwards, strip by strip. Zeros fill up the last ones.
pub struct Symmetric {
    size: usize,
    tiles: Vec<Tile>,
}

/// What one strip's reflections need for one column of tiles.
#[derive(Clone, Copy)]
struct Column {
    /// `Uᵀ` and `Wᵀ` of the change that is still to be made.
    u: Tile,
    w: Tile,
    z: Tile,
}

impl Symmetric {
    pub fn zeros(size: usize) -> Result<Self> {
        let strips = size.div_ceil(SIDE);
        let tiles = work::zeroed(strips * (strips + 1) / 2)?;
        Ok(Self { size, tiles })
    }

    /// Sets an entry with `row >= column`, and its mirror image.
    #[inline(always)]
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        let (strips, strip) = (self.size.div_ceil(SIDE), column / SIDE);
        let tile = &mut self.tiles[strip * (2 * strips - strip - 1) / 2 + row / SIDE];
        tile.0[column % SIDE][row % SIDE] = value;
        if strip == row / SIDE {
            tile.0[row % SIDE][column % SIDE] = value;
        }
    }

    pub(super) fn into_band(mut self, job: &Job) -> Result<Band> {
        let count = self.size.div_ceil(SIDE);
        let mut strips = work::cut(&mut self.tiles, (1..=count).rev());
        let (u, w, z) = (Tile::ZERO, Tile::ZERO, Tile::ZERO);
        let mut columns = vec![Column { u, w, z }; count];
        let mut band = Band::zeros(self.size);
        for first in 0..count {
            let (strip, rest) = strips[first..].split_first_mut().expect("one is left");
            let columns = &mut columns[first..];
            let corner = with_simd!(simd => reflect_strip(simd, strip, columns));
            band.set_strip(first * SIDE, [&strip[0], &corner]);
            let products = change_and_multiply(rest, &columns[1..], job)?;
            with_simd!(simd => next_change(simd, &strip[1..], &products, &mut columns[1..]));
        }
        Ok(band)
    }
}

/// Leaves `Uᵀ` to the right of the diagonal tile, sets `Z`, and returns what is left in the band.
#[inline(always)]
fn reflect_strip<S: Simd>(simd: S, strip: &mut [Tile], columns: &mut [Column]) -> Tile {
    for (tile, column) in strip.iter_mut().zip(&*columns) {
        change(simd, tile, &columns[0], column);
    }
    let (panel, mut corner, mut triangle) = (&mut strip[1..], Tile::ZERO, Tile::ZERO);
    if panel.is_empty() {
        return corner;
    }
    for row in 0..SIDE {
        corner.0[row][..row].swap_with_slice(&mut panel[0].0[row][..row]);
        let (entry, overlaps) = reflect_row(simd, panel, row);
        corner.0[row][row] = entry;
        // Z = U T, as in Schreiber and Van Loan's compact WY form.
        for above in 0..row {
            let terms = (above..row).map(|at| triangle.0[above][at] * overlaps[at]);
            triangle.0[above][row] = -terms.sum::<f64>();
        }
        triangle.0[row][row] = 1.0;
    }
    for (u, column) in panel.iter().zip(&mut columns[1..]) {
        column.z = Tile::ZERO;
        column.z.add_products::<S, true, 1>(simd, [(u, &triangle)]);
    }
    corner
}

/// Turns `row` into the `u` that clears it past its diagonal, and reflects the rows below.
/// Returns the entry that is left, and the product of `u` with each row.
#[inline(always)]
fn reflect_row<S: Simd>(simd: S, panel: &mut [Tile], row: usize) -> (f64, [f64; SIDE]) {
    let mut sums = [Row::splat(simd, 0.0); SIDE];
    for tile in &*panel {
        let own = Row::load(simd, &tile.0[row]);
        for (sum, other) in sums.iter_mut().zip(&tile.0) {
            *sum = sum.add_product(own, Row::load(simd, other));
        }
    }
    let mut overlaps = [0.0; SIDE];
    for (overlap, sum) in overlaps.iter_mut().zip(sums) {
        *overlap = sum.sum();
    }
    let Reflection { norm, scale } = Reflection::new(overlaps[row], panel[0].0[row][row]);
    for (overlap, other) in overlaps.iter_mut().zip(&panel[0].0) {
        *overlap = (*overlap + norm * other[row]) * scale;
    }
    panel[0].0[row][row] += norm;
    for tile in panel {
        let u = Row::load(simd, &tile.0[row]).times(scale);
        u.store(&mut tile.0[row]);
        for (below, overlap) in tile.0.iter_mut().zip(overlaps).skip(row + 1) {
            Row::load(simd, below)
                .add_multiple(-overlap, u)
                .store(below);
        }
    }
    (-norm, overlaps)
}

#[inline(always)]
fn change<S: Simd>(simd: S, tile: &mut Tile, left: &Column, above: &Column) {
    tile.add_products::<S, true, 2>(simd, [(&left.u, &above.w), (&left.w, &above.u)]);
}

/// Makes the change that is due, and returns `A Z`. The parts depend on the size alone.
fn change_and_multiply(
    strips: &mut [&mut [Tile]],
    columns: &[Column],
    job: &Job,
) -> Result<Vec<Tile>> {
    let count = strips.len();
    let wanted = (count * count / 2 / PART_TILES).clamp(1, MOST_PARTS);
    // A power of two is shared out evenly on most machines.
    let parts = 1 << wanted.ilog2();
    let start = |part: usize| count - (count * count * (parts - part) / parts).isqrt();
    let pieces = work::cut(strips, (0..parts).map(|p| start(p + 1) - start(p)));
    let mut sums = work::map(job, pieces.into_iter(), |part, strips| {
        let columns = &columns[start(part)..];
        let mut sums = vec![Tile::ZERO; columns.len()];
        with_simd!(simd => for (at, strip) in strips.iter_mut().enumerate() {
            pass_strip(simd, strip, &columns[at..], &mut sums[at..]);
        });
        Ok(sums)
    })?;
    let (total, others) = sums.split_first_mut().expect("there is a part");
    with_simd!(_simd => for other in &*others {
        let total: &mut [f64] = bytemuck::cast_slice_mut(&mut total[count - other.len()..]);
        for (total, term) in total.iter_mut().zip(bytemuck::cast_slice::<_, f64>(other)) {
            *total += term;
        }
    });
    Ok(sums.swap_remove(0))
}

#[inline(always)]
fn pass_strip<S: Simd>(simd: S, strip: &mut [Tile], columns: &[Column], sums: &mut [Tile]) {
    let (own, mut own_sum) = (&columns[0], Tile::ZERO);
    for (at, ((tile, column), sum)) in strip.iter_mut().zip(columns).zip(&mut *sums).enumerate() {
        // The processor's own look-ahead loses track of so slow a stream.
        for row in &tile.0 {
            prefetch(row.as_ptr().wrapping_byte_add(3 * size_of::<Tile>()));
        }
        change(simd, tile, own, column);
        // Without this the compiler keeps the tile in registers that it does not have.
        let (tile, own, own_sum) = std::hint::black_box((&*tile, own, &mut own_sum));
        sum.add_products::<S, true, 1>(simd, [(tile, &own.z)]);
        if at > 0 {
            own_sum.add_products::<S, false, 1>(simd, [(tile, &column.z)]);
        }
    }
    sums[0].add_products::<S, true, 1>(simd, [(&Tile::diagonal(1.0), &own_sum)]);
}

/// `Wᵀ = ½ (Zᵀ A Z) Uᵀ - (A Z)ᵀ`
#[inline(always)]
fn next_change<S: Simd>(simd: S, panel: &[Tile], products: &[Tile], columns: &mut [Column]) {
    let (mut inner, minus) = (Tile::ZERO, Tile::diagonal(-1.0));
    for (product, column) in products.iter().zip(&*columns) {
        inner.add_products::<S, true, 1>(simd, [(&column.z, product)]);
    }
    let entries = inner.0.as_flattened_mut();
    entries.iter_mut().for_each(|entry| *entry *= 0.5);
    for ((u, product), column) in panel.iter().zip(products).zip(columns) {
        (column.u, column.w) = (*u, Tile::ZERO);
        let factors = [(&inner, u), (product, &minus)];
        column.w.add_products::<S, true, 2>(simd, factors);
    }
}
