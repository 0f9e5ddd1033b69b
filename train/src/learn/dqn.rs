//! DQN, with n-step returns, double Q and prioritised replay.

use snake_env::Rng;

use super::q_learning::{COLUMNS, QLearning, action_gap};
use super::replay::{Drawn, Entry, Replay, Turn};
use super::{Learner, Training, share, weighted_mean};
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
            let results = training.map_shards(&mut self.shards, |online, games, shard| {
                let mut gap = None;
                for _ in (0..rows).filter(|_| pass == 0) {
                    gap = play(games, &mut shard.replay, online, &q)?;
                    if config.dqn.prioritized {
                        shard.replay.prioritize(config.gamma as f32, config.dqn.n_step, |error| {
                            priority(config, error)
                        });
                    }
                }
                let learns = pass < updates;
                Ok((gap, learns.then(|| shard.learn(online, target, config, &q, games.rng()))))
            })?;
            let (gaps, gradients): (Vec<_>, Vec<_>) = results.into_iter().unzip();
            gaps.into_iter().flatten().for_each(|gap| training.record("action_gap", gap));
            if pass < updates {
                training.update(gradients.into_iter().flatten())?;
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

impl Shard {
    /// The gradient of the loss on steps drawn from its replay memory.
    fn learn(
        &mut self,
        online: &Policy,
        target: &Policy,
        config: &Config,
        q: &QLearning,
        rng: &mut Rng,
    ) -> Gradients {
        let (settings, replay) = (&config.dqn, &mut self.replay);
        let drawn: Vec<_> = (0..self.batch)
            .map(|_| replay.sample(config.gamma as f32, settings.n_step, rng))
            .collect();
        let (observations, actions): (Vec<_>, Vec<_>) =
            drawn.iter().map(|step| (step.observed, step.action)).unzip();
        // A step that is drawn more often counts for less.
        let weight = |step: &Drawn<'_>| {
            replay.frequency(step.slot).powf(-settings.importance_exponent as f32)
        };
        let weights: Vec<_> = drawn.iter().map(weight).collect();

        let mut targets = returns(&drawn, online, target, settings.double && q.alpha == 0.0);
        if q.alpha > 0.0 {
            for ((target, old), &action) in
                targets.iter_mut().zip(target.predict(&observations)).zip(&actions)
            {
                *target += q.bonus(&old, action);
            }
        }

        // The loss is the squared error of each played action's value.
        let pass = online.track_only(&observations, q.only(&actions));
        let values = q.values(&pass, &actions);
        let errors = values.clone() - pass.column(targets);
        let losses =
            q.taught(errors.clone().square(), &pass, drawn.iter().map(|step| step.teachers_move));
        let gradients = pass.backward((losses * pass.column(weights.clone())).mean());

        let [values, errors] =
            [q.logged(&pass, values), errors].map(|column| pass.numbers(&column));
        drop(pass);
        if settings.prioritized {
            let slots: Vec<_> = drawn.iter().map(|step| step.slot).collect();
            slots
                .into_iter()
                .zip(&errors)
                .for_each(|(slot, &error)| replay.set_priority(slot, priority(config, error)));
        }
        gradients
            .with_metric("mean_q", weighted_mean(values, &weights))
            .with_metric("td_error", weighted_mean(errors.into_iter().map(f32::abs), &weights))
    }
}

/// Each step's rewards, plus the discounted value that `target` gives the position after them. In
/// `double` Q-learning, `online` chooses the move that is valued there.
fn returns(drawn: &[Drawn<'_>], online: &Policy, target: &Policy, double: bool) -> Vec<f32> {
    let next: Vec<_> = drawn.iter().filter_map(|step| step.next).collect();
    let next_values: Vec<f32> = if double {
        let best: Vec<_> = online.predict(&next).iter().map(|seen| seen.best()).collect();
        target.predict_actions(&next, &best)
    } else {
        target.predict(&next).iter().map(|seen| seen.value()).collect()
    };
    let mut next_values = next_values.into_iter();
    let total = |step: &Drawn<'_>| {
        step.reward + step.discount * step.next.and_then(|_| next_values.next()).unwrap_or(0.0)
    };
    drawn.iter().map(total).collect()
}
