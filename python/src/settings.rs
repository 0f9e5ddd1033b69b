//! The keywords of an environment.

use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::AgentSpec;
use snake_arena::env::input::suggest;
use snake_arena::env::{AnyRules, EnvSettings, Error, GameKind, Seat};
use snake_arena::train::config::from_table;
use toml::Value;

use crate::arguments::{table, wrong_type};
use crate::error::Result;

const KEYWORDS: [&str; 4] = ["observation", "window_radius", "rules", "rewards"];

/// The rules and settings that `keywords` stand for.
pub fn read(
    game: GameKind,
    has_opponent: bool,
    keywords: &Bound<'_, PyDict>,
) -> Result<(AnyRules, EnvSettings)> {
    let mut known = KEYWORDS.to_vec();
    known.extend((game == GameKind::Duel).then_some("early_ending"));
    known.extend(has_opponent.then_some(["opponent", "seat"]).into_iter().flatten());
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
    let rules = match settings.remove("rules").unwrap_or_else(|| toml::Table::new().into()) {
        Value::Table(rules) => rules,
        other => return Err(Error::setting("rules", format!("is {other}, not a dict")).into()),
    };
    let rules = match game {
        GameKind::Duel => from_table(rules).map(AnyRules::Duel),
        GameKind::Solo => from_table(rules).map(AnyRules::Solo),
    };
    Ok((rules.map_err(|error| error.within("rules"))?, from_table(settings)?))
}

/// An agent as the command line names it, from a string or a path.
pub fn agent(key: &str, name: &Bound<'_, PyAny>, wanted: &str) -> Result<AgentSpec> {
    let name: PathBuf = name.extract().map_err(|_| wrong_type(key, name, wanted))?;
    Ok(name.to_string_lossy().parse()?)
}
