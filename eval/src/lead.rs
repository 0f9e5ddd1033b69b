//! Which of two solo agents is better, from their games on the same deals.

use std::cmp::Ordering;

use serde::Serialize;
use snake_env::AnySeat;

use crate::statistics::Moments;
use crate::{Interval, PlayedGame};

/// A solo agent's results minus another's, deal by deal. The luck that they share cancels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lead {
    /// In food.
    pub food: Interval,
    /// In the share of boards filled.
    pub score: Interval,
    /// In moves, on the deals where both filled the board, if there are two of those.
    pub moves_to_win: Option<Interval>,
}

impl Lead {
    /// The differences, and what they show of the agent and the other one, which have these names.
    pub fn verdict(&self, [agent, other]: [&str; 2]) -> String {
        let line = |what: &str, Interval { value, low, high }, digits: usize| {
            format!(
                "\n  {what} {value:+.digits$} (95% interval {low:+.digits$} to {high:+.digits$})"
            )
        };
        let finding = match (self.food.sign(), self.moves_to_win.and_then(|moves| moves.sign())) {
            (Some(Ordering::Greater), _) => format!("{agent} eats more than {other}"),
            (Some(_), _) => format!("{agent} eats less than {other}"),
            (None, Some(Ordering::Less)) => {
                format!(
                    "neither clearly eats more, but {agent} fills the board sooner than {other}"
                )
            }
            (None, Some(_)) => {
                format!("neither clearly eats more, but {agent} fills the board later than {other}")
            }
            (None, None) => format!("neither {agent} nor {other} clearly eats more"),
        };
        let moves = self.moves_to_win.map(|moves| line("moves to fill the board", moves, 1));
        format!(
            "On the same deals, {finding}. The differences are:{}{}{}",
            line("mean food", self.food, 2),
            line("share of boards filled", self.score, 3),
            moves.unwrap_or_default()
        )
    }
}

/// The differences so far.
#[derive(Debug, Clone, Default)]
pub(crate) struct Differences {
    food: Moments,
    score: Moments,
    moves_to_win: Moments,
}

impl Differences {
    pub(crate) fn add<S: AnySeat>(&mut self, seat: S, [own, other]: [&PlayedGame<S>; 2]) {
        let lead = |of: &dyn Fn(&PlayedGame<S>) -> f64| of(own) - of(other);
        self.food.add(lead(&|game| game.food[seat].into()), 1.0);
        self.score.add(lead(&|game| game.score(seat)), 1.0);
        if own.score(seat) == 1.0 && other.score(seat) == 1.0 {
            self.moves_to_win.add(lead(&|game| game.move_counts[seat].into()), 1.0);
        }
    }

    /// `None` without games.
    pub(crate) fn lead(&self, most_food: f64) -> Option<Lead> {
        let moves = &self.moves_to_win;
        (self.food.count > 0.0).then(|| Lead {
            food: self.food.interval(-most_food..=most_food),
            score: self.score.interval(-1.0..=1.0),
            moves_to_win: (moves.count > 1.0).then(|| moves.interval(f64::MIN..=f64::MAX)),
        })
    }
}
