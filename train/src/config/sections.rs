//! The tables of a config that belong to the trainer. `docs/settings.md` describes them for users.

use serde::{Deserialize, Serialize};
use snake_env::Error;
use snake_env::input::check_range;
use toml::Table;

use super::{Schedule, Span};

/// The most steps that any setting can name.
pub(super) const MAX_STEPS: u64 = 1_000_000_000_000_000;

/// One member of the mix of opponents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct OpponentEntry {
    /// Any agent, named as on the command line.
    pub agent: String,
    /// How often it is drawn, relative to the others.
    #[serde(default = "one")]
    pub weight: f64,
}

impl OpponentEntry {
    /// The agent of this name, drawn in proportion to `weight`.
    pub fn new(agent: &str, weight: f64) -> Self {
        Self { agent: agent.into(), weight }
    }
}

fn one() -> f64 {
    1.0
}

/// Opponents made from the learner itself, and how the mix follows the results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct League {
    /// The weight of games in which the learner moves for both snakes, and learns from every move.
    pub both_seats: f64,
    /// The weight of the learner as it was at the last refresh.
    pub self_play: f64,
    /// The weight of all past snapshots together.
    pub past: f64,
    /// How many past snapshots are kept.
    pub snapshots: usize,
    /// Steps between snapshots.
    pub snapshot_every: Span,
    /// Each weight is multiplied by that opponent's recent score to this power; 0 keeps the mix fixed.
    pub focus: f64,
    /// Steps between refreshes of the learner's latest copy and of the opponents' scores.
    pub refresh_every: Span,
    /// The weight of all exploiters together. An exploiter is trained against the frozen learner alone.
    pub exploiters: f64,
    /// How many exploiters are kept.
    pub exploiter_pool: usize,
    /// The learner's steps between exploiters.
    pub exploiter_every: Span,
    /// The steps that each exploiter trains for. They do not count as the run's.
    pub exploiter_steps: Span,
    /// Whether an exploiter starts from the learner's weights, rather than from fresh ones.
    pub exploiter_inherits: bool,
    /// Changes to the settings, which the exploiters take in turn, so that they play in different styles.
    pub exploiter_styles: Vec<Table>,
}

impl Default for League {
    fn default() -> Self {
        Self {
            both_seats: 0.0,
            self_play: 0.0,
            past: 0.0,
            snapshots: 3,
            snapshot_every: Span::Percent(20.0),
            focus: 0.0,
            refresh_every: Span::Percent(1.0),
            exploiters: 0.0,
            exploiter_pool: 2,
            exploiter_every: Span::Percent(25.0),
            exploiter_steps: Span::Percent(5.0),
            exploiter_inherits: false,
            exploiter_styles: Vec::new(),
        }
    }
}

impl League {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("both_seats", self.both_seats, 0.0..=1e6)?;
        check_range("self_play", self.self_play, 0.0..=1e6)?;
        check_range("past", self.past, 0.0..=1e6)?;
        check_range("snapshots", self.snapshots, 1..=32)?;
        self.snapshot_every.validate("snapshot_every")?;
        self.refresh_every.validate("refresh_every")?;
        check_range("exploiters", self.exploiters, 0.0..=1e6)?;
        check_range("exploiter_pool", self.exploiter_pool, 1..=32)?;
        self.exploiter_every.validate("exploiter_every")?;
        self.exploiter_steps.validate("exploiter_steps")?;
        check_range("focus", self.focus, 0.0..=10.0)
    }
}

/// Adam, with a learning rate that falls in a straight line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Optimizer {
    /// The learning rate at the start.
    pub learning_rate: f64,
    /// The share of it that is left after `decay_steps`.
    pub decay_to: f64,
    /// The step at which it stops falling.
    pub decay_steps: Span,
    /// Longer gradients are scaled down to this length.
    pub max_gradient_norm: f64,
    /// Each update shrinks the weights by this times the learning rate, as AdamW does.
    pub weight_decay: f64,
    /// Whether hidden matrices learn by Muon.
    pub muon: bool,
    /// Models are a moving average of the weights over about this many updates; 0 takes the latest.
    pub average: u64,
}

