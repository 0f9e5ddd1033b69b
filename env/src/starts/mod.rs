//! Where training games start, other than at the beginning.

mod saved;
mod walk;

pub use saved::SavedStarts;
pub(crate) use walk::{extend_walk, random_cell};

use crate::{Position, Rng};

/// Where a training game starts.
///
/// ```
/// use snake_env::{Duel, Game, Position, RandomStarts, Rng, Starts};
///
/// let start = RandomStarts.draw(&Duel::default(), &mut Rng::new(1));
/// let game = Game::resume(start, 2);
/// assert!(!game.position().safe_moves().is_empty());
/// ```
pub trait Starts<P>: Send + Sync {
    /// As named among a model's aids, such as "random starts".
    fn name(&self) -> String;

    /// A position with no outcome, under the rules of `template`.
    fn draw(&self, template: &P, rng: &mut Rng) -> P;
}

/// Positions from any stage of a game, made up by [`Position::randomize`].
///
/// A duel gets a level (the first, six times in ten), with scores and food that add up to it, and
/// bodies laid by random walks. Half the time the heads are put within 8 moves of each other, and a
/// quarter of the food is put near a head. Solo gets a body of any length up to a nearly full
/// board. Every snake has a safe move.
#[derive(Debug, Clone, Copy, Default)]
pub struct RandomStarts;

impl<P: Position> Starts<P> for RandomStarts {
    fn name(&self) -> String {
        "random starts".into()
    }

    fn draw(&self, template: &P, rng: &mut Rng) -> P {
        let mut position = template.clone();
        position.randomize(rng);
        position
    }
}

/// Positions in which the leader is on its way round a food, made up by
/// [`Position::randomize_near_ring`]. Self-play does not come upon rings without them.
///
/// The ring is between one move and a whole lap from closing, and does not always win. In solo, or
/// if the rules leave no room for a ring, it is a random start.
#[derive(Debug, Clone, Copy, Default)]
pub struct RingStarts;

impl<P: Position> Starts<P> for RingStarts {
    fn name(&self) -> String {
        "ring starts".into()
    }

    fn draw(&self, template: &P, rng: &mut Rng) -> P {
        let mut position = template.clone();
        position.randomize_near_ring(rng);
        position
    }
}
