//! What a picture shows: its panels, their lines and reference lines, and its words.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use snake_env::input::{check_range, suggest};
use snake_env::{Error, GameKind};
use snake_eval::spreadsheet_text;

use super::line::{Curve, Line, Reference};
use super::measure;
use super::reference::Baseline;
use super::sheet::plain;
use super::source::{Group, Run, read_groups};

const MAX_LINES: usize = 200;
/// How the columns that count a cause of losses begin.
const LOST: &str = "lost_";
const MAX_PANELS: usize = 16;
/// Of the CSV file of what is drawn.
const FORMAT_VERSION: u32 = 1;

/// What is to be drawn. A list that is empty leaves the choice to the chart.
#[derive(Default)]
pub struct Request {
    /// One for each panel.
    pub columns: Vec<String>,
    pub across: Across,
    pub baseline: Baseline,
    pub opponents: Vec<String>,
    /// One for each group of seeds.
    pub labels: Vec<String>,
    /// One for each panel.
    pub y_labels: Vec<String>,
    pub x_label: Option<String>,
    pub title: Option<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Across {
    #[default]
    #[value(alias = "step")]
    Steps,
    #[value(alias = "time")]
    Seconds,
}

impl Across {
    fn column(self) -> &'static str {
        match self {
            Self::Steps => "step",
            Self::Seconds => "seconds",
        }
    }
}

pub struct Chart {
    /// The CSV files that were read.
    pub files: Vec<PathBuf>,
    pub(super) title: Option<String>,
    /// Whether the title is the label of its only panel, which then needs no other.
    pub(super) is_titled_by_panel: bool,
    pub(super) x_label: String,
    pub(super) panels: Vec<Panel>,
    across: Across,
}

pub(super) struct Panel {
    column: String,
    pub(super) label: String,
    pub(super) lines: Vec<Line>,
    pub(super) references: Vec<Reference>,
    /// The runs that have no values in the column.
    left_out: Vec<String>,
}

impl Chart {
    pub fn of(paths: &[PathBuf], request: &Request) -> Result<Self, Error> {
        let chart = Self::even_if_empty(paths, request)?;
        for Panel { column, lines, left_out, .. } in &chart.panels {
            if lines.is_empty() {
                let names = left_out.join(", ");
                return Err(Error::Invalid(format!("{names}: no `{column}` is logged yet")));
            }
            check_range("the number of lines", lines.len(), 1..=MAX_LINES)?;
        }
        Ok(chart)
    }

    pub(super) fn even_if_empty(paths: &[PathBuf], request: &Request) -> Result<Self, Error> {
        check_range("the number of panels", request.columns.len(), 0..=MAX_PANELS)?;
        let groups = read_groups(paths)?;
        let runs: Vec<&Run> = groups.iter().flat_map(|group| &group.runs).collect();
        let columns = match &request.columns[..] {
            [] => vec![usual_column(&runs, request.across.column())?.into()],
            named => named.iter().map(|column| plain(column)).collect(),
        };
        check_labels("--y-label", &request.y_labels, columns.clone())?;
        check_labels("--label", &request.labels, groups.iter().map(Group::name).collect())?;
        if BTreeSet::from_iter(&request.labels).len() < request.labels.len() {
            return Err(Error::setting("--label", "gives two lines the same name"));
        }

        let panel = |column| Panel::new(column, &groups, &runs, request);
        let mut panels = columns.into_iter().map(panel).collect::<Result<Vec<_>, _>>()?;
        let has_opponent = |line: &Line| !line.opponent.is_empty();
        if !request.opponents.is_empty()
            && !panels.iter().flat_map(|it| &it.lines).any(has_opponent)
        {
            return Err(Error::setting("--opponent", "needs a column that is logged by opponent"));
        }
        panels.iter_mut().zip(&request.y_labels).for_each(|(it, label)| it.label.clone_from(label));
        let is_titled_by_panel =
            panels.len() == 1 && request.title.is_none() && request.y_labels.is_empty();
        let x_label = if let Across::Steps = request.across { "steps" } else { "seconds" };
        Ok(Self {
            files: runs.iter().flat_map(|run| &run.sheets).map(|it| it.path.clone()).collect(),
            title: request.title.clone().or(is_titled_by_panel.then(|| panels[0].label.clone())),
            is_titled_by_panel,
            x_label: request.x_label.clone().unwrap_or(x_label.into()),
            panels,
            across: request.across,
        })
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &Line> {
        self.panels.iter().flat_map(|panel| &panel.lines)
    }

    /// What the axis of `panel` must hold. Causes of losses share one, which starts at 0.
    pub(super) fn heights(&self, panel: &Panel) -> Vec<f64> {
        let causes = self.panels.iter().filter(|it| it.counts_losses());
        match panel.counts_losses() {
            true => causes.flat_map(Panel::heights).chain([0.0, 5.0]).collect(),
            false => panel.heights().collect(),
        }
    }

    /// A sentence for each run that a panel lacks.
    pub fn omissions(&self) -> impl Iterator<Item = String> {
        self.panels.iter().flat_map(|Panel { column, left_out, .. }| {
            left_out.iter().map(move |name| format!("{name} has no values of `{column}` to draw"))
        })
    }

    /// A row for each point of each line, with the ends of its band.
    pub fn to_csv(&self) -> anyhow::Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        let x = self.across.column();
        writer.serialize([
            "column", "line", "opponent", "seeds", x, "mean", "low", "high", "format",
        ])?;
        for Panel { column, lines, .. } in &self.panels {
            for Line { name, opponent, seeds, points, band } in lines {
                let names = [column, name, opponent].map(|text| spreadsheet_text(text));
                for (index, (x, mean)) in points.iter().enumerate() {
                    let ends = band.get(index).copied().unzip();
                    writer.serialize((&names, seeds, x.to_string(), mean, ends, FORMAT_VERSION))?;
                }
            }
        }
        Ok(writer.into_inner()?)
    }
}

