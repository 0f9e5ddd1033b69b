//! `bench`: how fast this machine runs the rules, the environments and the trainer.

use std::time::Duration;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::output::{print, print_json, progress_bar, table};
use crate::bench::{BENCHMARKS, Benchmark};

#[derive(clap::Args)]
pub struct Args {
    /// The rows to measure [default: all]
    #[arg(
        value_name = "ROW",
        hide_possible_values = true,
        value_parser = PossibleValuesParser::new(BENCHMARKS.iter().map(|row| row.name))
    )]
    rows: Vec<String>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// The time for each row
    #[arg(long, hide = true, default_value = "2s", value_parser = humantime::parse_duration)]
    time: Duration,
}

pub fn run(args: Args) -> Result<()> {
    let is_wanted =
        |row: &&Benchmark| args.rows.is_empty() || args.rows.iter().any(|name| name == row.name);
    let rows: Vec<&Benchmark> = BENCHMARKS.iter().filter(is_wanted).collect();
    let bar = progress_bar(rows.len() as u64, "rows");
    let rates: Vec<f64> =
        bar.wrap_iter(rows.iter()).map(|row| row.measure(args.time)).collect::<Result<_>>()?;
    bar.finish_and_clear();

    let results = rows.into_iter().zip(rates);
    if args.json {
        let mut json = json!({ "threads": rayon::current_num_threads() });
        results.for_each(|(row, rate)| json[row.name] = rate.round().into());
        return print_json(&json);
    }
    let cells = |(row, rate): (&Benchmark, f64)| {
        vec![row.name.into(), row.description.into(), row.threads.count().to_string(), brief(rate)]
    };
    print(table(&["row", "work", "threads", "per second"], 2, results.map(cells)))
}

fn brief(rate: f64) -> String {
    match rate {
        1e9.. => format!("{:.1} G", rate / 1e9),
        1e6.. => format!("{:.1} M", rate / 1e6),
        _ => format!("{:.1} k", rate / 1e3),
    }
}
