//! What DQN and PQN share: exploring, advantage learning, and the loss.
//!
//! Noise in the values easily drowns the small differences between moves. Advantage learning adds to
//! each target α times the move's old advantage, which leaves the best move and the position's value
//! as they are, and stretches the other moves' gaps by 1 / (1 − α).

use snake_env::{Direction, Rng};

use super::{Training, imitate};
use crate::{Derivatives, Prediction, Scores};

/// The loss, then the other means that [`QLearning::loss`] gives.
pub(super) const METRICS: [&str; 3] = ["loss", "mean_q", "td_error"];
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

    /// Whether the loss needs only the score of the move that was played.
    pub(super) fn needs_one_score(&self) -> bool {
        self.teacher_weight == 0.0 && self.alpha == 0.0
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
        if self.alpha == 0.0 { 0.0 } else { self.alpha * advantage(old, action, &self.policy(old)) }
    }

    /// The squared error of the value of `action`, and a pull towards the teacher's move.
    pub(super) fn loss(
        &self,
        seen: &Prediction,
        action: Direction,
        target: f32,
        teachers_move: Option<Direction>,
    ) -> (Derivatives, [f32; 3]) {
        let (mut by, mut value) = (Derivatives::default(), seen.score(action));
        let error;
        if self.alpha == 0.0 {
            error = value - target;
        } else {
            let policy = self.policy(seen);
            value = seen.value();
            error = value + advantage(seen, action, &policy) - target;
            by = Derivatives {
                scores: policy.map(|chance| -2.0 * error * chance),
                value: 2.0 * error,
            };
        }
        by.scores[action.index()] += 2.0 * error;
        let taught =
            imitate(seen, teachers_move, self.teacher_temperature, self.teacher_weight, &mut by);
        (by, [error * error + taught, value, error.abs()])
    }

    /// The chance of each move, but for the random ones.
    fn policy(&self, seen: &Prediction) -> [f32; 8] {
        match self.temperature {
            0.0 => Direction::ALL.map(|action| f32::from(action == seen.best())),
            temperature => seen.probabilities(temperature),
        }
    }
}

/// The score of `action`, less the mean score under `policy`.
fn advantage(seen: &Prediction, action: Direction, policy: &[f32; 8]) -> f32 {
    let mean: f32 = seen.mask().iter().map(|other| policy[other.index()] * seen.score(other)).sum();
    seen.score(action) - mean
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::check_derivatives;

    #[test]
    fn the_derivatives_are_those_of_the_loss() {
        let mut rng = Rng::new(1);
        for alpha in [0.0, 0.9] {
            let q = QLearning {
                epsilon: 0.0,
                temperature: 0.0,
                alpha,
                teacher_weight: 0.7,
                teacher_temperature: 0.5,
            };
            for _ in 0..10 {
                let outputs = [(); 9].map(|()| rng.unit() as f32 - 0.5);
                check_derivatives(outputs, |seen| {
                    q.loss(seen, Direction::Left, 0.3, Some(Direction::Up))
                });
            }
        }
    }
}
