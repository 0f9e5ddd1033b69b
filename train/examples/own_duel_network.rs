//! A network of your own for the duel: the built-in one, with a layer inserted between the items'
//! tokens and their pooling. It learns by PPO, from both seats.
//!
//! `cargo run --release -p snake-train --example own_duel_network`

use snake_agents::Greedy;
use snake_env::{Duel, GameKind, Observation};
use snake_eval::Match;
use snake_train::burn::module::Module;
use snake_train::burn::nn::Linear;
use snake_train::burn::tensor::activation::relu;
use snake_train::config::Algorithm;
use snake_train::{BoardEmbedding, Config, Error, Inputs, Layers, Network, Outputs, Trainer, burn};

#[derive(Module, Debug)]
struct DeepTokens {
    board: BoardEmbedding,
    per_token: Linear,
    hidden: Linear,
    policy: Linear,
    critic: Linear,
}

impl DeepTokens {
    fn new(layers: &mut Layers) -> Self {
        let board = BoardEmbedding::joined(layers, 64, 32);
        Self {
            per_token: layers.linear(32, 32),
            hidden: layers.linear(board.width(), 64),
            policy: layers.output(64, layers.actions()),
            critic: layers.output(64, 1),
            board,
        }
    }
}

impl Network for DeepTokens {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        let board = self.board.forward_with(inputs, |tokens| self.per_token.forward(relu(tokens)));
        let hidden = relu(self.hidden.forward(relu(board)));
        Outputs::new(self.policy.forward(hidden.clone()))
            .with_values(self.critic.forward(hidden).reshape([-1]))
    }
}

fn main() -> Result<(), Error> {
    let (duel, steps) = (Duel::default(), 3_000_000);
    let config = Config::new(GameKind::Duel)
        .with_algorithm(Algorithm::Ppo)
        .with_observation(Observation::Board)
        .with_steps(steps)
        .with_settings(
            "league.both_seats = 1 \n optimizer = { learning_rate = 0.004, muon = true }",
        )?;
    let mut trainer = Trainer::builder(config, duel.clone())
        .network("deep-tokens-v1", DeepTokens::new)
        .agents(|_| Ok(Box::new(Greedy)))
        .build()?;

    let show = |when: &str, agent| {
        let games = Match::new(&duel, &agent).against(&Greedy).games(200).summary()?;
        println!(
            "{when}: score {:.2} against greedy, {:.1} food a game",
            games.score, games.mean_food
        );
        Ok::<(), Error>(())
    };
    show("before", trainer.agent())?;
    while trainer.advance()? < steps {}
    show(&format!("after {steps} steps"), trainer.agent())
}
