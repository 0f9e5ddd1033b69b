//! A game's frames, packed for the page.

use serde_json::{Value, json};
use snake_env::{Cell, Item, Scene};

use crate::view::frame::Frame;
use crate::view::timeline::Timeline;

/// A whole game in about a byte for each move, from which `history.js` rebuilds any frame.
pub fn history(timeline: &Timeline) -> Value {
    let (mut moves, mut marks, mut notes) = (String::new(), Vec::new(), Vec::new());
    // The model's number for each move, and its value of each position.
    let (mut values, mut position_values) = (Vec::<Vec<_>>::new(), Vec::new());
    let mut before: Option<Frame> = None;
    for at in 0..=timeline.last {
        let frame = timeline.frame(at);
        moves.extend(before.as_ref().and_then(|before| move_code(before, &frame)));
        let old_items = before.as_ref().map_or(&[][..], |before| &before.scene.items);
        if at == 0 || at == timeline.last || old_items != frame.scene.items {
            // Marks in a row share their notes if those are the same.
            let own = steady_notes(&timeline.board(at));
            if notes.last() != Some(&own) {
                notes.push(own);
            }
            marks.push(mark(at, &frame.scene, old_items, notes.len() - 1));
        }
        if timeline.model.is_some() {
            let thousandths = |value: &Option<f32>| Some(((*value)? * 1000.0).round() as i32);
            values.push(frame.values.iter().map(thousandths).collect());
            position_values.push(thousandths(&frame.value));
        }
        before = Some(frame);
    }
    json!({
        "moves": moves,
        "marks": marks,
        "notes": notes,
        "values": values,
        "positionValues": position_values,
    })
}

/// A frame in which the items changed, or the last one. Until the next mark, only the snakes move
/// and the counters follow the round. `notes` is an index into the history's.
fn mark(at: usize, scene: &Scene, old_items: &[(Item, Cell)], notes: usize) -> Value {
    let Scene { level, idle, .. } = scene;
    let snakes: Vec<_> = scene
        .snakes
        .iter()
        .map(|snake| (snake.score, snake.has_star, snake.speed_rounds))
        .collect();
    let gone = old_items.iter().filter(|item| !scene.items.contains(item));
    let new = scene.items.iter().filter(|item| !old_items.contains(item));
    // Each item that came or went has three letters: its kind, row and column.
    let code = |&(item, cell): &(Item, Cell)| [item as usize, cell.row(), cell.column()];
    let items: String = gone.chain(new).flat_map(code).map(letter).collect();
    json!({ "at": at, "level": level, "idle": idle, "snakes": snakes, "items": items, "notes": notes })
}

/// The notes of a text board, without those that change in every round.
fn steady_notes(board: &str) -> String {
    let is_steady =
        |note: &&str| !["turn=", "round=", "idle="].iter().any(|key| note.starts_with(key));
    let notes = board.lines().filter(|line| line.contains('=') && !line.starts_with("ended="));
    let notes = notes.flat_map(|line| line.split(' '));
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
pub(super) fn letter(number: usize) -> char {
    char::from(b'?' + number as u8)
}
