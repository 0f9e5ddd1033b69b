//! A child process that is held to limits, and that never outlives us.

mod failure;
mod output;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::OsString;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use snake_env::Error;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::Limits;
pub(super) use failure::{Failure, excerpt};
use output::Output;
use system::Child;

/// How often a process is checked for its memory, and for an end that its children's open pipes hide.
const CHECK_EVERY: Duration = Duration::from_millis(25);
const MAX_ANSWER: usize = 4096;

/// What to run.
pub(super) struct Launch {
    /// The program, then its arguments.
    words: Vec<OsString>,
    has_deep_stack: bool,
}

impl Launch {
    pub(super) fn new(words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { words: words.into_iter().map(Into::into).collect(), has_deep_stack: false }
    }

    /// Asks for a stack of 256 MiB, on systems where the linker does not set it.
    pub(super) fn with_deep_stack(self) -> Self {
        Self { has_deep_stack: true, ..self }
    }
}

/// Splits a command line at spaces, minding quotes.
pub(super) fn split_words(line: &str) -> Result<Vec<String>, Error> {
    // On Windows a backslash is part of a path, not an escape.
    let escaped = if cfg!(windows) { line.replace('\\', r"\\") } else { line.into() };
    shell_words::split(&escaped).map_err(|cause| Error::Invalid(format!("{cause} in `{line}`")))
}

/// What a child has sent.
#[derive(Default)]
struct Inbox {
    /// Standard output that has not been taken yet.
    answers: Vec<u8>,
    is_closed: bool,
    /// Standard error.
    printed: Output,
}

pub(super) struct Process {
    child: Child,
    inbox: Inbox,
    limits: Limits,
    checked: Instant,
}

impl Process {
    pub(super) fn start(launch: &Launch, limits: &Limits) -> Result<Self, Failure> {
        let child =
            Child::spawn(launch).map_err(|cause| Failure::CannotStart(cause.to_string()))?;
        Ok(Self { child, inbox: Inbox::default(), limits: *limits, checked: Instant::now() })
    }

    /// Sends `request`, and waits for one line that is not blank.
    pub(super) fn ask(&mut self, mut request: &[u8], time: Duration) -> Result<Vec<u8>, Failure> {
        let deadline = Instant::now() + time;
        loop {
            let is_late = self.exchange(&mut request, deadline)?;
            if let Some(answer) = self.take_answer()? {
                return Ok(answer);
            } else if self.inbox.is_closed {
                return Err(self.explain_silence());
            } else if is_late {
                return Err(Failure::Late(time));
            }
        }
    }

    /// Waits for the process to end. Returns its status and its standard output.
    pub(super) fn finish(&mut self, time: Duration) -> Result<(ExitStatus, Vec<u8>), Failure> {
        let deadline = Instant::now() + time;
        loop {
            let is_late = self.exchange(&mut &[][..], deadline)?;
            if self.inbox.is_closed
                && let Some(status) = self.await_status()
            {
                return Ok((status, std::mem::take(&mut self.inbox.answers)));
            } else if is_late {
                return Err(Failure::Late(time));
            }
        }
    }

    /// Kills the process, and returns what it printed.
    pub(super) fn stop(&mut self) -> String {
        self.child.kill();
        self.child.drain(&mut self.inbox);
        self.inbox.printed.text()
    }

    /// Moves some bytes each way and enforces the limits. Returns whether the deadline had passed
    /// before, so that an answer which waited while we were suspended still counts.
    fn exchange(&mut self, request: &mut &[u8], deadline: Instant) -> Result<bool, Failure> {
        let now = Instant::now();
        let left = deadline.saturating_duration_since(now);
        self.child.exchange(request, &mut self.inbox, left.min(CHECK_EVERY));
        let Limits { memory_mib, output_mib, .. } = self.limits;
        if self.inbox.printed.total() + self.inbox.answers.len() as u64 > bytes(output_mib) {
            return Err(Failure::Broke(format!("printed more than {output_mib} MiB")));
        }
        if now - self.checked >= CHECK_EVERY {
            self.checked = now;
            if self.child.status().is_some() {
                self.child.drain(&mut self.inbox);
                self.inbox.is_closed = true;
            } else if resident_memory(&self.child.family()) > bytes(memory_mib) {
                return Err(Failure::Broke(format!("used more than {memory_mib} MiB of memory")));
            }
        }
        Ok(left.is_zero())
    }

    fn take_answer(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let answers = &mut self.inbox.answers;
        let text = answers.trim_ascii_start();
        let Some(end) = text.iter().position(|&byte| byte == b'\n') else {
            return match answers.len() > MAX_ANSWER {
                true => Err(Failure::Broke("flooded its standard output without answering".into())),
                false => Ok(None),
            };
        };
        let (answer, rest) = text.split_at(end);
        // A spare line would be taken for the next answer, and every move would come a turn late.
        if !rest.trim_ascii().is_empty() {
            return Err(Failure::Broke(format!(
                "answered `{}` and more lines; print notes to standard error",
                excerpt(answer)
            )));
        }
        let answer = answer.to_vec();
        answers.clear();
        Ok(Some(answer))
    }

    /// A process closes its pipes a moment before its status can be had.
    fn await_status(&mut self) -> Option<ExitStatus> {
        (0..13).find_map(|attempt| {
            std::thread::sleep(Duration::from_micros(50 << attempt));
            self.child.status()
        })
    }

    fn explain_silence(&mut self) -> Failure {
        let Some(status) = self.await_status() else {
            return Failure::Broke("closed its standard output".into());
        };
        let printed = self.stop();
        Failure::ended(status, printed.trim_end().lines().last().unwrap_or_default())
    }
}

fn bytes(mebibytes: u32) -> u64 {
    u64::from(mebibytes) << 20
}

/// Memory is measured, not capped: a cap on address space stops Java, Go and sanitizers from
/// starting, and shows only as a crash.
fn resident_memory(processes: &[u32]) -> u64 {
    let processes: Vec<_> = processes.iter().copied().map(Pid::from_u32).collect();
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&processes), false, memory);
    system.processes().values().map(sysinfo::Process::memory).sum()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_never_reads_cannot_block_us() {
        let mut process =
            Process::start(&Launch::new(["sleep", "60"]), &Limits::default()).unwrap();
        let answer = process.ask(&vec![b'x'; 1 << 20], Duration::from_millis(20));
        assert!(matches!(answer, Err(Failure::Late(_))));
    }
}
