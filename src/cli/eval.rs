//! `eval`: one agent judged over many games.

use std::collections::BTreeMap;
use std::io::{self, Stdout};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use snake_env::input::check_range;
use snake_env::{AnyGame, AnyRules, AnySeat, Battlesnake, Error, GameKind, with_game};
use snake_eval::{GameRow, LossCause, MAX_GAMES, Match, PlayedGame, Sprt, Summary, Verdict};
use snake_train::Aids;

use super::game::GameArgs;
use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, count, seed};
use super::output::{note, print, print_json, progress_bar};
use super::outputs::{self, Kind, Output, writing};
use super::start::StartArgs;
use crate::files::{claim_records_folder, record_name};
use crate::{AgentSpec, Playable};

#[derive(clap::Args)]
pub struct Args {
    /// The agent to judge; see `snake-arena agents`
    agent: String,
    /// Its opponent, or in solo an agent to compare it with; in Battlesnake it may be repeated, for a snake each [default: heuristic; none in solo]
    #[arg(long, value_name = "AGENT")]
    vs: Vec<String>,
    #[command(flatten)]
    game: GameArgs,
    #[command(flatten)]
    start: StartArgs,
    /// Games in all; each seed is played from every seat [default: 1000, or 100000 with --sprt]
    #[arg(long, value_name = "N", value_parser = count)]
    games: Option<u64>,
    /// The seed that the games are derived from
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = seed)]
    seed: u64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Write a row for each game to FILE, or without FILE to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    csv: Option<PathBuf>,
    /// Keep the games' records, with what the bots printed, in this new or empty folder
    #[arg(long, value_name = "DIR")]
    records: Option<PathBuf>,
    /// Keep only the records of games that the agent lost
    #[arg(long, requires = "records")]
    only_losses: bool,
    /// Stop once it is clear who is stronger, or that neither leads by ELO [default: 20]
    #[arg(long, value_name = "ELO", num_args = 0..=1, default_missing_value = "20")]
    sprt: Option<f64>,
    /// The chance that the verdict of --sprt is wrong
    #[arg(long, value_name = "CHANCE", default_value_t = 0.05, requires = "sprt")]
    sprt_error: f64,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    sprt: Option<Sprt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aids: Option<Aids>,
    #[serde(skip_serializing_if = "Option::is_none")]
    is_training_opponent: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    loss_examples: Option<&'a Examples>,
}

/// The record of the first loss by each cause.
type Examples = BTreeMap<LossCause, String>;

