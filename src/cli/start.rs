//! `--from`: games that start from a text board, or from a moment of a record.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use snake_env::battlesnake::Recording;
use snake_env::input::read_text;
use snake_env::{
    AnyRules, Battlesnake, Error, GameState, Position, Record, parse_start, with_game,
};

use super::game::GameArgs;
use super::output::note;
use crate::AgentSpec;

const MAX_BOARD_BYTES: u64 = 1 << 20;

/// Where games start.
#[derive(clap::Args)]
pub struct StartArgs {
    /// Start every game from this text board or Battlesnake request, or from this record at --round
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// The round of that record, from its first move; the record also gives the rules
    #[arg(long, value_name = "N", requires = "from", conflicts_with = "game")]
    round: Option<u32>,
    /// In Battlesnake, the name or id of the snake that the agent plays there [default: `you`]
    #[arg(long, value_name = "NAME", requires = "from")]
    snake: Option<String>,
}

impl StartArgs {
    /// The record's rules, or else `game`, or else the board's, or else those of `agents`.
    pub fn rules(&self, game: &GameArgs, agents: &[&AgentSpec]) -> Result<AnyRules, Error> {
        match (&self.from, self.round) {
            (Some(path), Some(_)) => Ok(Record::read(path)?.rules()),
            (Some(path), None) if !game.is_given() => {
                noted_rules(path)?.map_or_else(|| game.rules(agents), Ok)
            }
            _ => game.rules_for_match(agents),
        }
    }

    /// The position that was asked for, if it is of Battlesnake. It brings its own rules.
    pub fn battlesnake(&self) -> Result<Option<Battlesnake>, Error> {
        let Some(path) = &self.from else { return Ok(None) };
        let read = |game: Recording| {
            let request = match (self.round, &game.turns[..]) {
                (Some(turn), turns) => &turns[game.find_turn(turn)?],
                (None, [only]) => only,
                (None, _) => {
                    return Err(Error::Invalid(
                        "is a whole game; add --round N to say at which turn to start".into(),
                    ));
                }
            };
            if let Some(map) = request.other_map() {
                return Err(Error::Invalid(format!(
                    "is on the map {map:?}, which cannot be played on here"
                )));
            }
            if game.turns.len() > 1 && self.snake.is_none() {
                let names: Vec<_> =
                    request.board.snakes.iter().map(|snake| format!("{:?}", snake.name)).collect();
                return Err(Error::Invalid(format!(
                    "is a whole game; say with --snake which of {} the agent plays",
                    names.join(", ")
                )));
            }
            let position = request.position(self.snake.as_deref())?;
            position.ending().map_or(Ok(position), |_| {
                Err(Error::Invalid("has no game left to play there".into()))
            })
        };
        match Recording::read(path)? {
            None if self.snake.is_some() => {
                Err(Error::setting("--snake", "needs a position of Battlesnake"))
            }
            game => game.map(read).transpose().map_err(|cause| Error::file(path, cause)),
        }
    }

    /// The start that was asked for, if any. A path need not be Unicode, which JSON must be.
    pub fn json(&self) -> Option<Value> {
        Some(json!({ "file": self.from.as_ref()?.to_string_lossy(), "round": self.round }))
    }

    /// The position that was asked for, or else `template` itself.
    pub fn position<P: Position>(&self, template: P) -> Result<P, Error> {
        let Some(path) = &self.from else { return Ok(template) };
        let Some(round) = self.round else { return read_board(path, &template) };
        let record = Record::read(path)?;
        let moves = moves_before(&record, round).map_err(|cause| Error::file(path, cause))?;
        let mut replay = record.replay(template)?;
        (0..moves).for_each(|_| _ = replay.advance());
        match replay.position().outcome() {
            None => Ok(replay.position().clone()),
            Some(_) => Err(Error::file(
                path,
                format!("the game is over as round {round} begins; name an earlier round"),
            )),
        }
    }
}

/// How many moves of `record` come before `round`.
pub fn moves_before(record: &Record, round: u32) -> Result<usize, Error> {
    record.scenes().position(|scene| scene.round == round).ok_or_else(|| {
        let first = record.scenes().next().map_or(1, |scene| scene.round);
        let last = record.result().rounds;
        Error::Invalid(format!("has rounds {first} to {last}, but no round {round}"))
    })
}

fn board_text(path: &Path) -> Result<String, Error> {
    if Record::read(path).is_ok() {
        return Err(Error::file(path, "is a record; add --round N to say where to start"));
    }
    read_text(path, MAX_BOARD_BYTES)
}

fn noted_rules(path: &Path) -> Result<Option<AnyRules>, Error> {
    let text = board_text(path)?;
    let checked = |rules| with_game!(rules, |_template| Ok::<_, Error>(rules));
    let rules = AnyRules::noted_on(&text).and_then(|rules| rules.map(checked).transpose());
    rules.map_err(|cause| Error::file(path, cause))
}

fn read_board<P: Position>(path: &Path, template: &P) -> Result<P, Error> {
    let text = board_text(path)?;
    // Its notes can differ from the rules only if the user has chosen those.
    let start = parse_start(&text, template.rules()).or_else(|cause| {
        let board = P::parse(&text, *template.rules()).ok().filter(|it| it.outcome().is_none());
        board.ok_or(cause).inspect(|_| {
            note(format!("warning: --game overrules the rules that {} notes", path.display()))
        })
    });
    start.map_err(|cause| {
        Error::file(path, format!("{cause} (it was read as a board of --game {})", P::KIND))
    })
}