impl Default for Optimizer {
    fn default() -> Self {
        Self {
            learning_rate: 1e-3,
            decay_to: 0.02,
            decay_steps: Span::WHOLE,
            max_gradient_norm: 1.0,
            weight_decay: 0.0,
            muon: false,
            average: 0,
        }
    }
}

impl Optimizer {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("learning_rate", self.learning_rate, 0.0..=1.0)?;
        check_range("decay_to", self.decay_to, 0.0..=1.0)?;
        self.decay_steps.validate("decay_steps")?;
        check_range("weight_decay", self.weight_decay, 0.0..=10.0)?;
        check_range("max_gradient_norm", self.max_gradient_norm, 0.001..=1e6)
    }
}

/// The chance of a random safe move, which changes in a straight line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Exploration {
    /// The chance of a random safe move at the start. PPO does not use this table.
    pub start: f64,
    /// That chance from `steps` on.
    pub end: f64,
    /// The step at which it stops changing.
    pub steps: Span,
    /// Above 0, the other moves are drawn from the softmax of the scores over this.
    pub temperature: Schedule,
}

impl Default for Exploration {
    fn default() -> Self {
        Self {
            start: 0.5,
            end: 0.01,
            steps: Span::Percent(10.0),
            temperature: Schedule::constant(0.0),
        }
    }
}

impl Exploration {
    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("start", self.start, 0.0..=1.0)?;
        check_range("end", self.end, 0.0..=1.0)?;
        self.temperature.validate("temperature", 0.0..=1000.0)?;
        self.steps.validate("steps")
    }
}

/// An agent whose moves, in the learner's own games, the network is drawn towards at first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Teacher {
    /// The teacher. An empty name switches off that of a preset.
    pub agent: Option<String>,
    /// The weight of its loss at the start.
    pub weight: f64,
    /// The step at which that has fallen to 0, in a straight line.
    pub steps: Span,
    /// What action values are divided by to be taught as a policy. PPO does not use it.
    pub temperature: f64,
}

impl Default for Teacher {
    fn default() -> Self {
        Self { agent: None, weight: 1.0, steps: Span::Percent(50.0), temperature: 0.02 }
    }
}

impl Teacher {
    /// Its agent, unless it has no weight.
    pub fn active_agent(&self) -> Option<&str> {
        self.agent.as_deref().filter(|name| !name.is_empty() && self.weight > 0.0)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("weight", self.weight, 0.0..=1000.0)?;
        self.steps.validate("steps")?;
        check_range("temperature", self.temperature, 0.001..=1000.0)
    }
}

/// Restarting lost training games from shortly before the loss.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rewinds {
    /// The share of lost games that are rewound.
    pub share: f64,
    /// A game goes back between this many of the learner's moves and twice as many.
    pub moves: u32,
    /// The share of the duel's rewinds in which the learner takes the winner's seat. These go back
    /// by at most `moves`.
    pub swap: f64,
}

impl Default for Rewinds {
    fn default() -> Self {
        Self { share: 0.0, moves: 40, swap: 0.0 }
    }
}

impl Rewinds {
    pub(super) fn validate(&self) -> Result<(), Error> {
        // At 1, a position that is already lost would be played for ever.
        check_range("share", self.share, 0.0..=0.99)?;
        check_range("moves", self.moves, 1..=100_000)?;
        check_range("swap", self.swap, 0.0..=1.0)
    }
}

/// Judging the learner on games that training never sees, by the real rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Evaluation {
    /// The duel's opponents. The best model has the highest mean score against them.
    pub opponents: Vec<String>,
    /// Whether the evaluations choose the best model. If not, they are only watched, and the latest
    /// model counts as the best.
    pub choose: bool,
    /// Steps between evaluations.
    pub every: Span,
    /// Games of each evaluation, against each opponent.
    pub games: u64,
    /// Fresh games for the best model's closing result.
    pub final_games: u64,
}

impl Default for Evaluation {
    fn default() -> Self {
        Self {
            opponents: Vec::new(),
            choose: true,
            every: Span::Percent(10.0),
            games: 500,
            final_games: 2000,
        }
    }
}

impl Evaluation {
    pub(super) fn validate(&self) -> Result<(), Error> {
        self.every.validate("every")?;
        check_range("games", self.games, 1..=1_000_000)?;
        check_range("final_games", self.final_games, 1..=1_000_000)
    }
}
