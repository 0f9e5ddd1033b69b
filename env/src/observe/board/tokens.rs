//! The parts of a token that all versions of the duel's board have.

use super::{Feature, NEAR};

pub(super) const MAX_TOKENS: usize = 16;

pub(super) const ITEM_ROW: Feature = Feature::PADDING.then(-20, 20);
pub(super) const ITEM_COLUMN: Feature = ITEM_ROW.then(-20, 20);
pub(super) const ITEM_PLACE: Feature = ITEM_COLUMN.then_square(NEAR, 1);
pub(super) const ITEM_DISTANCE: Feature = ITEM_PLACE.then(1, 40);
pub(super) const ITEM_OTHER_DISTANCE: Feature = ITEM_DISTANCE.then(1, 40);
pub(super) const ITEM_ADVANCE: Feature = ITEM_OTHER_DISTANCE.then(-16, 16);
pub(super) const ITEM_KIND: Feature = ITEM_ADVANCE.then(0, 8);
pub(super) const ITEM_NEXT_FOOD: Feature = ITEM_KIND.then(1, 20);
pub(super) const ITEM_NEIGHBOURS: Feature = ITEM_NEXT_FOOD.then(0, 5);
pub(super) const ITEM_STANDING: Feature = ITEM_NEIGHBOURS.then(0, 7 * 7 - 1);

pub(super) const TOKEN_LEN: usize = 10;
