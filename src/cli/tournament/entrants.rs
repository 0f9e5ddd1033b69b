//! Who enters, among the agents that the user named.

use std::collections::HashSet;
use std::path::PathBuf;

use snake_agents::HeaderOutline;
use snake_env::Error;

use crate::AgentSpec;
use crate::cli::output::note;

pub type Group = Vec<AgentSpec>;

/// The entrants of each group. A pattern such as `class/*.h` also matches the headers that the
/// entries include; those are left out, unless they are bots themselves.
pub fn read(groups: &[Vec<String>]) -> Result<Vec<Group>, Error> {
    let read_group = |names: &Vec<String>| names.iter().map(|name| name.parse()).collect();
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
