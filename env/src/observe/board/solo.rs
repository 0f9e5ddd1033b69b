//! Solo's `board-v1`: what each cell round the head holds, and the counters.
//!
//! There are 115 indices on the standard board.
//!
//! | feature | values |
//! |---|---|
//! | each cell of the board within 9, but the head's | 6 × its cell + its kind: 0 to 3 the body by its link, free, food |
//! | each of the last 10 body cells that is within 5 | 10 × its cell + its place from the tail |
//! | the nearest cell to the tail within 9 | 0 to 360 |
//! | 10 × the cells up to the wall ahead + those to the wall on the left, each at most 9 | 0 to 99 |
//! | the food's row, then its column | −10 to 10 |
//! | free cells: exactly up to 16, then 12 + a quarter of them | 0 to 36 |
//! | moves without food, in sixteenths of the limit | 0 to 15 |
//!
//! The list is longer on a larger board, but the indices mean the same, so a model plays on any
//! size.

use super::{Feature, Indices, NEAR, View, place};
use crate::{Direction, IndexLayout, Position, Seat, Solo, Symmetry};

/// Far enough to see the whole of the standard board from any cell.
const REACH: i32 = 9;
const SIDE: i32 = 2 * REACH + 1;
/// The cells at the end of the body that say when they come free.
const LEAVING: i32 = 10;

/// What a cell holds. Kinds 0 to 3 are the body, by the direction of its link.
const FREE: u8 = 4;
const FOOD: u8 = 5;
const CONTENTS: i32 = 6;

const CELLS: Feature = Feature::PADDING.then_square(REACH, CONTENTS);
const COMES_FREE: Feature = CELLS.then_square(NEAR, LEAVING);
const TAIL: Feature = COMES_FREE.then_square(REACH, 1);
const HEAD: Feature = TAIL.then(0, (REACH + 1).pow(2) - 1);
const FOOD_ROW: Feature = HEAD.then(-REACH - 1, REACH + 1);
const FOOD_COLUMN: Feature = FOOD_ROW.then(-REACH - 1, REACH + 1);
pub(super) const FREE_CELLS: Feature = FOOD_COLUMN.then(0, 36);
const HUNGER: Feature = FREE_CELLS.then(0, 15);
const COUNTERS: usize = 6;

pub(in crate::observe) fn layout((rows, columns): (usize, usize)) -> IndexLayout {
    let in_sight = rows.min(SIDE as usize) * columns.min(SIDE as usize) - 1;
    IndexLayout::new(in_sight + LEAVING as usize + COUNTERS, HUNGER.end())
}

pub(in crate::observe) fn write(solo: &Solo, symmetry: Symmetry, compact: &mut [u8]) {
    let snake = solo.snake(Seat::White);
    let (view, mut out) = (View { head: snake.head(), symmetry }, Indices::new(compact));

    let mut contents = [FREE; (SIDE * SIDE) as usize];
    let mut show = |cell, content| {
        if let Some(place) = place(REACH, view.offset(cell)) {
            contents[place as usize] = content;
        }
    };
    for (ahead, cell) in snake.cells().zip(snake.cells().skip(1)) {
        show(cell, view.link(cell, ahead) as u8);
    }
    solo.food().iter().for_each(|&cell| show(cell, FOOD));

    // Cells beyond the walls are left out, which is how the walls show.
    let room = view.room(solo.size()).map(|room| room.min(REACH));
    let room = |way: Direction| room[way.index()];
    for row in -room(Direction::Up)..room(Direction::Down) + 1 {
        let middle = (row + REACH) * SIDE + REACH;
        let (first, end) = (middle - room(Direction::Left), middle + room(Direction::Right) + 1);
        // The head's own cell is left out too.
        let halves =
            if row == 0 { [first..middle, middle + 1..end] } else { [first..end, end..end] };
        for places in halves {
            let kinds = &contents[places.start as usize..places.end as usize];
            out.push_run(CELLS, places.start * CONTENTS, CONTENTS as u16, kinds);
        }
    }
    for (wait, cell) in (0..LEAVING).zip(snake.cells().skip(1).rev()) {
        if let Some(place) = place(NEAR, view.offset(cell)) {
            out.push(COMES_FREE, place * LEAVING + wait);
        }
    }

    let (rows, columns) = view.offset(snake.tail());
    let tail = (rows.clamp(-REACH, REACH), columns.clamp(-REACH, REACH));
    out.push(TAIL, place(REACH, tail).unwrap_or_default());
    out.push(HEAD, room(Direction::Up) * (REACH + 1) + room(Direction::Left));
    let food = solo.food().first().map_or((0, 0), |&cell| view.offset(cell));
    out.push(FOOD_ROW, food.0);
    out.push(FOOD_COLUMN, food.1);
    counters(solo).into_iter().for_each(|(feature, value)| out.push(feature, value));
}

#[inline(always)]
pub(super) fn counters(solo: &Solo) -> [(Feature, i32); 2] {
    let free = (solo.rules().cells() - solo.snake(Seat::White).len()) as i32;
    let hunger = (16 * solo.idle() / solo.rules().moves_to_starve()) as i32;
    // The last few free cells are counted exactly, and the rest in fours.
    [(FREE_CELLS, free.min(12 + free / 4)), (HUNGER, hunger)]
}
