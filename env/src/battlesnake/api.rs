//! The JSON of Battlesnake's web API, with every key that the official engine sends.
//!
//! Its points count from (0, 0) at the bottom left. Only the keys that make a position are needed
//! when it is read.
#![expect(missing_docs, reason = "the fields are the API's own, and named as there")]

use serde::{Deserialize, Deserializer, Serialize};

use crate::Direction;

/// The body of `/start`, `/move` and `/end`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    #[serde(default)]
    pub game: Game,
    #[serde(default)]
    pub turn: u32,
    pub board: Board,
    pub you: Snake,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Game {
    pub id: String,
    pub ruleset: Ruleset,
    pub map: String,
    /// In milliseconds.
    pub timeout: u32,
    pub source: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ruleset {
    pub name: String,
    pub version: String,
    pub settings: Settings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub food_spawn_chance: i32,
    pub minimum_food: i32,
    pub hazard_damage_per_turn: i32,
    pub hazard_map: String,
    pub hazard_map_author: String,
    pub royale: Royale,
    pub squad: Squad,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Royale {
    pub shrink_every_n_turns: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Squad {
    pub allow_body_collisions: bool,
    pub shared_elimination: bool,
    pub shared_health: bool,
    pub shared_length: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub height: i32,
    pub width: i32,
    /// Only the living ones.
    #[serde(deserialize_with = "or_default")]
    pub snakes: Vec<Snake>,
    #[serde(default, deserialize_with = "or_default")]
    pub food: Vec<Point>,
    #[serde(default, deserialize_with = "or_default")]
    pub hazards: Vec<Point>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snake {
    pub id: String,
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    /// The milliseconds that its last answer took.
    #[serde(default, deserialize_with = "text_or_number")]
    pub latency: String,
    pub health: i32,
    /// From the head.
    pub body: Vec<Point>,
    #[serde(default)]
    pub head: Point,
    #[serde(default)]
    pub length: usize,
    #[serde(default, deserialize_with = "or_default")]
    pub shout: String,
    #[serde(default, deserialize_with = "or_default")]
    pub squad: String,
    #[serde(default, deserialize_with = "or_default")]
    pub customizations: Customizations,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Customizations {
    pub color: String,
    pub head: String,
    pub tail: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    /// The neighbour in `direction`.
    #[must_use]
    pub fn step(self, direction: Direction) -> Self {
        let (down, right) = direction.offset();
        Self { x: self.x.saturating_add(right), y: self.y.saturating_sub(down) }
    }
}

/// The leaderboards' time for a move, in milliseconds.
pub const USUAL_TIMEOUT: u32 = 500;

impl Default for Game {
    fn default() -> Self {
        let (id, ruleset, map, source) = Default::default();
        Self { id, ruleset, map, timeout: USUAL_TIMEOUT, source }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::of(&super::BattlesnakeRules::default())
    }
}

impl Settings {
    pub(super) fn of(rules: &super::BattlesnakeRules) -> Self {
        Self {
            food_spawn_chance: rules.food_chance.into(),
            minimum_food: rules.minimum_food.into(),
            hazard_damage_per_turn: rules.hazard_damage.into(),
            hazard_map: String::new(),
            hazard_map_author: String::new(),
            royale: Royale { shrink_every_n_turns: rules.shrink_every },
            squad: Squad::default(),
        }
    }
}

/// Go writes an empty list as `null`.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

fn text_or_number<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(match serde_json::Value::deserialize(from)? {
        serde_json::Value::String(text) => text,
        serde_json::Value::Number(number) => number.to_string(),
        _ => String::new(),
    })
}
