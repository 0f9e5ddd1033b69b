//! Replacing a file in one step.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;
use tempfile::{NamedTempFile, TempPath};

use crate::Error;

/// The extension that is added to a file's name until it is whole. It is always the same, so what
/// a killed process leaves is cleared by the next.
pub const PARTIAL: &str = "snake-arena-partial";

/// A file that takes the place of another once it is committed, and vanishes if it is dropped.
/// Whatever happens, a crash or a full disk, the path holds the whole old file or the whole new one.
#[derive(Debug)]
pub struct Replacement {
    partial: NamedTempFile,
    path: PathBuf,
}

impl Replacement {
    /// Begins the file that is to be at `path`.
    pub fn of(path: &Path) -> io::Result<Self> {
        Ok(Self { partial: claim_file(&path.with_added_extension(PARTIAL))?, path: path.into() })
    }

    /// What to write to.
    pub fn file(&mut self) -> &mut File {
        self.partial.as_file_mut()
    }

    /// Puts it in its place.
    pub fn commit(mut self) -> io::Result<()> {
        self.file().sync_all()?;
        // Windows refuses while another program has either file open, as a virus scanner has a new
        // one for a moment, so there it is tried again for a third of a second.
        let rename = || fs::rename(self.partial.path(), &self.path);
        (0..if cfg!(windows) { 5 } else { 0 }).fold(rename(), |outcome, retry| {
            outcome.or_else(|_| {
                std::thread::sleep(Duration::from_millis(10 << retry));
                rename()
            })
        })?;
        self.partial.disable_cleanup(true);
        // The new name is part of the folder, which not every system can sync.
        _ = self.path.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

/// Makes a [`Replacement`] of the file at `path` by what `write` writes.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Error> {
    let replace = |mut new: Replacement| write(new.file()).and_then(|()| new.commit());
    Replacement::of(path).and_then(replace).map_err(Error::writing(path))
}

/// An empty file at `path` that no other process can claim while the returned value lives. The
/// system lets go when the process ends, so a file that a killed one left can be claimed again.
pub fn claim_file(path: &Path) -> io::Result<NamedTempFile> {
    // Windows locks only a file that is open for reading or writing.
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    // A file system without locks is no reason to refuse.
    let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    // The last holder may have renamed or removed it between the opening and the locking.
    let opened = Handle::from_file(file.try_clone()?)?;
    if is_held || path.is_symlink() || Handle::from_path(path).ok() != Some(opened) {
        return Err(io::Error::other("another command is writing there; use another name"));
    }
    file.set_len(0)?;
    Ok(NamedTempFile::from_parts(file, TempPath::try_from_path(path)?))
}
