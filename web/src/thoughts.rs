//! What networks think of a position.

use std::collections::HashMap;

use serde_json::{Value, json};
use snake_env::{Error, GameKind, Observe, Rewards};
use snake_model::{Device, NeuralAgent};

use crate::players::Models;

/// The networks that have been asked about one game, by name.
pub struct Thinkers<P: Observe>(HashMap<String, NeuralAgent<P>>);

impl<P: Observe> Thinkers<P> {
    pub fn new() -> Self {
        Self(HashMap::new())
    }

    /// The numbers of the model `name` for the viewer of `position`, unless the game is over.
    pub fn think(&mut self, position: &P, name: &str, models: &Models) -> Result<Value, Error> {
        if position.ending().is_some() {
            return Ok(Value::Null);
        }
        let model = models.get(P::GAME, name)?;
        if !self.0.contains_key(name) {
            self.0.insert(name.into(), NeuralAgent::new(model, position, &Device::default())?);
        }
        let (network, info) = (&self.0[name], model.info());
        let value = f64::from(network.predict(&[position])[0].value());
        // Solo pays for food and Battlesnake for places, and nothing is known of a user's own reward.
        let Rewards { win, loss, .. } = info.rewards;
        let is_about_winning = P::GAME == GameKind::Duel
            && win > loss
            && info.own_reward.is_none()
            && !info.is_untrained();
        Ok(json!({
            "moves": network.move_values(position),
            "hasChances": network.scores().has_value(),
            "value": value,
            "winning": is_about_winning.then(|| ((value - loss) / (win - loss)).clamp(0.0, 1.0)),
        }))
    }
}
