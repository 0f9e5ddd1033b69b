//! The settings that are built into the program, and the layering of a user's own over them.

mod exploit;
mod parent;

use std::path::Path;

use snake_env::input::suggest;
use snake_env::{Error, GameKind};
use snake_train::Config;
use snake_train::config::{leaves, overlay, parse_table, read_table};
use toml::{Table, Value, toml};

#[doc(hidden)]
pub use exploit::exploit;
use parent::Inherited;
pub(crate) use parent::{run_of, with_checked_init};

/// A named set of settings.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Preset {
    /// What `train` calls it.
    pub name: &'static str,
    /// Its file.
    pub text: &'static str,
}

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(Preset { name: $name, text: include_str!(concat!("../../configs/", $name, ".toml")) }),*]
    };
}

/// Every preset.
pub const ALL: &[Preset] = presets![
    "duel-grid",
    "duel-dqn",
    "duel-selfplay",
    "solo-board",
    "battlesnake",
    "battlesnake-dqn",
    "smoke",
    "duel",
    "duel-board",
    "duel-board-ppo",
    "duel-board-untaught",
    "duel-gpu",
    "solo",
    "solo-grid",
    "solo-grid-ppo",
    "grandmaster",
    "master",
    "champion",
    "battlesnake-grandmaster",
    "solo-grandmaster",
    "solo-master",
    "solo-champion",
    "exploit"
];

/// The cells of the manual's table of presets to start from. Its first row is the header.
pub(crate) fn to_start_from() -> Vec<Vec<String>> {
    let lines = include_str!("../../docs/results.md").lines();
    let table = lines.skip_while(|line| !line.starts_with("| start with |"));
    let cells = |row: &str| {
        row.trim_matches('|').split('|').map(|cell| cell.trim().replace('`', "")).collect()
    };
    table
        .take_while(|row| row.starts_with('|'))
        .filter(|row| !row.starts_with("|-"))
        .map(cells)
        .collect()
}

impl Preset {
    /// The preset of this name, in any letter case.
    pub fn named(name: &str) -> Result<Self, Error> {
        ALL.iter().copied().find(|preset| preset.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::Invalid(format!(
                "there is no preset `{name}`; {}",
                suggest(name, ALL.iter().map(|preset| preset.name))
            ))
        })
    }

    /// What it is for: the first line of its file.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

/// The settings of a preset or a file, with `overrides` on top. A preset's name wins over a path.
///
/// A file changes the preset that its `base` key names, or else the one with the name of its game.
/// Where `init` names a model and no `base` is named, it changes the settings of that model's run.
pub fn resolve(source: Option<&str>, overrides: Table) -> Result<Config, Error> {
    let written = Written::read(source, &overrides)?;
    // The file is named only if the fault is its own.
    from_table(written.with(overrides)).map_err(|error| match written.file {
        Some(path) if from_table(written.table).is_err_and(|own| own == error) => {
            Error::file(path, error)
        }
        _ => error,
    })
}

/// The preset or the file that a user names.
#[derive(Default)]
struct Written<'a> {
    table: Table,
    file: Option<&'a Path>,
}

impl<'a> Written<'a> {
    fn read(source: Option<&'a str>, overrides: &Table) -> Result<Self, Error> {
        let Some(name) = source else { return Ok(Self::default()) };
        let file = Path::new(name);
        let mut table = match Preset::named(name) {
            Ok(preset) => return Ok(Self { table: toml! { base = (preset.name) }, file: None }),
            Err(unknown) if !file.exists() && !name.contains(['.', '/', '\\']) => {
                return Err(unknown);
            }
            Err(_) => read_table(file)?,
        };
        if overrides.contains_key("steps") {
            table.remove("earlier_steps");
        }
        table.extend(parent::own_copy(file, &table).map(|copy| ("init".into(), copy.into())));
        Ok(Self { table, file: Some(file) })
    }

