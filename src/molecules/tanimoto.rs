//! Exact Tanimoto similarities: shared bits over bits in either, and 1 for two empty fingerprints.

use std::ops::Range;

pub use super::bit_columns::Fingerprints;
use super::bit_columns::{Block, Counts, any, before, without};
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::simd::{Simd, Vector, compiled_for};
use crate::{refuse, with_simd, work};

/// A first look takes this many bits more than a better reference can lack, so few pass by chance.
const MARGIN: u32 = 7;

/// Calls a method with enough binary digits to count to `size`. Fewer are faster.
macro_rules! with_digits {
    ($size:expr, $query:ident.$method:ident($($argument:expr),*)) => {
        match $size {
            0..64 => $query.$method::<S, 6>($($argument),*),
            64..256 => $query.$method::<S, 8>($($argument),*),
            256..4096 => $query.$method::<S, 12>($($argument),*),
            _ => $query.$method::<S, 28>($($argument),*),
        }
    };
}

/// Each query's greatest similarity to a reference. `skip_self` leaves out the one at its own index.
pub fn nearest(
    queries: Fingerprints,
    references: Fingerprints,
    skip_self: bool,
    job: &Job,
) -> Result<Vec<f64>> {
    assert_eq!(queries.bits(), references.bits());
    if references.count() == 0 {
        refuse!("there are no references, so none is the nearest");
    }
    if skip_self && queries.count() != references.count() {
        refuse!("skip_self needs as many queries as references");
    }
    with_simd!(simd => nearest_with(simd, queries, references, skip_self, job))
}

/// For each row, the means of its similarities to all rows, itself included, and of their squares.
pub fn mean_powers(rows: Fingerprints, job: &Job) -> Result<(Vec<f64>, Vec<f64>)> {
    with_simd!(simd => mean_powers_with(simd, rows, job))
}

/// Runs of queries, each long enough to repay bringing a block into the cache.
fn runs(queries: Fingerprints) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let even = queries.count().div_ceil(4 * rayon::current_num_threads());
    let most = ((1 << 22) / queries.bits()).clamp(1, 1024);
    work::ranges(queries.count(), even.clamp(1, most))
}

fn nearest_with<S: Simd>(
    simd: S,
    queries: Fingerprints,
    references: Fingerprints,
    skip_self: bool,
    job: &Job,
) -> Result<Vec<f64>> {
    let blocks = Block::all(references, job)?;
    // A few blocks tell well enough which bits are rare.
    let mut holders = work::zeroed(references.bits())?;
    for block in blocks.iter().step_by(blocks.len().div_ceil(16)) {
        block.tally(&mut holders);
    }
    let order = queries.by_size(job)?;
    let found = work::map(job, runs(queries), |_, run| {
        let start = |&(_, row): &(u32, usize)| {
            let mut bits = queries.set_bits(row);
            bits.sort_unstable_by_key(|&bit| holders[bit as usize]);
            Search::new(bits, skip_self.then_some(row))
        };
        let mut searches: Vec<_> = order[run].iter().map(start).collect();
        // The best tend to be of the queries' own size, and finding them early rules out more.
        let size = searches[searches.len() / 2].bits.len() as u32;
        let mut outwards: Vec<_> = blocks.iter().collect();
        outwards.sort_by_key(|block| block.sizes[0].abs_diff(size));
        let mut passed = vec![0; searches.len()];
        for block in outwards {
            job.check()?;
            compiled_for(
                simd,
                #[inline(always)]
                || {
                    block.prefetch();
                    // Listing the few that pass spares a branch that can't be predicted.
                    let mut count = 0;
                    for (index, search) in searches.iter_mut().enumerate() {
                        passed[count] = index;
                        count += usize::from(with_digits!(
                            search.bits.len(),
                            search.may_improve(simd, block)
                        ));
                    }
                    for &index in &passed[..count] {
                        let search = &mut searches[index];
                        with_digits!(search.bits.len(), search.improve(simd, block));
                    }
                },
            );
        }
        job.advance(searches.len())?;
        Ok(searches.iter().map(Search::similarity).collect::<Vec<_>>())
    })?;
    let mut similarities = vec![0.0; order.len()];
    for (&(_, row), similarity) in order.iter().zip(found.into_iter().flatten()) {
        similarities[row] = similarity;
    }
    Ok(similarities)
}

/// One query, and its best reference so far.
///
/// The similarity grows with `shared / total`, where `total` is the sum of the two sizes.
struct Search {
    /// The rarest come first.
    bits: Vec<u32>,
    skipped: Option<usize>,
    shared: u64,
    total: u64,
    /// A reference of at least `size` bits is only better if it shares more than `bound`.
    size: u32,
    bound: u32,
}

impl Search {
    fn new(bits: Vec<u32>, skipped: Option<usize>) -> Self {
        Self {
            bits,
            skipped,
            shared: 0,
            total: 1,
            size: 0,
            bound: 0,
        }
    }

