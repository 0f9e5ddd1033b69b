//! The agents that are known by name.

use serde::Deserialize;
use snake_agents::{Agent, Greedy, Heuristic, Random};
use snake_env::{Duel, Error, GameKind, Observe, Solo};
use snake_train::config::from_table;
use toml::Table;

/// An agent that is known by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    Random,
    Greedy,
    Heuristic,
}

impl BuiltIn {
    pub(crate) const ALL: [Self; 3] = [Self::Random, Self::Greedy, Self::Heuristic];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.name().eq_ignore_ascii_case(name.trim()))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Greedy => "greedy",
            Self::Heuristic => "heuristic",
        }
    }

    pub(crate) fn games(self) -> &'static [GameKind] {
        &[GameKind::Duel, GameKind::Solo]
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Random => "a random safe move",
            Self::Greedy => "straight for the nearest food; solo's baseline",
            Self::Heuristic => {
                "the duel's baseline; options: target, approach, tail, kill, danger, encircle"
            }
        }
    }
}

/// A game that the [`crate::Roster`] has agents for.
pub trait Playable: Observe {
    #[doc(hidden)]
    fn scripted(&self, agent: BuiltIn, options: Table) -> Result<Box<dyn Agent<Self>>, Error>;
}

impl Playable for Duel {
    fn scripted(&self, agent: BuiltIn, options: Table) -> Result<Box<dyn Agent<Self>>, Error> {
        for_both_games(agent, options)
    }
}

impl Playable for Solo {
    fn scripted(&self, agent: BuiltIn, options: Table) -> Result<Box<dyn Agent<Self>>, Error> {
        for_both_games(agent, options)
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
