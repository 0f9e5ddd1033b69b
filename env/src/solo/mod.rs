//! Classic snake, to the letter of `docs/rules.md`.

mod rules;
mod text;

use serde::{Deserialize, Serialize};

pub use rules::SoloRules;

use crate::starts::{extend_walk, random_cell};
use crate::{
    Bitboard, Cell, Dealer, Direction, Ending, Error, GameKind, Item, Moves, NoDeals, Outcome,
    Position, Rng, Scene, Seat, Snake, Vacancies,
};

/// A position of classic one-snake snake.
///
/// ```
/// use snake_env::{Direction, Moves, Position, Solo};
///
/// let solo: Solo = ">>>>W\n..*..".parse()?;
/// assert_eq!(solo.safe_moves(), Moves::from_iter([Direction::Down]));
/// # Ok::<(), snake_env::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Solo {
    rules: SoloRules,
    snake: Snake,
    food: Option<Cell>,
    round: u32,
    idle: u32,
    outcome: Option<Outcome>,
    blocked: Bitboard,
}

impl Solo {
    /// Moves made since food was last eaten.
    pub fn idle(&self) -> u32 {
        self.idle
    }

    /// The tail if the head may enter its cell, and otherwise the head, which frees nothing.
    #[inline]
    fn passable(&self) -> Cell {
        // At length 2 the tail is the neck, and entering it would be reversing.
        let follows_tail = self.rules.follow_tail && self.snake.len() > 2;
        if follows_tail { self.snake.tail() } else { self.snake.head() }
    }

    #[inline]
    fn deal(&mut self, dealer: &mut impl Dealer) {
        let vacancies = Vacancies {
            taken: [&self.blocked; 2],
            rows: 1..self.rules.rows + 1,
            columns: 1..self.rules.columns + 1,
        };
        self.food = vacancies.offer(Item::Food, dealer);
    }

    #[inline]
    fn end(&mut self, ending: Ending) {
        let winner = (ending == Ending::Target).then_some(Seat::White);
        self.outcome.get_or_insert(Outcome { winner, ending });
    }
}

impl Default for Solo {
    fn default() -> Self {
        Self::new(SoloRules::default()).expect("the default rules are valid")
    }
}

impl Position for Solo {
    type Rules = SoloRules;
    const KIND: GameKind = GameKind::Solo;

    fn new(rules: SoloRules) -> Result<Self, Error> {
        rules.validate()?;
        let mut solo = Self {
            rules,
            snake: Snake::with_capacity(rules.cells()),
            food: None,
            round: 1,
            idle: 0,
            outcome: None,
            blocked: Bitboard::walls(rules.rows, rules.columns),
        };
        solo.restart(&mut NoDeals);
        Ok(solo)
    }

    fn parse(text: &str, rules: SoloRules) -> Result<Self, Error> {
        text::parse(text, rules)
    }

    #[inline]
    fn restart(&mut self, dealer: &mut impl Dealer) {
        self.blocked.keep_only_walls(self.rules.rows, self.rules.columns);
        self.snake.lay_straight(Cell::new(1, 1), Direction::Right, self.rules.start_length);
        self.snake.cells().for_each(|cell| self.blocked.insert(cell));
        (self.round, self.idle, self.outcome) = (1, 0, None);
        self.deal(dealer);
    }

    fn randomize(&mut self, rng: &mut Rng) {
        let rules = self.rules;
        self.restart(rng);
        let length = rules.start_length + rng.below(rules.cells() - rules.start_length);
        // The walk begins one cell ahead of the snake, which leaves the head a safe move.
        let mut path = vec![random_cell(self.size(), rng)];
        let mut taken = Bitboard::walls(rules.rows, rules.columns);
        taken.insert(path[0]);
        extend_walk(&mut path, 1 + length, &mut taken, rng);
        if path.len() <= rules.start_length {
            return;
        }
        taken.remove(path[0]);
        self.blocked = taken;
        self.snake.lay(&path[1..]);
        self.deal(rng);
        self.idle = rng.below(self.snake.len().min(rules.moves_to_starve() as usize)) as u32;
        let moves_per_food = (rules.rows + rules.columns) as u32 / 2;
        self.round = 1 + self.idle + self.score(self.mover()) * moves_per_food;
    }

    /// Solo has no stars, so a diagonal goes sideways.
    #[inline]
    fn play(&mut self, direction: Direction, dealer: &mut impl Dealer) {
        if self.outcome.is_some() {
            return;
        }
        let direction = direction.sideways();
        if !self.blocked.is_safe(self.snake.head(), direction, self.passable()) {
            return self.end(Ending::Death);
        }

        let target = self.snake.head().step(direction);
        let grows = self.food == Some(target);
        if !grows {
            self.blocked.remove(self.snake.tail());
        }
        self.blocked.insert(target);
        self.snake.advance(direction, grows);
        self.idle += 1;
        if grows {
            self.idle = 0;
            self.deal(dealer);
        }

        if self.snake.len() == self.rules.cells() {
            self.end(Ending::Target);
        } else if self.idle >= self.rules.moves_to_starve() {
            self.end(Ending::Starved);
        } else {
            self.round += 1;
        }
    }

    fn forfeit(&mut self) {
        self.end(Ending::Forfeit);
    }

    #[inline]
    fn outcome(&self) -> Option<Outcome> {
        self.outcome
    }

    #[inline]
    fn rules(&self) -> &SoloRules {
        &self.rules
    }

    #[inline]
    fn size(&self) -> (usize, usize) {
        (self.rules.rows, self.rules.columns)
    }

    #[inline]
    fn mover(&self) -> Seat {
        Seat::White
    }

    #[inline]
    fn round(&self) -> u32 {
        self.round
    }

    #[inline]
    fn snake(&self, _: Seat) -> &Snake {
        &self.snake
    }

    #[inline]
    fn score(&self, seat: Seat) -> u32 {
        if seat == Seat::White { (self.snake.len() - self.rules.start_length) as u32 } else { 0 }
    }

    #[inline]
    fn food(&self) -> &[Cell] {
        self.food.as_slice()
    }

    #[inline]
    fn blocked(&self) -> &Bitboard {
        &self.blocked
    }

    #[inline]
    fn available_moves(&self, _: Seat) -> Moves {
        Moves::STRAIGHT
    }

    #[inline]
    fn safe_moves_of(&self, _: Seat) -> Moves {
        let safe = self.blocked.safe_moves(self.snake.head(), self.passable());
        Moves::from_bits(safe.bits() & Moves::STRAIGHT.bits())
    }

    fn scene(&self) -> Scene {
        Scene::basic(self, self.idle)
    }
}
