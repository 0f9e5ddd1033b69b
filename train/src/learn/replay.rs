//! The replay memory of one shard: a ring of rows, each holding one step of every game.
//!
//! An observation is stored once, in its compact form. The next step of a game is one row on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snake_env::{Direction, Moves, Rng};

use super::priorities::Priorities;
use crate::Observed;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Replay {
    games: usize,
    rows: usize,
    n_step: usize,
    observation_len: usize,
    /// Steps pushed so far, of all games.
    pushed: u64,
    entries: Vec<Entry>,
    /// By far the largest part, so a checkpoint stores it as it is.
    #[serde(skip)]
    pub(super) observations: Vec<u8>,
    /// For each truncated step, the observation and mask that it ended on.
    finals: BTreeMap<usize, (Vec<u8>, Moves)>,
    priorities: Option<Priorities>,
    /// The teacher's move for each step, in a run with a teacher. It is a part of its own too.
    #[serde(skip)]
    pub(super) advice: Vec<Option<Direction>>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) mask: Moves,
    pub(super) action: Direction,
    pub(super) reward: f32,
    /// Whether the episode ended here, for either reason.
    pub(super) is_last: bool,
}

/// A step with the rewards of up to `n_step` steps from it on.
#[derive(Debug)]
pub(super) struct Drawn<'a> {
    pub(super) slot: usize,
    pub(super) observed: Observed<'a>,
    pub(super) action: Direction,
    pub(super) advice: Option<Direction>,
    pub(super) reward: f32,
    /// Where the game stood after those steps; `None` if it had terminated.
    pub(super) next: Option<Observed<'a>>,
    /// What the value of `next` is worth.
    pub(super) discount: f32,
    /// In proportion to its chance of being drawn.
    pub(super) priority: f32,
}

impl Replay {
    /// Room for `rows` steps of each game, which must be more than `n_step`.
    pub(super) fn new(
        games: usize,
        rows: usize,
        n_step: usize,
        observation_len: usize,
        prioritized: bool,
    ) -> Self {
        Self {
            games,
            rows,
            n_step,
            observation_len,
            pushed: 0,
            entries: Vec::with_capacity(games * rows),
            observations: Vec::with_capacity(games * rows * observation_len),
            finals: BTreeMap::new(),
            priorities: prioritized.then(|| Priorities::new(games * rows)),
            advice: Vec::new(),
        }
    }

    /// Whether `stored`, with `observation_bytes` of observations, can take this one's place.
    pub(super) fn is_like(&self, stored: &Self, observation_bytes: usize) -> bool {
        let shape = |replay: &Self| {
            (
                replay.games,
                replay.rows,
                replay.n_step,
                replay.observation_len,
                replay.priorities.is_some(),
            )
        };
        shape(self) == shape(stored)
            && stored.entries.len() * self.observation_len == observation_bytes
    }

    /// Starts a row with the observations of all games, and the teacher's moves there. [`Self::push`] completes it.
    pub(super) fn begin_row(&mut self, observations: &[u8], advice: &[Option<Direction>]) {
        let slot = self.slot(self.pushed);
        if !self.advice.is_empty() || advice.iter().any(Option::is_some) {
            self.advice.resize(self.games * self.rows, None);
            self.advice[slot..][..self.games].copy_from_slice(advice);
        }
        let start = slot * self.observation_len;
        match self.observations.get_mut(start..start + observations.len()) {
            Some(oldest) => oldest.copy_from_slice(observations),
            None => self.observations.extend_from_slice(observations),
        }
    }

    /// Adds what happened in the row's next game.
    pub(super) fn push(&mut self, entry: Entry) {
        let slot = self.slot(self.pushed);
        match self.entries.get_mut(slot) {
            Some(oldest) => {
                if std::mem::replace(oldest, entry).is_last {
                    self.finals.remove(&slot);
                }
            }
            None => self.entries.push(entry),
        }
        // A step can be drawn only once the `n_step` that follow it are there.
        let completed =
            self.pushed.checked_sub((self.n_step * self.games) as u64).map(|step| self.slot(step));
        if let Some(priorities) = &mut self.priorities {
            priorities.set(slot, 0.0);
            completed.into_iter().for_each(|slot| priorities.set(slot, priorities.highest));
        }
        self.pushed += 1;
    }

