//! Lines of whole numbers, between which stand spaces, tabs, commas, semicolons or quotes.

use rayon::prelude::*;

use super::{error_at, is_line_break};
use crate::error::{Error, Result};
use crate::runtime::Job;
use crate::work;

const CHUNK_BYTES: usize = 1 << 18;

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'"')
}

/// A place in a text. To bound the reading, cut the text's end; its start gives the line numbers.
pub(super) struct Cursor<'a> {
    pub text: &'a [u8],
    pub position: usize,
}

impl Cursor<'_> {
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        error_at(self.text, self.position, message)
    }

    /// Moves to the next thing that is written, and says whether there is one.
    pub fn skip_blanks(&mut self) -> bool {
        while let Some(&byte) = self.text.get(self.position) {
            if !is_separator(byte) && !is_line_break(byte) {
                return true;
            }
            self.position += 1;
        }
        false
    }

    /// Appends the numbers on the rest of this line to `values`, and returns how many there are.
    pub fn read_line(&mut self, values: &mut Vec<i64>) -> Result<usize> {
        let before = values.len();
        loop {
            work::reserve(values, 1)?;
            // Most of an adjacency matrix is single digits, each with a space: four at a time.
            let mut rest = &self.text[self.position..];
            while let Some((word, after)) = rest.split_first_chunk() {
                let digits = u64::from_le_bytes(*word) ^ u64::from_le_bytes(*b"0 0 0 0 ");
                if digits & !0x0007_0007_0007_0007 != 0 {
                    break;
                }
                work::reserve(values, 5)?;
                values.extend([0, 16, 32, 48].map(|shift| (digits >> shift) as i64 & 7));
                rest = after;
            }
            self.position = self.text.len() - rest.len();
            match *rest {
                [digit @ b'0'..=b'9', b' ', ..] => {
                    values.push((digit - b'0').into());
                    self.position += 2;
                }
                [] | [b'\n' | b'\r', ..] => return Ok(values.len() - before),
                [byte, ..] if is_separator(byte) => self.position += 1,
                _ => values.push(self.read_number()?),
            }
        }
    }

    #[inline]
    fn read_number(&mut self) -> Result<i64> {
        let rest = &self.text[self.position..];
        let ends = |byte: u8| is_separator(byte) || is_line_break(byte);
        let (mut value, mut length) = (0, 0);
        while length < 18
            && let Some(digit @ b'0'..=b'9') = rest.get(length)
        {
            value = 10 * value + i64::from(digit - b'0');
            length += 1;
        }
        if rest.get(length).is_some_and(|&byte| !ends(byte)) {
            // Signs, and what numpy.savetxt makes of whole numbers.
            length = rest
                .iter()
                .position(|&byte| ends(byte))
                .unwrap_or(rest.len());
            let word = String::from_utf8_lossy(&rest[..length.min(40)]);
            value = match word.parse::<f64>() {
                Ok(real) if length <= 40 && real.fract() == 0.0 && real.abs() < 9e15 => real as i64,
                _ => return Err(self.error(format!("expected a whole number, but found {word:?}"))),
            };
        }
        self.position += length;
        Ok(value)
    }
}

/// The numbers of a table, row by row, and the width that all its rows share.
pub fn read_table(text: &[u8], job: &Job) -> Result<(Vec<i64>, usize)> {
    let mut start = Cursor { text, position: 0 };
    start.skip_blanks();
    let width = start.read_line(&mut Vec::new())?;
    let line_end = |from: usize| {
        let rest = text.get(from..).unwrap_or_default();
        rest.iter()
            .position(|&byte| is_line_break(byte))
            .map_or(text.len(), |offset| from + offset)
    };
    let next_cut = |&cut: &usize| (cut < text.len()).then(|| line_end(cut + CHUNK_BYTES));
    let cuts: Vec<usize> = std::iter::successors(Some(0), next_cut).collect();
    let read_chunk = |cut: &[usize]| {
        job.check()?;
        let mut cursor = Cursor {
            text: &text[..cut[1]],
            position: cut[0],
        };
        let mut values = Vec::new();
        while cursor.skip_blanks() {
            let found = cursor.read_line(&mut values)?;
            if found != width {
                return Err(cursor.error(format!(
                    "expected {width} numbers, as on the first line, but found {found}"
                )));
            }
        }
        Ok(values)
    };
    let chunks: Vec<Result<Vec<i64>>> = cuts.par_windows(2).map(read_chunk).collect();
    let chunks = chunks.into_iter().collect::<Result<Vec<_>>>()?;
    Ok((work::concat(job, &chunks)?, width))
}
