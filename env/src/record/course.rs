//! The course's `.rec` format: the players' numbers, then one event a line.

use std::path::Path;

use super::transcript::{self, Line, Transcript};
use super::{Event, Notes, Record};
use crate::{AnyRules, Direction, Error, GameKind};

pub(super) fn read<'a>(head: &Line, rest: impl Iterator<Item = Line<'a>>) -> Result<Record, Error> {
    let players = read_players(head)?;
    let mut transcript = Transcript::default();
    for line in rest {
        if line.is_open {
            transcript.mark_cut();
        }
        match read_event(line.text) {
            Some(event) => transcript.push(&line, event),
            None if line.is_open && is_start_of_cell(line.text) => transcript.push_fragment(&line),
            None => {
                return Err(
                    line.is_not("a move (0 to 7) or a cell (its row, then twice its column)")
                );
            }
        }
    }
    transcript.check(AnyRules::standard(GameKind::Duel), Notes { players, ..Notes::default() })
}

fn read_players(line: &Line<'_>) -> Result<[String; 2], Error> {
    let numbers = line.text.split_whitespace().map(|word| word.parse::<i128>().ok().map(|_| word));
    match numbers.take(3).collect::<Vec<_>>()[..] {
        [Some(white), Some(pink)] => Ok([white, pink].map(String::from)),
        [Some(white)] if line.is_open => Ok([white, ""].map(String::from)),
        _ => Err(line.is_not(
            "the start of a game record: `snake-record 1`, or the two players' numbers of a .rec file",
        )),
    }
}

fn read_event(text: &str) -> Option<Event> {
    let mut numbers = text.split_whitespace().map(|word| word.parse::<usize>().ok());
    match (numbers.next()??, numbers.next(), numbers.next()) {
        (action, None, _) => Direction::from_index(action).map(Event::Move),
        (row, Some(Some(y)), None) if y % 2 == 0 => transcript::cell(row, y / 2).map(Event::Deal),
        _ => None,
    }
}

fn is_start_of_cell(text: &str) -> bool {
    text.len() <= "28 7".len() && text.chars().all(|symbol| matches!(symbol, '0'..='9' | ' '))
}

pub(super) fn write(record: &Record) -> Result<String, Error> {
    if record.rules != AnyRules::standard(GameKind::Duel) || record.notes.start.is_some() {
        return Err(Error::Invalid(format!(
            "a .rec file holds only duels by the default rules, from their start; write a .{} file",
            Record::EXTENSION
        )));
    }
    let events = record.events.iter().map(|event| match event {
        Event::Deal(cell) => format!("{} {}\r\n", cell.row(), 2 * cell.column()),
        Event::Move(direction) => format!("{}\r\n", direction.index()),
    });
    let [white, pink] = player_numbers(&record.notes);
    Ok(std::iter::once(format!("{white} {pink}\r\n")).chain(events).collect())
}

/// A student's number, or else a name's own, as in `25` or `bots/machine25.h`. Otherwise white is 1
/// and pink is 2, unless the other player has that number.
fn player_numbers(notes: &Notes) -> [String; 2] {
    let in_name = |name: &str| {
        let stem = Path::new(name).file_stem()?.to_str()?;
        let number =
            stem.trim_start_matches(|symbol: char| symbol.is_alphabetic() || symbol == '_');
        number.parse::<i64>().ok().map(|_| number.to_owned())
    };
    let [white, pink] = [0, 1].map(|seat| {
        let given = notes.numbers[seat].map(|number| number.to_string());
        given.or_else(|| in_name(&notes.players[seat]))
    });
    let white = white.unwrap_or(if pink.as_deref() == Some("1") { "2" } else { "1" }.into());
    let pink = pink.unwrap_or(if white == "2" { "1" } else { "2" }.into());
    [white, pink]
}
