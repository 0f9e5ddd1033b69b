//! What a network sees of Battlesnake. None of it depends on the order of the snakes, or on how
//! many have gone out, so a served request looks like a training game.
//!
//! `grid-v1` is the whole board, unturned. A body's cell holds the turns until it is free, over 32.
//! Heads hold their snake's health over 100 and its length over 64, and the last two planes hold
//! the own ones in every cell.
//!
//! `planes-v1` has planes of 11×11 round the head, turned and mirrored as in the other games:
//!
//! | plane | a cell counts |
//! |---|---|
//! | 0 to 4 | the own body, which is free in 1, 2, 3 to 4, 5 to 8, or more turns |
//! | 5 to 9 | the same for other bodies |
//! | 10 to 12 | the head of a snake that is shorter, as long, or longer |
//! | 13 | food |
//! | 14, 15 | within 2 cells of the head: a hazard; a wall or a body that stays |
//! | 16 to 19 | in blocks of 3×3 cells: the 16 nearest food, shorter heads, other heads, the own tail |
//! | 20 to 22 | the counters, each a run of cells with a 1 at its value |
//!
//! The counters are the distances to the four walls, health, length, the lead over the longest
//! rival, the living snakes and the mode. Then come the offset, lead and health of the two nearest
//! rivals, and in royale the distances to the four sides of the safe area and the turns until one
//! moves in.
//!
//! `territory-v1` adds five planes of counters that plan, and so are an aid: for each safe move,
//! its [`Prospect`] and the head that it may meet.

use arrayvec::ArrayVec;

use super::board::Indices;
use super::{Form, Observation, Observe};
use crate::battlesnake::{MAX_SNAKES, Mode, Prospect, SnakeId};
use crate::{Battlesnake, Cell, Direction, Symmetry};

const REACH: i32 = 5;
const SIDE: i32 = 2 * REACH + 1;
const AREA: i32 = SIDE * SIDE;
/// How far hazards and blocked cells are shown.
const CLOSE: i32 = 2;
const MAX_FOOD: usize = 16;
/// The near cells, the close ones twice more, the blocks, and then the counters.
const SLOTS: usize = AREA as usize + 2 * 25 + MAX_FOOD + MAX_SNAKES + 22;
const COUNTERS_PER_MOVE: usize = 8;

#[rustfmt::skip]
const GRID: &[&str] = &[
    "free", "own_head", "own_body", "other_body", "shorter_head", "other_head", "food", "hazard",
    "health", "length", "own_health", "own_length",
];

#[rustfmt::skip]
const PLANES: &[&str] = &[
    "own_body_1", "own_body_2", "own_body_4", "own_body_8", "own_body_later",
    "other_body_1", "other_body_2", "other_body_4", "other_body_8", "other_body_later",
    "shorter_head", "equal_head", "longer_head", "food", "hazard", "blocked",
    "food_3x3", "shorter_head_3x3", "other_head_3x3", "own_tail_3x3",
    "counters_0", "counters_1", "counters_2",
    "territory_0", "territory_1", "territory_2", "territory_3", "territory_4",
];
const OTHER_BODY: i32 = 5;
const EQUAL_HEAD: i32 = 11;
const FOOD: i32 = 13;
const HAZARD: i32 = 14;
const BLOCKED: i32 = 15;
const FAR_FOOD: i32 = 16;
const FAR_HEAD: i32 = 17;
const FAR_TAIL: i32 = 19;
const COUNTERS: i32 = 20;
const TERRITORY: i32 = 23;

impl Observe for Battlesnake {
    fn form_of(
        &self,
        observation: Observation,
        _: usize,
    ) -> Option<(Form, &'static [&'static str])> {
        let sparse = |names: &'static [_], slots| {
            Some((
                Form::Sparse { shape: vec![names.len(), SIDE as usize, SIDE as usize], slots },
                names,
            ))
        };
        let size = self.rules().size;
        match observation {
            Observation::Grid => Some((Form::Tensor(vec![GRID.len(), size, size]), GRID)),
            Observation::Planes => sparse(&PLANES[..TERRITORY as usize], SLOTS),
            Observation::Territory => sparse(PLANES, SLOTS + 4 * COUNTERS_PER_MOVE),
            _ => None,
        }
    }

    #[inline]
    fn facing(&self, me: SnakeId) -> Symmetry {
        let snake = self.snake(me);
        let sides =
            self.body(me).map(|(cell, _)| Symmetry::leftward(snake.head, snake.heading, cell));
        let nearest_bend = sides.fold(0, |bend, side| if side == 0 { bend } else { side });
        Symmetry::facing(snake.heading, nearest_bend > 0)
    }

    fn write_grid(&self, me: SnakeId, out: &mut [f32]) {
        write_grid(self, me, out, |value| value);
    }

    fn write_compact(
        &self,
        me: SnakeId,
        kind: Observation,
        _: usize,
        turn: Symmetry,
        out: &mut [u8],
    ) {
        if kind == Observation::Grid {
            return write_grid(self, me, out, |value| (255.0 * value + 0.5) as u8);
        }
        let mut view = View {
            board: self,
            me,
            head: self.snake(me).head,
            turn,
            out: Indices::new(out),
            next: 0,
        };
        view.write_snakes();
        view.write_food();
        view.write_close();
        view.write_counters();
        if kind == Observation::Territory {
            view.write_territory();
        }
    }
}

