//! Traps, for and against: alpha-beta over single moves, judged by the room that each head keeps.

use snake_env::{Direction, Position, Seat};

use super::board::{Board, Flood};

/// Heads that are more moves apart than this cannot trouble each other yet.
const REACH: u32 = 7;
/// The cells in which a short snake is at ease.
const EASE: u32 = 16;
/// What being cramped is worth at most, to the mover and to its rival, where death is 1.
const OWN_CRAMP: f32 = 0.6;
const RIVAL_CRAMP: f32 = 0.4;
/// What running out of room is worth. The flood only estimates it.
const SHUT_IN: f32 = 0.85;
/// A later death is better, since the other snake may not find the way.
const DELAY: f32 = 0.005;
const MAX_DEPTH: u32 = 16;

/// For each of the mover's safe `ways`, from -1 (it is trapped) to 1 (it traps the other snake).
pub(super) fn values(board: &mut Board<'_>, ways: &[Direction], nodes: u32) -> Vec<f32> {
    let (duel, seat) = (board.duel, board.duel.mover());
    let turn = Turn { seat, moves: duel.moves_in_turn(seat) }.next(board);
    let mut fight = Fight { seat, nodes_left: u32::MAX };
    let mut deepen = |fight: &mut Fight, depth| -> Option<Vec<f32>> {
        let mut value = |board: &mut Board<'_>| fight.value(board, turn, depth, -1.0, 1.0);
        ways.iter().map(|&way| board.with_move(seat, way, &mut value)).collect()
    };
    let [white, pink] = Seat::BOTH.map(|seat| duel.snake(seat).head());
    let gap = Seat::BOTH.map(|seat| duel.distance(seat, white, pink));
    let is_close = gap[0].min(gap[1]) <= REACH;

    let mut values = deepen(&mut fight, u32::from(is_close)).unwrap_or_default();
    fight.nodes_left = nodes;
    for depth in (3..MAX_DEPTH).step_by(2) {
        let is_quiet = !is_close && values.iter().all(|&value| value == 0.0);
        // The next depth costs several times all those before it.
        if is_quiet || fight.nodes_left < nodes - nodes / 3 || (!is_close && depth > 3) {
            break;
        }
        let Some(deeper) = deepen(&mut fight, depth) else { break };
        values = deeper;
    }
    values
}

/// Who moves, and how many times in a row.
#[derive(Clone, Copy)]
struct Turn {
    seat: Seat,
    moves: u32,
}

impl Turn {
    #[inline]
    fn next(self, board: &Board<'_>) -> Self {
        if self.moves > 1 {
            return Self { moves: self.moves - 1, ..self };
        }
        let seat = self.seat.other();
        Self { seat, moves: 1 + u32::from(board.duel.speed_rounds_left(seat) > 0) }
    }
}

struct Fight {
    seat: Seat,
    nodes_left: u32,
}

impl Fight {
    /// The value for `self.seat`, held between `low` and `high`. `None` once the nodes run out.
    fn value(
        &mut self,
        board: &mut Board<'_>,
        turn: Turn,
        depth: u32,
        mut low: f32,
        mut high: f32,
    ) -> Option<f32> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        let (is_ours, safe) = (turn.seat == self.seat, board.safe_moves(turn.seat));
        if safe.is_empty() {
            let death = 1.0 - DELAY * (MAX_DEPTH - depth) as f32;
            return Some(if is_ours { -death } else { death });
        }
        if depth == 0 {
            return Some(self.judge(board, turn));
        }
        let next = turn.next(board);
        for way in safe.iter() {
            let look = |board: &mut Board<'_>| self.value(board, next, depth - 1, low, high);
            let value = board.with_move(turn.seat, way, look)?;
            if is_ours {
                low = low.max(value)
            } else {
                high = high.min(value)
            }
            if low >= high {
                break;
            }
        }
        Some(if is_ours { low } else { high })
    }

    /// Floods the board from both heads in turn, and compares how soon each has room enough.
    fn judge(&self, board: &Board<'_>, mut turn: Turn) -> f32 {
        let mut rooms = Seat::BOTH.map(|seat| Room::new(board.body(seat).len()));
        let mut flood = Flood::new(board);
        while rooms.iter().any(Room::is_open) {
            let room = &mut rooms[turn.seat.index()];
            // A snake with room enough still takes cells from the other.
            room.add(flood.spread(turn.seat));
            turn = turn.next(board);
        }
        let trouble = |seat: Seat, cramp| rooms[seat.index()].trouble(cramp);
        let own = trouble(self.seat, OWN_CRAMP);
        trouble(self.seat.other(), RIVAL_CRAMP) * (1.0 - own) - own
    }
}

/// The cells that a snake gets to first within a few moves.
struct Room {
    cells: u32,
    enough: u32,
    moves: u32,
}

impl Room {
    fn new(length: usize) -> Self {
        Self { cells: 0, enough: EASE + length as u32 / 2, moves: 0 }
    }

    fn is_shut(&self) -> bool {
        self.cells < self.moves
    }

    fn is_open(&self) -> bool {
        self.cells < self.enough && self.moves <= self.enough / 3 && !self.is_shut()
    }

    fn add(&mut self, cells: u32) {
        if self.is_open() {
            self.cells += cells;
            self.moves += 1;
        }
    }

    fn trouble(&self, cramp: f32) -> f32 {
        if self.is_shut() {
            return SHUT_IN - DELAY * self.cells.min(MAX_DEPTH) as f32;
        }
        let lack = self.enough.saturating_sub(self.cells) as f32 / self.enough as f32;
        cramp * lack * lack
    }
}
