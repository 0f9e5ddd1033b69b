//! A match in which either side may be a Python callable.

use std::ops::ControlFlow;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::env::{self, AnyRules, EnvSettings, Error, GameKind, Seat, with_game};
use snake_arena::eval::{MAX_GAMES, Match, Summary};
use snake_arena::files::{claim_records_folder, record_name};
use snake_arena::{Playable, VERSION};

use crate::arguments::{self, whole};
use crate::caller::Caller;
use crate::error::Result;
use crate::player::{Player, choose_rules};
use crate::record::Record;
use crate::threads::{Workers, thread_count};
use crate::warnings::{ForfeitWarning, warn};

/// An agent, its opponent in the duel, and the games that they are to play.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct Series {
    caller: Caller,
    players: Vec<Player>,
    labels: [String; 2],
    rules: AnyRules,
    settings: EnvSettings,
    games: u64,
    seed: u64,
}

/// Is shown the number of each game, the agent's seat in it, and a way to make its record.
type Visit<'a> = dyn FnMut(u64, Seat, &dyn Fn() -> env::Record) -> Result<(), Error> + Send + 'a;

#[pymethods]
impl Series {
    /// `labels` are for the sides that have no name of their own.
    #[new]
    fn new(
        agent: &Bound<'_, PyAny>,
        opponent: &Bound<'_, PyAny>,
        mut labels: [String; 2],
        game: Option<&str>,
        games: &Bound<'_, PyAny>,
        seed: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
    ) -> Result<Self> {
        let mut caller = Caller::new();
        let mut players = vec![Player::new("agent", agent, &mut caller)?];
        if !opponent.is_none() {
            players.push(Player::new("opponent", opponent, &mut caller)?);
        }
        let (rules, settings) = choose_rules(game, &players, keywords)?;
        if rules.kind() == GameKind::Duel && players.len() == 1 {
            players.push(Player::Named("heuristic".parse()?));
        }
        for (label, player) in labels.iter_mut().zip(&players) {
            *label = player.label().unwrap_or(label).into();
        }
        let (games, seed) = (whole("games", games, 1..=MAX_GAMES)?, arguments::seed(seed)?);
        Ok(Self { caller, players, labels, rules, settings, games, seed })
    }

    /// Plays, and returns the JSON of `eval --json`. The games are saved in the folder `records`.
    fn evaluate(&self, threads: &Bound<'_, PyAny>, records: Option<PathBuf>) -> Result<String> {
        let _claim = records.as_deref().map(claim_records_folder).transpose()?;
        let summary = self.play(threads, &mut |number, _, record| {
            let Some(folder) = &records else { return Ok(()) };
            let record = record();
            let players = Seat::BOTH.map(|seat| record.player(seat));
            let saved = record.write(folder.join(record_name(number, self.games, players)));
            saved.map_err(|cause| Error::Machine(cause.to_string()))
        })?;
        let label = |side: usize| self.labels[..self.players.len()].get(side).cloned();
        let mut json = serde_json::to_value(summary).expect("a summary is plain data");
        (json["agent"], json["opponent"]) = (label(0).into(), label(1).into());
        (json["seed"], json["rules"]) = (self.seed.into(), serde_json::json!(self.rules));
        if let [agent, Player::Named(opponent)] = &self.players[..]
            && let Some(has_met) = agent.has_trained_against(opponent, self.rules.kind())?
        {
            json["is_training_opponent"] = has_met.into();
        }
        json["version"] = VERSION.into();
        Ok(json.to_string())
    }

    /// Plays, and returns each game's record with the agent's seat.
    fn records(&self, threads: &Bound<'_, PyAny>) -> Result<Vec<(Record, usize)>> {
        let mut records = Vec::new();
        self.play(threads, &mut |_, seat, record| {
            records.push((Record(record()), seat.index()));
            Ok(())
        })?;
        Ok(records)
    }
}

impl Series {
    fn play(&self, threads: &Bound<'_, PyAny>, visit: &mut Visit<'_>) -> Result<Summary> {
        let mut workers = Workers::new(thread_count(threads)?)?;
        let pool = workers.pool()?;
        let play = || with_game!(self.rules, |template| self.play_on(&template, visit));
        let summary = threads.py().detach(|| self.caller.attend(pool, play))??;
        if let Some(note) = summary.forfeit_note() {
            warn::<ForfeitWarning>(threads.py(), &note)?;
        }
        Ok(summary)
    }

    fn play_on<P: Playable>(&self, template: &P, visit: &mut Visit<'_>) -> Result<Summary, Error> {
        let agents = self.players.iter().map(|player| player.build(template, &self.settings));
        let agents = agents.collect::<Result<Vec<_>, Error>>()?;
        let should_stop = || self.caller.wants_to_stop();
        let mut series = Match::new(template, &*agents[0])
            .games(self.games)
            .seed(self.seed)
            .stop_when(&should_stop);
        if let Some(opponent) = agents.get(1) {
            series = series.against(&**opponent);
        }
        let (mut number, mut visited) = (0, Ok(()));
        let summary = series.play(|seat, game| {
            let players = [seat, seat.other()].map(|side| self.labels[side.index()].as_str());
            number += 1;
            visited = visit(number, seat, &|| game.record(template, players));
            if visited.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        visited.and(summary)
    }
}
