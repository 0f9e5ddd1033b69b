//! Steps the duel environment as a learner would, against an opponent written as a closure.
//!
//! `cargo run -p snake-env --example step`

use snake_env::{Duel, Env, EnvSettings, Error, Observation, Position, Rng};

fn main() -> Result<(), Error> {
    let mut settings = EnvSettings::default();
    settings.observation = Observation::Moves;
    let opponent = |duel: &Duel, rng: &mut Rng| duel.safe_moves().pick(rng);
    let mut env = Env::against(Duel::default(), settings, opponent)?;

    println!("an observation has shape {:?}", env.reset(42).shape());
    let mut rng = Rng::new(1);
    let mut total_reward = 0.0;
    let last_step = loop {
        let action = env.mask().pick(&mut rng);
        let (_observation, step) = env.step(action);
        total_reward += step.reward;
        if step.terminated || step.truncated {
            break step;
        }
    };

    print!("{}", env.position());
    println!("{} earned {total_reward:.1} in {} steps", env.seat(), last_step.info.steps);
    println!("{:?}", last_step.info.outcome);
    Ok(())
}
