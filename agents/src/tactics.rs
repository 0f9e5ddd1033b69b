//! What a move does to a snake's survival, whatever the snake is heading for.

use snake_env::{Bitboard, Cell, Direction, Duel, Moves, Position, Preview, Seat};

/// What is wrong with a safe move. Less is better, and earlier fields count for more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Flaws {
    pub loses_tail: bool,
    pub is_dangerous: bool,
    /// Once the tail is lost, how many of the board's cells are out of reach.
    pub confinement: u32,
}

impl Flaws {
    pub const NONE: Self = Self { loses_tail: false, is_dangerous: false, confinement: 0 };

    /// Judges the tail and the room after a safe move of the mover. A snake that may not enter its
    /// tail's cell needs a free cell on the way there.
    #[inline]
    pub fn of_space<P: Position>(position: &P, way: Direction, may_enter_tail: bool) -> Self {
        if may_enter_tail && plainly_keeps_tail(position, way) {
            return Self::NONE;
        }
        let after = position.preview(position.mover(), way);
        let leads_to_tail =
            |cell| !after.blocked.contains(cell) && after.blocked.connects(cell, after.tail);
        let keeps_tail = match may_enter_tail {
            true => after.reaches_tail(),
            false => after.head.neighbours().into_iter().any(leads_to_tail),
        };
        if keeps_tail { Self::NONE } else { Self::of_cut_off(position, &after, may_enter_tail) }
    }

    /// The head has no path to where the tail is now, but may have one to where it will be.
    #[cold]
    fn of_cut_off<P: Position>(position: &P, after: &Preview, may_enter_tail: bool) -> Self {
        let room = after.blocked.reachable(after.head);
        let from_tail =
            position.snake(position.mover()).cells().rev().skip(usize::from(!after.eats));
        let moves_until_open = 1 + u32::from(!may_enter_tail)..;
        let meets_tail = from_tail.zip(moves_until_open).any(|(cell, moves)| {
            moves <= after.head.manhattan(cell)
                && cell.neighbours().into_iter().any(|beside| room.contains(beside))
        });
        if meets_tail {
            return Self::NONE;
        }
        let (rows, columns) = position.size();
        Self { loses_tail: true, confinement: (rows * columns) as u32 - room.count(), ..Self::NONE }
    }
}

/// Whether the new head reaches the new tail even on the board as it is. That settles most moves
/// without a copy of the board.
#[inline]
fn plainly_keeps_tail<P: Position>(position: &P, way: Direction) -> bool {
    let snake = position.snake(position.mover());
    let head = snake.head().step(way);
    let from_end = if position.food().contains(&head) { 1 } else { 2 };
    let tail = snake.len().checked_sub(from_end).map_or(head, |index| snake.cell(index));
    position.blocked().connects(head, tail)
}

/// The cheapest of the least flawed `moves`, or `Down` if there is none. It judges them cheapest
/// first, and stops at the first without a flaw.
#[inline]
pub(crate) fn soundest(
    moves: Moves,
    mut cost: impl FnMut(Direction) -> u32,
    mut flaws: impl FnMut(Direction) -> Flaws,
) -> Direction {
    let mut queue = [u64::MAX; 8];
    for (slot, way) in queue.iter_mut().zip(moves.iter()) {
        *slot = u64::from(cost(way)) << 3 | way.index() as u64;
    }
    let queue = &mut queue[..moves.len()];
    let mut best: Option<(Flaws, Direction)> = None;
    for _ in 0..queue.len() {
        let Some(cheapest) = queue.iter_mut().min() else { break };
        let way = Direction::ALL[std::mem::replace(cheapest, u64::MAX) as usize % 8];
        let found = flaws(way);
        if found == Flaws::NONE {
            return way;
        }
        if best.is_none_or(|(least, _)| found < least) {
            best = Some((found, way));
        }
    }
    best.map_or(Direction::Down, |(_, way)| way)
}