    fn similarity(&self) -> f64 {
        self.shared as f64 / (self.total - self.shared) as f64
    }

    #[inline(always)]
    fn set_bound(&mut self, size: u32) {
        let total = self.bits.len() as u64 + u64::from(size);
        (self.size, self.bound) = (size, (self.shared * total / self.total) as u32);
    }

    /// A better reference lacks few bits, and in most blocks all lack more among the rarest.
    #[inline(always)]
    fn may_improve<S: Simd, const DIGITS: usize>(&mut self, simd: S, block: &Block<S>) -> bool {
        if self.size != block.sizes[0] {
            self.set_bound(block.sizes[0]);
        }
        let own_size = self.bits.len() as u32;
        if self.bound >= own_size.min(block.sizes[block.sizes.len() - 1]) {
            return own_size == 0;
        }
        let enough = (own_size - self.bound + MARGIN).next_multiple_of(8);
        if enough >= own_size {
            return true;
        }
        let mut counts = Counts::<S, DIGITS>::new(simd);
        counts.count(block, &self.bits[..enough as usize]);
        any::<S>(counts.above(self.bound + enough - own_size))
    }

    #[inline(always)]
    fn improve<S: Simd, const DIGITS: usize>(&mut self, simd: S, block: &Block<S>) {
        if self.bits.is_empty() {
            let mut members = block.sizes.iter().zip(&block.rows).take(2);
            if members.any(|(&size, &row)| size == 0 && Some(row) != self.skipped) {
                (self.shared, self.total) = (1, 2);
            }
            return;
        }
        let own_size = self.bits.len() as u32;
        let mut counts = Counts::<S, DIGITS>::new(simd);
        counts.count(block, &self.bits);
        let mut lanes = counts.above(self.bound);
        while any::<S>(lanes) {
            let (lane, shared) = counts.greatest(lanes);
            if Some(block.rows[lane]) == self.skipped {
                lanes = without::<S>(lanes, lane);
                continue;
            }
            let (shared, total) = (u64::from(shared), u64::from(own_size + block.sizes[lane]));
            if shared * self.total > self.shared * total {
                (self.shared, self.total) = (shared, total);
                self.set_bound(self.size);
            }
            // Later lanes share no more, and are no smaller.
            lanes = simd.and_u64s(before::<S>(lanes, lane), counts.above(self.bound));
        }
    }
}

fn mean_powers_with<S: Simd>(
    simd: S,
    rows: Fingerprints,
    job: &Job,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let blocks = Block::all(rows, job)?;
    memory::check(32 * rows.count())?;
    let found = work::map(job, runs(rows), |_, run| {
        let start = |row| Powers {
            bits: rows.set_bits(row),
            sums: (0.0, 0.0),
        };
        let mut queries: Vec<_> = run.map(start).collect();
        let mut shared = vec![0.0; Block::<S>::LANES];
        for block in &blocks {
            job.check()?;
            let mut sizes: Vec<_> = block.sizes.iter().map(|&size| f64::from(size)).collect();
            // An unused lane shares nothing, so any size but 0 does.
            sizes.resize(Block::<S>::LANES, 1.0);
            compiled_for(
                simd,
                #[inline(always)]
                || {
                    for query in &mut queries {
                        with_digits!(
                            query.bits.len(),
                            query.add(simd, block, &sizes, &mut shared)
                        );
                    }
                },
            );
        }
        job.advance(queries.len())?;
        Ok(queries.iter().map(|query| query.sums).collect::<Vec<_>>())
    })?;
    let count = rows.count() as f64;
    let means = |(first, second)| (first / count, second / count);
    Ok(found.into_iter().flatten().map(means).unzip())
}

/// One query, and the sums of its similarities and of their squares.
struct Powers {
    bits: Vec<u32>,
    sums: (f64, f64),
}

impl Powers {
    #[inline(always)]
    fn add<S: Simd, const DIGITS: usize>(
        &mut self,
        simd: S,
        block: &Block<S>,
        sizes: &[f64],
        shared: &mut [f64],
    ) {
        if self.bits.is_empty() {
            let empty = block.sizes.partition_point(|&size| size == 0) as f64;
            self.sums = (self.sums.0 + empty, self.sums.1 + empty);
            return;
        }
        let mut counts = Counts::<S, DIGITS>::new(simd);
        counts.count(block, &self.bits);
        counts.unpack(shared);
        let own_size = Vector::splat(simd, self.bits.len() as f64);
        let [mut first, mut second] = [Vector::splat(simd, 0.0); 2];
        for index in 0..Block::<S>::LANES / S::F64_LANES {
            let shared = Vector::load(simd, shared, index);
            let similarity = shared / (own_size + Vector::load(simd, sizes, index) - shared);
            first = first + similarity;
            second = second.add_product(similarity, similarity);
        }
        self.sums = (self.sums.0 + first.sum(), self.sums.1 + second.sum());
    }
}
