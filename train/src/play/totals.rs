//! Sums that go into the log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snake_env::{AnySeat, Ending, GameKind, Info};

/// The sum and the count of what was recorded under each name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Metrics(pub(crate) BTreeMap<String, (f64, f64)>);

impl Metrics {
    pub(crate) fn add(&mut self, name: &str, value: f64, weight: f64) {
        match self.0.get_mut(name) {
            Some((sum, count)) => (*sum, *count) = (*sum + weight * value, *count + weight),
            None => _ = self.0.insert(name.into(), (weight * value, weight)),
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, (sum, count))| self.add(&name, sum / count, count));
    }

    pub(crate) fn mean(&self, name: &str) -> Option<f64> {
        self.0.get(name).filter(|(_, count)| *count > 0.0).map(|(sum, count)| sum / count)
    }
}

/// The ways in which a game may end short of its target, each with the column of its share.
pub(crate) fn ending_columns(game: GameKind) -> &'static [(Ending, &'static str)] {
    match game {
        GameKind::Duel => {
            &[(Ending::Death, "died"), (Ending::Timeout, "timed_out"), (Ending::Decided, "decided")]
        }
        GameKind::Battlesnake => &[(Ending::Cut, "cut")],
        GameKind::Solo => &[(Ending::Death, "died"), (Ending::Starved, "starved")],
    }
}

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
    /// Counts a game in which `seat` had `score`, and a sum of rewards of `reward`.
    pub(super) fn count<S: AnySeat>(&mut self, score: f64, seat: S, last: &Info<S>, reward: f32) {
        self.forfeits += u64::from(last.outcome.is_some_and(|end| end.ending == Ending::Forfeit));
        self.episodes.add(&EpisodeTotals {
            count: 1,
            reward: reward.into(),
            score,
            food: last.scores[seat].into(),
            steps: last.steps.into(),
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
