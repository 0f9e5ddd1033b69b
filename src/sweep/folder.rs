//! A sweep's folder: a run folder for each trial, and a manifest that names them.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use snake_agents::Limits;
use snake_env::Error;
use snake_env::input::read_text;
use snake_train::{Config, EvalRow, Provenance, RunFolder, lock_folder, read_json, write_json};

use super::Plan;
use crate::files::make_and_list;
use crate::roster::input_checksums;

const FORMAT_VERSION: u32 = 2;
const MANIFEST: &str = "sweep.json";
const CONFIG: &str = "config.toml";
const RESULT: &str = "result.json";
const LOCK: &str = ".lock";
const MAX_ERROR_BYTES: u64 = 16 << 20;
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
        read_json(&folder.join(MANIFEST), FORMAT_VERSION)
    }

    /// The format that a sweep in `folder` has, or will have.
    pub fn format_in(folder: &Path) -> Result<u32, Error> {
        Ok(Self::read(folder)?.map_or(FORMAT_VERSION, |manifest| manifest.format))
    }

    /// Whether one of its trials in `folder` has a result.
    pub fn has_results(&self, folder: &Path) -> bool {
        self.trials().any(|name| folder.join(name).join(RESULT).exists())
    }

    /// The names of their folders.
    pub fn trials(&self) -> impl Iterator<Item = &String> {
        self.settings.iter().flat_map(|listing| &listing.trials)
    }
}

/// One setting with one seed.
pub struct Trial {
    pub name: String,
    pub path: PathBuf,
    pub config: Config,
}

/// What has come of a trial. One that is pending has neither a result nor an error.
#[derive(Clone, Default, Serialize)]
pub struct Outcome {
    pub folder: String,
    seed: u64,
    /// How its best model did on fresh games: the score, averaged over the opponents, or solo's
    /// mean food.
    pub result: Option<f64>,
    pub(super) last_result: Option<f64>,
    /// The score against each opponent.
    pub(super) scores: BTreeMap<String, f64>,
    /// Those of them that it trained against.
    pub(super) trained_against: Vec<String>,
    pub error: Option<String>,
    /// The games that ended in a forfeit.
    pub forfeits: u64,
    pub first_forfeit: Option<String>,
}

impl Trial {
    pub(super) fn outcome(&self) -> Outcome {
        self.finished().unwrap_or_else(|| {
            let error = read_text(&self.error_file(), MAX_ERROR_BYTES).ok();
            self.unfinished(error.map(|error| error.trim().replace(char::is_control, " ")))
        })
    }

    pub(super) fn unfinished(&self, error: Option<String>) -> Outcome {
        Outcome { folder: self.name.clone(), seed: self.config.seed, error, ..Outcome::default() }
    }

    pub(super) fn error_file(&self) -> PathBuf {
        self.path.join("error.txt")
    }

