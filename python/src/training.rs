//! The native trainer, run from Python.

use std::ops::ControlFlow;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;
use snake_arena::env::Error;
use snake_arena::train::config::{nest, overlay, parse_table};
use snake_arena::train::{self, Config, Event};
use snake_arena::{AgentSpec, Roster, Run, presets};
use toml::Table;

use crate::callables::{self, Named};
use crate::caller::{Callback, Caller};
use crate::error::Result;
use crate::player::{Player, choose_rules};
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

/// A run that is about to begin or to go on. Its `settings` are a JSON object.
#[pyclass(module = "snake_arena._native")]
pub struct Training(Option<Run>);

#[pymethods]
impl Training {
    #[staticmethod]
    fn begin(preset: Option<&str>, settings: &str, out: Option<PathBuf>) -> Result<Self> {
        Ok(Self(Some(Run::begin(preset, overrides(settings)?, out.as_deref())?)))
    }

    /// An attack on the agent `target`, by the `game` and the rules in `keywords`.
    #[staticmethod]
    fn exploit(
        target: &str,
        game: Option<&str>,
        keywords: &Bound<'_, PyDict>,
        preset: Option<&str>,
        settings: &str,
        out: Option<PathBuf>,
    ) -> Result<Self> {
        let target: AgentSpec = target.parse()?;
        let (rules, _) = choose_rules(game, &[Player::Named(target.clone())], keywords)?;
        let (preset, mut own) = presets::exploit(&target, rules, preset, false)?;
        overlay(&mut own, overrides(settings)?);
        Ok(Self(Some(Run::begin(preset, own, out.as_deref())?.called("exploit"))))
    }

    /// The run keeps its settings, which may be repeated, but it may be given more steps.
    #[staticmethod]
    fn resume(folder: PathBuf, settings: &str) -> Result<Self> {
        let mut settings = overrides(settings)?;
        let wrong =
            |steps| Error::setting("steps", format!("is {steps}, but must be a whole number"));
        let steps = settings.remove("steps").map(|it| it.clone().try_into().map_err(|_| wrong(it)));
        let run = Run::resume(&folder, steps.transpose()?)?;
        let mut table = parse_table(&run.config().to_toml()?)?;
        overlay(&mut table, settings);
        let (stored, asked) = (run.config().effective()?, Config::from_table(table)?.effective()?);
        let Some((key, value)) = asked.iter().find(|&(key, value)| stored.get(key) != Some(value))
        else {
            return Ok(Self(Some(run)));
        };
        let was = stored.get(key).map_or("unset", String::as_str);
        let problem =
            format!("cannot change in a resumed run, from {was} to {value}; only `steps` can");
        Err(Error::setting(key, problem).into())
    }

    /// Trains, and calls `listen` with the kind of each event and its JSON. If that raises, or a
    /// signal's handler does, the run is saved before the exception goes on.
    fn run(
        &mut self,
        callables: Vec<Named<'_>>,
        threads: &Bound<'_, PyAny>,
        listen: &Bound<'_, PyAny>,
    ) -> Result<()> {
        let run = self.0.take().ok_or(Error::Invalid("it has run already".into()))?;
        let (mut roster, mut caller) = (Roster::default(), Caller::new());
        (roster.limits, roster.device) = (run.limits()?, run.device()?);
        let config = run.config();
        let others = config.starts.rules.iter().map(|changes| config.rules_with(changes.clone()));
        let rules = [config.rules()].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?;
        callables::add(&mut roster, &callables, &rules, &mut caller)?;

        let mut workers = Workers::new(thread_count(threads)?)?;
        let (listener, pool, mut ran) = (caller.register(listen), workers.pool()?, Ok(()));
        let work = || ran = work(run, &roster, &listener, &caller);
        let attended = listen.py().detach(|| caller.attend(pool, work));
        match ran {
            // A failure to save matters more than the exception that asked for the stop.
            Err(unsaved @ train::Error::Write { .. }) => Err(unsaved.into()),
            _ => attended.and(ran.map_err(Into::into)),
        }
    }
}

fn work(
    run: Run,
    roster: &Roster,
    listener: &Callback,
    caller: &Caller,
) -> Result<(), train::Error> {
    let (steps, title, notes) = (run.config().steps, run.title(), run.notes().to_vec());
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
            Event::Evaluated(row) => {
                let mut facts = json!(row);
                row.losses_by_cause.iter().for_each(|(name, games)| facts[name] = json!(games));
                tell("eval", facts);
            }
            _ => {}
        }
        if caller.wants_to_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    trained.warnings.iter().for_each(|warning| tell("warning", json!(warning)));
    trained.report.and_then(|report| report.advice()).inspect(|it| tell("note", json!(it)));
    Ok(())
}
