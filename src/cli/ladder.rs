//! `ladder`: whether a run's models keep getting stronger.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use snake_env::input::check_range;
use snake_env::{AnyRules, Duel, Error, Position};

use super::game::GameArgs;
use super::options::{RosterArgs, count, seed};
use super::output::{note, print, print_json, progress_bar, table};
use crate::AgentSpec;
use crate::ladder::{KeptModels, Ladder, RatedRun, Rating, Results, Trend, Upset};

const MAX_GAMES: u64 = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// Folders of duel runs
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// An agent to rate the models against; may be repeated, and the first is at 0 Elo
    #[arg(long = "anchor", value_name = "AGENT", default_value = "heuristic")]
    anchors: Vec<String>,
    /// Games for each pair, an even number [default: about 640 for each player in all]
    #[arg(long, value_name = "N", value_parser = count)]
    games: Option<u64>,
    /// The seed that the games are derived from
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = seed)]
    seed: u64,
    #[command(flatten)]
    game: GameArgs,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (runs, anchors) = (runs(&args.runs)?, anchors(&args.anchors)?);
    let players: Vec<_> = runs.iter().map(|run| &run.models[0].1).chain(&anchors).collect();
    let rules @ AnyRules::Duel(duel) = args.game.rules(&players)? else {
        let message = "a ladder is made of duels; `plot` shows how a run of another game climbs";
        return Err(Error::Invalid(message.into()).into());
    };
    let ladder = Ladder::new(Duel::new(duel)?, &anchors, &runs, &args.roster.roster()?)?;
    let games = args.games.unwrap_or(ladder.usual_games());
    check_range("--games", games, 2..=MAX_GAMES)?;
    if games % 2 == 1 {
        Err(Error::setting("--games", "must be even, since each deal is played from both seats"))?;
    }

    let progress = progress_bar(ladder.pairs().len() as u64, "pairs");
    let results = ladder.play(games, args.seed, || progress.inc(1))?;
    drop(progress);
    // Neither a folder that cannot be written nor a closed pipe may lose the results.
    let saved = results.save();
    let Results { anchors, runs } = &results;
    match args.json {
        true => print_json(&json!({
            "anchors": anchors, "runs": runs, "games": games, "seed": args.seed, "rules": rules
        })),
        false => print_results(&results, games),
    }?;
    let paths: Vec<_> = saved?.iter().map(|path| path.display().to_string()).collect();
    note(format!("wrote {}", paths.join(", ")));
    Ok(())
}

fn runs(folders: &[PathBuf]) -> Result<Vec<KeptModels>, Error> {
    let mut seen = std::collections::HashSet::new();
    let folders = folders.iter().filter(|folder| seen.insert(folder.canonicalize().ok()));
    folders.map(|folder| KeptModels::of(folder)).collect()
}

fn anchors(names: &[String]) -> Result<Vec<AgentSpec>, Error> {
    let mut anchors = Vec::<AgentSpec>::new();
    for name in names {
        let anchor: AgentSpec = name.parse()?;
        if anchors.iter().any(|earlier| earlier.label() == anchor.label()) {
            return Err(Error::setting("--anchor", format!("repeats `{}`", anchor.label())));
        }
        anchors.push(anchor);
    }
    Ok(anchors)
}

fn print_results(Results { anchors, runs }: &Results, games: u64) -> Result<()> {
    let row = |name: &str, step: String, Rating { elo, elo_low, elo_high }| {
        let [elo, low, high] = [elo, elo_low, elo_high].map(|elo| elo.round() as i64);
        let interval =
            if elo_low == elo_high { "fixed".into() } else { format!("{low} to {high}") };
        vec![name.into(), step, elo.to_string(), interval]
    };
    let fixed = anchors.iter().map(|anchor| row(&anchor.name, String::new(), anchor.rating));
    let models = runs.iter().flat_map(|run| {
        run.models.iter().map(|model| row(&run.run, model.step.to_string(), model.rating))
    });
    print(table(&["player", "step", "Elo", "95% interval"], 1, fixed.chain(models)))?;
    print(format!(
        "\nEach pair played {games} games. An interval is that of the lead over {}; models \
         compare with each other more closely.",
        anchors[0].name
    ))?;
    for anchor in anchors {
        if let Some(reason) = &anchor.first_forfeit {
            print(format!("{} forfeited {} games; first: {reason}", anchor.name, anchor.forfeits))?;
        }
    }
    runs.iter().try_for_each(|run| print(verdict(run)))
}

fn verdict(RatedRun { run, trend, last_is_above, upsets, .. }: &RatedRun) -> String {
    let step = last_is_above.unwrap_or_default();
    let finding = match trend {
        Trend::Climbs => format!("climbs: its last model is clearly above all up to step {step}"),
        Trend::LevelsOff => {
            format!(
                "levels off: its last model is clearly above those up to step {step}, but not the next"
            )
        }
        Trend::Flat => "does not climb: its last model is not clearly above its first".into(),
        Trend::Circles => {
            let line = |Upset { earlier, later, score, games }: &Upset| {
                format!(
                    "\n  step {earlier} scores {score:.2} against step {later} in {games} fresh games"
                )
            };
            let lines: String = upsets.iter().map(line).collect();
            return format!("{run} goes in circles: an earlier model beats a later one.{lines}");
        }
    };
    format!("{run} {finding}.\n  No earlier model was found to beat a later one.")
}
