//! Programs that keep the line protocol, and programs that break it.

use std::time::Duration;

use snake_agents::{Limits, OutsideBot};
use snake_env::{Game, Solo};

use crate::{ask_once, opening};

/// A shell script that runs `on_go` for each move, and `on_line` for every line.
fn script(on_line: &str, on_go: &str, limits: Limits) -> OutsideBot {
    let text = format!(
        "while read -r line; do {on_line}; case $line in start) echo ready;; go) {on_go};; esac; done"
    );
    OutsideBot::program(&shell_words::join(["sh", "-c", &text]), &opening(), limits).unwrap()
}

#[test]
fn version_1_of_the_protocol_stays_as_it_is() {
    let bot = script("echo $line >&2", r"printf '\n 2\r\n'", Limits::default());
    let duel = ask_once(&bot, &opening());
    let solo = ask_once(&bot, Game::start(Solo::default(), 0).position());
    assert_eq!((duel.0, solo.0), (Ok(2), Ok(2)));
    assert_eq!(duel.1 + &solo.1, include_str!("../fixtures/protocol-v1.txt"));
}

#[test]
fn each_failure_forfeits_with_its_reason() {
    let mut limits = Limits::default();
    (limits.move_time, limits.output_mib) = (Duration::from_secs(20), 1);
    for (on_go, reason) in [
        ("exit", "exited with status 0"),
        ("sleep 60 & exit", "exited with status 0"),
        ("echo oops >&2; exit 3", "exited with status 3 after printing `oops`"),
        ("kill -s SEGV $$", "crashed: segmentation fault"),
        ("exec >&-; sleep 60", "closed its standard output"),
        ("echo 8", "answered `8` instead of a move from 0 to 7"),
        (r"printf 'up\033[2J\n'", "answered `up [2J` instead of a move from 0 to 7"),
        ("yes 1", "answered `1` and more lines; print notes to standard error"),
        ("yes ''", "flooded its standard output without answering"),
        ("cat /dev/zero", "flooded its standard output without answering"),
        ("yes >&2", "printed more than 1 MiB"),
    ] {
        assert_eq!(ask_once(&script(":", on_go, limits), &opening()).0, Err(reason.into()));
    }
}

#[test]
fn a_bot_that_hangs_forfeits_on_time() {
    let mut limits = Limits::default();
    limits.move_time = Duration::from_millis(30);
    let answer = ask_once(&script(":", "sleep 60", limits), &opening()).0;
    assert_eq!(answer.unwrap_err(), "gave no answer within 30ms");
    limits.start_time = Duration::from_millis(20);
    let answer = ask_once(&script("sleep 60", ":", limits), &opening()).0;
    assert_eq!(answer.unwrap_err(), "at its start, gave no answer within 20ms");
}

#[test]
fn a_program_that_cannot_be_started_is_refused() {
    for (command, words) in [
        ("no-such-program", "could not be started"),
        ("/etc/passwd", "could not be started"),
        (" ", "names no program"),
        ("sh 'bot", "missing closing quote"),
    ] {
        let error = OutsideBot::program(command, &opening(), Limits::default()).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}
