//! Turns a header into a program, through a cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use sha2::{Digest, Sha256};
use snake_env::Error;

use super::includes::reached_from;
use super::sources::{self, Harness, UNITS};
use super::toolchain::{ADVICE, Toolchain};
use super::{Header, cache, confinement_warning};
use snake_agents::Limits;
use snake_agents::outside::process::{Failure, Launch, Process, Watch, claims_shortage};

/// Tried in turn with each standard: `cpp/snake.h` gives all that the course does; or the little
/// that a header written on Unix can bear; or next to nothing, for one with its own `cls` or `BOOL`.
const SURROUNDINGS: [&str; 3] =
    ["-DSNAKE_ARENA_AS_COURSE", "-DSNAKE_ARENA_AS_UNIX", "-DSNAKE_ARENA_NO_HELPERS"];
const COMPILER_MEMORY_MIB: u32 = 4096;
const MESSAGE_LINES: usize = 40;

/// How to run the program that plays `header`.
pub(crate) fn compile(
    header: &Header,
    harness: Harness<'_>,
    time: Duration,
) -> Result<Launch, Error> {
    confinement_warning().inspect(|warning| log::warn!("{warning}"));
    let files = sources::gather(header, harness)?;
    let compiler = Compiler { header, toolchain: Toolchain::find()?, time };
    let Toolchain { command, flags, .. } = &compiler.toolchain;
    let dialect = compiler.toolchain.dialect();
    let sanitizes = matches!(harness, Harness::TestBuild { sanitizes: true, .. });
    let recipe = (compiler.version()?, command, flags, dialect, sanitizes, harness.stack_mib());
    // The compiler itself reads the files that it finds through the user's flags.
    let includes = header.files.iter().flat_map(|file| reached_from(None, &file.text));
    let contents: Vec<_> = includes.map(|file| fs::read(file).map(Sha256::digest).ok()).collect();
    let key = Sha256::digest(format!("{recipe:?}{files:?}{contents:?}"));

    let cache = cache::folder()?;
    let program = cache.join(format!("{key:x}{}", env::consts::EXE_SUFFIX));
    if !program.metadata().is_ok_and(|file| file.len() > 0) {
        // Each build has its own folder and ends with a rename, so concurrent ones cannot collide.
        let folder = cache::workplace(&files)?;
        let stack = dialect.stack.map(|flag| format!("{flag}{}", harness.stack_mib() << 20));
        let sanitizer = dialect.sanitize.iter().copied().filter(|_| sanitizes);
        let built =
            compiler.build(folder.path(), &Vec::from_iter(sanitizer.chain(stack.as_deref())))?;
        match fs::rename(built, &program) {
            Err(cause) if !program.exists() => return Err(cache::unusable(&cache, cause)),
            _ => {}
        }
    }
    let reads = [compiler.toolchain.files(), vec![program.clone()]].concat();
    Ok(Launch { stack_mib: Some(harness.stack_mib()), ..Launch::new([program]) }
        .confined(reads, None))
}

/// Compiles `header` as the course would, forgiving nothing.
pub(crate) fn compile_strictly(header: &Header, time: Duration) -> Result<Run, Error> {
    let files = sources::gather(header, Harness::Play)?;
    let compiler = Compiler { header, toolchain: Toolchain::find()?, time };
    let (toolchain, workplace) = (&compiler.toolchain, cache::workplace(&files)?);
    let (dialect, folder) = (toolchain.dialect(), workplace.path());
    let mut arguments = words(&[dialect.strict, &dialect.standards[..1], &SURROUNDINGS[..1]]);
    arguments.push(folder.join(UNITS[0]).into());
    arguments.extend(toolchain.output(&folder.join("bot.s")));
    arguments.extend(toolchain.flags.iter().map(Into::into));
    compiler.run(&arguments, folder)
}

fn words(lists: &[&[&str]]) -> Vec<OsString> {
    lists.concat().into_iter().map(Into::into).collect()
}

/// Its errors are an [`Error::File`] only where the header is to blame, since that costs a grade.
struct Compiler<'a> {
    header: &'a Header,
    toolchain: Toolchain,
    time: Duration,
}

/// How one run of the compiler went.
pub(crate) struct Run {
    pub has_passed: bool,
    pub message: String,
    /// Whether it failed as it would on a failing machine.
    is_unclear: bool,
}

impl Run {
    /// As much of the message as anybody reads.
    pub fn excerpt(&self) -> String {
        let lines = self.message.lines();
        let lines = lines.filter(|line| !line.starts_with("In file included from bot.cpp"));
        lines.take(MESSAGE_LINES).collect::<Vec<_>>().join("\n")
    }
}

