//! DQN, with n-step returns, double Q and prioritised replay.

use rayon::prelude::*;
use snake_env::{Observe, Rng};

use super::replay::{Entry, Replay, Transition};
use super::shards::map_shards;
use super::{Actor, Learner, Student, share};
use crate::network::{Gradient, Lesson, Network};
use crate::run::checkpoint::{Checkpoint, Parts};
use crate::{Config, Error, config};

pub(super) struct Dqn {
    settings: config::Dqn,
    gamma: f32,
    games: u64,
    /// One for each shard.
    replays: Vec<Replay>,
    target_weights: Vec<f32>,
    /// `target_weights` on the device, made when first needed.
    target: Option<Network>,
}

impl Dqn {
    pub(super) fn new<P: Observe>(config: &Config, student: &Student, actors: &[Actor<P>]) -> Self {
        let settings = config.dqn.clone();
        let (rows, observation_len) =
            (settings.replay / config.games_at_once, student.blueprint.observer.compact_len());
        let replay = |actor: &Actor<P>| {
            Replay::new(
                actor.games.games(),
                rows,
                settings.n_step,
                observation_len,
                settings.prioritized,
            )
        };
        Self {
            replays: actors.iter().map(replay).collect(),
            gamma: config.gamma as f32,
            games: config.games_at_once as u64,
            target_weights: student.weights.clone(),
            target: None,
            settings,
        }
    }

    /// How many updates there should have been after `steps`.
    fn updates_due(&self, steps: u64) -> u64 {
        let warmup = self.settings.warmup.max(self.games * self.settings.n_step as u64);
        steps.saturating_sub(warmup) / self.settings.update_every
    }
}

impl<P: Observe> Learner<P> for Dqn {
    /// One step of every game, and the updates that fall due with it.
    fn advance(&mut self, student: &mut Student, actors: &mut [Actor<P>]) -> Result<(), Error> {
        let epsilon = student.epsilon();
        let updates =
            self.updates_due(student.steps + self.games) - self.updates_due(student.steps);
        student.steps += self.games;

        // Playing shares its pass over the shards with the first update, so cores wait only once.
        for pass in 0..updates.max(1) {
            let (settings, shards) = (&self.settings, actors.len());
            let target =
                &*self.target.get_or_insert_with(|| student.network_of(&self.target_weights));
            let work = |(shard, (actor, replay)): (usize, (&mut Actor<P>, &mut Replay))| {
                let online = student.network();
                if pass == 0 {
                    play(actor, replay, &online, epsilon);
                }
                let update = Update { settings, gamma: self.gamma, online: &online, target };
                (pass < updates).then(|| {
                    update.gradient(replay, share(settings.batch, shards, shard), &mut actor.rng)
                })
            };
            let parts = map_shards(actors.par_iter_mut().zip(&mut self.replays).enumerate(), work);

            if let Some(parts) = parts.into_iter().collect() {
                student.learn(parts)?;
                if student.updates().is_multiple_of(settings.target_every) {
                    self.target_weights.clone_from(&student.weights);
                    self.target = None;
                }
            }
        }
        Ok(())
    }

    fn save<'a>(&'a self, parts: &mut Parts<'a>) {
        parts.add("target", &self.target_weights);
        for (shard, replay) in self.replays.iter().enumerate() {
            parts.add(&format!("replay.{shard}"), replay);
            parts.add_bytes(&format!("observations.{shard}"), &replay.observations);
        }
    }

    fn load(
        &mut self,
        checkpoint: &Checkpoint<'_>,
        actors: &[Actor<P>],
        replaced: &[Vec<usize>],
    ) -> Result<(), snake_env::Error> {
        self.target_weights = checkpoint
            .part_that("target", |weights: &Vec<f32>| weights.len() == self.target_weights.len())?;
        for (shard, replay) in self.replays.iter_mut().enumerate() {
            let observations = checkpoint.bytes(&format!("observations.{shard}"))?;
            let mut stored: Replay = checkpoint
                .part_that(&format!("replay.{shard}"), |stored| {
                    replay.is_like(stored, observations.len())
                })?;
            stored.observations = std::mem::take(&mut replay.observations);
            stored.observations.extend_from_slice(observations);
            *replay = stored;
            replaced[shard]
                .iter()
                .for_each(|&game| replay.truncate(game, actors[shard].final_observation(game)));
        }
        Ok(())
    }
}

/// Makes a move in each of the actor's games, and remembers it.
fn play<P: Observe>(actor: &mut Actor<P>, replay: &mut Replay, online: &Network, epsilon: f64) {
    let (_, actions) = actor.choose(online, epsilon);
    let masks = actor.games.masks().to_vec();
    replay.begin_row(actor.games.observations().as_slice().expect("a batch is contiguous"));
    actor.step(&actions);

    let steps = actor.games.steps();
    for ((step, action), mask) in steps.iter().zip(actions).zip(masks) {
        replay.push(Entry { mask, action, reward: step.reward, is_last: step.terminated });
    }
    // A time limit is no ending: what would have followed still has its value.
    for game in (0..steps.len()).filter(|&game| steps[game].truncated) {
        replay.truncate(game, actor.final_observation(game));
    }
}

/// What one shard needs for its part of an update.
struct Update<'a> {
    settings: &'a config::Dqn,
    gamma: f32,
    online: &'a Network,
    target: &'a Network,
}

impl Update<'_> {
    fn gradient(&self, replay: &mut Replay, count: usize, rng: &mut Rng) -> Gradient {
        let batch: Vec<Transition<'_>> =
            (0..count).map(|_| replay.sample(self.gamma, rng)).collect();
        let targets = self.targets(&batch);

        // A step that is drawn more often counts for less.
        let lowest = batch.iter().map(|drawn| drawn.priority).fold(f32::INFINITY, f32::min);
        let importance = |drawn: &Transition<'_>| match self.settings.prioritized {
            true => (lowest / drawn.priority).powf(self.settings.importance_exponent as f32),
            false => 1.0,
        };
        let lesson = |(drawn, &target)| {
            let &Transition { observation, mask, action, .. } = drawn;
            Lesson {
                observation,
                mask,
                action,
                target,
                weight: importance(drawn) / self.settings.batch as f32,
            }
        };
        let gradient =
            self.online.gradient(&batch.iter().zip(&targets).map(lesson).collect::<Vec<_>>());

        let slots: Vec<usize> = batch.iter().map(|drawn| drawn.slot).collect();
        for ((slot, target), value) in slots.into_iter().zip(targets).zip(&gradient.values) {
            replay.set_priority(slot, || {
                ((target - value).abs() + 1e-3).powf(self.settings.priority_exponent as f32)
            });
        }
        gradient
    }

    /// The rewards, plus the discounted value of the best masked-in move after them.
    fn targets(&self, batch: &[Transition<'_>]) -> Vec<f32> {
        let next: Vec<_> = batch.iter().filter_map(|drawn| drawn.next).collect();
        let chooser = if self.settings.double { self.online } else { self.target };
        let values = chooser.values(next.iter().copied());
        let choices = next
            .iter()
            .zip(&values)
            .map(|(&(observation, mask), values)| (observation, mask, values.best(mask)));
        let next_values = match self.settings.double {
            true => self.target.values_of(choices),
            false => choices.zip(&values).map(|((.., best), values)| values.of(best)).collect(),
        };
        let mut next_values = next_values.into_iter();
        let target = |drawn: &Transition<'_>| {
            drawn.reward
                + drawn.discount * drawn.next.and_then(|_| next_values.next()).unwrap_or(0.0)
        };
        batch.iter().map(target).collect()
    }
}
