//! The fast way through networkx graphs: plain dicts, read through borrowed pointers.
//!
//! Nothing here runs Python code or gives up the GIL, so no dict can change while it is read. A
//! graph that needs more, such as comparing two equal strings, is declined.

use std::ptr::{null_mut, without_provenance};

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

use crate::graph::GraphBuilder;
use crate::memory;
use crate::simd::prefetch;
use crate::work;

/// How many arcs ahead of its use an id is fetched into the cache.
const LOOKAHEAD: usize = 32;

/// The addresses of the NumPy scalar types that turn up as node ids.
#[derive(Clone, Copy)]
struct ScalarTypes {
    int32: usize,
    int64: usize,
}

impl ScalarTypes {
    fn new(py: Python<'_>) -> Self {
        use numpy::PyArrayDescrMethods;
        Self {
            int32: numpy::dtype::<i32>(py).typeobj().as_ptr() as usize,
            int64: numpy::dtype::<i64>(py).typeobj().as_ptr() as usize,
        }
    }

    /// The value of a Python or NumPy integer.
    ///
    /// # Safety
    /// `object` must be alive, and the GIL held.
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

/// Fetches the memory that follows a graph into the cache, while that graph is read.
///
/// Reading dicts mostly waits for memory, and CPython doesn't tell where their entries lie. But
/// graphs that were made one after another lie one after another. A wrong guess changes nothing.
#[derive(Default)]
struct ReadAhead {
    last_graph: usize,
    next: usize,
    step: usize,
}

impl ReadAhead {
    /// CPython hands out memory in pools of this size, and the current ones are in use already.
    const POOL: usize = 16 << 10;
    /// Graphs that lie further apart were shuffled, or made at different times.
    const NEAR: usize = 1 << 20;
    const LINE: usize = 64;

    fn start_graph(&mut self, address: usize) {
        let is_in_order = address.abs_diff(self.last_graph) < Self::NEAR;
        self.step = if is_in_order { Self::LINE } else { 0 };
        self.last_graph = address;
        if !(address + Self::POOL..address + 5 * Self::POOL).contains(&self.next) {
            self.next = address + Self::POOL;
        }
    }

    /// A sparse graph takes about two cache lines for each arc.
    #[inline]
    fn pass_arc(&mut self) {
        for _ in 0..2 {
            prefetch(without_provenance::<u8>(self.next));
            self.next += self.step;
        }
    }
}

/// Reads unlabelled, undirected graphs, and keeps its buffers from one to the next.
pub struct Reader {
    types: ScalarTypes,
    /// The id and the dict of neighbours of each node.
    nodes: Vec<(*mut PyObject, *mut PyObject)>,
    /// The near node of each arc, and the id of its far node.
    arcs: Vec<(u32, *mut PyObject)>,
    /// The keys of `by_address`, in order.
    addresses: Vec<*mut PyObject>,
    by_address: Table,
    by_value: Table,
    read_ahead: ReadAhead,
}

impl Reader {
    pub fn new(py: Python<'_>) -> Self {
        Self {
            types: ScalarTypes::new(py),
            nodes: Vec::new(),
            arcs: Vec::new(),
            addresses: Vec::new(),
            by_address: Table::default(),
            by_value: Table::default(),
            read_ahead: ReadAhead::default(),
        }
    }

    /// Puts the graph with this `adjacency` in `builder`, and says whether it could.
    pub fn read(&mut self, adjacency: &Bound<'_, PyAny>, builder: &mut GraphBuilder) -> bool {
        builder.clear();
        // SAFETY: `adjacency` proves that the GIL is held, and keeps all that it holds alive.
        unsafe { self.gather(adjacency.as_ptr()).is_some() && self.resolve(builder).is_some() }
    }

    /// Lists the nodes and arcs.
    unsafe fn gather(&mut self, adjacency: *mut PyObject) -> Option<()> {
        self.nodes.clear();
        self.arcs.clear();
        // SAFETY: every object is alive, because the dict that holds it is.
        unsafe {
            for_each_item(adjacency, |id, row| {
                prefetch(row);
                self.nodes.push((id, row));
            })?;
            if let Some((_, row)) = self.nodes.last() {
                self.read_ahead.start_graph(row.addr());
            }
            for (node, &(_, row)) in (0..).zip(&self.nodes) {
                let arcs = (ffi::PyDict_CheckExact(row) != 0).then(|| ffi::PyDict_Size(row))?;
                work::reserve(&mut self.arcs, arcs as usize).ok()?;
                for_each_item(row, |id, _| {
                    self.arcs.push((node, id));
                    self.read_ahead.pass_arc();
                })?;
            }
        }
        Some(())
    }

    /// Turns ids into node numbers: by identity, which needs no look at the id, or else by value.
    unsafe fn resolve(&mut self, builder: &mut GraphBuilder) -> Option<()> {
        memory::check(256 * self.nodes.len() + 8 * self.arcs.len()).ok()?;
        let ids = || self.nodes.iter().map(|node| node.0);
        // Small integers are the same objects in every graph.
        if self.addresses.is_empty() || !ids().eq(self.addresses.iter().copied()) {
            self.addresses.clear();
            self.addresses.extend(ids());
            self.by_address.fill(ids().map(|id| Some(id as u64)));
        }
        builder.num_nodes = self.nodes.len();
        let edges = &mut builder.edges;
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
            let value = |id| unsafe { self.types.integer(id) };
            self.by_value.fill(ids().map(value));
            for (arc, &(near, id)) in self.arcs.iter().enumerate().skip(done) {
                if let Some(&(_, ahead)) = self.arcs.get(arc + LOOKAHEAD) {
                    prefetch(ahead);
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
pub unsafe fn for_each_item(
    dict: *mut PyObject,
    mut visit: impl FnMut(*mut PyObject, *mut PyObject),
) -> Option<()> {
    // SAFETY: the caller holds the GIL and passes a live object.
    unsafe {
        if ffi::PyDict_CheckExact(dict) == 0 {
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

/// A map from keys to their positions, with open addressing. It is refilled, not remade.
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
