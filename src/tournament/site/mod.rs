//! A tournament's site, which a browser opens from the disk.
//!
//! `index.html` holds the tables and the list of games. Each replay is a small script of its own,
//! since a page on the disk may load scripts but may not fetch data.

use std::collections::HashMap;
use std::fs;

use rayon::prelude::*;
use serde_json::{Value, json};
use snake_env::input::read_text;
use snake_env::{Duel, Error, Position, Record, Seat};
use snake_eval::tournament::{GameResult, Table};

use super::TournamentResults;
use super::folder::Folder;
use super::games::Game;
use crate::files::{cannot_write, replace};
use crate::view::page;
use crate::view::timeline::Timeline;

const TEMPLATE: &str = include_str!("index.html");
const SCRIPT: &str = include_str!("index.js");
const LOADER: &str = include_str!("load_replay.js");
const REPLAYS: &str = "replays";

/// The site shows this many games of a pair, and as many of its forfeits besides.
const GAMES_PER_PAIR: usize = 20;
/// What a replay shows of a bot's output. The record has the rest.
const OUTPUT_BYTES: usize = 2000;
const MAX_ERROR_BYTES: u64 = 16 << 20;

pub fn write(
    folder: &Folder,
    results: &TournamentResults,
    games: &[Game<'_>],
) -> Result<(), Error> {
    let replays = folder.path().join(REPLAYS);
    fs::create_dir_all(&replays).map_err(cannot_write(&replays))?;
    replace(&replays.join("player.js"), page::SCRIPT)?;
    replace(&replays.join("game.html"), page::with_script(LOADER))?;

    let list = |game: &Game<'_>| {
        let Game { number, stage, seated, result: GameResult { food, rounds, .. }, .. } = game;
        let (outcome, forfeits, has_replay) =
            (game.outcome(), game.forfeits(), write_replay(folder, game)?);
        let (winner, ending) = (outcome.winner.map(Seat::index), outcome.ending);
        Ok(json!([number, stage, seated, winner, ending, food, rounds, forfeits, has_replay]))
    };
    let games: Vec<_> = shown(games).into_par_iter().map(list).collect::<Result<_, Error>>()?;
    let entrant = |(index, name): (usize, &String)| {
        let error = read_text(&folder.error_path(index), MAX_ERROR_BYTES).ok();
        json!({ "name": name, "error": error })
    };
    let tables =
        results.tables.iter().zip(0..).map(|(one, stage)| table(one, &folder.title(stage)));
    let names = folder.setup().plan.entrants.iter().map(|one| &one.name);
    let data = json!({
        "version": results.version,
        "seed": results.seed.to_string(),
        "gamesPerPair": results.games_per_pair,
        "gamesInAll": results.games,
        "entrants": names.enumerate().map(entrant).collect::<Vec<_>>(),
        "tables": tables.collect::<Vec<_>>(),
        "games": games,
    });
    let script = page::constant("tournament", &data) + SCRIPT;
    replace(&folder.path().join("index.html"), TEMPLATE.replace("{{script}}", &script))
}

fn shown<'a>(games: &'a [Game<'a>]) -> Vec<&'a Game<'a>> {
    let mut counts = HashMap::new();
    let is_shown = |&&Game { stage, seated: [white, pink], result, .. }: &&Game<'_>| {
        let kind = (stage, white.min(pink), white.max(pink), result.forfeit.is_some());
        *counts.entry(kind).and_modify(|count| *count += 1).or_insert(1) <= GAMES_PER_PAIR
    };
    games.iter().filter(is_shown).collect()
}

fn table(table: &Table, title: &str) -> Value {
    let rows = table.cross_table.iter();
    let cells = rows.map(|row| row.iter().map(|it| [it.wins, it.draws, it.losses]).collect());
    json!({ "title": title, "standings": table.standings, "cross": cells.collect::<Vec<Vec<_>>>() })
}

/// Returns whether there is a replay. A record that was deleted or damaged gives none.
fn write_replay(folder: &Folder, game: &Game<'_>) -> Result<bool, Error> {
    let Game { stage, number, seated, .. } = *game;
    let source = folder.record_path(number, seated);
    let Ok(record) = Record::read(folder.path().join(&source)) else { return Ok(false) };
    let output = Seat::BOTH.map(|seat| shortened(record.output(seat), &source));
    let record = record
        .with_output(output)
        .with_players(seated.map(|one| &folder.setup().plan.entrants[one].name));
    let Ok(timeline) = Timeline::new(&record, Duel::new(folder.setup().plan.rules)?, None) else {
        return Ok(false);
    };
    let path = folder.path().join(REPLAYS).join(format!("{number}.js"));
    let script = page::data(&timeline, page::USUAL_SPEED) + &page::constant("stage", &json!(stage));
    fs::write(&path, script).map_err(cannot_write(&path))?;
    Ok(true)
}

/// The end of `output`, which tells most about a crash.
fn shortened(output: &str, record: &str) -> String {
    match output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES)) {
        0 => output.into(),
        start => format!("[what came before is in {record}]\n{}", &output[start..]),
    }
}
