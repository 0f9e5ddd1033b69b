//! A run's folder, which one process holds at a time.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::json;
use snake_agents::Limits;
use snake_env::Error as InputError;

use super::TrainRow;
use crate::atomic::{PARTIAL, write_atomically};
use crate::{BEST_MODEL, Config, Device, Error, read_json, write_json};

pub(super) const LAST_MODEL: &str = "last.safetensors";
pub(super) const CHECKPOINT: &str = "checkpoint.bin";
pub(super) const RESULT: &str = "result.json";
pub(super) const CONFIG: &str = "config.toml";
pub(super) const TRAIN_CSV: &str = "train.csv";
pub(super) const EVAL_CSV: &str = "eval.csv";
pub(super) const OPPONENTS_CSV: &str = "opponents.csv";
const LIMITS: &str = "limits.json";
const DEVICE: &str = "device.json";
/// Written with the first checkpoint.
const RUN_ID: &str = "run-id.json";
const FORMAT_VERSION: u32 = 1;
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
        let unusable = |cause| refusal(path, &format!("cannot be used as a run's folder: {cause}"));
        let refuse_if_used = || {
            // A process that was killed before it wrote its settings leaves only these.
            let is_leftover = |file: PathBuf| {
                file.ends_with(LOCK) || file.ends_with(format!("{CONFIG}.{PARTIAL}"))
            };
            let mut files = fs::read_dir(path).map_err(unusable)?.flatten();
            let problem = "is not empty; name another folder, or continue its run with --resume";
            if files.all(|file| is_leftover(file.path())) {
                Ok(())
            } else {
                Err(refusal(path, problem))
            }
        };
        fs::create_dir_all(path).map_err(unusable)?;
        refuse_if_used()?;
        let folder = Self::lock(path)?;
        refuse_if_used()?;
        folder.write_config(config)?;
        Ok(folder)
    }

    /// Claims the folder of an earlier run, and reads its settings. It is refused if it has results
    /// but no checkpoint, since going on would start again and overwrite them.
    pub fn open(path: &Path) -> Result<(Self, Config), Error> {
        let file = path.join(CONFIG);
        if !file.is_file() {
            return Err(refusal(path, &format!("is not a run's folder: it has no {CONFIG}")));
        }
        let config = Config::read_stored(&file)?;
        if !can_go_on(path, &config) {
            let problem = format!(
                "has results but no {CHECKPOINT}, so it cannot be resumed; \
                 start a new run from its best model with `--from`"
            );
            return Err(refusal(path, &problem));
        }
        Ok((Self::lock(path)?, config))
    }

    /// Whether `path` holds a run that [`RunFolder::open`] refuses because its checkpoint is gone.
    pub fn has_lost_checkpoint(path: &Path) -> bool {
        Config::read_stored(&path.join(CONFIG)).is_ok_and(|config| !can_go_on(path, &config))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The limits on outside bots that were stored with the run, if any.
    pub fn limits(&self) -> Result<Option<Limits>, Error> {
        Ok(read_value(&self.path.join(LIMITS), "limits")?)
    }

    /// Stores the limits that its outside bots play under.
    pub fn write_limits(&self, limits: Limits) -> Result<(), Error> {
        write_json(&self.path.join(LIMITS), &json!({ "format": FORMAT_VERSION, "limits": limits }))
    }

    /// The device that the run in `path` last trained on, which is the CPU if it names none.
    pub fn device(path: &Path) -> Result<Device, InputError> {
        let Some(name) = read_value::<String>(&path.join(DEVICE), "device")? else {
            return Ok(Device::default());
        };
        name.parse().map_err(|why| {
            let fix = "to go on all the same, add `--device cpu`";
            InputError::file(path, format!("was trained on `{name}`, but {why}\n{fix}"))
        })
    }

    pub(super) fn write_device(&self, device: &Device) -> Result<(), Error> {
        let (name, adapter) = (device.to_string(), device.adapter());
        let json = json!({ "format": FORMAT_VERSION, "device": name, "adapter": adapter });
        write_json(&self.path.join(DEVICE), &json)
    }

    /// A sentence for each curve whose file was held by another program when the run left it.
    pub fn stale_curves(&self) -> Vec<String> {
        let stale = |name| {
            let spare = self.path.join(spare_name(name));
            spare.exists().then(|| {
                format!("{name} could not be written, so all its rows are in {}", spare.display())
            })
        };
        [TRAIN_CSV, EVAL_CSV, OPPONENTS_CSV].into_iter().filter_map(stale).collect()
    }

    pub(super) fn run_id(&self) -> Result<Option<u32>, InputError> {
        read_value(&self.path.join(RUN_ID), "run")
    }

    pub(super) fn write_run_id(&self, run: u32) -> Result<(), Error> {
        write_json(&self.path.join(RUN_ID), &json!({ "format": FORMAT_VERSION, "run": run }))
    }

    pub(super) fn write_config(&self, config: &Config) -> Result<(), Error> {
        self.write(CONFIG, config.to_toml()?.as_bytes())
    }

    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        write_atomically(&self.path.join(name), |file| file.write_all(bytes))
    }

    fn lock(path: &Path) -> Result<Self, Error> {
        Ok(Self { path: path.into(), _lock: lock_folder(path, "run")? })
    }
}

/// Keeps other processes from the folder of a run or the like, `kind`, while the result lives.
pub fn lock_folder(path: &Path, kind: &str) -> Result<File, Error> {
    let lock_path = path.join(LOCK);
    // Windows does not lock a file that is open only for appending.
    let lock = File::options().read(true).write(true).create(true).truncate(false).open(&lock_path);
    let lock = lock.map_err(Error::writing(&lock_path))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => {
            Err(refusal(path, &format!("another process is running this {kind}; stop it first")))
        }
        Err(TryLockError::Error(cause)) => Err(Error::Write { path: lock_path, cause }),
    }
}

fn refusal(folder: &Path, problem: &str) -> Error {
    InputError::file(folder, problem).into()
}

/// Where a curve goes while its own file cannot be written.
pub(super) fn spare_name(curve: &str) -> String {
    curve.replace(".csv", ".latest.csv")
}

/// What the file holds under `key`, if there is such a file.
fn read_value<T: DeserializeOwned>(path: &Path, key: &str) -> Result<Option<T>, InputError> {
    let value = |json: serde_json::Value| T::deserialize(&json[key]);
    let damaged =
        |cause| InputError::file(path, format!("is damaged ({cause}); restore or delete it"));
    read_json(path, FORMAT_VERSION)?.map(value).transpose().map_err(damaged)
}

/// Whether the run in `path` has a checkpoint, or has nothing to lose by starting again.
fn can_go_on(path: &Path, config: &Config) -> bool {
    let has = |name: &str| path.join(name).exists();
    // A run that was killed before its first checkpoint has at most one row from after that fell due.
    let is_young = || {
        let Ok(mut log) = csv::Reader::from_path(path.join(TRAIN_CSV)) else { return false };
        let is_ours =
            log.headers().is_ok_and(|header| header.iter().any(|name| name == "steps_per_second"));
        let rows = log.deserialize::<TrainRow>().flatten();
        is_ours && rows.filter(|row| row.seconds >= config.checkpoint_seconds).count() <= 1
    };
    let results = [TRAIN_CSV, EVAL_CSV, OPPONENTS_CSV, BEST_MODEL, LAST_MODEL];
    has(CHECKPOINT)
        || !has(RUN_ID)
            && !has(RESULT)
            && (!results.into_iter().any(has) || has(LOCK) && is_young())
}
