//! Numbering the columns that are in use, so that empty ones cost nothing.

use foldhash::HashMap;

use super::Rows;
use crate::error::Result;
use crate::memory;
use crate::runtime::Job;
use crate::work;

/// The columns that hold a value in any of some rows, numbered from 0 in ascending order.
pub struct Columns {
    pub used: Vec<i64>,
    numbers: Numbers,
}

enum Numbers {
    Table(Vec<u32>),
    Hashed(HashMap<i64, u32>),
}

impl Columns {
    pub fn of(sets: &[Rows], job: &Job) -> Result<Self> {
        let all = || sets.iter().flat_map(|rows| rows.entries().0).copied();
        let entries: usize = sets.iter().map(|rows| rows.entries().0.len()).sum();
        let lasts = sets
            .iter()
            .flat_map(|rows| (0..rows.len()).filter_map(|row| rows.row(row).0.last()));
        let width = lasts.max().map_or(0, |&last| last as u64 + 1);
        if width <= 4096 + entries as u64 {
            let _room = memory::claim(20 * width as usize)?;
            let mut table = vec![0; width as usize];
            all().for_each(|column| table[column as usize] = 1);
            let used: Vec<i64> = (0..width as i64)
                .filter(|&c| table[c as usize] == 1)
                .collect();
            for (number, &column) in used.iter().enumerate() {
                table[column as usize] = number as u32;
            }
            let numbers = Numbers::Table(table);
            return Ok(Self { used, numbers });
        }
        let mut hashed = HashMap::default();
        for column in all() {
            job.check()?;
            if hashed.len() == hashed.capacity() {
                // A table of twice the size, and the list of its columns.
                memory::check(56 * hashed.len())?;
            }
            hashed.entry(column).or_insert(0);
        }
        let mut used: Vec<i64> = hashed.keys().copied().collect();
        work::sort_by_key(job, &mut used, |&column| column)?;
        for (column, number) in used.iter().zip(0..) {
            job.check()?;
            hashed.entry(*column).insert_entry(number);
        }
        let numbers = Numbers::Hashed(hashed);
        Ok(Self { used, numbers })
    }

    /// The number of a column that is in use.
    #[inline]
    pub fn number(&self, column: i64) -> usize {
        match &self.numbers {
            Numbers::Table(table) => table[column as usize] as usize,
            Numbers::Hashed(hashed) => hashed[&column] as usize,
        }
    }
}
