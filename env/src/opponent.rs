//! The other seats, when a game is played as one learner against an opponent.

use crate::{Direction, Rng};

/// A move that an [`Opponent`] is asked for.
#[derive(Debug)]
#[non_exhaustive]
pub struct Turn<'a, P> {
    /// Which of the games in progress this is, as given to [`Opponent::start`]. Where seats move at
    /// once, each has a table of its own.
    pub table: usize,
    /// The position, with the opponent to move.
    pub position: &'a P,
    /// The opponent's random stream for this game.
    pub rng: &'a mut Rng,
    /// Where the move goes. Leaving it `None` forfeits.
    pub answer: &'a mut Option<Direction>,
}

/// Plays the other seat of several games at once. It may be a mix of numbered members.
///
/// Any `FnMut(&Duel, &mut Rng) -> Direction` is one, and `snake_agents::Lineup` makes one of agents.
pub trait Opponent<P>: Send {
    /// Answers each of `turns`.
    fn reply<'a>(&mut self, turns: impl Iterator<Item = Turn<'a, P>>)
    where
        P: 'a;

    /// Draws the member that plays a new game.
    fn draw_member(&self, _rng: &mut Rng) -> usize {
        0
    }

    /// Whether `member` stands for the caller, who then plays every seat of its games.
    fn is_caller(&self, _member: usize) -> bool {
        false
    }

    /// Tells it that `member` now plays a new game at `table`.
    fn start(&mut self, _table: usize, _member: usize) {}

    /// Whether `member` can take over a game in progress, as when a checkpoint is restored.
    fn can_resume(&self, _member: usize) -> bool {
        true
    }
}

impl<P, F: FnMut(&P, &mut Rng) -> Direction + Send> Opponent<P> for F {
    fn reply<'a>(&mut self, turns: impl Iterator<Item = Turn<'a, P>>)
    where
        P: 'a,
    {
        for turn in turns {
            *turn.answer = Some(self(turn.position, turn.rng));
        }
    }
}

/// The opponent type of an environment in which the caller plays every seat.
#[derive(Debug, Clone, Copy)]
pub enum NoOpponent {}

impl<P> Opponent<P> for NoOpponent {
    fn reply<'a>(&mut self, _: impl Iterator<Item = Turn<'a, P>>)
    where
        P: 'a,
    {
        match *self {}
    }
}
