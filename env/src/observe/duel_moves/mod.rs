//! `moves-v1` for the duel. The features are distances and counts, so they need no rotation.
//!
//! The table has 8 rows of 184 columns.
//!
//! A *distance* is the number of moves on an empty board, with diagonals if that snake has a star.
//! The ten foods nearest to the own head are described, nearest first. The *other tour* walks from
//! the other head through those foods, always to the nearest one left; its lengths are counted in
//! own moves, which matters at double speed. A *route* through k foods starts at any food and goes
//! on to the nearest one that it reaches no later than the other tour does. *Needed* is how many
//! foods a snake must still eat on this level before guarding one more wins the game. A *claim* is
//! the sum of the leads to all foods, each held within 5 moves. A head's *ground* is the cells
//! within 5 straight moves that it gets to before the other head.
//!
//! A *loop* is the fewest moves after which a snake could lie closed round a food on an empty
//! board, and its *lead* is the rival's distance to that food less those moves. Loops are described
//! only for a snake that a ring would make the winner and that can close one (at least 8 long, and
//! even or with a star), round foods that touch no food or obstacle.
//!
//! | column | of the move |
//! |---|---|
//! | 0, 1 | 1; whether it eats |
//! | 2–11 | the change of the distance to each food |
//! | 12–29 | for the shortest route through 1 to 6 foods, or zeros if there is none: (96 − length, at least 8) / 96; the change of its length; its lead over the other tour of as many foods / 16 |
//! | 30–35 | the same for the foods needed, and for one more, each snake by its own need |
//! | 36–39 | the claim against the other head / 40, and its change / 4; the same against the other tour |
//! | 40–45 | for the other tour's first three foods: the lead over it / 8; the change of the distance |
//! | 46–49 | the change of the distance to the nearest speed prop, the nearest star, the other head and the centre |
//! | 50–56 | for the own head after the move: safe moves / 3; those that the other head cannot take first / 2; whether a path leads to the tail; reachable cells / 48; free cells in the 5×5 square / 24; ground / 48, and / 12 |
//! | 57–63 | the same for the other head |
//! | 64 | (8 − the other head's distance, at least 0) / 8 |
//! | 65–67 | whether it goes straight on; whether it is diagonal; (3 − cells to the edge, at least 0) / 3 |
//! | 68 | the change of the distance to the food of the other snake's soonest loop |
//! | 69, 70 | whether the snake is then a closed ring round a food; whether that ring wins the game |
//! | 71, 72 | the most cells from the head on that all touch one food / 8; whether there is any |
//! | 73, 74 | eighths of a turn that the body curls round the nearest food / 8; 1 if the move goes further round that food in the direction that the body already curls, −1 if it goes back |
//! | 75 | (6 − the larger of the rows and the columns to that food, at least 0) / 6 |
//! | 76, 77 | the distance from head to tail / 8; its change / 2 |
//! | 78 | whether food or an obstacle touches that food |
//! | 79 | whether the own snake has a loop |
//! | 80–87 | for its soonest loop, then the one with the most lead: (40 − moves, at least 0) / 40; (8 − moves, at least 0) / 8; the change of the moves; the lead / 12 |
//!
//! Columns 69 to 87 are zero for a move that eats.
//!
//! | column | of the position |
//! |---|---|
//! | 88–96 | own: food to the target / `target`, and / 6; foods needed / 6; whether guarding one food would win; even length; length 8; a star; rounds of double speed / `speed_rounds`; two moves in its next turn |
//! | 97–105 | the same for the other snake |
//! | 106–111 | the lead in food / 8; food left / 10; whether one is left; the idle counter / 16; whether obstacles were dealt; whether the own snake is white |
//! | 112–161 | for each food: (40 − own distance, at least 1) / 40; the lead over the other head / 12; the lead over the other tour / 24; the distance to the next food / 16; the foods on the route that starts there / 6 |
//! | 162–167 | the length of the other tour through 1 to 6 foods / 96 |
//! | 168–171 | for the other snake's shortest route through the foods it needs, and one more, if the own snake tours: (96 − length, at least 0) / 96; the own route's lead over it / 16 |
//! | 172–176 | for the nearest speed prop, then star: (64 − own distance, at least 8) / 64; the lead over the other head / 8. Then stars on the board / 2 |
//! | 177–179 | for the other snake: whether it is a closed ring round a food, and its columns 71 and 73 |
//! | 180–183 | for its soonest loop: 1; (40 − moves, at least 0) / 40; minus its lead / 4, and / 16 |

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
