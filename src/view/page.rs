//! A game as one self-contained web page.

use serde::Serialize;
use serde_json::json;
use snake_env::{Cell, Item, Scene, Seat};

use super::palette::Paint;
use super::picture::{BOLT, STAR};
use super::terminal::SPEEDS;
use super::timeline::{Frame, Timeline};
use super::wording::{self, Verdict};

const TEMPLATE: &str = include_str!("page.html");
const SCRIPT: &str = include_str!("page.js");

/// The page, which starts playing at `speed` rounds a second.
pub fn html(timeline: &Timeline, speed: f64) -> String {
    let record = timeline.record;
    let (start, end) = (timeline.frame(0).scene, timeline.frame(timeline.last));
    let (target, idle_limit) = wording::limits(record.rules());
    let game = json!({
        "kind": start.game,
        "rows": start.rows,
        "columns": start.columns,
        "target": target,
        "idleLimit": idle_limit,
        "names": wording::names(record),
        "output": Seat::BOTH.map(|seat| record.output(seat)),
        "snakes": start.snakes.iter().map(|snake| &snake.cells).collect::<Vec<_>>(),
        "history": History::of(timeline),
        "verdict": Verdict::new(&end, record.forfeit()),
        "crash": end.crash(),
        "model": timeline.model,
        "speed": speed,
        "speeds": SPEEDS,
        "palette": Paint::ALL.map(|paint| (paint, paint.rgb())),
        "outlines": { "speed": BOLT, "star": STAR },
    });
    // Without a `<`, no name can close the script element that holds the data.
    let game = game.to_string().replace('<', "\\u003c");
    TEMPLATE.replace("{{script}}", SCRIPT).replace("{{game}}", &game)
}

/// A whole game in about a byte for each move, from which `page.js` rebuilds any frame.
#[derive(Default, Serialize)]
struct History {
    /// See [`move_code`].
    moves: String,
    marks: Vec<Mark>,
    /// The model's values for each move, in thousandths.
    values: Vec<Vec<Option<i32>>>,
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
    /// Three letters for each: its kind, row and column.
    items: String,
}

impl History {
    fn of(timeline: &Timeline) -> Self {
        let mut history = Self::default();
        let mut before: Option<Frame> = None;
        for at in 0..=timeline.last {
            let frame = timeline.frame(at);
            history.moves.extend(before.as_ref().and_then(|before| move_code(before, &frame)));
            if at == timeline.last || before.is_none_or(|old| old.scene.items != frame.scene.items)
            {
                history.marks.push(Mark::new(at, &frame.scene));
            }
            if timeline.model.is_some() {
                let thousandths = |value: &Option<f32>| Some(((*value)? * 1000.0).round() as i32);
                history.values.push(frame.values.iter().map(thousandths).collect());
            }
            before = Some(frame);
        }
        history
    }
}

impl Mark {
    fn new(at: usize, scene: &Scene) -> Self {
        let snakes = scene.snakes.iter();
        let code = |&(item, cell): &(Item, Cell)| [item as usize, cell.row(), cell.column()];
        Self {
            at,
            level: scene.level,
            idle: scene.idle,
            snakes: snakes.map(|snake| (snake.score, snake.has_star, snake.speed_rounds)).collect(),
            items: scene.items.iter().flat_map(code).map(letter).collect(),
        }
    }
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
