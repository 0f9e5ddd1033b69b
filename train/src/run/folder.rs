//! A run's folder, which one process holds at a time.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use snake_env::Error as InputError;

use crate::atomic::{PARTIAL, write_atomically};
use crate::config::read_table;
use crate::{Config, Error};

pub(crate) const BEST_MODEL: &str = "best.safetensors";
pub(super) const LAST_MODEL: &str = "last.safetensors";
pub(super) const CHECKPOINT: &str = "checkpoint.bin";
pub(super) const RESULT: &str = "result.json";
const CONFIG: &str = "config.toml";
const LOCK: &str = ".lock";

/// The folder of a run, locked against other processes for as long as this value lives.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    /// The system lets go of it when the process ends, however that happens.
    _lock: File,
}

impl RunFolder {
    /// Claims `path` for a new run, and writes its settings there. It must be absent or empty.
    pub fn create(path: &Path, config: &Config) -> Result<Self, Error> {
        let unusable =
            |cause| InputError::file(path, format!("cannot be used as a run's folder: {cause}"));
        let refuse_if_used = || {
            // A process that was killed before it wrote its settings leaves only these.
            let is_leftover = |file: PathBuf| {
                file.ends_with(LOCK) || file.ends_with(format!("{CONFIG}.{PARTIAL}"))
            };
            match fs::read_dir(path)
                .map_err(unusable)?
                .flatten()
                .all(|entry| is_leftover(entry.path()))
            {
                true => Ok(()),
                false => Err(InputError::file(
                    path,
                    "is not empty; name another folder, or continue its run with --resume",
                )),
            }
        };
        fs::create_dir_all(path).map_err(unusable)?;
        refuse_if_used()?;
        let folder = Self::lock(path)?;
        refuse_if_used()?;
        folder.write_config(config)?;
        Ok(folder)
    }

    /// Claims the folder of an earlier run, and reads its settings.
    pub fn open(path: &Path) -> Result<(Self, Config), Error> {
        let file = path.join(CONFIG);
        if !file.is_file() {
            return Err(InputError::file(
                path,
                format!("is not a run's folder: it has no {CONFIG}"),
            )
            .into());
        }
        let folder = Self::lock(path)?;
        let config = Config::from_table(read_table(&file)?)
            .map_err(|error| InputError::file(&file, error))?;
        Ok((folder, config))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn write_config(&self, config: &Config) -> Result<(), Error> {
        self.write(CONFIG, config.to_toml()?.as_bytes())
    }

    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        write_atomically(&self.path.join(name), |file| file.write_all(bytes))
    }

    fn lock(path: &Path) -> Result<Self, Error> {
        let lock_path = path.join(LOCK);
        let lock = File::options()
            .create(true)
            .append(true)
            .open(&lock_path)
            .map_err(Error::writing(&lock_path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                Err(InputError::file(path, "another process is running this run; stop it first")
                    .into())
            }
            Err(TryLockError::Error(cause)) => Err(Error::Write { path: lock_path, cause }),
        }
    }
}
