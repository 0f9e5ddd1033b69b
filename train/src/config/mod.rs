//! A run's settings, and reading them from TOML as people write it.

mod aids;
mod builders;
mod conditions;
mod declare;
pub(crate) mod exploiter;
mod going_on;
mod layers;
mod learners;
mod lenient;
mod schedule;
mod sections;
mod starts;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use snake_env::input::check_range;
use snake_env::{AnyRules, EnvSettings, Error, GameKind, Rewards, with_any_game};
use toml::{Table, Value};

pub use builders::{rules_from, rules_table};
use conditions::{DQN, OPPONENTS, PPO, PQN, Q_LEARNING, ROLLOUTS};
use declare::{Setting, settings};
pub use layers::{leaves, nest, overlay, parse_assignment, parse_table, read_table};
pub use learners::{Algorithm, Dqn, Ppo, Pqn};
pub use lenient::from_table;
pub(crate) use schedule::MAX_STEPS;
pub use schedule::{EarlierSteps, Schedule, Span};
pub use sections::{Evaluation, Exploration, League, OpponentEntry, Optimizer, Rewinds, Teacher};
pub use starts::StartSettings;
pub(crate) use starts::{StartPlan, WeightedStarts};

use crate::{Architecture, Scores};

const FORMAT_VERSION: u32 = 1;
/// The opponent where the settings name none.
const BASELINE: &str = "heuristic";

settings! { |run|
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
    pub struct Config {
        /// The version of this format.
        pub version: u32 = FORMAT_VERSION, in 1..=FORMAT_VERSION;
        /// Which game is learned.
        pub game: GameKind = GameKind::Duel;
        /// The seed of everything random.
        #[serde(serialize_with = "write_seed")]
        pub seed: u64 = 1;
        /// How many moves the learner makes in all.
        pub steps: u64 = 10_000_000, in 1..=MAX_STEPS;
        /// The lengths that the run had before, which it takes again when it is repeated. A run writes this itself.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub earlier_steps: Vec<EarlierSteps> = Vec::new();
        /// The learner.
        pub algorithm: Algorithm = Algorithm::Dqn;
        /// What a reward is worth one step earlier.
        pub gamma: f64 = 0.99, in 0.0..=1.0;
        /// For DQN and PQN: the share of a move's old advantage that is added to its target.
        pub advantage_learning: f64 = 0.0, in 0.0..=0.999, needs [Q_LEARNING];
        /// For PPO and PQN: about the share of each rollout that is learned from, favouring the steps that the network predicted worst.
        pub sample_share: f64 = 1.0, in 0.05..=1.0, needs [ROLLOUTS];
        /// What all rewards but those for the outcome are multiplied by.
        pub shaping: Schedule = Schedule::constant(1.0), in 0.0..=1000.0;
        /// Games played side by side.
        pub games_at_once: usize = 256, in run.shards..=65_536;
        /// Parts that the games and each batch are split into; at most this many cores are busy.
        pub shards: usize = 2, in 1..=256;
        /// Steps between rows of `train.csv`.
        pub log_every: Span = Span::Percent(1.0);
        /// Seconds between checkpoints.
        pub checkpoint_seconds: f64 = 60.0, in 0.0..=1e9;
        /// How many evenly spaced models the run's folder keeps.
        pub keep_models: u64 = 20, in 0..=1000;
        /// Whether the curves are written for TensorBoard too.
        pub tensorboard: bool = true;
        /// A model whose weights the run starts from, as `--from` sets it.
        pub init: Option<PathBuf> = None;
        /// The mix of opponents. Each is a name, or has an `agent` and a `weight`. With none here
        /// or in the league, it is `heuristic`.
        pub opponents: Vec<OpponentEntry> = Vec::new();
        /// The game's numbers; see [`Config::rules`].
        rules: Table = Table::new();
        /// The observation, the rewards and early endings.
        pub env: EnvSettings = EnvSettings::default();
        /// Where training games start.
        pub starts: StartSettings = StartSettings::default();
        /// Opponents made from the learner.
        pub league: League = League::default(), needs [OPPONENTS];
        /// The network.
        pub network: Architecture = Architecture::default();
        /// The optimiser.
        pub optimizer: Optimizer = Optimizer::default();
        /// Random moves.
        pub exploration: Exploration = Exploration::default(), needs [Q_LEARNING];
        /// An agent to learn from at first.
        pub teacher: Teacher = Teacher::default();
        /// More practice of the moves before a loss.
        pub rewinds: Rewinds = Rewinds::default();
        /// Used when the algorithm is DQN.
        pub dqn: Dqn = Dqn::default(), only DQN;
        /// Used when the algorithm is PQN.
        pub pqn: Pqn = Pqn::default(), only PQN;
        /// Used when the algorithm is PPO.
        pub ppo: Ppo = Ppo::default(), only PPO;
        /// Evaluation during and after the run.
        pub eval: Evaluation = Evaluation::default();
    }
}

