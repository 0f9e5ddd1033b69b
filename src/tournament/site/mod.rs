//! A tournament's site, which a browser opens from the disk, and the organiser's own page.
//!
//! An `index.html` holds the tables and the list of games. Each replay is a small script of its own,
//! since a page on the disk may load scripts but may not fetch data.

mod public;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rayon::prelude::*;
use serde_json::{Value, json};
use snake_course::Row;
use snake_env::input::read_text;
use snake_env::{Duel, Error, Position, Record, Seat};
use snake_eval::tournament::{GameResult, Table};

use super::TournamentResults;
use super::folder::Folder;
use super::games::Game;
use crate::files::{cannot_write, update};
use crate::view::page;
use crate::view::timeline::Timeline;
use public::{Public, without_id};

const TEMPLATE: &str = include_str!("index.html");
const SCRIPT: &str = include_str!("index.js");
const LOADER: &str = include_str!("load_replay.js");
const REPLAYS: &str = "site/replays";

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
    update(&replays.join("player.js"), page::SCRIPT)?;
    update(&replays.join("game.html"), page::with_script(LOADER))?;

    let public = Public::of(folder.setup(), &folder.register().rows);
    let list = |game: &Game<'_>| {
        let Game { number, stage, seated, result: GameResult { food, rounds, .. }, .. } = game;
        let (outcome, has_replay) = (game.outcome(), write_replay(folder, &public, game)?);
        let forfeits = game.forfeits().map(|reason| reason.map(|it| public.text(it)));
        let (winner, ending) = (outcome.winner.map(Seat::index), outcome.ending);
        Ok(json!([number, stage, seated, winner, ending, food, rounds, forfeits, has_replay]))
    };
    let games = shown(games);
    remove_others(&replays, &games)?;
    let games: Vec<_> = games.into_par_iter().map(list).collect::<Result<_, Error>>()?;
    let (entrants, rows) = (&folder.setup().plan.entrants, &folder.register().rows);
    let absence = |row: &Row| {
        let reason = if row.is_unread {
            "what was handed in could not be read"
        } else {
            "no C++ header was entered"
        };
        row.entrant
            .is_none()
            .then(|| json!({ "stage": row.group, "name": without_id(&row.name, &row.id), "reason": reason }))
    };

    for (file, is_shared) in [("site/index.html", true), ("index.html", false)] {
        let entrant = |index: usize| {
            let error = read_text(&folder.error_path(index), MAX_ERROR_BYTES).ok();
            // A link keeps its meaning when other entrants come or go.
            let id = entrants[index].id.as_ref();
            let namesakes =
                entrants[..index].iter().filter(|it| id.is_some() && it.id.as_ref() == id);
            let key = format!("{} {}", id.unwrap_or(&public.names[index]), namesakes.count());
            let key = crc32fast::hash(key.as_bytes());
            let (name, error) = match is_shared {
                true => (&public.names[index], error.map(|it| public.error(&it))),
                false => (&entrants[index].name, error),
            };
            json!({ "key": format!("{key:08x}"), "name": name, "error": error })
        };
        let tables = results.tables.iter().zip(0..);
        let tables = tables.map(|(one, stage)| table(one, &folder.title(stage), is_shared));
        let data = json!({
            "version": results.version,
            "isShared": is_shared,
            "seed": results.seed.to_string(),
            "gamesPerPair": results.games_per_pair,
            "gamesInAll": results.games,
            "entrants": (0..entrants.len()).map(entrant).collect::<Vec<_>>(),
            "absent": rows.iter().filter_map(absence).collect::<Vec<_>>(),
            "tables": tables.collect::<Vec<_>>(),
            "games": games,
        });
        let script = page::constant("tournament", &data) + SCRIPT;
        update(&folder.path().join(file), TEMPLATE.replace("{{script}}", &script))?;
    }
    Ok(())
}

/// Removes the replays of games that no longer count.
fn remove_others(replays: &Path, games: &[&Game<'_>]) -> Result<(), Error> {
    let numbers: HashSet<_> = games.iter().map(|game| game.number).collect();
    let files = replays.read_dir().map_err(cannot_write(replays))?.flatten().map(|it| it.path());
    let number = |path: &Path| path.file_stem()?.to_str()?.parse().ok();
    let mut others = files.filter(|path| number(path).is_some_and(|it| !numbers.contains(&it)));
    others.try_for_each(|path| fs::remove_file(&path).map_err(cannot_write(&path)))
}

fn shown<'a>(games: &'a [Game<'a>]) -> Vec<&'a Game<'a>> {
    let mut counts = HashMap::new();
    let is_shown = |&&Game { stage, seated: [white, pink], result, .. }: &&Game<'_>| {
        let kind = (stage, white.min(pink), white.max(pink), result.forfeit.is_some());
        *counts.entry(kind).and_modify(|count| *count += 1).or_insert(1) <= GAMES_PER_PAIR
    };
    games.iter().filter(is_shown).collect()
}

fn table(table: &Table, title: &str, is_shared: bool) -> Value {
    let rows = table.cross_table.iter();
    let cells = rows.map(|row| row.iter().map(|it| [it.wins, it.draws, it.losses]).collect());
    let mut standings = table.standings.clone();
    for one in &mut standings {
        // The page takes these from its entrants and its games.
        (one.name, one.first_forfeit) = (String::new(), None);
        one.grade = one.grade.filter(|_| !is_shared);
    }
    json!({ "title": title, "standings": standings, "cross": cells.collect::<Vec<Vec<_>>>() })
}

/// Returns whether there is a replay. A record that was deleted or damaged gives none.
fn write_replay(folder: &Folder, public: &Public, game: &Game<'_>) -> Result<bool, Error> {
    let Game { stage, number, seated, .. } = *game;
    let source = folder.record_path(number, seated);
    let Ok(text) = read_text(&folder.path().join(&source), Record::MAX_BYTES) else {
        return Ok(false);
    };
    let names = seated.map(|one| &public.names[one]);
    let path = folder.path().join(REPLAYS).join(format!("{number}.js"));
    // The last line tells what a whole replay was made from.
    let made_from = format!("{:?}", (crate::VERSION, &text, names, stage));
    let seal = format!("\n// {:08x}\n", crc32fast::hash(made_from.as_bytes()));
    if ends_with(&path, seal.as_bytes()).unwrap_or(false) {
        return Ok(true);
    }
    let Ok(record) = public.text(&text).parse::<Record>() else { return Ok(false) };
    let output = Seat::BOTH.map(|seat| shortened(record.output(seat)));
    let record = record.with_output(output).with_players(names);
    let Ok(timeline) = Timeline::new(&record, Duel::new(folder.setup().plan.rules)?, None) else {
        return Ok(false);
    };
    let script = page::data(&timeline, page::USUAL_SPEED) + &page::constant("stage", &json!(stage));
    fs::write(&path, script + &seal).map_err(cannot_write(&path))?;
    Ok(true)
}

fn ends_with(path: &Path, end: &[u8]) -> io::Result<bool> {
    let (mut file, mut last) = (fs::File::open(path)?, Vec::new());
    file.seek(SeekFrom::End(-(end.len() as i64)))?;
    file.read_to_end(&mut last).map(|_| last == end)
}

/// The end of `output`, which tells most about a crash.
fn shortened(output: &str) -> String {
    match output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES)) {
        0 => output.into(),
        start => format!("[what came before is only in the record]\n{}", &output[start..]),
    }
}
