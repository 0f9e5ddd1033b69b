//! The C++ compiler of this machine, and the flags that it takes.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use snake_env::Error;

use snake_agents::outside::process::{Launch, installed, split_words};

pub(crate) const ADVICE: &str = cfg_select! {
    windows => { "install Visual Studio with its C++ tools, or MinGW-w64 on the PATH, or set CXX" }
    _ => { "install g++ or set CXX" }
};

/// How one family of compilers is told what we want.
#[derive(Debug)]
pub(crate) struct Dialect {
    pub version: &'static [&'static str],
    /// For a program that plays.
    pub play: &'static [&'static str],
    /// Comes before the stack's size in bytes, where the linker sets that.
    pub stack: Option<&'static str>,
    /// Added where the compiler knows them.
    pub optional: &'static [&'static str],
    /// Tried in turn. A global named `size` clashes from C++17 on, and `next` from C++11 on.
    pub standards: &'static [&'static str],
    /// For a program that says where it crashes.
    pub sanitize: &'static [&'static str],
    /// For warnings of what Visual Studio refuses or its stack cannot hold.
    pub strict: &'static [&'static str],
}

const GCC: Dialect = Dialect {
    version: &["--version"],
    // Without optimisation, a missing `return` or an overflow does what it did on the old compilers.
    play: &[
        "-O0",
        "-w",
        "-fpermissive",
        "-fwrapv",
        "-fsigned-char",
        "-fno-strict-aliasing",
        "-Wno-narrowing",
        // Hidden names keep a global called `read` from replacing the system's function.
        "-fvisibility=hidden",
        #[cfg(windows)]
        "-static",
    ],
    stack: if cfg!(windows) { Some("-Wl,--stack,") } else { None },
    // The first two keep a missing `return` from trapping.
    optional: &["-fno-unreachable-traps", "-fno-strict-return", "-fmax-errors=5"],
    standards: &["-std=gnu++14", "-std=gnu++98", "-std=gnu++20"],
    sanitize: &["-g", "-fsanitize=address"],
    strict: &[
        "-fpermissive",
        "-Wno-narrowing",
        "-Wpedantic",
        "-Wvla",
        "-Wreturn-type",
        "-Wframe-larger-than=1000000",
        "-S",
    ],
};

const MSVC: Dialect = Dialect {
    version: &[],
    play: &["-nologo", "-utf-8", "-EHsc", "-Od", "-w"],
    stack: Some("-F"),
    optional: &[],
    standards: &["-std:c++14", "-std:c++latest"],
    sanitize: &["-Z7", "-fsanitize=address"],
    strict: &["-nologo", "-utf-8", "-EHsc", "-c"],
};

#[derive(Debug)]
pub(crate) struct Toolchain {
    pub command: Vec<String>,
    /// The user's own.
    pub flags: Vec<String>,
    variables: Vec<(OsString, OsString)>,
}

impl Toolchain {
    /// `CXX`; or else on Windows the course's own compiler; or else `c++`.
    pub fn find() -> Result<Self, Error> {
        let words = |variable| {
            split_words(&env::var(variable).unwrap_or_default())
                .map_err(|cause| Error::Machine(format!("{variable} cannot be read: {cause}")))
        };
        // We read its messages, and ccache would write outside the build's folder.
        let variables = [("LC_ALL", "C"), ("CCACHE_DISABLE", "1")];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let mut found = Self { command: words("CXX")?, flags: words("CXXFLAGS")?, variables };
        #[cfg(windows)]
        if found.command.is_empty()
            && let Some(cl) = find_msvc_tools::find_tool("x86", "cl.exe")
        {
            found.command.push(cl.path().to_string_lossy().into());
            found.variables.extend(cl.env().into_iter().cloned());
        }
        if found.command.is_empty() {
            found.command.push("c++".into());
        }
        Ok(found)
    }

    fn is_msvc(&self) -> bool {
        Path::new(&self.command[0]).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("cl"))
    }

    pub fn dialect(&self) -> &'static Dialect {
        if self.is_msvc() { &MSVC } else { &GCC }
    }

    /// The arguments that write `file`, and whatever else is made beside it.
    pub fn output(&self, file: &Path) -> Vec<OsString> {
        match self.is_msvc() {
            false => vec!["-o".into(), file.into()],
            true => [("-Fe", file), ("-Fo", &file.with_file_name(""))]
                .map(|(flag, path)| OsString::from_iter([flag.as_ref(), path.as_os_str()]))
                .into(),
        }
    }

    pub fn launch(&self, arguments: &[OsString]) -> Launch {
        let words = self.command.iter().map(OsString::from).chain(arguments.iter().cloned());
        Launch { variables: self.variables.clone(), ..Launch::new(words) }
    }

    /// The folders in which the user has it look for includes, and the files that it always includes.
    pub fn includes(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let words: Vec<_> = self.command[1..].iter().chain(&self.flags).collect();
        let values = |options: &[&str]| -> Vec<PathBuf> {
            let value = |(at, word): (usize, &&String)| match options
                .iter()
                .find_map(|option| word.strip_prefix(option))?
            {
                "" => words.get(at + 1).map(PathBuf::from),
                joined => Some(joined.into()),
            };
            words.iter().enumerate().filter_map(value).collect()
        };
        let flagged = values(&["-I", "/I", "-iquote", "-isystem", "-idirafter"]);
        ([flagged, search("CPATH"), search("CPLUS_INCLUDE_PATH")].concat(), values(&["-include"]))
    }

    /// What the compiler and its programs read: its installation, and the paths that the user gave it.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = ["CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"].map(search).concat();
        for word in self.command.iter().chain(&self.flags) {
            let starts = ["-I", "-L", "-B", "-isystem", "--sysroot=", "-Wl,-rpath,"];
            files.push(starts.iter().find_map(|it| word.strip_prefix(it)).unwrap_or(word).into());
        }
        for word in &self.command {
            let places = search("PATH").into_iter().map(|folder| folder.join(word));
            let found = places.chain([word.into()]).find(|place| place.is_file());
            for program in found.iter().flat_map(|it| [Ok(it.clone()), it.canonicalize()]).flatten()
            {
                let folder = program.parent().filter(|folder| folder.ends_with("bin"));
                files.extend(folder.and_then(Path::parent).into_iter().flat_map(installed));
                files.push(program);
            }
        }
        files
    }
}

fn search(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).iter().flat_map(env::split_paths).collect()
}
