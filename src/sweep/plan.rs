//! Reads a sweep file into checked settings and seeds.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use snake_env::input::{check_range, suggest};
use snake_env::{Error, GameKind};
use snake_train::Config;
use snake_train::config::{from_table, leaves, nest, overlay, parse_table, read_table};
use toml::{Table, Value};

use super::format_1;
use super::space::{self, Choice, MAX_TRIALS, Random};
use crate::presets::{self, Preset};

const FORMAT_VERSION: i64 = 1;
const DEFAULT_SEEDS: u64 = 5;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SweepFile {
    #[serde(rename = "version")]
    _version: u32,
    base: Option<String>,
    seeds: Option<Value>,
    settings: Table,
    variants: Vec<Table>,
    grid: Table,
    random: Option<Random>,
}

/// What a sweep runs: each setting with each seed.
pub struct Plan {
    pub game: GameKind,
    pub settings: Vec<Setting>,
    pub seeds: Vec<u64>,
}

pub struct Setting {
    pub name: String,
    pub config: Config,
    /// Its value for each of the keys that `variants`, `grid` and `random` set.
    pub values: BTreeMap<String, Option<Value>>,
}

impl Plan {
    /// The plan for a sweep whose folder has `format`.
    pub fn read(path: &Path, format: u32) -> Result<Self, Error> {
        let folder = path.parent().unwrap_or(path);
        Self::from_table(read_table(path)?, folder, format)
            .map_err(|error| Error::file(path, error))
    }

    /// Which of its settings has this name.
    pub fn setting_named(&self, name: &str) -> Result<usize, Error> {
        let names = || self.settings.iter().map(|setting| &setting.name);
        names().position(|own| own == name).ok_or_else(|| {
            Error::Invalid(format!("the sweep has no setting `{name}`; {}", suggest(name, names())))
        })
    }

    fn from_table(table: Table, folder: &Path, format: u32) -> Result<Self, Error> {
        // A later format may have keys that this one lacks, so its version is the better error.
        if let Some(version) = table.get("version").and_then(Value::as_integer) {
            check_range("version", version, 1..=FORMAT_VERSION)?;
        }
        let file: SweepFile = from_table(table)?;
        let seeds = seeds(file.seeds)?;
        let mut axes = vec![space::variants(file.variants)?];
        axes.extend(space::grid(file.grid)?);
        axes.extend(file.random.map(Random::draw).transpose()?);
        axes.retain(|axis| !axis.is_empty());
        let varied = varied_keys(&axes)?;
        let trials = axes.iter().fold(seeds.len(), |count, axis| count.saturating_mul(axis.len()));
        check_range("the number of trials", trials, 1..=MAX_TRIALS)?;

        let mut fixed = Choice { name: String::new(), values: leaves(file.settings) };
        let fixed_keys: Vec<String> = fixed.values.iter().map(|(key, _)| key.clone()).collect();
        fixed.values.extend(file.base.map(|base| ("base".into(), base.into())));
        let choices = axes.iter().fold(vec![fixed], |choices, axis| {
            choices.iter().flat_map(|choice| axis.iter().map(|next| choice.and(next))).collect()
        });
        let mut settings: Vec<Setting> = Vec::new();
        for choice in choices {
            if settings.iter().all(|earlier| earlier.name != choice.name) {
                let setting = Setting::new(&choice, &varied, folder, format)?;
                let mut own = choice.values[fixed_keys.len()..].iter().filter(|_| format > 1);
                own.try_for_each(|(key, _)| setting.config.check_effect(key))
                    .map_err(|error| fault_of(&setting.name, error))?;
                settings.push(setting);
            }
        }
        // A fixed value may be meant for only some of the settings.
        for key in fixed_keys.iter().filter(|_| format > 1) {
            let checks = settings.iter().map(|setting| setting.config.check_effect(key));
            checks.reduce(Result::or).transpose()?;
        }
        let game = settings[0].config.game;
        if settings.iter().any(|setting| setting.config.game != game) {
            return Err(Error::setting("game", "must be the same in all of a sweep's settings"));
        }
        Ok(Self { game, settings, seeds })
    }
}

