//! Tells a failure of the machine from a process that only looks like its victim.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::{env, fs, thread};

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
/// More than a compiler needs.
const TRIAL_BYTES: u64 = 16 << 20;
const TRIAL_TASKS: usize = 8;

/// Whether a program's last words blame the machine. They prove nothing.
pub fn claims_shortage(message: &str) -> bool {
    SHORTAGES.iter().any(|words| message.contains(words))
}

/// Watches the machine while a process gets its second try.
pub struct Watch {
    memory_kills: Option<u64>,
}

impl Watch {
    pub fn begin() -> Self {
        Self { memory_kills: memory_kills() }
    }

    /// What the machine lacks by our own test, for a process that writes in `folder`.
    pub fn shortage(&self, folder: &Path) -> Option<String> {
        if memory_kills() > self.memory_kills {
            return Some("the system ran out of memory and killed a process".into());
        }
        if let Err(cause) = start_tasks(TRIAL_TASKS) {
            return Some(format!("the system starts no more processes: {cause}"));
        }
        [folder, &env::temp_dir()].into_iter().find_map(|folder| {
            let cause = fill(folder).err()?;
            let is_full = matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
            is_full.then(|| format!("{} is full: {cause}", folder.display()))
        })
    }
}

/// The processes that Linux has killed for want of memory since it started.
fn memory_kills() -> Option<u64> {
    let counters = fs::read_to_string("/proc/vmstat").ok()?;
    counters.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

/// Runs `count` threads at once, which count against the same limits as processes.
fn start_tasks(count: usize) -> io::Result<()> {
    let Some(rest) = count.checked_sub(1) else { return Ok(()) };
    thread::Builder::new().spawn(move || start_tasks(rest))?.join().expect("it never panics")
}

fn fill(folder: &Path) -> io::Result<u64> {
    io::copy(&mut io::repeat(0).take(TRIAL_BYTES), &mut tempfile::tempfile_in(folder)?)
}
