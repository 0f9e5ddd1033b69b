//! The duel's `board-v2`: `board-v1`, with seven more parts in each token about the race for its item.
//!
//! A token of `board-v1` knows too little of the others to tell what taking one item does to the
//! race for the next. These parts are made of distances with one stop. A snake's *detour* to an
//! item is the distance by way of the item that is nearest to it, or the first token among equals.
//! Only items that have a token count.
//!
//! | part of a token | values |
//! |---|---|
//! | 6 × the items nearer to the own head + those nearer to the other's, each at most 5 | 0 to 35 |
//! | how many of the other's last moves in a row came closer to it | 0 to 4 |
//! | the other's distance less the own detour | −16 to 16 |
//! | the other's detour less the own distance | −16 to 16 |
//! | the other's detour less the own | −16 to 16 |
//! | the other items to which the own way over this one is shorter than the other's detour | 0 to 9 |
//! | the same with the snakes swapped | 0 to 9 |

use std::array::from_fn;

use super::tokens::{ITEM_STANDING, MAX_TOKENS};
use super::{Feature, Indices};
use crate::{Cell, Duel, Position, Seat};

const RANKS: Feature = ITEM_STANDING.then(0, 6 * 6 - 1);
const APPROACH: Feature = RANKS.then(0, LAST_MOVES as i32);
const OWN_DETOUR: Feature = APPROACH.then(-16, 16);
const OTHER_DETOUR: Feature = OWN_DETOUR.then(-16, 16);
const BOTH_DETOURS: Feature = OTHER_DETOUR.then(-16, 16);
const OWN_FOLLOW_UPS: Feature = BOTH_DETOURS.then(0, 9);
const OTHER_FOLLOW_UPS: Feature = OWN_FOLLOW_UPS.then(0, 9);
pub(super) const PARTS: usize = 7;
pub(super) const VOCABULARY: usize = OTHER_FOLLOW_UPS.end();

const LAST_MOVES: usize = 4;

/// A number for each token, in a block that the compiler works on at once.
type Lanes = [i16; MAX_TOKENS];

/// The items that have a token, and how far both snakes are from them.
pub(super) struct Race {
    items: Items,
    own: Runner,
    other: Runner,
    /// How many of the other's last moves came closer to each.
    approaches: Lanes,
}

struct Items {
    rows: Lanes,
    columns: Lanes,
    count: usize,
}

struct Runner {
    has_star: bool,
    distances: Lanes,
    detours: Lanes,
}

impl Race {
    #[inline(always)]
    pub(super) fn new(duel: &Duel, me: Seat, cells: impl Iterator<Item = Cell>) -> Self {
        let mut items = Items { rows: [0; MAX_TOKENS], columns: [0; MAX_TOKENS], count: 0 };
        for cell in cells {
            (items.rows[items.count], items.columns[items.count]) = coordinates(cell);
            items.count += 1;
        }
        let [own, other] = [me, me.other()].map(|seat| Runner::new(duel, seat, &items));

        let (mut approaches, mut later) = ([0; MAX_TOKENS], other.distances);
        for (moves, cell) in (0..).zip(duel.snake(me.other()).cells().skip(1).take(LAST_MOVES)) {
            let earlier = items.distances(coordinates(cell), other.has_star);
            approaches = from_fn(|item| {
                let goes_on = (approaches[item] == moves) & (later[item] < earlier[item]);
                approaches[item] + i16::from(goes_on)
            });
            later = earlier;
        }
        Self { items, own, other, approaches }
    }

    #[inline(always)]
    pub(super) fn write(&self, token: usize, out: &mut Indices<'_>) {
        let Self { items, own, other, approaches } = self;
        out.push(RANKS, 6 * own.rank(items, token) + other.rank(items, token));
        out.push(APPROACH, approaches[token].into());
        out.push(OWN_DETOUR, (other.distances[token] - own.detours[token]).into());
        out.push(OTHER_DETOUR, (other.detours[token] - own.distances[token]).into());
        out.push(BOTH_DETOURS, (other.detours[token] - own.detours[token]).into());
        out.push(OWN_FOLLOW_UPS, own.follow_ups(items, token, other));
        out.push(OTHER_FOLLOW_UPS, other.follow_ups(items, token, own));
    }
}

impl Runner {
    #[inline(always)]
    fn new(duel: &Duel, seat: Seat, items: &Items) -> Self {
        let has_star = duel.has_star(seat);
        let distances = items.distances(coordinates(duel.snake(seat).head()), has_star);
        let nearest = (0..items.count).min_by_key(|&item| distances[item]).unwrap_or_default();
        let legs = items.distances(items.at(nearest), has_star);
        Self { has_star, distances, detours: legs.map(|leg| distances[nearest] + leg) }
    }

    #[inline(always)]
    fn rank(&self, items: &Items, token: usize) -> i32 {
        items.count_less(self.distances, [self.distances[token]; MAX_TOKENS]).min(5)
    }

    #[inline(always)]
    fn follow_ups(&self, items: &Items, token: usize, rival: &Self) -> i32 {
        let first_leg = self.distances[token];
        let ways = items.distances(items.at(token), self.has_star).map(|leg| first_leg + leg);
        items.count_less(ways, rival.detours) - i32::from(first_leg < rival.detours[token])
    }
}

impl Items {
    #[inline(always)]
    fn at(&self, item: usize) -> (i16, i16) {
        (self.rows[item], self.columns[item])
    }

    #[inline(always)]
    fn distances(&self, (row, column): (i16, i16), has_star: bool) -> Lanes {
        from_fn(|item| {
            let (down, right) =
                ((self.rows[item] - row).abs(), (self.columns[item] - column).abs());
            if has_star { down.max(right) } else { down + right }
        })
    }

    /// For how many items `left` is less than `right`.
    #[inline(always)]
    fn count_less(&self, left: Lanes, right: Lanes) -> i32 {
        let mut count = 0;
        for item in 0..MAX_TOKENS {
            count += i16::from(((item as i16) < self.count as i16) & (left[item] < right[item]));
        }
        count.into()
    }
}

#[inline(always)]
fn coordinates(cell: Cell) -> (i16, i16) {
    (cell.row() as i16, cell.column() as i16)
}