impl Setting {
    fn new(
        Choice { name, values }: &Choice,
        varied: &[String],
        folder: &Path,
        format: u32,
    ) -> Result<Self, Error> {
        let name =
            if name.is_empty() { "base".into() } else { name.replace(char::is_control, " ") };
        let resolve = || {
            let mut table = Table::new();
            for (key, value) in values {
                if key == "seed" {
                    return Err(Error::setting(key, "comes from `seeds`, at the top of the file"));
                }
                overlay(&mut table, nest(key, value.clone())?);
            }
            if format == 1 {
                let game = presets::from_table(table.clone())?.game.to_string();
                let base =
                    format_1::base(table.get("base").and_then(Value::as_str).unwrap_or(&game))?;
                let own = std::mem::replace(&mut table, base);
                overlay(&mut table, own);
            }
            presets::with_checked_init(over_its_base(table, folder)?)
        };
        let config = resolve().map_err(|error| fault_of(&name, error))?;
        let resolved = Value::Table(parse_table(&config.to_toml()?)?);
        // A plain value is shown as the run has it, and a list or table as the user wrote it.
        let value = |key: &String| {
            let written = values.iter().rfind(|(own, _)| own == key).map(|(_, value)| value);
            let used = key.split('.').try_fold(&resolved, |table, part| table.get(part));
            used.filter(|it| !it.is_array() && !it.is_table()).or(written).or(used).cloned()
        };
        let values = varied.iter().map(|key| (key.clone(), value(key))).collect();
        Ok(Self { name, config, values })
    }
}

/// `table` over the preset or the settings file that its `base` names. A file in `folder` comes
/// before one in the working folder.
fn over_its_base(mut table: Table, folder: &Path) -> Result<Config, Error> {
    let Some(Value::String(base)) = table.get("base").cloned() else {
        return presets::from_table(table);
    };
    table.remove("base");
    let beside = folder.join(&base);
    let file = beside.to_str().filter(|_| Preset::named(&base).is_err() && beside.is_file());
    presets::resolve(Some(file.unwrap_or(&base)), table)
}

pub(super) fn fault_of(setting: &str, error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("in `{setting}`: {error}"))
}

/// A count stands for the seeds from 1 up to it.
fn seeds(written: Option<Value>) -> Result<Vec<u64>, Error> {
    #[derive(Deserialize)]
    struct Listed {
        seeds: Vec<u64>,
    }
    let Some(written) = written else { return Ok((1..=DEFAULT_SEEDS).collect()) };
    let is_count = !written.is_array();
    let Listed { mut seeds } = from_table(nest("seeds", written)?)?;
    if is_count {
        check_range("seeds", seeds[0], 1..=MAX_TRIALS as u64)?;
        return Ok((1..=seeds[0]).collect());
    }
    seeds.sort_unstable();
    seeds.dedup();
    let highest = seeds.last().ok_or_else(|| Error::setting("seeds", "needs a seed"))?;
    check_range("seeds", *highest, 0..=i64::MAX as u64)?;
    Ok(seeds)
}

/// A key on two axes is refused: one would win, and the setting's name would not tell which.
fn varied_keys(axes: &[Vec<Choice>]) -> Result<Vec<String>, Error> {
    let mut axis_of = BTreeMap::new();
    for (index, axis) in axes.iter().enumerate() {
        for (key, _) in axis.iter().flat_map(|choice| &choice.values) {
            if *axis_of.entry(key).or_insert(index) != index {
                let problem = "is varied twice; keep it in one of `variants`, `grid` and `random`";
                return Err(Error::setting(key, problem));
            }
        }
    }
    Ok(axis_of.into_keys().cloned().collect())
}
