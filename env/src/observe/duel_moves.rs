//! `moves-v1` for the duel. The features are distances and counts, so they need no rotation.

use multiversion::multiversion;

use super::table::{Features, Layout};
use super::tours::{FAR, FOODS, Foods, PerFood, Tour, least, per_food};
use crate::{Bitboard, Cell, Direction, Duel, Item, Moves, Position, Preview, Seat, Snake};

pub(super) const LAYOUT: Layout = Layout { actions: 8, own: 64, shared: 88 };

/// Routes through up to this many foods are described.
const ROUTE: usize = 6;
/// Room is counted up to this many cells.
const AMPLE_ROOM: u32 = 48;

#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512vl+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"
))]
pub(super) fn write(duel: &Duel, me: Seat, out: &mut [u8]) {
    let (mut rows, mut shared) = LAYOUT.split(out);
    let race = Race::new(duel, me);
    describe_standing(duel, me, &mut shared);
    race.describe(&mut shared);
    let props = [nearest_prop(duel, me, Item::Speed), nearest_prop(duel, me, Item::Star)];
    describe_props(duel, me, props, &mut shared);
    describe_other_ring(duel, me, &mut shared);
    shared.finish();

    let nearest_food = race.foods.cells[0];
    // Food or an obstacle next to a food stands in the way of the tightest ring.
    let mut clutter = duel.food().iter().chain(duel.items(Item::Obstacle));
    let is_cluttered = clutter.any(|cell| cell.touches(nearest_food));
    for direction in duel.safe_moves_of(me).iter() {
        let after = duel.preview(me, direction);
        let mut features = rows.safe_move(direction);
        race.describe_move(duel.has_star(me), &after, &mut features);
        describe_approach_to_props(duel, me, props, &after, &mut features);
        describe_safety(duel, me, direction, &after, &mut features);
        describe_ring(duel, me, direction, &after, nearest_food, is_cluttered, &mut features);
        features.finish();
    }
}

/// How far both snakes are from the food.
struct Race {
    foods: Foods,
    mine: PerFood,
    theirs: PerFood,
    gaps: [PerFood; FOODS],
    /// When the other snake would reach each food on a nearest-first tour, in the viewer's moves.
    their_tour: PerFood,
    /// The length of that tour after each food.
    their_route: [i32; ROUTE],
    /// For each number of foods and each first food, the length of the nearest-first tour through
    /// foods that it reaches before the other snake's tour does; [`FAR`] if there are too few.
    routes: [PerFood; ROUTE],
    /// The foods that the viewer, and the other snake, must still eat; see [`foods_needed`].
    needed: [i32; 2],
}

impl Race {
    #[inline(always)]
    fn new(duel: &Duel, me: Seat) -> Self {
        let other = me.other();
        let foods = Foods::nearest_to(duel, me);
        let mine = foods.distances(duel.snake(me).head(), duel.has_star(me));
        let theirs = foods.distances(duel.snake(other).head(), duel.has_star(other));
        let (gaps, their_gaps) = (foods.gaps(duel.has_star(me)), foods.gaps(duel.has_star(other)));

        let (mut their_tour, mut their_route) = ([-1; 16], [FAR; ROUTE]);
        let mut tour = Tour::new(&their_gaps, &theirs, Tour::NO_DEADLINES);
        for place in 0..foods.count {
            let (food, moves) = tour.visit_nearest();
            let moves = in_my_moves(duel, me, moves.into()).min(FAR - 1);
            their_tour[food] = moves as i16;
            if let Some(length) = their_route.get_mut(place) {
                *length = moves;
            }
        }

        let routes = Tour::from_each_food(&gaps, &mine, their_tour);
        let needed = [foods_needed(duel, me), foods_needed(duel, other)];
        Self { foods, mine, theirs, gaps, their_tour, their_route, routes, needed }
    }

