//! A tournament's folder: its setup, and a journal with a line for each finished job.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use snake_course::{Register, StudentList};
use snake_env::input::read_text;
use snake_env::{Error, Record};
use snake_eval::tournament::{JobResult, KeptJob, Ledger};
use snake_train::{PARTIAL, lock_folder};

use super::field::Field;
use super::setup::{Changes, MAX_SETUP_BYTES, Setup};
use crate::files::{cannot_write, claim_empty_folder, plain_name, record_name, replace};

const SETUP: &str = "tournament.json";
const JOURNAL: &str = "journal.jsonl";
const RECORDS: &str = "records";
pub const COURSE_RECORDS: &str = "rec";
const ERRORS: &str = "errors";
const EARLIER: &str = "earlier";
/// An earlier release left the students' code and the replays here.
const OUTDATED: [&str; 2] = [".unpacked", "replays"];
const LOCK: &str = ".lock";
/// What no longer holds once the entrants have changed.
const RESULTS: [&str; 8] = [
    "results.json",
    "standings.csv",
    "cross-table.csv",
    "games.csv",
    "grades.csv",
    "index.html",
    ERRORS,
    COURSE_RECORDS,
];
/// Syncing takes longer than a quick job, so quick jobs share one.
const SYNC_EVERY: Duration = Duration::from_secs(1);

/// What `tournament.json` holds.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Stored {
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(default)]
    pub register: Register,
    /// The jobs of earlier entrants that still count. The journal only ever grows.
    #[serde(default)]
    kept: Vec<KeptJob>,
}

impl Stored {
    /// That of the tournament in `folder`, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let file = folder.join(SETUP);
        let parse = |text: String| Setup::parse(&text).map_err(|cause| Error::file(&file, cause));
        file.is_file().then(|| read_text(&file, MAX_SETUP_BYTES).and_then(parse)).transpose()
    }

    fn write(&self, folder: &Path) -> Result<(), Error> {
        let file = folder.join(SETUP);
        replace(&file, serde_json::to_string_pretty(self).map_err(cannot_write(&file))? + "\n")
    }
}

/// A folder for a tournament, locked against other processes for as long as this value lives.
pub struct Claim {
    path: PathBuf,
    _lock: File,
}

