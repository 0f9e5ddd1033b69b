//! The tables of a config that belong to the trainer. `docs/settings.md` describes them for users.

use serde::{Deserialize, Serialize};
use toml::Table;

use super::conditions::*;
use super::declare::settings;
use super::{Schedule, Span};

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

settings! { |run|
    /// Opponents made from the learner itself, and how the mix follows the results.
    pub struct League {
        /// The weight of games in which the learner moves for all snakes, and learns from every move.
        pub both_seats: f64 = 0.0, in 0.0..=1e6;
        /// The weight of the learner as it was at the last refresh.
        pub self_play: f64 = 0.0, in 0.0..=1e6;
        /// The weight of all past snapshots together.
        pub past: f64 = 0.0, in 0.0..=1e6;
        /// How many past snapshots are kept.
        pub snapshots: usize = 3, in 1..=32, needs [PAST];
        /// Steps between snapshots.
        pub snapshot_every: Span = Span::Percent(20.0), needs [PAST];
        /// Each weight is multiplied by that opponent's recent score to this power; 0 keeps the mix fixed.
        pub focus: f64 = 0.0, in 0.0..=10.0;
        /// Steps between refreshes of the learner's latest copy and of the opponents' scores.
        pub refresh_every: Span = Span::Percent(1.0), needs [REFRESHES];
        /// The weight of all exploiters together. An exploiter is trained against the frozen learner alone.
        pub exploiters: f64 = 0.0, in 0.0..=1e6;
        /// How many exploiters are kept.
        pub exploiter_pool: usize = 2, in 1..=32, needs [EXPLOITERS];
        /// The learner's steps between exploiters.
        pub exploiter_every: Span = Span::Percent(25.0), needs [EXPLOITERS];
        /// The steps that each exploiter trains for. They do not count as the run's.
        pub exploiter_steps: Span = Span::Percent(5.0), needs [EXPLOITERS];
        /// Whether an exploiter starts from the learner's weights, rather than from fresh ones.
        pub exploiter_inherits: bool = false, needs [EXPLOITERS];
        /// Changes to the settings, which the exploiters take in turn, so that they play in different styles.
        pub exploiter_styles: Vec<Table> = Vec::new(), in 0..=32, needs [EXPLOITERS];
    }
}

settings! { |run|
    /// AdamW, with a learning rate that falls in a straight line.
    pub struct Optimizer {
        /// The learning rate at the start.
        pub learning_rate: f64 = 1e-3, in 0.0..=1.0;
        /// The share of it that is left after `decay_steps`.
        pub decay_to: f64 = 0.02, in 0.0..=1.0;
        /// The step at which it stops falling.
        pub decay_steps: Span = Span::WHOLE;
        /// Longer gradients are scaled down to this length.
        pub max_gradient_norm: f64 = 1.0, in 0.001..=1e6;
        /// Each update shrinks the weights by this times the learning rate, as AdamW does.
        pub weight_decay: f64 = 0.0, in 0.0..=10.0;
        /// Whether hidden matrices learn by Muon.
        pub muon: bool = false;
        /// Models are a moving average of the weights over about this many updates; 0 takes the latest.
        pub average: u64 = 0;
    }
}

settings! { |run|
    /// The chance of a random safe move, which changes in a straight line.
    pub struct Exploration {
        /// The chance of a random safe move at the start. PPO does not use this table.
        pub start: f64 = 0.5, in 0.0..=1.0;
        /// That chance from `steps` on.
        pub end: f64 = 0.01, in 0.0..=1.0;
        /// The step at which it stops changing.
        pub steps: Span = Span::Percent(10.0);
        /// Above 0, the other moves are drawn from the softmax of the scores over this.
        pub temperature: Schedule = Schedule::constant(0.0), in 0.0..=1000.0;
    }
}

settings! { |run|
    /// An agent whose moves, in the learner's own games, the network is drawn towards at first.
    pub struct Teacher {
        /// The teacher. An empty name switches off that of a preset.
        pub agent: Option<String> = None;
        /// The weight of its loss at the start.
        pub weight: f64 = 1.0, in 0.0..=1000.0, needs [NAMED_TEACHER];
        /// The step at which that has fallen to 0, in a straight line.
        pub steps: Span = Span::Percent(50.0), needs [TEACHER];
        /// What action values are divided by to be taught as a policy. PPO does not use it.
        pub temperature: f64 = 0.02, in 0.001..=1000.0, needs [Q_LEARNING, ACTION_VALUES, TEACHER];
    }
}

impl Teacher {
    /// Its agent, unless it has no weight.
    pub fn active_agent(&self) -> Option<&str> {
        self.agent.as_deref().filter(|name| !name.is_empty() && self.weight > 0.0)
    }
}

settings! { |run|
    /// Restarting lost training games from shortly before the loss.
    pub struct Rewinds {
        // At 1, a position that is already lost would be played for ever.
        /// The share of lost games that are rewound.
        pub share: f64 = 0.0, in 0.0..=0.99;
        /// A game goes back between this many of the learner's moves and twice as many.
        pub moves: u32 = 40, in 1..=100_000, needs [REWINDS];
        /// The share of the duel's rewinds in which the learner takes the winner's seat. These go back
        /// by at most `moves`.
        pub swap: f64 = 0.0, in 0.0..=1.0, needs [REWINDS];
    }
}

settings! { |run|
    /// Judging the learner on games that training never sees, by the real rules.
    pub struct Evaluation {
        /// The opponents. The best model has the highest mean score against them.
        pub opponents: Vec<String> = Vec::new();
        /// Whether the evaluations choose the best model. If not, the latest model counts as the best,
        /// unless it does worse than the one that the run went on from.
        pub choose: bool = true;
        /// Whether a model that goes on from another is judged against that one too.
        pub parent: bool = true, needs [OPPONENTS];
        /// Steps between evaluations.
        pub every: Span = Span::Percent(10.0);
        /// Games of each evaluation, against each opponent.
        pub games: u64 = 500, in 1..=1_000_000;
        /// Fresh games for the best model's closing result.
        pub final_games: u64 = 2000, in 1..=1_000_000;
    }
}