    /// Marks the latest step of `game` as cut short on `ended_on`, unless it had already ended
    /// before the game that was cut.
    pub(super) fn truncate(&mut self, game: usize, ended_on: (Vec<u8>, Moves)) {
        if let Some(row) = self.pushed.checked_sub(self.games as u64) {
            let slot = self.slot(row + game as u64);
            if !std::mem::replace(&mut self.entries[slot].is_last, true) {
                self.finals.insert(slot, ended_on);
            }
        }
    }

    /// Draws a step. The memory must hold more than `n_step` rows.
    pub(super) fn sample(&self, gamma: f32, rng: &mut Rng) -> Drawn<'_> {
        let (slot, priority) = match &self.priorities {
            Some(priorities) => {
                let slot = priorities.find(rng.unit());
                (slot, priorities.get(slot))
            }
            None => {
                let complete = self.entries.len() - self.n_step * self.games;
                (
                    self.slot(self.pushed - self.entries.len() as u64 + rng.below(complete) as u64),
                    1.0,
                )
            }
        };
        let mut drawn = Drawn {
            slot,
            observed: self.observed(slot),
            action: self.entries[slot].action,
            advice: self.advice.get(slot).copied().flatten(),
            reward: 0.0,
            next: None,
            discount: 1.0,
            priority,
        };
        let mut at = slot;
        for _ in 0..self.n_step {
            drawn.reward += drawn.discount * self.entries[at].reward;
            drawn.discount *= gamma;
            if self.entries[at].is_last {
                drawn.next =
                    self.finals.get(&at).map(|(compact, mask)| Observed { compact, mask: *mask });
                return drawn;
            }
            at += self.games;
            at -= if at >= self.entries.len() { self.entries.len() } else { 0 };
        }
        drawn.next = Some(self.observed(at));
        drawn
    }

    /// Does nothing unless the memory is prioritised.
    pub(super) fn set_priority(&mut self, slot: usize, priority: impl FnOnce() -> f32) {
        if let Some(priorities) = &mut self.priorities {
            priorities.set(slot, priority());
        }
    }

    fn slot(&self, step: u64) -> usize {
        (step % (self.games * self.rows) as u64) as usize
    }

    fn observed(&self, slot: usize) -> Observed<'_> {
        let compact = &self.observations[slot * self.observation_len..][..self.observation_len];
        Observed { compact, mask: self.entries[slot].mask }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FINAL: u8 = 255;

    /// Game 0 terminates on every 7th step, and game 1 is truncated on every 5th. An observation is
    /// the game and the time, and the reward is the time.
    fn push_row(replay: &mut Replay, time: u8) {
        replay.begin_row(&[0, time, 1, time], &[None; 2]);
        for is_last in [time % 7 == 6, false] {
            replay.push(Entry {
                mask: Moves::STRAIGHT,
                action: Direction::Up,
                reward: time.into(),
                is_last,
            });
        }
        if time % 5 == 4 {
            replay.truncate(1, (vec![FINAL, time], Moves::STRAIGHT));
        }
    }

    #[test]
    fn returns_stop_at_the_episodes_end_and_never_cross_the_write_point() {
        for prioritized in [false, true] {
            let (mut replay, mut rng) = (Replay::new(2, 8, 3, 2, prioritized), Rng::new(1));
            (0..3).for_each(|time| push_row(&mut replay, time));
            for now in 3..40 {
                push_row(&mut replay, now);
                let mut seen = std::collections::BTreeSet::new();
                for _ in 0..300 {
                    let drawn = replay.sample(0.5, &mut rng);
                    let (game, time) = (drawn.observed.compact[0], drawn.observed.compact[1]);
                    let period = [7, 5][usize::from(game)];
                    let to_end = period - time % period;
                    let steps = to_end.min(3);
                    let reward: f32 = (0..steps)
                        .map(|step| f32::from(time + step) * 0.5f32.powi(step.into()))
                        .sum();
                    let next = match game {
                        _ if to_end > 3 => Some(vec![game, time + 3]),
                        0 => None,
                        _ => Some(vec![FINAL, time + steps - 1]),
                    };
                    assert_eq!((drawn.reward, drawn.discount), (reward, 0.5f32.powi(steps.into())));
                    assert_eq!(drawn.next.map(|next| next.compact.to_vec()), next);
                    seen.insert(time);
                }
                assert!(seen.into_iter().eq(now.saturating_sub(7)..=now - 3));
                assert!(replay.finals.len() <= 2, "final observations leave with their steps");
            }
        }
    }
}
