//! Sets of cells, one `u64` a row, and the searches that run on them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Cell, Direction, Moves};

/// A set of cells. The searches read it as the blocked cells, and need a wall round the board.
///
/// They move straight only. A diagonal needs a free side, so it never reaches anything new.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bitboard(#[serde(with = "serde_big_array::BigArray")] [u64; 64]);

impl Bitboard {
    /// No cells.
    pub const EMPTY: Self = Self([0; 64]);

    /// Everything outside a board of `rows` by `columns`, each at most [`crate::MAX_SIDE`].
    pub fn walls(rows: usize, columns: usize) -> Self {
        let mut walls = Self([u64::MAX; 64]);
        walls.keep_only_walls(rows, columns);
        walls
    }

    /// The cells that a ring encloses. Its own cells may fall on either side.
    ///
    /// The even-odd rule for a whole row at once: each link between two rows flips everything to
    /// its right in the upper one.
    #[inline]
    pub(crate) fn enclosed_by(ring: impl Iterator<Item = Cell> + Clone) -> Self {
        let mut rows = [0; 64];
        let mut last = ring.clone().last().unwrap_or(Cell::new(0, 0));
        for cell in ring {
            let upper = last.min(cell);
            if last.row() != cell.row() {
                rows[upper.row()] ^= u64::MAX << upper.column();
            }
            last = cell;
        }
        Self(rows)
    }

    /// Frees every cell of the board, and leaves the rows outside it alone.
    #[inline]
    pub(crate) fn keep_only_walls(&mut self, rows: usize, columns: usize) {
        self.0[1..=rows].fill(!(((1 << columns) - 1) << 1));
    }

    /// Whether `cell` is in the set.
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.0[cell.row()] >> cell.column() & 1 == 1
    }

    /// Adds `cell`.
    #[inline]
    pub fn insert(&mut self, cell: Cell) {
        self.0[cell.row()] |= 1 << cell.column();
    }

    /// Takes `cell` out.
    #[inline]
    pub fn remove(&mut self, cell: Cell) {
        self.0[cell.row()] &= !(1 << cell.column());
    }

    /// The cells of a row (modulo 64): bit `c` stands for column `c`.
    #[inline]
    pub fn row(&self, row: usize) -> u64 {
        self.0[row % 64]
    }

    /// How many cells it holds.
    pub fn count(&self) -> u32 {
        self.0.iter().map(|row| row.count_ones()).sum()
    }

    /// The moves that `head` survives when these cells, except `passable`, are blocked.
    #[inline]
    pub fn safe_moves(&self, head: Cell, passable: Cell) -> Moves {
        let three = |row: usize| (self.row(row) >> (head.column().wrapping_sub(1) % 64)) & 7;
        let around =
            three(head.row().wrapping_sub(1)) | three(head.row()) << 3 | three(head.row() + 1) << 6;
        let offset = (passable.index() + 65).wrapping_sub(head.index());
        let freed = BIT_AROUND[offset.min(BIT_AROUND.len() - 1)];
        SAFE_MOVES[around as usize & !usize::from(freed)]
    }

    /// Whether `direction` is one of [`Self::safe_moves`], which is quicker than finding them all.
    #[inline(always)]
    pub(crate) fn is_safe(&self, head: Cell, direction: Direction, passable: Cell) -> bool {
        let target = head.step(direction);
        match direction.is_diagonal() {
            true => self.safe_moves(head, passable).contains(direction),
            false => !self.contains(target) || target == passable,
        }
    }

    /// Whether a path of free cells leads from `from` to `to`. Either end may be blocked.
    #[inline(always)]
    pub fn connects(&self, from: Cell, to: Cell) -> bool {
        let bit = 1u64 << to.column();
        from.manhattan(to) <= 1
            || self.flood(from, to.row(), &mut [0; 64], |row, cells| match row.abs_diff(to.row()) {
                0 => cells & (bit << 1 | bit >> 1) != 0,
                1 => cells & bit != 0,
                _ => false,
            })
    }

    /// How many free cells can be reached from `from`, counting no further than `enough`.
    #[inline(always)]
    pub fn room(&self, from: Cell, enough: u32) -> u32 {
        let mut room = 0;
        self.flood(from, from.row(), &mut [0; 64], |_, cells| {
            room += cells.count_ones();
            room >= enough
        });
        room.min(enough)
    }

    /// The free cells that can be reached from `from`.
    pub fn reachable(&self, from: Cell) -> Self {
        let mut reached = [0; 64];
        self.flood(from, 0, &mut reached, |_, _| false);
        Self(reached)
    }

    /// How many separate areas the free cells form.
    pub fn free_areas(&self) -> u32 {
        let mut seen = [0; 64];
        let mut areas = 0;
        for row in (1..63).filter(|&row| self.0[row] != u64::MAX) {
            while let unseen @ 1.. = !(self.0[row] | seen[row]) {
                let start = Cell::new(row, unseen.trailing_zeros() as usize);
                self.flood(start, 0, &mut seen, |_, _| false);
                seen[row] |= 1 << start.column();
                areas += 1;
            }
        }
        areas
    }

    /// The length of the shortest path of free cells from `from` to each target, which may itself
    /// be blocked.
    pub fn distances<const N: usize>(&self, from: Cell, targets: [Cell; N]) -> [Option<u32>; N] {
        let last_row =
            self.0.iter().rposition(|&row| row != u64::MAX).unwrap_or(0).clamp(from.row(), 62);
        let mut distances = targets.map(|target| (target == from).then_some(0));
        let mut reached = Self::EMPTY;
        reached.insert(from);
        for distance in 1.. {
            for (found, target) in distances.iter_mut().zip(targets) {
                if found.is_none() && target.neighbours().iter().any(|&cell| reached.contains(cell))
                {
                    *found = Some(distance);
                }
            }
            if distances.iter().all(Option::is_some) || !reached.grow(self, last_row) {
                break;
            }
        }
        distances
    }

    /// Adds the free neighbours of every cell, and tells whether there were any.
    #[inline]
    fn grow(&mut self, blocked: &Self, last_row: usize) -> bool {
        let (mut above, mut added) = (0, 0);
        for row in 1..=last_row {
            let here = self.0[row];
            let new = (above | self.0[row + 1] | here << 1 | here >> 1) & !(blocked.0[row] | here);
            self.0[row] |= new;
            added |= new;
            above = here;
        }
        added != 0
    }

    /// Fills outwards from `from` a row at a time, rows near `towards` first, until `is_done`
    /// accepts a row's newly reached cells. Returns whether it did.
    #[inline(always)]
    fn flood(
        &self,
        from: Cell,
        towards: usize,
        reached: &mut [u64; 64],
        mut is_done: impl FnMut(usize, u64) -> bool,
    ) -> bool {
        const INNER_ROWS: u64 = u64::MAX >> 2 << 1;
        let start = 1u64 << from.column();
        let mut pending = (7u64 << from.row().saturating_sub(1)) & INNER_ROWS;
        while pending != 0 {
            let row = match pending >> towards {
                0 => pending.ilog2() as usize,
                below => towards + below.trailing_zeros() as usize,
            } % 64;
            pending &= !(1 << row);
            let beside_start = match row.abs_diff(from.row()) {
                0 => start << 1 | start >> 1,
                1 => start,
                _ => 0,
            };
            let seeds = reached[(row + 63) % 64] | reached[(row + 1) % 64] | beside_start;
            let new = runs_touching(seeds, !(self.0[row] | reached[row]));
            if new != 0 {
                reached[row] |= new;
                if is_done(row, new) {
                    return true;
                }
                pending |= (5 << (row - 1)) & INNER_ROWS;
            }
        }
        false
    }
}

