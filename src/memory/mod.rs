//! Refusing work that does not fit in memory, where Rust or Linux would end the process.
//!
//! A step that allocates much at once asks first, with [`check`] or [`claim`]. Many small
//! allocations are caught as they add up: by [`reserve`] if the system refuses one, and by
//! [`Watch`] if it grants more than it has.

mod limits;
pub mod reserve;

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};
use limits::Limits;
use reserve::Block;

/// What must remain for the allocations that are too small to ask about.
const SPARE: usize = 16 << 20;
const SMALL: usize = 8 << 20;

static CLAIMED: AtomicUsize = AtomicUsize::new(0);

/// Memory that a thread is about to allocate piece by piece. Others leave room for it.
#[must_use]
pub struct Claim(usize);

impl Drop for Claim {
    #[inline]
    fn drop(&mut self) {
        if self.0 > 0 {
            CLAIMED.fetch_sub(self.0, Relaxed);
        }
    }
}

/// Fails unless there is room for `bytes` more.
#[inline]
pub fn check(bytes: usize) -> Result<()> {
    claim(bytes).map(drop)
}

/// [`check`], for scratch space that other threads may be asking for too.
#[inline]
pub fn claim(bytes: usize) -> Result<Claim> {
    match bytes < SMALL {
        true => Ok(Claim(0)),
        false => claim_large(bytes),
    }
}

#[cold]
fn claim_large(bytes: usize) -> Result<Claim> {
    if left().is_some_and(|left| left.saturating_sub(SPARE) < bytes) {
        return Err(too_much(bytes));
    }
    let others = CLAIMED.fetch_add(bytes, Relaxed);
    let claim = Claim(bytes);
    let room = [bytes, others.saturating_add(SPARE)].map(Block::new);
    match room.iter().all(Option::is_some) {
        true => Ok(claim),
        false => Err(too_much(bytes)),
    }
}

/// [`check`], for `copies` tables of zeros, of which little may ever be touched.
pub fn check_tables(copies: usize, bytes: usize) -> Result<()> {
    if copies.saturating_mul(bytes) < SMALL {
        return Ok(());
    }
    let room: Option<Vec<_>> = (0..copies).map(|_| Block::new(bytes)).collect();
    room.map(drop)
        .ok_or_else(|| too_much(copies.saturating_mul(bytes)))
}

pub fn too_much(bytes: usize) -> Error {
    let gigabytes = bytes as f64 / 1e9;
    Error::Memory(format!(
        "this needs more memory than there is: {gigabytes:.2} GB more at once; use a smaller \
         input or fewer threads"
    ))
}

pub fn out_of_memory() -> Error {
    Error::Memory(
        "this needs more memory than there is; use a smaller input or fewer threads".into(),
    )
}

/// The bytes that the process can still fill, if the system tells.
fn left() -> Option<usize> {
    static LIMITS: LazyLock<Limits> = LazyLock::new(|| Limits::find(Path::new("/")));
    LIMITS.left()
}

/// Looks at the process from time to time while a job runs.
#[derive(Default)]
pub struct Watch {
    resident: Option<usize>,
}

impl Watch {
    /// Fails if the process, growing as it does, would run out of memory before the next look.
    pub fn look(&mut self) -> Result<()> {
        self.judge(limits::resident(), left)
    }

    fn judge(&mut self, now: Option<usize>, left: impl Fn() -> Option<usize>) -> Result<()> {
        let before = std::mem::replace(&mut self.resident, now);
        match before.zip(now) {
            Some((before, now)) if now > before => match left() {
                Some(left) if left < now - before + SPARE => Err(out_of_memory()),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_that_outgrows_the_memory_is_stopped() {
        let mut watch = Watch::default();
        let mut fits =
            |now: usize, left: usize| watch.judge(Some(now << 20), || Some(left << 20)).is_ok();
        assert!(fits(500, 1) && fits(500, 1) && fits(600, 200));
        assert!(!fits(700, 100));
    }

    #[test]
    fn an_impossible_size_is_refused() {
        assert!(check(usize::MAX).is_err() && check_tables(2, usize::MAX).is_err());
        assert_eq!(check(SMALL), Ok(()));
    }
}
