//! The words that all viewers share.

use snake_env::battlesnake::{Player, Recording};
use snake_env::{AnyRules, Cell, Ending, GameKind, Item, Record, Scene, Seat};

use super::frame::Frame;

/// A longer name would push a verdict's cause off the screen.
const MAX_NAME_CHARS: usize = 32;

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

/// What each snake of a game of Battlesnake is called, with its number if that is needed.
pub fn snake_names(game: &Recording) -> Vec<String> {
    let plain: Vec<_> =
        game.players.iter().map(|player| shortened(printable(&player.name).trim())).collect();
    let told_apart = |(seat, name): (usize, &String)| match plain
        .iter()
        .filter(|other| *other == name)
        .count()
    {
        1 if !name.is_empty() => name.clone(),
        _ => format!("{name} {}", seat + 1).trim().into(),
    };
    plain.iter().enumerate().map(told_apart).collect()
}

/// For each snake that went out, in the game's order: its place among the turns, its seat and a sentence.
pub fn exits(game: &Recording, names: &[String]) -> Vec<(usize, usize, String)> {
    let exit = |(seat, player): (usize, &Player)| {
        let (turn, what) = (player.out?, player.cause.map_or("went out", |cause| cause.describe()));
        let text = format!("Turn {turn}: {}", sentence(&names[seat], what));
        Some((game.find_turn(turn).ok()?, seat, text))
    };
    let mut exits: Vec<_> = game.players.iter().enumerate().filter_map(exit).collect();
    exits.sort();
    exits
}

/// Says what a snake did, and speaks to the person if it is theirs.
fn sentence(name: &str, what: &str) -> String {
    match name {
        "you" => format!("You {}.", what.replace("itself", "yourself").replace("its ", "your ")),
        _ => format!("{name} {what}."),
    }
}

/// The score that wins, and the rounds without food that end the game.
pub fn limits(rules: AnyRules) -> (u32, u32) {
    match rules {
        AnyRules::Duel(rules) => (rules.target, rules.idle_rounds()),
        AnyRules::Battlesnake(_) => (0, 0),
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
        GameKind::Battlesnake => format!("turn {}", scene.round),
    }
}

/// How a game ended.
#[derive(serde::Serialize)]
pub struct Verdict {
    /// Such as "ada (35 food) beat bo (26 food) in round 390".
    pub result: String,
    /// Such as "bo ran into the wall."
    pub cause: String,
}

impl Verdict {
    /// The verdict on `record`, whose last frame is `frame`.
    pub fn of(record: &Record, frame: &Frame) -> Self {
        Self::new(frame, &names(record), record.forfeit(), record.annulment())
    }

    /// The verdict on a game of Battlesnake between `names`.
    pub fn of_battlesnake(game: &Recording, names: &[String]) -> Self {
        let turn = game.last().turn;
        let result = match (game.winner, game.is_finished) {
            (Some(winner), _) => format!("{} won on turn {turn}", names[winner]),
            (None, true) => format!("The game was drawn on turn {turn}"),
            (None, false) => format!("The game is unfinished on turn {turn}"),
        };
        let last = exits(game, names).into_iter().filter(|exit| exit.0 + 1 == game.turns.len());
        let causes: Vec<_> =
            last.filter_map(|(.., text)| Some(text.split_once(": ")?.1.to_owned())).collect();
        Self { result, cause: causes.join(" ") }
    }

    /// The verdict on a game between `names` whose last frame is `frame`.
    pub fn new(
        frame: &Frame,
        names: &[String; 2],
        forfeit: Option<&str>,
        annulment: Option<&str>,
    ) -> Self {
        let (scene, names) = (&frame.scene, told_apart(names));
        let mut cause = cause(frame, &names, forfeit);
        let winner = scene.outcome.and_then(|outcome| outcome.winner);
        if let Some((winner, reason)) = winner.zip(annulment) {
            let (name, reason) = (&names[winner.index()], printable(reason));
            cause = format!("{}. {name} never made a move: {reason}", cause.trim_end_matches('.'));
        }
        Self { result: result(scene, &names, annulment.is_some()), cause }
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
        _ => "The snake",
    }
}

pub fn shortened(name: &str) -> String {
    match name.char_indices().nth(MAX_NAME_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}

/// Short names, with their seats if they are alike.
fn told_apart(names: &[String; 2]) -> [String; 2] {
    let names = names.each_ref().map(|name| shortened(name));
    match names[0] == names[1] {
        true => Seat::BOTH.map(|seat| format!("{seat} {}", names[seat.index()])),
        false => names,
    }
}

fn result(scene: &Scene, names: &[String; 2], is_annulled: bool) -> String {
    let (round, food) = (scene.round, |seat: Seat| scene.snakes[seat.index()].score);
    let player = |seat: Seat| format!("{} ({} food)", names[seat.index()], food(seat));
    let both = || format!("{} and {}", player(Seat::White), player(Seat::Pink));
    match (scene.game, scene.outcome.map(|outcome| outcome.winner)) {
        (GameKind::Solo, _) => format!("Score {} at move {round}", food(Seat::White)),
        (_, None) => format!("{} stopped in round {round}", both()),
        (_, Some(None)) => format!("{} drew in round {round}", both()),
        _ if is_annulled => format!("{} and {} both lost", names[0], names[1]),
        (_, Some(Some(winner))) => {
            format!("{} beat {} in round {round}", player(winner), player(winner.other()))
        }
    }
}

fn cause(frame: &Frame, names: &[String; 2], forfeit: Option<&str>) -> String {
    let scene = &frame.scene;
    let mover = match scene.game {
        GameKind::Duel => &names[scene.mover.index()],
        _ => subject(scene.game, scene.mover),
    };
    match scene.outcome.map(|outcome| outcome.ending) {
        None => "The game is unfinished.".into(),
        Some(Ending::Target) if scene.game == GameKind::Solo => "The board is full.".into(),
        Some(Ending::Target) => format!("{mover} reached the target."),
        Some(Ending::Timeout) => format!("Nobody ate for {} rounds, so food decided.", scene.idle),
        Some(Ending::Starved) => format!("{mover} went {} moves without food.", scene.idle),
        Some(Ending::Forfeit) => {
            format!("{mover} forfeited: {}", printable(forfeit.unwrap_or("no reason is known")))
        }
        Some(ending) => match frame.crash() {
            Some(cell) => sentence(mover, collision(scene, cell)),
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
