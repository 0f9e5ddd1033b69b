//! PPO: a masked policy with a critic, generalised advantage estimates and a clipped objective.

use super::{Learner, Played, Rollout, Training};
use crate::{Config, Error, Gradients, Observed, Policy, Scores, config};

pub(super) struct Ppo {
    rollouts: Vec<Rollout>,
}

impl Ppo {
    pub(super) fn new(config: &Config) -> Self {
        Self { rollouts: vec![Rollout::default(); config.shards] }
    }
}

impl Learner for Ppo {
    fn name(&self) -> String {
        "ppo".into()
    }

    fn scores(&self) -> Scores {
        Scores::Logits
    }

    fn metrics(&self) -> &[&'static str] {
        &["entropy", "approx_kl", "clip_fraction", "explained_variance", "value_loss"]
    }

    /// One rollout of every game, and a few passes of updates over it.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        let (config, settings) = (training.config(), &training.config().ppo);
        let teacher_weight = training.teacher_weight();
        training.map_shards(&mut self.rollouts, |policy, games, rollout| {
            rollout
                .collect(policy, games, settings.rollout, |seen, rng| seen.sample(1.0, rng).0)?;
            rollout.compute_returns(config.gamma as f32, |_| settings.lambda as f32);
            Ok(())
        })?;

        let steps = self.rollouts.iter().flat_map(Rollout::steps);
        let (mean, variance) = mean_and_variance(steps.clone().map(advantage));
        let (_, return_variance) = mean_and_variance(steps.map(|step| step.target));
        if return_variance > 0.0 {
            training.record("explained_variance", (1.0 - variance / return_variance).into());
        }
        let objective = Objective {
            settings,
            entropy_weight: config.entropy_weight_at(training.steps()) as f32,
            teacher_weight,
            advantage_mean: mean,
            advantage_deviation: variance.sqrt() + 1e-8,
        };

        let parts = Rollout::parts(&self.rollouts, settings.batch);
        for part in (0..settings.epochs).flat_map(|_| 0..parts) {
            let gradients = training.map_shards(&mut self.rollouts, |policy, games, rollout| {
                if part == 0 {
                    rollout.shuffle(games.rng());
                }
                let (observations, steps) = rollout.minibatch(part, parts);
                Ok(objective.gradients(policy, &observations, &steps))
            })?;
            training.update(gradients)?;
        }
        Ok(())
    }
}

/// The loss of one rollout's minibatches.
struct Objective<'a> {
    settings: &'a config::Ppo,
    entropy_weight: f32,
    teacher_weight: f32,
    /// Over the whole rollout, to normalise the advantages.
    advantage_mean: f32,
    advantage_deviation: f32,
}

impl Objective<'_> {
    fn gradients(
        &self,
        policy: &Policy,
        observations: &[Observed<'_>],
        steps: &[Played],
    ) -> Gradients {
        let (actions, advice): (Vec<_>, Vec<_>) =
            steps.iter().map(|step| (step.action, step.advice)).unzip();
        let batch = policy.track(observations);
        // The mask is the one that the moves were drawn under, so the ratios start at exactly 1.
        let log_probabilities = batch.log_probabilities();
        let chances_then =
            steps.iter().map(|step| step.prediction.probabilities(1.0)[step.action.index()]);
        let ratios =
            batch.pick(log_probabilities.clone(), &actions).exp() / batch.column(chances_then);

        let clip = self.settings.clip as f32;
        let normalised = |step| (advantage(step) - self.advantage_mean) / self.advantage_deviation;
        let advantages = batch.column(steps.iter().map(normalised));
        let clipped = ratios.clone().clamp(1.0 - clip, 1.0 + clip) * advantages.clone();
        let gain = (ratios.clone() * advantages).min_pair(clipped).mean();

        let values = batch.values();
        let value_loss =
            (values.clone() - batch.column(steps.iter().map(|step| step.target))).square().mean();
        let entropy =
            (log_probabilities.clone().exp() * log_probabilities).sum() / -(steps.len() as f32);

        let mut loss = value_loss.clone() * self.settings.value_weight
            - gain
            - entropy.clone() * self.entropy_weight;
        if self.teacher_weight > 0.0 {
            loss = loss + batch.imitation_loss(&advice, 1.0) * self.teacher_weight;
        }

        let ratios = batch.numbers(&ratios);
        let mean_of = |measure: &dyn Fn(f32) -> f32| {
            ratios.iter().map(|&ratio| measure(ratio)).sum::<f32>() / ratios.len() as f32
        };
        batch
            .backward(loss)
            .with_metric("mean_q", batch.mean(&values))
            .with_metric("value_loss", batch.mean(&value_loss))
            .with_metric("entropy", batch.mean(&entropy))
            .with_metric(
                "approx_kl",
                mean_of(&|ratio| ratio - 1.0 - ratio.max(f32::MIN_POSITIVE).ln()),
            )
            .with_metric("clip_fraction", mean_of(&|ratio| f32::from((ratio - 1.0).abs() > clip)))
    }
}

fn advantage(step: &Played) -> f32 {
    step.target - step.prediction.value()
}

fn mean_and_variance(values: impl Iterator<Item = f32> + Clone) -> (f32, f32) {
    let count = values.clone().count() as f64;
    let mean = values.clone().map(f64::from).sum::<f64>() / count;
    let variance = values.map(|value| (f64::from(value) - mean).powi(2)).sum::<f64>() / count;
    (mean as f32, variance as f32)
}
