//! A match in which either side may be a Python callable.

use std::ops::ControlFlow;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::VERSION;
use snake_arena::env::{AnyRules, AnySeat, Battlesnake, EnvSettings, Error, with_any_game};
use snake_arena::eval::{MAX_GAMES, Match, Summary};
use snake_arena::files::{cannot_write, claim_records_folder, record_name};

use crate::arguments::{self, whole};
use crate::caller::Caller;
use crate::error::Result;
use crate::games::Shown;
use crate::player::{Player, choose_rules};
use crate::record::Record;
use crate::threads::{Workers, thread_count};
use crate::warnings::{ForfeitWarning, warn};

/// An agent, its opponents, and the games that they are to play.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct Series {
    caller: Caller,
    players: Vec<Player>,
    labels: Vec<String>,
    rules: AnyRules,
    settings: EnvSettings,
    games: u64,
    seed: u64,
}

/// Is shown the number of each game, the agent's seat in it, who has each seat, and a way to make
/// the text of its record.
type Visit<'a> =
    dyn FnMut(u64, usize, &[&str], &dyn Fn() -> String) -> Result<(), Error> + Send + 'a;

#[pymethods]
impl Series {
    /// `labels` are for the sides that have no name of their own.
    #[new]
    fn new(
        agent: &Bound<'_, PyAny>,
        opponents: Vec<Bound<'_, PyAny>>,
        mut labels: Vec<String>,
        game: Option<&str>,
        games: &Bound<'_, PyAny>,
        seed: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
    ) -> Result<Self> {
        let mut caller = Caller::new();
        let mut players = vec![Player::new("agent", agent, &mut caller)?];
        for opponent in &opponents {
            players.push(Player::new("opponent", opponent, &mut caller)?);
        }
        let (mut rules, settings) = choose_rules(game, &players, keywords)?;
        if rules.kind().has_opponents() && players.len() == 1 {
            players.push(Player::Named("heuristic".parse()?));
        }
        if let (AnyRules::Battlesnake(own), snakes @ 3..) = (rules, players.len()) {
            rules = (*Battlesnake::new(own.with_snakes(snakes))?.rules()).into();
        }
        labels.resize(players.len(), String::new());
        for (label, player) in labels.iter_mut().zip(&players) {
            *label = player.label().unwrap_or(label).into();
        }
        let (games, seed) = (whole("games", games, 1..=MAX_GAMES)?, arguments::seed(seed)?);
        Ok(Self { caller, players, labels, rules, settings, games, seed })
    }

    /// Plays, and returns the JSON of `eval --json`. The games are saved in the folder `records`.
    fn evaluate(&self, threads: &Bound<'_, PyAny>, records: Option<PathBuf>) -> Result<String> {
        let _claim = records.as_deref().map(claim_records_folder).transpose()?;
        let mut summary = self.play(threads, &mut |number, _, players, record| {
            let Some(folder) = &records else { return Ok(()) };
            let path = folder.join(record_name(number, self.games, players));
            std::fs::write(&path, record()).map_err(cannot_write(&path))
        })?;
        summary.name(&Vec::from_iter(self.labels.iter().map(String::as_str)));
        let others = (self.labels.len() > 1).then(|| self.labels[1..].join(", "));
        let mut json = serde_json::to_value(summary).expect("a summary is plain data");
        (json["agent"], json["opponent"]) = (self.labels[0].as_str().into(), others.into());
        (json["seed"], json["rules"]) = (self.seed.into(), serde_json::json!(self.rules));
        if let [agent, Player::Named(opponent)] = &self.players[..]
            && self.rules.kind().has_opponents()
            && let Some(has_met) = agent.has_trained_against(opponent, self.rules.kind())?
        {
            json["is_training_opponent"] = has_met.into();
        }
        json["version"] = VERSION.into();
        Ok(json.to_string())
    }

    /// Plays, and returns each game's record with the agent's seat.
    fn records(&self, threads: &Bound<'_, PyAny>) -> Result<Vec<(Record, usize)>> {
        if let AnyRules::Battlesnake(_) = self.rules {
            return Err(Error::Invalid("demonstrations are of the duel or of solo".into()).into());
        }
        if !self.rules.kind().has_opponents() && self.players.len() > 1 {
            return Err(Error::Invalid("solo has no opponent".into()).into());
        }
        let mut records = Vec::new();
        self.play(threads, &mut |_, seat, _, record| {
            records.push((Record(record().parse()?), seat));
            Ok(())
        })?;
        Ok(records)
    }
}

impl Series {
    fn play(&self, threads: &Bound<'_, PyAny>, visit: &mut Visit<'_>) -> Result<Summary> {
        let mut workers = Workers::new(thread_count(threads)?)?;
        let pool = workers.pool()?;
        let play = || with_any_game!(self.rules, |template| self.play_on(&template, visit));
        let summary = threads.py().detach(|| self.caller.attend(pool, play))??;
        if let Some(note) = summary.forfeit_note() {
            warn::<ForfeitWarning>(threads.py(), &note)?;
        }
        Ok(summary)
    }

    fn play_on<P: Shown>(&self, template: &P, visit: &mut Visit<'_>) -> Result<Summary, Error> {
        let agents = self.players.iter().map(|player| player.build(template, &self.settings));
        let agents = agents.collect::<Result<Vec<_>, Error>>()?;
        let should_stop = || self.caller.wants_to_stop();
        let series = Match::new(template, &*agents[0])
            .against_all(agents[1..].iter().map(|opponent| &**opponent))
            .games(self.games)
            .seed(self.seed)
            .stop_when(&should_stop);
        let labels = Vec::from_iter(self.labels.iter().map(String::as_str));
        let (mut number, mut visited) = (0, Ok(()));
        let summary = series.play(|seat, game| {
            let players = series.seating(seat, &labels);
            number += 1;
            visited =
                visit(number, seat.number(), &players, &|| template.record_text(game, &players));
            if visited.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        visited.and(summary)
    }
}
