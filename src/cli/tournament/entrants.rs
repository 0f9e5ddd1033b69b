//! Who enters, among the agents that the user named.

use std::collections::HashSet;
use std::path::PathBuf;

use snake_agents::HeaderOutline;
use snake_env::Error;
use snake_eval::tournament::Entrant;

use crate::AgentSpec;
use crate::cli::output::note;

pub type Group = Vec<(Entrant, AgentSpec)>;

/// The entrants of each group. A pattern such as `class/*.h` also matches the headers that the
/// entries include; those are left out, unless they are bots themselves.
pub fn read(groups: &[Vec<String>]) -> Result<Vec<Group>, Error> {
    let read_group = |names: &Vec<String>| names.iter().map(|name| read_one(name)).collect();
    let mut groups: Vec<Group> = groups.iter().map(read_group).collect::<Result<_, _>>()?;
    let headers = groups.iter().flatten().filter_map(|(_, spec)| spec.header());
    let included: HashSet<PathBuf> =
        headers.flat_map(|path| HeaderOutline::of(path).includes).collect();
    let is_only_included = |(_, spec): &mut (Entrant, AgentSpec)| {
        spec.header().is_some_and(|path| {
            path.canonicalize().is_ok_and(|real| included.contains(&real))
                && !HeaderOutline::of(path).defines_move
        })
    };
    for group in &mut groups {
        for (Entrant { name, .. }, _) in group.extract_if(.., is_only_included) {
            note(format!(
                "{name} is no entrant: it has no `machine_move`, and an entrant includes it"
            ));
        }
    }
    Ok(groups)
}

fn read_one(name: &str) -> Result<(Entrant, AgentSpec), Error> {
    let (mut entrant, spec) = (Entrant::new(name), name.parse::<AgentSpec>()?);
    (entrant.name, entrant.checksum) = (spec.label().into(), spec.checksum());
    Ok((entrant, spec))
}
