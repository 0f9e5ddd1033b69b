//! The ASCII boards of both games. The format is described in `docs/formats.md`.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::input::suggest;
use crate::{
    AnyRules, Bitboard, Cell, Direction, Ending, Error, Item, MAX_SIDE, Outcome, Position, Scene,
    Seat, Snake,
};

/// The most that a note without a limit in the rules may count.
pub(crate) const MAX_COUNT: u32 = 1_000_000_000;

/// What the notes of a board's rules start with.
const RULES: &str = "rules.";
const EMPTY: char = '.';
const HEADS: [char; 2] = ['W', 'P'];
/// Body cells point towards the head, by action number. Diagonals are digits, as on a number pad.
const ARROWS: [char; 8] = ['v', '>', '<', '^', '3', '9', '7', '1'];
const ITEMS: [(Item, char); 4] =
    [(Item::Food, '*'), (Item::Obstacle, '#'), (Item::Speed, 'S'), (Item::Star, 'X')];

/// Draws the board of `scene`, a line a row.
pub(crate) fn draw(scene: &Scene, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut rows = vec![vec![EMPTY; scene.columns]; scene.rows];
    let mut put = |cell: Cell, symbol| rows[cell.row() - 1][cell.column() - 1] = symbol;
    for (item, symbol) in ITEMS {
        for &(_, cell) in scene.items.iter().filter(|placed| placed.0 == item) {
            put(cell, symbol);
        }
    }
    for (snake, head) in scene.snakes.iter().zip(HEADS) {
        put(snake.cells[0], head);
        for link in snake.cells.windows(2) {
            put(link[1], link[1].direction_to(link[0]).map_or('?', |way| ARROWS[way.index()]));
        }
    }
    rows.iter().try_for_each(|row| writeln!(f, "{}", String::from_iter(row)))
}

/// Writes a line with those of `rules` that are not the default, if there are any.
pub(crate) fn note_rules<R: Default + Serialize>(
    rules: &R,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let usual = numbers(&R::default());
    let own = numbers(rules).into_iter().filter(|(key, value)| usual.get(key) != Some(value));
    let note = |(key, value): (String, Value)| format!("{RULES}{key}={value}").replace('"', "");
    let notes: Vec<_> = own.map(note).collect();
    if notes.is_empty() { Ok(()) } else { writeln!(f, "{}", notes.join(" ")) }
}

/// Writes a line with the `outcome` of a game that is over.
pub(crate) fn note_outcome(outcome: Option<Outcome>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Some(Outcome { winner, ending }) = outcome else { return Ok(()) };
    writeln!(f, "ended={ending} winner={}", winner.map_or("none".into(), |seat| seat.to_string()))
}

/// Reads a text board as the start of a game by `rules`. It refuses one that is over, or that notes
/// other rules. The drawing gives the size.
pub fn parse_start<P: Position>(board: &str, rules: &P::Rules) -> Result<P, Error> {
    let (position, drawing) = (P::parse(board, *rules)?, Drawing::read(board)?);
    let (noted, own) = (numbers(&drawing.rules::<P::Rules>()?), numbers(rules));
    for (line, note, value) in &drawing.notes {
        if let Some(key) = note.strip_prefix(RULES).filter(|&key| noted.get(key) != own.get(key)) {
            let own = own.get(key).unwrap_or(&Value::Null);
            let problem = format!(
                "`{note}` is {value}, but these games have {own}; remove the note, or play by its rules"
            );
            return Err(Error::line(*line, problem));
        }
    }
    match position.outcome() {
        None => Ok(position),
        Some(_) => {
            Err(Error::Invalid("the board is the end of a game, so nothing can follow it".into()))
        }
    }
}

/// `rules` by their keys, apart from the size, which the drawing shows.
fn numbers(rules: &impl Serialize) -> BTreeMap<String, Value> {
    let mut all: BTreeMap<String, Value> = serde_json::from_value(json!(rules)).unwrap_or_default();
    all.retain(|key, _| key != "rows" && key != "columns");
    all
}

impl AnyRules {
    /// The rules of a text board that notes any. It is a duel if it has a pink head.
    pub fn noted_on(board: &str) -> Result<Option<Self>, Error> {
        let drawing = Drawing::read(board)?;
        let is_duel = drawing.find(|symbol| symbol == HEADS[1]).next().is_some();
        let rules =
            if is_duel { Self::Duel(drawing.rules()?) } else { Self::Solo(drawing.rules()?) };
        Ok(drawing.notes.iter().any(|(_, key, _)| key.starts_with(RULES)).then_some(rules))
    }
}

