//! The one way into the core: it releases the GIL, reports progress, and watches for Ctrl-C
//! and for the end of the memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::memory::{self, Watch};
use crate::runtime::{self, Job, POLL_INTERVAL};
use crate::work::CHUNK;

pyo3::import_exception!(graphgauge, InputError);

static THREADS: AtomicUsize = AtomicUsize::new(0);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => InputError::new_err(message),
            Error::Memory(message) => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// Runs `work` on the pool. The calling thread only waits, since it alone can see signals.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Job) -> Result<T> + Send) -> PyResult<T> {
    let mut result = None;
    let keep_result = |job: &Job| {
        result = Some(work(job)?);
        Ok(())
    };
    wait_for(py, Box::new(keep_result))?;
    Ok(result.expect("the work succeeded"))
}

/// Runs `work` on the pool, or at once if it has so few `steps` that waking the pool costs more.
pub fn run_sized<T: Send>(
    py: Python<'_>,
    steps: usize,
    work: impl FnOnce(&Job) -> Result<T> + Send,
) -> PyResult<T> {
    if steps <= CHUNK {
        return Ok(work(&Job::default())?);
    }
    run(py, work)
}

/// Boxed, so that the machinery of the pool is compiled once and not for every caller.
type Work<'a> = Box<dyn FnOnce(&Job) -> Result<()> + Send + 'a>;

fn wait_for(py: Python<'_>, work: Work) -> PyResult<()> {
    // Taken while the GIL is held, so that no other Python thread can fork with the pool locked.
    let pool = runtime::pool(THREADS.load(Relaxed))?;
    memory::reserve::renew();
    let (job, mut watch) = (&Job::default(), Watch::default());
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = sync_channel(1);
            scope.spawn(move |_| drop(sender.send(work(job))));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(outcome) => return outcome.map_err(PyErr::from),
                    // The work panicked, and the scope raises that in place of this error.
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Interrupted.into()),
                    Err(RecvTimeoutError::Timeout) => {}
                }
                // Also without progress: raising from there stops a call that sees no signals.
                let polled = Python::attach(|py| {
                    py.check_signals()?;
                    watch.look()?;
                    report(py, job.take_progress())
                });
                if let Err(error) = polled {
                    job.cancel();
                    return Err(error);
                }
            }
        })
    })?;
    let units = job.take_progress();
    if units > 0 {
        report(py, units)?;
    }
    Ok(())
}

/// This runs Python code, which gives Ctrl-C and other threads their turn.
pub fn report(py: Python<'_>, units: u64) -> PyResult<()> {
    let progress = py.import(pyo3::intern!(py, "graphgauge._base.progress"))?;
    progress.call_method1(pyo3::intern!(py, "advance"), (units,))?;
    Ok(())
}

#[pyfunction]
fn set_threads(count: usize) {
    THREADS.store(count, Relaxed);
}

#[pyfunction]
fn threads() -> usize {
    runtime::thread_count(THREADS.load(Relaxed))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    super::memory::register(module)?;
    module.add_function(wrap_pyfunction!(set_threads, module)?)?;
    module.add_function(wrap_pyfunction!(threads, module)?)
}
