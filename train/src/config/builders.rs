//! Settings written in Rust.

use snake_env::{AnyRules, Error, GameKind, Observation};
use toml::Table;

use super::{Algorithm, Config, OpponentEntry, from_table, overlay, parse_table};

impl Config {
    /// The defaults for `game`, on `moves-v1`, which learns quickest.
    pub fn new(game: GameKind) -> Self {
        Self { game, ..Self::default() }.with_observation(Observation::Moves)
    }

    /// Sets the game and its numbers.
    #[must_use]
    pub fn with_rules(self, rules: impl Into<AnyRules>) -> Self {
        let rules = rules.into();
        Self { game: rules.kind(), rules: rules_table(rules), ..self }
    }

    /// Sets the seed.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the length of the run. Every [`super::Span`] that is a share follows it.
    #[must_use]
    pub fn with_steps(self, steps: u64) -> Self {
        Self { steps, ..self }
    }

    /// Sets the learner.
    #[must_use]
    pub fn with_algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Sets what the network sees.
    #[must_use]
    pub fn with_observation(mut self, observation: Observation) -> Self {
        self.env.observation = observation;
        self
    }

    /// Adds an opponent to the duel's training mix and to its evaluations.
    #[must_use]
    pub fn with_opponent(mut self, agent: &str, weight: f64) -> Self {
        self.opponents.push(OpponentEntry::new(agent, weight));
        self.eval.opponents.push(agent.into());
        self
    }

    /// Lays settings in TOML, such as `dqn.batch = 512`, over these.
    pub fn with_settings(self, toml: &str) -> Result<Self, Error> {
        self.with_changes(parse_table(toml)?)
    }

    pub(super) fn with_changes(self, changes: Table) -> Result<Self, Error> {
        let mut table = parse_table(&self.to_toml()?)?;
        overlay(&mut table, changes);
        from_table::<Self>(table).and_then(|config| config.validate().map(|()| config))
    }
}

/// The `[rules]` table that holds `rules`.
pub fn rules_table(rules: AnyRules) -> Table {
    match rules {
        AnyRules::Duel(rules) => Table::try_from(rules),
        AnyRules::Solo(rules) => Table::try_from(rules),
        AnyRules::Battlesnake(rules) => Table::try_from(rules),
    }
    .expect("rules are a table of small numbers")
}

/// The rules of `game` with the changes of a `[rules]` table.
pub fn rules_from(game: GameKind, table: Table) -> Result<AnyRules, Error> {
    match game {
        GameKind::Duel => super::from_table(table).map(AnyRules::Duel),
        GameKind::Solo => super::from_table(table).map(AnyRules::Solo),
        GameKind::Battlesnake => super::from_table(table).map(AnyRules::Battlesnake),
    }
}
