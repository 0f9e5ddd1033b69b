//! Why a game was lost.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::battlesnake::Elimination;
use crate::{Bitboard, Direction, Ending, Game, GameKind, GameState, Position, Seat, Snake};

/// Why a snake lost, or did not fill the board in solo.
///
/// A snake counts as shut in once its head can reach neither its tail nor as many free cells as it
/// is long. We look at the turn from which that held until its death. If it would have had a way
/// out then without the other snake on the board, it was trapped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossCause {
    /// It lost the race for food. The other snake reached the target first, or held a ring with a
    /// lead that the food inside would not have made up.
    OutRaced,
    /// The idle counter ran out while the other snake held a ring round food with which it would
    /// have been level or ahead.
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
    /// In Battlesnake, it went out by this cause.
    #[serde(untagged)]
    Eliminated(Elimination),
}

impl LossCause {
    /// Those by which an agent that never forfeits can lose `game`.
    pub fn of(game: GameKind) -> &'static [Self] {
        use Elimination::*;
        use LossCause::*;
        match game {
            GameKind::Duel => &[OutRaced, Ringed, Trapped, OwnMistake, Standoff],
            GameKind::Solo => &[Trapped, OwnMistake, Starved],
            GameKind::Battlesnake => &[
                Eliminated(Hazard),
                Eliminated(OutOfHealth),
                Eliminated(WallCollision),
                Eliminated(SnakeSelfCollision),
                Eliminated(SnakeCollision),
                Eliminated(HeadCollision),
            ],
        }
    }

    /// The column of `eval.csv` that counts it, such as `lost_own_mistake`.
    pub fn column(self) -> String {
        format!("lost_{self}").replace([' ', '-'], "_")
    }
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
            Self::Eliminated(cause) => return cause.fmt(f),
        })
    }
}

/// A game whose matches can be reported on.
pub trait Judged: GameState {
    /// The round in play, from 1.
    fn rounds(&self) -> u32;

    /// Why `seat` lost the game that `moves` led from `start` to this end, if it did.
    fn loss_cause(
        &self,
        _seat: Self::Seat,
        _start: impl FnOnce() -> Game<Self>,
        _moves: &[Direction],
    ) -> Option<LossCause> {
        None
    }
}

impl<P: Position> Judged for P {
    fn rounds(&self) -> u32 {
        self.round()
    }

    /// The game is replayed only if its end does not tell.
    fn loss_cause(
        &self,
        loser: Seat,
        start: impl FnOnce() -> Game<P>,
        moves: &[Direction],
    ) -> Option<LossCause> {
        let outcome = self.outcome().filter(|outcome| outcome.score(loser) == 0.0)?;
        Some(match outcome.ending {
            Ending::Target => LossCause::OutRaced,
            Ending::Forfeit => LossCause::Forfeit,
            Ending::Starved => LossCause::Starved,
            // A fatal move leaves the board as it was.
            Ending::Death if !self.safe_moves_of(loser).is_empty() => LossCause::OwnMistake,
            Ending::Death if P::KIND == GameKind::Solo => LossCause::Trapped,
            Ending::Death if was_shut_in_by_other(start(), moves, self, loser) => {
                LossCause::Trapped
            }
            Ending::Death => LossCause::OwnMistake,
            _ => match self.ringed_food(loser.other()).len() as u32 {
                0 => LossCause::Standoff,
                ringed if self.food_eaten(loser) + ringed < self.food_eaten(loser.other()) => {
                    LossCause::OutRaced
                }
                _ => LossCause::Ringed,
            },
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
