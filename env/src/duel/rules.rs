//! The duel's numbers.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::input::check_range;
use crate::{Error, MAX_SIDE};

pub(crate) const MAX_FOOD: usize = 64;
pub(crate) const MAX_OBSTACLES: usize = 256;
pub(crate) const MAX_PROPS: usize = 8;

/// The duel's numbers. The defaults are the contest's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self", default, deny_unknown_fields)]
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
    /// The value of the idle counter that ends the game.
    pub idle_limit: u32,
    /// The version of the course's framework, 1 or 2. The second deals sooner, and its idle counter
    /// rises before each snake's turn.
    #[serde(skip_serializing_if = "is_first")]
    pub framework: u32,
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
            framework: 1,
        }
    }
}

impl DuelRules {
    /// The contest as the second version of the course's framework plays it.
    pub fn second_framework() -> Self {
        Self { framework: 2, ..Self::default() }
    }

    /// The rounds without eating that end the game.
    pub fn idle_rounds(&self) -> u32 {
        if self.counts_turns() { self.idle_limit.div_ceil(2) } else { self.idle_limit }
    }

    /// Whether the framework is the second, which goes by turns where the first goes by rounds.
    #[inline]
    pub(super) fn counts_turns(&self) -> bool {
        self.framework == 2
    }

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
        check_range("framework", self.framework, 1..=2)?;
        check_range("idle_limit", self.idle_limit, 1..=100_000)
    }

    pub(crate) fn max_length(&self) -> usize {
        self.start_length + self.target as usize
    }
}

fn is_first(framework: &u32) -> bool {
    *framework == 1
}

/// The rules in binary formats, whose fields have no names and so cannot grow in number. The
/// framework less 1 is in the high half of the last.
type Packed = ([usize; 4], u32, [usize; 3], u32, u64);

impl Serialize for DuelRules {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            return Self::serialize(self, to);
        }
        let board = [self.rows, self.columns, self.start_length, self.food_per_level];
        let items = [self.obstacles, self.speed_props, self.stars];
        let last = u64::from(self.framework.wrapping_sub(1)) << 32 | u64::from(self.idle_limit);
        Packed::serialize(&(board, self.target, items, self.speed_rounds, last), to)
    }
}

impl<'de> Deserialize<'de> for DuelRules {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            return Self::deserialize(from);
        }
        let (board, target, items, speed_rounds, last) = Packed::deserialize(from)?;
        let [rows, columns, start_length, food_per_level] = board;
        let [obstacles, speed_props, stars] = items;
        Ok(Self {
            rows,
            columns,
            start_length,
            food_per_level,
            target,
            obstacles,
            speed_props,
            stars,
            speed_rounds,
            idle_limit: last as u32,
            framework: ((last >> 32) as u32).wrapping_add(1),
        })
    }
}
