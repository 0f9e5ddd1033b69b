//! `check`: what would go wrong with an entry, told before it is handed in.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use snake_agents::Finding;
use snake_env::Error;

use super::options::RosterArgs;
use super::output::{print, print_json};
use crate::check::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The entry, such as machine25.h
    #[arg(value_name = "FILE.h")]
    file: PathBuf,
    /// Games for it to play; a slow entry plays fewer
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    games: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(Args { file, games, json, roster }: Args) -> Result<()> {
    if file.is_dir() || file.extension().is_some_and(|extension| extension == "safetensors") {
        let advice =
            "is not a C++ header; name one, or make one of a model with `snake-arena export`";
        return Err(Error::file(&file, advice).into());
    }
    let report = Report::of(&file, games, roster.roster()?.limits)?;
    if json {
        print_json(&report)?;
    } else {
        report.findings.iter().try_for_each(|finding| print(describe(&file, finding)))?;
        summary(&file, &report).into_iter().try_for_each(print)?;
    }
    match report.problems() {
        0 => Ok(()),
        1 => bail!("{} has 1 problem", file.display()),
        problems => bail!("{} has {problems} problems", file.display()),
    }
}

/// In the form of a compiler's messages, which editors can jump to.
fn describe(file: &Path, finding: &Finding) -> String {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let kind = if finding.is_problem { "problem" } else { "warning" };
    let message = finding.message.trim_end().replace('\n', "\n    ");
    format!("{}{line}: {kind}: {message}", file.display())
}

fn summary(file: &Path, report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if report.moves > 0 {
        lines.push(format!(
            "games played: {}; a move took {:.2} ms on average and {:.2} ms at most",
            report.games,
            1000.0 * report.seconds / f64::from(report.moves),
            1000.0 * report.slowest_move_seconds
        ));
    }
    if report.problems() == 0 {
        lines
            .push(format!("its check follows the rules in {} positions", report.positions_checked));
        lines.push(format!("{} is ready to hand in", file.display()));
    }
    lines
}
