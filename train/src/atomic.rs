//! Replacing a file in one step.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Error;

/// Added to a file's name until it is whole. It is no name that a user would choose, and it is
/// always the same, so what a killed process leaves is cleared by the next.
pub(crate) const PARTIAL: &str = AtomicFile::PARTIAL_EXTENSION;

/// Replaces the file at `path` by what `write` writes. Whatever happens meanwhile, a crash or a
/// full disk, the path holds either the whole old file or the whole new one.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Error> {
    let replace = || {
        let mut replacement = AtomicFile::create(path)?;
        write(&mut replacement.file)?;
        replacement.commit()
    };
    replace().map_err(Error::writing(path))
}

/// A file that takes the place of another once it is committed, and vanishes if it is dropped.
///
/// A link is followed, and the old file's permissions are kept. A device or a pipe, such as
/// `/dev/stdout`, cannot be replaced, so it is written directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    destination: PathBuf,
    partial: Option<PathBuf>,
}

impl AtomicFile {
    /// The extension that is added to a file's name while it is written.
    pub const PARTIAL_EXTENSION: &str = "snake-arena-partial";

    /// Begins the file that is to stand at `path`.
    pub fn create(path: &Path) -> io::Result<Self> {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Self { file: File::create(path)?, destination: path.into(), partial: None });
        }
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let partial = destination.with_added_extension(PARTIAL);
        _ = fs::remove_file(&partial);
        let new = Self { file: File::create_new(&partial)?, destination, partial: Some(partial) };
        if let Some(old) = old {
            // Some file systems have no permissions to set.
            _ = new.file.set_permissions(old.permissions());
        }
        Ok(new)
    }

    /// Puts it in its place, and on the disk.
    pub fn commit(mut self) -> io::Result<()> {
        let Some(partial) = &self.partial else { return Ok(()) };
        self.file.sync_all()?;
        fs::rename(partial, &self.destination)?;
        self.partial = None;
        // The new name is part of the folder, which not every system can sync.
        _ = self.destination.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        _ = self.partial.as_ref().map(fs::remove_file);
    }
}
