//! The duel's numbers.

use serde::{Deserialize, Serialize};

use crate::input::check_range;
use crate::{Error, MAX_SIDE};

pub(crate) const MAX_FOOD: usize = 64;
pub(crate) const MAX_OBSTACLES: usize = 256;
pub(crate) const MAX_PROPS: usize = 8;

/// The duel's numbers. The defaults are the contest's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DuelRules {
    /// The board's height.
    pub rows: usize,
    /// The board's width.
    pub columns: usize,
    /// Each snake's length at the start.
    pub start_length: usize,
    /// Food dealt for each level.
    pub food_per_level: usize,
    /// Food that a snake must eat to win.
    pub target: u32,
    /// Obstacles dealt when level 1 is cleared.
    pub obstacles: usize,
    /// Speed props dealt when level 1 is cleared.
    pub speed_props: usize,
    /// Stars dealt when level 1 is cleared.
    pub stars: usize,
    /// Rounds that double speed lasts.
    pub speed_rounds: u32,
    /// Rounds without eating that end the game.
    pub idle_limit: u32,
}

impl Default for DuelRules {
    fn default() -> Self {
        Self {
            rows: 28,
            columns: 38,
            start_length: 3,
            food_per_level: 10,
            target: 35,
            obstacles: 20,
            speed_props: 1,
            stars: 2,
            speed_rounds: 50,
            idle_limit: 200,
        }
    }
}

impl DuelRules {
    pub(super) fn validate(&self) -> Result<(), Error> {
        // Three rows leave one inside the outer ring to deal on.
        check_range("rows", self.rows, 3..=MAX_SIDE)?;
        check_range("columns", self.columns, 4..=MAX_SIDE)?;
        check_range("start_length", self.start_length, 3..=self.columns - 1)?;
        check_range("food_per_level", self.food_per_level, 1..=MAX_FOOD)?;
        check_range("target", self.target, 1..=4000)?;
        check_range("obstacles", self.obstacles, 0..=MAX_OBSTACLES)?;
        check_range("speed_props", self.speed_props, 0..=MAX_PROPS)?;
        check_range("stars", self.stars, 0..=MAX_PROPS)?;
        check_range("speed_rounds", self.speed_rounds, 0..=1_000_000)?;
        check_range("idle_limit", self.idle_limit, 1..=100_000)
    }

    pub(crate) fn max_length(&self) -> usize {
        self.start_length + self.target as usize
    }
}
