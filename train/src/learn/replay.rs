//! The replay memory of one shard: a ring of steps, each with a link to the next of its stream.
//!
//! An observation is stored once, in its compact form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snake_env::{Direction, Error, Moves, Rng};

use super::ByStream;
use super::observations::{Observations, Recalled};
use super::priorities::Priorities;
use crate::{Checkpoint, Observed, Parts, StreamStep};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Replay {
    pub(super) capacity: usize,
    /// So many of the newest steps are not drawn, since what follows them may be missing.
    pub(super) margin: usize,
    pub(super) observation_len: usize,
    /// Steps pushed so far, and those of them that have been given a priority.
    pub(super) pushed: u64,
    pub(super) prioritized: u64,
    pub(super) entries: Vec<Entry>,
    /// By far the largest, so they have a part of their own in a checkpoint.
    #[serde(skip)]
    pub(super) observations: Observations,
    /// For each truncated step, the observation and mask that it ended on.
    pub(super) finals: BTreeMap<usize, (Vec<u8>, Moves)>,
    pub(super) priorities: Option<Priorities>,
    /// The number of each stream's latest step.
    pub(super) latest: ByStream<u64>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) mask: Moves,
    pub(super) action: Direction,
    pub(super) teachers_move: Option<Direction>,
    /// What the position seemed worth when it was played.
    pub(super) value: f32,
    pub(super) reward: f32,
    pub(super) next: Next,
}

/// What follows a step.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Next {
    /// Its reward is not known, and never will be if its game was cut meanwhile.
    Open,
    /// Its stream's next step, which has not been pushed yet.
    Awaited,
    Slot(u32),
    Terminated,
    Truncated,
}

/// A step with the rewards from it on, for up to `n_step` steps.
#[derive(Debug)]
pub(super) struct Drawn {
    pub(super) slot: usize,
    pub(super) action: Direction,
    pub(super) teachers_move: Option<Direction>,
    pub(super) reward: f32,
    /// What the value of the position after them is worth.
    pub(super) discount: f32,
    /// False if not even its own reward is known, so that there is nothing to learn.
    pub(super) is_complete: bool,
    /// The step that the rewards stop at, or the episode's last.
    end: usize,
    has_ended: bool,
}

impl Replay {
    pub(super) fn new(
        capacity: usize,
        margin: usize,
        observation_len: usize,
        prioritized: bool,
    ) -> Self {
        let (entries, observations) =
            (Vec::with_capacity(capacity), Observations::new(capacity, observation_len));
        let priorities = prioritized.then(|| Priorities::new(capacity));
        let (pushed, prioritized, finals, latest) = Default::default();
        Self {
            capacity,
            margin,
            observation_len,
            pushed,
            prioritized,
            entries,
            observations,
            finals,
            priorities,
            latest,
        }
    }

    /// Adds the move that `stream` is about to make.
    pub(super) fn push(
        &mut self,
        stream: usize,
        observed: Observed<'_>,
        action: Direction,
        teachers_move: Option<Direction>,
        value: f32,
    ) {
        let slot = self.slot(self.pushed);
        if let Some(before) = self.latest_slot(stream, Next::Awaited) {
            self.entries[before].next = Next::Slot(slot as u32);
        }
        let entry = Entry {
            mask: observed.mask,
            action,
            teachers_move,
            value,
            reward: 0.0,
            next: Next::Open,
        };
        if slot == self.entries.len() {
            self.entries.push(entry);
        } else {
            if std::mem::replace(&mut self.entries[slot], entry).next == Next::Truncated {
                self.finals.remove(&slot);
            }
            self.set_priority(slot, 0.0);
        }
        self.observations.set(slot, observed.compact);
        self.latest.set(stream, Some(self.pushed));
        self.pushed += 1;
    }

    /// Notes what a stream's latest move has brought.
    pub(super) fn complete(
        &mut self,
        step: StreamStep,
        ended_on: impl FnOnce() -> (Vec<u8>, Moves),
    ) {
        let Some(slot) = self.latest_slot(step.stream, Next::Open) else { return };
        self.entries[slot].reward = step.reward;
        self.entries[slot].next = match (step.terminated, step.truncated) {
            (true, _) => Next::Terminated,
            (_, true) => Next::Truncated,
            _ => Next::Awaited,
        };
        // A time limit is no ending: what would have followed still has its value.
        self.finals.extend(step.truncated.then(|| (slot, ended_on())));
    }

