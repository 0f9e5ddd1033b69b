//! PPO: a masked policy with a critic, generalised advantage estimates and a clipped objective.

use super::rollout::learn_in_epochs;
use super::{Learner, Played, Rollout, Training, taught, weighted_mean};
use crate::{Checkpoint, Config, Error, Gradients, Observed, Parts, Policy, Scores, config};

pub(super) struct Ppo {
    rollouts: Vec<Rollout>,
    /// The weight of the entropy bonus, where that is steered.
    steered: f64,
}

impl Ppo {
    pub(super) fn new(config: &Config) -> Self {
        Self { rollouts: vec![Rollout::default(); config.shards], steered: config.ppo.entropy }
    }

    /// The weight of the entropy bonus for a rollout that had this mean `entropy`.
    fn entropy_weight(&mut self, training: &Training<'_>, entropy: f64) -> f64 {
        let config = training.config();
        if config.ppo.target_entropy.is_zero() {
            return config.entropy_weight_at(training.steps());
        }
        // The policy answers late, so the weight changes by at most 5% a rollout.
        let shortfall = training.scheduled(&config.ppo.target_entropy) - entropy;
        self.steered = (self.steered * (0.5 * shortfall.clamp(-0.1, 0.1)).exp()).clamp(1e-4, 0.3);
        self.steered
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
        &[
            "entropy",
            "approx_kl",
            "clip_fraction",
            "explained_variance",
            "value_loss",
            "entropy_weight",
        ]
    }

    /// One rollout of every game, and a few passes of updates over it.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        let (config, settings) = (training.config(), &training.config().ppo);
        let teacher_weight = training.teacher_weight();
        let sums = training.map_shards(&mut self.rollouts, |policy, games, rollout| {
            rollout
                .collect(policy, games, settings.rollout, |seen, rng| seen.sample(1.0, rng).0)?;
            rollout.compute_returns(config.gamma as f32, |_| settings.lambda as f32);
            rollout.thin(config.sample_share, games.rng());
            Ok(sum(rollout.steps().iter().map(moments)))
        })?;
        let [count, totals @ ..] = sum(sums.into_iter());
        let [mean, square, mean_return, square_return, entropy] = totals.map(|total| total / count);
        let (variance, of_returns) =
            (square - mean * mean, square_return - mean_return * mean_return);
        if of_returns > 1e-12 {
            training.record("explained_variance", 1.0 - variance / of_returns);
        }
        let objective = Objective {
            settings,
            entropy_weight: self.entropy_weight(training, entropy) as f32,
            teacher_weight,
            advantage_mean: mean as f32,
            advantage_deviation: variance.max(0.0).sqrt() as f32 + 1e-8,
        };
        training.record("entropy_weight", objective.entropy_weight.into());

        let config::Ppo { batch, epochs, .. } = *settings;
        learn_in_epochs(training, &mut self.rollouts, batch, epochs, |policy, seen, steps| {
            objective.learn(policy, seen, steps)
        })
    }

    fn save<'a>(&'a self, parts: &mut Parts<'a>) {
        parts.add("entropy_weight", 1, &self.steered);
    }

    fn load(
        &mut self,
        checkpoint: &Checkpoint<'_>,
        _: &Training<'_>,
    ) -> Result<(), snake_env::Error> {
        self.steered = checkpoint.optional_part("entropy_weight", 1)?.unwrap_or(self.steered);
        Ok(())
    }
}

/// The loss of one rollout's steps.
struct Objective<'a> {
    settings: &'a config::Ppo,
    entropy_weight: f32,
    teacher_weight: f32,
    /// Over the whole rollout, to normalise the advantages.
    advantage_mean: f32,
    advantage_deviation: f32,
}

impl Objective<'_> {
    /// The gradient of the loss on a minibatch.
    fn learn(&self, policy: &Policy, observations: &[Observed<'_>], steps: &[Played]) -> Gradients {
        let (clip, pass) = (self.settings.clip as f32, policy.track(observations));
        let (actions, weights): (Vec<_>, Vec<_>) =
            steps.iter().map(|step| (step.action, step.weight)).unzip();
        let normalised =
            |step: &Played| (step.advantage() - self.advantage_mean) / self.advantage_deviation;
        let advantages = pass.column(steps.iter().map(normalised));
        // The mask is the one that the move was drawn under, so the ratios start at 1.
        let old = pass.column(steps.iter().map(log_probability));

        let logs = pass.log_probabilities();
        let ratios = (pass.pick(logs.clone(), &actions) - old).exp();
        let clipped = ratios.clone().clamp(1.0 - clip, 1.0 + clip) * advantages.clone();
        let gains = (ratios.clone() * advantages).min_pair(clipped);
        let entropies = -(logs.clone().exp() * logs).sum_dim(1).reshape([-1]);
        let squares = (pass.values() - pass.column(steps.iter().map(|step| step.target))).square();
        let losses = squares.clone() * self.settings.value_weight
            - gains
            - entropies.clone() * self.entropy_weight;
        let losses = taught(
            losses,
            &pass,
            steps.iter().map(|step| step.teachers_move),
            self.teacher_weight,
            1.0,
        );
        let gradients = pass.backward(losses * pass.column(weights.clone()));

        let (ratios, mean) =
            (pass.numbers(&ratios), |column| weighted_mean(pass.numbers(&column), &weights));
        let divergences =
            ratios.iter().map(|ratio| ratio - 1.0 - ratio.max(f32::MIN_POSITIVE).ln());
        let are_clipped = ratios.iter().map(|ratio| f32::from((ratio - 1.0).abs() > clip));
        gradients
            .with_metric("mean_q", mean(pass.values()))
            .with_metric("value_loss", mean(squares))
            .with_metric("entropy", mean(entropies))
            .with_metric("approx_kl", weighted_mean(divergences, &weights))
            .with_metric("clip_fraction", weighted_mean(are_clipped, &weights))
    }
}

/// That of the step's move, when it was played.
fn log_probability(step: &Played) -> f32 {
    step.prediction.probabilities(1.0)[step.action.index()].ln()
}

/// One, the advantage and its square, the return and its square, and an estimate of the entropy.
fn moments(step: &Played) -> [f64; 6] {
    let surprise = -log_probability(step);
    let (advantage, target) = (f64::from(step.advantage()), f64::from(step.target));
    [1.0, advantage, advantage * advantage, target, target * target, surprise.into()]
}

fn sum(rows: impl Iterator<Item = [f64; 6]>) -> [f64; 6] {
    rows.fold([0.0; 6], |sums, row| std::array::from_fn(|index| sums[index] + row[index]))
}
