//! Writes columns as lines of CSV.

use std::io::Write;

use crate::error::Result;
use crate::runtime::Job;
use crate::work;

/// The cells of one column.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Integers(&'a [i64]),
    /// Written with the fewest digits that read back exactly.
    Floats(&'a [f64]),
    /// Positions among whole numbers.
    Numbers(&'a [i64], &'a [i64]),
    /// Positions among fields that are ready to write, and where each starts and the last one ends.
    Text(&'a [i64], &'a [u8], &'a [i64]),
}

impl Column<'_> {
    #[inline]
    fn write(self, row: usize, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        out.extend_from_slice(match self {
            Self::Integers(values) => digits.format(values[row]).as_bytes(),
            Self::Floats(values) => {
                return write!(out, "{:?}", values[row]).expect("a vector takes any write");
            }
            Self::Numbers(codes, labels) => digits.format(labels[codes[row] as usize]).as_bytes(),
            Self::Text(codes, text, starts) => {
                let code = codes[row] as usize;
                &text[starts[code] as usize..starts[code + 1] as usize]
            }
        });
    }
}

/// The first `rows` lines, in several pieces.
pub fn lines(job: &Job, columns: &[Column], rows: usize) -> Result<Vec<Vec<u8>>> {
    work::map(job, work::ranges(rows, work::CHUNK), |_, range| {
        let mut out = Vec::with_capacity(8 * columns.len() * range.len());
        for row in range {
            for column in columns {
                column.write(row, &mut out);
                out.push(b',');
            }
            out.pop();
            out.push(b'\n');
        }
        Ok(out)
    })
}
