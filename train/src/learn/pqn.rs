//! PQN: Q(λ) on fresh steps of many games, with no replay memory and no target network.

use super::q_learning::{COLUMNS, QLearning, action_gap};
use super::rollout::learn_in_epochs;
use super::{Learner, Played, Rollout, Training};
use crate::{Config, Error, Observed, Policy, Scores, config};

pub(super) struct Pqn {
    rollouts: Vec<Rollout>,
    scores: Scores,
}

impl Pqn {
    pub(super) fn new(config: &Config) -> Self {
        Self { rollouts: vec![Rollout::default(); config.shards], scores: config.scores() }
    }
}

impl Learner for Pqn {
    fn name(&self) -> String {
        "pqn".into()
    }

    fn scores(&self) -> Scores {
        self.scores
    }

    fn metrics(&self) -> &[&'static str] {
        COLUMNS
    }

    /// One rollout of every game, and a few passes of updates over it.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        let (config, q) = (training.config(), QLearning::now(training));
        let config::Pqn { rollout: length, lambda, batch, epochs } = config.pqn;
        let gaps = training.map_shards(&mut self.rollouts, |policy, games, rollout| {
            rollout.collect(policy, games, length, |seen, rng| q.choose(seen, rng))?;
            // What follows an exploring move says nothing of the best moves. Advantage learning
            // values the policy that explores, so it has nothing to cut.
            let is_trusted = |step: &Played| q.alpha > 0.0 || step.action == step.prediction.best();
            rollout.compute_returns(config.gamma as f32, |step| {
                f32::from(is_trusted(step)) * lambda as f32
            });
            rollout.thin(config.sample_share, games.rng());
            Ok(action_gap(rollout.steps().iter().map(|step| &step.prediction)))
        })?;
        gaps.into_iter().flatten().for_each(|gap| training.record("action_gap", gap));

        let learn = |policy: &Policy, observations: &[Observed<'_>], steps: &[Played]| {
            let (actions, weights): (Vec<_>, Vec<_>) =
                steps.iter().map(|step| (step.action, step.weight)).unzip();
            let targets =
                steps.iter().map(|step| step.target + q.bonus(&step.prediction, step.action));

            let pass = policy.track_only(observations, q.only(&actions));
            let values = q.values(&pass, &actions);
            let errors = values.clone() - pass.column(targets);
            let losses = q.taught(
                errors.clone().square(),
                &pass,
                steps.iter().map(|step| step.teachers_move),
            );
            let gradients = pass.backward((losses * pass.column(weights.clone())).mean());
            q.logged(gradients, &pass, values, &pass.numbers(&errors), &weights)
        };
        learn_in_epochs(training, &mut self.rollouts, batch, epochs, learn)
    }
}
