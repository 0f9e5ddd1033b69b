//! A tournament in which any entrant may be a Python callable.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::Tournament;
use snake_arena::env::{AnyRules, Duel, Error, GameKind, Position};
use snake_arena::eval::MAX_GAMES;

use crate::arguments::{self, whole};
use crate::caller::Caller;
use crate::error::Result;
use crate::player::{Player, choose_rules};
use crate::settings;
use crate::threads::{Workers, thread_count};

/// Plays a round robin, and returns the JSON of `tournament --json`. Each entrant is a name, a
/// player and the keywords of its observation.
#[pyfunction]
pub fn tournament(
    entrants: Vec<(String, Bound<'_, PyAny>, Bound<'_, PyDict>)>,
    games: &Bound<'_, PyAny>,
    seed: &Bound<'_, PyAny>,
    out: Option<PathBuf>,
    threads: &Bound<'_, PyAny>,
    keywords: &Bound<'_, PyDict>,
) -> Result<String> {
    let mut caller = Caller::new();
    let players = entrants.iter().map(|(name, player, _)| Player::new(name, player, &mut caller));
    let players = players.collect::<Result<Vec<_>>>()?;
    let (AnyRules::Duel(rules), _) = choose_rules(None, &players, keywords)? else {
        let message = "a tournament is made of duels; compare solo agents with `evaluate`";
        return Err(Error::Invalid(message.into()).into());
    };

    let should_stop = || caller.wants_to_stop();
    let mut tournament = Tournament::new()
        .rules(rules)
        .games(whole("games", games, 2..=MAX_GAMES)?)
        .seed(arguments::seed(seed)?)
        .stop_when(&should_stop);
    if let Some(folder) = out {
        tournament = tournament.out(folder);
    }
    for (player, (name, _, sight)) in players.into_iter().zip(&entrants) {
        let (_, sight) = settings::read(GameKind::Duel, false, sight)?;
        tournament = match player {
            Player::Named(spec) => tournament.named(spec.with_label(name)),
            made => tournament.agent(name, made.build(&Duel::new(rules)?, &sight)?),
        };
    }

    let mut workers = Workers::new(thread_count(threads)?)?;
    let pool = workers.pool()?;
    let results = threads.py().detach(|| caller.attend(pool, || tournament.play()))??;
    Ok(serde_json::json!(results.expect("only an exception stops it")).to_string())
}
