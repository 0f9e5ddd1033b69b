//! DQN, with n-step returns, double Q and prioritised replay.

use snake_env::Rng;

use super::replay::{Drawn, Entry, Replay};
use super::{Learner, Training, share};
use crate::{Checkpoint, Config, Error, Games, Gradients, Parts, Policy, Scores, config};

pub(super) struct Dqn {
    /// For each shard, its memory and its part of a batch.
    shards: Vec<(Replay, usize)>,
    /// `None` until the first step.
    target: Option<Policy>,
}

impl Dqn {
    pub(super) fn new(config: &Config, observation_len: usize) -> Self {
        let config::Dqn { replay, n_step, prioritized, batch, .. } = config.dqn;
        let shard = |index| {
            let (games, rows) =
                (share(config.games_at_once, config.shards, index), replay / config.games_at_once);
            (
                Replay::new(games, rows, n_step, observation_len, prioritized),
                share(batch, config.shards, index),
            )
        };
        Self { shards: (0..config.shards).map(shard).collect(), target: None }
    }
}

impl Learner for Dqn {
    fn name(&self) -> String {
        "dqn".into()
    }

    fn scores(&self) -> Scores {
        Scores::ActionValues
    }

    /// One step of every game, and the updates that fall due with it.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        let config = training.config();
        let (epsilon, teacher_weight) = (training.epsilon(), training.teacher_weight());
        let (steps, games) = (training.steps(), config.games_at_once as u64);
        let updates = updates_due(config, steps + games) - updates_due(config, steps);

        // Playing shares its pass over the shards with the first update, so cores wait only once.
        for pass in 0..updates.max(1) {
            let target = &*self.target.get_or_insert_with(|| training.policy().clone());
            let parts =
                training.map_shards(&mut self.shards, |online, games, (replay, batch)| {
                    if pass == 0 {
                        play(games, replay, online, epsilon)?;
                    }
                    let update = Update { config, teacher_weight, online, target };
                    Ok((pass < updates).then(|| update.gradients(replay, *batch, games.rng())))
                })?;
            if let Some(parts) = parts.into_iter().collect() {
                training.update(parts)?;
                if training.updates().is_multiple_of(config.dqn.target_every) {
                    self.target = Some(training.policy().clone());
                }
            }
        }
        Ok(())
    }

    fn save<'a>(&'a self, parts: &mut Parts<'a>) {
        if let Some(target) = &self.target {
            parts.add("target", 1, &target.weights());
        }
        for (shard, (replay, _)) in self.shards.iter().enumerate() {
            parts.add(&format!("replay.{shard}"), 1, replay);
            parts.add_bytes(&format!("observations.{shard}"), 1, &replay.observations);
            parts.add(&format!("advice.{shard}"), 1, &replay.advice);
        }
    }

    fn load(
        &mut self,
        checkpoint: &Checkpoint<'_>,
        training: &Training<'_>,
    ) -> Result<(), snake_env::Error> {
        if checkpoint.version("target").is_some() {
            let fits = |weights: &Vec<f32>| weights.len() == training.policy().weight_count();
            self.target =
                Some(training.policy().with_weights(&checkpoint.part_that("target", 1, fits)?));
        }
        for (shard, (replay, _)) in self.shards.iter_mut().enumerate() {
            let observations = checkpoint.bytes(&format!("observations.{shard}"), 1)?;
            let mut stored: Replay =
                checkpoint.part_that(&format!("replay.{shard}"), 1, |stored| {
                    replay.is_like(stored, observations.len())
                })?;
            stored.observations = std::mem::take(&mut replay.observations);
            stored.observations.extend_from_slice(observations);
            let advice = format!("advice.{shard}");
            if checkpoint.version(&advice).is_some() {
                stored.advice = checkpoint.part(&advice, 1)?;
            }
            *replay = stored;
            let games = training.games(shard);
            games
                .interrupted()
                .iter()
                .for_each(|&game| replay.truncate(game, games.final_observation(game)));
        }
        Ok(())
    }
}