    #[inline(always)]
    fn describe(&self, features: &mut Features<'_>) {
        for food in 0..self.foods.count {
            let mine = i32::from(self.mine[food]);
            let gaps =
                per_food(|other| if other == food { FAR as i16 } else { self.gaps[food][other] });
            features.ratio(40 - mine.min(39), 40);
            features.ratio(i32::from(self.theirs[food]) - mine, 12);
            features.ratio(i32::from(self.their_tour[food]) - mine, 24);
            features.ratio(least(&gaps), 16);
            features.ratio(
                self.routes.iter().filter(|lengths| i32::from(lengths[food]) < FAR).count() as i32,
                ROUTE as i32,
            );
        }
        features.skip(5 * (FOODS - self.foods.count));
        for length in self.their_route {
            features.ratio(length, 96);
        }
    }

    #[inline(always)]
    fn describe_move(&self, diagonally: bool, after: &Preview, features: &mut Features<'_>) {
        let distances = self.foods.distances(after.head, diagonally);
        let change = per_food(|food| distances[food] - self.mine[food]);
        features.flag(after.eats);
        for &change in &change[..FOODS] {
            features.ratio(change.into(), 1);
        }
        for foods in 1..=ROUTE as i32 {
            self.describe_route([foods; 2], &change, features);
        }
        // The same for the foods that decide the race, and for one more: the one to guard.
        self.describe_route(self.needed, &change, features);
        self.describe_route([self.needed[0] + 1, self.needed[1] + 1], &change, features);
    }

    /// The viewer's shortest route through `mine` foods, against the other's tour of `theirs`.
    #[inline(always)]
    fn describe_route(
        &self,
        [mine, theirs]: [i32; 2],
        change: &PerFood,
        features: &mut Features<'_>,
    ) {
        let Some(lengths) =
            self.routes.get((mine - 1) as usize).filter(|lengths| least(lengths) < FAR)
        else {
            return features.skip(3);
        };
        let shortest = least(&per_food(|first| lengths[first] + change[first]));
        features.ratio(96 - shortest.min(88), 96);
        features.ratio(shortest - least(lengths), 1);
        features.ratio(self.their_route[theirs.clamp(1, ROUTE as i32) as usize - 1] - shortest, 16);
    }
}

/// How many foods `seat` must still eat on this level before guarding one other wins the game.
#[inline(always)]
fn foods_needed(duel: &Duel, seat: Seat) -> i32 {
    let lead = duel.score(seat) as i32 - duel.score(seat.other()) as i32;
    (duel.food().len() as i32 - lead + 1).div_euclid(2)
}

