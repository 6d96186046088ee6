//! The fast way through networkx graphs: plain dicts, read through borrowed pointers.
//!
//! Nothing here runs Python code, allocates a Python object or changes a reference count. While
//! the caller holds the GIL the dicts are therefore frozen memory, which several threads can read.
//! A graph that needs more, such as comparing two equal strings, is declined.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

use crate::graph::{Built, Draft};

/// How many nodes ahead of its use a dict is fetched into the cache.
const LOOKAHEAD: usize = 8;

/// The adjacency dicts of consecutive undirected graphs; null where a graph is of another kind.
pub struct Part(pub Vec<*mut PyObject>);

// SAFETY: the pointers are only read, by `read_parts`, during which the caller holds the GIL.
unsafe impl Sync for Part {}

/// The addresses of the NumPy scalar types that turn up as node ids.
#[derive(Clone, Copy)]
pub struct ScalarTypes {
    int32: usize,
    int64: usize,
}

impl ScalarTypes {
    pub fn new(py: Python<'_>) -> Self {
        use numpy::PyArrayDescrMethods;
        Self {
            int32: numpy::dtype::<i32>(py).typeobj().as_ptr() as usize,
            int64: numpy::dtype::<i64>(py).typeobj().as_ptr() as usize,
        }
    }

    /// The value of a Python or NumPy integer.
    ///
    /// # Safety
    /// `object` must be alive.
    #[inline]
    unsafe fn integer(self, object: *mut PyObject) -> Option<u64> {
        // SAFETY: NumPy's C API lays out a scalar as an object header followed by its value.
        unsafe {
            match ffi::Py_TYPE(object) as usize {
                kind if kind == self.int64 => Some(*object.add(1).cast::<i64>() as u64),
                kind if kind == self.int32 => Some(*object.add(1).cast::<i32>() as u64),
                _ if ffi::PyLong_CheckExact(object) != 0 => {
                    let mut overflow = 0;
                    let value = ffi::PyLong_AsLongLongAndOverflow(object, &mut overflow);
                    (overflow == 0).then_some(value as u64)
                }
                _ => None,
            }
        }
    }
}

/// Reads each part, or declines it, on up to `threads` threads including this one.
///
/// # Safety
/// Every pointer must be null or refer to a live object.
pub unsafe fn read_parts(
    _gil: Python<'_>,
    parts: &[Part],
    types: ScalarTypes,
    threads: usize,
) -> Vec<Option<Built>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut reader = Reader::default();
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        // SAFETY: the objects are alive, and the GIL keeps every other thread from changing them.
        let read = |index: usize| (index, unsafe { reader.read_part(&parts[index], types) });
        indices
            .take_while(|&index| index < parts.len())
            .map(read)
            .collect::<Vec<_>>()
    };
    // Not the pool: it may be busy with another Python thread's job, and we can't give up the GIL.
    let mut results = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads.min(parts.len())).filter_map(spawn).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

#[derive(Default)]
struct Reader {
    /// The id and the dict of neighbours of each node.
    nodes: Vec<(*mut PyObject, *mut PyObject)>,
    /// The near node of each arc, and the id of its far node.
    arcs: Vec<(u32, *mut PyObject)>,
    by_address: Table,
    by_value: Table,
    draft: Draft,
}

impl Reader {
    unsafe fn read_part(&mut self, part: &Part, types: ScalarTypes) -> Option<Built> {
        let mut built = Built::default();
        for (index, &adjacency) in part.0.iter().enumerate() {
            // SAFETY: passed on from `read_parts`.
            unsafe {
                if let Some(&next) = part.0.get(index + 1) {
                    prefetch_entries(next, 16);
                }
                self.gather(adjacency)?;
                self.resolve(types)?;
            }
            built.push(index, &self.draft).ok()?;
        }
        Some(built)
    }

    /// Lists the nodes and arcs. The time goes to cache misses, so dicts are fetched ahead.
    unsafe fn gather(&mut self, adjacency: *mut PyObject) -> Option<()> {
        self.nodes.clear();
        self.arcs.clear();
        // SAFETY: every object is alive, because the dict that holds it is.
        unsafe {
            for_each_item(adjacency, |id, row| {
                prefetch(row.cast());
                self.nodes.push((id, row));
            })?;
            for &(_, row) in self.nodes.iter().take(LOOKAHEAD) {
                prefetch_entries(row, 4);
            }
            for (node, &(_, row)) in self.nodes.iter().enumerate() {
                if let Some(&(_, ahead)) = self.nodes.get(node + LOOKAHEAD) {
                    prefetch_entries(ahead, 4);
                }
                for_each_item(row, |id, _| self.arcs.push((node as u32, id)))?;
            }
        }
        Some(())
    }

