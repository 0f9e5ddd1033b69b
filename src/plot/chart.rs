//! What a picture shows: its lines, its reference lines and its words.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use snake_env::input::{check_range, suggest};
use snake_env::{Error, GameKind};

use super::line::{Curve, Line, Reference};
use super::measure;
use super::reference::Baseline;
use super::sheet::plain;
use super::source::{Group, Run, read_groups};

const MAX_LINES: usize = 200;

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

pub struct Chart {
    pub title: String,
    /// The runs that have no values in the column.
    pub left_out: Vec<String>,
    /// The CSV files that were read.
    pub files: Vec<PathBuf>,
    pub(super) across: &'static str,
    pub(super) lines: Vec<Line>,
    pub(super) references: Vec<Reference>,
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
            let known: BTreeSet<_> =
                runs[0].sheets.iter().flat_map(|sheet| &sheet.columns).collect();
            let advice = suggest(&column, known);
            return Err(Error::Invalid(format!(
                "there is no column `{column}` for --column; {advice}"
            )));
        }
        let series: Vec<_> =
            groups.iter().map(|group| by_opponent(group, x, &column)).collect::<Result<_, _>>()?;
        let opponents: BTreeSet<_> =
            series.iter().flat_map(BTreeMap::keys).map(|it| &**it).collect();
        let references = request.baseline.lines(&runs, &column, &Vec::from_iter(opponents))?;
        let title = if column == "elo" { "Elo".into() } else { column.replace(['_', '.'], " ") };
        let files =
            runs.iter().flat_map(|run| &run.sheets).map(|sheet| sheet.path.clone()).collect();
        let mut chart =
            Self { title, left_out: Vec::new(), files, across, lines: Vec::new(), references };
        chart.add_lines(&groups, &series, &possible_values(&column));
        Ok(chart)
    }

    /// All of the user's own text that it shows.
    pub fn words(&self) -> String {
        let references = self.references.iter().map(|(name, _)| name);
        let names = self.lines.iter().map(|line| &line.name).chain(references);
        names.fold(self.title.clone(), |words, name| words + name)
    }

    fn add_lines(
        &mut self,
        groups: &[Group],
        series: &[ByOpponent],
        possible: &RangeInclusive<f64>,
    ) {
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
                self.lines.push(Line::through(name, seeds, possible));
            }
        }
    }
}

/// Each seed's series, by opponent.
type ByOpponent = BTreeMap<String, Vec<Curve>>;

fn by_opponent(group: &Group, x: &str, column: &str) -> Result<ByOpponent, Error> {
    let mut all = ByOpponent::new();
    for (sheet, y) in group.runs.iter().filter_map(|run| run.find(column)) {
        for (opponent, curve) in sheet.curves(x, y)? {
            all.entry(opponent).or_default().push(curve);
        }
    }
    Ok(all)
}

/// The evaluations' result, or the training games' until there is one, or a ladder's ratings.
fn usual_column(runs: &[&Run], x: &str) -> Result<&'static str, Error> {
    let game = runs.first().map_or(GameKind::Duel, |run| run.game());
    let in_training = if game.has_opponents() { "episode_score" } else { "episode_food" };
    let mut usual = measure(game);
    for column in [measure(game), in_training, "elo"] {
        for (sheet, y) in runs.iter().filter_map(|run| run.find(column)) {
            if sheet.first_point(x, y)?.is_some() {
                return Ok(column);
            }
            usual = column;
        }
    }
    Ok(usual)
}

fn possible_values(column: &str) -> RangeInclusive<f64> {
    match column.rsplit(['.', '_']).next() {
        Some("score") => 0.0..=1.0,
        Some("food") => 0.0..=f64::INFINITY,
        _ => f64::NEG_INFINITY..=f64::INFINITY,
    }
}
