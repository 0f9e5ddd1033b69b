//! What a learner works with: the network, its optimiser, the games and the schedules.

use rayon::prelude::*;

use super::load_weights;
use super::optimizer::{Moments, Optimizer};
use super::shards::side_by_side;
use crate::config::Schedule;
use crate::play::Metrics;
use crate::{Checkpoint, Config, Error, Games, Parts, Policy};

/// The moving average takes in the weights once in so many updates.
pub(super) const AVERAGE_EVERY: u64 = 16;

/// How far learning has come.
pub(crate) struct Progress {
    pub(crate) policy: Policy,
    /// The moving average of its weights, if the run keeps one.
    average: Option<Policy>,
    pub(crate) optimizer: Optimizer,
    /// The moves that the learner has made.
    pub(crate) steps: u64,
    /// Since the last row of the log.
    pub(crate) metrics: Metrics,
}

impl Progress {
    pub(crate) fn new(policy: Policy, config: &Config) -> Self {
        let optimizer =
            Optimizer::new(&policy, &config.optimizer, &Moments::zeros(policy.weights().len()));
        Self { optimizer, policy, average: None, steps: 0, metrics: Metrics::default() }
    }

    /// The weights that are evaluated, saved and put into the league.
    pub(crate) fn policy_for_play(&self) -> &Policy {
        self.average.as_ref().unwrap_or(&self.policy)
    }

    pub(crate) fn save(&self, parts: &mut Parts<'_>) {
        parts.add("weights", 1, &self.policy.weights());
        self.average.iter().for_each(|average| parts.add("average", 1, &average.weights()));
        parts.add("optimizer", 2, &(self.optimizer.moments(), self.steps, &self.metrics));
    }

    pub(crate) fn load(
        &mut self,
        checkpoint: &Checkpoint<'_>,
        config: &Config,
    ) -> Result<(), snake_env::Error> {
        let count = self.policy.weights().len();
        let weights: Vec<f32> =
            checkpoint.part_that("weights", 1, |weights: &Vec<_>| weights.len() == count)?;
        self.policy = self.policy.with_weights(&weights);
        self.average = load_weights(checkpoint, "average", &self.policy)?;
        let moments;
        (moments, self.steps, self.metrics) = if checkpoint.version("optimizer") == Some(1) {
            // Version 1 kept the number of updates, and their sums of the loss and the value.
            let fits = |part: &(Moments, _, (u64, _, _))| part.0.fits(count);
            let (moments, steps, (updates, loss, value)) =
                checkpoint.part_that("optimizer", 1, fits)?;
            let sums = [("loss", loss), ("mean_q", value)];
            (
                moments,
                steps,
                Metrics(sums.map(|(name, sum)| (name.into(), (sum, updates as f64))).into()),
            )
        } else {
            checkpoint.part_that("optimizer", 2, |part: &(Moments, _, _)| part.0.fits(count))?
        };
        self.optimizer = Optimizer::new(&self.policy, &config.optimizer, &moments);
        Ok(())
    }

    /// Moves the average towards the weights. It looks back over about `span` updates, but over no
    /// more than a tenth of all so far.
    pub(super) fn follow_average(&mut self, span: u64) {
        let span = span.min(self.optimizer.updates / 10).max(AVERAGE_EVERY);
        let share = AVERAGE_EVERY as f32 / span as f32;
        let average = self.policy_for_play().parameters().into_iter().zip(self.policy.parameters());
        let average = average.map(|(average, latest)| average.clone() + (latest - average) * share);
        self.average = Some(self.policy.with_parameters(average.collect()));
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
        self.progress.optimizer.updates
    }

    /// The value of `schedule` now.
    pub fn scheduled(&self, schedule: &Schedule) -> f64 {
        schedule.at(self.steps(), self.config.steps)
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
        let results = side_by_side(shards, |(games, state)| work(policy, &mut **games, state));
        self.progress.steps += self.shards.iter_mut().map(|games| games.take_moves()).sum::<u64>();
        results.into_iter().collect()
    }

    /// Notes a value of one of the learner's [`crate::Learner::metrics`]. A row of the log shows
    /// the mean since the last row.
    pub fn record(&mut self, name: &str, value: f64) {
        self.progress.metrics.add(name, value, 1.0);
    }
}
