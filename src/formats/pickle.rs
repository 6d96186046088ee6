//! A look at a pickle's opcodes before Python loads it. The unpickler allocates whatever a length
//! or a memo index claims, so one damaged byte could otherwise ask for all the memory. And Python
//! hashes a tuple by recursion with no limit: deep nesting would overflow the stack, and a tuple
//! that holds another twice, which holds another twice, and so on, would take for ever.

use crate::error::Result;
use crate::refuse;
use crate::runtime::Job;
use crate::work;

pub const DEEPEST: u8 = 100;
/// Hashing or copying this many bytes counts as one step.
const BYTES_PER_STEP: usize = 64;
/// The opcodes between two checks of the job and the memory.
const RUN: usize = 256;

/// The length of the pickle with which `bytes` starts, if everything that it claims fits in it,
/// and the steps that loading it will spend on hashing keys and on the arguments of calls.
pub fn measure(bytes: &[u8], job: &Job) -> Result<(usize, u64)> {
    let (mut rest, mut machine) = (bytes, Machine::default());
    loop {
        job.check()?;
        work::reserve(&mut machine.marks, RUN)?;
        work::reserve(&mut machine.stack, RUN)?;
        work::reserve(&mut machine.memo, RUN)?;
        for _ in 0..RUN {
            let [opcode, arguments @ ..] = rest else {
                refuse!("the pickle is truncated")
            };
            let read = bytes.len() - arguments.len();
            if *opcode == b'.' {
                return Ok((read, machine.steps as u64));
            }
            let step = skip(*opcode, arguments, read).and_then(|after| {
                machine.follow(*opcode, &arguments[..arguments.len() - after.len()])?;
                Some(after)
            });
            match step {
                Some(after) => rest = after,
                None if machine.is_too_deep => {
                    refuse!("the pickle has tuples nested more than {DEEPEST} deep")
                }
                None => refuse!("the pickle is truncated or damaged at byte {}", read - 1),
            }
        }
    }
}

/// What stands for an object, or for several together.
#[derive(Clone, Copy, Default)]
struct Object {
    /// The steps to hash or copy it. Nothing reads a dict's values or an instance's state that way.
    size: u32,
    /// That of its tuples.
    depth: u8,
}

impl Object {
    #[inline]
    fn with(self, other: Self) -> Self {
        Self {
            size: self.size.saturating_add(other.size),
            depth: self.depth.max(other.depth),
        }
    }

    /// A size that has overflowed could be any.
    #[inline]
    fn steps(self) -> f64 {
        match self.size {
            u32::MAX => f64::INFINITY,
            size => size.into(),
        }
    }
}

/// An object on the stack. One that is in the memo lives there, since it may grow under two names.
#[derive(Clone, Copy)]
enum Entry {
    Own(Object),
    Memo(u32),
}

/// The unpickler's stack and memo.
#[derive(Default)]
struct Machine {
    stack: Vec<Entry>,
    marks: Vec<usize>,
    /// Each object, and how often it has gone into the size of another.
    memo: Vec<Option<(Object, u32)>>,
    memoized: usize,
    is_too_deep: bool,
    steps: f64,
    /// What containers gained after they went into the size of another, which leaves that out.
    late: f64,
}

