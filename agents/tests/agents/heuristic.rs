//! Each part of `heuristic` on a drawn position, and the whole bot in play.

use snake_agents::{Agent, Greedy, Heuristic};
use snake_env::Direction::{self, *};
use snake_env::{
    Duel, DuelRules, Ending, Game, NoDeals, Position, Rng, Seat, Solo, SoloRules, derive_seed,
};

fn duel(drawing: &str) -> Duel {
    drawing.parse().unwrap()
}

fn without(part: fn(&mut Heuristic) -> &mut bool) -> Heuristic {
    let mut bot = Heuristic::default();
    *part(&mut bot) = false;
    bot
}

fn choice<P>(mut bot: impl Agent<P>, position: &P) -> Direction {
    bot.choose(position, &mut Rng::new(0)).unwrap()
}

/// The move of the whole bot, and of the bot without `part`.
fn on_and_off(part: fn(&mut Heuristic) -> &mut bool, drawing: &str) -> (Direction, Direction) {
    let position = duel(drawing);
    (choice(Heuristic::default(), &position), choice(without(part), &position))
}

#[test]
fn target_is_the_speed_prop_then_a_star_then_food() {
    let board = "
        ...S....
        ........
        .>>W*...
        ........
        ...X....
        >>P.....";
    assert_eq!(on_and_off(|bot| &mut bot.target, board), (Up, Right));
    assert_eq!(on_and_off(|bot| &mut bot.target, &board.replace('S', ".")), (Down, Right));
}

#[test]
fn approach_closes_the_longer_gap_first() {
    let position = duel(
        "
        ........
        >>W.....
        .......*
        >>P.....",
    );
    assert_eq!(choice(Heuristic::default(), &position), Right);
    let (mut aimless, mut rng) = (without(|bot| &mut bot.approach), Rng::new(1));
    let seen = (0..50).map(|_| aimless.choose(&position, &mut rng).unwrap()).collect();
    assert_eq!(position.safe_moves(), seen);
}

#[test]
fn tail_check_refuses_a_dead_end() {
    let board = "
        ...####.
        >>W..*#.
        ..#####.
        ........
        .....>>P";
    assert_eq!(on_and_off(|bot| &mut bot.tail, board), (Up, Right));
}

#[test]
fn tail_check_accepts_a_cell_that_the_tail_will_have_reached() {
    let board = "
        #v######
        #v######
        #v...*##
        #>>W####
        ###.....
        >>P.....";
    assert_eq!(choice(Heuristic::default(), &duel(board)), Up);
}

#[test]
fn with_the_tail_lost_it_takes_the_most_room() {
    let board = "
        ###v#######
        ###v#######
        #*.W.....##
        ###########
        >>P........";
    assert_eq!(on_and_off(|bot| &mut bot.tail, board), (Right, Left));
}

#[test]
fn kill_takes_the_last_liberty() {
    let board = "
        >>P.....
        ..#W<<..
        ........
        ...*....";
    assert_eq!(on_and_off(|bot| &mut bot.kill, board), (Up, Down));
}

#[test]
fn kill_uses_diagonals_and_double_moves() {
    let board = "
        >>P.....
        ..#.W<<.
        ........
        ....*...\n";
    assert_eq!(choice(Heuristic::default(), &duel(board)), Down);
    assert_eq!(choice(Heuristic::default(), &duel(&format!("{board}stars=white"))), UpLeft);

    let mut position = duel(&format!("{board}speed=white"));
    for _ in 0..2 {
        position.play(choice(Heuristic::default(), &position), &mut NoDeals);
    }
    assert!(position.safe_moves_of(Seat::Pink).is_empty());
}

#[test]
fn danger_refuses_a_last_liberty_that_can_be_taken() {
    let board = "
        ........
        ...#....
        >>W...*.
        ...#P<<.
        ........";
    assert_eq!(on_and_off(|bot| &mut bot.danger, board), (Down, Right));
}

#[test]
fn danger_counts_diagonals_and_double_moves() {
    let board = "
        ........
        ...#....
        >>W...*.
        ...#.P<<
        ........\n";
    assert_eq!(choice(Heuristic::default(), &duel(board)), Right);
    for note in ["stars=pink", "speed=pink"] {
        assert_ne!(choice(Heuristic::default(), &duel(&format!("{board}{note}"))), Right);
    }
}

#[test]
fn encircle_goes_round_the_food_and_then_holds() {
    let laying = "
        ..........
        >>>>>>>W..
        .......*..
        ..........
        >>P.......";
    assert_eq!(on_and_off(|bot| &mut bot.encircle, laying), (Right, Down));
    let closed = "
        ....>>v...
        ....^*v...
        ....W<<...
        ....*.....
        >>P.......";
    assert_eq!(on_and_off(|bot| &mut bot.encircle, closed), (Up, Down));
}

