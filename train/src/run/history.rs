//! What a run has recorded so far: its curves and its best model.

use serde::{Deserialize, Serialize};
use snake_env::input::read_text;
use snake_env::{Ending, GameKind};
use snake_eval::spreadsheet_text;

use super::folder::{EVAL_CSV, OPPONENTS_CSV, TRAIN_CSV};
use super::league::League;
use super::log::{Cells, FORMAT_VERSION, Log, cells, read_cells, rounded};
use super::rows::{EvalRow, OpponentRow, TrainRow};
use super::tensorboard::EventFile;
use super::{RunFolder, Verdict};
use crate::learn::Progress;
use crate::play::Tally;
use crate::{Config, Error, Scores};

const TEACHER_WEIGHT: &str = "teacher_weight";
const REWOUND_EPISODES: &str = "rewound_episodes";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct History {
    /// The run's time so far, without its pauses.
    pub(super) seconds: f64,
    /// The step and the time of the last row of `train.csv`.
    pub(super) logged_at: (u64, f64),
    pub(super) evaluated_at: u64,
    pub(super) best: Best,
    train: Log,
    eval: Log,
    /// Solo has none.
    opponents: Option<Log>,
    #[serde(skip)]
    events: Option<EventFile>,
}

/// The weights with the best evaluation so far. Before the first, the result is minus infinity.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Best {
    pub(super) result: f64,
    pub(super) step: u64,
    pub(super) weights: Vec<f32>,
}

impl History {
    pub(super) fn new(config: &Config, metrics: &[&str]) -> Self {
        let mut columns = metrics.to_vec();
        columns.extend(config.teacher.active_agent().map(|_| TEACHER_WEIGHT));
        columns.extend((config.rewinds.share > 0.0).then_some(REWOUND_EPISODES));
        Self {
            seconds: 0.0,
            logged_at: (0, 0.0),
            evaluated_at: 0,
            best: Best { result: f64::NEG_INFINITY, step: 0, weights: Vec::new() },
            train: Log::new::<TrainRow>(&columns),
            eval: Log::new::<EvalRow>(&[]),
            opponents: (config.game == GameKind::Duel).then(|| Log::new::<OpponentRow>(&[])),
            events: None,
        }
    }

    pub(super) fn has_best(&self) -> bool {
        self.best.result.is_finite()
    }

    fn logs(&mut self) -> impl Iterator<Item = (&'static str, &mut Log)> {
        let opponents = self.opponents.iter_mut().map(|log| (OPPONENTS_CSV, log));
        [(TRAIN_CSV, &mut self.train), (EVAL_CSV, &mut self.eval)].into_iter().chain(opponents)
    }

    /// Makes the folder's curves hold these logs and nothing else.
    pub(super) fn rewrite_logs(
        &mut self,
        folder: &RunFolder,
        with_tensorboard: bool,
    ) -> Result<(), Error> {
        self.flush_logs(folder)?;
        let seconds = self.seconds;
        let rows = self
            .logs()
            .flat_map(|(name, log)| read_cells(log.text()).into_iter().map(move |row| (name, row)));
        self.events =
            with_tensorboard.then(|| EventFile::create(folder, seconds, rows)).transpose()?;
        Ok(())
    }

    pub(super) fn flush_logs(&mut self, folder: &RunFolder) -> Result<(), Error> {
        self.logs().try_for_each(|(name, log)| log.flush(folder, name))
    }

    /// False if the folder's `train.csv` plainly began otherwise than this one.
    pub(super) fn agrees_with(&self, folder: &RunFolder) -> bool {
        let first_row = |text: &str| {
            let row: TrainRow =
                csv::Reader::from_reader(text.as_bytes()).deserialize().next()?.ok()?;
            Some((row.step, row.episodes, row.episode_steps, row.loss))
        };
        let found = read_text(&folder.path().join(TRAIN_CSV), u64::MAX)
            .ok()
            .and_then(|text| first_row(&text));
        found.zip(first_row(self.train.text())).is_none_or(|(found, own)| found == own)
    }

    pub(super) fn evaluations(&self) -> Vec<EvalRow> {
        self.eval.rows()
    }