    /// Gives a priority to each step that has left the margin. As in Ape-X, its first error comes
    /// from the values at play, so a step without surprise need never be drawn.
    pub(super) fn prioritize(&mut self, gamma: f32, n_step: usize, priority: impl Fn(f32) -> f32) {
        while self.priorities.is_some() && self.prioritized + (self.margin as u64) < self.pushed {
            let step = self.step(self.slot(self.prioritized), gamma, n_step);
            // A cut game has no later step, so the value before its last move stands in.
            let goes_on = !step.has_ended || self.finals.contains_key(&step.end);
            let ahead = if goes_on { step.discount * self.entries[step.end].value } else { 0.0 };
            let error = step.reward + ahead - self.entries[step.slot].value;
            self.set_priority(step.slot, if step.is_complete { priority(error) } else { 0.0 });
            self.prioritized += 1;
        }
    }

    /// Draws a step. The memory must hold one.
    pub(super) fn sample(&self, gamma: f32, n_step: usize, rng: &mut Rng) -> Drawn {
        let slot = match &self.priorities {
            Some(priorities) => priorities.find(rng.unit()).min(self.entries.len() - 1),
            None => self
                .slot(self.pushed - self.entries.len() as u64 + rng.below(self.drawable()) as u64),
        };
        self.step(slot, gamma, n_step)
    }

    /// What `step` counts for: the less, the more often it is drawn.
    pub(super) fn weight(&self, step: &Drawn, exponent: f32) -> f32 {
        let frequency = self
            .priorities
            .as_ref()
            .map_or(1.0, |all| all.share(step.slot) * self.drawable() as f32);
        if step.is_complete && frequency > 0.0 { frequency.powf(-exponent) } else { 0.0 }
    }

    /// Does nothing unless the memory is prioritised.
    pub(super) fn set_priority(&mut self, slot: usize, priority: f32) {
        if let Some(priorities) = &mut self.priorities {
            priorities.set(slot, priority);
        }
    }

    fn step(&self, slot: usize, gamma: f32, n_step: usize) -> Drawn {
        let Entry { action, teachers_move, next, .. } = self.entries[slot];
        let (mut end, mut reward, mut discount, mut has_ended) = (slot, 0.0, 1.0, false);
        for _ in 0..n_step {
            let entry = &self.entries[end];
            match entry.next {
                Next::Open | Next::Awaited => break,
                Next::Slot(next) => end = next as usize,
                Next::Terminated | Next::Truncated => has_ended = true,
            }
            (reward, discount) = (reward + discount * entry.reward, discount * gamma);
            if has_ended {
                break;
            }
        }
        let is_complete = !matches!(next, Next::Open | Next::Awaited);
        Drawn { slot, action, teachers_move, reward, discount, is_complete, end, has_ended }
    }

