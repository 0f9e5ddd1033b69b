//! A model as a player.

use snake_agents::{Agent, AgentStyle, Forfeit};
use snake_env::{Direction, Error, Moves, Observation, Observe, Observer, Rng};

use crate::network::{Inputs, Network, Values};
use crate::{Device, Model};

/// Plays the masked-in move that its network values most.
#[derive(Debug, Clone)]
pub struct NeuralAgent<P> {
    network: Network,
    game: std::marker::PhantomData<fn(P)>,
}

impl<P: Observe> NeuralAgent<P> {
    /// `model` for games like `template`. Only a `grid` model is tied to one size of board.
    pub fn new(model: &Model, template: &P, device: &Device) -> Result<Self, Error> {
        let info = model.info();
        if info.rules.kind() != P::KIND {
            let trained = info.rules.kind();
            return Err(Error::Invalid(format!(
                "the model plays {trained}, not {}; use it with the game `{trained}`",
                P::KIND
            )));
        }
        let trained = &model.blueprint.observer;
        if Observer::new(template, info.observation, info.window_radius)? != *trained {
            let ((rows, columns), size) = (template.size(), &trained.shape()[1..]);
            return Err(Error::Invalid(format!(
                "the model sees the whole of a {}×{} board, so it cannot play on {rows}×{columns}",
                size[0], size[1]
            )));
        }
        Ok(Self::of(Network::new(&model.blueprint, &model.weights, device)))
    }

    pub(crate) fn of(network: Network) -> Self {
        Self { network, game: std::marker::PhantomData }
    }

    /// The network's value of each action for the mover, or `None` for one outside the mask.
    pub fn move_values(&self, position: &P) -> Vec<Option<f32>> {
        let (values, mask) = (self.evaluate(&[position])[0], position.mask(position.mover()));
        Direction::ALL[..P::KIND.actions()]
            .iter()
            .map(|&action| mask.contains(action).then(|| values.of(action)))
            .collect()
    }

    /// The value of each action for observations of the model's kind, with minus infinity for
    /// those outside the mask.
    ///
    /// # Panics
    ///
    /// Unless each observation has a mask that holds some of the game's actions and no others.
    pub fn observed_values(&self, observations: &[f32], masks: &[Moves]) -> Vec<f32> {
        let observer = &self.network.blueprint().observer;
        assert_eq!(observations.len(), masks.len() * observer.len(), "each needs one mask");
        let values = self.network.evaluate(Inputs::select(observer, observations, masks));
        values.iter().flat_map(|values| &values.0[..P::KIND.actions()]).copied().collect()
    }

    pub(crate) fn evaluate(&self, positions: &[&P]) -> Vec<Values> {
        let observer = &self.network.blueprint().observer;
        let masks = positions.iter().map(|position| position.mask(position.mover()));
        if observer.observation() != Observation::Moves {
            let write = |index: usize, planes: &mut [f32]| {
                observer.write(positions[index], positions[index].mover(), planes)
            };
            return self.network.evaluate(Inputs::planes(observer, masks.collect(), write));
        }
        let mut tables = vec![0u8; positions.len() * observer.compact_len()];
        for (table, position) in tables.chunks_exact_mut(observer.compact_len()).zip(positions) {
            observer.write(*position, position.mover(), table);
        }
        self.network.values(tables.chunks_exact(observer.compact_len()).zip(masks))
    }
}

impl<P: Observe> Agent<P> for NeuralAgent<P> {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let positions: Vec<&P> = turns.iter().map(|turn| turn.0).collect();
        let values = self.evaluate(&positions);
        positions
            .iter()
            .zip(values)
            .map(|(position, values)| Ok(values.best(position.mask(position.mover()))))
            .collect()
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}
