//! The rows of the learning curves. `docs/formats.md` describes each column.

use serde::{Deserialize, Serialize};

/// A row of `train.csv`. Means cover the time since the last row, and are `None` if nothing
/// happened in it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrainRow {
    /// The learner's moves so far.
    pub step: u64,
    /// The run's time so far.
    pub seconds: f64,
    /// Steps a second.
    pub steps_per_second: f64,
    /// Updates so far.
    pub updates: u64,
    /// Games that ended since the last row.
    pub episodes: u64,
    /// Their mean sum of rewards.
    pub episode_return: Option<f64>,
    /// Their mean score, with exploration and early endings.
    pub episode_score: Option<f64>,
    /// The mean food that the learner ate in them.
    pub episode_food: Option<f64>,
    /// Their mean number of steps.
    pub episode_steps: Option<f64>,
    /// The mean loss.
    pub loss: Option<f64>,
    /// The mean value of the moves or positions learned from.
    pub mean_q: Option<f64>,
    /// The chance of a random move.
    pub epsilon: f64,
    /// The learning rate.
    pub learning_rate: f64,
    /// The games that the opponent forfeited. `opponents.csv` has the reasons.
    #[serde(default)]
    pub forfeits: u64,
    /// The columns of the learner, the teacher and the rewinds.
    #[serde(skip)]
    pub metrics: Vec<(String, Option<f64>)>,
    /// The version of the file's format.
    pub format: u32,
}

/// A row of `eval.csv`: one evaluation against one opponent, by the real rules.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EvalRow {
    /// The learner's moves so far.
    pub step: u64,
    /// The run's time so far.
    pub seconds: f64,
    /// The opponent; empty in solo.
    pub opponent: String,
    /// Games played.
    pub games: u64,
    /// Games won, or solo boards filled.
    pub wins: u64,
    /// Games drawn.
    pub draws: u64,
    /// The other games.
    pub losses: u64,
    /// The mean score.
    pub score: f64,
    /// The lower end of its 95% interval.
    pub score_low: f64,
    /// The upper end of its 95% interval.
    pub score_high: f64,
    /// The mean food eaten.
    pub mean_food: f64,
    /// The lower end of its 95% interval. A run of an earlier release lacks it.
    pub mean_food_low: Option<f64>,
    /// The upper end of its 95% interval.
    pub mean_food_high: Option<f64>,
    /// The mean number of the learner's moves.
    pub mean_moves: f64,
    /// Games in which a snake reached the target, or filled the solo board.
    #[serde(default)]
    pub ended_by_target: u64,
    /// Games that ended with a fatal move of either snake.
    #[serde(default)]
    pub ended_by_death: u64,
    /// Duels that ended on the idle counter.
    #[serde(default)]
    pub ended_by_timeout: u64,
    /// Solo games in which the snake went too long without food.
    #[serde(default)]
    pub starved: u64,
    /// The games that the opponent forfeited.
    #[serde(default)]
    pub forfeits: u64,
    /// Who forfeited and why; empty if nobody did.
    #[serde(default)]
    pub forfeit_reason: String,
    /// The columns that count the losses by cause.
    #[serde(skip)]
    pub losses_by_cause: Vec<(String, u64)>,
    /// The version of the file's format.
    pub format: u32,
}

/// A row of `opponents.csv`: the training games against one opponent since its last row.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct OpponentRow {
    pub(super) step: u64,
    pub(super) seconds: f64,
    pub(super) opponent: String,
    pub(super) games: u64,
    pub(super) score: Option<f64>,
    pub(super) share: f64,
    pub(super) forfeits: u64,
    pub(super) forfeit_reason: String,
    pub(super) format: u32,
}
