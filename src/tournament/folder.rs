//! A tournament's folder: its setup, and a journal with a line for each finished job.

use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use snake_agents::Limits;
use snake_env::Error;
use snake_env::input::read_text;
use snake_eval::tournament::{JobResult, Ledger, Plan};
use snake_train::PARTIAL;

use crate::files::{cannot_write, claim_empty_folder, plain_name, record_name, replace};

const FORMAT: u32 = 1;
const SETUP: &str = "tournament.json";
const JOURNAL: &str = "journal.jsonl";
const RECORDS: &str = "records";
const ERRORS: &str = "errors";
const LOCK: &str = ".lock";
/// Syncing takes longer than a quick job, so quick jobs share one.
const SYNC_EVERY: Duration = Duration::from_secs(1);
pub const MAX_SETUP_BYTES: u64 = 128 << 20;

/// All that must stay the same from a tournament's first game to its last.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    /// The version of this and of the journal's lines.
    format: u32,
    #[serde(flatten)]
    pub plan: Plan,
    pub limits: Limits,
    /// The entrants that could not be built.
    pub cannot_run: Vec<usize>,
}

impl Setup {
    pub fn new(plan: Plan, limits: Limits) -> Self {
        Self { format: FORMAT, plan, limits, cannot_run: Vec::new() }
    }

    /// The setup of the tournament in `folder`, if there is one.
    pub fn stored_in(folder: &Path) -> Result<Option<Self>, Error> {
        let file = folder.join(SETUP);
        let parse = |text: String| Self::parse(&text).map_err(|cause| Error::file(&file, cause));
        file.is_file().then(|| read_text(&file, MAX_SETUP_BYTES).and_then(parse)).transpose()
    }

    /// Reads JSON that holds a setup, looking at its version first.
    pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
        let unreadable = |cause| Error::Invalid(format!("is not a tournament's JSON: {cause}"));
        let json: Value = serde_json::from_str(text).map_err(unreadable)?;
        match json.get("format").filter(|&format| format != FORMAT) {
            Some(format) => Err(Error::Invalid(format!(
                "has format {format}, not {FORMAT}; a newer release may read it"
            ))),
            None => serde_json::from_value(json).map_err(unreadable),
        }
    }

    /// The keys in which two setups differ.
    fn differences(&self, other: &Self) -> Vec<String> {
        let (own, other) = (json!(self), json!(other));
        let differing =
            own.as_object().into_iter().flatten().filter(|(key, is)| other[key] != **is);
        differing.map(|(key, _)| format!("`{key}`")).collect()
    }
}

/// The folder of a tournament, locked against other processes for as long as this value lives.
pub struct Folder {
    path: PathBuf,
    setup: Setup,
    ledger: Ledger,
    journal: File,
    synced: Instant,
    _lock: File,
}

impl Folder {
    /// Starts `setup` in a new or empty folder, or opens the folder where it was started.
    pub fn create_or_open(path: &Path, setup: Setup) -> Result<Self, Error> {
        let file = path.join(SETUP);
        if !file.exists() {
            // A process that is killed before its setup is written leaves these.
            let leftovers = [LOCK, &format!("{SETUP}.{PARTIAL}")];
            claim_empty_folder(path, &leftovers, "it holds no tournament, so name another folder")?;
            let _lock = lock(path)?;
            if !file.exists() {
                let json = serde_json::to_string_pretty(&setup).map_err(cannot_write(&file))?;
                replace(&file, json + "\n")?;
            }
        }
        let folder = Self::open(path)?;
        match &folder.setup.differences(&setup).join(", ")[..] {
            "" => Ok(folder),
            keys => Err(Error::file(
                path,
                format!(
                    "holds another tournament, which differs in {keys}; name another folder, or \
                     go on with that one by --resume"
                ),
            )),
        }
    }

