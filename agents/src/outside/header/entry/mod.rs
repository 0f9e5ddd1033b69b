//! A header that is to be handed in, held to the contest's rules instead of being forgiven.

mod code;
mod diagnostics;
mod names;
mod normal;
mod rules;
mod test_build;

use std::path::{Path, PathBuf};
use std::time::Duration;

use snake_env::Error;

use super::compiler::{compile, compile_strictly};
use super::outline::{HeaderOutline, is_course_header};
use super::sources::{Harness, choose_entry, entry_points, read_source};
use crate::Limits;
use code::Code;
pub use test_build::TestBuild;

/// A sanitizer is slow, and slower still to find the lines for its report.
const SANITIZED_MOVE_TIME: Duration = Duration::from_secs(5);

/// Something that would, or could, go wrong with an [`Entry`] in the contest.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it breaks a rule or is sure to do harm. Otherwise it is a warning.
    pub is_problem: bool,
    /// The line of the header, from 1, if one is to blame.
    pub line: Option<usize>,
    /// What is wrong, and what to do about it.
    pub message: String,
}

impl Finding {
    /// What breaks a rule or is sure to do harm.
    pub fn problem(message: impl Into<String>) -> Self {
        Self { is_problem: true, line: None, message: message.into() }
    }

    /// What may do harm.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { is_problem: false, ..Self::problem(message) }
    }

    fn at(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

/// A C++ header that is to be handed in.
pub struct Entry {
    path: PathBuf,
    code: Code,
    /// The digits that end the name of its move function, or else those in the file's name.
    number: Option<String>,
}

impl Entry {
    /// Reads the header at `path`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = read_source(path)?;
        let (entries, stem) = (entry_points(&text), path.file_stem().unwrap_or_default());
        let names = [choose_entry(path, &entries).unwrap_or_default(), &stem.to_string_lossy()];
        let number = names.into_iter().map(number_of).find(|digits| !digits.is_empty());
        Ok(Self { path: path.into(), code: Code::of(&text), number: number.map(Into::into) })
    }

    /// Its number in the class, if its move function or its file's name has one.
    pub fn number(&self) -> Option<&str> {
        self.number.as_deref()
    }

    /// Its code and that of the files it includes, in a form that is equal for entries that differ
    /// only in comments, spacing and names.
    pub fn normalised_code(&self) -> Result<String, Error> {
        let mut files = HeaderOutline::of(&self.path).includes;
        files.retain(|file| !is_course_header(file));
        let texts = files.iter().chain([&self.path]).map(|file| read_source(file));
        Ok(normal::normalise(&texts.collect::<Result<Vec<_>, _>>()?.join("\n")))
    }

    /// The name of the function that tells whether a direction is survivable, if it has one.
    pub fn check_function(&self) -> Option<&str> {
        let checks = || {
            let functions = self.code.globals.iter().filter(|global| global.is_function);
            let names = functions.map(|global| global.name.as_str());
            names.filter(|name| name.strip_prefix("check") == Some(number_of(name)))
        };
        checks().find(|name| Some(number_of(name)) == self.number.as_deref()).or(checks().next())
    }

    /// Compiles it to be tried out. An [`Error::File`] means that it does not compile.
    pub fn test_build(&self, limits: Limits) -> Result<TestBuild, Error> {
        self.test_build_with(limits, false)
    }

    /// Like [`Entry::test_build`], built so that a crash prints a report for [`Entry::crash_site`].
    /// It fails where the compiler has no sanitizer.
    pub fn sanitized_test_build(&self, limits: Limits) -> Result<TestBuild, Error> {
        let move_time = limits.move_time.max(SANITIZED_MOVE_TIME);
        self.test_build_with(Limits { move_time, ..limits }, true)
    }

    fn test_build_with(&self, limits: Limits, sanitizes: bool) -> Result<TestBuild, Error> {
        limits.validate()?;
        let harness = Harness::TestBuild { check: self.check_function(), sanitizes };
        Ok(TestBuild::new(compile(&self.path, harness, limits.compile_time)?, limits, sanitizes))
    }

    /// The line that is to blame, by what a sanitized test build has `printed`.
    pub fn crash_site(&self, printed: &str) -> Option<Finding> {
        diagnostics::crash_site(&self.path, printed)
    }

    /// What a less forgiving compiler finds in an entry that has a [`TestBuild`].
    pub fn compiler_findings(&self, limits: Limits) -> Result<Vec<Finding>, Error> {
        let run = compile_strictly(&self.path, limits.compile_time)?;
        let mut found = diagnostics::findings(&self.path, &run);
        // The breaches explain these lines better.
        for word in rules::reserved_words(self).filter(|word| word.is_problem) {
            found.retain(|finding| finding.line != word.line);
        }
        Ok(found)
    }
}

/// The digits that end `name`.
fn number_of(name: &str) -> &str {
    &name[name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len()..]
}
