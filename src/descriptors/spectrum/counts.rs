//! Eigenvalue histograms of small pieces, one piece in each vector lane.
//!
//! Single precision fills twice as many lanes. Its counts stand only if no eigenvalue lies within
//! a wide margin of a bin edge. Any other piece is counted again in double precision.

use super::pieces::Piece;
use super::sturm::{Shifts, Sturm};
use super::tally::Tally;
use super::tridiagonal::Tridiagonals;
use crate::error::Result;
use crate::runtime::Job;
use crate::simd::{Packed, Simd, Vector};

/// Single precision is not tried where more than this share of pieces would need a recount.
const MOST_RECOUNTS: f64 = 0.3;

/// Far more than single precision moves an eigenvalue of a piece with so many nodes.
///
/// Rounding errors add up like a random walk (Higham and Mary, 2019). The tests measure them on
/// random graphs, and on regular ones whose errors all agree.
pub fn margin(nodes: usize) -> f64 {
    4.0 * f64::from(f32::EPSILON) * (nodes.max(16) as f64).sqrt()
}

/// Adds each piece's eigenvalues below `shifts` to its tally. The largest piece comes first.
#[inline(always)]
pub fn add<S: Simd>(
    simd: S,
    pieces: &[Piece],
    shifts: &[f64],
    tallies: &mut [Tally],
    job: &Job,
) -> Result<()> {
    let unsure = add_in_single_precision(simd, pieces, shifts, tallies, job)?;
    let shifts = Shifts::new(shifts.iter().copied());
    let mut reduced = Tridiagonals::new(simd);
    let (mut sturm, mut counts) = (Sturm::<f64>::default(), Vec::new());
    for batch in unsure.chunks(Vector::<S>::LANES) {
        job.check()?;
        reduced.reduce(batch);
        for (lane, piece) in batch.iter().enumerate() {
            sturm.load(&reduced, lane, piece.len());
            sturm.count_below(simd, &shifts, &mut counts);
            tallies[piece.owner].add_counts(piece.len(), counts.iter().copied());
        }
    }
    Ok(())
}

/// Returns the pieces that are left for double precision.
#[inline(always)]
fn add_in_single_precision<'a, S: Simd>(
    simd: S,
    pieces: &[Piece<'a>],
    shifts: &[f64],
    tallies: &mut [Tally],
    job: &Job,
) -> Result<Vec<Piece<'a>>> {
    let Some(mut screen) = Screen::worth_trying::<S>(pieces, shifts) else {
        return Ok(pieces.to_vec());
    };
    let (mut reduced, mut unsure) = (Tridiagonals::new(simd), Vec::new());
    let mut done = 0;
    for batch in pieces.chunks(Packed::<S, f32>::LANES) {
        job.check()?;
        reduced.reduce(batch);
        for (lane, piece) in batch.iter().enumerate() {
            screen.sturm.load(&reduced, lane, piece.len());
            match screen.counts(simd) {
                Some(counts) => {
                    tallies[piece.owner].add_counts(piece.len(), counts.iter().copied())
                }
                None => unsure.push(*piece),
            }
        }
        done += batch.len();
        // Some families have an eigenvalue on an edge in every graph.
        if 2 * unsure.len() > done {
            break;
        }
    }
    unsure.extend(&pieces[done..]);
    Ok(unsure)
}

struct Screen {
    sturm: Sturm<f32>,
    /// The shifts less the margin, and plus the margin.
    lower: Shifts<f32>,
    upper: Shifts<f32>,
    counts: Vec<u32>,
    /// The shifts that have an eigenvalue in the bin above, by position and by upper value.
    positions: Vec<usize>,
    checked: Shifts<f32>,
    checked_counts: Vec<u32>,
}

impl Screen {
    fn worth_trying<S: Simd>(pieces: &[Piece], shifts: &[f64]) -> Option<Self> {
        let nodes = pieces.get(Vector::<S>::LANES).and(pieces.first())?.len();
        let margin = margin(nodes);
        // The spectrum is 2 wide, and each edge takes twice the margin of it.
        let recounts = (nodes * shifts.len()) as f64 * margin;
        let apart = shifts
            .windows(2)
            .all(|pair| pair[1] - pair[0] > 4.0 * margin);
        let moved = |by: f64| Shifts::new(shifts.iter().map(|shift| shift + by));
        (apart && recounts < MOST_RECOUNTS).then(|| Self {
            sturm: Sturm::default(),
            lower: moved(-margin),
            upper: moved(margin),
            counts: Vec::new(),
            positions: vec![0; shifts.len()],
            checked: Shifts::new(std::iter::empty()),
            checked_counts: Vec::new(),
        })
    }

