//! What any observation must offer to be learned from.

use std::fmt::Debug;
use std::sync::Arc;

use crate::{Direction, GameState, Moves, Symmetry};

/// Turns a position into a network's input. It works in two steps, so that a learner can remember
/// many positions: first to a few bytes, the compact form, and from those to floats.
///
/// [`crate::Observer`] is the encoder of the built-in observations.
///
/// ```
/// use snake_env::{Direction, Encoder, Form, Position, Seat, Solo, Symmetry};
///
/// struct SafeMoves;
///
/// impl Encoder<Solo> for SafeMoves {
///     fn name(&self) -> String {
///         "safe-moves-v1".into()
///     }
///
///     fn form(&self) -> Form {
///         Form::Tensor(vec![4])
///     }
///
///     fn encode(&self, solo: &Solo, _: Seat, compact: &mut [u8]) -> Symmetry {
///         for (byte, direction) in compact.iter_mut().zip(Direction::STRAIGHT) {
///             *byte = if solo.safe_moves().contains(direction) { 255 } else { 0 };
///         }
///         Symmetry::IDENTITY
///     }
/// }
///
/// let (mut compact, mut input) = ([0; 4], [0.0; 4]);
/// SafeMoves.encode(&Solo::default(), Seat::White, &mut compact);
/// SafeMoves.expand(&compact, &mut input);
/// assert_eq!(input, [1.0, 1.0, 0.0, 0.0]);
/// ```
pub trait Encoder<P: GameState>: Send + Sync {
    /// Its name with its version, such as `grid-v1`. Models record it, so change the version
    /// whenever the meaning of the input changes.
    fn name(&self) -> String;

    /// The shape of the input.
    fn form(&self) -> Form;

    /// Overwrites `compact` with what `seat` sees, and returns how that view is turned. The masks
    /// and actions that go with the input are turned alike.
    fn encode(&self, position: &P, seat: P::Seat, compact: &mut [u8]) -> Symmetry;

    /// Like [`Encoder::encode`], and returns the action mask of that view too.
    #[inline]
    fn observe(&self, position: &P, seat: P::Seat, compact: &mut [u8]) -> (Symmetry, Moves) {
        let symmetry = self.encode(position, seat, compact);
        (symmetry, symmetry.apply_moves(position.action_mask(seat)))
    }

    /// Like [`Encoder::encode`], straight to floats.
    fn encode_floats(&self, position: &P, seat: P::Seat, out: &mut [f32]) -> Symmetry {
        let mut compact = vec![0; self.compact_len()];
        let symmetry = self.encode(position, seat, &mut compact);
        self.expand(&compact, out);
        symmetry
    }

    /// How many bytes the compact form has. By default that is one for each float, and two for
    /// each index.
    fn compact_len(&self) -> usize {
        self.form().compact_len()
    }

    /// Turns the compact form into floats. By default a byte stands for 255ths, and an index for itself.
    fn expand(&self, compact: &[u8], out: &mut [f32]) {
        match self.form() {
            Form::Indices(_) => super::board::expand(compact, out),
            Form::Sparse { .. } => super::board::planes::expand(compact, out),
            _ => super::grid::expand(compact, out),
        }
    }

    /// Like [`Encoder::expand`], for one row of [`Form::ActionRows`].
    fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]) {
        let mut rows = vec![0.0; self.form().len()];
        self.expand(compact, &mut rows);
        out.copy_from_slice(&rows[action.index() * out.len()..][..out.len()]);
    }
}

/// For a [`crate::Batch`] whose encoder is chosen at run time.
impl<P: GameState> Encoder<P> for Arc<dyn Encoder<P>> {
    fn name(&self) -> String {
        (**self).name()
    }

    fn form(&self) -> Form {
        (**self).form()
    }

    fn encode(&self, position: &P, seat: P::Seat, compact: &mut [u8]) -> Symmetry {
        (**self).encode(position, seat, compact)
    }

    fn compact_len(&self) -> usize {
        (**self).compact_len()
    }

    fn expand(&self, compact: &[u8], out: &mut [f32]) {
        (**self).expand(compact, out);
    }

    fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]) {
        (**self).expand_row(compact, action, out);
    }
}

