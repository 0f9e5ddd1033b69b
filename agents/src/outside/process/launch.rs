//! What to run, and what it may reach.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use snake_env::Error;

const CONFINE_VARIABLE: &str = "SNAKE_ARENA_CONFINE";
/// Without these, a program may not find its libraries.
const NEEDED_VARIABLES: &[&str] =
    if cfg!(windows) { &["PATH", "SystemRoot"] } else { &["LD_LIBRARY_PATH"] };
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

#[derive(Default)]
pub struct Launch {
    /// The program, then its arguments.
    pub words: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
    /// The size of the stack, on systems where the linker does not set it.
    pub stack_mib: Option<u32>,
    pub confinement: Option<Confinement>,
}

/// All that a process may touch beside the system's own files.
pub struct Confinement {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux enforces it"))]
    reads: Vec<PathBuf>,
    /// Without one it is a bot, and each of its processes runs in a new, empty folder.
    pub(super) writes: Option<PathBuf>,
}

impl Launch {
    pub fn new(words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { words: words.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Confines it, unless the user has switched that off.
    pub fn confined(self, mut reads: Vec<PathBuf>, writes: Option<PathBuf>) -> Self {
        reads.extend(env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths));
        Self { confinement: is_confining().then_some(Confinement { reads, writes }), ..self }
    }

    /// Starts `command` for this launch. `folder` is the one that a confined process may write.
    pub(super) fn spawn(
        &self,
        command: &mut Command,
        folder: Option<&Path>,
    ) -> std::io::Result<std::process::Child> {
        let Some((confinement, folder)) = self.confinement.as_ref().zip(folder) else {
            return command.envs(self.variables.iter().cloned()).spawn();
        };
        let is_bot = confinement.writes.is_none();
        if is_bot {
            // What a bot prints is shared, so it must not see the user's variables.
            let kept = NEEDED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
            command.current_dir(folder).env_clear().env("PATH", SYSTEM_PATH).envs(kept);
        }
        command
            .envs(self.variables.iter().cloned())
            .envs(["TMPDIR", "TMP"].map(|name| (name, folder)));
        cfg_select! {
            target_os = "linux" => { super::confinement::spawn(command, &confinement.reads, folder, is_bot) }
            _ => { command.spawn() }
        }
    }
}

pub fn is_confining() -> bool {
    env::var_os(CONFINE_VARIABLE).is_none_or(|value| value != "0")
}

/// What confined processes can do here that they should not.
pub fn confinement_gap() -> Option<&'static str> {
    if !is_confining() {
        return Some("SNAKE_ARENA_CONFINE is 0, so they have your files and your network");
    }
    cfg_select! {
        target_os = "linux" => { super::confinement::gap() }
        _ => { Some("only Linux can do that, so they have your files and your network") }
    }
}

/// The folders of the software that is installed under `prefix`, such as `/usr`.
pub fn installed(prefix: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_software = |name: &str| {
        let usual = ["bin", "sbin", "include", "share", "lib", "lib32", "lib64", "libexec"];
        // A compiler keeps a folder with the name of its target.
        usual.contains(&name) || name.contains("-linux")
    };
    let all = prefix.read_dir().into_iter().flatten().flatten();
    all.filter(move |it| is_software(&it.file_name().to_string_lossy())).map(|it| it.path())
}

/// Splits the command line of a bot at spaces, minding quotes.
pub fn split_words(line: &str) -> Result<Vec<String>, Error> {
    // On Windows a backslash is part of a path, not an escape.
    let escaped = if cfg!(windows) { line.replace('\\', r"\\") } else { line.into() };
    shell_words::split(&escaped).map_err(|cause| Error::Invalid(format!("{cause} in `{line}`")))
}
