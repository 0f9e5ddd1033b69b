//! `plot`: learning curves as a picture.

use std::path::PathBuf;

use anyhow::{Result, bail};
use snake_env::Error;

use super::output::{note, print};
use super::outputs;
use crate::plot::{self, Across, Baseline, Chart, Request};

#[derive(clap::Args)]
pub struct Args {
    /// Run folders, sweep folders or CSV files
    #[arg(value_name = "RUN_OR_CSV", required = true)]
    sources: Vec<PathBuf>,
    /// The picture, ending in .svg or .png
    #[arg(long, short, value_name = "FILE", default_value = "plot.svg")]
    out: PathBuf,
    /// Any logged column, such as loss or opponents.score [default: score, or mean_food in solo]
    #[arg(long, short = 'y', value_name = "NAME")]
    column: Option<String>,
    /// What runs from left to right
    #[arg(long, short = 'x', value_enum, ignore_case = true, default_value = "steps")]
    against: Across,
    /// The reference line: a height, an agent to measure, or none [default: 0.5 for a duel's score, greedy's food in solo]
    #[arg(long, value_name = "X|AGENT", allow_negative_numbers = true, value_parser = baseline)]
    baseline: Option<Baseline>,
    /// The heading [default: the column]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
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
    let extension = args.out.extension().unwrap_or_default().to_ascii_lowercase();
    if extension != "svg" && extension != "png" {
        bail!(Error::file(&args.out, "must end in .svg or .png"));
    }
    let baseline = args.baseline.unwrap_or_default();
    let request = Request { column: args.column, across: args.against, baseline };
    let mut chart = Chart::of(&args.sources, &request)?;
    chart.title = args.title.unwrap_or(chart.title);
    for name in &chart.left_out {
        note(format!("{name} has no values to draw"));
    }
    // Writing reports a folder that could not be made.
    _ = args.out.parent().map(std::fs::create_dir_all);
    outputs::check_apart(&args.out, &[&args.sources[..], &chart.files].concat())?;
    if extension == "svg" {
        outputs::write(&args.out, chart.to_svg()?)?;
    } else {
        outputs::write(&args.out, chart.to_png()?)?;
        outputs::warn_of_missing_letters(&chart.words(), "SVG");
    }
    print(args.out.display())
}
