//! The agents that are known by name, to the program and to the page alike.

use serde::de::DeserializeOwned;
use snake_agents::{
    Agent, Greedy, Hamilton, Heuristic, Random, Search, Solver, Territory, battlesnake,
};
use snake_env::{Battlesnake, Duel, Error, GameKind, Observe, Position, Solo, TurnBased};

use crate::{Lookahead, Model, NeuralAgent, SimultaneousSearch, TreeSearch};

/// An agent that is known by name.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct BuiltIn {
    /// Its name.
    pub name: &'static str,
    /// The games that it plays.
    pub games: &'static [GameKind],
    /// How it uses the shipped model [`BuiltIn::model`], unless it is scripted.
    pub planning: Option<Planning>,
    /// What it does.
    pub description: &'static str,
}

/// How a network looks ahead before it moves.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Planning {
    /// The positions that a [`TreeSearch`] asks it about.
    pub nodes: usize,
    /// The own moves that a [`Lookahead`] plays on for.
    pub lookahead: usize,
}

const DUEL: &[GameKind] = &[GameKind::Duel];
const SOLO: &[GameKind] = &[GameKind::Solo];
const BOTH: &[GameKind] = &[GameKind::Duel, GameKind::Solo];
const ALL: &[GameKind] = &[GameKind::Duel, GameKind::Solo, GameKind::Battlesnake];

impl BuiltIn {
    /// All of them, the strongest of each kind first. Each search takes about a millisecond a move.
    pub const ALL: &[Self] = &[
        BuiltIn {
            games: ALL,
            ..network("grandmaster", 0, 0, "a shipped network that taught itself from the board")
        },
        BuiltIn {
            games: ALL,
            ..network("grandmaster-search", 320, 0, "the grandmaster with tree search on top")
        },
        network("master", 0, 0, "a shipped network that sees the board, counters and distances"),
        network("master-search", 256, 0, "the master with tree search on top"),
        network("champion", 0, 0, "a shipped network that reads planned routes"),
        network("champion-search", 0, 16, "the champion with look-ahead on top"),
        scripted("search", DUEL, "plans the race for food, and looks ahead for traps"),
        scripted("territory", DUEL, "splits the board by who gets where first"),
        scripted("solver", SOLO, "the shortest route that keeps a cycle through every cell open"),
        scripted("hamilton", SOLO, "a fixed cycle through every cell, with shortcuts"),
        scripted("heuristic", ALL, "the baseline, a contest entry in six parts"),
        scripted("greedy", ALL, "straight for the nearest food; solo's baseline"),
        scripted("random", ALL, "a random safe move"),
    ];

    /// The one of this name, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|agent| agent.name.eq_ignore_ascii_case(name.trim()))
    }

    /// The name of its shipped model, if it has one.
    pub fn model(&self) -> Option<&'static str> {
        self.planning.map(|_| self.name.trim_end_matches("-search"))
    }
}

const fn network(
    name: &'static str,
    nodes: usize,
    lookahead: usize,
    description: &'static str,
) -> BuiltIn {
    BuiltIn { name, games: BOTH, planning: Some(Planning { nodes, lookahead }), description }
}

const fn scripted(
    name: &'static str,
    games: &'static [GameKind],
    description: &'static str,
) -> BuiltIn {
    BuiltIn { name, games, planning: None, description }
}

type Bot<P> = Result<Box<dyn Agent<P>>, Error>;

impl Planning {
    /// A look-ahead in the duel plays against the `expected` opponents, or else against the network
    /// itself and `heuristic`.
    fn in_turns<P: HasAgents + TurnBased>(
        self,
        model: &Model,
        network: NeuralAgent<P>,
        template: &P,
        mut expected: Vec<Box<dyn Agent<P>>>,
    ) -> Bot<P> {
        if self.lookahead > 0 && expected.is_empty() && P::KIND == GameKind::Duel {
            expected = vec![Box::new(network.clone()), template.scripted("heuristic", ())?];
        }
        Ok(match self {
            Self { nodes: 1.., .. } => Box::new(TreeSearch::new(model, network, self.nodes)?),
            Self { lookahead: 1.., .. } => {
                Box::new(Lookahead::new(model, network, self.lookahead, expected)?)
            }
            _ => Box::new(network),
        })
    }
}

