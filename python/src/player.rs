//! Whatever Python can seat at a game, and the rules that follow from that.

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use snake_arena::agents::Agent;
use snake_arena::env::{AnyRules, EnvSettings, Error, GameKind};
use snake_arena::train::{Model, NeuralAgent};
use snake_arena::{AgentSpec, Playable, Roster};

use crate::arguments::wrong_type;
use crate::caller::{Callback, Caller};
use crate::error::Result;
use crate::model::Network;
use crate::policy::{OnPositions, Policy};
use crate::settings;
use crate::warnings::warn;

pub enum Player {
    Named(AgentSpec),
    Model(Box<Model>),
    Callable(Callback),
    OnPositions(Callback),
}

/// The rules that a player was made for.
pub struct Claim {
    pub rules: AnyRules,
    /// Whether it is a model or a header. A built-in agent only chooses between the games.
    is_firm: bool,
}

impl Player {
    /// The argument `key`. A callable is left with `caller`.
    pub fn new(key: &str, value: &Bound<'_, PyAny>, caller: &mut Caller) -> Result<Self> {
        if let Ok(callable) = value.cast::<OnPositions>() {
            return Ok(Self::OnPositions(caller.register(callable.get().0.bind(value.py()))));
        }
        match value.is_callable() {
            true => Ok(Self::Callable(caller.register(value))),
            false => Self::native(key, value, "an agent's name or a callable"),
        }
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

    pub fn spec(&self) -> Option<&AgentSpec> {
        if let Self::Named(spec) = self { Some(spec) } else { None }
    }

    pub fn label(&self) -> Option<&str> {
        self.spec().map(AgentSpec::label)
    }

    pub fn is_outside(&self) -> bool {
        self.spec().is_some_and(AgentSpec::is_outside)
    }

    pub fn claim(&self) -> Result<Option<Claim>> {
        Ok(match self {
            Self::Named(spec) => spec.own_rules()?.map(|rules| Claim {
                rules,
                is_firm: spec.is_outside() || spec.model(rules.kind()).is_ok(),
            }),
            Self::Model(model) => Some(Claim { rules: model.info().rules, is_firm: true }),
            Self::Callable(_) | Self::OnPositions(_) => None,
        })
    }

    /// Its agent for games like `template`. A callable sees the observation of `settings`.
    pub fn build<P: Playable>(
        &self,
        template: &P,
        settings: &EnvSettings,
    ) -> Result<Box<dyn Agent<P>>, Error> {
        let roster = Roster::default();
        Ok(match self {
            Self::Named(spec) => roster.build(spec, template)?,
            Self::Model(model) => Box::new(NeuralAgent::new(model, template, &roster.device)?),
            Self::Callable(callback) => Box::new(Policy {
                callback: callback.clone(),
                observer: Some(settings.observer(template)?),
            }),
            Self::OnPositions(callback) => {
                Box::new(Policy { callback: callback.clone(), observer: None })
            }
        })
    }
}

/// The game and rules that the user named; or else those that a player was made for; or else the duel.
pub fn choose_rules(
    game: Option<&str>,
    players: &[Player],
    keywords: &Bound<'_, PyDict>,
) -> Result<(AnyRules, EnvSettings)> {
    let claims: Vec<Claim> = match game {
        Some(_) => Vec::new(),
        None => players.iter().filter_map(|one| one.claim().transpose()).collect::<Result<_>>()?,
    };
    let claimed = claims.first().map_or(GameKind::Duel, |claim| claim.rules.kind());
    let kind = game.map_or(Ok(claimed), str::parse)?;
    let (rules, settings) = settings::read(kind, false, keywords)?;
    let has_rules = keywords.get_item("rules")?.is_some_and(|rules| !rules.is_none());
    // An agent of the other game is refused when it is built.
    let mut claims = claims.iter().filter(|claim| claim.is_firm && claim.rules.kind() == kind);
    let Some(first) = claims.next().filter(|_| !has_rules) else { return Ok((rules, settings)) };
    if claims.any(|other| other.rules != first.rules) {
        let problem = "must be given, or `game`: the players were made for different rules";
        return Err(Error::setting("rules", problem).into());
    }
    if !is_standard(first.rules) {
        let own = serde_json::json!(first.rules);
        let message =
            format!("the rules come from the model: {own}; `game` or `rules` chooses others");
        warn::<PyUserWarning>(keywords.py(), &message)?;
    }
    Ok((first.rules, settings))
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
