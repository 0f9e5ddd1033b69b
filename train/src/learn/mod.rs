//! The learners, and what they share.
//!
//! The games are split into a fixed number of shards. Each shard plays its own games and works out
//! the gradient of its own part of a batch, and the parts are summed in shard order. So the cores
//! share nothing but the weights, and their number cannot change the result.

mod adam;
mod dqn;
mod muon;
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

use crate::config::Algorithm;
use crate::{Checkpoint, Config, Derivatives, Error, Parts, Policy, Prediction, Scores};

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

/// Adds to `by` the derivatives of a pull towards the teacher's move, and returns that loss: the
/// cross-entropy of the softmax at `temperature`, times that temperature and `weight`.
fn imitate(
    seen: &Prediction,
    teachers_move: Option<Direction>,
    temperature: f32,
    weight: f32,
    by: &mut Derivatives,
) -> f32 {
    let Some(taught) = teachers_move.filter(|_| weight > 0.0) else { return 0.0 };
    let chances = seen.probabilities(temperature);
    by.scores.iter_mut().zip(chances).for_each(|(by, chance)| *by += weight * chance);
    by.scores[taught.index()] -= weight;
    // Taken from the best move's chance, since the teacher's may round to 0.
    let gap = seen.score(seen.best()) - seen.score(taught);
    weight * (gap - temperature * chances[seen.best().index()].ln())
}

/// A sample's derivatives and metrics, as if it were `weight` samples.
fn weighted<const N: usize>(
    (by, metrics): (Derivatives, [f32; N]),
    weight: f32,
) -> (Derivatives, [f32; N]) {
    let by = Derivatives { scores: by.scores.map(|by| weight * by), value: weight * by.value };
    (by, metrics.map(|metric| weight * metric))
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

/// Checks the derivatives of `loss` against differences, at four scores and a value. Returns its metrics.
#[cfg(test)]
fn check_derivatives<const N: usize>(
    outputs: [f32; 9],
    loss: impl Fn(&Prediction) -> (Derivatives, [f32; N]),
) -> [f32; N] {
    let at = |index: usize, change: f32| {
        let mut outputs = outputs;
        outputs[index] += change;
        loss(&Prediction::new(&outputs, snake_env::Moves::STRAIGHT, Some(outputs[8])))
    };
    let (by, metrics) = at(0, 0.0);
    for index in 0..9 {
        let slope = (at(index, 1e-3).1[0] - at(index, -1e-3).1[0]) / 2e-3;
        let claimed = by.scores.get(index).unwrap_or(&by.value);
        assert!((slope - claimed).abs() < 2e-3, "output {index}: {slope} against {claimed}");
    }
    metrics
}

/// The size of part `index` when `total` is split as evenly as can be.
pub(crate) fn share(total: usize, parts: usize, index: usize) -> usize {
    total / parts + usize::from(index < total % parts)
}
