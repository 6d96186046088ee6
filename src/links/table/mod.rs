//! Reads the columns of a delimited text file, in parallel pieces, once its layout is known.

pub mod ids;
pub mod records;
pub mod write;

use std::ops::Range;

use self::ids::{Ids, Numbered};
use self::records::{Dialect, Records, is_line_end};
use crate::error::{Error, Result};
use crate::memory;
use crate::runtime::Job;
use crate::work;

const PIECE: usize = 1 << 21;

pub struct Layout {
    pub dialect: Dialect,
    /// Where the first row starts.
    pub start: usize,
    /// The number of columns.
    pub width: usize,
    /// Whether rows may have more or fewer columns.
    pub ragged: bool,
    /// The header's fields. A row that repeats them is passed over, as in joined files.
    pub header: Vec<Vec<u8>>,
    /// Groups of columns that hold names. Those of one group are numbered together.
    pub names: Vec<Vec<usize>>,
    pub numbers: Vec<usize>,
    /// Whether names stay text even if all of them are whole numbers.
    pub text: bool,
}

pub struct Columns {
    pub names: Vec<Numbered>,
    pub numbers: Vec<Vec<f64>>,
}

struct Piece {
    names: Vec<Ids>,
    numbers: Vec<Vec<f64>>,
    /// For each column of numbers, the first row with a decimal point and with a decimal comma.
    decimal_marks: Vec<[Option<usize>; 2]>,
    /// The start of a row whose quote is still open at the end.
    unclosed: Option<usize>,
}

/// `data` from `start` on, cut just after bytes at which `is_end` holds.
fn pieces(data: &[u8], mut start: usize, is_end: fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    while start < data.len() {
        let from = data.len().min(start + PIECE);
        let rest = data[from..].iter().position(|&byte| is_end(byte));
        let end = rest.map_or(data.len(), |length| from + length + 1);
        ranges.push(start..end);
        start = end;
    }
    ranges
}

pub fn read(job: &Job, data: &[u8], layout: &Layout) -> Result<Columns> {
    let ranges = pieces(data, layout.start, is_line_end);
    let shards = ids::shards_for(data.len());
    // A cut inside a quoted field leaves its piece unclosed, and makes nonsense of the next one.
    let parsed = work::map(job, ranges.into_iter(), |_, range| {
        let piece = read_piece(job, data, range.clone(), layout, shards);
        job.advance(range.len()).map(|()| piece)
    })?;
    let mut pieces = Vec::new();
    for piece in parsed {
        let piece = piece?;
        let unclosed = piece.unclosed;
        pieces.push(piece);
        if let Some(start) = unclosed {
            let rest = read_piece(job, data, start..data.len(), layout, shards)?;
            if let Some(row) = rest.unclosed {
                return Err(at_line(
                    data,
                    row,
                    "a quote is never closed; close it or remove it",
                ));
            }
            pieces.push(rest);
            break;
        }
    }
    let mut numbers = Vec::new();
    for column in 0..layout.numbers.len() {
        let first = |mark: usize| {
            pieces
                .iter()
                .find_map(|piece| piece.decimal_marks[column][mark])
        };
        if let (Some(point), Some(comma)) = (first(0), first(1)) {
            let cause = "the column has numbers with a point and with a comma; write all of them \
                         with the same decimal mark and no thousands separator";
            return Err(at_line(data, point.max(comma), cause));
        }
        let parts: Vec<_> = pieces
            .iter()
            .map(|piece| piece.numbers[column].as_slice())
            .collect();
        numbers.push(work::concat(job, &parts)?);
    }
    let names = (0..layout.names.len()).map(|group| {
        let parts = pieces
            .iter_mut()
            .map(|piece| std::mem::take(&mut piece.names[group]));
        ids::number(job, parts.collect(), shards, layout.text)
    });
    Ok(Columns {
        names: names.collect::<Result<_>>()?,
        numbers,
    })
}