    /// Takes the metrics of `progress`. `results` are the games since the last row, by opponent.
    pub(super) fn log_training(
        &mut self,
        folder: &RunFolder,
        config: &Config,
        progress: &mut Progress,
        results: &[Tally],
    ) -> Result<TrainRow, Error> {
        let (step, metrics, mut all) =
            (progress.steps, std::mem::take(&mut progress.metrics), Tally::default());
        results.iter().for_each(|tally| all.add(tally));
        let per_episode = |total| all.episodes.mean(total).map(rounded);
        let metric = |name: &str| match name {
            TEACHER_WEIGHT => Some(rounded(config.teacher_weight_at(step))),
            REWOUND_EPISODES => Some(all.rewound as f64),
            _ => metrics.mean(name).map(rounded),
        };
        let explores = progress.policy.scores() != Scores::Logits;
        let (last_step, last_seconds) =
            std::mem::replace(&mut self.logged_at, (step, self.seconds));
        let mut row = TrainRow {
            step,
            seconds: rounded(self.seconds),
            steps_per_second: ((step - last_step) as f64 / (self.seconds - last_seconds).max(1e-9))
                .round(),
            updates: progress.optimizer.updates,
            episodes: all.episodes.count,
            episode_return: per_episode(all.episodes.reward),
            episode_score: per_episode(all.episodes.score),
            episode_food: per_episode(all.episodes.food),
            episode_steps: per_episode(all.episodes.steps),
            loss: metric("loss"),
            mean_q: metric("mean_q"),
            epsilon: if explores { rounded(config.epsilon_at(step)) } else { 0.0 },
            learning_rate: rounded(config.learning_rate_at(step)),
            forfeits: all.forfeits,
            metrics: Vec::new(),
            format: FORMAT_VERSION,
        };

        let mut cells = cells(&row);
        let columns = self.train.columns();
        let extra = columns.iter().filter(|&column| cells.iter().all(|(name, _)| name != column));
        row.metrics = extra.map(|name| (name.into(), metric(name))).collect();
        let text = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        cells.extend(row.metrics.iter().map(|(name, value)| (name.clone(), text(*value))));
        append(&mut self.train, self.events.as_ref(), folder, TRAIN_CSV, &cells)?;
        Ok(row)
    }

    pub(super) fn log_opponents(
        &mut self,
        folder: &RunFolder,
        config: &Config,
        league: &League,
        results: &[Tally],
    ) -> Result<(), Error> {
        let Some(log) = &mut self.opponents else { return Ok(()) };
        league.members.iter().zip(league.shares(config)).zip(results).try_for_each(
            |((member, share), tally)| {
                let row = OpponentRow {
                    step: self.logged_at.0,
                    seconds: rounded(self.seconds),
                    opponent: spreadsheet_text(&member.name).into(),
                    games: tally.episodes.count,
                    score: tally.episodes.mean(tally.episodes.score).map(rounded),
                    share: rounded(share),
                    forfeits: tally.forfeits,
                    forfeit_reason: spreadsheet_text(&tally.forfeit_reason).into(),
                    format: FORMAT_VERSION,
                };
                append(log, self.events.as_ref(), folder, OPPONENTS_CSV, &cells(&row))
            },
        )
    }

    pub(super) fn log_evaluation(
        &mut self,
        folder: &RunFolder,
        step: u64,
        verdict: &Verdict,
    ) -> Result<EvalRow, Error> {
        let summary = &verdict.summary;
        let ended = |ending| summary.endings.get(&ending).map_or(0, |results| results.games());
        self.evaluated_at = step;
        let row = EvalRow {
            step,
            seconds: rounded(self.seconds),
            opponent: spreadsheet_text(&verdict.opponent).into(),
            games: summary.games,
            wins: summary.results.wins,
            draws: summary.results.draws,
            losses: summary.results.losses,
            score: rounded(summary.score),
            score_low: rounded(summary.score_low),
            score_high: rounded(summary.score_high),
            mean_food: rounded(summary.mean_food),
            mean_food_low: Some(rounded(summary.mean_food_low)),
            mean_food_high: Some(rounded(summary.mean_food_high)),
            mean_moves: rounded(summary.mean_moves),
            ended_by_target: ended(Ending::Target),
            ended_by_death: ended(Ending::Death),
            ended_by_timeout: ended(Ending::Timeout),
            starved: ended(Ending::Starved),
            forfeits: summary.opponent_forfeits,
            forfeit_reason: spreadsheet_text(&summary.forfeit_note().unwrap_or_default()).into(),
            format: FORMAT_VERSION,
        };
        append(&mut self.eval, self.events.as_ref(), folder, EVAL_CSV, &cells(&row))?;
        Ok(row)
    }
}

/// Adds a row to a log, to its file `name`, and to the event file.
fn append(
    log: &mut Log,
    events: Option<&EventFile>,
    folder: &RunFolder,
    name: &str,
    row: &Cells,
) -> Result<(), Error> {
    log.append(row, folder, name)?;
    events.map_or(Ok(()), |events| events.append(name, row))
}
