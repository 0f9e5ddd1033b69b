//! Agents that play a model: alone, or with look-ahead or tree search on top.

use serde::Deserialize;
use snake_agents::Agent;
use snake_env::{Error, GameKind};
use snake_train::config::from_table;
use snake_train::{Model, NeuralAgent, Planning};
use toml::Table;

use super::spec::Source;
use super::{AgentSpec, Playable, Roster};

/// The file of the shipped model `name` for `game`.
fn shipped(name: &str, game: GameKind) -> Option<&'static [u8]> {
    macro_rules! files {
        ($($name:literal),*) => {
            match (name, game) {
                $(($name, GameKind::Duel) => Some(include_bytes!(concat!("../../models/duel-", $name, ".safetensors"))),
                ($name, GameKind::Solo) => Some(include_bytes!(concat!("../../models/solo-", $name, ".safetensors"))),)*
                ("grandmaster", GameKind::Battlesnake) => Some(include_bytes!("../../models/battlesnake-grandmaster.safetensors")),
                _ => None,
            }
        };
    }
    files!("champion", "master", "grandmaster")
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ModelOptions {
    /// Own moves to look ahead; 0 plays the network alone.
    lookahead: Option<usize>,
    /// The opponents that the look-ahead plays against, joined by `+`. `self` is the network.
    expect: Option<String>,
    /// Above 0, moves are drawn from the softmax of the network's scores over this.
    temperature: f64,
    /// Positions that a tree search asks the network about for each move; 0 plays without one.
    nodes: Option<usize>,
}

impl Roster {
    /// The network of `spec`, which can tell what it thinks each move is worth.
    pub fn network<P: Playable>(
        &self,
        spec: &AgentSpec,
        template: &P,
    ) -> Result<NeuralAgent<P>, Error> {
        NeuralAgent::new(&spec.model(P::GAME)?, template, &self.device)
    }

    pub(super) fn model_agent<P: Playable>(
        &self,
        spec: &AgentSpec,
        options: Table,
        template: &P,
    ) -> Result<Box<dyn Agent<P>>, Error> {
        let ModelOptions { lookahead, expect, temperature, nodes } = from_table(options)?;
        let model = spec.model(P::GAME)?;
        let network = NeuralAgent::new(&model, template, &self.device)?;
        let usual = spec.planning();
        let (depth, nodes) = (lookahead.unwrap_or(usual.lookahead), nodes.unwrap_or(usual.nodes));
        if expect.is_some() && (depth == 0 || P::GAME != GameKind::Duel) {
            return Err(Error::setting("expect", "needs the duel, and a `lookahead` above 0"));
        }
        if [depth > 0, nodes > 0, temperature != 0.0].into_iter().filter(|&is_set| is_set).count()
            > 1
        {
            return Err(Error::Invalid(
                "takes only one of `lookahead`, `nodes` and `temperature`".into(),
            ));
        }
        if temperature != 0.0 {
            return Ok(Box::new(network.with_temperature(temperature)?));
        }

        let opponent = |name: &str| -> Result<Box<dyn Agent<P>>, Error> {
            if name == "self" {
                return Ok(Box::new(network.clone()));
            }
            let spec: AgentSpec = name.parse()?;
            if spec.is_outside() {
                return Err(Error::setting("expect", "cannot be an outside bot"));
            }
            self.build(&spec, template)
        };
        let expected = expect
            .iter()
            .flat_map(|names| names.split('+'))
            .map(opponent)
            .collect::<Result<_, _>>()?;
        template.planned(Planning { nodes, lookahead: depth }, &model, network, expected)
    }
}

impl AgentSpec {
    /// Whether it just plays its network's best move.
    pub(crate) fn is_network_alone(&self) -> bool {
        self.has_network() && self.planning() == Planning::default() && self.options.is_empty()
    }

    /// Whether its look-ahead plays against `opponent` itself, which flatters its score there.
    pub(crate) fn predicts(&self, opponent: &Self) -> bool {
        let options: ModelOptions = from_table(self.options.clone()).unwrap_or_default();
        let is_opponent =
            |name: &str| name.parse().is_ok_and(|it: Self| it.source == opponent.source);
        options.lookahead.unwrap_or(self.planning().lookahead) > 0
            && options.expect.as_deref().unwrap_or("heuristic").split('+').any(is_opponent)
    }

    fn planning(&self) -> Planning {
        match self.source {
            Source::BuiltIn(agent) => agent.planning.unwrap_or_default(),
            _ => Planning::default(),
        }
    }

    /// The model that it plays. A shipped network has one for each of its games.
    pub fn model(&self, game: GameKind) -> Result<Model, Error> {
        let file = match &self.source {
            Source::Model(path) => return Model::load(path),
            Source::BuiltIn(agent) if !agent.games.contains(&game) => {
                return Err(Error::Invalid(format!("`{}` does not play {game}", agent.name)));
            }
            Source::BuiltIn(agent) => agent.model().and_then(|name| shipped(name, game)),
            _ => None,
        };
        Model::from_bytes(file.ok_or_else(|| {
            Error::Invalid(format!(
                "agent `{}` has no network; name `grandmaster`, `master`, `champion`, a run folder or a model file",
                self.label()
            ))
        })?)
    }
}
