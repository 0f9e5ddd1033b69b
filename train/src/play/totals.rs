//! Sums over finished training games.

use serde::{Deserialize, Serialize};
use snake_env::{Ending, Step};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct EpisodeTotals {
    pub(crate) count: u64,
    pub(crate) reward: f64,
    pub(crate) score: f64,
    pub(crate) food: f64,
    pub(crate) steps: f64,
}

impl EpisodeTotals {
    pub(crate) fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.reward += other.reward;
        self.score += other.score;
        self.food += other.food;
        self.steps += other.steps;
    }

    /// `total` for an episode, if there was any.
    pub(crate) fn mean(&self, total: f64) -> Option<f64> {
        (self.count > 0).then(|| total / self.count as f64)
    }
}

/// The games against one opponent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// Only games that were played from their start.
    pub(crate) episodes: EpisodeTotals,
    /// Those of them that the opponent forfeited, and its latest reason.
    pub(crate) forfeits: u64,
    pub(crate) forfeit_reason: String,
    /// Games that began with a rewind.
    pub(crate) rewound: u64,
}

impl Tally {
    /// Counts the game that ended with `last`, and had a sum of rewards of `reward`.
    pub(super) fn count(&mut self, last: &Step, reward: f32) {
        let Some(outcome) = last.info.outcome else { return };
        self.forfeits += u64::from(outcome.ending == Ending::Forfeit);
        self.episodes.add(&EpisodeTotals {
            count: 1,
            reward: reward.into(),
            score: outcome.score(last.info.seat),
            food: last.info.scores[last.info.seat.index()].into(),
            steps: last.info.steps.into(),
        });
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.episodes.add(&other.episodes);
        self.forfeits += other.forfeits;
        self.rewound += other.rewound;
        if !other.forfeit_reason.is_empty() {
            self.forfeit_reason.clone_from(&other.forfeit_reason);
        }
    }
}
