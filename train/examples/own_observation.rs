//! An observation and a reward of your own, learned by the built-in DQN against a scripted bot.
//!
//! `cargo run --release -p snake-train --example own_observation`

use snake_agents::Random;
use snake_env::{Direction, Duel, GameKind, Position, Rewards, Seat, Symmetry};
use snake_eval::Match;
use snake_train::{Config, Encoder, Error, Form, Reward, Trainer, Transition};

/// For each direction: whether it leads nearer to food, and how much room lies that way.
struct Compass;

impl Encoder<Duel> for Compass {
    fn name(&self) -> String {
        "compass-v1".into()
    }

    fn form(&self) -> Form {
        Form::ActionRows { actions: 8, width: 2 }
    }

    /// Each byte reaches the network as a number from 0 to 1.
    fn encode(&self, duel: &Duel, seat: Seat, compact: &mut [u8]) -> Symmetry {
        let head = duel.snake(seat).head();
        for (row, direction) in compact.chunks_exact_mut(2).zip(Direction::ALL) {
            let next = head.step(direction);
            let is_nearer = distance_to_food(duel, next) < distance_to_food(duel, head);
            let ray = std::iter::successors(Some(next), |cell| Some(cell.step(direction)));
            let room = ray.take(5).take_while(|&cell| !duel.blocked().contains(cell)).count();
            row.copy_from_slice(&[255 * u8::from(is_nearer), 51 * room as u8]);
        }
        Symmetry::IDENTITY
    }
}

/// The usual rewards, and a little for each step towards food.
struct Approach;

impl Reward<Duel> for Approach {
    fn name(&self) -> String {
        "approach-v1".into()
    }

    fn reward(&self, step: &Transition<'_, Duel>) -> f32 {
        let (before, head) = (step.before, step.before.snake(step.seat).head());
        let is_nearer =
            distance_to_food(before, head.step(step.direction)) < distance_to_food(before, head);
        Rewards::default().reward(step) + if is_nearer { 0.01 } else { -0.01 }
    }
}

fn distance_to_food(duel: &Duel, from: snake_env::Cell) -> Option<u32> {
    duel.food().iter().map(|&food| from.manhattan(food)).min()
}

fn main() -> Result<(), Error> {
    let (duel, steps) = (Duel::default(), 200_000);
    let config = Config::new(GameKind::Duel)
        .with_opponent("random", 1.0)
        .with_steps(steps)
        .with_settings("gamma = 0.8 \n network.hidden = [16] \n dqn.target_every = 20")?;
    let mut trainer = Trainer::builder(config, duel.clone())
        .encoder(Compass)
        .reward(Approach)
        .agents(|_| Ok(Box::new(Random)))
        .build()?;

    let show = |when: &str, agent| {
        let games = Match::new(&duel, &agent).against(&Random).games(200).summary()?;
        println!(
            "{when}: score {:.2} against random, {:.1} food a game",
            games.score, games.mean_food
        );
        Ok::<(), Error>(())
    };
    show("before", trainer.agent())?;
    while trainer.advance()? < steps {}
    show(&format!("after {steps} steps"), trainer.agent())
}
