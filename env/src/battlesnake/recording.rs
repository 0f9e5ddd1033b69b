//! A game as the request of each turn, which is how the official command line keeps it.

use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::Request;
use super::{Battlesnake, BattlesnakeRecord, Elimination};
use crate::input::read_text;
use crate::{AnySeat, Direction, Error, GameState, Scene};

const MAX_BYTES: u64 = 256 << 20;

/// A game of any mode, to be watched. It is read from the official `.jsonl`, from a
/// [`BattlesnakeRecord`] or from one saved request.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recording {
    /// The request of each turn; never empty.
    pub turns: Vec<Request>,
    /// The snakes of its first turn.
    pub players: Vec<Player>,
    /// The place in `players` of the last snake left.
    pub winner: Option<usize>,
    /// Whether it was played to its end.
    pub is_finished: bool,
}

/// One snake of a [`Recording`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Player {
    /// Its id in the requests.
    pub id: String,
    /// Its name, as its author wrote it.
    pub name: String,
    /// The first turn that it is missing from.
    pub out: Option<u32>,
    /// Why, which an official file does not tell.
    pub cause: Option<Elimination>,
}

/// The last line of an official file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    winner_id: String,
    winner_name: String,
    is_draw: bool,
}

impl Recording {
    /// Reads a file, unless it holds no JSON and so is of another game.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        let text = read_text(path, MAX_BYTES);
        let is_named = path
            .extension()
            .is_some_and(|end| end.to_ascii_lowercase().as_encoded_bytes().starts_with(b"json"));
        if !is_named && !text.as_ref().is_ok_and(|text| text.trim_start().starts_with('{')) {
            return Ok(None);
        }
        text?.parse().map(Some).map_err(|cause| Error::file(path, cause))
    }

    /// The game that has gone through `positions` so far, with a name for each seat.
    ///
    /// # Panics
    ///
    /// If there is no position.
    pub fn of_positions(positions: &[Battlesnake], names: &[String]) -> Self {
        let end = positions.last().expect("a game has a position");
        let request = |board: &Battlesnake| {
            board.request(board.living().next().unwrap_or(board.viewer), names)
        };
        let player = |&snake| Player {
            id: end.id_of(snake),
            name: names.get(AnySeat::number(snake)).cloned().unwrap_or_default(),
            out: end.snakes[snake].out.map(|(turn, _)| turn),
            cause: end.snakes[snake].out.map(|(_, cause)| cause),
        };
        Self {
            turns: positions.iter().map(request).collect(),
            players: end.seats().iter().map(player).collect(),
            winner: end.ending().and_then(|outcome| outcome.winner).map(AnySeat::number),
            is_finished: end.ending().is_some(),
        }
    }

    /// The text of an official file.
    pub fn to_jsonl(&self) -> String {
        let winner = self.winner.map(|winner| &self.players[winner]);
        let verdict = Verdict {
            winner_id: winner.map(|player| player.id.clone()).unwrap_or_default(),
            winner_name: winner.map(|player| player.name.clone()).unwrap_or_default(),
            is_draw: winner.is_none(),
        };
        let lines = [line(&self.turns[0].game)].into_iter().chain(self.turns.iter().map(line));
        lines.chain(self.is_finished.then(|| line(&verdict))).collect()
    }

    /// The place in `turns` of the turn of this number.
    pub fn find_turn(&self, turn: u32) -> Result<usize, Error> {
        self.turns.iter().position(|request| request.turn == turn).ok_or_else(|| {
            let (first, last) = (self.turns[0].turn, self.last().turn);
            Error::Invalid(format!("has turns {first} to {last}, but no turn {turn}"))
        })
    }

    /// The request of its last turn.
    pub fn last(&self) -> &Request {
        &self.turns[self.turns.len() - 1]
    }

    /// The picture of the turn at this place, with a snake for each player.
    pub fn scene(&self, at: usize) -> Scene {
        self.turns[at].scene(self.players.iter().map(|player| &player.id))
    }

    /// The move that a player made from the turn at this place, if it survived that.
    pub fn move_of(&self, player: usize, at: usize) -> Option<Direction> {
        let head = |at: usize| {
            let snakes = &self.turns.get(at)?.board.snakes;
            Some(snakes.iter().find(|snake| snake.id == self.players[player].id)?.body[0])
        };
        self.turns[at].way(head(at)?, head(at + 1)?)
    }

    fn of(turns: Vec<Request>, verdict: Option<Verdict>) -> Result<Self, Error> {
        let first =
            turns.first().ok_or_else(|| Error::Invalid("holds no turn of Battlesnake".into()))?;
        let player = |snake: &super::api::Snake| {
            let is_missing =
                |turn: &&Request| turn.board.snakes.iter().all(|one| one.id != snake.id);
            let out = turns.iter().find(is_missing).map(|turn| turn.turn);
            Player { id: snake.id.clone(), name: snake.name.clone(), out, cause: None }
        };
        let players: Vec<_> = first.board.snakes.iter().map(player).collect();
        let winner = verdict
            .as_ref()
            .and_then(|verdict| players.iter().position(|one| one.id == verdict.winner_id));
        Ok(Self { turns, players, winner, is_finished: verdict.is_some() })
    }
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data") + "\n"
}

impl FromStr for Recording {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // A record or a request may be spread over many lines.
        let is_spread = text.trim_start().lines().next().is_some_and(|line| line.trim() == "{");
        if is_spread || serde_json::from_str::<Value>(text).is_ok() {
            return match text.contains("\"battlesnake_record\"") {
                true => text.parse::<BattlesnakeRecord>()?.recording(),
                false => Self::of(vec![text.parse()?], None),
            };
        }
        let (mut turns, mut verdict) = (Vec::<Request>::new(), None);
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let at_line = |problem: &dyn std::fmt::Display| Error::line(index + 1, problem);
            if verdict.is_some() {
                return Err(at_line(&"follows the game's result; keep one game in a file"));
            }
            match (line.parse::<Request>(), serde_json::from_str(line)) {
                (Ok(turn), _) => {
                    let size = |turn: &Request| (turn.board.width, turn.board.height);
                    if turns
                        .last()
                        .is_some_and(|last| last.turn >= turn.turn || size(last) != size(&turn))
                    {
                        return Err(at_line(&"does not follow the turn before it"));
                    }
                    turns.push(turn);
                }
                (_, Ok(result)) => verdict = Some(result),
                _ if turns.is_empty()
                    && serde_json::from_str::<Value>(line)
                        .is_ok_and(|it| it.get("ruleset").is_some()) => {}
                (Err(problem), _) => return Err(at_line(&problem)),
            }
        }
        Self::of(turns, verdict)
    }
}
