//! Distances along nearest-first tours of the food, which tell how it is clustered.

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
        // Ties go by cell, so that the order of dealing leaves no trace.
        let mut sorted: arrayvec::ArrayVec<(u16, Cell), 64> = duel
            .food()
            .iter()
            .map(|&food| (duel.distance(seat, head, food) as u16, food))
            .collect();
        sorted.sort_unstable();
        let mut foods = Self {
            cells: [head; FOODS],
            count: sorted.len().min(FOODS),
            rows: [0; 16],
            columns: [0; 16],
        };
        for (index, &(_, cell)) in sorted.iter().take(FOODS).enumerate() {
            foods.cells[index] = cell;
            (foods.rows[index], foods.columns[index]) = (cell.row() as i16, cell.column() as i16);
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
            if index < self.count { moves } else { FAR as i16 }
        })
    }

    /// The distances between all pairs of foods.
    #[inline(always)]
    pub(super) fn gaps(&self, diagonally: bool) -> [PerFood; FOODS] {
        let mut gaps = [[0; 16]; FOODS];
        for (gaps, &cell) in gaps.iter_mut().zip(&self.cells) {
            *gaps = self.distances(cell, diagonally);
        }
        gaps
    }
}

/// A walk that always goes on to the nearest food that it can reach by that food's deadline.
/// It yields each food with the moves made so far.
pub(super) struct Tour<'a> {
    gaps: &'a [PerFood; FOODS],
    ahead: PerFood,
    /// -1 for a food that has been visited.
    deadlines: PerFood,
    moves: i16,
}

impl<'a> Tour<'a> {
    /// Every food may be visited at any time.
    pub(super) const NO_DEADLINES: PerFood = [FAR as i16 - 1; 16];

    /// A tour from a cell that is `distances` away from the foods.
    #[inline(always)]
    pub(super) fn new(gaps: &'a [PerFood; FOODS], distances: PerFood, deadlines: PerFood) -> Self {
        Self { gaps, ahead: distances, deadlines, moves: 0 }
    }

    /// Goes to `food` next, however far it is.
    #[inline(always)]
    pub(super) fn visit(&mut self, food: usize) -> i32 {
        self.moves += self.ahead[food];
        self.ahead = self.gaps[food];
        self.deadlines = per_food(|index| if index == food { -1 } else { self.deadlines[index] });
        self.moves.into()
    }
}

impl Iterator for Tour<'_> {
    type Item = (usize, i32);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // The index rides in the low bits, so one minimum finds both the food and its distance.
        let keys: PerFood = per_food(|index| {
            let is_in_time = self.moves + self.ahead[index] <= self.deadlines[index];
            if is_in_time { self.ahead[index] << 4 | index as i16 } else { i16::MAX }
        });
        let nearest = least(&keys);
        if nearest == i32::from(i16::MAX) {
            return None;
        }
        let food = (nearest & 15) as usize;
        Some((food, self.visit(food)))
    }
}
