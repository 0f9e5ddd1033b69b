//! Distances along nearest-first tours of the food, which tell how it is clustered.

use crate::duel::MAX_FOOD;
use crate::{Cell, Duel, Position, Seat};

/// How many foods are described: the ones nearest to the viewer.
pub(super) const FOODS: usize = 10;
/// Further than any tour.
pub(super) const FAR: i32 = 1000;

/// A value for each described food, padded to a size that fills vector registers.
pub(super) type PerFood = [i16; 16];

/// `array::from_fn`, but always inlined, and so compiled with its caller's vector instructions.
#[inline(always)]
pub(super) fn per_food(value: impl Fn(usize) -> i16) -> PerFood {
    let mut values = [0; 16];
    for (food, slot) in values.iter_mut().enumerate() {
        *slot = value(food);
    }
    values
}

/// The least of `values`.
#[inline(always)]
pub(super) fn least(values: &PerFood) -> i32 {
    let mut least = i16::MAX;
    for &value in values {
        least = least.min(value);
    }
    least.into()
}

/// The described foods, nearest first.
pub(super) struct Foods {
    pub(super) cells: [Cell; FOODS],
    pub(super) count: usize,
    rows: PerFood,
    columns: PerFood,
}

impl Foods {
    #[inline(always)]
    pub(super) fn nearest_to(duel: &Duel, seat: Seat) -> Self {
        let head = duel.snake(seat).head();
        let (food, mut keys) = (duel.food(), [i32::MAX; MAX_FOOD]);
        for (key, &cell) in keys.iter_mut().zip(food) {
            // Ties go by cell, so that the order of dealing leaves no trace.
            *key = (duel.distance(seat, head, cell) as i32) << 12 | cell.index() as i32;
        }
        let mut foods = Self {
            cells: [head; FOODS],
            count: food.len().min(FOODS),
            rows: [0; 16],
            columns: [0; 16],
        };
        // Counting the nearer foods ranks each without the branches of a sort.
        for (&key, &cell) in keys.iter().zip(food) {
            let rank = keys.iter().map(|&other| u32::from(other < key)).sum::<u32>() as usize;
            if rank < FOODS {
                foods.cells[rank] = cell;
                (foods.rows[rank], foods.columns[rank]) = (cell.row() as i16, cell.column() as i16);
            }
        }
        foods
    }

    /// Moves from `from` to each food on an empty board; [`FAR`] past the last food.
    #[inline(always)]
    pub(super) fn distances(&self, from: Cell, diagonally: bool) -> PerFood {
        per_food(|index| {
            let rows = (self.rows[index] - from.row() as i16).abs();
            let columns = (self.columns[index] - from.column() as i16).abs();
            let moves = if diagonally { rows.max(columns) } else { rows + columns };
            if (index as i16) < self.count as i16 { moves } else { FAR as i16 }
        })
    }

    /// The distances between all pairs of foods.
    #[inline(always)]
    pub(super) fn gaps(&self, diagonally: bool) -> [PerFood; FOODS] {
        let mut gaps = [[0; 16]; FOODS];
        for (food, gaps) in gaps.iter_mut().enumerate() {
            *gaps = self.distances(self.cells[food], diagonally);
        }
        gaps
    }
}

/// A walk that always goes on to the nearest food that it can reach by that food's deadline.
#[derive(Clone, Copy)]
pub(super) struct Tour<'a> {
    gaps: &'a [PerFood; FOODS],
    ahead: &'a PerFood,
    /// -1 for a food that has been visited.
    deadlines: PerFood,
    moves: i16,
}

impl<'a> Tour<'a> {
    /// Every food may be visited at any time.
    pub(super) const NO_DEADLINES: PerFood = [FAR as i16 - 1; 16];

    /// A tour from a cell that is `distances` away from the foods.
    #[inline(always)]
    pub(super) fn new(
        gaps: &'a [PerFood; FOODS],
        distances: &'a PerFood,
        deadlines: PerFood,
    ) -> Self {
        Self { gaps, ahead: distances, deadlines, moves: 0 }
    }

    /// For each number of foods and each first food, the length of the tour through that many;
    /// [`FAR`] if it cannot reach them in time.
    #[inline(always)]
    pub(super) fn from_each_food<const LONGEST: usize>(
        gaps: &'a [PerFood; FOODS],
        distances: &'a PerFood,
        deadlines: PerFood,
    ) -> [PerFood; LONGEST] {
        let mut lengths = [[FAR as i16; 16]; LONGEST];
        let mut tours = [(0, Self::new(gaps, distances, deadlines)); FOODS];
        let mut count = 0;
        for first in 0..FOODS {
            tours[count].0 = first;
            count += usize::from(distances[first] <= deadlines[first]);
        }
        for (first, tour) in &mut tours[..count] {
            lengths[0][*first] = tour.visit(*first, distances[*first]);
        }
        // The tours take turns, so that the processor can work on several at once.
        for lengths in &mut lengths[1..] {
            for (first, tour) in &mut tours[..count] {
                lengths[*first] = tour.visit_nearest().1;
            }
        }
        lengths
    }

    /// Goes on to the next food, and returns it with the moves made so far. Once no food is in
    /// time, those are [`FAR`].
    #[inline(always)]
    pub(super) fn visit_nearest(&mut self) -> (usize, i16) {
        // The index rides in the low bits, so one minimum finds both the food and its distance.
        let keys = per_food(|index| {
            let is_in_time = self.moves + self.ahead[index] <= self.deadlines[index];
            if is_in_time { self.ahead[index] << 4 | index as i16 } else { (FAR as i16) << 4 }
        });
        let nearest = least(&keys);
        let food = (nearest & 15) as usize;
        (food, self.visit(food, (nearest >> 4) as i16))
    }

    #[inline(always)]
    fn visit(&mut self, food: usize, distance: i16) -> i16 {
        self.moves = (self.moves + distance).min(FAR as i16);
        self.ahead = &self.gaps[food];
        self.deadlines =
            per_food(|index| if index as i16 == food as i16 { -1 } else { self.deadlines[index] });
        self.moves
    }
}
