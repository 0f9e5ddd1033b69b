//! Battlesnake: up to eight snakes move at once, and the last one left wins.
//!
//! ```
//! use snake_env::{Battlesnake, BattlesnakeRules, Game, GameState, Rng, by_seat};
//!
//! let template = Battlesnake::new(BattlesnakeRules::default().with_snakes(4))?;
//! let (mut game, mut rng) = (Game::start(template, 1), Rng::new(2));
//! while game.position().ending().is_none() {
//!     let board = game.position();
//!     game.apply(by_seat(board, |snake| Some(board.safe_moves(snake).pick(&mut rng))));
//! }
//! assert!(game.position().living().count() <= 1);
//! # Ok::<(), snake_env::Error>(())
//! ```

pub mod api;
mod deal;
mod game;
mod grid;
mod prospects;
mod record;
mod recording;
mod request;
mod rules;
mod turn;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::{Cell, Direction, Error, Moves};
pub(crate) use grid::SafeArea;
use grid::{Grid, Square};
pub use prospects::Prospect;
pub use record::BattlesnakeRecord;
pub use recording::{Player, Recording};
use rules::MAX_SIZE;
pub use rules::{BattlesnakeRules, Elimination, FULL_HEALTH, MAX_SNAKES, MAX_TURNS, Mode, SnakeId};

/// A position of Battlesnake. Like every position, it holds no random stream.
///
/// Cells count from (1, 1) at the top left, as in the other games. Only [`api`] has the official
/// coordinates.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Battlesnake {
    rules: BattlesnakeRules,
    grid: Grid,
    snakes: [SnakeState; MAX_SNAKES],
    /// Bit `n` is set while snake `n` is in the game.
    living: u8,
    food: ArrayVec<Cell, { MAX_SIZE * MAX_SIZE }>,
    safe_area: SafeArea,
    turn: u32,
    viewer: SnakeId,
    /// Tells servers this game from all others. It is no part of the position.
    #[serde(skip)]
    game_number: u64,
}

/// One snake of a [`Battlesnake`], whose [`Battlesnake::body`] has its cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SnakeState {
    /// Where its head is, or went with its fatal move.
    pub head: Cell,
    /// Its last cell.
    pub tail: Cell,
    /// Its length, which counts each part that is stacked on its tail.
    pub length: u16,
    /// The turns for which its tail stays put.
    pub stacked: u16,
    /// It is out at 0.
    pub health: u8,
    /// Its last move, or up before the first.
    pub heading: Direction,
    /// The food that it has eaten.
    pub eaten: u32,
    /// The turn with which it went out, and why.
    pub out: Option<(u32, Elimination)>,
}

impl SnakeState {
    fn coiled_on(cell: Cell) -> Self {
        let (health, heading) = (FULL_HEALTH, Direction::Up);
        Self { head: cell, tail: cell, length: 3, stacked: 2, health, heading, eaten: 0, out: None }
    }
}

impl Default for Battlesnake {
    fn default() -> Self {
        Self::new(BattlesnakeRules::default()).expect("the official rules are valid")
    }
}

impl Battlesnake {
    /// One of the starts, as the template of games by `rules`.
    pub fn new(rules: BattlesnakeRules) -> Result<Self, Error> {
        let mut board = Self::empty(rules)?;
        board.set_up(&mut crate::Rng::new(0));
        Ok(board)
    }

    fn empty(rules: BattlesnakeRules) -> Result<Self, Error> {
        rules.validate()?;
        Ok(Self {
            rules,
            grid: Grid::empty(rules.size),
            snakes: [SnakeState::coiled_on(Cell::new(1, 1)); MAX_SNAKES],
            living: 0,
            food: ArrayVec::new(),
            safe_area: SafeArea::whole(rules.size),
            turn: 0,
            viewer: SnakeId(0),
            game_number: 0,
        })
    }

    /// The numbers that it is played by.
    #[inline]
    pub fn rules(&self) -> &BattlesnakeRules {
        &self.rules
    }

    /// The turns that have been played.
    #[inline]
    pub fn turn(&self) -> u32 {
        self.turn
    }

    /// One snake, in the game or out of it.
    #[inline]
    pub fn snake(&self, snake: SnakeId) -> &SnakeState {
        &self.snakes[snake]
    }

    /// The snakes that are still in the game.
    #[inline]
    pub fn living(&self) -> impl Iterator<Item = SnakeId> + Clone + use<> {
        members(self.living)
    }

    /// Those of them that are not `snake`.
    #[inline]
    pub fn rivals(&self, snake: SnakeId) -> impl Iterator<Item = SnakeId> + Clone + use<> {
        members(self.living & !(1 << snake.0))
    }

