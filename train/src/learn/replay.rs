//! The replay memory of one shard: a ring of rows, each holding one step of every game.
//!
//! An observation is stored once, in its compact form. The next step of a game is one row on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snake_env::{Direction, Error, Moves, Rng};

use super::priorities::Priorities;
use crate::{Checkpoint, Observed, Parts};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Replay {
    games: usize,
    rows: usize,
    /// The most rows that a return may run over.
    horizon: usize,
    observation_len: usize,
    /// Steps pushed so far, of all games.
    pushed: u64,
    entries: Vec<Entry>,
    /// By far the largest part, so a checkpoint stores it as it is.
    #[serde(skip)]
    observations: Vec<u8>,
    /// For each truncated step, the observation and mask that it ended on.
    finals: BTreeMap<usize, (Vec<u8>, Moves)>,
    priorities: Option<Priorities>,
    /// The teacher's move for each step, in a run with a teacher. It is a part of its own too.
    #[serde(skip)]
    teachers_moves: Vec<Option<Direction>>,
    /// Another part, for each step.
    #[serde(skip)]
    turns: Vec<Turn>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) mask: Moves,
    pub(super) action: Direction,
    pub(super) reward: f32,
    /// Whether the episode ended here, for either reason.
    pub(super) is_last: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Turn {
    /// Whether the other seat moved next, and learns too.
    pub(super) passes: bool,
    /// What the position seemed worth when it was played.
    pub(super) value: f32,
}

/// A step with its seat's rewards from it on, for up to `n_step` of that seat's moves.
#[derive(Debug)]
pub(super) struct Drawn<'a> {
    pub(super) slot: usize,
    pub(super) observed: Observed<'a>,
    pub(super) action: Direction,
    pub(super) teachers_move: Option<Direction>,
    pub(super) reward: f32,
    /// Where the game stood after those steps; `None` if it had terminated.
    pub(super) next: Option<Observed<'a>>,
    /// What the value of `next` is worth. It is negative if that is the other seat's.
    pub(super) discount: f32,
    /// The step that the rewards stop at, or the episode's last.
    end: usize,
}

impl Replay {
    /// Room for `rows` steps of each game, which must be more than `horizon`.
    pub(super) fn new(
        games: usize,
        rows: usize,
        horizon: usize,
        observation_len: usize,
        prioritized: bool,
    ) -> Self {
        Self {
            games,
            rows,
            horizon,
            observation_len,
            pushed: 0,
            entries: Vec::with_capacity(games * rows),
            observations: Vec::with_capacity(games * rows * observation_len),
            finals: BTreeMap::new(),
            priorities: prioritized.then(|| Priorities::new(games * rows)),
            teachers_moves: Vec::new(),
            turns: vec![Turn::default(); games * rows],
        }
    }