fn write_grid<T: Copy>(board: &Battlesnake, me: SnakeId, out: &mut [T], level: impl Fn(f32) -> T) {
    let (size, own) = (board.rules().size, board.snake(me));
    let share = |number: u16, whole: u16| f32::from(number.min(whole)) / f32::from(whole);
    let constants = [(0, 1.0), (10, share(own.health.into(), 100)), (11, share(own.length, 64))];
    out.fill(level(0.0));
    constants
        .into_iter()
        .for_each(|(plane, value)| out[plane * size * size..][..size * size].fill(level(value)));
    let mut put = |plane: usize, cell: Cell, value: f32| {
        out[(plane * size + cell.row() - 1) * size + cell.column() - 1] = level(value);
    };
    for id in board.living() {
        for (cell, turns) in board.body(id) {
            put(0, cell, 0.0);
            put(if id == me { 2 } else { 3 }, cell, share(turns, 32));
        }
        let snake = board.snake(id);
        put(
            if id == me { 1 } else { 4 + usize::from(snake.length >= own.length) },
            snake.head,
            1.0,
        );
        put(8, snake.head, share(snake.health.into(), 100));
        put(9, snake.head, share(snake.length, 64));
    }
    board.food().iter().for_each(|&cell| put(6, cell, 1.0));
    if board.has_hazards() {
        board.cells().filter(|&cell| board.is_hazard(cell)).for_each(|cell| put(7, cell, 1.0));
    }
}

struct View<'a> {
    board: &'a Battlesnake,
    me: SnakeId,
    head: Cell,
    turn: Symmetry,
    out: Indices<'a>,
    /// Where the run of the next counter begins.
    next: i32,
}

