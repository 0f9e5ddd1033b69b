//! A user's own encoder and network, and making a player of them or of the built-in ones.

use std::sync::Arc;

use snake_env::{Encoder, Error, GameState, Observation, Observe, Observer};

use crate::network::{self, Built, Layers, Network};
use crate::{Device, Model, ModelInfo, NeuralAgent, Policy};

type Build = dyn Fn(&mut Layers) -> Result<Built, Error> + Send + Sync;

/// The parts that a user brings in place of the built-in ones. The default has none.
#[derive(Clone, Default)]
pub struct OwnParts<P: GameState> {
    encoder: Option<Arc<dyn Encoder<P>>>,
    network: Option<(String, Arc<Build>)>,
}

impl<P: Observe> OwnParts<P> {
    /// Replaces the observation.
    pub fn set_encoder(&mut self, encoder: impl Encoder<P> + 'static) {
        self.encoder = Some(Arc::new(encoder));
    }

    /// Replaces the network by what `build` makes. Models record it as `name`.
    pub fn set_network<N: Network>(
        &mut self,
        name: &str,
        build: impl Fn(&mut Layers) -> N + Send + Sync + 'static,
    ) {
        let build = move |layers: &mut _| network::build(layers, &build, |path| path);
        self.network = Some((name.into(), Arc::new(build)));
    }

    /// The names of the encoder and the network, as a model records them.
    pub fn names(&self) -> (Option<String>, Option<String>) {
        let encoder = self.encoder.as_ref().map(|encoder| encoder.name());
        (encoder, self.network.as_ref().map(|(name, _)| name.clone()))
    }

    /// A player of the network that `info` describes, with first weights from `seed`.
    pub fn untrained(
        &self,
        info: &ModelInfo,
        template: &P,
        device: &Device,
        seed: u64,
    ) -> Result<NeuralAgent<P>, Error> {
        let observer = Observer::new(template, info.observation, info.window_radius)?;
        let is_grid = self.encoder.is_none() && info.observation == Observation::Grid;
        let encoder = self.encoder.clone().unwrap_or_else(|| Arc::new(observer));
        let policy = match &self.network {
            Some((_, build)) => Policy::new(encoder.clone(), &**build, info.scores, device, seed),
            None => {
                Policy::untrained(encoder.clone(), &info.architecture, info.scores, device, seed)
            }
        };
        let agent = NeuralAgent::of(encoder, is_grid, policy?);
        if let Some((name, _)) = &self.network {
            let named = |fault| Error::Invalid(format!("the network `{name}` {fault}"));
            agent.check_outputs(template).map_err(named)?;
        }
        Ok(agent)
    }

    /// A player of `model`, which must have been trained with these parts.
    pub fn agent(
        &self,
        model: &Model,
        template: &P,
        device: &Device,
    ) -> Result<NeuralAgent<P>, Error> {
        let (info, game) = (model.info(), model.info().rules.kind());
        if game != P::GAME {
            return Err(Error::Invalid(format!(
                "the model plays {game}, not {}; use it with the game `{game}`",
                P::GAME
            )));
        }
        info.check_own_parts(self.names())?;
        let (trained, board) = (info.rules.size(), template.any_rules().size());
        if self.encoder.is_none() && info.observation == Observation::Grid && trained != board {
            return Err(Error::Invalid(format!(
                "the model sees the whole of a {}×{} board, so it cannot play on {}×{}",
                trained.0, trained.1, board.0, board.1
            )));
        }
        let agent = self.untrained(info, template, device, 0)?;
        Ok(agent.with_policy(model.load_into(agent.policy())?))
    }
}
