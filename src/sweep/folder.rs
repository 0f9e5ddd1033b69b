//! A sweep's folder: a run folder for each trial, and a manifest that names them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use snake_agents::Limits;
use snake_env::Error;
use snake_env::input::{check_range, read_text};
use snake_train::{Config, RunFolder, write_atomically};

use super::Plan;
use super::fingerprint::{essential_settings, fingerprint};

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "sweep.json";
const RESULT: &str = "result.json";
const LOCK: &str = ".lock";
const MAX_JSON_BYTES: u64 = 16 << 20;
const MAX_SLUG_CHARS: usize = 40;

/// The trials of the sweep file as it was last run. The folder may hold older ones too.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// What outside bots may use. An older sweep's manifest lacks it.
    pub limits: Option<Limits>,
    pub settings: Vec<Listing>,
}

#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub name: String,
    /// A folder's name for each seed.
    pub trials: Vec<String>,
}

impl Manifest {
    /// The manifest of `folder`, if that is a sweep's.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(MANIFEST);
        if !path.exists() {
            return Ok(None);
        }
        let manifest: Self = read_json(&path)?;
        check_range("format", manifest.format, 1..=FORMAT_VERSION)
            .map_err(|error| Error::file(&path, error))?;
        Ok(Some(manifest))
    }

    /// Whether one of its trials in `folder` has a result.
    pub fn has_results(&self, folder: &Path) -> bool {
        let mut trials = self.settings.iter().flat_map(|listing| &listing.trials);
        trials.any(|name| folder.join(name).join(RESULT).exists())
    }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_str(&read_text(path, MAX_JSON_BYTES)?)
        .map_err(|cause| Error::file(path, format!("is damaged: {cause}")))
}

/// One setting with one seed.
pub struct Trial {
    pub name: String,
    pub path: PathBuf,
    pub config: Config,
}

pub enum State {
    Pending,
    Failed(String),
    Finished(Closing),
}

/// How a trial's best model did on fresh games.
pub struct Closing {
    /// The score, averaged over the opponents, or solo's mean food.
    pub result: f64,
    /// The games that ended in a forfeit.
    pub forfeits: u64,
    pub first_forfeit: Option<String>,
}

impl Trial {
    pub fn state(&self) -> State {
        match (self.closing_result(), read_text(&self.error_file(), MAX_JSON_BYTES)) {
            (Some(result), _) => State::Finished(result),
            (None, Ok(error)) => State::Failed(error.trim().replace(char::is_control, " ")),
            (None, Err(_)) => State::Pending,
        }
    }

    pub(super) fn error_file(&self) -> PathBuf {
        self.path.join("error.txt")
    }

    pub(super) fn has_begun(&self) -> bool {
        self.path.join("config.toml").exists()
    }

    /// Moves an unfinished run that has lost its checkpoint out of the way, so that it starts again.
    pub(super) fn set_aside_if_stranded(&self) -> io::Result<()> {
        if !RunFolder::has_lost_checkpoint(&self.path) {
            return Ok(());
        }
        let mut names = (1..).map(|number| self.path.with_added_extension(format!("old{number}")));
        fs::rename(&self.path, names.find(|name| !name.exists()).expect("the names never end"))
    }

    /// Frees the replay memory's copy, which is most of a finished trial's size.
    pub(super) fn drop_checkpoint(&self) {
        _ = fs::remove_file(self.path.join("checkpoint.bin"));
    }

    fn closing_result(&self) -> Option<Closing> {
        let report: Value = read_json(&self.path.join(RESULT)).ok()?;
        let results = report["results"].as_array().filter(|results| !results.is_empty())?;
        let measure = crate::plot::measure(self.config.game);
        let sum: Option<f64> = results.iter().map(|result| result[measure].as_f64()).sum();
        let forfeits = results.iter().flat_map(|one| [&one["forfeits"], &one["opponent_forfeits"]]);
        Some(Closing {
            result: sum? / results.len() as f64,
            forfeits: forfeits.filter_map(Value::as_u64).sum(),
            first_forfeit: results
                .iter()
                .find_map(|one| one["first_forfeit"].as_str())
                .map(Into::into),
        })
    }

