//! Observations: what a network sees of a position, always from one seat's side.
//!
//! A released observation never changes, so that stored models keep playing. The module that writes
//! each one lists its features.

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
use crate::{Duel, Error, Position, Seat, Solo, Symmetry};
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
/// | `planes-v1` | planes × 11 × 11; 39 planes in the duel, 12 in solo | the places that are not 0, as [`Form::Sparse`] says; exact |
/// | `grid-v1` | planes × rows × columns; 22 planes in the duel, 5 in solo | the same shape, each value rounded to 255ths |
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
}

impl Observation {
    const NAMES: [(Self, &str); 7] = [
        (Self::Grid, "grid-v1"),
        (Self::Window, "window-v1"),
        (Self::Moves, "moves-v1"),
        (Self::Board, "board-v1"),
        (Self::UnturnedBoard, "board-unturned-v1"),
        (Self::BoardV2, "board-v2"),
        (Self::Planes, "planes-v1"),
    ];

    /// Whether it is a version of `board`, and so a list of indices.
    pub fn is_board(self) -> bool {
        matches!(self, Self::Board | Self::BoardV2 | Self::UnturnedBoard)
    }

    /// Whether its view is turned, and its masks and actions with it.
    #[inline]
    pub fn is_turned(self) -> bool {
        matches!(self, Self::Board | Self::BoardV2 | Self::Planes)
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
pub trait Observe: Position {
    #[doc(hidden)]
    const GRID_PLANES: &[&str];
    #[doc(hidden)]
    const PLANES: Planes;
    #[doc(hidden)]
    const TABLE: Layout;
    #[doc(hidden)]
    fn board_layout(&self, observation: Observation) -> IndexLayout;
    #[doc(hidden)]
    fn write_grid(&self, seat: Seat, out: &mut [f32]);
    #[doc(hidden)]
    fn write_compact(
        &self,
        seat: Seat,
        kind: Observation,
        radius: usize,
        turn: Symmetry,
        out: &mut [u8],
    );
}

impl Observe for Duel {
    const GRID_PLANES: &[&str] = &grid::DUEL_PLANES;
    const PLANES: Planes = planes::DUEL;
    const TABLE: Layout = duel_moves::LAYOUT;

    fn board_layout(&self, observation: Observation) -> IndexLayout {
        board::duel::layout(observation)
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
    const GRID_PLANES: &[&str] = &grid::SOLO_PLANES;
    const PLANES: Planes = planes::SOLO;
    const TABLE: Layout = solo_moves::LAYOUT;

    fn board_layout(&self, _: Observation) -> IndexLayout {
        board::solo::layout(self.size())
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
