//! Who can play. The names mean what they mean to the program.

use std::collections::HashMap;

use serde_json::{Value, json};
use snake_agents::Agent;
use snake_env::{AnyRules, Error, GameKind};
use snake_model::{BuiltIn, Device, HasAgents, Model, NeuralAgent};

use crate::wording::shortened;

const PERSON: &str = "you";

pub type Bot<P> = Box<dyn Agent<P>>;

/// The built-in players of a game, with the file `models/GAME-MODEL.safetensors` that each needs.
pub fn listing(game: GameKind) -> Vec<Value> {
    let entry = |agent: &BuiltIn| {
        let group = if agent.model().is_some() { "Networks" } else { "Scripted" };
        json!({ "kind": game, "group": group, "name": agent.name, "about": agent.description, "model": agent.model() })
    };
    let person = json!({ "kind": game, "group": "People", "name": PERSON, "about": "steered by keys or by touch", "model": null });
    let bots = BuiltIn::ALL.iter().filter(|agent| agent.games.contains(&game));
    [person].into_iter().chain(bots.map(entry)).collect()
}

/// The loaded models of each game, by name.
#[derive(Default)]
pub struct Models([HashMap<String, Model>; 3]);

impl Models {
    /// Keeps `model` if it can play here, and tells what it is.
    pub fn add(&mut self, name: String, model: Model) -> Result<Value, Error> {
        let info = model.info();
        info.check_own_parts((None, None))?;
        let kind = info.rules.kind();
        let facts = json!({
            "kind": kind,
            "algorithm": info.algorithm.as_deref().map(shortened),
            "observation": info.observation,
            "steps": info.steps,
        });
        self.0[kind as usize].insert(name, model);
        Ok(facts)
    }

    pub fn get(&self, game: GameKind, name: &str) -> Result<&Model, Error> {
        let model = self.0[game as usize].get(name);
        model.ok_or_else(|| Error::Invalid(format!("there is no player `{name}` for {game}")))
    }

    /// The rules that a visitor's own models were trained for, or else the `usual` ones. In
    /// Battlesnake the visitor chooses the mode and the number of snakes.
    pub fn rules(&self, usual: AnyRules, players: &[String]) -> Result<AnyRules, Error> {
        let as_chosen = |rules| match (rules, usual) {
            (AnyRules::Battlesnake(rules), AnyRules::Battlesnake(chosen)) => {
                rules.with_mode(chosen.mode).with_snakes(players.len()).into()
            }
            _ => rules,
        };
        let own = players.iter().filter(|name| BuiltIn::named(name).is_none());
        let models = own.filter_map(|name| self.get(usual.kind(), name).ok());
        let mut trained = models.map(|model| as_chosen(model.info().rules));
        let rules = trained.next().unwrap_or(as_chosen(usual));
        match trained.all(|other| other == rules) {
            true => Ok(rules),
            false => Err(Error::Invalid("the models were trained for different rules".into())),
        }
    }

    /// The bot called `name`, or `None` for a person.
    pub fn player<P: HasAgents>(&self, name: &str, template: &P) -> Result<Option<Bot<P>>, Error> {
        (name != PERSON).then(|| self.bot(name, template)).transpose()
    }

    fn bot<P: HasAgents>(&self, name: &str, template: &P) -> Result<Bot<P>, Error> {
        let (model, planning) = match BuiltIn::named(name) {
            Some(BuiltIn { planning: None, name, .. }) => return template.scripted(name, ()),
            Some(agent) => (agent.model().unwrap_or(name), agent.planning),
            None => (name, None),
        };
        let model = self.get(P::GAME, model)?;
        let network = NeuralAgent::new(model, template, &Device::default())?;
        template.planned(planning.unwrap_or_default(), model, network, Vec::new())
    }
}
