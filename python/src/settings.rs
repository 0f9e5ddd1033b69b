//! The keywords of an environment.

use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::AgentSpec;
use snake_arena::env::input::suggest;
use snake_arena::env::{AnyRules, EnvSettings, Error, GameKind, Seat};
use snake_arena::train::Config;
use snake_arena::train::config::{from_table, overlay, rules_from};
use toml::{Table, Value};

use crate::arguments::{table, wrong_type};
use crate::error::Result;

const KEYWORDS: [&str; 5] = ["observation", "window_radius", "rules", "rewards", "starts"];

/// The rules and settings that `keywords` stand for.
pub fn read(
    game: GameKind,
    has_opponent: bool,
    keywords: &Bound<'_, PyDict>,
) -> Result<(AnyRules, EnvSettings)> {
    read_over(Table::new(), game, has_opponent, keywords)
}

/// Like [`read`], with `rules` in place of the default ones.
pub fn read_over(
    mut rules: Table,
    game: GameKind,
    has_opponent: bool,
    keywords: &Bound<'_, PyDict>,
) -> Result<(AnyRules, EnvSettings)> {
    let mut known = KEYWORDS.to_vec();
    known.extend((game == GameKind::Duel).then_some("early_ending"));
    known.extend(has_opponent.then_some("opponent"));
    known.extend((has_opponent && game == GameKind::Duel).then_some("seat"));
    let mut keys = keywords.keys().into_iter().map(|key| key.to_string());
    if let Some(key) = keys.find(|key| !known.contains(&key.as_str())) {
        let advice = suggest(&key, known);
        let message = format!("`{key}` is not a keyword of this environment; {advice}");
        return Err(PyTypeError::new_err(message).into());
    }

    let mut settings = table(keywords.as_mapping())?;
    if let Some(seat) = settings.get_mut("seat")
        && let Value::Integer(index @ 0..=1) = *seat
    {
        *seat = Seat::BOTH[index as usize].to_string().into();
    }
    settings.remove("starts");
    overlay(&mut rules, take_dict(&mut settings, "rules")?);
    let rules = rules_from(game, rules);
    if game == GameKind::Battlesnake {
        // Only the place counts, unless the user pays for more.
        let mut rewards = toml::toml! { food = 0 opponent_food = 0 };
        overlay(&mut rewards, take_dict(&mut settings, "rewards")?);
        settings.insert("rewards".into(), rewards.into());
    }
    Ok((rules.map_err(|error| error.within("rules"))?, from_table(settings)?))
}

/// The settings of a run that has `rules`, `settings` and the keyword `starts`.
pub fn with_starts(
    rules: AnyRules,
    settings: EnvSettings,
    keywords: &Bound<'_, PyDict>,
) -> Result<Config> {
    settings.validate()?;
    let starts = take_dict(&mut table(keywords.as_mapping())?, "starts")?;
    let mut config = Config::new(rules.kind()).with_rules(rules);
    config.env = settings;
    config.starts = from_table(starts.clone()).map_err(|error| error.within("starts"))?;
    starts.keys().try_for_each(|key| config.check_effect(&format!("starts.{key}")))?;
    Ok(config)
}

fn take_dict(settings: &mut Table, key: &str) -> Result<Table, Error> {
    match settings.remove(key).unwrap_or_else(|| Table::new().into()) {
        Value::Table(table) => Ok(table),
        other => Err(Error::setting(key, format!("is {other}, not a dict"))),
    }
}

/// An agent as the command line names it, from a string or a path.
pub fn agent(key: &str, name: &Bound<'_, PyAny>, wanted: &str) -> Result<AgentSpec> {
    let name: PathBuf = name.extract().map_err(|_| wrong_type(key, name, wanted))?;
    Ok(name.to_string_lossy().parse()?)
}
