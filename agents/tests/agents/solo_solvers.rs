//! `hamilton` and `solver`.

use snake_agents::{Agent, Hamilton, Noisy, Solver};
use snake_env::{Ending, Game, Position, Rng, Solo, SoloRules, derive_seed};

type Bot = Box<dyn Agent<Solo>>;

fn rules(rows: usize, columns: usize, start_length: usize) -> SoloRules {
    let mut rules = SoloRules::default();
    (rules.rows, rules.columns, rules.start_length) = (rows, columns, start_length);
    rules
}

fn both(rules: &SoloRules) -> [Bot; 2] {
    [Box::new(Hamilton::new(rules).unwrap()), Box::new(Solver::new(rules).unwrap())]
}

/// The last position of each of `games` games.
fn play(bot: &Bot, rules: SoloRules, games: u64) -> Vec<Solo> {
    let finish = |index| {
        let mut game = Game::start(Solo::new(rules).unwrap(), derive_seed(11, index));
        let (mut bot, mut rng) = (bot.clone(), Rng::new(index));
        while game.play(bot.choose(game.position(), &mut rng).unwrap()).is_none() {}
        game.position().clone()
    };
    (0..games).map(finish).collect()
}

fn is_full(solo: &Solo) -> bool {
    solo.outcome().is_some_and(|outcome| outcome.ending == Ending::Target)
}

fn assert_both_fill(rules: SoloRules, games: u64) {
    for end in both(&rules).iter().flat_map(|bot| play(bot, rules, games)) {
        assert!(is_full(&end), "{rules:?}\n{end}");
    }
}

#[test]
fn both_fill_every_small_board_from_every_start_under_both_tail_rules() {
    let sizes = (2..=7).flat_map(|rows| (2..=7).map(move |columns| (rows, columns)));
    for (rows, columns) in sizes.filter(|(rows, columns)| rows * columns % 2 == 0) {
        for start_length in 1..=columns {
            let mut rules = rules(rows, columns, start_length);
            for follow_tail in [false, true] {
                rules.follow_tail = follow_tail;
                assert_both_fill(rules, 3);
            }
        }
    }
}

#[test]
fn both_fill_long_and_large_boards() {
    for rules in [rules(2, 62, 62), rules(62, 3, 1), rules(3, 62, 5), rules(16, 15, 5)] {
        assert_both_fill(rules, 1);
    }
}

#[test]
fn both_eat_on_the_largest_board() {
    let rules = rules(62, 62, 5);
    for mut bot in both(&rules) {
        let (mut game, mut rng) = (Game::start(Solo::new(rules).unwrap(), 0), Rng::new(0));
        while game.position().score(game.position().mover()) < 30 {
            assert_eq!(game.play(bot.choose(game.position(), &mut rng).unwrap()), None);
        }
    }
}

#[test]
fn both_fill_the_standard_board_in_few_moves() {
    const GAMES: u32 = 40;
    let rules = SoloRules::default();
    // The plain cycle takes about 2,280.
    for (bot, limit) in both(&rules).iter().zip([1700, 1000]) {
        let ends = play(bot, rules, GAMES.into());
        assert!(ends.iter().all(is_full));
        let mean = ends.iter().map(Solo::round).sum::<u32>() / GAMES;
        assert!(mean < limit, "{mean}");
    }
}

#[test]
fn noise_is_survived_or_lost_to_without_a_panic() {
    let rules = rules(6, 6, 3);
    for bot in both(&rules) {
        let wins = [0.02, 0.3, 1.0].map(|noise| {
            let noisy: Bot = Box::new(Noisy::new(bot.clone(), noise).unwrap());
            play(&noisy, rules, 50).into_iter().filter(is_full).count()
        });
        assert!(wins[0] >= 25, "{wins:?}");
    }
}

#[test]
fn the_solver_takes_over_a_game_that_it_did_not_start() {
    // No cycle runs along this snake, which cuts the board in two.
    let start: Solo = "
        ..v...
        ..v...
        *.v...
        ..v...
        ..v...
        ..W..."
        .parse()
        .unwrap();
    for seed in 0..20 {
        let (mut solo, mut rng) = (start.clone(), Rng::new(seed));
        let mut solver = Solver::new(solo.rules()).unwrap();
        while solo.outcome().is_none() {
            solo.play(solver.choose(&solo, &mut rng).unwrap(), &mut rng);
        }
        assert!(is_full(&solo), "{solo}");
    }
}

#[test]
fn boards_without_a_cycle_and_invalid_rules_are_refused() {
    for (rules, fix) in [
        (rules(9, 7, 5), "9 by 7 has none: make `rows` or `columns` even"),
        (rules(64, 10, 5), "`rows`"),
        (rules(4, 4, 5), "`start_length`"),
    ] {
        for error in [Hamilton::new(&rules).unwrap_err(), Solver::new(&rules).unwrap_err()] {
            assert!(error.to_string().contains(fix), "{error}");
        }
    }
}

#[test]
fn a_game_on_another_board_is_forfeited() {
    for mut bot in both(&rules(6, 6, 5)) {
        let forfeit = bot.choose(&Solo::default(), &mut Rng::new(0)).unwrap_err();
        assert_eq!(forfeit.to_string(), "the bot was made for a board of 6 by 6, not 10 by 10");
    }
}
