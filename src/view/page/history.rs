//! A game's frames, packed for the page.

use serde::Serialize;
use snake_env::{Cell, Item, Scene};

use crate::view::frame::Frame;
use crate::view::timeline::Timeline;

/// A whole game in about a byte for each move, from which `history.js` rebuilds any frame.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// See [`move_code`].
    moves: String,
    marks: Vec<Mark>,
    /// The different notes that the marks have, as [`steady_notes`] gives them.
    notes: Vec<String>,
    /// The model's number for each move, in thousandths.
    values: Vec<Vec<Option<i32>>>,
    /// Its value of each position, in thousandths.
    position_values: Vec<Option<i32>>,
}

/// A frame in which the items changed, or the last one. Until the next mark, only the snakes move
/// and the counters follow the round.
#[derive(Serialize)]
struct Mark {
    at: usize,
    level: u32,
    idle: u32,
    /// Each snake's score, star and rounds of double speed.
    snakes: Vec<(u32, bool, u32)>,
    /// The items that came or went. Each has three letters: its kind, row and column.
    items: String,
    /// An index into the history's notes.
    notes: usize,
}

impl History {
    pub fn of(timeline: &Timeline) -> Self {
        let mut history = Self::default();
        let mut before: Option<Frame> = None;
        for at in 0..=timeline.last {
            let frame = timeline.frame(at);
            history.moves.extend(before.as_ref().and_then(|before| move_code(before, &frame)));
            let old_items = before.as_ref().map_or(&[][..], |before| &before.scene.items);
            if at == 0 || at == timeline.last || old_items != frame.scene.items {
                let notes = steady_notes(&timeline.board(at));
                if history.notes.last() != Some(&notes) {
                    history.notes.push(notes);
                }
                history.marks.push(Mark::new(at, &frame.scene, old_items, history.notes.len() - 1));
            }
            if timeline.model.is_some() {
                let thousandths = |value: &Option<f32>| Some(((*value)? * 1000.0).round() as i32);
                history.values.push(frame.values.iter().map(thousandths).collect());
                history.position_values.push(thousandths(&frame.value));
            }
            before = Some(frame);
        }
        history
    }
}

impl Mark {
    fn new(at: usize, scene: &Scene, old_items: &[(Item, Cell)], notes: usize) -> Self {
        let gone = old_items.iter().filter(|item| !scene.items.contains(item));
        let new = scene.items.iter().filter(|item| !old_items.contains(item));
        let snakes = scene.snakes.iter();
        let code = |&(item, cell): &(Item, Cell)| [item as usize, cell.row(), cell.column()];
        Self {
            at,
            level: scene.level,
            idle: scene.idle,
            snakes: snakes.map(|snake| (snake.score, snake.has_star, snake.speed_rounds)).collect(),
            items: gone.chain(new).flat_map(code).map(letter).collect(),
            notes,
        }
    }
}

/// The notes of a text board, without those that change in every round.
fn steady_notes(board: &str) -> String {
    let is_steady =
        |note: &&str| !["turn=", "round=", "idle="].iter().any(|key| note.starts_with(key));
    let notes = board.lines().next_back().unwrap_or_default().split(' ');
    notes.filter(is_steady).collect::<Vec<_>>().join(" ")
}

/// From the lowest bit: three for the direction, the seat, a new round begins, the move is fatal.
fn move_code(before: &Frame, after: &Frame) -> Option<char> {
    let begins_round = usize::from(after.scene.round > before.scene.round);
    let is_fatal = usize::from(after.fatal_move.is_some());
    let seat = before.scene.mover.index();
    Some(letter(before.next_move?.index() | seat << 3 | begins_round << 4 | is_fatal << 5))
}

/// A number below 64 as a printable character.
fn letter(number: usize) -> char {
    char::from(b'?' + number as u8)
}
