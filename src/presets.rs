//! The settings that are built into the program, and the layering of a user's own over them.

use std::path::Path;

use snake_env::input::suggest;
use snake_env::{Error, GameKind};
use snake_train::config::{overlay, parse_table, read_table, rules_table};
use snake_train::{Config, ModelInfo, Scores};
use toml::{Table, Value, toml};

use crate::roster::initial_model;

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
pub const ALL: &[Preset] = presets![
    "duel",
    "duel-dqn",
    "duel-selfplay",
    "duel-gpu",
    "solo",
    "solo-grid",
    "smoke",
    "champion",
    "solo-champion",
    "duel-board",
    "duel-board-ppo",
    "solo-board",
    "duel-board-untaught",
    "solo-grid-ppo",
    "master",
    "solo-master",
    "exploit"
];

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
/// over the preset with the name of its game. Where `init` names a model, what that model knows and
/// gentle schedules come between the two.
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
    let game_of = |table: &Table| table.get("game")?.as_str()?.parse::<GameKind>().ok();
    let base = table
        .remove("base")
        .map(|base| with_bases(Table::from_iter([("base".into(), base)])))
        .transpose()?;
    let named_game = game_of(&table).or_else(|| game_of(base.as_ref()?));
    let init = table.get("init").and_then(Value::as_str);
    // A model that cannot be read is reported when it is adopted. A stored run may outlive it.
    let model =
        init.and_then(|name| initial_model(Path::new(name), named_game.unwrap_or_default()).ok());
    let info = model.as_ref().map(|(model, _)| model.info());
    let game = named_game.or(info.map(|info| info.rules.kind())).unwrap_or_default();

    let mut layers = base.map_or_else(|| with_bases(toml! { base = (game.to_string()) }), Ok)?;
    if let Some(info) = info.filter(|info| info.rules.kind() == game) {
        let inherited = fine_tuning(info, &layers);
        overlay(&mut layers, inherited);
    }
    overlay(&mut layers, table);
    Config::from_table(layers)
}

/// The settings that go on from a model without undoing what it has learned.
fn fine_tuning(info: &ModelInfo, base: &Table) -> Table {
    let value =
        |value: Result<Value, toml::ser::Error>| value.expect("a model's settings are plain data");
    let algorithm = match (info.scores, base.get("algorithm").and_then(Value::as_str)) {
        (Scores::Logits, _) => "ppo",
        (_, Some("pqn")) => "pqn",
        _ => "dqn",
    };
    toml! {
        algorithm = (algorithm)
        gamma = (info.gamma)
        rules = (rules_table(info.rules))
        network = (value(Value::try_from(&info.architecture)))
        env = { observation = (info.observation.to_string()), rewards = (value(Value::try_from(info.rewards))) }
        optimizer = { learning_rate = 5e-5 }
        exploration = { start = 0.005, end = 0.001 }
        ppo = { entropy = 0.001 }
        teacher = { agent = "" }
    }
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
    let (model, lasting_name) = initial_model(path, config.game)?;
    let info = model.info();
    if info.rules.kind() != config.game {
        return Err(Error::file(
            path,
            format!("the model plays {}, but this run learns {}", info.rules.kind(), config.game),
        ));
    }
    (config.env.observation, config.env.window_radius) = (info.observation, info.window_radius);
    config.network = info.architecture.clone();
    config.init = Some(lasting_name);
    Ok(())
}
