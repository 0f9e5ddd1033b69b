//! A run's settings, and reading them from TOML as people write it.

mod aids;
mod builders;
mod effect;
pub(crate) mod exploiter;
mod layers;
mod learners;
mod lenient;
mod schedule;
mod sections;
mod starts;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use snake_env::input::check_range;
use snake_env::{AnyRules, EnvSettings, Error, GameKind, Rewards, with_game};
use toml::{Table, Value};

pub use builders::rules_table;
pub use layers::{leaves, nest, overlay, parse_assignment, parse_table, read_table};
pub use learners::{Algorithm, Dqn, Ppo, Pqn};
pub use lenient::from_table;
pub use schedule::{Schedule, Span};
use sections::MAX_STEPS;
pub use sections::{Evaluation, Exploration, League, OpponentEntry, Optimizer, Rewinds, Teacher};
pub use starts::StartSettings;

use crate::{Architecture, Scores};

const FORMAT_VERSION: u32 = 1;
/// The duel's opponent where the settings name none.
const BASELINE: &str = "heuristic";

/// Every setting of a run. With the same build and kind of CPU, it fixes the weights.
///
/// ```
/// use snake_env::{GameKind, Observation};
/// use snake_train::Config;
/// use snake_train::config::Algorithm;
///
/// let config = Config::new(GameKind::Solo)
///     .with_algorithm(Algorithm::Ppo)
///     .with_observation(Observation::Board)
///     .with_steps(2_000_000)
///     .with_settings("rewinds.share = 0.7")?;
/// assert_eq!(config.optimizer.decay_steps.of(config.steps), 2_000_000);
/// # Ok::<(), snake_env::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The version of this format.
    pub version: u32,
    /// Which game is learned.
    pub game: GameKind,
    /// The seed of everything random.
    #[serde(serialize_with = "write_seed")]
    pub seed: u64,
    /// How many moves the learner makes in all.
    pub steps: u64,
    /// The learner.
    pub algorithm: Algorithm,
    /// What a reward is worth one step earlier.
    pub gamma: f64,
    /// For DQN and PQN: the share of a move's old advantage that is added to its target.
    pub advantage_learning: f64,
    /// For PPO and PQN: about the share of each rollout that is learned from, with a liking for surprises.
    pub sample_share: f64,
    /// What all rewards but those for the outcome are multiplied by.
    pub shaping: Schedule,
    /// Games played side by side.
    pub games_at_once: usize,
    /// Parts that the games and each batch are split into; at most this many cores are busy.
    pub shards: usize,
    /// Steps between rows of `train.csv`.
    pub log_every: Span,
    /// Seconds between checkpoints.
    pub checkpoint_seconds: f64,
    /// How many evenly spaced models the run's folder keeps.
    pub keep_models: u64,
    /// Whether the curves are written for TensorBoard too.
    pub tensorboard: bool,
    /// A model whose weights the run starts from, as `--from` sets it.
    pub init: Option<PathBuf>,
    /// The duel's mix of opponents. Each is a name, or has an `agent` and a `weight`. With none here
    /// or in the league, it is `heuristic`.
    pub opponents: Vec<OpponentEntry>,
    /// The game's numbers; see [`Config::rules`].
    rules: Table,
    /// The observation, the rewards and early endings.
    pub env: EnvSettings,
    /// Where training games start.
    pub starts: StartSettings,
    /// Opponents made from the learner.
    pub league: League,
    /// The network.
    pub network: Architecture,
    /// The optimiser.
    pub optimizer: Optimizer,
    /// Random moves.
    pub exploration: Exploration,
    /// An agent to learn from at first.
    pub teacher: Teacher,
    /// More practice of the moves before a loss.
    pub rewinds: Rewinds,
    /// Used when the algorithm is DQN.
    pub dqn: Dqn,
    /// Used when the algorithm is PQN.
    pub pqn: Pqn,
    /// Used when the algorithm is PPO.
    pub ppo: Ppo,
    /// Evaluation during and after the run.
    pub eval: Evaluation,
}

/// The same rules with no number left to follow from the others, so that equal rules compare equal.
pub(crate) fn spelled_out(mut rules: AnyRules) -> AnyRules {
    if let AnyRules::Solo(rules) = &mut rules {
        rules.starvation_limit = Some(rules.moves_to_starve());
    }
    rules
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            game: GameKind::Duel,
            seed: 1,
            steps: 10_000_000,
            algorithm: Algorithm::Dqn,
            gamma: 0.99,
            advantage_learning: 0.0,
            sample_share: 1.0,
            shaping: Schedule::constant(1.0),
            games_at_once: 256,
            shards: 2,
            log_every: Span::Percent(1.0),
            checkpoint_seconds: 60.0,
            keep_models: 20,
            tensorboard: true,
            init: None,
            opponents: Vec::new(),
            rules: Table::new(),
            env: EnvSettings::default(),
            starts: StartSettings::default(),
            league: League::default(),
            network: Architecture::default(),
            optimizer: Optimizer::default(),
            exploration: Exploration::default(),
            teacher: Teacher::default(),
            rewinds: Rewinds::default(),
            dqn: Dqn::default(),
            pqn: Pqn::default(),
            ppo: Ppo::default(),
            eval: Evaluation::default(),
        }
    }
}

