//! The training games: what a learner sees of them, and what goes on behind that.

mod collector;
mod parts;
mod rewinds;
mod stored;
mod teacher;
mod totals;

use snake_env::{Direction, Moves, Rng};

pub(crate) use collector::Collector;
pub(crate) use parts::Environment;
pub use parts::{Reward, Transition};
pub(crate) use stored::CollectorState;
pub(crate) use teacher::TEACHER_FORFEITS;
pub(crate) use totals::{EpisodeTotals, Metrics, Tally, ending_columns};

use crate::{Error, Observed};

/// One shard's games, as a learner sees them. They restart by themselves, and every mask and action
/// is turned as its observation is.
///
/// Each seat that learns has a *stream* of its own steps, episode after episode. A *step* is a move
/// and all that follows until that seat's next turn. With one such seat in each game, a stream has
/// its game's number, and every call of [`Games::step`] completes a step of each.
///
/// Only the trainer makes these, so methods may be added.
pub trait Games: Send {
    /// The streams that must move now. The other lists are in this order.
    fn streams(&self) -> &[usize];

    /// What each of them sees.
    fn observations(&self) -> Vec<Observed<'_>>;

    /// Makes their moves, and returns the steps that are complete now, of any stream. Where a game
    /// is cut, the last move of a seat that is not to move is never completed.
    fn step(&mut self, actions: &[Direction]) -> Result<Vec<StreamStep>, Error>;

    /// The compact observation and the mask on which `stream` was just truncated, for a learner to
    /// bootstrap from.
    fn final_observation(&self, stream: usize) -> (Vec<u8>, Moves);

    /// The teacher's move for each, or `None` where it has nothing to teach.
    fn teachers_moves(&mut self) -> Result<Vec<Option<Direction>>, Error>;

    /// The shard's random stream, which checkpoints keep. A learner draws from no other.
    fn rng(&mut self) -> &mut Rng;

    /// The streams whose games could not be resumed from a checkpoint, and were cut short.
    fn interrupted(&self) -> &[usize];

    /// How many moves have been made since the last call.
    #[doc(hidden)]
    fn take_moves(&mut self) -> u64;

    /// How many streams must move now.
    fn count(&self) -> usize {
        self.streams().len()
    }
}

/// What the latest move of a stream has brought.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct StreamStep {
    /// Whose move it was.
    pub stream: usize,
    /// All that its seat was paid since.
    pub reward: f32,
    /// The seat is out, or the game is over.
    pub terminated: bool,
    /// The game was cut short.
    pub truncated: bool,
}

impl StreamStep {
    /// Whether the stream's next observation begins another episode.
    pub fn is_last(&self) -> bool {
        self.terminated || self.truncated
    }
}
