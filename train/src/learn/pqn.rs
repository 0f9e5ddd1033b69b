//! PQN: Q(λ) on fresh steps of many games, with no replay memory and no target network.

use super::{Learner, Played, Rollout, Training};
use crate::{Config, Error, Gradients, Observed, Policy, Scores, config};

pub(super) struct Pqn {
    rollouts: Vec<Rollout>,
}

impl Pqn {
    pub(super) fn new(config: &Config) -> Self {
        Self { rollouts: vec![Rollout::default(); config.shards] }
    }
}

impl Learner for Pqn {
    fn name(&self) -> String {
        "pqn".into()
    }

    fn scores(&self) -> Scores {
        Scores::ActionValues
    }

    /// One rollout of every game, and a few passes of updates over it.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        let config = training.config();
        let config::Pqn { rollout: length, lambda, batch, epochs } = config.pqn;
        let (epsilon, teacher_weight) = (training.epsilon(), training.teacher_weight());
        training.map_shards(&mut self.rollouts, |policy, games, rollout| {
            rollout
                .collect(policy, games, length, |seen, rng| seen.epsilon_greedy(epsilon, rng))?;
            // What follows a random move says nothing of the moves that led up to it.
            let trust = |step: &Played| {
                if step.action == step.prediction.best() { lambda as f32 } else { 0.0 }
            };
            rollout.compute_returns(config.gamma as f32, trust);
            Ok(())
        })?;

        let parts = Rollout::parts(&self.rollouts, batch);
        for part in (0..epochs).flat_map(|_| 0..parts) {
            let gradients = training.map_shards(&mut self.rollouts, |policy, games, rollout| {
                if part == 0 {
                    rollout.shuffle(games.rng());
                }
                let (observations, steps) = rollout.minibatch(part, parts);
                Ok(gradients(policy, &observations, &steps, teacher_weight, config))
            })?;
            training.update(gradients)?;
        }
        Ok(())
    }
}

fn gradients(
    policy: &Policy,
    observations: &[Observed<'_>],
    steps: &[Played],
    teacher_weight: f32,
    config: &Config,
) -> Gradients {
    let (actions, advice): (Vec<_>, Vec<_>) =
        steps.iter().map(|step| (step.action, step.advice)).unzip();
    let is_taught = teacher_weight > 0.0;
    let batch = if is_taught {
        policy.track(observations)
    } else {
        policy.track_actions(observations, &actions)
    };
    let values = batch.scores_of(&actions);
    let mut loss =
        (values.clone() - batch.column(steps.iter().map(|step| step.target))).square().mean();
    if is_taught {
        loss = loss
            + batch.imitation_loss(&advice, config.teacher.temperature as f32) * teacher_weight;
    }
    batch.backward(loss).with_metric("mean_q", batch.mean(&values))
}
