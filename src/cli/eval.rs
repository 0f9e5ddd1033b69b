//! `eval`: one agent judged over many games.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use snake_env::{AnyRules, Error, GameKind, with_game};
use snake_eval::{GameRow, Match, Summary};

use super::options::{GameArgs, RosterArgs, count};
use super::output::{print, print_json, progress_bar};
use super::summary::{details, headline};
use crate::{AgentSpec, Playable};

#[derive(clap::Args)]
pub struct Args {
    /// The agent to judge; see `snake-arena agents`
    agent: String,
    /// Its opponent in the duel [default: heuristic]
    #[arg(long, value_name = "AGENT")]
    vs: Option<String>,
    #[command(flatten)]
    game: GameArgs,
    /// Games in all; the duel plays each seed from both seats
    #[arg(long, value_name = "N", default_value = "1000", value_parser = count)]
    games: u64,
    /// The seed that the games are derived from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Write a row for each game to FILE, or without FILE to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    roster: RosterArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    agent: &'a str,
    opponent: Option<&'a str>,
    seed: u64,
    rules: AnyRules,
    #[serde(flatten)]
    summary: &'a Summary,
}

pub fn run(args: Args) -> Result<()> {
    let agent: AgentSpec = args.agent.parse()?;
    let named_opponent: Option<AgentSpec> = args.vs.as_deref().map(str::parse).transpose()?;
    let rules =
        args.game.rules(&[&agent].into_iter().chain(&named_opponent).collect::<Vec<_>>())?;
    let opponent = match (rules.kind(), named_opponent) {
        (GameKind::Duel, None) => Some("heuristic".parse()?),
        (GameKind::Solo, Some(_)) => {
            return Err(Error::Invalid(
                "this is solo, which has no opponent; leave out --vs, or use duel agents".into(),
            )
            .into());
        }
        (_, opponent) => opponent,
    };
    let is_csv_printed = args.csv.as_deref() == Some(Path::new("-"));
    if is_csv_printed && args.json {
        return Err(Error::Invalid(
            "--json and --csv cannot both be printed; give --csv a file".into(),
        )
        .into());
    }

    let summary = with_game!(rules, |template| play(&args, &template, &agent, opponent.as_ref())?);
    let (agent, opponent) = (agent.label(), opponent.as_ref().map(AgentSpec::label));
    if args.json {
        print_json(&Json { agent, opponent, seed: args.seed, rules, summary: &summary })
    } else if is_csv_printed {
        Ok(())
    } else {
        print(format!(
            "{agent}: {}\n\n{}",
            headline(&summary, opponent.unwrap_or_default()),
            details(&summary)
        ))
    }
}

fn play<P: Playable>(
    args: &Args,
    template: &P,
    agent: &AgentSpec,
    opponent: Option<&AgentSpec>,
) -> Result<Summary> {
    let roster = args.roster.roster()?;
    let names = [agent.label(), opponent.map_or("", AgentSpec::label)];
    let agent = roster.build(agent, template)?;
    let opponent = opponent.map(|spec| roster.build(spec, template)).transpose()?;
    let mut series = Match::new(template, &*agent).games(args.games).seed(args.seed);
    if let Some(opponent) = &opponent {
        series = series.against(&**opponent);
    }

    let mut rows = args.csv.as_deref().map(open_csv).transpose()?;
    let progress = progress_bar(args.games, "games");
    let mut written = Ok(());
    let summary = series.play(|seat, game| {
        progress.inc(1);
        if let Some(rows) = &mut rows {
            written = rows.serialize(GameRow::new(progress.position(), names, seat, game));
        }
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    // Flushing first reports a closed pipe as the I/O error that it is.
    rows.iter_mut().try_for_each(csv::Writer::flush)?;
    written?;
    Ok(summary)
}

fn open_csv(path: &Path) -> Result<csv::Writer<Box<dyn Write>>, Error> {
    Ok(csv::Writer::from_writer(match path == Path::new("-") {
        true => Box::new(std::io::stdout()),
        false => Box::new(
            std::fs::File::create(path)
                .map_err(|cause| Error::file(path, format!("cannot be written: {cause}")))?,
        ),
    }))
}
