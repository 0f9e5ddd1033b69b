//! A run's settings, and reading them from TOML as people write it.

mod layers;
mod lenient;
mod sections;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use snake_env::input::check_range;
use snake_env::{AnyRules, EnvSettings, Error, GameKind, with_game};
use toml::{Table, Value};

pub use layers::{nest, overlay, parse_assignment, parse_table, read_table};
pub use lenient::from_table;
use sections::MAX_STEPS;
pub use sections::{Dqn, Evaluation, Exploration, League, OpponentEntry, Optimizer, Pqn};

use crate::Architecture;

const FORMAT_VERSION: u32 = 1;

/// Every setting of a run. With the same build and kind of CPU, it fixes the weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The version of this format.
    pub version: u32,
    /// Which game is learned.
    pub game: GameKind,
    /// The seed of everything random.
    pub seed: u64,
    /// How many moves the learner makes in all.
    pub steps: u64,
    /// The learner.
    pub algorithm: Algorithm,
    /// What a reward is worth one step earlier.
    pub gamma: f64,
    /// Games played side by side.
    pub games_at_once: usize,
    /// Parts that the games and each batch are split into; at most this many cores are busy.
    pub shards: usize,
    /// Steps between rows of `train.csv`.
    pub log_every: u64,
    /// Seconds between checkpoints.
    pub checkpoint_seconds: f64,
    /// A model whose weights the run starts from.
    pub init: Option<PathBuf>,
    /// The duel's mix of opponents.
    pub opponents: Vec<OpponentEntry>,
    /// The game's numbers; see [`Config::rules`].
    rules: Table,
    /// The observation, the rewards and early endings.
    pub env: EnvSettings,
    /// Opponents made from the learner.
    pub league: League,
    /// The network.
    pub network: Architecture,
    /// The optimiser.
    pub optimizer: Optimizer,
    /// Random moves.
    pub exploration: Exploration,
    /// Used when the algorithm is DQN.
    pub dqn: Dqn,
    /// Used when the algorithm is PQN.
    pub pqn: Pqn,
    /// Evaluation during and after the run.
    pub eval: Evaluation,
}

/// A learner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Algorithm {
    /// Deep Q-learning from a replay memory.
    Dqn,
    /// Q(λ) on fresh steps.
    Pqn,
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
            games_at_once: 256,
            shards: 2,
            log_every: 100_000,
            checkpoint_seconds: 60.0,
            init: None,
            opponents: Vec::new(),
            rules: Table::new(),
            env: EnvSettings::default(),
            league: League::default(),
            network: Architecture::default(),
            optimizer: Optimizer::default(),
            exploration: Exploration::default(),
            dqn: Dqn::default(),
            pqn: Pqn::default(),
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
        let mut config: Self = from_table(table)?;
        config.validate()?;
        // Writing the defaults out keeps a stored run independent of them.
        config.rules = match config.rules()? {
            AnyRules::Duel(rules) => Table::try_from(rules),
            AnyRules::Solo(mut rules) => {
                rules.starvation_limit = Some(rules.moves_to_starve());
                Table::try_from(rules)
            }
        }
        .expect("rules are a table of small numbers");
        Ok(config)
    }

    /// Every setting, as a file that [`Config::from_table`] reads back.
    pub fn to_toml(&self) -> Result<String, Error> {
        toml::to_string(self)
            .map_err(|error| Error::Invalid(format!("the settings cannot be written: {error}")))
    }

    /// The game's numbers, from the `[rules]` table.
    pub fn rules(&self) -> Result<AnyRules, Error> {
        let checked = || {
            let rules = match self.game {
                GameKind::Duel => AnyRules::Duel(from_table(self.rules.clone())?),
                GameKind::Solo => AnyRules::Solo(from_table(self.rules.clone())?),
            };
            with_game!(rules, |_template| Ok(rules))
        };
        checked().map_err(|error: Error| error.within("rules"))
    }

    /// Refuses values that cannot work.
    pub fn validate(&self) -> Result<(), Error> {
        let table =
            |name: &str, checked: Result<(), Error>| checked.map_err(|error| error.within(name));
        check_range("version", self.version, 1..=FORMAT_VERSION)?;
        check_range("seed", self.seed, 0..=i64::MAX as u64)?;
        check_range("steps", self.steps, 1..=MAX_STEPS)?;
        check_range("gamma", self.gamma, 0.0..=1.0)?;
        check_range("shards", self.shards, 1..=256)?;
        check_range("games_at_once", self.games_at_once, self.shards..=65_536)?;
        check_range("log_every", self.log_every, 1..=MAX_STEPS)?;
        check_range("checkpoint_seconds", self.checkpoint_seconds, 0.0..=1e9)?;
        self.rules()?;
        self.validate_opponents()?;
        table("env", self.env.validate())?;
        table("league", self.league.validate())?;
        table("network", self.network.validate(self.env.observation))?;
        table("optimizer", self.optimizer.validate())?;
        table("exploration", self.exploration.validate())?;
        table("eval", self.eval.validate())?;
        match self.algorithm {
            Algorithm::Dqn => table("dqn", self.dqn.validate(self.games_at_once, self.shards)),
            Algorithm::Pqn => table("pqn", self.pqn.validate(self.shards)),
        }
    }

    fn validate_opponents(&self) -> Result<(), Error> {
        for (index, opponent) in self.opponents.iter().enumerate() {
            check_range(&format!("opponents[{index}].weight"), opponent.weight, 0.0..=1e6)?;
        }
        let weight = self.opponents.iter().map(|entry| entry.weight).sum::<f64>()
            + self.league.self_play
            + self.league.past;
        match self.game {
            GameKind::Duel if weight == 0.0 => {
                Err(Error::setting("opponents", "needs an agent with a weight above 0"))
            }
            GameKind::Duel if self.eval.opponents.is_empty() => {
                Err(Error::setting("eval.opponents", "needs an agent"))
            }
            GameKind::Duel => check_range(
                "the number of opponents",
                self.opponents.len().max(self.eval.opponents.len()),
                1..=256,
            ),
            GameKind::Solo if weight > 0.0 || !self.eval.opponents.is_empty() => {
                Err(Error::setting(
                    "game",
                    "is solo, which has no `opponents`, `eval.opponents` or `league`; start from the `solo` preset",
                ))
            }
            GameKind::Solo => Ok(()),
        }
    }
}
