//! The second thing that a user does: extending a run, starting from one, and fitting one to a time.

use std::time::Instant;

use serde_json::Value;

use crate::program::Sandbox;

const FEW: &str = "--set eval.games=2 --set eval.final_games=2";
const SMALL_PPO: &str =
    "--set games_at_once=16 --set shards=1 --set ppo.rollout=8 --set ppo.batch=64";
const SMALL_NETWORK: &str =
    "--set network.embedding=8 --set network.token=8 --set network.hidden=[8]";

fn bytes(sandbox: &Sandbox, file: &str) -> Vec<u8> {
    std::fs::read(sandbox.path(file)).unwrap()
}

fn weights(sandbox: &Sandbox, file: &str) -> Vec<f32> {
    let model = snake_train::Model::load(&sandbox.path(file)).unwrap();
    model.tensors().flat_map(|(.., numbers)| numbers.to_vec()).collect()
}

fn messages(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.run(arguments);
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{arguments}: {messages}");
    messages
}

fn setting(sandbox: &Sandbox, run: &str, key: &str) -> toml::Value {
    let table: toml::Table = sandbox.read(&format!("{run}/config.toml")).parse().unwrap();
    key.split('.').fold(table.into(), |value: toml::Value, part| value[part].clone())
}

#[test]
fn an_extended_league_keeps_its_model_trains_exploiters_and_repeats() {
    let sandbox = Sandbox::new();
    let league = "--set league.exploiter_pool=32 --set league.exploiter_every=25% --set league.exploiter_styles=[]";
    sandbox.ok(&format!(
        "train grandmaster {FEW} {SMALL_PPO} {SMALL_NETWORK} {league} --set eval.every=50% --steps 2000 --out run"
    ));
    let exploiters = || {
        let log = sandbox.read("run/opponents.csv");
        let rows = log.lines().rev().take(32).map(|row| row.split(',').collect::<Vec<_>>());
        rows.filter(|row| row[5] != "0.0").count()
    };
    let finished = bytes(&sandbox, "run/best.safetensors");
    assert_eq!(exploiters(), 3);

    let printed = sandbox.ok("train --resume run --steps 4096");
    assert!(printed.contains("finished-2048.safetensors"), "{printed}");
    assert!(bytes(&sandbox, "run/finished-2048.safetensors") == finished);
    // At steps 2048 and 3072.
    assert_eq!(exploiters(), 5);

    sandbox.ok("train run/config.toml --out again");
    for file in ["best", "last", "finished-2048"].map(|name| format!("{name}.safetensors")) {
        assert!(
            bytes(&sandbox, &format!("run/{file}")) == bytes(&sandbox, &format!("again/{file}"))
        );
    }
    let edited =
        sandbox.read("run/config.toml").replace("decay_steps = \"100%\"", "decay_steps = 99");
    sandbox.write("run/config.toml", edited);
    sandbox.ok("train --resume run --steps 4224");
    let said = messages(&sandbox, "train run/config.toml --out other");
    assert!(said.contains("will not repeat") && said.contains("decay_steps"), "{said}");
}

#[test]
fn a_harmed_model_replaces_neither_its_parent_nor_a_finished_one() {
    let sandbox = Sandbox::new();
    let harm =
        "--set optimizer.learning_rate=0.05 --set optimizer.decay_to=1 --set optimizer.average=0";
    let judged = "--set eval.games=20 --set eval.final_games=20 --set eval.every=100% --set eval.choose=false";
    let said = messages(
        &sandbox,
        &format!(
            "train --from grandmaster {SMALL_PPO} {harm} {judged} --set keep_models=2 --steps 4k --out run"
        ),
    );
    assert!(
        said.lines().any(|line| line.contains("step     0") && !line.contains("left")),
        "{said}"
    );
    for arguments in ["", "--steps 5k"] {
        let report = sandbox.json(&format!("train --resume run --json {arguments}"));
        assert_eq!((&report["best_step"], &report["parent"]["is_best"]), (&0.into(), &true.into()));
        assert!(report["parent"]["result"]["score"].as_f64().unwrap() < 0.2, "{report}");
        assert!(weights(&sandbox, "run") == weights(&sandbox, "run/start.safetensors"));
    }
    assert!(sandbox.read("run/eval.csv").contains(",grandmaster,20,"));
    let ladder = sandbox.json("ladder run --games 20 --json");
    assert_eq!(
        (&ladder["runs"][0]["models"][0]["step"], &ladder["runs"][0]["trend"]),
        (&0.into(), &"circles".into())
    );
}

