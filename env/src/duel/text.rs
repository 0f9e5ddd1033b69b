//! A duel as an ASCII board with a line of notes.

use std::fmt;
use std::str::FromStr;

use super::rules::{MAX_FOOD, MAX_OBSTACLES, MAX_PROPS};
use super::{Duel, DuelRules};
use crate::ascii::{Drawing, MAX_COUNT, draw, note_outcome, note_rules};
use crate::{Error, Item, Position, Seat};

const NOTES: [&str; 11] = [
    "turn",
    "round",
    "level",
    "idle",
    "ate_last",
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
            self.mover,
            self.round,
            self.level,
            self.idle_rounds()
        )?;
        if self.rules.counts_turns() {
            write!(f, " ate_last={}", Seat::BOTH[(self.idle as usize + self.mover.index()) % 2])?;
        }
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
        writeln!(f)?;
        note_outcome(self.outcome, f)?;
        note_rules(&self.rules, f)
    }
}

impl FromStr for Duel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text, Drawing::read(text)?.rules()?)
    }
}

pub(super) fn parse(text: &str, mut rules: DuelRules) -> Result<Duel, Error> {
    let drawing = Drawing::read(text)?;
    drawing.check_notes(&NOTES)?;
    (rules.rows, rules.columns) = drawing.size();
    let mut duel = Duel::new(rules)?;
    duel.clear_board();
    // A snake that has reached the target has no room left to grow.
    duel.outcome = drawing.outcome()?;
    let lengths = rules.start_length..=rules.max_length() - usize::from(duel.outcome.is_none());
    drawing.lay_snakes(&mut duel.snakes, lengths, &mut duel.blocked)?;
    let limits = [
        (Item::Food, "food", MAX_FOOD),
        (Item::Obstacle, "obstacle", MAX_OBSTACLES),
        (Item::Speed, "speed prop", MAX_PROPS),
        (Item::Star, "star", MAX_PROPS),
    ];
    for (item, name, limit) in limits {
        drawing.items(item, name, limit)?.into_iter().for_each(|cell| duel.place(item, cell));
    }
    read_notes(&drawing, &mut duel)?;
    Ok(duel)
}

fn read_notes(drawing: &Drawing, duel: &mut Duel) -> Result<(), Error> {
    let seat = |name: &str| Seat::BOTH.into_iter().find(|seat| seat.to_string() == name);
    let flag = |key| drawing.note_with(key, "true or false", |value| value.parse().ok());
    let stars = |name: &str| match name {
        "none" => Some([false; 2]),
        "both" => Some([true; 2]),
        _ => seat(name).map(|holder| Seat::BOTH.map(|seat| seat == holder)),
    };

    duel.mover = drawing.note_with("turn", "white or pink", seat)?.unwrap_or(Seat::White);
    duel.round = drawing.count("round", 0..=MAX_COUNT)?.unwrap_or(1);
    duel.level = drawing.count("level", 0..=MAX_COUNT)?.unwrap_or(1);
    duel.idle = drawing.count("idle", 0..=duel.rules.idle_rounds())?.unwrap_or(1);
    // A game begins as if pink had just eaten.
    let ate_last = drawing.note_with("ate_last", "white or pink", seat)?.unwrap_or(Seat::Pink);
    if duel.rules.counts_turns() {
        let turns = 2 * duel.idle + duel.mover.index() as u32;
        duel.idle = turns.saturating_sub(ate_last.index() as u32);
    }
    duel.has_star =
        drawing.note_with("stars", "white, pink, both or none", stars)?.unwrap_or_default();
    duel.speed_holder = drawing.seat_or_none("speed")?.flatten();
    let is_held = duel.speed_holder.is_some();
    let most = if is_held { duel.rules.speed_rounds } else { MAX_COUNT };
    duel.speed_counter =
        drawing.count("speed_counter", 0..=most)?.unwrap_or(most.min(is_held.into()));
    duel.doubled = drawing.seat_or_none("doubled")?.unwrap_or(duel.speed_holder);
    duel.is_second_move = flag("second_move")?.unwrap_or(false);

    let shows_the_deal =
        [Item::Obstacle, Item::Speed, Item::Star].iter().any(|&item| !duel.items(item).is_empty());
    let is_dealt = match shows_the_deal {
        true => drawing.note_with(
            "obstacles_dealt",
            "true, since the board shows obstacles or props",
            |value| (value == "true").then_some(true),
        )?,
        false => flag("obstacles_dealt")?,
    };
    duel.obstacles_dealt = is_dealt.unwrap_or(shows_the_deal || duel.level > 1);
    Ok(())
}