impl Config {
    /// Reads and checks the settings of `table`. What it leaves out has the default.
    pub fn from_table(table: Table) -> Result<Self, Error> {
        // A later format may have keys that this one lacks, so its version is the better error.
        if let Some(version) = table
            .get("version")
            .and_then(Value::as_integer)
            .filter(|&version| version > FORMAT_VERSION.into())
        {
            return Err(Error::setting(
                "version",
                format!("is {version}, which needs a newer snake-arena"),
            ));
        }
        let names_opponents = table.contains_key("opponents");
        let names_eval_opponents =
            table.get("eval").is_some_and(|eval| eval.get("opponents").is_some());
        let config: Self = from_table(table)?;
        // A list that was emptied on purpose is not filled with the baseline.
        if config.game == GameKind::Duel {
            if names_opponents && config.opponent_weight() == 0.0 {
                return Err(no_opponent());
            }
            if names_eval_opponents && config.eval.opponents.is_empty() {
                return Err(Error::setting("eval.opponents", "needs an agent"));
            }
        }
        config.resolved()
    }

    /// Reads the `config.toml` of a run's folder, of this release or an earlier one.
    pub fn read_stored(path: &Path) -> Result<Self, Error> {
        let stored = read_table(path)?;
        // Before it had a setting of its own, the league was refreshed with each row of the log.
        let refresh =
            stored.get("log_every").map(|every| nest("league.refresh_every", every.clone()));
        let mut table = refresh.transpose()?.unwrap_or_default();
        overlay(&mut table, stored);
        Self::from_table(table).map_err(|error| Error::file(path, error))
    }

    /// Checks the settings and writes their defaults out, which keeps a stored run independent of them.
    pub(crate) fn resolved(self) -> Result<Self, Error> {
        self.validate()?;
        let mut config = self;
        if config.game == GameKind::Duel && config.opponent_weight() == 0.0 {
            config.opponents.push(OpponentEntry::new(BASELINE, 1.0));
        }
        if config.game == GameKind::Duel && config.eval.opponents.is_empty() {
            config.eval.opponents.push(BASELINE.into());
        }
        config.rules = rules_table(spelled_out(config.rules()?));
        Ok(config)
    }

    /// Every setting, as a file that [`Config::from_table`] reads back.
    pub fn to_toml(&self) -> Result<String, Error> {
        toml::to_string(self)
            .map_err(|error| Error::Invalid(format!("the settings cannot be written: {error}")))
    }

    /// The game's numbers, from the `[rules]` table.
    pub fn rules(&self) -> Result<AnyRules, Error> {
        self.rules_with(Table::new()).map_err(|error| error.within("rules"))
    }

    /// The game's numbers with `changes`.
    pub(crate) fn rules_with(&self, changes: Table) -> Result<AnyRules, Error> {
        let mut table = self.rules.clone();
        overlay(&mut table, changes);
        let rules = match self.game {
            GameKind::Duel => AnyRules::Duel(from_table(table)?),
            GameKind::Solo => AnyRules::Solo(from_table(table)?),
        };
        with_game!(rules, |_template| Ok(rules))
    }

    /// What its learner makes of the network's scores.
    pub fn scores(&self) -> Scores {
        match self.algorithm {
            Algorithm::Ppo => Scores::Logits,
            _ if self.advantage_learning > 0.0 => Scores::Advantages,
            _ => Scores::ActionValues,
        }
    }

    /// The most steps of a game that one of DQN's returns covers. With double speed, the other seat
    /// makes two moves for each own one.
    pub(crate) fn replay_horizon(&self) -> usize {
        self.dqn.n_step.saturating_mul(if self.league.both_seats > 0.0 { 3 } else { 1 })
    }

    pub(crate) fn rewards_at(&self, step: u64) -> Rewards {
        self.env.rewards.shaped_by(self.shaping.at(step, self.steps))
    }

    pub(crate) fn learning_rate_at(&self, step: u64) -> f64 {
        let Optimizer { learning_rate, decay_to, decay_steps: steps, .. } = self.optimizer;
        learning_rate * Schedule { start: 1.0, end: decay_to, steps }.at(step, self.steps)
    }

