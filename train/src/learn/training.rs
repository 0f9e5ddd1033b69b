//! What a learner works with: the network, its optimiser, the games and the schedules.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::optimizer::{Optimizer, StoredAdam};
use super::shards::map_shards;
use crate::{Checkpoint, Config, Error, Games, Gradients, Parts, Policy};

/// How far learning has come.
pub(crate) struct Progress {
    pub(crate) policy: Policy,
    pub(crate) optimizer: Optimizer,
    /// The moves that the learner has made.
    pub(crate) steps: u64,
    /// Since the last row of the log.
    pub(crate) metrics: Metrics,
}

/// The sum and the count of what was recorded under each name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Metrics(BTreeMap<String, (f64, f64)>);

impl Metrics {
    fn add(&mut self, name: &str, value: f64, weight: f64) {
        let (sum, count) = self.0.entry(name.into()).or_default();
        (*sum, *count) = (*sum + weight * value, *count + weight);
    }

    pub(crate) fn mean(&self, name: &str) -> Option<f64> {
        self.0.get(name).filter(|(_, count)| *count > 0.0).map(|(sum, count)| sum / count)
    }
}

impl Progress {
    pub(crate) fn new(policy: Policy) -> Self {
        Self { optimizer: Optimizer::new(&policy), policy, steps: 0, metrics: Metrics::default() }
    }

    pub(crate) fn save(&self, parts: &mut Parts<'_>) {
        parts.add("weights", 1, &self.policy.weights());
        parts.add("optimizer", 2, &(self.optimizer.stored(), self.steps, &self.metrics));
    }

    pub(crate) fn load(&mut self, checkpoint: &Checkpoint<'_>) -> Result<(), snake_env::Error> {
        let count = self.policy.weight_count();
        let weights: Vec<f32> =
            checkpoint.part_that("weights", 1, |weights: &Vec<_>| weights.len() == count)?;
        self.policy = self.policy.with_weights(&weights);
        let adam: StoredAdam;
        (adam, self.steps, self.metrics) = if checkpoint.version("optimizer") == Some(1) {
            // Version 1 kept the number of updates, and their sums of the loss and the value.
            let (adam, steps, (updates, loss, value)) =
                checkpoint.part_that("optimizer", 1, |part: &(StoredAdam, _, (u64, _, _))| {
                    part.0.fits(count)
                })?;
            let sums = [("loss", loss), ("mean_q", value)];
            (
                adam,
                steps,
                Metrics(sums.map(|(name, sum)| (name.into(), (sum, updates as f64))).into()),
            )
        } else {
            checkpoint.part_that("optimizer", 2, |part: &(StoredAdam, _, _)| part.0.fits(count))?
        };
        self.optimizer = Optimizer::restore(&adam, &self.policy);
        Ok(())
    }
}

/// A run in progress, as a [`crate::Learner`] sees it.
pub struct Training<'a> {
    pub(crate) config: &'a Config,
    pub(crate) progress: &'a mut Progress,
    pub(crate) shards: Vec<&'a mut dyn Games>,
}

impl<'a> Training<'a> {
    /// The run's settings.
    pub fn config(&self) -> &'a Config {
        self.config
    }

    /// The network as it is now.
    pub fn policy(&self) -> &Policy {
        &self.progress.policy
    }

    /// The games of one of the `config.shards` shards.
    pub fn games(&self, shard: usize) -> &dyn Games {
        &*self.shards[shard]
    }

    /// The moves made so far, in all games.
    pub fn steps(&self) -> u64 {
        self.progress.steps
    }

    /// The updates made so far.
    pub fn updates(&self) -> u64 {
        self.progress.optimizer.updates()
    }

    /// The chance of a random move now, by the `[exploration]` settings.
    pub fn epsilon(&self) -> f64 {
        self.config.epsilon_at(self.steps())
    }

    /// The weight of the teacher's loss now, by the `[teacher]` settings.
    pub fn teacher_weight(&self) -> f32 {
        self.config.teacher_weight_at(self.steps()) as f32
    }

    /// Runs `work` for all shards side by side, each with its own games and its own one of
    /// `states`, and returns the results in shard order.
    ///
    /// # Panics
    ///
    /// Unless there is one state for each shard.
    pub fn map_shards<S: Send, T: Send>(
        &mut self,
        states: &mut [S],
        work: impl Fn(&Policy, &mut dyn Games, &mut S) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        assert_eq!(states.len(), self.shards.len(), "each shard needs one state");
        let (policy, shards) = (&self.progress.policy, self.shards.par_iter_mut().zip(states));
        let results = map_shards(shards, |(games, state)| work(policy, &mut **games, state));
        self.progress.steps += self.shards.iter_mut().map(|games| games.take_moves()).sum::<u64>();
        results.into_iter().collect()
    }

    /// One step of Adam on the mean of the shards' gradients, by the `[optimizer]` settings. It
    /// fails, and leaves the weights alone, if the loss or the gradient is not finite.
    pub fn update(&mut self, parts: Vec<Gradients>) -> Result<(), Error> {
        let Progress { policy, optimizer, steps, metrics } = self.progress;
        let samples = parts.iter().map(|part| part.samples).sum::<usize>() as f64;
        let mut loss = 0.0;
        for part in &parts {
            loss += part.metrics[0].1;
            for &(name, mean) in &part.metrics {
                metrics.add(name, mean.into(), part.samples as f64 / samples);
            }
        }
        let (settings, rate) = (&self.config.optimizer, self.config.learning_rate_at(*steps));
        let is_done = loss.is_finite() && optimizer.step(policy, parts, settings, rate);
        if is_done { Ok(()) } else { Err(Error::Diverged { step: *steps }) }
    }

    /// Notes a value of one of the learner's [`crate::Learner::metrics`]. A row of the log shows
    /// the mean since the last row.
    pub fn record(&mut self, name: &str, value: f64) {
        self.progress.metrics.add(name, value, 1.0);
    }
}
