//! `play`: a live game in the terminal.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::Result;
use snake_env::{Error, GameKind, Record, TurnBased, with_game};

use super::game::GameArgs;
use super::options::{RosterArgs, seed};
use super::output::{note, print};
use super::outputs::{self, Kind};
use super::replay::{speed, watch, written};
use super::start::StartArgs;
use crate::view::terminal::{self, Live, Setup};
use crate::view::timeline::Timeline;
use crate::view::wording::Verdict;
use crate::{AgentSpec, Playable};

const PLAYING_SPEED: f64 = 6.0;
const WATCHING_SPEED: f64 = 15.0;

#[derive(clap::Args)]
pub struct Args {
    /// Your opponent [default: heuristic]; or, to watch, an agent for each snake
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// The same as a last AGENT
    #[arg(long, value_name = "AGENT")]
    vs: Option<String>,
    #[command(flatten)]
    game: GameArgs,
    #[command(flatten)]
    start: StartArgs,
    /// Your snake in the duel, or that of the first of two agents
    #[arg(long, default_value = "white", ignore_case = true)]
    seat: Side,
    /// The seed that deals the first game [default: a random one]
    #[arg(long, value_name = "N", value_parser = seed)]
    seed: Option<u64>,
    /// Rounds a second [default: 6 to play, 15 to watch]
    #[arg(long, value_name = "N", value_parser = speed)]
    speed: Option<f64>,
    /// Move only when a key is pressed
    #[arg(long)]
    turns: bool,
    /// Save each game as FILE (.snake or .rec), with a number added if that name is taken
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    roster: RosterArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Side {
    White,
    Pink,
}

pub fn run(args: Args) -> Result<()> {
    let names = args.agents.iter().chain(&args.vs);
    let agents: Vec<AgentSpec> = names.map(|name| name.parse()).collect::<Result<_, _>>()?;
    let rules = args.start.rules(&args.game, &agents.iter().collect::<Vec<_>>())?;
    let players = seat(&args, rules.kind(), agents)?;
    args.record.iter().try_for_each(|path| Kind::record("--record").check(path))?;
    if rules.kind() == GameKind::Battlesnake {
        let advice = "keep games with `eval --records DIR`, and watch one with `replay`";
        return Err(Error::Invalid(format!(
            "`play` has the duel and solo; for Battlesnake, {advice}"
        ))
        .into());
    }
    with_game!(rules, |template| play(&args, args.start.position(template)?, &players))
}

/// The player of each seat, where `None` is the person.
fn seat(
    args: &Args,
    game: GameKind,
    agents: Vec<AgentSpec>,
) -> Result<Vec<Option<AgentSpec>>, Error> {
    let refuse = |problem: &str| Err(Error::Invalid(problem.into()));
    let mut players: Vec<_> = agents.into_iter().map(Some).collect();
    match (game, players.len()) {
        (GameKind::Solo, count) if count > 1 || args.vs.is_some() || args.seat == Side::Pink => {
            return refuse("solo has one snake; name no agent to play it, or one to watch");
        }
        (GameKind::Duel, 3..) => {
            return refuse("the duel has two snakes; name one agent to play it, or two to watch");
        }
        (GameKind::Duel, 0) => players = vec![None, Some("heuristic".parse()?)],
        (GameKind::Duel, 1) | (GameKind::Solo, 0) => players.insert(0, None),
        _ => {}
    }
    if args.seat == Side::Pink {
        players.reverse();
    }
    Ok(players)
}

fn play<P: Playable + TurnBased>(
    args: &Args,
    template: P,
    players: &[Option<AgentSpec>],
) -> Result<()> {
    if !terminal::is_available() {
        let problem = "`play` needs a terminal; without one, use `eval` to play games";
        return Err(Error::Invalid(problem.into()).into());
    }
    let roster = args.roster.roster()?;
    let build = |spec| roster.build(spec, &template);
    let agents = players.iter().map(|player| player.as_ref().map(build).transpose());
    let name = |player: &Option<AgentSpec>| player.as_ref().map_or("you", AgentSpec::label).into();
    let has_person = players.iter().any(Option::is_none);
    let setup = Setup {
        template: template.clone(),
        is_resumed: args.start.from.is_some(),
        agents: agents.collect::<Result<_, _>>()?,
        names: [0, 1].map(|seat| players.get(seat).map(name).unwrap_or_default()),
        seed: args.seed.unwrap_or_else(|| RandomState::new().hash_one(())),
        speed: args.speed.unwrap_or(if has_person { PLAYING_SPEED } else { WATCHING_SPEED }),
        is_turn_based: args.turns,
    };
    if let Some(path) = &args.record {
        // Better to fail now than after a good game.
        setup.record(0, &[], None).text_for(path)?;
        outputs::create(&outputs::free_name(path)?)?;
    }
    let mut games = Vec::new();
    let mut keep = |record: Record| {
        let timeline = Timeline::new(&record, template.clone(), None)?;
        let verdict = Verdict::of(&record, &timeline.frame(timeline.last));
        let path = args.record.as_ref().map(|path| save(&record, path)).transpose()?;
        games.push((verdict, path.map(|path| written(&record, &path))));
        Ok(())
    };
    let mut live = Live::new(setup, &mut keep)?;
    let watched = watch(&mut live);
    let kept = live.wind_up();
    for (verdict, message) in games {
        print(verdict)?;
        message.inspect(|message| note(message));
    }
    kept.and(watched)
}

fn save(record: &Record, wanted: &Path) -> Result<PathBuf> {
    let path = outputs::free_name(wanted)?;
    outputs::write(&path, record.text_for(&path)?).map(|()| path)
}
