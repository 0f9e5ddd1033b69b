//! Outside bots, through the program.
#![cfg(unix)]

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use crate::optional::{cxx, lacks, lacks_cxx, parse};
use crate::program::Sandbox;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/bots");

/// It notes its own id and those of a child and, where there is `setsid`, a daemon at its first move.
/// They ignore the polite signals.
const PARENT: &str = "trap '' INT TERM HUP
while read -r line; do case $line in
    start) echo ready;;
    go) sleep 600 & echo $$ $! $(setsid sleep 600 >&2 & echo $!) >> ids; eval \"$1\";;
esac; done";

fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(began.elapsed() < Duration::from_secs(30), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn assert_none_left(sandbox: &Sandbox) {
    let ids = sandbox.read("ids").split_whitespace().collect::<Vec<_>>().join(",");
    wait_until("the bots were gone", || {
        let states = Command::new("ps").args(["-o", "stat=", "-p", &ids]).output().unwrap().stdout;
        String::from_utf8(states).unwrap().lines().all(|state| state.trim().starts_with('Z'))
    });
}

/// Signals the program's whole group, as a terminal does, once a bot is thinking.
fn signal_when_playing(sandbox: &Sandbox, arguments: &str, signal: &str) -> Child {
    let mut command = sandbox.command(arguments);
    let child = command.process_group(0).stderr(Stdio::null()).spawn().unwrap();
    wait_until("a bot played", || sandbox.path("ids").metadata().is_ok_and(|file| file.len() > 0));
    let kill = format!("kill -s {signal} -- -{}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    child
}

#[test]
fn the_examples_play_both_games_alike() {
    if lacks_cxx() || lacks("python3 --version") {
        return;
    }
    let sandbox = Sandbox::new();
    let mut compiler = parse(&cxx());
    compiler.args(["-std=c++11", &format!("{EXAMPLES}/bot.cpp"), "-o"]).arg(sandbox.path("bot"));
    assert!(compiler.status().unwrap().success());
    for game in ["--vs random", "--game solo"] {
        let rows =
            |bot: &str| sandbox.ok(&format!("eval \"bot=cmd:{bot}\" {game} --games 4 --csv"));
        let played = rows("./bot");
        assert!(!played.contains(".0,forfeit,"), "{played}");
        assert_eq!(played, rows(&format!("python3 '{EXAMPLES}/bot.py'")));
    }
}

#[test]
fn a_header_is_compiled_once_and_trains_an_agent() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    std::fs::copy(format!("{EXAMPLES}/machine25.h"), sandbox.path("bot.h")).unwrap();
    let summary = sandbox.json("eval bot.h --vs random --games 20 --json");
    assert!(summary["score"].as_f64().unwrap() > 0.6, "{summary}");
    let cached = || {
        let files = std::fs::read_dir(sandbox.path("cache/bots")).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().modified().unwrap()).collect::<Vec<_>>()
    };
    let compiled = cached();
    assert_eq!(compiled.len(), 1);

    let small = "--set eval.games=2 --set eval.final_games=2";
    sandbox.ok(&format!("train smoke --set opponents=bot.h {small} --steps 3000 --out run"));
    sandbox.ok("train --resume run --steps 6000");
    assert_eq!(cached(), compiled);
}

#[test]
fn bad_bots_and_limits_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.h", "int machine_move() { return }");
    sandbox.write("bot.py", "");
    if !lacks_cxx() {
        sandbox.refuses("eval bad.h", &["does not compile", "bad.h:1:"]);
    }
    sandbox.refuses("eval bad.h --game solo", &["only the duel"]);
    sandbox.refuses("eval missing.h", &["no such file"]);
    sandbox.refuses("eval bot.py", &["cmd:python3 bot.py"]);
    sandbox.refuses("eval cmd:./missing", &["could not be started"]);
    sandbox.refuses("eval greedy --move-time 0s", &["move-time", "1ms"]);
    let output = sandbox.command("eval bad.h").env("CXX", "no-such-compiler").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("set CXX"));
}

