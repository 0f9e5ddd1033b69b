//! A look one move ahead that needs no copy of the position.

use crate::{Bitboard, Cell};

/// The board just after one snake's move; see [`crate::Position::preview`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Preview {
    /// The blocked cells, with the moved snake in its new place.
    pub blocked: Bitboard,
    /// The moved snake's head.
    pub head: Cell,
    /// The moved snake's tail.
    pub tail: Cell,
    /// Whether the move eats food.
    pub eats: bool,
}

impl Preview {
    /// Whether a path of free cells leads from the new head to the new tail.
    #[inline]
    pub fn reaches_tail(&self) -> bool {
        self.blocked.connects(self.head, self.tail)
    }
}
