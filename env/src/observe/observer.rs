//! The encoder of the built-in observations.

use super::table::Layout;
use super::{Element, Encoder, Form, MAX_WINDOW_RADIUS, Observation, Observe, board, grid, window};
use crate::input::check_range;
use crate::{Direction, Error, Moves, Symmetry};

/// Writes one kind of observation for one game and size of board.
///
/// ```
/// use snake_env::{Observation, Observer, Seat, Solo};
///
/// let solo = Solo::default();
/// let observer = Observer::new(&solo, Observation::Grid, 5)?;
/// let mut planes = vec![0.0f32; observer.len()];
/// observer.write(&solo, Seat::White, &mut planes);
/// // The first plane marks the free cells.
/// assert_eq!(planes[..100].iter().sum::<f32>(), 95.0);
/// # Ok::<(), snake_env::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observer {
    observation: Observation,
    form: Form,
    shape: Vec<usize>,
    len: usize,
    compact_len: usize,
    radius: usize,
    table: Layout,
    plane_names: &'static [&'static str],
}

impl Observer {
    /// The observer for positions like `template`. Only `window` uses `window_radius`.
    pub fn new<P: Observe>(
        template: &P,
        observation: Observation,
        window_radius: usize,
    ) -> Result<Self, Error> {
        check_range("window_radius", window_radius, 1..=MAX_WINDOW_RADIUS)?;
        let (side, table) = (2 * window_radius + 1, P::TABLE);
        let Some((form, plane_names)) = template.form_of(observation, window_radius) else {
            let known =
                Observation::NAMES.iter().filter(|(kind, _)| template.form_of(*kind, 1).is_some());
            let known: Vec<_> = known.map(|&(_, name)| name).collect();
            let problem =
                format!("is {observation}, but {} has only {}", P::GAME, known.join(", "));
            return Err(Error::setting("observation", problem));
        };
        let compact_len = match observation {
            Observation::Window => side * side,
            Observation::Moves => table.compact_len(),
            _ => form.compact_len(),
        };
        let (shape, len, radius) = (form.shape(), form.len(), window_radius);
        Ok(Self { observation, form, shape, len, compact_len, radius, table, plane_names })
    }

    /// Which kind it writes.
    pub fn observation(&self) -> Observation {
        self.observation
    }

    /// What kind of input it is, and its sizes.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// Planes, rows and columns for `planes`, `grid` and `window`; actions and features for
    /// `moves`; the number of indices for `board`.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The name of each plane, such as `food`, if the observation has planes.
    pub fn plane_names(&self) -> &'static [&'static str] {
        self.plane_names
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
    pub fn write<P: Observe, E: Element>(&self, position: &P, seat: P::Seat, out: &mut [E]) {
        E::write(self, position, seat, out);
    }

    /// How the view of `seat` is turned.
    #[inline]
    pub fn symmetry<P: Observe>(&self, position: &P, seat: P::Seat) -> Symmetry {
        match self.observation.is_turned() {
            true => position.facing(seat),
            false => Symmetry::IDENTITY,
        }
    }

    /// The action mask that goes with the view of `seat`.
    #[inline]
    pub fn mask<P: Observe>(&self, position: &P, seat: P::Seat) -> Moves {
        self.symmetry(position, seat).apply_moves(position.action_mask(seat))
    }

    /// The move on the board that `action` stands for in the view of `seat`.
    #[inline]
    pub fn board_move<P: Observe>(
        &self,
        position: &P,
        seat: P::Seat,
        action: Direction,
    ) -> Direction {
        self.symmetry(position, seat).board_move(action, position.legal_moves(seat))
    }

    /// Turns the compact form into floats.
    pub fn expand(&self, compact: &[u8], out: &mut [f32]) {
        match self.observation {
            Observation::Planes | Observation::Territory => board::planes::expand(compact, out),
            Observation::Grid => grid::expand(compact, out),
            Observation::Window => window::expand(compact, out),
            Observation::Board | Observation::BoardV2 | Observation::UnturnedBoard => {
                board::expand(compact, out)
            }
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
}

impl<P: Observe> Encoder<P> for Observer {
    fn name(&self) -> String {
        self.observation.to_string()
    }

    fn form(&self) -> Form {
        self.form.clone()
    }

    #[inline]
    fn encode(&self, position: &P, seat: P::Seat, compact: &mut [u8]) -> Symmetry {
        assert_eq!(compact.len(), self.compact_len, "the buffer does not fit the observation");
        let symmetry = self.symmetry(position, seat);
        position.write_compact(seat, self.observation, self.radius, symmetry, compact);
        symmetry
    }

    #[inline]
    fn encode_floats(&self, position: &P, seat: P::Seat, out: &mut [f32]) -> Symmetry {
        assert_eq!(out.len(), self.len, "the buffer does not fit the observation");
        if self.observation == Observation::Grid {
            position.write_grid(seat, out);
            return Symmetry::IDENTITY;
        }
        // No other compact form is larger than the largest window's.
        let compact = &mut [0; (2 * MAX_WINDOW_RADIUS + 1).pow(2)][..self.compact_len];
        let symmetry = self.encode(position, seat, compact);
        self.expand(compact, out);
        symmetry
    }

    fn compact_len(&self) -> usize {
        self.compact_len
    }

    fn expand(&self, compact: &[u8], out: &mut [f32]) {
        self.expand(compact, out);
    }

    fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]) {
        self.expand_row(compact, action, out);
    }
}
