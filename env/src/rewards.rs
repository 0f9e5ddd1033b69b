//! What each seat is paid. Nothing else works a reward out.

use serde::{Deserialize, Serialize};

use crate::input::check_range;
use crate::{BySeat, Direction, Ending, Error, GameState, Outcome, by_seat};

/// What a snake is paid for each event. The rewards of one step add up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rewards {
    /// For winning, which in solo is filling the board.
    pub win: f64,
    /// For losing, which in solo is dying.
    pub loss: f64,
    /// For a draw.
    pub draw: f64,
    /// For starving in solo, which this makes an ending like any other. Without it, starving is a
    /// truncation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starved: Option<f64>,
    /// In Battlesnake, with this a snake that does not win is paid `loss`, and this much more for
    /// each place below the second. Without it, the reward falls evenly from `win` to `loss`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_place: Option<f64>,
    /// For each food it eats.
    pub food: f64,
    /// For each food that another snake eats.
    pub opponent_food: f64,
    /// For each move it makes.
    pub step: f64,
    /// For each move against the one-way streets that run clockwise round every 2×2 block. A snake
    /// that keeps to them leaves no gaps, which exploring alone hardly ever finds out.
    pub wrong_way: f64,
}

impl Default for Rewards {
    fn default() -> Self {
        Self {
            win: 1.0,
            loss: -1.0,
            draw: 0.0,
            starved: None,
            lower_place: None,
            food: 0.1,
            opponent_food: -0.1,
            step: 0.0,
            wrong_way: 0.0,
        }
    }
}

impl Rewards {
    /// Notes how `state` stands before the seats make `moves`, so that they can be paid afterwards.
    #[inline(always)]
    pub fn before<P: GameState>(
        &self,
        state: &P,
        moves: BySeat<P, Option<Direction>>,
    ) -> Bill<'_, P> {
        let for_move = |seat, direction| {
            let is_fined = self.wrong_way != 0.0 && state.is_wrong_way(seat, direction);
            self.step + if is_fined { self.wrong_way } else { 0.0 }
        };
        Bill {
            rewards: self,
            for_moves: by_seat(state, |seat| moves[seat].map_or(0.0, |way| for_move(seat, way))),
            food: by_seat(state, |seat| state.food_eaten(seat)),
            was_out: by_seat(state, |seat| state.result(seat).is_some()),
        }
    }

    /// What `seat` is paid for the end of the game.
    #[inline]
    pub fn for_outcome<S: PartialEq>(&self, outcome: Outcome<S>, seat: S) -> f64 {
        match outcome.ending {
            Ending::Starved => self.starved.unwrap_or_default(),
            _ => self.for_score(outcome.score(seat)),
        }
    }

    /// What `seat` is paid for its place, once it has one.
    #[inline]
    pub fn for_place<P: GameState>(&self, state: &P, seat: P::Seat) -> Option<f64> {
        let score = state.result(seat)?;
        let is_ahead = |&&other: &&P::Seat| state.result(other).is_none_or(|its| its > score);
        Some(match (self.lower_place, state.seats().iter().filter(is_ahead).count()) {
            (None, _) => self.for_score(score.into()),
            (_, 0) if score == 1.0 => self.win,
            (_, 0) => self.draw,
            (Some(step), ahead) => self.loss + step * (ahead - 1) as f64,
        })
    }

    /// `loss`, `draw` and `win` for 0, one half and 1, and in straight lines between them.
    fn for_score(&self, score: f64) -> f64 {
        let (end, share) =
            (if score > 0.5 { self.win } else { self.loss }, (2.0 * score - 1.0).abs());
        share * end + (1.0 - share) * self.draw
    }

    /// The same, with all rewards but those for the game's end multiplied by `factor`.
    #[must_use]
    pub fn shaped_by(self, factor: f64) -> Self {
        let [food, opponent_food, step, wrong_way] =
            [self.food, self.opponent_food, self.step, self.wrong_way].map(|own| factor * own);
        Self { food, opponent_food, step, wrong_way, ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let Self { win, loss, draw, starved, lower_place, food, opponent_food, step, wrong_way } =
            *self;
        check_range("lower_place", lower_place.unwrap_or(0.0), -1000.0..=1000.0)?;
        let keys = ["win", "loss", "draw", "starved", "food", "opponent_food", "step", "wrong_way"];
        let all = [win, loss, draw, starved.unwrap_or(0.0), food, opponent_food, step, wrong_way];
        keys.into_iter().zip(all).try_for_each(|(key, one)| check_range(key, one, -1000.0..=1000.0))
    }
}

/// Play that has not been paid for yet; see [`Rewards::before`].
pub struct Bill<'a, P: GameState> {
    rewards: &'a Rewards,
    for_moves: BySeat<P, f64>,
    food: BySeat<P, u32>,
    was_out: BySeat<P, bool>,
}

impl<P: GameState> Bill<'_, P> {
    /// What each seat gets for the play that led to `after`, and perhaps to an `outcome`.
    #[inline(always)]
    pub fn settle(self, after: &P, outcome: Option<Outcome<P::Seat>>) -> BySeat<P, f32> {
        let (rewards, eaten) = (self.rewards, |seat| after.food_eaten(seat) - self.food[seat]);
        let by_all: u32 = after.seats().iter().map(|&seat| eaten(seat)).sum();
        by_seat(after, |seat| {
            let for_end = match (rewards.for_place(after, seat), outcome) {
                _ if self.was_out[seat] => return 0.0,
                (Some(reward), _) => reward,
                (None, outcome) => {
                    outcome.map_or(0.0, |outcome| rewards.for_outcome(outcome, seat))
                }
            };
            let for_food = rewards.food * f64::from(eaten(seat))
                + rewards.opponent_food * f64::from(by_all - eaten(seat));
            (self.for_moves[seat] + for_food + for_end) as f32
        })
    }
}
