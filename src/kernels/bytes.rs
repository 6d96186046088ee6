//! Manhattan distances of small counts, against a wide panel of bytes.
//!
//! Σ min(x, y) is at most the row's own sum, so bytes can add it up until that passes 255.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::sparse::{ALL_FEATURES, Entries, Sparse, to_whole_distances};
use super::{Line, Metric, TILE_HEIGHT, TILE_WIDTH};
use crate::simd::Simd;
use crate::with_simd;

/// The tiles that lie side by side in a panel.
pub const TILES: usize = 4;
const WIDTH: usize = TILES * TILE_WIDTH;

pub type Tiles = [[Line<u16>; TILE_HEIGHT]; TILES];

/// The first half of the rows are the low bytes and the second half the high ones, so that sums
/// widen without changing lanes.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bytes([u16; WIDTH / 2]);

#[derive(Default)]
pub struct BytePanel {
    lines: Vec<Bytes>,
    norms: [Line<u16>; TILES],
}

impl BytePanel {
    pub fn suits(sparse: &Sparse<u16>) -> bool {
        let largest = sparse
            .sides
            .iter()
            .flat_map(|side| side.values.iter().copied().max());
        let is_small = largest.max() <= Some(u8::MAX.into());
        is_small && sparse.metric == Metric::Manhattan && sparse.features <= ALL_FEATURES
    }

    pub fn load(&mut self, sparse: &Sparse<u16>, rows: Range<usize>) {
        let side = &sparse.sides[sparse.sides.len() - 1];
        self.norms = Default::default();
        self.lines.clear();
        self.lines.resize(sparse.features, Bytes([0; WIDTH / 2]));
        for (lane, row) in (0..WIDTH).zip(rows) {
            self.norms[lane / TILE_WIDTH].0[lane % TILE_WIDTH] = side.norms[row] as u16;
            let (features, values) = side.row(row);
            let (word, shift) = (lane % (WIDTH / 2), 8 * (lane / (WIDTH / 2)));
            for (&feature, &value) in features.iter().zip(values) {
                self.lines[feature as usize].0[word] |= value << shift;
            }
        }
    }

    /// Measures `rows` in whole units.
    pub fn measure(&self, sparse: &Sparse<u16>, rows: Range<usize>, tiles: &mut Tiles) {
        let side = &sparse.sides[0];
        with_simd!(simd => for (line, row) in (0..TILE_HEIGHT).zip(rows) {
            let halves = self.overlaps(simd, side.row(row));
            for (number, (tile, norms)) in tiles.iter_mut().zip(&self.norms).enumerate() {
                tile[line].0 = halves[number / (TILES / 2)].0.as_chunks().0[number % (TILES / 2)];
                to_whole_distances(simd, side.norms[row], norms, &mut tile[line]);
            }
        });
    }

    /// Σ min(x, y) with each half of the panel's rows.
    #[inline(always)]
    fn overlaps<S: Simd>(&self, simd: S, (features, values): Entries<u16>) -> [Bytes; 2] {
        let [mut low, mut high] = [Bytes([0; WIDTH / 2]); 2];
        let (values, mut entry) = (&values[..features.len()], 0);
        while entry < values.len() {
            let (mut sums, mut room) = (Bytes([0; WIDTH / 2]), u16::from(u8::MAX));
            while entry < values.len() && values[entry] <= room {
                let own = simd.splat_u8s(values[entry] as u8);
                let line = cast_slice(&self.lines[features[entry] as usize].0);
                for (sum, &other) in cast_slice_mut(&mut sums.0).iter_mut().zip(line) {
                    *sum = simd.add_u8s(*sum, simd.min_u8s(own, other));
                }
                room -= values[entry];
                entry += 1;
            }
            for (totals, shift) in [(&mut low, 0), (&mut high, 8)] {
                let (shift, byte) = (simd.splat_u32s(shift), simd.splat_u32s(0x00ff_00ff));
                // No total passes 16 bits, so they can be added in pairs.
                for (total, &sum) in cast_slice_mut(&mut totals.0)
                    .iter_mut()
                    .zip(cast_slice(&sums.0))
                {
                    let sum = simd.and_u32s(simd.wrapping_dyn_shr_u32s(sum, shift), byte);
                    *total = simd.add_u32s(*total, sum);
                }
            }
        }
        [low, high]
    }
}
