//! A header that is to be handed in, held to the contest's rules instead of being forgiven.

mod code;
mod diagnostics;
mod names;
mod rules;
mod test_build;

use std::time::Duration;

use snake_env::Error;

use crate::Header;
use crate::header::compiler::{compile, compile_strictly};
use crate::header::sources::{Harness, choose_entry, digits_in, entry_points};
use code::Code;
use snake_agents::Limits;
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
pub struct Entry<'a> {
    header: &'a Header,
    code: Code,
    /// The digits that end the name of its move function, or else those in the file's name.
    number: Option<String>,
}

impl<'a> Entry<'a> {
    /// Reads the code of `header`.
    pub fn of(header: &'a Header) -> Self {
        let text = &header.files[0].text;
        let entries = entry_points(text);
        let names = [choose_entry(header, &entries).unwrap_or_default(), &header.file_name];
        Self {
            header,
            code: Code::of(text),
            number: names.into_iter().find_map(digits_in).map(Into::into),
        }
    }

    /// Its number in the class, if its move function or its file's name has one.
    pub fn number(&self) -> Option<&str> {
        self.number.as_deref()
    }

    /// Its number, if that ends the name of its move function.
    pub(crate) fn function_number(&self) -> Option<&str> {
        let is_move =
            |name: &str| name.starts_with("machine_move") && Some(number_of(name)) == self.number();
        self.number().filter(|_| self.code.globals.iter().any(|global| is_move(&global.name)))
    }

    /// Its code and that of the files it includes, without comments, spacing and its number.
    pub fn bare_code(&self) -> Vec<String> {
        let tokens = self.header.files.iter().flat_map(|file| Code::with_directives(&file.text));
        let bare = |token: code::Token| match self.number() {
            Some(number) if token.is_word() => token.text.trim_end_matches(number).into(),
            _ => token.text,
        };
        tokens.map(bare).collect()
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
    pub(crate) fn test_build(&self, limits: Limits) -> Result<TestBuild, Error> {
        self.test_build_with(limits, false)
    }

    /// Like [`Entry::test_build`], built so that a crash prints a report for [`Entry::crash_site`].
    /// It fails where the compiler has no sanitizer.
    pub(crate) fn sanitized_test_build(&self, mut limits: Limits) -> Result<TestBuild, Error> {
        limits.move_time = limits.move_time.max(SANITIZED_MOVE_TIME);
        self.test_build_with(limits, true)
    }

    fn test_build_with(&self, limits: Limits, sanitizes: bool) -> Result<TestBuild, Error> {
        limits.validate()?;
        let harness = Harness::TestBuild { check: self.check_function(), sanitizes };
        Ok(TestBuild::new(compile(self.header, harness, limits.compile_time)?, limits))
    }

    /// The line that is to blame, by what a sanitized test build has `printed`.
    pub(crate) fn crash_site(&self, printed: &str) -> Option<Finding> {
        diagnostics::crash_site(self.header.path(), printed)
    }

    /// What a less forgiving compiler finds in an entry that has a [`TestBuild`].
    pub(crate) fn compiler_findings(&self, limits: Limits) -> Result<Vec<Finding>, Error> {
        let run = compile_strictly(self.header, limits.compile_time)?;
        let mut found = diagnostics::findings(self.header.path(), &run);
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
