//! Made-up duels for training to start from.

use super::{Duel, DuelRules};
use crate::starts::{extend_walk, random_cell};
use crate::{Bitboard, Cell, Direction, Item, Position, Rng, Seat, Vacancies};

/// How often a random choice is repeated before it is taken to be impossible.
const TRIES: usize = 24;

const FIRST_LEVEL_CHANCE: f64 = 0.6;
const LOW_IDLE_CHANCE: f64 = 0.6;
const LOW_IDLE: u32 = 19;
const CLOSE_HEADS_CHANCE: f64 = 0.5;
const CLOSE_HEADS: usize = 8;
const CLOSE_FOOD_CHANCE: f64 = 0.25;
const CLOSE_FOOD: usize = 5;

/// Makes `duel` a random position, with a ring under way if `ring` asks for one. Returns `false`
/// if the rules seem to leave no room for that; `duel` is then half made.
pub(super) fn randomize(duel: &mut Duel, ring: bool, rng: &mut Rng) -> bool {
    (0..TRIES).any(|_| {
        duel.clear_board();
        let taken = duel.blocked.clone();
        Layout { duel, taken, rng }.fill(ring).is_some()
    })
}

/// One attempt at a position. A step that finds no room returns `None`.
struct Layout<'a> {
    duel: &'a mut Duel,
    /// The cells that hold something, or are kept free for a ring.
    taken: Bitboard,
    rng: &'a mut Rng,
}

impl Layout<'_> {
    fn fill(&mut self, ring: bool) -> Option<()> {
        let rules = self.duel.rules;
        let length = |score| rules.start_length + score;
        let is_first_level = self.rng.chance(FIRST_LEVEL_CHANCE);
        let [ahead, behind] = (0..TRIES)
            .map(|_| scores(&rules, is_first_level, self.rng))
            .find(|&[ahead, _]| !ring || can_close(length(ahead)))?;
        let leader = self.any_seat();

        let front = if ring { self.begin_ring(length(ahead))? } else { vec![self.head(None)?] };
        let rival = self.rng.chance(CLOSE_HEADS_CHANCE).then_some(front[0]);
        self.lay_snake(leader, front, length(ahead))?;
        let head = self.head(rival)?;
        self.lay_snake(leader.other(), vec![head], length(behind))?;

        let eaten = ahead + behind;
        self.duel.level = 1 + (eaten / rules.food_per_level) as u32;
        self.deal_food(rules.food_per_level - eaten % rules.food_per_level);
        self.deal_props();
        self.set_turn(eaten);
        let can_move = Seat::BOTH.iter().all(|&seat| !self.duel.safe_moves_of(seat).is_empty());
        (can_move && !self.duel.food().is_empty()).then_some(())
    }

    /// Keeps a rectangle of `length` cells free round one food, and returns the part of it that
    /// the snake has walked, head first.
    fn begin_ring(&mut self, length: usize) -> Option<Vec<Cell>> {
        let (rows, columns) = self.duel.size();
        let sides = length / 2 + 2;
        let height = between(3.max(sides.saturating_sub(columns)), rows.min(sides - 3), self.rng)?;
        let width = sides - height;
        let corner = random_cell((rows + 1 - height, columns + 1 - width), self.rng);
        let at = |row, column| Cell::new(corner.row() + row, corner.column() + column);
        for row in 0..height {
            (0..width).for_each(|column| self.taken.insert(at(row, column)));
        }
        let inside = random_cell((height - 2, width - 2), self.rng);
        self.duel.place(Item::Food, at(inside.row(), inside.column()));

        use Direction::{Down, Left, Right, Up};
        let mut lap = vec![corner];
        for (way, side) in [(Right, width), (Down, height), (Left, width), (Up, height)] {
            (1..side).for_each(|_| lap.push(lap[lap.len() - 1].step(way)));
        }
        lap.truncate(length);
        lap.rotate_left(self.rng.below(length));
        if self.rng.chance(0.5) {
            lap.reverse();
        }
        lap.truncate(1 + self.rng.below(length - 1));
        Some(lap)
    }

    /// A free cell, close to `rival` if one is given.
    fn head(&mut self, rival: Option<Cell>) -> Option<Cell> {
        let mut guess = || match rival {
            Some(rival) => near(rival, CLOSE_HEADS, self.rng),
            None => Some(random_cell(self.duel.size(), self.rng)),
        };
        (0..TRIES).filter_map(|_| guess()).find(|&cell| !self.taken.contains(cell))
    }

    /// Lays a snake that begins with the cells of `body`, and trails off at random.
    fn lay_snake(&mut self, seat: Seat, mut body: Vec<Cell>, length: usize) -> Option<()> {
        self.taken.insert(body[0]);
        extend_walk(&mut body, length, &mut self.taken, self.rng);
        (body.len() == length).then(|| {
            self.duel.snakes[seat.index()].lay(&body);
            body.into_iter().for_each(|cell| self.duel.blocked.insert(cell));
        })
    }

    fn deal_food(&mut self, count: usize) {
        for _ in self.duel.food().len()..count {
            let seat = self.any_seat();
            let close = near(self.duel.snake(seat).head(), CLOSE_FOOD, self.rng);
            let wish = close.filter(|_| self.rng.chance(CLOSE_FOOD_CHANCE));
            self.deal(Item::Food, wish);
        }
    }

    /// From level 2 on, deals the obstacles, and each prop to the board or to a snake.
    fn deal_props(&mut self) {
        let DuelRules { obstacles, speed_props, stars, speed_rounds, .. } = self.duel.rules;
        (self.duel.speed_holder, self.duel.speed_counter) = (None, 0);
        self.duel.has_star = [false; 2];
        self.duel.obstacles_dealt = self.duel.level > 1;
        if !self.duel.obstacles_dealt {
            return;
        }
        (0..obstacles).for_each(|_| self.deal(Item::Obstacle, None));
        let uneaten = 1.0 / f64::from(self.duel.level);
        for _ in 0..speed_props {
            if self.rng.chance(uneaten) {
                self.deal(Item::Speed, None);
            } else {
                // Half the time, its rounds are over.
                let counter = 1 + self.rng.below(2 * speed_rounds as usize) as u32;
                self.duel.speed_counter = counter.min(speed_rounds + 1);
                self.duel.speed_holder = (counter <= speed_rounds).then(|| self.any_seat());
            }
        }
        for _ in 0..stars {
            if self.rng.chance(uneaten) {
                self.deal(Item::Star, None);
            } else {
                let holder = self.any_seat();
                self.duel.has_star[holder.index()] = true;
            }
        }
    }

    /// Puts `item` on `wish` if the rules could deal it there, and otherwise wherever they would.
    fn deal(&mut self, item: Item, wish: Option<Cell>) {
        let (rows, columns) = self.duel.size();
        let vacancies = Vacancies { taken: [&self.taken; 2], rows: 2..rows, columns: 2..columns };
        let granted = wish.filter(|&cell| vacancies.contains(cell));
        if let Some(cell) = granted.or_else(|| vacancies.offer(item, self.rng)) {
            self.taken.insert(cell);
            self.duel.place(item, cell);
        }
    }

    fn set_turn(&mut self, eaten: usize) {
        let mover = self.any_seat();
        let (duel, rng) = (&mut *self.duel, &mut *self.rng);
        let DuelRules { rows, columns, idle_limit, .. } = duel.rules;
        let most = if rng.chance(LOW_IDLE_CHANCE) { LOW_IDLE.min(idle_limit) } else { idle_limit };
        duel.idle = 1 + rng.below(most as usize) as u32;
        let rounds_per_food = 1 + (rows + columns) / 10;
        duel.round = duel.idle + duel.speed_counter + (eaten * rounds_per_food) as u32;
        // At the idle limit, no move follows the round's first.
        let goes_on = duel.idle < idle_limit;
        duel.mover = if goes_on { mover } else { Seat::White };
        duel.doubled = duel.speed_holder;
        duel.is_second_move = goes_on && duel.doubled == Some(duel.mover) && rng.chance(0.5);
        duel.outcome = None;
    }

    fn any_seat(&mut self) -> Seat {
        Seat::BOTH[self.rng.below(2)]
    }
}