fn read_piece(
    job: &Job,
    data: &[u8],
    range: Range<usize>,
    layout: &Layout,
    shards: usize,
) -> Result<Piece> {
    let mut piece = Piece {
        names: layout.names.iter().map(|_| Ids::default()).collect(),
        numbers: vec![Vec::new(); layout.numbers.len()],
        decimal_marks: vec![[None; 2]; layout.numbers.len()],
        unclosed: None,
    };
    // At most 8 bytes of numbers for 2 of text, in lists that double. A piece after a quote is long.
    memory::check_tables(1, range.len().saturating_sub(2 * PIECE) * 8)?;
    let mut records = Records::new(&data[..range.end], range.start, &layout.dialect);
    while let Some(row) = records.next() {
        job.check()?;
        let fail = |cause: &str| at_line(data, row.start, cause);
        if row.unclosed {
            piece.unclosed = Some(row.start);
            break;
        }
        if row.commented {
            // An edge between numbers was commented out, but `#12` beside a name is a name.
            let numbered = (0..row.len().min(2)).all(|column| {
                let field = row.field(column);
                let marks = field.iter().take_while(|&&byte| byte == data[row.start]);
                let skipped = if column == 0 { marks.count() } else { 0 };
                ids::whole_number(&field[skipped..]).is_some()
            });
            if row.len() == layout.width && !numbered && !row.repeats(&layout.header) {
                let mark = data[row.start] as char;
                return Err(fail(&format!(
                    "this could be a comment, or a name that begins with {mark}; pass \
                     comments='{mark}' (--comments '{mark}') to skip such lines, or comments='' \
                     to read them"
                )));
            }
            continue;
        }
        if row.repeats(&layout.header) {
            continue;
        }
        let too_few = layout.dialect.is_spaced() && row.len() < layout.width;
        if !layout.ragged && (row.len() > layout.width || too_few) {
            return Err(fail(&format!(
                "there are {} columns here and {} elsewhere; put quotes around a name that holds \
                 the delimiter, and pass over lines above the table with skip= (--skip)",
                row.len(),
                layout.width
            )));
        }
        let field = |column: usize| match row.field(column) {
            [] if !layout.dialect.exact || column >= row.len() => Err(fail(&format!(
                "column {} is empty; fill it or remove the line",
                column + 1
            ))),
            field => Ok(field),
        };
        for (ids, columns) in piece.names.iter_mut().zip(&layout.names) {
            for &column in columns {
                let name = field(column)?;
                if let (Ids::Numbers(numbers), Some(number)) = (&mut *ids, ids::whole_number(name))
                {
                    numbers.push(number);
                } else if layout.dialect.exact || !name.iter().any(|&byte| byte < b' ') {
                    ids.push_text(name, shards);
                } else {
                    return Err(fail(&format!(
                        "the name {} holds a tab, a line break or a control character; look for a \
                         stray quote, a second kind of delimiter, or damage",
                        shown(name)
                    )));
                }
            }
        }
        for (index, &column) in layout.numbers.iter().enumerate() {
            let text = field(column)?;
            let Some(number) = parse_number(text).filter(|number| !number.is_nan()) else {
                return Err(fail(&format!(
                    "{} in column {} is not a number",
                    shown(text),
                    column + 1
                )));
            };
            piece.numbers[index].push(number);
            for (first, mark) in piece.decimal_marks[index].iter_mut().zip(b".,") {
                if first.is_none() && text.contains(mark) {
                    *first = Some(row.start);
                }
            }
        }
    }
    Ok(piece)
}

/// A number with a decimal point or a decimal comma.
fn parse_number(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    text.parse()
        .or_else(|_| text.replacen(',', ".", 1).replacen('−', "-", 1).parse())
        .ok()
}

fn shown(text: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(40)]))
}

/// The number of the line that holds `offset`, from 1.
pub fn line_number(data: &[u8], offset: usize) -> usize {
    let ends_line =
        |&at: &usize| data[at] == b'\n' || (data[at] == b'\r' && data.get(at + 1) != Some(&b'\n'));
    (0..offset).filter(ends_line).count() + 1
}

fn at_line(data: &[u8], offset: usize, cause: &str) -> Error {
    Error::Input(format!("line {}: {cause}", line_number(data, offset)))
}
