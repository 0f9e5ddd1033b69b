//! A game of Battlesnake from a visitor's file.

use serde_json::{Value, json};
use snake_env::battlesnake::Recording;
use snake_env::input::decode_text;
use snake_env::{Battlesnake, Error};

use crate::players::Models;
use crate::shown::frames;
use crate::thoughts::Thinkers;
use crate::wording::snake_names;

pub struct Opened {
    game: Recording,
    thinkers: Thinkers<Battlesnake>,
}

impl Opened {
    pub fn read(file: &[u8]) -> Result<Self, Error> {
        let text = decode_text(file)?;
        if !text.trim_start().starts_with('{') {
            let problem = "holds no game of Battlesnake, the only kind that this page opens";
            return Err(Error::Invalid(problem.into()));
        }
        let game: Recording = text.parse()?;
        if game.players.is_empty() {
            return Err(Error::Invalid("has no snake in its first turn".into()));
        }
        Ok(Self { game, thinkers: Thinkers::new() })
    }

    pub fn contents(&self) -> Value {
        json!({ "names": snake_names(&self.game), "frames": frames(&self.game) })
    }

    pub fn think(
        &mut self,
        at: usize,
        seat: usize,
        model: &str,
        from: &Models,
    ) -> Result<Value, Error> {
        let (turn, id) = (&self.game.turns[at], &self.game.players[seat].id);
        match turn.board.snakes.iter().any(|snake| snake.id == *id) {
            true => self.thinkers.think(&turn.position(Some(id))?, model, from),
            false => Ok(Value::Null),
        }
    }
}
