//! Game records, which replay without the agents or the random generator.
//!
//! Both file formats are described in `docs/formats.md`.

mod course;
mod native;
mod replay;
mod transcript;

use std::path::Path;
use std::str::FromStr;

use serde::{Serialize, Serializer};

pub use replay::Replay;

use crate::input::read_text;
use crate::{
    AnyRules, Cell, Dealer, Direction, Ending, Error, Item, Position, Rng, Scene, Seat, Vacancies,
    with_game,
};

/// One game of either kind: every dealt cell and every move, checked against the rules.
///
/// `Display` writes the `.snake` format, and `FromStr` reads that or the course's `.rec`.
///
/// ```
/// use snake_env::{Direction, Duel, Record, Seat};
///
/// let record = Record::of_game(&Duel::default(), 7, &[Direction::Up, Direction::Up], None);
/// let read: Record = record.to_string().parse()?;
/// assert_eq!(read.result().winner, Some(Seat::White));
/// assert_eq!(read.scenes().count(), 3);
/// # Ok::<(), snake_env::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    rules: AnyRules,
    notes: Notes,
    events: Vec<Event>,
    result: RecordResult,
}

/// What a record says beside its deals and moves. Arrays are indexed by seat.
#[derive(Debug, Clone, Default, PartialEq)]
struct Notes {
    players: [String; 2],
    /// The students' numbers.
    numbers: [Option<u64>; 2],
    seed: Option<u64>,
    /// The text board that the game began from, unless it began as usual.
    start: Option<String>,
    forfeit: Option<String>,
    /// Why the winner by the rules has lost too.
    annulled: Option<String>,
    output: [String; 2],
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Event {
    Deal(Cell),
    Move(Direction),
}

/// How a recorded game stands at its last position. Its fields are the keys of `replay --json`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecordResult {
    /// `None` for a draw, an unfinished or annulled game, and a solo game that did not fill the board.
    pub winner: Option<Seat>,
    /// `None`, serialised as `"unfinished"`, if the record stops before the end.
    #[serde(serialize_with = "ending_or_unfinished")]
    pub ending: Option<Ending>,
    /// The food that each seat ate.
    pub food: [u32; 2],
    /// The last round in play.
    pub rounds: u32,
}

impl RecordResult {
    fn of(position: &impl Position) -> Self {
        Self {
            winner: position.outcome().and_then(|outcome| outcome.winner),
            ending: position.outcome().map(|outcome| outcome.ending),
            food: Seat::BOTH.map(|seat| position.score(seat)),
            rounds: position.round(),
        }
    }
}

fn ending_or_unfinished<S: Serializer>(ending: &Option<Ending>, to: S) -> Result<S::Ok, S::Error> {
    match ending {
        Some(ending) => ending.serialize(to),
        None => to.serialize_str("unfinished"),
    }
}

impl Record {
    /// The extension of our own format.
    pub const EXTENSION: &str = "snake";
    /// The largest file that [`Record::read`] accepts, in bytes.
    pub const MAX_BYTES: u64 = 32 << 20;

    /// The game that `moves` make of `Game::start(template, seed)`. With a `forfeit`, the next
    /// mover then gives up for that reason. Whatever comes after the game's end is left out.
    pub fn of_game<P: Position>(
        template: &P,
        seed: u64,
        moves: &[Direction],
        forfeit: Option<&str>,
    ) -> Self {
        Self::played(template.clone(), None, seed, moves, forfeit)
    }

    /// Like [`Record::of_game`], for the game that goes on from `start` as
    /// `Game::resume(start, seed)` does.
    ///
    /// # Panics
    ///
    /// If the game is already over at `start`.
    pub fn of_game_from<P: Position>(
        start: &P,
        seed: u64,
        moves: &[Direction],
        forfeit: Option<&str>,
    ) -> Self {
        assert!(start.outcome().is_none(), "a game cannot go on after its end");
        Self::played(start.clone(), Some(start.to_string()), seed, moves, forfeit)
    }

    /// Without the text of its `start`, the game begins anew.
    fn played<P: Position>(
        mut position: P,
        start: Option<String>,
        seed: u64,
        moves: &[Direction],
        forfeit: Option<&str>,
    ) -> Self {
        let mut scribe = Scribe { deals: Rng::new(seed), events: Vec::new() };
        if start.is_none() {
            position.restart(&mut scribe);
        }
        for &direction in moves {
            if position.outcome().is_some() {
                break;
            }
            scribe.events.push(Event::Move(direction));
            position.play(direction, &mut scribe);
        }
        let forfeit = forfeit.filter(|_| position.outcome().is_none()).map(String::from);
        if forfeit.is_some() {
            position.forfeit();
        }
        Self {
            rules: (*position.rules()).into(),
            notes: Notes { seed: Some(seed), start, forfeit, ..Notes::default() },
            events: scribe.events,
            result: RecordResult::of(&position),
        }
    }