/// White, `length` long, starts near two foods; pink is far away and plays `greedy`.
/// Returns white's length at the end, once it has won on the idle counter with a closed ring.
fn length_of_winning_ring(length: usize, notes: &str) -> usize {
    let mut rows = vec![".".repeat(40); 50];
    rows[0].replace_range(..length, &format!("{}W", ">".repeat(length - 1)));
    rows[4].replace_range(length..=length, "*");
    rows[7].replace_range(length + 3..length + 5, "*#");
    rows[49].replace_range(..3, ">>P");
    let mut game = Game::resume(duel(&format!("{}\n{notes}", rows.join("\n"))), 0);
    while game.position().outcome().is_none() {
        game.play(match game.position().mover() {
            Seat::White => choice(Heuristic::default(), game.position()),
            Seat::Pink => choice(Greedy, game.position()),
        });
    }
    let end = game.position();
    assert_eq!(end.outcome().unwrap().winner, Some(Seat::White), "{end}");
    assert!(end.has_decided(Seat::White), "{end}");
    end.snake(Seat::White).len()
}

#[test]
fn even_snakes_close_a_ring_as_they_are() {
    for length in [8, 10, 16, 24] {
        assert_eq!(length_of_winning_ring(length, ""), length);
    }
}

#[test]
fn odd_snakes_cut_a_corner_with_a_star_and_otherwise_eat_first() {
    for length in [9, 15, 23] {
        assert_eq!(length_of_winning_ring(length, "stars=white"), length);
        assert_eq!(length_of_winning_ring(length, ""), length + 1);
    }
}

#[test]
fn it_beats_greedy_and_often_by_encircling() {
    let (mut wins, mut rings) = (0, 0);
    for index in 0..400 {
        let seat = Seat::BOTH[index as usize % 2];
        let mut game = Game::start(Duel::default(), derive_seed(7, index));
        while game.position().outcome().is_none() {
            game.play(match game.position().mover() == seat {
                true => choice(Heuristic::default(), game.position()),
                false => choice(Greedy, game.position()),
            });
        }
        let outcome = game.position().outcome().unwrap();
        wins += u32::from(outcome.winner == Some(seat));
        rings += u32::from(outcome.ending == Ending::Timeout && game.position().has_decided(seat));
    }
    assert!(wins >= 376 && rings >= 100, "{wins} wins, {rings} by a ring");
}

#[test]
fn in_solo_the_tail_check_keeps_it_alive() {
    let mean_food = |mut bot: Heuristic| {
        let play = |seed| {
            let (mut game, mut rng) = (Game::start(Solo::default(), seed), Rng::new(!seed));
            while game.play(bot.choose(game.position(), &mut rng).unwrap()).is_none() {}
            game.position().score(Seat::White)
        };
        (0..50).map(play).sum::<u32>() / 50
    };
    assert!(mean_food(Heuristic::default()) > 55);
    assert!(mean_food(without(|bot| &mut bot.tail)) < 30);
}

/// Plays a game with random parts off, and checks that no move is needlessly fatal.
fn assert_survives<P: Position>(template: P, rng: &mut Rng)
where
    Heuristic: Agent<P>,
{
    let mut bot = Heuristic::default();
    let Heuristic { target, approach, tail, kill, danger, encircle, .. } = &mut bot;
    for part in [target, approach, tail, kill, danger, encircle] {
        *part = rng.chance(0.85);
    }
    let mut game = Game::start(template, rng.next_seed());
    while game.position().outcome().is_none() {
        let (way, safe) = (bot.choose(game.position(), rng).unwrap(), game.position().safe_moves());
        assert!(safe.is_empty() || safe.contains(way), "{bot:?} went {way}:\n{}", game.position());
        game.play(way);
    }
}

#[test]
fn it_never_dies_by_choice_under_any_rules() {
    let mut rng = Rng::new(11);
    for _ in 0..400 {
        let mut side = |least: usize| [least, 62, 5 + rng.below(20), 9][rng.below(4)];
        let mut rules = DuelRules::default();
        (rules.rows, rules.columns) = (side(3), side(4));
        rules.start_length = 3 + rng.below((rules.columns - 3).min(12));
        (rules.food_per_level, rules.target) = (1 + rng.below(12), 1 + rng.below(60) as u32);
        (rules.obstacles, rules.speed_props, rules.stars) =
            (rng.below(40), rng.below(4), rng.below(4));
        assert_survives(Duel::new(rules).unwrap(), &mut rng);

        let mut rules = SoloRules::default();
        (rules.rows, rules.columns) = (2 + rng.below(6), 3 + rng.below(6));
        (rules.start_length, rules.follow_tail) = (2 + rng.below(2), rng.chance(0.5));
        assert_survives(Solo::new(rules).unwrap(), &mut rng);
    }
}
