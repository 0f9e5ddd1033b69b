//! A network of your own: a gated layer over `board-v1`, trained by the built-in PPO.
//!
//! `cargo run --release -p snake-train --example own_network`

use snake_env::{GameKind, Observation, Solo};
use snake_eval::Match;
use snake_train::burn::module::Module;
use snake_train::burn::nn::Linear;
use snake_train::burn::tensor::activation::{relu, sigmoid};
use snake_train::config::Algorithm;
use snake_train::{BoardEmbedding, Config, Error, Inputs, Layers, Network, Outputs, Trainer, burn};

#[derive(Module, Debug)]
struct Gated {
    board: BoardEmbedding,
    content: Linear,
    gate: Linear,
    policy: Linear,
    critic: Linear,
}

impl Gated {
    fn new(layers: &mut Layers) -> Self {
        Self {
            board: BoardEmbedding::new(layers, 64, 0),
            content: layers.linear(64, 32),
            gate: layers.linear(64, 32),
            policy: layers.output(32, layers.actions()),
            critic: layers.output(32, 1),
        }
    }
}

impl Network for Gated {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        let board = relu(self.board.forward(inputs));
        let hidden = self.content.forward(board.clone()) * sigmoid(self.gate.forward(board));
        Outputs::new(self.policy.forward(hidden.clone()))
            .with_values(self.critic.forward(hidden).reshape([-1]))
    }
}

fn main() -> Result<(), Error> {
    let (solo, steps) = (Solo::default(), 500_000);
    let config = Config::new(GameKind::Solo)
        .with_algorithm(Algorithm::Ppo)
        .with_observation(Observation::Board)
        .with_steps(steps)
        .with_settings("games_at_once = 128 \n optimizer.learning_rate = 0.003")?;
    let mut trainer =
        Trainer::builder(config, solo.clone()).network("gated-v1", Gated::new).build()?;

    let food = |agent| Match::new(&solo, &agent).games(200).summary().map(|games| games.mean_food);
    println!("before: {:.1} food a game", food(trainer.agent())?);
    while trainer.advance()? < steps {}
    println!("after {steps} steps: {:.1} food a game", food(trainer.agent())?);
    Ok(())
}
