//! The settings that are built into the program, and the layering of a user's own over them.

use std::path::Path;

use snake_env::input::suggest;
use snake_env::{Error, GameKind};
use snake_train::config::{leaves, overlay, parse_table, read_table, rules_table};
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

/// How many of [`ALL`], from the first, suit a newcomer.
pub(crate) const FOR_NEWCOMERS: usize = 5;

/// Every preset.
pub const ALL: &[Preset] = presets![
    "duel-grid",
    "duel-dqn",
    "duel-selfplay",
    "solo-board",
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
    "solo-grandmaster",
    "solo-master",
    "solo-champion",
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

/// The preset of a run that names none: `duel-grid`, unless `overrides` choose solo, a model to
/// start from or a `base`, each of which brings its own settings.
pub fn default_for(overrides: &Table) -> Option<&'static str> {
    let game = overrides.get("game").and_then(|game| game.as_str()?.parse().ok());
    let has_own = ["init", "base"].iter().any(|&key| overrides.contains_key(key));
    (!has_own && game != Some(GameKind::Solo)).then_some("duel-grid")
}

/// The settings of a new run: those of [`resolve`], checked against the model that it starts from.
/// It refuses a setting of the user's that can have no effect.
pub fn for_run(source: Option<&str>, overrides: Table) -> Result<Config, Error> {
    let config = with_checked_init(resolve(source, overrides.clone())?)?;
    leaves(overrides).iter().try_for_each(|(key, _)| config.check_effect(key))?;
    if let Some(path) = source.filter(|name| Preset::named(name).is_err()).map(Path::new) {
        let file = read_table(path)?;
        // `--set` may switch off what the file sets up.
        let alone = from_table(file.clone()).unwrap_or_else(|_| config.clone());
        for key in own_keys(file)? {
            let checked = alone.check_effect(&key).or_else(|_| config.check_effect(&key));
            checked.map_err(|error| Error::file(path, error))?;
        }
    }
    Ok(config)
}

/// The keys of a file that its author chose. A run's `config.toml` lists every setting, and the copy
/// of a preset may have some for another learner.
fn own_keys(file: Table) -> Result<Vec<String>, Error> {
    if ["version", "game", "seed", "rules", "dqn", "pqn"].iter().all(|&key| file.contains_key(key))
    {
        return Ok(Vec::new());
    }
    let mut settings = leaves(file);
    for preset in ALL {
        let copied = leaves(parse_table(preset.text)?);
        settings.retain(|setting| !copied.contains(setting));
    }
    Ok(settings.into_iter().map(|(key, _)| key).collect())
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

    // A preset that the user names brings its own opponents.
    let keeps_opponents = base.is_none() && !table.contains_key("opponents");

    let mut layers = base.map_or_else(|| with_bases(toml! { base = (game.to_string()) }), Ok)?;
    if let Some(info) = info.filter(|info| info.rules.kind() == game) {
        let inherited = fine_tuning(info, &layers);
        overlay(&mut layers, inherited);
        if let Some(run) = model.as_ref().and_then(|(_, path)| run_of(path)) {
            let run = Config::read_stored(&run.join("config.toml"))?;
            overlay(&mut layers, from_run(&run, keeps_opponents && game == GameKind::Duel)?);
        }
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
    let (alpha, temperature) =
        if info.scores == Scores::Advantages { (0.98, 0.1) } else { (0.0, 0.0) };
    toml! {
        algorithm = (algorithm)
        advantage_learning = (alpha)
        shaping = 1
        gamma = (info.gamma)
        rules = (rules_table(info.rules))
        network = (value(Value::try_from(&info.architecture)))
        env = { observation = (info.observation.to_string()), window_radius = (info.window_radius as i64), rewards = (value(Value::try_from(info.rewards))) }
        optimizer = { learning_rate = 5e-5 }
        exploration = { start = 0.005, end = 0.001, temperature = (temperature) }
        ppo = { entropy = 0.001 }
        teacher = { agent = "" }
    }
}

/// The folder of the run that `model` stands for or lies in.
fn run_of(model: &Path) -> Option<&Path> {
    let folder = if model.is_dir() { model } else { model.parent()? };
    let is_run = |folder: &&Path| {
        ["config.toml", "last.safetensors"].iter().all(|name| folder.join(name).is_file())
    };
    let depth = if folder.ends_with("models") { 2 } else { 1 };
    // A built-in model has a bare name, and lies nowhere.
    folder.ancestors().take(depth).filter(|folder| folder.is_absolute()).find(is_run)
}

/// What goes on from `run`, and is not in its models.
fn from_run(run: &Config, with_opponents: bool) -> Result<Table, Error> {
    let mut table = parse_table(&run.to_toml()?)?;
    table.retain(|key, _| {
        key == "advantage_learning"
            || with_opponents && ["opponents", "league", "starts"].contains(&key)
    });
    overlay(
        &mut table,
        toml! { exploration = { temperature = (run.exploration.temperature.end) } },
    );
    if with_opponents {
        let (judges, choose) = (run.eval.opponents.clone(), run.eval.choose);
        overlay(&mut table, toml! { eval = { opponents = (judges), choose = (choose) } });
    }
    Ok(table)
}

fn with_bases(mut table: Table) -> Result<Table, Error> {
    let Some(base) = table.remove("base") else { return Ok(table) };
    let name = base.as_str().ok_or_else(|| Error::setting("base", "must be a preset's name"))?;
    let mut below = with_bases(parse_table(Preset::named(name)?.text)?)?;
    overlay(&mut below, table);
    Ok(below)
}

/// Refuses settings that do not fit the model `config.init`, and names that so that any folder finds it.
pub(crate) fn with_checked_init(mut config: Config) -> Result<Config, Error> {
    let Some(path) = &config.init else { return Ok(config) };
    let (model, lasting_name) = initial_model(path, config.game)?;
    let info = model.info();
    if info.rules.kind() != config.game {
        return Err(Error::file(
            path,
            format!("the model plays {}, but this run learns {}", info.rules.kind(), config.game),
        ));
    }
    let fixed = [
        ("env.observation", config.env.observation == info.observation),
        ("env.window_radius", config.env.window_radius == info.window_radius),
        ("network", config.network == info.architecture),
    ];
    if let Some((key, _)) = fixed.into_iter().find(|(_, is_same)| !is_same) {
        let problem = format!(
            "comes from the model `{}`, and cannot change; leave it out, or make that model the \
             `teacher.agent` of a new network",
            path.display()
        );
        return Err(Error::setting(key, problem));
    }
    config.init = Some(lasting_name);
    Ok(config)
}