    /// What was seen before `step`.
    pub(super) fn before(&self, step: &Drawn) -> Recalled<'_> {
        self.recall(step.slot)
    }

    /// What was seen after the rewards of `step`, unless its episode had terminated.
    pub(super) fn after(&self, step: &Drawn) -> Option<Recalled<'_>> {
        if !step.has_ended {
            return Some(self.recall(step.end));
        }
        let (compact, mask) = self.finals.get(&step.end)?;
        Some(Recalled { compact: compact.into(), mask: *mask })
    }

    fn drawable(&self) -> usize {
        self.entries.len().saturating_sub(self.margin)
    }

    /// Where the latest step of `stream` is, if it is still there and is followed by `next`.
    fn latest_slot(&self, stream: usize, next: Next) -> Option<usize> {
        let step =
            self.latest.get(stream).filter(|step| self.pushed - step <= self.capacity as u64)?;
        Some(self.slot(step)).filter(|&slot| self.entries[slot].next == next)
    }

    pub(super) fn slot(&self, step: u64) -> usize {
        (step % self.capacity as u64) as usize
    }

    fn recall(&self, slot: usize) -> Recalled<'_> {
        Recalled { compact: self.observations.get(slot), mask: self.entries[slot].mask }
    }

    pub(super) fn save<'a>(&'a self, shard: usize, parts: &mut Parts<'a>) {
        parts.add(&format!("replay.{shard}"), 2, self);
        self.observations.save(&format!("observations.{shard}"), parts);
    }

    /// Becomes `stored`, with the observations of the checkpoint.
    pub(super) fn restore(
        &mut self,
        mut stored: Self,
        shard: usize,
        checkpoint: &Checkpoint<'_>,
    ) -> Result<(), Error> {
        let shape =
            |one: &Self| (one.capacity, one.margin, one.observation_len, one.priorities.is_some());
        if shape(self) != shape(&stored) {
            return Err(crate::checkpoint::misfit(&format!("replay.{shard}")));
        }
        self.observations.load(
            &format!("observations.{shard}"),
            stored.entries.len(),
            checkpoint,
        )?;
        stored.observations = std::mem::take(&mut self.observations);
        *self = stored;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FINAL: u8 = 255;

    fn push(replay: &mut Replay, stream: usize, time: u8) {
        let observed = Observed { compact: &[stream as u8, time], mask: Moves::STRAIGHT };
        replay.push(stream, observed, Direction::Up, None, 0.0);
    }

    /// The reward is the time.
    fn complete(replay: &mut Replay, stream: usize, time: u8, terminated: bool, truncated: bool) {
        let step = StreamStep { stream, reward: time.into(), terminated, truncated };
        replay.complete(step, || (vec![FINAL, time], Moves::STRAIGHT));
    }

    /// Stream 0 terminates on every 7th step, and stream 1 is truncated on every 5th.
    fn push_row(replay: &mut Replay, time: u8) {
        (0..2).for_each(|stream| push(replay, stream, time));
        complete(replay, 0, time, time % 7 == 6, false);
        complete(replay, 1, time, false, time % 5 == 4);
        replay.prioritize(0.5, 3, |_| 1.0);
    }

    #[test]
    fn a_return_keeps_to_its_stream_and_stops_at_a_move_that_was_left_open() {
        let mut replay = Replay::new(20, 0, 2, false);
        // Two seats take turns, and their game is cut with stream 1 to move. Another follows.
        for time in 0..7 {
            push(&mut replay, usize::from(time % 2), time);
            if ![0, 5].contains(&time) {
                complete(&mut replay, usize::from(1 - time % 2), time - 1, false, time == 4);
            }
        }
        let seen = |slot| {
            let step = replay.step(slot, 0.5, 3);
            step.is_complete.then(|| {
                (step.reward, replay.after(&step).unwrap().compact.to_vec(), step.discount)
            })
        };
        assert_eq!(seen(0), Some((0.0 + 0.5 * 2.0, vec![0, 4], 0.25)));
        assert_eq!(seen(1), Some((1.0 + 0.5 * 3.0, vec![FINAL, 3], 0.25)));
        assert_eq!(seen(4), None);
        assert_eq!(replay.weight(&replay.step(4, 0.5, 3), 1.0), 0.0);
    }

    #[test]
    fn returns_stop_at_the_episodes_end_and_never_cross_the_write_point() {
        for prioritized in [false, true] {
            let (mut replay, mut rng) = (Replay::new(16, 6, 2, prioritized), Rng::new(1));
            (0..3).for_each(|time| push_row(&mut replay, time));
            for now in 3..40 {
                push_row(&mut replay, now);
                let mut seen = std::collections::BTreeSet::new();
                for _ in 0..300 {
                    let drawn = replay.sample(0.5, 3, &mut rng);
                    let seen_before = replay.before(&drawn).compact;
                    let (game, time) = (seen_before[0], seen_before[1]);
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
                    assert_eq!(replay.after(&drawn).map(|next| next.compact.to_vec()), next);
                    seen.insert(time);
                }
                assert!(seen.into_iter().eq(now.saturating_sub(7)..=now - 3));
                assert!(replay.finals.len() <= 2, "final observations leave with their steps");
            }
        }
    }
}
