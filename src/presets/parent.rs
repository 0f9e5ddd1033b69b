//! The settings that a run inherits with the model that it starts from.

use std::path::Path;

use snake_env::{Error, GameKind};
use snake_train::config::{League, overlay, parse_table, rules_table};
use snake_train::{Config, ModelInfo, Provenance, RunFolder};
use toml::{Table, Value, toml};

use super::{game_of, is_complete, resolve, with_bases};
use crate::roster::{initial_model, input_checksums};

const CONFIG: &str = "config.toml";
/// A fine-tune needs far fewer steps than its parent's run may have had.
const MOST_STEPS: u64 = 12_000_000;

/// What lies below a user's settings where they have an `init`.
pub(super) struct Inherited {
    info: ModelInfo,
    /// Those of the preset that the user names, or else of the model's run, or else what it records.
    config: Config,
    /// Which of these they are.
    origin: String,
}

impl Inherited {
    pub(super) fn by(table: &Table) -> Result<Option<Self>, Error> {
        let Some(init) = table.get("init").and_then(Value::as_str).filter(|_| !is_complete(table))
        else {
            return Ok(None);
        };
        let base = table.get("base");
        let preset = base.map(|name| with_bases(toml! { base = (name.clone()) })).transpose()?;
        let game = game_of(table).or_else(|| game_of(preset.as_ref()?));
        // A model that cannot be read, or plays another game, is refused when it is adopted.
        let model = initial_model(Path::new(init), game.unwrap_or_default()).ok();
        let fits = |info: &ModelInfo| game.is_none_or(|game| game == info.rules.kind());
        let Some((model, path)) = model.filter(|(model, _)| fits(model.info())) else {
            return Ok(None);
        };
        let info = model.info().clone();

        if let Some((preset, name)) = preset.zip(base.and_then(Value::as_str)) {
            let mut settings = toml! { rules = (rules_table(info.rules)) };
            overlay(&mut settings, preset);
            let origin = format!("the settings of `{name}`");
            return Ok(Some(Self { info, config: Config::from_table(settings)?, origin }));
        }
        let (mut config, origin) = match run_of(&path) {
            Some(run) => {
                (Config::read_stored(&run.join(CONFIG))?, "the settings of its run".into())
            }
            None => {
                let name = match info.rules.kind() {
                    GameKind::Duel => "duel-grid",
                    GameKind::Solo => "solo-board",
                    GameKind::Battlesnake => "battlesnake",
                };
                let config = resolve(Some(name), Table::new())?.as_recorded_by(&info);
                (config, format!("the settings that it records, and otherwise those of `{name}`"))
            }
        };
        config.earlier_steps.clear();
        (config.seed, config.steps) = (Config::default().seed, config.steps.min(MOST_STEPS));
        // Fewer games than the parent had shards need fewer shards.
        let games = table.get("games_at_once").and_then(Value::as_integer);
        config.shards = games.map_or(config.shards, |it| config.shards.min(it.max(1) as usize));
        // Opponents that the user names replace the whole mix.
        if table.contains_key("opponents") {
            (config.league, config.eval.opponents) = (League::default(), vec!["heuristic".into()]);
        }
        Ok(Some(Self { info, config, origin }))
    }

    pub(super) fn settings(self) -> Result<Table, Error> {
        parse_table(&self.config.going_on_from(&self.info).to_toml()?)
    }

    /// Says where the settings of the run `new` come from, and how they differ from those.
    pub(super) fn describe(&self, new: &Config) -> Result<String, Error> {
        let fixed = ["init", "seed", "steps", "network.", "env.observation", "env.window_radius"];
        let (before, mut after) = (self.config.effective()?, new.effective()?);
        after.retain(|key, _| !fixed.iter().any(|start| key.starts_with(start)));
        let old = |key: &String| {
            let schedule = |part| before.get(&format!("{key}.{part}"));
            let line = schedule("start").zip(schedule("end")).map(|(a, b)| format!("{a} to {b}"));
            before.get(key).cloned().or(line)
        };
        let changed = |(key, is): (&String, &String)| {
            old(key).filter(|was| was != is).map(|was| format!("\n  {key} = {is} (was {was})"))
        };
        let teacher = self.config.teacher.active_agent().filter(|_| new.teacher.agent.is_none());
        let dropped = teacher.map(|name| format!("\n  no teacher (was {name})"));
        let changes: String = after.iter().filter_map(changed).chain(dropped).collect();
        let model = new.init.as_deref().unwrap_or(Path::new("")).display();
        let but = if changes.is_empty() { "" } else { ", but for" };
        Ok(format!("it goes on from {model} with {}{but}{changes}", self.origin))
    }
}

/// The folder of the run that `model` stands for or lies in.
pub(crate) fn run_of(model: &Path) -> Option<&Path> {
    let folder = if model.is_dir() { model } else { model.parent()? };
    let is_run =
        |folder: &&Path| [CONFIG, "last.safetensors"].iter().all(|it| folder.join(it).is_file());
    let depth = if folder.ends_with("models") { 2 } else { 1 };
    // A built-in model has a bare name, and lies nowhere.
    folder.ancestors().take(depth).filter(|folder| folder.is_absolute()).find(is_run)
}

/// The folder and the record of the run whose own settings `file` holds.
fn run_with(file: &Path) -> Option<(&Path, Provenance)> {
    let folder = file.parent().filter(|_| file.ends_with(CONFIG))?;
    Some((folder, Provenance::read(folder).ok()?))
}

/// The copy of its `init` that the run with the settings `file` has kept. The original may be
/// another model by now.
pub(super) fn own_copy(file: &Path, settings: &Table) -> Option<String> {
    let (folder, run) = run_with(file)?;
    let is_unchanged = *run.settings().get("init")? == settings.get("init")?.to_string();
    RunFolder::start_model(folder).filter(|_| is_unchanged)?.to_str().map(String::from)
}

pub(super) fn why_not_repeated(file: &Path, config: &Config) -> Option<String> {
    let cause = run_with(file)?
        .1
        .why_not_repeated(&Provenance::new(config, input_checksums(config)).ok()?)?;
    Some(format!("warning: this will not repeat the run of {}: {cause}", file.display()))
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
