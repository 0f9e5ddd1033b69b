//! `tournament`: a double round robin that survives interruptions.

mod battlesnake;
mod entrants;
mod groups;
mod jobs;
mod report;

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::Result;
use snake_course::StudentList;
use snake_env::{AnyRules, DuelRules, Error};
use snake_eval::tournament::Ledger;

use super::class::{self, ClassArgs};
use super::game::GameArgs;
use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, count, seed};
use super::output::{note, print, print_json, progress_bar, quoted};
use crate::files::{claim_default_folder, update};
use crate::tournament::Contender;
use crate::tournament::field::Field;
use crate::tournament::folder::{Claim, Folder, Stored};
use crate::tournament::games::{Game, write_course_records};
use crate::tournament::play::{Watcher, to_the_end};
use crate::{Roster, Tournament, TournamentResults};
use entrants::Entrants;
use groups::Groups;

/// The arguments that describe a new tournament.
const SETUP_ARGS: [&str; 8] =
    ["agents", "snakes", "group", "encoding", "game", "games", "seed", "out"];
const ELSEWHERE: &str = "Playing on other machines";

#[derive(clap::Args)]
pub struct Args {
    /// The entrants: folders or zip archives of C++ headers, or agents; see `snake-arena agents`
    #[arg(value_name = "FOLDER|ZIP|AGENT", required_unless_present_any = ["group", "resume", "play_jobs"])]
    agents: Vec<String>,
    #[command(flatten)]
    groups: Groups,
    #[command(flatten)]
    class: ClassArgs,
    #[command(flatten)]
    game: GameArgs,
    /// Games for each pair, half in each seat on the same deals; in Battlesnake, for each set of --snakes entrants
    #[arg(long, value_name = "N", default_value = "2", value_parser = count)]
    games: u64,
    /// The seed that the games are derived from
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = seed)]
    seed: u64,
    /// The folder for results and records; the same command plays only the games that it lacks [default: runs/tournament-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on with the tournament in this folder, or show its results again
    #[arg(long, value_name = "DIR", conflicts_with_all = SETUP_ARGS)]
    resume: Option<PathBuf>,
    /// Show the course's grades and the remarks on each entry, which grades.csv always has
    #[arg(long)]
    grades: bool,
    /// Also write every game as the course's .rec, with the students' numbers, in DIR/rec
    #[arg(long)]
    rec: bool,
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
    if let Some(setup) = battlesnake::setup(&args)? {
        return battlesnake::run(&args, &setup);
    }
    let named = args.resume.as_deref().or(args.out.as_deref());
    let stored = named.map(Stored::read).transpose()?.flatten();
    let roster = match &stored {
        Some(stored) => args.roster.roster_keeping(stored.setup.limits)?,
        None => args.roster.roster()?,
    };
    let (mut folder, mut ledger, mut field) = match &args.resume {
        Some(path) => resume(path, &args, roster)?,
        None => {
            let earlier = stored.and_then(|stored| stored.register.encoding);
            begin(&args, roster, args.class.encoding.clone().or(earlier))?
        }
    };
    if let Some(results) = &args.accept {
        jobs::accept(results, &mut folder, &mut ledger)?;
    }
    if args.resume.is_some() && !ledger.pending().is_empty() {
        let register = folder.register();
        let read = |root: &PathBuf| class::read(root, register.encoding.as_deref());
        let classes = register.classes.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        field.find_entries(folder.setup(), register, &classes);
    }
    if args.list_jobs || args.accept.is_some() {
        return jobs::list(&folder, &ledger, &mut field);
    }

    let results = play(&mut folder, &mut ledger, &mut field)?;
    if args.json {
        print_json(&results)?
    } else {
        print(report::tables(&folder, &results.tables, args.grades))?
    }
    let within = |name| folder.path().join(name).display().to_string();
    if args.grades {
        for row in &folder.register().rows {
            row.remarks.iter().for_each(|remark| note(format!("{}: {remark}", row.name)));
        }
        note(format!("the grades are in {}, which is for your eyes only", within("grades.csv")));
    }
    if args.rec {
        let forfeits = write_course_records(&folder, &Game::all(&ledger, &results.tables))?;
        note(format!("every game is in {} as a .rec file", within("rec")));
        if forfeits > 0 {
            note(format!("{forfeits} of them stop at a forfeit, which only their names can tell"));
        }
    }
    let path = folder.path().display();
    note(format!("results and records are in {path}; open {} in a browser", within("index.html")));
    note(format!("to show them to others, share only {}", within("site")));
    Ok(())
}

