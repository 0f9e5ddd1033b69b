//! The eight ways to turn and mirror a board.

use crate::{Cell, Direction, Moves, Snake};

/// A way to turn and mirror the board, which takes its directions to those of a view.
///
/// ```
/// use snake_env::{Direction, Position, Seat, Solo, Symmetry};
///
/// let symmetry = Symmetry::facing_up(Solo::default().snake(Seat::White));
/// assert_eq!(symmetry.apply(Direction::Right), Direction::Up);
/// assert_eq!(symmetry.undo(Direction::Up), Direction::Right);
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Symmetry {
    /// Rows become columns. This comes before the flips.
    transposes: bool,
    flips_rows: bool,
    flips_columns: bool,
}

impl Symmetry {
    /// Leaves everything as it is.
    pub const IDENTITY: Self = Self::ALL[0];

    /// All eight.
    pub const ALL: [Self; 8] = {
        let mut all = [Self { transposes: false, flips_rows: false, flips_columns: false }; 8];
        let mut bits = 0;
        while bits < 8 {
            all[bits] = Self {
                transposes: bits & 4 != 0,
                flips_rows: bits & 2 != 0,
                flips_columns: bits & 1 != 0,
            };
            bits += 1;
        }
        all
    };

    /// The one that turns `snake`'s heading up (up-right after a diagonal), and puts the first cell
    /// of its body that is off that line on the right. A straight snake is turned but not mirrored.
    #[inline]
    pub fn facing_up(snake: &Snake) -> Self {
        let mut sides =
            snake.cells().map(|cell| Self::leftward(snake.head(), snake.heading(), cell));
        Self::facing(snake.heading(), sides.find(|&side| side != 0).is_some_and(|side| side > 0))
    }

    #[inline]
    pub(crate) fn facing(heading: Direction, bends_left: bool) -> Self {
        FACING_UP[heading.index()][usize::from(bends_left)]
    }

    /// How far `cell` lies to the left of the line along `heading` through `head`.
    #[inline]
    pub(crate) fn leftward(head: Cell, heading: Direction, cell: Cell) -> i32 {
        let ((down, right), (rows, columns)) = (heading.offset(), head.offset_to(cell));
        down * columns - right * rows
    }

    /// Where an offset in rows and columns points in the view.
    #[inline]
    pub const fn apply_offset(self, (rows, columns): (i32, i32)) -> (i32, i32) {
        let (rows, columns) = if self.transposes { (columns, rows) } else { (rows, columns) };
        (
            if self.flips_rows { -rows } else { rows },
            if self.flips_columns { -columns } else { columns },
        )
    }

    /// What the view calls a direction of the board.
    #[inline]
    pub const fn apply(self, direction: Direction) -> Direction {
        APPLIED[self.index()][direction.index()]
    }

    /// The direction of the board that a direction of the view stands for.
    #[inline]
    pub const fn undo(self, direction: Direction) -> Direction {
        self.inverse().apply(direction)
    }

    /// What the view calls each of `moves`.
    #[inline]
    pub fn apply_moves(self, moves: Moves) -> Moves {
        if self == Self::IDENTITY {
            return moves;
        }
        moves.iter().map(|direction| self.apply(direction)).collect()
    }

    /// The move on the board for an `action` of the view, made by a snake with `available` moves.
    ///
    /// A diagonal without a star goes sideways in the view, so that an action means the same
    /// however the board is turned.
    #[inline]
    pub fn board_move(self, action: Direction, available: Moves) -> Direction {
        self.undo(if available.contains(action) { action } else { action.sideways() })
    }

    const fn inverse(self) -> Self {
        match self.transposes {
            true => Self { flips_rows: self.flips_columns, flips_columns: self.flips_rows, ..self },
            false => self,
        }
    }

    const fn mirrors(self) -> bool {
        self.transposes ^ self.flips_rows ^ self.flips_columns
    }

    const fn index(self) -> usize {
        4 * self.transposes as usize + 2 * self.flips_rows as usize + self.flips_columns as usize
    }
}

/// By symmetry and direction.
const APPLIED: [[Direction; 8]; 8] = {
    let mut table = [Direction::ALL; 8];
    let mut entry = 0;
    while entry < 8 * 8 * 8 {
        let (symmetry, from, to) = (entry / 64, entry / 8 % 8, Direction::ALL[entry % 8]);
        let (rows, columns) = Symmetry::ALL[symmetry].apply_offset(Direction::ALL[from].offset());
        if rows == to.offset().0 && columns == to.offset().1 {
            table[symmetry][from] = to;
        }
        entry += 1;
    }
    table
};

/// By heading, and by whether it mirrors.
const FACING_UP: [[Symmetry; 2]; 8] = {
    let mut table = [[Symmetry::IDENTITY; 2]; 8];
    let mut entry = 0;
    while entry < 8 * 8 {
        let (symmetry, heading) = (Symmetry::ALL[entry / 8], Direction::ALL[entry % 8]);
        if matches!(symmetry.apply(heading), Direction::Up | Direction::UpRight) {
            table[heading.index()][symmetry.mirrors() as usize] = symmetry;
        }
        entry += 1;
    }
    table
};
