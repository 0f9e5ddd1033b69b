//! A look one move ahead that needs no copy of the position.

use crate::{Bitboard, Cell, Direction, Snake};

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
    #[inline(always)]
    pub(crate) fn new(
        blocked: &Bitboard,
        snake: &Snake,
        direction: Direction,
        food: &[Cell],
    ) -> Self {
        let head = snake.head().step(direction);
        let eats = food.contains(&head);
        let mut preview = Self { blocked: blocked.clone(), head, tail: snake.tail(), eats };
        if !eats {
            preview.blocked.remove(snake.tail());
            preview.tail = snake.len().checked_sub(2).map_or(head, |index| snake.cell(index));
        }
        preview.blocked.insert(head);
        preview
    }

    /// Whether a path of free cells leads from the new head to the new tail.
    #[inline]
    pub fn reaches_tail(&self) -> bool {
        self.blocked.connects(self.head, self.tail)
    }
}
