//! Turns names into agents.

mod files;
mod network;
mod playable;
mod spec;
mod training;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use snake_agents::{Agent, Limits, Noisy};
use snake_env::{AnyRules, Error, GameKind};
use snake_train::config::from_table;
use snake_train::{Device, Model, Options};
use toml::Table;

pub(crate) use files::checksum_of;
pub use playable::Playable;
pub use spec::AgentSpec;
use spec::Source;
pub use training::{Run, Trained};
pub(crate) use training::{initial_model, input_checksums};

/// Makes the agent that a name stands for.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Roster {
    /// Where models run.
    pub device: Device,
    /// What outside bots may use.
    pub limits: Limits,
    /// The most requests that a Battlesnake server has under way at once. It has one if this is 0.
    pub server_requests: usize,
    /// Each is a boxed agent for one game.
    pub(crate) callables: BTreeMap<String, Arc<dyn Any + Send + Sync>>,
}

impl Roster {
    /// The default one, with the limits that suit `game`.
    pub fn for_game(game: GameKind) -> Self {
        Self { limits: Limits::of_game(game), ..Self::default() }
    }

    /// Makes `callable:NAME` stand for `agent`.
    #[doc(hidden)]
    pub fn add_callable<P: Playable>(&mut self, name: &str, agent: Box<dyn Agent<P>>) {
        self.callables.insert(name.into(), Arc::new(agent));
    }

    fn callable<P: Playable>(&self, name: &str) -> Result<Box<dyn Agent<P>>, Error> {
        let agent = self.callables.get(name).and_then(|agent| agent.downcast_ref());
        agent.cloned().ok_or_else(|| {
            Error::Invalid(
                "it is a Python callable, which no file can hold; give it to Python's `train` \
                 again as you first did, as in train(resume=FOLDER, opponents=policy)"
                    .into(),
            )
        })
    }

    /// The agent that `name` stands for on the command line, for games like `template`.
    pub fn agent<P: Playable>(&self, name: &str, template: &P) -> Result<Box<dyn Agent<P>>, Error> {
        self.build(&name.parse()?, template)
    }

    /// The agent of `spec`, for games like `template`.
    pub fn build<P: Playable>(
        &self,
        spec: &AgentSpec,
        template: &P,
    ) -> Result<Box<dyn Agent<P>>, Error> {
        let build = || -> Result<Box<dyn Agent<P>>, Error> {
            let mut options = spec.options.clone();
            let CommonOptions { noise } = from_table(options.clone())?;
            options.remove("noise");
            let agent = match &spec.source {
                Source::BuiltIn(agent) if agent.model().is_none() => {
                    template.scripted(agent.name, Written(options))?
                }
                Source::BuiltIn(_) | Source::Model(_) => {
                    self.model_agent(spec, options, template)?
                }
                Source::Callable(name) => self.callable(name)?,
                _ => {
                    Written(options).refuse_any()?;
                    template.outside_bot(spec, self)?
                }
            };
            Ok(if noise == 0.0 { agent } else { Box::new(Noisy::new(agent, noise)?) })
        };
        build().map_err(|error| match error {
            Error::File { .. } | Error::Machine(_) => error,
            _ => Error::Invalid(format!("agent `{}`: {error}", spec.label())),
        })
    }
}

/// The options that every agent takes.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct CommonOptions {
    noise: f64,
}

struct Written(Table);

impl Options for Written {
    fn read<T: DeserializeOwned>(self) -> Result<T, Error> {
        from_table(self.0)
    }

    fn none_for<P>(self, agent: impl Agent<P> + 'static) -> Result<Box<dyn Agent<P>>, Error> {
        self.refuse_any().map(|()| Box::new(agent) as _)
    }
}

impl Written {
    fn refuse_any(self) -> Result<(), Error> {
        let refusal = |key| Error::setting(key, "is not an option; this agent takes only `noise`");
        self.0.keys().next().map(refusal).map_or(Ok(()), Err)
    }
}

impl AgentSpec {
    /// The rules that it was made for, if it is tied to one game.
    pub fn own_rules(&self) -> Result<Option<AnyRules>, Error> {
        Ok(match &self.source {
            Source::BuiltIn(agent) => match agent.games {
                &[game] => Some(AnyRules::standard(game)),
                _ => None,
            },
            Source::Model(path) => Some(Model::load(path)?.info().rules),
            Source::Header(_) => Some(AnyRules::standard(GameKind::Duel)),
            Source::Server(_) => Some(AnyRules::standard(GameKind::Battlesnake)),
            Source::Program(_) | Source::Callable(_) => None,
        })
    }
}
