//! Replacing a file in one step.

use std::fs::File;
use std::io;
use std::path::Path;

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
        let partial = TempPath::try_from_path(path.with_added_extension(PARTIAL))?;
        let mut file = File::create(&partial)?;
        write(&mut file)?;
        file.sync_all()?;
        partial.persist(path)?;
        // The new name is part of the folder, which not every system can sync.
        _ = path.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    };
    replace().map_err(Error::writing(path))
}
