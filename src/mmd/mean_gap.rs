//! The linear kernel's biased MMD², ‖mean x - mean y‖², from rows that are seen once and dropped.
//!
//! Rows must have a length of at most 1 and no negative value, and hashes as their columns. Sums
//! are whole numbers, so the order in which rows arrive changes nothing.

use std::sync::Mutex;

use crate::error::Result;
use crate::rows::Rows;
use crate::runtime::Job;
use crate::simd::prefetch;
use crate::work;

/// The whole number that stands for 1. The squares of the sums add up to at most twice its square.
const ONE: f64 = (1u64 << 62) as f64;
/// The leading bits of a column choose its table, so that threads seldom wait for each other.
const TABLE_BITS: u32 = 6;
const ENTRIES_AHEAD: usize = 16;

/// A key, which is 0 in an empty slot, and an amount.
type Entry = [i64; 2];

/// A weighted sum of rows, whose positive weights add up to at most 1, as do its negative ones.
pub struct MeanGap {
    tables: Vec<Mutex<Table>>,
}

/// A worker's entries on their way to each table.
#[derive(Default)]
pub struct Scratch(Vec<Vec<Entry>>);

impl Default for MeanGap {
    fn default() -> Self {
        let tables = (0..1 << TABLE_BITS).map(|_| Mutex::default()).collect();
        Self { tables }
    }
}

impl MeanGap {
    pub fn add(&self, rows: Rows, weight: f64, scratch: &mut Scratch, job: &Job) -> Result<()> {
        let (columns, values) = rows.entries();
        let (scale, half) = (weight * ONE, 0.5f64.copysign(weight));
        scratch.0.resize(self.tables.len(), Vec::new());
        for (columns, values) in columns.chunks(1 << 18).zip(values.chunks(1 << 18)) {
            for (&column, value) in columns.iter().zip(values) {
                let entries = &mut scratch.0[(column >> (63 - TABLE_BITS)) as usize];
                work::reserve(entries, 1)?;
                entries.push([
                    column << (TABLE_BITS + 1) | 1,
                    (value * scale + half) as i64,
                ]);
            }
            for (table, entries) in self.tables.iter().zip(&mut scratch.0) {
                job.check()?;
                table.lock().expect("no worker panics").add(entries)?;
                entries.clear();
            }
        }
        Ok(())
    }

    pub fn squared_length(self, job: &Job) -> Result<f64> {
        let of_table = |_, table: Mutex<Table>| {
            let slots = table.into_inner().expect("no worker panics").slots;
            let square = |&[_, sum]: &Entry| u128::from(sum.unsigned_abs()).pow(2);
            Ok(slots.iter().map(square).sum::<u128>())
        };
        let total: u128 = work::map(job, self.tables.into_iter(), of_table)?
            .iter()
            .sum();
        Ok(total as f64 / (ONE * ONE))
    }
}

/// Open addressing. Unlike a `HashMap` it grows by halves, and a slot can be asked for early.
#[derive(Default)]
struct Table {
    slots: Vec<Entry>,
    filled: usize,
}

impl Table {
    fn add(&mut self, entries: &[Entry]) -> Result<()> {
        let most = self.filled + entries.len();
        if 4 * most > 3 * self.slots.len() {
            let old = std::mem::replace(&mut self.slots, work::zeroed(2 * most)?);
            self.filled = 0;
            old.iter()
                .filter(|[key, _]| *key != 0)
                .for_each(|&entry| self.insert(entry));
        }
        for (index, &entry) in entries.iter().enumerate() {
            if let Some(&[key, _]) = entries.get(index + ENTRIES_AHEAD) {
                prefetch(&self.slots[self.home(key)]);
            }
            self.insert(entry);
        }
        Ok(())
    }

    /// It rises with the key, so moving to a larger table reads and writes in order.
    #[inline]
    fn home(&self, key: i64) -> usize {
        ((u128::from(key as u64) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline]
    fn insert(&mut self, [key, amount]: Entry) {
        let mut place = self.home(key);
        while self.slots[place][0] != key && self.slots[place][0] != 0 {
            place += 1;
            if place == self.slots.len() {
                place = 0;
            }
        }
        let [held, sum] = self.slots[place];
        self.filled += usize::from(held == 0);
        self.slots[place] = [key, sum + amount];
    }
}
