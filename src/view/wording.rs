//! The words that all viewers share.

use snake_env::{AnyRules, Cell, Ending, GameKind, Item, Record, Scene, Seat};

use super::frame::Frame;

/// A user's text without the control characters that would drive a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// What each seat's player is called.
pub fn names(record: &Record) -> [String; 2] {
    Seat::BOTH.map(|seat| match record.player(seat).trim() {
        "" if record.rules().kind() == GameKind::Solo => "snake".into(),
        "" => seat.to_string(),
        // The course's records know players only by number.
        name if name.bytes().all(|byte| byte.is_ascii_digit()) => format!("player {name}"),
        name => printable(name),
    })
}

/// The score that wins, and the rounds without food that end the game.
pub fn limits(rules: AnyRules) -> (u32, u32) {
    match rules {
        AnyRules::Duel(rules) => (rules.target, rules.idle_limit),
        AnyRules::Solo(rules) => {
            ((rules.cells() - rules.start_length) as u32, rules.moves_to_starve())
        }
    }
}

/// How far the game has come.
pub fn progress(scene: &Scene) -> String {
    match scene.game {
        GameKind::Duel => format!("round {} · level {}", scene.round, scene.level),
        GameKind::Solo => format!("move {}", scene.round),
    }
}

/// How a game ended.
#[derive(serde::Serialize)]
pub struct Verdict {
    /// Such as "White wins 35 to 26 in round 390".
    pub result: String,
    /// Such as "Pink ran into the wall."
    pub cause: String,
}

impl Verdict {
    /// The verdict on a game whose last frame is `frame`.
    pub fn new(frame: &Frame, forfeit: Option<&str>) -> Self {
        Self { result: result(&frame.scene), cause: cause(frame, forfeit) }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}. {}", self.result, self.cause)
    }
}

/// The snake of `seat`, at the start of a sentence.
pub fn subject(game: GameKind, seat: Seat) -> &'static str {
    match game {
        GameKind::Duel => ["White", "Pink"][seat.index()],
        GameKind::Solo => "The snake",
    }
}

fn result(scene: &Scene) -> String {
    let (round, food) = (scene.round, |seat: Seat| scene.snakes[seat.index()].score);
    let scores = |seat| format!("{} to {} in round {round}", food(seat), food(seat.other()));
    match (scene.game, scene.outcome.map(|outcome| outcome.winner)) {
        (GameKind::Solo, _) => format!("Score {} at move {round}", food(Seat::White)),
        (_, None) => format!("Unfinished at {}", scores(Seat::White)),
        (_, Some(None)) => format!("Drawn {}", scores(Seat::White)),
        (_, Some(Some(winner))) => {
            format!("{} wins {}", subject(scene.game, winner), scores(winner))
        }
    }
}

fn cause(frame: &Frame, forfeit: Option<&str>) -> String {
    let scene = &frame.scene;
    let mover = subject(scene.game, scene.mover);
    match scene.outcome.map(|outcome| outcome.ending) {
        None => "The game was not played to its end.".into(),
        Some(Ending::Target) if scene.game == GameKind::Solo => "The board is full.".into(),
        Some(Ending::Target) => format!("{mover} reached the target."),
        Some(Ending::Timeout) => format!("Nobody ate for {} rounds.", scene.idle),
        Some(Ending::Starved) => format!("{mover} went {} moves without food.", scene.idle),
        Some(Ending::Forfeit) => {
            format!("{mover} forfeited: {}", printable(forfeit.unwrap_or("no reason is known")))
        }
        Some(ending) => match frame.crash() {
            Some(cell) => format!("{mover} {}.", collision(scene, cell)),
            None => format!("The game ended: {ending}."),
        },
    }
}

fn collision(scene: &Scene, cell: Cell) -> &'static str {
    let body = |seat: Seat| scene.snakes.get(seat.index()).map_or(&[][..], |snake| &snake.cells);
    // A duel snake may follow its tail, so the tail never explains its death.
    let own = body(scene.mover);
    let own = if scene.game == GameKind::Duel { &own[..own.len() - 1] } else { own };
    if !(1..=scene.rows).contains(&cell.row()) || !(1..=scene.columns).contains(&cell.column()) {
        "ran into the wall"
    } else if scene.items.contains(&(Item::Obstacle, cell)) {
        "ran into an obstacle"
    } else if body(scene.mover.other()).contains(&cell) {
        "ran into the other snake"
    } else if own.contains(&cell) {
        "ran into itself"
    } else {
        "tried to squeeze between two blocked cells"
    }
}
