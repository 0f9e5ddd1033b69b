//! Tools that a test can do without. The tests of the program use this file too.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// Says that the running test leaves something out. Under continuous integration it fails instead.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none_or(|value| value.is_empty()), "{reason}");
    // The test runner would hide what `eprintln!` prints.
    let thread = std::thread::current();
    let line = format!("skipped {}: {reason}\n", thread.name().unwrap_or_default());
    _ = std::io::stderr().write_all(line.as_bytes());
}

/// Runs `command`, such as `tmux -V`, and skips if that fails.
pub fn lacks(command: &str) -> bool {
    skips_unless(succeeds(&mut parse(command)), command)
}

/// Builds and runs a small C++ program with `compiler` and its flags, and skips if that fails.
pub fn lacks_compiler(compiler: &str) -> bool {
    skips_unless(compiles(compiler), compiler)
}

/// [`lacks_compiler`] for the one that builds headers.
pub fn lacks_cxx() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| compiles(&cxx()));
    skips_unless(*WORKS, &cxx())
}

pub fn cxx() -> String {
    std::env::var("CXX").ok().filter(|name| !name.trim().is_empty()).unwrap_or("c++".into())
}

pub fn parse(command: &str) -> Command {
    let words = shell_words::split(command).unwrap();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    command
}

pub fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

fn skips_unless(works: bool, tool: &str) -> bool {
    if !works {
        skip(&format!("`{tool}` does not work on this machine"));
    }
    !works
}

fn compiles(compiler: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let [source, program] = ["probe.cpp", "probe.exe"].map(|name| folder.path().join(name));
    std::fs::write(&source, "#include <iostream>\nint main() { std::cout << 1; }\n").unwrap();
    succeeds(parse(compiler).arg(&source).arg("-o").arg(&program))
        // The leak detector cannot work in every container.
        && succeeds(Command::new(program).env("ASAN_OPTIONS", "detect_leaks=0"))
}
