//! Environments against agents, as a newcomer writes them.

use snake_agents::{Agent, Heuristic, Lineup};
use snake_env::{Batch, Duel, Env, EnvSettings, Observation, Rewards};

fn settings() -> EnvSettings {
    let rewards = Rewards::default().with_step(0.25);
    EnvSettings::default().with_observation(Observation::Planes).with_rewards(rewards)
}

#[test]
fn a_seed_gives_the_same_game_and_return_in_an_env_and_in_a_batch() {
    let boxed: Box<dyn Agent<Duel>> = Box::new(Heuristic::default());
    let mut env = Env::against(Duel::default(), settings(), Heuristic::default()).unwrap();
    let mut batch = Batch::against(Duel::default(), settings(), 3, 0, boxed).unwrap();
    for seed in 0..4 {
        env.reset(seed);
        batch.start(2, seed);
        let mut total = 0.0;
        let last = loop {
            let masks = batch.mask_array();
            assert_eq!((masks.dim(), masks.row(2)), ((3, 8), env.mask_array().view()));
            let allowed = |mask: &[bool]| mask.iter().rposition(|&is_allowed| is_allowed).unwrap();
            let actions: Vec<_> = masks.as_slice().unwrap().chunks(8).map(allowed).collect();
            let (observations, steps) = batch.step_indices(&actions).unwrap();
            let (observation, step) = env.step_index(actions[2]).unwrap();
            assert_eq!(step, steps[2]);
            total += step.reward;
            if step.is_last() {
                break step;
            }
            assert_eq!(step.episode_return, None);
            assert_eq!(observations.outer_iter().nth(2).unwrap(), observation);
        };
        assert!(last.info.steps > 2 && last.episode_return == Some(total));
        assert_eq!(env.step_index(0).unwrap().1.episode_return, None, "it is told only once");
    }
}

#[test]
fn an_action_that_the_game_lacks_is_refused() {
    let lineup = Lineup::of(Box::new(Heuristic::default()));
    let mut env = Env::against(Duel::default(), settings(), lineup.clone()).unwrap();
    let refusal = env.step_index(env.action_count()).unwrap_err().to_string();
    assert!(refusal.contains("0 to 7"), "{refusal}");
    let mut batch = Batch::against(Duel::default(), settings(), 2, 0, lineup).unwrap();
    assert!(batch.step_indices(&[0]).is_err() && batch.step_indices(&[0, 8]).is_err());
}
