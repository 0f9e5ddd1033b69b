//! Keeps a child to the files that it needs, off the network, and from signalling others.
//!
//! Landlock and seccomp bind one thread and all that it starts. So a new thread binds itself,
//! starts the child and ends.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

const NEWEST: ABI = ABI::V6;
/// What programs and compilers read. Users keep their own work in the rest of `/usr` and `/etc`.
const SYSTEM: &str = "/bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /proc /dev/zero \
                      /dev/random /dev/urandom /etc/ld.so.cache /etc/localtime /etc/clang";

/// What this kernel lets a confined child do all the same.
pub(super) fn gap() -> Option<&'static str> {
    let strict = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    if strict().handle_access(AccessFs::from_all(ABI::V1)).is_err() {
        Some("this kernel has no Landlock, so they can read and change your files")
    } else if strict().handle_access(AccessFs::Truncate).is_err() {
        Some("before Linux 6.2, they can still empty your files and kill your processes")
    } else if strict().scope(Scope::Signal).is_err() {
        Some("before Linux 6.12, they can still kill your processes")
    } else {
        None
    }
}

pub(super) fn spawn(
    command: &mut Command,
    reads: &[PathBuf],
    writes: &Path,
    is_bot: bool,
) -> io::Result<Child> {
    let confined = || {
        restrict_files(reads, writes).map_err(io::Error::other)?;
        #[cfg(target_pointer_width = "64")]
        forbid_calls(is_bot);
        command.spawn()
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, confined)?.join().expect("it never panics")
    })
}

fn restrict_files(reads: &[PathBuf], writes: &Path) -> Result<(), RulesetError> {
    let installed = ["/usr", "/usr/local"].into_iter().flat_map(|it| super::installed(it.as_ref()));
    let system = SYSTEM.split_whitespace().map(PathBuf::from).chain(installed);
    let devices = AccessFs::MakeBlock | AccessFs::MakeChar;
    Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST))?
        .handle_access(AccessNet::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(system, AccessFs::from_read(NEWEST)))?
        .add_rules(path_beneath_rules(reads, AccessFs::from_read(NEWEST)))?
        .add_rules(path_beneath_rules(
            [writes, "/dev/null".as_ref()],
            AccessFs::from_all(NEWEST) & !devices,
        ))?
        .restrict_self()
        .map(drop)
}

/// Landlock stops only TCP, and only on newer kernels. Nor does it guard a file's permissions,
/// owner, attributes or times, which only a compiler needs to change.
#[cfg(target_pointer_width = "64")]
#[expect(unsafe_code, reason = "the standard library has no seccomp")]
fn forbid_calls(is_bot: bool) {
    use libc::*;
    use std::mem::offset_of;

    const IS_64_BIT: u32 = 1 << 31;
    /// Marks the calls of the x32 interface, which are otherwise numbered as the native ones.
    const X32: u32 = 1 << 30;
    /// `io_uring_setup`, `fchmodat2`, `setxattrat`, `removexattrat` and `file_setattr`.
    const ON_EVERY_CPU: [c_long; 5] = [425, 452, 463, 466, 469];
    /// The calls below, for a program that was built with -m32.
    const ON_I386: [c_long; 23] = [
        15, 16, 30, 94, 95, 102, 182, 198, 207, 212, 226, 227, 228, 235, 236, 237, 271, 298, 299,
        306, 320, 359, 412,
    ];
    let (mut native, mut narrow) = (vec![SYS_socket], Vec::new());
    if is_bot {
        native.extend([SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat]);
        native.extend([SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr]);
        native.extend([SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr]);
        #[cfg(target_arch = "x86_64")]
        native.extend([SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat]);
        native.extend(ON_EVERY_CPU);
        narrow.extend(ON_I386.iter().chain(&ON_EVERY_CPU).filter(|_| cfg!(target_arch = "x86_64")));
    }

    let step = |code: u32, k, skips| sock_filter { code: code as u16, jt: 0, jf: skips, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let forbid = |calls: &[c_long]| {
        let refuse = step(BPF_RET, SECCOMP_RET_ERRNO | EACCES as u32, 0);
        let mut steps = vec![load(offset_of!(seccomp_data, nr)), step(BPF_ALU | BPF_AND, !X32, 0)];
        steps.extend(
            calls.iter().flat_map(|&call| [step(BPF_JMP | BPF_JEQ, call as u32, 1), refuse]),
        );
        steps.push(step(BPF_RET, SECCOMP_RET_ALLOW, 0));
        steps
    };
    let (native, narrow) = (forbid(&native), forbid(&narrow));
    let by_width = [
        load(offset_of!(seccomp_data, arch)),
        step(BPF_JMP | BPF_JSET, IS_64_BIT, native.len() as u8),
    ];
    let mut steps = [&by_width[..], &native, &narrow].concat();
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the pointer is to `filter`, which holds the place and the length of `steps`.
    unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const filter) };
}
