//! The native trainer, run from Python.

use std::ops::ControlFlow;
use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::json;
use snake_arena::env::Error;
use snake_arena::train::config::{nest, overlay};
use snake_arena::train::{Config, Event};
use snake_arena::{Roster, Run, presets};
use toml::Table;

use crate::caller::{Callback, Caller};
use crate::error::Result;
use crate::threads::{Workers, thread_count};

/// The settings of a preset or a file, with those of the JSON object `settings` on top.
pub fn config(preset: Option<&str>, settings: &str) -> Result<Config, Error> {
    presets::for_run(preset, overrides(settings)?)
}

fn overrides(settings: &str) -> Result<Table, Error> {
    let settings: Table = serde_json::from_str(settings)
        .map_err(|cause| Error::Invalid(format!("a setting cannot be read: {cause}")))?;
    let mut overrides = Table::new();
    for (key, value) in settings {
        overlay(&mut overrides, nest(&key, value)?);
    }
    Ok(overrides)
}

/// Runs a preset in the folder `out`, or with `resume` goes on with the run that is there.
///
/// `listen` is called with the kind of each event and its JSON. If it raises, or a signal's handler
/// does, the run is saved before the exception goes on.
#[pyfunction]
pub fn train(
    preset: Option<&str>,
    settings: &str,
    out: Option<PathBuf>,
    resume: bool,
    threads: &Bound<'_, PyAny>,
    listen: &Bound<'_, PyAny>,
) -> Result<()> {
    let run = match out {
        Some(folder) if resume => Run::resume(&folder, longer(settings)?)?,
        out => Run::begin(preset, overrides(settings)?, out.as_deref())?,
    };
    let (mut caller, mut workers) = (Caller::new(), Workers::new(thread_count(threads)?)?);
    let (listener, pool) = (caller.register(listen), workers.pool()?);
    // A failure to save matters more than the exception that asked for the stop.
    let mut ran = Ok(());
    let attended =
        listen.py().detach(|| caller.attend(pool, || ran = work(run, &listener, &caller)));
    ran.and(attended)
}

/// A resumed run keeps its settings, but may be given more steps.
fn longer(settings: &str) -> Result<Option<u64>, Error> {
    let settings: serde_json::Map<_, _> = serde_json::from_str(settings).unwrap_or_default();
    if let Some(key) = settings.keys().find(|&key| key != "steps") {
        return Err(Error::setting(key, "cannot change in a resumed run; only `steps` can"));
    }
    let wrong = |steps| Error::setting("steps", format!("is {steps}, but must be a whole number"));
    settings.get("steps").map(|steps| steps.as_u64().ok_or_else(|| wrong(steps))).transpose()
}

fn work(run: Run, listener: &Callback, caller: &Caller) -> Result<()> {
    let (mut roster, steps) = (Roster::default(), run.config().steps);
    (roster.limits, roster.device) = (run.limits()?, run.device()?);
    let (title, notes) = (run.title(), run.notes().to_vec());
    let tell = |kind: &'static str, facts: serde_json::Value| {
        listener.call(move |listen| Ok(listen.call1((kind, facts.to_string())).map(drop)?));
    };
    let trained = roster.train(run, |folder, event| {
        match event {
            Event::Started { .. } => {
                let folder = folder.to_string_lossy();
                tell("start", json!({ "folder": folder, "steps": steps, "title": title }));
                notes.iter().for_each(|note| tell("note", json!(note)));
            }
            Event::Logged(row) => {
                let mut facts = json!(row);
                row.metrics.iter().for_each(|(name, value)| facts[name] = json!(value));
                tell("train", facts);
            }
            Event::Evaluated(row) => tell("eval", json!(row)),
            _ => {}
        }
        if caller.wants_to_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    trained.warnings.iter().for_each(|warning| tell("warning", json!(warning)));
    trained.report.and_then(|report| report.advice()).inspect(|it| tell("note", json!(it)));
    Ok(())
}
