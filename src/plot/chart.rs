//! What a picture shows: its lines, its reference line and its words.

use std::collections::BTreeMap;
use std::path::PathBuf;

use snake_agents::Greedy;
use snake_env::input::{check_range, suggest};
use snake_env::{AnyRules, Error, GameKind, Position, Solo};
use snake_eval::Match;

use super::line::{Line, Point};
use super::measure;
use super::sheet::plain;
use super::source::{Group, Run, read_groups};

const MAX_LINES: usize = 200;
const BASELINE_GAMES: u64 = 500;

#[derive(Default)]
pub struct Request {
    pub column: Option<String>,
    pub across: Across,
    pub baseline: Baseline,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Across {
    #[default]
    #[value(alias = "step")]
    Steps,
    #[value(alias = "time")]
    Seconds,
}

#[derive(Clone, Copy, Default)]
pub enum Baseline {
    /// The game's own, if it has one for the column.
    #[default]
    Usual,
    At(f64),
    Hidden,
}

pub struct Chart {
    pub title: String,
    /// The runs that have no values in the column.
    pub left_out: Vec<String>,
    /// The CSV files that were read.
    pub files: Vec<PathBuf>,
    pub(super) across: &'static str,
    pub(super) lines: Vec<Line>,
    pub(super) reference: Option<(String, f64)>,
}

impl Chart {
    pub fn of(paths: &[PathBuf], request: &Request) -> Result<Self, Error> {
        let chart = Self::even_if_empty(paths, request)?;
        if chart.lines.is_empty() {
            let names = chart.left_out.join(", ");
            return Err(Error::Invalid(format!("{names}: no {} is logged yet", chart.title)));
        }
        check_range("the number of lines", chart.lines.len(), 1..=MAX_LINES)?;
        Ok(chart)
    }

    pub(super) fn even_if_empty(paths: &[PathBuf], request: &Request) -> Result<Self, Error> {
        let groups = read_groups(paths)?;
        let runs: Vec<&Run> = groups.iter().flat_map(|group| &group.runs).collect();
        let (x, across) = match request.across {
            Across::Steps => ("step", "steps"),
            Across::Seconds => ("seconds", "seconds"),
        };
        let column = match &request.column {
            Some(column) => plain(column),
            None => usual_column(&runs, x)?.into(),
        };
        if !runs.is_empty() && runs.iter().all(|run| run.find(&column).is_none()) {
            return Err(unknown_column(&column, runs[0]));
        }
        let reference = match request.baseline {
            Baseline::Usual => usual_reference(&runs, &column)?,
            Baseline::At(height) => Some((format!("baseline ({height})"), height)),
            Baseline::Hidden => None,
        };
        let title = column.replace(['_', '.'], " ");
        let files =
            runs.iter().flat_map(|run| &run.sheets).map(|sheet| sheet.path.clone()).collect();
        let mut chart =
            Self { title, left_out: Vec::new(), files, across, lines: Vec::new(), reference };
        let series: Vec<_> =
            groups.iter().map(|group| by_opponent(group, x, &column)).collect::<Result<_, _>>()?;
        chart.add_lines(&groups, &series);
        Ok(chart)
    }

    /// All of the user's own text that it shows.
    pub fn words(&self) -> String {
        self.lines.iter().fold(self.title.clone(), |words, line| words + &line.name)
    }

    fn add_lines(&mut self, groups: &[Group], series: &[ByOpponent]) {
        let against = |opponent: &str| match opponent {
            "" => String::new(),
            _ => format!(" against {opponent}"),
        };
        let mut opponents = series.iter().flat_map(BTreeMap::keys);
        let sole = opponents.next().filter(|&first| opponents.all(|other| other == first));
        self.title += &sole.map(|opponent| against(opponent)).unwrap_or_default();
        for (group, series) in groups.iter().zip(series) {
            if series.is_empty() {
                self.left_out.push(group.name());
            }
            for (opponent, seeds) in series {
                let mut name = group.name();
                if sole.is_none() {
                    name += &against(opponent);
                }
                if seeds.len() > 1 {
                    name += &format!(" ({} seeds)", seeds.len());
                }
                self.lines.push(Line::through(name, seeds));
            }
        }
    }
}

/// Each seed's series, by opponent.
type ByOpponent = BTreeMap<String, Vec<Vec<Point>>>;

fn by_opponent(group: &Group, x: &str, column: &str) -> Result<ByOpponent, Error> {
    let mut all = ByOpponent::new();
    for (sheet, y) in group.runs.iter().filter_map(|run| run.find(column)) {
        for (opponent, points) in sheet.series(x, y)? {
            all.entry(opponent).or_default().push(points);
        }
    }
    Ok(all)
}

/// The evaluations' result, or the training games' until there is one.
fn usual_column(runs: &[&Run], x: &str) -> Result<&'static str, Error> {
    let game = runs.first().map_or(GameKind::Duel, |run| run.game());
    let in_training = if game == GameKind::Duel { "episode_score" } else { "episode_food" };
    let mut usual = measure(game);
    for column in [measure(game), in_training] {
        for (sheet, y) in runs.iter().filter_map(|run| run.find(column)) {
            if sheet.has_values(x, y)? {
                return Ok(column);
            }
            usual = column;
        }
    }
    Ok(usual)
}

fn unknown_column(column: &str, run: &Run) -> Error {
    let known = run.sheets.iter().flat_map(|sheet| &sheet.columns);
    let known: std::collections::BTreeSet<_> = known.collect();
    let advice = suggest(column, known);
    Error::Invalid(format!("there is no column `{column}` for --column; {advice}"))
}

fn usual_reference(runs: &[&Run], column: &str) -> Result<Option<(String, f64)>, Error> {
    let rules = |run: &&Run| run.config.as_ref()?.rules().ok();
    let shared = runs.first().and_then(rules);
    let shared = shared.filter(|&first| runs.iter().all(|run| rules(run) == Some(first)));
    Ok(match (column.rsplit('.').next().unwrap_or(column), shared) {
        ("score" | "episode_score", _) if runs.iter().all(|run| run.game() == GameKind::Duel) => {
            Some(("even with the opponent".into(), 0.5))
        }
        ("mean_food" | "episode_food", Some(AnyRules::Solo(rules))) => {
            let food =
                Match::new(&Solo::new(rules)?, &Greedy).games(BASELINE_GAMES).summary()?.mean_food;
            Some((format!("baseline bot: greedy ({food:.1})"), food))
        }
        _ => None,
    })
}
