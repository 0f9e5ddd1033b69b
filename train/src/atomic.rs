//! Replacing a file in one step.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::Error;

pub(crate) const PARTIAL: &str = "partial";

/// Replaces the file at `path` by what `write` writes. Whatever happens meanwhile, a crash or a
/// full disk, the path holds either the whole old file or the whole new one.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Error> {
    let partial = path.with_added_extension(PARTIAL);
    let replace = || {
        let mut file = File::create(&partial)?;
        write(&mut file)?;
        file.sync_all()?;
        fs::rename(&partial, path)
    };
    replace().inspect_err(|_| _ = fs::remove_file(&partial)).map_err(Error::writing(path))
}
