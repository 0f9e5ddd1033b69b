//! What the readers of both formats share: lines, and the check of events against the rules.

use super::{Event, Notes, Record, RecordResult, Replay};
use crate::{AnyRules, Cell, Ending, Error, MAX_SIDE, with_game};

/// A line that is not blank, trimmed.
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) text: &'a str,
    /// The file stops without ending this line, so part of it may be missing.
    pub(super) is_open: bool,
}

impl Line<'_> {
    /// An error that quotes the start of the line.
    pub(super) fn is_not(&self, expected: &str) -> Error {
        let start: String = self.text.chars().take(40).collect();
        Error::line(self.number, format!("{start:?} is not {expected}"))
    }
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    (1..)
        .zip(text.split_inclusive('\n'))
        .map(|(number, raw)| Line {
            number,
            text: raw.trim(),
            is_open: !raw.ends_with(['\n', '\r']),
        })
        .filter(|line| !line.text.is_empty())
}

/// The cell at `row` and `column`, if some board has one there.
pub(super) fn cell(row: usize, column: usize) -> Option<Cell> {
    (row <= MAX_SIDE && column <= MAX_SIDE).then(|| Cell::new(row, column))
}

/// Events as they were read, not yet checked.
#[derive(Default)]
pub(super) struct Transcript {
    events: Vec<Event>,
    /// The index of the first event of each line, with the line's number.
    line_starts: Vec<(usize, usize)>,
    /// The events from this index on may be the first digits of a dealt cell.
    cut: Option<usize>,
}

impl Transcript {
    pub(super) fn push(&mut self, line: &Line<'_>, event: Event) {
        if self.line_starts.last().is_none_or(|start| start.1 != line.number) {
            self.line_starts.push((self.events.len(), line.number));
        }
        self.events.push(event);
    }

    /// Marks what follows as the end of a file that was cut off. If a deal is due, it is dropped.
    pub(super) fn mark_cut(&mut self) {
        self.cut = Some(self.events.len());
    }

    /// Adds part of a cell. It fits nowhere, so it is an error unless it is dropped.
    pub(super) fn push_fragment(&mut self, line: &Line<'_>) {
        self.push(line, Event::Deal(Cell::new(0, 0)));
    }

    /// Replays the events, and names the line of the first that breaks the rules.
    pub(super) fn check(mut self, rules: AnyRules, mut notes: Notes) -> Result<Record, Error> {
        let result = with_game!(rules, |template| {
            if let Some(cut) = self.cut
                && Replay::start(template.clone(), &notes, &self.events[..cut])?
                    .after(cut)
                    .awaits_deal()
            {
                self.events.truncate(cut);
            }
            let end = Replay::start(template, &notes, &self.events)?.after(self.events.len());
            if let Some((left, problem)) = end.misfit() {
                return Err(Error::line(self.line_of(self.events.len() - left), problem));
            }
            RecordResult::of(end.position())
        });
        notes.forfeit.take_if(|_| result.ending != Some(Ending::Forfeit));
        Ok(Record { rules, notes, events: self.events, result })
    }

    fn line_of(&self, event: usize) -> usize {
        self.line_starts[self.line_starts.partition_point(|start| start.0 <= event) - 1].1
    }
}
