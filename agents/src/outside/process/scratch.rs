//! A folder that never outlives us.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// How the name of each begins. Letters and digits follow.
pub const SCRATCH_PREFIX: &str = ".tmp";

/// A new, empty folder. It is removed on drop, and on Unix also if we are killed.
pub struct Scratch {
    path: PathBuf,
    /// The id of the process that made it. A fork of ours leaves it alone.
    owner: u32,
}

impl Scratch {
    pub fn within(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let path = builder.prefix(SCRATCH_PREFIX).rand_bytes(12).tempdir_in(parent)?.keep();
        let scratch = Self { path, owner: std::process::id() };
        #[cfg(unix)]
        super::system::watch_folder(&scratch.path, true)?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What cannot be removed now stays with the watchdog.
        if self.owner == std::process::id() && fs::remove_dir_all(&self.path).is_ok() {
            #[cfg(unix)]
            let _ = super::system::watch_folder(&self.path, false);
        }
    }
}