    /// The counts of the loaded matrix, if they are the same on both sides of each margin.
    #[inline(always)]
    fn counts<S: Simd>(&mut self, simd: S) -> Option<&[u32]> {
        let mut sure = self.sturm.count_below(simd, &self.lower, &mut self.counts);
        self.counts.push(self.sturm.0.len() as u32);
        let mut filled = 0;
        for (position, pair) in self.counts.windows(2).enumerate() {
            self.positions[filled] = position;
            filled += usize::from(pair[0] != pair[1]);
        }
        self.counts.pop();
        let positions = &self.positions[..filled];
        self.checked.select(&self.upper, positions);
        sure &= self
            .sturm
            .count_below(simd, &self.checked, &mut self.checked_counts);
        for (&position, &count) in positions.iter().zip(&self.checked_counts) {
            sure &= self.counts[position] == count;
        }
        sure.then_some(&self.counts)
    }
}

#[cfg(test)]
mod tests {
    use faer::{Mat, Side};
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::super::LANE_NODES;
    use super::super::pieces::Pieces;
    use super::*;
    use crate::graph::GraphBuffer;
    use crate::with_simd;

    fn families(n: u32) -> GraphBuffer {
        let mut graphs = GraphBuffer::default();
        let mut add = |joined: &mut dyn FnMut(u32, u32) -> bool| {
            let pairs = (0..n).flat_map(|b| (0..b).map(move |a| (a, b)));
            let edges: Vec<_> = pairs.filter(|&(a, b)| joined(a, b)).collect();
            graphs.push(n as usize, &edges);
        };
        let mut random = Xoshiro256PlusPlus::seed_from_u64(n.into());
        for share in [2.0 / f64::from(n), 0.1, 0.5, 0.95] {
            add(&mut |_, _| random.random_bool(share));
        }
        for step in [1, 2, 3, n / 4, n / 2] {
            add(&mut |a, b| (b - a).min(n - b + a) <= step);
            add(&mut |a, b| a < step && b >= step);
            add(&mut |a, _| a < step);
            add(&mut |a, b| a % step != b % step);
            add(&mut |a, b| a / step == b / step || a + 1 == b);
            add(&mut |a, b| a == (b - 1) / step);
        }
        add(&mut |a, b| (a ^ b).is_power_of_two());
        graphs
    }

    /// Whether single precision places every eigenvalue within `error` of its true value.
    #[inline(always)]
    fn is_within<S: Simd>(simd: S, piece: Piece, error: f64) -> bool {
        let mut laplacian = Mat::zeros(piece.len(), piece.len());
        piece.laplacian(&mut Vec::new(), |row, column, value| {
            laplacian[(row, column)] = value;
        });
        let values = laplacian.self_adjoint_eigenvalues(Side::Lower).unwrap();
        let (mut reduced, mut sturm) = (Tridiagonals::new(simd), Sturm::<f32>::default());
        reduced.reduce(&[piece]);
        sturm.load(&reduced, 0, piece.len());
        let (mut counts, mut is_right) = (Vec::new(), true);
        for (rank, value) in (0..).zip(values) {
            for by in [-error, error] {
                let shift = Shifts::new([value + by].into_iter());
                // Counts that leave the range of single precision are never used.
                if sturm.count_below(simd, &shift, &mut counts) {
                    is_right &= (counts[0] > rank) == (by > 0.0);
                }
            }
        }
        is_right
    }

    #[test]
    fn single_precision_uses_under_half_of_its_margin() {
        for n in [4, 9, 16, 33, 64, 100, 181, LANE_NODES] {
            let graphs = families(n as u32);
            let view = graphs.view();
            let pieces = Pieces::whole((0..view.len()).map(|index| view.graph(index)));
            for piece in pieces.iter() {
                let is_close = with_simd!(simd => is_within(simd, piece, margin(n) / 2.0));
                assert!(is_close, "graph {} of {n} nodes", piece.owner);
            }
        }
    }
}
