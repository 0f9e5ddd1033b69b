//! A game of Battlesnake as a page.

use serde_json::{Value, json};
use snake_env::{Cell, Item};

use super::history::letter;
use super::{constant, with_player, with_script};
use crate::files::plain_name;
use crate::view::battlesnake::Review;

const SCRIPT: &str = concat!(
    include_str!("common.js"),
    include_str!("battlesnake.js"),
    include_str!("board.js"),
    include_str!("analysis.js"),
    include_str!("player.js"),
);

/// The page, which starts playing at `speed` turns a second.
pub fn html(review: &Review, speed: f64) -> String {
    let drop = |drop: &crate::view::battlesnake::ValueDrop| {
        let mut data = json!(drop);
        (data["seat"], data["moves"]) = (drop.player.into(), drop.at.into());
        (data, drop.to_string())
    };
    let game = json!({
        "names": review.names,
        "fileName": review.names.iter().map(|name| plain_name(name)).collect::<Vec<_>>().join("-vs-"),
        "turns": (0..=review.last()).map(|at| turn(review, at)).collect::<Vec<_>>(),
        "verdict": review.verdict(),
        "winner": review.game.winner,
        "exits": review.exits(),
        "drops": review.drops().iter().map(drop).collect::<Vec<_>>(),
        "model": review.model.map(|(name, _)| name),
    });
    with_script(&(constant("game", &with_player(game, &review.game.scene(0), speed)) + SCRIPT))
}

fn turn(review: &Review, at: usize) -> Value {
    let (scene, request) = (review.game.scene(at), &review.game.turns[at]);
    let code = |cell: &Cell| [letter(cell.row()), letter(cell.column())];
    let items = |kind| {
        scene
            .items
            .iter()
            .filter(|item| item.0 == kind)
            .flat_map(|item| code(&item.1))
            .collect::<String>()
    };
    let snake = |(seat, player): (usize, &snake_env::battlesnake::Player)| {
        let health = request
            .board
            .snakes
            .iter()
            .find(|snake| snake.id == player.id)
            .map(|snake| snake.health);
        let status = match (health, review.opinion(seat, at)) {
            (Some(health), Some((value, moves))) => format!("health {health}, {value}\n{moves}"),
            (Some(health), None) => format!("health {health}"),
            (None, _) => review.status(seat, at),
        };
        json!({
            "cells": scene.snakes[seat].cells.iter().flat_map(code).collect::<String>(),
            "health": health.unwrap_or(0),
            "status": status,
            "value": review.opinions[at][seat].as_ref().map(|opinion| (1000.0 * opinion.value).round() as i32),
        })
    };
    let snakes: Vec<_> = review.game.players.iter().enumerate().map(snake).collect();
    json!({ "turn": request.turn, "snakes": snakes, "food": items(Item::Food), "hazards": items(Item::Hazard) })
}
