//! A ladder in which any anchor may be a Python callable.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::env::Error;
use snake_arena::ladder::{Ladder, Terms};
use snake_arena::{AgentSpec, Roster, VERSION};

use crate::arguments::{self, whole};
use crate::callables::{self, Named};
use crate::caller::Caller;
use crate::error::Result;
use crate::player::{Player, choose_rules};
use crate::threads::{Workers, thread_count};

/// Plays a ladder, writes its files, and returns the JSON of `ladder --json`. Each anchor is a label
/// and an agent's name.
#[pyfunction]
pub fn ladder(
    runs: Vec<PathBuf>,
    anchors: Vec<(String, String)>,
    callables: Vec<Named<'_>>,
    rules: (Option<String>, Bound<'_, PyDict>),
    games: Option<&Bound<'_, PyAny>>,
    seed: &Bound<'_, PyAny>,
    threads: &Bound<'_, PyAny>,
) -> Result<String> {
    let anchor =
        |(label, name): &(String, String)| Ok(name.parse::<AgentSpec>()?.with_label(label));
    let ladder = Ladder::new(&runs, anchors.iter().map(anchor).collect::<Result<_, Error>>()?)?;
    let players = Vec::from_iter(ladder.deciding_players().into_iter().cloned().map(Player::Named));
    let (rules, _) = choose_rules(rules.0.as_deref(), &players, &rules.1)?;
    let (mut roster, mut caller) = (Roster::for_game(rules.kind()), Caller::new());
    callables::add(&mut roster, &callables, &[rules], &mut caller)?;
    let terms = Terms {
        rules,
        roster: &roster,
        games: games.map(|games| whole("games", games, 2..=u64::MAX)).transpose()?,
        seed: arguments::seed(seed)?,
        tick: &|| (),
        should_stop: &|| caller.wants_to_stop(),
    };

    let mut workers = Workers::new(thread_count(threads)?)?;
    let pool = workers.pool()?;
    let play = || -> Result<_, Error> {
        let results = ladder.play(&terms)?;
        results.save().map_err(|cause| Error::Machine(format!("{cause:#}")))?;
        Ok(results)
    };
    let mut json = serde_json::json!(threads.py().detach(|| caller.attend(pool, play))??);
    json["version"] = VERSION.into();
    Ok(json.to_string())
}
