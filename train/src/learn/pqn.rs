//! PQN: Q(λ) on fresh steps of many games, with no replay memory and no target network.

use rayon::prelude::*;
use snake_env::{Direction, Moves, Observe, Rng};

use super::shards::map_shards;
use super::{Actor, Learner, Student};
use crate::network::{Gradient, Lesson, Network};
use crate::{Config, Error, config};

pub(super) struct Pqn {
    settings: config::Pqn,
    gamma: f32,
    games: usize,
    /// One for each shard. They are kept only to reuse their memory.
    rollouts: Vec<Rollout>,
}

/// Steps by time, then by game.
#[derive(Clone, Default)]
struct Rollout {
    observations: Vec<u8>,
    steps: Vec<Played>,
    /// The order in which the steps are learned.
    order: Vec<usize>,
}

#[derive(Debug, Clone, Copy)]
struct Played {
    mask: Moves,
    action: Direction,
    /// The highest value of the position that the move was made in.
    value: f32,
    /// The reward, until [`lambda_returns`] makes it the return.
    target: f32,
    is_last: bool,
    explored: bool,
}

impl Pqn {
    pub(super) fn new(config: &Config) -> Self {
        Self {
            settings: config.pqn.clone(),
            gamma: config.gamma as f32,
            games: config.games_at_once,
            rollouts: vec![Rollout::default(); config.shards],
        }
    }
}

impl<P: Observe> Learner<P> for Pqn {
    /// One rollout of every game, and a few passes of updates over it.
    fn advance(&mut self, student: &mut Student, actors: &mut [Actor<P>]) -> Result<(), Error> {
        let config::Pqn { rollout: length, lambda, batch, epochs } = self.settings;
        map_shards(actors.par_iter_mut().zip(&mut self.rollouts), |(actor, rollout)| {
            let network = student.network();
            rollout.play(actor, &network, length, student.epsilon(), self.gamma);
            lambda_returns(
                &mut rollout.steps,
                best_values(&network, actor.observations()),
                self.gamma,
                lambda as f32,
            );
        });
        student.steps += (length * self.games) as u64;

        // No update may find a shard without a step to give.
        let smallest = self.rollouts.iter().map(|rollout| rollout.steps.len()).min().unwrap_or(1);
        let updates = (length * self.games).div_ceil(batch).min(smallest);
        let weight = updates as f32 / (length * self.games) as f32;
        for update in (0..epochs).flat_map(|_| 0..updates) {
            let work = |(actor, rollout): (&mut Actor<P>, &mut Rollout)| {
                if update == 0 {
                    rollout.shuffle(&mut actor.rng);
                }
                rollout.gradient(&student.network(), update, updates, weight)
            };
            student.learn(map_shards(actors.par_iter_mut().zip(&mut self.rollouts), work))?;
        }
        Ok(())
    }
}

impl Rollout {
    fn play<P: Observe>(
        &mut self,
        actor: &mut Actor<P>,
        network: &Network,
        length: usize,
        epsilon: f64,
        gamma: f32,
    ) {
        self.observations.clear();
        self.steps.clear();
        for _ in 0..length {
            let (values, actions) = actor.choose(network, epsilon);
            let masks = actor.games.masks().to_vec();
            self.observations.extend_from_slice(
                actor.games.observations().as_slice().expect("a batch is contiguous"),
            );
            actor.step(&actions);

            for (game, step) in actor.games.steps().iter().enumerate() {
                let (mask, action, best) =
                    (masks[game], actions[game], values[game].best(masks[game]));
                let mut target = step.reward;
                // A time limit is no ending: what would have followed still has its value.
                if step.truncated {
                    let (observation, mask) = actor.final_observation(game);
                    target +=
                        gamma * best_values(network, [(&observation[..], mask)].into_iter())[0];
                }
                let value = values[game].of(best);
                self.steps.push(Played {
                    mask,
                    action,
                    value,
                    target,
                    is_last: step.is_last(),
                    explored: action != best,
                });
            }
        }
    }

    fn shuffle(&mut self, rng: &mut Rng) {
        self.order.clear();
        for step in 0..self.steps.len() {
            self.order.push(step);
            self.order.swap(step, rng.below(step + 1));
        }
    }

    /// The gradient of part `part` of `parts`.
    fn gradient(&self, network: &Network, part: usize, parts: usize, weight: f32) -> Gradient {
        let (count, len) = (self.steps.len(), self.observations.len() / self.steps.len());
        let lesson = |&step: &usize| {
            let Played { mask, action, target, .. } = self.steps[step];
            Lesson {
                observation: &self.observations[step * len..][..len],
                mask,
                action,
                target,
                weight,
            }
        };
        network.gradient(
            &self.order[count * part / parts..count * (part + 1) / parts]
                .iter()
                .map(lesson)
                .collect::<Vec<_>>(),
        )
    }
}

fn best_values<'a>(
    network: &Network,
    observations: impl Iterator<Item = (&'a [u8], Moves)>,
) -> Vec<f32> {
    network.values(observations).iter().map(|values| values.of(values.best(Moves::ALL))).collect()
}

/// Turns rewards into λ-returns, from the last step back. `ahead` holds each game's value after it.
fn lambda_returns(steps: &mut [Played], mut ahead: Vec<f32>, gamma: f32, lambda: f32) {
    for row in steps.chunks_exact_mut(ahead.len()).rev() {
        for (step, ahead) in row.iter_mut().zip(&mut ahead) {
            if !step.is_last {
                step.target += gamma * *ahead;
            }
            // What follows a random move says nothing of the moves that led up to it.
            let trust = if step.explored { 0.0 } else { lambda };
            *ahead = trust * step.target + (1.0 - trust) * step.value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn returns_blend_values_and_stop_at_endings_and_random_moves() {
        let step = |target, value, is_last, explored| Played {
            mask: Moves::ALL,
            action: Direction::Up,
            value,
            target,
            is_last,
            explored,
        };
        let mut steps = [
            step(1.0, 0.0, false, false),
            step(2.0, 8.0, false, true),
            step(4.0, 6.0, true, false),
            step(0.0, 100.0, false, false),
        ];
        lambda_returns(&mut steps, vec![10.0], 0.5, 0.5);
        assert_eq!(
            steps.map(|step| step.target),
            [1.0 + 0.5 * 8.0, 2.0 + 0.5 * (0.5 * 4.0 + 0.5 * 6.0), 4.0, 0.5 * 10.0]
        );
    }
}
