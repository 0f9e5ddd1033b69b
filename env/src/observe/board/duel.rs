//! The duel's `board-v1`: the cells near the head, far places and counters, and a token for each item.
//!
//! There are 166 indices of features, and then 16 tokens of 10 indices.
//!
//! | feature | values |
//! |---|---|
//! | each thing within 5 cells | 17 × its cell + its kind: 0 to 7 the own body by its link, then own tail, the other's body, head, neck and tail, obstacle, food, speed prop, star |
//! | each blocked cell within 2, wall included | its cell, 0 to 24 |
//! | each wall | 16 × its action number + the cells up to it, at most 15 |
//! | the other head's row, then its column | −20 to 20 |
//! | the other's heading; the distance from its head to its tail | 0 to 7; 1 to 8 |
//! | the own tail's row, then its column | −12 to 12 |
//! | own length; food to the target, own and the other's | 3 to 38; 1 to 12; 1 to 35 |
//! | the lead in food; food on the board | −10 to 10; 0 to 10 |
//! | the own lead less the food on the board, then the other's | −10 to 3 |
//! | own length is odd, own star, the same for the other | four bits, the first highest |
//! | rounds of double speed ÷ 8, rounded up; negative if they are the other's | −7 to 7 |
//! | rounds until the idle limit ÷ 12 | 0 to 16 |
//! | moves twice in its turn, the other does, obstacles are dealt, plays pink | four bits |
//!
//! A *token* describes one food or prop. The 16 nearest get one, nearest first. Tokens have their
//! own indices, again from 1:
//!
//! | part of a token | values |
//! |---|---|
//! | its row, then its column | −20 to 20 |
//! | the nearest cell to it within 5 of the head | 0 to 120 |
//! | its distance from the own head, then from the other | 1 to 40 |
//! | the second of those less the first | −16 to 16 |
//! | 3 × its kind (food, speed prop, star) + who has double speed (nobody, own, other) | 0 to 8 |
//! | rows plus columns to the nearest other food; other foods within 8 | 1 to 20; 0 to 5 |
//! | 7 × (3 + the lead, held within ±3) + the food on the board, at most 6 | 0 to 48 |

use arrayvec::ArrayVec;

use super::race::{self, Race};
use super::tokens::*;
use super::{Feature, Indices, NEAR, View, place};
use crate::{Cell, Direction, Duel, IndexLayout, Item, Observation, Position, Seat, Symmetry};

pub(super) const CLOSE: i32 = 2;
/// Food within this many rows and columns together counts as an item's neighbour.
const NEIGHBOURHOOD: i16 = 8;
/// More than all the food and props that any rules allow.
const MAX_ITEMS: usize = 80;

/// What a near cell holds. Kinds 0 to 7 are the own body, by the direction of its link.
#[derive(Clone, Copy)]
enum Content {
    OwnTail = 8,
    OtherBody,
    OtherHead,
    OtherNeck,
    OtherTail,
    Obstacle,
    Food,
    Speed,
    Star,
}
pub(super) const CONTENTS: i32 = Content::Star as i32 + 1;

pub(super) const CELLS: Feature = Feature::PADDING.then_square(NEAR, CONTENTS);
pub(super) const BLOCKED: Feature = CELLS.then_square(CLOSE, 1);
pub(super) const WALLS: Feature = BLOCKED.then(0, 4 * 16 - 1);
const OTHER_ROW: Feature = WALLS.then(-20, 20);
const OTHER_COLUMN: Feature = OTHER_ROW.then(-20, 20);
const OTHER_HEADING: Feature = OTHER_COLUMN.then(0, 7);
pub(super) const OTHER_GAP: Feature = OTHER_HEADING.then(1, 8);
const TAIL_ROW: Feature = OTHER_GAP.then(-12, 12);
const TAIL_COLUMN: Feature = TAIL_ROW.then(-12, 12);
const LENGTH: Feature = TAIL_COLUMN.then(3, 38);
const NEEDED: Feature = LENGTH.then(1, 12);
const OTHER_NEEDED: Feature = NEEDED.then(1, 35);
const LEAD: Feature = OTHER_NEEDED.then(-10, 10);
const FOOD_LEFT: Feature = LEAD.then(0, 10);
const MARGIN: Feature = FOOD_LEFT.then(-10, 3);
const OTHER_MARGIN: Feature = MARGIN.then(-10, 3);
const PARITIES_AND_STARS: Feature = OTHER_MARGIN.then(0, 15);
const SPEED: Feature = PARITIES_AND_STARS.then(-7, 7);
const ROUNDS_LEFT: Feature = SPEED.then(0, 16);
const TURN: Feature = ROUNDS_LEFT.then(0, 15);
/// The walls count four times.
const FAR_FEATURES: usize = 21;

/// The head's own cell is in neither square, and the own tail counts twice.
pub(super) const SLOTS: usize =
    ((2 * NEAR + 1).pow(2) + (2 * CLOSE + 1).pow(2) - 1) as usize + FAR_FEATURES;

