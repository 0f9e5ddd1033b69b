//! The settings of each built-in learner.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::conditions::{ACTION_VALUES, PRIORITIZED, UNSTEERED};
use super::declare::{Setting, settings};
use super::schedule::{MAX_STEPS, Schedule};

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

impl Setting for Algorithm {}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["dqn", "pqn", "ppo"][*self as usize])
    }
}

settings! { |run|
    /// Deep Q-learning from a replay memory.
    pub struct Dqn {
        /// Steps that the replay memory holds.
        pub replay: usize = 250_000, in run.least_replay()..=1_000_000_000;
        /// Steps played before the first update.
        pub warmup: u64 = 20_000, in 0..=MAX_STEPS;
        /// Steps sampled for an update.
        pub batch: usize = 256, in run.shards..=65_536;
        /// Steps played for each update.
        pub update_every: u64 = 256, in 1..=1_000_000;
        /// Updates between copies of the network to the target network.
        pub target_every: u64 = 200, in 1..=1_000_000_000;
        /// Rewards summed before the target network's value is used.
        pub n_step: usize = 5, in 1..=64;
        /// Whether the learning network picks the move that the target network values.
        pub double: bool = true, needs [ACTION_VALUES];
        /// Whether steps with large errors are sampled more often.
        pub prioritized: bool = false;
        /// The power of the error that gives a step's priority.
        pub priority_exponent: f64 = 0.5, in 0.0..=1.0, needs [PRIORITIZED];
        /// How fully the loss makes up for that uneven sampling.
        pub importance_exponent: f64 = 0.6, in 0.0..=1.0, needs [PRIORITIZED];
    }
}

settings! { |run|
    /// Q(λ) on fresh steps, without a replay memory or a target network.
    pub struct Pqn {
        /// Steps of each game between rounds of updates.
        pub rollout: usize = 32, in 1..=4096;
        /// How far returns lean on later rewards (1) rather than on the next value (0).
        pub lambda: f64 = 0.8, in 0.0..=1.0;
        /// Steps in an update.
        pub batch: usize = 512, in run.shards..=65_536;
        /// Passes over each rollout.
        pub epochs: usize = 1, in 1..=100;
    }
}

settings! { |run|
    /// Proximal policy optimisation.
    pub struct Ppo {
        /// Steps of each game between rounds of updates.
        pub rollout: usize = 32, in 1..=4096;
        /// How far advantages lean on later rewards (1) rather than on the next value (0).
        pub lambda: f64 = 0.9, in 0.0..=1.0;
        /// Steps in an update.
        pub batch: usize = 1024, in run.shards..=65_536;
        /// Passes over each rollout.
        pub epochs: usize = 1, in 1..=100;
        /// How far a move's probability may change, as a share of the old one, before it gains no more.
        pub clip: f64 = 0.2, in 0.001..=1.0;
        /// The weight of the entropy bonus at the start.
        pub entropy: f64 = 0.01, in 0.0..=10.0;
        /// That weight from `optimizer.decay_steps` on.
        pub entropy_end: f64 = 0.001, in 0.0..=10.0, needs [UNSTEERED];
        /// If it is above 0, the bonus starts from `entropy` and is steered so that the policy has this
        /// many nats of entropy.
        pub target_entropy: Schedule = Schedule::constant(0.0), in 0.0..=2.0;
        /// The weight of the critic's squared error.
        pub value_weight: f64 = 0.5, in 0.0..=1000.0;
    }
}
