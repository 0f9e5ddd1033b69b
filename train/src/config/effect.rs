//! Which settings have an effect, given the others.

use std::collections::BTreeMap;

use snake_env::{Error, GameKind, Observation};
use toml::{Table, Value};

use super::{Algorithm, Config, leaves};

impl Config {
    /// Settings and whole tables that do something only on a condition: each with whether that
    /// holds, and its wording.
    #[rustfmt::skip]
    fn conditions(&self) -> Vec<(&'static str, bool, &'static str)> {
        let Self { algorithm, env, league, teacher, .. } = self;
        let (is_duel, is_ppo) = (self.game == GameKind::Duel, *algorithm == Algorithm::Ppo);
        let has_embeddings = !matches!(env.observation, Observation::Grid | Observation::Window | Observation::Moves);
        vec![
            ("dqn", *algorithm == Algorithm::Dqn, "`algorithm` is dqn"),
            ("pqn", *algorithm == Algorithm::Pqn, "`algorithm` is pqn"),
            ("ppo", is_ppo, "`algorithm` is ppo"),
            ("exploration teacher.temperature network.dueling advantage_learning", !is_ppo, "`algorithm` is dqn or pqn"),
            ("network.dueling dqn.double teacher.temperature", self.advantage_learning == 0.0 || is_ppo, "`advantage_learning` is 0"),
            ("sample_share", *algorithm != Algorithm::Dqn, "`algorithm` is pqn or ppo"),
            ("ppo.entropy_end", self.ppo.target_entropy.is_zero(), "`ppo.target_entropy` is 0"),
            ("starts.saved", self.starts.folder.is_some(), "there is a `starts.folder`"),
            ("dqn.priority_exponent dqn.importance_exponent", self.dqn.prioritized, "`dqn.prioritized` is true"),
            ("league env.seat env.early_ending env.rewards.draw env.rewards.opponent_food network.token", is_duel, "`game` is duel"),
            ("env.rewards.starved", !is_duel, "`game` is solo"),
            ("network.join_tokens network.messages", is_duel && has_embeddings && self.network.token > 0, "the network has tokens"),
            ("env.early_ending.win_chance", env.early_ending.share > 0.0, "`env.early_ending.share` is above 0"),
            ("env.window_radius", env.observation == Observation::Window, "`env.observation` is window"),
            ("network.embedding network.token", has_embeddings, "`env.observation` is board"),
            ("league.snapshots league.snapshot_every", league.past > 0.0, "`league.past` is above 0"),
            ("league.refresh_every", league.self_play + league.focus > 0.0, "`league.self_play` or `league.focus` is above 0"),
            ("league.exploiter_pool league.exploiter_every league.exploiter_steps league.exploiter_inherits league.exploiter_styles", league.exploiters > 0.0, "`league.exploiters` is above 0"),
            ("teacher.weight", teacher.agent.as_ref().is_some_and(|name| !name.is_empty()), "there is a `teacher.agent`"),
            ("teacher.steps teacher.temperature", teacher.active_agent().is_some(), "there is a `teacher.agent` with a weight"),
            ("rewinds.moves rewinds.swap", self.rewinds.share > 0.0, "`rewinds.share` is above 0"),
        ]
    }

    /// Refuses the dotted `key` if its value makes no difference to this run.
    pub fn check_effect(&self, key: &str) -> Result<(), Error> {
        let covers = |name| {
            key.strip_prefix(name)
                .is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('.'))
        };
        match self
            .conditions()
            .iter()
            .find(|(names, holds, _)| !holds && names.split(' ').any(covers))
        {
            None => Ok(()),
            Some((.., condition)) => {
                Err(Error::setting(key, format!("has no effect unless {condition}; leave it out")))
            }
        }
    }

    /// The values of the settings that have an effect, by dotted key.
    pub(crate) fn effective(&self) -> Result<BTreeMap<String, String>, Error> {
        let table = Table::try_from(self).map_err(|cause| Error::Invalid(cause.to_string()))?;
        // An empty name stands for none.
        let counts = |(key, value): &(String, Value)| {
            self.check_effect(key).is_ok() && value.as_str() != Some("")
        };
        Ok(leaves(table)
            .into_iter()
            .filter(counts)
            .map(|(key, value)| (key, value.to_string()))
            .collect())
    }
}
