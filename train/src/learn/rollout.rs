//! Fresh steps of one shard's streams, for learners without a replay memory.

use snake_env::{Direction, Rng};

use super::{ByStream, Training};
use crate::{Error, Games, Gradients, Observed, Policy, Prediction};

/// Some steps of each of a shard's games. Keep one for each shard, so that its memory is reused.
#[derive(Debug, Clone, Default)]
pub struct Rollout {
    observations: Vec<u8>,
    observation_len: usize,
    /// In the order in which they were completed.
    steps: Vec<Played>,
    /// The steps that are learned, in that order.
    order: Vec<usize>,
}

/// One step of a [`Rollout`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Played {
    /// What the network said before the move.
    pub prediction: Prediction,
    /// The move.
    pub action: Direction,
    /// The teacher's move, if there is one.
    pub teachers_move: Option<Direction>,
    /// The reward.
    pub reward: f32,
    /// If the episode ended here, what is still to come: 0 at an ending, and after a truncation the
    /// value of the final position.
    pub final_value: Option<f32>,
    /// The return, once [`Rollout::compute_returns`] has been called.
    pub target: f32,
    /// How many steps it stands for, once the rollout has been thinned.
    pub(super) weight: f32,
    stream: usize,
    /// Whether it comes straight after its stream's step before.
    follows_on: bool,
    /// The value of its seat's next position.
    next_value: f32,
    /// The number of its observation.
    observation: usize,
}

impl Played {
    fn new(prediction: Prediction, action: Direction, stream: usize, observation: usize) -> Self {
        let (teachers_move, reward, final_value, next_value, target) = Default::default();
        Self {
            prediction,
            action,
            teachers_move,
            reward,
            final_value,
            target,
            weight: 1.0,
            stream,
            follows_on: true,
            next_value,
            observation,
        }
    }

    /// Its generalised advantage estimate: the return, less the value that was predicted.
    pub fn advantage(&self) -> f32 {
        self.target - self.prediction.value()
    }
}

impl Rollout {
    /// Replaces its steps by new ones, from `length` turns of each game with the moves that `choose`
    /// makes. A move whose step is not complete by then is left out.
    pub fn collect(
        &mut self,
        policy: &Policy,
        games: &mut dyn Games,
        length: usize,
        choose: impl Fn(&Prediction, &mut Rng) -> Direction,
    ) -> Result<(), Error> {
        self.observations.clear();
        self.steps.clear();
        // By stream: its move that is not complete yet, and its step that awaits a next value.
        let (mut open, mut latest) = (ByStream::<Played>::default(), ByStream::<usize>::default());
        let (mut turns, mut observed, mut finals) = (0, 0, Vec::new());
        loop {
            let observations = games.observations();
            let predictions = policy.predict(&observations);
            for (&stream, seen) in games.streams().iter().zip(&predictions) {
                if let Some(step) = latest.take(stream) {
                    self.steps[step].next_value = seen.value();
                }
            }
            if turns >= length && !self.steps.is_empty() {
                break;
            }
            self.observation_len = observations[0].compact.len();
            observations.iter().for_each(|one| self.observations.extend_from_slice(one.compact));

            let actions: Vec<_> =
                predictions.iter().map(|seen| choose(seen, games.rng())).collect();
            for (index, teachers_move) in games.teachers_moves()?.into_iter().enumerate() {
                let stream = games.streams()[index];
                let played =
                    Played::new(predictions[index], actions[index], stream, observed + index);
                // A move that its game's end left open breaks the stream.
                let follows_on = open.take(stream).is_none();
                open.set(stream, Some(Played { teachers_move, follows_on, ..played }));
            }
            for step in games.step(&actions)? {
                let Some(played) = open.take(step.stream) else { continue };
                finals.extend(
                    step.truncated
                        .then(|| (self.steps.len(), games.final_observation(step.stream))),
                );
                latest.set(step.stream, (!step.is_last()).then_some(self.steps.len()));
                self.steps.push(Played {
                    reward: step.reward,
                    final_value: step.terminated.then_some(0.0),
                    ..played
                });
            }
            (turns, observed) = (turns + 1, observed + actions.len());
        }
        // A time limit is no ending: what would have followed still has its value.
        let cut: Vec<_> =
            finals.iter().map(|(_, (compact, mask))| Observed { compact, mask: *mask }).collect();
        for (&(step, _), seen) in finals.iter().zip(policy.predict(&cut)) {
            self.steps[step].final_value = Some(seen.value());
        }
        self.order = (0..self.steps.len()).collect();
        Ok(())
    }

    /// Works out each step's λ-return, from the last step back. `lambda` tells how far the steps
    /// before one lean on its return (1) rather than on its value (0).
    ///
    /// A return runs over one stream, and never across the end of an episode.
    pub fn compute_returns(&mut self, gamma: f32, lambda: impl Fn(&Played) -> f32) {
        let mut ahead = ByStream::<f32>::default();
        for step in self.steps.iter_mut().rev() {
            let next = step.final_value.or(ahead.take(step.stream)).unwrap_or(step.next_value);
            step.target = step.reward + gamma * next;
            let blend = lambda(step) * step.target + (1.0 - lambda(step)) * step.prediction.value();
            ahead.set(step.stream, step.follows_on.then_some(blend));
        }
    }

