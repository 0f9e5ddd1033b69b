//! The board view: it depends on the position alone, and turning it changes nothing but names.

use std::collections::BTreeSet;

use snake_env::*;

use crate::support::*;

/// The features and the tokens, without their padding.
fn view<P: TurnBased>(position: &P, seat: Seat, observation: Observation) -> (Vec<u16>, Vec<u16>) {
    let observer = Observer::new(position, observation, 5).unwrap();
    let &Form::Indices(layout) = observer.form() else { panic!("a board is a list of indices") };
    let indices: Vec<u16> =
        observe(&observer, position, seat).iter().map(|&index| index as u16).collect();
    let unpadded = |list: &[u16], limit| {
        let len = list.iter().take_while(|&&index| index != 0).count();
        assert!(
            list[len..].iter().all(|&index| index == 0)
                && list.iter().all(|&index| usize::from(index) < limit)
        );
        list[..len].to_vec()
    };
    let (features, tokens) = indices.split_at(layout.slots);
    (unpadded(features, layout.vocabulary), unpadded(tokens, layout.token_vocabulary))
}

/// The position on a board that is flipped, or turned on its side, by way of its drawing.
fn transformed<P: Position>(position: &P, symmetry: Symmetry) -> Option<P> {
    const ARROWS: [char; 8] = ['v', '>', '<', '^', '3', '9', '7', '1'];
    let (text, (rows, columns)) = (position.to_string(), position.size());
    let corner = symmetry.apply_offset((rows as i32 - 1, columns as i32 - 1));
    let mut board =
        vec![vec![' '; corner.1.unsigned_abs() as usize + 1]; corner.0.unsigned_abs() as usize + 1];
    for (row, line) in (0..).zip(text.lines().take(rows)) {
        for (column, symbol) in (0..).zip(line.chars()) {
            let (row, column) = symmetry.apply_offset((row, column));
            let link = ARROWS.iter().position(|&arrow| arrow == symbol);
            board[(row - corner.0.min(0)) as usize][(column - corner.1.min(0)) as usize] =
                link.map_or(symbol, |link| ARROWS[symmetry.apply(Direction::ALL[link]).index()]);
        }
    }
    let lines =
        board.iter().map(String::from_iter).chain(text.lines().skip(rows).map(String::from));
    // A board on its side may be too narrow for the rules.
    P::parse(&lines.collect::<Vec<_>>().join("\n"), *position.rules()).ok()
}

fn is_bent(snake: &Snake) -> bool {
    snake
        .cells()
        .zip(snake.cells().skip(1))
        .any(|(ahead, cell)| cell.step(snake.heading()) != ahead)
}

fn for_many_positions<P: TurnBased>(random: fn(&mut Rng) -> P, mut check: impl FnMut(&P)) {
    let mut rng = Rng::new(3);
    for seed in 0..120 {
        play_hungrily(&random(&mut rng), seed, |position| {
            if position.outcome().is_none()
                && position.snake(position.mover()).len() > 1
                && rng.chance(0.1)
            {
                check(position);
            }
        });
    }
}

fn check_function_of_the_position<P: TurnBased>(position: &P) {
    // A drawing keeps neither the order of dealing nor anything of the game's past.
    let redrawn = P::parse(&position.to_string(), *position.rules()).unwrap();
    for observation in [Observation::Board, Observation::BoardV2, Observation::UnturnedBoard] {
        for &seat in P::KIND.seats() {
            let (features, tokens) = view(position, seat, observation);
            assert_eq!(
                features.iter().collect::<BTreeSet<_>>().len(),
                features.len(),
                "{position}"
            );
            assert_eq!((features, tokens), view(&redrawn, seat, observation), "{position}");
        }
    }
}

#[test]
fn the_view_is_a_function_of_the_position() {
    for_many_positions(random_duel, check_function_of_the_position);
    for_many_positions(random_solo, check_function_of_the_position);
}

/// What the mover sees, and for each action of its view whether it survives and what it sees then.
fn futures<P: TurnBased>(position: &P) -> impl PartialEq + std::fmt::Debug + use<P> {
    let (seat, observer) =
        (position.mover(), Observer::new(position, Observation::BoardV2, 5).unwrap());
    let after = Direction::ALL.map(|action| {
        let mut next = position.clone();
        next.play(observer.board_move(position, seat, action), &mut NoDeals);
        (next.outcome(), is_bent(next.snake(seat)).then(|| view(&next, seat, Observation::BoardV2)))
    });
    (view(position, seat, Observation::BoardV2), observer.mask(position, seat), after)
}

