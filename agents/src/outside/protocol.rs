//! The line protocol: what a program is told, and what it may answer.

use std::any::Any;
use std::io::Write;
use std::time::Duration;

use snake_env::{AnyRules, Cell, Direction, Duel, GameKind, Item, Position};

use super::process::{Failure, excerpt};

/// It rises only when a line changes or goes. New lines may come at any time.
const VERSION: usize = 1;

/// All that stays the same for a game.
pub(super) fn greeting<P: Position>(position: &P, seed: i32, move_time: Duration) -> Vec<u8> {
    let mut text = format!("snake-arena {VERSION}\ngame {}\n", P::KIND).into_bytes();
    let (rows, columns) = position.size();
    write_line(&mut text, "board", [rows, columns]);
    let mut write = |word, number| write_line(&mut text, word, [number]);
    write("seat", position.mover().index());
    write("seed", seed as usize);
    write("move_ms", move_time.as_millis() as usize);
    match (*position.rules()).into() {
        AnyRules::Duel(rules) => {
            write("target", rules.target as usize);
            write("food_per_level", rules.food_per_level);
            write("speed_duration", rules.speed_rounds as usize);
            write("idle_limit", rules.idle_limit as usize);
            write("follow_tail", 1);
        }
        AnyRules::Solo(rules) => {
            write("target", rules.cells() - rules.start_length);
            write("idle_limit", rules.moves_to_starve() as usize);
            write("follow_tail", rules.follow_tail.into());
        }
        AnyRules::Battlesnake(_) => unreachable!("it is no `Position`"),
    }
    write_line(&mut text, "start", []);
    text
}

/// The position as its mover sees it: of each pair of numbers, the mover's own comes first.
pub(super) fn write_turn<P: Position>(position: &P, text: &mut Vec<u8>) {
    let scene = position.scene();
    let mover = position.mover();
    let seats = &[mover, mover.other()][..scene.snakes.len()];
    let snakes = || seats.iter().map(|seat| &scene.snakes[seat.index()]);
    write_line(text, "round", [scene.round as usize]);
    write_line(text, "idle", [scene.idle as usize]);
    write_line(text, "score", snakes().map(|snake| snake.score as usize));
    for (word, snake) in ["you", "other"].into_iter().zip(snakes()) {
        write_cells(text, word, &snake.cells);
    }
    write_cells(text, "food", position.food());
    if let Some(duel) = (position as &dyn Any).downcast_ref::<Duel>() {
        write_cells(text, "obstacles", duel.items(Item::Obstacle));
        write_cells(text, "speed_props", duel.items(Item::Speed));
        write_cells(text, "stars", duel.items(Item::Star));
        write_line(text, "level", [scene.level as usize]);
        write_line(text, "has_star", snakes().map(|snake| snake.has_star.into()));
        write_line(text, "speed_rounds", snakes().map(|snake| snake.speed_rounds as usize));
        write_line(text, "moves_again", [duel.moves_again().into()]);
    }
    write_line(text, "safe", position.safe_moves().iter().map(Direction::index));
    write_line(text, "go", []);
}

fn write_cells(text: &mut Vec<u8>, word: &str, cells: &[Cell]) {
    write_line(text, word, cells.iter().flat_map(|cell| [cell.row(), cell.column()]));
}

fn write_line(text: &mut Vec<u8>, word: &str, numbers: impl IntoIterator<Item = usize>) {
    text.extend(word.bytes());
    for number in numbers {
        // Writing to a vector cannot fail.
        _ = write!(text, " {number}");
    }
    text.push(b'\n');
}

pub fn parse_ready(answer: &[u8]) -> Result<(), Failure> {
    match word(answer) {
        Some(word) if word.eq_ignore_ascii_case("ready") => Ok(()),
        _ => Err(nonsense(answer, "`ready`")),
    }
}

pub fn parse_move(answer: &[u8], game: GameKind) -> Result<Direction, Failure> {
    word(answer)
        .and_then(|word| word.parse().ok())
        .filter(|&action| action < game.actions())
        .and_then(Direction::from_index)
        .ok_or_else(|| nonsense(answer, &format!("a move from 0 to {}", game.actions() - 1)))
}

/// Some languages begin their output with a byte order mark.
fn word(answer: &[u8]) -> Option<&str> {
    Some(str::from_utf8(answer).ok()?.trim_start_matches('\u{feff}').trim())
}

fn nonsense(answer: &[u8], wanted: &str) -> Failure {
    Failure::Broke(format!("answered `{}` instead of {wanted}", excerpt(answer)))
}

#[cfg(test)]
mod tests {
    use snake_env::Rng;

    use super::*;

    #[test]
    fn answers_may_be_padded() {
        for answer in ["3", " 3\r\n", "\u{feff}3\n", "\n\t3 "] {
            assert_eq!(parse_move(answer.as_bytes(), GameKind::Solo).ok(), Some(Direction::Up));
        }
        assert!(parse_ready(b"\xef\xbb\xbfREADY\r\n").is_ok());
        assert!(parse_move(b"4", GameKind::Solo).is_err());
    }

    #[test]
    fn a_mangled_answer_is_its_one_digit_or_a_short_printable_reason() {
        let mut rng = Rng::new(1);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let mut answer = format!("{}\n", rng.below(10)).into_bytes();
            for _ in 0..rng.below(4) {
                let likely = b" \r\n\0-.17\x1b";
                let byte = [rng.below(256) as u8, likely[rng.below(likely.len())]][rng.below(2)];
                let at = rng.below(answer.len() + 1);
                answer.splice(at..at, vec![byte; [1, 1, 300][rng.below(3)]]);
            }
            assert!(parse_ready(&answer).is_err());
            match parse_move(&answer, GameKind::Duel) {
                Ok(direction) => {
                    accepted += 1;
                    let text = String::from_utf8(answer).unwrap();
                    assert_eq!(text.trim().parse::<f64>(), Ok(direction.index() as f64));
                }
                Err(failure) => {
                    let reason = failure.to_string();
                    assert!(reason.chars().count() < 200 && !reason.contains(char::is_control));
                }
            }
        }
        assert!((4000..16_000).contains(&accepted), "{accepted}");
    }
}