impl Claim {
    /// Claims a folder that is new, is empty or holds a tournament.
    pub fn new(path: &Path) -> Result<Self, Error> {
        if !path.join(SETUP).exists() {
            // A command that ends before its setup is written leaves these.
            let partial = format!("{SETUP}.{PARTIAL}");
            let leftovers =
                [LOCK, OUTDATED[0], StudentList::FILE, StudentList::RULE_FILE, &partial];
            claim_empty_folder(path, &leftovers, "it holds no tournament, so name another folder")?;
        }
        let lock = lock_folder(path, "tournament").map_err(|failure| match failure {
            snake_train::Error::Input(cause) => cause,
            failure => Error::Machine(failure.to_string()),
        });
        let claim = Self { path: path.into(), _lock: lock? };
        for outdated in OUTDATED.map(|name| path.join(name)).iter().filter(|it| it.is_dir()) {
            fs::remove_dir_all(outdated).map_err(cannot_write(outdated))?;
        }
        Ok(claim)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Starts `setup`, or goes on with the folder's tournament. If that has other entrants, the
    /// games of all who are as they were still count, and the changes are returned too.
    pub fn begin(
        self,
        setup: Setup,
        mut register: Register,
        field: &Field,
    ) -> Result<(Folder, Ledger, Option<Changes>), Error> {
        register.complete(&setup.plan, |index| field.header(index, &setup.plan.entrants[index]));
        let (mut new, file) = (Stored { setup, register, kept: Vec::new() }, self.path.join(SETUP));
        let Ok(stored_at) = file.metadata().and_then(|file| file.modified()) else {
            new.write(&self.path)?;
            return self.open().map(|(folder, ledger)| (folder, ledger, None));
        };
        let (folder, ledger) = self.open()?;
        let (path, old) = (folder.path(), &folder.stored);
        let changes = old.setup.changes(&new.setup, stored_at).map_err(|keys| {
            let problem = format!(
                "holds another tournament, which differs in {}; name another folder, or go on \
                 with that one by --resume",
                keys.join(", ")
            );
            Error::file(path, problem)
        })?;
        let (before, now) = (&old.setup.plan, &mut new.setup.plan);
        let stays = |(index, place): (usize, &Option<usize>)| {
            let [before, now] = [before, &*now].map(|plan| &plan.entrants[index]);
            *place == Some(index) && (&before.name, &before.agent) == (&now.name, &now.agent)
        };
        let is_same = before.groups == now.groups && changes.places.iter().enumerate().all(stays);
        if is_same {
            (*now, new.kept) = (before.clone(), old.kept.clone());
        } else {
            new.kept = ledger.revise(now, &changes.places);
            old.write(&folder.set_aside(&RESULTS)?)?;
        }
        if new == *old {
            return Ok((folder, ledger, None));
        }
        new.write(path)?;
        let (folder, ledger) = folder.claim.open()?;
        Ok((folder, ledger, (!is_same).then_some(changes)))
    }

    /// Counts what the folder's tournament has played.
    fn open(self) -> Result<(Folder, Ledger), Error> {
        let path = &self.path;
        let mut stored = Stored::read(path)?.ok_or_else(|| no_tournament(path))?;
        let plan = &stored.setup.plan;
        let mut ledger = Ledger::keeping(plan.clone(), &stored.kept)
            .map_err(|cause| Error::file(path.join(SETUP), cause))?;
        if stored.register.rows.is_empty() {
            let field = Field::new(Default::default());
            stored.register.complete(plan, |index| field.header(index, &plan.entrants[index]));
        }
        let records = path.join(RECORDS);
        fs::create_dir_all(&records).map_err(cannot_write(&records))?;
        let names = records.read_dir().map_err(cannot_write(&records))?.flatten();
        let mut emptied = HashSet::new();
        let numbered = names.filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let number = name.strip_suffix(Record::EXTENSION)?.split('-').next()?.parse().ok()?;
            emptied.extend(file.metadata().is_ok_and(|it| it.len() == 0).then_some(number));
            (number <= plan.earlier_games).then_some((number, name))
        });
        let earlier_records = numbered.collect();
        let journal = recover(&path.join(JOURNAL), &mut ledger, &emptied)?;
        // The journal's name is part of the folder, which not every system can sync.
        _ = File::open(path).and_then(|folder| folder.sync_all());
        let synced = Instant::now();
        Ok((Folder { claim: self, stored, earlier_records, journal, synced }, ledger))
    }
}

fn no_tournament(path: &Path) -> Error {
    Error::file(path, format!("is not a tournament's folder: it has no {SETUP}"))
}

/// The folder of a tournament that has begun.
pub struct Folder {
    claim: Claim,
    stored: Stored,
    /// A record keeps its name, even if its players get others.
    earlier_records: HashMap<u64, String>,
    journal: File,
    synced: Instant,
}

