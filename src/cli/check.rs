//! `check`: what would go wrong with an entry, told before it is handed in.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde_json::json;
use snake_agents::Limits;
use snake_course::{Class, Finding, Header, Report, Student};
use snake_env::Error;

use super::class::{self, ClassArgs};
use super::options::RosterArgs;
use super::output::{print, print_json, progress_bar, table};

#[derive(clap::Args)]
pub struct Args {
    /// The entry, such as machine25.h, or the folder or zip archive of a whole class
    #[arg(value_name = "FILE.h|FOLDER")]
    file: PathBuf,
    /// Games for it to play; a slow entry plays fewer
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    games: u64,
    /// Follow the students.csv in this folder of a tournament
    #[arg(long, value_name = "DIR")]
    list: Option<PathBuf>,
    #[command(flatten)]
    class: ClassArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(Args { file, games, list, class, json, roster }: Args) -> Result<()> {
    let limits = roster.roster()?.limits;
    if Class::is_at(&file) {
        let mut class = class::read(&file, class.encoding.as_deref())?;
        class::apply_list(vec![&mut class], list.as_deref())?;
        return check_class(&class, games, limits, json);
    }
    if file.is_dir() || file.extension().is_some_and(|extension| extension == "safetensors") {
        let advice =
            "is not a C++ header; name one, or make one of a model with `snake-arena export`";
        return Err(Error::file(&file, advice).into());
    }
    let report = Report::of(&Header::read(&file)?, games, limits)?;
    if json {
        print_json(&report)?;
    } else {
        report.findings.iter().try_for_each(|finding| print(describe(&file, finding)))?;
        print_summary(&file, &report)?;
    }
    match report.problems() {
        0 => Ok(()),
        1 => bail!("{} has 1 problem", file.display()),
        problems => bail!("{} has {problems} problems", file.display()),
    }
}

fn check_class(class: &Class, games: u64, limits: Limits, json: bool) -> Result<()> {
    let students = &class.students;
    if students.is_empty() {
        return Err(Error::file(&class.root, "holds no C++ header with a `machine_move`").into());
    }
    let bar = progress_bar(students.len() as u64, "entries");
    let check = |student: &Student| {
        if !student.question.is_empty() {
            return Ok(Report::of_problem(format!("not settled: {}", student.question)));
        }
        let Some(header) = class.header(&student.file) else {
            let reasons = student.notes.iter().map(|remark| format!("; {remark}"));
            return Ok(Report::of_problem(format!("no entry{}", String::from_iter(reasons))));
        };
        match header.and_then(|header| Report::of(&header, games, limits)) {
            Err(Error::File { problem, .. }) => Ok(Report::of_problem(problem)),
            report => report,
        }
    };
    let reports = students.par_iter().map(check).inspect(|_| bar.inc(1));
    let reports: Vec<Report> = reports.collect::<Result<_, _>>()?;
    bar.finish_and_clear();

    let rows = students.iter().zip(&reports);
    if json {
        let entries = rows.map(|(student, report)| {
            json!({ "name": student.name, "file": student.file, "question": student.question, "id": student.id, "report": report })
        });
        print_json(&json!({ "entries": Vec::from_iter(entries) }))?;
    } else {
        let rows = rows.map(|(student, report)| row(&student.name, report));
        print(table(&["student", "problems", "warnings", "the first"], 4, rows))?;
    }
    match reports.iter().filter(|report| report.problems() > 0).count() {
        0 => Ok(()),
        count => {
            bail!("{count} of {} entries have problems; check one alone to see all", reports.len())
        }
    }
}

fn row(name: &str, report: &Report) -> Vec<String> {
    let first = report.findings.first().map_or("ready to hand in".into(), |finding| {
        let place = finding.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        let mut lines = finding.message.lines();
        let headline = lines.next().unwrap_or_default();
        let error = lines.find_map(|line| Some(line.split_once("error:")?.1)).unwrap_or_default();
        format!("{place}{headline}{error}")
    });
    let warnings = report.findings.len() - report.problems();
    vec![name.into(), report.problems().to_string(), warnings.to_string(), first]
}

/// In the form of a compiler's messages, which editors can jump to.
fn describe(file: &Path, finding: &Finding) -> String {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let kind = if finding.is_problem { "problem" } else { "warning" };
    let message = finding.message.trim_end().replace('\n', "\n    ");
    format!("{}{line}: {kind}: {message}", file.display())
}

fn print_summary(file: &Path, report: &Report) -> Result<()> {
    if report.moves > 0 {
        print(format!(
            "games played: {}; a move took {:.2} ms on average and {:.2} ms at most",
            report.games,
            1000.0 * report.seconds / f64::from(report.moves),
            1000.0 * report.slowest_move_seconds
        ))?;
    }
    if report.problems() == 0 {
        print(format!("its check follows the rules in {} positions", report.positions_checked))?;
        print(format!("{} is ready to hand in", file.display()))?;
    }
    Ok(())
}
