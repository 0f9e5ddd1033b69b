//! The small words of both games: cells, directions, sets of moves and seats.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most rows or columns of a board. With its wall, a row then fills one `u64`.
pub const MAX_SIDE: usize = 62;

/// A cell, counted from (1, 1) at the top left. Row 0 and column 0 are wall.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell(u16);

impl Cell {
    /// The cell at `row` and `column`, each taken modulo 64.
    #[inline]
    pub const fn new(row: usize, column: usize) -> Self {
        Self((row % 64 * 64 + column % 64) as u16)
    }

    /// The row, from 1 at the top.
    #[inline]
    pub const fn row(self) -> usize {
        self.0 as usize / 64 % 64
    }

    /// The column, from 1 at the left.
    #[inline]
    pub const fn column(self) -> usize {
        self.0 as usize % 64
    }

    /// Its place in a list of 64 by 64 cells, row by row.
    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }

    /// The neighbour in `direction`, which may be wall.
    #[inline]
    #[must_use]
    pub const fn step(self, direction: Direction) -> Self {
        const STRIDES: [i16; 8] = [64, 1, -1, -64, 65, -63, -65, 63];
        Self(self.0.wrapping_add_signed(STRIDES[direction as usize]) % 4096)
    }

    /// The four cells that share a side with this one.
    #[inline]
    pub fn neighbours(self) -> [Self; 4] {
        Direction::STRAIGHT.map(|direction| self.step(direction))
    }

    /// Rows and columns from here to `other`.
    #[inline]
    pub const fn offset_to(self, other: Self) -> (i32, i32) {
        (other.row() as i32 - self.row() as i32, other.column() as i32 - self.column() as i32)
    }

    /// Moves to `other` on an empty board, without diagonals.
    #[inline]
    pub const fn manhattan(self, other: Self) -> u32 {
        let (rows, columns) = self.offset_to(other);
        rows.unsigned_abs() + columns.unsigned_abs()
    }

    /// Moves to `other` on an empty board, with diagonals.
    #[inline]
    pub fn chebyshev(self, other: Self) -> u32 {
        let (rows, columns) = self.offset_to(other);
        rows.unsigned_abs().max(columns.unsigned_abs())
    }

    /// Whether `other` is one of the eight neighbours.
    #[inline]
    pub(crate) fn touches(self, other: Self) -> bool {
        self.chebyshev(other) == 1
    }

    /// The move from here to `other`, if it is one of the eight neighbours.
    #[inline]
    pub fn direction_to(self, other: Self) -> Option<Direction> {
        use Direction::*;
        const AROUND: [[Option<Direction>; 3]; 3] = [
            [Some(UpLeft), Some(Up), Some(UpRight)],
            [Some(Left), None, Some(Right)],
            [Some(DownLeft), Some(Down), Some(DownRight)],
        ];
        let (rows, columns) = self.offset_to(other);
        *AROUND.get((rows + 1) as usize)?.get((columns + 1) as usize)?
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.row(), self.column())
    }
}

/// A move. Its index is the action number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Direction {
    Down,
    Right,
    Left,
    Up,
    DownRight,
    UpRight,
    UpLeft,
    DownLeft,
}

impl Direction {
    /// Every direction, by action number.
    pub const ALL: [Self; 8] = {
        use Direction::*;
        [Down, Right, Left, Up, DownRight, UpRight, UpLeft, DownLeft]
    };

    /// The four that need no star.
    pub const STRAIGHT: [Self; 4] = [Self::Down, Self::Right, Self::Left, Self::Up];

    /// The direction of an action number.
    #[inline]
    pub fn from_index(action: usize) -> Option<Self> {
        Self::ALL.get(action).copied()
    }

    /// The action number.
    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }

    /// The change of row and of column.
    #[inline]
    pub const fn offset(self) -> (i32, i32) {
        [(1, 0), (0, 1), (0, -1), (-1, 0), (1, 1), (-1, 1), (-1, -1), (1, -1)][self as usize]
    }

    /// Whether it changes both row and column.
    #[inline]
    pub const fn is_diagonal(self) -> bool {
        self as usize >= 4
    }

    /// What a snake without a star does when asked for this: diagonals go sideways.
    #[inline]
    #[must_use]
    pub const fn sideways(self) -> Self {
        use Direction::*;
        [Down, Right, Left, Up, Right, Right, Left, Left][self as usize]
    }

    /// The way back.
    #[inline]
    #[must_use]
    pub const fn opposite(self) -> Self {
        use Direction::*;
        [Up, Left, Right, Down, UpLeft, DownLeft, DownRight, UpRight][self as usize]
    }

    /// A quarter turn clockwise.
    #[inline]
    #[must_use]
    pub const fn clockwise(self) -> Self {
        use Direction::*;
        [Left, Down, Up, Right, DownLeft, DownRight, UpRight, UpLeft][self as usize]
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names =
            ["down", "right", "left", "up", "down-right", "up-right", "up-left", "down-left"];
        f.pad(names[self.index()])
    }
}

/// A set of directions.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moves(u8);

impl Moves {
    /// The four straight moves.
    pub const STRAIGHT: Self = Self(0x0f);
    /// All eight moves.
    pub const ALL: Self = Self(0xff);

    /// The set in which bit `i` stands for action `i`.
    #[inline]
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// Bit `i` stands for action `i`.
    #[inline]
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// Whether `direction` is in the set.
    #[inline]
    pub const fn contains(self, direction: Direction) -> bool {
        self.0 >> direction.index() & 1 == 1
    }

    /// How many moves it holds.
    #[inline]
    pub const fn len(self) -> usize {
        MEMBERS[self.0 as usize].1 as usize
    }

    /// Whether it holds none.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The moves, by rising action number.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Direction> + Clone {
        MEMBERS[usize::from(self.0)].0[..self.len()].iter().copied()
    }

    /// One of the moves at random, or `Down` if there is none.
    #[inline]
    pub fn pick(self, rng: &mut crate::Rng) -> Direction {
        MEMBERS[usize::from(self.0)].0[rng.below(self.len()) % 8]
    }
}

/// The members and the size of every set, so that picking one takes no loop.
static MEMBERS: [([Direction; 8], u8); 256] = {
    let mut table = [([Direction::Down; 8], 0); 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (bits, action) = (entry / 8, entry % 8);
        if bits >> action & 1 == 1 {
            let (members, count) = &mut table[bits];
            members[*count as usize] = Direction::ALL[action];
            *count += 1;
        }
        entry += 1;
    }
    table
};

impl FromIterator<Direction> for Moves {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Direction>>(directions: I) -> Self {
        Self(directions.into_iter().fold(0, |bits, direction| bits | 1 << direction.index()))
    }
}

impl fmt::Debug for Moves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// Which snake. Solo's only snake is white.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Seat {
    /// Seat 0, which moves first.
    White,
    /// Seat 1.
    Pink,
}

impl Seat {
    /// Both seats, in the order of play.
    pub const BOTH: [Self; 2] = [Self::White, Self::Pink];

    /// 0 for white, 1 for pink.
    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }

    /// The other seat.
    #[inline]
    #[must_use]
    pub const fn other(self) -> Self {
        match self {
            Self::White => Self::Pink,
            Self::Pink => Self::White,
        }
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["white", "pink"][self.index()])
    }
}
