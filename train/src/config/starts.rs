//! The settings of where training games start.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use snake_env::Error;
use snake_env::input::check_range;
use toml::Table;

use super::Schedule;

/// Where training games start. Each kind is drawn in proportion to its weight.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StartSettings {
    /// The weight of the game's own start.
    pub usual: Schedule,
    /// The weight of random positions.
    pub random: Schedule,
    /// The weight of random duels in which the leader is on its way round a food.
    pub ring: Schedule,
    /// A folder of boards and records, whose positions are starts too.
    pub folder: Option<PathBuf>,
    /// The weight of those.
    pub saved: Schedule,
    /// The steps after which a game from any start but the usual one is cut; 0 plays it out.
    pub cut: u32,
    /// Changes to `[rules]`. The run's own rules and each of these get an equal share of the games.
    pub rules: Vec<Table>,
}

impl Default for StartSettings {
    fn default() -> Self {
        let [none, one] = [0.0, 1.0].map(Schedule::constant);
        Self {
            usual: one,
            random: none,
            ring: none,
            folder: None,
            saved: one,
            cut: 64,
            rules: Vec::new(),
        }
    }
}

impl StartSettings {
    pub(super) fn validate(&self) -> Result<(), Error> {
        let weights = [self.usual, self.random, self.ring, self.saved];
        for (key, weight) in ["usual", "random", "ring", "saved"].into_iter().zip(weights) {
            weight.validate(key, 0.0..=1e6)?;
        }
        if self.folder.is_some() && !self.rules.is_empty() {
            return Err(Error::setting(
                "rules",
                "cannot go with `folder`, whose boards have the run's own rules",
            ));
        }
        check_range("rules", self.rules.len(), 0..=64)
    }
}
