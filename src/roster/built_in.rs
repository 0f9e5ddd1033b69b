//! The agents that are known by name.

use serde::Deserialize;
use snake_agents::{Agent, Greedy, Hamilton, Heuristic, Random, Search, Solver, Territory};
use snake_env::{Duel, Error, GameKind, Observe, Position, Solo};
use snake_train::config::from_table;
use toml::Table;

/// An agent that is known by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    Random,
    Greedy,
    Heuristic,
    Search,
    Territory,
    Hamilton,
    Solver,
    Champion,
    ChampionSearch,
    Master,
    MasterSearch,
    Grandmaster,
    GrandmasterSearch,
}

const DUEL: &[GameKind] = &[GameKind::Duel];
const SOLO: &[GameKind] = &[GameKind::Solo];
const BOTH: &[GameKind] = &[GameKind::Duel, GameKind::Solo];

/// Each one's name, games and description, in the order of the enum.
const CATALOGUE: [(BuiltIn, &str, &[GameKind], &str); 13] = [
    (BuiltIn::Random, "random", BOTH, "a random safe move"),
    (BuiltIn::Greedy, "greedy", BOTH, "straight for the nearest food; solo's baseline"),
    (BuiltIn::Heuristic, "heuristic", BOTH, "the duel's baseline, a contest entry in six parts"),
    (BuiltIn::Search, "search", DUEL, "plans the race for food, and looks ahead for traps"),
    (BuiltIn::Territory, "territory", DUEL, "splits the board by who gets where first"),
    (BuiltIn::Hamilton, "hamilton", SOLO, "a fixed cycle through every cell, with shortcuts"),
    (BuiltIn::Solver, "solver", SOLO, "the shortest route that keeps such a cycle open"),
    (BuiltIn::Champion, "champion", BOTH, "a shipped network that reads planned routes"),
    (BuiltIn::ChampionSearch, "champion-search", BOTH, "the champion with look-ahead on top"),
    (
        BuiltIn::Master,
        "master",
        BOTH,
        "a shipped network that sees the board, counters and distances",
    ),
    (BuiltIn::MasterSearch, "master-search", BOTH, "the master with tree search on top"),
    (
        BuiltIn::Grandmaster,
        "grandmaster",
        BOTH,
        "a shipped network that taught itself from the board",
    ),
    (
        BuiltIn::GrandmasterSearch,
        "grandmaster-search",
        BOTH,
        "the grandmaster with tree search on top",
    ),
];

impl BuiltIn {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        CATALOGUE.iter().map(|entry| entry.0)
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::all().find(|agent| agent.name().eq_ignore_ascii_case(name.trim()))
    }

    pub(crate) fn name(self) -> &'static str {
        CATALOGUE[self as usize].1
    }

    pub(crate) fn games(self) -> &'static [GameKind] {
        CATALOGUE[self as usize].2
    }

    pub(crate) fn description(self) -> &'static str {
        CATALOGUE[self as usize].3
    }

    pub(super) fn is_learned(self) -> bool {
        self.model_files().is_some()
    }
}

/// A game that the [`crate::Roster`] has agents for.
pub trait Playable: Observe {
    #[doc(hidden)]
    fn scripted(&self, agent: BuiltIn, options: Table) -> Result<Box<dyn Agent<Self>>, Error>;
}

impl Playable for Duel {
    fn scripted(&self, agent: BuiltIn, options: Table) -> Result<Box<dyn Agent<Self>>, Error> {
        match agent {
            BuiltIn::Search => Ok(Box::new(from_table::<Search>(options)?)),
            BuiltIn::Territory => without_options(Territory::default(), options),
            _ => for_both_games(agent, options),
        }
    }
}

impl Playable for Solo {
    fn scripted(&self, agent: BuiltIn, options: Table) -> Result<Box<dyn Agent<Self>>, Error> {
        match agent {
            BuiltIn::Hamilton => without_options(Hamilton::new(self.rules())?, options),
            BuiltIn::Solver => without_options(Solver::new(self.rules())?, options),
            _ => for_both_games(agent, options),
        }
    }
}

fn for_both_games<P: Observe>(agent: BuiltIn, options: Table) -> Result<Box<dyn Agent<P>>, Error>
where
    Heuristic: Agent<P>,
{
    Ok(match agent {
        BuiltIn::Random => without_options(Random, options)?,
        BuiltIn::Greedy => without_options(Greedy, options)?,
        BuiltIn::Heuristic => Box::new(from_table::<Heuristic>(options)?),
        _ => return Err(Error::Invalid(format!("it does not play {}", P::KIND))),
    })
}

pub(super) fn without_options<P>(
    agent: impl Agent<P> + 'static,
    options: Table,
) -> Result<Box<dyn Agent<P>>, Error> {
    match options.keys().next() {
        Some(key) => Err(Error::setting(key, "is not an option; this agent takes only `noise`")),
        None => Ok(Box::new(agent)),
    }
}

/// The options that every agent takes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CommonOptions {
    pub(super) noise: f64,
}
