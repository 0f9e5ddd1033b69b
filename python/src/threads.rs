//! Thread pools of our own. rayon's global one would hang in a process forked after its first use.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arguments::whole;
use crate::error::Result;

/// The searching bots recurse, and expect a main thread's stack.
const STACK_SIZE: usize = 8 << 20;

/// A pool that can tell when a fork has left its threads behind.
pub struct Workers {
    pool: ThreadPool,
    process: u32,
}

/// The `threads` argument. `None` is all cores.
pub fn thread_count(threads: &Bound<'_, PyAny>) -> Result<usize> {
    Ok(match threads.is_none() {
        true => std::thread::available_parallelism().map_or(1, usize::from),
        false => whole("threads", threads, 1..=1024)? as usize,
    })
}

impl Workers {
    pub fn new(threads: usize) -> PyResult<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).build();
        let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
        Ok(Self { pool, process: std::process::id() })
    }

    /// The pool, started anew if this process is a fork of the one that made it.
    pub fn pool(&mut self) -> PyResult<&ThreadPool> {
        if self.process != std::process::id() {
            let fresh = Self::new(self.pool.current_num_threads())?;
            // Dropping it could wait for a lock that a thread of the parent held.
            std::mem::forget(std::mem::replace(self, fresh));
        }
        Ok(&self.pool)
    }
}
