//! The rings that were closed in a game.

use std::fmt;

use serde::Serialize;
use snake_env::{GameKind, Position, Replay, Seat};

use super::wording::subject;

/// A loop that opens again sooner than this was closed in passing.
const MIN_RING_ROUNDS: u32 = 8;

/// A stretch of a game in which a snake kept a food inside a closed loop.
#[derive(Serialize)]
pub struct Ring {
    pub seat: Seat,
    /// Its row and column.
    pub food: [usize; 2],
    pub first_round: u32,
    pub last_round: u32,
    /// The moves that had been made when it closed, and when it was last seen closed.
    pub moves: [usize; 2],
    pub is_held_to_the_end: bool,
}

impl Ring {
    /// The rings of the game that `replay` is at the start of, in the order in which they closed.
    pub fn all_in<P: Position>(mut replay: Replay<'_, P>) -> Vec<Self> {
        let (mut rings, mut closed) = (Vec::new(), Vec::<Self>::new());
        for at in 0.. {
            let position = replay.position();
            for seat in Seat::BOTH {
                for cell in position.ringed_food(seat) {
                    let (food, round) = ([cell.row(), cell.column()], position.round());
                    match closed.iter_mut().find(|old| (old.seat, old.food) == (seat, food)) {
                        Some(old) => (old.last_round, old.moves[1]) = (round, at),
                        None => closed.push(Self {
                            seat,
                            food,
                            first_round: round,
                            last_round: round,
                            moves: [at; 2],
                            is_held_to_the_end: false,
                        }),
                    }
                }
            }
            let opened = closed.extract_if(.., |ring| ring.moves[1] < at);
            rings.extend(
                opened.filter(|ring| ring.last_round - ring.first_round >= MIN_RING_ROUNDS),
            );
            if replay.advance().is_none() {
                break;
            }
        }
        rings.extend(closed.into_iter().map(|ring| Self { is_held_to_the_end: true, ..ring }));
        rings.sort_by_key(|ring| ring.moves[0]);
        rings
    }

    pub fn is_closed_at(&self, moves: usize) -> bool {
        (self.moves[0]..=self.moves[1]).contains(&moves)
    }
}

impl fmt::Display for Ring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { food: [row, column], first_round, .. } = self;
        let who = subject(GameKind::Duel, self.seat);
        write!(f, "{who} ringed the food at ({row}, {column}) from round {first_round} to ")?;
        match self.is_held_to_the_end {
            true => write!(f, "the end."),
            false => write!(f, "round {}.", self.last_round),
        }
    }
}
