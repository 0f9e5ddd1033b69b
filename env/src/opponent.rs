//! The other seats, when a game is played as one learner against an opponent.

use crate::{Agent, Direction, Lineup, Rng};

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
/// Any `FnMut(&Duel, &mut Rng) -> Direction` is one, and [`Lineup`] makes one of agents.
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

    /// Whether any member does.
    fn has_caller(&self) -> bool {
        false
    }

    /// Where seats move at once, tells it that the game at `table` has ended in `end`.
    fn end(&mut self, _table: usize, _end: &P) {}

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

/// What an environment can be played against: an [`Agent`], a boxed one, or an [`Opponent`].
///
/// `Kind` keeps those three apart for the compiler, which infers it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no opponent",
    note = "give an `Agent` such as `Heuristic::default()`, a `Box<dyn Agent<_>>`, or a closure `|duel: &Duel, rng: &mut Rng|`"
)]
pub trait IntoOpponent<P, Kind> {
    /// What plays.
    type Opponent: Opponent<P>;

    /// Makes that of it.
    fn into_opponent(self) -> Self::Opponent;
}

pub enum AsItIs {}
pub enum AsAgent {}
pub enum AsBoxedAgent {}

impl<P, O: Opponent<P>> IntoOpponent<P, AsItIs> for O {
    type Opponent = O;

    fn into_opponent(self) -> O {
        self
    }
}

impl<P: 'static, A: Agent<P> + 'static> IntoOpponent<P, AsAgent> for A {
    type Opponent = Lineup<P>;

    fn into_opponent(self) -> Lineup<P> {
        Lineup::of(Box::new(self))
    }
}

impl<P: 'static> IntoOpponent<P, AsBoxedAgent> for Box<dyn Agent<P>> {
    type Opponent = Lineup<P>;

    fn into_opponent(self) -> Lineup<P> {
        Lineup::of(self)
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
