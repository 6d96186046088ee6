//! Histograms of each node's response to a bank of spectral filters
//! (Hammond, Vandergheynst and Gribonval, 2011; as used by SPECTRE).

use std::sync::LazyLock;

use faer::MatRef;

use super::eigenvectors::BLOCK;
use super::pieces::Piece;
use super::tally::Tally;
use crate::descriptors::histogram::Bins;
use crate::simd::{Simd, Vector};

pub const FILTERS: usize = 12;
const BINS: usize = 100;
pub const WIDTH: usize = FILTERS * BINS;
/// The largest value of the band filter, 1 + 2 / (3√3).
const PEAK: f64 = 1.384_900_179_459_750_5;

/// Geometric steps from 20 down to 0.5.
static SCALES: LazyLock<[f64; FILTERS - 1]> =
    LazyLock::new(|| std::array::from_fn(|step| 20.0 * 0.025f64.powf(step as f64 / 10.0)));

/// The square of each filter at an eigenvalue.
pub fn gains(eigenvalue: f64) -> [f64; FILTERS] {
    let mut filters = [PEAK * (-(eigenvalue / 0.06).powi(4)).exp(); FILTERS];
    for (filter, scale) in filters[1..].iter_mut().zip(&*SCALES) {
        *filter = match scale * eigenvalue {
            x if x < 1.0 => x * x,
            x if x < 2.0 => -5.0 + x * (11.0 + x * (x - 6.0)),
            x => 4.0 / (x * x),
        };
    }
    filters.map(|filter| filter * filter)
}

/// Counts one node's response to one filter. Responses past the peak are left out.
#[inline(always)]
pub fn count(tally: &mut Tally, filter: usize, response: f64) {
    let bin = Bins::new(BINS, 0.0, PEAK).bin(response);
    tally.responses[filter * BINS + bin] += u32::from(response <= PEAK);
}

/// Counts each node's responses, from eigenvectors as columns, and says whether all were finite.
#[inline(always)]
pub fn add_eigenpairs(values: &[f64], vectors: MatRef<f64>, tally: &mut Tally) -> bool {
    let gains: Vec<[f64; FILTERS]> = values.iter().map(|&value| gains(value)).collect();
    let mut finite = true;
    for node in vectors.row_iter() {
        let mut responses = [0.0; FILTERS];
        for (entry, gains) in node.iter().zip(&gains) {
            for (response, gain) in responses.iter_mut().zip(gains) {
                *response += gain * (entry * entry);
            }
        }
        for (filter, &response) in responses.iter().enumerate() {
            finite &= response.is_finite();
            count(tally, filter, response);
        }
    }
    finite
}

#[inline(always)]
pub fn add_lanes<S: Simd>(
    simd: S,
    eigenvalues: &[Vector<S>],
    eigenvectors: &[[Vector<S>; BLOCK]],
    batch: &[Piece],
    tallies: &mut [Tally],
) {
    let (n, zero) = (eigenvalues.len(), Vector::splat(simd, 0.0));
    let mut lane_gains = vec![[zero; FILTERS]; n];
    for (lane, piece) in batch.iter().enumerate() {
        for (eigenvalue, filters) in eigenvalues[..piece.len()].iter().zip(&mut lane_gains) {
            for (filter, gain) in filters.iter_mut().zip(gains(eigenvalue.lanes()[lane])) {
                filter.lanes_mut()[lane] = gain;
            }
        }
    }
    for (first, rows) in (0..n).step_by(BLOCK).zip(eigenvectors.chunks_exact(n)) {
        for node in first..n.min(first + BLOCK) {
            let mut responses = [zero; FILTERS];
            for (entries, gains) in rows.iter().zip(&lane_gains) {
                let squared = entries[node - first] * entries[node - first];
                for (response, &gain) in responses.iter_mut().zip(gains) {
                    *response = response.add_product(squared, gain);
                }
            }
            for (lane, piece) in batch
                .iter()
                .enumerate()
                .filter(|(_, piece)| node < piece.len())
            {
                for (filter, response) in responses.iter().enumerate() {
                    count(&mut tallies[piece.owner], filter, response.lanes()[lane]);
                }
            }
        }
    }
}