    /// Turns ids into node numbers: by identity, which needs no look at the id, or else by value.
    unsafe fn resolve(&mut self, types: ScalarTypes) -> Option<()> {
        let ids = || self.nodes.iter().map(|node| node.0);
        self.by_address.fill(ids().map(|id| Some(id as u64)));
        self.draft.num_nodes = self.nodes.len();
        let edges = &mut self.draft.edges;
        edges.resize(self.arcs.len(), (0, 0));
        let (mut count, mut done) = (0, 0);
        let mut keep_upward = |near: u32, far: u32| {
            edges[count] = (near, far);
            count += usize::from(near <= far);
        };
        for &(near, id) in &self.arcs {
            let Some(far) = self.by_address.get(id as u64) else {
                break;
            };
            keep_upward(near, far);
            done += 1;
        }
        if done < self.arcs.len() {
            // SAFETY: the ids are keys of live dicts.
            let value = |id| unsafe { types.integer(id) };
            self.by_value.fill(ids().map(value));
            for (arc, &(near, id)) in self.arcs.iter().enumerate().skip(done) {
                if let Some(&(_, ahead)) = self.arcs.get(arc + 4 * LOOKAHEAD) {
                    prefetch(ahead.cast());
                }
                keep_upward(near, self.by_value.get(value(id)?)?);
            }
        }
        edges.truncate(count);
        Some(())
    }
}

/// Visits the items of `dict`, unless it is anything but a plain dict.
#[inline]
unsafe fn for_each_item(
    dict: *mut PyObject,
    mut visit: impl FnMut(*mut PyObject, *mut PyObject),
) -> Option<()> {
    // SAFETY: the caller passes null or a live object.
    unsafe {
        if dict.is_null() || ffi::PyDict_CheckExact(dict) == 0 {
            return None;
        }
        let (mut position, mut key, mut value) = (0, null_mut(), null_mut());
        // With the length known early, the processor recovers sooner from misjudging the end.
        for _ in 0..ffi::PyDict_Size(dict) {
            ffi::PyDict_Next(dict, &mut position, &mut key, &mut value);
            visit(key, value);
        }
    }
    Some(())
}

/// Fetches the first cache lines of a dict's table of entries.
#[inline]
unsafe fn prefetch_entries(dict: *mut PyObject, lines: usize) {
    // SAFETY: a dict is longer than five words. CPython keeps the table's address in the fifth;
    // were it elsewhere, the hint would be useless but harmless.
    unsafe {
        if !dict.is_null() && ffi::PyDict_CheckExact(dict) != 0 {
            let table = *dict.cast::<*const u8>().add(4);
            (0..lines).for_each(|line| prefetch(table.wrapping_add(64 * line)));
        }
    }
}

#[inline]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

/// A map from keys to their positions, with open addressing. It is refilled for every graph.
#[derive(Default)]
struct Table {
    slots: Vec<(u64, u32)>,
    shift: u32,
}

impl Table {
    const VACANT: u32 = u32::MAX;

    fn fill(&mut self, keys: impl ExactSizeIterator<Item = Option<u64>>) {
        let size = (4 * keys.len() + 2).next_power_of_two();
        self.shift = 64 - size.trailing_zeros();
        self.slots.clear();
        self.slots.resize(size, (0, Self::VACANT));
        for (position, key) in (0..).zip(keys) {
            if let Some(key) = key {
                let slot = self.slot(key);
                self.slots[slot] = (key, position);
            }
        }
    }

    #[inline]
    fn get(&self, key: u64) -> Option<u32> {
        Some(self.slots[self.slot(key)].1).filter(|&position| position != Self::VACANT)
    }

    #[inline]
    fn slot(&self, key: u64) -> usize {
        // Objects lie 32 bytes apart. Rotating makes such addresses consecutive, and the golden
        // ratio spreads consecutive numbers evenly.
        let spread = if key >> 32 == 0 {
            key
        } else {
            key.rotate_right(5)
        };
        let mut slot = (spread.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize;
        while self.slots[slot].0 != key && self.slots[slot].1 != Self::VACANT {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }
}
