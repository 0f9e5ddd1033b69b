//! The loop of a run, from its start or its checkpoint to its end or a stop.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use snake_env::Observe;

use super::kept_models::parts_done;
use super::{Event, Report, RunFolder, Trainer};
use crate::Error;

/// How often the caller is asked, during an evaluation, whether to go on.
const ASK_EVERY: Duration = Duration::from_millis(200);
/// A run that saves often trains this many times as long as it saves.
const TRAINING_PER_SAVING: f64 = 50.0;

impl<P: Observe> Trainer<P> {
    /// Trains in `folder`, from its checkpoint if it has one, and tells `observe` what happens.
    ///
    /// If `observe` breaks, or it is time to pause, the run is saved so that it can be resumed,
    /// and there is no report.
    pub fn run(
        mut self,
        folder: &RunFolder,
        mut observe: impl FnMut(Event<'_>) -> ControlFlow<()> + Send,
    ) -> Result<Option<Report>, Error> {
        // On one of the pool's threads, handing work to the others needs no sleeping and waking.
        rayon::scope(|_| {
            let caller = Caller {
                observe: Mutex::new((&mut observe, Instant::now())),
                has_stopped: false.into(),
            };
            self.prepare(folder)?;
            self.train(folder, &caller)?;
            self.save(folder)?;
            let step = self.progress.steps;
            let should_stop = || caller.wants_to_stop(step);
            if caller.has_stopped() {
                return Ok(None);
            }
            if step >= self.config.steps {
                return self.conclude(folder, &should_stop);
            }
            if let Some(results) = self.judge_latest(&should_stop)? {
                caller.tell(Event::Paused { step, results: &results });
            }
            Ok(None)
        })
    }

    fn train(&mut self, folder: &RunFolder, caller: &Caller<'_>) -> Result<(), Error> {
        let (began, seconds_before) = (Instant::now(), self.history.seconds);
        let mut due = if self.saves_often {
            self.checkpoint(folder)?
        } else {
            self.config.checkpoint_seconds
        };
        let mut saved = began;
        caller.tell(Event::Started {
            step: self.progress.steps,
            evaluations: &self.history.evaluations(),
        });
        // It may have been stopped in the middle of an evaluation.
        self.catch_up(folder, caller)?;
        while self.progress.steps < self.config.steps
            && !caller.has_stopped()
            && !self.clock.is_time_to_pause()
        {
            let (advancing, before, step) = (Instant::now(), self.progress.steps, self.advance()?);
            if let Some(length) = self.clock.fit(&self.config, [before, step], advancing.elapsed())
            {
                self.note_length(self.planned.steps);
                self.planned.steps = length;
                self.save_settings(folder)?;
            }
            if parts_done(&self.config, step) > parts_done(&self.config, before) {
                self.check_finite()?;
                folder.keep_model(&self.config, &self.model())?;
            }
            self.history.seconds = seconds_before + began.elapsed().as_secs_f64();
            self.catch_up(folder, caller)?;
            caller.tell(Event::Stepped(step));
            if saved.elapsed().as_secs_f64() >= due {
                (due, saved) = (self.checkpoint(folder)?, Instant::now());
            }
        }
        Ok(())
    }

    /// Saves the run, and returns the seconds until it should be saved again.
    fn checkpoint(&mut self, folder: &RunFolder) -> Result<f64, Error> {
        let (began, longest) = (Instant::now(), self.config.checkpoint_seconds);
        self.save(folder)?;
        let affordable = TRAINING_PER_SAVING * began.elapsed().as_secs_f64();
        Ok(if self.saves_often { affordable.min(longest) } else { longest })
    }

    /// Does all that falls due at this step, by the run's old length and by any new one.
    fn catch_up(&mut self, folder: &RunFolder, caller: &Caller<'_>) -> Result<(), Error> {
        self.report_what_is_due(folder, caller)?;
        if !caller.has_stopped() && self.follow_length(folder)? {
            caller.tell(Event::Resized(self.config.steps));
            self.report_what_is_due(folder, caller)?;
        }
        Ok(())
    }

    fn report_what_is_due(&mut self, folder: &RunFolder, caller: &Caller<'_>) -> Result<(), Error> {
        let (step, end) = (self.progress.steps, self.config.steps);
        let is_due =
            |every: u64, last: u64| step / every > last / every || (step >= end && step > last);
        if is_due(self.config.log_every.of(end), self.history.logged_at.0) {
            caller.tell(Event::Logged(&self.log_training(folder)?));
        }
        let should_stop = || caller.wants_to_stop(step);
        let rows = self.evaluate_parent(folder, &should_stop).and_then(|mut rows| {
            if is_due(self.config.eval.every.of(end), self.history.evaluated_at) {
                rows.extend(self.evaluate(folder, &should_stop)?);
            }
            Ok(rows)
        });
        // A judge that fails has not touched the training.
        let rows = rows.inspect_err(|_| _ = self.save(folder))?;
        rows.iter().for_each(|row| caller.tell(Event::Evaluated(row)));
        Ok(())
    }
}

type Observer<'a> = &'a mut (dyn FnMut(Event<'_>) -> ControlFlow<()> + Send);

/// Whoever started the run. The threads of an evaluation can ask it too.
struct Caller<'a> {
    /// With the time when it was last told something.
    observe: Mutex<(Observer<'a>, Instant)>,
    has_stopped: AtomicBool,
}

impl Caller<'_> {
    fn tell(&self, event: Event<'_>) {
        let mut guard = self.observe.lock().expect("the observer has not panicked");
        self.has_stopped.fetch_or((guard.0)(event).is_break(), Relaxed);
        guard.1 = Instant::now();
    }

    fn has_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }

    fn wants_to_stop(&self, step: u64) -> bool {
        if self.observe.try_lock().is_ok_and(|guard| guard.1.elapsed() >= ASK_EVERY) {
            self.tell(Event::Stepped(step));
        }
        self.has_stopped()
    }
}
