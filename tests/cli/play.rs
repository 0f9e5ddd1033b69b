//! `play`, in a real terminal.

use snake_arena::Roster;
use snake_arena::env::{Cell, Direction, Duel, Record, Seat};
use snake_arena::eval::play_games;

use crate::program::Sandbox;
use crate::tools::{Terminal, eventually};

fn record(sandbox: &Sandbox, name: &str) -> Record {
    Record::read(sandbox.path(name)).unwrap()
}

#[test]
fn bad_requests_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("play", &["needs a terminal"]);
    sandbox.refuses("play greedy greedy greedy", &["two snakes"]);
    sandbox.refuses("play --game solo --vs greedy", &["one snake"]);
    sandbox.refuses("play gredy", &["greedy"]);
    if let Some(view) = Terminal::open(&sandbox, "play --record nowhere/game.snake") {
        view.exits_restored(2).shows(&["cannot be written"]);
    }
}

#[test]
fn a_person_plays_solo_turn_by_turn_and_then_in_real_time() {
    use Direction::*;
    let sandbox = Sandbox::new();
    let Some(view) = Terminal::open(&sandbox, "play --game solo --turns --record a.snake") else {
        return;
    };
    view.shows(&["move 1", "turn by turn"]);
    // The second key would reverse the snake, so it carries on instead.
    view.press("Down Up d Enter w w w").shows(&["ran into the wall", "game over"]);
    view.press("r t").shows(&["move 1", "paused"]);
    view.press("+ + + Down").shows(&["at move 10.", "ran into the wall"]);
    view.press("q").exits_restored(0).shows(&["wrote a.snake", "wrote a-2.snake"]);
    let moves = |name| record(&sandbox, name).moves().collect::<Vec<_>>();
    assert_eq!(moves("a.snake"), [Down, Down, Right, Right, Up, Up, Up]);
    assert_eq!(moves("a-2.snake"), [Down; 10]);
}

/// A seed and pink's moves against `greedy`, of which the last is its first diagonal.
fn way_to_a_diagonal() -> (u64, Vec<Direction>) {
    let (duel, roster) = (Duel::default(), Roster::default());
    let agents = ["greedy", "heuristic"].map(|name| roster.agent(name, &duel).unwrap());
    let way = |seed| {
        let played = play_games(&duel, &[&*agents[0], &*agents[1]], &[seed]).unwrap().remove(0);
        let record = Record::of_game(&duel, seed, &played.moves, None);
        let turns = record.scenes().zip(record.moves());
        let moves: Vec<_> = turns.filter(|turn| turn.0.mover == Seat::Pink).map(|t| t.1).collect();
        Some((seed, moves[..=moves.iter().position(|way| way.is_diagonal())?].to_vec()))
    };
    (0..100).find_map(way).unwrap()
}

#[test]
fn a_person_plays_pink_with_diagonals() {
    let (sandbox, (seed, mut moves)) = (Sandbox::new(), way_to_a_diagonal());
    let arguments = format!("play greedy --seat pink --turns --seed {seed} --record a.snake");
    let Some(view) = Terminal::open(&sandbox, &arguments) else { return };
    // Going up from there ends the game sooner or later.
    moves.extend([Direction::UpLeft, Direction::UpRight].repeat(200));
    let keys = moves.iter().map(|way| ["s", "d", "a", "w", "n", "u", "y", "b"][way.index()]);
    view.shows(&["You are pink"]).press(&keys.collect::<Vec<_>>().join(" "));
    view.shows(&["game over"]).press("C-c").exits_restored(130);
    let record = record(&sandbox, "a.snake");
    assert_eq!([record.player(Seat::White), record.player(Seat::Pink)], ["greedy", "you"]);
    let is_slanted = |cells: &[Cell]| cells[0].direction_to(cells[1]).unwrap().is_diagonal();
    assert!(record.scenes().any(|scene| is_slanted(&scene.snakes[1].cells)));
}

#[test]
fn two_agents_are_watched_to_the_end() {
    let sandbox = Sandbox::new();
    let arguments = "play heuristic --vs random --seed 3 --turns --speed 1000 --record a.snake";
    let Some(view) = Terminal::open(&sandbox, arguments) else { return };
    view.shows(&["heuristic", "random", "round 1 "]);
    view.press("Enter Enter").shows(&["round 2 "]);
    view.press("t").shows(&[") beat random (", "game over"]);
    view.press("Escape").exits_restored(0);
    let record = record(&sandbox, "a.snake");
    assert_eq!((record.seed(), record.result().winner), (Some(3), Some(Seat::White)));
}

#[test]
#[cfg(unix)]
fn a_second_signal_ends_a_stuck_view_and_leaves_raw_mode() {
    let sandbox = Sandbox::new();
    let Some(view) = Terminal::open(&sandbox, "play heuristic heuristic") else { return };
    let interrupt_until_gone = || {
        eventually(|| {
            std::thread::sleep(std::time::Duration::from_millis(300));
            if view.signal("INT") { Err("it is still running".into()) } else { Ok(()) }
        })
    };
    view.shows(&["round "]).stalled(interrupt_until_gone).shows(&["exit 130, modes kept"]);
}

#[test]
fn a_game_is_saved_when_the_window_closes() {
    let sandbox = Sandbox::new();
    let Some(view) = Terminal::open(&sandbox, "play --turns --record a.rec") else { return };
    view.shows(&["round 1 "]).press("Up").shows(&["round 2 "]).close();
    let record = eventually(|| Record::read(sandbox.path("a.rec")).map_err(|e| e.to_string()));
    assert_eq!((record.moves().count(), record.result().ending), (2, None));
}

#[test]
fn a_hanging_or_forfeiting_bot_leaves_the_keys_working() {
    let sandbox = Sandbox::new();
    // It hangs in its first game, and answers nonsense in the next.
    let bot = "while read -r word rest; do case $word in
        start) echo ready;;
        go) echo puzzled >&2; if [ -e met ]; then echo banana; else touch met; sleep 300; fi;;
    esac; done";
    sandbox.write("bot.sh", bot);
    let arguments = "play 'bot=cmd:sh bot.sh' --seat pink --move-time 200s --record a.snake";
    let Some(view) = Terminal::open(&sandbox, arguments) else { return };
    view.shows(&["bot is thinking"]).press("+").shows(&["8 rounds/s"]);
    eventually(|| sandbox.path("met").metadata().map_err(|cause| cause.to_string()));
    view.press("r").shows(&[") beat bot (", "bot forfeited", "banana"]);
    assert!(view.signal("TERM"));
    view.exits_restored(130);
    assert!(record(&sandbox, "a.snake").output(Seat::White).contains("puzzled"));
}
