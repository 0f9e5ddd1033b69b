//! The settings that are built into the program, and the layering of a user's own over them.

use std::path::Path;

use snake_env::input::suggest;
use snake_env::{Error, GameKind};
use snake_train::config::{overlay, parse_table, read_table};
use snake_train::{Config, Model};
use toml::{Table, Value};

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
        &[$(Preset { name: $name, text: include_str!(concat!("../configs/", $name, ".toml")) }),*]
    };
}

/// Every preset. The first is the default.
pub const ALL: &[Preset] =
    presets!["duel", "duel-gpu", "solo", "solo-grid", "smoke", "champion", "solo-champion"];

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
/// A file or a preset lies over the preset that its `base` key names. Without that key, a file lies
/// over the preset with the name of its game.
pub fn resolve(source: Option<&str>, overrides: Table) -> Result<Config, Error> {
    match source.map(|name| (name, Preset::named(name))) {
        None => from_table(overrides),
        Some((_, Ok(preset))) => {
            let mut table = Table::from_iter([("base".into(), preset.name.into())]);
            overlay(&mut table, overrides);
            from_table(table)
        }
        Some((name, Err(unknown)))
            if !Path::new(name).exists() && !name.contains(['.', '/', '\\']) =>
        {
            Err(unknown)
        }
        Some((path, Err(_))) => {
            let file = read_table(Path::new(path))?;
            let mut table = file.clone();
            overlay(&mut table, overrides);
            // The file is named only if the fault is its own.
            from_table(table).map_err(|error| match from_table(file) {
                Err(own) if own == error => Error::file(path, error),
                _ => error,
            })
        }
    }
}

/// Like [`resolve`], for the contents of a file.
pub fn from_table(mut table: Table) -> Result<Config, Error> {
    if !table.contains_key("base") {
        let game = table.get("game").and_then(Value::as_str).and_then(|name| name.parse().ok());
        table.insert("base".into(), game.unwrap_or(GameKind::Duel).to_string().into());
    }
    Config::from_table(with_bases(table)?)
}

fn with_bases(mut table: Table) -> Result<Table, Error> {
    let Some(base) = table.remove("base") else { return Ok(table) };
    let name = base.as_str().ok_or_else(|| Error::setting("base", "must be a preset's name"))?;
    let mut below = with_bases(parse_table(Preset::named(name)?.text)?)?;
    overlay(&mut below, table);
    Ok(below)
}

/// Makes `config` start from the weights of `config.init`, if it names a model, and gives it that
/// model's observation and network.
pub fn adopt_initial_model(config: &mut Config) -> Result<(), Error> {
    let Some(path) = &config.init else { return Ok(()) };
    let model = Model::load(path)?;
    let info = model.info();
    if info.rules.kind() != config.game {
        return Err(Error::file(
            path,
            format!("the model plays {}, but this run learns {}", info.rules.kind(), config.game),
        ));
    }
    (config.env.observation, config.env.window_radius) = (info.observation, info.window_radius);
    config.network = info.architecture.clone();
    config.init = Some(std::path::absolute(path).map_err(|cause| Error::file(path, cause))?);
    Ok(())
}
