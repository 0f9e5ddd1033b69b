//! The settings of where training games start.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snake_env::input::check_range;
use snake_env::{Error, Observe, Observer, RandomStarts, RingStarts, SavedStarts, StartMix};
use toml::Table;

use super::{Config, Schedule, from_table, rules_table};
use crate::play::WeightedStarts;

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

impl Config {
    /// Its `[starts]` for a [`snake_env::Batch`] outside a run, where no weight can change.
    pub fn start_mix<P: Observe>(&self, template: &P) -> Result<StartMix<P>, Error> {
        self.validate()?;
        let constant = |weight: Schedule| match weight.start == weight.end {
            true => Ok(weight.start),
            false => Err(Error::setting("starts", "takes a schedule only in a run; give numbers")),
        };
        let mut mix =
            StartMix::new(template.clone(), constant(self.starts.usual)?, self.starts.cut);
        for (starts, weight) in self.built_in_starts(template)? {
            mix = mix.with(starts, constant(weight)?);
        }
        let others = self.other_templates()?;
        self.check_same_shape(template, &others)?;
        Ok(others.into_iter().fold(mix, StartMix::with_rules))
    }

    /// The kinds of start that have any weight, apart from the usual one.
    pub(crate) fn built_in_starts<P: Observe>(
        &self,
        template: &P,
    ) -> Result<Vec<WeightedStarts<P>>, Error> {
        let settings = &self.starts;
        let mut all: Vec<WeightedStarts<P>> =
            vec![(Arc::new(RandomStarts), settings.random), (Arc::new(RingStarts), settings.ring)];
        if let Some(folder) = &settings.folder {
            all.push((Arc::new(SavedStarts::read(folder, template)?), settings.saved));
        }
        all.retain(|(_, weight)| !weight.is_zero());
        Ok(all)
    }

    /// The game under each of `starts.rules`.
    pub(crate) fn other_templates<P: Observe>(&self) -> Result<Vec<P>, Error> {
        let other =
            |changes: &Table| P::new(from_table(rules_table(self.rules_with(changes.clone())?))?);
        self.starts.rules.iter().map(other).collect()
    }

    /// Refuses `others` unless their observations have the shape of those of `template`.
    pub(crate) fn check_same_shape<P: Observe>(
        &self,
        template: &P,
        others: &[P],
    ) -> Result<(), Error> {
        let (observation, radius) = (self.env.observation, self.env.window_radius);
        let form = |game| Observer::new(game, observation, radius).map(|seen| seen.form().clone());
        for other in others {
            if form(other)? != form(template)? {
                let problem = format!(
                    "changes the shape of `{observation}`; keep the board's size, or use `window-v1`"
                );
                return Err(Error::setting("starts.rules", problem));
            }
        }
        Ok(())
    }
}
