//! What a run has recorded so far: its curves and its best model.

use std::mem::{replace, take};

use serde::{Deserialize, Serialize};
use snake_env::input::read_text;
use snake_env::{Ending, LossCause, Observe};
use snake_eval::spreadsheet_text;

use super::folder::{EVAL_CSV, OPPONENTS_CSV, TRAIN_CSV};
use super::log::{Cells, FORMAT_VERSION, Log, cells, read_cells, reader, rounded};
use super::rows::{EvalRow, OpponentRow, TrainRow};
use super::tensorboard::EventFile;
use super::{RunFolder, Trainer, Verdict};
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
        let causes = Vec::from_iter(LossCause::of(config.game).iter().map(|cause| cause.column()));
        Self {
            seconds: 0.0,
            logged_at: (0, 0.0),
            evaluated_at: 0,
            best: Best { result: f64::NEG_INFINITY, step: 0, weights: Vec::new() },
            train: Log::new::<TrainRow>(&columns),
            eval: Log::new::<EvalRow>(&Vec::from_iter(causes.iter().map(String::as_str))),
            opponents: config.game.has_opponents().then(|| Log::new::<OpponentRow>(&[])),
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

    /// Begins an event file that holds these logs and nothing else.
    pub(super) fn begin_events(&mut self, folder: &RunFolder) -> Result<(), Error> {
        let seconds = self.seconds;
        let logs = self.logs().map(|(name, log)| (name, read_cells(&log.text)));
        self.events = Some(EventFile::create(folder, seconds, logs)?);
        Ok(())
    }

    /// Makes the folder's curves hold these logs and nothing else.
    pub(super) fn flush_logs(&mut self, folder: &RunFolder) -> Result<(), Error> {
        self.logs().try_for_each(|(name, log)| log.flush(folder, name))
    }

    /// False if the folder's `train.csv` plainly began otherwise than this one.
    pub(super) fn agrees_with(&self, folder: &RunFolder) -> bool {
        let first_row = |text: &str| {
            let row: TrainRow = reader(text).deserialize().next()?.ok()?;
            Some((row.step, row.episodes, row.episode_steps, row.loss))
        };
        let found = read_text(&folder.path().join(TRAIN_CSV), u64::MAX).unwrap_or_default();
        first_row(&found).zip(first_row(&self.train.text)).is_none_or(|(found, own)| found == own)
    }

    pub(super) fn evaluations(&self) -> Vec<EvalRow> {
        reader(&self.eval.text).deserialize().flatten().collect()
    }

    pub(super) fn log_evaluation(
        &mut self,
        folder: &RunFolder,
        step: u64,
        verdict: &Verdict,
    ) -> Result<EvalRow, Error> {
        let summary = &verdict.summary;
        let ended = |ending| summary.endings.get(&ending).map_or(0, |results| results.games());
        let lost = |cause: &LossCause| {
            (cause.column(), summary.loss_causes.get(cause).copied().unwrap_or_default())
        };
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
            losses_by_cause: LossCause::of(summary.game).iter().map(lost).collect(),
            format: FORMAT_VERSION,
        };
        let mut line = cells(&row);
        line.extend(row.losses_by_cause.iter().map(|(name, n)| (name.clone(), n.to_string())));
        self.append(folder, EVAL_CSV, &line)?;
        Ok(row)
    }

    /// Adds a row to the log `name` if the run has it, to its file, and to the event file.
    fn append(&mut self, folder: &RunFolder, name: &str, row: &Cells) -> Result<(), Error> {
        let Some((_, log)) = self.logs().find(|&(own, _)| own == name) else { return Ok(()) };
        log.append(row, folder, name)?;
        self.events.as_ref().map_or(Ok(()), |events| events.append(name, row))
    }
}

impl<P: Observe> Trainer<P> {
    /// Takes the metrics and the games since the last row, and logs them in all and by opponent.
    pub(super) fn log_training(&mut self, folder: &RunFolder) -> Result<TrainRow, Error> {
        let Self { config, progress, history, league, unlogged, .. } = self;
        let (step, seconds, metrics) =
            (progress.steps, history.seconds, take(&mut progress.metrics));
        let mut all = Tally::default();
        unlogged.iter().for_each(|tally| all.add(tally));
        let per_episode = |total| all.episodes.mean(total).map(rounded);
        let metric = |name: &str| match name {
            TEACHER_WEIGHT => Some(rounded(config.teacher_weight_at(step))),
            REWOUND_EPISODES => Some(all.rewound as f64),
            _ => metrics.mean(name).map(rounded),
        };
        let explores = progress.policy.scores() != Scores::Logits;
        let (last_step, last_seconds) = replace(&mut history.logged_at, (step, seconds));
        let mut row = TrainRow {
            step,
            seconds: rounded(seconds),
            steps_per_second: ((step - last_step) as f64 / (seconds - last_seconds).max(1e-9))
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

        let mut line = cells(&row);
        let columns = history.train.columns();
        let extra = columns.iter().filter(|&column| line.iter().all(|(name, _)| name != column));
        row.metrics = extra.map(|name| (name.into(), metric(name))).collect();
        let text = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        line.extend(row.metrics.iter().map(|(name, value)| (name.clone(), text(*value))));
        history.append(folder, TRAIN_CSV, &line)?;

        let opponents = league.members.iter().zip(league.shares(config));
        for (tally, (member, share)) in unlogged.iter().zip(opponents) {
            let row = OpponentRow {
                step,
                seconds: row.seconds,
                opponent: spreadsheet_text(&member.name).into(),
                games: tally.episodes.count,
                score: tally.episodes.mean(tally.episodes.score).map(rounded),
                share: rounded(share),
                forfeits: tally.forfeits,
                forfeit_reason: spreadsheet_text(&tally.forfeit_reason).into(),
                format: FORMAT_VERSION,
            };
            history.append(folder, OPPONENTS_CSV, &cells(&row))?;
        }
        unlogged.fill(Tally::default());
        Ok(row)
    }
}
