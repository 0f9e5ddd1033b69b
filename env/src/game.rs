//! What the duel and solo have in common, and a game with its deals.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{
    AnyRules, Bitboard, BySeat, Cell, Dealer, Direction, Error, GameKind, GameState, Moves,
    Preview, Rng, Scene, Seat, Snake,
};

/// The pure rules of the duel or of solo, and all that a player may know of them.
///
/// `Display` draws it as an ASCII board, and [`Position::parse`] reads that back.
pub trait Position:
    Clone + Default + fmt::Debug + fmt::Display + Send + Sync + Serialize + DeserializeOwned + 'static
{
    /// The game's numbers.
    type Rules: Copy
        + Default
        + fmt::Debug
        + PartialEq
        + Serialize
        + DeserializeOwned
        + Into<AnyRules>
        + TryFrom<AnyRules, Error = Error>;

    /// Which game this is.
    const KIND: GameKind;

    /// The snakes in their starting places, with nothing dealt: ready for [`Position::restart`].
    fn new(rules: Self::Rules) -> Result<Self, Error>;

    /// Reads an ASCII board. The drawing gives the board's size, and `rules` the other numbers.
    /// `str::parse` takes those that the board notes instead.
    fn parse(text: &str, rules: Self::Rules) -> Result<Self, Error>;

    /// Goes back to the start and makes the first deal, without allocating.
    fn restart(&mut self, dealer: &mut impl Dealer);

    /// Becomes a made-up position from any stage of a game, in which each snake has a safe move.
    /// If the rules leave no room for one, it goes back to the start.
    fn randomize(&mut self, rng: &mut Rng);

    /// Like [`Position::randomize`], with the leader between one move and a whole lap from closing
    /// a ring round a food, if the game and its rules allow one.
    fn randomize_near_ring(&mut self, rng: &mut Rng) {
        self.randomize(rng);
    }

    /// Makes the mover's move and all that follows it up to the next decision, without
    /// allocating. A fatal move leaves the board as it was. After the end this does nothing.
    fn play(&mut self, direction: Direction, dealer: &mut impl Dealer);

    /// The mover gives up. After the end this does nothing.
    fn forfeit(&mut self);

    /// How the game ended, once it has.
    fn outcome(&self) -> Option<Outcome>;

    /// The numbers it is played by.
    fn rules(&self) -> &Self::Rules;

    /// The board's rows and columns.
    fn size(&self) -> (usize, usize);

    /// Whose decision is next. After the end, who made the last one.
    fn mover(&self) -> Seat;

    /// The round in play, from 1. In solo every move is a round.
    fn round(&self) -> u32;

    /// The snake of `seat`. Solo has one, whatever the seat.
    fn snake(&self, seat: Seat) -> &Snake;

    /// How much food `seat` has eaten.
    fn score(&self, seat: Seat) -> u32;

    /// The food on the board, in dealing order.
    fn food(&self) -> &[Cell];

    /// The wall, the obstacles and every cell of every snake.
    fn blocked(&self) -> &Bitboard;

    /// The moves that `seat` can really make: diagonals need a star.
    fn available_moves(&self, seat: Seat) -> Moves;

    /// The available moves that `seat` would survive if it moved now.
    fn safe_moves_of(&self, seat: Seat) -> Moves;

    /// Everything that a picture of the position shows.
    fn scene(&self) -> Scene;

    /// Whether `seat` is sure to win by just following its tail from here on.
    fn has_decided(&self, _seat: Seat) -> bool {
        false
    }

    /// The food that `seat` holds a ring round: its snake is a closed loop, with this food inside
    /// and the other snake outside.
    fn ringed_food(&self, _seat: Seat) -> Vec<Cell> {
        Vec::new()
    }

    /// The available moves that the mover survives.
    #[inline]
    fn safe_moves(&self) -> Moves {
        self.safe_moves_of(self.mover())
    }

    /// Where the mover goes when it asks for `direction`: without a star, a diagonal goes sideways.
    fn move_taken(&self, direction: Direction) -> Direction {
        let is_available = self.available_moves(self.mover()).contains(direction);
        if is_available { direction } else { direction.sideways() }
    }

    /// The action mask of `seat`. A snake must move, so with no safe move it is all available ones.
    #[inline]
    fn mask(&self, seat: Seat) -> Moves {
        self.action_mask(seat)
    }

    /// The board just after a safe move of `seat`, before anything is dealt.
    #[inline(always)]
    fn preview(&self, seat: Seat, direction: Direction) -> Preview {
        let snake = self.snake(seat);
        let head = snake.head().step(direction);
        let eats = self.food().contains(&head);
        let mut after = Preview { blocked: self.blocked().clone(), head, tail: snake.tail(), eats };
        if !eats {
            after.blocked.remove(snake.tail());
            after.tail = snake.len().checked_sub(2).map_or(head, |index| snake.cell(index));
        }
        after.blocked.insert(head);
        after
    }
}

