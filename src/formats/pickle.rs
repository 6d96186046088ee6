//! A look at a pickle's opcodes before Python loads it. The unpickler allocates whatever a length
//! or a memo index claims, so one damaged byte could otherwise ask for all the memory.

use crate::error::Result;
use crate::refuse;

/// The length of the pickle with which `bytes` starts, if everything that it claims fits in it.
pub fn measure(bytes: &[u8]) -> Result<usize> {
    let mut rest = bytes;
    while let [opcode, arguments @ ..] = rest {
        if *opcode == b'.' {
            return Ok(bytes.len() - arguments.len());
        }
        match skip(*opcode, arguments, bytes.len() - arguments.len()) {
            Some(after) => rest = after,
            None => refuse!(
                "the pickle is truncated or damaged at byte {}",
                bytes.len() - rest.len()
            ),
        }
    }
    refuse!("the pickle is truncated")
}

/// What follows the arguments of `opcode`; the module `pickletools` documents them.
#[inline]
fn skip(opcode: u8, arguments: &[u8], bytes_before: usize) -> Option<&[u8]> {
    let number = |width: usize| {
        let digits = arguments.get(..width)?.iter();
        usize::try_from(digits.rfold(0, |number, &byte| number << 8 | u64::from(byte))).ok()
    };
    let counted = |width: usize| arguments.get(width..)?.get(number(width)?..);
    let line = |text| memchr::memchr(b'\n', text).map(|end| end + 1);
    // Memo indices count up from 0, or from where a pickler's last pickle left off.
    let plausible = |index: usize| (index <= bytes_before + (1 << 20)).then_some(());
    match opcode {
        b'('
        | b')'
        | b'0'
        | b'1'
        | b'2'
        | b'N'
        | b'Q'
        | b'R'
        | b']'
        | b'a'
        | b'b'
        | b'd'
        | b'e'
        | b'l'
        | b'o'
        | b's'
        | b't'
        | b'u'
        | b'}'
        | 0x81
        | 0x85..=0x89
        | 0x8f..=0x94
        | 0x98 => Some(arguments),
        b'K' | b'h' | b'q' | 0x80 => arguments.get(1..),
        b'M' => arguments.get(2..),
        b'J' | b'j' => arguments.get(4..),
        b'G' => arguments.get(8..),
        b'C' | b'U' | 0x8a | 0x8c => counted(1),
        b'B' | b'T' | b'X' | 0x8b => counted(4),
        0x8d | 0x8e | 0x96 => counted(8),
        b'F' | b'I' | b'L' | b'P' | b'S' | b'V' | b'g' => arguments.get(line(arguments)?..),
        b'c' | b'i' => {
            let name = &arguments[line(arguments)?..];
            name.get(line(name)?..)
        }
        b'p' => {
            let (index, after) = arguments.split_at(line(arguments)?);
            plausible(str::from_utf8(index).ok()?.trim().parse().ok()?).and(Some(after))
        }
        b'r' => plausible(number(4)?).and(arguments.get(4..)),
        // A frame only announces the opcodes that follow.
        0x95 => counted(8).and(arguments.get(8..)),
        // The extension opcodes are among these: their cache would bypass the allowlist.
        _ => None,
    }
}
