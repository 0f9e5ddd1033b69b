//! `greedy`, `random` and noise.

use snake_agents::{Agent, Greedy, Noisy, Random};
use snake_env::Direction::*;
use snake_env::{Duel, Game, Moves, Position, Rng, Seat, Solo, derive_seed};

#[test]
fn greedy_breaks_ties_left_right_up_down() {
    let mut board = String::from(
        "
        ..*......
        .........
        *.W.*....
        ...7<....
        ..*...>>P
        stars=white",
    );
    for (expected, food) in [(Left, "*.W"), (Right, "W.*"), (Up, "..*......"), (Down, "*...>")] {
        let duel: Duel = board.parse().unwrap();
        assert_eq!(Greedy.choose(&duel, &mut Rng::new(0)), Ok(expected), "{duel}");
        board = board.replacen(food, &food.replace('*', "."), 1);
    }
}

#[test]
fn greedy_scores_as_the_original_program_in_solo() {
    const GAMES: u32 = 10_000;
    let mut rng = Rng::new(0);
    let play = |index: u32| {
        let mut game = Game::start(Solo::default(), derive_seed(3, index.into()));
        while game.play(Greedy.choose(game.position(), &mut rng).unwrap()).is_none() {}
        game.position().score(Seat::White)
    };
    let mean = f64::from((0..GAMES).map(play).sum::<u32>()) / f64::from(GAMES);
    // The standard error is 0.067.
    assert!((mean - 16.32).abs() < 0.25, "{mean}");
}

/// Left and up are fatal, and greedy goes right.
fn fork() -> Duel {
    "
    >>W.*.
    ......
    ...>>P"
        .parse()
        .unwrap()
}

#[test]
fn random_picks_every_safe_move_and_no_other() {
    let (duel, mut rng) = (fork(), Rng::new(1));
    let seen: Moves = (0..100).map(|_| Random.choose(&duel, &mut rng).unwrap()).collect();
    assert_eq!(seen, Moves::from_iter([Down, Right]));
}

#[test]
fn noise_replaces_its_share_of_moves_with_safe_ones() {
    let (duel, mut rng) = (fork(), Rng::new(2));
    for (noise, expected) in [(0.0, 0..=0), (0.2, 160..=240), (1.0, 930..=1070)] {
        let mut bot = Noisy::new(Box::new(Greedy), noise).unwrap();
        let alone = (0..1000).map(|_| bot.choose(&duel, &mut rng)).collect::<Vec<_>>();
        let together = (0..1000).flat_map(|_| bot.choose_many(&mut [(&duel, &mut rng)]));
        let moves: Vec<_> = together.chain(alone).map(Result::unwrap).collect();
        assert!(moves.iter().all(|&way| duel.safe_moves().contains(way)));
        let changed = moves.iter().filter(|&&way| way != Right).count();
        assert!(expected.contains(&changed), "noise {noise} changed {changed}");
    }
}

#[test]
fn noise_must_be_a_probability() {
    for noise in [-0.1, 1.1, f64::NAN] {
        let error = Noisy::<Duel>::new(Box::new(Greedy), noise).err().unwrap();
        assert!(error.to_string().contains("noise"), "{error}");
    }
}