    fn with(&self, overrides: Table) -> Table {
        let mut table = self.table.clone();
        overlay(&mut table, overrides);
        table
    }
}

/// The preset of a run that names none: `duel-grid`, unless `overrides` choose solo, a model to
/// start from or a `base`, each of which brings its own settings.
pub(crate) fn default_for(overrides: &Table) -> Option<&'static str> {
    let has_own = ["init", "base"].iter().any(|&key| overrides.contains_key(key));
    (!has_own && game_of(overrides).is_none_or(|game| game == GameKind::Duel))
        .then_some("duel-grid")
}

/// The settings of a new run: those of [`resolve`], checked against the model that it starts from.
/// It refuses a setting of the user's that can have no effect.
pub fn for_run(source: Option<&str>, overrides: Table) -> Result<Config, Error> {
    let config = with_checked_init(resolve(source, overrides.clone())?)?;
    let Written { table, file } = Written::read(source, &overrides)?;
    leaves(overrides).iter().try_for_each(|(key, _)| config.check_effect(key))?;
    if let Some(path) = file.filter(|_| !is_complete(&table)) {
        // `--set` may switch off what the file sets up.
        let alone = from_table(table.clone()).unwrap_or_else(|_| config.clone());
        let settings = leaves(table);
        for setting @ (key, _) in &settings {
            match alone.check_effect(key).or_else(|_| config.check_effect(key)) {
                Err(error) if !is_copied(setting, &settings)? => {
                    return Err(Error::file(path, error));
                }
                _ => {}
            }
        }
    }
    Ok(config)
}

/// What a user should know of the settings `config`, which [`for_run`] made of the same arguments.
pub(crate) fn notes(
    source: Option<&str>,
    overrides: Table,
    config: &Config,
) -> Result<Vec<String>, Error> {
    let written = Written::read(source, &overrides)?;
    let repeated = written.file.filter(|_| overrides.is_empty());
    let doubt = repeated.and_then(|file| parent::why_not_repeated(file, config));
    let inherited = Inherited::by(&written.with(overrides))?;
    Ok(inherited.map(|it| it.describe(config)).transpose()?.into_iter().chain(doubt).collect())
}

/// Whether it lists every setting, as a run's `config.toml` does.
fn is_complete(table: &Table) -> bool {
    ["version", "game", "seed", "rules", "dqn", "pqn"].iter().all(|&key| table.contains_key(key))
}

/// Whether `file` is an edited copy of a preset in which `setting` has no effect either. A preset
/// may hold values for another learner.
fn is_copied(setting: &(String, Value), file: &[(String, Value)]) -> Result<bool, Error> {
    for preset in ALL {
        let own = leaves(parse_table(preset.text)?);
        let kept = own.iter().filter(|(key, _)| file.iter().any(|other| other.0 == *key));
        if own.contains(setting)
            && 2 * kept.count() > own.len()
            && resolve(Some(preset.name), Table::new())?.check_effect(&setting.0).is_err()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Like [`resolve`], for the contents of a file.
pub fn from_table(mut table: Table) -> Result<Config, Error> {
    let layers = match Inherited::by(&table)? {
        Some(inherited) => {
            table.remove("base");
            let mut layers = inherited.settings()?;
            overlay(&mut layers, table);
            layers
        }
        None => {
            let game = game_of(&table).unwrap_or_default().to_string();
            table.entry("base").or_insert(game.into());
            with_bases(table)?
        }
    };
    Config::from_table(layers)
}

fn game_of(table: &Table) -> Option<GameKind> {
    table.get("game")?.as_str()?.parse().ok()
}

fn with_bases(mut table: Table) -> Result<Table, Error> {
    let Some(base) = table.remove("base") else { return Ok(table) };
    let name = base.as_str().ok_or_else(|| Error::setting("base", "must be a preset's name"))?;
    let mut below = with_bases(parse_table(Preset::named(name)?.text)?)?;
    overlay(&mut below, table);
    Ok(below)
}
