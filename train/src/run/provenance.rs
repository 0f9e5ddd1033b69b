//! What a run is made from. Resuming and sweeps both tell runs apart by it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use snake_env::Error as InputError;

use super::folder::CONFIG;
use crate::config::parse_table;
use crate::{Config, Error, read_json, write_json};

const FILE: &str = "provenance.json";
const FORMAT_VERSION: u32 = 1;
/// These change what is written down, and neither what is learned nor which model is chosen.
const BOOKKEEPING: [&str; 4] = ["log_every", "checkpoint_seconds", "keep_models", "tensorboard"];
/// A resumed run may change these too,
const ADJUSTABLE: [&str; 5] =
    ["steps", "earlier_steps", "eval.every", "eval.games", "eval.final_games"];
/// and these while it is made longer.
const SPANS: [&str; 3] = ["optimizer.decay_steps", "exploration.steps", "teacher.steps"];

/// A checksum of the content of each file and built-in model that a run's settings name.
pub type Checksums = BTreeMap<String, u32>;

/// A run's settings, and the content of its inputs.
#[derive(Debug, Clone)]
pub struct Provenance {
    config: Config,
    settings: BTreeMap<String, String>,
    inputs: Checksums,
    /// Those of [`SPANS`] that were changed along the way.
    changed: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    inputs: Checksums,
    /// As TOML. A setting that is younger than the file reads as its default.
    settings: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    changed: BTreeSet<String>,
}

impl Provenance {
    /// That of a run with these settings and inputs.
    pub fn new(config: &Config, inputs: Checksums) -> Result<Self, InputError> {
        let mut settings = config.effective()?;
        settings.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
        Ok(Self { config: config.clone(), settings, inputs, changed: BTreeSet::new() })
    }

    /// That of the run in `folder`. One that has not recorded it is taken at the word of its
    /// `config.toml`, with unknown inputs.
    pub fn read(folder: &Path) -> Result<Self, InputError> {
        Self::recorded(folder)?.map_or_else(
            || Self::new(&Config::read_stored(&folder.join(CONFIG))?, Checksums::new()),
            Ok,
        )
    }

    fn recorded(folder: &Path) -> Result<Option<Self>, InputError> {
        let path = folder.join(FILE);
        let parse = |stored: Stored| {
            let config = Config::from_table(parse_table(&stored.settings)?)?;
            Self::new(&config, stored.inputs).map(|own| Self { changed: stored.changed, ..own })
        };
        read_json(&path, FORMAT_VERSION)?
            .map(parse)
            .transpose()
            .map_err(|why| InputError::file(&path, why))
    }

    /// Records it in a run's `folder`.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        write_json(&folder.join(FILE), &self.to_json()?)
    }

    /// What [`Provenance::write`] writes.
    pub fn to_json(&self) -> Result<impl Serialize + use<>, InputError> {
        let Self { inputs, changed, .. } = self.clone();
        Ok(Stored { format: FORMAT_VERSION, inputs, settings: self.config.to_toml()?, changed })
    }

    pub(super) fn steps(&self) -> u64 {
        self.config.steps
    }

    /// Why `new`, which has this run's settings, will not repeat it.
    pub fn why_not_repeated(&self, new: &Self) -> Option<String> {
        let setting =
            self.changed.first().map(|key| format!("`{key}` was changed as it was extended"));
        setting.or_else(|| Some(format!("`{}` has changed since", self.changed_input(new)?)))
    }

    /// The values of all the settings that bear on the run's result, by dotted key.
    pub fn settings(&self) -> &BTreeMap<String, String> {
        &self.settings
    }

    /// The checksums of its inputs.
    pub fn inputs(&self) -> &Checksums {
        &self.inputs
    }

    /// An input that both know, and whose content differs.
    pub fn changed_input(&self, other: &Self) -> Option<&str> {
        let differs =
            |name: &&String| other.inputs.get(*name).is_some_and(|&sum| sum != self.inputs[*name]);
        self.inputs.keys().find(differs).map(String::as_str)
    }

    /// Refuses to go on with the run in `folder` if that would make another run of it.
    pub(super) fn check_goes_on(&self, folder: &Path) -> Result<(), InputError> {
        let Some(earlier) = Self::recorded(folder)? else { return Ok(()) };
        let is_longer = self.config.steps > earlier.config.steps;
        let is_free = |key: &str| ADJUSTABLE.contains(&key) || is_longer && SPANS.contains(&key);
        let change = |key: &String| {
            let [was, is] =
                [&earlier, self].map(|run| run.settings.get(key).map_or("unset", String::as_str));
            (was != is && !is_free(key)).then(|| format!("`{key}` was {was} and is now {is}"))
        };
        let keys: BTreeSet<_> = earlier.settings.keys().chain(self.settings.keys()).collect();
        let changes: Vec<_> = keys.into_iter().filter_map(change).take(3).collect();
        let anew = format!("or go on in a new run with `--from {}`", folder.display());
        if !changes.is_empty() {
            let problem =
                format!("has been changed: {}; change it back, {anew}", changes.join(", "));
            return Err(InputError::file(folder.join(CONFIG), problem));
        }
        if let Some(name) = self.changed_input(&earlier) {
            return Err(InputError::Invalid(format!(
                "`{name}` has changed since the run began; put it back, {anew}. If the change makes \
                 no difference, remove its entry from {}",
                folder.join(FILE).display()
            )));
        }
        Ok(())
    }

    /// This, with what only the record in `folder` still knows.
    pub(super) fn over_recorded(self, folder: &Path) -> Result<Self, InputError> {
        let Some(mut earlier) = Self::recorded(folder)? else { return Ok(self) };
        let differs = |key: &&str| earlier.settings.get(*key) != self.settings.get(*key);
        earlier.changed.extend(SPANS.into_iter().filter(differs).map(String::from));
        earlier.inputs.extend(self.inputs);
        Ok(Self { inputs: earlier.inputs, changed: earlier.changed, ..self })
    }
}