    /// Whether `snake` is still in the game.
    #[inline]
    pub fn is_living(&self, snake: SnakeId) -> bool {
        self.living >> snake.0 & 1 == 1
    }

    /// Each cell of a living snake from its tail to its head, with the number of the first turn
    /// from now in which a head can enter it, unless the snake eats.
    #[inline]
    pub fn body(&self, snake: SnakeId) -> impl Iterator<Item = (Cell, u16)> {
        let SnakeState { tail: mut next, length, stacked, .. } = self.snakes[snake];
        let length = if self.is_living(snake) { length } else { 0 };
        let is_for_good = self.rules.mode == Mode::Constrictor;
        (stacked + 1..length + 1).map(move |turns| {
            let cell = next;
            next = cell.step(self.grid[cell].link());
            (cell, if is_for_good && turns > 1 { u16::MAX } else { turns })
        })
    }

    /// The food on the board.
    #[inline]
    pub fn food(&self) -> &[Cell] {
        &self.food
    }

    /// Whether a cell of the board is a hazard.
    #[inline]
    pub fn is_hazard(&self, cell: Cell) -> bool {
        !self.safe_area.contains(cell)
    }

    pub(crate) fn has_hazards(&self) -> bool {
        self.safe_area != SafeArea::whole(self.rules.size)
    }

    pub(crate) fn safe_area(&self) -> SafeArea {
        self.safe_area
    }

    /// Every cell of the board, row by row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + Clone + use<> {
        let size = self.rules.size;
        (1..=size).flat_map(move |row| (1..=size).map(move |column| Cell::new(row, column)))
    }

    /// The moves of a living snake that neither starve it nor meet a wall or a body. Another head
    /// may still come to the same cell.
    #[inline]
    pub fn safe_moves(&self, snake: SnakeId) -> Moves {
        self.moves_where(snake, |_, _| false)
    }

    /// The length of the longest rival whose head can come to `cell` in this turn, or 0.
    #[inline]
    pub fn longest_rival_at(&self, snake: SnakeId, cell: Cell) -> u16 {
        let rivals = self.rivals(snake).map(|rival| &self.snakes[rival]);
        rivals
            .filter(|rival| rival.head.manhattan(cell) == 1)
            .fold(0, |most, it| most.max(it.length))
    }

    /// The safe moves, and those onto a cell of a rival for which `may_clear` holds.
    #[inline(always)]
    fn moves_where(&self, snake: SnakeId, may_clear: impl Fn(&Self, SnakeId) -> bool) -> Moves {
        if !self.is_living(snake) {
            return Moves::default();
        }
        let own = &self.snakes[snake];
        let is_open = |cell: Cell| {
            let square = self.grid[cell];
            let owner = &self.snakes[square.owner().unwrap_or(snake)];
            // A tail is never on a wall.
            square.is_free() | ((owner.tail == cell) & (owner.stacked == 0))
                || square.owner().is_some_and(|owner| owner != snake && may_clear(self, owner))
        };
        let is_healthy = own.health > 1 + self.rules.hazard_damage;
        let bit = |way: Direction| {
            let cell = own.head.step(way);
            u8::from(is_open(cell) & (is_healthy || self.health_on(own, cell) > 0)) << way.index()
        };
        Moves::from_bits(Direction::STRAIGHT.into_iter().fold(0, |bits, way| bits | bit(way)))
    }

    /// The health of `snake` after a move to `cell`.
    #[inline]
    fn health_on(&self, snake: &SnakeState, cell: Cell) -> u8 {
        match self.grid[cell] {
            Square::FOOD => FULL_HEALTH,
            Square::WALL => snake.health.saturating_sub(1),
            _ => {
                let damage = if self.is_hazard(cell) { self.rules.hazard_damage } else { 0 };
                snake.health.saturating_sub(1 + damage)
            }
        }
    }

    /// Whether `snake` has a move that starves it or leaves the board, after which it blocks nobody.
    fn can_vanish(&self, snake: SnakeId) -> bool {
        let snake = &self.snakes[snake];
        let is_out =
            |&cell: &Cell| self.grid[cell] == Square::WALL || self.health_on(snake, cell) == 0;
        snake.head.neighbours().iter().any(is_out)
    }
}

/// The snakes whose bits are set.
#[inline]
fn members(mut bits: u8) -> impl Iterator<Item = SnakeId> + Clone {
    std::iter::from_fn(move || {
        let first = (bits != 0).then(|| SnakeId(bits.trailing_zeros() as u8));
        bits &= bits.wrapping_sub(1);
        first
    })
}
