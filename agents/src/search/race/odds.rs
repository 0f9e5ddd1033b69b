//! Our chances of winning where a line of the race ends.

use super::runner::{ROUND, Runner};
use super::{Errand, Line, Race};

// What counts at the end of a level, in log-odds.
const PER_FOOD: f32 = 0.22;
const PER_STAR: f32 = 1.2;
const PER_FAST_ROUND: f32 = 0.025;
const PER_MOVE_FROM_CENTRE: f32 = 0.015;

/// The chance that the rival drops everything to spoil our ring.
const VIGILANCE: f32 = 0.5;
/// The chance that a ring which the rival has time for comes to nothing.
const REPRIEVE: f32 = 0.2;

impl Race<'_> {
    /// The value of leaving the rest to the rival, and waiting in the centre for the next deal.
    pub fn wait(&self, mut line: Line) -> f32 {
        while !self.is_over(&line) {
            if line.errand.is_ring {
                return self.encircled(&line, line.us);
            }
            self.feed_rival(&mut line);
            self.redirect_rival(&mut line);
        }
        line.us = line.us.towards(self.centre, line.rival.clock);
        self.standing(&line)
    }

    /// The value of a ring round `item` in `moves`, which the rival could reach at `rushed`.
    pub(super) fn ring(&self, line: &Line, item: usize, moves: i32, rushed: i32) -> f32 {
        let closed = line.us.time_after(moves);
        let mut unaware = *line;
        while unaware.errand.item != item && unaware.errand.done_at < closed {
            self.feed_rival(&mut unaware);
            unaware.errand = self.meal_errand(&unaware).unwrap_or(unaware.errand);
        }
        let Errand { item: last, done_at, .. } = unaware.errand;
        let strolled = done_at + ROUND * self.cells[last].manhattan(self.cells[item]) as i32;
        let in_time = |arrival: i32| chance((arrival - closed) as f32 / ROUND as f32 - 1.0);
        let holds = VIGILANCE * in_time(rushed) + (1.0 - VIGILANCE) * in_time(strolled.max(rushed));
        let mut spoiled = *line;
        spoiled.rival.length += (self.food(line).count_ones() as i32 + 1) / 2;
        holds + (1.0 - holds) * (self.standing(&spoiled) - line.bonus) + line.bonus
    }

    /// The value as the rival's ring closes, with us at `us`: the nearer, the more hope.
    pub(super) fn encircled(&self, line: &Line, us: Runner) -> f32 {
        let late = us.distance(self.cells[line.errand.item]) as f32;
        let hope = REPRIEVE + (1.0 - REPRIEVE) * chance(1.0 - late / 2.0);
        hope * (self.standing(line) - line.bonus) + line.bonus
    }

    /// The value of a line that goes no further.
    pub(super) fn standing(&self, line: &Line) -> f32 {
        let now = line.us.clock.max(line.rival.clock);
        let worth = |runner: &Runner| {
            let wins = if runner.length >= self.winning_length() { 20.0 } else { 0.0 };
            wins + PER_FOOD * runner.length as f32
                + PER_STAR * f32::from(runner.has_star)
                + PER_FAST_ROUND * ((runner.fast_until - now).max(0) / ROUND) as f32
                - PER_MOVE_FROM_CENTRE * runner.cell.manhattan(self.centre) as f32
        };
        chance(worth(&line.us) - worth(&line.rival)) + line.bonus
    }
}

/// Close to the logistic function, with longer tails.
#[inline]
fn chance(log_odds: f32) -> f32 {
    0.5 + 0.5 * log_odds / (log_odds * log_odds + 4.0).sqrt()
}
