//! A game as one self-contained web page.

pub mod battlesnake;
mod history;

use serde_json::{Value, json};
use snake_env::{Error, Record, Scene, Seat, with_game};

use super::palette::{BOLT, Paint, STAR};
use super::review::ValueDrop;
use super::terminal::SPEEDS;
use super::timeline::Timeline;
use super::wording::{self, Verdict};
use crate::files::plain_name;
use history::history;

/// Rounds a second.
pub const USUAL_SPEED: f64 = 15.0;

/// The player, which must run after the script that [`data`] writes.
pub const SCRIPT: &str = concat!(
    include_str!("common.js"),
    include_str!("history.js"),
    include_str!("board.js"),
    include_str!("analysis.js"),
    include_str!("saving.js"),
    include_str!("panel.js"),
    include_str!("player.js"),
);

/// A web page that replays `record`, and needs no other file.
pub fn replay_page(record: &Record) -> Result<String, Error> {
    let timeline = with_game!(record.rules(), |template| Timeline::new(record, template, None)?);
    Ok(html(&timeline, USUAL_SPEED))
}

/// The page, which starts playing at `speed` rounds a second.
pub fn html(timeline: &Timeline, speed: f64) -> String {
    with_script(&(data(timeline, speed) + SCRIPT))
}

/// The page with `script` as its only one.
pub fn with_script(script: &str) -> String {
    include_str!("page.html").replace("{{script}}", script)
}

/// The start of a script, which defines `name` as `value`.
pub fn constant(name: &str, value: &Value) -> String {
    // Without a `<`, no user's text can close the script's element.
    format!("\"use strict\";\nconst {name} = {};\n", value.to_string().replace('<', "\\u003c"))
}

/// A script that holds the game.
pub fn data(timeline: &Timeline, speed: f64) -> String {
    let record = timeline.record;
    let (start, end) = (timeline.frame(0).scene, timeline.frame(timeline.last));
    let (target, idle_limit) = wording::limits(record.rules());
    let names = &wording::names(record)[..start.snakes.len()];
    let drops = ValueDrop::sharpest_in(timeline);
    let game = json!({
        "kind": start.game,
        "target": target,
        "idleLimit": idle_limit,
        "names": wording::names(record),
        "fileName": names.iter().map(|name| plain_name(name)).collect::<Vec<_>>().join("-vs-"),
        "output": Seat::BOTH.map(|seat| record.output(seat)),
        "snakes": start.snakes.iter().map(|snake| &snake.cells).collect::<Vec<_>>(),
        "history": history(timeline),
        "verdict": Verdict::of(record, &end),
        "winner": record.result().winner.map(Seat::index),
        "endingNote": timeline.board(timeline.last).lines().find(|line| line.starts_with("ended=")),
        "isAnnulled": record.annulment().is_some(),
        "crash": end.crash(),
        "firstRound": start.round,
        "lastMover": end.scene.mover.index(),
        "rings": timeline.rings.iter().map(|ring| (ring, ring.to_string())).collect::<Vec<_>>(),
        "drops": drops.iter().map(|drop| (drop, drop.to_string())).collect::<Vec<_>>(),
        "model": timeline.model,
        "hasChances": timeline.frame(0).has_chances,
    });
    constant("game", &with_player(game, &start, speed))
}

/// `game` with what the player of any game needs.
fn with_player(mut game: Value, scene: &Scene, speed: f64) -> Value {
    (game["rows"], game["columns"]) = (scene.rows.into(), scene.columns.into());
    (game["speed"], game["speeds"]) = (speed.into(), json!(SPEEDS));
    game["palette"] = Paint::all().map(|(paint, name)| json!([name, paint.rgb()])).collect();
    game["outlines"] = json!({ "speed": BOLT, "star": STAR });
    game
}
