//! Runs trials side by side in this process, each on a pool of its own.

use std::fs;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use snake_env::{Error, with_any_game};
use snake_train::{Config, Event, runs_that_fit};

use super::plan::fault_of;
use super::{Outcome, Plan, Trial};
use crate::{Roster, Run};

/// The bytes that a trial with these settings needs. It refuses all that cannot work.
pub fn memory_needed(config: &Config, roster: &Roster) -> Result<u64, snake_train::Error> {
    with_any_game!(config.rules()?, |game| roster.trainer(config, &game)?.memory_needed())
}

/// Checks every setting, and returns how many of the largest this machine's memory holds if they
/// are to `run` here.
pub fn trials_that_fit(plan: &Plan, roster: &Roster, run: bool) -> Result<usize, Error> {
    let fit = |config: &Config| -> Result<usize, snake_train::Error> {
        let bytes = memory_needed(config, roster)?;
        Ok(if run { runs_that_fit(bytes)? } else { 0 })
    };
    plan.settings.iter().try_fold(usize::MAX, |fewest, setting| {
        Ok(fewest.min(fit(&setting.config).map_err(|error| match error {
            snake_train::Error::Input(failure @ Error::Machine(_)) => failure,
            _ => fault_of(&setting.name, error),
        })?))
    })
}

/// Runs `trials`, `jobs` at a time, sharing out the current pool's number of threads. Once
/// `must_stop` holds, those under way are saved and no more begin. `on_steps` is told how many
/// more steps a trial has behind it, and `on_end` when one has finished or failed.
pub fn run_trials(
    trials: &[&Trial],
    jobs: usize,
    roster: &Roster,
    must_stop: impl Fn() -> bool + Sync,
    on_steps: impl Fn(u64) + Sync,
    on_end: impl Fn(Outcome) + Sync,
) {
    let threads = (rayon::current_num_threads() / jobs.max(1)).max(1);
    let queue = Mutex::new(trials.iter());
    let next = || queue.lock().ok()?.next().filter(|_| !must_stop());
    let work = || {
        while let Some(trial) = next() {
            let mut done = 0;
            let ran = run_apart(trial, threads, roster, |event| {
                if let Event::Stepped(step) = event {
                    let step = step.min(trial.config.steps);
                    on_steps(step - std::mem::replace(&mut done, step));
                }
                if must_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            let outcome =
                ran.map_or_else(|error| record_failure(trial, &error), |()| trial.outcome());
            if outcome.result.is_some() || outcome.error.is_some() {
                on_steps(trial.config.steps - done);
                on_end(outcome);
            }
        }
    };
    std::thread::scope(|scope| (0..jobs).for_each(|_| _ = scope.spawn(work)));
}

fn record_failure(trial: &Trial, error: &anyhow::Error) -> Outcome {
    let message = format!("{error:#}").replace(char::is_control, " ");
    // If even this cannot be written, the trial stays pending and is tried again all the same.
    _ = fs::create_dir_all(&trial.path)
        .and_then(|()| fs::write(trial.error_file(), format!("{message}\n")));
    trial.unfinished(Some(message))
}

/// Runs a trial on a new pool, and turns its panic into an error.
fn run_apart(
    trial: &Trial,
    threads: usize,
    roster: &Roster,
    observe: impl FnMut(Event<'_>) -> ControlFlow<()> + Send,
) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build()?;
    let run = || train(trial, roster, observe);
    catch_unwind(AssertUnwindSafe(|| pool.install(run))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(anyhow!("panicked: {}", text.or(panic.downcast_ref().copied()).unwrap_or_default()))
    })
}

fn train(
    trial: &Trial,
    roster: &Roster,
    mut observe: impl FnMut(Event<'_>) -> ControlFlow<()> + Send,
) -> Result<()> {
    _ = fs::remove_file(trial.error_file());
    trial.set_aside_if_stranded()?;
    let run = match trial.has_begun() {
        true => Run::resume(&trial.path, None)?,
        false => Run::new(trial.config.clone(), Some(&trial.path), None),
    };
    if roster.train(run, |_, event| observe(event))?.report.is_some() {
        trial.drop_checkpoint();
    }
    Ok(())
}
