//! Why a process gave no answer, in words for its author.

use std::io::{self, ErrorKind};
use std::process::ExitStatus;
use std::time::Duration;

use super::machine::{Watch, claims_shortage};
use super::system::signal_name;

const EXCERPT_CHARACTERS: usize = 120;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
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
    /// It ended as it would on a failing machine, which it can also bring about by itself.
    #[error("{0}")]
    Unclear(String),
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

    pub(super) fn ended(status: ExitStatus, last_line: &str, has_answered: bool) -> Self {
        let (is_short, last_line) = (claims_shortage(last_line), excerpt(last_line.as_bytes()));
        match (signal_name(status), status.code()) {
            // Our own signal comes only after the status has been taken. The user's Ctrl-C reaches
            // a child in the instant before it has a group of its own.
            (Some(signal), _) if matches!(&*signal, "killed" | "interrupt") => {
                Self::Unclear(Self::Crashed(signal).to_string())
            }
            (Some(signal), _) => Self::Crashed(signal),
            // The statuses by which a shell says that it could not run a program.
            (_, Some(126 | 127)) if !has_answered && !is_short && !last_line.is_empty() => {
                Self::CannotStart(last_line)
            }
            (_, Some(code)) if code != 0 && !last_line.is_empty() => {
                let reason = format!("exited with status {code} after printing `{last_line}`");
                if is_short { Self::Unclear(reason) } else { Self::Broke(reason) }
            }
            (_, code) => Self::Broke(format!("exited with status {}", code.unwrap_or_default())),
        }
    }

    /// The same failure at the start of a game.
    pub fn at_start(self) -> Self {
        match self {
            Self::Machine(_) | Self::Stopped => self,
            Self::Unclear(reason) => Self::Unclear(format!("at its start, {reason}")),
            _ => Self::Broke(format!("at its start, {self}")),
        }
    }

    /// Lays an unclear failure on the machine if that is found wanting, and else on the process.
    pub fn judged(self, watch: &Watch) -> Self {
        let Self::Unclear(reason) = self else { return self };
        watch.shortage(".".as_ref()).map_or(Self::Broke(reason), Self::Machine)
    }
}

/// The start of a bot's text, safe to show in a terminal.
pub fn excerpt(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes.trim_ascii()).replace(char::is_control, " ");
    match text.char_indices().nth(EXCERPT_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
