//! A solo game as an ASCII board with a line of notes.

use std::fmt;
use std::str::FromStr;

use super::{Solo, SoloRules};
use crate::ascii::{Drawing, MAX_COUNT, draw, note_outcome, note_rules};
use crate::{Error, Item, Position};

impl fmt::Display for Solo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        draw(&self.scene(), f)?;
        writeln!(f, "round={} idle={}", self.round, self.idle)?;
        note_outcome(self.outcome, f)?;
        note_rules(&self.rules, f)
    }
}

impl FromStr for Solo {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text, Drawing::read(text)?.rules()?)
    }
}

pub(super) fn parse(text: &str, mut rules: SoloRules) -> Result<Solo, Error> {
    let drawing = Drawing::read(text)?;
    drawing.check_notes(&["round", "idle"])?;
    (rules.rows, rules.columns) = drawing.size();
    let mut solo = Solo::new(rules)?;
    solo.blocked.keep_only_walls(rules.rows, rules.columns);
    solo.outcome = drawing.outcome()?;
    let lengths = rules.start_length..=rules.cells() - usize::from(solo.outcome.is_none());
    drawing.lay_snakes(std::slice::from_mut(&mut solo.snake), lengths, &mut solo.blocked)?;
    let cells: Vec<_> = solo.snake.cells().collect();
    if let Some(link) = cells.windows(2).find(|link| link[0].manhattan(link[1]) > 1) {
        return Err(
            drawing.error_at(link[1], "is diagonal, but a solo snake has no diagonal links")
        );
    }
    for item in [Item::Obstacle, Item::Speed, Item::Star] {
        if let Some(&cell) = drawing.items(item, "item", usize::MAX)?.first() {
            return Err(drawing.error_at(cell, "must be empty: solo has no obstacles or props"));
        }
    }
    solo.food = drawing.items(Item::Food, "food", 1)?.pop();
    if solo.food.is_none() && solo.outcome.is_none() {
        return Err(Error::Invalid("the board needs one food, `*`".into()));
    }
    solo.round = drawing.count("round", 0..=MAX_COUNT)?.unwrap_or(1);
    solo.idle = drawing
        .count("idle", 0..=rules.moves_to_starve() + u32::from(solo.outcome.is_some()))?
        .unwrap_or(0);
    Ok(solo)
}
