//! A tournament's results, as JSON and CSV.

use std::fs;

use serde::Serialize;
use snake_env::{DuelRules, Error};
use snake_eval::spreadsheet_text;
use snake_eval::tournament::{Ledger, Standing, Table};

use super::folder::Folder;
use super::games::Game;
use crate::files::update;

const GRADES: &str = "grades.csv";

/// How a tournament ended. Its fields are the keys of `tournament --json` and `results.json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TournamentResults {
    /// The version of the program.
    pub version: &'static str,
    /// The seed from which all deals were derived.
    pub seed: u64,
    /// The duel's numbers.
    pub rules: DuelRules,
    /// The games of each pair of entrants.
    pub games_per_pair: u64,
    /// The games in all.
    pub games: usize,
    /// The standings of the last table: the final's, or the only one's.
    pub standings: Vec<Standing>,
    /// Each group's table, then the final's.
    pub tables: Vec<Table>,
}

impl TournamentResults {
    pub(crate) fn new(ledger: &Ledger) -> Self {
        let (plan, tables) = (ledger.plan(), ledger.tables());
        Self {
            version: crate::VERSION,
            seed: plan.seed,
            rules: plan.rules,
            games_per_pair: plan.games,
            games: ledger.games().count(),
            standings: tables.last().map(|table| table.standings.clone()).unwrap_or_default(),
            tables,
        }
    }
}

pub fn write(
    folder: &Folder,
    results: &TournamentResults,
    played: &[Game<'_>],
) -> Result<(), Error> {
    let within = |name| folder.path().join(name);
    let json = serde_json::to_string_pretty(results).expect("results are plain data");
    update(&within("results.json"), json + "\n")?;
    update(&within("standings.csv"), standings(&results.tables))?;
    update(&within("cross-table.csv"), cross_tables(&results.tables))?;
    update(&within("games.csv"), games(folder, played))?;
    let grades = folder.register().grades(&results.tables, |group| folder.title(group));
    // The teacher may have written in the old one.
    if fs::read(within(GRADES)).is_ok_and(|old| old != grades) {
        let moved = folder.set_aside(&[GRADES])?.join(GRADES);
        log::warn!(
            "{GRADES} is written anew; the one before, with any edits, is now {}",
            moved.display()
        );
    }
    update(&within(GRADES), grades)
}

fn standings(tables: &[Table]) -> Vec<u8> {
    let rows = tables.iter().flat_map(|table| {
        table.standings.iter().map(|one| {
            let who = (&table.name, one.rank, spreadsheet_text(&one.name));
            let rating = (one.elo, one.elo_low, one.elo_high);
            let counts = (one.points, one.games, one.results, one.forfeits, one.food);
            (who, counts, rating, one.grade, one.first_forfeit.as_deref().map(spreadsheet_text))
        })
    });
    let header = "table,rank,name,points,games,wins,draws,losses,forfeits,food,elo,elo_low,elo_high,\
                  grade,first_forfeit";
    sheet(header, rows)
}

fn cross_tables(tables: &[Table]) -> Vec<u8> {
    let rows = tables.iter().flat_map(|table| {
        table.standings.iter().zip(&table.cross_table).flat_map(move |(one, row)| {
            let met = table.standings.iter().zip(row).filter(|(_, results)| results.games() > 0);
            met.map(move |(other, results)| {
                let names = [&one.name, &other.name].map(|name| spreadsheet_text(name));
                (&table.name, names, results.points(), results)
            })
        })
    });
    sheet("table,name,opponent,points,wins,draws,losses", rows)
}

fn games(folder: &Folder, games: &[Game<'_>]) -> Vec<u8> {
    let plan = &folder.setup().plan;
    let rows = games.iter().map(|game| {
        let Game { stage, number, seated, result, .. } = *game;
        let names = seated.map(|entrant| spreadsheet_text(&plan.entrants[entrant].name));
        let forfeit = match game.forfeits() {
            [Some(white), Some(pink)] => Some(format!("white: {white}; pink: {pink}").into()),
            [white, pink] => white.or(pink).map(spreadsheet_text),
        };
        let end = (game.outcome(), result.food, result.rounds, forfeit);
        (number, plan.stage_name(stage), names, end, folder.record_path(number, seated))
    });
    sheet("game,table,white,pink,winner,ending,white_food,pink_food,rounds,forfeit,record", rows)
}

/// Tuples, arrays and structs within a row spread over several columns.
fn sheet(header: &str, mut rows: impl Iterator<Item = impl Serialize>) -> Vec<u8> {
    let mut sheet = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    let written = sheet.write_record(header.split(','));
    written
        .and_then(|()| rows.try_for_each(|row| sheet.serialize(row)))
        .expect("rows fit the header");
    sheet.into_inner().expect("writing to memory cannot fail")
}
