//! Equal bins with the floating-point edges of `numpy.histogram`.

use crate::rows::RowBuffer;

#[derive(Debug, Clone, Copy)]
pub struct Bins {
    pub count: usize,
    low: f64,
    step: f64,
    per_unit: f64,
}

impl Bins {
    pub fn new(count: usize, low: f64, high: f64) -> Self {
        Self {
            count,
            low,
            step: (high - low) / count as f64,
            per_unit: count as f64 / (high - low),
        }
    }

    /// The lower edge of a bin.
    #[inline]
    pub fn edge(&self, bin: usize) -> f64 {
        bin as f64 * self.step + self.low
    }

    /// The bin of a value inside the range. The last bin includes its upper edge.
    #[inline(always)]
    pub fn bin(&self, value: f64) -> usize {
        // Adding this rounds to a whole number and leaves it in the low bits, in vectors too.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let nearest = (value - self.low) * self.per_unit + ROUNDER;
        let is_below = value < (nearest - ROUNDER) * self.step + self.low;
        let bin = (nearest.to_bits() as u32).wrapping_sub(u32::from(is_below));
        bin.min(self.count as u32 - 1) as usize
    }
}

/// Adds a row of `counts` divided by their sum.
pub fn push_shares(rows: &mut RowBuffer, counts: &[u32]) {
    let total = counts.iter().map(|&count| u64::from(count)).sum::<u64>() as f64;
    const RUN: usize = 256;
    let mut bins = [0u8; RUN];
    for (first, run) in (0..).step_by(RUN).zip(counts.chunks(RUN)) {
        // Which bins are filled is unpredictable, so each is written, and kept if it is.
        let mut filled = 0;
        for (bin, &count) in run.iter().enumerate() {
            bins[filled % RUN] = bin as u8;
            filled += usize::from(count > 0);
        }
        let bins = bins[..filled].iter();
        rows.columns
            .extend(bins.clone().map(|&bin| first + i64::from(bin)));
        rows.values
            .extend(bins.map(|&bin| f64::from(run[usize::from(bin)]) / total));
    }
    rows.starts.push(rows.values.len() as i64);
}