    /// Opens the folder of an earlier tournament, and counts what it has played.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let absent =
            || Error::file(path, format!("is not a tournament's folder: it has no {SETUP}"));
        let setup = Setup::stored_in(path)?.ok_or_else(absent)?;
        let mut ledger = Ledger::new(setup.plan.clone())
            .map_err(|cause| Error::file(path.join(SETUP), cause))?;
        let _lock = lock(path)?;
        let journal = recover(&path.join(JOURNAL), &mut ledger)?;
        fs::create_dir_all(path.join(RECORDS)).map_err(cannot_write(&path.join(RECORDS)))?;
        // The journal's name is part of the folder, which not every system can sync.
        _ = File::open(path).and_then(|folder| folder.sync_all());
        Ok(Self { path: path.into(), setup, ledger, journal, synced: Instant::now(), _lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// Where a game's record is, within the folder.
    pub fn record_path(&self, game: u64, seated: [usize; 2]) -> String {
        let plan = &self.setup.plan;
        let names = seated.map(|entrant| plan.entrants[entrant].name.as_str());
        format!("{RECORDS}/{}", record_name(game, plan.total_games(), names))
    }

    /// Keeps the reason why `entrant` could not be built, and returns where.
    pub fn save_error(&self, entrant: usize, error: &Error) -> Result<PathBuf, Error> {
        let folder = self.path.join(ERRORS);
        fs::create_dir_all(&folder).map_err(cannot_write(&folder))?;
        let path = self.error_path(entrant);
        replace(&path, format!("{error}\n"))?;
        Ok(path)
    }

    /// Where the reason is kept if `entrant` could not be built.
    pub fn error_path(&self, entrant: usize) -> PathBuf {
        let name = plain_name(&self.setup.plan.entrants[entrant].name);
        self.path.join(ERRORS).join(format!("{}-{name}.txt", entrant + 1))
    }

    /// Stores and counts `result`, unless its job is done already.
    pub fn accept(&mut self, mut result: JobResult) -> Result<(), Error> {
        if !self.ledger.wants(&result)? {
            return Ok(());
        }
        // Records go first, so that a job in the journal has them all.
        for ((game, seated), text) in result.job.seatings().zip(result.records.drain(..)) {
            let path = self.path.join(self.record_path(game, seated));
            fs::write(&path, text).map_err(cannot_write(&path))?;
        }
        let mut append = || {
            let line = serde_json::to_string(&result)? + "\n";
            let (length, journal) = (self.journal.metadata()?.len(), &mut self.journal);
            // Another thread may append next, which must not be to half a line.
            journal.write_all(line.as_bytes()).inspect_err(|_| _ = journal.set_len(length))
        };
        append().map_err(cannot_write(&self.path.join(JOURNAL)))?;
        self.ledger.accept(result)?;
        if self.synced.elapsed() >= SYNC_EVERY { self.sync() } else { Ok(()) }
    }

    /// Makes sure that all of the journal is on the disk.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.journal.sync_data().map_err(cannot_write(&self.path.join(JOURNAL)))?;
        self.synced = Instant::now();
        Ok(())
    }
}

/// Reads a line of JSON as a job's result. A blank one has none.
pub fn parse_result(line: &[u8]) -> Result<Option<JobResult>, Error> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let result = (!line.is_empty()).then(|| serde_json::from_slice(line)).transpose();
    result.map_err(|cause| Error::Invalid(format!("is not a job's result ({cause})")))
}

/// Counts the journal's jobs in `ledger`, and drops a last line that was only half written.
fn recover(path: &Path, ledger: &mut Ledger) -> Result<File, Error> {
    let journal = File::options().create(true).read(true).append(true).open(path);
    let mut journal = journal.map_err(cannot_write(path))?;
    let unreadable = |cause| Error::Machine(format!("cannot read {}: {cause}", path.display()));
    let (length, mut start) = (journal.metadata().map_err(unreadable)?.len(), 0);
    for (line, number) in BufReader::new(&journal).split(b'\n').zip(1..) {
        let line = line.map_err(unreadable)?;
        let end = start + line.len() as u64;
        let damaged = |cause| {
            let advice = format!("{cause}; delete the line to play its games again");
            Error::file(path, Error::line(number, advice))
        };
        match parse_result(&line) {
            // Windows cannot shorten a file through a handle that appends.
            Err(_) if end == length => {
                let writer = File::options().write(true).open(path);
                writer.and_then(|file| file.set_len(start)).map_err(cannot_write(path))?;
                return Ok(journal);
            }
            result => {
                _ = result
                    .and_then(|one| one.map(|one| ledger.accept(one)).transpose())
                    .map_err(damaged)?
            }
        }
        start = end + 1;
    }
    if start > length {
        writeln!(journal).map_err(cannot_write(path))?;
    }
    Ok(journal)
}

/// The system lets go of the lock when the process ends, however that happens.
fn lock(folder: &Path) -> Result<File, Error> {
    let path = folder.join(LOCK);
    // Windows does not lock a file that is open only for appending.
    let file = File::options().create(true).read(true).append(true).open(&path);
    let file = file.map_err(cannot_write(&path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(cause)) => Err(cannot_write(&path)(cause)),
        Err(_) => Err(Error::file(folder, "another process is playing this tournament")),
    }
}
