//! The training games: what a learner sees of them, and what goes on behind that.

mod collector;
mod environment;
mod reward;
mod rewinds;
mod teacher;
mod totals;

use snake_env::{Direction, Moves, Rng, Step};

pub(crate) use collector::{Collector, CollectorState, CollectorStateV1};
pub(crate) use environment::{Environment, WeightedStarts};
pub use reward::{Reward, Transition};
pub(crate) use teacher::TEACHER_FORFEITS;
pub(crate) use totals::{EpisodeTotals, Metrics, Tally, ending_columns};

use crate::{Error, Observed};

/// One shard's games, as a learner sees them. They restart by themselves, and every mask and action
/// is turned as its observation is.
///
/// Where both seats learn, a step is one move of the seat `info.seat`, and the next observation is
/// from the side of `info.next_seat`. The other seat loses what the mover gains. [`crate::Rollout`]
/// takes care of that.
///
/// Only the trainer makes these, so methods may be added.
pub trait Games: Send {
    /// How many games there are.
    fn count(&self) -> usize;

    /// The compact observations of all games, one after another.
    fn compact(&self) -> &[u8];

    /// Each game's mask.
    fn masks(&self) -> &[Moves];

    /// Makes one move in every game. An observation that follows a last step is the next game's first.
    fn step(&mut self, actions: &[Direction]) -> Result<Vec<Step>, Error>;

    /// The compact observation and the mask on which `game` last ended. A learner bootstraps from
    /// it after a truncation.
    fn final_observation(&self, game: usize) -> (Vec<u8>, Moves);

    /// The teacher's move in each game, or `None` where it has nothing to teach.
    fn teachers_moves(&mut self) -> Result<Vec<Option<Direction>>, Error>;

    /// The shard's random stream, which checkpoints keep. A learner draws from no other.
    fn rng(&mut self) -> &mut Rng;

    /// The games that could not be resumed from a checkpoint, and were cut short as by a truncation.
    fn interrupted(&self) -> &[usize];

    /// How many moves have been made since the last call.
    #[doc(hidden)]
    fn take_moves(&mut self) -> u64;

    /// Each game's observation with its mask.
    fn observations(&self) -> Vec<Observed<'_>> {
        let compact = self.compact().chunks_exact(self.compact().len() / self.count());
        compact.zip(self.masks()).map(|(compact, &mask)| Observed { compact, mask }).collect()
    }
}
