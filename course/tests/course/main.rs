//! Headers, as real processes, and classes.
#![cfg(unix)]

mod classes;
mod headers;
#[expect(dead_code, reason = "the tests of the program use the rest")]
#[path = "../../../agents/tests/agents/outside/optional.rs"]
mod optional;
mod windows;

use snake_agents::{Agent, OutsideBot};
use snake_env::{Duel, Game, Position, Rng};

/// The bot's first action or its forfeit, and what it printed.
fn ask_once<P: Position>(bot: &OutsideBot, position: &P) -> (Result<usize, String>, String) {
    let mut player = bot.clone();
    let answer = player.choose(position, &mut Rng::new(0));
    let answer = answer.map(|direction| direction.index()).map_err(|forfeit| forfeit.to_string());
    (answer, Agent::<P>::take_output(&mut player))
}

fn opening() -> Duel {
    Game::start(Duel::default(), 0).position().clone()
}
