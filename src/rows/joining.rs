//! Joining rows while they are made, so that a large set never exists twice.

use std::collections::BTreeMap;
use std::ops::Range;

use super::RowBuffer;
use crate::error::Result;

/// Up to this many entries wait, so that a small set is joined in one step at its exact size.
const WAITING: usize = 1 << 22;

/// Several tables, whose rows arrive in runs and in any order.
pub struct Joining {
    tables: Vec<RowBuffer>,
    joined: usize,
    /// By its first row, the end of each run and its part of each table.
    waiting: BTreeMap<usize, (usize, Vec<RowBuffer>)>,
    entries: usize,
}

impl Joining {
    pub fn new(tables: usize) -> Self {
        Self {
            tables: vec![RowBuffer::default(); tables],
            joined: 0,
            waiting: BTreeMap::new(),
            entries: 0,
        }
    }

    pub fn add(&mut self, run: Range<usize>, parts: Vec<RowBuffer>) -> Result<()> {
        self.entries += parts.iter().map(|part| part.values.len()).sum::<usize>();
        self.waiting.insert(run.start, (run.end, parts));
        if self.entries > WAITING {
            self.join()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<RowBuffer>> {
        self.join()?;
        for table in &mut self.tables {
            table.columns.shrink_to_fit();
            table.values.shrink_to_fit();
        }
        Ok(self.tables)
    }

    /// Appends the runs that no missing one precedes.
    fn join(&mut self) -> Result<()> {
        let (first, mut runs) = (self.joined, Vec::new());
        while let Some((end, parts)) = self.waiting.remove(&self.joined) {
            self.joined = end;
            runs.push(parts);
        }
        for (index, table) in self.tables.iter_mut().enumerate() {
            let entries = runs.iter().map(|parts| parts[index].values.len()).sum();
            table.reserve(self.joined - first, entries)?;
            self.entries -= entries;
            for parts in &mut runs {
                table.append(std::mem::take(&mut parts[index]));
            }
        }
        Ok(())
    }
}