impl Machine {
    /// `None` if `opcode` could not run.
    #[inline(always)]
    fn follow(&mut self, opcode: u8, argument: &[u8]) -> Option<()> {
        let index = || match opcode {
            b'g' | b'p' => str::from_utf8(argument).ok()?.trim().parse().ok(),
            _ => little_endian(argument),
        };
        let contents = match opcode {
            b'g' | b'h' | b'j' => {
                self.stack.push(Entry::Memo(index()?.try_into().ok()?));
                return Some(());
            }
            b'p' | b'q' | b'r' => return self.memoize(index()?),
            0x94 => return self.memoize(self.memoized),
            b'(' => {
                self.marks.push(self.stack.len());
                return Some(());
            }
            b'0' if self.marks.last() == Some(&self.stack.len()) => {
                return self.marks.pop().map(drop);
            }
            0x80 | 0x95 | 0x98 => return Some(()),
            b'0' | b'1' | b'b' => return self.operands(opcode).map(drop),
            b'a' | b'e' | b's' | b'u' | 0x90 => {
                let added = self.operands(opcode)?;
                return self.grow(Object { depth: 0, ..added });
            }
            b't' | 0x85..=0x87 => {
                let mut items = self.operands(opcode)?;
                items.depth += 1;
                self.is_too_deep = items.depth > DEEPEST;
                (!self.is_too_deep).then_some(items)?
            }
            b'd' | b'l' | 0x91 => Object {
                depth: 0,
                ..self.operands(opcode)?
            },
            // A call may hand back its arguments.
            b'Q' | b'R' | b'i' | b'o' | 0x81 | 0x92 | 0x93 => self.operands(opcode)?,
            _ => Object::default(),
        };
        let size = u32::try_from(1 + argument.len() / BYTES_PER_STEP).ok()?;
        let object = contents.with(Object { size, depth: 0 });
        self.stack.push(Entry::Own(object));
        Some(())
    }

    /// Takes what `opcode` works on off the stack, and counts the steps of hashing or copying it.
    fn operands(&mut self, opcode: u8) -> Option<Object> {
        let kept = match opcode {
            b'0' | b'Q' | b'a' | b'b' | 0x85 => self.stack.len().checked_sub(1)?,
            b'R' | b's' | 0x81 | 0x86 | 0x93 => self.stack.len().checked_sub(2)?,
            0x87 | 0x92 => self.stack.len().checked_sub(3)?,
            _ => self.marks.pop()?,
        };
        let are_pairs = matches!(opcode, b'd' | b's' | b'u');
        let operands = self.stack.get(kept..)?.iter();
        let mut all = Object::default();
        for &entry in operands.step_by(1 + usize::from(are_pairs)) {
            all = all.with(match entry {
                Entry::Own(object) => object,
                Entry::Memo(index) => {
                    let (object, uses) = self.memo.get_mut(index as usize)?.as_mut()?;
                    *uses = uses.saturating_add(1);
                    *object
                }
            });
        }
        self.stack.truncate(kept);
        match opcode {
            b'd' | b's' | b'u' | 0x90 | 0x91 => self.steps += all.steps(),
            b'Q' | b'R' | b'b' | b'i' | b'o' | 0x81 | 0x92 => self.steps += all.steps() + self.late,
            _ => {}
        }
        Some(all)
    }

    /// Adds to the container on top of the stack.
    #[inline]
    fn grow(&mut self, added: Object) -> Option<()> {
        match self.stack.last_mut()? {
            Entry::Own(object) => *object = object.with(added),
            Entry::Memo(index) => {
                let (object, uses) = self.memo.get_mut(*index as usize)?.as_mut()?;
                *object = object.with(added);
                if *uses > 0 {
                    self.late += added.steps() * f64::from(*uses);
                }
            }
        }
        Some(())
    }

    /// No pickler gives one object two places in the memo.
    #[inline]
    fn memoize(&mut self, index: usize) -> Option<()> {
        let name = Entry::Memo(index.try_into().ok()?);
        let Entry::Own(object) = std::mem::replace(self.stack.last_mut()?, name) else {
            return None;
        };
        if index == self.memo.len() {
            self.memo.push(None);
        } else if index > self.memo.len() {
            let more = index + 1 - self.memo.len();
            work::reserve(&mut self.memo, more).ok()?;
            self.memo.resize(index + 1, None);
        }
        self.memoized += usize::from(self.memo[index].is_none());
        // The stack may still hold an earlier object of this place, whose size must not be lost.
        let (kept, _) = self.memo[index].get_or_insert_default();
        *kept = kept.with(object);
        Some(())
    }
}

#[inline]
fn little_endian(bytes: &[u8]) -> Option<usize> {
    let digits = bytes.iter();
    usize::try_from(digits.rfold(0, |number, &byte| number << 8 | u64::from(byte))).ok()
}

/// What follows the arguments of `opcode`; the module `pickletools` documents them.
#[inline(always)]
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
        // Among these are DUP, which no pickler writes, and the extension opcodes, whose cache
        // would bypass the allowlist.
        _ => None,
    }
}
