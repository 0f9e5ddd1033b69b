//! The moments that explain a game: where a model's value fell most.

use std::fmt;

use serde::Serialize;
use snake_env::{Ending, GameKind, Scene, Seat};

use super::timeline::Timeline;
use super::wording::subject;

const DROPS_PER_SEAT: usize = 3;
/// Drops that are fewer rounds apart than this are one event.
const DROP_SPACING: u32 = 5;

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
        let size = before - after;
        write!(
            f,
            "Round {round}: {who}'s value fell by {size:.2}, from {before:+.2} to {after:+.2}."
        )
    }
}
