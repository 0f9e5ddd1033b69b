//! Ctrl-C and SIGTERM, for commands that have something to save or to clean up.

use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// The error of a command that stopped because it was asked to. It has already said so.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// From now on, a signal makes [`is_requested`] true instead of ending the process.
pub fn catch() {
    // This fails only if a handler is already in place.
    _ = ctrlc::set_handler(|| REQUESTED.store(true, Ordering::Relaxed));
}

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
