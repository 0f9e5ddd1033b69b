//! Outputs: never on an input, of the kind that their names promise, and whole.

use std::fs;
use std::process::Stdio;

use crate::optional::skip;
use crate::program::{Sandbox, send};
use crate::tools::eventually;

const CURVE: &str = "step,score\n0,0.1\n100,0.6\n";
const MODEL: &[u8] = include_bytes!("../../train/tests/fixtures/duel-run-v1/best.safetensors");
const RECORD: &str = include_str!("../../env/tests/fixtures/solo-v1.snake");

#[test]
#[cfg(unix)]
fn no_output_lands_on_an_input() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("run")).unwrap();
    let inputs = [
        ("run/best.safetensors", MODEL),
        ("run/eval.csv", CURVE.as_bytes()),
        ("game.snake", RECORD.as_bytes()),
        ("rules", b"game = 'duel'"),
        ("bot", b"exit 0"),
    ];
    inputs.iter().for_each(|(name, contents)| sandbox.write(name, contents));
    for (link, target) in [("soft.csv", "run/best.safetensors"), ("soft.svg", "run/eval.csv")] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    fs::hard_link(sandbox.path("game.snake"), sandbox.path("hard.snake")).unwrap();
    for command in [
        "eval run/best.safetensors --csv run/best.safetensors",
        "eval greedy --vs run --csv soft.csv",
        "eval run --records new --csv new/../run/eval.csv",
        "eval champion:lookahead=1,expect=run --games 1 --csv soft.csv",
        "eval greedy --game rules --csv ./rules",
        "eval 'cmd:sh bot' --csv bot",
        "replay game.snake --out game.snake",
        "replay game.snake --out hard.snake",
        "replay game.snake --model run --html soft.csv",
        "replay game.snake --html both --gif run/../both",
        "plot run -o soft.svg",
    ] {
        sandbox.refuses(command, &["named twice"]);
    }
    for (name, contents) in inputs {
        assert_eq!(fs::read(sandbox.path(name)).unwrap(), contents, "{name}");
    }
    sandbox.ok("eval run --games 2 --csv run/games.csv");
}

#[test]
fn no_output_lands_on_stored_work() {
    let sandbox = Sandbox::new();
    let small = "eval.games = 2\neval.final_games = 2\nsteps = 300";
    sandbox.write("s.toml", format!("base = 'smoke'\nseeds = 1\n[settings]\n{small}"));
    sandbox.ok("sweep s.toml --out sweep");
    sandbox.ok("train smoke --steps 300 --set eval.games=2 --set eval.final_games=2 --out run");
    sandbox.ok("tournament greedy random --out tournament");
    sandbox.write("game.snake", RECORD);
    sandbox.write("curve.csv", CURVE);
    for kind in ["run", "sweep", "tournament"] {
        let entries = walkdir::WalkDir::new(sandbox.path(kind)).into_iter().map(Result::unwrap);
        for file in entries.map(|entry| entry.into_path()).filter(|path| path.is_file()) {
            let (command, words) = match file.extension().unwrap_or_default().to_str().unwrap() {
                "svg" => ("plot curve.csv --out", "belongs to"),
                "snake" => ("replay game.snake --out", "belongs to"),
                "html" => ("replay game.snake --html", "belongs to"),
                "json" | "jsonl" | "toml" | "safetensors" => {
                    ("eval random --games 1 --csv", "writes CSV")
                }
                _ => ("eval random --games 1 --csv", "belongs to"),
            };
            let before = fs::read(&file).unwrap();
            sandbox.refuses(&format!("{command} '{}'", file.display()), &[words]);
            assert!(fs::read(&file).unwrap() == before, "{}", file.display());
        }
    }
    sandbox.refuses("eval random --csv run/../run/EVAL.csv", &["belongs to the run"]);
    sandbox.write("config.toml", "");
    for name in ["run/mine.csv", "tournament/mine.csv", "eval.csv"].repeat(2) {
        sandbox.ok(&format!("eval random --games 2 --csv {name}"));
    }
}

