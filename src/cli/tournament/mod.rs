//! `tournament`: a double round robin that survives interruptions.

mod class;
mod entrants;
mod groups;
mod jobs;
mod report;

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::Result;
use snake_env::{AnyRules, Error};

use super::game::GameArgs;
use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, count, seed};
use super::output::{note, print, print_json, progress_bar, quoted};
use crate::files::claim_default_folder;
use crate::tournament::field::Field;
use crate::tournament::folder::{Folder, Setup};
use crate::tournament::play::{Watcher, to_the_end};
use crate::{AgentSpec, Tournament, TournamentResults};
use groups::Groups;

/// The arguments that describe a new tournament.
const SETUP_ARGS: [&str; 6] = ["agents", "group", "game", "games", "seed", "out"];
const ELSEWHERE: &str = "Playing on other machines";

#[derive(clap::Args)]
pub struct Args {
    /// The entrants: folders of C++ headers, or agents; see `snake-arena agents`
    #[arg(value_name = "FOLDER|AGENT", required_unless_present_any = ["group", "resume", "play_jobs"])]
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
    let roster = match named.map(Setup::stored_in).transpose()?.flatten() {
        Some(stored) => args.roster.roster_keeping(stored.limits)?,
        None => args.roster.roster()?,
    };
    let (mut folder, mut field) = match &args.resume {
        Some(path) => (Folder::open(path)?, Field::new(roster)),
        None => {
            let (setup, field) = describe(&args)?.roster(roster).enrol()?;
            let path = args.out.clone().map_or_else(|| claim_default_folder("tournament"), Ok)?;
            (Folder::create_or_open(&path, setup)?, field)
        }
    };
    for (entrant, error, path) in field.save_errors(&folder)? {
        let name = &folder.setup().plan.entrants[entrant].name;
        note(format!("{name} forfeits its games: {error}\n(saved in {})", path.display()));
    }
    if let Some(results) = &args.accept {
        jobs::accept(results, &mut folder)?;
    }
    if args.list_jobs || args.accept.is_some() {
        return jobs::list(&folder);
    }

    let results = play(&mut folder, &mut field)?;
    if args.json {
        print_json(&results)?
    } else {
        print(report::tables(&results.tables, args.grades))?
    }
    let (path, site) = (folder.path().display(), folder.path().join("index.html"));
    note(format!("results and records are in {path}; open {} in a browser", site.display()));
    Ok(())
}

fn describe(args: &Args) -> Result<Tournament<'static>, Error> {
    let groups = entrants::read(&args.groups.or_one_of(&args.agents))?;
    let specs: Vec<&AgentSpec> = groups.iter().flatten().collect();
    let AnyRules::Duel(rules) = args.game.rules(&specs)? else {
        return Err(Error::Invalid(
            "a tournament is made of duels, but this is solo; compare solo agents with `eval`"
                .into(),
        ));
    };
    let mut tournament = Tournament::new().rules(rules).games(args.games).seed(args.seed);
    for (index, group) in groups.into_iter().enumerate() {
        if index > 0 {
            tournament = tournament.next_group();
        }
        tournament = group.into_iter().fold(tournament, Tournament::named);
    }
    Ok(tournament)
}

/// Plays whatever is missing, with a progress bar.
fn play(folder: &mut Folder, field: &mut Field) -> Result<TournamentResults> {
    let progress = progress_bar(folder.setup().plan.total_games(), "games");
    let begin = Once::new();
    let on_progress = |played, _| {
        progress.set_position(played);
        // Until the agents are built, Ctrl-C has nothing to save.
        begin.call_once(|| {
            interrupt::catch();
            progress.reset_eta();
        });
    };
    let watcher = Watcher { should_stop: &interrupt::is_requested, on_progress: &on_progress };
    to_the_end(folder, field, watcher)?.ok_or_else(|| {
        progress.suspend(|| note(how_to_resume(folder.path())));
        Interrupted.into()
    })
}

fn how_to_resume(folder: &Path) -> String {
    format!("stopped and saved; go on with `snake-arena tournament --resume {}`", quoted(folder))
}
