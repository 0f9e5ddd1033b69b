//! A run's length, which changes when the run is extended or follows a budget of time.
//!
//! Each change is noted in `earlier_steps`, so that the run's settings repeat it exactly.

use std::time::{Duration, Instant};

use snake_env::Observe;

use super::{RunFolder, Trainer};
use crate::config::{EarlierSteps, MAX_STEPS};
use crate::{Config, Error};

/// The share of a budget by which a run may stray before it gets another length, and that lies
/// between two such changes.
const TOLERANCE: f64 = 0.02;
/// The share of a budget over which the speed is measured.
const WINDOW: f64 = 0.15;

/// What a run does about the clock.
#[derive(Debug, Clone, Copy)]
pub enum TimeLimit {
    /// It takes as many steps as fit into this time, together with its evaluations.
    Budget(Duration),
    /// It is saved after this time, and can be resumed.
    Pause(Duration),
}

/// Finds the length at which a run ends on time.
pub(super) struct Clock {
    pub(super) limit: Option<TimeLimit>,
    began: Instant,
    /// The seconds spent on learning so far, with the step that they led to.
    marks: Vec<(f64, u64)>,
    /// What a game of the latest evaluation took, against all its opponents.
    pub(super) seconds_per_game: f64,
    /// The seconds and the step of the latest change.
    changed_at: Option<(f64, u64)>,
}

impl Clock {
    pub(super) fn start(limit: Option<TimeLimit>) -> Self {
        let began = Instant::now();
        Self { limit, began, marks: Vec::new(), seconds_per_game: 0.0, changed_at: None }
    }

    pub(super) fn is_time_to_pause(&self) -> bool {
        matches!(self.limit, Some(TimeLimit::Pause(time)) if self.began.elapsed() >= time)
    }

    /// Takes in that `steps` took `time`, and gives the run's new length if it needs one.
    pub(super) fn fit(&mut self, config: &Config, steps: [u64; 2], time: Duration) -> Option<u64> {
        let Some(TimeLimit::Budget(budget)) = self.limit else { return None };
        let ([before, step], budget) = (steps, budget.as_secs_f64());
        let learning = self.marks.last().map_or(0.0, |mark| mark.0);
        if self.marks.is_empty() {
            self.marks.push((0.0, before));
        }
        let learning = learning + time.as_secs_f64();
        self.marks.push((learning, step));
        let old = self.marks.partition_point(|mark| mark.0 < learning - WINDOW * budget);
        self.marks.drain(..old.saturating_sub(1));
        let speed = (step - self.marks[0].1) as f64 / (learning - self.marks[0].0);

        let (now, steps_left) =
            (self.began.elapsed().as_secs_f64(), config.steps.checked_sub(step)?);
        let every = config.eval.every.of(config.steps);
        let games = config.steps.div_ceil(every).saturating_sub(step / every) * config.eval.games
            + config.eval.final_games;
        let left = (budget - now - games as f64 * self.seconds_per_game).max(0.0);
        let may_change = self.changed_at.is_none_or(|(then, changed)| {
            now - then >= TOLERANCE * budget || step - changed >= steps_left
        });
        let strays = (steps_left as f64 / speed - left).abs() > TOLERANCE * budget;
        (may_change && strays && steps_left > 0 && speed > 0.0).then(|| {
            self.changed_at = Some((now, step));
            step.saturating_add((speed * left) as u64).min(MAX_STEPS)
        })
    }
}

impl<P: Observe> Trainer<P> {
    /// Notes that the run had the length `earlier` up to here.
    pub(super) fn note_length(&mut self, earlier: u64) {
        let (until, lengths) = (self.progress.steps, &mut self.planned.earlier_steps);
        lengths.retain(|length| length.until <= until);
        if until > 0 && lengths.last().is_none_or(|last| last.until < until) {
            lengths.push(EarlierSteps { until, steps: earlier });
        }
    }

    /// Gives the run the length that it has from this step on, and tells whether that is new.
    pub(super) fn follow_length(&mut self, folder: &RunFolder) -> Result<bool, Error> {
        let (step, length) = (self.progress.steps, self.planned.length_at(self.progress.steps));
        if length == self.config.steps {
            return Ok(false);
        }
        if step >= self.config.steps && step < length {
            self.keep_finished_model(folder)?;
        }
        self.config.steps = length;
        Ok(true)
    }
}
