//! Who enters, among the agents and folders that the user named.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use snake_agents::HeaderOutline;
use snake_env::Error;

use super::class::Class;
use crate::AgentSpec;
use crate::cli::output::note;

pub type Group = Vec<AgentSpec>;

/// The entrants of each group. A pattern such as `class/*.h` also matches the headers that the
/// entries include; those are left out, unless they are bots themselves.
pub fn read(groups: &[Vec<String>]) -> Result<Vec<Group>, Error> {
    let read_group = |names: &Vec<String>| {
        let agents: Result<Vec<_>, Error> = names.iter().map(|name| read_one(name)).collect();
        agents.map(|agents| agents.concat())
    };
    let mut groups: Vec<Group> = groups.iter().map(read_group).collect::<Result<_, _>>()?;
    let headers = groups.iter().flatten().filter_map(AgentSpec::header);
    let included: HashSet<PathBuf> =
        headers.flat_map(|path| HeaderOutline::of(path).includes).collect();
    let is_only_included = |spec: &mut AgentSpec| {
        spec.header().is_some_and(|path| {
            path.canonicalize().is_ok_and(|real| included.contains(&real))
                && !HeaderOutline::of(path).defines_move
        })
    };
    for group in &mut groups {
        for spec in group.extract_if(.., is_only_included) {
            let name = spec.label();
            note(format!(
                "{name} is no entrant: it has no `machine_move`, and an entrant includes it"
            ));
        }
    }
    Ok(groups)
}

/// The agent that `name` stands for, or all the entries of a folder.
fn read_one(name: &str) -> Result<Vec<AgentSpec>, Error> {
    let (spec, path) = (name.parse::<AgentSpec>()?, Path::new(name));
    if !(spec.is_model() && Class::is_at(path)) {
        return Ok(vec![spec]);
    }
    let class = Class::read(path)?;
    note(&class);
    Some(class.agents()).filter(|agents| !agents.is_empty()).ok_or_else(|| {
        Error::file(
            path,
            "holds no entry, which is a C++ header (.h) with a `machine_move`, and is no run \
             folder either, since it has no best.safetensors",
        )
    })
}