pub(in crate::observe) fn layout(observation: Observation) -> IndexLayout {
    let (token_len, vocabulary) = match observation {
        Observation::BoardV2 => (TOKEN_LEN + race::PARTS, race::VOCABULARY),
        _ => (TOKEN_LEN, ITEM_STANDING.end()),
    };
    IndexLayout::new(SLOTS, TURN.end()).with_tokens(MAX_TOKENS, token_len, vocabulary)
}

pub(in crate::observe) fn write(
    duel: &Duel,
    me: Seat,
    observation: Observation,
    symmetry: Symmetry,
    compact: &mut [u8],
) {
    let view = View { head: duel.snake(me).head(), symmetry };
    let (features, tokens) = compact.split_at_mut(2 * SLOTS);
    let mut features = Indices::new(features);
    write_near(duel, me, view, &mut features);
    write_far(duel, me, view, &mut features);
    write_tokens(duel, me, observation, view, &mut Indices::new(tokens));
}

#[inline(always)]
pub(super) fn write_near(duel: &Duel, me: Seat, view: View, out: &mut Indices<'_>) {
    let show = |out: &mut Indices<'_>, cell: Cell, content: i32| {
        if view.head.chebyshev(cell) <= NEAR as u32
            && let Some(place) = place(NEAR, view.offset(cell))
        {
            out.push(CELLS, place * CONTENTS + content);
        }
    };
    let (own, other) = (duel.snake(me), duel.snake(me.other()));
    for (ahead, cell) in own.cells().zip(own.cells().skip(1)) {
        show(out, cell, view.link(cell, ahead));
    }
    show(out, own.tail(), Content::OwnTail as i32);
    for (index, cell) in other.cells().enumerate() {
        let content = match index {
            0 => Content::OtherHead,
            _ if index + 1 == other.len() => Content::OtherTail,
            1 => Content::OtherNeck,
            _ => Content::OtherBody,
        };
        show(out, cell, content as i32);
    }

    let unordered = out.len;
    for (item, content) in [(Item::Obstacle, Content::Obstacle)].into_iter().chain(EDIBLE) {
        duel.items(item).iter().for_each(|&cell| show(out, cell, content as i32));
    }
    // Bit `place` is set for each blocked cell of the close square.
    let mut blocked = 0u32;
    let (rows, columns) = duel.size();
    for down in -CLOSE..=CLOSE {
        let row = view.head.row().wrapping_add_signed(down as isize);
        let cells = if row <= rows { duel.blocked().row(row) } else { u64::MAX };
        // Beyond the wall counts as wall.
        let padded = (u128::from(cells) | u128::MAX << (columns + 1)) << CLOSE | 0b11;
        let mut window = (padded >> view.head.column()) as u32 & 0b11111;
        while window != 0 {
            let right = window.trailing_zeros() as i32 - CLOSE;
            let (down, right) = view.symmetry.apply_offset((down, right));
            blocked |= 1 << ((down + CLOSE) * (2 * CLOSE + 1) + right + CLOSE);
            window &= window - 1;
        }
    }
    out.sort_from(unordered);
    blocked &= !(1 << (2 * CLOSE * (CLOSE + 1)));
    while blocked != 0 {
        out.push(BLOCKED, blocked.trailing_zeros() as i32);
        blocked &= blocked - 1;
    }
}

#[inline(always)]
pub(super) fn write_far(duel: &Duel, me: Seat, view: View, out: &mut Indices<'_>) {
    let (rules, them) = (duel.rules(), me.other());
    let (own, other) = (duel.snake(me), duel.snake(them));
    for (way, room) in Direction::STRAIGHT.into_iter().zip(view.room(duel.size())) {
        out.push(WALLS, 16 * way as i32 + room.min(15));
    }
    let (other_head, tail) = (view.offset(other.head()), view.offset(own.tail()));
    out.push(OTHER_ROW, other_head.0);
    out.push(OTHER_COLUMN, other_head.1);
    out.push(OTHER_HEADING, view.symmetry.apply(other.heading()) as i32);
    out.push(OTHER_GAP, duel.distance(them, other.head(), other.tail()) as i32);
    out.push(TAIL_ROW, tail.0);
    out.push(TAIL_COLUMN, tail.1);

    let (lead, food) = (lead(duel, me), duel.food().len() as i32);
    let needed = |seat| rules.target as i32 - duel.score(seat) as i32;
    out.push(LENGTH, own.len() as i32);
    out.push(NEEDED, needed(me));
    out.push(OTHER_NEEDED, needed(them));
    out.push(LEAD, lead);
    out.push(FOOD_LEFT, food);
    out.push(MARGIN, lead - food);
    out.push(OTHER_MARGIN, -lead - food);

    let bits =
        |flags: [bool; 4]| flags.into_iter().fold(0, |bits, flag| 2 * bits + i32::from(flag));
    let speed = |seat| duel.speed_rounds_left(seat).div_ceil(8) as i32;
    let moves_twice = |seat| duel.moves_in_turn(seat) == 2;
    out.push(
        PARITIES_AND_STARS,
        bits([own.len() % 2 == 1, duel.has_star(me), other.len() % 2 == 1, duel.has_star(them)]),
    );
    out.push(SPEED, speed(me) - speed(them));
    out.push(ROUNDS_LEFT, (rules.idle_limit.saturating_sub(duel.idle()) / 12) as i32);
    out.push(
        TURN,
        bits([moves_twice(me), moves_twice(them), duel.obstacles_dealt(), me == Seat::Pink]),
    );
}

