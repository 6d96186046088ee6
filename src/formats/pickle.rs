//! A look at a pickle's opcodes before Python loads it. The unpickler allocates whatever a length
//! or a memo index claims, so one damaged byte could otherwise ask for all the memory. And Python
//! hashes a tuple by recursion with no limit, so deeply nested ones would overflow the stack.

use crate::error::Result;
use crate::refuse;
use crate::work;

const DEEPEST: u8 = 100;

/// The length of the pickle with which `bytes` starts, if everything that it claims fits in it.
pub fn measure(bytes: &[u8]) -> Result<usize> {
    let (mut rest, mut nesting) = (bytes, Nesting::default());
    while let [opcode, arguments @ ..] = rest {
        if *opcode == b'.' {
            return Ok(bytes.len() - arguments.len());
        }
        work::reserve(&mut nesting.marks, 1)?;
        work::reserve(&mut nesting.stack, 1)?;
        let step = skip(*opcode, arguments, bytes.len() - arguments.len()).and_then(|after| {
            let depth = nesting.follow(*opcode, &arguments[..arguments.len() - after.len()])?;
            Some((after, depth))
        });
        match step {
            Some((after, ..=DEEPEST)) => rest = after,
            Some(_) => refuse!("the pickle has tuples nested more than {DEEPEST} deep"),
            None => refuse!(
                "the pickle is truncated or damaged at byte {}",
                bytes.len() - rest.len()
            ),
        }
    }
    refuse!("the pickle is truncated")
}

/// The unpickler's stack and memo, with the depth of its tuples in place of each object.
#[derive(Default)]
struct Nesting {
    stack: Vec<u8>,
    marks: Vec<usize>,
    memo: Vec<Option<u8>>,
    memoized: usize,
}

impl Nesting {
    /// The depth of what `opcode` pushes, or `None` if it could not run.
    #[inline]
    fn follow(&mut self, opcode: u8, argument: &[u8]) -> Option<u8> {
        let index = || match opcode {
            b'g' | b'p' => str::from_utf8(argument).ok()?.trim().parse().ok(),
            _ => little_endian(argument),
        };
        let pushed = match opcode {
            b'g' | b'h' | b'j' => (*self.memo.get(index()?)?)?,
            b'2' => *self.stack.last()?,
            b't' => self.pop_to_mark()? + 1,
            0x85..=0x87 => self.pop(usize::from(opcode - 0x84))? + 1,
            // A call may hand back one of its arguments.
            b'Q' => self.pop(1)?,
            b'R' | 0x81 | 0x93 => self.pop(2)?,
            0x92 => self.pop(3)?,
            b'i' | b'o' => self.pop_to_mark()?,
            b'd' | b'l' | 0x91 => self.pop_to_mark().and(Some(0))?,
            b'0' if self.marks.last() == Some(&self.stack.len()) => return self.pop_to_mark(),
            b'0' | b'a' | b'b' => return self.pop(1),
            b's' => return self.pop(2),
            b'1' | b'e' | b'u' | 0x90 => return self.pop_to_mark(),
            b'p' | b'q' | b'r' => return self.memoize(index()?),
            0x94 => return self.memoize(self.memoized),
            b'(' => {
                self.marks.push(self.stack.len());
                return Some(0);
            }
            0x80 | 0x95 | 0x98 => return Some(0),
            _ => 0,
        };
        self.stack.push(pushed);
        Some(pushed)
    }

    /// Takes `count` objects off the stack, and gives the greatest of their depths.
    #[inline]
    fn pop(&mut self, count: usize) -> Option<u8> {
        let kept = self.stack.len().checked_sub(count)?;
        Some(self.stack.drain(kept..).max().unwrap_or(0))
    }

    #[inline]
    fn pop_to_mark(&mut self) -> Option<u8> {
        let mark = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(mark)?)
    }

    #[inline]
    fn memoize(&mut self, index: usize) -> Option<u8> {
        let depth = *self.stack.last()?;
        if index >= self.memo.len() {
            self.memo.resize(index + 1024, None);
        }
        self.memoized += usize::from(self.memo[index].replace(depth).is_none());
        Some(depth)
    }
}

#[inline]
fn little_endian(bytes: &[u8]) -> Option<usize> {
    let digits = bytes.iter();
    usize::try_from(digits.rfold(0, |number, &byte| number << 8 | u64::from(byte))).ok()
}

/// What follows the arguments of `opcode`; the module `pickletools` documents them.
#[inline]
fn skip(opcode: u8, arguments: &[u8], bytes_before: usize) -> Option<&[u8]> {
    let number = |width: usize| little_endian(arguments.get(..width)?);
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
