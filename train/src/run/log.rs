//! The learning curves. `docs/training.md` describes each column.

use std::fs::File;
use std::io::Write;

use serde::{Deserialize, Serialize};

use super::RunFolder;
use crate::Error;

/// The version of all three files, which each row carries.
pub(super) const FORMAT_VERSION: u32 = 1;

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
    /// The mean squared error of the values.
    pub loss: Option<f64>,
    /// The mean value of the moves learned from.
    pub mean_q: Option<f64>,
    /// The chance of a random move.
    pub epsilon: f64,
    /// The learning rate.
    pub learning_rate: f64,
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
    /// The mean number of the learner's moves.
    pub mean_moves: f64,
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
    pub(super) format: u32,
}

/// A CSV file that grows by whole rows.
///
/// Checkpoints hold its text. So a resumed run has exactly the rows up to its checkpoint,
/// whatever was written later and whatever a spreadsheet did to the file meanwhile.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Log {
    text: String,
}

impl Log {
    /// A log with just the header of `R`.
    pub(super) fn new<R: Default + Serialize>() -> Self {
        let with_a_row = to_csv(&R::default(), true);
        Self { text: with_a_row.split_inclusive('\n').take(1).collect() }
    }

    /// Makes the file hold this log and nothing else.
    pub(super) fn rewrite(&self, folder: &RunFolder, name: &str) -> Result<(), Error> {
        folder.write(name, self.text.as_bytes())
    }

    pub(super) fn append(
        &mut self,
        folder: &RunFolder,
        name: &str,
        row: &impl Serialize,
    ) -> Result<(), Error> {
        let (line, path) = (to_csv(row, false), folder.path().join(name));
        self.text.push_str(&line);
        match File::options().append(true).open(&path) {
            Ok(mut file) => file.write_all(line.as_bytes()).map_err(Error::writing(&path)),
            Err(_) => self.rewrite(folder, name),
        }
    }

    pub(super) fn rows<R: serde::de::DeserializeOwned>(&self) -> Vec<R> {
        csv::Reader::from_reader(self.text.as_bytes()).deserialize().flatten().collect()
    }
}

fn to_csv(row: &impl Serialize, with_header: bool) -> String {
    let mut writer = csv::WriterBuilder::new().has_headers(with_header).from_writer(Vec::new());
    writer.serialize(row).expect("a row is flat");
    String::from_utf8_lossy(&writer.into_inner().expect("memory can be written")).into_owned()
}

/// Six significant digits, which keeps the files readable.
pub(super) fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
