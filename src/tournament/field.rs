//! The entrants' agents.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use snake_agents::{Agent, Forfeit};
use snake_course::{Class, Header, Register};
use snake_env::{Direction, Duel, Error, Game, Position, Rng};
use snake_eval::tournament::{Entrant, Job, JobResult};

use super::Contender;
use super::setup::{Setup, inputs_checksum};
use crate::{AgentSpec, Roster};

/// A bot that fails now and then is very unlikely to fail so often in a row.
const TRIES: u64 = 5;

/// The agents that have been built so far, by entrant.
pub struct Field {
    roster: Roster,
    agents: HashMap<usize, Box<dyn Agent<Duel>>>,
    /// The headers of those that were found in a class.
    pub entries: BTreeMap<usize, Header>,
    /// Why the others could not be built.
    pub errors: Vec<(usize, Error)>,
}

impl Field {
    pub fn new(roster: Roster) -> Self {
        Self { roster, agents: HashMap::new(), entries: BTreeMap::new(), errors: Vec::new() }
    }

    /// Builds the named entrants of a new tournament, on all threads since headers are compiled,
    /// and takes the others as they are. Only an outside bot may fail to build.
    pub(super) fn enrol(&mut self, all: Vec<Contender>, setup: &mut Setup) -> Result<(), Error> {
        let template = Duel::new(setup.plan.rules)?;
        let built: Vec<_> =
            all.par_iter().map(|contender| self.build(contender, &template)).collect();
        for (index, (agent, contender)) in built.into_iter().zip(all).enumerate() {
            match agent {
                Ok(agent) => _ = self.agents.insert(index, agent),
                Err(failure @ Error::Machine(_)) => return Err(failure),
                Err(error) if self.is_own_fault(&contender, &template) => {
                    self.errors.push((index, error));
                    setup.cannot_run.push(index);
                }
                Err(error) => return Err(error),
            }
            if let Contender::Entry(.., Ok(header)) = contender {
                self.entries.insert(index, header);
            }
        }
        setup.answering = Some(self.answering(setup)?);
        Ok(())
    }

    /// Those of the `cmd:` bots that have been built which answer a first move.
    pub fn answering(&self, setup: &Setup) -> Result<Vec<usize>, Error> {
        let is_program = |&index: &usize| {
            let spec = setup.plan.entrants[index].agent.parse::<AgentSpec>();
            spec.is_ok_and(|spec| spec.is_outside() && spec.header().is_none())
        };
        let template = Duel::new(setup.plan.rules)?;
        let programs = (0..setup.plan.entrants.len()).into_par_iter().filter(is_program);
        Ok(programs
            .filter(|&it| matches!(self.first_move(it, &template, 0), Some(Ok(_))))
            .collect())
    }

    /// Refuses to play if a bot that answers on the organiser's machine never does on this one.
    /// From then on, a forfeit is the bot's own.
    pub fn check_nothing_lacks(&self, setup: &Setup) -> Result<(), Error> {
        let template = Duel::new(setup.plan.rules)?;
        for &index in setup.answering.iter().flatten() {
            let tries = (0..TRIES).map(|seed| self.first_move(index, &template, seed));
            let forfeits: Option<Vec<_>> = tries.map(|answer| answer?.err()).collect();
            if let Some(forfeit) = forfeits.and_then(|mut all| all.pop()) {
                return Err(Error::Machine(format!(
                    "`{}` forfeits on a worker but not where the tournament began: it {forfeit}\n\
                     send the files that it needs (with Ray, by --send), or install what it lacks there",
                    setup.plan.entrants[index].name
                )));
            }
        }
        Ok(())
    }

    /// `None` unless the entrant has been built.
    fn first_move(
        &self,
        entrant: usize,
        template: &Duel,
        seed: u64,
    ) -> Option<Result<Direction, Forfeit>> {
        let game = Game::start(template.clone(), seed);
        Some(self.agents.get(&entrant)?.clone().choose(game.position(), &mut Rng::new(seed)))
    }

