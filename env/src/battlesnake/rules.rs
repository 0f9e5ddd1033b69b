//! Battlesnake's numbers, and its small words.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::input::check_range;
use crate::{AnySeat, Error, Value};

/// The most snakes of a game.
pub const MAX_SNAKES: usize = 8;
pub(super) const MAX_SIZE: usize = 19;
/// The health of a snake that has just eaten.
pub const FULL_HEALTH: u8 = 100;
/// A game is cut after this many turns, as on the public platform.
pub const MAX_TURNS: u32 = 5000;

/// The numbers of a game of Battlesnake. The defaults are the official ones, for two snakes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BattlesnakeRules {
    /// Which of the three games it is.
    pub mode: Mode,
    /// The side of the square board: odd, from 7 to 19.
    pub size: usize,
    /// How many snakes start, from 2 to 8.
    pub snakes: usize,
    /// The official `foodSpawnChance`. As in the official engine, the real chance is 1% less.
    pub food_chance: u8,
    /// Food is dealt until there is this much.
    pub minimum_food: u8,
    /// The health that a move onto a hazard costs, besides the usual 1.
    pub hazard_damage: u8,
    /// In royale, the turns after which one side of the safe area moves in.
    pub shrink_every: u32,
}

impl Default for BattlesnakeRules {
    fn default() -> Self {
        Self {
            mode: Mode::Standard,
            size: 11,
            snakes: 2,
            food_chance: 15,
            minimum_food: 1,
            hazard_damage: 14,
            shrink_every: 25,
        }
    }
}

impl BattlesnakeRules {
    /// Sets [`Self::mode`].
    #[must_use]
    pub fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets [`Self::size`].
    #[must_use]
    pub fn with_size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// Sets [`Self::snakes`].
    #[must_use]
    pub fn with_snakes(self, snakes: usize) -> Self {
        Self { snakes, ..self }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("size", self.size, 7..=MAX_SIZE)?;
        if self.size.is_multiple_of(2) {
            return Err(Error::setting("size", format!("is {}, but must be odd", self.size)));
        }
        check_range("snakes", self.snakes, 2..=MAX_SNAKES)?;
        check_range("food_chance", self.food_chance, 0..=100)?;
        check_range("hazard_damage", self.hazard_damage, 0..=FULL_HEALTH)?;
        check_range("shrink_every", self.shrink_every, 1..=MAX_TURNS)
    }
}

/// The three games of Battlesnake.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Food is dealt, and there are no hazards.
    Standard,
    /// Hazards close in from the sides.
    Royale,
    /// There is no food, and every snake grows in every turn.
    Constrictor,
}

impl Mode {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Standard, Self::Royale, Self::Constrictor];

    /// Its official name.
    pub fn name(self) -> &'static str {
        ["standard", "royale", "constrictor"][self as usize]
    }
}

/// One snake of a game, numbered from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnakeId(pub(super) u8);

impl SnakeId {
    /// As many as a game can have.
    pub const ALL: [Self; MAX_SNAKES] =
        [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5), Self(6), Self(7)];
}

impl AnySeat for SnakeId {
    type Each<T: Value + Default> = [T; MAX_SNAKES];

    #[inline]
    fn number(self) -> usize {
        usize::from(self.0) % MAX_SNAKES
    }
}

impl<T> Index<SnakeId> for [T] {
    type Output = T;

    #[inline]
    fn index(&self, snake: SnakeId) -> &T {
        &self[snake.number()]
    }
}

impl<T> IndexMut<SnakeId> for [T] {
    #[inline]
    fn index_mut(&mut self, snake: SnakeId) -> &mut T {
        &mut self[snake.number()]
    }
}

/// Why a snake went out. `Display` gives the official engine's name for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Elimination {
    /// A hazard took its last health.
    Hazard,
    /// It went too long without food.
    OutOfHealth,
    /// It left the board.
    WallCollision,
    /// It ran into itself.
    SnakeSelfCollision,
    /// It ran into another snake's body.
    SnakeCollision,
    /// It met the head of a snake that was at least as long.
    HeadCollision,
    /// Its agent gave no move. A server never does that, since it repeats its last move.
    Forfeit,
}

impl Elimination {
    /// What happened, as the rest of a sentence that starts with the snake's name.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Hazard => "lost its last health in a hazard",
            Self::OutOfHealth => "starved",
            Self::WallCollision => "ran into the wall",
            Self::SnakeSelfCollision => "ran into itself",
            Self::SnakeCollision => "ran into another snake",
            Self::HeadCollision => "met the head of a snake that was at least as long",
            Self::Forfeit => "gave no move",
        }
    }
}

impl fmt::Display for Elimination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hazard => "hazard",
            Self::OutOfHealth => "out-of-health",
            Self::WallCollision => "wall-collision",
            Self::SnakeSelfCollision => "snake-self-collision",
            Self::SnakeCollision => "snake-collision",
            Self::HeadCollision => "head-collision",
            Self::Forfeit => "forfeit",
        })
    }
}