/// What an observation is made of: `f32` for an ordinary tensor, or `u8` for the compact form.
pub trait Element: Copy + Default + Send + Sync + Debug {
    #[doc(hidden)]
    fn shape<P: GameState>(encoder: &impl Encoder<P>) -> Vec<usize>;
    #[doc(hidden)]
    fn write<P: GameState>(
        encoder: &impl Encoder<P>,
        position: &P,
        seat: P::Seat,
        out: &mut [Self],
    ) -> Symmetry;
}

impl Element for f32 {
    fn shape<P: GameState>(encoder: &impl Encoder<P>) -> Vec<usize> {
        encoder.form().shape()
    }

    #[inline]
    fn write<P: GameState>(
        encoder: &impl Encoder<P>,
        position: &P,
        seat: P::Seat,
        out: &mut [f32],
    ) -> Symmetry {
        encoder.encode_floats(position, seat, out)
    }
}

impl Element for u8 {
    /// The last axes of the floats, if there is a byte for each of their cells.
    fn shape<P: GameState>(encoder: &impl Encoder<P>) -> Vec<usize> {
        let (shape, len) = (encoder.form().shape(), encoder.compact_len());
        let mut ends = (0..shape.len()).map(|first| &shape[first..]);
        ends.find(|axes| axes.iter().product::<usize>() == len).map_or(vec![len], Vec::from)
    }

    #[inline]
    fn write<P: GameState>(
        encoder: &impl Encoder<P>,
        position: &P,
        seat: P::Seat,
        out: &mut [u8],
    ) -> Symmetry {
        encoder.encode(position, seat, out)
    }
}

/// The shape of an input, which decides the built-in network that reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Floats of any shape. Convolutions need three axes: planes, rows and columns.
    Tensor(Vec<usize>),
    /// Like [`Form::Tensor`], for counts that are nearly all 0. The compact form has a
    /// little-endian `u16` for each thing that is counted: 1 more than its place among the floats.
    /// That list is padded with 0.
    Sparse {
        /// The shape of the floats.
        shape: Vec<usize>,
        /// The most that they can add up to.
        slots: usize,
    },
    /// A row of features for each action.
    ActionRows {
        /// The game's number of actions.
        actions: usize,
        /// The features of a row.
        width: usize,
    },
    /// A list of the features that are on, and a set of tokens.
    Indices(IndexLayout),
}

impl Form {
    /// The shape of its floats.
    pub fn shape(&self) -> Vec<usize> {
        match self {
            Self::Tensor(shape) | Self::Sparse { shape, .. } => shape.clone(),
            &Self::ActionRows { actions, width } => vec![actions, width],
            Self::Indices(layout) => vec![layout.compact_len() / 2],
        }
    }

    /// How many floats it has.
    #[expect(clippy::len_without_is_empty, reason = "an input is never empty")]
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    pub(super) fn compact_len(&self) -> usize {
        match self {
            Self::Indices(layout) => layout.compact_len(),
            Self::Sparse { slots, .. } => 2 * slots,
            form => form.len(),
        }
    }
}

/// The sizes of a [`Form::Indices`].
///
/// The input is `slots` indices of features, then `tokens` tokens of `token_len` indices each. Both
/// lists are filled from the front and padded with 0. In the compact form each index is a
/// little-endian `u16`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexLayout {
    /// The most features that can be on.
    pub slots: usize,
    /// Every index of a feature is below this.
    pub vocabulary: usize,
    /// The most tokens.
    pub tokens: usize,
    /// The indices that describe one token.
    pub token_len: usize,
    /// Every index in a token is below this.
    pub token_vocabulary: usize,
}

impl IndexLayout {
    /// Up to `slots` features out of `vocabulary`, and no tokens.
    pub const fn new(slots: usize, vocabulary: usize) -> Self {
        Self { slots, vocabulary, tokens: 0, token_len: 0, token_vocabulary: 0 }
    }

    /// Adds up to `tokens` tokens, each of `token_len` indices out of `token_vocabulary`.
    #[must_use]
    pub const fn with_tokens(
        self,
        tokens: usize,
        token_len: usize,
        token_vocabulary: usize,
    ) -> Self {
        Self { tokens, token_len, token_vocabulary, ..self }
    }

    /// How many bytes the compact form has.
    pub const fn compact_len(&self) -> usize {
        2 * (self.slots + self.tokens * self.token_len)
    }
}
