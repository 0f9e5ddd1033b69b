//! All the processes of one bot, and what they use, from `/proc`.
//!
//! A daemon leaves both its parent and its group, but no process loses its resource limits. So a
//! family's mark is its limit on file locks, which Linux keeps but has long ceased to enforce.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, io, ptr};

use super::Usage;

/// A census looks at every process of the machine, so a thread's bots share one for this long.
const CENSUS_LASTS: Duration = Duration::from_millis(100);
/// More than any process id.
const IDS: u64 = 10_000_000;
/// The unit of the times in `/proc/ID/stat`.
const TICK: Duration = Duration::from_millis(10);

/// Process ids repeat in containers, so the marks of each host begin with ten random digits.
static HOST: LazyLock<u64> =
    LazyLock::new(|| 1_000_000_000 + RandomState::new().hash_one(()) % 8_000_000_000);

/// Each marked process, with its mark.
type Census = Vec<(u32, u64)>;

thread_local! {
    static CENSUS: RefCell<Option<(Instant, Census)>> = const { RefCell::new(None) };
}

fn mark_of(leader: u32) -> u64 {
    *HOST * IDS + u64::from(leader)
}

/// Marks a process that has no children yet, and returns the mark. If the system refuses, only
/// its descendants are seen.
pub(super) fn mark(leader: u32) -> u64 {
    if let Some(limit) = lock_limit(leader, None) {
        lock_limit(leader, Some(&libc::rlimit64 { rlim_cur: mark_of(leader), ..limit }));
    }
    mark_of(leader)
}

/// The processes that carry the mark of `leader` now.
pub(super) fn marked(leader: u32) -> io::Result<Vec<u32>> {
    Ok(members(&census()?, leader).collect())
}

/// What `leader`, its descendants and its daemons use.
pub(super) fn usage(leader: u32) -> io::Result<Usage> {
    let mut family = vec![leader];
    CENSUS.with_borrow_mut(|last| -> io::Result<()> {
        last.take_if(|(taken, _)| taken.elapsed() > CENSUS_LASTS);
        let (_, census) = match last {
            Some(last) => last,
            None => last.insert((Instant::now(), census()?)),
        };
        family.extend(members(census, leader).filter(|&id| id != leader));
        Ok(())
    })?;
    let (mut total, mut visited) = (Usage::default(), 0);
    while let Some(&id) = family.get(visited) {
        visited += 1;
        match measure(id, &mut family) {
            Ok(usage) => total += usage,
            Err(cause) if is_shortage(&cause) => return Err(cause),
            // It has just ended.
            Err(_) => {}
        }
    }
    Ok(total)
}

fn is_shortage(cause: &io::Error) -> bool {
    matches!(cause.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM))
}

/// Measures one process, and adds those of its children to `family` that are not in it yet.
fn measure(id: u32, family: &mut Vec<u32>) -> io::Result<Usage> {
    let stat = fs::read(format!("/proc/{id}/stat"))?;
    // The second field is the program's name, which may hold anything.
    let after_name = stat.rsplit(|&byte| byte == b')').next().unwrap_or_default();
    let fields = String::from_utf8_lossy(after_name);
    let field = |number: usize| nth_number(&fields, number - 3);
    let ended_children = TICK * (field(16) + field(17)) as u32;
    let mut usage = Usage {
        memory: field(24) * page_size(),
        cpu: cpu_time(id)? + ended_children,
        queued: Duration::ZERO,
    };
    for task in fs::read_dir(format!("/proc/{id}/task"))?.flatten() {
        // A thread may end at any moment, and a kernel may be built without either file.
        let read = |name| match fs::read_to_string(task.path().join(name)) {
            Err(cause) if !is_shortage(&cause) => Ok(String::new()),
            text => text,
        };
        usage.queued += Duration::from_nanos(nth_number(&read("schedstat")?, 1));
        for child in read("children")?.split_whitespace().flat_map(str::parse) {
            if !family.contains(&child) {
                family.push(child);
            }
        }
    }
    Ok(usage)
}

fn nth_number(text: &str, index: usize) -> u64 {
    text.split_whitespace().nth(index).and_then(|word| word.parse().ok()).unwrap_or(0)
}

fn census() -> io::Result<Census> {
    let names = fs::read_dir("/proc")?.flatten().map(|entry| entry.file_name());
    let ids = names.filter_map(|name| name.to_str()?.parse().ok());
    let limits = ids.filter_map(|id| Some((id, lock_limit(id, None)?.rlim_cur)));
    Ok(limits.filter(|(_, limit)| limit / IDS == *HOST).collect())
}

fn members(census: &[(u32, u64)], leader: u32) -> impl Iterator<Item = u32> {
    census.iter().filter(move |(_, mark)| *mark == mark_of(leader)).map(|&(id, _)| id)
}

/// Returns the limit on file locks of a process, and then sets it to `new`.
#[expect(unsafe_code, reason = "the standard library has no resource limits")]
fn lock_limit(id: u32, new: Option<&libc::rlimit64>) -> Option<libc::rlimit64> {
    let mut old = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
    let new = new.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: each pointer is to a live limit, or for `new` is null, which means none.
    (unsafe { libc::prlimit64(id as _, libc::RLIMIT_LOCKS, new, &raw mut old) } == 0).then_some(old)
}

/// The time of all the threads of a process. `stat` has it only in ticks.
#[expect(unsafe_code, reason = "the standard library has no CPU clocks")]
fn cpu_time(id: u32) -> io::Result<Duration> {
    let (mut clock, mut time) = (0, libc::timespec::default());
    // SAFETY: both pointers are to the variables above.
    let is_read = unsafe {
        libc::clock_getcpuclockid(id as _, &raw mut clock) == 0
            && libc::clock_gettime(clock, &raw mut time) == 0
    };
    let time = Duration::new(time.tv_sec as u64, time.tv_nsec as u32);
    is_read.then_some(time).ok_or(io::ErrorKind::NotFound.into())
}

#[expect(unsafe_code, reason = "the standard library does not tell the size of a page")]
fn page_size() -> u64 {
    // SAFETY: this takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}
