//! `planes-v1`: the grid round the head at three scales, as planes of 11×11.
//!
//! It holds where things are and the game's counters, and no distance or route. It is turned and
//! mirrored as `board-v1` is, with its masks and actions, and the own head is in the middle of each
//! plane. A value counts the things in its cell, so nearly all are 0.
//!
//! | duel plane | solo plane | a cell counts |
//! |---|---|---|
//! | 0 to 7 | 0 to 3 | the own body, on the plane of its link: the action that leads towards the head |
//! | 8 | 4 | the own tail |
//! | 9 to 12 | | the other snake's body, head, neck and tail |
//! | 13 | | an obstacle |
//! | 14 to 16 | 5 | food; in the duel also a speed prop and a star |
//! | 17 | | anything that blocks, wall included, within 2 cells of the head |
//! | 18 | 6 | the wall, which is one cell thick |
//! | 19 to 23 | 7, 8 | in blocks of 3×3 cells: food, speed props, stars, the other head and the own tail |
//! | 24 to 28 | 9, 10 | the same in blocks of 7×7 cells |
//! | 29 to 31 | | food, speed props and stars, with the other head in the middle |
//! | 32 to 34 | | the same in blocks of 3×3 cells |
//! | 35 to 38 | 11 | the counters |
//!
//! Each counter owns a run of cells, row by row, with a 1 at its value. The duel's are the features
//! of `board-v1` from the walls on, where the cells of its one distance stay 0. Solo's are the
//! same four walls, then the free cells and the moves without food of its `board-v1`. Planes 19 to
//! 34 show the 32 nearest items, where the contest has at most 13.

use super::duel::{BLOCKED, CELLS, CLOSE, CONTENTS, OTHER_GAP, WALLS};
use super::{Feature, Indices, NEAR, View, duel, place, solo};
use crate::{Cell, Duel, Form, Position, Seat, Solo, Symmetry};

const SIDE: usize = 2 * NEAR as usize + 1;
const AREA: i32 = (SIDE * SIDE) as i32;
const MAX_ITEMS: usize = 32;

/// The planes' names, and the most things that they can count in all.
pub struct Planes {
    pub(in crate::observe) names: &'static [&'static str],
    slots: usize,
}

#[rustfmt::skip]
pub(in crate::observe) const DUEL: Planes = Planes {
    names: &[
        "own_body_down", "own_body_right", "own_body_left", "own_body_up",
        "own_body_down_right", "own_body_up_right", "own_body_up_left", "own_body_down_left",
        "own_tail", "other_body", "other_head", "other_neck", "other_tail",
        "obstacle", "food", "speed_prop", "star", "blocked", "wall",
        "food_3x3", "speed_prop_3x3", "star_3x3", "other_head_3x3", "own_tail_3x3",
        "food_7x7", "speed_prop_7x7", "star_7x7", "other_head_7x7", "own_tail_7x7",
        "food_round_other", "speed_prop_round_other", "star_round_other",
        "food_round_other_3x3", "speed_prop_round_other_3x3", "star_round_other_3x3",
        "counters_0", "counters_1", "counters_2", "counters_3",
    ],
    slots: duel::SLOTS + 4 * MAX_ITEMS + 4,
};

#[rustfmt::skip]
pub(in crate::observe) const SOLO: Planes = Planes {
    names: &[
        "own_body_down", "own_body_right", "own_body_left", "own_body_up", "own_tail", "food", "wall",
        "food_3x3", "own_tail_3x3", "food_7x7", "own_tail_7x7", "counters_0",
    ],
    slots: AREA as usize + 10,
};

impl Planes {
    pub(in crate::observe) fn form(&self) -> Form {
        Form::Sparse { shape: vec![self.names.len(), SIDE, SIDE], slots: self.slots }
    }

    /// The plane of this name. A wrong name does not compile.
    const fn named(&self, name: &str) -> Plane {
        let mut number = 0;
        while !self.names[number].eq_ignore_ascii_case(name) {
            number += 1;
        }
        Plane(number as i32)
    }
}

#[derive(Clone, Copy)]
struct Plane(i32);

impl Plane {
    /// The plane `later` places on.
    #[inline(always)]
    fn and(self, later: i32) -> Self {
        Self(self.0 + later)
    }

    /// The index of one of its cells. Counters run on into the planes that follow.
    #[inline(always)]
    fn index(self, place: i32) -> u16 {
        (1 + self.0 * AREA + place) as u16
    }

    /// Counts a thing at `offset` from the middle, if it is in sight, in blocks of this side.
    #[inline(always)]
    fn count(self, block: i32, (rows, columns): (i32, i32), out: &mut Indices<'_>) {
        let coarse = |offset: i32| (offset + block / 2).div_euclid(block);
        if let Some(place) = place(NEAR, (coarse(rows), coarse(columns))) {
            out.push_index(self.index(place));
        }
    }
}

