//! A learner of your own: advantage actor-critic (A2C), in a run's folder with curves and checkpoints.
//!
//! `cargo run --release -p snake-train --example own_learner`

use std::ops::ControlFlow;

use snake_env::{GameKind, Observation, Solo};
use snake_train::{Config, Error, Event, Learner, Rollout, RunFolder, Scores, Trainer, Training};

struct A2c {
    /// One for each shard. They hold nothing between calls, so there is nothing to checkpoint.
    rollouts: Vec<Rollout>,
}

impl Learner for A2c {
    fn name(&self) -> String {
        "a2c".into()
    }

    fn scores(&self) -> Scores {
        Scores::Logits
    }

    fn metrics(&self) -> &[&'static str] {
        &["critic_loss"]
    }

    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        let gamma = training.config().gamma as f32;
        let gradients = training.map_shards(&mut self.rollouts, |policy, games, rollout| {
            rollout.collect(policy, games, 8, |prediction, rng| prediction.sample(1.0, rng).0)?;
            rollout.compute_returns(gamma, |_| 0.9);
            let (observations, steps) = rollout.minibatch(0, 1);
            let actions: Vec<_> = steps.iter().map(|step| step.action).collect();

            let batch = policy.track(&observations);
            let returns = batch.column(steps.iter().map(|step| step.target));
            let advantages =
                batch.column(steps.iter().map(|step| step.target - step.prediction.value()));
            let actor_loss = -(batch.pick(batch.log_probabilities(), &actions) * advantages).mean();
            let critic_loss = (batch.values() - returns).square().mean();
            let logged = batch.mean(&critic_loss);
            Ok(batch.backward(actor_loss + critic_loss * 0.25).with_metric("critic_loss", logged))
        })?;
        training.update(gradients)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = Config::new(GameKind::Solo).with_observation(Observation::Board).with_steps(500_000).with_settings(
        "gamma = 0.95 \n games_at_once = 128 \n optimizer.learning_rate = 0.003 \n \
         network = { embedding = 64, hidden = [32] } \n eval = { every = 100_000, games = 50, final_games = 200 }",
    )?;
    let trainer = Trainer::builder(config, Solo::default())
        .learner(|config| A2c { rollouts: vec![Rollout::default(); config.shards] })
        .build()?;

    let scratch = tempfile::tempdir()?;
    let folder = RunFolder::create(scratch.path(), trainer.config())?;
    let report = trainer.run(&folder, |event| {
        if let Event::Evaluated(row) = event {
            println!("step {}: {:.1} food a game", row.step, row.mean_food);
        }
        ControlFlow::Continue(())
    })?;
    let report = report.ok_or("the run was stopped")?;
    println!(
        "the best model, on fresh games: {:.1} food a game",
        report.results[0].summary.mean_food
    );
    Ok(())
}
