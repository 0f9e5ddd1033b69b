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
    let mut free = [0; 16];
    for (row, free) in free.iter_mut().enumerate() {
        // Rows wrap round from one wall to the other.
        *free = (u128::from(!blocked.row(head.row() + 57 + row)) << 7 >> head.column()) as u16;
    }
    let (mut own, mut other) = (Patch::at((0, 0)), Patch::at(head.offset_to(rival)));
    for turn in 0..GROUND_MOVES {
        for _ in 0..if turn > 0 || has_moved { rival_moves } else { 0 } {
            other.spread(&mut free);
        }
        own.spread(&mut free);
    }
    own.0.iter().map(|row| row.count_ones() as i32).sum::<i32>() - 1
}

/// Cells of the 16×16 square that has a head in row and column 7. It fills one vector register.
struct Patch([u16; 16]);

impl Patch {
    /// The cell so many rows and columns from that head, if it is in the square.
    #[inline(always)]
    fn at((rows, columns): (i32, i32)) -> Self {
        let bit = 1u16.checked_shl((7 + columns) as u32).unwrap_or(0);
        let mut cells = [0; 16];
        for (row, cells) in (-7..).zip(&mut cells) {
            *cells = if row == rows { bit } else { 0 };
        }
        Self(cells)
    }

    /// Takes the neighbouring cells out of `free`.
    #[inline(always)]
    fn spread(&mut self, free: &mut [u16; 16]) {
        let mut padded = [0; 18];
        padded[1..17].copy_from_slice(&self.0);
        for (row, (cells, free)) in self.0.iter_mut().zip(free).enumerate() {
            *cells |= (*cells << 1 | *cells >> 1 | padded[row] | padded[row + 2]) & *free;
            *free &= !*cells;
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
