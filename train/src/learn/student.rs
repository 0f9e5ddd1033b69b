//! The weights being learned, with their optimiser and schedules.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::adam::{Adam, accumulate};
use crate::config::{Exploration, Optimizer};
use crate::network::{Blueprint, Gradient, Network};
use crate::run::checkpoint::{Checkpoint, Parts};
use crate::{Config, Device, Error};

pub(crate) struct Student {
    pub(crate) blueprint: Arc<Blueprint>,
    pub(crate) device: Device,
    pub(crate) weights: Vec<f32>,
    /// The moves that the learner has made.
    pub(crate) steps: u64,
    /// Since the last row of the log.
    pub(crate) recent: UpdateTotals,
    adam: Adam,
    optimizer: Optimizer,
    exploration: Exploration,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct UpdateTotals {
    pub(crate) count: u64,
    pub(crate) loss: f64,
    pub(crate) value: f64,
}

impl Student {
    pub(crate) fn new(
        config: &Config,
        blueprint: Arc<Blueprint>,
        weights: Vec<f32>,
        device: Device,
    ) -> Self {
        let (optimizer, exploration) = (config.optimizer.clone(), config.exploration.clone());
        Self {
            adam: Adam::new(weights.len()),
            blueprint,
            device,
            weights,
            steps: 0,
            recent: UpdateTotals::default(),
            optimizer,
            exploration,
        }
    }

    /// The current weights, ready to run.
    pub(crate) fn network(&self) -> Network {
        self.network_of(&self.weights)
    }

    pub(crate) fn network_of(&self, weights: &[f32]) -> Network {
        Network::new(&self.blueprint, weights, &self.device)
    }

    pub(crate) fn updates(&self) -> u64 {
        self.adam.updates
    }

    pub(crate) fn epsilon(&self) -> f64 {
        self.exploration.epsilon_at(self.steps)
    }

    pub(crate) fn learning_rate(&self) -> f64 {
        self.optimizer.learning_rate_at(self.steps)
    }

    /// One update from the shards' parts of a batch. The weights stay as they are if it is not finite.
    pub(crate) fn learn(&mut self, mut parts: Vec<Gradient>) -> Result<(), Error> {
        let loss: f64 = parts.iter().map(|part| f64::from(part.loss)).sum();
        let values = parts.iter().flat_map(|part| &part.values);
        let mean_value = f64::from(values.clone().sum::<f32>()) / values.count() as f64;

        let (sum, others) = parts.split_first_mut().expect("there is at least one shard");
        let norm = accumulate(
            &mut sum.slopes,
            &others.iter().map(|part| &part.slopes[..]).collect::<Vec<_>>(),
        );
        if !(loss.is_finite() && norm.is_finite()) {
            return Err(Error::Diverged { step: self.steps });
        }
        let (scale, learning_rate) =
            ((self.optimizer.max_gradient_norm / norm).min(1.0), self.learning_rate());
        self.adam.step(&mut self.weights, &sum.slopes, scale as f32, learning_rate);

        self.recent.count += 1;
        self.recent.loss += loss;
        self.recent.value += mean_value;
        Ok(())
    }

    pub(crate) fn save(&self, parts: &mut Parts<'_>) {
        parts.add("weights", &self.weights);
        parts.add("optimizer", &(&self.adam, self.steps, self.recent));
    }

    pub(crate) fn load(&mut self, checkpoint: &Checkpoint<'_>) -> Result<(), snake_env::Error> {
        let count = self.weights.len();
        self.weights =
            checkpoint.part_that("weights", |weights: &Vec<f32>| weights.len() == count)?;
        (self.adam, self.steps, self.recent) =
            checkpoint.part_that("optimizer", |part: &(Adam, _, _)| part.0.fits(count))?;
        Ok(())
    }
}
