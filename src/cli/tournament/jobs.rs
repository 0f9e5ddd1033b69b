//! Playing a tournament elsewhere: its jobs and their results as JSON.

use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use snake_course::Header;
use snake_env::Error;
use snake_env::input::{decode_text, read_text};
use snake_eval::tournament::{Job, Ledger};

use crate::VERSION;
use crate::cli::interrupt::{self, Interrupted};
use crate::cli::options::RosterArgs;
use crate::cli::output::{print, print_json};
use crate::tournament::field::Field;
use crate::tournament::folder::{Folder, parse_result};
use crate::tournament::setup::{MAX_SETUP_BYTES, Setup};

const MAX_RESULT_BYTES: u64 = 1 << 30;

/// Jobs, with all that is needed to play them. Any part of `jobs` makes a valid list.
#[derive(Serialize, Deserialize)]
struct JobList {
    version: String,
    folder: String,
    /// What the results of these jobs must give as their `plan`.
    #[serde(default)]
    plan: u32,
    #[serde(flatten)]
    setup: Setup,
    /// The headers of a class, by entrant. They may lie in no file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    entries: Vec<(usize, Header)>,
    jobs: Vec<Job>,
}

pub fn list(folder: &Folder, ledger: &Ledger, field: &mut Field) -> Result<()> {
    let (mut setup, jobs) = (folder.setup().clone(), ledger.pending());
    if setup.answering.is_none() {
        field.prepare(&setup, &jobs)?;
        setup.answering = Some(field.answering(&setup)?);
    }
    print_json(&JobList {
        version: VERSION.into(),
        folder: folder.path().display().to_string(),
        plan: folder.setup().plan.checksum(),
        setup,
        entries: field.entries.clone().into_iter().collect(),
        jobs,
    })
}

pub fn play(path: &Path, roster: &RosterArgs) -> Result<()> {
    let text = read_input(path, MAX_SETUP_BYTES)?;
    let JobList { setup, entries, jobs, .. } =
        parse_list(&text).map_err(|cause| Error::file(path, cause))?;
    let mut field = Field::new(roster.roster_keeping(setup.limits)?);
    field.entries.extend(entries);
    field.prepare(&setup, &jobs)?;
    field.check_nothing_lacks(&setup)?;
    interrupt::catch();
    let play_one = |job| {
        let result = field.play(&setup, job, &interrupt::is_requested)?.ok_or(Interrupted)?;
        print(serde_json::to_string(&result)?)
    };
    jobs.iter().par_bridge().try_for_each(play_one)
}

pub fn accept(path: &Path, folder: &mut Folder, ledger: &mut Ledger) -> Result<()> {
    for (line, number) in read_input(path, MAX_RESULT_BYTES)?.lines().zip(1..) {
        let at_line = |cause| Error::file(path, Error::line(number, cause));
        let Some(mut result) = parse_result(line.as_bytes()).map_err(at_line)? else { continue };
        let is_wanted = ledger.wants(&result).map_err(at_line)?;
        result.check_records().map_err(at_line)?;
        if is_wanted {
            folder.store(&mut result)?;
            ledger.accept(result)?;
        }
    }
    Ok(folder.sync()?)
}

fn parse_list(text: &str) -> Result<JobList, Error> {
    let list: JobList = Setup::parse(text)?;
    if list.version != VERSION {
        return Err(Error::Invalid(format!(
            "is from version {:?}, whose games may differ from those of this {VERSION}",
            list.version
        )));
    }
    list.setup.plan.validate()?;
    list.jobs.iter().try_for_each(|job| job.check(&list.setup.plan))?;
    Ok(list)
}

/// The text of a file, or for `-` of standard input.
fn read_input(path: &Path, limit: u64) -> Result<String> {
    if path != Path::new("-") {
        return Ok(read_text(path, limit)?);
    }
    let mut bytes = Vec::new();
    if io::stdin().take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        Err(Error::Invalid(format!("standard input is limited to {} MiB", limit >> 20)))?;
    }
    Ok(decode_text(&bytes).map_err(|cause| Error::file(path, cause))?)
}
