//! Playing a record's events through the rules.

use super::{Event, Notes};
use crate::{Cell, Dealer, Direction, Error, Item, Position, Vacancies};

/// A place in a [`crate::Record`], with the real position there. It only goes forwards; to come
/// back to a place, keep a clone.
#[derive(Debug, Clone)]
pub struct Replay<'a, P> {
    position: P,
    script: Script<'a>,
    ends_in_forfeit: bool,
}

impl<'a, P: Position> Replay<'a, P> {
    /// Begins at the text board of `notes`, or else with a new game by the rules of `position`.
    pub(super) fn start(
        mut position: P,
        notes: &Notes,
        events: &'a [Event],
    ) -> Result<Self, Error> {
        let mut script = Script { rest: events, unmet: None };
        match &notes.start {
            Some(board) => position = read_start(board, position.rules())?,
            None => position.restart(&mut script),
        }
        let mut replay = Self { position, script, ends_in_forfeit: notes.forfeit.is_some() };
        replay.forfeit_if_due();
        Ok(replay)
    }

    /// The position here. The last one shows the outcome, a forfeit too.
    pub fn position(&self) -> &P {
        &self.position
    }

    /// The move that was made from here, or `None` at the end of the record.
    pub fn next_move(&self) -> Option<Direction> {
        let can_move = self.position.outcome().is_none() && self.script.unmet.is_none();
        match self.script.rest.first() {
            Some(&Event::Move(direction)) if can_move => Some(direction),
            _ => None,
        }
    }

    /// Makes the next move with the deals that follow it, and returns that move.
    pub fn advance(&mut self) -> Option<Direction> {
        let direction = self.next_move()?;
        self.script.rest = &self.script.rest[1..];
        self.position.play(direction, &mut self.script);
        self.forfeit_if_due();
        Some(direction)
    }

    /// The place `moves` further on, or the end of the record if that comes first.
    #[must_use]
    pub fn after(mut self, moves: usize) -> Self {
        std::iter::from_fn(|| self.advance()).take(moves).for_each(drop);
        self
    }

    /// What `look` sees here and after each move, as it is asked for.
    pub fn at_each<T>(mut self, mut look: impl FnMut(&Self) -> T) -> impl Iterator<Item = T> {
        let first = std::iter::once(look(&self));
        first.chain(std::iter::from_fn(move || self.advance().map(|_| look(&self))))
    }

    /// Once it cannot advance: how many events are left over, and why the first does not fit.
    pub(super) fn misfit(&self) -> Option<(usize, String)> {
        let (round, mover) = (self.position.round(), self.position.mover());
        let problem = match (self.script.rest.first()?, self.script.unmet) {
            _ if self.position.outcome().is_some() => {
                format!("the game ended in round {round}, but the record goes on")
            }
            (Event::Move(_), Some(item)) => {
                format!("is a move, but the rules deal {} here", describe(item))
            }
            (Event::Deal(cell), Some(item)) => {
                format!(
                    "{} cannot be dealt on {cell}: it is taken or out of bounds",
                    describe(item)
                )
            }
            (_, None) => format!("is a dealt cell, but {mover} moves here, in round {round}"),
        };
        Some((self.script.rest.len(), problem))
    }

    /// Whether the events ran out in the middle of a deal.
    pub(crate) fn awaits_deal(&self) -> bool {
        self.script.unmet.is_some()
    }

    fn forfeit_if_due(&mut self) {
        if self.ends_in_forfeit && self.script.rest.is_empty() {
            self.position.forfeit();
        }
    }
}

fn read_start<P: Position>(board: &str, rules: &P::Rules) -> Result<P, Error> {
    let position: P = crate::parse_start(board, rules)
        .map_err(|cause| Error::Invalid(format!("in the board of `start`, {cause}")))?;
    match position.rules() == rules {
        true => Ok(position),
        false => Err(Error::setting("start", "is a board of another size than `rules` gives")),
    }
}

fn describe(item: Item) -> &'static str {
    match item {
        Item::Food => "a food",
        Item::Obstacle => "an obstacle",
        Item::Speed => "a speed prop",
        Item::Star => "a star",
        Item::Hazard => "a hazard",
    }
}

/// Deals what the record says.
#[derive(Debug, Clone)]
struct Script<'a> {
    rest: &'a [Event],
    /// The first item for which the record had no fitting cell. Nothing is dealt after it.
    unmet: Option<Item>,
}

impl Dealer for Script<'_> {
    fn deal(&mut self, item: Item, vacancies: &Vacancies<'_>) -> Option<Cell> {
        match self.rest {
            [Event::Deal(cell), rest @ ..] if self.unmet.is_none() && vacancies.contains(*cell) => {
                self.rest = rest;
                Some(*cell)
            }
            _ => {
                self.unmet.get_or_insert(item);
                None
            }
        }
    }
}
