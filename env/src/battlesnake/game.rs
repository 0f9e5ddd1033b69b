//! Battlesnake as environments, learners, the runner of matches and the viewers know it.

use std::cmp::Ordering;
use std::fmt;
use std::sync::atomic::{self, AtomicU64};

use super::{Battlesnake, MAX_SNAKES, MAX_TURNS, SnakeId};
use crate::{
    AnyGame, AnyRules, Direction, Ending, Error, Game, GameKind, GameState, Judged, LossCause,
    Moves, Outcome, Rng, Scene,
};

impl GameState for Battlesnake {
    type Seat = SnakeId;
    const ACTIONS: usize = 4;
    const IS_SIMULTANEOUS: bool = true;

    #[inline]
    fn seats(&self) -> &'static [SnakeId] {
        &SnakeId::ALL[..self.rules.snakes]
    }

    fn begin(&mut self, deals: &mut Rng) {
        self.set_up(deals);
    }

    fn mark_new_game(&mut self) {
        static GAMES: AtomicU64 = AtomicU64::new(1);
        self.game_number = GAMES.fetch_add(1, atomic::Ordering::Relaxed);
    }

    #[inline]
    fn apply(&mut self, moves: [Option<Direction>; MAX_SNAKES], deals: &mut Rng) {
        if self.ending().is_none() {
            self.play(moves);
            self.deal(deals);
        }
    }

    #[inline]
    fn ending(&self) -> Option<Outcome<SnakeId>> {
        if self.living & self.living.wrapping_sub(1) == 0 {
            return Some(Outcome { winner: self.living().next(), ending: Ending::Death });
        }
        (self.turn >= MAX_TURNS).then_some(Outcome { winner: None, ending: Ending::Cut })
    }

    #[inline]
    fn viewer(&self) -> SnakeId {
        self.viewer
    }

    #[inline]
    fn show_to(&mut self, snake: SnakeId) {
        self.viewer = snake;
    }

    #[inline]
    fn is_to_move(&self, snake: SnakeId) -> bool {
        self.is_living(snake)
    }

    /// The share of its rivals that it outlasted, with a tie as half.
    #[inline]
    fn result(&self, snake: SnakeId) -> Option<f32> {
        if self.is_living(snake) && self.ending().is_none() {
            return None;
        }
        let lasted = |snake: SnakeId| self.snakes[snake].out.map_or(u32::MAX, |(turn, _)| turn);
        let halves = |&other: &SnakeId| match lasted(snake).cmp(&lasted(other)) {
            Ordering::Greater => 2,
            Ordering::Equal => usize::from(other != snake),
            Ordering::Less => 0,
        };
        Some(
            self.seats().iter().map(halves).sum::<usize>() as f32
                / (2 * self.rules.snakes - 2) as f32,
        )
    }

    #[inline]
    fn legal_moves(&self, _: SnakeId) -> Moves {
        Moves::STRAIGHT
    }

    #[inline]
    fn surviving_moves(&self, snake: SnakeId) -> Moves {
        self.safe_moves(snake)
    }

    /// It lacks only the moves that are fatal whatever the others do. So it holds a move into a
    /// rival that could starve or leave the board in this turn.
    #[inline]
    fn action_mask(&self, snake: SnakeId) -> Moves {
        let moves = self.moves_where(snake, Self::can_vanish);
        if moves.is_empty() { Moves::STRAIGHT } else { moves }
    }

    #[inline]
    fn must_guess(&self, snake: SnakeId) -> bool {
        let head = self.snakes[snake].head;
        self.rivals(snake).any(|rival| self.snakes[rival].head.manhattan(head) <= 2)
    }

    #[inline]
    fn food_eaten(&self, snake: SnakeId) -> u32 {
        self.snakes[snake].eaten
    }

    fn has_rules_of(&self, other: &Self) -> bool {
        self.rules == other.rules
    }
}

impl Judged for Battlesnake {
    fn rounds(&self) -> u32 {
        self.turn
    }

    fn loss_cause(
        &self,
        snake: SnakeId,
        _: impl FnOnce() -> Game<Self>,
        _: &[Direction],
    ) -> Option<LossCause> {
        self.snakes[snake].out.map(|(_, cause)| LossCause::Eliminated(cause))
    }
}

impl AnyGame for Battlesnake {
    const GAME: GameKind = GameKind::Battlesnake;

    fn of_rules(rules: AnyRules) -> Result<Self, Error> {
        Self::new(rules.try_into()?)
    }

    fn any_rules(&self) -> AnyRules {
        self.rules.into()
    }

    fn picture(&self) -> Scene {
        let request = self.request(self.viewer, &[]);
        request.scene(self.seats().iter().map(|&snake| self.id_of(snake)))
    }
}

/// The board with a capital letter for each head and a small one for its body, `*` for food and
/// `~` for a hazard, and then a line for each snake.
impl fmt::Display for Battlesnake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |snake: SnakeId, first: u8| char::from(first + snake.0);
        for cell in self.cells() {
            let symbol = match self.grid[cell].owner() {
                Some(snake) if self.snakes[snake].head == cell => letter(snake, b'A'),
                Some(snake) => letter(snake, b'a'),
                None if self.food.contains(&cell) => '*',
                None if self.is_hazard(cell) => '~',
                None => '.',
            };
            write!(f, "{symbol}{}", if cell.column() == self.rules.size { "\n" } else { "" })?;
        }
        writeln!(f, "turn {}", self.turn)?;
        self.seats().iter().try_for_each(|&id| {
            let (name, snake) = (letter(id, b'A'), &self.snakes[id]);
            match snake.out {
                None => writeln!(f, "{name}: length {}, health {}", snake.length, snake.health),
                Some((turn, cause)) => writeln!(f, "{name}: out on turn {turn}, {cause}"),
            }
        })
    }
}
