//! Rows of fields, split by `csv_core`, with blank lines and comments passed over.

use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

pub struct Dialect {
    /// A space stands for any run of spaces.
    pub delimiter: u8,
    /// The characters that begin a comment.
    pub comments: Vec<u8>,
    /// Whether a line such as `#a,b`, with no space after its marks, is handed on as `commented`.
    pub doubtful_comments: bool,
    /// Whether fields keep the spaces around them, and empty rows count.
    pub exact: bool,
}

impl Dialect {
    pub fn is_spaced(&self) -> bool {
        self.delimiter == b' '
    }
}

pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

pub struct Records<'a> {
    data: &'a [u8],
    at: usize,
    dialect: &'a Dialect,
    reader: Option<Box<Reader>>,
    text: Vec<u8>,
    ends: Vec<usize>,
    fields: Vec<Range<usize>>,
}

/// One row, without the empty fields at its end.
pub struct Row<'a> {
    pub start: usize,
    pub commented: bool,
    pub unclosed: bool,
    text: &'a [u8],
    fields: &'a [Range<usize>],
}

impl<'a> Row<'a> {
    #[expect(clippy::len_without_is_empty, reason = "empty rows are passed over")]
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// The field in `column`, which is empty past the end.
    #[inline]
    pub fn field(&self, column: usize) -> &'a [u8] {
        self.fields
            .get(column)
            .map_or(&[], |range| &self.text[range.clone()])
    }

    #[inline]
    pub fn repeats(&self, header: &[Vec<u8>]) -> bool {
        header.len() == self.len()
            && header
                .iter()
                .enumerate()
                .all(|(i, name)| self.field(i) == name)
    }
}

impl<'a> Records<'a> {
    pub fn new(data: &'a [u8], start: usize, dialect: &'a Dialect) -> Self {
        let (text, ends, fields) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            data,
            at: start,
            dialect,
            reader: None,
            text,
            ends,
            fields,
        }
    }

    #[expect(
        clippy::should_implement_trait,
        reason = "a row borrows from the reader"
    )]
    #[inline]
    pub fn next(&mut self) -> Option<Row<'_>> {
        let data = self.data;
        loop {
            while *data.get(self.at)? == b' ' && !self.dialect.exact || is_line_end(data[self.at]) {
                self.at += 1;
            }
            let start = self.at;
            let commented = self.dialect.comments.contains(&data[start]);
            let has_quote = self.split_plain_line();
            if commented {
                let next = data[start..].iter().find(|&&byte| byte != data[start]);
                let is_cell_end = |byte| byte == self.dialect.delimiter && byte != b' ';
                let glued = next.is_some_and(|&next| next > b' ' || is_cell_end(next));
                if !(glued && self.dialect.doubtful_comments) {
                    continue;
                }
            }
            let quoted = has_quote && !commented;
            let unclosed = quoted && !self.split_quoted_row(start);
            if !self.dialect.exact {
                tidy(
                    if quoted { &self.text } else { data },
                    &mut self.fields,
                    self.dialect,
                );
            }
            if unclosed || !self.fields.is_empty() {
                let text = if quoted { &self.text } else { data };
                return Some(Row {
                    start,
                    commented,
                    unclosed,
                    text,
                    fields: &self.fields,
                });
            }
        }
    }

    /// Cuts a line at its delimiters, and says whether it has a quote and so needs the full parser.
    /// Most lines have none, and building that parser takes longer than reading a small file.
    #[inline]
    fn split_plain_line(&mut self) -> bool {
        self.fields.clear();
        let (mut from, mut at, mut has_quote) = (self.at, self.at, false);
        while let Some(&byte) = self.data.get(at).filter(|&&byte| !is_line_end(byte)) {
            if byte == self.dialect.delimiter {
                self.fields.push(from..at);
                from = at + 1;
            }
            has_quote |= byte == b'"';
            at += 1;
        }
        self.fields.push(from..at);
        self.at = at;
        has_quote
    }

    /// Parses the row at `start` into `text`, and says whether it ended.
    fn split_quoted_row(&mut self, start: usize) -> bool {
        let build = || {
            Box::new(
                ReaderBuilder::new()
                    .delimiter(self.dialect.delimiter)
                    .build(),
            )
        };
        let reader = self.reader.get_or_insert_with(build);
        let (mut written, mut count) = (0, 0);
        self.at = start;
        self.fields.clear();
        loop {
            // The last line may lack its end.
            let rest = &self.data[self.at..];
            let input = if rest.is_empty() { b"\n" } else { rest };
            let (state, read, wrote, ended) =
                reader.read_record(input, &mut self.text[written..], &mut self.ends[count..]);
            (self.at, written, count) = (
                self.at + read.min(rest.len()),
                written + wrote,
                count + ended,
            );
            match state {
                ReadRecordResult::OutputFull => self.text.resize(2 * self.text.len() + 64, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len() + 8, 0),
                ReadRecordResult::InputEmpty if rest.is_empty() => return false,
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        let mut from = 0;
        self.fields.extend(
            self.ends[..count]
                .iter()
                .map(|&end| std::mem::replace(&mut from, end)..end),
        );
        true
    }
}

/// Trims the fields, and drops those that are only padding or a remark.
#[inline]
fn tidy(text: &[u8], fields: &mut Vec<Range<usize>>, dialect: &Dialect) {
    for range in fields.iter_mut() {
        let field = &text[range.clone()];
        let plain = |byte: Option<&u8>| byte.is_none_or(|byte| (b'#'..0x80).contains(byte));
        if !(plain(field.first()) && plain(field.last())) {
            let trimmed = trim(field);
            let start = range.start + (trimmed.as_ptr().addr() - field.as_ptr().addr());
            *range = start..start + trimmed.len();
        }
    }
    if dialect.is_spaced() {
        fields.retain(|range| !range.is_empty());
        // A comment may follow the data, and networkx writes an edge's attributes in braces.
        let is_remark = |range: &Range<usize>| {
            text[range.start] == b'{' || dialect.comments.contains(&text[range.start])
        };
        if let Some(data) = fields.iter().skip(2).position(is_remark) {
            fields.truncate(data + 2);
        }
    }
    while fields.pop_if(|range| range.start == range.end).is_some() {}
}

/// `field` without the spaces around it, or the quotes that a space before them hid from the parser.
fn trim(field: &[u8]) -> &[u8] {
    let invisible = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a');
    let trimmed =
        str::from_utf8(field).map_or(field, |text| text.trim_matches(invisible).as_bytes());
    match trimmed {
        [b'"', inner @ .., b'"'] if field[0] != b'"' => inner,
        _ => trimmed,
    }
}