    /// Takes from `classes` the students' headers that are as they were when they enrolled.
    pub fn find_entries(&mut self, setup: &Setup, register: &Register, classes: &[Class]) {
        for (index, file) in register.rows.iter().filter_map(|row| Some((row.entrant?, &row.file)))
        {
            let is_unchanged = |header: &Header| {
                setup
                    .plan
                    .entrants
                    .get(index)
                    .is_some_and(|it| it.checksum == Some(header.checksum()))
                    && setup.inputs.get(index) == Some(&header.includes_checksum())
            };
            let found =
                classes.iter().filter_map(|class| class.header(file)?.ok()).find(is_unchanged);
            self.entries.extend(found.map(|header| (index, header)));
        }
    }

    /// The header of `entrant`, which has the place `index`, if it plays one.
    pub fn header(&self, index: usize, entrant: &Entrant) -> Option<Header> {
        let named = || Header::read(entrant.agent.parse::<AgentSpec>().ok()?.header()?).ok();
        self.entries.get(&index).cloned().or_else(named)
    }

    /// Builds the agents that `jobs` still lack, which must be as they were when they enrolled.
    pub fn prepare(&mut self, setup: &Setup, jobs: &[Job]) -> Result<(), Error> {
        let template = Duel::new(setup.plan.rules)?;
        for index in jobs.iter().flat_map(|job| job.entrants) {
            if self.agents.contains_key(&index) || setup.cannot_run.contains(&index) {
                continue;
            }
            if let Some(header) = self.entries.get(&index) {
                let bot = header.bot(setup.plan.rules.into(), self.roster.limits)?;
                self.agents.insert(index, Box::new(bot));
                continue;
            }
            let entrant = &setup.plan.entrants[index];
            if entrant.agent.is_empty() {
                return Err(Error::Invalid(format!(
                    "`{}` was an agent of the program that began this tournament, so it cannot be \
                     made again; run that program with a new folder",
                    entrant.name
                )));
            }
            let changed = || {
                Error::Invalid(format!(
                    "a file of `{}` has changed since the tournament began; put the old one back, \
                     or repeat the first command to play that entrant's games again",
                    entrant.name
                ))
            };
            let spec: Result<AgentSpec, _> = entrant.agent.parse();
            let spec =
                spec.map_err(|error| if entrant.id.is_some() { changed() } else { error })?;
            // A program may be another file on another machine, as its interpreter is.
            let inputs = setup.inputs.get(index).filter(|_| spec.header().is_some());
            if spec.checksum() != entrant.checksum
                || inputs.is_some_and(|&sum| sum != inputs_checksum(&spec))
            {
                return Err(changed());
            }
            self.agents.insert(index, self.roster.build(&spec, &template)?);
        }
        Ok(())
    }

    /// Plays a job that was prepared, or returns `None` once `should_stop` is true.
    pub fn play(
        &self,
        setup: &Setup,
        job: &Job,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Option<JobResult>, Error> {
        let agent = |index| self.agents.get(&index).map_or(&Absent as &dyn Agent<_>, |one| &**one);
        job.play(&setup.plan, job.entrants.map(agent), should_stop)
    }

    fn build(&self, contender: &Contender, template: &Duel) -> Result<Box<dyn Agent<Duel>>, Error> {
        match contender {
            Contender::Made(_, agent) => Ok(agent.clone()),
            Contender::Named(spec) => self.roster.build(spec, template),
            Contender::Entry(.., header) => {
                Ok(Box::new(header.clone()?.bot((*template.rules()).into(), self.roster.limits)?))
            }
        }
    }

    /// An outside bot answers for its failure to build, unless the organiser's rules caused it.
    fn is_own_fault(&self, contender: &Contender, template: &Duel) -> bool {
        let usual = Duel::default();
        contender.is_outside()
            && (template.rules() == usual.rules() || self.build(contender, &usual).is_err())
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
