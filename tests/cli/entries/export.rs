//! `export`, from a model to a header that passes `check`.

use snake_arena::env::DuelRules;

use super::random_model;
use crate::optional::lacks_cxx;
use crate::program::Sandbox;

fn with_model() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("model.safetensors", random_model(|_| ()).to_bytes());
    sandbox
}

#[test]
fn a_header_plays_as_its_model_and_is_fit_to_hand_in() {
    if lacks_cxx() {
        return;
    }
    let sandbox = with_model();
    let check = &sandbox.json("export model.safetensors --number 25 --games 4 --json")["check"];
    assert!(check["positions"].as_u64().unwrap() > 200);
    assert_eq!(check["agreed"], check["positions"]);
    assert_eq!(check["header"]["mean_food"], check["model"]["mean_food"]);
    let report = sandbox.json("check machine25.h --games 2 --json");
    assert_eq!(report["findings"], serde_json::json!([]));
}

#[test]
fn a_header_for_the_second_framework_plays_as_its_model_there() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    let check = &sandbox.json("export master --number 1 --framework 2 --games 4 --json")["check"];
    assert_eq!(check["agreed"], check["positions"]);
    let literals = sandbox.read("machine1.h").matches('"').count() / 2;
    assert!(literals < 65_536 / 200, "{literals}");
}

#[test]
fn another_model_is_distilled_by_the_commands_in_the_message() {
    let sandbox = Sandbox::new();
    sandbox.ok("train smoke --steps 1000 --out \"it's mine\"");
    let refusal = sandbox.run("export \"it's mine\" --number 3");
    assert_eq!(refusal.status.code(), Some(2));
    let message = String::from_utf8(refusal.stderr).unwrap();
    let commands: Vec<_> =
        message.lines().filter_map(|it| it.strip_prefix("  snake-arena ")).collect();
    sandbox.ok(&format!("{} --steps 2000 --set eval.games=2", commands[0]));
    assert!(sandbox.read("runs/entry/config.toml").contains("it's mine"));
    sandbox.ok(&format!("{} --games 0", commands[1]));
    assert!(sandbox.read("machine3.h").contains("bool check3("));
}

#[test]
fn only_a_model_of_other_rules_is_warned_of() {
    let sandbox = Sandbox::new();
    let mut rules = DuelRules::default();
    rules.target = 5;
    sandbox.write("short.safetensors", random_model(|it| it.rules = rules.into()).to_bytes());
    for (agent, is_warned) in [("master", false), ("short.safetensors", true)] {
        let output = sandbox.run(&format!("export {agent} --number 1 --games 0"));
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("other rules"), is_warned);
    }
}

#[test]
fn without_a_compiler_the_header_is_written_but_the_export_fails() {
    let sandbox = with_model();
    let mut command = sandbox.command("export model.safetensors --number 1");
    let output = command.env("CXX", "no-such-compiler").output().unwrap();
    assert!(output.status.code() == Some(1) && sandbox.path("machine1.h").exists());
    assert!(String::from_utf8_lossy(&output.stderr).contains("--games 0"));
}

#[test]
fn what_cannot_be_exported_is_refused() {
    let sandbox = with_model();
    sandbox
        .write("huge.safetensors", random_model(|it| it.architecture.embedding = 400).to_bytes());
    sandbox.refuses("export huge.safetensors --number 1", &["2 MB", "at most"]);
    sandbox.refuses("export search --number 1", &["teacher.agent=search"]);
    sandbox.refuses("export model.safetensors:lookahead=2 --number 1", &["alone"]);
    sandbox.refuses("export model.safetensors --number 1 --out a.csv", &[".h"]);
    assert!(!sandbox.path("machine1.h").exists());
}

#[test]
fn only_an_unedited_header_is_replaced() {
    let sandbox = with_model();
    sandbox.write("machine1.h", "// a week's work");
    sandbox.refuses("export model.safetensors --number 1", &["machine1.h", "exists"]);
    assert_eq!(sandbox.read("machine1.h"), "// a week's work");

    let export = "export model.safetensors --number 2 --games 0";
    sandbox.ok(export);
    let written = sandbox.read("machine2.h");
    let (code, _) = written.trim_end().rsplit_once('\n').unwrap();
    let tuned = |text: &str| text.replace("IDLE_LIMIT2 = 200", "IDLE_LIMIT2 = 100");
    let without_checksum = format!("{code}\n");
    for edited in [written.clone() + "// mine", tuned(&written), tuned(&without_checksum)] {
        sandbox.write("machine2.h", &edited);
        sandbox.refuses(export, &["machine2.h", "your own work"]);
        assert!(sandbox.read("machine2.h") == edited);
    }
    sandbox.write("machine2.h", without_checksum);
    sandbox.ok(export);
    sandbox.write("machine2.h", format!("\u{feff}{}", written.replace('\n', "\r\n")));
    sandbox.ok("export master --number 2 --games 0");
    assert!(sandbox.read("machine2.h") != written);
}
