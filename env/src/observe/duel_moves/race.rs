//! The race for the food.

use super::tours::{FAR, FOODS, Foods, PerFood, Tour, least, per_food};
use crate::observe::table::Features;
use crate::{Cell, Duel, Position, Preview, Seat};

/// Routes through up to this many foods are described.
const ROUTE: usize = 6;
/// The other tour's first foods that are described one by one.
const RIVAL_TARGETS: usize = 3;
/// A lead of more moves than this to a food counts as certain.
const SURE_LEAD: i16 = 5;

/// How far both snakes are from the food.
pub(super) struct Race {
    foods: Foods,
    mine: PerFood,
    theirs: PerFood,
    gaps: [PerFood; FOODS],
    /// When the other snake would reach each food on a nearest-first tour, in the viewer's moves.
    their_tour: PerFood,
    /// The length of that tour after each food.
    their_route: [i32; ROUTE],
    /// The foods in the order of that tour.
    their_order: [usize; FOODS],
    /// The other snake's shortest route through each number of foods, if the viewer tours too.
    their_best_route: [i32; ROUTE],
    /// For each number of foods and each first food, the length of the nearest-first tour through
    /// foods that it reaches before the other snake's tour does; [`FAR`] if there are too few.
    routes: [PerFood; ROUTE],
    /// The foods that the viewer, and the other snake, must still eat; see [`foods_needed`].
    needed: [i32; 2],
}

impl Race {
    #[inline(always)]
    pub(super) fn new(duel: &Duel, me: Seat) -> Self {
        let other = me.other();
        let foods = Foods::nearest_to(duel, me);
        let mine = foods.distances(duel.snake(me).head(), duel.has_star(me));
        let theirs = foods.distances(duel.snake(other).head(), duel.has_star(other));
        let (gaps, their_gaps) = (foods.gaps(duel.has_star(me)), foods.gaps(duel.has_star(other)));

        let (their_tour, their_order) = timed_tour(duel, me, &their_gaps, &theirs, foods.count);
        let (my_tour, _) = timed_tour(duel, other, &gaps, &mine, foods.count);
        let their_route = std::array::from_fn(|place| match place < foods.count {
            true => their_tour[their_order[place]].into(),
            false => FAR,
        });
        let their_routes: [PerFood; ROUTE] = Tour::from_each_food(&their_gaps, &theirs, my_tour);
        let mut their_best_route = [FAR; ROUTE];
        for (length, lengths) in their_best_route.iter_mut().zip(&their_routes) {
            *length = in_my_moves(duel, me, least(lengths));
        }

        let routes = Tour::from_each_food(&gaps, &mine, their_tour);
        let needed = [foods_needed(duel, me), foods_needed(duel, other)];
        Self {
            foods,
            mine,
            theirs,
            gaps,
            their_tour,
            their_route,
            their_order,
            their_best_route,
            routes,
            needed,
        }
    }

    #[inline(always)]
    pub(super) fn nearest_food(&self) -> Cell {
        self.foods.cells[0]
    }

    #[inline(always)]
    pub(super) fn describe(&self, features: &mut Features<'_>) {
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
        // Its best routes through the foods that decide the race, and through one more.
        for more in 0..2 {
            let [mine, theirs] =
                self.needed.map(|foods| (foods + more).clamp(1, ROUTE as i32) as usize - 1);
            let length = self.their_best_route[theirs].min(96);
            features.ratio(96 - length, 96);
            features.ratio(length - least(&self.routes[mine]).min(96), 16);
        }
    }

    #[inline(always)]
    pub(super) fn describe_move(
        &self,
        diagonally: bool,
        after: &Preview,
        features: &mut Features<'_>,
    ) {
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

        for rival in [&self.theirs, &self.their_tour] {
            let claim = self.claim(&distances, rival);
            features.ratio(claim, 40);
            features.ratio(claim - self.claim(&self.mine, rival), 4);
        }
        for &food in &self.their_order[..self.foods.count.min(RIVAL_TARGETS)] {
            features.ratio((self.their_tour[food] - distances[food]).into(), 8);
            features.ratio(change[food].into(), 1);
        }
        features.skip(2 * RIVAL_TARGETS.saturating_sub(self.foods.count));
    }

    /// The sum of the viewer's leads to the foods, in which only the contested ones vary.
    #[inline(always)]
    fn claim(&self, mine: &PerFood, theirs: &PerFood) -> i32 {
        let leads = per_food(|food| {
            let lead = (theirs[food] - mine[food]).clamp(-SURE_LEAD, SURE_LEAD);
            if (food as i16) < self.foods.count as i16 { lead } else { 0 }
        });
        leads.iter().sum::<i16>().into()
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
pub(super) fn foods_needed(duel: &Duel, seat: Seat) -> i32 {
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

/// When the rival of `timer` reaches each food on a nearest-first tour, counted in the moves of
/// `timer`, and the order in which it does.
#[inline(always)]
fn timed_tour(
    duel: &Duel,
    timer: Seat,
    gaps: &[PerFood; FOODS],
    start: &PerFood,
    foods: usize,
) -> (PerFood, [usize; FOODS]) {
    let (mut arrivals, mut order) = ([-1; 16], [0; FOODS]);
    let mut tour = Tour::new(gaps, start, Tour::NO_DEADLINES);
    for visited in &mut order[..foods] {
        let (food, moves) = tour.visit_nearest();
        (arrivals[food], *visited) =
            (in_my_moves(duel, timer, moves.into()).min(FAR - 1) as i16, food);
    }
    (arrivals, order)
}
