//! The learners, and what they share.
//!
//! The games are split into a fixed number of shards. Each shard plays its own games and works out
//! the gradient of its own part of a batch, and the parts are summed in shard order. So the cores
//! share nothing but the weights, and their number cannot change the result.

mod actor;
mod adam;
mod dqn;
mod pqn;
mod priorities;
mod replay;
mod shards;
mod student;

pub(crate) use actor::{Actor, ActorState, EpisodeTotals};
pub(crate) use student::Student;

use snake_env::Observe;

use crate::config::Algorithm;
use crate::network::Blueprint;
use crate::run::checkpoint::{Checkpoint, Parts};
use crate::{Config, Error};

/// An algorithm that improves a [`Student`] by playing the actors' games.
pub(crate) trait Learner<P>: Send {
    /// Plays some steps and learns from them.
    fn advance(&mut self, student: &mut Student, actors: &mut [Actor<P>]) -> Result<(), Error>;

    /// Adds what it remembers between calls to a checkpoint.
    fn save<'a>(&'a self, _parts: &mut Parts<'a>) {}

    /// Takes that back. `replaced` lists each actor's games that could not be resumed.
    fn load(
        &mut self,
        _checkpoint: &Checkpoint<'_>,
        _actors: &[Actor<P>],
        _replaced: &[Vec<usize>],
    ) -> Result<(), snake_env::Error> {
        Ok(())
    }
}

pub(crate) fn learner<P: Observe>(
    config: &Config,
    student: &Student,
    actors: &[Actor<P>],
) -> Box<dyn Learner<P>> {
    match config.algorithm {
        Algorithm::Dqn => Box::new(dqn::Dqn::new(config, student, actors)),
        Algorithm::Pqn => Box::new(pqn::Pqn::new(config)),
    }
}

/// Roughly the most bytes that learning by `config` needs.
pub(crate) fn memory_needed(config: &Config, blueprint: &Blueprint) -> u64 {
    let (remembered, batch) = match config.algorithm {
        // Resuming holds the checkpoint and the replay memory at once.
        Algorithm::Dqn => (2 * config.dqn.replay, config.dqn.batch),
        Algorithm::Pqn => (config.pqn.rollout * config.games_at_once, config.pqn.batch),
    };
    let copies_of_weights = 10 + 4 * config.shards + 2 * config.league.snapshots;
    let product = |a: usize, b: usize| a as u64 * b as u64;
    product(remembered, blueprint.observer.compact_len() + 32)
        + product(copies_of_weights * 4, blueprint.weight_count())
        + product(batch.max(config.games_at_once) * 4 * 4, blueprint.activations())
        + product(config.games_at_once, 16 << 10)
}

/// The size of part `index` when `total` is split as evenly as can be.
pub(crate) fn share(total: usize, parts: usize, index: usize) -> usize {
    total / parts + usize::from(index < total % parts)
}
