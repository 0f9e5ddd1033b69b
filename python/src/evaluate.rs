//! A match in which either side may be a Python callable.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::agents::{Agent, AgentStyle, Forfeit};
use snake_arena::env::{
    AnyRules, Direction, EnvSettings, Error, GameKind, Observer, Rng, with_game,
};
use snake_arena::eval::{MAX_GAMES, Match, Summary};
use snake_arena::train::{Model, NeuralAgent};
use snake_arena::{AgentSpec, Playable, Roster, VERSION};

use crate::arguments::{self, whole};
use crate::error::Result;
use crate::model::Network;
use crate::policy::{Policy, Question};
use crate::settings;
use crate::threads::{Workers, thread_count};

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

/// Plays a match, and returns the JSON of `eval --json`. A label is null unless the agent is named.
#[pyfunction]
pub fn evaluate(
    agent: &Bound<'_, PyAny>,
    opponent: &Bound<'_, PyAny>,
    game: Option<&str>,
    games: &Bound<'_, PyAny>,
    seed: &Bound<'_, PyAny>,
    threads: &Bound<'_, PyAny>,
    keywords: &Bound<'_, PyDict>,
) -> Result<String> {
    let mut players = vec![Player::new("agent", agent)?];
    players.extend((!opponent.is_none()).then(|| Player::new("opponent", opponent)).transpose()?);
    let (rules, settings) = choose_rules(game, &players, keywords)?;
    if rules.kind() == GameKind::Duel && players.len() == 1 {
        players.push(Player::Named("heuristic".parse()?));
    }
    let (games, seed) = (whole("games", games, 1..=MAX_GAMES)?, arguments::seed(seed)?);
    let contest = Contest { players, settings, games, seed, stop: Arc::default() };

    let mut workers = Workers::new(thread_count(threads)?)?;
    let summary = agent.py().detach(|| contest.run(rules, &mut workers))?;
    let label = |side: usize| contest.players.get(side).and_then(Player::label);
    let mut json = serde_json::to_value(summary).expect("a summary is plain data");
    (json["agent"], json["opponent"]) = (label(0).into(), label(1).into());
    (json["seed"], json["rules"]) = (seed.into(), serde_json::json!(rules));
    json["version"] = VERSION.into();
    Ok(json.to_string())
}

/// The game and rules that the user named; or else those that a player was made for; or else the duel.
fn choose_rules(
    game: Option<&str>,
    players: &[Player],
    keywords: &Bound<'_, PyDict>,
) -> Result<(AnyRules, EnvSettings)> {
    let own = match game {
        Some(game) => Some(AnyRules::standard(game.parse()?)),
        None => players.iter().find_map(|player| player.own_rules().transpose()).transpose()?,
    };
    let own = own.unwrap_or(AnyRules::standard(GameKind::Duel));
    let (rules, settings) = settings::read(own.kind(), false, keywords)?;
    let has_rules = keywords.get_item("rules")?.is_some_and(|rules| !rules.is_none());
    Ok((if has_rules { rules } else { own }, settings))
}

enum Player {
    Named(AgentSpec),
    Model(Box<Model>),
    Callable(Arc<Py<PyAny>>),
}

impl Player {
    fn new(key: &str, value: &Bound<'_, PyAny>) -> Result<Self> {
        Ok(match value.cast::<Network>() {
            Ok(network) => Self::Model(Box::new(network.get().model.clone())),
            Err(_) if value.is_callable() => Self::Callable(Arc::new(value.clone().unbind())),
            Err(_) => Self::Named(settings::agent(key, value, "an agent's name or a callable")?),
        })
    }

    fn label(&self) -> Option<&str> {
        if let Self::Named(spec) = self { Some(spec.label()) } else { None }
    }

    fn own_rules(&self) -> Result<Option<AnyRules>, Error> {
        match self {
            Self::Named(spec) => spec.own_rules(),
            Self::Model(model) => Ok(Some(model.info().rules)),
            Self::Callable(_) => Ok(None),
        }
    }
}

struct Contest {
    players: Vec<Player>,
    settings: EnvSettings,
    games: u64,
    seed: u64,
    stop: Arc<AtomicBool>,
}

impl Contest {
    /// Plays on `workers`, while this thread runs the callables and looks out for signals.
    fn run(&self, rules: AnyRules, workers: &mut Workers) -> Result<Summary> {
        let (sender, questions) = channel();
        let mut summary = None;
        workers.pool()?.in_place_scope(|scope| {
            scope.spawn(|_| summary = Some(self.play_by(rules, sender)));
            let served = serve(questions);
            self.stop.store(true, Ordering::Relaxed);
            served
        })?;
        summary.expect("the scope waits for the match")
    }

    fn play_by(&self, rules: AnyRules, questions: Sender<Question>) -> Result<Summary> {
        with_game!(rules, |template| self.play(&template, &questions))
    }

    fn play<P: Playable>(&self, template: &P, questions: &Sender<Question>) -> Result<Summary> {
        let agents = self.players.iter().map(|player| self.seat(player, template, questions));
        let agents = agents.collect::<Result<Vec<_>>>()?;
        let mut series = Match::new(template, &agents[0]).games(self.games).seed(self.seed);
        if let Some(opponent) = agents.get(1) {
            series = series.against(opponent);
        }
        Ok(series.play(|_, _| match self.stop.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        })?)
    }

    fn seat<P: Playable>(
        &self,
        player: &Player,
        template: &P,
        questions: &Sender<Question>,
    ) -> Result<Stoppable<P>> {
        let (roster, settings) = (Roster::default(), &self.settings);
        let agent: Box<dyn Agent<P>> = match player {
            Player::Named(spec) => roster.build(spec, template)?,
            Player::Model(model) => Box::new(NeuralAgent::new(model, template, &roster.device)?),
            Player::Callable(callable) => Box::new(Policy {
                callable: Arc::clone(callable),
                observer: Observer::new(template, settings.observation, settings.window_radius)?,
                questions: questions.clone(),
            }),
        };
        Ok(Stoppable { agent, stop: Arc::clone(&self.stop) })
    }
}

/// Answers questions until the match hangs up, a callable raises or a signal's handler does.
fn serve(questions: Receiver<Question>) -> Result<()> {
    loop {
        let question = match questions.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            received => received.ok(),
        };
        Python::attach(|py| {
            py.check_signals()?;
            question.map_or(Ok(()), |question| question.answer(py))
        })?;
    }
}

/// An agent that gives up once the match is called off, so that games in progress end at once.
#[derive(Clone)]
struct Stoppable<P> {
    agent: Box<dyn Agent<P>>,
    stop: Arc<AtomicBool>,
}

type Choice = Result<Direction, Forfeit>;

impl<P> Stoppable<P> {
    fn check(&self) -> Result<(), Forfeit> {
        if self.stop.load(Ordering::Relaxed) { Err(Forfeit::new("called off")) } else { Ok(()) }
    }
}

impl<P: Playable> Agent<P> for Stoppable<P> {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Choice {
        self.check()?;
        self.agent.choose(position, rng)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Choice> {
        match self.check() {
            Ok(()) => self.agent.choose_many(turns),
            Err(forfeit) => vec![Err(forfeit); turns.len()],
        }
    }

    fn style(&self) -> AgentStyle {
        self.agent.style()
    }
}
