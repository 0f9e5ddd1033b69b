//! `tournament --game battlesnake`.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use snake_env::{AnyRules, Error, GameKind};
use snake_eval::Standing;

use super::Args;
use crate::AgentSpec;
use crate::cli::interrupt::{self, Interrupted};
use crate::cli::output::{note, print, print_json, progress_bar, quoted};
use crate::files::claim_default_folder;
use crate::tournament::battlesnake::Setup;

/// The tournament that `args` describe, if it is one of Battlesnake.
pub fn setup(args: &Args) -> Result<Option<Setup>, Error> {
    if let Some(folder) = &args.resume {
        return Setup::read(folder);
    }
    let agents: Vec<AgentSpec> =
        args.agents.iter().map(|name| name.parse()).collect::<Result<_, _>>()?;
    let is_battlesnake =
        |agent: &AgentSpec| matches!(agent.own_rules(), Ok(Some(AnyRules::Battlesnake(_))));
    if !args.game.is_given() && !agents.iter().any(is_battlesnake) {
        return Ok(None);
    }
    let AnyRules::Battlesnake(rules) = args.game.rules(&Vec::from_iter(&agents))? else {
        return Ok(None);
    };
    let limits = args.roster.roster_for(GameKind::Battlesnake)?.limits;
    let duel_options = [
        ("--group", !args.groups.0.is_empty()),
        ("--grades", args.grades),
        ("--rec", args.rec),
        ("--list-jobs", args.list_jobs),
    ];
    match duel_options.into_iter().find(|&(_, is_given)| is_given) {
        Some((option, _)) => Err(Error::setting(option, "is for the duel, not for Battlesnake")),
        None => Setup::new(rules, &agents, args.games, args.seed, limits).map(Some),
    }
}

pub fn run(args: &Args, setup: &Setup) -> Result<()> {
    let roster = args.roster.roster_keeping(setup.limits)?;
    args.out.iter().try_for_each(|folder| setup.check_is_fresh(folder))?;
    let claim = || {
        args.resume
            .clone()
            .or(args.out.clone())
            .map_or_else(|| claim_default_folder("tournament"), Ok)
    };
    let progress = progress_bar(setup.games(), "games");
    let kept = AtomicU64::new(0);
    let on_games = |games, is_kept| {
        progress.inc(games);
        kept.fetch_add(games * u64::from(is_kept), Relaxed);
    };
    interrupt::catch();
    let (folder, results) = setup.play(&roster, claim, &interrupt::is_requested, &on_games)?;
    progress.finish_and_clear();
    let Some(results) = results else {
        note(format!(
            "stopped and saved; go on with `snake-arena tournament --resume {}`",
            quoted(&folder)
        ));
        return Err(Interrupted.into());
    };
    if let kept @ 1.. = kept.into_inner() {
        note(format!("{kept} of these games were played earlier"));
    }
    match args.json {
        true => print_json(&results)?,
        false => print(format!(
            "{}\n\nwhy they lost:{}",
            Standing::table(&results.standings),
            losses(&results.standings)
        ))?,
    }
    note(format!("the results and records of {} games are in {}", results.games, folder.display()));
    Ok(())
}

/// A line for each entrant that lost, with the commonest cause first.
fn losses(standings: &[Standing]) -> String {
    let line = |row: &Standing| {
        let mut causes = Vec::from_iter(&row.loss_causes);
        causes.sort_by_key(|&(_, games)| Reverse(games));
        let causes: Vec<_> =
            causes.iter().map(|(cause, games)| format!("{games} {cause}")).collect();
        format!("\n{}: {}", row.name, causes.join(", "))
    };
    standings.iter().filter(|row| !row.loss_causes.is_empty()).map(line).collect()
}
