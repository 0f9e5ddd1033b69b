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
use crate::{AgentSpec, Playable, presets};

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
    /// Stop after this long, such as 10m or 1h30m; the run can be resumed
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// Print the closing result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    let began = Instant::now();
    let (folder, mut config) = match &args.resume {
        Some(path) => RunFolder::open(path).map(|(folder, config)| (Some(folder), config))?,
        None => (None, new_config(&args)?),
    };
    if folder.is_some() && args.steps.is_some_and(|steps| steps < config.steps) {
        return Err(Error::setting(
            "--steps",
            format!("cannot shorten a run of {} steps; stop it with --time", config.steps),
        )
        .into());
    }
    config.seed = args.seed.unwrap_or(config.seed);
    config.steps = args.steps.unwrap_or(config.steps);
    with_game!(config.rules()?, |template| train(&args, config, &template, folder, began))
}

fn train<P: Playable>(
    args: &Args,
    config: Config,
    template: &P,
    folder: Option<RunFolder>,
    began: Instant,
) -> Result<()> {
    let stored_limits = folder.as_ref().map(RunFolder::limits).transpose()?.flatten();
    let roster = args.roster.roster_over(stored_limits.unwrap_or_default())?;
    warn_of_crowding(&config);
    let trainer = roster.trainer(&config, template)?.build()?;
    interrupt::catch();
    let folder = match (folder, &args.out) {
        (Some(folder), _) => folder,
        (None, Some(path)) => RunFolder::create(path, &config)?,
        (None, None) => {
            let game = config.game.to_string();
            let settings = Path::new(args.settings.as_deref().unwrap_or(&game));
            let name = settings.file_stem().unwrap_or_default().to_string_lossy();
            RunFolder::create(&claim_default_folder(&name)?, &config)?
        }
    };
    folder.write_limits(roster.limits)?;

    let mut progress = Progress::new(&config, folder.path());
    let report = trainer.run(&folder, |event| {
        progress.show(event);
        let is_time_up = args.time.is_some_and(|limit| began.elapsed() >= limit);
        if is_time_up || interrupt::is_requested() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    drop(progress);
    super::plot::leave_curve(folder.path());

    match report? {
        Some(report) if args.json => print_json(&report),
        Some(report) => print_report(&report, folder.path()),
        None => {
            note(format!(
                "stopped and saved; go on with `snake-arena train --resume {}`",
                quoted(folder.path())
            ));
            if interrupt::is_requested() { Err(Interrupted.into()) } else { Ok(()) }
        }
    }
}

fn new_config(args: &Args) -> Result<Config, Error> {
    let mut overrides = overrides(&args.set)?;
    if let Some(model) = &args.from {
        overrides.insert("init".into(), model.to_string_lossy().as_ref().into());
    }
    let mut config = presets::resolve(args.settings.as_deref(), overrides)?;
    presets::adopt_initial_model(&mut config)?;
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
