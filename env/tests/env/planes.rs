//! `planes-v1` against a slow reference that asks about one cell at a time.

use snake_env::ndarray::{Array3, Axis, s};
use snake_env::*;

use crate::support::*;

/// Row and column, where the wall's are 0 and one more than the board's.
type Spot = (i32, i32);

fn spots(cells: impl IntoIterator<Item = Cell>) -> Vec<Spot> {
    cells.into_iter().map(|cell| (cell.row() as i32, cell.column() as i32)).collect()
}

/// What the plane of this name counts, in either game.
fn common_things<P: Position>(position: &P, seat: Seat, name: &str) -> Option<Vec<Spot>> {
    let (snake, (rows, columns)) = (position.snake(seat), position.size());
    let (rows, columns, symmetry) = (rows as i32, columns as i32, Symmetry::facing_up(snake));
    let links = "down right left up down_right up_right up_left down_left";
    Some(match name {
        "own_tail" => spots([snake.tail()]),
        "food" => spots(position.food().iter().copied()),
        "wall" => (0..rows + 2)
            .flat_map(|row| (0..columns + 2).map(move |column| (row, column)))
            .filter(|(row, column)| row % (rows + 1) == 0 || column % (columns + 1) == 0)
            .collect(),
        _ => {
            let link = links.split(' ').position(|link| name == format!("own_body_{link}"))?;
            let way = symmetry.undo(Direction::ALL[link]);
            let body = snake.cells().zip(snake.cells().skip(1));
            spots(body.filter(|(ahead, cell)| cell.step(way) == *ahead).map(|(_, cell)| cell))
        }
    })
}

fn duel_things(duel: &Duel, seat: Seat, name: &str) -> Vec<Spot> {
    let other = spots(duel.snake(seat.other()).cells());
    let items = |item| spots(duel.items(item).iter().copied());
    match name {
        "other_head" => other[..1].into(),
        "other_neck" => other[1..2].into(),
        "other_body" => other[2..other.len() - 1].into(),
        "other_tail" => other[other.len() - 1..].into(),
        "obstacle" => items(Item::Obstacle),
        "speed_prop" => items(Item::Speed),
        "star" => items(Item::Star),
        "blocked" => {
            let (own, (rows, columns)) = (spots(duel.snake(seat).cells()), duel.size());
            let taken = [&own[..], &other, &items(Item::Obstacle)].concat();
            let is_on_board = |&(row, column): &Spot| {
                (1..=rows as i32).contains(&row) && (1..=columns as i32).contains(&column)
            };
            let close = (0..25).filter(|&it| it != 12);
            let close = close.map(|it| (own[0].0 + it / 5 - 2, own[0].1 + it % 5 - 2));
            close.filter(|spot| !is_on_board(spot) || taken.contains(spot)).collect()
        }
        _ => common_things(duel, seat, name).unwrap(),
    }
}

/// Compares all planes but the counters, and returns those.
fn check<P: TurnBased>(position: &P, seat: Seat, things: impl Fn(&str) -> Vec<Spot>) -> Vec<f32> {
    let observer = Observer::new(position, Observation::Planes, 5).unwrap();
    let (names, symmetry) = (observer.plane_names(), observer.symmetry(position, seat));
    let found = observe(&observer, position, seat);
    let found = Array3::from_shape_vec((names.len(), 11, 11), found).unwrap();
    let counters = names.iter().position(|&name| name == "counters_0").unwrap();
    for (name, plane) in names[..counters].iter().zip(found.axis_iter(Axis(0))) {
        let side = [("_3x3", 3), ("_7x7", 7)].into_iter().find(|(end, _)| name.ends_with(end));
        let (end, side) = side.unwrap_or(("", 1));
        let (kind, middle) = match name.trim_end_matches(end).strip_suffix("_round_other") {
            Some(kind) => (kind, seat.other()),
            None => (&name[..name.len() - end.len()], seat),
        };
        let (things, head) = (things(kind), spots([position.snake(middle).head()])[0]);
        for ((row, column), &count) in plane.indexed_iter() {
            let is_in_block = |&&(r, c): &&Spot| {
                let (down, right) = symmetry.apply_offset((r - head.0, c - head.1));
                [(down, row), (right, column)]
                    .iter()
                    .all(|&(offset, block)| (offset - side * (block as i32 - 5)).abs() <= side / 2)
            };
            let expected = things.iter().filter(is_in_block).count();
            assert_eq!(count, expected as f32, "{name} at {row}, {column}\n{position}");
        }
    }
    found.slice(s![counters.., .., ..]).iter().copied().collect()
}

/// The places of the ones.
fn ones(counters: &[f32]) -> Vec<usize> {
    assert!(counters.iter().all(|&value| value == 0.0 || value == 1.0));
    (0..counters.len()).filter(|&place| counters[place] == 1.0).collect()
}

#[test]
fn the_duels_planes_count_what_their_names_say() {
    let (mut rng, mut checked) = (Rng::new(1), 0);
    random_positions(random_duel, 100, |duel| {
        let items = [Item::Food, Item::Speed, Item::Star].map(|item| duel.items(item).len());
        if duel.outcome().is_some() || items.iter().sum::<usize>() > 32 || !rng.chance(0.1) {
            return;
        }
        for seat in Seat::BOTH {
            let counters = check(duel, seat, |name| duel_things(duel, seat, name));
            // They are the features of `board-v1` from the walls on, without its one distance.
            let board = observe(&Observer::new(duel, Observation::Board, 5).unwrap(), duel, seat);
            let first = 1 + 121 * 17 + 25;
            let places = board[..166].iter().filter_map(|&it| (it as usize).checked_sub(first));
            let mut expected: Vec<_> = places.filter(|it| !(154..162).contains(it)).collect();
            expected.sort_unstable();
            assert_eq!((ones(&counters), expected.len()), (expected, 20), "{duel}");
            checked += 1;
        }
    });
    assert!(checked > 200, "{checked}");
}

#[test]
fn solos_planes_count_what_their_names_say() {
    let mut checked = 0;
    random_positions(random_solo, 30, |solo| {
        if solo.outcome().is_none() && solo.idle() % 4 == 0 {
            let things = |name: &str| common_things(solo, Seat::White, name).unwrap();
            assert_eq!(ones(&check(solo, Seat::White, things)).len(), 6);
            checked += 1;
        }
    });
    assert!(checked > 200, "{checked}");
}

#[test]
fn the_most_crowded_boards_fit_the_compact_form() {
    for (rows, columns) in [(3, 4), (11, 11), (13, 13), (62, 62)] {
        let mut rules = DuelRules::default();
        (rules.rows, rules.columns, rules.food_per_level) = (rows, columns, 64);
        (rules.obstacles, rules.speed_props, rules.stars, rules.target) = (256, 8, 8, 200);
        let observer = Observer::new(&Duel::new(rules).unwrap(), Observation::Planes, 5).unwrap();
        assert!(observer.compact_len() < 700);
        for seed in 0..20 {
            play_hungrily(&Duel::new(rules).unwrap(), seed, |duel| {
                assert!(observe(&observer, duel, duel.mover()).iter().sum::<f32>() > 20.0);
            });
        }
    }
}
