//! The core's checks of memory, for what Python and NumPy allocate.

use std::ffi::c_void;
use std::ptr::{from_ref, null_mut};
use std::sync::OnceLock;

use numpy::npyffi::is_numpy_2;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyTuple};

use crate::memory::{self, Watch};

/// For a large step of another library, to which Linux grants memory even if it cannot fill it.
#[pyfunction]
fn check_memory(bytes: usize) -> PyResult<()> {
    Ok(memory::check(bytes)?)
}

/// For Python's objects, which are too many and too small to ask about.
#[pyclass(module = "graphgauge._core.runtime")]
struct MemoryWatch(Watch);

#[pymethods]
impl MemoryWatch {
    #[new]
    fn new() -> Self {
        Self(Watch::default())
    }

    fn is_running_out(&mut self) -> bool {
        self.0.look().is_err()
    }
}

/// A context in which NumPy raises `MemoryError` for a new array that could not be filled.
/// It uses the allocator hook of NEP 49, whose choice is a context variable.
#[pyclass(module = "graphgauge._core.runtime")]
struct CheckedArrays(Option<Py<PyAny>>);

#[pymethods]
impl CheckedArrays {
    #[new]
    fn new() -> Self {
        Self(None)
    }

    fn __enter__(&mut self, py: Python<'_>) -> PyResult<()> {
        let hook = Hook::get(py)?;
        self.0 = Some(hook.choose(py, &hook.checked)?);
        Ok(())
    }

    #[pyo3(signature = (*_error))]
    fn __exit__(&mut self, py: Python<'_>, _error: &Bound<'_, PyTuple>) -> PyResult<()> {
        if let Some(earlier) = self.0.take() {
            Hook::get(py)?.choose(py, &earlier)?;
        }
        Ok(())
    }
}

/// NumPy's `PyDataMem_Handler`, in version 1. Addresses that are only passed on are numbers here.
#[repr(C)]
#[derive(Clone, Copy)]
struct Handler {
    name: [u8; 127],
    version: u8,
    context: usize,
    malloc: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
    calloc: unsafe extern "C" fn(*mut c_void, usize, usize) -> *mut c_void,
    realloc: usize,
    free: usize,
}

/// NumPy's own handler, which does all the work.
static USUAL: OnceLock<Handler> = OnceLock::new();

unsafe extern "C" fn checked_malloc(context: *mut c_void, bytes: usize) -> *mut c_void {
    match (memory::check(bytes), USUAL.get()) {
        // SAFETY: the context is a copy of the usual handler's.
        (Ok(()), Some(usual)) => unsafe { (usual.malloc)(context, bytes) },
        _ => null_mut(),
    }
}

unsafe extern "C" fn checked_calloc(context: *mut c_void, len: usize, size: usize) -> *mut c_void {
    match (memory::check(len.saturating_mul(size)), USUAL.get()) {
        // SAFETY: the context is a copy of the usual handler's.
        (Ok(()), Some(usual)) => unsafe { (usual.calloc)(context, len, size) },
        _ => null_mut(),
    }
}

struct Hook {
    set_handler: unsafe extern "C" fn(*mut PyObject) -> *mut PyObject,
    checked: Py<PyAny>,
}

impl Hook {
    /// The places of `PyDataMem_SetHandler` and `PyDataMem_DefaultHandler` in NumPy's C API.
    const SET_HANDLER: usize = 304;
    const DEFAULT_HANDLER: usize = 306;

    fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static HOOK: PyOnceLock<Hook> = PyOnceLock::new();
        HOOK.get_or_try_init(py, || {
            let package = if is_numpy_2(py) { "_core" } else { "core" };
            let module = py.import(format!("numpy.{package}.multiarray"))?;
            let api = module.getattr("_ARRAY_API")?.cast_into::<PyCapsule>()?;
            let table = api.pointer_checked(None)?.cast::<*mut c_void>();
            let name = c"mem_handler";
            // SAFETY: NumPy has had both entries since 1.22, and its table never goes away. Nor
            // does our handler, which every array that it has allocated needs to be freed.
            unsafe {
                let default = *table.add(Self::DEFAULT_HANDLER).read().cast();
                let default = Bound::from_borrowed_ptr(py, default).cast_into::<PyCapsule>()?;
                let usual = default.pointer_checked(Some(name))?.cast::<Handler>();
                let handler = Box::leak(Box::new(Handler {
                    name: std::array::from_fn(|at| *b"graphgauge".get(at).unwrap_or(&0)),
                    version: 1,
                    malloc: checked_malloc,
                    calloc: checked_calloc,
                    ..*USUAL.get_or_init(|| usual.read())
                }));
                let address = from_ref(handler).cast_mut().cast();
                let capsule = ffi::PyCapsule_New(address, name.as_ptr(), None);
                Ok(Self {
                    set_handler: table.add(Self::SET_HANDLER).cast().read(),
                    checked: Bound::from_owned_ptr_or_err(py, capsule)?.unbind(),
                })
            }
        })
    }

    /// Makes NumPy use `handler` in the present context, and gives the one that it used before.
    fn choose(&self, py: Python<'_>, handler: &Py<PyAny>) -> PyResult<Py<PyAny>> {
        // SAFETY: `handler` is ours or one that NumPy gave, and the result is a new reference.
        let earlier =
            unsafe { Bound::from_owned_ptr_or_err(py, (self.set_handler)(handler.as_ptr())) };
        Ok(earlier?.unbind())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CheckedArrays>()?;
    module.add_class::<MemoryWatch>()?;
    module.add_function(wrap_pyfunction!(check_memory, module)?)
}
