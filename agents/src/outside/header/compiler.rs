//! Turns a header into a program, through a cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use sha2::{Digest, Sha256};
use snake_env::Error;

use super::sources::{self, Harness, UNITS};
use crate::outside::Limits;
use crate::outside::process::{Failure, Launch, Process, shortage, split_words};

const CACHE_VARIABLE: &str = "SNAKE_ARENA_CACHE";
/// Without optimisation, a missing `return` or an overflow does what it did on the old compilers.
/// Hidden names keep a global called `read` from replacing the system's function.
const FLAGS: [&str; 7] = [
    "-O0",
    "-w",
    "-fpermissive",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-Wno-narrowing",
    if cfg!(windows) { "-Wl,--stack,268435456" } else { "-fvisibility=hidden" },
];
/// Used where the compiler knows them. The first two keep a missing `return` from trapping.
const OPTIONAL_FLAGS: [&str; 3] =
    ["-fno-unreachable-traps", "-fno-strict-return", "-fmax-errors=5"];
/// Tried in turn. A global named `size` clashes from C++17 on, and one named `next` from C++11 on.
const STANDARDS: [&str; 3] = ["-std=gnu++14", "-std=gnu++98", "-std=gnu++20"];
/// Tried in turn with each standard. The second is for a header with its own `cls` or `BOOL`.
const HELPERS: [&str; 2] = ["-USNAKE_ARENA_NO_HELPERS", "-DSNAKE_ARENA_NO_HELPERS"];
/// For one attempt that forgives no clash with the course's helpers, and warns of what Visual Studio
/// refuses or its stack cannot hold.
const STRICT_FLAGS: [&str; 7] = [
    "-std=gnu++14",
    "-fpermissive",
    "-Wno-narrowing",
    "-Wvla",
    "-Wreturn-type",
    "-Wframe-larger-than=1000000",
    "-S",
];
const COMPILER_MEMORY_MIB: u32 = 4096;
const MESSAGE_LINES: usize = 40;

/// The program that plays the header at `path`.
pub(in crate::outside) fn compile(
    path: &Path,
    harness: Harness<'_>,
    time: Duration,
) -> Result<PathBuf, Error> {
    let files = sources::gather(path, harness)?;
    let compiler = Compiler::from_environment(path, time)?;
    let version = compiler.version()?;
    let recipe = (version, &compiler.command, &compiler.flags, FLAGS, OPTIONAL_FLAGS, STANDARDS);
    let key = Sha256::digest(format!("{recipe:?}{files:?}"));

    let cache = cache_folder()?;
    let program = cache.join(format!("{key:x}{}", env::consts::EXE_SUFFIX));
    if program.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(program);
    }
    // Each build has its own folder and ends with a rename, so concurrent ones cannot collide.
    let folder = write_sources(&cache, &files).map_err(|cause| unusable(&cache, cause))?;
    let built = compiler.build(folder.path())?;
    match fs::rename(built, &program) {
        Err(cause) if !program.exists() => Err(unusable(&cache, cause)),
        _ => Ok(program),
    }
}

/// Compiles the header at `path` with [`STRICT_FLAGS`]. Returns the warnings, or else the errors.
pub(super) fn compile_strictly(
    path: &Path,
    time: Duration,
) -> Result<Result<String, String>, Error> {
    let (files, cache) = (sources::gather(path, Harness::Play)?, cache_folder()?);
    let folder = write_sources(&cache, &files).map_err(|cause| unusable(&cache, cause))?;
    let compiler = Compiler::from_environment(path, time)?;
    let [source, output] = [UNITS[0], "bot.s"].map(|name| folder.path().join(name).into());
    let flags = STRICT_FLAGS.into_iter().chain(compiler.flags.iter().map(String::as_str));
    Ok(match compiler.run(flags.map(OsString::from).chain([source, "-o".into(), output]))? {
        Run::Passed { warnings, .. } => Ok(warnings),
        Run::Failed { message } => Err(shorten(&message, folder.path())),
    })
}

fn cache_folder() -> Result<PathBuf, Error> {
    let chosen = env::var_os(CACHE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("snake-arena")));
    let folder =
        folder.ok_or_else(|| Error::Machine(format!("{CACHE_VARIABLE} must name a folder")))?;
    std::path::absolute(folder.join("bots")).map_err(|cause| unusable(&folder, cause))
}

fn unusable(cache: &Path, cause: io::Error) -> Error {
    let cache = cache.display();
    Error::Machine(format!("{cache} cannot hold compiled bots ({cause}); set {CACHE_VARIABLE}"))
}

fn write_sources(cache: &Path, files: &[(String, String)]) -> io::Result<tempfile::TempDir> {
    fs::create_dir_all(cache)?;
    let folder = tempfile::tempdir_in(cache)?;
    files.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
    Ok(folder)
}