impl View<'_> {
    fn write_snakes(&mut self) {
        let (board, own) = (self.board, self.board.snake(self.me));
        for id in board.living() {
            let (snake, first) = (board.snake(id), if id == self.me { 0 } else { OTHER_BODY });
            for (cell, turns) in board.body(id) {
                let offset = self.offset(cell);
                if cell != snake.head {
                    self.count(
                        first + (u16::BITS - (turns - 1).leading_zeros()).min(4) as i32,
                        offset,
                    );
                }
                if turns > 1 && cell != self.head && offset.0.abs().max(offset.1.abs()) <= CLOSE {
                    self.count(BLOCKED, offset);
                }
            }
            if id != self.me {
                let offset = self.offset(snake.head);
                self.count(EQUAL_HEAD + snake.length.cmp(&own.length) as i32, offset);
                self.count_far(FAR_HEAD + i32::from(snake.length >= own.length), offset);
            }
        }
        self.count_far(FAR_TAIL, self.offset(own.tail));
    }

    fn write_food(&mut self) {
        let mut food: ArrayVec<_, 361> =
            self.board.food().iter().map(|&cell| self.offset(cell)).collect();
        food.sort_unstable_by_key(|&(rows, columns)| (rows.abs() + columns.abs(), rows, columns));
        food.iter().for_each(|&offset| self.count(FOOD, offset));
        food.iter().take(MAX_FOOD).for_each(|&offset| self.count_far(FAR_FOOD, offset));
    }

    fn write_close(&mut self) {
        let (row, column) = (self.head.row() as i32, self.head.column() as i32);
        let size = self.board.rules().size as i32;
        let is_far_from_walls = row.min(column) > CLOSE && row.max(column) <= size - CLOSE;
        if is_far_from_walls && !self.board.has_hazards() {
            return;
        }
        for (rows, columns) in
            (-CLOSE..=CLOSE).flat_map(|rows| (-CLOSE..=CLOSE).map(move |columns| (rows, columns)))
        {
            let (row, column, offset) =
                (row + rows, column + columns, self.turn.apply_offset((rows, columns)));
            if row.min(column) < 1 || row.max(column) > size {
                self.count(BLOCKED, offset);
            } else if self.board.is_hazard(Cell::new(row as usize, column as usize)) {
                self.count(HAZARD, offset);
            }
        }
    }

    fn write_counters(&mut self) {
        let (board, rules, own) = (self.board, self.board.rules(), self.board.snake(self.me));
        let (length, health) = (i32::from(own.length), i32::from(own.health));
        self.next = COUNTERS * AREA;
        let size = rules.size as u8;
        self.distances([1, size, 1, size])
            .into_iter()
            .for_each(|cells| self.counter(Some(cells), 0, 10));
        self.counter(Some(health.min(10) + (health - 10).max(0) / 6), 0, 25);
        self.counter(Some(length), 3, 50);
        let mut rivals: ArrayVec<_, MAX_SNAKES> =
            board.rivals(self.me).map(|id| board.snake(id)).collect();
        self.counter(rivals.iter().map(|rival| length - i32::from(rival.length)).min(), -7, 7);
        self.counter(Some(rivals.len() as i32), 1, 4);
        self.counter(Some(rules.mode as i32), 0, 2);

        rivals.sort_unstable_by_key(|rival| {
            (self.head.manhattan(rival.head), !rival.length, self.offset(rival.head))
        });
        for rival in [rivals.first(), rivals.get(1)] {
            let offset = rival.map(|rival| self.offset(rival.head));
            self.counter(offset.map(|offset| offset.0), -10, 10);
            self.counter(offset.map(|offset| offset.1), -10, 10);
            self.counter(rival.map(|rival| length - i32::from(rival.length)), -5, 5);
            self.counter(rival.map(|rival| i32::from(rival.health) / 10), 0, 10);
        }

        if rules.mode == Mode::Royale {
            let area = board.safe_area();
            let sides = self.distances([area.top, area.bottom, area.left, area.right]);
            sides.into_iter().for_each(|cells| self.counter(Some(cells), -5, 10));
            self.counter(
                Some((rules.shrink_every - board.turn() % rules.shrink_every) as i32 / 3),
                0,
                8,
            );
        }
        assert!(self.next <= TERRITORY * AREA);
    }

    fn write_territory(&mut self) {
        let (prospects, own) = (self.board.prospects(self.me), self.board.snake(self.me));
        // Each cell counts while there are few.
        let coarse = |cells: u32| (cells.min(12) + cells.saturating_sub(12) / 4) as i32;
        self.next = TERRITORY * AREA;
        for way in Direction::STRAIGHT.map(|action| self.turn.undo(action)) {
            let of = |value: &dyn Fn(Prospect) -> i32| prospects[way.index()].map(value);
            let rival = self.board.longest_rival_at(self.me, self.head.step(way));
            self.counter(of(&|ahead| coarse(ahead.cells)), 0, 35);
            self.counter(of(&|ahead| coarse(ahead.rival_cells)), 0, 35);
            self.counter(of(&|ahead| (ahead.cells as i32 - ahead.rival_cells as i32) / 6), -10, 10);
            self.counter(of(&|ahead| ahead.food as i32), 0, 5);
            self.counter(of(&|ahead| ahead.food_distance.map_or(0, |moves| moves as i32)), 0, 15);
            self.counter(of(&|ahead| ahead.dead_end.map_or(0, |cells| cells as i32)), 0, 15);
            let is_fed = |ahead: Prospect| {
                ahead.food_distance.is_some_and(|moves| moves <= own.health.into())
            };
            let flags = |ahead: Prospect| {
                8 * i32::from(ahead.finds_tail)
                    + 4 * i32::from(is_fed(ahead))
                    + 2 * i32::from(ahead.confines)
                    + i32::from(ahead.is_confined)
            };
            self.counter(of(&flags), 0, 15);
            self.counter(
                of(&|_| if rival == 0 { -2 } else { rival.cmp(&own.length) as i32 }),
                -2,
                1,
            );
        }
        assert!(self.next <= PLANES.len() as i32 * AREA);
    }

    /// The cells from the head to the top, bottom, left and right of a rectangle, in the order of
    /// the view's actions.
    fn distances(&self, rectangle: [u8; 4]) -> [i32; 4] {
        let [top, bottom, left, right] = rectangle.map(i32::from);
        let (row, column) = (self.head.row() as i32, self.head.column() as i32);
        let by_direction = [bottom - row, right - column, column - left, row - top];
        Direction::STRAIGHT.map(|action| by_direction[self.turn.undo(action).index()])
    }

    #[inline(always)]
    fn offset(&self, cell: Cell) -> (i32, i32) {
        self.turn.apply_offset(self.head.offset_to(cell))
    }

    #[inline(always)]
    fn count(&mut self, plane: i32, (rows, columns): (i32, i32)) {
        if rows.abs().max(columns.abs()) <= REACH {
            self.out
                .push_index((1 + plane * AREA + (rows + REACH) * SIDE + columns + REACH) as u16);
        }
    }

    #[inline(always)]
    fn count_far(&mut self, plane: i32, (rows, columns): (i32, i32)) {
        let block = |offset: i32| (offset + 1).div_euclid(3).clamp(-REACH, REACH);
        self.count(plane, (block(rows), block(columns)));
    }

    /// Gives the values from `low` to `high` the next run of cells, and marks that of `value`.
    #[inline(always)]
    fn counter(&mut self, value: Option<i32>, low: i32, high: i32) {
        if let Some(value) = value {
            self.out.push_index((1 + self.next + value.clamp(low, high) - low) as u16);
        }
        self.next += high - low + 1;
    }
}
