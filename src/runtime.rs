//! The thread pool, and the handle through which a running job is watched and cancelled.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::memory::{self, reserve};

/// How long a waiting thread sleeps between looks for Ctrl-C.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Shared between the workers of one call and the thread that waits for them.
pub struct Job {
    cancelled: AtomicBool,
    done: AtomicU64,
    /// The allocator's count when the job began.
    refusals: u64,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            cancelled: AtomicBool::new(false),
            done: AtomicU64::new(0),
            refusals: reserve::refusals(),
        }
    }
}

impl Job {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the job is cancelled or out of memory. Long loops call it every few milliseconds.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        if reserve::refusals() != self.refusals {
            return Err(memory::out_of_memory());
        }
        Ok(())
    }

    /// Records finished units of work (graphs, pairs), then checks for cancellation.
    pub fn advance(&self, units: usize) -> Result<()> {
        self.done.fetch_add(units as u64, Relaxed);
        self.check()
    }

    /// Runs a library call that cannot be cancelled on threads of its own.
    /// On cancellation it is left to finish unheard, so that the caller need not wait for it.
    pub fn abandonable<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let pool = start_pool(rayon::current_num_threads())?;
        let (sender, receiver) = sync_channel(1);
        let send = move || drop(sender.send(pool.install(work)));
        let worker = std::thread::Builder::new().spawn(send);
        let worker = worker.map_err(|_| memory::out_of_memory())?;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(outcome) => return Ok(outcome),
                Err(RecvTimeoutError::Timeout) => self.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(worker.join().expect_err("it sent no result"))
                }
            }
        }
    }

    /// The units finished since the last call.
    pub fn take_progress(&self) -> u64 {
        self.done.swap(0, Relaxed)
    }
}

struct OwnedPool {
    process: u32,
    pool: Arc<ThreadPool>,
}

static POOL: Mutex<Option<OwnedPool>> = Mutex::new(None);

/// This process's pool of `threads` workers; 0 means one for each core.
///
/// Rayon's global pool hangs in a forked child, which inherits its state but not its threads.
pub fn pool(threads: usize) -> Result<Arc<ThreadPool>> {
    let process = std::process::id();
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(current) = slot.take() {
        if current.process != process {
            // Dropping it would signal threads that exist only in the parent.
            std::mem::forget(current);
        } else if current.pool.current_num_threads() == thread_count(threads) {
            return Ok(slot.insert(current).pool.clone());
        }
    }
    let pool = Arc::new(start_pool(thread_count(threads))?);
    Ok(slot.insert(OwnedPool { process, pool }).pool.clone())
}

fn start_pool(threads: usize) -> Result<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|index| format!("graphgauge-{index}"))
        .stack_size(16 << 20)
        .build()
        .map_err(|cause| Error::Input(format!("cannot start {threads} threads: {cause}")))
}

/// The number of workers that a request for `threads` stands for.
pub fn thread_count(threads: usize) -> usize {
    // Asking the system reads cgroup files, which is too slow to do on every call.
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    match threads {
        0 => *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from)),
        _ => threads,
    }
}
