//! A match in which either side may be a Python callable.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::agents::Agent;
use snake_arena::env::{AnyRules, EnvSettings, Error, GameKind, Observer, with_game};
use snake_arena::eval::{MAX_GAMES, Match, Summary};
use snake_arena::train::{Model, NeuralAgent};
use snake_arena::{AgentSpec, Playable, Roster, VERSION};

use crate::arguments::{self, whole};
use crate::error::Result;
use crate::model::Network;
use crate::policy::{Policy, Question};
use crate::settings;
use crate::threads::{Workers, thread_count};
use crate::warnings::{ForfeitWarning, warn};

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
    let contest = Contest { players, settings, games, seed, stop: AtomicBool::default() };

    let mut workers = Workers::new(thread_count(threads)?)?;
    let summary = agent.py().detach(|| contest.run(rules, &mut workers))?;
    if let Some(note) = summary.forfeit_note() {
        warn::<ForfeitWarning>(agent.py(), &note)?;
    }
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
        let problem = "must be given, or `game`: the two sides were made for different rules";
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

/// The rules that a player was made for.
struct Claim {
    rules: AnyRules,
    /// Whether it is a model or a header. A built-in agent only chooses between the games.
    is_firm: bool,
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

    fn claim(&self) -> Result<Option<Claim>> {
        Ok(match self {
            Self::Named(spec) => spec.own_rules()?.map(|rules| Claim {
                rules,
                is_firm: spec.is_outside() || spec.model(rules.kind()).is_ok(),
            }),
            Self::Model(model) => Some(Claim { rules: model.info().rules, is_firm: true }),
            Self::Callable(_) => None,
        })
    }
}

struct Contest {
    players: Vec<Player>,
    settings: EnvSettings,
    games: u64,
    seed: u64,
    stop: AtomicBool,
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
        let mut series = Match::new(template, &*agents[0]).games(self.games).seed(self.seed);
        if let Some(opponent) = agents.get(1) {
            series = series.against(&**opponent);
        }
        Ok(series.stop_when(&|| self.stop.load(Ordering::Relaxed)).summary()?)
    }

    fn seat<P: Playable>(
        &self,
        player: &Player,
        template: &P,
        questions: &Sender<Question>,
    ) -> Result<Box<dyn Agent<P>>> {
        let (roster, settings) = (Roster::default(), &self.settings);
        Ok(match player {
            Player::Named(spec) => roster.build(spec, template)?,
            Player::Model(model) => Box::new(NeuralAgent::new(model, template, &roster.device)?),
            Player::Callable(callable) => Box::new(Policy {
                callable: Arc::clone(callable),
                observer: Observer::new(template, settings.observation, settings.window_radius)?,
                questions: questions.clone(),
            }),
        })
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
