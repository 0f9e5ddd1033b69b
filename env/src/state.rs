//! The little that environments, learners and the runner of matches need to know of a game.

use std::fmt::Debug;
use std::ops::{Index, IndexMut};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Direction, Moves, Outcome, Position, Rng, Seat};

/// A game of any number of seats, which move in turn or at once. Each [`Position`] is one.
pub trait GameState: Clone + Send + Sync + Serialize + DeserializeOwned + 'static {
    /// Names a player.
    type Seat: AnySeat;
    /// How many actions there are.
    const ACTIONS: usize;
    /// Whether several seats may be to move at once.
    const IS_SIMULTANEOUS: bool = false;

    /// The seats in play.
    fn seats(&self) -> &'static [Self::Seat];

    /// Goes back to the start, with its first deal from `deals`.
    fn begin(&mut self, deals: &mut Rng);

    /// Tells it that a game of its own goes on from here, for games that servers know by an id.
    fn mark_new_game(&mut self) {}

    /// Makes the move of each seat that is to move. One without a move forfeits.
    fn apply(&mut self, moves: BySeat<Self, Option<Direction>>, deals: &mut Rng);

    /// How the game ended, once it has.
    fn ending(&self) -> Option<Outcome<Self::Seat>>;

    /// The seat that an agent answers for. Where seats move in turn, it is the one to move.
    fn viewer(&self) -> Self::Seat;

    /// Where seats move at once, makes `seat` the viewer.
    fn show_to(&mut self, _seat: Self::Seat) {}

    /// Whether `seat` must move now, unless the game is over.
    fn is_to_move(&self, seat: Self::Seat) -> bool {
        seat == self.viewer()
    }

    /// The score of `seat` from 0 to 1, once it is out. Without one, the [`Outcome`] tells it.
    fn result(&self, _seat: Self::Seat) -> Option<f32> {
        None
    }

    /// The moves that `seat` can make.
    fn legal_moves(&self, seat: Self::Seat) -> Moves;

    /// Those of them that are not fatal at once.
    fn surviving_moves(&self, seat: Self::Seat) -> Moves;

    /// The moves worth trying. A seat must move, so with no surviving move it is all legal ones.
    #[inline]
    fn action_mask(&self, seat: Self::Seat) -> Moves {
        let safe = self.surviving_moves(seat);
        if safe.is_empty() { self.legal_moves(seat) } else { safe }
    }

    /// Whether `seat` may meet a move that it cannot see, so that a fixed answer could be exploited.
    fn must_guess(&self, _seat: Self::Seat) -> bool {
        false
    }

    /// How much food `seat` has eaten.
    fn food_eaten(&self, seat: Self::Seat) -> u32;

    /// Whether both are played by the same rules.
    fn has_rules_of(&self, other: &Self) -> bool;

    /// For [`crate::Rewards::wrong_way`]: whether this move would go against the streets.
    fn is_wrong_way(&self, _seat: Self::Seat, _direction: Direction) -> bool {
        false
    }

    /// For [`crate::EarlyEnding`]: whether `seat` is sure to win.
    fn is_decided_for(&self, _seat: Self::Seat) -> bool {
        false
    }
}

/// The seats of some game.
pub trait AnySeat: Value + Eq {
    /// An array with a `T` for each seat that the game can have.
    type Each<T: Value + Default>: Value + Default + IndexMut<Self, Output = T>;

    /// Its place among the seats, from 0.
    fn number(self) -> usize;
}

/// Plain data.
pub trait Value:
    Copy + Debug + PartialEq + Send + Sync + Serialize + DeserializeOwned + 'static
{
}

impl<T: Copy + Debug + PartialEq + Send + Sync + Serialize + DeserializeOwned + 'static> Value
    for T
{
}

/// A `T` for each seat of the game `P`.
pub type BySeat<P, T> = <<P as GameState>::Seat as AnySeat>::Each<T>;

/// What `value` gives for each seat in play.
#[inline(always)]
pub fn by_seat<P: GameState, T: Value + Default>(
    state: &P,
    mut value: impl FnMut(P::Seat) -> T,
) -> BySeat<P, T> {
    let mut each = BySeat::<P, T>::default();
    for &seat in state.seats() {
        each[seat] = value(seat);
    }
    each
}

impl AnySeat for Seat {
    type Each<T: Value + Default> = [T; 2];

    #[inline]
    fn number(self) -> usize {
        self.index()
    }
}

impl<T> Index<Seat> for [T] {
    type Output = T;

    #[inline]
    fn index(&self, seat: Seat) -> &T {
        &self[seat.index()]
    }
}

impl<T> IndexMut<Seat> for [T] {
    #[inline]
    fn index_mut(&mut self, seat: Seat) -> &mut T {
        &mut self[seat.index()]
    }
}

impl<P: Position> GameState for P {
    type Seat = Seat;
    const ACTIONS: usize = P::KIND.actions();

    #[inline]
    fn seats(&self) -> &'static [Seat] {
        P::KIND.seats()
    }

    #[inline]
    fn begin(&mut self, deals: &mut Rng) {
        self.restart(deals);
    }

    #[inline(always)]
    fn apply(&mut self, moves: [Option<Direction>; 2], deals: &mut Rng) {
        match moves[self.mover()] {
            Some(direction) => self.play(direction, deals),
            None => self.forfeit(),
        }
    }

    #[inline]
    fn ending(&self) -> Option<Outcome> {
        self.outcome()
    }

    #[inline]
    fn viewer(&self) -> Seat {
        self.mover()
    }

    #[inline]
    fn legal_moves(&self, seat: Seat) -> Moves {
        self.available_moves(seat)
    }

    #[inline]
    fn surviving_moves(&self, seat: Seat) -> Moves {
        self.safe_moves_of(seat)
    }

    #[inline]
    fn food_eaten(&self, seat: Seat) -> u32 {
        self.score(seat)
    }

    fn has_rules_of(&self, other: &Self) -> bool {
        self.rules() == other.rules()
    }

    fn is_wrong_way(&self, seat: Seat, direction: Direction) -> bool {
        let head = self.snake(seat).head();
        direction != [Direction::Left, Direction::Right][head.row() % 2]
            && direction != [Direction::Down, Direction::Up][head.column() % 2]
    }

    fn is_decided_for(&self, seat: Seat) -> bool {
        self.has_decided(seat)
    }
}
