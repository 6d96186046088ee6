//! Fingerprints stored bit by bit, so that one instruction serves hundreds of them.

use bytemuck::Zeroable;

use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::simd::{Simd, prefetch};
use crate::{refuse, with_simd, work};

/// Packed fingerprints of `width` bytes each. The order of the bits in a byte does not matter.
#[derive(Clone, Copy)]
pub struct Fingerprints<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl<'a> Fingerprints<'a> {
    pub fn new(bytes: &'a [u8], width: usize) -> Result<Self> {
        if !(1..=1 << 24).contains(&width) || !bytes.len().is_multiple_of(width) {
            refuse!("a fingerprint must have from 1 to 16,777,216 bytes, not {width}");
        }
        Ok(Self { bytes, width })
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.width
    }

    pub fn bits(&self) -> usize {
        8 * self.width
    }

    #[inline(always)]
    fn for_each_word(&self, row: usize, mut visit: impl FnMut(usize, u64)) {
        let (words, rest) = self.bytes[row * self.width..][..self.width].as_chunks();
        for (index, word) in words.iter().enumerate() {
            visit(index, u64::from_le_bytes(*word));
        }
        let append = |word, &byte| word << 8 | u64::from(byte);
        visit(words.len(), rest.iter().rev().fold(0, append));
    }

    /// The number of bits that are set in `row`.
    #[inline(always)]
    fn size(&self, row: usize) -> u32 {
        let mut size = 0;
        self.for_each_word(row, |_, word| size += word.count_ones());
        size
    }

    /// Each row after its size, in ascending order.
    pub fn by_size(&self, job: &Job) -> Result<Vec<(u32, usize)>> {
        let sized = |row| (with_simd!(_simd => self.size(row)), row);
        let mut order = work::tabulate(job, self.count(), sized)?;
        memory::check(16 * order.len())?;
        order.sort_by_key(|&(size, _)| size);
        Ok(order)
    }

    #[inline(always)]
    fn for_each_bit(&self, row: usize, mut visit: impl FnMut(usize)) {
        self.for_each_word(row, |index, mut word| {
            while word != 0 {
                visit(64 * index + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        });
    }

    pub fn set_bits(&self, row: usize) -> Vec<u32> {
        let mut bits = Vec::with_capacity(self.size(row) as usize);
        self.for_each_bit(row, |bit| bits.push(bit as u32));
        bits
    }
}

/// As many fingerprints as a vector has bits. Each has one lane, and smaller ones come first.
pub struct Block<S: Simd> {
    /// For each bit, the lanes that have it.
    columns: Vec<S::u64s>,
    pub rows: Vec<usize>,
    pub sizes: Vec<u32>,
}

impl<S: Simd> Block<S> {
    pub const LANES: usize = 64 * S::U64_LANES;

    /// All of `fingerprints`, in order of size.
    pub fn all(fingerprints: Fingerprints, job: &Job) -> Result<Vec<Self>> {
        let order = fingerprints.by_size(job)?;
        work::map(job, order.chunks(Self::LANES), |_, members| {
            let mut columns: Vec<S::u64s> = work::zeroed(fingerprints.bits())?;
            let words: &mut [u64] = bytemuck::cast_slice_mut(&mut columns);
            for (lane, &(_, row)) in members.iter().enumerate() {
                job.check()?;
                fingerprints.for_each_bit(row, |bit| {
                    words[bit * S::U64_LANES + lane / 64] |= 1 << (lane % 64);
                });
            }
            let (sizes, rows) = members.iter().copied().unzip();
            Ok(Self {
                columns,
                rows,
                sizes,
            })
        })
    }

    /// Reading in order is far quicker than missing the cache column by column.
    #[inline(always)]
    pub fn prefetch(&self) {
        for column in self.columns.iter().take(4096) {
            prefetch(column);
        }
    }

    /// Adds to each bit's tally the number of lanes that have it.
    pub fn tally(&self, holders: &mut [u32]) {
        let words: &[u64] = bytemuck::cast_slice(&self.columns);
        for (holders, words) in holders.iter_mut().zip(words.chunks(S::U64_LANES)) {
            *holders += words.iter().map(|word| word.count_ones()).sum::<u32>();
        }
    }
}

/// One count for each lane, as one vector for each binary digit, the lowest first.
pub struct Counts<S: Simd, const DIGITS: usize> {
    simd: S,
    digits: [S::u64s; DIGITS],
}

impl<S: Simd, const DIGITS: usize> Counts<S, DIGITS> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let digits = [S::u64s::zeroed(); DIGITS];
        Self { simd, digits }
    }

