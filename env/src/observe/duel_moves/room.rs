//! The fight for room.

use crate::observe::table::Features;
use crate::{Bitboard, Cell, Direction, Duel, Moves, Position, Preview, Seat};

/// Room is counted up to this many cells.
const AMPLE_ROOM: u32 = 48;
/// A head's ground reaches this many straight moves.
const GROUND_MOVES: usize = 5;

/// Liberties and room, of both heads.
#[inline(always)]
pub(super) fn describe_move(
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
        let ground = ground(blocked, head, rival_head, reach, seat == me);
        features.ratio(ground, 48);
        features.ratio(ground, 12);
    }
    features.ratio(8 - duel.distance(me.other(), other.head(), after.head).min(8) as i32, 8);
    features.flag(direction == duel.snake(me).heading());
    features.flag(direction.is_diagonal());
    features.ratio(3 - moves_to_edge(duel, after.head).min(3), 3);
}

/// The cells that `head` gets to before `rival`, which makes `rival_moves` moves a turn.
#[inline(always)]
fn ground(blocked: &Bitboard, head: Cell, rival: Cell, rival_moves: u32, has_moved: bool) -> i32 {
    let mut free = Patch::free_round(head, blocked);
    let (mut own, mut other) = (Patch::CENTRE, Patch::at(head.offset_to(rival)));
    for turn in 0..GROUND_MOVES {
        if let Some(other) = other.as_mut().filter(|_| turn > 0 || has_moved) {
            (0..rival_moves).for_each(|_| other.spread(&mut free));
        }
        own.spread(&mut free);
    }
    (own.0[0].count_ones() + own.0[1].count_ones()) as i32 - 1
}

/// Cells of the 16×16 square that has a head in row and column 7, eight rows to a word.
struct Patch([u128; 2]);

impl Patch {
    const CENTRE: Self = Self([1 << (7 * 16 + 7), 0]);
    const FIRST_COLUMN: u128 = u128::MAX / 0xffff;

    #[inline(always)]
    fn free_round(head: Cell, blocked: &Bitboard) -> Self {
        let mut words = [0; 2];
        for row in 0..16 {
            // Rows and columns wrap round, but no path crosses the wall.
            let free =
                (!blocked.row(head.row() + 57 + row)).rotate_right(head.column() as u32 + 57);
            words[row / 8] |= u128::from(free as u16) << (row % 8 * 16);
        }
        Self(words)
    }

    /// The cell so many rows and columns from the head, if it is in the square.
    #[inline(always)]
    fn at((rows, columns): (i32, i32)) -> Option<Self> {
        let [row, column] = [rows + 7, columns + 7];
        ((0..16).contains(&row) && (0..16).contains(&column)).then(|| {
            let bit = 1 << (row % 8 * 16 + column);
            Self(if row < 8 { [bit, 0] } else { [0, bit] })
        })
    }

    /// Takes the neighbouring cells out of `free`.
    #[inline(always)]
    fn spread(&mut self, free: &mut Self) {
        let [upper, lower] = self.0;
        for (half, across) in [lower << 112, upper >> 112].into_iter().enumerate() {
            let cells = self.0[half];
            let sideways = (cells << 1) & !Self::FIRST_COLUMN | (cells & !Self::FIRST_COLUMN) >> 1;
            self.0[half] |= (sideways | cells << 16 | cells >> 16 | across) & free.0[half];
            free.0[half] &= !self.0[half];
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ground_ends_where_the_rival_comes_first() {
        let (mut corridor, head, rival) = (Bitboard::walls(1, 9), Cell::new(1, 1), Cell::new(1, 9));
        [head, rival].into_iter().for_each(|cell| corridor.insert(cell));
        assert_eq!(ground(&corridor, head, rival, 1, false), 4);
        assert_eq!(ground(&corridor, head, rival, 1, true), 3);
        assert_eq!(ground(&corridor, head, rival, 2, true), 2);
        assert_eq!(ground(&Bitboard::walls(62, 62), Cell::new(30, 60), head, 1, true), 51);
    }
}
