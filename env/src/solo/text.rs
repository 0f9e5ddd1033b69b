//! A solo game as an ASCII board with a line of notes.

use std::fmt;
use std::str::FromStr;

use super::{Solo, SoloRules};
use crate::ascii::{Drawing, draw};
use crate::input::check_range;
use crate::{Error, Item, Position};

impl fmt::Display for Solo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        draw(&self.scene(), f)?;
        writeln!(f, "round={} idle={}", self.round, self.idle)
    }
}

impl FromStr for Solo {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text, SoloRules::default())
    }
}

pub(super) fn parse(text: &str, mut rules: SoloRules) -> Result<Solo, Error> {
    let drawing = Drawing::read(text, &["round", "idle"])?;
    (rules.rows, rules.columns) = drawing.size();
    let mut solo = Solo::new(rules)?;
    solo.blocked.keep_only_walls(rules.rows, rules.columns);
    drawing.lay_snakes(std::slice::from_mut(&mut solo.snake), rules.cells(), &mut solo.blocked)?;
    check_range("the snake's length", solo.snake.len(), rules.start_length..=rules.cells() - 1)?;
    if solo
        .snake
        .cells()
        .zip(solo.snake.cells().skip(1))
        .any(|(front, back)| front.manhattan(back) > 1)
    {
        return Err(Error::Invalid("a solo snake has no diagonal links".into()));
    }
    if [Item::Obstacle, Item::Speed, Item::Star].iter().any(|&item| !drawing.items(item).is_empty())
    {
        return Err(Error::Invalid("solo has no obstacles or props".into()));
    }
    let food = drawing.items(Item::Food);
    check_range("food", food.len(), 1..=1)?;
    solo.food = Some(food[0]);
    solo.round = drawing.count("round")?.unwrap_or(1);
    solo.idle = drawing.count("idle")?.unwrap_or(0);
    Ok(solo)
}
