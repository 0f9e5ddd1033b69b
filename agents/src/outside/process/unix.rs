//! Children on Linux and macOS.
//!
//! Each leads a process group of its own, so that the terminal's Ctrl-C misses it and one signal
//! reaches its children. A watchdog kills the groups when we end. Unlike a signal handler, that
//! also works after `kill -9`, and asks nothing of the program that uses this library.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use super::{Inbox, Launch, SCRATCH_PREFIX, Usage, family};

/// The shell runs the program only after a first line, which we send once the watchdog knows it.
const GATE: &str = r#"ulimit -c 0; read -r _ && exec "$@""#;
/// Files of 512 MiB at most, so that one stray loop does not fill the disk.
const SMALL_FILES: &str = "ulimit -f 1048576 2>/dev/null;";
const CHUNK: usize = 16 << 10;
/// Enough reads to empty a pipe. A process that escaped us could refill it for ever.
const DRAIN_READS: usize = 64;

/// The watchdog, and the id of the process that it serves. A fork of ours needs its own.
static WATCHDOG: Mutex<Option<(u32, std::process::Child)>> = Mutex::new(None);

pub(super) struct Child {
    leader: std::process::Child,
    input: ChildStdin,
    answers: Option<ChildStdout>,
    printed: Option<ChildStderr>,
    /// The id of the process that started it.
    owner: u32,
    is_killed: bool,
}

impl Child {
    pub(super) fn spawn(launch: &Launch, folder: Option<&Path>) -> io::Result<Self> {
        let stack = launch.stack_mib.map_or_else(String::new, |mebibytes| {
            format!("ulimit -s {} 2>/dev/null || ulimit -s $(ulimit -H -s);", mebibytes << 10)
        });
        let files = if folder.is_some() { SMALL_FILES } else { "" };
        let mut command = shell(&format!("{stack}{files}{GATE}"));
        command.args(&launch.words).stdout(Stdio::piped()).stderr(Stdio::piped());
        allow_many_open_files();
        let mut leader = launch.spawn(&mut command, folder)?;
        let input = leader.stdin.take().expect("it is piped");
        let (answers, printed) = (leader.stdout.take(), leader.stderr.take());
        let (owner, group) = (std::process::id(), leader.id());
        let mut child = Self { leader, input, answers, printed, owner, is_killed: false };
        let mark = cfg_select! {
            target_os = "linux" => { family::mark(group) }
            _ => { 0 }
        };
        tell_watchdog(format!("+ {group} {mark}\n").as_bytes())?;
        // If the shell is gone already, its status will tell why.
        _ = child.input.write_all(b"\n");
        never_block(child.input.as_raw_fd());
        Ok(child)
    }

    /// Sends what fits of `request`, then waits up to `time` for anything to arrive.
    pub(super) fn exchange(&mut self, request: &mut &[u8], inbox: &mut Inbox, time: Duration) {
        if !request.is_empty() {
            match self.input.write(request) {
                Ok(sent) => *request = &request[sent..],
                Err(cause) if cause.kind() == ErrorKind::BrokenPipe => *request = &[],
                Err(_) => {}
            }
        }
        self.receive(inbox, !request.is_empty(), time);
    }

    /// Takes what is in the pipes, without waiting.
    pub(super) fn drain(&mut self, inbox: &mut Inbox) {
        _ = (0..DRAIN_READS).all(|_| self.receive(inbox, false, Duration::ZERO));
    }

    /// Returns whether anything arrived.
    fn receive(&mut self, inbox: &mut Inbox, is_sending: bool, time: Duration) -> bool {
        let [has_answers, has_printed, _] = poll(
            [
                (self.answers.as_ref().map(AsRawFd::as_raw_fd), libc::POLLIN),
                (self.printed.as_ref().map(AsRawFd::as_raw_fd), libc::POLLIN),
                (is_sending.then(|| self.input.as_raw_fd()), libc::POLLOUT),
            ],
            time,
        );
        if has_answers {
            read(&mut self.answers, |bytes| inbox.answers.extend(bytes));
            inbox.is_closed |= self.answers.is_none();
        }
        if has_printed {
            read(&mut self.printed, |bytes| inbox.printed.push(bytes));
        }
        has_answers || has_printed
    }

    pub(super) fn status(&mut self) -> Option<ExitStatus> {
        self.leader.try_wait().ok().flatten()
    }

    /// What the process uses, on Linux with all that it has started.
    pub(super) fn usage(&self) -> io::Result<Usage> {
        cfg_select! {
            target_os = "linux" => { family::usage(self.leader.id()) }
            _ => { Ok(family::usage([self.leader.id()])) }
        }
    }