/// Its errors are an [`Error::File`] only where the header is to blame, since that costs a grade.
struct Compiler<'a> {
    header: &'a Path,
    command: Vec<String>,
    flags: Vec<String>,
    time: Duration,
}

/// How one run of the compiler went.
enum Run {
    Passed { output: Vec<u8>, warnings: String },
    Failed { message: String },
}

impl<'a> Compiler<'a> {
    fn from_environment(header: &'a Path, time: Duration) -> Result<Self, Error> {
        let words = |variable| {
            split_words(&env::var(variable).unwrap_or_default())
                .map_err(|cause| Error::Machine(format!("{variable} cannot be read: {cause}")))
        };
        let mut command = words("CXX")?;
        if command.is_empty() {
            command.push("c++".into());
        }
        Ok(Self { header, command, flags: words("CXXFLAGS")?, time })
    }

    fn version(&self) -> Result<Vec<u8>, Error> {
        match self.run(["--version".into()])? {
            Run::Passed { output, .. } => Ok(output),
            Run::Failed { message } => Err(self.missing(message.trim())),
        }
    }

    fn missing(&self, cause: &str) -> Error {
        let name = self.command.join(" ");
        self.unable(format!("`{name}` does not run ({cause}); install g++ or set CXX"))
    }

    fn unable(&self, cause: String) -> Error {
        Error::Machine(format!("cannot compile {}: {cause}", self.header.display()))
    }

    /// Compiles the sources in `folder`, and returns the program.
    fn build(&self, folder: &Path) -> Result<PathBuf, Error> {
        let program = folder.join(format!("bot{}", env::consts::EXE_SUFFIX));
        let mut arguments: Vec<OsString> = FLAGS.map(Into::into).into();
        for flag in OPTIONAL_FLAGS {
            let trial = [flag, "-Werror", "-E", "-xc++"].map(OsString::from);
            let trial = trial.into_iter().chain([folder.join("interface.h").into()]);
            if let Run::Passed { .. } = self.run(trial)? {
                arguments.push(flag.into());
            }
        }
        arguments.extend(UNITS.map(|unit| folder.join(unit).into()));
        arguments.extend(["-o".into(), program.clone().into()]);
        // The user's flags come last, so they win.
        arguments.extend(self.flags.iter().map(Into::into));

        let has_standard = self.flags.iter().any(|flag| flag.starts_with("-std="));
        let mut first_message = None;
        for standard in &STANDARDS[..if has_standard { 1 } else { STANDARDS.len() }] {
            for helpers in HELPERS {
                match self
                    .run([standard.into(), helpers.into()].into_iter().chain(arguments.clone()))?
                {
                    Run::Passed { .. } => return Ok(program),
                    Run::Failed { message } => _ = first_message.get_or_insert(message),
                }
            }
        }

        // A compiler that is broken or given bad flags fails on any header.
        sources::replace_with_empty_bot(folder).map_err(|cause| unusable(folder, cause))?;
        if let Run::Failed { message } = self.run(arguments)? {
            let message = shorten(&message, folder);
            let problem = format!("even an empty bot fails; check CXX and CXXFLAGS:\n{message}");
            return Err(self.unable(problem));
        }
        let message = shorten(&first_message.unwrap_or_default(), folder);
        Err(Error::file(self.header, format!("does not compile:\n{message}")))
    }

    fn run(&self, arguments: impl IntoIterator<Item = OsString>) -> Result<Run, Error> {
        let launch = Launch::new(self.command.iter().map(OsString::from).chain(arguments));
        let limits = Limits { memory_mib: COMPILER_MEMORY_MIB, ..Limits::default() };
        let explain = |failure| match failure {
            Failure::CannotStart(cause) => self.missing(&cause),
            Failure::Machine(cause) => self.unable(cause),
            Failure::Slow(_) | Failure::Asleep(_) => {
                Error::file(self.header, format!("did not compile within {:?}", self.time))
            }
            _ => Error::file(self.header, format!("does not compile: the compiler {failure}")),
        };
        let mut process = Process::start(&launch, &limits).map_err(explain)?;
        let (status, output) = process.finish(self.time).map_err(explain)?;
        let message = process.stop();
        if status.success() {
            return Ok(Run::Passed { output, warnings: message });
        }
        match (shortage(&message), status.code()) {
            (Some(line), _) => Err(self.unable(line)),
            (None, None) => Err(self.unable(format!("the compiler was ended by {status}"))),
            (None, Some(_)) => Ok(Run::Failed { message }),
        }
    }
}

/// The start of the compiler's message, without our temporary `folder`.
fn shorten(message: &str, folder: &Path) -> String {
    let message = message.replace(&*folder.join("").to_string_lossy(), "");
    let lines = message.lines().filter(|line| !line.starts_with("In file included from bot.cpp"));
    lines.take(MESSAGE_LINES).collect::<Vec<_>>().join("\n")
}
