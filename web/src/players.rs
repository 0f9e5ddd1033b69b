//! Who can play. The names mean what they mean to the program.

use std::collections::HashMap;

use serde_json::{Value, json};
use snake_agents::Agent;
use snake_env::{AnyRules, Error, GameKind, TurnBased};
use snake_model::{BuiltIn, Device, HasAgents, Model, NeuralAgent};

const PERSON: &str = "you";

pub type Bot<P> = Box<dyn Agent<P>>;

/// The built-in players of a game, with the file `models/GAME-MODEL.safetensors` that each needs.
/// The first bot is a visitor's first opponent.
pub fn listing(game: GameKind) -> Vec<Value> {
    let entry = |agent: &BuiltIn| {
        let group = if agent.model().is_some() { "Networks" } else { "Scripted" };
        json!({ "group": group, "name": agent.name, "about": agent.description, "model": agent.model() })
    };
    let person = json!({ "group": "People", "name": PERSON, "about": "steered by keys or by touch", "model": null });
    let bots = BuiltIn::ALL.iter().filter(|agent| agent.games.contains(&game));
    [person].into_iter().chain(bots.map(entry)).collect()
}

/// The loaded models of each game, by name.
#[derive(Default)]
pub struct Models([HashMap<String, Model>; 2]);

impl Models {
    /// Keeps `model` if it can play here, and tells its game.
    pub fn add(&mut self, name: String, model: Model) -> Result<GameKind, Error> {
        model.info().check_own_parts((None, None))?;
        let game = model.info().rules.kind();
        let unplayed =
            || Error::Invalid(format!("the model plays {game}, which this page does not have"));
        self.0.get_mut(game as usize).ok_or_else(unplayed)?.insert(name, model);
        Ok(game)
    }

    pub fn get(&self, game: GameKind, name: &str) -> Result<&Model, Error> {
        let model = self.0.get(game as usize).and_then(|models| models.get(name));
        model.ok_or_else(|| Error::Invalid(format!("there is no player `{name}` for {game}")))
    }

    /// The rules that a visitor's own models were trained for, or else the standard ones.
    pub fn rules(&self, game: GameKind, players: &[String]) -> Result<AnyRules, Error> {
        let own = players.iter().filter(|name| BuiltIn::named(name).is_none());
        let mut trained = own.filter_map(|name| Some(self.get(game, name).ok()?.info().rules));
        let rules = trained.next().unwrap_or(AnyRules::standard(game));
        match trained.all(|other| other == rules) {
            true => Ok(rules),
            false => Err(Error::Invalid("the two models were trained for different rules".into())),
        }
    }

    /// The bot called `name`, or `None` for a person.
    pub fn player<P: HasAgents + TurnBased>(
        &self,
        name: &str,
        template: &P,
    ) -> Result<Option<Bot<P>>, Error> {
        (name != PERSON).then(|| self.bot(name, template)).transpose()
    }

    fn bot<P: HasAgents + TurnBased>(&self, name: &str, template: &P) -> Result<Bot<P>, Error> {
        let (model, planning) = match BuiltIn::named(name) {
            Some(BuiltIn { planning: None, name, .. }) => return template.scripted(name, ()),
            Some(agent) => (agent.model().unwrap_or(name), agent.planning),
            None => (name, None),
        };
        let model = self.get(P::KIND, model)?;
        let network = NeuralAgent::new(model, template, &Device::default())?;
        template.planned(planning.unwrap_or_default(), model, network, Vec::new())
    }
}
