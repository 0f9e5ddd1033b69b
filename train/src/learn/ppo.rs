//! PPO: a masked policy with a critic, generalised advantage estimates and a clipped objective.

use super::rollout::Epochs;
use super::{Learner, Played, Rollout, Training, imitate};
use crate::{Checkpoint, Config, Derivatives, Error, Parts, Prediction, Scores, config};

const METRICS: [&str; 6] =
    ["loss", "mean_q", "value_loss", "entropy", "approx_kl", "clip_fraction"];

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

        let epochs =
            Epochs { batch: settings.batch, epochs: settings.epochs, needs_one_score: false };
        epochs.learn(training, &mut self.rollouts, METRICS, |step, seen| objective.loss(step, seen))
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
    fn loss(&self, step: &Played, seen: &Prediction) -> (Derivatives, [f32; 6]) {
        let (clip, value_weight) = (self.settings.clip as f32, self.settings.value_weight as f32);
        // The mask is the one that the move was drawn under, so the ratios start at exactly 1.
        let (chances, played) = (seen.probabilities(1.0), step.action.index());
        let ratio = chances[played] / step.prediction.probabilities(1.0)[played];
        let advantage = (step.advantage() - self.advantage_mean) / self.advantage_deviation;
        let (gain, clipped) = (ratio * advantage, ratio.clamp(1.0 - clip, 1.0 + clip) * advantage);
        let pull = if gain <= clipped { gain } else { 0.0 };

        let logs = chances.map(|chance| if chance > 0.0 { chance.ln() } else { 0.0 });
        let entropy = -chances.iter().zip(logs).map(|(chance, log)| chance * log).sum::<f32>();
        let error = seen.value() - step.target;

        // The derivative of a log-probability by score `index` is `(index == played) - chance`.
        let by_score = |index: usize| {
            -pull * (f32::from(index == played) - chances[index])
                + self.entropy_weight * chances[index] * (logs[index] + entropy)
        };
        let mut by = Derivatives {
            scores: std::array::from_fn(by_score),
            value: 2.0 * value_weight * error,
        };
        let loss = value_weight * error * error - gain.min(clipped) - self.entropy_weight * entropy
            + imitate(seen, step.teachers_move, 1.0, self.teacher_weight, &mut by);
        let divergence = ratio - 1.0 - ratio.max(f32::MIN_POSITIVE).ln();
        let is_clipped = f32::from((ratio - 1.0).abs() > clip);
        (by, [loss, seen.value(), error * error, entropy, divergence, is_clipped])
    }
}

/// One, the advantage and its square, the return and its square, and an estimate of the entropy.
fn moments(step: &Played) -> [f64; 6] {
    let surprise = -step.prediction.probabilities(1.0)[step.action.index()].ln();
    let (advantage, target) = (f64::from(step.advantage()), f64::from(step.target));
    [1.0, advantage, advantage * advantage, target, target * target, surprise.into()]
}

fn sum(rows: impl Iterator<Item = [f64; 6]>) -> [f64; 6] {
    rows.fold([0.0; 6], |sums, row| std::array::from_fn(|index| sums[index] + row[index]))
}

#[cfg(test)]
mod tests {
    use snake_env::{Direction, Moves, Rng};

    use super::*;
    use crate::learn::check_derivatives;

    #[test]
    fn the_derivatives_are_those_of_the_loss() {
        let (settings, mut rng) = (config::Ppo::default(), Rng::new(1));
        let objective = Objective {
            settings: &settings,
            entropy_weight: 0.3,
            teacher_weight: 0.7,
            advantage_mean: 0.1,
            advantage_deviation: 0.5,
        };
        let mut clipped = 0.0;
        for _ in 0..40 {
            let [old, new] = [(); 2].map(|()| [(); 9].map(|()| rng.unit() as f32 - 0.5));
            let mut step =
                Played::new(Prediction::new(&old, Moves::STRAIGHT, Some(old[8])), Direction::Left);
            (step.target, step.teachers_move) = (rng.unit() as f32 - 0.5, Some(Direction::Up));
            clipped += check_derivatives(new, |seen| objective.loss(&step, seen))[5];
        }
        assert!((5.0..35.0).contains(&clipped), "both kinds of step must occur");
    }
}
