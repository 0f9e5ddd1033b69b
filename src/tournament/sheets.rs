//! A tournament's results, as JSON and CSV.

use std::fs;

use serde::Serialize;
use snake_env::{DuelRules, Error};
use snake_eval::spreadsheet_text;
use snake_eval::tournament::{Ledger, Standing, Table};

use super::folder::Folder;
use super::games::Game;
use super::register::Row;
use crate::files::replace;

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
    replace(&within("results.json"), json + "\n")?;
    replace(&within("standings.csv"), standings(&results.tables))?;
    replace(&within("cross-table.csv"), cross_tables(&results.tables))?;
    replace(&within("games.csv"), games(folder, played))?;
    let grades = grades(folder, &results.tables);
    // The teacher may have written in the old one.
    if fs::read(within(GRADES)).is_ok_and(|old| old != grades) {
        folder.set_aside(&[GRADES])?;
    }
    replace(&within(GRADES), grades)
}

fn grades(folder: &Folder, tables: &[Table]) -> Vec<u8> {
    let standing = |row: &Row| {
        tables.get(row.group)?.standings.iter().find(|one| Some(one.entrant) == row.entrant)
    };
    let mut rows: Vec<_> = folder.register().rows.iter().map(|row| (row, standing(row))).collect();
    rows.sort_by_key(|(row, standing)| (row.group, standing.map_or(usize::MAX, |one| one.rank)));
    let rows = rows.into_iter().map(|(row, standing)| {
        let (grade, verdict) = match standing {
            Some(one) => (one.grade, forfeits(one)),
            None if row.is_unread => (None, Some("not graded".into())),
            None => (Some(0), Some("no entry".into())),
        };
        let remarks: Vec<_> = verdict.iter().chain(&row.remarks).map(String::as_str).collect();
        let [class, name, file, remarks] =
            [&folder.title(row.group), &row.name, &row.file, &remarks.join("; ")]
                .map(|text| spreadsheet_text(text).into_owned());
        let (rank, points) = standing.map(|one| (one.rank, one.points)).unzip();
        (class, name, file, row.number, rank, points, grade, remarks)
    });
    let sheet = sheet("class,name,file,number,rank,points,grade,remarks", rows);
    // Without a byte order mark, Excel reads the file in the system's own encoding.
    ["\u{feff}".as_bytes(), &sheet].concat()
}

fn forfeits(one: &Standing) -> Option<String> {
    let (Standing { forfeits, games, .. }, reason) = (one, one.first_forfeit.as_ref()?);
    Some(format!("forfeited {forfeits} of {games} games: {reason}"))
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