/// How many updates there should have been after `steps`.
fn updates_due(config: &Config, steps: u64) -> u64 {
    let warmup = config.dqn.warmup.max((config.games_at_once * config.dqn.n_step) as u64);
    steps.saturating_sub(warmup) / config.dqn.update_every
}

/// Makes a move in each game, and remembers it.
fn play(
    games: &mut dyn Games,
    replay: &mut Replay,
    online: &Policy,
    epsilon: f64,
) -> Result<(), Error> {
    let predictions = online.predict(&games.observations());
    let actions: Vec<_> =
        predictions.iter().map(|seen| seen.epsilon_greedy(epsilon, games.rng())).collect();
    let advice = games.advice()?;
    replay.begin_row(games.compact(), &advice);

    let steps = games.step(&actions)?;
    for ((step, action), seen) in steps.iter().zip(actions).zip(predictions) {
        replay.push(Entry {
            mask: seen.mask(),
            action,
            reward: step.reward,
            is_last: step.terminated,
        });
    }
    // A time limit is no ending: what would have followed still has its value.
    for game in (0..steps.len()).filter(|&game| steps[game].truncated) {
        replay.truncate(game, games.final_observation(game));
    }
    Ok(())
}

/// What one shard needs for its part of an update.
struct Update<'a> {
    config: &'a Config,
    teacher_weight: f32,
    online: &'a Policy,
    target: &'a Policy,
}

impl Update<'_> {
    fn gradients(&self, replay: &mut Replay, count: usize, rng: &mut Rng) -> Gradients {
        let settings = &self.config.dqn;
        let drawn: Vec<_> =
            (0..count).map(|_| replay.sample(self.config.gamma as f32, rng)).collect();
        let targets = self.targets(&drawn);
        let (observations, actions): (Vec<_>, Vec<_>) =
            drawn.iter().map(|step| (step.observed, step.action)).unzip();

        let is_taught = self.teacher_weight > 0.0;
        let batch = match is_taught {
            true => self.online.track(&observations),
            false => self.online.track_actions(&observations, &actions),
        };
        let values = batch.scores_of(&actions);
        let mut errors = (values.clone() - batch.column(targets.iter().copied())).square();
        if settings.prioritized {
            // A step that is drawn more often counts for less.
            let lowest = drawn.iter().map(|step| step.priority).fold(f32::INFINITY, f32::min);
            let importance = |step: &Drawn<'_>| {
                (lowest / step.priority).powf(settings.importance_exponent as f32)
            };
            errors = errors * batch.column(drawn.iter().map(importance));
        }
        let mut loss = errors.mean();
        if is_taught {
            let advice: Vec<_> = drawn.iter().map(|step| step.advice).collect();
            loss = loss
                + batch.imitation_loss(&advice, self.config.teacher.temperature as f32)
                    * self.teacher_weight;
        }
        let values = batch.numbers(&values);
        let gradients =
            batch.backward(loss).with_metric("mean_q", values.iter().sum::<f32>() / count as f32);

        let slots: Vec<usize> = drawn.iter().map(|step| step.slot).collect();
        for ((slot, target), value) in slots.into_iter().zip(targets).zip(values) {
            replay.set_priority(slot, || {
                ((target - value).abs() + 1e-3).powf(settings.priority_exponent as f32)
            });
        }
        gradients
    }

    /// The rewards, plus the discounted value of the best masked-in move after them.
    fn targets(&self, drawn: &[Drawn<'_>]) -> Vec<f32> {
        let next: Vec<_> = drawn.iter().filter_map(|step| step.next).collect();
        let next_values: Vec<f32> = if self.config.dqn.double {
            let best: Vec<_> = self.online.predict(&next).iter().map(|seen| seen.best()).collect();
            self.target.predict_actions(&next, &best)
        } else {
            self.target.predict(&next).iter().map(|seen| seen.value()).collect()
        };
        let mut next_values = next_values.into_iter();
        let target = |step: &Drawn<'_>| {
            step.reward + step.discount * step.next.and_then(|_| next_values.next()).unwrap_or(0.0)
        };
        drawn.iter().map(target).collect()
    }
}