/// A move that eats the last food that the mover needs.
#[inline]
pub(crate) fn last_bite(duel: &Duel) -> Option<Direction> {
    if duel.score(duel.mover()) + 1 < duel.rules().target {
        return None;
    }
    let head = duel.snake(duel.mover()).head();
    duel.safe_moves().iter().find(|&way| duel.food().contains(&head.step(way)))
}

/// A move with which the mover can end its turn leaving the other head no liberty.
#[inline]
pub(crate) fn killing_move(duel: &Duel) -> Option<Direction> {
    let (seat, moves) = (duel.mover(), duel.moves_in_turn(duel.mover()));
    if liberties(duel.safe_moves_of(seat.other())) > moves {
        return None;
    }
    let now = Skirmish::new(duel);
    duel.safe_moves().iter().find(|&way| now.after(seat, way).can_trap(seat, moves - 1))
}

/// Whether, after a safe move, the mover runs out of liberties or the other snake can take the last.
pub(crate) fn is_dangerous(duel: &Duel, way: Direction) -> bool {
    let (seat, other) = (duel.mover(), duel.mover().other());
    let is_lost = |end: &Skirmish<'_>| end.can_trap(other, duel.moves_in_turn(other));
    let after = Skirmish::new(duel).after(seat, way);
    if duel.moves_again() {
        after.safe_moves(seat).iter().all(|second| is_lost(&after.after(seat, second)))
    } else {
        is_lost(&after)
    }
}

/// Whether the heads could be side by side once each snake has had its turn.
#[inline]
pub(crate) fn are_in_reach(duel: &Duel) -> bool {
    let [white, pink] = Seat::BOTH.map(|seat| duel.snake(seat).head());
    white.chebyshev(pink) <= 1 + duel.moves_in_turn(Seat::White) + duel.moves_in_turn(Seat::Pink)
}

/// Only straight moves count, since a diagonal needs a free side.
#[inline]
fn liberties(safe: Moves) -> u32 {
    Moves::from_bits(safe.bits() & Moves::STRAIGHT.bits()).len() as u32
}

/// A duel after at most two more moves of each snake. Unlike a clone, it does not allocate.
#[derive(Clone)]
struct Skirmish<'a> {
    duel: &'a Duel,
    blocked: Bitboard,
    heads: [Cell; 2],
    /// How far behind its old head each tail now is.
    tail_indices: [usize; 2],
}

impl<'a> Skirmish<'a> {
    #[inline]
    fn new(duel: &'a Duel) -> Self {
        let snakes = Seat::BOTH.map(|seat| duel.snake(seat));
        Self {
            duel,
            blocked: duel.blocked().clone(),
            heads: snakes.map(|snake| snake.head()),
            tail_indices: snakes.map(|snake| snake.len() - 1),
        }
    }

    fn tail(&self, seat: Seat) -> Cell {
        self.duel.snake(seat).cell(self.tail_indices[seat.index()])
    }

    #[inline]
    fn safe_moves(&self, seat: Seat) -> Moves {
        let safe = self.blocked.safe_moves(self.heads[seat.index()], self.tail(seat));
        Moves::from_bits(safe.bits() & self.duel.available_moves(seat).bits())
    }

    #[inline(always)]
    fn after(&self, seat: Seat, way: Direction) -> Self {
        let mut next = self.clone();
        let head = self.heads[seat.index()].step(way);
        if !self.duel.food().contains(&head) {
            next.blocked.remove(self.tail(seat));
            next.tail_indices[seat.index()] -= 1;
        }
        next.blocked.insert(head);
        next.heads[seat.index()] = head;
        next
    }

    /// Whether `hunter` can survive exactly `moves` moves and leave the other head no liberty.
    fn can_trap(&self, hunter: Seat, moves: u32) -> bool {
        let traps = |way| self.after(hunter, way).can_trap(hunter, moves - 1);
        liberties(self.safe_moves(hunter.other())) <= moves
            && (moves == 0 || self.safe_moves(hunter).iter().any(traps))
    }
}