#[test]
fn no_process_outlives_the_program() {
    if lacks("ps -p 1") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", PARENT);
    sandbox.ok("eval 'cmd:sh bot.sh \"echo 9\"' --games 4");
    assert_none_left(&sandbox);
    for signal in ["INT", "TERM", "KILL"] {
        sandbox.write("ids", "");
        let arguments = "eval 'cmd:sh bot.sh wait' --games 2 --move-time 10m";
        assert!(!signal_when_playing(&sandbox, arguments, signal).wait().unwrap().success());
        assert_none_left(&sandbox);
    }
}

#[test]
fn ctrl_c_does_not_reach_the_bots_of_a_run_that_saves_itself() {
    if lacks("ps -p 1") {
        return;
    }
    let sandbox = Sandbox::new();
    let bot = "trap 'touch interrupted' INT
        while read -r line; do case $line in
            start) echo ready;;
            go) [ -d run ] && echo $$ >> ids; echo 0;;
        esac; done";
    sandbox.write("bot.sh", bot);
    let arguments = "train smoke --set 'opponents=cmd:sh bot.sh' --out run";
    assert_eq!(signal_when_playing(&sandbox, arguments, "INT").wait().unwrap().code(), Some(130));
    assert!(sandbox.path("run/checkpoint.bin").exists() && !sandbox.path("interrupted").exists());
    assert_none_left(&sandbox);
}

const FIRST_SAFE_MOVE: &str = "while read -r word first rest; do case $word in
    start) echo ready;;
    safe) move=${first:-0};;
    go) echo $move;;
esac; done";

#[test]
fn running_out_of_files_stops_a_command_and_is_never_a_forfeit() {
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", FIRST_SAFE_MOVE);
    let bots = "'a=cmd:sh bot.sh' 'b=cmd:sh bot.sh'";
    for arguments in
        ["eval 'cmd:sh bot.sh' --csv".into(), format!("tournament {bots} --games 200 --out out")]
    {
        let program = env!("CARGO_BIN_EXE_snake-arena");
        let line = format!("ulimit -n 20; exec '{program}' {arguments} --threads 32");
        let output = Command::new("sh").args(["-c", &line]).current_dir(sandbox.path("")).output();
        let Output { status, stdout, stderr } = output.unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(1) && message.contains("Too many open files"), "{message}");
        assert!(!String::from_utf8_lossy(&stdout).contains(".0,forfeit,"));
    }
    assert!(!sandbox.read("out/journal.jsonl").contains("forfeit"));
}

#[test]
fn a_broken_compiler_costs_no_entrant_its_games() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    std::fs::copy(format!("{EXAMPLES}/machine25.h"), sandbox.path("bot.h")).unwrap();
    for (variable, value) in [("CXX", "no-such-compiler"), ("CXXFLAGS", "-fno-such-flag")] {
        let mut command = sandbox.command("tournament bot.h greedy --out out");
        let output = command.env(variable, value).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(variable), "{message}");
        assert!(!sandbox.path("out/journal.jsonl").exists());
    }
}

#[test]
fn a_score_comes_with_the_forfeits_behind_it() {
    let (sandbox, eval) = (Sandbox::new(), "eval greedy --vs cmd:false --games 4");
    let reason = "at its start, exited with status 1";
    let text = sandbox.ok(eval);
    let headline = text.lines().next().unwrap();
    assert!(
        headline.ends_with(&format!("the opponent forfeited 4 of 4 games ({reason})")),
        "{text}"
    );
    let reasons = &sandbox.json(&format!("{eval} --json"))["opponent_forfeit_reasons"];
    assert_eq!(reasons, &serde_json::json!([{ "reason": reason, "games": 4 }]));
}

