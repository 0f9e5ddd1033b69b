//! An encoder, with what it says of itself asked just once.

use std::sync::Arc;

use snake_env::{Direction, Encoder, Form, Moves, Observation, Observe, Observer, Seat, Symmetry};

use crate::network::Decoder;

pub(crate) struct Sight<P> {
    pub(crate) encoder: Arc<dyn Encoder<P>>,
    pub(crate) form: Form,
    pub(crate) compact_len: usize,
    /// Set for `grid`, whose compact form is rounded. Its models play on the exact floats.
    pub(crate) grid: Option<Observer>,
}

impl<P: Observe> Sight<P> {
    pub(crate) fn new(encoder: Arc<dyn Encoder<P>>) -> Self {
        Self { form: encoder.form(), compact_len: encoder.compact_len(), encoder, grid: None }
    }

    pub(crate) fn built_in(observer: Observer) -> Self {
        let grid = matches!(observer.observation(), Observation::Grid).then(|| observer.clone());
        Self { grid, ..Self::new(Arc::new(observer)) }
    }

    /// Writes what `seat` sees, and returns how that is turned and the mask that goes with it.
    #[inline]
    pub(crate) fn observe(
        &self,
        position: &P,
        seat: Seat,
        compact: &mut [u8],
    ) -> (Symmetry, Moves) {
        let symmetry = self.encoder.encode(position, seat, compact);
        (symmetry, symmetry.apply_moves(position.mask(seat)))
    }
}

impl<P> Decoder for Sight<P> {
    fn form(&self) -> &Form {
        &self.form
    }

    fn expand(&self, compact: &[u8], out: &mut [f32]) {
        self.encoder.expand(compact, out);
    }

    fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]) {
        self.encoder.expand_row(compact, action, out);
    }

    fn has_levels(&self) -> bool {
        self.grid.is_some()
    }
}
