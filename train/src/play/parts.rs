//! What the games of every shard are made of.

use std::sync::Arc;

use snake_agents::{Agent, Lineup};
use snake_env::{Direction, Encoder, GameState, Outcome, Rewards, by_seat};

use crate::config::StartPlan;

pub(crate) struct Environment<P: GameState> {
    pub(crate) starts: StartPlan<P>,
    pub(crate) encoder: Arc<dyn Encoder<P>>,
    /// A user's own, in place of `env.rewards`.
    pub(crate) reward: Option<Arc<dyn Reward<P>>>,
    pub(crate) teacher: Option<Box<dyn Agent<P>>>,
    pub(crate) opponent: Option<Lineup<P>>,
    /// How many members the opponent has; 1 in solo.
    pub(crate) members: usize,
}

/// Pays the learner for each step. [`Rewards`], the `env.rewards` settings, is the built-in one.
///
/// ```
/// use snake_env::{Position, Rewards, Solo};
/// use snake_train::{Reward, Transition};
///
/// /// The usual rewards, and a little for each safe move that is left.
/// struct Roomy;
///
/// impl Reward<Solo> for Roomy {
///     fn name(&self) -> String {
///         "roomy-v1".into()
///     }
///
///     fn reward(&self, step: &Transition<'_, Solo>) -> f32 {
///         Rewards::default().reward(step) + 0.001 * step.after.safe_moves().len() as f32
///     }
/// }
/// ```
pub trait Reward<P: GameState>: Send + Sync {
    /// What models record it as.
    fn name(&self) -> String;

    /// The reward for one step.
    fn reward(&self, step: &Transition<'_, P>) -> f32;
}

/// One step of a seat that learns: its move, and the others' moves until its next turn.
#[derive(Debug)]
#[non_exhaustive]
pub struct Transition<'a, P: GameState> {
    /// The position in which the learner moved.
    pub before: &'a P,
    /// The position at its next turn, or at the end.
    pub after: &'a P,
    /// The learner's seat.
    pub seat: P::Seat,
    /// Its move, in the board's own directions.
    pub direction: Direction,
    /// How the game ended, if it did. Unlike `after`, this knows of early endings.
    pub outcome: Option<Outcome<P::Seat>>,
}

impl<P: GameState> Transition<'_, P> {
    /// How much food `seat` ate in this step.
    pub fn food_eaten(&self, seat: P::Seat) -> u32 {
        self.after.food_eaten(seat) - self.before.food_eaten(seat)
    }
}

impl<P: GameState> Reward<P> for Rewards {
    fn name(&self) -> String {
        "env.rewards".into()
    }

    fn reward(&self, step: &Transition<'_, P>) -> f32 {
        let moves = by_seat(step.before, |seat| (seat == step.seat).then_some(step.direction));
        self.before(step.before, moves).settle(step.after, step.outcome)[step.seat]
    }
}

#[cfg(test)]
mod tests {
    use snake_agents::{Greedy, Lineup};
    use snake_env::{Duel, Env, EnvSettings, Rng, Seat};

    use super::*;

    #[test]
    fn the_built_in_reward_pays_what_an_environment_pays() {
        let mut settings = EnvSettings::default();
        (settings.seat, settings.rewards.step, settings.rewards.wrong_way) =
            (Some(Seat::White), 0.01, -0.2);
        let mut env =
            Env::against(Duel::default(), settings, Lineup::of(Box::new(Greedy))).unwrap();
        let mut rng = Rng::new(1);
        for _ in 0..2000 {
            let (before, direction) = (env.position().clone(), env.mask().pick(&mut rng));
            let (_, step) = env.step(direction);
            let (after, outcome) = (env.position(), step.info.outcome);
            let paid = settings.rewards.reward(&Transition {
                before: &before,
                after,
                seat: Seat::White,
                direction,
                outcome,
            });
            assert!((paid - step.reward).abs() < 1e-6);
            if step.is_last() {
                env.reset(rng.next_seed());
            }
        }
    }
}