    pub(super) fn save<'a>(&'a self, shard: usize, parts: &mut Parts<'a>) {
        parts.add(&format!("replay.{shard}"), 1, self);
        parts.add_bytes(&format!("observations.{shard}"), 1, &self.observations);
        parts.add(&format!("advice.{shard}"), 1, &self.teachers_moves);
        parts.add(&format!("turns.{shard}"), 1, &self.turns);
    }

    pub(super) fn load(&mut self, shard: usize, checkpoint: &Checkpoint<'_>) -> Result<(), Error> {
        let observations = checkpoint.bytes(&format!("observations.{shard}"), 1)?;
        let shape = |replay: &Self| {
            (
                replay.games,
                replay.rows,
                replay.horizon,
                replay.observation_len,
                replay.priorities.is_some(),
            )
        };
        let mut stored = checkpoint.part_that(&format!("replay.{shard}"), 1, |stored: &Self| {
            shape(self) == shape(stored)
                && stored.entries.len() * self.observation_len == observations.len()
        })?;
        stored.observations = std::mem::take(&mut self.observations);
        stored.observations.extend_from_slice(observations);
        stored.teachers_moves =
            checkpoint.optional_part(&format!("advice.{shard}"), 1)?.unwrap_or_default();
        stored.turns = checkpoint.optional_part(&format!("turns.{shard}"), 1)?.unwrap_or_default();
        stored.turns.resize(self.turns.len(), Turn::default());
        *self = stored;
        Ok(())
    }

    /// Starts a row with the observations of all games, and the teacher's moves there. [`Self::push`] completes it.
    pub(super) fn begin_row(&mut self, observations: &[u8], taught: &[Option<Direction>]) {
        let slot = self.slot(self.pushed);
        if !self.teachers_moves.is_empty() || taught.iter().any(Option::is_some) {
            self.teachers_moves.resize(self.games * self.rows, None);
            self.teachers_moves[slot..][..self.games].copy_from_slice(taught);
        }
        let start = slot * self.observation_len;
        match self.observations.get_mut(start..start + observations.len()) {
            Some(oldest) => oldest.copy_from_slice(observations),
            None => self.observations.extend_from_slice(observations),
        }
    }

    /// Adds what happened in the row's next game.
    pub(super) fn push(&mut self, entry: Entry, turn: Turn) {
        let slot = self.slot(self.pushed);
        self.turns[slot] = turn;
        match self.entries.get_mut(slot) {
            Some(oldest) => {
                if std::mem::replace(oldest, entry).is_last {
                    self.finals.remove(&slot);
                }
            }
            None => self.entries.push(entry),
        }
        self.set_priority(slot, 0.0);
        self.pushed += 1;
    }

    /// Gives a priority to each step that the latest row has completed. As in Ape-X, its first
    /// error comes from the values at play, so a step without surprise need never be drawn.
    pub(super) fn prioritize(&mut self, gamma: f32, n_step: usize, priority: impl Fn(f32) -> f32) {
        let Some(first) = self.pushed.checked_sub(((self.horizon + 1) * self.games) as u64) else {
            return;
        };
        for step in first..first + self.games as u64 {
            let Drawn { slot, reward, next, discount, end, .. } =
                self.step(self.slot(step), gamma, n_step);
            // A cut game has no later step, so the value before its last move stands in.
            let flips = self.entries[end].is_last && self.turns[end].passes;
            let ahead = next
                .map_or(0.0, |_| discount * self.turns[end].value * if flips { -1.0 } else { 1.0 });
            self.set_priority(slot, priority(reward + ahead - self.turns[slot].value));
        }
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

    /// Draws a step. The memory must hold more than `horizon` rows.
    pub(super) fn sample(&self, gamma: f32, n_step: usize, rng: &mut Rng) -> Drawn<'_> {
        let slot = match &self.priorities {
            Some(priorities) => priorities.find(rng.unit()),
            None => self
                .slot(self.pushed - self.entries.len() as u64 + rng.below(self.complete()) as u64),
        };
        self.step(slot, gamma, n_step)
    }

    /// How many times as often as the average step `slot` is drawn.
    pub(super) fn frequency(&self, slot: usize) -> f32 {
        self.priorities.as_ref().map_or(1.0, |all| all.share(slot) * self.complete() as f32)
    }

    /// The steps that can be drawn, since the rows that follow them are there.
    fn complete(&self) -> usize {
        self.entries.len() - self.horizon * self.games
    }

    fn step(&self, slot: usize, gamma: f32, n_step: usize) -> Drawn<'_> {
        let mut drawn = Drawn {
            slot,
            observed: self.observed(slot),
            action: self.entries[slot].action,
            teachers_move: self.teachers_moves.get(slot).copied().flatten(),
            reward: 0.0,
            next: None,
            discount: 1.0,
            end: slot,
        };
        // The seat that moves at `at` gains what the drawn one does, times `sign`.
        let (mut at, mut sign, mut own_moves, mut discount) = (slot, 1.0, 0, 1.0);
        for _ in 0..self.horizon {
            // The other seat's moves belong to the own move before them.
            if sign > 0.0 {
                if own_moves == n_step {
                    break;
                }
                (own_moves, discount) = (own_moves + 1, drawn.discount);
                drawn.discount *= gamma;
            }
            drawn.reward += sign * discount * self.entries[at].reward;
            sign = if self.turns[at].passes { -sign } else { sign };
            if self.entries[at].is_last {
                let next =
                    self.finals.get(&at).map(|(compact, mask)| Observed { compact, mask: *mask });
                return Drawn { next, discount: sign * drawn.discount, end: at, ..drawn };
            }
            at += self.games;
            at -= if at >= self.entries.len() { self.entries.len() } else { 0 };
        }
        Drawn { next: Some(self.observed(at)), discount: sign * drawn.discount, end: at, ..drawn }
    }

    /// Does nothing unless the memory is prioritised.
    pub(super) fn set_priority(&mut self, slot: usize, priority: f32) {
        if let Some(priorities) = &mut self.priorities {
            priorities.set(slot, priority);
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
            replay.push(
                Entry {
                    mask: Moves::STRAIGHT,
                    action: Direction::Up,
                    reward: time.into(),
                    is_last,
                },
                Turn::default(),
            );
        }
        if time % 5 == 4 {
            replay.truncate(1, (vec![FINAL, time], Moves::STRAIGHT));
        }
        replay.prioritize(0.5, 3, |_| 1.0);
    }

    #[test]
    fn where_both_seats_learn_a_return_runs_over_one_seats_own_moves() {
        // White, pink twice, white, pink; a cut with white to move; then white, and pink's fatal move.
        let turns = [true, false, true, true, true, true, false];
        let (mut replay, mut rng) = (Replay::new(1, 20, 6, 1, false), Rng::new(1));
        for time in 0..13 {
            replay.begin_row(&[time], &[None]);
            let entry = Entry {
                mask: Moves::STRAIGHT,
                action: Direction::Up,
                reward: 2f32.powi(time.into()),
                is_last: time == 6,
            };
            replay.push(
                entry,
                Turn { passes: turns.get(usize::from(time)) == Some(&true), value: 0.0 },
            );
            if time == 4 {
                replay.truncate(0, (vec![FINAL], Moves::STRAIGHT));
            }
        }
        let expected = [
            (1.0 - 2.0 - 4.0 + 0.5 * (8.0 - 16.0), Some((FINAL, 0.25))),
            (2.0 + 0.5 * (4.0 - 8.0), Some((4, 0.25))),
            (4.0 - 8.0 + 0.5 * 16.0, Some((FINAL, -0.25))),
            (8.0 - 16.0, Some((FINAL, 0.5))),
            (16.0, Some((FINAL, -0.5))),
            (32.0 - 64.0, None),
            (64.0, None),
        ];
        let mut seen = [false; 7];
        for drawn in (0..100).map(|_| replay.sample(0.5, 2, &mut rng)) {
            let next = drawn.next.map(|next| (next.compact[0], drawn.discount));
            assert_eq!((drawn.reward, next), expected[drawn.slot], "step {}", drawn.slot);
            seen[drawn.slot] = true;
        }
        assert_eq!(seen, [true; 7]);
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
                    let drawn = replay.sample(0.5, 3, &mut rng);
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
