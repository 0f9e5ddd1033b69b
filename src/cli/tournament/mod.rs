//! `tournament`: a double round robin that survives interruptions.

mod entrants;
mod field;
mod folder;
mod groups;
mod jobs;
mod report;
mod sheets;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;
use snake_env::{AnyRules, Error};
use snake_eval::tournament::Plan;

use super::files::claim_default_folder;
use super::game::GameArgs;
use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, count, seed};
use super::output::{note, print, print_json, progress_bar, quoted};
use crate::AgentSpec;
use field::Field;
use folder::{Folder, Setup};
use groups::Groups;

/// The arguments that describe a new tournament.
const SETUP_ARGS: [&str; 6] = ["agents", "group", "game", "games", "seed", "out"];
const ELSEWHERE: &str = "Playing on other machines";

#[derive(clap::Args)]
pub struct Args {
    /// The entrants; see `snake-arena agents`
    #[arg(value_name = "AGENT", required_unless_present_any = ["group", "resume", "play_jobs"])]
    agents: Vec<String>,
    #[command(flatten)]
    groups: Groups,
    #[command(flatten)]
    game: GameArgs,
    /// Games for each pair, half in each seat on the same deals
    #[arg(long, value_name = "N", default_value = "2", value_parser = count)]
    games: u64,
    /// The seed that the games are derived from
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = seed)]
    seed: u64,
    /// The folder for results and records; the same command resumes it [default: runs/tournament-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on with the tournament in this folder, or show its results again
    #[arg(long, value_name = "DIR", conflicts_with_all = SETUP_ARGS)]
    resume: Option<PathBuf>,
    /// Show the course's grades, which the JSON and CSV always have
    #[arg(long)]
    grades: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Play nothing, and print the jobs that can be played now as JSON
    #[arg(long, help_heading = ELSEWHERE)]
    list_jobs: bool,
    /// Play the jobs of such a list (- is standard input), and print a line of JSON for each
    #[arg(long, value_name = "FILE", help_heading = ELSEWHERE, conflicts_with_all = SETUP_ARGS)]
    #[arg(conflicts_with_all = ["resume", "list_jobs", "accept"])]
    play_jobs: Option<PathBuf>,
    /// Count such lines in the folder of --resume, then list the jobs that are left
    #[arg(long, value_name = "FILE", help_heading = ELSEWHERE, conflicts_with_all = SETUP_ARGS)]
    #[arg(requires = "resume")]
    accept: Option<PathBuf>,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(list) = &args.play_jobs {
        return jobs::play(list, &args.roster);
    }
    let named = args.resume.as_deref().or(args.out.as_deref());
    let mut field = Field::new(match named.map(Setup::stored_in).transpose()?.flatten() {
        Some(stored) => args.roster.roster_keeping(stored.limits)?,
        None => args.roster.roster()?,
    });
    let mut folder = match &args.resume {
        Some(path) => Folder::open(path)?,
        None => {
            let setup = field.enrol(plan(&args)?)?;
            let path = args.out.clone().map_or_else(|| claim_default_folder("tournament"), Ok)?;
            Folder::create_or_open(&path, setup)?
        }
    };
    field.report_errors(&folder)?;
    if let Some(results) = &args.accept {
        jobs::accept(results, &mut folder)?;
    }
    if args.list_jobs || args.accept.is_some() {
        return jobs::list(&folder);
    }

    play(&mut folder, &mut field)?;
    let results = sheets::Results::new(folder.ledger());
    sheets::write(&folder, &results)?;
    if args.json {
        print_json(&results)?
    } else {
        print(report::tables(&results.tables, args.grades))?
    }
    note(format!("results and records are in {}", folder.path().display()));
    Ok(())
}

fn plan(args: &Args) -> Result<Plan, Error> {
    let groups = entrants::read(&args.groups.or_one_of(&args.agents))?;
    let specs: Vec<&AgentSpec> = groups.iter().flatten().map(|(_, spec)| spec).collect();
    let AnyRules::Duel(rules) = args.game.rules(&specs)? else {
        return Err(Error::Invalid(
            "a tournament is made of duels, but this is solo; compare solo agents with `eval`"
                .into(),
        ));
    };
    let entrants = groups.iter().map(|group| group.iter().map(|(one, _)| one.clone()).collect());
    let mut plan = Plan::new(entrants.collect(), rules, args.games, args.seed)?;
    if specs.iter().any(|spec| spec.is_outside()) {
        plan.games_per_job = 2;
    }
    Ok(plan)
}

/// Plays whatever is missing, on all threads.
fn play(folder: &mut Folder, field: &mut Field) -> Result<()> {
    let setup = folder.setup().clone();
    let progress = progress_bar(setup.plan.total_games(), "games");
    while let jobs @ [_, ..] = &folder.ledger().pending()[..] {
        progress.suspend(|| field.prepare(&setup, jobs))?;
        interrupt::catch();
        progress.set_position(folder.ledger().games().count() as u64);
        progress.reset_eta();
        let shared = Mutex::new(&mut *folder);
        let played = jobs.iter().par_bridge().try_for_each(|job| -> Result<()> {
            let result = field.play(&setup, job)?;
            shared.lock().expect("no thread panics").accept(result)?;
            progress.inc(job.games);
            Ok(())
        });
        folder.sync()?;
        if played.as_ref().is_err_and(|error| error.is::<Interrupted>()) {
            progress.suspend(|| note(how_to_resume(folder.path())));
        }
        played?;
    }
    Ok(())
}

fn how_to_resume(folder: &Path) -> String {
    format!("stopped and saved; go on with `snake-arena tournament --resume {}`", quoted(folder))
}
