//! The entrants' agents.

use std::collections::HashMap;

use anyhow::Result;
use snake_agents::{Agent, Forfeit};
use snake_env::{Direction, Duel, Error, Position, Rng};
use snake_eval::tournament::{Job, JobResult, Plan};

use super::folder::{Folder, Setup};
use crate::cli::interrupt::{self, Interrupted};
use crate::cli::output::note;
use crate::{AgentSpec, Roster};

/// The agents that have been built so far, by entrant.
pub struct Field {
    roster: Roster,
    agents: HashMap<usize, Box<dyn Agent<Duel>>>,
    /// Why the others could not be built.
    errors: Vec<(usize, Error)>,
}

impl Field {
    pub fn new(roster: Roster) -> Self {
        Self { roster, agents: HashMap::new(), errors: Vec::new() }
    }

    /// Builds every entrant of a new tournament. Only an outside bot may fail to build.
    pub fn enrol(&mut self, plan: Plan) -> Result<Setup, Error> {
        let template = Duel::new(plan.rules)?;
        let mut setup = Setup::new(plan, self.roster.limits);
        for (index, entrant) in setup.plan.entrants.iter().enumerate() {
            let spec: AgentSpec = entrant.agent.parse()?;
            match self.roster.build(&spec, &template) {
                Ok(agent) => _ = self.agents.insert(index, agent),
                Err(failure @ Error::Machine(_)) => return Err(failure),
                Err(error) if self.is_own_fault(&spec, &template) => {
                    self.errors.push((index, error));
                    setup.cannot_run.push(index);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(setup)
    }

    /// Prints why entrants could not be built, and saves it in the tournament's folder.
    pub fn report_errors(&self, folder: &Folder) -> Result<()> {
        for (entrant, error) in &self.errors {
            let name = &folder.setup().plan.entrants[*entrant].name;
            let path = folder.save_error(*entrant, error)?;
            note(format!("{name} forfeits its games: {error}\n(saved in {})", path.display()));
        }
        Ok(())
    }

    /// Builds the agents that `jobs` still lack, which must be as they were when they enrolled.
    pub fn prepare(&mut self, setup: &Setup, jobs: &[Job]) -> Result<(), Error> {
        let template = Duel::new(setup.plan.rules)?;
        for index in jobs.iter().flat_map(|job| job.entrants) {
            if self.agents.contains_key(&index) || setup.cannot_run.contains(&index) {
                continue;
            }
            let entrant = &setup.plan.entrants[index];
            let spec: AgentSpec = entrant.agent.parse()?;
            if spec.checksum() != entrant.checksum {
                return Err(Error::Invalid(format!(
                    "the file of `{}` has changed since the tournament began; put the old one \
                     back, or start a new tournament",
                    entrant.name
                )));
            }
            self.agents.insert(index, self.roster.build(&spec, &template)?);
        }
        Ok(())
    }

    /// Plays a job that was prepared.
    pub fn play(&self, setup: &Setup, job: &Job) -> Result<JobResult> {
        let agent = |index| self.agents.get(&index).map_or(&Absent as &dyn Agent<_>, |one| &**one);
        let played = job.play_until(&setup.plan, job.entrants.map(agent), &interrupt::is_requested);
        Ok(played?.ok_or(Interrupted)?)
    }

    /// An outside bot answers for its failure to build, unless the organiser's rules caused it.
    fn is_own_fault(&self, spec: &AgentSpec, template: &Duel) -> bool {
        let usual = Duel::default();
        spec.is_outside()
            && (template.rules() == usual.rules() || self.roster.build(spec, &usual).is_err())
    }
}

/// Stands in for a bot that could not be built.
#[derive(Clone)]
struct Absent;

impl Agent<Duel> for Absent {
    fn choose(&mut self, _: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
        Err(Forfeit::new("does not compile or cannot run"))
    }
}
