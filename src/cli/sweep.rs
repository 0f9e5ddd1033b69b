//! `sweep`: many settings times many seeds, ranked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};
use serde_json::json;
use snake_env::{Error, GameKind};
use snake_train::{Provenance, RunFolder, write_atomically};

use super::interrupt::{self, Interrupted};
use super::options::{RosterArgs, limit_options};
use super::output::{note, print, print_json, progress_bar, table};
use super::outputs;
use crate::roster::input_checksums;
use crate::sweep::{
    Manifest, Outcome, Plan, Ranking, Standing, SweepFolder, Trial, memory_needed, run_trials,
    trials_that_fit,
};
use crate::{Roster, plot};

#[derive(clap::Args)]
pub struct Args {
    /// The sweep file, such as configs/sweeps/dqn-ablation.toml
    file: PathBuf,
    /// The sweep's folder; what it already holds is not run again [default: runs/FILE]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Trials to run at once [default: one for each thread, as far as memory allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// The setting that the others are compared with [default: the file's first]
    #[arg(long, alias = "baseline", value_name = "SETTING")]
    base: Option<String>,
    /// Run nothing, and rank what is finished
    #[arg(long)]
    summary: bool,
    /// Run nothing, and print the unfinished trials' folders and settings as JSON
    #[arg(long, conflicts_with = "summary")]
    pending: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    let by_name = || Path::new("runs").join(args.file.file_stem().unwrap_or_default());
    let path = args.out.clone().unwrap_or_else(by_name);
    let plan = Plan::read(&args.file, Manifest::format_in(&path)?)?;
    let base = args.base.as_deref().map_or(Ok(0), |name| plan.setting_named(name))?;
    let summary = path.join("summary.csv");
    outputs::check_apart(&summary, std::slice::from_ref(&args.file))?;
    let mut roster = roster(&args.roster, &path, plan.game)?;
    let fit = (!args.summary).then(|| trials_that_fit(&plan, &roster, !args.pending));
    let fit = fit.transpose().map_err(|error| match error {
        Error::Machine(_) => error,
        _ => Error::file(&args.file, error),
    })?;
    let folder = SweepFolder::open(&path, &plan, roster.limits)?;
    let (total, unfinished) = (folder.trials.len(), folder.unfinished());
    if args.pending {
        return print_pending(&path, &unfinished, &roster);
    }
    note(format!("{total} trials in {}, {} to do", path.display(), unfinished.len()));
    if let Some(fit) = fit.filter(|_| !unfinished.is_empty()) {
        let wanted = args.jobs.map_or(rayon::current_num_threads(), usize::from);
        let wanted = wanted.min(unfinished.len());
        if fit < wanted {
            note(format!("this machine's memory holds only {fit} at once"));
        }
        let is_paused = |trial: &&&Trial| trial.path.join("checkpoint.bin").exists();
        if let (None, Some(trial)) = (&args.roster.device, unfinished.iter().find(is_paused)) {
            roster.device = RunFolder::device(&trial.path)?;
        }
        super::train::adapter_note(&roster.device).into_iter().for_each(note);
        work(&unfinished, wanted.min(fit), &roster, plot::measure(plan.game));
    }

    let ranking = Ranking::of(&folder, &plan, base);
    write_atomically(&summary, |file| ranking.write_csv(file))?;
    // The work is saved, so a failure only warns.
    if let Err(error) = plot::leave_curve(&path) {
        note(format!("warning: no curve was drawn: {error:#}"));
    }
    // A closed pipe must not hide how the sweep went.
    let printed = if args.json { print_json(&ranking) } else { print_ranking(&ranking) };
    if interrupt::is_requested() {
        note("stopped and saved; the same command goes on from here");
        return Err(Interrupted.into());
    }
    match folder.unfinished().len() {
        failed @ 1.. if !args.summary => {
            bail!("{failed} of {total} trials failed; the same command tries them again")
        }
        _ => printed,
    }
}

/// A sweep goes on with its stored limits on bots. They may change only until it has a result,
/// since trials under other limits would not compare.
fn roster(args: &RosterArgs, folder: &Path, game: GameKind) -> Result<Roster, Error> {
    let Some(manifest) = Manifest::read(folder)? else { return args.roster_for(game) };
    match manifest.limits {
        Some(stored) if manifest.has_results(folder) => args.roster_keeping(stored),
        stored => args.roster_over(stored.unwrap_or_default()),
    }
}

