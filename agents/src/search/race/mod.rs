//! The race for this level's food and props, searched from one bite to the next.
//!
//! We choose the order of our targets. The rival takes the speed prop, the stars and the food
//! nearest first, and lays a ring as soon as one would win. Values are our chances of winning.

mod odds;
mod runner;

use arrayvec::ArrayVec;
use snake_env::{Cell, Duel, Item, Position};

use super::HORIZON;
use super::board::Board;
use crate::encircle::{self, Route};
use runner::Runner;

/// The race looks at this many items at most, the nearest ones.
const MAX_ITEMS: usize = 16;

/// Early bites are surer than late ones, whatever the rival really does.
const HASTE: f32 = 0.04;
/// The cost of counting on an item that the rival could get to first.
const RISK: f32 = 0.025;
/// The chance that the rival does not chase what we will get first.
const WISDOM: f32 = 0.7;
/// The share of a line's budget that goes to its nearest untried target.
const FOCUS: f32 = 0.45;

/// A set of the race's items, by index.
type Items = u32;

/// What the rival is doing.
#[derive(Clone, Copy)]
struct Errand {
    item: usize,
    is_ring: bool,
    done_at: i32,
}

/// A moment of the race.
#[derive(Clone, Copy)]
pub(super) struct Line {
    us: Runner,
    rival: Runner,
    errand: Errand,
    left: Items,
    /// Whether the rival sees at once that we will beat it to an item.
    is_wise: bool,
    /// Small preferences, gathered on the way.
    bonus: f32,
}

pub(super) struct Race<'a> {
    duel: &'a Duel,
    pub cells: ArrayVec<Cell, MAX_ITEMS>,
    kinds: ArrayVec<Item, MAX_ITEMS>,
    /// The speed props, the stars and the food.
    groups: [Items; 3],
    /// The food that did not fit in.
    unseen_food: i32,
    pub centre: Cell,
    /// The race as it stands now.
    pub now: Line,
    /// The rival's true distance to each item.
    rival_distances: Vec<u32>,
}

impl<'a> Race<'a> {
    pub fn new(board: &Board<'a>) -> Self {
        const KINDS: [Item; 3] = [Item::Speed, Item::Star, Item::Food];
        let (duel, seat) = (board.duel, board.duel.mover());
        let head = board.head(seat);
        let of_kind = |kind| duel.items(kind).iter().map(move |&cell| (cell, kind));
        let mut items: Vec<_> = KINDS.into_iter().flat_map(of_kind).collect();
        if items.len() > MAX_ITEMS {
            items.sort_by_key(|&(cell, _)| head.manhattan(cell));
        }
        let (cells, kinds): (ArrayVec<_, _>, ArrayVec<_, _>) =
            items.into_iter().take(MAX_ITEMS).unzip();
        let groups = KINDS.map(|kind| {
            (0..kinds.len())
                .filter(|&item| kinds[item] == kind)
                .map(|item| 1 << item)
                .sum::<Items>()
        });
        let (rows, columns) = duel.size();
        let centre = Cell::new(rows.div_ceil(2), columns.div_ceil(2));
        let unseen_food = duel.food().len() as i32 - groups[2].count_ones() as i32;
        let rival_distances = board.distances(seat.other(), &cells, HORIZON);
        let now = Line {
            us: Runner::new(duel, seat),
            rival: Runner::new(duel, seat.other()),
            errand: Errand { item: 0, is_ring: false, done_at: i32::MAX },
            left: (1 << cells.len()) - 1,
            is_wise: false,
            bonus: 0.0,
        };
        let mut race =
            Self { duel, cells, kinds, groups, unseen_food, centre, now, rival_distances };
        race.now.errand = race.first_errand().unwrap_or(now.errand);
        race
    }

    /// What the rival is doing now, timed by its true routes.
    fn first_errand(&self) -> Option<Errand> {
        let routes = encircle::routes(self.duel, self.duel.mover().other());
        let ring_moves = |item: usize| {
            let route = routes.iter().find(|(food, _)| *food == self.cells[item]);
            route.map(|(_, route)| route.moves as i32)
        };
        let retimed = |meal: Errand| Errand { done_at: self.rushed(meal.item), ..meal };
        self.ring_errand(&self.now, ring_moves).or(self.meal_errand(&self.now).map(retimed))
    }

    /// When the rival gets to `item` if it goes there now.
    fn rushed(&self, item: usize) -> i32 {
        self.now.rival.time_after(self.rival_distances[item] as i32)
    }

    #[inline]
    fn food(&self, line: &Line) -> Items {
        line.left & self.groups[2]
    }

    #[inline]
    fn can_ring(&self, line: &Line, runner: &Runner, other: &Runner) -> bool {
        runner.can_ring(other, self.food(line).count_ones() as i32 + self.unseen_food)
    }

    #[inline]
    fn is_over(&self, line: &Line) -> bool {
        self.food(line) == 0 || line.us.length.max(line.rival.length) >= self.winning_length()
    }

    #[inline]
    fn winning_length(&self) -> i32 {
        self.duel.rules().start_length as i32 + self.duel.rules().target as i32
    }

    #[inline]
    fn meal_errand(&self, line: &Line) -> Option<Errand> {
        let wanted = self.groups.iter().map(|group| group & line.left).find(|&items| items != 0)?;
        let (moves, item) = unpack(each(wanted).map(|item| self.rank(&line.rival, item)).min()?);
        Some(Errand { item, is_ring: false, done_at: line.rival.time_after(moves) })
    }

