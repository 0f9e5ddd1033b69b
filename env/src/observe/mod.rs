//! Observations: what a network sees of a position, always from one seat's side.
//!
//! A released observation never changes, so that stored models keep playing. Each is described,
//! plane by plane, in `docs/observations.md`.

mod duel_moves;
mod grid;
mod solo_moves;
mod table;
mod window;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::input::{check_range, suggest};
use crate::{Direction, Duel, Error, Position, Seat, Solo};
use grid::Level;
use table::Layout;

pub(crate) use window::MAX_WINDOW_RADIUS;

/// The kinds of observation. The name of each carries its version.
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
}

impl Observation {
    const NAMES: [(Self, &str); 3] =
        [(Self::Grid, "grid-v1"), (Self::Window, "window-v1"), (Self::Moves, "moves-v1")];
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
    const GRID_PLANES: usize;
    #[doc(hidden)]
    const TABLE: Layout;
    #[doc(hidden)]
    fn write_grid<L: Level>(&self, seat: Seat, out: &mut [L]);
    #[doc(hidden)]
    fn write_window(&self, seat: Seat, radius: usize, out: &mut [u8]);
    #[doc(hidden)]
    fn write_table(&self, seat: Seat, out: &mut [u8]);
}

impl Observe for Duel {
    const GRID_PLANES: usize = grid::DUEL_PLANES;
    const TABLE: Layout = duel_moves::LAYOUT;

    fn write_grid<L: Level>(&self, seat: Seat, out: &mut [L]) {
        grid::write_duel(self, seat, out);
    }

    #[inline]
    fn write_window(&self, seat: Seat, radius: usize, out: &mut [u8]) {
        window::write_duel(self, seat, radius, out);
    }

    fn write_table(&self, seat: Seat, out: &mut [u8]) {
        duel_moves::write(self, seat, out);
    }
}

impl Observe for Solo {
    const GRID_PLANES: usize = grid::SOLO_PLANES;
    const TABLE: Layout = solo_moves::LAYOUT;

    #[inline]
    fn write_grid<L: Level>(&self, _: Seat, out: &mut [L]) {
        grid::write_solo(self, out);
    }

    fn write_window(&self, _: Seat, radius: usize, out: &mut [u8]) {
        window::write_solo(self, radius, out);
    }

    fn write_table(&self, _: Seat, out: &mut [u8]) {
        solo_moves::write(self, out);
    }
}

/// Writes one kind of observation for one game and size of board.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observer {
    observation: Observation,
    shape: Vec<usize>,
    len: usize,
    compact_len: usize,
    radius: usize,
    table: Layout,
}

impl Observer {
    /// The observer for positions like `template`. Only `window` uses `window_radius`.
    pub fn new<P: Observe>(
        template: &P,
        observation: Observation,
        window_radius: usize,
    ) -> Result<Self, Error> {
        check_range("window_radius", window_radius, 1..=MAX_WINDOW_RADIUS)?;
        let ((rows, columns), side, table) = (template.size(), 2 * window_radius + 1, P::TABLE);
        let (shape, compact_len) = match observation {
            Observation::Grid => {
                (vec![P::GRID_PLANES, rows, columns], P::GRID_PLANES * rows * columns)
            }
            Observation::Window => (vec![window::PLANES, side, side], side * side),
            Observation::Moves => (vec![table.actions, table.width()], table.compact_len()),
        };
        let len = shape.iter().product();
        Ok(Self { observation, shape, len, compact_len, radius: window_radius, table })
    }

    /// Which kind it writes.
    pub fn observation(&self) -> Observation {
        self.observation
    }

    /// Planes, rows and columns for `grid` and `window`; actions and features for `moves`.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// How many floats an observation has.
    #[expect(clippy::len_without_is_empty, reason = "an observation is never empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// How many bytes the compact form has.
    pub fn compact_len(&self) -> usize {
        self.compact_len
    }

    /// Writes what `seat` sees of `position`, which must be of the template's game and size.
    ///
    /// # Panics
    ///
    /// Unless `out` has [`Observer::len`] floats or [`Observer::compact_len`] bytes.
    #[inline]
    pub fn write<P: Observe, E: Element>(&self, position: &P, seat: Seat, out: &mut [E]) {
        assert_eq!(out.len(), E::len(self), "the buffer does not fit the observation");
        E::write(self, position, seat, out);
    }

    /// Turns the compact form into floats.
    pub fn expand(&self, compact: &[u8], out: &mut [f32]) {
        match self.observation {
            Observation::Grid => grid::expand(compact, out),
            Observation::Window => window::expand(compact, out),
            Observation::Moves => {
                for (row, action) in out.chunks_exact_mut(self.table.width()).zip(Direction::ALL) {
                    self.expand_row(compact, action, row);
                }
            }
        }
    }

    /// Turns one action's row of a compact `moves` table into floats.
    #[inline]
    pub fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]) {
        self.table.expand_row(compact, action, out);
    }

    /// Writes a small compact form on the stack, then expands it.
    fn write_expanded<P: Observe>(&self, position: &P, seat: Seat, out: &mut [f32]) {
        const LARGEST: usize = (2 * MAX_WINDOW_RADIUS + 1).pow(2);
        let compact = &mut [0; LARGEST][..self.compact_len];
        self.write(position, seat, compact);
        self.expand(compact, out);
    }
}

/// What an observation is made of: `f32` for an ordinary tensor, or `u8` for the compact form.
///
/// The compact form of `window` is a byte a cell, with a bit for each plane. That of `moves` holds
/// the columns that all rows share just once. Both are exact; `grid` is rounded to 255ths.
pub trait Element: Level + Default + Send + Sync + fmt::Debug {
    #[doc(hidden)]
    fn len(observer: &Observer) -> usize;
    #[doc(hidden)]
    fn shape(observer: &Observer) -> Vec<usize>;
    #[doc(hidden)]
    fn write<P: Observe>(observer: &Observer, position: &P, seat: Seat, out: &mut [Self]);
}

impl Element for f32 {
    #[inline]
    fn len(observer: &Observer) -> usize {
        observer.len
    }

    fn shape(observer: &Observer) -> Vec<usize> {
        observer.shape.clone()
    }

    #[inline]
    fn write<P: Observe>(observer: &Observer, position: &P, seat: Seat, out: &mut [f32]) {
        match observer.observation {
            Observation::Grid => position.write_grid(seat, out),
            Observation::Window | Observation::Moves => {
                observer.write_expanded(position, seat, out)
            }
        }
    }
}

impl Element for u8 {
    #[inline]
    fn len(observer: &Observer) -> usize {
        observer.compact_len
    }

    fn shape(observer: &Observer) -> Vec<usize> {
        match observer.observation {
            Observation::Grid => observer.shape.clone(),
            Observation::Window => observer.shape[1..].to_vec(),
            Observation::Moves => vec![observer.compact_len],
        }
    }

    #[inline]
    fn write<P: Observe>(observer: &Observer, position: &P, seat: Seat, out: &mut [u8]) {
        match observer.observation {
            Observation::Grid => position.write_grid(seat, out),
            Observation::Window => position.write_window(seat, observer.radius, out),
            Observation::Moves => position.write_table(seat, out),
        }
    }
}