const EDIBLE: [(Item, Content); 3] =
    [(Item::Food, Content::Food), (Item::Speed, Content::Speed), (Item::Star, Content::Star)];

/// A food or a prop.
pub(super) struct Sighting {
    pub(super) cell: Cell,
    /// Its distance, its offset and its kind in one number, which sorts by them.
    order: u32,
}

impl Sighting {
    /// Its place in [`EDIBLE`].
    #[inline(always)]
    pub(super) fn kind(&self) -> i32 {
        (self.order & 3) as i32
    }
}

/// Up to `most` items, the nearest first.
#[inline(always)]
pub(super) fn nearest_items(
    duel: &Duel,
    me: Seat,
    view: View,
    most: usize,
) -> ArrayVec<Sighting, MAX_ITEMS> {
    let mut items = ArrayVec::new();
    for (kind, (item, _)) in (0..).zip(EDIBLE) {
        for &cell in duel.items(item) {
            let (rows, columns) = view.offset(cell);
            let distance = duel.distance(me, view.head, cell) as i32;
            let order = distance << 18 | (rows + 128) << 10 | (columns + 128) << 2 | kind;
            items.push(Sighting { cell, order: order as u32 });
        }
    }
    items.sort_unstable_by_key(|item| item.order);
    items.truncate(most);
    items
}

#[inline(always)]
fn write_tokens(
    duel: &Duel,
    me: Seat,
    observation: Observation,
    view: View,
    out: &mut Indices<'_>,
) {
    let items = nearest_items(duel, me, view, MAX_TOKENS);
    let race = (observation == Observation::BoardV2)
        .then(|| Race::new(duel, me, items.iter().map(|item| item.cell)));

    let food = Places::of(duel.food());
    let (them, other_head) = (me.other(), duel.snake(me.other()).head());
    let pace = duel.speed_holder().map_or(0, |holder| if holder == me { 1 } else { 2 });
    let standing = 7 * (lead(duel, me).clamp(-3, 3) + 3) + (duel.food().len() as i32).min(6);
    for (token, item @ &Sighting { cell, order }) in items.iter().enumerate() {
        let (rows, columns) = view.offset(cell);
        let (distance, kind) = ((order >> 18) as i32, item.kind());
        let other_distance = duel.distance(them, other_head, cell) as i32;
        let (next_food, neighbours) = food.around(cell);
        let clamped = (rows.clamp(-NEAR, NEAR), columns.clamp(-NEAR, NEAR));
        out.push(ITEM_ROW, rows);
        out.push(ITEM_COLUMN, columns);
        out.push(ITEM_PLACE, place(NEAR, clamped).unwrap_or_default());
        out.push(ITEM_DISTANCE, distance);
        out.push(ITEM_OTHER_DISTANCE, other_distance);
        out.push(ITEM_ADVANCE, other_distance - distance);
        out.push(ITEM_KIND, 3 * kind + pace);
        out.push(ITEM_NEXT_FOOD, next_food.into());
        out.push(ITEM_NEIGHBOURS, neighbours.into());
        out.push(ITEM_STANDING, standing);
        if let Some(race) = &race {
            race.write(token, out);
        }
    }
}

fn lead(duel: &Duel, me: Seat) -> i32 {
    duel.score(me) as i32 - duel.score(me.other()) as i32
}

/// Cells in blocks of rows and of columns, which the compiler compares a block at a time.
struct Places(ArrayVec<[[i16; 16]; 2], { MAX_ITEMS / 16 }>);

impl Places {
    const FAR_AWAY: i16 = 1000;

    #[inline(always)]
    fn of(cells: &[Cell]) -> Self {
        let block = |cells: &[Cell]| {
            let [mut rows, mut columns] = [[Self::FAR_AWAY; 16]; 2];
            for (index, cell) in cells.iter().enumerate() {
                (rows[index], columns[index]) = (cell.row() as i16, cell.column() as i16);
            }
            [rows, columns]
        };
        Self(cells.chunks(16).map(block).collect())
    }

    /// The distance to the nearest one other than `cell`, and how many are in its neighbourhood.
    #[inline(always)]
    fn around(&self, cell: Cell) -> (i16, i16) {
        let (mut nearest, mut neighbours) = (Self::FAR_AWAY, 0);
        for [rows, columns] in &self.0 {
            for (row, column) in rows.iter().zip(columns) {
                let apart = (row - cell.row() as i16).abs() + (column - cell.column() as i16).abs();
                let apart = if apart == 0 { Self::FAR_AWAY } else { apart };
                nearest = nearest.min(apart);
                neighbours += i16::from(apart <= NEIGHBOURHOOD);
            }
        }
        (nearest, neighbours)
    }
}
