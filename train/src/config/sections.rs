//! The tables of a config that belong to the trainer. `docs/settings.md` describes them for users.

use serde::{Deserialize, Serialize};
use snake_env::Error;
use snake_env::input::check_range;

/// The most steps that any setting can name.
pub(super) const MAX_STEPS: u64 = 1_000_000_000_000_000;

/// One member of the mix of opponents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct OpponentEntry {
    /// Any agent, named as on the command line.
    pub agent: String,
    /// How often it is drawn, relative to the others.
    #[serde(default = "one")]
    pub weight: f64,
}

fn one() -> f64 {
    1.0
}

/// Opponents made from the learner itself, and how the mix follows the results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct League {
    /// The weight of the learner as it was at the last row of the log.
    pub self_play: f64,
    /// The weight of all past snapshots together.
    pub past: f64,
    /// How many past snapshots are kept.
    pub snapshots: usize,
    /// Steps between snapshots.
    pub snapshot_every: u64,
    /// Each weight is multiplied by that opponent's recent score to this power; 0 keeps the mix fixed.
    pub focus: f64,
}

impl Default for League {
    fn default() -> Self {
        Self { self_play: 0.0, past: 0.0, snapshots: 3, snapshot_every: 10_000_000, focus: 0.0 }
    }
}

impl League {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("self_play", self.self_play, 0.0..=1e6)?;
        check_range("past", self.past, 0.0..=1e6)?;
        check_range("snapshots", self.snapshots, 1..=32)?;
        check_range("snapshot_every", self.snapshot_every, 1..=MAX_STEPS)?;
        check_range("focus", self.focus, 0.0..=10.0)
    }
}

/// Adam, with a learning rate that falls in a straight line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Optimizer {
    /// The learning rate at the start.
    pub learning_rate: f64,
    /// The share of it that is left after `decay_steps`.
    pub decay_to: f64,
    /// The step at which it stops falling.
    pub decay_steps: u64,
    /// Longer gradients are scaled down to this length.
    pub max_gradient_norm: f64,
}

impl Default for Optimizer {
    fn default() -> Self {
        Self {
            learning_rate: 1e-3,
            decay_to: 0.02,
            decay_steps: 10_000_000,
            max_gradient_norm: 1.0,
        }
    }
}

impl Optimizer {
    pub(crate) fn learning_rate_at(&self, step: u64) -> f64 {
        self.learning_rate * interpolate(1.0, self.decay_to, step, self.decay_steps)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("learning_rate", self.learning_rate, 0.0..=1.0)?;
        check_range("decay_to", self.decay_to, 0.0..=1.0)?;
        check_range("decay_steps", self.decay_steps, 1..=MAX_STEPS)?;
        check_range("max_gradient_norm", self.max_gradient_norm, 0.001..=1e6)
    }
}

/// The chance of a random safe move, which changes in a straight line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Exploration {
    /// The chance at the start.
    pub start: f64,
    /// The chance from `steps` on.
    pub end: f64,
    /// The step at which it stops changing.
    pub steps: u64,
}

impl Default for Exploration {
    fn default() -> Self {
        Self { start: 0.5, end: 0.01, steps: 2_000_000 }
    }
}

impl Exploration {
    pub(crate) fn epsilon_at(&self, step: u64) -> f64 {
        interpolate(self.start, self.end, step, self.steps)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("start", self.start, 0.0..=1.0)?;
        check_range("end", self.end, 0.0..=1.0)?;
        check_range("steps", self.steps, 1..=MAX_STEPS)
    }
}

fn interpolate(start: f64, end: f64, step: u64, steps: u64) -> f64 {
    if step >= steps { end } else { start + (end - start) * step as f64 / steps as f64 }
}

/// Deep Q-learning from a replay memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Dqn {
    /// Steps that the replay memory holds.
    pub replay: usize,
    /// Steps played before the first update.
    pub warmup: u64,
    /// Steps sampled for an update.
    pub batch: usize,
    /// Steps played for each update.
    pub update_every: u64,
    /// Updates between copies of the network to the target network.
    pub target_every: u64,
    /// Rewards summed before the target network's value is used.
    pub n_step: usize,
    /// Whether the learning network picks the move that the target network values.
    pub double: bool,
    /// Whether steps with large errors are sampled more often.
    pub prioritized: bool,
    /// The power of the error that gives a step's priority.
    pub priority_exponent: f64,
    /// How fully the loss makes up for that uneven sampling.
    pub importance_exponent: f64,
}

impl Default for Dqn {
    fn default() -> Self {
        Self {
            replay: 250_000,
            warmup: 20_000,
            batch: 256,
            update_every: 256,
            target_every: 200,
            n_step: 5,
            double: true,
            prioritized: false,
            priority_exponent: 0.5,
            importance_exponent: 0.6,
        }
    }
}

impl Dqn {
    pub(super) fn validate(&self, games: usize, shards: usize) -> Result<(), Error> {
        check_range("n_step", self.n_step, 1..=64)?;
        // Each game needs room for one whole n-step return.
        check_range("replay", self.replay, games * (self.n_step + 1)..=1_000_000_000)?;
        check_range("warmup", self.warmup, 0..=MAX_STEPS)?;
        check_range("batch", self.batch, shards..=65_536)?;
        check_range("update_every", self.update_every, 1..=1_000_000)?;
        check_range("target_every", self.target_every, 1..=1_000_000_000)?;
        check_range("priority_exponent", self.priority_exponent, 0.0..=1.0)?;
        check_range("importance_exponent", self.importance_exponent, 0.0..=1.0)
    }
}

/// Q(λ) on fresh steps, without a replay memory or a target network.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pqn {
    /// Steps of each game between rounds of updates.
    pub rollout: usize,
    /// How far returns lean on later rewards (1) rather than on the next value (0).
    pub lambda: f64,
    /// Steps in an update.
    pub batch: usize,
    /// Passes over each rollout.
    pub epochs: usize,
}

impl Default for Pqn {
    fn default() -> Self {
        Self { rollout: 32, lambda: 0.8, batch: 512, epochs: 1 }
    }
}

impl Pqn {
    pub(super) fn validate(&self, shards: usize) -> Result<(), Error> {
        check_range("rollout", self.rollout, 1..=4096)?;
        check_range("lambda", self.lambda, 0.0..=1.0)?;
        check_range("batch", self.batch, shards..=65_536)?;
        check_range("epochs", self.epochs, 1..=100)
    }
}

/// Judging the learner on games that training never sees, by the real rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Evaluation {
    /// The duel's judges. The best model has the highest mean score against them.
    pub opponents: Vec<String>,
    /// Steps between evaluations.
    pub every: u64,
    /// Games of each evaluation, against each judge.
    pub games: u64,
    /// Fresh games for the best model's closing result.
    pub final_games: u64,
}

impl Default for Evaluation {
    fn default() -> Self {
        Self { opponents: Vec::new(), every: 1_000_000, games: 500, final_games: 2000 }
    }
}

impl Evaluation {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("every", self.every, 1..=MAX_STEPS)?;
        check_range("games", self.games, 1..=1_000_000)?;
        check_range("final_games", self.final_games, 1..=1_000_000)
    }
}