/// The scores of the leader and of the other snake.
fn scores(rules: &DuelRules, is_first_level: bool, rng: &mut Rng) -> [usize; 2] {
    let (per_level, best) = (rules.food_per_level, rules.target as usize - 1);
    // The snakes cover half of the board at most.
    let room = (rules.rows * rules.columns / 2).saturating_sub(2 * rules.start_length);
    let most = room.min(2 * best);
    let later = if is_first_level { None } else { between(per_level, most, rng) };
    let eaten = later.unwrap_or_else(|| rng.below(per_level.min(most + 1)));
    // Each level is shared out by itself, which keeps most long games close.
    let levels = (0..eaten).step_by(per_level).map(|before| per_level.min(eaten - before));
    let share: usize = levels.map(|food| rng.below(food + 1)).sum();
    let ahead = share.max(eaten - share).min(best);
    [ahead, eaten - ahead]
}

/// Whether a snake can be the edge of a rectangle with a cell inside.
fn can_close(length: usize) -> bool {
    length >= 8 && length.is_multiple_of(2)
}

fn between(least: usize, most: usize, rng: &mut Rng) -> Option<usize> {
    most.checked_sub(least).map(|span| least + rng.below(span + 1))
}

/// A cell at most `reach` straight moves from `centre`, which may lie outside the board.
fn near(centre: Cell, reach: usize, rng: &mut Rng) -> Option<Cell> {
    let mut shift = |from: usize, reach: usize| {
        (from + rng.below(2 * reach + 1)).checked_sub(reach).filter(|&to| to <= crate::MAX_SIDE)
    };
    let row = shift(centre.row(), reach)?;
    Some(Cell::new(row, shift(centre.column(), reach - row.abs_diff(centre.row()))?))
}