fn work(trials: &[&Trial], jobs: usize, roster: &Roster, measure: &str) {
    interrupt::catch();
    let bar = progress_bar(trials.iter().map(|trial| trial.config.steps).sum(), "steps");
    let ended = AtomicUsize::new(0);
    let on_end = |trial: Outcome| {
        let forfeits = forfeit_note(&trial).map(|text| format!("; {text}")).unwrap_or_default();
        let outcome = match trial.result {
            Some(result) => format!("{measure} {result:.3}{forfeits}"),
            None => format!("failed: {}", trial.error.unwrap_or_default()),
        };
        let number = ended.fetch_add(1, Ordering::Relaxed) + 1;
        bar.suspend(|| note(format!("{number}/{}  {}  {outcome}", trials.len(), trial.folder)));
    };
    run_trials(trials, jobs, roster, interrupt::is_requested, |steps| bar.inc(steps), on_end);
}

fn forfeit_note(trial: &Outcome) -> Option<String> {
    let reason = trial.first_forfeit.as_ref()?;
    Some(format!("{} of its closing games were forfeited; first: {reason}", trial.forfeits))
}

fn print_pending(path: &Path, trials: &[&Trial], roster: &Roster) -> Result<()> {
    // The seeds of a setting have the same needs.
    let mut needs = HashMap::new();
    let entry = |Trial { name, config, .. }: &Trial| {
        let setting = config.clone().with_seed(0).to_toml()?;
        if !needs.contains_key(&setting) {
            needs
                .insert(setting.clone(), (memory_needed(config, roster)?, input_checksums(config)));
        }
        let (memory, inputs) = needs[&setting].clone();
        let provenance = Provenance::new(config, inputs)?.to_json()?;
        let config = config.to_toml()?;
        Ok(json!({ "folder": name, "config": config, "memory": memory, "provenance": provenance }))
    };
    let pending = trials.iter().copied().map(entry).collect::<Result<Vec<_>>>()?;
    let (out, options) = (path.to_string_lossy(), limit_options(roster.limits));
    print_json(&json!({"format": 1, "out": out, "options": options, "pending": pending}))
}

fn span(low: Option<f64>, high: Option<f64>) -> String {
    low.zip(high).map_or("-".into(), |(low, high)| format!("{low:.3} to {high:.3}"))
}

fn print_comparisons(ranking: &Ranking) -> Result<()> {
    let row = |standing: &Standing| {
        let it = standing.comparison?;
        Some(vec![
            standing.setting.clone(),
            it.verdict.into(),
            format!("{:+.3}", it.difference),
            span(it.difference_low, it.difference_high),
            format!("{:.3}", it.improvement),
            span(it.improvement_low, it.improvement_high),
        ])
    };
    let rows: Vec<_> = ranking.settings.iter().filter_map(row).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let header =
        ["setting", "verdict", "difference", "95% interval", "P(improvement)", "95% interval"];
    let base = &ranking.base;
    print(format!("\nCompared with {base} (--base chooses another):\n{}", table(&header, 2, rows)))
}

fn print_ranking(ranking: &Ranking) -> Result<()> {
    let rows = ranking.settings.iter().map(|row| {
        vec![
            row.rank.map_or("-".into(), |rank| rank.to_string()),
            row.setting.clone(),
            row.iqm.map_or("-".into(), |iqm| format!("{iqm:.3}")),
            span(row.iqm_low, row.iqm_high),
            span(row.min, row.max),
            row.last_iqm.map_or("-".into(), |iqm| format!("{iqm:.3}")),
            format!("{}/{}", row.finished, row.trials.len()),
            row.failed.to_string(),
            row.forfeits.to_string(),
        ]
    });
    let iqm = format!("IQM {}", ranking.measure.replace('_', " "));
    let header = [
        "rank",
        "setting",
        &iqm,
        "95% interval",
        "range",
        "last model",
        "seeds",
        "failed",
        "forfeits",
    ];
    print(table(&header, 2, rows))?;
    print_comparisons(ranking)?;
    if ranking.settings.iter().any(|row| (1..5).contains(&row.finished)) {
        print("\nAn interval needs 3 seeds, and is rough with fewer than 5.")?;
    }
    for row in ranking.settings.iter().filter(|row| !row.trained_against.is_empty()) {
        let (setting, judges) = (&row.setting, Vec::from_iter(row.trained_against.iter().cloned()));
        print(format!("{setting} trained against {}, which also scores it", judges.join(" and ")))?;
    }
    for trial in ranking.settings.iter().flat_map(|row| &row.trials) {
        if let Some(error) = &trial.error {
            print(format!("{} failed: {error}", trial.folder))?;
        }
        if let Some(forfeits) = forfeit_note(trial) {
            print(format!("{}: {forfeits}", trial.folder))?;
        }
    }
    Ok(())
}
