//! Address space that is held back, so that a refused allocation can be granted after all.
//!
//! Under `ulimit -v` any allocation may be the one that fails, and Rust would abort. The allocator
//! gives up the reserve instead, and running jobs stop at their next check.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

const RESERVE_BYTES: usize = 64 << 20;

static RESERVE: Mutex<Option<Block>> = Mutex::new(None);
static REFUSALS: AtomicU64 = AtomicU64::new(0);

/// An allocation that is never touched, and so takes only address space.
pub(super) struct Block(NonNull<u8>, Layout);

// SAFETY: it owns its allocation, which any thread may free.
unsafe impl Send for Block {}

impl Block {
    pub(super) fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::array::<u8>(bytes.max(1)).ok()?;
        // SAFETY: the size is not zero.
        let start = std::hint::black_box(unsafe { System.alloc(layout) });
        Some(Self(NonNull::new(start)?, layout))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it, with this layout.
        unsafe { System.dealloc(self.0.as_ptr(), self.1) }
    }
}

/// Takes the reserve, or as much of it as there is room for, unless it is held already.
pub fn renew() {
    let mut reserve = RESERVE.lock().unwrap_or_else(PoisonError::into_inner);
    if reserve.is_none() {
        *reserve = (0..6).find_map(|halvings| Block::new(RESERVE_BYTES >> halvings));
    }
}

/// How often the reserve has been spent.
#[inline]
pub fn refusals() -> u64 {
    REFUSALS.load(Relaxed)
}

#[inline]
fn insist(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let start = allocate();
    if !start.is_null() {
        return start;
    }
    spend();
    allocate()
}

#[cold]
fn spend() {
    let mut reserve = RESERVE.lock().unwrap_or_else(PoisonError::into_inner);
    if reserve.take().is_some() {
        REFUSALS.fetch_add(1, Relaxed);
    }
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every call goes to the system's allocator, and one that fails changes nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        insist(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        insist(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        insist(|| unsafe { System.realloc(start, layout, size) })
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        unsafe { System.dealloc(start, layout) }
    }
}
