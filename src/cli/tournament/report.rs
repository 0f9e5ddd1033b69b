//! A tournament's results, for people.

use snake_course::Class;
use snake_eval::tournament::{Ledger, Standing, Table};

use crate::cli::output::table;
use crate::tournament::folder::Folder;
use crate::tournament::setup::Changes;

/// A wider cross table would wrap on any screen.
const MAX_CROSS_TABLE: usize = 40;

/// The standings and the cross table of each round robin.
pub fn tables(folder: &Folder, tables: &[Table], with_grades: bool) -> String {
    let show = |(stage, one): (usize, &Table)| {
        let title = if tables.len() > 1 {
            format!("== {} ==\n\n", folder.title(stage))
        } else {
            String::new()
        };
        let (standings, forfeits) = (standings(&one.standings, with_grades), forfeits(one));
        format!("{title}{standings}\n{forfeits}\n{}", cross_table(one))
    };
    let played = tables.iter().enumerate().filter(|(_, one)| !one.standings.is_empty());
    played.map(show).collect::<Vec<_>>().join("\n\n")
}

/// A line for each student whose entry is not settled, if there are any.
pub fn questions(classes: &[&mut Class]) -> Option<String> {
    let open =
        classes.iter().flat_map(|class| &class.students).filter(|it| !it.question.is_empty());
    open.map(|one| format!("  {}: {}", one.name, one.question))
        .reduce(|all, line| all + "\n" + &line)
}

/// Whose games are played now that the entrants have changed.
pub fn changes(folder: &Folder, ledger: &Ledger, changes: &Changes) -> String {
    let lists =
        [("new", &changes.added), ("changed", &changes.changed), ("removed", &changes.removed)];
    let lists = lists.iter().filter(|(_, names)| !names.is_empty());
    let lines: String =
        lists.map(|(what, names)| format!("{what}: {}\n", names.join(", "))).collect();
    let (kept, missing) =
        (ledger.games().count(), ledger.pending().iter().map(|job| job.games).sum::<u64>());
    let earlier = folder.path().join("earlier");
    format!(
        "{lines}{kept} games are kept and {missing} are to be played; the last results, with any edits \
         to grades.csv, are in {}",
        earlier.display()
    )
}

fn standings(standings: &[Standing], with_grades: bool) -> String {
    let mut header = vec!["rank", "name", "points", "wins", "draws", "losses", "forfeits", "food"];
    header.extend(["Elo", "95% interval"]);
    header.extend(standings[0].grade.filter(|_| with_grades).map(|_| "grade"));
    table(&header, 2, standings.iter().map(|one| row(one)[..header.len()].to_vec()))
}

/// A line for each entrant that forfeited.
fn forfeits(of: &Table) -> String {
    let line = |one: &Standing| {
        let (Standing { name, forfeits, games, .. }, reason) = (one, one.first_forfeit.as_ref()?);
        Some(format!("{name} forfeited {forfeits} of {games} games; first: {reason}\n"))
    };
    let lines: String = of.standings.iter().filter_map(line).collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

fn row(one: &Standing) -> Vec<String> {
    let Standing { points, results, forfeits, food, .. } = *one;
    let counts = [points, results.wins, results.draws, results.losses, forfeits, food];
    let rating = match [one.elo, one.elo_low, one.elo_high]
        .map(|elo| elo.map(|elo| elo.round() as i64))
    {
        [Some(elo), Some(low), Some(high)] => [format!("{elo:+}"), format!("{low:+} to {high:+}")],
        _ if one.cannot_run => ["-".into(), "cannot run".into()],
        _ => ["-".into(), "-".into()],
    };
    let mut cells = vec![one.rank.to_string(), one.name.clone()];
    cells.extend(counts.map(|count| count.to_string()));
    cells.extend(rating);
    cells.extend(one.grade.map(|grade| grade.to_string()));
    cells
}

fn cross_table(of: &Table) -> String {
    if of.standings.len() > MAX_CROSS_TABLE {
        return "the cross table is in cross-table.csv".into();
    }
    let numbers: Vec<_> = (1..=of.standings.len()).map(|number| number.to_string()).collect();
    let header: Vec<_> =
        ["", "points against"].into_iter().chain(numbers.iter().map(String::as_str)).collect();
    let rows =
        of.standings.iter().zip(&of.cross_table).zip(&numbers).map(|((one, row), number)| {
            let cells = row.iter().map(|results| match results.games() {
                0 => "-".into(),
                _ => results.points().to_string(),
            });
            [number.clone(), one.name.clone()].into_iter().chain(cells).collect()
        });
    table(&header, 2, rows)
}
