//! Nothing changes a result in silence: rules, entrants, limits and forfeits.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::program::Sandbox;

const TINY: &str = "base = 'smoke'\nseeds = 1\n[settings]\nsteps = 600\nnetwork.hidden = [4]\n\
                    dqn = { replay = 2k, warmup = 500 }\neval = { games = 2, final_games = 2 }\n";

fn messages(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.run(arguments);
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{arguments}: {messages}");
    messages
}

#[test]
fn rules_from_a_model_are_said_and_conflicts_refused() {
    let sandbox = Sandbox::new();
    for rows in [20, 21] {
        sandbox.ok(&format!(
            "train smoke --out r{rows} --steps 600 --set rules.rows={rows} --set network.hidden=4 \
             --set eval.games=2 --set eval.final_games=2"
        ));
    }
    for command in ["eval territory --vs r20 --games 2", "tournament greedy r20"] {
        let said = messages(&sandbox, command);
        assert!(said.contains("`r20`: the duel with rows = 20"), "{said}");
    }
    sandbox.write("entry.h", "int machine_move() {}");
    for command in ["eval r20 --vs r21", "tournament greedy r20 r21", "play r20 entry.h"] {
        sandbox.refuses(command, &["rows = 20", "--game"]);
    }
    assert_eq!(messages(&sandbox, "eval r20 --vs r21 --games 2 --game r21/config.toml"), "");
}

#[test]
fn a_header_that_is_only_included_is_no_entrant_and_errors_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("snake.h", "int machine_move(int);");
    sandbox.write("tools.h", "#include \"Snake.h\"");
    sandbox.write("lost.h", "#include \"tools.h\"\n#include \"lost.h\"");
    let printed = sandbox.ok("tournament lost.h snake.h tools.h greedy --out t");
    assert!(
        printed.contains("lost.h forfeited 2 of 2 games; first: does not compile"),
        "{printed}"
    );
    let standings = sandbox.read("t/standings.csv");
    assert_eq!(standings.lines().count(), 3);
    assert!(standings.ends_with(",0,does not compile or cannot run\n"), "{standings}");
    assert!(sandbox.read("t/errors/1-lost_h.txt").contains("defines no `machine_move`"));
}

#[test]
fn a_tournament_goes_on_with_its_own_limits() {
    let sandbox = Sandbox::new();
    sandbox.ok("tournament greedy random --out t --move-time 5s --bot-memory 64 --list-jobs");
    sandbox.refuses("tournament --resume t --move-time 1s", &["--move-time=5s"]);
    sandbox.ok("tournament --resume t --bot-memory 64");
    sandbox.ok("tournament greedy random --out t");
}

#[test]
fn a_sweep_goes_on_with_its_own_limits_and_shows_forfeits() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", TINY);
    sandbox.ok("sweep s.toml --pending --move-time 3s");
    let listing = sandbox.json("sweep s.toml --pending --bot-memory 64");
    let options = listing["options"].as_array().unwrap();
    assert!(
        options.contains(&json!("--move-time=3s")) && options.contains(&json!("--bot-memory=64"))
    );
    sandbox.ok("sweep s.toml");
    sandbox.refuses("sweep s.toml --move-time 1s", &["--move-time=3s"]);

    let file = format!("runs/s/{}/result.json", listing["pending"][0]["folder"].as_str().unwrap());
    let mut report: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    report["results"][0]["opponent_forfeits"] = 2.into();
    report["results"][0]["first_forfeit"] = "crashed".into();
    sandbox.write(&file, report.to_string());
    assert!(
        sandbox
            .ok("sweep s.toml")
            .contains("2 of its closing games were forfeited; first: crashed")
    );
    assert!(sandbox.read("runs/s/summary.csv").contains(",1,2,crashed,"));
}

#[test]
fn a_closed_pipe_does_not_hide_a_failed_sweep() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", TINY);
    let listing = sandbox.json("sweep s.toml --pending");
    // A file stands where the trial's folder is to be.
    sandbox.write(&format!("runs/s/{}", listing["pending"][0]["folder"].as_str().unwrap()), "");
    let (_, closed) = std::io::pipe().unwrap();
    let status = sandbox.command("sweep s.toml").stdout(closed).stderr(Stdio::null()).status();
    assert_eq!(status.unwrap().code(), Some(1));
}
