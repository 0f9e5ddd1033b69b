//! What DQN and PQN share: exploring, advantage learning, and learning from a teacher.
//!
//! Noise in the values easily drowns the small differences between moves. Advantage learning adds to
//! each target α times the move's old advantage, which leaves the best move and the position's value
//! as they are, and stretches the other moves' gaps by 1 / (1 − α).

use snake_env::{Direction, Rng};

use super::{Training, weighted_mean};
use crate::burn::tensor::Tensor;
use crate::{ForwardPass, Gradients, Prediction, Scores};

/// The columns that Q-learning adds to the log.
pub(super) const COLUMNS: &[&str] = &["td_error", "action_gap"];

/// The settings as they stand at one step of a run.
pub(super) struct QLearning {
    epsilon: f64,
    /// Of the softmax that moves are drawn from. At 0 the best one is taken.
    temperature: f32,
    pub(super) alpha: f32,
    teacher_weight: f32,
    teacher_temperature: f32,
}

impl QLearning {
    pub(super) fn now(training: &Training<'_>) -> Self {
        let config = training.config();
        Self {
            epsilon: training.epsilon(),
            temperature: training.scheduled(&config.exploration.temperature) as f32,
            alpha: config.advantage_learning as f32,
            teacher_weight: training.teacher_weight(),
            teacher_temperature: match config.scores() {
                Scores::ActionValues => config.teacher.temperature as f32,
                scores => scores.temperature(),
            },
        }
    }

    /// The `actions` that were played, if the loss reads no other's score.
    pub(super) fn only<'a>(&self, actions: &'a [Direction]) -> Option<&'a [Direction]> {
        (self.teacher_weight == 0.0 && self.alpha == 0.0).then_some(actions)
    }

    pub(super) fn choose(&self, seen: &Prediction, rng: &mut Rng) -> Direction {
        match rng.chance(self.epsilon) {
            true => seen.mask().pick(rng),
            false if self.temperature > 0.0 => seen.sample(self.temperature, rng).0,
            false => seen.best(),
        }
    }

    /// What advantage learning adds to the target of `action`, given an old prediction.
    pub(super) fn bonus(&self, old: &Prediction, action: Direction) -> f32 {
        if self.alpha == 0.0 {
            return 0.0;
        }
        let chances = old.probabilities(self.temperature);
        let mean: f32 =
            old.mask().iter().map(|other| chances[other.index()] * old.score(other)).sum();
        self.alpha * (old.score(action) - mean)
    }

    /// The value of each of `actions`. Under advantage learning it is the position's value, plus how
    /// far the action's score lies above the mean score of the moves that would be played.
    pub(super) fn values(&self, pass: &ForwardPass<'_>, actions: &[Direction]) -> Tensor<1> {
        if self.alpha == 0.0 {
            return pass.scores_of(actions);
        }
        let mean = (pass.scores() * pass.probabilities(self.temperature)).sum_dim(1).reshape([-1]);
        pass.values() + pass.scores_of(actions) - mean
    }

    /// Adds to each sample's loss a pull towards the teacher's move, while there is a teacher.
    pub(super) fn taught(
        &self,
        losses: Tensor<1>,
        pass: &ForwardPass<'_>,
        moves: impl Iterator<Item = Option<Direction>>,
    ) -> Tensor<1> {
        super::taught(losses, pass, moves, self.teacher_weight, self.teacher_temperature)
    }

    /// Adds the means of the `values`, or of the positions' own, and of the `errors` to the log.
    pub(super) fn logged(
        &self,
        gradients: Gradients,
        pass: &ForwardPass<'_>,
        values: Tensor<1>,
        errors: &[f32],
        weights: &[f32],
    ) -> Gradients {
        let values = pass.numbers(&if self.alpha == 0.0 { values } else { pass.values() });
        let error = weighted_mean(errors.iter().map(|error| error.abs()), weights);
        gradients
            .with_metric("mean_q", weighted_mean(values, weights))
            .with_metric("td_error", error)
    }
}

/// The mean gap between the two best scores, where there are two.
pub(super) fn action_gap<'a>(predictions: impl Iterator<Item = &'a Prediction>) -> Option<f64> {
    let gap = |seen: &Prediction| {
        let best = seen.best();
        let others = seen.mask().iter().filter(|&action| action != best);
        others.map(|action| f64::from(seen.score(best) - seen.score(action))).reduce(f64::min)
    };
    let (sum, count) =
        predictions.filter_map(gap).fold((0.0, 0.0), |(sum, n), gap| (sum + gap, n + 1.0));
    (count > 0.0).then(|| sum / count)
}
