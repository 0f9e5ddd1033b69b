//! `search` and `territory` on drawn positions, and in play.

use snake_agents::{Agent, Greedy, Heuristic, Search, Territory};
use snake_env::Direction::{self, *};
use snake_env::{Duel, DuelRules, Ending, Game, Position, Rng, Seat, derive_seed};

fn search(nodes: u32) -> Search {
    let mut bot = Search::default();
    bot.nodes = nodes;
    bot
}

fn choice(mut bot: impl Agent<Duel>, duel: &Duel) -> Direction {
    bot.choose(duel, &mut Rng::new(0)).unwrap()
}

/// The winner, and how the game ends.
fn play(mut game: Game<Duel>, bots: [&mut dyn Agent<Duel>; 2]) -> (Option<Seat>, Ending) {
    loop {
        let (duel, mover) = (game.position(), game.position().mover());
        if duel.has_decided(mover) {
            return (Some(mover), Ending::Timeout);
        }
        let way = bots[mover.index()].choose(duel, &mut Rng::new(0)).unwrap();
        if let Some(outcome) = game.play(way) {
            return (outcome.winner, outcome.ending);
        }
    }
}

/// The wins of `bot` in 100 games, half of them from each seat.
fn wins(mut bot: impl Agent<Duel>, mut rival: impl Agent<Duel>) -> usize {
    let is_win = |&game: &u64| {
        let seat = Seat::BOTH[game as usize % 2];
        let mut bots: [&mut dyn Agent<Duel>; 2] = [&mut bot, &mut rival];
        bots.rotate_left(seat.index());
        play(Game::start(Duel::default(), derive_seed(5, game / 2)), bots).0 == Some(seat)
    };
    (0..100).filter(is_win).count()
}

#[test]
fn search_takes_the_contested_food_before_its_own() {
    let duel = "
        ...*................
        ....................
        .>>W...*......P<<...
        ....................
        ...................."
        .parse()
        .unwrap();
    assert_eq!(choice(Heuristic::default(), &duel), Up);
    assert_eq!(choice(Search::default(), &duel), Right);
}

#[test]
fn both_leave_a_food_that_the_other_snake_gets_first() {
    let duel = "
        ...*................
        ....................
        ....................
        ....................
        ....................
        .>>W...*.P<<........
        ...................."
        .parse()
        .unwrap();
    assert_eq!(choice(Heuristic::default(), &duel), Right);
    assert_eq!(choice(Search::default(), &duel), Up);
    assert_eq!(choice(Territory::default(), &duel), Up);
}

#[test]
fn search_closes_its_ring_without_biting_the_food_inside() {
    let duel = "
        ............
        ...>>v......
        ..>^*v......
        ....W<......
        ............
        >>P........."
        .parse()
        .unwrap();
    assert_eq!(choice(Search::default(), &duel), Left);
}

#[test]
fn search_traps_a_snake_against_the_wall() {
    let duel: Duel = "
        ..>>>P......
        >>>>>>W.....
        ............
        ............
        .*..........
        ............"
        .parse()
        .unwrap();
    let ending = play(Game::resume(duel, 0), [&mut Search::default(), &mut Search::default()]);
    assert_eq!(ending, (Some(Seat::White), Ending::Death));
}

#[test]
fn search_does_not_wait_out_the_idle_counter_unless_it_leads() {
    for seed in 0..30 {
        let mut game = Game::start(Duel::default(), seed);
        while !game.position().has_decided(game.position().mover()) {
            if let Some(outcome) = game.play(choice(search(50), game.position())) {
                assert_ne!(outcome.ending, Ending::Timeout, "{}", game.position());
                break;
            }
        }
    }
}

#[test]
fn both_win_their_share_of_games() {
    assert!(wins(search(200), Heuristic::default()) >= 68);
    assert!(wins(Territory::default(), Heuristic::default()) >= 45);
    assert!(wins(Territory::default(), Greedy) >= 85);
}

#[test]
fn any_budget_gives_a_safe_move() {
    let duel = Duel::default();
    for nodes in [0, 1, u32::MAX] {
        assert!(duel.safe_moves().contains(choice(search(nodes), &duel)));
    }
}

#[test]
fn neither_dies_by_choice_under_any_rules() {
    let mut rng = Rng::new(12);
    for _ in 0..150 {
        let mut side = |least: usize| [least, 62, 5 + rng.below(20), 9][rng.below(4)];
        let mut rules = DuelRules::default();
        (rules.rows, rules.columns) = (side(3), side(4));
        rules.start_length = 3 + rng.below((rules.columns - 3).min(12));
        (rules.food_per_level, rules.target) = (1 + rng.below(24), 1 + rng.below(60) as u32);
        (rules.obstacles, rules.speed_props, rules.stars) =
            (rng.below(40), rng.below(9), rng.below(9));
        let mut game = Game::start(Duel::new(rules).unwrap(), rng.next_seed());
        for _ in 0..300 {
            let (duel, safe) = (game.position(), game.position().safe_moves());
            let ways = [choice(search(50), duel), choice(Territory::default(), duel)];
            assert!(safe.is_empty() || ways.iter().all(|&way| safe.contains(way)), "{duel}");
            if game.play(ways[duel.mover().index()]).is_some() {
                break;
            }
        }
    }
}
