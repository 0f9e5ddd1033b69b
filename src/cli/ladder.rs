//! `ladder`: whether a run's models keep getting stronger.

use std::path::PathBuf;

use anyhow::Result;

use super::game::GameArgs;
use super::options::{RosterArgs, count, seed};
use super::output::{note, print, print_json, progress_bar, table};
use super::outputs;
use crate::ladder::{Ladder, RatedRun, Rating, Results, Terms, Trend, Upset};
use crate::plot::Format;

#[derive(clap::Args)]
pub struct Args {
    /// Folders of runs or sweeps, of the duel or of Battlesnake
    #[arg(value_name = "RUN_OR_SWEEP", required = true)]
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
    /// Also draw who beats whom to this file, ending in .svg, .png or .pdf
    #[arg(long, value_name = "FILE")]
    heat_map: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.heat_map.as_deref().map(Format::of).transpose()?;
    let anchors = args.anchors.iter().map(|name| name.parse()).collect::<Result<_, _>>()?;
    let ladder = Ladder::new(&args.runs, anchors)?;
    let rules = args.game.rules(&ladder.deciding_players())?;
    let pairs = ladder.pairs().len() as u64;
    note(format!("{pairs} pairs play; runs with a lower `keep_models` have fewer"));
    let progress = progress_bar(pairs, "pairs");
    let results = ladder.play(&Terms {
        rules,
        roster: &args.roster.roster_for(rules.kind())?,
        games: args.games,
        seed: args.seed,
        tick: &|| progress.inc(1),
        should_stop: &|| false,
    })?;
    drop(progress);
    // Neither a folder that cannot be written nor a closed pipe may lose the results.
    let saved = results.save();
    let drawn =
        args.heat_map.iter().try_for_each(|it| outputs::write_drawing(it, &results.heat_map()));
    if args.json { print_json(&results) } else { print_results(&results) }?;
    let written = drawn.and(saved)?.into_iter().chain(args.heat_map);
    note(format!(
        "wrote {}",
        Vec::from_iter(written.map(|it| it.display().to_string())).join(", ")
    ));
    Ok(())
}

fn print_results(Results { anchors, runs, games, .. }: &Results) -> Result<()> {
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