pub(in crate::observe) fn write_duel(duel: &Duel, me: Seat, symmetry: Symmetry, out: &mut [u8]) {
    let (view, out) = (View { head: duel.snake(me).head(), symmetry }, &mut Indices::new(out));
    duel::write_near(duel, me, view, out);
    duel::write_far(duel, me, view, out);
    out.filter_map(from_board);
    write_wall(const { DUEL.named("wall") }, view.room(duel.size()), out);

    let (middle, far) = const { (DUEL.named("food_3x3"), DUEL.named("food_7x7")) };
    let mut show = |kind: i32, cell: Cell| {
        middle.and(kind).count(3, view.offset(cell), out);
        far.and(kind).count(7, view.offset(cell), out);
    };
    let (items, other) =
        (duel::nearest_items(duel, me, view, MAX_ITEMS), duel.snake(me.other()).head());
    items.iter().for_each(|item| show(item.kind(), item.cell));
    show(3, other);
    show(4, duel.snake(me).tail());

    let (near, middle) =
        const { (DUEL.named("food_round_other"), DUEL.named("food_round_other_3x3")) };
    for item in &items {
        let offset = View { head: other, symmetry }.offset(item.cell);
        near.and(item.kind()).count(1, offset, out);
        middle.and(item.kind()).count(3, offset, out);
    }
}

/// Where a feature of the duel's `board-v1` lies on the planes.
#[inline(always)]
fn from_board(index: u16) -> Option<u16> {
    let within = |feature: Feature| i32::from(index) - feature.first;
    if within(BLOCKED) < 0 {
        Some(Plane(within(CELLS) % CONTENTS).index(within(CELLS) / CONTENTS))
    } else if within(WALLS) < 0 {
        let (cell, side) = (within(BLOCKED), 2 * CLOSE + 1);
        let place = place(NEAR, (cell / side - CLOSE, cell % side - CLOSE))?;
        Some(const { DUEL.named("blocked") }.index(place))
    } else {
        let is_distance = within(OTHER_GAP) >= 0 && usize::from(index) < OTHER_GAP.end();
        (!is_distance).then(|| const { DUEL.named("counters_0") }.index(within(WALLS)))
    }
}

pub(in crate::observe) fn write_solo(solo: &Solo, symmetry: Symmetry, out: &mut [u8]) {
    let snake = solo.snake(Seat::White);
    let (view, out) = (View { head: snake.head(), symmetry }, &mut Indices::new(out));
    for (ahead, cell) in snake.cells().zip(snake.cells().skip(1)) {
        Plane(view.link(cell, ahead)).count(1, view.offset(cell), out);
    }
    let mut show = |planes: [Plane; 3], cell: Cell| {
        for (plane, block) in planes.into_iter().zip([1, 3, 7]) {
            plane.count(block, view.offset(cell), out);
        }
    };
    let (food, tail) = const {
        (
            [SOLO.named("food"), SOLO.named("food_3x3"), SOLO.named("food_7x7")],
            [SOLO.named("own_tail"), SOLO.named("own_tail_3x3"), SOLO.named("own_tail_7x7")],
        )
    };
    solo.food().iter().for_each(|&cell| show(food, cell));
    show(tail, snake.tail());

    let (room, counters) = (view.room(solo.size()), const { SOLO.named("counters_0") });
    write_wall(const { SOLO.named("wall") }, room, out);
    for (way, room) in (0..).zip(room) {
        out.push_index(counters.index(16 * way + room.min(15)));
    }
    for (feature, value) in solo::counters(solo) {
        let place = i32::from(feature.index(value)) - solo::FREE_CELLS.first;
        out.push_index(counters.index(4 * 16 + place));
    }
}

/// `room` is the cells up to each wall, by action number.
#[inline(always)]
fn write_wall(plane: Plane, room: [i32; 4], out: &mut Indices<'_>) {
    let [down, right, left, up] = room.map(|room| room + 1);
    for row in [-up, down].into_iter().filter(|row| row.abs() <= NEAR) {
        (-left.min(NEAR)..right.min(NEAR) + 1)
            .for_each(|column| plane.count(1, (row, column), out));
    }
    for column in [-left, right].into_iter().filter(|column| column.abs() <= NEAR) {
        let rows = -(up - 1).min(NEAR)..(down - 1).min(NEAR) + 1;
        rows.for_each(|row| plane.count(1, (row, column), out));
    }
}

/// The counts that a list of indices stands for.
pub(in crate::observe) fn expand(compact: &[u8], out: &mut [f32]) {
    out.fill(0.0);
    let indices = compact.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes));
    indices.take_while(|&index| index > 0).for_each(|index| out[usize::from(index) - 1] += 1.0);
}