    /// The ring that is quick to lay and hard for us to spoil.
    fn ring_errand(&self, line: &Line, moves: impl Fn(usize) -> Option<i32>) -> Option<Errand> {
        let errand = |item| {
            Some(Errand { item, is_ring: true, done_at: line.rival.time_after(moves(item)?) })
        };
        each(self.food(line)).filter_map(errand).min_by_key(|ring| {
            ring.done_at + 2 * (ring.done_at - line.us.arrival(self.cells[ring.item])).max(0)
        })
    }

    #[inline]
    fn redirect_rival(&self, line: &mut Line) {
        let ring_moves = |item: usize| Some(line.rival.ring_moves(self.cells[item]));
        let errand = match self.can_ring(line, &line.rival, &line.us) {
            true => self.ring_errand(line, ring_moves),
            false => self.meal_errand(line),
        };
        line.errand = errand.unwrap_or(line.errand);
    }

    /// A number that sorts items by their distance from `runner`; see [`unpack`].
    #[inline]
    fn rank(&self, runner: &Runner, item: usize) -> i32 {
        runner.distance(self.cells[item]) * MAX_ITEMS as i32 + item as i32
    }

    #[inline]
    fn feed_rival(&self, line: &mut Line) {
        let Errand { item, done_at, .. } = line.errand;
        line.rival.take(
            self.kinds[item],
            self.cells[item],
            done_at,
            self.duel.rules().speed_rounds,
        );
        line.left &= !(1 << item);
        line.bonus -= haste(done_at);
    }

    /// Turns a wise rival away from `item`, if we get there first, at `time`.
    #[inline]
    fn concede(&self, line: &mut Line, item: usize, time: i32) {
        let Errand { item: wanted, is_ring, done_at } = line.errand;
        if line.is_wise && wanted == item && !is_ring && done_at >= time {
            let rival = line.rival.towards(self.cells[item], line.us.clock);
            let rest = Line { rival, left: line.left & !(1 << item), ..*line };
            if let Some(errand) = self.meal_errand(&rest) {
                (line.rival, line.errand) = (rival, errand);
            }
        }
    }

    /// The value of going for `item`, which we reach at `time`, or `None` if it is gone by then.
    fn pursue(&self, mut line: Line, item: usize, time: i32, budget: f32) -> Option<f32> {
        let cell = self.cells[item];
        if line.rival.arrival(cell) < time {
            line.bonus -= RISK;
        }
        loop {
            self.concede(&mut line, item, time);
            if line.errand.done_at >= time {
                break;
            }
            if line.errand.is_ring {
                return Some(self.encircled(&line, line.us.towards(cell, line.errand.done_at)));
            }
            if line.errand.item == item {
                return None;
            }
            self.feed_rival(&mut line);
            if self.is_over(&line) {
                line.us = line.us.towards(cell, line.rival.clock);
                return Some(self.standing(&line));
            }
            // It picks its ring by where we are by then.
            let mut seen = line;
            if self.can_ring(&line, &line.rival, &line.us) {
                seen.us = line.us.towards(cell, line.rival.clock);
            }
            self.redirect_rival(&mut seen);
            line.errand = seen.errand;
        }
        line.us.take(self.kinds[item], cell, time, self.duel.rules().speed_rounds);
        line.left &= !(1 << item);
        line.bonus += haste(time);
        if line.errand.item == item || self.is_over(&line) {
            line.rival = line.rival.towards(self.cells[line.errand.item], time);
            self.redirect_rival(&mut line);
        }
        Some(self.best(&line, budget))
    }

    /// The best value that about `budget` lines of play find, just after our bite.
    fn best(&self, line: &Line, mut budget: f32) -> f32 {
        if self.is_over(line) {
            return self.standing(line);
        }
        let mut best = None;
        if self.can_ring(line, &line.us, &line.rival) {
            let rival = line.rival.towards(self.cells[line.errand.item], line.us.clock);
            let value = |item: usize| {
                let food = self.cells[item];
                self.ring(line, item, line.us.ring_moves(food), rival.arrival(food))
            };
            best = each(self.food(line)).map(value).reduce(f32::max);
        }
        let mut untried = line.left;
        while let Some(rank) = each(untried).map(|item| self.rank(&line.us, item)).min() {
            let (moves, item) = unpack(rank);
            untried &= !(1 << item);
            let share = (budget * FOCUS).max(1.0);
            if let Some(value) = self.pursue(*line, item, line.us.time_after(moves), share) {
                best = Some(best.map_or(value, |best: f32| best.max(value)));
                budget -= share;
                if budget < 0.5 {
                    break;
                }
            }
        }
        best.unwrap_or_else(|| self.wait(*line))
    }

    /// The value of going first for `item`, `moves` away, found in about `nodes` bites.
    pub fn eat_first(&self, item: usize, moves: u32, nodes: f32) -> Option<f32> {
        let lines = nodes / (1.0 + self.cells.len() as f32 / 2.0);
        let time = self.now.us.time_after(moves as i32);
        let against = |is_wise| self.pursue(Line { is_wise, ..self.now }, item, time, lines / 2.0);
        Some((1.0 - WISDOM) * against(false)? + WISDOM * against(true)?)
    }

    /// The value of laying a ring round `food` now.
    pub fn ring_now(&self, food: Cell, route: Route) -> Option<f32> {
        let item = self.cells.iter().position(|&cell| cell == food)?;
        Some(self.ring(&self.now, item, route.moves as i32, self.rushed(item)))
    }
}

#[inline]
fn each(mut items: Items) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let item = (items != 0).then(|| items.trailing_zeros() as usize);
        items &= items.wrapping_sub(1);
        item
    })
}

/// The distance and the item of a rank.
#[inline]
fn unpack(rank: i32) -> (i32, usize) {
    (rank / MAX_ITEMS as i32, rank as usize % MAX_ITEMS)
}

#[inline]
fn haste(time: i32) -> f32 {
    HASTE * 80.0 / (80 + time) as f32
}
