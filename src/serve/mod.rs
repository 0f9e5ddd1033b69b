//! An agent as a Battlesnake server.

mod http;
mod mover;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use snake_agents::Agent;
use snake_env::{AnyRules, Battlesnake, BattlesnakeRules, Error, GameKind, Observation};

use crate::{AgentSpec, Roster};
use mover::Mover;

/// What the server tells of its snake. The names of heads and tails are the platform's.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[non_exhaustive]
pub struct Appearance {
    /// Your name on the platform
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// The snake's colour, such as '#ee5aa0'
    #[arg(long, alias = "colour", value_name = "#RRGGBB")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// The platform's name for its head
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// The platform's name for its tail
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tail: Option<String>,
}

/// An agent, and what it is to be served with.
#[non_exhaustive]
pub struct Serving {
    /// What chooses the moves.
    pub agent: Box<dyn Agent<Battlesnake>>,
    /// The rules that it was trained for. Without any, it knows all that our rules have.
    pub trained_for: Vec<BattlesnakeRules>,
    /// The only size of board that it can read, if it is tied to one.
    pub only_size: Option<usize>,
    /// What is left of each timeout for the network. At most half of a timeout is.
    pub latency: Duration,
    /// The answer to `GET /`.
    pub appearance: Appearance,
}

impl Serving {
    /// The default [`Serving::latency`].
    pub const LATENCY: Duration = Duration::from_millis(150);

    /// An agent that plays every mode on every board.
    pub fn new(agent: Box<dyn Agent<Battlesnake>>) -> Self {
        Self {
            agent,
            trained_for: Vec::new(),
            only_size: None,
            latency: Self::LATENCY,
            appearance: Appearance::default(),
        }
    }

    /// The agent of `spec`, with what its model knows.
    pub fn of(spec: &AgentSpec, roster: &Roster) -> Result<Self, Error> {
        if spec.is_outside() {
            return Err(Error::Invalid(format!(
                "`{}` is an outside bot; serve a model or a built-in agent",
                spec.label()
            )));
        }
        let model = spec.has_network().then(|| spec.model(GameKind::Battlesnake)).transpose()?;
        let own = model.as_ref().and_then(|model| model.info().rules.try_into().ok());
        let serving = Self::new(roster.build(spec, &Battlesnake::new(own.unwrap_or_default())?)?);
        Ok(model.iter().fold(serving, Self::knowing))
    }

    /// Notes what the agent's `model` was trained for.
    #[must_use]
    pub fn knowing(self, model: &snake_train::Model) -> Self {
        let info = model.info();
        let all = [&info.rules].into_iter().chain(&info.other_rules);
        let trained_for = all.filter_map(|&rules: &AnyRules| rules.try_into().ok()).collect();
        let only_size = (info.observation == Observation::Grid).then_some(info.rules.size().0);
        Self { trained_for, only_size, ..self }
    }

    /// Begins to listen. Port 0 takes any free one.
    pub fn bind(self, host: &str, port: u16) -> Result<Listening, Error> {
        let is_colour = |text: &str| {
            text.strip_prefix('#')
                .is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|it| it.is_ascii_hexdigit()))
        };
        if let Some(color) = self.appearance.color.as_ref().filter(|color| !is_colour(color)) {
            return Err(Error::setting(
                "color",
                format!("is {color:?}, but must be like '#ee5aa0'"),
            ));
        }
        let unusable = |cause| {
            Error::Invalid(format!(
                "cannot listen on {host}, port {port}: {cause}; name another host or port"
            ))
        };
        let listener = TcpListener::bind((host, port)).map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        Ok(Listening { listener, address, mover: Arc::new(Mover::new(self)) })
    }
}

/// A server that has its port.
pub struct Listening {
    listener: TcpListener,
    address: SocketAddr,
    mover: Arc<Mover>,
}

impl Listening {
    /// Where it is reached.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Answers requests until `should_stop` is true, and then finishes those under way.
    pub fn run(self, should_stop: impl Fn() -> bool) -> Result<(), Error> {
        http::run(self.listener, self.mover, should_stop)
            .map_err(|cause| Error::Machine(format!("cannot serve: {cause}")))
    }
}
