//! Replacing a file in one step.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::TempPath;

use crate::Error;

/// The extension that is added to a file's name until it is whole. It is always the same, so what
/// a killed process leaves is cleared by the next.
pub const PARTIAL: &str = "snake-arena-partial";

/// Replaces the file at `path` by what `write` writes. Whatever happens meanwhile, a crash or a
/// full disk, the path holds either the whole old file or the whole new one.
///
/// It is for a folder that the caller has locked: two writers of one path would share a file.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Error> {
    let replace = || -> io::Result<()> {
        let mut partial = TempPath::try_from_path(path.with_added_extension(PARTIAL))?;
        let mut file = File::create(&partial)?;
        write(&mut file)?;
        file.sync_all()?;
        rename_over(&partial, path)?;
        partial.disable_cleanup(true);
        // The new name is part of the folder, which not every system can sync.
        _ = path.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    };
    replace().map_err(Error::writing(path))
}

/// Renames `from` to `to`. Windows refuses that while another program has either open, as a virus
/// scanner has a new file for a moment, so there it is tried again for a third of a second.
pub fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    let retries = if cfg!(windows) { 5 } else { 0 };
    (0..retries).fold(fs::rename(from, to), |outcome, retry| {
        outcome.or_else(|_| {
            std::thread::sleep(Duration::from_millis(10 << retry));
            fs::rename(from, to)
        })
    })
}
