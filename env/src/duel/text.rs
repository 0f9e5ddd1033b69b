//! A duel as an ASCII board with a line of notes.

use std::fmt;
use std::str::FromStr;

use super::rules::{MAX_FOOD, MAX_OBSTACLES, MAX_PROPS};
use super::{Duel, DuelRules};
use crate::ascii::{Drawing, draw};
use crate::input::check_range;
use crate::{Error, Item, Position, Seat};

const NOTES: [&str; 10] = [
    "turn",
    "round",
    "level",
    "idle",
    "stars",
    "speed",
    "speed_counter",
    "doubled",
    "second_move",
    "obstacles_dealt",
];

impl fmt::Display for Duel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |seat: Option<Seat>| seat.map_or("none".into(), |seat| seat.to_string());
        draw(&self.scene(), f)?;
        write!(
            f,
            "turn={} round={} level={} idle={}",
            self.mover, self.round, self.level, self.idle
        )?;
        if self.obstacles_dealt || self.level > 1 {
            write!(f, " obstacles_dealt={}", self.obstacles_dealt)?;
        }
        match self.has_star {
            [false, false] => {}
            [true, true] => write!(f, " stars=both")?,
            [white, _] => write!(f, " stars={}", if white { Seat::White } else { Seat::Pink })?,
        }
        if self.speed_holder.is_some() || self.speed_counter > 0 {
            write!(f, " speed={} speed_counter={}", name(self.speed_holder), self.speed_counter)?;
            write!(f, " doubled={} second_move={}", name(self.doubled), self.is_second_move)?;
        }
        writeln!(f)
    }
}

impl FromStr for Duel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text, DuelRules::default())
    }
}

pub(super) fn parse(text: &str, mut rules: DuelRules) -> Result<Duel, Error> {
    let drawing = Drawing::read(text, &NOTES)?;
    (rules.rows, rules.columns) = drawing.size();
    let mut duel = Duel::new(rules)?;
    duel.clear_board();
    drawing.lay_snakes(&mut duel.snakes, rules.max_length(), &mut duel.blocked)?;
    for seat in Seat::BOTH {
        // A snake that has reached the target has no room left to grow.
        let lengths = rules.start_length..=rules.max_length() - 1;
        check_range(&format!("the {seat} snake's length"), duel.snake(seat).len(), lengths)?;
    }
    let limits = [
        (Item::Food, "food", MAX_FOOD),
        (Item::Obstacle, "obstacles", MAX_OBSTACLES),
        (Item::Speed, "speed props", MAX_PROPS),
        (Item::Star, "stars", MAX_PROPS),
    ];
    for (item, name, limit) in limits {
        let cells = drawing.items(item);
        check_range(name, cells.len(), 0..=limit)?;
        cells.into_iter().for_each(|cell| duel.place(item, cell));
    }
    read_notes(&drawing, &mut duel)?;
    Ok(duel)
}

fn read_notes(drawing: &Drawing, duel: &mut Duel) -> Result<(), Error> {
    let seat = |name: &str| Seat::BOTH.into_iter().find(|seat| seat.to_string() == name);
    let seat_or_none = |key| {
        let parse = |name: &str| if name == "none" { Some(None) } else { seat(name).map(Some) };
        drawing.note_with(key, "white, pink or none", parse)
    };
    let flag = |key| drawing.note_with(key, "true or false", |value| value.parse().ok());
    let stars = |name: &str| match name {
        "none" => Some([false; 2]),
        "both" => Some([true; 2]),
        _ => seat(name).map(|holder| Seat::BOTH.map(|seat| seat == holder)),
    };

    duel.mover = drawing.note_with("turn", "white or pink", seat)?.unwrap_or(Seat::White);
    duel.round = drawing.count("round")?.unwrap_or(1);
    duel.level = drawing.count("level")?.unwrap_or(1);
    duel.idle = drawing.count("idle")?.unwrap_or(1);
    duel.has_star =
        drawing.note_with("stars", "white, pink, both or none", stars)?.unwrap_or_default();
    duel.speed_holder = seat_or_none("speed")?.flatten();
    duel.speed_counter =
        drawing.count("speed_counter")?.unwrap_or(duel.speed_holder.is_some().into());
    duel.doubled = seat_or_none("doubled")?.unwrap_or(duel.speed_holder);
    duel.is_second_move = flag("second_move")?.unwrap_or(false);
    if duel.speed_holder.is_some() {
        check_range("speed_counter", duel.speed_counter, 0..=duel.rules.speed_rounds)?;
    }

    let shows_the_deal =
        [Item::Obstacle, Item::Speed, Item::Star].iter().any(|&item| !duel.items(item).is_empty());
    duel.obstacles_dealt = flag("obstacles_dealt")?.unwrap_or(shows_the_deal || duel.level > 1);
    if shows_the_deal && !duel.obstacles_dealt {
        return Err(Error::setting(
            "obstacles_dealt",
            "is false, but the board shows obstacles or props",
        ));
    }
    Ok(())
}
