//! How much a loaded pickle stands for. It may hold one object in many places, and NumPy and the
//! readers visit each place.

use foldhash::HashMap;
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyRange, PySet};
use pyo3::types::{PyString, PyTuple};

use super::plain_dicts::for_each_item;
use crate::error::Error;
use crate::formats::pickle::DEEPEST;
use crate::python::gateway;

/// A list costs its reader as much as this many numbers in it do.
const PER_SEQUENCE: u64 = 32;
/// So many characters, or entries of an array, cost as much as one number in a list.
const PACKED: usize = 8;
/// Anything smaller is counted again sooner than it is remembered.
const REMEMBERED: u64 = 256;
const BETWEEN_LOOKS: u64 = 1 << 20;

/// The values in `loaded`, each counted wherever it occurs, or else some number above `most`.
/// An instance of `stub` counts as its `contents`.
#[pyfunction]
pub fn count_values<'py>(
    loaded: Bound<'py, PyAny>,
    stub: Bound<'py, PyAny>,
    most: u64,
) -> PyResult<u64> {
    let mut tally = Tally {
        stub,
        most,
        total: 0,
        next_look: BETWEEN_LOOKS,
        sizes: HashMap::default(),
        open: Vec::new(),
    };
    tally.add(&loaded, 0)?;
    Ok(tally.total)
}

struct Tally<'py> {
    stub: Bound<'py, PyAny>,
    most: u64,
    total: u64,
    next_look: u64,
    /// By address. Holding the object keeps another from taking that.
    sizes: HashMap<usize, (u64, Bound<'py, PyAny>)>,
    /// The stubs that are being counted. No reader follows one back into itself.
    open: Vec<usize>,
}

/// Visits the keys and the values of `dict`, unless it is anything but a plain dict.
///
/// # Safety
/// `visit` must run no Python code, which could change the dict.
#[inline]
unsafe fn for_each_part<'py>(
    dict: &Bound<'py, PyAny>,
    mut visit: impl FnMut(&Bound<'py, PyAny>),
) -> Option<()> {
    // SAFETY: `dict` proves that the GIL is held, and keeps all that it holds alive.
    unsafe {
        for_each_item(dict.as_ptr(), |key, value| {
            visit(&Borrowed::from_ptr(dict.py(), key));
            visit(&Borrowed::from_ptr(dict.py(), value));
        })
    }
}

/// The size of a number, a string, or a dict of a few of these, as most dicts of attributes are.
#[inline(always)]
fn flat_size(value: &Bound<'_, PyAny>) -> Option<u64> {
    if !value.is_exact_instance_of::<PyDict>() {
        return scalar_size(value);
    }
    let mut size = Some(1);
    match value.cast_exact::<PyDict>().ok()?.len() {
        0 => {}
        // SAFETY: `scalar_size` runs no Python code.
        1..=3 => unsafe {
            for_each_part(value, |part| {
                size = size.and_then(|sum| Some(sum + scalar_size(part)?))
            })?
        },
        _ => return None,
    }
    size
}

#[inline(always)]
fn scalar_size(value: &Bound<'_, PyAny>) -> Option<u64> {
    if value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_exact_instance_of::<PyBool>()
        || value.is_none()
    {
        return Some(1);
    }
    let length = value
        .is_exact_instance_of::<PyString>()
        .then(|| value.len());
    Some(1 + (length?.ok()? / PACKED) as u64)
}

impl<'py> Tally<'py> {
    fn add(&mut self, value: &Bound<'py, PyAny>, depth: u8) -> PyResult<()> {
        let (address, before) = (value.as_ptr() as usize, self.total);
        if before > self.most {
            return Ok(());
        }
        if before > self.next_look {
            self.next_look = before + BETWEEN_LOOKS;
            gateway::report(value.py(), 0)?;
        }
        if depth > DEEPEST {
            let fault = format!("nested more than {DEEPEST} deep, or that contain themselves");
            return Err(Error::Input(format!("the pickle has lists or dicts {fault}")).into());
        }
        if let Some((size, _)) = self.sizes.get(&address) {
            self.total += size;
            return Ok(());
        }
        self.total += 1;
        self.add_contents(value, depth + 1)?;
        if self.total - before >= REMEMBERED {
            self.sizes
                .insert(address, (self.total - before, value.clone()));
        }
        Ok(())
    }

    fn add_contents(&mut self, value: &Bound<'py, PyAny>, depth: u8) -> PyResult<()> {
        let mut nested = Vec::new();
        let sort = |part: &Bound<'py, PyAny>| match flat_size(part) {
            Some(size) => self.total += size,
            None => nested.push(part.clone()),
        };
        // SAFETY: `flat_size` runs no Python code.
        if unsafe { for_each_part(value, sort) }.is_some() {
            for part in nested {
                self.add(&part, depth)?;
            }
        } else if let Ok(ordered) = value.cast::<PyDict>() {
            self.add_each(&ordered.keys(), depth)?;
            self.add_each(&ordered.values(), depth)?;
        } else if value.is_instance_of::<PyList>()
            || value.is_instance_of::<PyTuple>()
            || value.is_exact_instance_of::<PySet>()
            || value.is_exact_instance_of::<PyFrozenSet>()
        {
            self.total += PER_SEQUENCE;
            self.add_each(value, depth)?;
        } else if let Ok(array) = value.cast::<PyUntypedArray>() {
            self.total += (array.len() / PACKED) as u64;
        } else if value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyRange>() {
            self.total += (value.len()? / PACKED) as u64;
        } else if value.is_instance(&self.stub)? && !self.open.contains(&(value.as_ptr() as usize))
        {
            self.open.push(value.as_ptr() as usize);
            self.add_each(&value.call_method0(intern!(value.py(), "contents"))?, depth)?;
            self.open.pop();
        }
        Ok(())
    }

    fn add_each(&mut self, items: &Bound<'py, PyAny>, depth: u8) -> PyResult<()> {
        for item in items.try_iter()? {
            let item = item?;
            match flat_size(&item) {
                Some(size) => self.total += size,
                None => self.add(&item, depth)?,
            }
            // Making the next item could take as long as this one stands for.
            if self.total > self.most {
                break;
            }
        }
        Ok(())
    }
}
