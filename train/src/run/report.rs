//! What a run tells its caller.

use serde::Serialize;
use snake_eval::Summary;

use super::{EvalRow, TrainRow};
use crate::Aids;

/// A message from a running [`crate::Trainer`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The run starts or resumes.
    Started {
        /// The steps done before.
        step: u64,
        /// The evaluations made before.
        evaluations: &'a [EvalRow],
    },
    /// This many steps are done. It comes several times a second, during evaluations too.
    Stepped(u64),
    /// A row was added to `train.csv`.
    Logged(&'a TrainRow),
    /// A row was added to `eval.csv`.
    Evaluated(&'a EvalRow),
}

/// The closing result of a finished run, as kept in its `result.json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the file's format.
    pub format: u32,
    /// The program's version.
    pub version: &'static str,
    /// The steps done.
    pub steps: u64,
    /// The time they took.
    pub seconds: f64,
    /// The step of the best model.
    pub best_step: u64,
    /// Its training opponents.
    pub trained_against: Vec<String>,
    /// The opponents whose games chose it as the best.
    pub chosen_against: Vec<String>,
    /// What helped it to learn.
    #[serde(flatten)]
    pub aids: Aids,
    /// How that model did on fresh games: against each of `eval.opponents`, or alone in solo.
    pub results: Vec<Verdict>,
    /// Whether it clearly beat `random` in 100 further games, or in solo ate clearly more.
    pub beats_random: bool,
}

impl Report {
    /// What to tell the user of a run that has not learned.
    pub fn advice(&self) -> Option<&'static str> {
        (!self.beats_random).then_some(
            "it has not learned: its best model does no better than `random`, so it may need more steps; \
             \"When a run does not learn\" in docs/training.md has other causes",
        )
    }
}

/// A model's result against one opponent.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The opponent; empty in solo.
    pub opponent: String,
    /// The result.
    #[serde(flatten)]
    pub summary: Summary,
}