    /// Keeps about `share` of the steps for learning, most likely those with large advantages. Each
    /// then counts for those that were left out, so the expected gradient stays the same.
    pub(super) fn thin(&mut self, share: f64, rng: &mut Rng) {
        if share == 1.0 {
            return;
        }
        let count = self.steps.len() as f32;
        let mean = self.steps.iter().map(|step| step.advantage().abs()).sum::<f32>() / count + 1e-9;
        self.order.retain(|&index| {
            let step = &mut self.steps[index];
            let chance = share as f32 * (0.25 + 0.75 * step.advantage().abs() / mean);
            // A shard must have something to learn from.
            let chance = if index == 0 { 1.0 } else { chance.min(1.0) };
            step.weight = 1.0 / chance;
            rng.chance(chance.into())
        });
        let kept = self.order.len() as f32 / count;
        self.order.iter().for_each(|&index| self.steps[index].weight *= kept);
    }

    /// All its steps, in the order in which they were completed.
    pub fn steps(&self) -> &[Played] {
        &self.steps
    }

    /// Draws a new order for [`Rollout::minibatch`].
    pub fn shuffle(&mut self, rng: &mut Rng) {
        (0..self.order.len()).for_each(|step| self.order.swap(step, rng.below(step + 1)));
    }

    /// The observations and the steps of part `part` out of `parts`.
    pub fn minibatch(&self, part: usize, parts: usize) -> (Vec<Observed<'_>>, Vec<Played>) {
        let (count, len) = (self.order.len(), self.observation_len);
        let sample = |&index: &usize| {
            let step = self.steps[index];
            let compact = &self.observations[step.observation * len..][..len];
            (Observed { compact, mask: step.prediction.mask() }, step)
        };
        self.order[count * part / parts..count * (part + 1) / parts].iter().map(sample).unzip()
    }
}

/// Makes `epochs` passes over the rollouts, with an update for each minibatch of about `batch` steps
/// before any thinning. `learn` gives the gradient of one shard's part of a minibatch.
pub(super) fn learn_in_epochs(
    training: &mut Training<'_>,
    rollouts: &mut [Rollout],
    batch: usize,
    epochs: usize,
    learn: impl Fn(&Policy, &[Observed<'_>], &[Played]) -> Gradients + Sync,
) -> Result<(), Error> {
    let steps: usize = rollouts.iter().map(|rollout| rollout.steps.len()).sum();
    let fewest = rollouts.iter().map(|rollout| rollout.order.len()).min().unwrap_or(1);
    let parts = steps.div_ceil(batch).min(fewest);
    for part in (0..epochs).flat_map(|_| 0..parts) {
        let gradients = training.map_shards(rollouts, |policy, games, rollout| {
            if part == 0 {
                rollout.shuffle(games.rng());
            }
            let (observations, steps) = rollout.minibatch(part, parts);
            Ok(learn(policy, &observations, &steps))
        })?;
        training.update(gradients)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use snake_env::Moves;

    use super::*;

    fn step(reward: f32, value: f32, stream: usize, final_value: Option<f32>) -> Played {
        let prediction = Prediction::new(&[0.0; 8], Moves::ALL, Some(value));
        Played {
            reward,
            final_value,
            next_value: 10.0,
            ..Played::new(prediction, Direction::Up, stream, 0)
        }
    }

    /// With γ one half, where each stream stops on a position worth 10.
    fn returns(steps: &[Played], lambda: impl Fn(&Played) -> f32) -> Vec<f32> {
        let mut rollout = Rollout { steps: steps.into(), ..Rollout::default() };
        rollout.compute_returns(0.5, lambda);
        rollout.steps.iter().map(|step| step.target).collect()
    }

    #[test]
    fn returns_blend_values_stop_at_endings_and_bootstrap_at_truncations() {
        let steps = [
            step(1.0, 0.0, 0, None),
            step(2.0, 8.0, 0, None),
            step(4.0, 6.0, 0, Some(0.0)),
            step(3.0, 50.0, 0, Some(20.0)),
            step(0.0, 100.0, 0, None),
        ];
        // The trace is cut at the second step.
        assert_eq!(
            returns(&steps, |step| if step.reward == 2.0 { 0.0 } else { 0.5 }),
            [
                1.0 + 0.5 * 8.0,
                2.0 + 0.5 * (0.5 * 4.0 + 0.5 * 6.0),
                4.0,
                3.0 + 0.5 * 20.0,
                0.5 * 10.0
            ]
        );
    }

    #[test]
    fn a_return_keeps_to_its_stream_and_stops_at_a_move_that_was_left_open() {
        let after_a_gap = Played { follows_on: false, ..step(16.0, 0.0, 0, Some(0.0)) };
        let steps = [
            step(1.0, 0.0, 0, None),
            step(2.0, 0.0, 5, None),
            step(4.0, 0.0, 0, None),
            step(8.0, 0.0, 5, None),
            after_a_gap,
        ];
        assert_eq!(returns(&steps, |_| 1.0), [1.0 + 0.5 * 9.0, 2.0 + 0.5 * 13.0, 9.0, 13.0, 16.0]);
    }

    #[test]
    fn thinning_keeps_the_mean_of_what_is_learned() {
        let mut rng = Rng::new(1);
        let skewed = |_| Played { target: rng.unit().powi(6) as f32, ..step(0.0, 0.0, 0, None) };
        let steps: Vec<_> = (0..20_000).map(skewed).collect();
        let mut rollout = Rollout { steps, order: (0..20_000).collect(), ..Rollout::default() };
        rollout.thin(0.3, &mut rng);
        let kept = rollout.order.iter().map(|&index| rollout.steps[index]);
        let mean =
            kept.map(|step| step.weight * step.target).sum::<f32>() / rollout.order.len() as f32;
        assert!(
            (4000..6500).contains(&rollout.order.len()) && (mean - 1.0 / 7.0).abs() < 0.005,
            "{mean}"
        );
    }
}