fn count_commuting<P: TurnBased>(random: fn(&mut Rng) -> P) -> usize {
    let mut compared = 0;
    for_many_positions(random, |position| {
        // A straight snake has no side to mirror by.
        if is_bent(position.snake(position.mover())) {
            let expected = futures(position);
            for other in
                Symmetry::ALL.into_iter().filter_map(|symmetry| transformed(position, symmetry))
            {
                assert_eq!(futures(&other), expected, "{position}\n{other}");
                compared += 1;
            }
        }
    });
    compared
}

#[test]
fn turning_and_mirroring_the_board_commute_with_a_step() {
    assert!(count_commuting(random_duel) > 1000);
    assert!(count_commuting(random_solo) > 1000);
}

#[test]
fn the_heading_is_up_and_the_body_bends_right() {
    for_many_positions(random_duel, |duel| {
        let snake = duel.snake(duel.mover());
        let symmetry = Symmetry::facing_up(snake);
        let heading = symmetry.apply(snake.heading());
        assert!(matches!(heading, Direction::Up | Direction::UpRight));
        let rightward =
            snake.cells().map(|cell| match symmetry.apply_offset(snake.head().offset_to(cell)) {
                (_, columns) if heading == Direction::Up => columns,
                (rows, columns) => rows + columns,
            });
        assert!({ rightward }.find(|&side| side != 0).is_none_or(|side| side > 0), "{duel}");
        assert!(Direction::ALL.iter().all(|&way| symmetry.undo(symmetry.apply(way)) == way));
    });
}

#[test]
fn environments_take_actions_and_give_masks_in_the_view() {
    let settings = observing(Observation::Board);
    let mut env = Env::new(Solo::default(), settings).unwrap();
    let mut batch: Batch<Solo> = Batch::new(Solo::default(), settings, 1, 0).unwrap();
    // The snake starts along the top wall, heading right, so the wall is on its left.
    let expected = Moves::from_iter([Direction::Up, Direction::Right]);
    assert_eq!((env.mask(), batch.masks()[0]), (expected, expected));
    env.step(Direction::Right);
    batch.step(&[Direction::Right]);
    for solo in [env.position(), batch.position(0)] {
        assert_eq!(solo.snake(Seat::White).head(), Cell::new(2, 5));
    }
}

#[test]
fn the_second_version_only_adds_to_each_token() {
    for_many_positions(random_duel, |duel| {
        let [old, new] =
            [Observation::Board, Observation::BoardV2].map(|kind| view(duel, duel.mover(), kind));
        assert_eq!(old.0, new.0);
        assert!(old.1.chunks(10).eq(new.1.chunks(17).map(|token| &token[..10])), "{duel}");
    });
}

#[test]
fn the_second_version_tells_of_the_race() {
    // White is 2, 4 and 12 moves from the foods, and pink 11, 9 and 1. Pink has just gone left twice.
    let duel: Duel =
        "....................\n>>W.*.*.......*P<<..\n....................".parse().unwrap();
    let (_, tokens) = view(&duel, Seat::White, Observation::BoardV2);
    // Each part's index for the value 0.
    let zeros = [401, 437, 458, 491, 524, 541, 551];
    let values = |token: &[u16]| -> Vec<i32> {
        token[10..].iter().zip(zeros).map(|(&index, zero)| i32::from(index) - zero).collect()
    };
    assert_eq!(
        Vec::from_iter(tokens.chunks(17).map(values)),
        [[2, 2, 9, 9, 9, 1, 0], [7, 2, 5, 5, 5, 1, 0], [12, 2, -11, -11, -11, 0, 0]]
    );
}

/// A released observation never changes.
#[test]
fn the_view_of_whole_games_keeps_its_checksum() {
    fn checksum<P: TurnBased>(template: P, observation: Observation) -> u64 {
        let mut sum = 0u64;
        for seed in 0..20 {
            play_hungrily(&template, seed, |position| {
                let (features, tokens) = view(position, position.mover(), observation);
                for index in features.into_iter().chain(tokens) {
                    sum = sum.wrapping_mul(1_000_003).wrapping_add(index.into());
                }
            });
        }
        sum
    }
    assert_eq!(
        [
            checksum(Duel::default(), Observation::Board),
            checksum(Solo::default(), Observation::Board)
        ],
        [6172242869110867187, 6942067263218930152]
    );
    assert_eq!(checksum(Duel::default(), Observation::BoardV2), 4784312868535848220);
}
