//! Histograms of each node's response to a bank of spectral filters
//! (Hammond, Vandergheynst and Gribonval, 2011; as used by SPECTRE).

use std::cmp::Reverse;
use std::sync::LazyLock;

use faer::MatRef;

use super::eigenvectors::{BLOCK, Rotations};
use super::pieces::Piece;
use super::tally::Tally;
use super::tridiagonal::Tridiagonals;
use super::twisted::Twisted;
use crate::descriptors::histogram::Bins;
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::{Simd, Vector};

pub const FILTERS: usize = 12;
const BINS: usize = 100;
pub const WIDTH: usize = FILTERS * BINS;
/// Smaller pieces are quicker by plane rotations.
const TWISTED_FROM: usize = 16;
/// The largest value of the band filter, 1 + 2 / (3√3).
const PEAK: f64 = 1.384_900_179_459_750_5;

/// Geometric steps from 20 down to 0.5.
static SCALES: LazyLock<[f64; FILTERS - 1]> =
    LazyLock::new(|| std::array::from_fn(|step| 20.0 * 0.025f64.powf(step as f64 / 10.0)));

/// The square of each filter at an eigenvalue.
#[inline(always)]
pub fn gains(eigenvalue: f64) -> [f64; FILTERS] {
    let mut filters = [0.0; FILTERS];
    // Further out the low-pass filter underflows.
    if eigenvalue < 0.32 {
        filters[0] = PEAK * (-(eigenvalue / 0.06).powi(4)).exp();
    }
    for (filter, scale) in filters[1..].iter_mut().zip(&*SCALES) {
        let x = scale * eigenvalue;
        let (rise, top, fall) = (x * x, -5.0 + x * (11.0 + x * (x - 6.0)), 4.0 / (x * x));
        *filter = if x < 2.0 { top } else { fall };
        *filter = if x < 1.0 { rise } else { *filter };
    }
    filters.map(|filter| filter * filter)
}

/// Counts one node's response to each filter. Responses past the peak are left out.
#[inline(always)]
fn count(tally: &mut Tally, responses: &[f64; FILTERS]) {
    let (mut bins, mut inside) = ([0; FILTERS], [0; FILTERS]);
    for (filter, &response) in responses.iter().enumerate() {
        bins[filter] = Bins::new(BINS, 0.0, PEAK).bin(response) as u32;
        inside[filter] = u32::from(response <= PEAK);
    }
    let counts = &mut tally.responses[..WIDTH];
    for filter in 0..FILTERS {
        counts[filter * BINS + bins[filter] as usize] += inside[filter];
    }
}

/// Counts each node's responses, from eigenvectors as columns, and says whether all were finite.
#[inline(always)]
pub fn add_eigenpairs(values: &[f64], vectors: MatRef<f64>, tally: &mut Tally) -> bool {
    let mut all_gains = vec![[0.0; FILTERS]; values.len()];
    for (filters, &value) in all_gains.iter_mut().zip(values) {
        *filters = gains(value);
    }
    let (nodes, mut finite) = (vectors.nrows(), true);
    for first in (0..nodes).step_by(2) {
        // Two nodes at once hide the latency of the additions.
        let (upper, lower) = (vectors.row(first), vectors.row((first + 1).min(nodes - 1)));
        let mut responses = [[0.0; FILTERS]; 2];
        for ((upper, lower), gains) in upper.iter().zip(lower.iter()).zip(&all_gains) {
            for (responses, entry) in responses.iter_mut().zip([upper, lower]) {
                for (response, gain) in responses.iter_mut().zip(gains) {
                    *response += gain * (entry * entry);
                }
            }
        }
        for responses in responses.iter().take(nodes - first) {
            finite &= responses.iter().sum::<f64>().is_finite();
            count(tally, responses);
        }
    }
    finite
}

/// Adds the responses and the eigenvalues of small pieces, the largest first, to their tallies.
#[inline(always)]
pub fn add_pieces<S: Simd>(
    simd: S,
    pieces: &[Piece],
    shifts: &[f64],
    tallies: &mut [Tally],
    job: &Job,
) -> Result<()> {
    // Trees and their like nearly always repeat an eigenvalue.
    let is_promising =
        |piece: &Piece| piece.len() >= TWISTED_FROM && 4 * piece.num_edges() > 5 * piece.len();
    let (promising, mut rest): (Vec<Piece>, Vec<Piece>) =
        pieces.iter().copied().partition(is_promising);
    let (mut reduced, mut twisted) = (Tridiagonals::new(simd), Twisted::new(simd));
    for batch in promising.chunks(Vector::<S>::LANES) {
        job.check()?;
        reduced.reduce(batch);
        for (lane, piece) in batch.iter().enumerate() {
            let Some((values, vectors)) = twisted.eigenpairs(&reduced, lane, piece.len()) else {
                rest.push(*piece);
                continue;
            };
            tallies[piece.owner].add_eigenvalues(values, shifts);
            add_eigenpairs(values, vectors, &mut tallies[piece.owner]);
        }
    }
    rest.sort_by_key(|piece| Reverse(piece.len()));
    let (mut rotations, mut vectors, mut values) = (Rotations::default(), Vec::new(), Vec::new());
    for batch in rest.chunks(Vector::<S>::LANES) {
        job.check()?;
        reduced.reduce(batch);
        let eigenvalues = rotations.diagonalize(&reduced, batch);
        rotations.eigenvectors(&reduced, &mut vectors);
        add_lanes(simd, &eigenvalues, &vectors, batch, tallies);
        for (lane, piece) in batch.iter().enumerate() {
            values.clear();
            values.extend(
                eigenvalues[..piece.len()]
                    .iter()
                    .map(|all| all.lanes()[lane]),
            );
            tallies[piece.owner].add_eigenvalues(&values, shifts);
        }
    }
    Ok(())
}

#[inline(always)]
fn add_lanes<S: Simd>(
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
                count(
                    &mut tallies[piece.owner],
                    &responses.map(|all| all.lanes()[lane]),
                );
            }
        }
    }
}
