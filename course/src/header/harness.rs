//! The course's C++ interface: which rules it can hold, and what its harness is sent.

use snake_agents::Limits;
use snake_agents::outside::process::{Failure, Launch, Process};
use snake_agents::outside::protocol::parse_ready;
use snake_env::{AnyRules, Cell, Duel, Item, Position, Seat};

/// Refuses the rules that do not fit the arrays of `cpp/snake.h`.
pub(crate) fn check_rules(rules: AnyRules) -> Result<(), String> {
    let AnyRules::Duel(rules) = rules else {
        return Err("a C++ header plays only the duel; for solo, write a `cmd:` bot".into());
    };
    let bounds = [
        ("rows", rules.rows, 49),
        ("columns", rules.columns, 49),
        ("food_per_level", rules.food_per_level, 20),
        ("obstacles", rules.obstacles, 20),
        ("speed_props", rules.speed_props, 1),
        ("stars", rules.stars, 2),
        // Index 0 is unused, but no bot is shown the length that wins.
        ("target", rules.target as usize, 100usize.saturating_sub(rules.start_length)),
    ];
    match bounds.into_iter().find(|(_, value, most)| value > most) {
        Some((key, value, most)) => Err(format!(
            "`rules.{key}` is {value}, but the arrays of the C++ interface hold at most {most}"
        )),
        None => Ok(()),
    }
}

/// Starts a compiled header in `slot`, where it stays even if its author's code fails.
pub(crate) fn start(
    slot: &mut Option<Process>,
    launch: &Launch,
    seed: i32,
    limits: &Limits,
    should_stop: &dyn Fn() -> bool,
) -> Result<(), Failure> {
    let send = |process: &mut Process, number: i32| {
        parse_ready(&process.ask(&number.to_ne_bytes(), limits.start_time, should_stop)?)
    };
    // It is held before any of its author's code has run.
    let load = || {
        let mut process = Process::start(launch, limits)?;
        send(&mut process, 0)?;
        Ok(process)
    };
    let process = load().map_err(|failure| match failure {
        Failure::CannotStart(cause) => Failure::Machine(format!("it cannot be loaded: {cause}")),
        _ => failure,
    })?;
    // The seed lets it run the initialisers of its globals.
    send(slot.insert(process), seed)
}

/// Writes the native `int`s that `cpp/channel.h` reads, in its order.
pub(crate) fn write_turn(duel: &Duel, bytes: &mut Vec<u8>) {
    let (rules, (speed_holder, speed_counter)) = (duel.rules(), duel.framework_speed());
    let numbers = [
        duel.mover().index() as i32,
        rules.rows as i32,
        2 * rules.columns as i32,
        rules.target as i32,
        rules.food_per_level as i32,
        speed_holder.map_or(-1, |seat| seat.index() as i32),
        speed_counter as i32,
        duel.level() as i32,
    ];
    write_numbers(bytes, numbers);
    for seat in Seat::BOTH {
        let snake = duel.snake(seat);
        write_numbers(bytes, [snake.heading().index() as i32, duel.has_star(seat).into()]);
        write_points(bytes, snake.cells());
    }
    for item in [Item::Food, Item::Obstacle, Item::Speed, Item::Star] {
        write_points(bytes, duel.dealt(item).iter().copied());
        write_points(bytes, duel.items(item).iter().copied());
    }
}

fn write_points(bytes: &mut Vec<u8>, cells: impl ExactSizeIterator<Item = Cell>) {
    write_numbers(bytes, [cells.len() as i32]);
    cells.for_each(|cell| write_numbers(bytes, [cell.row() as i32, 2 * cell.column() as i32]));
}

fn write_numbers<const N: usize>(bytes: &mut Vec<u8>, numbers: [i32; N]) {
    bytes.extend_from_slice(numbers.map(i32::to_ne_bytes).as_flattened());
}
