//! What the games of every shard are made of.

use std::sync::Arc;

use snake_agents::{Agent, Lineup};
use snake_env::{Encoder, Observe, StartMix, Starts};

use super::Reward;
use crate::Config;
use crate::config::Schedule;

/// A kind of start, and its weight over the run.
pub(crate) type WeightedStarts<P> = (Arc<dyn Starts<P>>, Schedule);

pub(crate) struct Environment<P> {
    pub(crate) template: P,
    /// The same game under each of `starts.rules`.
    pub(crate) other_templates: Vec<P>,
    pub(crate) starts: Vec<WeightedStarts<P>>,
    pub(crate) encoder: Arc<dyn Encoder<P>>,
    /// A user's own, in place of `env.rewards`.
    pub(crate) reward: Option<Arc<dyn Reward<P>>>,
    pub(crate) teacher: Option<Box<dyn Agent<P>>>,
    pub(crate) opponent: Option<Lineup<P>>,
    /// How many members the opponent has; 1 in solo.
    pub(crate) members: usize,
}

impl<P: Observe> Environment<P> {
    /// Where games start at `step`, unless that is always the usual start.
    pub(super) fn starts_at(&self, config: &Config, step: u64) -> Option<StartMix<P>> {
        if self.starts.is_empty() && self.other_templates.is_empty() {
            return None;
        }
        let weight = |schedule: &Schedule| schedule.at(step, config.steps);
        let mix =
            StartMix::new(self.template.clone(), weight(&config.starts.usual), config.starts.cut);
        let mix = self
            .starts
            .iter()
            .fold(mix, |mix, (starts, own)| mix.with(starts.clone(), weight(own)));
        Some(self.other_templates.iter().cloned().fold(mix, StartMix::with_rules))
    }
}
