//! What turns a game into a learning problem: the observation, the rewards and early endings.

use serde::{Deserialize, Serialize};

use crate::input::check_range;
use crate::{Cell, Direction, Ending, Error, Observation, Outcome, Seat};

/// The settings of an [`crate::Env`] or a [`crate::Batch`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EnvSettings {
    /// What the learner sees.
    pub observation: Observation,
    /// How many cells the `window` observation reaches from the head in each direction.
    pub window_radius: usize,
    /// The learner's seat against an opponent. Unset, each game draws one.
    pub seat: Option<Seat>,
    /// What the learner is paid.
    pub rewards: Rewards,
    /// Ending decided duels early, for training only.
    pub early_ending: EarlyEnding,
}

impl Default for EnvSettings {
    fn default() -> Self {
        Self {
            observation: Observation::Grid,
            window_radius: 5,
            seat: None,
            rewards: Rewards::default(),
            early_ending: EarlyEnding::default(),
        }
    }
}

impl EnvSettings {
    /// Refuses values that cannot work.
    pub fn validate(&self) -> Result<(), Error> {
        let Rewards { win, loss, draw, starved, food, opponent_food, step, wrong_way } =
            self.rewards;
        let rewards = [
            ("win", win),
            ("loss", loss),
            ("draw", draw),
            ("starved", starved.unwrap_or_default()),
            ("food", food),
            ("opponent_food", opponent_food),
            ("step", step),
            ("wrong_way", wrong_way),
        ];
        for (key, reward) in rewards {
            check_range(key, reward, -1000.0..=1000.0).map_err(|error| error.within("rewards"))?;
        }
        check_range("window_radius", self.window_radius, 1..=crate::observe::MAX_WINDOW_RADIUS)?;
        check_range("early_ending.share", self.early_ending.share, 0.0..=1.0)?;
        check_range("early_ending.win_chance", self.early_ending.win_chance, 0.0..=1.0)
    }
}

/// What a snake is paid for each event. The rewards of one step add up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rewards {
    /// For winning the duel or filling the solo board.
    pub win: f64,
    /// For losing the duel or dying in solo.
    pub loss: f64,
    /// For a drawn duel.
    pub draw: f64,
    /// For starving in solo, which this makes an ending like any other. Without it, starving is a
    /// truncation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starved: Option<f64>,
    /// For each food it eats.
    pub food: f64,
    /// For each food the other snake eats.
    pub opponent_food: f64,
    /// For each move it makes.
    pub step: f64,
    /// For each move against the one-way streets that run clockwise round every 2×2 block. A snake
    /// that keeps to them leaves no gaps, which exploring alone hardly ever finds out.
    pub wrong_way: f64,
}

impl Rewards {
    /// What a snake is paid for some play, apart from the game's end: for its own move from a cell
    /// in a direction, if it made one, for the food that it ate, and for the other snake's.
    #[inline]
    pub fn for_play(&self, own_move: Option<(Cell, Direction)>, eaten: u32, lost: u32) -> f64 {
        own_move.map_or(0.0, |(head, direction)| self.for_move(head, direction))
            + self.food * f64::from(eaten)
            + self.opponent_food * f64::from(lost)
    }

    /// The same, with all rewards but those for the game's end multiplied by `factor`.
    #[must_use]
    pub fn shaped_by(self, factor: f64) -> Self {
        let [food, opponent_food, step, wrong_way] =
            [self.food, self.opponent_food, self.step, self.wrong_way].map(|own| factor * own);
        Self { food, opponent_food, step, wrong_way, ..self }
    }

    #[inline]
    fn for_move(&self, head: Cell, direction: Direction) -> f64 {
        if self.wrong_way == 0.0 {
            return self.step;
        }
        let streets = [
            [Direction::Left, Direction::Right][head.row() % 2],
            [Direction::Down, Direction::Up][head.column() % 2],
        ];
        self.step + if streets.contains(&direction) { 0.0 } else { self.wrong_way }
    }

    /// What `seat` is paid for the end of the game.
    #[inline]
    pub fn for_outcome(&self, outcome: Outcome, seat: Seat) -> f64 {
        match (outcome.winner, outcome.ending) {
            (Some(winner), _) if winner == seat => self.win,
            (None, Ending::Starved) => self.starved.unwrap_or_default(),
            (None, Ending::Timeout) => self.draw,
            _ => self.loss,
        }
    }
}

impl Default for Rewards {
    fn default() -> Self {
        Self {
            win: 1.0,
            loss: -1.0,
            draw: 0.0,
            starved: None,
            food: 0.1,
            opponent_food: -0.1,
            step: 0.0,
            wrong_way: 0.0,
        }
    }
}

/// Ends a duel once a snake that is far enough ahead has encircled a food, since the real result
/// would come 200 rounds too late to learn from.
///
/// The opponent's ring wins at once. A learner's ring wins by chance on each move that keeps it
/// closed, so that the learner also learns to hold it.
///
/// A duel is decided if the ring's snake would still lead after the other ate all the food outside,
/// and each diagonal link has a free cell beside it inside the loop. When the caller plays both
/// seats, both are learners. The ending counts as terminated.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EarlyEnding {
    /// The share of games that may end early. 0 plays every game by the real rules.
    pub share: f64,
    /// The chance that a move which keeps the learner's ring closed wins.
    pub win_chance: f64,
}

impl Default for EarlyEnding {
    fn default() -> Self {
        Self { share: 0.0, win_chance: 0.1 }
    }
}