pub fn run(args: Args) -> Result<()> {
    let agent: AgentSpec = args.agent.parse()?;
    let mut opponents =
        args.vs.iter().map(|name| name.parse()).collect::<Result<Vec<AgentSpec>, _>>()?;
    let named: Vec<_> = [&agent].into_iter().chain(&opponents).collect();
    let request = args.start.battlesnake()?;
    let rules = match &request {
        Some(position) => args.game.agreeing_with(position)?,
        None => args.start.rules(&args.game, &named)?,
    };
    let game = rules.kind();
    match (game, opponents.len()) {
        (GameKind::Duel | GameKind::Solo, 2..) => {
            bail!(Error::setting("--vs", "can be repeated only with --game battlesnake"))
        }
        (GameKind::Duel | GameKind::Battlesnake, 0) => opponents.push("heuristic".parse()?),
        _ => {}
    }
    let is_csv_printed = args.csv.as_deref() == Some(Path::new("-"));
    if is_csv_printed && args.json {
        bail!(Error::Invalid("--json and --csv cannot both be printed; give --csv a file".into()));
    }

    let mut sprt = args.sprt.map(|margin| Sprt::new(margin, args.sprt_error)).transpose()?;
    if sprt.is_some() && game == GameKind::Solo {
        bail!(Error::setting("--sprt", "is not for solo, where --vs alone gives a verdict"));
    }
    if sprt.is_some() && request.is_some() {
        return Err(Error::setting(
            "--sprt",
            "needs fair games, but from a request the agent keeps one seat",
        )
        .into());
    }

    let aids = aids(&agent, game)?;
    let (rules, (mut summary, examples)) = match rules {
        AnyRules::Battlesnake(own) => {
            if args.start.from.is_some() && request.is_none() {
                bail!(Error::setting(
                    "--from",
                    "must name a saved request or a game in Battlesnake, which are JSON"
                ));
            }
            let start = request.map_or_else(|| Battlesnake::new(own), Ok)?;
            (rules, play(&args, &start, &agent, &opponents, sprt.as_mut())?)
        }
        rules => with_game!(rules, |template| {
            // A text board gives its own size.
            let start = args.start.position(template)?;
            (start.any_rules(), play(&args, &start, &agent, &opponents, sprt.as_mut())?)
        }),
    };
    let rivals = if game.has_opponents() { &opponents[..] } else { &[] };
    if let Some(opponent) = rivals.iter().find(|opponent| agent.predicts(opponent)) {
        let name = opponent.label();
        note(format!(
            "its look-ahead predicts `{name}`, which flatters this score; try another --vs"
        ));
    }
    let has_met = rivals.iter().map(|it| agent.has_trained_against(it, game));
    let is_training_opponent = has_met.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().max();
    let names: Vec<_> = [&agent].into_iter().chain(&opponents).map(AgentSpec::label).collect();
    summary.name(&names);
    let others = names[1..].join(", ");
    let (agent, opponent) = (agent.label(), Some(others.as_str()).filter(|_| names.len() > 1));
    if args.json {
        return print_json(&Json {
            agent,
            opponent,
            seed: args.seed,
            rules,
            summary: &summary,
            sprt,
            from: args.start.json(),
            aids,
            is_training_opponent,
            loss_examples: args.records.is_some().then_some(&examples),
        });
    }
    let opponent = opponent.unwrap_or_default();
    let lead = summary.lead.map(|lead| lead.verdict([agent, opponent]));
    let verdict = sprt.map(|test| verdict(&test, agent, opponent)).or(lead);
    if is_csv_printed {
        verdict.into_iter().chain(summary.forfeit_note()).for_each(note);
        return Ok(());
    }
    let aids = aids.and_then(|aids| aids.describe()).map(|aids| format!("; {aids}"));
    let mark = if is_training_opponent == Some(true) { snake_train::Verdict::MARK } else { "" };
    print(format!("{agent}: {}{mark}{}", summary.headline(opponent), aids.unwrap_or_default()))?;
    verdict.into_iter().try_for_each(print)?;
    print(format!("\n{}", summary.details(&examples)))
}

/// What a sequential test concluded.
fn verdict(test: &Sprt, agent: &str, opponent: &str) -> String {
    let finding = match test.verdict {
        Verdict::Stronger => format!("{agent} is stronger than {opponent}"),
        Verdict::Weaker => format!("{agent} is weaker than {opponent}"),
        Verdict::Even => "neither leads by the margin".into(),
        Verdict::Undecided => "undecided; allow more --games or a wider margin".into(),
    };
    format!("sequential test: {finding} (margin {} Elo, error rate {})", test.margin, test.error)
}

/// What helped the agent in training, if it plays a model.
fn aids(agent: &AgentSpec, game: GameKind) -> Result<Option<Aids>, Error> {
    agent.has_network().then(|| Ok(agent.model(game)?.info().aids.clone())).transpose()
}