/// The same rules with no number left to follow from the others, so that equal rules compare equal.
pub(crate) fn spelled_out(mut rules: AnyRules) -> AnyRules {
    if let AnyRules::Solo(rules) = &mut rules {
        rules.starvation_limit = Some(rules.moves_to_starve());
    }
    rules
}

impl Config {
    /// Reads and checks the settings of `table`. What it leaves out has the default.
    pub fn from_table(table: Table) -> Result<Self, Error> {
        // A later format may have keys that this one lacks, so its version is the better error.
        if let Some(&Value::Integer(version)) = table.get("version")
            && version > FORMAT_VERSION.into()
        {
            let problem = format!("is {version}, which needs a newer snake-arena");
            return Err(Error::setting("version", problem));
        }
        let names_opponents = table.contains_key("opponents");
        let names_eval_opponents =
            table.get("eval").is_some_and(|eval| eval.get("opponents").is_some());
        let config: Self = from_table(table)?;
        // A list that was emptied on purpose is not filled with the baseline.
        if config.game.has_opponents() {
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
    pub(crate) fn resolved(mut self) -> Result<Self, Error> {
        self.validate()?;
        if self.game.has_opponents() && self.opponent_weight() == 0.0 {
            self.opponents.push(OpponentEntry::new(BASELINE, 1.0));
        }
        if self.game.has_opponents() && self.eval.opponents.is_empty() {
            self.eval.opponents.push(BASELINE.into());
        }
        self.rules = rules_table(spelled_out(self.rules()?));
        Ok(self)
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
    pub fn rules_with(&self, changes: Table) -> Result<AnyRules, Error> {
        let mut table = self.rules.clone();
        overlay(&mut table, changes);
        let rules = rules_from(self.game, table)?;
        with_any_game!(rules, |_template| Ok(rules))
    }

    /// What its learner makes of the network's scores.
    pub fn scores(&self) -> Scores {
        match self.algorithm {
            Algorithm::Ppo => Scores::Logits,
            _ if self.advantage_learning > 0.0 => Scores::Advantages,
            _ => Scores::ActionValues,
        }
    }

    /// The length that the run has, or had, once it has made `step` steps.
    pub(crate) fn length_at(&self, step: u64) -> u64 {
        let holds =
            |earlier: &&EarlierSteps| step < earlier.until.min(earlier.steps).min(self.steps);
        self.earlier_steps
            .iter()
            .find(holds)
            .map_or(self.steps, |earlier| earlier.steps.min(MAX_STEPS))
    }

    /// The length that the run had as it came to `step`, which may lie a little past that length.
    pub(crate) fn length_on_reaching(&self, step: u64) -> u64 {
        let earlier = self.earlier_steps.iter().find(|earlier| earlier.until == step);
        earlier.map_or(self.length_at(step), |earlier| earlier.steps.min(MAX_STEPS))
    }

    /// The most steps of a game that one of DQN's returns covers. With double speed, the other seat
    /// makes two moves for each own one.
    pub(crate) fn replay_horizon(&self) -> usize {
        self.dqn.n_step.saturating_mul(if self.league.both_seats > 0.0 { 3 } else { 1 })
    }

    /// Each game needs room for one whole n-step return.
    fn least_replay(&self) -> usize {
        self.games_at_once * (self.replay_horizon().min(3 * 64) + 1)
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
        self.rules()?;
        self.validate_opponents()?;
        self.check("", self)?;
        if self.starts.folder.is_some() && !self.starts.rules.is_empty() {
            let problem = "cannot go with `folder`, whose boards have the run's own rules";
            return Err(Error::setting("starts.rules", problem));
        }
        for (index, changes) in self.starts.rules.iter().enumerate() {
            self.rules_with(changes.clone())
                .map_err(|error| error.within(&format!("starts.rules[{index}]")))?;
        }
        // Refuses a bad style now, and not hours later when its turn comes.
        for index in 0..self.league.exploiter_styles.len() {
            self.for_exploiter(index as u64, 0)
                .map_err(|error| error.within(&format!("league.exploiter_styles[{index}]")))?;
        }
        Ok(())
    }

    /// Refuses the dotted `key`, which a user has set, if its value makes no difference to this
    /// run or leaves it nothing to learn from.
    pub fn check_effect(&self, key: &str) -> Result<(), Error> {
        self.check_conditions(key)?;
        let Self { steps, starts, league, .. } = self;
        let saved = starts.folder.as_ref().map(|_| starts.saved);
        let chosen = [starts.random, starts.ring].into_iter().chain(saved);
        let has_starts =
            |step| chosen.clone().chain([starts.usual]).any(|weight| weight.at(step, *steps) > 0.0);
        let problem = match key {
            "dqn.warmup" if self.dqn.warmup >= *steps => {
                format!("leaves a run of {steps} steps no update; lower it, or raise `steps`")
            }
            "league.exploiter_every" if league.exploiter_every.of(*steps) >= *steps => {
                "is not less than the run, so no exploiter would be trained; lower it".into()
            }
            "starts.cut" if chosen.clone().all(|weight| weight.is_zero()) => {
                "has no effect unless there are other starts than the usual one; leave it out"
                    .into()
            }
            _ if key.starts_with("starts.") && !(has_starts(0) && has_starts(steps - 1)) => {
                "leaves the games no start; give `starts.usual` or another a weight above 0".into()
            }
            _ => return Ok(()),
        };
        Err(Error::setting(key, problem))
    }

    fn check_conditions(&self, key: &str) -> Result<(), Error> {
        let refusal =
            |unmet| Error::setting(key, format!("has no effect unless {unmet}; leave it out"));
        self.unmet(key, self).map(refusal).map_or(Ok(()), Err)
    }

    /// The values of the settings that have an effect, by dotted key.
    pub fn effective(&self) -> Result<BTreeMap<String, String>, Error> {
        let table = Table::try_from(self).map_err(|cause| Error::Invalid(cause.to_string()))?;
        // An empty name stands for none.
        let counts = |(key, value): &(String, Value)| {
            self.unmet(key, self).is_none() && value.as_str() != Some("")
        };
        Ok(leaves(table)
            .into_iter()
            .filter(counts)
            .map(|(key, value)| (key, value.to_string()))
            .collect())
    }

    fn validate_opponents(&self) -> Result<(), Error> {
        for (index, opponent) in self.opponents.iter().enumerate() {
            check_range(&format!("opponents[{index}].weight"), opponent.weight, 0.0..=1e6)?;
        }
        let (weight, most) =
            (self.opponent_weight(), self.opponents.len().max(self.eval.opponents.len()));
        match self.game {
            GameKind::Duel | GameKind::Battlesnake
                if weight == 0.0 && !self.opponents.is_empty() =>
            {
                Err(no_opponent())
            }
            GameKind::Battlesnake
                if self.starts.folder.is_some()
                    || !(self.starts.random.is_zero() && self.starts.ring.is_zero()) =>
            {
                Err(Error::setting("starts", "has only `usual` and `rules` in Battlesnake"))
            }
            GameKind::Duel | GameKind::Battlesnake => {
                check_range("the number of opponents", most, 0..=256)
            }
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