impl Compiler<'_> {
    fn version(&self) -> Result<String, Error> {
        let arguments = words(&[self.toolchain.dialect().version]);
        match self.run_once(&self.toolchain.launch(&arguments))? {
            Run { has_passed: true, message, .. } => Ok(message),
            Run { message, .. } => Err(self.missing(message.trim())),
        }
    }

    fn missing(&self, cause: &str) -> Error {
        let name = self.toolchain.command.join(" ");
        self.unable(format!("`{name}` does not run ({cause}); {ADVICE}"))
    }

    fn unable(&self, cause: String) -> Error {
        Error::Machine(format!("cannot compile {}: {cause}", self.header.path().display()))
    }

    /// Compiles the sources in `folder`, and returns the program.
    fn build(&self, folder: &Path, more_flags: &[&str]) -> Result<PathBuf, Error> {
        let (dialect, flags) = (self.toolchain.dialect(), &self.toolchain.flags);
        let program = folder.join(format!("bot{}", env::consts::EXE_SUFFIX));
        let mut arguments = words(&[dialect.play, more_flags]);
        for flag in dialect.optional {
            let mut trial = words(&[&[flag, "-Werror", "-E", "-xc++"]]);
            trial.push(folder.join("interface.h").into());
            arguments.extend(self.run(&trial, folder)?.has_passed.then(|| flag.into()));
        }
        arguments.extend(UNITS.map(|unit| folder.join(unit).into()));
        arguments.extend(self.toolchain.output(&program));
        // The user's flags come last, so they win.
        arguments.extend(flags.iter().map(Into::into));
        let attempt = |standard: &str, surroundings: &str| {
            self.run(&[words(&[&[standard, surroundings]]), arguments.clone()].concat(), folder)
        };

        let has_standard = flags.iter().any(|flag| flag.starts_with("-std"));
        let mut failures = Vec::new();
        for standard in dialect.standards.iter().take(if has_standard { 1 } else { usize::MAX }) {
            for surroundings in SURROUNDINGS {
                match attempt(standard, surroundings)? {
                    Run { has_passed: true, .. } => return Ok(program),
                    failure => failures.push(failure),
                }
            }
        }

        // A compiler that is broken or given bad flags fails on any header.
        fs::write(folder.join(UNITS[0]), include_str!("cpp/empty-bot.cpp"))
            .map_err(|cause| cache::unusable(folder, cause))?;
        let empty = attempt(dialect.standards[0], SURROUNDINGS[0])?;
        if !empty.has_passed {
            return Err(self.unable(format!(
                "even an empty bot fails; check CXX and CXXFLAGS, or set SNAKE_ARENA_CONFINE=0 if \
                 the compiler is denied its own files:\n{}",
                empty.excerpt()
            )));
        }
        // The attempt with the fewest errors is the nearest to what its author used.
        let nearest = failures.iter().min_by_key(|run| run.message.matches("error").count());
        let message = nearest.map(Run::excerpt).unwrap_or_default();
        Err(Error::file(self.header.path(), format!("does not compile:\n{message}")))
    }

    /// Runs the compiler, confined to `folder`.
    fn run(&self, arguments: &[OsString], folder: &Path) -> Result<Run, Error> {
        let reads = [self.toolchain.files(), self.header.originals.clone()].concat();
        let launch = self.toolchain.launch(arguments).confined(reads, Some(folder.into()));
        let mut run = self.run_once(&launch)?;
        if run.is_unclear {
            let watch = Watch::begin();
            run = self.run_once(&launch)?;
            if let Some(cause) = run.is_unclear.then(|| watch.shortage(folder)).flatten() {
                return Err(self.unable(cause));
            }
        }
        Ok(Run { message: run.message.replace(&*folder.join("").to_string_lossy(), ""), ..run })
    }

    fn run_once(&self, launch: &Launch) -> Result<Run, Error> {
        let mut limits = Limits::default();
        limits.memory_mib = COMPILER_MEMORY_MIB;
        let explain = |failure| match failure {
            Failure::CannotStart(cause) => self.missing(&cause),
            Failure::Machine(cause) => self.unable(cause),
            Failure::Slow(_) | Failure::Asleep(_) => {
                Error::file(self.header.path(), format!("did not compile within {:?}", self.time))
            }
            _ => {
                Error::file(self.header.path(), format!("does not compile: the compiler {failure}"))
            }
        };
        let mut process = Process::start(launch, &limits).map_err(explain)?;
        let (status, output) = process.finish(self.time).map_err(explain)?;
        // Visual Studio's errors go to standard output.
        let message = output + &process.stop();
        let is_unclear =
            !status.success() && (status.code().is_none() || claims_shortage(&message));
        Ok(Run { has_passed: status.success(), message, is_unclear })
    }
}
