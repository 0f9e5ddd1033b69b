//! `moves-v1` for the duel. The features are distances and counts, so they need no rotation.

mod race;
mod ring;
mod room;
mod tours;

use multiversion::multiversion;

use super::table::{Features, Layout};
use crate::{Cell, Duel, Item, Position, Preview, Seat};
use race::{Race, foods_needed};
use ring::Rings;
use tours::FOODS;

pub(super) const LAYOUT: Layout = Layout { actions: 8, own: 88, shared: 96 };

#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512vl+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"
))]
pub(super) fn write(duel: &Duel, me: Seat, out: &mut [u8]) {
    let (mut rows, mut shared) = LAYOUT.split(out);
    let race = Race::new(duel, me);
    let rings = Rings::new(duel, me, race.nearest_food());
    let props = [nearest_prop(duel, me, Item::Speed), nearest_prop(duel, me, Item::Star)];
    describe_standing(duel, me, &mut shared);
    race.describe(&mut shared);
    describe_props(duel, me, props, &mut shared);
    rings.describe(&mut shared);
    shared.finish();

    for direction in duel.safe_moves_of(me).iter() {
        let after = duel.preview(me, direction);
        let mut features = rows.safe_move(direction);
        race.describe_move(duel.has_star(me), &after, &mut features);
        describe_approach_to_props(duel, me, props, &after, &mut features);
        room::describe_move(duel, me, direction, &after, &mut features);
        rings.describe_move(direction, &after, &mut features);
        features.finish();
    }
}

#[inline(always)]
fn describe_standing(duel: &Duel, me: Seat, features: &mut Features<'_>) {
    let rules = duel.rules();
    let left = duel.food().len() as i32;
    for seat in [me, me.other()] {
        let score = duel.score(seat) as i32;
        let len = duel.snake(seat).len() as i32;
        features.ratio(rules.target as i32 - score, rules.target as i32);
        features.ratio(rules.target as i32 - score, 6);
        features.ratio(foods_needed(duel, seat), 6);
        features.flag(duel.is_ahead_by_guarding(seat, 1) && left > 0);
        features.flag(len % 2 == 0);
        features.flag(len == 8);
        features.flag(duel.has_star(seat));
        features.ratio(duel.speed_rounds_left(seat) as i32, rules.speed_rounds.max(1) as i32);
        features.flag(duel.moves_in_turn(seat) == 2);
    }
    features.ratio(duel.score(me) as i32 - duel.score(me.other()) as i32, 8);
    features.ratio(left, FOODS as i32);
    features.flag(left == 1);
    // Games that end early never show a long wait, so beyond this a network would only guess.
    features.ratio(duel.idle() as i32, 16);
    features.flag(duel.obstacles_dealt());
    features.flag(me == Seat::White);
}

#[inline(always)]
fn nearest_prop(duel: &Duel, me: Seat, prop: Item) -> Option<Cell> {
    let head = duel.snake(me).head();
    duel.items(prop).iter().copied().min_by_key(|&cell| (duel.distance(me, head, cell), cell))
}

#[inline(always)]
fn describe_props(duel: &Duel, me: Seat, props: [Option<Cell>; 2], features: &mut Features<'_>) {
    for prop in props {
        match prop {
            Some(cell) => {
                let [mine, theirs] = [me, me.other()]
                    .map(|seat| duel.distance(seat, duel.snake(seat).head(), cell) as i32);
                features.ratio(64 - mine.min(56), 64);
                features.ratio(theirs - mine, 8);
            }
            None => features.skip(2),
        }
    }
    features.ratio(duel.items(Item::Star).len() as i32, 2);
}

#[inline(always)]
fn describe_approach_to_props(
    duel: &Duel,
    me: Seat,
    props: [Option<Cell>; 2],
    after: &Preview,
    features: &mut Features<'_>,
) {
    let change = |cell| {
        duel.distance(me, after.head, cell) as i32
            - duel.distance(me, duel.snake(me).head(), cell) as i32
    };
    for prop in props {
        features.ratio(prop.map_or(0, change), 1);
    }
    features.ratio(change(duel.snake(me.other()).head()), 1);
    features.ratio(
        change(Cell::new(duel.rules().rows.div_ceil(2), duel.rules().columns.div_ceil(2))),
        1,
    );
}
