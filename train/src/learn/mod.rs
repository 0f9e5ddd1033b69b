//! The learners, and what they share.
//!
//! The games are split into a fixed number of shards. Each shard plays its own games and works out
//! the gradient of its own part of a batch, and the parts are summed in shard order. So the cores
//! share nothing but the weights, and their number cannot change the result.

mod dqn;
mod optimizer;
mod ppo;
mod pqn;
mod priorities;
mod q_learning;
mod replay;
mod rollout;
mod shards;
mod training;

pub use rollout::{Played, Rollout};
pub(crate) use training::Progress;
pub use training::Training;

use snake_env::Direction;

use crate::burn::tensor::Tensor;
use crate::config::Algorithm;
use crate::{Checkpoint, Config, Error, ForwardPass, Parts, Policy, Scores};

/// An algorithm that plays and improves the weights. The trainer does the rest: opponents,
/// evaluation, logs and checkpoints.
///
/// `train/examples/own_learner.rs` is a whole one.
pub trait Learner: Send {
    /// What models record it as.
    fn name(&self) -> String;

    /// What it makes of the network's scores.
    fn scores(&self) -> Scores;

    /// Plays at least one step, and learns. A run can be logged, saved or stopped only between
    /// calls, so one should take less than a second.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error>;

    /// The columns that it adds to `train.csv`; see [`Training::record`].
    fn metrics(&self) -> &[&'static str] {
        &[]
    }

    /// Adds what it remembers between calls to a checkpoint.
    fn save<'a>(&'a self, _parts: &mut Parts<'a>) {}

    /// Takes that back, after the weights and the games have been restored.
    fn load(
        &mut self,
        _checkpoint: &Checkpoint<'_>,
        _training: &Training<'_>,
    ) -> Result<(), snake_env::Error> {
        Ok(())
    }
}

/// The learner that `config` names, for compact observations of `observation_len` bytes.
pub(crate) fn built_in(config: &Config, observation_len: usize) -> Box<dyn Learner> {
    match config.algorithm {
        Algorithm::Dqn => Box::new(dqn::Dqn::new(config, observation_len)),
        Algorithm::Pqn => Box::new(pqn::Pqn::new(config)),
        Algorithm::Ppo => Box::new(ppo::Ppo::new(config)),
    }
}

/// Adds to each sample's loss `weight` times its cross-entropy towards the teacher's move.
fn taught(
    losses: Tensor<1>,
    pass: &ForwardPass<'_>,
    moves: impl Iterator<Item = Option<Direction>>,
    weight: f32,
    temperature: f32,
) -> Tensor<1> {
    match weight {
        0.0 => losses,
        _ => losses + pass.cross_entropies(&moves.collect::<Vec<_>>(), temperature) * weight,
    }
}

/// The mean of `numbers` for the log, each counting as many samples as its weight says.
fn weighted_mean(numbers: impl IntoIterator<Item = f32>, weights: &[f32]) -> f32 {
    let sum: f32 = numbers.into_iter().zip(weights).map(|(number, weight)| number * weight).sum();
    sum / weights.len() as f32
}

/// The network of `policy` with the weights of the part `name`, if there is one.
fn load_weights(
    checkpoint: &Checkpoint<'_>,
    name: &str,
    policy: &Policy,
) -> Result<Option<Policy>, snake_env::Error> {
    let fits = |weights: &Vec<f32>| weights.len() == policy.weights().len();
    let load = |_| Ok(policy.with_weights(&checkpoint.part_that(name, 1, fits)?));
    checkpoint.version(name).map(load).transpose()
}

/// The size of part `index` when `total` is split as evenly as can be.
pub(crate) fn share(total: usize, parts: usize, index: usize) -> usize {
    total / parts + usize::from(index < total % parts)
}