/// How many moves the viewer can make while the other snake makes `moves`.
#[inline(always)]
fn in_my_moves(duel: &Duel, me: Seat, moves: i32) -> i32 {
    let doubled = |seat| duel.speed_rounds_left(seat).min(FAR as u32) as i32;
    let rounds = moves - (moves / 2).min(doubled(me.other()));
    rounds + rounds.min(doubled(me))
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

/// Liberties and room, of both heads.
#[inline(always)]
fn describe_safety(
    duel: &Duel,
    me: Seat,
    direction: Direction,
    after: &Preview,
    features: &mut Features<'_>,
) {
    let (other, blocked) = (duel.snake(me.other()), &after.blocked);
    let heads = [(me, after.head, after.tail), (me.other(), other.head(), other.tail())];
    for ((seat, head, tail), (rival, rival_head, _)) in [(heads[0], heads[1]), (heads[1], heads[0])]
    {
        let exits = Moves::from_bits(
            blocked.safe_moves(head, tail).bits() & duel.available_moves(seat).bits(),
        );
        let reach = 1 + u32::from(duel.speed_rounds_left(rival) > 0);
        let mut uncontested = 0;
        for way in exits.iter() {
            uncontested += i32::from(duel.distance(rival, rival_head, head.step(way)) > reach);
        }
        features.ratio(exits.len() as i32, 3);
        features.ratio(uncontested, 2);
        features.flag(blocked.connects(head, tail));
        features.ratio(blocked.room(head, AMPLE_ROOM) as i32, AMPLE_ROOM as i32);
        features.ratio(free_nearby(blocked, head), 24);
    }
    features.ratio(8 - duel.distance(me.other(), other.head(), after.head).min(8) as i32, 8);
    features.flag(direction == duel.snake(me).heading());
    features.flag(direction.is_diagonal());
    features.ratio(3 - moves_to_edge(duel, after.head).min(3), 3);
}

/// The free cells of the 5×5 square round `centre`.
#[inline(always)]
fn free_nearby(blocked: &Bitboard, centre: Cell) -> i32 {
    let columns = (0b11111u128 << centre.column() >> 2) as u64;
    let mut free = 0;
    // Rows wrap round from one wall to the other.
    for offset in 62..67 {
        free += (!blocked.row(centre.row() + offset) & columns).count_ones() as i32;
    }
    free
}

#[inline(always)]
fn moves_to_edge(duel: &Duel, cell: Cell) -> i32 {
    let (rows, columns) = duel.size();
    (cell.row() - 1).min(cell.column() - 1).min(rows - cell.row()).min(columns - cell.column())
        as i32
}

/// How much of a ring the viewer has laid after the move.
#[inline(always)]
fn describe_ring(
    duel: &Duel,
    me: Seat,
    direction: Direction,
    after: &Preview,
    food: Cell,
    is_cluttered: bool,
    features: &mut Features<'_>,
) {
    if after.eats || duel.food().is_empty() {
        return features.skip(10);
    }
    let snake = duel.snake(me);
    let body = std::iter::once(after.head).chain(snake.cells().take(snake.len() - 1));
    let guarded = duel.guarded_food_after(me, direction);
    let hugging = hugging(body.clone(), after.head, duel.food());
    let turned = winding(body, food);
    features.flag(guarded > 0);
    features.flag(duel.is_ahead_by_guarding(me, guarded));
    features.ratio(hugging, 8);
    features.flag(hugging > 0);
    features.ratio(turned.abs(), 8);
    features.ratio(winding([after.head, snake.head()].into_iter(), food) * turned.signum(), 1);
    features.ratio(6 - after.head.chebyshev(food).min(6) as i32, 6);
    features.ratio(duel.distance(me, after.head, after.tail) as i32, 8);
    features.ratio(
        duel.distance(me, after.head, after.tail) as i32
            - duel.distance(me, snake.head(), snake.tail()) as i32,
        2,
    );
    features.flag(is_cluttered);
}

/// How much of a ring the other snake has laid round the food nearest to it.
#[inline(always)]
fn describe_other_ring(duel: &Duel, me: Seat, features: &mut Features<'_>) {
    let snake: &Snake = duel.snake(me.other());
    let nearest =
        duel.food().iter().copied().min_by_key(|&food| (snake.head().manhattan(food), food));
    features.flag(duel.guarded_food(me.other()) > 0);
    features.ratio(hugging(snake.cells(), snake.head(), duel.food()), 8);
    features.ratio(nearest.map_or(0, |food| winding(snake.cells(), food).abs()), 8);
}

/// The most cells in a row, from the head, that all touch one food.
#[inline(always)]
fn hugging(body: impl Iterator<Item = Cell> + Clone, head: Cell, food: &[Cell]) -> i32 {
    let mut most = 0;
    for &food in food.iter().filter(|food| food.touches(head)) {
        most = most.max(body.clone().take_while(|cell| cell.touches(food)).count());
    }
    most as i32
}

/// How far `body` winds round `centre`, in signed eighths of a turn.
#[inline(always)]
fn winding(body: impl Iterator<Item = Cell>, centre: Cell) -> i32 {
    const EIGHTHS: [[i32; 3]; 3] = [[0, 1, 2], [7, 0, 3], [6, 5, 4]];
    let mut bearings = body.map(|cell| {
        let (rows, columns) = centre.offset_to(cell);
        EIGHTHS[(rows.signum() + 1) as usize][(columns.signum() + 1) as usize]
    });
    let first = bearings.next().unwrap_or(0);
    bearings
        .fold((0, first), |(turned, last), bearing| {
            (turned + ((bearing - last + 4) & 7) - 4, bearing)
        })
        .0
}
