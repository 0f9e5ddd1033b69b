//! What decides a tournament's games, and how a second command's differs from the first's.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use snake_agents::Limits;
use snake_env::Error;
use snake_eval::tournament::Plan;

use crate::AgentSpec;

/// Format 1 has deals by the games' numbers, no `inputs`, and entrants that never change.
const FORMAT: u64 = 2;
pub const MAX_SETUP_BYTES: u64 = 128 << 20;

/// All that is needed to play a tournament's jobs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The version of this and of the journal's lines.
    format: u64,
    #[serde(flatten)]
    pub plan: Plan,
    pub limits: Limits,
    /// The entrants that could not be built.
    pub cannot_run: Vec<usize>,
    /// Each entrant's [`inputs_checksum`].
    #[serde(default)]
    pub inputs: Vec<u32>,
    /// The `cmd:` bots that answer a first move on the organiser's machine, if they have been tried.
    #[serde(default)]
    pub answering: Option<Vec<usize>>,
}

/// How the entrants of two setups differ.
pub struct Changes {
    /// Where each old entrant stands among the new ones, unless it has changed or left.
    pub places: Vec<Option<usize>>,
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
}

impl Setup {
    pub fn new(plan: Plan, limits: Limits, inputs: Vec<u32>) -> Self {
        Self { format: FORMAT, plan, limits, cannot_run: Vec::new(), inputs, answering: None }
    }

    /// Reads JSON that holds a setup, looking at its version first.
    pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
        let unreadable = |cause| Error::Invalid(format!("is not a tournament's JSON: {cause}"));
        let json: Value = serde_json::from_str(text).map_err(unreadable)?;
        match json.get("format").filter(|format| !matches!(format.as_u64(), Some(1..=FORMAT))) {
            Some(format) => Err(Error::Invalid(format!(
                "has format {format}, not 1 to {FORMAT}; a newer release may read it"
            ))),
            None => serde_json::from_value(json).map_err(unreadable),
        }
    }

    /// How the entrants of `new` differ from those of this setup, which was stored at `stored`.
    /// It fails with the keys in which they differ if `new` is another tournament altogether.
    pub fn changes(&self, new: &Self, stored: SystemTime) -> Result<Changes, Vec<&'static str>> {
        let (olds, news) = (&self.plan.entrants, &new.plan.entrants);
        let mut places = vec![None; olds.len()];
        let mut unmatched: Vec<_> = (0..news.len()).collect();
        let mut changed = Vec::new();
        // Two classes may each have a `machine1.h`, so the closest matches are made first.
        for (needs_same_files, needs_same_name) in
            [(true, true), (true, false), (false, true), (false, false)]
        {
            unmatched.retain(|&index| {
                let matches = |&old: &usize| {
                    places[old].is_none()
                        && (!needs_same_name || olds[old].name == news[index].name)
                        && self.is_same_entrant(old, new, index)
                        && (!needs_same_files || self.is_same_bot(old, new, index, stored))
                };
                let Some(old) = (0..olds.len()).find(matches) else { return true };
                places[old] = Some((index, needs_same_files));
                changed.extend((!needs_same_files).then(|| news[index].name.clone()));
                false
            });
        }
        let differences = [
            ("`entrants`", unmatched.len() == news.len()),
            ("`rules`", self.plan.rules != new.plan.rules),
            ("`games`", self.plan.games != new.plan.games),
            ("`seed`", self.plan.seed != new.plan.seed),
            ("`limits`", self.limits != new.limits),
        ];
        let keys: Vec<_> = differences.iter().filter(|it| it.1).map(|it| it.0).collect();
        if !keys.is_empty() {
            return Err(keys);
        }
        let gone = olds.iter().zip(&places).filter(|(_, place)| place.is_none());
        Ok(Changes {
            added: unmatched.iter().map(|&index| news[index].name.clone()).collect(),
            changed,
            removed: gone.map(|(old, _)| old.name.clone()).collect(),
            places: places.iter().map(|place| place.filter(|it| it.1).map(|it| it.0)).collect(),
        })
    }

    fn is_same_entrant(&self, old: usize, new: &Self, index: usize) -> bool {
        let (old, new) = (&self.plan.entrants[old], &new.plan.entrants[index]);
        match new.id {
            Some(_) if !self.plan.deals_by_pair => old.agent == new.agent || old.name == new.name,
            // The ids of an earlier release were the names of files.
            Some(_) if old.id.is_some() && old.agent == new.agent => true,
            _ => old.key() == new.key(),
        }
    }

    fn is_same_bot(&self, old: usize, new: &Self, index: usize, stored: SystemTime) -> bool {
        let (before, now) = (&self.plan.entrants[old], &new.plan.entrants[index]);
        // Format 1 has no checksum of the other files, so their dates must tell.
        let is_older = |path: &PathBuf| {
            path.metadata().and_then(|file| file.modified()).is_ok_and(|time| time <= stored)
        };
        let has_same_inputs = match self.inputs.get(old) {
            Some(checksum) => *checksum == new.inputs[index],
            None => now.agent.parse().is_ok_and(|spec| other_inputs(&spec).iter().all(is_older)),
        };
        // A student's entry is the same wherever the class lies.
        (now.id.is_some() || before.agent == now.agent)
            && before.checksum == now.checksum
            && has_same_inputs
            && self.cannot_run.contains(&old) == new.cannot_run.contains(&index)
    }
}

/// A checksum of the files that a header includes, or that a program's command line names.
pub fn inputs_checksum(spec: &AgentSpec) -> u32 {
    let files = other_inputs(spec).into_iter().filter_map(|path| crate::roster::checksum_of(&path));
    let checksums = files.flat_map(|(_, checksum)| checksum.to_le_bytes());
    crc32fast::hash(&checksums.collect::<Vec<_>>())
}

fn other_inputs(spec: &AgentSpec) -> Vec<PathBuf> {
    let mut paths = if spec.is_outside() { spec.inputs() } else { Vec::new() };
    // Our own snake.h is compiled in place of the course's.
    let is_ours =
        |path: &PathBuf| path.file_name().is_some_and(|it| it.eq_ignore_ascii_case("snake.h"));
    paths.retain(|path| Some(&**path) != spec.header() && !is_ours(path));
    paths
}
