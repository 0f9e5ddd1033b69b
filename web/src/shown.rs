//! What differs between the games: steering, the frames that the page draws, and records.

use serde_json::{Value, json};
use snake_env::battlesnake::{BattlesnakeRecord, Player, Recording};
use snake_env::{Battlesnake, Direction, Duel, GameState, Record, Seat, Solo, TurnBased};
use snake_model::HasAgents;

use crate::frame::{Frame, steer};
use crate::wording::{self, Verdict};

/// An extension and a text.
pub type File = (&'static str, String);

/// A game that the page can play. `names` are by seat.
pub trait Shown: HasAgents {
    /// The viewer's move: straight on without a key, or for one that would reverse the snake.
    fn steer(&self, key: Option<Direction>) -> Direction;
    fn frame(&self, last_move: Option<Direction>, names: &[String]) -> Value;
    fn record(seed: u64, positions: &[Self], moves: &[Direction], names: &[String]) -> File;
}

/// A trait of this crate, because `TurnBased` could one day include Battlesnake.
pub trait InTurns: HasAgents + TurnBased {}
impl InTurns for Duel {}
impl InTurns for Solo {}

impl<P: InTurns> Shown for P {
    fn steer(&self, key: Option<Direction>) -> Direction {
        steer(self, key)
    }

    fn frame(&self, last_move: Option<Direction>, names: &[String]) -> Value {
        let frame = Frame::new(self, last_move, None);
        let ringed = Seat::BOTH.into_iter().flat_map(|seat| self.ringed_food(seat));
        let rings: Vec<_> =
            ringed.map(|food| json!({ "food": [food.row(), food.column()] })).collect();
        json!({
            "scene": frame.scene,
            "movers": [self.mover().index()],
            "rings": rings,
            "crash": frame.crash(),
            "progress": wording::progress(&frame.scene),
            "verdict": self.outcome().map(|_| Verdict::new(&frame, &pair(names), None, None)),
            "winner": self.outcome().and_then(|outcome| outcome.winner).map(Seat::index),
        })
    }

    fn record(seed: u64, positions: &[Self], moves: &[Direction], names: &[String]) -> File {
        let record = Record::of_game(&positions[0], seed, moves, None);
        ("snake", record.with_players(pair(names)).to_string())
    }
}

fn pair(names: &[String]) -> [String; 2] {
    [0, 1].map(|seat| names.get(seat).cloned().unwrap_or_default())
}

impl Shown for Battlesnake {
    fn steer(&self, key: Option<Direction>) -> Direction {
        let own = self.snake(self.viewer());
        let is_reverse = |way: &Direction| own.head != own.tail && *way == own.heading.opposite();
        key.map(Direction::sideways).filter(|way| !is_reverse(way)).unwrap_or(own.heading)
    }

    fn frame(&self, _: Option<Direction>, names: &[String]) -> Value {
        let mut frame =
            frames(&Recording::of_positions(std::slice::from_ref(self), names)).remove(0);
        let mut snakes = self.seats().iter().map(|&seat| self.snake(seat));
        let crashed = snakes.find(|snake| snake.out.is_some_and(|(turn, _)| turn == self.turn()));
        frame["crash"] = json!(crashed.map(|snake| snake.head));
        frame
    }

    fn record(seed: u64, positions: &[Self], moves: &[Direction], names: &[String]) -> File {
        // Our own record holds only whole games.
        if positions.iter().all(|position| position.ending().is_none()) {
            return ("jsonl", Recording::of_positions(positions, names).to_jsonl());
        }
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        ("snake", BattlesnakeRecord::new(&positions[0], false, seed, moves, &names).to_string())
    }
}

/// The frame of each turn.
pub fn frames(game: &Recording) -> Vec<Value> {
    let names = wording::snake_names(game);
    let exits = wording::exits(game, &names);
    let frame = |at: usize| {
        let (scene, is_end) = (game.scene(at), game.is_finished && at + 1 == game.turns.len());
        let snake = |(seat, player): (usize, &Player)| {
            let own = game.turns[at].board.snakes.iter().find(|snake| snake.id == player.id);
            let exit = exits.iter().find(|exit| (exit.0, exit.1) == (at, seat));
            json!({
                "health": own.map(|snake| snake.health),
                "out": player.out,
                "exit": exit.map(|(.., sentence)| sentence),
                "played": game.move_of(seat, at).map(Direction::index),
            })
        };
        let is_living = |seat: &usize| !scene.snakes[*seat].cells.is_empty();
        json!({
            "scene": scene,
            "movers": (0..names.len()).filter(is_living).collect::<Vec<_>>(),
            "snakes": game.players.iter().enumerate().map(snake).collect::<Vec<_>>(),
            "progress": wording::progress(&scene),
            "verdict": is_end.then(|| Verdict::of_battlesnake(game, &names)),
            "winner": game.winner.filter(|_| is_end),
        })
    };
    (0..game.turns.len()).map(frame).collect()
}
