//! The moments that explain a game: its rings, and where a model's value fell most.

use std::fmt;

use serde::Serialize;
use snake_env::{Cell, Ending, GameKind, Position, Replay, Scene, Seat};

use super::timeline::Timeline;
use super::wording::subject;

/// A loop that opens again sooner than this was closed in passing.
const MIN_RING_ROUNDS: u32 = 8;
const DROPS_PER_SEAT: usize = 3;
/// Drops that are fewer rounds apart than this are one event.
const DROP_SPACING: u32 = 5;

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
                    let new = Self::new(seat, cell, position.round(), at);
                    match closed.iter_mut().find(|old| (old.seat, old.food) == (seat, new.food)) {
                        Some(old) => (old.last_round, old.moves[1]) = (new.last_round, at),
                        None => closed.push(new),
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

    fn new(seat: Seat, food: Cell, round: u32, at: usize) -> Self {
        Self {
            seat,
            food: [food.row(), food.column()],
            first_round: round,
            last_round: round,
            moves: [at; 2],
            is_held_to_the_end: false,
        }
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

/// A fall in a model's value of the position, from one move of a snake to its next.
#[derive(Serialize)]
pub struct ValueDrop {
    #[serde(skip)]
    game: GameKind,
    pub seat: Seat,
    /// The round of the first of the two moves.
    pub round: u32,
    /// The moves that had been made before that one.
    pub moves: usize,
    pub before: f32,
    pub after: f32,
}

impl ValueDrop {
    /// The sharpest few of each seat, in the game's order. There are none without a model.
    pub fn sharpest_in(timeline: &Timeline) -> Vec<Self> {
        let (mut latest, mut drops) = ([None; 2], Vec::new());
        for at in (0..=undecided_until(timeline)).take_while(|_| timeline.model.is_some()) {
            let frame = timeline.frame(at);
            let Scene { game, mover: seat, round, .. } = frame.scene;
            let Some(after) = frame.value else { continue };
            if let Some((moves, round, before)) = latest[seat.index()].replace((at, round, after))
                && after < before
            {
                drops.push(Self { game, seat, round, moves, before, after });
            }
        }
        drops.sort_by(|a, b| (b.before - b.after).total_cmp(&(a.before - a.after)));
        let mut sharpest = Vec::<Self>::new();
        for drop in drops {
            let mut own = sharpest.iter().filter(|other| other.seat == drop.seat);
            if own.clone().count() < DROPS_PER_SEAT
                && own.all(|other| other.round.abs_diff(drop.round) >= DROP_SPACING)
            {
                sharpest.push(drop);
            }
        }
        sharpest.sort_by_key(|drop| drop.moves);
        sharpest
    }
}

/// The last frame whose value matters. Once the ring that wins is closed and each snake has moved
/// again, values only wobble until the idle counter runs out.
fn undecided_until(timeline: &Timeline) -> usize {
    let result = timeline.record.result();
    let winner = result.winner.filter(|_| result.ending == Some(Ending::Timeout));
    let winning =
        timeline.rings.iter().find(|ring| ring.is_held_to_the_end && Some(ring.seat) == winner);
    winning.map_or(timeline.last, |ring| timeline.last.min(ring.moves[0] + 2))
}

impl fmt::Display for ValueDrop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { round, before, after, .. } = self;
        let who = subject(self.game, self.seat);
        write!(f, "Round {round}: {who}'s value fell from {before:+.2} to {after:+.2}.")
    }
}
