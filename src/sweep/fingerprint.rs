//! Telling whether two trials have the same settings, in this release and in earlier ones.

use std::path::Path;

use snake_env::Error;
use snake_train::Config;
use snake_train::config::Algorithm;
use toml::{Table, Value};

use crate::AgentSpec;

/// The settings that are younger than version 1 of sweeps, each with its table.
const LATER_SETTINGS: [(&str, &str); 12] = [
    ("", "tensorboard"),
    ("", "teacher"),
    ("", "rewinds"),
    ("", "ppo"),
    ("optimizer", "weight_decay"),
    ("network", "embedding"),
    ("network", "token"),
    ("league", "exploiters"),
    ("league", "exploiter_pool"),
    ("league", "exploiter_every"),
    ("league", "exploiter_steps"),
    ("league", "exploiter_inherits"),
];

/// Covers the settings, and the contents of the models and headers that they name.
pub(super) fn fingerprint(config: &Config) -> Result<u32, Error> {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(essential_settings(config)?.as_bytes());
    let agents = config.opponents.iter().map(|entry| &entry.agent).chain(&config.eval.opponents);
    agents
        .map(String::as_str)
        .chain(config.init.as_deref().and_then(Path::to_str))
        .chain(config.teacher.active_agent())
        .filter_map(|name| name.parse::<AgentSpec>().ok()?.checksum())
        .for_each(|checksum| hasher.update(&checksum.to_le_bytes()));
    Ok(hasher.finalize())
}

/// The settings as text, without the later ones that change nothing. So a new setting does not
/// part a stored sweep from its trials.
pub(super) fn essential_settings(config: &Config) -> Result<String, Error> {
    let table_of = |config: &Config| -> Result<Table, Error> {
        config.to_toml()?.parse().map_err(|cause| Error::Invalid(format!("{cause}")))
    };
    let (mut settings, mut defaults) = (table_of(config)?, table_of(&Config::default())?);
    for (table, key) in LATER_SETTINGS {
        let default = section(&mut defaults, table).get(key);
        section(&mut settings, table).retain(|name, value| name != key || Some(&*value) != default);
    }
    if config.algorithm != Algorithm::Ppo {
        settings.retain(|name, _| name != "ppo");
    }
    // The league used to be refreshed with each row of the log.
    let league = &config.league;
    if league.refresh_every == config.log_every || (league.self_play == 0.0 && league.focus == 0.0)
    {
        section(&mut settings, "league").retain(|name, _| name != "refresh_every");
    }
    Ok(settings.to_string())
}

fn section<'a>(settings: &'a mut Table, name: &str) -> &'a mut Table {
    if name.is_empty() {
        return settings;
    }
    settings.get_mut(name).and_then(Value::as_table_mut).expect("all settings are written out")
}
