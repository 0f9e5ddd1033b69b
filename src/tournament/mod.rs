//! A tournament from its entrants to its folder of results.
//!
//! [`snake_eval::tournament`] schedules and ranks. This module builds the agents, plays on all
//! threads, and keeps the folder.

pub(crate) mod battlesnake;
pub(crate) mod field;
pub(crate) mod folder;
pub(crate) mod games;
pub(crate) mod play;
pub(crate) mod setup;
mod sheets;
mod site;

use std::path::PathBuf;

use snake_agents::{Agent, AgentStyle};
use snake_course::{Entry, Header, Register};
use snake_env::{Duel, DuelRules, Error};
use snake_eval::tournament::{Entrant, Ledger, Plan};

pub use sheets::TournamentResults;

use crate::files::claim_empty_folder;
use crate::{AgentSpec, Roster};
use field::Field;
use folder::Claim;
use play::Watcher;
use setup::{Setup, inputs_checksum};

/// A double round robin of duels, as `snake-arena tournament` plays it.
///
/// An entrant is either an agent that the caller has made, or one that is named as on the command
/// line. With [`Tournament::out`], the standings, the records and the site are written to a folder.
///
/// ```
/// use snake_arena::Tournament;
/// use snake_arena::agents::Random;
///
/// let tournament = Tournament::new()
///     .agent("mine", Box::new(Random))
///     .named("baseline=heuristic".parse()?)
///     .games(4);
/// let results = tournament.play()?.expect("nothing asks for a stop");
/// assert_eq!(results.standings[0].name, "baseline");
/// # Ok::<(), snake_arena::env::Error>(())
/// ```
#[must_use]
pub struct Tournament<'a> {
    groups: Vec<Vec<Contender>>,
    rules: DuelRules,
    games: u64,
    seed: u64,
    roster: Roster,
    out: Option<PathBuf>,
    watcher: Watcher<'a>,
}

pub(crate) enum Contender {
    Made(String, Box<dyn Agent<Duel>>),
    Named(AgentSpec),
    /// A student's, with its [`Entrant::id`]. Its name is a path that may lead into an archive.
    Entry(AgentSpec, String, Result<Header, Error>),
}

impl<'a> Tournament<'a> {
    /// No entrants yet. Each pair will play 2 games by the standard rules, from seed 0.
    pub fn new() -> Self {
        Self::between(vec![Vec::new()])
    }

    pub(crate) fn between(groups: Vec<Vec<Contender>>) -> Self {
        Self {
            groups,
            rules: DuelRules::default(),
            games: 2,
            seed: 0,
            roster: Roster::default(),
            out: None,
            watcher: Watcher { should_stop: &|| false, on_progress: &|_, _| () },
        }
    }

    /// Enters `agent` under `name`. A name that is taken gets a number, as in `greedy#2`.
    pub fn agent(self, name: impl Into<String>, agent: Box<dyn Agent<Duel>>) -> Self {
        self.enter(Contender::Made(name.into(), agent))
    }

    /// Enters the agent of `spec` under its label. An outside bot that does not compile or start
    /// loses all its games. Any other agent that cannot be built is an error.
    pub fn named(self, spec: AgentSpec) -> Self {
        self.enter(Contender::Named(spec))
    }

    /// Puts the entrants that follow into a new group. The groups' champions play a final.
    pub fn next_group(mut self) -> Self {
        self.groups.push(Vec::new());
        self
    }

    /// Sets the duel's numbers.
    pub fn rules(self, rules: DuelRules) -> Self {
        Self { rules, ..self }
    }

    /// Sets the games of each pair, an even number: half are played in each seat.
    pub fn games(self, games: u64) -> Self {
        Self { games, ..self }
    }

    /// Sets the seed from which all deals are derived.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets what builds the named agents, with their device and limits.
    pub fn roster(self, roster: Roster) -> Self {
        Self { roster, ..self }
    }

    /// Sets the folder for the results. Without one, nothing is written.
    ///
    /// If all entrants are named, a tournament that the folder holds goes on where it stopped, and
    /// keeps the games of all entrants that are as they were. Otherwise the folder must be new or
    /// empty, since a made agent may have changed unseen.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Ends the tournament early once `should_stop` is true. It is asked between moves, on the
    /// threads that play.
    pub fn stop_when(mut self, should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        self.watcher.should_stop = should_stop;
        self
    }

