//! `Batch`: restarts, threads and stored state.

use std::collections::BTreeSet;

use snake_env::*;

use crate::episodes::Silent;
use crate::support::*;

type Player = fn(&Duel, &mut Rng) -> Direction;

fn duels(games: usize, seed: u64, opponent: Option<Player>) -> Batch<Duel, Player> {
    Batch::with_opponent(small_duel(), observing(Observation::Window), games, seed, opponent)
        .unwrap()
}

fn actions<P: TurnBased, O: Opponent<P> + Clone>(
    batch: &Batch<P, O>,
    rng: &mut Rng,
) -> Vec<Direction> {
    (0..batch.games()).map(|game| hungry_move(batch.position(game), rng)).collect()
}

fn run(batch: &mut Batch<Duel, Player>) -> (Vec<Step>, Vec<f32>) {
    let (mut rng, mut steps) = (Rng::new(0), Vec::new());
    for _ in 0..60 {
        steps.extend_from_slice(batch.step(&actions(batch, &mut rng)));
    }
    (steps, batch.observations().iter().copied().collect())
}

fn assert_batch_equals_envs<P: TurnBased, O: Opponent<P> + Clone>(
    template: P,
    opponent: Option<O>,
) {
    const GAMES: usize = 70;
    let settings = observing(Observation::Grid);
    let mut batch =
        Batch::with_opponent(template.clone(), settings, GAMES, 5, opponent.clone()).unwrap();
    let mut envs = vec![Env::with_opponent(template, settings, opponent).unwrap(); GAMES];
    let mut seeds: Vec<Rng> =
        (0..GAMES as u64).map(|game| Rng::new(derive_seed(5, game))).collect();
    envs.iter_mut().zip(&mut seeds).for_each(|(env, seeds)| _ = env.reset(seeds.next_seed()));
    let (mut rng, mut last, mut ended) = (Rng::new(0), vec![0.0; batch.observer().len()], 0);
    for _ in 0..200 {
        let actions = actions(&batch, &mut rng);
        batch.step(&actions);
        for (game, env) in envs.iter_mut().enumerate() {
            assert_eq!(batch.steps()[game], env.step(actions[game]).1);
            if batch.steps()[game].is_last() {
                assert_eq!(batch.final_observation(game, &mut last), env.mask());
                assert_eq!(last, env.observation().as_slice().unwrap());
                env.reset(seeds[game].next_seed());
                ended += 1;
            }
            assert_eq!(batch.observation(game), env.observation().as_slice().unwrap());
            assert_eq!(batch.masks()[game], env.mask());
        }
    }
    assert!(ended > GAMES / 2);
}

#[test]
fn a_batch_is_many_environments_that_restart() {
    assert_batch_equals_envs(Solo::default(), None::<NoOpponent>);
    assert_batch_equals_envs(small_duel(), None::<NoOpponent>);
    assert_batch_equals_envs(small_duel(), Some(hungry_move::<Duel>));
    assert_batch_equals_envs(small_duel(), Some(Silent));
}

#[test]
fn games_restarted_by_hand_are_those_of_an_environment() {
    let (settings, opponent) = (observing(Observation::Window), Some(hungry_move as Player));
    let mut env = Env::with_opponent(small_duel(), settings, opponent).unwrap();
    let (mut batch, mut seeds, mut rng) = (duels(1, 0, opponent), Rng::new(9), Rng::new(0));
    let mut out = vec![0.0; batch.observer().len()];
    batch.reset_each(|_| 9);
    for _ in 0..10 {
        env.reset(seeds.next_seed());
        loop {
            let action = hungry_move(env.position(), &mut rng);
            let step = batch.step_or_restart(&[Some(action)], &mut out)[0];
            assert_eq!(step, env.step(action).1);
            assert_eq!((&*out, batch.seat(0)), (env.observation().as_slice().unwrap(), env.seat()));
            if step.is_last() {
                break;
            }
        }
        let opening = batch.step_or_restart(&[None], &mut out)[0];
        assert_eq!((opening.reward, opening.is_last()), (0.0, false));
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let on = |threads| on_threads(threads, || run(&mut duels(200, 1, Some(hungry_move))));
    assert!(on(1) == on(3));
}

#[test]
fn a_restored_batch_goes_on_as_the_stored_one() {
    let mut batch = duels(70, 1, Some(hungry_move));
    run(&mut batch);
    let stored = serde_json::to_string(&batch.state()).unwrap();
    let mut restored = duels(70, 2, Some(hungry_move));
    assert_eq!(restored.restore(serde_json::from_str(&stored).unwrap()), Ok(Vec::new()));
    assert!(run(&mut restored) == run(&mut batch));
    assert!(duels(71, 1, Some(hungry_move)).restore(batch.state()).is_err());
    assert!(duels(70, 1, None).restore(batch.state()).is_err());
}

#[test]
fn neighbouring_seeds_share_no_games() {
    let mut deals = BTreeSet::new();
    for seed in 0..4 {
        let batch: Batch<Duel> =
            Batch::new(Duel::default(), observing(Observation::Window), 100, seed).unwrap();
        deals.extend((0..100).map(|game| batch.position(game).food().to_vec()));
    }
    assert_eq!(deals.len(), 400);
}

#[test]
fn the_learner_gets_both_seats_about_equally() {
    let mut batch = duels(1000, 0, Some(hungry_move));
    let white =
        batch.step(&[Direction::Up; 1000]).iter().filter(|step| step.info.seat == Seat::White);
    assert!((440..560).contains(&white.count()));
}

#[test]
fn the_final_observation_is_right_before_and_after_a_restart_on_request() {
    let mut batch: Batch<Solo> =
        Batch::new(Solo::default(), observing(Observation::Grid), 1, 3).unwrap();
    let [mut ended_on, mut next, mut found] = [(); 3].map(|()| vec![0.0; batch.observer().len()]);
    batch.step_or_restart(&[Some(Direction::Right)], &mut next);
    assert!(batch.step_or_restart(&[Some(Direction::Up)], &mut ended_on)[0].terminated);
    for _ in 0..2 {
        batch.final_observation(0, &mut found);
        assert_eq!(found, ended_on);
        batch.step_or_restart(&[None], &mut next);
        assert_ne!(next, ended_on);
    }
}

#[test]
fn a_game_can_be_started_from_a_position_in_either_seat() {
    let mut batch = duels(3, 1, Some(|duel: &Duel, rng: &mut Rng| duel.safe_moves().pick(rng)));
    let start = Game::start(small_duel(), 9).position().clone();
    batch.start_from(1, start.clone(), Seat::White, None).unwrap();
    assert_eq!((batch.position(1), batch.seat(1)), (&start, Seat::White));
    assert_eq!(batch.observation(1), observe(batch.observer(), &start, Seat::White));
    batch.start_from(1, start.clone(), Seat::Pink, None).unwrap();
    assert_eq!((batch.position(1).mover(), batch.seat(1)), (Seat::Pink, Seat::Pink));
    assert!(batch.start_from(0, Duel::default(), Seat::White, None).is_err());
}
