//! Who can play. The names mean what they mean to the program.

use std::collections::HashMap;

use serde_json::{Value, json};
use snake_agents::{Agent, Greedy, Hamilton, Heuristic, Random, Search, Solver, Territory};
use snake_env::{AnyRules, Duel, Error, GameKind, Observe, Position, Solo};
use snake_model::{Device, Lookahead, Model, NeuralAgent, TreeSearch};

const PERSON: &str = "you";

/// Each has a file `models/GAME-NAME.safetensors`, and also plays as `NAME-search`. The first is a
/// visitor's first opponent.
const SHIPPED: &[(&str, OnTop, &str)] = &[
    ("grandmaster", OnTop::Tree(320), "a network that taught itself from the board"),
    ("master", OnTop::Tree(256), "a network that sees the board, counters and distances"),
    ("champion", OnTop::Lookahead(16), "a small network that reads planned routes"),
];

/// How a shipped network searches.
#[derive(Clone, Copy)]
enum OnTop {
    Tree(usize),
    Lookahead(usize),
}

pub type Bot<P> = Box<dyn Agent<P>>;
/// A scripted bot's name, maker and description.
type Scripted<P> = (&'static str, fn(&P) -> Result<Bot<P>, Error>, &'static str);

/// A game that has scripted bots.
pub trait Playable: Observe {
    const SCRIPTED: &[Scripted<Self>];
}

impl Playable for Duel {
    const SCRIPTED: &[Scripted<Self>] = &[
        ("search", |_| bot(Search::default()), "plans the race for food, and looks for traps"),
        ("territory", |_| bot(Territory::default()), "splits the board by who gets where first"),
        ("heuristic", |_| bot(Heuristic::default()), "the baseline, a contest entry in six parts"),
        ("greedy", |_| bot(Greedy), "goes straight for the nearest food"),
        ("random", |_| bot(Random), "makes a random safe move"),
    ];
}

impl Playable for Solo {
    const SCRIPTED: &[Scripted<Self>] = &[
        ("solver", |solo| bot(Solver::new(solo.rules())?), "takes the shortest safe route"),
        ("hamilton", |solo| bot(Hamilton::new(solo.rules())?), "follows a cycle of all cells"),
        ("heuristic", |_| bot(Heuristic::default()), "keeps its tail in reach"),
        ("greedy", |_| bot(Greedy), "the baseline, which goes straight for the food"),
        ("random", |_| bot(Random), "makes a random safe move"),
    ];
}

fn bot<P>(agent: impl Agent<P> + 'static) -> Result<Bot<P>, Error> {
    Ok(Box::new(agent))
}

/// The built-in players of a game, with the model that each needs.
pub fn listing<P: Playable>() -> Vec<Value> {
    fn entry(group: &str, name: &str, about: &str, model: Option<&str>) -> Value {
        json!({ "group": group, "name": name, "about": about, "model": model })
    }
    let mut all = vec![entry("People", PERSON, "steered by keys or by touch", None)];
    for &(name, _, about) in SHIPPED {
        let with_search = format!("{name}, looking ahead before each move");
        all.push(entry("Networks", name, about, Some(name)));
        all.push(entry("Networks", &format!("{name}-search"), &with_search, Some(name)));
    }
    all.extend(P::SCRIPTED.iter().map(|(name, _, about)| entry("Scripted", name, about, None)));
    all
}

/// The loaded models of each game, by name.
#[derive(Default)]
pub struct Models([HashMap<String, Model>; 2]);

impl Models {
    /// Keeps `model` if it can play here, and tells its game.
    pub fn add(&mut self, name: String, model: Model) -> Result<GameKind, Error> {
        model.info().check_own_parts((None, None))?;
        let game = model.info().rules.kind();
        self.0[game as usize].insert(name, model);
        Ok(game)
    }

    pub fn get(&self, game: GameKind, name: &str) -> Result<&Model, Error> {
        let model = self.0[game as usize].get(name);
        model.ok_or_else(|| Error::Invalid(format!("there is no player `{name}` for {game}")))
    }

    /// The rules that a visitor's own models were trained for, or else the standard ones.
    pub fn rules(&self, game: GameKind, players: &[String]) -> Result<AnyRules, Error> {
        let own = players.iter().filter(|name| SHIPPED.iter().all(|shipped| shipped.0 != *name));
        let mut trained = own.filter_map(|name| Some(self.get(game, name).ok()?.info().rules));
        let rules = trained.next().unwrap_or(AnyRules::standard(game));
        match trained.all(|other| other == rules) {
            true => Ok(rules),
            false => Err(Error::Invalid("the two models were trained for different rules".into())),
        }
    }

    /// The bot called `name`, or `None` for a person.
    pub fn player<P: Playable>(&self, name: &str, template: &P) -> Result<Option<Bot<P>>, Error> {
        (name != PERSON).then(|| self.bot(name, template)).transpose()
    }

    fn bot<P: Playable>(&self, name: &str, template: &P) -> Result<Bot<P>, Error> {
        if let Some((_, make, _)) = P::SCRIPTED.iter().find(|scripted| scripted.0 == name) {
            return make(template);
        }
        let searcher =
            SHIPPED.iter().find(|shipped| name.strip_suffix("-search") == Some(shipped.0));
        let model = self.get(P::KIND, searcher.map_or(name, |shipped| shipped.0))?;
        let network = NeuralAgent::new(model, template, &Device::default())?;
        match searcher.map(|shipped| shipped.1) {
            None => bot(network),
            Some(OnTop::Tree(nodes)) => bot(TreeSearch::new(model, network, nodes)?),
            Some(OnTop::Lookahead(depth)) => {
                let expected = match P::KIND {
                    GameKind::Duel => vec![bot(network.clone())?, self.bot("heuristic", template)?],
                    GameKind::Solo => Vec::new(),
                };
                bot(Lookahead::new(model, network, depth, expected)?)
            }
        }
    }
}
