//! Finds the runs behind the paths that a user names, and groups the seeds of one setting.

use std::path::{Path, PathBuf};

use snake_env::{Error, GameKind};
use snake_train::Config;
use snake_train::config::read_table;

use super::LADDER_CSV;
use super::sheet::Sheet;
use crate::sweep::Manifest;

/// In the order in which they are searched for a column.
const LOGS: [&str; 4] = ["eval.csv", "train.csv", "opponents.csv", LADDER_CSV];

/// The runs that make one line.
pub struct Group {
    names: Vec<String>,
    pub runs: Vec<Run>,
}

impl Group {
    /// The names of all its runs, as `a, b` or as `duel-{1,2,5}`.
    pub fn name(&self) -> String {
        let is_shared = |start: &&str| self.names.iter().all(|name| name.starts_with(start));
        let first = &self.names[0];
        let starts = first.rmatch_indices(['-', '_', '/']).map(|(at, _)| &first[..=at]);
        match starts.filter(|_| self.names.len() > 1).find(is_shared) {
            Some(start) => {
                let ends: Vec<_> = self.names.iter().map(|name| &name[start.len()..]).collect();
                format!("{start}{{{}}}", ends.join(","))
            }
            None => self.names.join(", "),
        }
    }

    /// A run with a seed that is here already is a copy or a repeat, and no further evidence.
    fn takes(&self, run: &Run) -> bool {
        let is_like = |other: &Run| {
            run.config == other.config && run.sheets[0].stem() == other.sheets[0].stem()
        };
        run.config.is_some()
            && self.runs.iter().any(is_like)
            && self.runs.iter().all(|other| other.seed != run.seed)
    }
}

pub struct Run {
    /// With the seed left out.
    pub config: Option<Config>,
    seed: Option<u64>,
    pub sheets: Vec<Sheet>,
}

impl Run {
    fn read(path: &Path) -> Result<Self, Error> {
        let (folder, files) = match path.is_dir() {
            true => (path, logs_in(path)),
            false => (path.parent().unwrap_or(path), vec![path.into()]),
        };
        if files.is_empty() {
            return Err(Error::file(path, "is not the folder of a run or a sweep"));
        }
        let mut config = read_table(&folder.join("config.toml")).and_then(Config::from_table).ok();
        let seed = config.as_mut().map(|config| std::mem::take(&mut config.seed));
        let sheets = files.iter().map(|file| Sheet::read(file)).collect::<Result<_, _>>()?;
        Ok(Self { config, seed, sheets })
    }

    pub fn game(&self) -> GameKind {
        match &self.config {
            Some(config) => config.game,
            None if self.sheets.iter().any(Sheet::has_blank_opponents) => GameKind::Solo,
            None => GameKind::Duel,
        }
    }

    /// The sheet that has `column`, which may be written as `FILE.COLUMN`, and its place there.
    pub fn find(&self, column: &str) -> Option<(&Sheet, usize)> {
        self.sheets.iter().find_map(|sheet| {
            let name = column.strip_prefix(&format!("{}.", sheet.stem())).unwrap_or(column);
            Some((sheet, sheet.index(name)?))
        })
    }
}

fn logs_in(folder: &Path) -> Vec<PathBuf> {
    LOGS.iter().map(|name| folder.join(name)).filter(|file| file.exists()).collect()
}

pub fn read_groups(paths: &[PathBuf]) -> Result<Vec<Group>, Error> {
    let whole = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let (mut groups, mut seen) = (Vec::<Group>::new(), std::collections::HashSet::new());
    for path in paths.iter().filter(|path| seen.insert(whole(path))) {
        if let Some(manifest) = Manifest::read(path)? {
            for listing in manifest.settings {
                let folders = listing.trials.iter().map(|name| path.join(name));
                let begun = folders.filter(|folder| !logs_in(folder).is_empty());
                let runs = begun.map(|folder| Run::read(&folder)).collect::<Result<_, _>>()?;
                groups.push(Group { names: vec![listing.name], runs });
            }
            continue;
        }
        let run = Run::read(path)?;
        let short = short_name(&whole(path));
        let is_shared =
            paths.iter().any(|other| other != path && short_name(&whole(other)) == short);
        let name = if is_shared { path.display().to_string() } else { short };
        match groups.iter_mut().find(|group| group.takes(&run)) {
            Some(group) => {
                group.names.push(name);
                group.runs.push(run);
            }
            None => groups.push(Group { names: vec![name], runs: vec![run] }),
        }
    }
    Ok(groups)
}

/// One of a run's own logs is called after the run.
fn short_name(path: &Path) -> String {
    let is_log = LOGS.iter().any(|name| path.ends_with(name));
    let named = path.parent().filter(|_| is_log).unwrap_or(path);
    named.file_name().unwrap_or_default().to_string_lossy().into()
}
