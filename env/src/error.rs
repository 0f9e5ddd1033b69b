//! What can be wrong with a user's input, or with the machine.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Bad input, with what is needed to fix it. Only [`Error::Machine`] is no fault of the input.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has a value that cannot work.
    #[error("`{key}` {problem}")]
    Setting {
        /// The setting's name.
        key: String,
        /// What is wrong, as the rest of a sentence that starts with the name.
        problem: String,
    },
    /// A line of text cannot be read.
    #[error("line {line}: {problem}")]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// A file cannot be read.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file as the user named it.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// Anything else that is not acceptable.
    #[error("{0}")]
    Invalid(String),
    /// A failure of ours or of the machine, such as running out of open files.
    #[error("{0}")]
    Machine(String),
}

impl Error {
    /// An [`Error::Setting`].
    pub fn setting(key: impl Into<String>, problem: impl Display) -> Self {
        Self::Setting { key: key.into(), problem: problem.to_string() }
    }

    /// An [`Error::Line`].
    pub fn line(line: usize, problem: impl Display) -> Self {
        Self::Line { line, problem: problem.to_string() }
    }

    /// An [`Error::File`].
    pub fn file(path: impl AsRef<Path>, problem: impl Display) -> Self {
        Self::File { path: path.as_ref().into(), problem: problem.to_string() }
    }

    /// Prefixes a setting's name with the table that holds it: `rows` becomes `rules.rows`.
    #[must_use]
    pub fn within(self, table: &str) -> Self {
        match self {
            Self::Setting { key, problem } => Self::setting(format!("{table}.{key}"), problem),
            other => other,
        }
    }
}
