//! Why a run could not start or go on.

use std::io;
use std::path::{Path, PathBuf};

/// Why a run could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user's settings or files are wrong.
    #[error(transparent)]
    Input(#[from] snake_env::Error),
    /// A file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The loss or its gradient is no longer a finite number.
    #[error(
        "the loss stopped being finite at step {step}, so the run keeps its last good model; \
         try a lower `optimizer.learning_rate` or smaller rewards"
    )]
    Diverged {
        /// The steps done by then.
        step: u64,
    },
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.into(), cause }
    }
}