    fn check_stored_settings(&self) -> Result<(), Error> {
        let file = self.path.join("config.toml");
        if !self.has_begun()
            || essential_settings(&Config::read_stored(&file)?)?
                == essential_settings(&self.config)?
        {
            return Ok(());
        }
        Err(Error::file(file, "has other settings than its trial; move that folder away"))
    }
}

/// The folder of a sweep, locked against other processes for as long as this value lives.
pub struct SweepFolder {
    pub(super) manifest: Manifest,
    /// Seed by seed, so that a stopped sweep has some of every setting. Settings that come to the
    /// same share their trials.
    pub trials: Vec<Trial>,
    _lock: File,
}

impl SweepFolder {
    /// Claims `path`, which must be new, empty or a sweep's, for the trials of `plan`.
    pub fn open(path: &Path, plan: &Plan, limits: Limits) -> Result<Self> {
        let unusable = |cause| Error::file(path, format!("cannot be used as a folder: {cause}"));
        fs::create_dir_all(path).map_err(unusable)?;
        let entries = fs::read_dir(path).map_err(unusable)?.flatten();
        let present: Vec<String> =
            entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        let is_foreign = |name: &String| name != LOCK && !name.starts_with(MANIFEST);
        if Manifest::read(path)?.is_none() && present.iter().any(is_foreign) {
            Err(Error::file(path, "is neither empty nor a sweep's; name another with --out"))?;
        }
        let lock =
            File::options().create(true).append(true).open(path.join(LOCK)).map_err(unusable)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            Err(Error::file(path, "another process is running this sweep; stop it first"))?;
        }

        let (settings, trials) = lay_out(path, plan, &present)?;
        let manifest = Manifest { format: FORMAT_VERSION, limits: Some(limits), settings };
        for trial in &trials {
            trial.check_stored_settings()?;
            if let State::Finished(_) = trial.state() {
                trial.drop_checkpoint();
            }
        }
        let json = serde_json::to_vec_pretty(&manifest).context("cannot write the manifest")?;
        write_atomically(&path.join(MANIFEST), |file| file.write_all(&json))?;
        Ok(Self { manifest, trials, _lock: lock })
    }

    pub fn unfinished(&self) -> Vec<&Trial> {
        self.trials.iter().filter(|trial| !matches!(trial.state(), State::Finished(_))).collect()
    }
}

/// A trial's folder is `SLUG.FINGERPRINT-seedN`. It is found by what follows the dot, so renaming
/// a setting loses nothing, and changing one reuses nothing.
fn lay_out(
    path: &Path,
    plan: &Plan,
    present: &[String],
) -> Result<(Vec<Listing>, Vec<Trial>), Error> {
    let mut names: HashMap<String, String> = present
        .iter()
        .filter_map(|name| Some((name.rsplit_once('.')?.1.into(), name.clone())))
        .collect();
    let (mut settings, mut trials) = (Vec::new(), Vec::<Trial>::new());
    for setting in &plan.settings {
        let fingerprint = fingerprint(&setting.config)?;
        let mut listing = Listing { name: setting.name.clone(), trials: Vec::new() };
        for &seed in &plan.seeds {
            let name = names
                .entry(format!("{fingerprint:08x}-seed{seed}"))
                .or_insert_with_key(|identity| format!("{}.{identity}", slug(&setting.name)));
            let mut config = setting.config.clone();
            config.seed = seed;
            match trials.iter().find(|trial| trial.name == *name) {
                None => trials.push(Trial { name: name.clone(), path: path.join(&name), config }),
                Some(twin) if essential_settings(&twin.config)? == essential_settings(&config)? => {
                }
                Some(_) => {
                    let problem = "would hold two settings; change `checkpoint_seconds` a little";
                    return Err(Error::file(path.join(&name), problem));
                }
            }
            listing.trials.push(name.clone());
        }
        settings.push(listing);
    }
    trials.sort_by_key(|trial| trial.config.seed);
    Ok((settings, trials))
}

fn slug(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    if slug.is_empty() { "trial".into() } else { slug.chars().take(MAX_SLUG_CHARS).collect() }
}
