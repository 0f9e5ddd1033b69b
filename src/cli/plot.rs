//! `plot`: learning curves as a picture.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{note, print};
use super::outputs::{self, Kind};
use crate::plot::{self, Across, Baseline, Chart, Format, Request, Size};

#[derive(clap::Args)]
pub struct Args {
    /// Run folders, sweep folders or CSV files
    #[arg(value_name = "RUN_OR_CSV", required = true)]
    sources: Vec<PathBuf>,
    /// The picture, ending in .svg, .png or .pdf
    #[arg(long, short, value_name = "FILE", default_value = "plot.svg")]
    out: PathBuf,
    /// Also write the numbers that are drawn to FILE [default: the picture's name, ending in .csv]
    #[arg(long, value_name = "FILE")]
    csv: Option<Option<PathBuf>>,
    /// Any logged column, such as loss or opponents.score; may be repeated, for a panel each [default: score, or mean_food in solo]
    #[arg(long, short = 'y', value_name = "NAME", value_delimiter = ',')]
    column: Vec<String>,
    /// What runs from left to right
    #[arg(long, short = 'x', value_enum, ignore_case = true, default_value = "steps")]
    against: Across,
    /// Draw only the results against this opponent; may be repeated
    #[arg(long, value_name = "NAME")]
    opponent: Vec<String>,
    /// The reference line: a height, an agent to measure, or none [default: 0.5 for a duel's score, greedy's food in solo]
    #[arg(long, value_name = "X|AGENT", allow_negative_numbers = true, value_parser = baseline)]
    baseline: Option<Baseline>,
    /// The heading, or '' for none [default: the column of a single panel]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// A line's name; give one for each run, set of seeds or setting of a sweep, in order
    #[arg(long, value_name = "TEXT")]
    label: Vec<String>,
    /// The words under each panel [default: steps or seconds]
    #[arg(long, alias = "xlabel", value_name = "TEXT")]
    x_label: Option<String>,
    /// The words beside a panel; give one for each [default: the column]
    #[arg(long, alias = "ylabel", value_name = "TEXT")]
    y_label: Vec<String>,
    /// The whole picture's size, such as 800x500 in pixels, 5.5x2.5in or 14x6cm
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
}

fn baseline(text: &str) -> Result<Baseline, String> {
    match text.parse::<f64>() {
        Ok(height) if height.abs() <= plot::MAX_VALUE => Ok(Baseline::At(height)),
        _ if text.eq_ignore_ascii_case("none") => Ok(Baseline::Hidden),
        _ => text
            .parse()
            .map(Baseline::Of)
            .map_err(|cause| format!("use a number such as 0.5, an agent, or none: {cause}")),
    }
}

pub fn run(args: Args) -> Result<()> {
    let (sources, out) = (&args.sources, &args.out);
    Format::of(out)?;
    let request = Request {
        columns: args.column,
        across: args.against,
        baseline: args.baseline.unwrap_or_default(),
        opponents: args.opponent,
        labels: args.label,
        y_labels: args.y_label,
        x_label: args.x_label,
        title: args.title,
    };
    let chart = Chart::of(sources, &request)?;
    chart.omissions().for_each(note);
    let drawing = chart.draw(args.size)?;

    let csv = args.csv.map(|named| named.unwrap_or_else(|| out.with_extension("csv")));
    csv.iter().try_for_each(|path| Kind::CSV.check(path))?;
    let inputs = [&sources[..], &chart.files].concat();
    for path in csv.iter().chain([out]) {
        // Writing reports a folder that could not be made.
        _ = path.parent().map(std::fs::create_dir_all);
        outputs::check_apart(path, &inputs)?;
    }
    csv.iter().try_for_each(|path| outputs::write(path, chart.to_csv()?))?;
    outputs::write_drawing(out, &drawing)?;
    [out].into_iter().chain(&csv).try_for_each(|path| print(path.display()))
}