/// The unbroken runs of `free` that hold a bit of `seeds`.
#[inline(always)]
fn runs_touching(mut seeds: u64, free: u64) -> u64 {
    let mut runs = 0;
    seeds &= free;
    while seeds != 0 {
        let blocked_below = !free & (seeds - 1) & !seeds;
        let run_start = 2u64 << (blocked_below | 1).ilog2();
        // The carry of the addition travels through exactly that run.
        runs |= (free & !free.wrapping_add(run_start)) | (seeds & seeds.wrapping_neg());
        seeds &= !runs;
    }
    runs
}

/// A cell's bit in the pattern of a 3×3 square, by its index less that of the square's first cell.
/// The last entry stands for all cells further on.
static BIT_AROUND: [u16; 132] = {
    let mut table = [0; 132];
    let mut bit = 0;
    while bit < 9 {
        table[bit / 3 * 64 + bit % 3] = 1 << bit;
        bit += 1;
    }
    table
};

/// The safe moves for each pattern of blocked cells in the 3×3 square round a head.
static SAFE_MOVES: [Moves; 512] = {
    const fn is_blocked(pattern: usize, rows: i32, columns: i32) -> bool {
        pattern >> (rows * 3 + columns + 4) & 1 == 1
    }
    let mut table = [Moves::from_bits(0); 512];
    let mut entry = 0;
    while entry < 512 * 8 {
        let (pattern, direction) = (entry / 8, Direction::ALL[entry % 8]);
        let (rows, columns) = direction.offset();
        let is_squeezed = direction.is_diagonal()
            && is_blocked(pattern, rows, 0)
            && is_blocked(pattern, 0, columns);
        if !is_blocked(pattern, rows, columns) && !is_squeezed {
            table[pattern] = Moves::from_bits(table[pattern].bits() | 1 << direction.index());
        }
        entry += 1;
    }
    table
};

impl fmt::Debug for Bitboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bitboard({} cells)", self.count())
    }
}
