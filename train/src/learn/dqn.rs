//! DQN, with n-step returns, double Q and prioritised replay.

use snake_env::Rng;

use super::observations::Recalled;
use super::q_learning::{COLUMNS, QLearning, action_gap};
use super::replay::{Drawn, Replay};
use super::{Learner, Training, replay_v1, share};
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
        let shard = |index| {
            let games = share(config.games_at_once, shards, index);
            let (capacity, margin) =
                (settings.replay / config.games_at_once * games, config.replay_horizon() * games);
            let replay = Replay::new(capacity, margin, observation_len, settings.prioritized);
            Shard { replay, batch: share(settings.batch, shards, index) }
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
        let (turns, updates) = next_work(config, training.steps());

        // Playing shares its pass over the shards with the first update, so cores wait only once.
        for pass in 0..updates.max(1) {
            let target = &*self.target.get_or_insert_with(|| training.policy().clone());
            let results = training.map_shards(&mut self.shards, |online, games, shard| {
                let (mut gap, turns) = (None, if pass == 0 { turns } else { 0 });
                for _ in 0..turns {
                    gap = play(games, &mut shard.replay, online, &q)?;
                    shard.replay.prioritize(config.gamma as f32, config.dqn.n_step, |error| {
                        priority(config, error)
                    });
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
            let (name, games) = (format!("replay.{index}"), training.games(index));
            let stored = match checkpoint.version(&name) {
                Some(1) => replay_v1::read(checkpoint, index, games.streams())?,
                _ => checkpoint.part(&name, 2)?,
            };
            replay.restore(stored, index, checkpoint)?;
            games.interrupted().iter().for_each(|&stream| replay.latest.set(stream, None));
        }
        Ok(())
    }
}

/// The turns that each game plays after `steps`, which stop at the next update or the run's end,
/// and the updates that fall due with them.
fn next_work(config: &Config, steps: u64) -> (u64, u64) {
    let games = config.games_at_once as u64;
    let warmup = config.dqn.warmup.max(games * config.replay_horizon() as u64);
    let updates_by = |steps: u64| steps.saturating_sub(warmup) / config.dqn.update_every;
    let due = |turns| updates_by(steps + turns * games) - updates_by(steps);
    let most = config.dqn.update_every.div_ceil(games).min(16);
    let is_enough = |&turns: &u64| due(turns) > 0 || steps + turns * games >= config.steps;
    let turns = (1..most).find(is_enough).unwrap_or(most);
    (turns, due(turns))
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
    for (index, (observed, &stream)) in
        games.observations().into_iter().zip(games.streams()).enumerate()
    {
        replay.push(
            stream,
            observed,
            actions[index],
            teachers_moves[index],
            predictions[index].value(),
        );
    }
    for step in games.step(&actions)? {
        replay.complete(step, || games.final_observation(step.stream));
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
        let (before, actions): (Vec<_>, Vec<_>) =
            drawn.iter().map(|step| (replay.before(step), step.action)).unzip();
        let observations: Vec<_> = before.iter().map(Recalled::observed).collect();
        let weights: Vec<_> = drawn
            .iter()
            .map(|step| replay.weight(step, settings.importance_exponent as f32))
            .collect();

        let is_double = settings.double && q.alpha == 0.0;
        let mut targets = returns(replay, &drawn, online, target, is_double);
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
        let gradients = pass.backward(losses * pass.column(weights.clone()));

        let errors = pass.numbers(&errors);
        let gradients = q.logged(gradients, &pass, values, &errors, &weights);
        drop(pass);
        for (step, error) in drawn.iter().zip(errors).filter(|_| settings.prioritized) {
            replay.set_priority(step.slot, priority(config, error));
        }
        gradients
    }
}

/// Each step's rewards, plus the discounted value that `target` gives the position after them. In
/// `double` Q-learning, `online` chooses the move that is valued there.
fn returns(
    replay: &Replay,
    drawn: &[Drawn],
    online: &Policy,
    target: &Policy,
    double: bool,
) -> Vec<f32> {
    let after: Vec<_> = drawn.iter().map(|step| replay.after(step)).collect();
    let next: Vec<_> = after.iter().flatten().map(Recalled::observed).collect();
    let next_values: Vec<f32> = if double {
        let best: Vec<_> = online.predict(&next).iter().map(|seen| seen.best()).collect();
        target.predict_actions(&next, &best)
    } else {
        target.predict(&next).iter().map(|seen| seen.value()).collect()
    };
    let mut next_values = next_values.into_iter();
    let total = |(step, after): (&Drawn, &Option<_>)| {
        step.reward + step.discount * after.as_ref().and_then(|_| next_values.next()).unwrap_or(0.0)
    };
    drawn.iter().zip(&after).map(total).collect()
}
