//! Observations: what a network sees of a position, always from one seat's side.
//!
//! A released observation never changes, so that stored models keep playing. The module that writes
//! each one lists its features.

mod battlesnake;
mod board;
mod duel_moves;
mod encoder;
mod grid;
mod observer;
mod solo_moves;
mod table;
mod window;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::input::suggest;
use crate::{AnyGame, Duel, Error, Position, Seat, Solo, Symmetry};
use board::planes::{self, Planes};
use table::Layout;

pub use encoder::{Element, Encoder, Form, IndexLayout};
pub use observer::Observer;
pub(crate) use window::MAX_WINDOW_RADIUS;

/// The kinds of observation. The name of each carries its version.
///
/// An observation shows a position from one seat's side, and depends on the position alone, so it
/// cannot give away a future deal. The compact form is what a learner keeps in memory.
///
/// | name | floats | compact form, in bytes |
/// |---|---|---|
/// | `board-v1`, `board-v2`, `board-unturned-v1` | a list of indices | two bytes an index, low byte first; exact |
/// | `planes-v1`, `territory-v1` | planes × 11 × 11; 39 planes in the duel, 12 in solo, 23 or 28 in Battlesnake | the places that are not 0, as [`Form::Sparse`] says; exact |
/// | `grid-v1` | planes × rows × columns; 22 planes in the duel, 5 in solo, 12 in Battlesnake | the same shape, each value rounded to 255ths |
/// | `window-v1` | 8 × side × side, where side is 2 × `window_radius` + 1 | side × side, plane *n* in bit *n*; exact |
/// | `moves-v1` | actions × features | each action's own features, then the shared ones once, as signed 127ths; exact |
///
/// Each feature is listed in the source of the module that writes it, in `env/src/observe`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Observation {
    /// `grid-v1`: planes over the whole board, with all that the rules depend on.
    Grid,
    /// `window-v1`: planes over a square round the head.
    Window,
    /// `moves-v1`: a row of features for each action.
    Moves,
    /// `board-v1`: the board seen from the head, as a list of features. It is turned so that the
    /// heading is up, and its masks and actions are turned with it; see [`Symmetry`].
    Board,
    /// `board-unturned-v1`: the same list, with the board's own directions.
    UnturnedBoard,
    /// `board-v2`: `board-v1`, whose tokens in the duel also tell of the race for their item.
    BoardV2,
    /// `planes-v1`: planes round the head at three scales, with the game's counters. It is turned
    /// as `board-v1` is. [`Observer::plane_names`] tells what each holds.
    Planes,
    /// `territory-v1`: Battlesnake's `planes-v1`, with features that plan for each move.
    Territory,
}

impl Observation {
    const NAMES: [(Self, &str); 8] = [
        (Self::Grid, "grid-v1"),
        (Self::Window, "window-v1"),
        (Self::Moves, "moves-v1"),
        (Self::Board, "board-v1"),
        (Self::UnturnedBoard, "board-unturned-v1"),
        (Self::BoardV2, "board-v2"),
        (Self::Planes, "planes-v1"),
        (Self::Territory, "territory-v1"),
    ];

    /// Whether it is a version of `board`, and so a list of indices.
    pub fn is_board(self) -> bool {
        matches!(self, Self::Board | Self::BoardV2 | Self::UnturnedBoard)
    }

