//! Parsers of the text formats in which large sets of graphs are kept.

pub mod digress;
pub mod graph6;
pub mod integers;
pub mod pickle;

use crate::error::Error;

/// An error that names the line of `text` in which `position` lies.
#[cold]
fn error_at(text: &[u8], position: usize, message: impl std::fmt::Display) -> Error {
    let line = 1 + text[..position]
        .iter()
        .filter(|&&byte| byte == b'\n')
        .count();
    Error::Input(format!("line {line}: {message}"))
}

fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
