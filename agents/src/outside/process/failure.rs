//! Why a process gave no answer, in words for its author.

use std::io::{self, ErrorKind};
use std::process::ExitStatus;
use std::time::Duration;

use super::system::signal_name;

const EXCERPT_CHARACTERS: usize = 120;
/// How shells, compilers and the C library say that the machine has run out of something.
const SHORTAGES: [&str; 7] = [
    "Cannot fork",
    "Resource temporarily unavailable",
    "Cannot allocate memory",
    "Too many open files in system",
    "No space left on device",
    "Disk quota exceeded",
    "Killed signal terminated program",
];

#[derive(Debug, thiserror::Error)]
pub(in crate::outside) enum Failure {
    #[error("could not be started: {0}")]
    CannotStart(String),
    #[error("gave no answer within {0:?} of CPU time")]
    Slow(Duration),
    #[error("gave no answer within {0:?} by the wall clock")]
    Asleep(Duration),
    #[error("crashed: {0}")]
    Crashed(String),
    /// It broke a limit or the protocol, or exited.
    #[error("{0}")]
    Broke(String),
    /// No fault of the process: we or the machine failed.
    #[error("{0}")]
    Machine(String),
    /// Our caller no longer wants the answer.
    #[error("was stopped")]
    Stopped,
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::Machine(format!(
            "{cause}; each bot takes a process and three open files, so play fewer games at once \
             (`--threads`, `games_at_once`) or raise the limits of `ulimit`"
        ))
    }
}

impl Failure {
    pub(super) fn not_spawned(cause: io::Error) -> Self {
        match cause.kind() {
            ErrorKind::NotFound
            | ErrorKind::PermissionDenied
            | ErrorKind::InvalidInput
            | ErrorKind::ArgumentListTooLong => Self::CannotStart(cause.to_string()),
            _ => cause.into(),
        }
    }

    pub(super) fn ended(status: ExitStatus, last_line: &str) -> Self {
        let shortage = shortage(last_line);
        let last_line = excerpt(last_line.as_bytes());
        match (signal_name(status), status.code()) {
            // Our own signal comes only after the status has been taken.
            (Some(signal), _) if signal == "killed" => Self::Machine(
                "something else killed its process, as the system does when memory runs out".into(),
            ),
            (Some(signal), _) => Self::Crashed(signal),
            (_, Some(1..)) if let Some(line) = shortage => {
                Self::Machine(format!("it ended with `{line}`"))
            }
            // The statuses by which a shell says that it could not run a program.
            (_, Some(126 | 127)) if !last_line.is_empty() => Self::CannotStart(last_line),
            (_, Some(code)) if code != 0 && !last_line.is_empty() => {
                Self::Broke(format!("exited with status {code} after printing `{last_line}`"))
            }
            (_, code) => Self::Broke(format!("exited with status {}", code.unwrap_or_default())),
        }
    }

    /// The same failure at the start of a game.
    pub(in crate::outside) fn at_start(self) -> Self {
        match self {
            // It was there when the bot was made.
            Self::CannotStart(cause) => Self::Machine(format!("its program is gone: {cause}")),
            Self::Machine(_) | Self::Stopped => self,
            _ => Self::Broke(format!("at its start, {self}")),
        }
    }

    pub(in crate::outside) fn is_interrupt(&self) -> bool {
        matches!(self, Self::Crashed(signal) if signal == "interrupt")
    }
}

/// The line of a program's last words that blames the machine, if one does.
pub(in crate::outside) fn shortage(message: &str) -> Option<String> {
    // A compiler quotes source code behind a bar.
    let blames =
        |line: &&str| !line.contains(" | ") && SHORTAGES.iter().any(|it| line.contains(it));
    message.lines().find(blames).map(|line| excerpt(line.as_bytes()))
}

/// The start of a bot's text, safe to show in a terminal.
pub(in crate::outside) fn excerpt(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes.trim_ascii()).replace(char::is_control, " ");
    match text.char_indices().nth(EXCERPT_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