fn play<P: Playable>(
    args: &Args,
    template: &P,
    agent: &AgentSpec,
    opponents: &[AgentSpec],
    mut sprt: Option<&mut Sprt>,
) -> Result<(Summary, Examples)> {
    let games = args.games.unwrap_or(if sprt.is_some() { 100_000 } else { 1000 });
    check_range("games", games, 1..=MAX_GAMES)?;
    let roster = args.roster.roster_for(P::GAME)?;
    let specs: Vec<_> = [agent].into_iter().chain(opponents).collect();
    let others = opponents.iter().map(AgentSpec::label).collect::<Vec<_>>().join(", ");
    let (names, labels) =
        ([agent.label(), &others], Vec::from_iter(specs.iter().map(|it| it.label())));
    let mut inputs = args.game.inputs(&specs);
    inputs.extend(args.start.from.clone());
    let agents =
        specs.iter().map(|spec| roster.build(spec, template)).collect::<Result<Vec<_>, _>>()?;
    let mut series = Match::new(template, &*agents[0])
        .against_all(agents[1..].iter().map(|opponent| &**opponent))
        .games(games)
        .seed(args.seed)
        .stop_when(&interrupt::is_requested);
    if args.start.from.is_some() {
        series = series.resumed();
    }

    let _records = args.records.as_deref().map(claim_records_folder).transpose()?;
    let mut rows = args.csv.as_deref().map(|path| Rows::open(path, &inputs)).transpose()?;
    let mut examples = Examples::new();
    // What is kept of each game: a row of CSV, a record, both or neither.
    let mut keep = |number, seat: P::Seat, game: &PlayedGame<P::Seat>| -> Result<()> {
        if let Some(rows) = &mut rows {
            rows.add(GameRow::new(number, names, seat, game))?;
        }
        let loss = game.results()[seat.number()].loss_cause;
        let is_wanted = !args.only_losses || loss.is_some();
        if let Some(folder) = args.records.as_ref().filter(|_| is_wanted) {
            let players = series.seating(seat, &labels);
            let path = folder.join(record_name(number, games, &players));
            std::fs::write(&path, template.record_text(game, &players))
                .with_context(|| writing(&path))?;
            if let Some(cause) = loss {
                examples.entry(cause).or_insert_with(|| path.display().to_string());
            }
        }
        Ok(())
    };

    let progress = progress_bar(games, "games");
    let (mut written, mut scores) = (Ok(()), vec![0.0; series.legs()]);
    let summary = series.play(|seat, game| {
        progress.inc(1);
        written = keep(progress.position(), seat, game);
        scores[seat.number()] = game.score(seat);
        // The game in the last seat completes a seed.
        let test = sprt.as_mut().filter(|_| seat.number() + 1 == scores.len());
        let is_decided = test.is_some_and(|test| test.add_deal(&scores) != Verdict::Undecided);
        if is_decided || written.is_err() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    written?;
    rows.map(Rows::finish).transpose()?;
    Ok((summary, examples))
}

/// Where `--csv` goes.
enum Rows<'a> {
    Printed(csv::Writer<Stdout>),
    Saved(csv::Writer<Output>, &'a Path),
}

impl<'a> Rows<'a> {
    fn open(path: &'a Path, inputs: &[PathBuf]) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Ok(Self::Printed(csv::Writer::from_writer(io::stdout())));
        }
        outputs::check_apart(path, inputs)?;
        Kind::CSV.check(path)?;
        let file = outputs::create(path)?;
        // An orderly stop clears the unfinished file away.
        interrupt::catch();
        Ok(Self::Saved(csv::Writer::from_writer(file), path))
    }

    fn add(&mut self, row: impl Serialize) -> Result<()> {
        match self {
            Self::Printed(rows) => rows.serialize(row).or_else(|error| {
                // Flushing reports a closed pipe as the I/O error that it is.
                rows.flush()?;
                Err(error.into())
            }),
            Self::Saved(rows, path) => rows.serialize(row).with_context(|| writing(path)),
        }
    }

    fn finish(self) -> Result<()> {
        match self {
            Self::Printed(mut rows) => Ok(rows.flush()?),
            Self::Saved(_, path) if interrupt::is_requested() => {
                note(format!("stopped; {} was not written", path.display()));
                Err(Interrupted.into())
            }
            Self::Saved(rows, path) => {
                let file = rows.into_inner().map_err(|unwritten| unwritten.into_error());
                file.and_then(Output::commit).with_context(|| writing(path))
            }
        }
    }
}