/// A position with the random stream that deals its items.
///
/// ```
/// use snake_env::{Direction, Ending, Game, Solo};
///
/// // The snake starts in the top row.
/// let outcome = Game::start(Solo::default(), 1).play(Direction::Up);
/// assert_eq!(outcome.map(|outcome| outcome.ending), Some(Ending::Death));
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Game<P> {
    position: P,
    deals: Rng,
}

impl<P: GameState> Game<P> {
    /// A new game by the rules of `template`, dealt from `seed`.
    pub fn start(template: P, seed: u64) -> Self {
        let mut game = Self::resume(template, seed);
        game.restart(seed);
        game
    }

    /// Plays on from `position`, with future deals from `seed`.
    pub fn resume(mut position: P, seed: u64) -> Self {
        position.mark_new_game();
        Self { position, deals: Rng::new(seed) }
    }

    /// Starts again, dealt from `seed`, without allocating.
    #[inline]
    pub fn restart(&mut self, seed: u64) {
        self.deals = Rng::new(seed);
        self.position.begin(&mut self.deals);
        self.position.mark_new_game();
    }

    /// Makes the move of each seat that is to move. One without a move forfeits.
    #[inline(always)]
    pub fn apply(&mut self, moves: BySeat<P, Option<Direction>>) {
        self.position.apply(moves, &mut self.deals);
    }

    /// What the players see.
    #[inline]
    pub fn position(&self) -> &P {
        &self.position
    }

    /// The position as it is put to `seat`, which must be to move.
    #[inline]
    pub fn shown_to(&mut self, seat: P::Seat) -> &P {
        self.position.show_to(seat);
        &self.position
    }
}

impl<P: Position> Game<P> {
    /// Makes the mover's move, and returns the outcome if the game is over.
    #[inline(always)]
    pub fn play(&mut self, direction: Direction) -> Option<Outcome> {
        self.position.play(direction, &mut self.deals);
        self.position.outcome()
    }

    /// The mover gives up.
    pub fn forfeit(&mut self) {
        self.position.forfeit();
    }
}

/// How a game ended, and for whom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome<S = Seat> {
    /// `None` for a drawn duel, and for a solo game that did not fill the board.
    pub winner: Option<S>,
    /// The cause.
    pub ending: Ending,
}

impl<S: PartialEq> Outcome<S> {
    /// 1 for a win of `seat` and 0 for a loss. A drawn duel is 0.5.
    #[inline]
    pub fn score(self, seat: S) -> f64 {
        match self.winner {
            Some(winner) => f64::from(winner == seat),
            None if self.ending == Ending::Timeout => 0.5,
            None => 0.0,
        }
    }
}

/// Why a game ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ending {
    /// A snake ate enough to win. In solo, it filled the board.
    Target,
    /// A move was fatal.
    Death,
    /// The duel's idle counter ran out. This is an outcome of the game, not a truncation.
    Timeout,
    /// A bot failed to answer.
    Forfeit,
    /// The solo snake went too long without food: a truncation.
    Starved,
    /// Training stopped a duel that was already decided; see [`crate::EarlyEnding`].
    Decided,
    /// A game of Battlesnake reached its last turn: a truncation.
    Cut,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            ["target", "death", "timeout", "forfeit", "starved", "decided", "cut"][*self as usize],
        )
    }
}
