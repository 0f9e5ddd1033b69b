//! `train`: a new run, or the rest of an earlier one.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use snake_agents::OutsideBot;
use snake_train::config::Span;
use snake_train::{Config, Device, Event, Report, TimeLimit, Verdict};
use toml::Table;

use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, count, overrides, seed};
use super::output::{note, print, print_json, quoted};
use super::train_progress::Progress;
use crate::{AgentSpec, Run};

#[derive(clap::Args)]
pub struct Args {
    /// A preset (see `snake-arena presets`) or a settings file [default: duel-grid]
    #[arg(value_name = "PRESET|FILE")]
    settings: Option<String>,
    /// The run's folder, which must be new or empty [default: runs/PRESET-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The seed of everything random
    #[arg(long, value_name = "N", value_parser = seed)]
    seed: Option<u64>,
    /// The learner's moves in all; with --resume, a higher number extends the run
    #[arg(long, value_name = "N", value_parser = count)]
    steps: Option<u64>,
    /// Change a setting, such as dqn.batch=512; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Go on from this model in a new run, with its learner, opponents and aids: a file, a run's folder or `grandmaster`
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// Go on with the run in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["settings", "out", "seed", "set", "from"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    options: RunArgs,
}

/// How any run is run, whatever it trains.
#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// Fit the run into this time, such as 10m or 1h30m; with --steps or --resume, pause it then
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    pub(super) time: Option<Duration>,
    /// Print the closing result as JSON
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

/// The length of a run with a budget of time, until its speed is known.
const UNFITTED_STEPS: i64 = 1_000_000_000_000;

impl RunArgs {
    /// A new run by `source` and `settings`, with the options that set single ones on top.
    pub(super) fn begin(
        &self,
        source: Option<&str>,
        mut settings: Table,
        [seed, steps]: [Option<u64>; 2],
        out: Option<&Path>,
    ) -> Result<(Run, Option<TimeLimit>)> {
        let given = [("seed", seed), ("steps", steps)].into_iter();
        settings.extend(given.filter_map(|(key, it)| Some((key.into(), it?.to_string().into()))));
        let is_budget = self.time.is_some() && !settings.contains_key("steps");
        if is_budget {
            settings.insert("steps".into(), UNFITTED_STEPS.into());
        }
        let time = self.time.map(if is_budget { TimeLimit::Budget } else { TimeLimit::Pause });
        Ok((Run::begin(source, settings, out)?, time))
    }
}

pub fn run(args: Args) -> Result<()> {
    let (run, time) = match &args.resume {
        Some(folder) => (Run::resume(folder, args.steps)?, args.options.time.map(TimeLimit::Pause)),
        None => {
            let mut settings = overrides(&args.set)?;
            if let Some(model) = &args.from {
                settings.insert("init".into(), model.to_string_lossy().as_ref().into());
            }
            let (source, out) = (args.settings.as_deref(), args.out.as_deref());
            args.options.begin(source, settings, [args.seed, args.steps], out)?
        }
    };
    if args.resume.is_some() && args.steps.is_some() {
        warn_of_spent_rate(run.config());
    }
    train(run, time, &args.options).map(drop)
}

/// Trains `run` with a display of its progress, and prints its result.
pub(super) fn train(
    run: Run,
    time: Option<TimeLimit>,
    options: &RunArgs,
) -> Result<Option<Report>> {
    let mut roster = options.roster.roster_over(run.limits()?)?;
    if options.roster.device.is_none() {
        roster.device = run.device()?;
    }
    warn_of_crowding(run.config());
    let (mut progress, mut paused) = (Progress::new(&run, time, &roster.device), None);
    let trained = roster.train(run.with_time(time), |folder, event| {
        match event {
            Event::Started { .. } => interrupt::catch(),
            Event::Paused { step, results } => paused = Some((step, results.to_vec())),
            _ => {}
        }
        progress.show(folder, event);
        if interrupt::is_requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let step = progress.finish();
    let trained = trained?;

    trained.warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    match &trained.report {
        Some(report) if options.json => print_json(report)?,
        Some(report) => print_report(report, &trained.folder)?,
        None => {
            let folder = quoted(&trained.folder);
            note(format!(
                "stopped and saved at step {step}; go on with `snake-arena train --resume {folder}`"
            ));
            match paused {
                Some((steps, results)) if options.json => {
                    print_json(&json!({ "paused": true, "steps": steps, "results": results }))?;
                }
                Some((_, results)) => {
                    print("Its latest model, on fresh games:")?;
                    results.iter().try_for_each(print_verdict)?;
                }
                None => {}
            }
            if interrupt::is_requested() {
                Err(Interrupted)?;
            }
        }
    }
    Ok(trained.report)
}

pub(super) fn adapter_note(device: &Device) -> Option<String> {
    device.adapter().map(|adapter| format!("the device `{device}` is {adapter}"))
}

fn warn_of_spent_rate(config: &Config) {
    if let Span::Steps(steps) = config.optimizer.decay_steps
        && steps < config.steps
    {
        note(format!(
            "the learning rate is at its lowest from step {steps} on; to let it follow the run, write \
             `decay_steps = \"100%\"` in its config.toml as you extend it"
        ));
    }
}

/// Starting hundreds of processes takes long, and comes before any progress is shown.
fn warn_of_crowding(config: &Config) {
    let mut opponents = config.opponents.iter().flat_map(|entry| entry.agent.parse::<AgentSpec>());
    if opponents.any(|opponent| opponent.is_outside())
        && let Some(hint) = OutsideBot::crowding_hint(config.games_at_once)
    {
        note(format!("{hint} (`games_at_once`)"));
    }
}

fn print_report(report: &Report, folder: &Path) -> Result<()> {
    let origin = match &report.parent {
        Some(parent) if parent.is_best => "the one that it went on from".into(),
        _ => format!("from step {}", report.best_step),
    };
    print(format!("{} holds the best model, {origin}. On fresh games:", folder.display()))?;
    report.results.iter().try_for_each(print_verdict)?;
    if let Some(parent) = &report.parent {
        let file = folder.join(&parent.file);
        print(match parent.is_best {
            true => format!(
                "No later model did as well in its evaluations, all opponents counted. It stays as {} too.",
                file.display()
            ),
            false => format!("The model that it went on from stays as {}.", file.display()),
        })?;
        let which = if parent.is_best { "last" } else { "best" };
        parent
            .result
            .iter()
            .try_for_each(|it| print(format!("the {which} model: {}", it.headline())))?;
    }
    print(report.aids.describe().unwrap_or("aids: none".into()))?;
    report.advice().into_iter().try_for_each(print)
}

fn print_verdict(verdict: &Verdict) -> Result<()> {
    let endings = verdict.summary.endings.iter();
    let endings: Vec<_> =
        endings.map(|(ending, all)| format!("{ending} {}", all.games())).collect();
    print(format!("{}\n  endings: {}", verdict.headline(), endings.join(", ")))
}
