//! Agents that play a model: alone, or with look-ahead or tree search on top.

use serde::Deserialize;
use snake_agents::Agent;
use snake_env::{Error, GameKind};
use snake_train::config::from_table;
use snake_train::{Lookahead, Model, NeuralAgent, TreeSearch};
use toml::Table;

use super::spec::Source;
use super::{AgentSpec, BuiltIn, Playable, Roster};

/// The look-ahead that takes `champion-search` about a millisecond a move.
const CHAMPION_LOOKAHEAD: usize = 16;
/// The budget that takes `master-search` about a millisecond a move.
const MASTER_NODES: usize = 256;
/// The budget that keeps `grandmaster-search` under two milliseconds a move.
const GRANDMASTER_NODES: usize = 320;

impl BuiltIn {
    /// The files of its duel's and its solo model, if it is a shipped network.
    pub(super) fn model_files(self) -> Option<[&'static [u8]; 2]> {
        macro_rules! files {
            ($name:literal) => {
                Some([
                    include_bytes!(concat!("../../models/duel-", $name, ".safetensors")),
                    include_bytes!(concat!("../../models/solo-", $name, ".safetensors")),
                ])
            };
        }
        match self {
            Self::Champion | Self::ChampionSearch => files!("champion"),
            Self::Master | Self::MasterSearch => files!("master"),
            Self::Grandmaster | Self::GrandmasterSearch => files!("grandmaster"),
            _ => None,
        }
    }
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
        NeuralAgent::new(&spec.model(P::KIND)?, template, &self.device)
    }

    pub(super) fn model_agent<P: Playable>(
        &self,
        spec: &AgentSpec,
        options: Table,
        template: &P,
    ) -> Result<Box<dyn Agent<P>>, Error> {
        let ModelOptions { lookahead, expect, temperature, nodes } = from_table(options)?;
        let model = spec.model(P::KIND)?;
        let network = NeuralAgent::new(&model, template, &self.device)?;
        let (usual_depth, usual_nodes) = match spec.source {
            Source::BuiltIn(BuiltIn::ChampionSearch) => (CHAMPION_LOOKAHEAD, 0),
            Source::BuiltIn(BuiltIn::MasterSearch) => (0, MASTER_NODES),
            Source::BuiltIn(BuiltIn::GrandmasterSearch) => (0, GRANDMASTER_NODES),
            _ => (0, 0),
        };
        let (depth, nodes) = (lookahead.unwrap_or(usual_depth), nodes.unwrap_or(usual_nodes));
        if expect.is_some() && (depth == 0 || P::KIND == GameKind::Solo) {
            return Err(Error::setting("expect", "needs the duel, and a `lookahead` above 0"));
        }
        if [depth > 0, nodes > 0, temperature != 0.0].into_iter().filter(|&is_set| is_set).count()
            > 1
        {
            return Err(Error::Invalid(
                "takes only one of `lookahead`, `nodes` and `temperature`".into(),
            ));
        }
        if nodes > 0 {
            return Ok(Box::new(TreeSearch::new(&model, network, nodes)?));
        }
        if depth == 0 {
            return Ok(Box::new(network.with_temperature(temperature)?));
        }

        let opponent = |name: &str| -> Result<Box<dyn Agent<P>>, Error> {
            if name == "self" {
                return Ok(Box::new(network.clone()));
            }
            match name.parse::<AgentSpec>()? {
                spec if spec.is_outside() => {
                    Err(Error::setting("expect", "cannot be an outside bot"))
                }
                spec => self.build(&spec, template),
            }
        };
        let expected = match P::KIND {
            GameKind::Duel => expect
                .as_deref()
                .unwrap_or("self+heuristic")
                .split('+')
                .map(opponent)
                .collect::<Result<_, _>>()?,
            GameKind::Solo => Vec::new(),
        };
        Ok(Box::new(Lookahead::new(&model, network, depth, expected)?))
    }
}

impl AgentSpec {
    /// Whether it just plays its network's best move.
    pub(crate) fn is_network_alone(&self) -> bool {
        let is_network = matches!(
            self.source,
            Source::Model(_)
                | Source::BuiltIn(BuiltIn::Champion | BuiltIn::Master | BuiltIn::Grandmaster)
        );
        is_network && self.options.is_empty()
    }

    /// The model that it plays. A shipped network has one for each game.
    pub fn model(&self, game: GameKind) -> Result<Model, Error> {
        let files = match &self.source {
            Source::Model(path) => return Model::load(path),
            Source::BuiltIn(agent) => agent.model_files(),
            _ => None,
        };
        let Some([duel, solo]) = files else {
            return Err(Error::Invalid(format!(
                "agent `{}` has no network; name `grandmaster`, `master`, `champion`, a run folder or a model file",
                self.label()
            )));
        };
        Model::from_bytes(match game {
            GameKind::Duel => duel,
            GameKind::Solo => solo,
        })
    }
}
