//! DQN, with n-step returns, double Q and prioritised replay.

use snake_env::Rng;

use super::q_learning::{COLUMNS, METRICS, QLearning, action_gap};
use super::replay::{Drawn, Entry, Replay, Turn};
use super::{Learner, Training, share, weighted};
use crate::{Checkpoint, Config, Error, Games, Gradients, Parts, Policy, Scores};

pub(super) struct Dqn {
    shards: Vec<Shard>,
    /// `None` until the first step.
    target: Option<Policy>,
    scores: Scores,
}

struct Shard {
    replay: Replay,
    /// Its part of a batch.
    batch: usize,
    gradients: Gradients,
}

impl Dqn {
    pub(super) fn new(config: &Config, observation_len: usize) -> Self {
        let (settings, shards) = (&config.dqn, config.shards);
        let shard = |index| Shard {
            replay: Replay::new(
                share(config.games_at_once, shards, index),
                settings.replay / config.games_at_once,
                config.replay_horizon(),
                observation_len,
                settings.prioritized,
            ),
            batch: share(settings.batch, shards, index),
            gradients: Gradients::default(),
        };
        Self { shards: (0..shards).map(shard).collect(), target: None, scores: config.scores() }
    }
}

impl Learner for Dqn {
    fn name(&self) -> String {
        "dqn".into()
    }

    fn scores(&self) -> Scores {
        self.scores
    }

    fn metrics(&self) -> &[&'static str] {
        COLUMNS
    }

    /// Steps of every game up to the next update, and the updates that fall due with them.
    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        let (config, q) = (training.config(), QLearning::now(training));
        let (steps, games) = (training.steps(), config.games_at_once as u64);
        let updates_after =
            |rows| updates_due(config, steps + rows * games) - updates_due(config, steps);
        let is_enough =
            |&rows: &u64| updates_after(rows) > 0 || steps + rows * games >= config.steps;
        let most = config.dqn.update_every.div_ceil(games).min(16);
        let rows = (1..most).find(is_enough).unwrap_or(most);
        let updates = updates_after(rows);

        // Playing shares its pass over the shards with the first update, so cores wait only once.
        for pass in 0..updates.max(1) {
            let target = &*self.target.get_or_insert_with(|| training.policy().clone());
            let gaps = training.map_shards(&mut self.shards, |online, games, shard| {
                let mut gap = None;
                for _ in (0..rows).filter(|_| pass == 0) {
                    gap = play(games, &mut shard.replay, online, &q)?;
                    if config.dqn.prioritized {
                        shard.replay.prioritize(config.gamma as f32, config.dqn.n_step, |error| {
                            priority(config, error)
                        });
                    }
                }
                if pass < updates {
                    Update { config, q: &q, online, target }.backpropagate(shard, games.rng());
                }
                Ok(gap)
            })?;
            gaps.into_iter().flatten().for_each(|gap| training.record("action_gap", gap));
            if pass < updates {
                training.update(self.shards.iter().map(|shard| &shard.gradients))?;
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
        self.shards.iter().enumerate().for_each(|(index, shard)| shard.replay.save(index, parts));
    }

    fn load(
        &mut self,
        checkpoint: &Checkpoint<'_>,
        training: &Training<'_>,
    ) -> Result<(), snake_env::Error> {
        self.target = super::load_weights(checkpoint, "target", training.policy())?;
        for (index, Shard { replay, .. }) in self.shards.iter_mut().enumerate() {
            replay.load(index, checkpoint)?;
            let games = training.games(index);
            for &game in games.interrupted() {
                replay.truncate(game, games.final_observation(game));
            }
        }
        Ok(())
    }
}

/// How many updates there should have been after `steps`.
fn updates_due(config: &Config, steps: u64) -> u64 {
    let warmup = config.dqn.warmup.max((config.games_at_once * config.replay_horizon()) as u64);
    steps.saturating_sub(warmup) / config.dqn.update_every
}

fn priority(config: &Config, error: f32) -> f32 {
    (error.abs() + 1e-2).powf(config.dqn.priority_exponent as f32)
}

/// Makes a move in each game, and remembers it. Returns the mean gap between the best two.
fn play(
    games: &mut dyn Games,
    replay: &mut Replay,
    online: &Policy,
    q: &QLearning,
) -> Result<Option<f64>, Error> {
    let predictions = online.predict(&games.observations());
    let actions: Vec<_> = predictions.iter().map(|seen| q.choose(seen, games.rng())).collect();
    let teachers_moves = games.teachers_moves()?;
    replay.begin_row(games.compact(), &teachers_moves);

    let steps = games.step(&actions)?;
    for ((step, action), seen) in steps.iter().zip(actions).zip(&predictions) {
        let entry =
            Entry { mask: seen.mask(), action, reward: step.reward, is_last: step.terminated };
        replay.push(
            entry,
            Turn { passes: step.info.next_seat != step.info.seat, value: seen.value() },
        );
    }
    // A time limit is no ending: what would have followed still has its value.
    for game in (0..steps.len()).filter(|&game| steps[game].truncated) {
        replay.truncate(game, games.final_observation(game));
    }
    Ok(action_gap(predictions.iter()))
}

/// What one shard needs for its part of an update.
struct Update<'a> {
    config: &'a Config,
    q: &'a QLearning,
    online: &'a Policy,
    target: &'a Policy,
}

impl Update<'_> {
    fn backpropagate(&self, Shard { replay, batch, gradients }: &mut Shard, rng: &mut Rng) {
        let (settings, gamma) = (&self.config.dqn, self.config.gamma as f32);
        let drawn: Vec<_> =
            (0..*batch).map(|_| replay.sample(gamma, settings.n_step, rng)).collect();
        let (observations, actions): (Vec<_>, Vec<_>) =
            drawn.iter().map(|step| (step.observed, step.action)).unzip();
        let mut targets = self.returns(&drawn);
        if self.q.alpha > 0.0 {
            let old = self.target.predict(&observations);
            for ((target, old), &action) in targets.iter_mut().zip(&old).zip(&actions) {
                *target += self.q.bonus(old, action);
            }
        }

        let (asked, mut errors) = (self.q.needs_one_score().then_some(&actions[..]), Vec::new());
        self.online.backpropagate(&observations, asked, gradients, METRICS, |index, seen| {
            let step = &drawn[index];
            let loss @ (_, [.., error]) =
                self.q.loss(seen, step.action, targets[index], step.teachers_move);
            if !settings.prioritized {
                return loss;
            }
            errors.push((step.slot, error));
            // A step that is drawn more often counts for less.
            weighted(loss, replay.frequency(step.slot).powf(-settings.importance_exponent as f32))
        });
        for (slot, error) in errors {
            replay.set_priority(slot, priority(self.config, error));
        }
    }

    /// The rewards, plus the discounted value of the position after them.
    fn returns(&self, drawn: &[Drawn<'_>]) -> Vec<f32> {
        let next: Vec<_> = drawn.iter().filter_map(|step| step.next).collect();
        let next_values: Vec<f32> = if self.config.dqn.double && self.q.alpha == 0.0 {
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