impl Folder {
    /// Opens the folder of an earlier tournament, and counts what it has played.
    pub fn open(path: &Path) -> Result<(Self, Ledger), Error> {
        match path.join(SETUP).is_file() {
            true => Claim::new(path)?.open(),
            false => Err(no_tournament(path)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.claim.path
    }

    pub fn setup(&self) -> &Setup {
        &self.stored.setup
    }

    pub fn register(&self) -> &Register {
        &self.stored.register
    }

    /// What people call round robin `stage`.
    pub fn title(&self, stage: usize) -> String {
        let titles = &self.register().titles;
        let is_own = |title: &&String| titles.iter().filter(|it| it == title).count() == 1;
        let title = titles.get(stage).filter(|title| !title.is_empty()).filter(is_own);
        title.cloned().unwrap_or_else(|| self.setup().plan.stage_name(stage))
    }

    /// Moves those of `names` that exist into a new folder within `earlier`, and returns that.
    pub fn set_aside(&self, names: &[&str]) -> Result<PathBuf, Error> {
        let mut folders = (1..).map(|number| self.path().join(EARLIER).join(number.to_string()));
        let folder = folders.find(|folder| !folder.exists()).unwrap_or_default();
        fs::create_dir_all(&folder).map_err(cannot_write(&folder))?;
        for name in names {
            let path = self.path().join(name);
            if path.exists() {
                fs::rename(&path, folder.join(name)).map_err(cannot_write(&path))?;
            }
        }
        Ok(folder)
    }

    /// Where a game's record is, within the folder.
    pub fn record_path(&self, game: u64, seated: [usize; 2]) -> String {
        let plan = &self.setup().plan;
        let names = seated.map(|entrant| plan.entrants[entrant].name.as_str());
        let earlier = self.earlier_records.get(&game).cloned();
        format!(
            "{RECORDS}/{}",
            earlier.unwrap_or_else(|| record_name(game, plan.total_games(), &names))
        )
    }

    /// Keeps the reason why `entrant` could not be built, and returns it as it was kept.
    pub fn save_error(&self, entrant: usize, error: &Error) -> Result<String, Error> {
        let folder = self.path().join(ERRORS);
        fs::create_dir_all(&folder).map_err(cannot_write(&folder))?;
        let text = error.to_string();
        replace(&self.error_path(entrant), format!("{text}\n")).map(|()| text)
    }

    /// Where the reason is kept if `entrant` could not be built.
    pub fn error_path(&self, entrant: usize) -> PathBuf {
        let name = plain_name(&self.setup().plan.entrants[entrant].name);
        self.path().join(ERRORS).join(format!("{}-{name}.txt", entrant + 1))
    }

    /// Moves the records out of `result` into their files, and adds the rest to the journal.
    pub fn store(&mut self, result: &mut JobResult) -> Result<(), Error> {
        // Records go first, so that a job in the journal has them all.
        for ((game, seated), text) in result.job.seatings().zip(result.records.drain(..)) {
            let path = self.path().join(self.record_path(game, seated));
            fs::write(&path, text).map_err(cannot_write(&path))?;
        }
        let mut append = || {
            let line = serde_json::to_string(result)? + "\n";
            let (length, journal) = (self.journal.seek(SeekFrom::End(0))?, &mut self.journal);
            // Another thread may append next, which must not be to half a line.
            journal.write_all(line.as_bytes()).inspect_err(|_| _ = journal.set_len(length))
        };
        append().map_err(cannot_write(&self.path().join(JOURNAL)))?;
        if self.synced.elapsed() >= SYNC_EVERY { self.sync() } else { Ok(()) }
    }

    /// Makes sure that all of the journal is on the disk.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.journal.sync_data().map_err(cannot_write(&self.path().join(JOURNAL)))?;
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

/// Counts the journal's jobs in `ledger`, and drops a last line that was only half written. A job
/// is left to be played again if a power cut has `emptied` the record of one of its games.
fn recover(path: &Path, ledger: &mut Ledger, emptied: &HashSet<u64>) -> Result<File, Error> {
    // Windows cannot shorten a file that is open for appending.
    let journal = File::options().create(true).read(true).write(true).truncate(false).open(path);
    let mut journal = journal.map_err(cannot_write(path))?;
    let unreadable = |cause| Error::Machine(format!("cannot read {}: {cause}", path.display()));
    let (length, mut start) = (journal.metadata().map_err(unreadable)?.len(), 0);
    let damaged = |number, cause: Error| {
        let advice = format!("{cause}; delete the line to play its games again");
        Error::file(path, Error::line(number, advice))
    };
    // A job that was played again keeps its place, with the result that its records now show.
    let (mut results, mut places) = (Vec::new(), HashMap::new());
    for (line, number) in BufReader::new(&journal).split(b'\n').zip(1..) {
        let line = line.map_err(unreadable)?;
        let end = start + line.len() as u64;
        let result = parse_result(&line);
        if result.is_err() && end == length {
            journal.set_len(start).map_err(cannot_write(path))?;
            break;
        }
        if let Some(result) = result.map_err(|cause| damaged(number, cause))? {
            match *places.entry(result.job.first_game).or_insert(results.len()) {
                place if place < results.len() => results[place] = (number, result),
                _ => results.push((number, result)),
            }
        }
        start = end + 1;
    }
    if start > length {
        writeln!(journal).map_err(cannot_write(path))?;
    }
    let mut has_lost_games = false;
    for (number, result) in results {
        if result.job.seatings().any(|(game, _)| emptied.contains(&game)) {
            has_lost_games = true;
        } else if let Err(cause) = ledger.accept(result) {
            // The final waits for those games, and is then played again too.
            has_lost_games.then_some(()).ok_or_else(|| damaged(number, cause))?;
        }
    }
    Ok(journal)
}
