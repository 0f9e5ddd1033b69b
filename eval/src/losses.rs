//! Why a game was lost.

use std::fmt;

use serde::Serialize;
use snake_env::{Bitboard, Direction, Ending, Game, GameKind, Position, Seat, Snake};

/// Why a snake lost a duel, or did not fill the board in solo.
///
/// A snake counts as shut in once its head can reach neither its tail nor as many free cells as it
/// is long. We look at the turn from which that held until its death. If it would have had a way
/// out then without the other snake on the board, it was trapped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossCause {
    /// The other snake reached the target first.
    OutRaced,
    /// The idle counter ran out while the other snake led and held a ring round a food.
    Ringed,
    /// It had no safe move left. In the duel, the other snake helped to shut it in.
    Trapped,
    /// It made a fatal move although it had a safe one, or in the duel it shut itself in.
    OwnMistake,
    /// The idle counter ran out while the other snake led, although that held no ring.
    Standoff,
    /// In solo, it went too long without food.
    Starved,
    /// Its bot failed to answer.
    Forfeit,
}

impl fmt::Display for LossCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OutRaced => "out-raced",
            Self::Ringed => "ringed",
            Self::Trapped => "trapped",
            Self::OwnMistake => "own mistake",
            Self::Standoff => "standoff",
            Self::Starved => "starved",
            Self::Forfeit => "forfeit",
        })
    }
}

impl LossCause {
    /// The cause of the loss in the game that `moves` lead from `start` to `end`, unless nobody
    /// lost it. The game is replayed only if its end does not tell.
    pub(crate) fn of<P: Position>(
        start: impl FnOnce() -> Game<P>,
        moves: &[Direction],
        end: &P,
    ) -> Option<Self> {
        let outcome = end.outcome()?;
        let loser = *P::KIND.seats().iter().find(|&&seat| outcome.score(seat) == 0.0)?;
        Some(match outcome.ending {
            Ending::Target => Self::OutRaced,
            Ending::Forfeit => Self::Forfeit,
            Ending::Starved => Self::Starved,
            // A fatal move leaves the board as it was.
            Ending::Death if !end.safe_moves_of(loser).is_empty() => Self::OwnMistake,
            Ending::Death if P::KIND == GameKind::Solo => Self::Trapped,
            Ending::Death if was_shut_in_by_other(start(), moves, end, loser) => Self::Trapped,
            Ending::Death => Self::OwnMistake,
            _ if end.ringed_food(loser.other()).is_empty() => Self::Standoff,
            _ => Self::Ringed,
        })
    }
}

/// Whether `loser` would have had a way out but for the other snake, at the turn from which it
/// never had one again. By its death it may have coiled up far from where the trap closed.
fn was_shut_in_by_other<P: Position>(
    mut game: Game<P>,
    moves: &[Direction],
    end: &P,
    loser: Seat,
) -> bool {
    // A snake that is shut in has fewer moves left than it has cells, and the other snake makes at
    // most two for each of them.
    let (early, late) = moves.split_at(moves.len().saturating_sub(3 * end.snake(loser).len() + 3));
    early.iter().for_each(|&direction| _ = game.play(direction));
    let mut is_others_doing = None;
    for &direction in late {
        let position = game.position();
        if position.mover() == loser {
            let (snake, mut blocked) = (position.snake(loser), position.blocked().clone());
            if !position.safe_moves().is_empty() && has_way_out(&blocked, snake) {
                is_others_doing = None;
            } else if is_others_doing.is_none() {
                position.snake(loser.other()).cells().for_each(|cell| blocked.remove(cell));
                is_others_doing = Some(has_way_out(&blocked, snake));
            }
        }
        game.play(direction);
    }
    is_others_doing == Some(true)
}

/// Whether the head can reach room for the whole snake, or its tail.
fn has_way_out(blocked: &Bitboard, snake: &Snake) -> bool {
    let length = snake.len() as u32;
    blocked.room(snake.head(), length) >= length || blocked.connects(snake.head(), snake.tail())
}
