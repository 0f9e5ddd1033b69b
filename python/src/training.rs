//! The native trainer, run from Python.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use serde_json::json;
use snake_arena::env::{Error, with_game};
use snake_arena::files::claim_default_folder;
use snake_arena::train::config::{nest, overlay};
use snake_arena::train::{Config, Event, RunFolder};
use snake_arena::{Playable, Roster, presets};
use toml::Table;

use crate::caller::{Callback, Caller};
use crate::error::Result;
use crate::threads::{Workers, thread_count};

/// The settings of a preset or a file, with those of the JSON object `settings` on top.
pub fn config(preset: Option<&str>, settings: &str) -> Result<Config, Error> {
    let settings: Table = serde_json::from_str(settings)
        .map_err(|cause| Error::Invalid(format!("a setting cannot be read: {cause}")))?;
    let mut overrides = Table::new();
    for (key, value) in settings {
        overlay(&mut overrides, nest(&key, value)?);
    }
    let mut config = presets::resolve(preset, overrides)?;
    presets::adopt_initial_model(&mut config)?;
    Ok(config)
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
    let (place, config) = match out {
        Some(path) if resume => {
            let (folder, stored) = RunFolder::open(&path)?;
            (Place::Resumed(folder), extended(stored, settings)?)
        }
        Some(path) => (Place::Named(path), config(preset, settings)?),
        None => {
            let config = config(preset, settings)?;
            let source = preset.map_or_else(|| config.game.to_string(), String::from);
            let name = Path::new(&source).file_stem().unwrap_or_default().to_string_lossy();
            (Place::Numbered(name.into()), config)
        }
    };
    let (mut caller, mut workers) = (Caller::new(), Workers::new(thread_count(threads)?)?);
    let (listener, pool) = (caller.register(listen), workers.pool()?);
    let work = || -> Result<()> {
        with_game!(config.rules()?, |template| run(&config, &template, place, &listener, &caller))
    };
    // A failure to save matters more than the exception that asked for the stop.
    let mut ran = Ok(());
    let attended = listen.py().detach(|| caller.attend(pool, || ran = work()));
    ran.and(attended)
}

enum Place {
    Resumed(RunFolder),
    Named(PathBuf),
    /// The first free one of `runs/NAME-N`.
    Numbered(String),
}

/// A resumed run keeps its settings, but may be made longer.
fn extended(mut config: Config, settings: &str) -> Result<Config, Error> {
    let mut settings: serde_json::Map<_, _> = serde_json::from_str(settings).unwrap_or_default();
    if let Some(steps) = settings.remove("steps") {
        let problem = format!("is {steps}, but must be a whole number of {} or more", config.steps);
        let steps = steps.as_u64().filter(|&steps| steps >= config.steps);
        config.steps = steps.ok_or(Error::setting("steps", problem))?;
    }
    match settings.keys().next() {
        Some(key) => Err(Error::setting(key, "cannot change in a resumed run; only `steps` can")),
        None => Ok(config),
    }
}

fn run<P: Playable>(
    config: &Config,
    template: &P,
    place: Place,
    listener: &Callback,
    caller: &Caller,
) -> Result<()> {
    let mut roster = Roster::default();
    if let Place::Resumed(folder) = &place {
        roster.limits = folder.limits()?.unwrap_or_default();
    }
    let trainer = roster.trainer(config, template)?.build()?;
    let folder = match place {
        Place::Resumed(folder) => folder,
        Place::Named(path) => RunFolder::create(&path, config)?,
        Place::Numbered(name) => RunFolder::create(&claim_default_folder(&name)?, config)?,
    };
    folder.write_limits(roster.limits)?;

    let tell = |kind: &'static str, facts: serde_json::Value| {
        listener.call(move |listen| Ok(listen.call1((kind, facts.to_string())).map(drop)?));
    };
    tell("start", json!({ "folder": folder.path().to_string_lossy(), "steps": config.steps }));
    trainer.run(&folder, |event| {
        match event {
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
    snake_arena::cli::plot::leave_curve(folder.path());
    Ok(())
}