#[test]
#[cfg(unix)]
fn an_output_has_one_writer_and_a_killed_one_blocks_nobody() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bot.sh",
        "while read -r line; do case $line in
            start) echo ready;;
            go) touch playing; until [ -e carry-on ]; do sleep 0.1; done; echo 0;;
        esac; done",
    );
    let start = |outputs: &str| {
        _ = ["playing", "carry-on"].map(|name| fs::remove_file(sandbox.path(name)));
        let line = format!("eval 'first=cmd:sh bot.sh' --games 1 --move-time 60s {outputs}");
        let child = sandbox.command(&line).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| fs::metadata(sandbox.path("playing")).map_err(|cause| cause.to_string()));
        child
    };
    let mut killed = start("--csv x.csv --records games");
    killed.kill().and_then(|()| killed.wait()).unwrap();
    let mut first = start("--csv x.csv --records games");
    sandbox.refuses("eval random --csv ./x.csv", &["x.csv", "another command"]);
    sandbox.refuses("eval random --records games", &["games", "another command"]);
    sandbox.write("carry-on", "");
    assert!(first.wait().unwrap().success());
    let rows = sandbox.read("x.csv");
    assert!(rows.lines().count() == 2 && rows.contains("first"), "{rows}");
    let records = fs::read_dir(sandbox.path("games")).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(records.collect::<Vec<_>>(), ["1-first-vs-heuristic.snake"]);
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("game.snake", RECORD);
    sandbox.refuses("replay game.snake --gif x.png", &["x.png", ".gif"]);
    sandbox.refuses("replay game.snake --html x.GIF", &[".html", "--gif"]);
    sandbox.refuses("replay game.snake --out x.svg", &[".snake or .rec"]);
    sandbox.refuses("eval greedy --csv x.json", &[".csv"]);
    sandbox.refuses("play --record x.gif", &[".snake or .rec"]);
    sandbox.ok("replay game.snake --out copy.txt");
}

#[test]
#[cfg(unix)]
fn an_output_is_replaced_only_when_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("games.csv", "old");
    sandbox.write("games.csv.partial", "mine");
    let count = || fs::read_dir(sandbox.path("")).unwrap().count();
    let mut command = sandbox.command("eval random --games 1000M --csv games.csv --threads 1");
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let partial = sandbox.path("games.csv.snake-arena-partial");
    let has_rows = || partial.metadata().is_ok_and(|file| file.len() > 0);
    eventually(|| has_rows().then_some(()).ok_or("no rows are written".into()));
    send("INT", &child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!((&*sandbox.read("games.csv"), count()), ("old", 2));

    std::os::unix::fs::symlink("games.csv", sandbox.path("link.csv")).unwrap();
    sandbox.ok("eval random --games 2 --csv link.csv");
    assert_eq!(sandbox.read("games.csv").lines().count(), 3);
    sandbox.ok("eval random --games 2 --csv games.csv");
    assert_eq!((&*sandbox.read("games.csv.partial"), count()), ("mine", 3));
    assert!(sandbox.ok("eval random --games 2 --csv /dev/stdout").starts_with("game,seed"));
}

#[test]
fn letters_come_from_a_system_font_or_are_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.write("curve.csv", CURVE);
    let draw = |title: &str| {
        let output = sandbox.run(&format!("plot curve.csv --title {title} -o plot.png"));
        (fs::read(sandbox.path("plot.png")).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    // Unicode has not assigned this one.
    let (a_box, warning) = draw("\u{378}");
    assert!(warning.contains("boxes") && warning.contains("SVG"), "{warning}");
    let (chinese, warning) = draw("蛇");
    if warning.is_empty() {
        assert!(chinese != a_box);
    } else {
        skip("no Chinese font is installed");
    }
}
