//! Whatever Python can seat at a game, and the rules that follow from that.

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use snake_arena::agents::Agent;
use snake_arena::env::{AnyRules, EnvSettings, Error, GameKind};
use snake_arena::train::config::rules_table;
use snake_arena::train::{Model, NeuralAgent};
use snake_arena::{AgentSpec, Roster};

use crate::arguments::wrong_type;
use crate::caller::{Callback, Caller};
use crate::error::Result;
use crate::games::Shown;
use crate::model::Network;
use crate::policy::{OnPositions, Policy};
use crate::settings;
use crate::warnings::warn;

pub enum Player {
    Named(AgentSpec),
    Model(Box<Model>),
    Callable { callback: Callback, sees_positions: bool },
}

impl Player {
    /// The argument `key`. A callable is left with `caller`.
    pub fn new(key: &str, value: &Bound<'_, PyAny>, caller: &mut Caller) -> Result<Self> {
        let (callable, sees_positions) = match value.cast::<OnPositions>() {
            Ok(wrapper) => (wrapper.get().0.bind(value.py()), true),
            Err(_) if value.is_callable() => (value, false),
            Err(_) => return Self::native(key, value, "an agent's name or a callable"),
        };
        Ok(Self::Callable { callback: caller.register(callable), sees_positions })
    }

    /// A model or a named agent. `wanted` says what else the argument could have been.
    pub fn native(key: &str, value: &Bound<'_, PyAny>, wanted: &str) -> Result<Self> {
        Ok(match value.cast::<Network>() {
            Ok(network) => Self::Model(Box::new(network.get().model.clone())),
            Err(_) => Self::Named(settings::agent(key, value, wanted)?),
        })
    }

    /// One opponent, or a dictionary of opponents and their weights.
    pub fn mix(opponent: &Bound<'_, PyAny>, caller: &mut Caller) -> Result<Vec<(Self, f64)>> {
        let Ok(mix) = opponent.cast::<PyMapping>() else {
            return Ok(vec![(Self::new("opponent", opponent, caller)?, 1.0)]);
        };
        let member = |item: Bound<'_, PyAny>| {
            let weight = item.get_item(1)?;
            let weight = weight.extract().map_err(|_| wrong_type("weight", &weight, "a number"))?;
            Ok((Self::new("opponent", &item.get_item(0)?, caller)?, weight))
        };
        mix.items()?.into_iter().map(member).collect()
    }

    fn spec(&self) -> Option<&AgentSpec> {
        if let Self::Named(spec) = self { Some(spec) } else { None }
    }

    pub fn label(&self) -> Option<&str> {
        self.spec().map(AgentSpec::label)
    }

    pub fn is_outside(&self) -> bool {
        self.spec().is_some_and(AgentSpec::is_outside)
    }

    /// Whether it plays a model that has trained against `opponent`, if that is known.
    pub fn has_trained_against(
        &self,
        opponent: &AgentSpec,
        game: GameKind,
    ) -> Result<Option<bool>> {
        Ok(match self {
            Self::Named(spec) => spec.has_trained_against(opponent, game)?,
            Self::Model(model) => opponent.has_trained(model),
            Self::Callable { .. } => None,
        })
    }

    /// The rules that it was made for.
    pub fn own_rules(&self) -> Result<Option<AnyRules>> {
        Ok(match self {
            Self::Named(spec) => spec.own_rules()?,
            Self::Model(model) => Some(model.info().rules),
            Self::Callable { .. } => None,
        })
    }

    /// Its agent for games like `template`. A callable sees the observation of `settings`.
    pub fn build<P: Shown>(
        &self,
        template: &P,
        settings: &EnvSettings,
    ) -> Result<Box<dyn Agent<P>>, Error> {
        let roster = Roster::for_game(P::GAME);
        Ok(match self {
            Self::Named(spec) => roster.build(spec, template)?,
            Self::Model(model) => Box::new(NeuralAgent::new(model, template, &roster.device)?),
            Self::Callable { callback, sees_positions } => Box::new(Policy {
                callback: callback.clone(),
                observer: (!sees_positions).then(|| settings.observer(template)).transpose()?,
            }),
        })
    }
}

/// The game and rules that the user named; or else those that a player was made for; or else the duel.
pub fn choose_rules(
    game: Option<&str>,
    players: &[Player],
    keywords: &Bound<'_, PyDict>,
) -> Result<(AnyRules, EnvSettings)> {
    let mut claims = Vec::new();
    for player in players.iter().filter(|_| game.is_none()) {
        claims.extend(player.own_rules()?.map(|rules| (player, rules)));
    }
    let claimed = claims.first().map_or(GameKind::Duel, |(_, rules)| rules.kind());
    let named = game.map_or(Ok(AnyRules::standard(claimed)), AnyRules::named)?;
    let kind = named.kind();
    let (rules, settings) = settings::read_over(rules_table(named), kind, false, keywords)?;
    let has_rules = keywords.get_item("rules")?.is_some_and(|rules| !rules.is_none());
    // A model or a header has firm rules. A built-in agent only chooses between the games.
    let is_firm = |spec: &AgentSpec| {
        spec.is_outside() && kind != GameKind::Battlesnake || spec.model(kind).is_ok()
    };
    // An agent of the other game is refused when it is built.
    claims.retain(|(player, own)| own.kind() == kind && player.spec().is_none_or(is_firm));
    let Some(&(_, first)) = claims.first().filter(|_| !has_rules) else {
        return Ok((rules, settings));
    };
    if claims.iter().any(|&(_, other)| other != first) {
        let problem = "must be given, or `game`: the players were made for different rules";
        return Err(Error::setting("rules", problem).into());
    }
    if !is_standard(first) {
        let own = serde_json::json!(first);
        let message =
            format!("the rules come from the model: {own}; `game` or `rules` chooses others");
        warn::<PyUserWarning>(keywords.py(), &message)?;
    }
    Ok((first, settings))
}

fn is_standard(mut rules: AnyRules) -> bool {
    // A run writes the usual limit out.
    if let AnyRules::Solo(solo) = &mut rules {
        let limit = solo.moves_to_starve();
        solo.starvation_limit = None;
        if solo.moves_to_starve() != limit {
            return false;
        }
    }
    rules == AnyRules::standard(rules.kind())
}
