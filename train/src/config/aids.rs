//! What helps a run to learn, beyond the rules and the outcome of its games.

use super::Config;
use crate::{Aids, ModelInfo};

impl Config {
    /// Every aid of a run with these settings, whose models have `info`.
    pub(crate) fn aids(&self, info: &ModelInfo) -> Aids {
        let teachers = self.teacher.active_agent().map(String::from).into_iter().collect();
        let rewinds = self.rewinds.share > 0.0;
        let is_duel = self.game == snake_env::GameKind::Duel;
        Aids::new(teachers, rewinds)
            .with("rewinds in the winner's seat", rewinds && self.rewinds.swap > 0.0)
            .with(Aids::EARLY_ENDINGS, is_duel && self.env.early_ending.share > 0.0)
            .with(Aids::RANDOM_STARTS, !self.starts.random.is_zero())
            .with(Aids::RING_STARTS, !self.starts.ring.is_zero())
            .with("saved starts", self.starts.folder.is_some() && !self.starts.saved.is_zero())
            .with_those_of(info, !self.shaping.is_zero())
    }
}
