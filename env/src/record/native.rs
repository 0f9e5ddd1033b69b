//! Our own `.snake` format: lines of `key JSON`, and lines of dealt cells and runs of moves.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::transcript::{self, Line, Transcript};
use super::{Event, Notes, Record};
use crate::input::suggest;
use crate::{AnyRules, Cell, Direction, Error, with_game};

const MAGIC: &str = "snake-record";
/// Version 2 adds `start`, and 3 `numbers` and `annulled`. A record gets the first that holds it.
const VERSIONS: [&str; 3] = ["1", "2", "3"];
const KEYS: [&str; 8] =
    ["rules", "players", "numbers", "seed", "start", "forfeit", "annulled", "output"];
const LINE_WIDTH: usize = 100;

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Notes { players, numbers, seed, start, forfeit, annulled, output } = &self.notes;
        let numbers = Some(numbers).filter(|numbers| **numbers != [None; 2]);
        let is_third = numbers.is_some() || annulled.is_some();
        writeln!(f, "{MAGIC} {}", VERSIONS[if is_third { 2 } else { start.is_some().into() }])?;
        write_note(f, "rules", Some(self.rules))?;
        write_note(f, "players", unless_empty(players))?;
        write_note(f, "numbers", numbers)?;
        write_note(f, "seed", *seed)?;
        write_note(f, "start", start.as_ref())?;
        write_events(f, &self.events)?;
        write_note(f, "forfeit", forfeit.as_ref())?;
        write_note(f, "annulled", annulled.as_ref())?;
        write_note(f, "output", unless_empty(output))
    }
}

fn unless_empty(texts: &[String; 2]) -> Option<&[String; 2]> {
    texts.iter().any(|text| !text.is_empty()).then_some(texts)
}

fn write_note(f: &mut fmt::Formatter<'_>, key: &str, value: Option<impl Serialize>) -> fmt::Result {
    value.map_or(Ok(()), |value| {
        writeln!(f, "{key} {}", serde_json::to_string(&value).map_err(|_| fmt::Error)?)
    })
}

fn write_events(f: &mut fmt::Formatter<'_>, events: &[Event]) -> fmt::Result {
    let mut line = String::new();
    let mut follows_move = false;
    for event in events {
        if line.len() + " 62,62".len() > LINE_WIDTH {
            writeln!(f, "{}", std::mem::take(&mut line))?;
        }
        let is_move = matches!(event, Event::Move(_));
        if !(line.is_empty() || is_move && follows_move) {
            line.push(' ');
        }
        match event {
            Event::Deal(cell) => line += &format!("{},{}", cell.row(), cell.column()),
            Event::Move(direction) => line.push(char::from(b'0' + direction.index() as u8)),
        }
        follows_move = is_move;
    }
    if line.is_empty() { Ok(()) } else { writeln!(f, "{line}") }
}

pub(super) fn is_header(line: &str) -> bool {
    split_key(line).0.eq_ignore_ascii_case(MAGIC)
}

pub(super) fn read<'a>(head: &Line, rest: impl Iterator<Item = Line<'a>>) -> Result<Record, Error> {
    if !VERSIONS.contains(&split_key(head.text).1) {
        return Err(head.is_not("version 1, 2 or 3; a newer release may read it"));
    }
    let (mut rules, mut notes, mut transcript) = (None, Notes::default(), Transcript::default());
    for line in rest {
        match split_key(line.text).0.to_lowercase().as_str() {
            "rules" => rules = Some(read_rules(&line)?),
            "players" => notes.players = read_value(&line)?,
            "numbers" => notes.numbers = read_value(&line)?,
            "seed" => notes.seed = read_value(&line)?,
            "start" => notes.start = read_value(&line)?,
            "forfeit" => notes.forfeit = read_value(&line)?,
            "annulled" => notes.annulled = read_value(&line)?,
            "output" => notes.output = read_value(&line)?,
            key if key.starts_with(char::is_alphabetic) => {
                return Err(line.is_not(&format!("a known line; {}", suggest(key, KEYS))));
            }
            _ if line.is_open => read_open_events(&line, &mut transcript)?,
            _ => read_events(&line, &mut transcript)?,
        }
    }
    let rules = rules.ok_or_else(|| Error::Invalid("the record has no `rules` line".into()))?;
    transcript.check(rules, notes)
}

fn split_key(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(key, rest)| (key, rest.trim()))
}

fn read_value<T: DeserializeOwned>(line: &Line<'_>) -> Result<T, Error> {
    let (key, value) = split_key(line.text);
    // Going through a `Value` keeps JSON's own line numbers out of most messages.
    serde_json::from_str(value)
        .and_then(serde_json::from_value)
        .map_err(|cause| Error::line(line.number, format!("`{key}` cannot be read: {cause}")))
}

fn read_rules(line: &Line<'_>) -> Result<AnyRules, Error> {
    let validated = |rules| with_game!(rules, |_template| Ok::<_, Error>(rules));
    validated(read_value(line)?).map_err(|cause| Error::line(line.number, cause))
}

fn read_events(line: &Line<'_>, transcript: &mut Transcript) -> Result<(), Error> {
    for word in line.text.split_whitespace() {
        let bad_word = || Line { text: word, ..*line }.is_not("moves (0 to 7) or a `row,column`");
        if word.contains(',') {
            transcript.push(line, Event::Deal(read_cell(word).ok_or_else(bad_word)?));
            continue;
        }
        for digit in word.chars() {
            let direction =
                digit.to_digit(10).and_then(|action| Direction::from_index(action as usize));
            transcript.push(line, Event::Move(direction.ok_or_else(bad_word)?));
        }
    }
    Ok(())
}

/// A last word that could be the start of a cell is read only if no deal is due there.
fn read_open_events(line: &Line<'_>, transcript: &mut Transcript) -> Result<(), Error> {
    let (whole, last) = line.text.rsplit_once(char::is_whitespace).unwrap_or(("", line.text));
    read_events(&Line { text: whole, ..*line }, transcript)?;
    transcript.mark_cut();
    read_events(&Line { text: last, ..*line }, transcript).or_else(|error| {
        let is_start_of_cell = last.trim_end_matches(',').parse::<u8>().is_ok();
        is_start_of_cell.then(|| transcript.push_fragment(line)).ok_or(error)
    })
}

fn read_cell(word: &str) -> Option<Cell> {
    let (row, column) = word.split_once(',')?;
    transcript::cell(row.parse().ok()?, column.parse().ok()?)
}
