//! `grid-v1`: planes over the whole board, with values from 0 to 1.
//!
//! The whole board, neither turned nor mirrored, without the wall. Cell (1, 1) is index `[0, 0]`.
//! Values run from 0 to 1. Plane 0 is 1 where a snake can go, so a convolution's zero padding reads
//! as wall.
//!
//! | duel plane | solo plane | value |
//! |---|---|---|
//! | 0 | 0 | 1 on cells with no snake and no obstacle |
//! | 1 | 1 | 1 on the own head |
//! | 2 | 2 | 1 on the own tail |
//! | 3 | 3 | the own body's order: 1 on the head, falling evenly to 1 / length on the tail |
//! | 4, 5, 6 | | the other snake's head, tail and order |
//! | 7 | 4 | 1 on food |
//! | 8, 9, 10 | | 1 on obstacles, speed props, stars |
//!
//! Each of the duel's other planes holds one number in every cell:
//!
//! | plane | value |
//! |---|---|
//! | 11, 12 | own and other score, divided by `target` |
//! | 13, 14 | 1 if the own, the other snake has a star |
//! | 15, 16 | own and other rounds of double speed to come, divided by `speed_rounds` |
//! | 17, 18 | 1 if the own, the other snake has two moves in its next turn; for the mover, in what is left of this one |
//! | 19 | the idle counter, divided by `idle_limit` |
//! | 20 | 1 once the obstacles and props have been dealt |
//! | 21 | 1 if the own snake is white |
//!
//! Solo's count of moves without food is left out, since starving is a truncation and no part of
//! the game.

use multiversion::multiversion;

use crate::{Cell, Duel, Item, Position, Seat, Snake, Solo};

pub(super) const SOLO_PLANES: [&str; 5] = ["free", "own_head", "own_tail", "own_order", "food"];
#[rustfmt::skip]
pub(super) const DUEL_PLANES: [&str; DUEL_MAPS + DUEL_SCALARS] = [
    "free", "own_head", "own_tail", "own_order", "other_head", "other_tail", "other_order",
    "food", "obstacle", "speed_prop", "star",
    "own_score", "other_score", "own_star", "other_star", "own_speed", "other_speed",
    "own_two_moves", "other_two_moves", "idle", "obstacles_dealt", "is_white",
];
const DUEL_MAPS: usize = 11;
const DUEL_SCALARS: usize = 11;

/// A type that can hold a value from 0 to 1.
pub trait Level: Copy {
    /// The nearest it can hold to `value`.
    fn of(value: f32) -> Self;
}

impl Level for f32 {
    #[inline]
    fn of(value: f32) -> Self {
        value
    }
}

impl Level for u8 {
    #[inline]
    fn of(value: f32) -> Self {
        (value * 255.0 + 0.5) as u8
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub(super) fn expand(compact: &[u8], out: &mut [f32]) {
    for (value, &level) in out.iter_mut().zip(compact) {
        *value = f32::from(level) * (1.0 / 255.0);
    }
}

/// Plane 0 marks the free cells, so a convolution's zero padding reads as wall.
struct Planes<'a, L> {
    values: &'a mut [L],
    area: usize,
    columns: usize,
}

impl<'a, L: Level> Planes<'a, L> {
    /// An empty board.
    #[inline(always)]
    fn new(values: &'a mut [L], (rows, columns): (usize, usize)) -> Self {
        let (free, rest) = values.split_at_mut(rows * columns);
        free.fill(L::of(1.0));
        rest.fill(L::of(0.0));
        Self { values, area: rows * columns, columns }
    }

    #[inline(always)]
    fn set(&mut self, plane: usize, cell: Cell, value: f32) {
        self.values[plane * self.area + (cell.row() - 1) * self.columns + cell.column() - 1] =
            L::of(value);
    }

    #[inline(always)]
    fn mark(&mut self, plane: usize, cells: &[Cell]) {
        cells.iter().for_each(|&cell| self.set(plane, cell, 1.0));
    }

    /// Draws the head, the tail and the body's order on three planes from `first`.
    #[inline(always)]
    fn snake(&mut self, first: usize, snake: &Snake) {
        self.set(first, snake.head(), 1.0);
        self.set(first + 1, snake.tail(), 1.0);
        let share = 1.0 / snake.len() as f32;
        for (place, cell) in snake.cells().enumerate() {
            self.set(0, cell, 0.0);
            self.set(first + 2, cell, 1.0 - place as f32 * share);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub(super) fn write_solo<L: Level>(solo: &Solo, out: &mut [L]) {
    let mut planes = Planes::new(out, solo.size());
    planes.snake(1, solo.snake(Seat::White));
    planes.mark(4, solo.food());
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub(super) fn write_duel<L: Level>(duel: &Duel, me: Seat, out: &mut [L]) {
    let (rules, other) = (duel.rules(), me.other());
    let area = rules.rows * rules.columns;
    let (maps, scalar_planes) = out.split_at_mut(DUEL_MAPS * area);

    let mut planes = Planes::new(maps, duel.size());
    planes.snake(1, duel.snake(me));
    planes.snake(4, duel.snake(other));
    for (plane, item) in (7..).zip([Item::Food, Item::Obstacle, Item::Speed, Item::Star]) {
        planes.mark(plane, duel.items(item));
    }
    duel.items(Item::Obstacle).iter().for_each(|&cell| planes.set(0, cell, 0.0));

    let share = |part: u32, whole: u32| (part as f32 / whole.max(1) as f32).min(1.0);
    let scalars: [f32; DUEL_SCALARS] = [
        share(duel.score(me), rules.target),
        share(duel.score(other), rules.target),
        duel.has_star(me).into(),
        duel.has_star(other).into(),
        share(duel.speed_rounds_left(me), rules.speed_rounds),
        share(duel.speed_rounds_left(other), rules.speed_rounds),
        (duel.moves_in_turn(me) == 2).into(),
        (duel.moves_in_turn(other) == 2).into(),
        share(duel.idle(), rules.idle_limit),
        duel.obstacles_dealt().into(),
        (me == Seat::White).into(),
    ];
    for (plane, scalar) in scalar_planes.chunks_exact_mut(area).zip(scalars) {
        plane.fill(L::of(scalar));
    }
}
