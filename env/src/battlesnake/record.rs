//! Our record of a game: its start, its seed and its moves, from which the rules tell the rest.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::api::Request;
use super::{Battlesnake, BattlesnakeRules, MAX_SNAKES, Recording};
use crate::{Answers, Direction, Error, Game, GameState};

const VERSION: u32 = 1;
/// The moves by action number.
const LETTERS: [char; 4] = ['d', 'r', 'l', 'u'];

/// A game of Battlesnake in about a byte a move. Its text is one JSON object.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BattlesnakeRecord {
    /// The version of this format.
    battlesnake_record: u32,
    rules: BattlesnakeRules,
    names: Vec<String>,
    /// Text, since other programs round so large a number.
    seed: String,
    /// Unless the game had a usual start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    start: Option<Request>,
    /// A letter for each living snake in each turn.
    moves: String,
    /// By seat, how a server answered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    answers: Vec<Option<Answers>>,
}

impl BattlesnakeRecord {
    /// The game that `moves` make from `seed`. If it `is_resumed`, it goes on from `template`.
    pub fn new(
        template: &Battlesnake,
        is_resumed: bool,
        seed: u64,
        moves: &[Direction],
        names: &[&str],
    ) -> Self {
        // One agent may play several snakes.
        let told_apart = |(seat, name): (usize, &&str)| match names
            .iter()
            .filter(|other| *other == name)
            .count()
        {
            1 => name.to_string(),
            _ => format!("{name} {}", seat + 1),
        };
        let names: Vec<_> = names.iter().enumerate().map(told_apart).collect();
        Self {
            battlesnake_record: VERSION,
            rules: template.rules,
            seed: format!("{seed:#018x}"),
            start: is_resumed.then(|| template.request(template.seats()[0], &names)),
            moves: moves.iter().map(|way| LETTERS[way.sideways().index()]).collect(),
            answers: Vec::new(),
            names,
        }
    }

    /// Notes how the servers among its players answered.
    #[must_use]
    pub fn with_answers(self, answers: &[Option<Answers>]) -> Self {
        let answers = if answers.iter().all(Option::is_none) { Vec::new() } else { answers.into() };
        Self { answers, ..self }
    }

    /// How the player of a seat answered, if it was a server.
    pub fn answers(&self, seat: usize) -> Option<&Answers> {
        self.answers.get(seat)?.as_ref()
    }

    /// Plays it again, shows `visit` each position, and returns the last.
    pub fn replay(&self, mut visit: impl FnMut(&Battlesnake)) -> Result<Battlesnake, Error> {
        let seed = crate::input::parse_count(&self.seed)
            .ok_or_else(|| Error::setting("seed", "is no number"))?;
        let mut game = match &self.start {
            Some(start) => Game::resume(start.position(None)?, seed),
            None => Game::start(Battlesnake::new(self.rules)?, seed),
        };
        let mut letters = self.moves.chars();
        let damaged =
            |problem| Error::setting("moves", format!("{problem}, so the record is damaged"));
        visit(game.position());
        while game.position().ending().is_none() {
            let mut moves = [None; MAX_SNAKES];
            for snake in game.position().living() {
                let letter = letters.next().ok_or_else(|| damaged("stop before the game's end"))?;
                let action = LETTERS.iter().position(|&known| known == letter);
                moves[snake] = Some(
                    Direction::ALL
                        [action.ok_or_else(|| damaged("have a letter that is no move"))?],
                );
            }
            game.apply(moves);
            visit(game.position());
        }
        letters.next().map_or_else(
            || Ok(game.position().clone()),
            |_| Err(damaged("go on after the game's end")),
        )
    }

    /// Every turn, as the official command line would keep it.
    pub fn recording(&self) -> Result<Recording, Error> {
        let mut positions = Vec::new();
        self.replay(|board| positions.push(board.clone()))?;
        let mut game = Recording::of_positions(&positions, &self.names);
        game.turns.iter_mut().for_each(|turn| turn.game.id = format!("game-{}", self.seed));
        Ok(game)
    }
}

impl FromStr for BattlesnakeRecord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            battlesnake_record: u32,
        }
        let damaged = |cause| Error::Invalid(format!("is no record of Battlesnake: {cause}"));
        match serde_json::from_str::<Versioned>(text).map_err(damaged)?.battlesnake_record {
            VERSION => serde_json::from_str(text).map_err(damaged),
            other => Err(Error::Invalid(format!(
                "is a record of version {other}, which needs a newer snake-arena"
            ))),
        }
    }
}

impl fmt::Display for BattlesnakeRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
