//! A game as a row of CSV.

use std::borrow::Cow;

use serde::Serialize;
use snake_env::{AnySeat, Ending, Seat};

use crate::{LossCause, PlayedGame};

/// One game from the judged agent's side. Its fields are the columns of `eval --csv`.
#[derive(Debug, Clone, Serialize)]
pub struct GameRow<'a, S = Seat> {
    game: u64,
    /// In hexadecimal, since a spreadsheet rounds numbers of this size.
    seed: String,
    agent: Cow<'a, str>,
    opponent: Cow<'a, str>,
    seat: S,
    score: f64,
    ending: Ending,
    food: u32,
    opponent_food: u32,
    moves: u32,
    rounds: u32,
    forfeit: String,
    /// Only Battlesnake has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<f64>,
    cause: Option<LossCause>,
}

impl<'a, S: AnySeat> GameRow<'a, S> {
    /// Game `number` of a match. `names` are the agent's, which had `seat`, and its opponent's.
    pub fn new(number: u64, names: [&'a str; 2], seat: S, game: &PlayedGame<S>) -> Self {
        let others = game.seats.iter().filter(|&&other| other != seat);
        let beside = game.beside.iter().map(|other| other.food[seat]);
        let reason = game.forfeit.as_ref().map(ToString::to_string).unwrap_or_default();
        Self {
            game: number,
            seed: format!("{:#018x}", game.seed),
            agent: spreadsheet_text(names[0]),
            opponent: spreadsheet_text(names[1]),
            seat,
            score: game.score(seat),
            ending: game.outcome.ending,
            food: game.food[seat],
            opponent_food: others.map(|&other| game.food[other]).chain(beside).sum(),
            moves: game.move_counts[seat],
            rounds: game.rounds,
            forfeit: spreadsheet_text(&reason).into_owned(),
            place: game.is_simultaneous.then(|| game.results()[seat.number()].place),
            cause: game.loss_causes[seat],
        }
    }
}

/// `text` as a CSV cell that a spreadsheet will neither run nor change: a would-be formula, or a
/// figure that would not stay as it is, gets a leading `'`.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    // A spreadsheet drops the zeros that lead a number, rounds a long one, and reads 3-4 as a date.
    let is_figure = text.starts_with(|it: char| it.is_ascii_digit())
        && text.chars().all(|it| it.is_ascii_digit() || "-/.,:eE".contains(it));
    let survives = text.len() <= 11 && text.parse::<u64>().is_ok_and(|it| it.to_string() == text);
    if is_formula || is_figure && !survives { format!("'{text}").into() } else { text.into() }
}
