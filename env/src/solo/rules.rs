//! Solo's numbers.

use serde::{Deserialize, Serialize};

use crate::input::check_range;
use crate::{Error, MAX_SIDE};

/// Solo's numbers. The defaults are the original program's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SoloRules {
    /// The board's height.
    pub rows: usize,
    /// The board's width.
    pub columns: usize,
    /// The snake's length at the start.
    pub start_length: usize,
    /// Whether the head may enter the cell that the tail is leaving. Reversing stays fatal.
    pub follow_tail: bool,
    /// Moves without food that truncate the game; `None` is twice the board's cells.
    pub starvation_limit: Option<u32>,
}

impl Default for SoloRules {
    fn default() -> Self {
        Self { rows: 10, columns: 10, start_length: 5, follow_tail: false, starvation_limit: None }
    }
}

impl SoloRules {
    /// How many cells the board has.
    #[inline]
    pub fn cells(&self) -> usize {
        self.rows * self.columns
    }

    /// The starvation limit in force.
    #[inline]
    pub fn moves_to_starve(&self) -> u32 {
        self.starvation_limit.unwrap_or(2 * self.cells() as u32)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        check_range("rows", self.rows, 2..=MAX_SIDE)?;
        check_range("columns", self.columns, 2..=MAX_SIDE)?;
        check_range("start_length", self.start_length, 1..=self.columns)?;
        check_range("starvation_limit", self.moves_to_starve(), 1..=500_000)
    }
}