    /// Adds how many of `bits` each lane of `block` has. The totals must fit in the digits.
    #[inline(always)]
    pub fn count(&mut self, block: &Block<S>, bits: &[u32]) {
        let columns = block.columns.as_slice();
        let (eights, rest) = bits.as_chunks::<8>();
        for bits in eights {
            let low = self.add_four(columns, &bits[..4]);
            let high = self.add_four(columns, &bits[4..]);
            let carry = self.add_two(2, low, high);
            self.add(3, carry);
        }
        for &bit in rest {
            self.add(0, columns[bit as usize]);
        }
    }

    #[inline(always)]
    fn add(&mut self, place: usize, mut carry: S::u64s) {
        for digit in &mut self.digits[place..] {
            let sum = self.simd.xor_u64s(*digit, carry);
            carry = self.simd.and_u64s(*digit, carry);
            *digit = sum;
        }
    }

    /// A carry-save adder: the carry is returned, to be added together with another.
    #[inline(always)]
    fn add_two(&mut self, place: usize, a: S::u64s, b: S::u64s) -> S::u64s {
        let (simd, digit) = (self.simd, self.digits[place]);
        let odd = simd.xor_u64s(a, b);
        self.digits[place] = simd.xor_u64s(digit, odd);
        simd.or_u64s(simd.and_u64s(a, b), simd.and_u64s(odd, digit))
    }

    #[inline(always)]
    fn add_four(&mut self, columns: &[S::u64s], bits: &[u32]) -> S::u64s {
        let low = self.add_two(0, columns[bits[0] as usize], columns[bits[1] as usize]);
        let high = self.add_two(0, columns[bits[2] as usize], columns[bits[3] as usize]);
        self.add_two(1, low, high)
    }

    /// The lanes whose count is above `bound`, which must fit in the digits.
    #[inline(always)]
    pub fn above(&self, bound: u32) -> S::u64s {
        let simd = self.simd;
        // They overflow when the complement of the bound is added.
        let mut carry = S::u64s::zeroed();
        for (place, &digit) in self.digits.iter().enumerate() {
            let added = simd.splat_u64s(u64::from(bound >> place & 1).wrapping_sub(1));
            let either = simd.and_u64s(added, simd.or_u64s(digit, carry));
            carry = simd.or_u64s(simd.and_u64s(digit, carry), either);
        }
        carry
    }

    /// The first of `lanes` with the greatest count among them, and that count.
    #[inline(always)]
    pub fn greatest(&self, mut lanes: S::u64s) -> (usize, u32) {
        let mut count = 0;
        for place in (0..DIGITS).rev() {
            let higher = self.simd.and_u64s(lanes, self.digits[place]);
            if any::<S>(higher) {
                lanes = higher;
                count |= 1 << place;
            }
        }
        let words: &[u64] = bytemuck::cast_slice(std::slice::from_ref(&lanes));
        let word = words.iter().position(|&word| word != 0).unwrap_or(0);
        (64 * word + words[word].trailing_zeros() as usize, count)
    }

    /// The counts as ordinary numbers, one for each lane.
    #[inline(always)]
    pub fn unpack(&self, counts: &mut [f64]) {
        for (word, counts) in counts.as_chunks_mut::<64>().0.iter_mut().enumerate() {
            let mut halves = [[0u32; DIGITS]; 2];
            for (place, digit) in self.digits.iter().enumerate() {
                let bits = bytemuck::cast_slice::<_, u64>(std::slice::from_ref(digit))[word];
                (halves[0][place], halves[1][place]) = (bits as u32, (bits >> 32) as u32);
            }
            for (counts, digits) in counts.as_chunks_mut::<32>().0.iter_mut().zip(halves) {
                let mut whole = [0i32; 32];
                for (place, digit) in digits.into_iter().enumerate() {
                    for (lane, count) in whole.iter_mut().enumerate() {
                        *count |= i32::from(digit & (1 << lane) != 0) << place;
                    }
                }
                for (count, whole) in counts.iter_mut().zip(whole) {
                    *count = f64::from(whole);
                }
            }
        }
    }
}

#[inline(always)]
pub fn any<S: Simd>(lanes: S::u64s) -> bool {
    let words: &[u64] = bytemuck::cast_slice(std::slice::from_ref(&lanes));
    words.iter().fold(0, |all, word| all | word) != 0
}

/// `lanes` without one of them.
#[inline(always)]
pub fn without<S: Simd>(mut lanes: S::u64s, lane: usize) -> S::u64s {
    let words: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut lanes));
    words[lane / 64] &= !(1 << (lane % 64));
    lanes
}

/// Those of `lanes` that come before `end`.
#[inline(always)]
pub fn before<S: Simd>(mut lanes: S::u64s, end: usize) -> S::u64s {
    let words: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut lanes));
    words[end / 64] &= (1 << (end % 64)) - 1;
    words[end / 64 + 1..].fill(0);
    lanes
}
