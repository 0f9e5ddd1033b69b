//! Ctrl-C and SIGTERM, for commands that have something to save or to clean up.
//!
//! Outside bots need nothing from here: they are killed however the program ends.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Signals this close together are one request: `timeout`, for one, sends its signal twice.
const ECHO: Duration = Duration::from_secs(1);

static REQUESTED: OnceLock<Instant> = OnceLock::new();

/// The error of a command that stopped because it was asked to. It has already said so.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// From now on, a signal makes [`is_requested`] true instead of ending the process. A later one
/// does end it, since a slow bot can make the orderly stop take minutes.
pub fn catch() {
    // Under `nohup`, closing the terminal must not stop a run.
    let was_ignored = ignore_hangups();
    // This fails only if a handler is already in place.
    _ = ctrlc::set_handler(|| {
        if REQUESTED.get_or_init(Instant::now).elapsed() > ECHO {
            crate::view::terminal::restore();
            std::process::exit(super::INTERRUPTED.into());
        }
    });
    if was_ignored {
        ignore_hangups();
    }
}

/// Returns whether they were ignored already.
#[cfg(unix)]
#[expect(unsafe_code, reason = "`ctrlc` takes over SIGHUP even where it is ignored")]
fn ignore_hangups() -> bool {
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

#[cfg(not(unix))]
fn ignore_hangups() -> bool {
    false
}

pub fn is_requested() -> bool {
    REQUESTED.get().is_some()
}
