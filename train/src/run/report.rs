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
    /// The run now has this length, since it is extended or follows a budget of time.
    Resized(u64),
    /// It is time to pause, and the run is saved.
    Paused {
        /// The steps done.
        step: u64,
        /// How the latest model did on fresh games.
        results: &'a [Verdict],
    },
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
    /// The updates that they led to.
    pub updates: u64,
    /// The step of the best model.
    pub best_step: u64,
    /// The model that it went on from, if any.
    pub parent: Option<ParentReport>,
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
    pub fn advice(&self) -> Option<String> {
        let idle = "it made no update in so few steps, so its weights are those that it began with";
        let weak = "it has not learned: its best model does no better than `random`, so it may need more steps; \
                    \"When a run does not learn\" in docs/training.md has other causes";
        let lines = [(self.updates == 0).then_some(idle), (!self.beats_random).then_some(weak)];
        lines.into_iter().flatten().map(String::from).reduce(|first, next| first + "\n" + &next)
    }
}

/// The model that a run started from, or finished with before it was extended.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ParentReport {
    /// Its name in the run's folder.
    pub file: String,
    /// Whether no later model did as well.
    pub is_best: bool,
    /// How the best model did against it on fresh games, or the last model if it is the best itself.
    pub result: Option<Verdict>,
}

/// A model's result against one opponent.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The opponent; empty in solo.
    pub opponent: String,
    /// Whether the model, or one that it came from, trained against it.
    pub is_training_opponent: bool,
    /// The result.
    #[serde(flatten)]
    pub summary: Summary,
}

impl Verdict {
    /// What follows a score against a training opponent.
    pub const MARK: &str = "; it trained against this opponent";

    /// The result in a line, which marks a score against a training opponent.
    pub fn headline(&self) -> String {
        let mark = if self.is_training_opponent { Self::MARK } else { "" };
        self.summary.headline(&self.opponent) + mark
    }
}
