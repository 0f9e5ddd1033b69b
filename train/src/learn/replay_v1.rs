//! Reads the replay memory's first format: rows with one step of each game, in which the seats of
//! a game shared its column, and one lost what the other was paid.

use std::collections::BTreeMap;

use serde::Deserialize;
use snake_env::{Direction, Error, Moves};

use super::ByStream;
use super::priorities::Priorities;
use super::replay::{Entry, Next, Replay};
use crate::Checkpoint;

#[derive(Deserialize)]
struct Stored {
    games: usize,
    rows: usize,
    horizon: usize,
    observation_len: usize,
    pushed: u64,
    /// Each step's mask, action and reward, and whether it was its episode's last.
    steps: Vec<(Moves, Direction, f32, bool)>,
    finals: BTreeMap<usize, (Vec<u8>, Moves)>,
    priorities: Option<Priorities>,
}

/// The memory of `shard` without its observations. `streams` must move next, one in each game.
pub(super) fn read(
    checkpoint: &Checkpoint<'_>,
    shard: usize,
    streams: &[usize],
) -> Result<Replay, Error> {
    let old = checkpoint
        .part_that(&format!("replay.{shard}"), 1, |old: &Stored| old.games == streams.len())?;
    let advice: Vec<Option<Direction>> =
        checkpoint.optional_part(&format!("advice.{shard}"), 1)?.unwrap_or_default();
    // For each step: whether the other seat moved next, and the value at play.
    let mut turns: Vec<(bool, f32)> =
        checkpoint.optional_part(&format!("turns.{shard}"), 1)?.unwrap_or_default();
    turns.resize(old.steps.len(), (false, 0.0));

    let (capacity, margin) = (old.games * old.rows, old.games * old.horizon);
    let (mut entries, mut finals, mut latest) = (Vec::new(), BTreeMap::new(), ByStream::default());
    for (slot, &(mask, action, ..)) in old.steps.iter().enumerate() {
        let age = (old.pushed - 1 - slot as u64) % capacity as u64;
        let (mut at, mut later, mut reward, mut sign) = (slot, age as usize / old.games, 0.0, 1.0);
        // It follows the game until the same seat moves again.
        let next = loop {
            let (.., paid, is_last) = old.steps[at];
            (reward, sign) = (reward + sign * paid, if turns[at].0 { -sign } else { sign });
            match (is_last, old.finals.get(&at), sign > 0.0) {
                (true, None, _) => break Next::Terminated,
                (true, Some(ended_on), true) => {
                    finals.insert(slot, ended_on.clone());
                    break Next::Truncated;
                }
                (false, _, true) if later == 0 => {
                    latest.set(streams[slot % old.games], Some(old.pushed - 1 - age));
                    break Next::Awaited;
                }
                (false, _, true) => break Next::Slot(((at + old.games) % capacity) as u32),
                _ if is_last || later == 0 => break Next::Open,
                _ => (at, later) = ((at + old.games) % capacity, later - 1),
            }
        };
        let teachers_move = advice.get(slot).copied().flatten();
        entries.push(Entry { mask, action, teachers_move, value: turns[slot].1, reward, next });
    }
    let Stored { observation_len, pushed, priorities, .. } = old;
    let (prioritized, observations) = (pushed.saturating_sub(margin as u64), Default::default());
    Ok(Replay {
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
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Parts;

    #[test]
    fn each_seat_gets_its_own_rewards_and_its_own_next_step() {
        // White, pink twice, white, pink; a cut with white to move; white, pink's fatal move; white, pink.
        let passes = [true, false, true, true, true, true, false, true, true];
        let step =
            |time: i32| (Moves::STRAIGHT, Direction::Up, 2f32.powi(time), [4, 6].contains(&time));
        let finals = BTreeMap::from([(4usize, (vec![255u8], Moves::STRAIGHT))]);
        let stored = (
            1usize,
            20usize,
            6usize,
            1usize,
            9u64,
            Vec::from_iter((0..9).map(step)),
            finals,
            None::<Priorities>,
        );
        let (mut parts, mut bytes) = (Parts::default(), Vec::new());
        parts.add("replay.0", 1, &stored);
        parts.add("turns.0", 1, &passes.map(|passes| (passes, 0f32)).to_vec());
        parts.write(&mut bytes).unwrap();

        let replay = read(&Checkpoint::read(&bytes).unwrap(), 0, &[3]).unwrap();
        let expected = [
            (1.0 - 2.0 - 4.0, Next::Slot(3)),
            (2.0, Next::Slot(2)),
            (4.0 - 8.0, Next::Slot(4)),
            (8.0 - 16.0, Next::Truncated),
            (16.0, Next::Open),
            (32.0 - 64.0, Next::Terminated),
            (64.0, Next::Terminated),
            (128.0 - 256.0, Next::Awaited),
            (256.0, Next::Open),
        ];
        assert!(replay.entries.iter().map(|entry| (entry.reward, entry.next)).eq(expected));
        assert!(replay.finals.keys().eq([&3]) && replay.latest.get(3) == Some(7));
    }
}
