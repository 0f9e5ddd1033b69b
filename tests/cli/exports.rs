//! Outputs: never on an input, of the kind that their names promise, and whole.

use std::fs;
use std::process::Stdio;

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
        assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "{warning}");
        eprintln!("skipped: no Chinese font is installed");
    }
}