    /// Names the players, by seat. Solo's second name is empty.
    #[must_use]
    pub fn with_players(mut self, players: [impl Into<String>; 2]) -> Self {
        self.notes.players = players.map(Into::into);
        self
    }

    /// Gives the students' numbers, by seat, with which a `.rec` file starts.
    #[must_use]
    pub fn with_numbers(mut self, numbers: [Option<u64>; 2]) -> Self {
        self.notes.numbers = numbers;
        self
    }

    /// With a `reason`, the winner by the rules loses too, as a tournament's bot that cannot run does.
    #[must_use]
    pub fn with_annulment(mut self, reason: Option<&str>) -> Self {
        self.notes.annulled = reason.map(Into::into);
        self
    }

    /// Adds what each seat's bot printed.
    #[must_use]
    pub fn with_output(mut self, output: [impl Into<String>; 2]) -> Self {
        self.notes.output = output.map(Into::into);
        self
    }

    /// Reads a file of either format, whatever its name.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        read_text(path, Self::MAX_BYTES)?.parse().map_err(|cause| Error::file(path, cause))
    }

    /// Writes a file: the course's format if its name ends in `.rec`, and otherwise our own.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        std::fs::write(path, self.text_for(path)?)
            .map_err(|cause| Error::file(path, format!("cannot be written: {cause}")))
    }

    /// What [`Record::write`] would put in the file at `path`.
    pub fn text_for(&self, path: &Path) -> Result<String, Error> {
        if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("rec")) {
            self.to_course().map_err(|cause| Error::file(path, cause))
        } else {
            Ok(self.to_string())
        }
    }

    /// The text of the course's `.rec` file, which holds only whole duels by the default rules.
    /// It has no place for a forfeit, so such a game reads back as unfinished.
    pub fn to_course(&self) -> Result<String, Error> {
        course::write(self)
    }

    /// The game and its numbers.
    pub fn rules(&self) -> AnyRules {
        self.rules
    }

    /// The name of the player in `seat`; empty if it has none.
    pub fn player(&self, seat: Seat) -> &str {
        &self.notes.players[seat.index()]
    }

    /// What the bot in `seat` printed.
    pub fn output(&self, seat: Seat) -> &str {
        &self.notes.output[seat.index()]
    }

    /// The seed that dealt the game, if it is known. Replaying does not use it.
    pub fn seed(&self) -> Option<u64> {
        self.notes.seed
    }

    /// Why the last mover forfeited, if it did.
    pub fn forfeit(&self) -> Option<&str> {
        self.notes.forfeit.as_deref()
    }

    /// Why the winner by the rules has lost too, if it has.
    pub fn annulment(&self) -> Option<&str> {
        self.notes.annulled.as_deref()
    }

    /// How the game ended, or where it stands.
    pub fn result(&self) -> RecordResult {
        let winner = self.result.winner.filter(|_| self.notes.annulled.is_none());
        RecordResult { winner, ..self.result }
    }

    /// Every move of either seat, in order, as it was asked for.
    pub fn moves(&self) -> impl Iterator<Item = Direction> + Clone {
        self.events.iter().filter_map(|event| match event {
            Event::Move(direction) => Some(*direction),
            Event::Deal(_) => None,
        })
    }

    /// Steps through the real positions. `template` must have the record's rules:
    /// `with_game!(record.rules(), |template| record.replay(template))` makes one.
    pub fn replay<P: Position>(&self, template: P) -> Result<Replay<'_, P>, Error> {
        if (*template.rules()).into() != self.rules {
            return Err(Error::Invalid("the record is of another game or has other rules".into()));
        }
        Replay::start(template, &self.notes, &self.events)
    }

    /// The first position and the one after each move, made as they are asked for.
    pub fn scenes(&self) -> Box<dyn Iterator<Item = Scene> + '_> {
        let scenes = || -> Result<Box<dyn Iterator<Item = Scene>>, Error> {
            with_game!(self.rules, |template| {
                Ok(Box::new(self.replay(template)?.at_each(|at| at.position().scene())))
            })
        };
        scenes().expect("a record's rules and start were checked when it was made")
    }
}

impl FromStr for Record {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut lines = transcript::lines(text.trim_start_matches('\u{feff}'));
        match lines.next() {
            Some(first) if native::is_header(first.text) => native::read(&first, lines),
            Some(first) => course::read(&first, lines),
            None => Err(Error::Invalid("is empty, so it is no game record".into())),
        }
    }
}

/// Deals at random, and writes down where.
struct Scribe {
    deals: Rng,
    events: Vec<Event>,
}

impl Dealer for Scribe {
    fn deal(&mut self, item: Item, vacancies: &Vacancies<'_>) -> Option<Cell> {
        self.deals.deal(item, vacancies).inspect(|&cell| self.events.push(Event::Deal(cell)))
    }
}