    pub(super) fn has_begun(&self) -> bool {
        self.path.join(CONFIG).exists()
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

    /// Like [`Outcome::result`], for a last model that is not the best one. Its evaluation has chosen
    /// nothing, so it needs no fresh games.
    fn last_result(&self) -> Option<f64> {
        let mut log = csv::Reader::from_path(self.path.join("eval.csv")).ok()?;
        let is_duel = self.config.game.has_opponents();
        let last =
            log.deserialize::<EvalRow>().flatten().filter(|row| row.step >= self.config.steps);
        // A row against its parent comes last.
        let last = last.take(self.config.eval.opponents.len().max(1));
        let results: Vec<_> =
            last.map(|row| if is_duel { row.score } else { row.mean_food }).collect();
        (!results.is_empty()).then(|| results.iter().sum::<f64>() / results.len() as f64)
    }

    fn finished(&self) -> Option<Outcome> {
        let report: Value = read_json(&self.path.join(RESULT), 1).ok()??;
        let results = report["results"].as_array().filter(|results| !results.is_empty())?;
        let measure = crate::plot::measure(self.config.game);
        let sum: Option<f64> = results.iter().map(|result| result[measure].as_f64()).sum();
        let forfeits = results.iter().flat_map(|one| [&one["forfeits"], &one["opponent_forfeits"]]);
        let score = |one: &Value| {
            let opponent = one["opponent"].as_str().filter(|name| !name.is_empty())?;
            Some((opponent.to_owned(), one["score"].as_f64()?))
        };
        let first_forfeit = results.iter().find_map(|one| one["first_forfeit"].as_str());
        let result = Some(sum? / results.len() as f64);
        let has_met = |one: &&Value| {
            let is_named = |all: &Vec<Value>| all.contains(&one["opponent"]);
            one["is_training_opponent"] == true
                || report["trained_against"].as_array().is_some_and(is_named)
        };
        Some(Outcome {
            result,
            last_result: if report["best_step"] == report["steps"] {
                result
            } else {
                self.last_result()
            },
            trained_against: results
                .iter()
                .filter(has_met)
                .filter_map(|one| Some(score(one)?.0))
                .collect(),
            scores: results.iter().filter_map(score).collect(),
            forfeits: forfeits.filter_map(Value::as_u64).sum(),
            first_forfeit: first_forfeit.map(Into::into),
            ..self.unfinished(None)
        })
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
        let present = make_and_list(path)?;
        let is_foreign = |name: &String| name != LOCK && !name.starts_with(MANIFEST);
        let earlier = Manifest::read(path)?;
        if earlier.is_none() && present.iter().any(is_foreign) {
            Err(Error::file(path, "is neither empty nor a sweep's; name another with --out"))?;
        }
        let lock = lock_folder(path, "sweep")?;

        let (settings, trials) =
            lay_out(path, plan, StoredTrials::read(path, present, earlier.as_ref())?)?;
        let format = earlier.map_or(FORMAT_VERSION, |manifest| manifest.format);
        let manifest = Manifest { format, limits: Some(limits), settings };
        trials.iter().filter(|trial| trial.finished().is_some()).for_each(Trial::drop_checkpoint);
        write_json(&path.join(MANIFEST), &manifest)?;
        Ok(Self { manifest, trials, _lock: lock })
    }

    pub fn unfinished(&self) -> Vec<&Trial> {
        self.trials.iter().filter(|trial| trial.finished().is_none()).collect()
    }
}

/// Trials' folders by their settings, with what each was made from.
#[derive(Default)]
struct StoredTrials(HashMap<BTreeMap<String, String>, Vec<(String, Provenance)>>);

impl StoredTrials {
    fn read(
        path: &Path,
        mut names: Vec<String>,
        earlier: Option<&Manifest>,
    ) -> Result<Self, Error> {
        let is_trial = |name: &String| {
            name.rsplit_once("-seed").is_some_and(|(_, seed)| seed.parse::<u64>().is_ok())
        };
        names.retain(|name| is_trial(name) && path.join(name).join(CONFIG).exists());
        // Of several with unknown inputs, the one in use has the latest.
        let listed: Vec<_> = earlier.into_iter().flat_map(Manifest::trials).collect();
        names.sort_by_cached_key(|name| (!listed.contains(&name), name.clone()));
        let mut begun = Self::default();
        for name in names {
            begun.add(Provenance::read(&path.join(&name))?, name);
        }
        Ok(begun)
    }

    fn add(&mut self, provenance: Provenance, name: String) {
        self.0.entry(provenance.settings().clone()).or_default().push((name, provenance));
    }

    /// The folder in `path` that holds the trial `wanted`.
    fn find(&self, path: &Path, wanted: &Provenance) -> Result<Option<String>> {
        let mut alike = self.0.get(wanted.settings()).into_iter().flatten();
        let Some((name, stored)) = alike.find(|(_, stored)| stored.changed_input(wanted).is_none())
        else {
            return Ok(None);
        };
        let (folder, file) = (path.join(name), path.join(name).join(CONFIG));
        if file.exists() {
            let written = Provenance::new(&Config::read_stored(&file)?, Default::default())?;
            if written.settings() != wanted.settings() {
                Err(Error::file(
                    &file,
                    "has other settings than its trial; move that folder away",
                ))?;
            }
            // From now on, a change to an input that it did not record is noticed too.
            if wanted.inputs().keys().any(|input| !stored.inputs().contains_key(input)) {
                wanted.write(&folder)?;
            }
        }
        Ok(Some(name.clone()))
    }
}

/// A trial is found by its settings and inputs, so renaming a setting loses nothing, and changing one
/// reuses nothing. A new one gets the first free folder of `SLUG-seedN`, `SLUG.2-seedN` and so on.
fn lay_out(
    path: &Path,
    plan: &Plan,
    mut begun: StoredTrials,
) -> Result<(Vec<Listing>, Vec<Trial>)> {
    let (mut settings, mut trials, mut numbers) = (Vec::new(), Vec::<Trial>::new(), HashMap::new());
    for setting in &plan.settings {
        let (slug, inputs) = (slug(&setting.name), input_checksums(&setting.config));
        let mut listing = Listing { name: setting.name.clone(), trials: Vec::new() };
        for &seed in &plan.seeds {
            let config = setting.config.clone().with_seed(seed);
            let wanted = Provenance::new(&config, inputs.clone())?;
            let name = begun.find(path, &wanted)?.unwrap_or_else(|| {
                let unused = numbers.entry((slug.clone(), seed)).or_insert(1..);
                let mut names = unused.map(|number| match number {
                    1 => format!("{slug}-seed{seed}"),
                    _ => format!("{slug}.{number}-seed{seed}"),
                });
                let name = names.find(|name| !path.join(name).join(CONFIG).exists());
                let name = name.expect("the names never end");
                begun.add(wanted, name.clone());
                name
            });
            if trials.iter().all(|trial| trial.name != name) {
                trials.push(Trial { name: name.clone(), path: path.join(&name), config });
            }
            listing.trials.push(name);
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