/// Starts the tournament that the command describes, or brings its folder up to date with it.
fn begin(
    args: &Args,
    roster: Roster,
    encoding: Option<String>,
) -> Result<(Folder, Ledger, Field), Error> {
    // Bad input leaves no folder behind, so that is claimed late.
    let claim = || match &args.out {
        Some(path) => Claim::new(path),
        None => Claim::new(&claim_default_folder("tournament")?),
    };
    let Groups(groups) = &args.groups;
    let groups = if groups.is_empty() { std::slice::from_ref(&args.agents) } else { groups };
    let mut entrants = Entrants::read(groups, encoding.as_deref())?;
    let classes = entrants.classes();
    let list = (!classes.is_empty()).then(|| class::apply_list(classes, args.out.as_deref()));
    let files = Vec::from_iter(list.transpose()?.iter().flat_map(StudentList::files));
    let save = |folder: &Path| {
        files.iter().try_for_each(|(name, bytes)| update(&folder.join(name), bytes))
    };
    if let Some(questions) = report::questions(&entrants.classes()) {
        let claim = claim()?;
        save(claim.path())?;
        return Err(Error::file(
            claim.path().join(StudentList::FILE),
            format!(
                "nothing is played until these rows are settled, since each grade depends on everyone:\n\
             {questions}\nFor each, mend the student's files; or write in its `file` the header to \
             enter, or `none` for a grade of 0; or delete the row, if it is no student. Add a row for \
             any further student. Then repeat the command with --out {}",
                quoted(claim.path())
            ),
        ));
    }

    let (groups, mut register) = entrants.enter();
    (register.encoding, register.list) = (encoding, files.first().map(|it| crc32fast::hash(&it.1)));
    let specs: Vec<_> = groups.iter().flatten().filter_map(Contender::spec).collect();
    let AnyRules::Duel(rules) = args.game.rules(&specs)? else {
        return Err(Error::Invalid(
            "a tournament is made of duels, but this is solo; compare solo agents with `eval`"
                .into(),
        ));
    };
    check_rec(args, rules)?;
    let tournament = Tournament::between(groups).rules(rules).games(args.games).seed(args.seed);
    let (setup, field) = tournament.roster(roster).enrol()?;
    let (folder, ledger, changes) = claim()?.begin(setup, register, &field)?;
    save(folder.path())?;
    for &(entrant, ref error) in &field.errors {
        let error = folder.save_error(entrant, error)?;
        let (name, path) =
            (&folder.setup().plan.entrants[entrant].name, folder.error_path(entrant));
        note(format!("{name} forfeits its games: {error}\n(saved in {})", path.display()));
    }
    changes.inspect(|changes| note(report::changes(&folder, &ledger, changes)));
    Ok((folder, ledger, field))
}

fn resume(path: &Path, args: &Args, roster: Roster) -> Result<(Folder, Ledger, Field), Error> {
    let (folder, ledger) = Folder::open(path)?;
    check_rec(args, folder.setup().plan.rules)?;
    let list = std::fs::read(path.join(StudentList::FILE)).ok();
    if list.zip(folder.register().list).is_some_and(|(now, then)| crc32fast::hash(&now) != then) {
        return Err(Error::file(
            path.join(StudentList::FILE),
            "has changed since the tournament began; repeat the first command, which follows it",
        ));
    }
    Ok((folder, ledger, Field::new(roster)))
}

fn check_rec(args: &Args, rules: DuelRules) -> Result<(), Error> {
    match args.rec && rules != DuelRules::default() {
        true => {
            Err(Error::Invalid("a .rec file holds only the default rules; leave out --rec".into()))
        }
        false => Ok(()),
    }
}

/// Plays whatever is missing, with a progress bar.
fn play(folder: &mut Folder, ledger: &mut Ledger, field: &mut Field) -> Result<TournamentResults> {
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
    to_the_end(folder, ledger, field, watcher)?.ok_or_else(|| {
        let command = format!("snake-arena tournament --resume {}", quoted(folder.path()));
        progress.suspend(|| note(format!("stopped and saved; go on with `{command}`")));
        Interrupted.into()
    })
}