/// What a user has written after an agent's name. `()` is nothing.
pub trait Options: Sized {
    /// An agent whose fields are its options.
    fn read<T: DeserializeOwned + Default>(self) -> Result<T, Error> {
        Ok(T::default())
    }

    /// An `agent` that takes none.
    fn none_for<P>(self, agent: impl Agent<P> + 'static) -> Bot<P> {
        Ok(Box::new(agent))
    }
}

impl Options for () {}

/// A game with its built-in agents.
pub trait HasAgents: Observe {
    /// The scripted [`BuiltIn`] called `name`, for games like this one.
    fn scripted(&self, name: &str, options: impl Options) -> Bot<Self>;

    /// `network`, which plays `model`, with `planning` on top, which may reckon with the `expected`
    /// opponents.
    fn planned(
        &self,
        planning: Planning,
        model: &Model,
        network: NeuralAgent<Self>,
        expected: Vec<Box<dyn Agent<Self>>>,
    ) -> Bot<Self>;
}

impl HasAgents for Duel {
    fn scripted(&self, name: &str, options: impl Options) -> Bot<Self> {
        match name {
            "search" => Ok(Box::new(options.read::<Search>()?)),
            "territory" => options.none_for(Territory::default()),
            _ => for_both_games(name, options),
        }
    }

    fn planned(
        &self,
        planning: Planning,
        model: &Model,
        network: NeuralAgent<Self>,
        expected: Vec<Box<dyn Agent<Self>>>,
    ) -> Bot<Self> {
        planning.in_turns(model, network, self, expected)
    }
}

impl HasAgents for Solo {
    fn scripted(&self, name: &str, options: impl Options) -> Bot<Self> {
        match name {
            "hamilton" => options.none_for(Hamilton::new(self.rules())?),
            "solver" => options.none_for(Solver::new(self.rules())?),
            _ => for_both_games(name, options),
        }
    }

    fn planned(
        &self,
        planning: Planning,
        model: &Model,
        network: NeuralAgent<Self>,
        expected: Vec<Box<dyn Agent<Self>>>,
    ) -> Bot<Self> {
        planning.in_turns(model, network, self, expected)
    }
}

impl HasAgents for Battlesnake {
    fn scripted(&self, name: &str, options: impl Options) -> Bot<Self> {
        match name {
            "random" => options.none_for(Random),
            "greedy" => options.none_for(battlesnake::Greedy),
            "heuristic" => options.none_for(battlesnake::Heuristic),
            _ => Err(Error::Invalid("it does not play battlesnake".into())),
        }
    }

    fn planned(
        &self,
        planning: Planning,
        model: &Model,
        network: NeuralAgent<Self>,
        _: Vec<Box<dyn Agent<Self>>>,
    ) -> Bot<Self> {
        match planning {
            Planning { nodes: nodes @ 1.., .. } => {
                Ok(Box::new(SimultaneousSearch::new(model, network, nodes)?))
            }
            Planning { lookahead: 1.., .. } => {
                Err(Error::setting("lookahead", "is not for Battlesnake; use `nodes`"))
            }
            _ => Ok(Box::new(network)),
        }
    }
}

fn for_both_games<P: TurnBased>(name: &str, options: impl Options) -> Bot<P>
where
    Heuristic: Agent<P>,
{
    match name {
        "random" => options.none_for(Random),
        "greedy" => options.none_for(Greedy),
        "heuristic" => Ok(Box::new(options.read::<Heuristic>()?)),
        _ => Err(Error::Invalid(format!("it does not play {}", P::KIND))),
    }
}
