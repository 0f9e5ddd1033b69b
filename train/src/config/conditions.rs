//! What a run must be like for certain settings to have an effect.

use snake_env::{EnvSettings, Error, GameKind, Observation};

use super::declare::{Condition, Setting, needs};
use super::{Algorithm, Config};
use crate::Architecture;

macro_rules! conditions {
    ($($name:ident = $holds:expr, $wording:literal;)*) => {
        $(pub(super) const $name: Condition = Condition($holds, $wording);)*
    };
}

conditions! {
    DQN = |run| run.algorithm == Algorithm::Dqn, "`algorithm` is dqn";
    PQN = |run| run.algorithm == Algorithm::Pqn, "`algorithm` is pqn";
    PPO = |run| run.algorithm == Algorithm::Ppo, "`algorithm` is ppo";
    Q_LEARNING = |run| run.algorithm != Algorithm::Ppo, "`algorithm` is dqn or pqn";
    ROLLOUTS = |run| run.algorithm != Algorithm::Dqn, "`algorithm` is pqn or ppo";
    ACTION_VALUES = |run| run.advantage_learning == 0.0, "`advantage_learning` is 0";
    UNSTEERED = |run| run.ppo.target_entropy.is_zero(), "`ppo.target_entropy` is 0";
    PRIORITIZED = |run| run.dqn.prioritized, "`dqn.prioritized` is true";
    DUEL = |run| run.game == GameKind::Duel, "`game` is duel";
    OPPONENTS = |run| run.game.has_opponents(), "`game` is duel or battlesnake";
    BATTLESNAKE = |run| run.game == GameKind::Battlesnake, "`game` is battlesnake";
    SOLO = |run| run.game == GameKind::Solo, "`game` is solo";
    WINDOW = |run| run.env.observation == Observation::Window, "`env.observation` is window";
    BOARD = |run| run.env.observation.is_board(), "`env.observation` is board";
    TOKENS = |run| DUEL.0(run) && BOARD.0(run) && run.network.token > 0, "the network has tokens";
    EARLY_ENDINGS = |run| run.env.early_ending.share > 0.0, "`env.early_ending.share` is above 0";
    SAVED_STARTS = |run| run.starts.folder.is_some(), "there is a `starts.folder`";
    PAST = |run| run.league.past > 0.0, "`league.past` is above 0";
    REFRESHES = |run| run.league.self_play + run.league.focus > 0.0, "`league.self_play` or `league.focus` is above 0";
    EXPLOITERS = |run| run.league.exploiters > 0.0, "`league.exploiters` is above 0";
    NAMED_TEACHER = |run| run.teacher.agent.as_ref().is_some_and(|name| !name.is_empty()), "there is a `teacher.agent`";
    TEACHER = |run| run.teacher.active_agent().is_some(), "there is a `teacher.agent` with a weight";
    REWINDS = |run| run.rewinds.share > 0.0, "`rewinds.share` is above 0";
}

impl Setting for EnvSettings {
    fn check(&self, key: &str, _: &Config) -> Result<(), Error> {
        self.validate().map_err(|error| error.within(key))
    }

    fn unmet(&self, key: &str, run: &Config) -> Option<&'static str> {
        needs!(self, key, run;
            window_radius: WINDOW; seat: DUEL; early_ending: DUEL; early_ending.win_chance: EARLY_ENDINGS;
            rewards.draw: OPPONENTS; rewards.opponent_food: OPPONENTS; rewards.lower_place: BATTLESNAKE; rewards.starved: SOLO;
        );
        None
    }
}

impl Setting for Architecture {
    fn check(&self, key: &str, run: &Config) -> Result<(), Error> {
        self.validate_for(run.env.observation).map_err(|error| error.within(key))
    }

    fn unmet(&self, key: &str, run: &Config) -> Option<&'static str> {
        needs!(self, key, run;
            embedding: BOARD; token: DUEL, BOARD; join_tokens: TOKENS; messages: TOKENS;
            dueling: Q_LEARNING, ACTION_VALUES;
        );
        None
    }
}