#[test]
fn a_child_resumes_and_repeats_whatever_becomes_of_its_parent() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("train smoke {FEW} --steps 3k --out first"));
    sandbox.ok(&format!("train --from first {FEW} --steps 3k --out second"));
    std::fs::remove_dir_all(sandbox.path("first")).unwrap();
    sandbox.ok(&format!("train solo {FEW} --steps 1 --out first"));

    sandbox.ok("train second/config.toml --out again");
    assert!(
        bytes(&sandbox, "second/last.safetensors") == bytes(&sandbox, "again/last.safetensors")
    );
    assert_eq!(sandbox.json("train --resume second --steps 3200 --json")["steps"], 3200);
}

#[test]
fn a_child_has_its_parents_learner_and_aids_unless_a_preset_is_named() {
    let sandbox = Sandbox::new();
    let brief = format!("{FEW} --steps 1");
    sandbox.ok(&format!(
        "train duel-dqn {brief} --set env.early_ending.share=0 --set starts.ring=0 --out first"
    ));
    let said = messages(&sandbox, &format!("train --from first {brief} --out child"));
    assert!(said.contains("optimizer.learning_rate = 0.00005 (was 0.004)"), "{said}");
    std::fs::copy(sandbox.path("first/last.safetensors"), sandbox.path("bare.safetensors"))
        .unwrap();
    sandbox.ok(&format!("train --from bare.safetensors {brief} --out bare"));
    for key in
        ["shards", "optimizer.muon", "dqn", "opponents", "league", "env.early_ending", "starts"]
    {
        for run in ["child", "bare"] {
            assert_eq!(
                setting(&sandbox, run, key),
                setting(&sandbox, "first", key),
                "{run}: {key}"
            );
        }
    }
    assert_eq!(setting(&sandbox, "child", "eval.choose"), true.into());

    sandbox.ok(&format!("train smoke --from first {brief} --out named"));
    assert_eq!(setting(&sandbox, "named", "dqn.batch"), 128.into());
    assert_eq!(setting(&sandbox, "named", "env.early_ending.share"), 1.0.into());
}

#[test]
fn a_budget_of_time_gives_a_whole_run_that_repeats() {
    let sandbox = Sandbox::new();
    let began = Instant::now();
    let report = sandbox.json(&format!("train smoke {FEW} --time 1500ms --out run --json"));
    assert!(began.elapsed().as_secs() < 60 && report["results"][0]["score"].is_number());
    let steps = setting(&sandbox, "run", "steps").as_integer().unwrap();
    assert!((steps..steps + 256).contains(&report["steps"].as_i64().unwrap()), "{report}");

    sandbox.ok("train run/config.toml --out again");
    for file in ["best.safetensors", "last.safetensors"] {
        assert!(
            bytes(&sandbox, &format!("run/{file}")) == bytes(&sandbox, &format!("again/{file}"))
        );
    }
    let paused = sandbox.json(&format!("train smoke {FEW} --steps 1e12 --time 1s --json"));
    assert_eq!((&paused["paused"], &paused["results"][0]["games"]), (&true.into(), &2.into()));
}

#[test]
fn an_attacker_starts_from_its_victim_and_a_failed_attack_sets_no_bound() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok(&format!("exploit grandmaster {FEW} {SMALL_PPO} --steps 1 --out run"));
    assert!(printed.contains("has failed") && !printed.contains("at most"), "{printed}");
    assert_eq!(setting(&sandbox, "run", "init"), "grandmaster".into());
}

