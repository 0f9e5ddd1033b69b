//! `train`: a new run, or the rest of an earlier one.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use snake_agents::OutsideBot;
use snake_train::config::Span;
use snake_train::{Config, Device, Event, Report};

use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, count, overrides, seed};
use super::output::{note, print, print_json, quoted};
use super::train_progress::Progress;
use crate::{AgentSpec, Run, presets};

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
    /// Fine-tune this model, with its game, rules, network and opponents: a file, a run's folder or `champion`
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
    /// Stop after this long, such as 10m or 1h30m; the run can be resumed
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// Print the closing result as JSON
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    let run = match &args.resume {
        Some(folder) => Run::resume(folder, args.steps)?,
        None => {
            let mut overrides = overrides(&args.set)?;
            if let Some(model) = &args.from {
                overrides.insert("init".into(), model.to_string_lossy().as_ref().into());
            }
            let source = args.settings.as_deref().or(presets::default_for(&overrides));
            let mut config = presets::for_run(source, overrides)?;
            config.seed = args.seed.unwrap_or(config.seed);
            config.steps = args.steps.unwrap_or(config.steps);
            Run::new(config, args.out.as_deref(), source)
        }
    };
    if args.resume.is_some() && args.steps.is_some() {
        warn_of_spent_rate(run.config());
    }
    train(run, &args.options).map(drop)
}

/// Trains `run` with a display of its progress, and prints its result.
pub(super) fn train(run: Run, options: &RunArgs) -> Result<Option<Report>> {
    let (began, mut roster) = (Instant::now(), options.roster.roster_over(run.limits()?)?);
    if options.roster.device.is_none() {
        roster.device = run.device()?;
    }
    note_adapter(&roster.device);
    warn_of_crowding(run.config());
    let (config, mut progress) = (run.config().clone(), None);
    let trained = roster.train(run, move |folder, event| {
        if let Event::Started { .. } = event {
            interrupt::catch();
        }
        progress.get_or_insert_with(|| Progress::new(&config, folder)).show(event);
        let is_time_up = options.time.is_some_and(|limit| began.elapsed() >= limit);
        if is_time_up || interrupt::is_requested() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;

    trained.warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    match &trained.report {
        Some(report) if options.json => print_json(report)?,
        Some(report) => print_report(report, &trained.folder)?,
        None => {
            let folder = quoted(&trained.folder);
            note(format!("stopped and saved; go on with `snake-arena train --resume {folder}`"));
            if interrupt::is_requested() {
                Err(Interrupted)?;
            }
        }
    }
    Ok(trained.report)
}

pub(super) fn note_adapter(device: &Device) {
    if let Some(adapter) = device.adapter() {
        note(format!("the device `{device}` is {adapter}"));
    }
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
    let origin = match report.best_step {
        0 => "the one that it started from".into(),
        step => format!("from step {step}"),
    };
    print(format!("{} holds the best model, {origin}. On fresh games:", folder.display()))?;
    for verdict in &report.results {
        print(verdict.summary.headline(&verdict.opponent))?;
        let endings = verdict.summary.endings.iter();
        let endings: Vec<_> =
            endings.map(|(ending, results)| format!("{ending} {}", results.games())).collect();
        print(format!("  endings: {}", endings.join(", ")))?;
    }
    print(report.aids.describe().unwrap_or("aids: none".into()))?;
    report.advice().into_iter().try_for_each(print)
}
