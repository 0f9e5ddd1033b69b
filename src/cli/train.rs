//! `train`: a new run, or the rest of an earlier one.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use snake_agents::OutsideBot;
use snake_env::{Error, with_game};
use snake_train::{Config, Report, RunFolder};

use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, count, overrides, seed};
use super::output::{note, print, print_json, quoted};
use super::summary::headline;
use super::train_progress::Progress;
use crate::files::claim_default_folder;
use crate::{AgentSpec, Playable, Roster, presets};

#[derive(clap::Args)]
pub struct Args {
    /// A preset (see `snake-arena presets`) or a settings file [default: duel]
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
    /// Fine-tune this model, with its game, rules and network: a file, a run's folder or `champion`
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// Go on with the run in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["settings", "out", "seed", "set", "from"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    sitting: Sitting,
}

/// How any run is run, whatever it trains.
#[derive(clap::Args)]
pub(super) struct Sitting {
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
    let Some(path) = &args.resume else {
        let config = new_config(&args)?;
        let game = config.game.to_string();
        let name =
            Path::new(args.settings.as_deref().unwrap_or(&game)).file_stem().unwrap_or_default();
        return begin(&args.sitting, &config, args.out.as_deref(), &name.to_string_lossy())
            .map(drop);
    };
    let (folder, mut config) = RunFolder::open(path)?;
    if args.steps.is_some_and(|steps| steps < config.steps) {
        let problem =
            format!("cannot shorten a run of {} steps; stop it with --time", config.steps);
        Err(Error::setting("--steps", problem))?;
    }
    config.steps = args.steps.unwrap_or(config.steps);
    let roster = args.sitting.roster.roster_over(folder.limits()?.unwrap_or_default())?;
    with_game!(config.rules()?, |template| train(
        &args.sitting,
        &config,
        &template,
        &roster,
        || Ok(folder)
    ))
    .map(drop)
}

/// Trains a new run in `out`, or else in a new folder called after `name`, and prints its result.
pub(super) fn begin(
    sitting: &Sitting,
    config: &Config,
    out: Option<&Path>,
    name: &str,
) -> Result<Option<Report>> {
    let roster = sitting.roster.roster()?;
    let claim = || {
        let path = out.map_or_else(|| claim_default_folder(name), |path| Ok(path.into()))?;
        Ok(RunFolder::create(&path, config)?)
    };
    with_game!(config.rules()?, |template| train(sitting, config, &template, &roster, claim))
}

/// The folder is claimed only once all else is known to work, so a refusal leaves nothing behind.
fn train<P: Playable>(
    sitting: &Sitting,
    config: &Config,
    template: &P,
    roster: &Roster,
    claim_folder: impl FnOnce() -> Result<RunFolder>,
) -> Result<Option<Report>> {
    let began = Instant::now();
    warn_of_crowding(config);
    let trainer = roster.trainer(config, template)?.build()?;
    interrupt::catch();
    let folder = claim_folder()?;
    folder.write_limits(roster.limits)?;

    let mut progress = Progress::new(config, folder.path());
    let report = trainer.run(&folder, |event| {
        progress.show(event);
        let is_time_up = sitting.time.is_some_and(|limit| began.elapsed() >= limit);
        if is_time_up || interrupt::is_requested() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    drop(progress);
    super::plot::leave_curve(folder.path());

    let report = report?;
    match &report {
        Some(report) if sitting.json => print_json(report)?,
        Some(report) => print_report(report, folder.path())?,
        None => {
            note(format!(
                "stopped and saved; go on with `snake-arena train --resume {}`",
                quoted(folder.path())
            ));
            if interrupt::is_requested() {
                Err(Interrupted)?;
            }
        }
    }
    Ok(report)
}

fn new_config(args: &Args) -> Result<Config, Error> {
    let mut overrides = overrides(&args.set)?;
    if let Some(model) = &args.from {
        overrides.insert("init".into(), model.to_string_lossy().as_ref().into());
    }
    let mut config = presets::resolve(args.settings.as_deref(), overrides)?;
    presets::adopt_initial_model(&mut config)?;
    config.seed = args.seed.unwrap_or(config.seed);
    config.steps = args.steps.unwrap_or(config.steps);
    Ok(config)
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
    print(format!(
        "{} holds the best model, from step {}. On fresh games:",
        folder.display(),
        report.best_step
    ))?;
    for verdict in &report.results {
        print(headline(&verdict.summary, &verdict.opponent))?;
    }
    report.aids.describe().map_or(Ok(()), |aids| print(format!("The model was {aids}.")))
}
