//! What a run has recorded so far: its curves and its best model.

use serde::{Deserialize, Serialize};
use snake_eval::{Summary, spreadsheet_text};

use super::RunFolder;
use super::league::League;
use super::log::{EvalRow, FORMAT_VERSION, Log, OpponentRow, TrainRow, rounded};
use crate::Error;
use crate::learn::{EpisodeTotals, Student};

const TRAIN_CSV: &str = "train.csv";
const EVAL_CSV: &str = "eval.csv";
const OPPONENTS_CSV: &str = "opponents.csv";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct History {
    /// The run's time so far, over all its sittings.
    pub(super) seconds: f64,
    /// The step and the time of the last row of `train.csv`.
    pub(super) logged_at: (u64, f64),
    pub(super) evaluated_at: u64,
    pub(super) best: Best,
    train: Log,
    eval: Log,
    /// Solo has none.
    opponents: Option<Log>,
}

/// The weights with the best evaluation so far; before the first, those that the run began with.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Best {
    pub(super) merit: f64,
    pub(super) step: u64,
    pub(super) weights: Vec<f32>,
}

impl History {
    pub(super) fn new(student: &Student, has_opponents: bool) -> Self {
        Self {
            seconds: 0.0,
            logged_at: (0, 0.0),
            evaluated_at: 0,
            best: Best { merit: f64::NEG_INFINITY, step: 0, weights: student.weights.clone() },
            train: Log::new::<TrainRow>(),
            eval: Log::new::<EvalRow>(),
            opponents: has_opponents.then(Log::new::<OpponentRow>),
        }
    }

    pub(super) fn rewrite_logs(&self, folder: &RunFolder) -> Result<(), Error> {
        self.train.rewrite(folder, TRAIN_CSV)?;
        self.eval.rewrite(folder, EVAL_CSV)?;
        self.opponents.iter().try_for_each(|log| log.rewrite(folder, OPPONENTS_CSV))
    }

    pub(super) fn evaluations(&self) -> Vec<EvalRow> {
        self.eval.rows()
    }

    /// `results` are the games since the last row, by opponent.
    pub(super) fn log_training(
        &mut self,
        folder: &RunFolder,
        student: &Student,
        results: &[EpisodeTotals],
    ) -> Result<TrainRow, Error> {
        let mut all = EpisodeTotals::default();
        results.iter().for_each(|totals| all.add(totals));
        let per_episode = |total| all.mean(total).map(rounded);
        let per_update = |total: f64| {
            (student.recent.count > 0).then(|| rounded(total / student.recent.count as f64))
        };
        let (last_step, last_seconds) =
            std::mem::replace(&mut self.logged_at, (student.steps, self.seconds));
        let row = TrainRow {
            step: student.steps,
            seconds: rounded(self.seconds),
            steps_per_second: ((student.steps - last_step) as f64
                / (self.seconds - last_seconds).max(1e-9))
            .round(),
            updates: student.updates(),
            episodes: all.count,
            episode_return: per_episode(all.reward),
            episode_score: per_episode(all.score),
            episode_food: per_episode(all.food),
            episode_steps: per_episode(all.steps),
            loss: per_update(student.recent.loss),
            mean_q: per_update(student.recent.value),
            epsilon: rounded(student.epsilon()),
            learning_rate: rounded(student.learning_rate()),
            format: FORMAT_VERSION,
        };
        self.train.append(folder, TRAIN_CSV, &row)?;
        Ok(row)
    }

    pub(super) fn log_opponents(
        &mut self,
        folder: &RunFolder,
        league: &League,
        shares: &[f64],
        results: &[EpisodeTotals],
    ) -> Result<(), Error> {
        let Some(log) = &mut self.opponents else { return Ok(()) };
        league.members.iter().zip(shares).zip(results).try_for_each(|((member, &share), totals)| {
            let row = OpponentRow {
                step: self.logged_at.0,
                seconds: rounded(self.seconds),
                opponent: spreadsheet_text(&member.name).into(),
                games: totals.count,
                score: totals.mean(totals.score).map(rounded),
                share: rounded(share),
                format: FORMAT_VERSION,
            };
            log.append(folder, OPPONENTS_CSV, &row)
        })
    }

    pub(super) fn log_evaluation(
        &mut self,
        folder: &RunFolder,
        step: u64,
        opponent: &str,
        summary: &Summary,
    ) -> Result<EvalRow, Error> {
        self.evaluated_at = step;
        let row = EvalRow {
            step,
            seconds: rounded(self.seconds),
            opponent: spreadsheet_text(opponent).into(),
            games: summary.games,
            wins: summary.results.wins,
            draws: summary.results.draws,
            losses: summary.results.losses,
            score: rounded(summary.score),
            score_low: rounded(summary.score_low),
            score_high: rounded(summary.score_high),
            mean_food: rounded(summary.mean_food),
            mean_moves: rounded(summary.mean_moves),
            format: FORMAT_VERSION,
        };
        self.eval.append(folder, EVAL_CSV, &row)?;
        Ok(row)
    }
}
