//! `moves-v1` for solo.
//!
//! The table has 4 rows of 49 columns.
//!
//! *Ahead* and *right* are as seen along the move, from the new head. *Span* is rows + columns, and
//! a *path* is the shortest one over free cells after the move.
//!
//! | column | of the move |
//! |---|---|
//! | 0, 1 | 1; whether it eats |
//! | 2, 3 | the Manhattan distance to the food / span; its change |
//! | 4–6 | whether a path leads to the food; its length / (2 × span), and / 6 |
//! | 7–9 | the same for the tail |
//! | 10–12 | reachable cells / free cells, and / 16; unreachable free cells / 4 |
//! | 13, 14 | (separate free areas − 1) / 3; the change of their number |
//! | 15, 16 | moves until the tail frees a cell beside the reachable ones / span; reachable cells less those moves / 6 |
//! | 17, 18 | whether it goes straight on; whether it turns right |
//! | 19, 20 | how far the food lies ahead / 5, and to the right / 5 |
//! | 21, 22 | whether the number of cells to the wall ahead, and to the right, is odd (1) or even (−1) |
//! | 23–25 | cells to the wall ahead, to the right and to the left / 4 |
//! | 26–37 | whether the cell so far (ahead, right) is blocked: (1, 0) (0, −1) (0, 1) (1, −1) (1, 1) (−1, −1) (−1, 1) (2, 0) (0, −2) (0, 2) (2, −1) (2, 1) |
//! | 38–43 | for a body cell just ahead, to the right and to the left: its place from the tail / length; whether the body runs on to the right (1) or the left (−1) as seen facing it |
//! | 44–46 | whether the tail is next to the head; its Manhattan distance / span; `follow_tail` |
//!
//! | column | of the position |
//! |---|---|
//! | 47, 48 | length / cells; free cells / 16 |

use multiversion::multiversion;

use super::table::{Features, Layout};
use crate::{Cell, Direction, MAX_SIDE, Position, Seat, Solo};

pub(super) const LAYOUT: Layout = Layout { actions: 4, own: 47, shared: 2 };

/// The cells round the new head whose state is given, as steps ahead and to the right.
const SURROUNDINGS: [(i32, i32); 12] = [
    (1, 0),
    (0, -1),
    (0, 1),
    (1, -1),
    (1, 1),
    (-1, -1),
    (-1, 1),
    (2, 0),
    (0, -2),
    (0, 2),
    (2, -1),
    (2, 1),
];

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(super) fn write(solo: &Solo, out: &mut [u8]) {
    let (mut rows, mut shared) = LAYOUT.split(out);
    let (cells, len) = (solo.rules().cells() as i32, solo.snake(Seat::White).len() as i32);
    shared.ratio(len, cells);
    shared.ratio(cells - len, 16);
    shared.finish();

    let areas_before = solo.blocked().free_areas() as i32;
    for direction in solo.safe_moves().iter() {
        let mut features = rows.safe_move(direction);
        describe_paths(solo, direction, areas_before, &mut features);
        describe_surroundings(solo, direction, &mut features);
        features.finish();
    }
}

/// What can still be reached after the move, and how far it is.
#[inline(always)]
fn describe_paths(
    solo: &Solo,
    direction: Direction,
    areas_before: i32,
    features: &mut Features<'_>,
) {
    let snake = solo.snake(Seat::White);
    let after = solo.preview(Seat::White, direction);
    let food = solo.food().first().copied().unwrap_or(after.head);
    let span = (solo.rules().rows + solo.rules().columns) as i32;

    features.flag(after.eats);
    features.ratio(after.head.manhattan(food) as i32, span);
    features.ratio(after.head.manhattan(food) as i32 - snake.head().manhattan(food) as i32, 1);
    let distances = after.blocked.distances(after.head, [food, after.tail]);
    for distance in distances {
        features.flag(distance.is_some());
        features.ratio(distance.map_or(i32::MAX, |moves| moves as i32), 2 * span);
        features.ratio(distance.map_or(i32::MAX, |moves| moves as i32), 6);
    }

    let reachable = after.blocked.reachable(after.head);
    let free = (solo.rules().cells() - snake.len() - usize::from(after.eats)) as i32;
    let room = reachable.count() as i32;
    features.ratio(room, free.max(1));
    features.ratio(room, 16);
    features.ratio(free - room, 4);
    let areas = after.blocked.free_areas() as i32;
    features.ratio(areas - 1, 3);
    features.ratio(areas - areas_before, 1);

    // How soon the body opens a way out of the room, and whether the room lasts until then.
    let borders_room = |cell: Cell| {
        cell.neighbours().iter().any(|&next| next == after.head || reachable.contains(next))
    };
    let body = snake.cells().rev().skip(usize::from(!after.eats));
    let wait = body.take_while(|&cell| !borders_room(cell)).count() as i32 + 1;
    features.ratio(wait, span);
    features.ratio(room - wait, 6);
}

/// The neighbourhood of the new head, turned so that the move points ahead.
#[inline(always)]
fn describe_surroundings(solo: &Solo, direction: Direction, features: &mut Features<'_>) {
    let snake = solo.snake(Seat::White);
    let head = snake.head().step(direction);
    let (ahead, right) = (direction.offset(), direction.clockwise().offset());

    features.flag(direction == snake.heading());
    features.flag(direction == snake.heading().clockwise());
    let (rows, columns) = head.offset_to(solo.food().first().copied().unwrap_or(head));
    for axis in [ahead, right] {
        features.ratio(rows * axis.0 + columns * axis.1, 5);
    }

    // A path that fills the board must respect the chessboard colouring, so parity matters.
    let (height, width) = solo.size();
    let to_wall = |(rows, columns): (i32, i32)| match (rows, columns) {
        (1, _) => height - head.row(),
        (-1, _) => head.row() - 1,
        (_, 1) => width - head.column(),
        _ => head.column() - 1,
    } as i32;
    for axis in [ahead, right] {
        features.ratio(to_wall(axis) % 2 * 2 - 1, 1);
    }
    for axis in [ahead, right, (-right.0, -right.1)] {
        features.ratio(to_wall(axis), 4);
    }

    for (forward, sideways) in SURROUNDINGS {
        let along = |start: usize, ahead: i32, right: i32| {
            (start as i32 + forward * ahead + sideways * right).clamp(0, MAX_SIDE as i32 + 1)
                as usize
        };
        let cell =
            Cell::new(along(head.row(), ahead.0, right.0), along(head.column(), ahead.1, right.1));
        features.flag(solo.blocked().contains(cell));
    }

    // For a body cell ahead or to a side: how far it is from the tail, and which way the body runs.
    for side in [direction, direction.clockwise(), direction.clockwise().opposite()] {
        let cell = head.step(side);
        match (1..snake.len()).find(|&place| snake.cell(place) == cell) {
            Some(place) => {
                let (rows, columns) = cell.offset_to(snake.cell(place - 1));
                let across = side.clockwise().offset();
                features.ratio((snake.len() - place) as i32, snake.len() as i32);
                features.ratio(rows * across.0 + columns * across.1, 1);
            }
            None => features.skip(2),
        }
    }
    features.flag(head.manhattan(snake.tail()) == 1);
    features.ratio(head.manhattan(snake.tail()) as i32, (height + width) as i32);
    features.flag(solo.rules().follow_tail);
}
