//! Each subtle rule on a drawn position.

use snake_env::Direction::*;
use snake_env::Seat::*;
use snake_env::*;

/// Rows are separated by `/`.
fn after<P: Position>(board: &str, moves: &[Direction]) -> P {
    let mut game =
        Game::resume(P::parse(&board.replace('/', "\n"), Default::default()).unwrap(), 0);
    moves.iter().for_each(|&direction| _ = game.play(direction));
    game.position().clone()
}

fn end(position: &impl Position) -> Option<(Option<Seat>, Ending)> {
    position.outcome().map(|outcome| (outcome.winner, outcome.ending))
}

const WHITE_DIES: Option<(Option<Seat>, Ending)> = Some((Some(Pink), Ending::Death));

#[test]
fn a_snake_may_follow_its_own_tail_but_not_reverse_or_enter_the_other_tail() {
    let board = "v<....
                 >W>>P.
                 ....*.";
    assert_eq!(end(&after::<Duel>(board, &[Up])), None);
    assert_eq!(end(&after::<Duel>(board, &[Left])), WHITE_DIES);
    assert_eq!(end(&after::<Duel>(board, &[Right])), WHITE_DIES);
}

#[test]
fn a_diagonal_without_a_star_goes_sideways() {
    let board = "..v... / ..v.*. / ..W... / ...>>P";
    for (asked, made) in [(DownRight, Right), (UpRight, Right), (UpLeft, Left), (DownLeft, Left)] {
        assert_eq!(after::<Duel>(board, &[asked]), after(board, &[made]));
    }
}

#[test]
fn a_diagonal_is_fatal_only_between_two_blocked_sides() {
    let board = "..#...
                 >>W#*.
                 ......
                 ...>>P
                 stars=white";
    assert_eq!(end(&after::<Duel>(board, &[UpRight])), WHITE_DIES);
    assert_eq!(end(&after::<Duel>(board, &[DownRight])), None);
}

#[test]
fn the_own_tail_blocks_no_side_even_on_a_move_that_eats() {
    let board = "v<*...
                 >W#.*.
                 ...>>P
                 stars=white";
    let duel: Duel = after(board, &[UpRight]);
    assert_eq!((end(&duel), duel.score(White)), (None, 2));
}

#[test]
fn speed_starts_next_round_and_lasts_fifty() {
    let mut duel: Duel = after("v<.v<. / >WS>P* / ......", &[Right]);
    let mut moves = [0; 52];
    while duel.round() <= 52 {
        moves[duel.round() as usize - 1] += u32::from(duel.mover() == White);
        let snake = duel.snake(duel.mover());
        let onto_tail = snake.head().direction_to(snake.tail()).filter(|way| !way.is_diagonal());
        let way = onto_tail.unwrap_or(if snake.head().row() == 2 { Up } else { Left });
        duel.play(way, &mut NoDeals);
        assert_eq!(end(&duel), None);
    }
    assert_eq!((moves[0], &moves[1..51], moves[51]), (0, &[2; 50][..], 1));
    assert_eq!((duel.speed_holder(), duel.speed_counter(), duel.idle()), (None, 51, 53));
}

#[test]
fn the_next_level_is_dealt_only_when_the_round_is_over() {
    let board = format!(">>P.......{}/>>W*....../..........", "/..........".repeat(6));
    let between: Duel = after(&board, &[Right]);
    assert_eq!((between.scene().items.len(), between.mover()), (0, Pink));
    let next: Duel = after(&board, &[Right, Right]);
    let counts =
        [Item::Food, Item::Obstacle, Item::Speed, Item::Star].map(|item| next.items(item).len());
    assert_eq!((counts, next.level()), ([10, 20, 1, 2], 2));
}

#[test]
fn the_idle_limit_falls_on_whites_move_unless_it_eats() {
    let level = ">>P... / .>>W*. / ....*. / idle=200";
    assert_eq!(end(&after::<Duel>(level, &[Down])), Some((None, Ending::Timeout)));
    assert_eq!(end(&after::<Duel>(level, &[Right])), None);
    let ahead = ">>P... / >>>W*. / ...... / idle=200";
    assert_eq!(end(&after::<Duel>(ahead, &[Down])), Some((Some(White), Ending::Timeout)));
    assert_eq!(end(&after::<Duel>(ahead, &[Left])), WHITE_DIES);
}

#[test]
fn a_snake_with_no_safe_move_must_still_move() {
    let trapped: Duel = after("W<<... / >>P.*. / ......", &[]);
    assert_eq!((end(&trapped), trapped.safe_moves().len()), (None, 0));
    assert_eq!(trapped.mask(White), Moves::STRAIGHT);
}

#[test]
fn the_solo_tail_is_fatal_and_a_full_board_wins() {
    assert_eq!(end(&after::<Solo>("v<<.. / >>W.*", &[Up])), Some((None, Ending::Death)));
    assert_eq!(end(&after::<Solo>(">>>>v / *W<<<", &[Left])), Some((Some(White), Ending::Target)));
}

#[test]
fn a_loop_decides_only_if_its_diagonal_links_stay_open() {
    for (board, is_decided) in [
        ("........./.>>>v..../.W*.v..../.^<<<..../......>>P", true),
        // The link from the top right corner has a free cell inside the loop.
        ("........./.>>3...../.W*.v..../.^<<<..../......>>P", true),
        // Here that cell is an obstacle, so pink can shut the link from outside.
        ("........./.>>3...../.W*#v..../.^<<<..../......>>P", false),
        // And here it is shut already.
        ("........./.>>3#..../.W*#v..../.^<<<..../......>>P", false),
    ] {
        let duel: Duel = after(&format!("{board}/stars=white"), &[]);
        assert_eq!((duel.guarded_food(White), duel.has_decided(White)), (1, is_decided), "{duel}");
    }
}
