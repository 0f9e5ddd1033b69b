//! Why a process gave no answer, in words for its author.

use std::process::ExitStatus;
use std::time::Duration;

use super::system::signal_name;

const EXCERPT_CHARACTERS: usize = 120;

#[derive(Debug, thiserror::Error)]
pub(in crate::outside) enum Failure {
    #[error("could not be started: {0}")]
    CannotStart(String),
    #[error("gave no answer within {0:?}")]
    Late(Duration),
    #[error("crashed: {0}")]
    Crashed(String),
    /// It broke a limit or the protocol, or exited.
    #[error("{0}")]
    Broke(String),
}

impl Failure {
    pub(super) fn ended(status: ExitStatus, last_line: &str) -> Self {
        let last_line = excerpt(last_line.as_bytes());
        match (signal_name(status), status.code()) {
            (Some(signal), _) => Self::Crashed(signal),
            // The statuses by which a shell says that it could not run a program.
            (_, Some(126 | 127)) if !last_line.is_empty() => Self::CannotStart(last_line),
            (_, Some(code)) if code != 0 && !last_line.is_empty() => {
                Self::Broke(format!("exited with status {code} after printing `{last_line}`"))
            }
            (_, code) => Self::Broke(format!("exited with status {}", code.unwrap_or_default())),
        }
    }

    pub(in crate::outside) fn is_interrupt(&self) -> bool {
        matches!(self, Self::Crashed(signal) if signal == "interrupt")
    }
}

/// The start of a bot's text, safe to show in a terminal.
pub(in crate::outside) fn excerpt(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes.trim_ascii()).replace(char::is_control, " ");
    match text.char_indices().nth(EXCERPT_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
