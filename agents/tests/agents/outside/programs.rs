//! Programs that keep the line protocol, and programs that break it.

use std::time::Duration;

use snake_agents::{Agent, Limits, Lineup, OutsideBot};
use snake_env::{Error, Game, Opponent, Rng, Solo};

use super::{ask_once, opening};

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
    assert_eq!(duel.1 + &solo.1, include_str!("../../fixtures/protocol-v1.txt").replace('\r', ""));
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
    let answer = |on_go| ask_once(&script(":", on_go, limits), &opening()).0;
    let (late, spin) = ("gave no answer within 30ms of CPU time", "while :; do :; done");
    assert_eq!(answer(spin).unwrap_err(), late);
    assert_eq!(answer("sh -c 'while :; do :; done'").unwrap_err(), late);
    assert_eq!(answer("sleep 60").unwrap_err(), "gave no answer within 1.03s by the wall clock");
    limits.start_time = limits.move_time;
    let answer = ask_once(&script(spin, ":", limits), &opening()).0;
    assert_eq!(answer.unwrap_err(), format!("at its start, {late}"));
}

#[test]
fn time_without_a_core_is_not_charged() {
    let mut limits = Limits::default();
    limits.move_time = Duration::from_millis(100);
    assert_eq!(ask_once(&script(":", "sleep 0.3; echo 2", limits), &opening()).0, Ok(2));
}

#[test]
fn a_bot_can_be_stopped_in_the_middle_of_a_move() {
    let mut bot = script(":", "sleep 60", Limits::default());
    assert_eq!(bot.choose_or_stop(&opening(), &mut Rng::new(0), &|| true), None);
}

#[test]
fn a_lineup_tells_the_machines_failures_from_forfeits() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bot.sh");
    for (on_go, reason) in [
        ("kill -s KILL $$", Some("crashed: killed")),
        ("echo Cannot fork >&2; exit 2", Some("exited with status 2 after printing `Cannot fork`")),
        ("exit 2", Some("exited with status 2")),
        ("echo 2", None),
    ] {
        let text =
            format!("while read l; do case $l in start) echo ready;; go) {on_go};; esac; done");
        std::fs::write(&file, text).unwrap();
        let command = shell_words::join(["sh", file.to_str().unwrap()]);
        let bot = OutsideBot::program(&command, &opening(), Limits::default()).unwrap();
        if reason.is_none() {
            std::fs::remove_file(&file).unwrap();
        }
        let mut lineup = Lineup::of(Box::new(bot));
        lineup.start(0, 0);
        lineup.ask([(0, &opening(), &mut Rng::new(0), ())].into_iter(), |(), _| {});
        let forfeit = lineup.forfeit(0, false).filter(|forfeit| forfeit.failure().is_none());
        assert_eq!(forfeit.map(ToString::to_string).as_deref(), reason);
        match (lineup.take_failure(), reason) {
            (Some(Error::Machine(said)), None) => assert!(said.contains("is gone"), "{said}"),
            (None, Some(_)) => {}
            (failure, _) => panic!("{on_go}: {failure:?}"),
        }
        assert_eq!(lineup.take_failure(), None);
    }
}

#[test]
fn a_bot_that_is_killed_once_goes_on_where_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let once = format!("mkdir '{}/killed' && kill -s KILL $$", folder.path().display());
    let on_go = format!("moves=$((moves + 1)); [ $moves = 3 ] && {once}; echo $moves");
    let mut bot = script(":", &on_go, Limits::default());
    let moves = [(); 4].map(|()| bot.choose(&opening(), &mut Rng::new(0)).unwrap().index());
    assert_eq!((moves, folder.path().join("killed").exists()), ([1, 2, 3, 4], true));
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_is_held_to_the_memory_limit_and_dies_with_its_bot() {
    if super::optional::lacks("setsid true") {
        return;
    }
    let mut limits = Limits::default();
    limits.memory_mib = 16;
    // It doubles a string to 32 MiB.
    let hoard = "echo $$ >&2; x=x; for _ in $(seq 25); do x=$x$x; done; sleep 60; :";
    let bot = script(":", &format!("(setsid sh -c '{hoard}' &); sleep 60"), limits);
    let (answer, daemon) = ask_once(&bot, &opening());
    assert_eq!(answer.unwrap_err(), "used more than 16 MiB of memory");
    let (stat, began) = (format!("/proc/{}/stat", daemon.trim()), std::time::Instant::now());
    while std::fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z")) {
        assert!(began.elapsed() < Duration::from_secs(30), "the daemon lives on");
        std::thread::yield_now();
    }
}

#[test]
#[expect(unsafe_code, reason = "the standard library cannot fork")]
fn a_fork_leaves_its_parents_bot_alone() {
    let mut bot = script(":", "moves=$((moves + 1)); echo $moves", Limits::default());
    let mut next_move = || bot.choose(&opening(), &mut Rng::new(0)).map(|way| way.index());
    assert_eq!(next_move(), Ok(1));
    let mut status = -1;
    // SAFETY: the child only plays one move and exits, and the pointer is to `status`.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(i32::from(next_move() != Ok(1))),
            child => libc::waitpid(child, &raw mut status, 0),
        };
    }
    assert_eq!((status, next_move()), (0, Ok(2)));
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