    /// Tells `on_progress` the games played and the games in all: once the agents are built, and
    /// then every few games, on the threads that play.
    pub fn on_progress(mut self, on_progress: &'a (dyn Fn(u64, u64) + Sync)) -> Self {
        self.watcher.on_progress = on_progress;
        self
    }

    /// Plays on the threads of the current rayon pool, and returns `None` if it was stopped.
    /// It fails with an [`Error::Machine`] if a file cannot be written, or if we or the machine
    /// keep a bot from playing.
    pub fn play(mut self) -> Result<Option<TournamentResults>, Error> {
        let (out, watcher) = (self.out.take(), self.watcher);
        let has_made = self.groups.iter().flatten().any(|one| matches!(one, Contender::Made(..)));
        let (setup, mut field) = self.enrol()?;
        let Some(out) = out else {
            let mut ledger = Ledger::new(setup.plan.clone())?;
            let is_over = play::pending_jobs(&setup, &mut ledger, &mut field, watcher, |_| Ok(()))?;
            return Ok(is_over.then(|| TournamentResults::new(&ledger)));
        };
        if has_made {
            claim_empty_folder(&out, &[], "name another folder for the tournament")?;
        }
        let (mut folder, mut ledger, _) =
            Claim::new(&out)?.begin(setup, Register::default(), &field)?;
        for (entrant, error) in &field.errors {
            folder.save_error(*entrant, error)?;
        }
        play::to_the_end(&mut folder, &mut ledger, &mut field, watcher)
    }

    /// Fixes the plan and builds every named entrant.
    pub(crate) fn enrol(self) -> Result<(Setup, Field), Error> {
        let entrants =
            self.groups.iter().map(|group| group.iter().map(Contender::entrant).collect());
        let mut plan = Plan::new(entrants.collect(), self.rules, self.games, self.seed)?;
        if self.groups.iter().flatten().any(Contender::is_outside) {
            plan.games_per_job = 2;
        }
        let inputs = self.groups.iter().flatten().map(Contender::inputs_checksum);
        let mut setup = Setup::new(plan, self.roster.limits, inputs.collect());
        let mut field = Field::new(self.roster);
        field.enrol(self.groups.into_iter().flatten().collect(), &mut setup)?;
        Ok((setup, field))
    }

    fn enter(mut self, contender: Contender) -> Self {
        self.groups.last_mut().expect("there is always a group").push(contender);
        self
    }
}

impl Default for Tournament<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl Contender {
    /// Nothing can make a made agent again, so its entrant's `agent` is empty.
    fn entrant(&self) -> Entrant {
        let mut entrant = Entrant::new(self.spec().map_or("", AgentSpec::text));
        let header = match self {
            Self::Made(name, _) => {
                entrant.name.clone_from(name);
                None
            }
            Self::Named(spec) => {
                (entrant.name, entrant.checksum) = (spec.label().into(), spec.checksum());
                spec.header().and_then(|path| Header::read(path).ok())
            }
            Self::Entry(spec, id, header) => {
                (entrant.name, entrant.id) = (spec.label().into(), Some(id.clone()));
                entrant.checksum = header.as_ref().ok().map(Header::checksum);
                header.clone().ok()
            }
        };
        entrant.number = header.and_then(|header| Entry::of(&header).number()?.parse().ok());
        entrant
    }

    pub(crate) fn spec(&self) -> Option<&AgentSpec> {
        match self {
            Self::Made(..) => None,
            Self::Named(spec) | Self::Entry(spec, ..) => Some(spec),
        }
    }

    fn inputs_checksum(&self) -> u32 {
        match self {
            Self::Entry(.., header) => header.as_ref().map_or(0, Header::includes_checksum),
            _ => self.spec().map_or(0, inputs_checksum),
        }
    }

    fn is_outside(&self) -> bool {
        match self {
            Self::Made(_, agent) => agent.style() == AgentStyle::Outside,
            Self::Named(spec) | Self::Entry(spec, ..) => spec.is_outside(),
        }
    }
}
