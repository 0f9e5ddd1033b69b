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

pub(super) fn spawn(command: &mut Command, reads: &[PathBuf], writes: &Path) -> io::Result<Child> {
    let confined = || {
        restrict_files(reads, writes).map_err(io::Error::other)?;
        #[cfg(target_pointer_width = "64")]
        forbid_sockets();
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

/// Landlock stops only TCP, and only on newer kernels.
#[cfg(target_pointer_width = "64")]
#[expect(unsafe_code, reason = "the standard library has no seccomp")]
fn forbid_sockets() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data};
    use std::mem::offset_of;

    const IS_64_BIT: u32 = 1 << 31;
    let step = |code: u32, k, skips| libc::sock_filter { code: code as u16, jt: 0, jf: skips, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let mut steps = [
        // A program built with -m32 numbers its calls otherwise.
        load(offset_of!(seccomp_data, arch)),
        step(BPF_JMP | BPF_JSET, IS_64_BIT, 3),
        load(offset_of!(seccomp_data, nr)),
        step(BPF_JMP | BPF_JEQ, libc::SYS_socket as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the pointer is to `filter`, which holds the place and the length of `steps`.
    unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const filter) };
}