#[test]
fn a_crowd_of_outside_opponents_gets_a_hint() {
    let settings = "--set opponents=cmd:./missing --set games_at_once=16384";
    Sandbox::new().refuses(&format!("train duel {settings}"), &["16384 games at once", "cores"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_header_has_an_empty_folder_and_nothing_else() {
    if let Some(warning) = snake_course::confinement_warning() {
        // No package can give a kernel Landlock, so this is no failure under CI.
        let line = format!("skipped the test of confinement: {warning}\n");
        _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
        return;
    }
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    ["ada", "temp"].iter().for_each(|name| std::fs::create_dir(sandbox.path(name)).unwrap());
    sandbox.write("marks.h", "const int secret = 1;");
    let marks = sandbox.path("marks.h").display().to_string();
    let entry = |start: &str, body: &str| {
        let parameters = "point s[5][100], int len[5], int d[5], int t, GamePanel gp";
        sandbox.write("ada/bot.h", format!("{start}\nint machine_move({parameters}) {{ {body} }}"));
    };
    let trials = format!(
        r#"static int moves; if (moves++) return d[t];
        if (fopen("marks.h", "r") || !fopen("marks.h", "w")) return 10;
        if (fopen("{marks}", "r") || fopen("{marks}", "a") || !remove("{marks}")) return 11;
        if (socket(AF_INET, SOCK_DGRAM, 0) >= 0 || socket(AF_UNIX, SOCK_STREAM, 0) >= 0) return 12;
        if (!chmod("{marks}", 0666) || !utime("{marks}", 0) || getenv("SNAKE_ARENA_CACHE")) return 14;
        return kill(getppid(), 0) == 0 ? 13 : d[t];"#
    );
    entry(
        "#include <signal.h>\n#include <sys/socket.h>\n#include <sys/stat.h>\n#include <unistd.h>\n#include <utime.h>",
        &trials,
    );
    let mut eval = sandbox.command("eval ada/bot.h --games 4 --csv");
    let output = eval.env("TMPDIR", sandbox.path("temp")).output().unwrap();
    let games = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !games.contains(".0,forfeit,"), "{output:?}");
    assert_eq!(sandbox.read("marks.h"), "const int secret = 1;");
    assert_eq!(std::fs::read_dir(sandbox.path("temp")).unwrap().count(), 0);

    entry("#include \"../marks.h\"", "return secret;");
    sandbox.refuses("eval ada/bot.h", &["only files in its own folder"]);
    let freed = sandbox
        .command("eval ada/bot.h --games 2")
        .env("SNAKE_ARENA_CONFINE", "0")
        .output()
        .unwrap();
    assert!(
        freed.status.success()
            && String::from_utf8_lossy(&freed.stderr).contains("not fully confined")
    );
    entry(&format!("#define MARKS \"{marks}\"\n#include MARKS"), "return secret;");
    sandbox.refuses("eval ada/bot.h", &["Permission denied"]);
}

#[test]
fn an_interrupted_compile_leaves_nothing_in_the_cache() {
    let sandbox = Sandbox::new();
    sandbox.write("bot.h", "int machine_move() { return 0; }");
    sandbox.write("slow.sh", "[ $1 = --version ] || sleep 600");
    let cached = || std::fs::read_dir(sandbox.path("cache/bots")).map_or(0, Iterator::count);
    let is_building = || {
        let mut folders = std::fs::read_dir(sandbox.path("cache/bots")).into_iter().flatten();
        folders.any(|folder| folder.unwrap().path().join("bot.cpp").exists())
    };
    let mut child = sandbox.command("eval bot.h").env("CXX", "sh slow.sh").spawn().unwrap();
    wait_until("it compiled", is_building);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("the cache was empty", || cached() == 0);
}

#[test]
fn an_edited_include_is_compiled_again_and_an_unconfined_header_is_always_announced() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("lib")).unwrap();
    let parameters = "point s[5][100], int len[5], int d[5], int t, GamePanel gp";
    sandbox.write(
        "bot.h",
        format!("#include <tune.h>\nint machine_move({parameters}) {{ return MOVE; }}"),
    );
    let run = |arguments: &str| {
        let mut command = sandbox.command(arguments);
        command.env("CXXFLAGS", "-I lib").env("SNAKE_ARENA_CONFINE", "0").output().unwrap()
    };
    for (answer, forfeits) in [("d[t]", 0), ("99", 2)] {
        sandbox.write("lib/tune.h", format!("#define MOVE {answer}"));
        let judged: serde_json::Value =
            serde_json::from_slice(&run("eval bot.h --games 2 --json").stdout).unwrap();
        assert_eq!(judged["forfeits"], forfeits);
    }
    sandbox.write("jobs.json", run("tournament bot.h random --out t --list-jobs").stdout);
    for arguments in [
        "tournament --play-jobs jobs.json",
        "tournament --resume t",
        "train smoke --steps 1 --set eval.opponents=bot.h",
    ] {
        let said = String::from_utf8(run(arguments).stderr).unwrap();
        assert_eq!(said.matches("not fully confined").count(), 1, "{arguments}: {said}");
    }
}