    /// Whether its view is turned, and its masks and actions with it.
    #[inline]
    pub fn is_turned(self) -> bool {
        matches!(self, Self::Board | Self::BoardV2 | Self::Planes | Self::Territory)
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Observation {
    type Err = Error;

    /// A name without a version means version 1.
    fn from_str(name: &str) -> Result<Self, Error> {
        let wanted = name.trim().to_lowercase();
        let found = Self::NAMES
            .iter()
            .find(|(_, known)| *known == wanted || known.strip_suffix("-v1") == Some(&wanted));
        found.map(|&(observation, _)| observation).ok_or_else(|| {
            let advice = suggest(name, Self::NAMES.map(|(_, known)| known));
            Error::Invalid(format!("there is no observation `{name}`; {advice}"))
        })
    }
}

impl TryFrom<String> for Observation {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl From<Observation> for String {
    fn from(observation: Observation) -> Self {
        observation.to_string()
    }
}

/// A game that can be observed. [`Observer`] is the way to use it.
pub trait Observe: AnyGame {
    #[doc(hidden)]
    const TABLE: Layout = Layout::NONE;
    /// The form of an observation and the names of its planes, if the game has that one.
    #[doc(hidden)]
    fn form_of(&self, kind: Observation, radius: usize) -> Option<(Form, &'static [&'static str])>;
    #[doc(hidden)]
    fn facing(&self, seat: Self::Seat) -> Symmetry;
    #[doc(hidden)]
    fn write_grid(&self, seat: Self::Seat, out: &mut [f32]);
    #[doc(hidden)]
    fn write_compact(
        &self,
        seat: Self::Seat,
        kind: Observation,
        radius: usize,
        turn: Symmetry,
        out: &mut [u8],
    );
}

/// The duel or solo, whose snakes take turns.
pub trait TurnBased: Observe<Seat = Seat> + Position {}

impl<P: Observe<Seat = Seat> + Position> TurnBased for P {}

/// [`Observe::form_of`] for the duel and solo, given what they differ in.
fn form_of<P: TurnBased>(
    position: &P,
    (kind, radius): (Observation, usize),
    grid: &'static [&'static str],
    planes: Planes,
    board: IndexLayout,
) -> Option<(Form, &'static [&'static str])> {
    let dense = |names: &'static [_], (rows, columns)| {
        (Form::Tensor(vec![names.len(), rows, columns]), names)
    };
    Some(match kind {
        Observation::Planes => (planes.form(), planes.names),
        Observation::Grid => dense(grid, position.size()),
        Observation::Window => dense(&window::PLANES, (2 * radius + 1, 2 * radius + 1)),
        Observation::Moves => {
            (Form::ActionRows { actions: P::TABLE.actions, width: P::TABLE.width() }, &[])
        }
        Observation::Board | Observation::BoardV2 | Observation::UnturnedBoard => {
            (Form::Indices(board), &[])
        }
        Observation::Territory => return None,
    })
}

impl Observe for Duel {
    const TABLE: Layout = duel_moves::LAYOUT;

    fn form_of(&self, kind: Observation, radius: usize) -> Option<(Form, &'static [&'static str])> {
        form_of(self, (kind, radius), &grid::DUEL_PLANES, planes::DUEL, board::duel::layout(kind))
    }

    #[inline]
    fn facing(&self, seat: Seat) -> Symmetry {
        Symmetry::facing_up(self.snake(seat))
    }

    fn write_grid(&self, seat: Seat, out: &mut [f32]) {
        grid::write_duel(self, seat, out);
    }

    #[inline]
    fn write_compact(
        &self,
        seat: Seat,
        kind: Observation,
        radius: usize,
        turn: Symmetry,
        out: &mut [u8],
    ) {
        match kind {
            Observation::Grid => grid::write_duel(self, seat, out),
            Observation::Window => window::write_duel(self, seat, radius, out),
            Observation::Moves => duel_moves::write(self, seat, out),
            Observation::Planes => planes::write_duel(self, seat, turn, out),
            board => board::duel::write(self, seat, board, turn, out),
        }
    }
}

impl Observe for Solo {
    const TABLE: Layout = solo_moves::LAYOUT;

    fn form_of(&self, kind: Observation, radius: usize) -> Option<(Form, &'static [&'static str])> {
        form_of(
            self,
            (kind, radius),
            &grid::SOLO_PLANES,
            planes::SOLO,
            board::solo::layout(self.size()),
        )
    }

    #[inline]
    fn facing(&self, seat: Seat) -> Symmetry {
        Symmetry::facing_up(self.snake(seat))
    }

    #[inline]
    fn write_grid(&self, _: Seat, out: &mut [f32]) {
        grid::write_solo(self, out);
    }

    #[inline]
    fn write_compact(
        &self,
        _: Seat,
        kind: Observation,
        radius: usize,
        turn: Symmetry,
        out: &mut [u8],
    ) {
        match kind {
            Observation::Grid => grid::write_solo(self, out),
            Observation::Window => window::write_solo(self, radius, out),
            Observation::Moves => solo_moves::write(self, out),
            Observation::Planes => planes::write_solo(self, turn, out),
            _ => board::solo::write(self, turn, out),
        }
    }
}
