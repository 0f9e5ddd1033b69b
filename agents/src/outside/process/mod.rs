//! A child process that is held to limits, and that never outlives us.

mod allowance;
#[cfg(target_os = "linux")]
mod confinement;
mod failure;
#[cfg_attr(target_os = "linux", path = "family_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "family_other.rs")]
mod family;
mod launch;
mod machine;
mod output;
mod scratch;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use snake_env::input::decode_handed_in;

use super::Limits;
use allowance::{Allowance, Usage};
pub use failure::{Failure, excerpt};
pub use launch::split_words;
pub use launch::{Launch, confinement_gap, installed, is_confining};
pub use machine::{Watch, claims_shortage};
use output::Output;
pub use scratch::{SCRATCH_PREFIX, Scratch};
use system::Child;

/// How often a process is checked for its usage, and for an end that its children's open pipes hide.
const CHECK_EVERY: Duration = Duration::from_millis(25);
const MAX_ANSWER: usize = 4096;

/// What a child has sent.
#[derive(Default)]
struct Inbox {
    /// Standard output that has not been taken yet.
    answers: Vec<u8>,
    is_closed: bool,
    /// Standard error.
    printed: Output,
}

pub struct Process {
    child: Child,
    inbox: Inbox,
    limits: Limits,
    checked: Instant,
    has_answered: bool,
    /// It is dropped after the child.
    _own_folder: Option<Scratch>,
}

impl Process {
    pub fn start(launch: &Launch, limits: &Limits) -> Result<Self, Failure> {
        let (own_folder, given_folder) = match launch.confinement.as_ref().map(|it| &it.writes) {
            Some(None) => (Some(empty_folder()?), None),
            given => (None, given.and_then(Option::as_deref)),
        };
        let folder = own_folder.as_ref().map(Scratch::path).or(given_folder);
        Ok(Self {
            child: Child::spawn(launch, folder).map_err(Failure::not_spawned)?,
            inbox: Inbox::default(),
            limits: *limits,
            checked: Instant::now(),
            has_answered: false,
            _own_folder: own_folder,
        })
    }

    /// Whether we are a fork of the process that started it, which alone may use it.
    pub fn is_inherited(&self) -> bool {
        self.child.is_inherited()
    }

    /// Sends `request`, and waits for one line that is not blank. `time` is CPU time.
    pub fn ask(
        &mut self,
        mut request: &[u8],
        time: Duration,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>, Failure> {
        let (mut allowance, mut overdrawn) = (Allowance::new(time), None);
        loop {
            self.exchange(&mut request, allowance.interval())?;
            if let Some(answer) = self.take_answer()? {
                self.has_answered = true;
                return self.check(CHECK_EVERY).map(|_| answer);
            } else if self.inbox.is_closed {
                return Err(self.explain_silence());
            } else if should_stop() {
                return Err(Failure::Stopped);
            }
            // One more exchange follows, so that an answer which came while we were suspended counts.
            if let Some(failure) = overdrawn {
                return Err(failure);
            }
            overdrawn = self.charge(&mut allowance)?;
        }
    }

    /// Waits for the process to end. Returns its status and its standard output.
    pub fn finish(&mut self, time: Duration) -> Result<(ExitStatus, String), Failure> {
        let (mut allowance, mut overdrawn) = (Allowance::new(time), None);
        loop {
            self.exchange(&mut &[][..], allowance.interval())?;
            if self.inbox.is_closed
                && let Some(status) = self.await_status()
            {
                return Ok((status, decode_handed_in(&self.inbox.answers).0.into()));
            } else if let Some(failure) = overdrawn {
                return Err(failure);
            }
            overdrawn = self.charge(&mut allowance)?;
        }
    }

    /// Kills the process, and returns what it printed.
    pub fn stop(&mut self) -> String {
        if !self.is_inherited() {
            self.child.kill();
            self.child.drain(&mut self.inbox);
        }
        self.inbox.printed.text()
    }

    /// Moves some bytes each way, waiting up to `time` for them.
    fn exchange(&mut self, request: &mut &[u8], time: Duration) -> Result<(), Failure> {
        self.child.exchange(request, &mut self.inbox, time);
        let Limits { output_mib, .. } = self.limits;
        if self.inbox.printed.total + self.inbox.answers.len() as u64 > bytes(output_mib) {
            return Err(Failure::Broke(format!("printed more than {output_mib} MiB")));
        }
        Ok(())
    }

    /// Returns how the process has overdrawn `allowance`, if it has.
    fn charge(&mut self, allowance: &mut Allowance) -> Result<Option<Failure>, Failure> {
        let usage = self.check(allowance.interval())?;
        Ok(usage.and_then(|usage| allowance.charge(self.checked, usage).err()))
    }

    /// Holds the process to its memory and returns its usage, unless it has ended or was checked
    /// within the last `interval`.
    fn check(&mut self, interval: Duration) -> Result<Option<Usage>, Failure> {
        if self.checked.elapsed() < interval {
            return Ok(None);
        }
        self.checked = Instant::now();
        if self.child.status().is_some() {
            self.child.drain(&mut self.inbox);
            self.inbox.is_closed = true;
            return Ok(None);
        }
        let (usage, Limits { memory_mib, .. }) = (self.child.usage()?, self.limits);
        if usage.memory > bytes(memory_mib) {
            return Err(Failure::Broke(format!("used more than {memory_mib} MiB of memory")));
        }
        Ok(Some(usage))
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
        let last_line = printed.trim_end().lines().last().unwrap_or_default();
        Failure::ended(status, last_line, self.has_answered)
    }
}

fn empty_folder() -> Result<Scratch, Failure> {
    let parent = std::env::temp_dir();
    Scratch::within(&parent).map_err(|cause| {
        Failure::Machine(format!("no folder can be made in {}: {cause}", parent.display()))
    })
}

fn bytes(mebibytes: u32) -> u64 {
    u64::from(mebibytes) << 20
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_never_reads_cannot_block_us() {
        let mut process =
            Process::start(&Launch::new(["sleep", "60"]), &Limits::default()).unwrap();
        let answer = process.ask(&vec![b'x'; 1 << 20], Duration::from_millis(20), &|| false);
        assert!(matches!(answer, Err(Failure::Asleep(_))));
    }
}