#[test]
fn scores_against_training_opponents_are_marked_and_models_hold_nothing_private() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("train smoke {FEW} --steps 1 --out secret/teacher"));
    let teacher = sandbox.path("secret/teacher").display().to_string().replace('\\', "/");
    let arguments = format!(
        "train smoke {FEW} --steps 1 --set 'teacher.agent={teacher}' --set 'opponents=[\"greedy:noise=0.1\", \"{teacher}\"]' \
         --set 'eval.opponents=[\"greedy\", \"random\"]' --out run --json"
    );
    let report = sandbox.json(&arguments);
    assert_eq!([0, 1].map(|it| &report["results"][it]["is_training_opponent"]), [true, false]);
    assert_eq!((&report["teachers"][0], &report["updates"]), (&"teacher".into(), &0.into()));
    assert!(!String::from_utf8_lossy(&bytes(&sandbox, "run/best.safetensors")).contains("secret"));

    sandbox.ok(&format!("train --from run {FEW} --steps 1 --set opponents=random --out child"));
    for (arguments, mark) in [
        ("child --vs greedy", Value::Bool(true)),
        ("child --vs secret/teacher/best.safetensors", true.into()),
        ("child --vs heuristic", false.into()),
        ("master --vs heuristic", true.into()),
        ("grandmaster --vs heuristic", false.into()),
        ("greedy --vs heuristic", Value::Null),
    ] {
        let judged = sandbox.json(&format!("eval {arguments} --games 2 --json"));
        assert_eq!(judged["is_training_opponent"], mark, "{arguments}");
    }
    assert!(
        sandbox.ok("eval child --vs random --games 2").contains("trained against this opponent")
    );
}

#[test]
fn settings_that_leave_a_run_nothing_to_do_are_refused_before_it_starts() {
    let sandbox = Sandbox::new();
    for (settings, key) in [
        ("starts.usual=0 --set starts.random=0 --set starts.ring=0", "no start"),
        ("starts.random=0 --set starts.ring=0 --set starts.cut=5", "`starts.cut`"),
        ("league.exploiters=1 --set league.exploiter_every=200%", "`league.exploiter_every`"),
        ("dqn.warmup=5000", "`dqn.warmup`"),
        ("league.exploiters=1 --set league.exploiter_styles=[{},{dqn.replay=1e9}]", "memory"),
    ] {
        sandbox.refuses(&format!("train duel-dqn --steps 1000 --set {settings}"), &[key]);
    }
    sandbox.write("mine.toml", "base = 'duel-dqn'\nnetwork.dueling = true");
    sandbox.refuses("train mine.toml", &["mine.toml", "`network.dueling` has no effect"]);

    std::fs::create_dir(sandbox.path("boards")).unwrap();
    let board = ">>P...\n..*...\n...W<<\n";
    let small = "train smoke --set rules.rows=3 --set rules.columns=6 --set starts.folder=boards";
    for (note, word) in
        [("rules.target=1", "rules.target"), ("ended=death winner=pink", "end of a game")]
    {
        sandbox.write("boards/race.txt", format!("{board}{note}"));
        sandbox.refuses(small, &["race.txt", word]);
    }
    sandbox.refuses("eval greedy --from boards/race.txt", &["race.txt", "end of a game"]);
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_sweep_gives_one_file_one_score_and_lists_trials_too_large_for_this_machine() {
    let sandbox = Sandbox::new();
    let settings = "base = 'smoke'\nseeds = 1\n[settings]\n";
    let judged = "steps = 64\neval = { choose = false, games = 2, final_games = 14, opponents = ['random', 'heuristic'] }";
    sandbox.write("s.toml", format!("{settings}{judged}"));
    let standing = &sandbox.json("sweep s.toml --json")["settings"][0];
    assert_eq!(standing["iqm"], standing["last_iqm"]);
    assert_eq!(standing["trained_against"], serde_json::json!(["heuristic"]));

    sandbox.write("large.toml", format!("{settings}dqn.replay = 1e9"));
    assert!(
        sandbox.json("sweep large.toml --pending")["pending"][0]["memory"].as_f64() > Some(1e12)
    );
    sandbox.ok("sweep large.toml --summary");
    sandbox.refuses("sweep large.toml", &["memory"]);
}