    pub(crate) fn epsilon_at(&self, step: u64) -> f64 {
        let Exploration { start, end, steps, .. } = self.exploration;
        Schedule { start, end, steps }.at(step, self.steps)
    }

    pub(crate) fn entropy_weight_at(&self, step: u64) -> f64 {
        let Ppo { entropy: start, entropy_end: end, .. } = self.ppo;
        Schedule { start, end, steps: self.optimizer.decay_steps }.at(step, self.steps)
    }

    pub(crate) fn teacher_weight_at(&self, step: u64) -> f64 {
        let start = self.teacher.active_agent().map_or(0.0, |_| self.teacher.weight);
        Schedule { start, end: 0.0, steps: self.teacher.steps }.at(step, self.steps)
    }

    /// Refuses values that cannot work.
    pub fn validate(&self) -> Result<(), Error> {
        let table =
            |name: &str, checked: Result<(), Error>| checked.map_err(|error| error.within(name));
        check_range("version", self.version, 1..=FORMAT_VERSION)?;
        check_range("steps", self.steps, 1..=MAX_STEPS)?;
        check_range("gamma", self.gamma, 0.0..=1.0)?;
        check_range("advantage_learning", self.advantage_learning, 0.0..=0.999)?;
        check_range("sample_share", self.sample_share, 0.05..=1.0)?;
        check_range("shards", self.shards, 1..=256)?;
        check_range("games_at_once", self.games_at_once, self.shards..=65_536)?;
        self.log_every.validate("log_every")?;
        self.shaping.validate("shaping", 0.0..=1000.0)?;
        check_range("keep_models", self.keep_models, 0..=1000)?;
        check_range("checkpoint_seconds", self.checkpoint_seconds, 0.0..=1e9)?;
        self.rules()?;
        self.validate_opponents()?;
        table("env", self.env.validate())?;
        table("starts", self.starts.validate())?;
        for (index, changes) in self.starts.rules.iter().enumerate() {
            table(&format!("starts.rules[{index}]"), self.rules_with(changes.clone()).map(drop))?;
        }
        table("league", self.league.validate())?;
        table("network", self.network.validate_for(self.env.observation))?;
        table("optimizer", self.optimizer.validate())?;
        table("exploration", self.exploration.validate())?;
        table("teacher", self.teacher.validate())?;
        table("rewinds", self.rewinds.validate())?;
        table("eval", self.eval.validate())?;
        match self.algorithm {
            Algorithm::Dqn => {
                let steps =
                    self.games_at_once.saturating_mul(self.replay_horizon().saturating_add(1));
                table("dqn", self.dqn.validate(steps, self.shards))
            }
            Algorithm::Pqn => table("pqn", self.pqn.validate(self.shards)),
            Algorithm::Ppo => table("ppo", self.ppo.validate(self.shards)),
        }?;
        self.validate_exploiter_styles()
    }

    fn validate_opponents(&self) -> Result<(), Error> {
        for (index, opponent) in self.opponents.iter().enumerate() {
            check_range(&format!("opponents[{index}].weight"), opponent.weight, 0.0..=1e6)?;
        }
        let (weight, most) =
            (self.opponent_weight(), self.opponents.len().max(self.eval.opponents.len()));
        match self.game {
            GameKind::Duel if weight == 0.0 && !self.opponents.is_empty() => Err(no_opponent()),
            GameKind::Duel => check_range("the number of opponents", most, 0..=256),
            GameKind::Solo
                if weight + self.league.exploiters > 0.0 || !self.eval.opponents.is_empty() =>
            {
                Err(Error::setting(
                    "game",
                    "is solo, which has no `opponents`, `eval.opponents` or `league`; start from the `solo` preset",
                ))
            }
            GameKind::Solo if self.rewinds.swap > 0.0 => {
                Err(Error::setting("rewinds.swap", "must be 0 in solo, which has one seat"))
            }
            GameKind::Solo if !self.starts.ring.is_zero() => {
                Err(Error::setting("starts.ring", "must be 0 in solo, which has no rings"))
            }
            GameKind::Solo => Ok(()),
        }
    }

    /// The weight of all the opponents that are there from the start.
    fn opponent_weight(&self) -> f64 {
        self.opponents.iter().map(|entry| entry.weight).sum::<f64>()
            + self.league.both_seats
            + self.league.self_play
            + self.league.past
    }
}

/// TOML's integers stop at 2^63, so a larger seed is written as text.
fn write_seed<S: serde::Serializer>(&seed: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    match i64::try_from(seed) {
        Ok(seed) => serializer.serialize_i64(seed),
        Err(_) => serializer.collect_str(&format_args!("{seed:#x}")),
    }
}

fn no_opponent() -> Error {
    Error::setting("opponents", "needs an agent with a weight above 0")
}
