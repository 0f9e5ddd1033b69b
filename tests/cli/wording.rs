//! What is printed can be pasted back, and cannot drive the terminal.

use std::process::Stdio;

use crate::program::{Sandbox, send};
use crate::tools::eventually;

#[test]
fn a_seed_from_our_csv_is_taken() {
    let sandbox = Sandbox::new();
    let rows = sandbox.ok("eval greedy --games 1 --csv");
    let hex = rows.lines().nth(1).unwrap().split(',').nth(1).unwrap();
    let seed = u64::from_str_radix(&hex[2..], 16).unwrap();
    for command in ["eval greedy --games 2", "tournament greedy random"] {
        assert_eq!(sandbox.json(&format!("{command} --seed {hex} --json"))["seed"], seed);
    }
    sandbox.refuses(&format!("play --seed {hex}"), &["needs a terminal"]);
}

#[test]
fn the_hint_to_resume_is_quoted() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("tournament greedy random --games 1M --out \"it's ~/a\"");
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    let journal = sandbox.path("it's ~/a/journal.jsonl");
    let has_played = || journal.metadata().is_ok_and(|file| file.len() > 0);
    eventually(|| has_played().then_some(()).ok_or("nothing is played".into()));
    send("INT", &child);
    let message = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    let words = shell_words::split(message.split('`').nth(1).unwrap()).unwrap();
    assert_eq!(words, ["snake-arena", "tournament", "--resume", "it's ~/a"]);
}

#[test]
#[cfg(unix)]
fn control_characters_never_reach_the_terminal() {
    let (sandbox, evil) = (Sandbox::new(), "a\x1b[2J\u{9b}2J\x07");
    sandbox.write(&format!("{evil}.csv"), "step,score\n1,\n");
    sandbox.write("curve.csv", format!("step,{evil}\n1,1\n"));
    sandbox.write("bad.toml", format!("\"{evil}"));
    for command in [
        format!("plot {evil}.csv"),
        format!("plot curve.csv -y {evil} -o {evil}.svg"),
        format!("eval {evil}=absent"),
        format!("eval greedy --games {evil}"),
        format!("tournament greedy random --out {evil} --list-jobs"),
        "eval greedy --game bad.toml".into(),
    ] {
        // clap strips escapes itself only when it sees a pipe.
        let output = sandbox.command(&command).env("CLICOLOR_FORCE", "1").output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!text.is_empty() && !text.contains(['\x1b', '\u{9b}', '\x07']), "{text:?}");
    }
    assert_eq!(sandbox.json(&format!("tournament --resume {evil} --list-jobs"))["folder"], evil);
}

#[test]
fn an_empty_settings_file_is_refused() {
    let sandbox = Sandbox::new();
    for text in ["", "\u{feff}\r\n# steps = 5\r\n"] {
        sandbox.write("none.toml", text);
        sandbox.refuses("train none.toml --time 0s", &["none.toml", "empty"]);
        sandbox.refuses("eval greedy --game none.toml", &["none.toml", "empty"]);
    }
}