    /// Whether we are a fork of the process that started it, and so must leave it alone.
    pub(super) fn is_inherited(&self) -> bool {
        self.owner != std::process::id()
    }

    pub(super) fn kill(&mut self) {
        if !self.is_inherited() && !std::mem::replace(&mut self.is_killed, true) {
            let group = self.leader.id();
            kill(-(group as i32));
            // Any process may have left the group.
            _ = self.leader.kill();
            #[cfg(target_os = "linux")]
            for id in family::marked(group).unwrap_or_default() {
                [-(id as i32), id as i32].into_iter().for_each(kill);
            }
            _ = tell_watchdog(format!("- {group}\n").as_bytes());
            _ = self.leader.wait();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(super) fn signal_name(status: ExitStatus) -> Option<String> {
    Some(match status.signal()? {
        libc::SIGSEGV => "segmentation fault".into(),
        libc::SIGABRT => "aborted".into(),
        libc::SIGFPE => "arithmetic error, such as a division by zero".into(),
        libc::SIGILL => "illegal instruction".into(),
        libc::SIGKILL => "killed".into(),
        libc::SIGINT => "interrupt".into(),
        libc::SIGXFSZ => "wrote too large a file".into(),
        number => format!("signal {number}"),
    })
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "sh"]).process_group(0).stdin(Stdio::piped());
    command
}

/// Sets whether the watchdog is to remove the [`Scratch`](super::Scratch) at `path` when we end.
pub(super) fn watch_folder(path: &Path, is_watched: bool) -> io::Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let change = if is_watched { "+d" } else { "-d" };
    let start = format!("{change} {} ", name.trim_start_matches(SCRATCH_PREFIX));
    match path.as_os_str().as_bytes() {
        // The watchdog would read the first line as the whole path.
        path if path.contains(&b'\n') => Ok(()),
        path => tell_watchdog(&[start.as_bytes(), path, b"\n"].concat()),
    }
}

fn tell_watchdog(line: &[u8]) -> io::Result<()> {
    let tell = |(_, watchdog): &mut (u32, std::process::Child)| {
        watchdog.stdin.as_mut().expect("it is piped").write_all(line)
    };
    let host = std::process::id();
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    if watchdog.as_mut().is_some_and(|watchdog| watchdog.0 == host && tell(watchdog).is_ok()) {
        return Ok(());
    }
    // The source may have been saved with CRLF, which a shell cannot read.
    let mut command = shell(&include_str!("watchdog.sh").replace('\r', ""));
    tell(watchdog.insert((host, command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)))
}

/// Reads once from a pipe that is ready, and closes it at its end.
fn read(pipe: &mut Option<impl Read>, deliver: impl FnOnce(&[u8])) {
    let mut chunk = [0; CHUNK];
    match pipe.as_mut().map(|pipe| pipe.read(&mut chunk)) {
        Some(Ok(count @ 1..)) => deliver(&chunk[..count]),
        Some(Err(cause)) if cause.kind() == ErrorKind::Interrupted => {}
        _ => *pipe = None,
    }
}

/// Which of the files are ready for their event, after waiting up to `time` for the first.
#[expect(unsafe_code, reason = "the standard library cannot wait on several pipes")]
fn poll<const N: usize>(files: [(Option<RawFd>, i16); N], time: Duration) -> [bool; N] {
    let mut files =
        files.map(|(fd, events)| libc::pollfd { fd: fd.unwrap_or(-1), events, revents: 0 });
    // SAFETY: the pointer and the length are those of `files`.
    unsafe { libc::poll(files.as_mut_ptr(), N as _, time.as_micros().div_ceil(1000) as _) };
    files.map(|file| file.revents != 0)
}

#[expect(unsafe_code, reason = "the standard library has no pipes that never block")]
fn never_block(file: RawFd) {
    // SAFETY: this takes no pointer.
    unsafe { libc::fcntl(file, libc::F_SETFL, libc::O_NONBLOCK) };
}

/// Kills a process, or the group `-target`.
#[expect(unsafe_code, reason = "the standard library kills only direct children")]
fn kill(target: i32) {
    // SAFETY: this takes no pointer.
    unsafe { libc::kill(target, libc::SIGKILL) };
}

/// Each bot takes three files, and training seats hundreds of bots.
#[expect(unsafe_code, reason = "the standard library has no resource limits")]
fn allow_many_open_files() {
    let most = if cfg!(target_os = "macos") { 10_240 } else { 1 << 18 };
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a pointer to `limit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(most));
            libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limit);
        }
    }
}
