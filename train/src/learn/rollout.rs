//! Fresh steps of one shard's games, for learners without a replay memory.

use snake_env::{Direction, Rng};

use crate::{Error, Games, Observed, Policy, Prediction};

/// Some steps of each of a shard's games. Keep one for each shard, so that its memory is reused.
#[derive(Debug, Clone, Default)]
pub struct Rollout {
    observations: Vec<u8>,
    /// By time, then by game.
    steps: Vec<Played>,
    /// The value of each game after its last step.
    last_values: Vec<f32>,
    /// The order in which the steps are learned.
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
    pub advice: Option<Direction>,
    /// The reward.
    pub reward: f32,
    /// If the episode ended here, what is still to come: 0 at an ending, and after a truncation the
    /// value of the final position.
    pub final_value: Option<f32>,
    /// The return, once [`Rollout::compute_returns`] has been called.
    pub target: f32,
}

impl Rollout {
    /// Replaces its steps by `length` new ones of each game, with the moves that `choose` makes.
    pub fn collect(
        &mut self,
        policy: &Policy,
        games: &mut dyn Games,
        length: usize,
        choose: impl Fn(&Prediction, &mut Rng) -> Direction,
    ) -> Result<(), Error> {
        self.observations.clear();
        self.steps.clear();
        for _ in 0..length {
            let predictions = policy.predict(&games.observations());
            let actions: Vec<_> =
                predictions.iter().map(|seen| choose(seen, games.rng())).collect();
            let advice = games.advice()?;
            self.observations.extend_from_slice(games.compact());

            for (game, step) in games.step(&actions)?.iter().enumerate() {
                // A time limit is no ending: what would have followed still has its value.
                let final_value = step.terminated.then_some(0.0).or_else(|| {
                    let (compact, mask) = step.truncated.then(|| games.final_observation(game))?;
                    Some(policy.predict(&[Observed { compact: &compact, mask }])[0].value())
                });
                self.steps.push(Played {
                    prediction: predictions[game],
                    action: actions[game],
                    advice: advice[game],
                    reward: step.reward,
                    final_value,
                    target: 0.0,
                });
            }
        }
        self.last_values =
            policy.predict(&games.observations()).iter().map(Prediction::value).collect();
        self.order = (0..self.steps.len()).collect();
        Ok(())
    }

    /// Works out each step's λ-return, from the last step back. Less the step's value, that is its
    /// generalised advantage estimate. `lambda` tells how far the steps before one lean on its
    /// return (1) rather than on its value (0). No return runs across the end of an episode.
    pub fn compute_returns(&mut self, gamma: f32, lambda: impl Fn(&Played) -> f32) {
        let mut ahead = self.last_values.clone();
        for row in self.steps.chunks_exact_mut(ahead.len()).rev() {
            for (step, ahead) in row.iter_mut().zip(&mut ahead) {
                step.target = step.reward + gamma * step.final_value.unwrap_or(*ahead);
                let lambda = lambda(step);
                *ahead = lambda * step.target + (1.0 - lambda) * step.prediction.value();
            }
        }
    }

    /// All its steps, by time and then by game.
    pub fn steps(&self) -> &[Played] {
        &self.steps
    }

    /// Draws a new order for [`Rollout::minibatch`].
    pub fn shuffle(&mut self, rng: &mut Rng) {
        for step in 0..self.order.len() {
            self.order[step] = step;
            self.order.swap(step, rng.below(step + 1));
        }
    }

    /// The observations and the steps of part `part` out of `parts`.
    pub fn minibatch(&self, part: usize, parts: usize) -> (Vec<Observed<'_>>, Vec<Played>) {
        let (count, len) = (self.steps.len(), self.observations.len() / self.steps.len());
        let sample = |&index: &usize| {
            let step = self.steps[index];
            (
                Observed {
                    compact: &self.observations[index * len..][..len],
                    mask: step.prediction.mask(),
                },
                step,
            )
        };
        self.order[count * part / parts..count * (part + 1) / parts].iter().map(sample).unzip()
    }

    /// How many parts make batches of about `batch` steps out of all `rollouts`, with a step from each.
    pub fn parts(rollouts: &[Self], batch: usize) -> usize {
        let sizes = rollouts.iter().map(|rollout| rollout.steps.len());
        sizes.clone().sum::<usize>().div_ceil(batch).min(sizes.min().unwrap_or(1))
    }
}

#[cfg(test)]
mod tests {
    use snake_env::Moves;

    use super::*;

    #[test]
    fn returns_blend_values_stop_at_endings_and_bootstrap_at_truncations() {
        let step = |reward, value, final_value| Played {
            prediction: Prediction::new(&[0.0; 8], Moves::ALL, Some(value)),
            action: Direction::Up,
            advice: None,
            reward,
            final_value,
            target: 0.0,
        };
        let steps = vec![
            step(1.0, 0.0, None),
            step(2.0, 8.0, None),
            step(4.0, 6.0, Some(0.0)),
            step(3.0, 50.0, Some(20.0)),
            step(0.0, 100.0, None),
        ];
        let mut rollout = Rollout { steps, last_values: vec![10.0], ..Rollout::default() };
        // The trace is cut at the second step.
        rollout.compute_returns(0.5, |step| if step.reward == 2.0 { 0.0 } else { 0.5 });
        assert_eq!(
            rollout.steps.iter().map(|step| step.target).collect::<Vec<_>>(),
            [
                1.0 + 0.5 * 8.0,
                2.0 + 0.5 * (0.5 * 4.0 + 0.5 * 6.0),
                4.0,
                3.0 + 0.5 * 20.0,
                0.5 * 10.0
            ]
        );
    }
}
