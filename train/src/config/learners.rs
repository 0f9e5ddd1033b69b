//! The settings of each built-in learner.

use std::fmt;

use serde::{Deserialize, Serialize};
use snake_env::Error;
use snake_env::input::check_range;

use super::Schedule;
use super::sections::MAX_STEPS;

/// A learner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Algorithm {
    /// Deep Q-learning from a replay memory.
    Dqn,
    /// Q(λ) on fresh steps.
    Pqn,
    /// Proximal policy optimisation.
    Ppo,
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["dqn", "pqn", "ppo"][*self as usize])
    }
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
    pub(super) fn validate(&self, horizon_steps: usize, shards: usize) -> Result<(), Error> {
        check_range("n_step", self.n_step, 1..=64)?;
        // Each game needs room for one whole n-step return.
        check_range("replay", self.replay, horizon_steps..=1_000_000_000)?;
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

/// Proximal policy optimisation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Ppo {
    /// Steps of each game between rounds of updates.
    pub rollout: usize,
    /// How far advantages lean on later rewards (1) rather than on the next value (0).
    pub lambda: f64,
    /// Steps in an update.
    pub batch: usize,
    /// Passes over each rollout.
    pub epochs: usize,
    /// How far a move's probability may change, as a share of the old one, before it gains no more.
    pub clip: f64,
    /// The weight of the entropy bonus at the start.
    pub entropy: f64,
    /// That weight from `optimizer.decay_steps` on.
    pub entropy_end: f64,
    /// If it is above 0, the bonus starts from `entropy` and is steered so that the policy has this
    /// many nats of entropy.
    pub target_entropy: Schedule,
    /// The weight of the critic's squared error.
    pub value_weight: f64,
}

impl Default for Ppo {
    fn default() -> Self {
        Self {
            rollout: 32,
            lambda: 0.9,
            batch: 1024,
            epochs: 1,
            clip: 0.2,
            entropy: 0.01,
            entropy_end: 0.001,
            target_entropy: Schedule::constant(0.0),
            value_weight: 0.5,
        }
    }
}

impl Ppo {
    pub(super) fn validate(&self, shards: usize) -> Result<(), Error> {
        check_range("rollout", self.rollout, 1..=4096)?;
        check_range("lambda", self.lambda, 0.0..=1.0)?;
        check_range("batch", self.batch, shards..=65_536)?;
        check_range("epochs", self.epochs, 1..=100)?;
        check_range("clip", self.clip, 0.001..=1.0)?;
        check_range("entropy", self.entropy, 0.0..=10.0)?;
        check_range("entropy_end", self.entropy_end, 0.0..=10.0)?;
        self.target_entropy.validate("target_entropy", 0.0..=2.0)?;
        check_range("value_weight", self.value_weight, 0.0..=1000.0)
    }
}
