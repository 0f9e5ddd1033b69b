//! Fresh steps of one shard's games, for learners without a replay memory.

use snake_env::{Direction, Rng};

use super::Training;
use crate::{Error, Games, Gradients, Observed, Policy, Prediction};

/// Some steps of each of a shard's games. Keep one for each shard, so that its memory is reused.
#[derive(Debug, Clone, Default)]
pub struct Rollout {
    observations: Vec<u8>,
    /// By time, then by game.
    steps: Vec<Played>,
    /// The value of each game after its last step, for the seat that moves then.
    last_values: Vec<f32>,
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
    /// The reward. Where both seats learn, the other seat loses as much.
    pub reward: f32,
    /// Whether the other seat moves next, and learns too.
    pub passes_turn: bool,
    /// If the episode ended here, what is still to come: 0 at an ending, and after a truncation the
    /// value of the final position for the seat that would move next.
    pub final_value: Option<f32>,
    /// The return, once [`Rollout::compute_returns`] has been called.
    pub target: f32,
    /// How many steps it stands for, once the rollout has been thinned.
    pub(super) weight: f32,
}

impl Played {
    pub(super) fn new(prediction: Prediction, action: Direction) -> Self {
        let (teachers_move, final_value, passes_turn) = (None, None, false);
        Self {
            prediction,
            action,
            teachers_move,
            reward: 0.0,
            passes_turn,
            final_value,
            target: 0.0,
            weight: 1.0,
        }
    }

    /// Its generalised advantage estimate: the return, less the value that was predicted.
    pub fn advantage(&self) -> f32 {
        self.target - self.prediction.value()
    }
}

/// What lies ahead of a seat's latest move.
#[derive(Clone, Copy)]
struct Ahead {
    /// What it gets while the other seat moves.
    reward: f32,
    /// The return from its next move on.
    value: f32,
}

