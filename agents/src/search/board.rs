//! A light copy of the duel whose moves can be taken back, and floods that see the tails move on.

use snake_env::{Bitboard, Cell, Direction, Duel, Moves, Position, Seat};

/// The snakes and the food. Nothing is dealt, and props have no effect.
pub(super) struct Board<'a> {
    pub duel: &'a Duel,
    blocked: Bitboard,
    food: Bitboard,
    /// Every cell that each snake has covered, the head last.
    trails: [Vec<Cell>; 2],
    /// Where in its trail each tail is.
    tails: [usize; 2],
}

impl<'a> Board<'a> {
    pub fn new(duel: &'a Duel) -> Self {
        let mut food = Bitboard::EMPTY;
        duel.food().iter().for_each(|&cell| food.insert(cell));
        let trails = Seat::BOTH.map(|seat| duel.snake(seat).cells().rev().collect());
        Self { duel, blocked: duel.blocked().clone(), food, trails, tails: [0; 2] }
    }

    /// The cells of a snake, tail first.
    #[inline]
    pub fn body(&self, seat: Seat) -> &[Cell] {
        &self.trails[seat.index()][self.tails[seat.index()]..]
    }

    #[inline]
    pub fn head(&self, seat: Seat) -> Cell {
        let body = self.body(seat);
        body[body.len() - 1]
    }

    #[inline]
    pub fn safe_moves(&self, seat: Seat) -> Moves {
        let safe = self.blocked.safe_moves(self.head(seat), self.body(seat)[0]);
        Moves::from_bits(safe.bits() & self.duel.available_moves(seat).bits())
    }

    /// Makes a safe move, calls `look`, and takes the move back.
    #[inline]
    pub fn with_move<T>(
        &mut self,
        seat: Seat,
        way: Direction,
        look: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (head, tail) = (self.head(seat).step(way), self.body(seat)[0]);
        let eats = self.food.contains(head);
        if eats {
            self.food.remove(head)
        } else {
            self.blocked.remove(tail)
        }
        self.blocked.insert(head);
        self.trails[seat.index()].push(head);
        self.tails[seat.index()] += usize::from(!eats);

        let seen = look(self);

        self.tails[seat.index()] -= usize::from(!eats);
        self.trails[seat.index()].pop();
        self.blocked.remove(head);
        if eats {
            self.food.insert(head)
        } else {
            self.blocked.insert(tail)
        }
        seen
    }

    /// The moves that `seat` needs to each of `targets`: round whatever is in the way for the first
    /// `horizon` moves, and as on an empty board for targets beyond that.
    pub fn distances(&self, seat: Seat, targets: &[Cell], horizon: u32) -> Vec<u32> {
        let head = self.head(seat);
        let mut distances: Vec<_> =
            targets.iter().map(|&target| self.duel.distance(seat, head, target)).collect();
        let mut flood = Flood::new(self);
        for moves in 1..=horizon {
            if distances.iter().all(|&distance| distance < moves || distance > horizon) {
                break;
            }
            flood.spread(seat);
            for (distance, &target) in distances.iter_mut().zip(targets) {
                *distance += u32::from(*distance == moves && !flood.has_reached(seat, target));
            }
            flood.vacate(seat.other());
        }
        distances
    }
}

/// The cells that each snake can get to first.
pub(super) struct Flood<'a> {
    board: &'a Board<'a>,
    free: [u64; 64],
    reached: [[u64; 64]; 2],
    /// The first and the last row of each snake's reach.
    rows: [(usize, usize); 2],
    moves: [usize; 2],
}

impl<'a> Flood<'a> {
    #[inline]
    pub fn new(board: &'a Board<'a>) -> Self {
        let heads = Seat::BOTH.map(|seat| board.head(seat));
        let mut flood = Self {
            board,
            free: std::array::from_fn(|row| !board.blocked.row(row)),
            reached: [[0; 64]; 2],
            rows: heads.map(|head| (head.row(), head.row())),
            moves: [0; 2],
        };
        for (reached, head) in flood.reached.iter_mut().zip(heads) {
            reached[head.row()] = 1 << head.column();
        }
        flood
    }

    #[inline]
    fn has_reached(&self, seat: Seat, cell: Cell) -> bool {
        self.reached[seat.index()][cell.row()] >> cell.column() & 1 == 1
    }

    /// Moves a snake's tail on by one cell.
    #[inline]
    pub fn vacate(&mut self, seat: Seat) {
        if let Some(cell) = self.board.body(seat).get(self.moves[seat.index()]) {
            self.free[cell.row()] |= 1 << cell.column();
        }
        self.moves[seat.index()] += 1;
    }

    /// Gives `seat` every free cell that is one more move away, and counts them.
    #[inline]
    pub fn spread(&mut self, seat: Seat) -> u32 {
        self.vacate(seat);
        let (top, bottom) = &mut self.rows[seat.index()];
        (*top, *bottom) = ((*top - 1).max(1), (*bottom + 1).min(self.board.duel.size().0).min(62));
        let (reached, free) = (&mut self.reached[seat.index()], &mut self.free);
        let has_star = self.board.duel.has_star(seat);
        let beside = |cells: u64| cells << 1 | cells >> 1;
        let (mut above, mut beside_above, mut count) = (0, 0, 0);
        for row in *top..*bottom + 1 {
            let (sideways, below) = (beside(reached[row]) & free[row], reached[row + 1]);
            let upright = (above | below) & free[row];
            let mut new = sideways | upright;
            if has_star {
                // A diagonal is two straight moves through a free cell.
                new |= (beside(upright) | beside_above | beside(below) & free[row + 1]) & free[row];
            }
            (above, beside_above) = (reached[row], sideways);
            reached[row] |= new;
            free[row] &= !new;
            count += new.count_ones();
        }
        count
    }
}
