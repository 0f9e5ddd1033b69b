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
    let read_group = |names: &Vec<String>| names.iter().map(|name| Named::read(name)).collect();
    let named: Vec<Vec<Named>> = groups.iter().map(read_group).collect::<Result<_, _>>()?;
    let classes: Vec<&Class> = named.iter().flatten().filter_map(Named::class).collect();
    let agents = |group: &Vec<Named>| group.iter().flat_map(|one| one.agents(&classes)).collect();
    let mut groups: Vec<Group> = named.iter().map(agents).collect();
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

/// What one word of the command stands for.
enum Named {
    Agent(AgentSpec),
    Class(Class),
}

impl Named {
    fn read(name: &str) -> Result<Self, Error> {
        let (spec, path) = (name.parse::<AgentSpec>()?, Path::new(name));
        if !(spec.is_model() && Class::is_at(path)) {
            return Ok(Self::Agent(spec));
        }
        let class = Class::read(path)?;
        note(&class);
        if class.is_empty() {
            let problem = "holds no entry, which is a C++ header (.h) with a `machine_move`, and \
                           is no run folder either, since it has no best.safetensors";
            return Err(Error::file(path, problem));
        }
        Ok(Self::Class(class))
    }

    fn class(&self) -> Option<&Class> {
        match self {
            Self::Agent(_) => None,
            Self::Class(class) => Some(class),
        }
    }

    fn agents(&self, classes: &[&Class]) -> Vec<AgentSpec> {
        match self {
            Self::Agent(spec) => vec![spec.clone()],
            Self::Class(class) => {
                let others = classes.iter().copied().filter(|&other| !std::ptr::eq(other, class));
                class.agents(&others.collect::<Vec<_>>())
            }
        }
    }
}