impl Ahead {
    /// For the seat to move and for the other, where a position is worth `value` to the first.
    fn both(value: f32) -> [Self; 2] {
        [value, -value].map(|value| Self { reward: 0.0, value })
    }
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
        let mut finals = Vec::new();
        for _ in 0..length {
            let predictions = policy.predict(&games.observations());
            let actions: Vec<_> =
                predictions.iter().map(|seen| choose(seen, games.rng())).collect();
            let teachers_moves = games.teachers_moves()?;
            self.observations.extend_from_slice(games.compact());

            for (game, step) in games.step(&actions)?.iter().enumerate() {
                finals.extend(
                    step.truncated.then(|| (self.steps.len(), games.final_observation(game))),
                );
                self.steps.push(Played {
                    teachers_move: teachers_moves[game],
                    reward: step.reward,
                    passes_turn: step.info.next_seat != step.info.seat,
                    final_value: step.terminated.then_some(0.0),
                    ..Played::new(predictions[game], actions[game])
                });
            }
        }
        // A time limit is no ending: what would have followed still has its value.
        let cut: Vec<_> =
            finals.iter().map(|(_, (compact, mask))| Observed { compact, mask: *mask }).collect();
        for (&(step, _), seen) in finals.iter().zip(policy.predict(&cut)) {
            self.steps[step].final_value = Some(seen.value());
        }
        self.last_values =
            policy.predict(&games.observations()).iter().map(Prediction::value).collect();
        self.order = (0..self.steps.len()).collect();
        Ok(())
    }

    /// Works out each step's λ-return, from the last step back. `lambda` tells how far the steps
    /// before one lean on its return (1) rather than on its value (0).
    ///
    /// A return runs over one seat's own moves, and never across the end of an episode. Where a
    /// game or the rollout is cut, the seat that is not to move takes minus the mover's value.
    pub fn compute_returns(&mut self, gamma: f32, lambda: impl Fn(&Played) -> f32) {
        let mut games: Vec<_> = self.last_values.iter().map(|&value| Ahead::both(value)).collect();
        for row in self.steps.chunks_exact_mut(games.len()).rev() {
            for (step, seats) in row.iter_mut().zip(&mut games) {
                *seats = step.final_value.map_or(*seats, Ahead::both);
                seats.swap(0, usize::from(step.passes_turn));
                let ([own, other], lambda) = (seats, lambda(step));
                step.target = step.reward + own.reward + gamma * own.value;
                let value = lambda * step.target + (1.0 - lambda) * step.prediction.value();
                *own = Ahead { reward: 0.0, value };
                other.reward -= step.reward;
            }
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

    /// All its steps, by time and then by game.
    pub fn steps(&self) -> &[Played] {
        &self.steps
    }

    /// Draws a new order for [`Rollout::minibatch`].
    pub fn shuffle(&mut self, rng: &mut Rng) {
        (0..self.order.len()).for_each(|step| self.order.swap(step, rng.below(step + 1)));
    }

    /// The observations and the steps of part `part` out of `parts`.
    pub fn minibatch(&self, part: usize, parts: usize) -> (Vec<Observed<'_>>, Vec<Played>) {
        let (count, len) = (self.order.len(), self.observations.len() / self.steps.len());
        let sample = |&index: &usize| {
            let (step, compact) = (self.steps[index], &self.observations[index * len..][..len]);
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

    fn step(reward: f32, value: f32, passes_turn: bool, final_value: Option<f32>) -> Played {
        let prediction = Prediction::new(&[0.0; 8], Moves::ALL, Some(value));
        Played { reward, passes_turn, final_value, ..Played::new(prediction, Direction::Up) }
    }

    /// With γ one half, for a rollout that ends on a position worth 10.
    fn returns(steps: &[Played], lambda: impl Fn(&Played) -> f32) -> Vec<f32> {
        let mut rollout =
            Rollout { steps: steps.into(), last_values: vec![10.0], ..Rollout::default() };
        rollout.compute_returns(0.5, lambda);
        rollout.steps.iter().map(|step| step.target).collect()
    }

    #[test]
    fn returns_blend_values_stop_at_endings_and_bootstrap_at_truncations() {
        let steps = [
            step(1.0, 0.0, false, None),
            step(2.0, 8.0, false, None),
            step(4.0, 6.0, false, Some(0.0)),
            step(3.0, 50.0, false, Some(20.0)),
            step(0.0, 100.0, false, None),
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
    fn a_seat_pays_for_both_moves_of_a_double_and_wins_by_the_others_fatal_move() {
        let steps = [
            step(1.0, 0.0, true, None),
            step(2.0, 0.0, false, None),
            step(4.0, 0.0, true, None),
            step(8.0, 6.0, true, None),
            step(-16.0, 0.0, false, Some(0.0)),
        ];
        let (white_last, pink_middle) = (8.0 + 16.0, 4.0 - 8.0 + 0.5 * -16.0);
        assert_eq!(
            returns(&steps, |_| 1.0),
            [
                1.0 - 2.0 - 4.0 + 0.5 * white_last,
                2.0 + 0.5 * pink_middle,
                pink_middle,
                white_last,
                -16.0
            ]
        );
        assert_eq!(returns(&steps, |_| 0.0)[0], 1.0 - 2.0 - 4.0 + 0.5 * 6.0, "its own next value");
    }

    #[test]
    fn at_a_cut_the_seat_that_is_not_to_move_takes_minus_the_movers_value() {
        let steps = [
            step(1.0, 0.0, true, None),
            step(2.0, 0.0, true, Some(20.0)),
            step(4.0, 0.0, true, None),
            step(8.0, 0.0, false, None),
        ];
        assert_eq!(
            returns(&steps, |_| 1.0),
            [1.0 - 2.0 + 0.5 * 20.0, 2.0 - 0.5 * 20.0, 4.0 - 8.0 - 0.5 * 10.0, 8.0 + 0.5 * 10.0]
        );
    }

    #[test]
    fn thinning_keeps_the_mean_of_what_is_learned() {
        let mut rng = Rng::new(1);
        let skewed =
            |_| Played { target: rng.unit().powi(6) as f32, ..step(0.0, 0.0, false, None) };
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