/// Refuses `labels` unless there is none, or one for each of `names`.
fn check_labels(option: &str, labels: &[String], names: Vec<String>) -> Result<(), Error> {
    if labels.is_empty() || labels.len() == names.len() {
        return Ok(());
    }
    let problem = format!("must be given once for each of these, in order: {}", names.join("; "));
    Err(Error::setting(option, problem))
}

impl Panel {
    fn new(
        column: String,
        groups: &[Group],
        runs: &[&Run],
        request: &Request,
    ) -> Result<Self, Error> {
        if !runs.is_empty() && runs.iter().all(|run| run.find(&column).is_none()) {
            let known: BTreeSet<_> =
                runs[0].sheets.iter().flat_map(|sheet| &sheet.columns).collect();
            let advice = suggest(&column, known);
            return Err(Error::Invalid(format!(
                "there is no column `{column}` for --column; {advice}"
            )));
        }
        let read = |group| by_opponent(group, request.across.column(), &column);
        let mut series: Vec<_> = groups.iter().map(read).collect::<Result<_, _>>()?;
        keep_opponents(&mut series, &request.opponents, &column)?;
        let opponents: BTreeSet<_> =
            series.iter().flat_map(BTreeMap::keys).map(|it| &**it).collect();
        let opponents = Vec::from_iter(opponents);
        let against = |opponent: &str| match opponent {
            "" => String::new(),
            _ => format!(" against {opponent}"),
        };
        let mut label = if column == "elo" {
            "Elo".into()
        } else {
            column.replace(LOST, "games lost: ").replace(['_', '.'], " ")
        };
        if let [sole] = opponents[..] {
            label += &against(sole);
        }

        let (mut lines, mut left_out) = (Vec::new(), Vec::new());
        for (index, (group, series)) in groups.iter().zip(&series).enumerate() {
            left_out.extend(series.is_empty().then(|| group.name()));
            for (opponent, seeds) in series {
                let given = request.labels.get(index);
                let mut name = given.cloned().unwrap_or_else(|| group.name());
                if opponents.len() > 1 {
                    name += &against(opponent);
                }
                if seeds.len() > 1 && given.is_none() {
                    name += &format!(" ({} seeds)", seeds.len());
                }
                let line = Line::through(name, seeds, &possible_values(&column));
                lines.push(Line { opponent: opponent.clone(), ..line });
            }
        }
        let references = request.baseline.lines(runs, &column, &opponents)?;
        Ok(Self { column, label, lines, references, left_out })
    }

    fn counts_losses(&self) -> bool {
        self.column.contains(LOST)
    }

    fn heights(&self) -> impl Iterator<Item = f64> {
        let points = self.lines.iter().flat_map(|line| &line.points).map(|point| point.1);
        let bands = self.lines.iter().flat_map(|line| &line.band).flat_map(|&(a, b)| [a, b]);
        points.chain(bands).chain(self.references.iter().map(|(_, height)| *height))
    }
}

/// Drops the series against all but the `wanted` opponents, if any are named.
fn keep_opponents(series: &mut [ByOpponent], wanted: &[String], column: &str) -> Result<(), Error> {
    let known: BTreeSet<_> =
        series.iter().flat_map(BTreeMap::keys).filter(|it| !it.is_empty()).collect();
    if wanted.is_empty() || known.is_empty() {
        return Ok(());
    }
    if let Some(name) = wanted.iter().find(|name| !known.contains(name)) {
        let problem =
            format!("is `{name}`, against which no `{column}` is logged; {}", suggest(name, known));
        return Err(Error::setting("--opponent", problem));
    }
    series.iter_mut().for_each(|series| series.retain(|name, _| wanted.contains(name)));
    Ok(())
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
        _ if column.contains(LOST) => 0.0..=f64::INFINITY,
        _ => f64::NEG_INFINITY..=f64::INFINITY,
    }
}
