//! Settings for a run that goes on from a model.

use super::{Algorithm, Config, Schedule};
use crate::{Aids, ModelInfo, Scores};

/// The highest learning rate, entropy bonus and chance of a random move that a trained model
/// starts with. More would undo what it has learned.
const GENTLE_RATE: f64 = 5e-5;
const GENTLE_ENTROPY: f64 = 0.001;
const GENTLE_EPSILON: f64 = 0.005;

impl Config {
    /// These settings with all that the model of `info` records of its own run. It gets no aid
    /// that it did without.
    #[must_use]
    pub fn as_recorded_by(mut self, info: &ModelInfo) -> Self {
        self = self.with_rules(info.rules).with_learner_of(info);
        if info.is_untrained() {
            return self;
        }
        if info.steps > 0 {
            (self.gamma, self.env.rewards) = (info.gamma, info.rewards);
            self.shaping = Schedule::constant(1.0);
        }
        let lacks = |aid| !info.aids.has(aid) && !info.aids.has(Aids::NOT_KNOWN);
        if lacks(Aids::EARLY_ENDINGS) {
            self.env.early_ending.share = 0.0;
        }
        if lacks(Aids::RANDOM_STARTS) {
            self.starts.random = Schedule::constant(0.0);
        }
        if lacks(Aids::RING_STARTS) {
            self.starts.ring = Schedule::constant(0.0);
        }
        if lacks("rewinds") {
            self.rewinds.share = 0.0;
        }
        self
    }

    /// These settings with the network of `info`, and a learner that can train it. A trained model
    /// starts gently, with each schedule at its end.
    #[must_use]
    pub fn going_on_from(mut self, info: &ModelInfo) -> Self {
        if self.scores() != info.scores {
            self = self.with_learner_of(info);
        }
        (self.env.observation, self.env.window_radius) = (info.observation, info.window_radius);
        self.network = info.architecture.clone();
        if info.is_untrained() {
            return self;
        }
        let Self { shaping, starts, exploration, ppo, optimizer, .. } = &mut self;
        let starts = [&mut starts.usual, &mut starts.random, &mut starts.ring, &mut starts.saved];
        let others = [shaping, &mut exploration.temperature, &mut ppo.target_entropy];
        starts.into_iter().chain(others).for_each(|it| *it = Schedule::constant(it.end));
        optimizer.learning_rate = optimizer.learning_rate.min(GENTLE_RATE);
        exploration.start = exploration.start.min(exploration.end.max(GENTLE_EPSILON));
        ppo.entropy = ppo.entropy.min(GENTLE_ENTROPY);
        ppo.entropy_end = ppo.entropy_end.min(GENTLE_ENTROPY);
        self.teacher.agent = None;
        (self.eval.choose, self.eval.parent) = (true, true);
        self
    }

    fn with_learner_of(mut self, info: &ModelInfo) -> Self {
        let is_pqn = info.algorithm.as_deref() == Some("pqn");
        self.algorithm = match info.scores {
            Scores::Logits => return self.with_algorithm(Algorithm::Ppo),
            _ if is_pqn => Algorithm::Pqn,
            _ => Algorithm::Dqn,
        };
        if self.scores() != info.scores {
            let has_advantages = info.scores == Scores::Advantages;
            let (alpha, temperature) = if has_advantages { (0.98, 0.1) } else { (0.0, 0.0) };
            self.advantage_learning = alpha;
            self.exploration.temperature = Schedule::constant(temperature);
            (self.exploration.start, self.exploration.end) = (GENTLE_EPSILON, GENTLE_EPSILON / 5.0);
        }
        self
    }
}