/// A drawing split into its parts, not yet checked against any rules.
pub(crate) struct Drawing {
    /// Each row with its line number.
    rows: Vec<(usize, Vec<char>)>,
    /// The line, key and value of each `key=value` note.
    notes: Vec<(usize, String, String)>,
}

impl Drawing {
    pub(crate) fn read(text: &str) -> Result<Self, Error> {
        let mut drawing = Self { rows: Vec::new(), notes: Vec::new() };
        for (line, content) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            if content.contains('=') {
                for note in content.to_lowercase().split_whitespace() {
                    let unfit =
                        || Error::line(line, format!("`{note}` is not key=value, without spaces"));
                    let (key, value) = note.split_once('=').ok_or_else(unfit)?;
                    drawing.notes.push((line, key.into(), value.into()));
                }
            } else if !content.trim().is_empty() {
                drawing.read_row(line, content).map_err(|problem| Error::line(line, problem))?;
            }
        }
        if drawing.rows.is_empty() {
            return Err(Error::Invalid("the drawing has no rows".into()));
        }
        Ok(drawing)
    }

    /// Refuses a note that is neither a rule nor one of `known`.
    pub(crate) fn check_notes(&self, known: &[&str]) -> Result<(), Error> {
        let is_known = |key: &str| {
            key.starts_with(RULES) || known.contains(&key) || ["ended", "winner"].contains(&key)
        };
        match self.notes.iter().find(|(_, key, _)| !is_known(key)) {
            Some((line, key, _)) => {
                Err(Error::line(*line, format!("unknown note `{key}`; {}", suggest(key, known))))
            }
            None => Ok(()),
        }
    }

    /// The default rules, with its size and with the changes that it notes.
    pub(crate) fn rules<R: DeserializeOwned>(&self) -> Result<R, Error> {
        let (rows, columns) = self.size();
        let mut rules = json!({ "rows": rows, "columns": columns });
        for (line, note, value) in &self.notes {
            if let Some(key) = note.strip_prefix(RULES) {
                rules[key] = value.parse().unwrap_or_else(|_| json!(value));
                R::deserialize(&rules).map_err(|cause| {
                    Error::line(*line, format!("`{note}` cannot be read: {cause}"))
                })?;
            }
        }
        R::deserialize(&rules).map_err(|cause| Error::Invalid(cause.to_string()))
    }

    fn read_row(&mut self, line: usize, content: &str) -> Result<(), String> {
        let usual_case = |symbol: char| match symbol.to_ascii_uppercase() {
            'V' => 'v',
            upper => upper,
        };
        let row: Vec<char> =
            content.chars().filter(|symbol| !symbol.is_whitespace()).map(usual_case).collect();
        let known: String = [EMPTY]
            .into_iter()
            .chain(HEADS)
            .chain(ARROWS)
            .chain(ITEMS.map(|item| item.1))
            .collect();
        if let Some(stranger) = row.iter().find(|&&symbol| !known.contains(symbol)) {
            return Err(format!("unknown symbol {stranger:?}; use one of {known}"));
        }
        if row.len() > MAX_SIDE || self.rows.len() == MAX_SIDE {
            return Err(format!("a board is at most {MAX_SIDE} by {MAX_SIDE}"));
        }
        if let Some((_, first)) = self.rows.first().filter(|(_, first)| first.len() != row.len()) {
            return Err(format!("has {} cells, but the first row has {}", row.len(), first.len()));
        }
        self.rows.push((line, row));
        Ok(())
    }

    pub(crate) fn size(&self) -> (usize, usize) {
        (self.rows.len(), self.rows[0].1.len())
    }

    /// The value of note `key`, if it is given. `expected` describes a good one.
    pub(crate) fn note_with<T>(
        &self,
        key: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let read = |(line, _, value): &(usize, String, String)| {
            parse(value).ok_or_else(|| {
                Error::line(*line, format!("`{key}` is `{value}`, but must be {expected}"))
            })
        };
        self.notes.iter().rfind(|note| note.1 == key).map(read).transpose()
    }

    /// How its game ended, if it notes that.
    pub(crate) fn outcome(&self) -> Result<Option<Outcome>, Error> {
        let endings = "target, death, timeout, forfeit, starved or decided";
        let ending = self
            .note_with("ended", endings, |it| serde_json::from_value::<Ending>(json!(it)).ok())?;
        let winner = self.seat_or_none("winner")?;
        match (ending, winner) {
            (None, None) => Ok(None),
            (Some(ending), Some(winner)) => Ok(Some(Outcome { winner, ending })),
            _ => Err(Error::Invalid("the notes `ended` and `winner` go together".into())),
        }
    }

    /// The value of a note that names a seat, or none.
    pub(crate) fn seat_or_none(&self, key: &str) -> Result<Option<Option<Seat>>, Error> {
        let seat = |name: &str| Seat::BOTH.into_iter().find(|seat| seat.to_string() == name);
        let parse = |name: &str| if name == "none" { Some(None) } else { seat(name).map(Some) };
        self.note_with(key, "white, pink or none", parse)
    }

    /// The value of a note that counts something, which must lie in `range`.
    pub(crate) fn count(
        &self,
        key: &str,
        range: RangeInclusive<u32>,
    ) -> Result<Option<u32>, Error> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.note_with(key, &expected, |value| value.parse().ok().filter(|n| range.contains(n)))
    }

    /// The cells of `item`, of which the game has `most` at most.
    pub(crate) fn items(&self, item: Item, name: &str, most: usize) -> Result<Vec<Cell>, Error> {
        let cells: Vec<Cell> = self.find(|symbol| ITEMS.contains(&(item, symbol))).collect();
        match cells.get(most) {
            Some(&extra) => {
                Err(self.error_at(extra, format!("is one {name} too many; the limit is {most}")))
            }
            None => Ok(cells),
        }
    }

    /// Lays `snakes` as drawn, each with one of `lengths`, and adds them to `blocked`.
    pub(crate) fn lay_snakes(
        &self,
        snakes: &mut [Snake],
        lengths: RangeInclusive<usize>,
        blocked: &mut Bitboard,
    ) -> Result<(), Error> {
        let wrong_length = |head, len| {
            let (least, most) = (lengths.start(), lengths.end());
            let allowed = format!("the rules allow a length from {least} to {most}");
            self.error_at(head, format!("is the head of a snake of length {len}, but {allowed}"))
        };
        for (snake, seat) in snakes.iter_mut().zip(Seat::BOTH) {
            let body = self.trace(self.head(seat)?)?;
            if body.len() > *lengths.end() {
                return Err(wrong_length(body[0], body.len()));
            }
            snake.lay(&body);
            snake.cells().for_each(|cell| blocked.insert(cell));
        }
        let is_snake = |symbol| ARROWS.contains(&symbol) || HEADS.contains(&symbol);
        // A body that is cut in two also makes its snake short, so the cut is named first.
        if let Some(stray) = self.find(is_snake).find(|&cell| !blocked.contains(cell)) {
            let problem = "belongs to no snake; body cells point towards the head";
            return Err(self.error_at(stray, problem));
        }
        let short = snakes.iter().find(|snake| snake.len() < *lengths.start());
        short.map_or(Ok(()), |snake| Err(wrong_length(snake.head(), snake.len())))
    }

    fn head(&self, seat: Seat) -> Result<Cell, Error> {
        let symbol = HEADS[seat.index()];
        let rule = format!("the board needs exactly one {seat} head, `{symbol}`");
        match self.find(|drawn| drawn == symbol).collect::<Vec<_>>()[..] {
            [] => Err(Error::Invalid(rule)),
            [head] => Ok(head),
            [_, second, ..] => Err(self.error_at(second, format!("is a second head; {rule}"))),
        }
    }

    /// The cells of the snake with this head, head first.
    fn trace(&self, head: Cell) -> Result<Vec<Cell>, Error> {
        let mut body = vec![head];
        loop {
            let last = body[body.len() - 1];
            let points_here =
                |way: &Direction| self.at(last.step(way.opposite())) == Some(ARROWS[way.index()]);
            match Direction::ALL.into_iter().filter(points_here).collect::<Vec<_>>()[..] {
                [] => return Ok(body),
                [link] => body.push(last.step(link.opposite())),
                _ => return Err(self.error_at(last, "has more than one body cell pointing at it")),
            }
        }
    }

    fn at(&self, cell: Cell) -> Option<char> {
        let (_, row) = self.rows.get(cell.row().checked_sub(1)?)?;
        row.get(cell.column().checked_sub(1)?).copied()
    }

    fn find(&self, wanted: impl Fn(char) -> bool) -> impl Iterator<Item = Cell> {
        let (rows, columns) = self.size();
        let cells =
            (1..=rows).flat_map(move |row| (1..=columns).map(move |column| Cell::new(row, column)));
        cells.filter(move |&cell| self.at(cell).is_some_and(&wanted))
    }

    /// `problem` is the rest of a sentence that starts with the cell.
    pub(crate) fn error_at(&self, cell: Cell, problem: impl fmt::Display) -> Error {
        Error::line(self.rows[cell.row() - 1].0, format!("cell {cell} {problem}"))
    }
}
