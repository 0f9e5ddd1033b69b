//! Finds the runs behind the paths that a user names, and groups the seeds of one setting.

use std::path::{Path, PathBuf};

use snake_env::{Error, GameKind};
use snake_train::Config;
use snake_train::config::read_table;

use super::sheet::Sheet;
use crate::sweep::Manifest;

/// In the order in which they are searched for a column.
const LOGS: [&str; 3] = ["eval.csv", "train.csv", "opponents.csv"];

/// The runs that make one line.
pub struct Group {
    pub name: String,
    pub runs: Vec<Run>,
}

pub struct Run {
    /// With the seed left out.
    pub config: Option<Config>,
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
        config.iter_mut().for_each(|config| config.seed = 0);
        let sheets = files.iter().map(|file| Sheet::read(file)).collect::<Result<_, _>>()?;
        Ok(Self { config, sheets })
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

    fn is_a_seed_of(&self, other: &Self) -> bool {
        let files = |run: &Self| run.sheets.iter().map(Sheet::stem).collect::<Vec<_>>();
        self.config.is_some() && self.config == other.config && files(self) == files(other)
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
                groups.push(Group { name: listing.name, runs });
            }
            continue;
        }
        let run = Run::read(path)?;
        let is_alike = |group: &&mut Group| group.runs.iter().any(|other| run.is_a_seed_of(other));
        if let Some(group) = groups.iter_mut().find(is_alike) {
            group.runs.push(run);
            continue;
        }
        let short = short_name(&whole(path));
        let is_shared =
            paths.iter().any(|other| other != path && short_name(&whole(other)) == short);
        let name = if is_shared { path.display().to_string() } else { short };
        groups.push(Group { name, runs: vec![run] });
    }
    Ok(groups)
}

/// One of a run's own logs is called after the run.
fn short_name(path: &Path) -> String {
    let is_log = LOGS.iter().any(|name| path.ends_with(name));
    let named = path.parent().filter(|_| is_log).unwrap_or(path);
    named.file_name().unwrap_or_default().to_string_lossy().into()
}
