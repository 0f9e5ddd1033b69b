//! `sweep`, with trials of a few thousand steps.

use serde_json::Value;

use crate::program::Sandbox;

const TINY: &str = r#"
[settings]
steps = 3000
log_every = 1000
network.hidden = [8]
dqn = { replay = 2000, warmup = 500 }
eval = { every = 1500, games = 2, final_games = 20, opponents = "random" }
"#;

fn write(sandbox: &Sandbox, seeds: &str, rest: &str) {
    sandbox.write("s.toml", format!("version = 1\nbase = 'smoke'\nseeds = {seeds}\n{TINY}{rest}"));
}

fn pending(sandbox: &Sandbox, file: &str) -> Vec<Value> {
    sandbox.json(&format!("sweep '{file}' --pending"))["pending"].as_array().unwrap().clone()
}

fn folder(trial: &Value) -> String {
    format!("runs/s/{}", trial["folder"].as_str().unwrap())
}

#[test]
fn a_sweep_lies_over_a_file_and_its_summary_is_a_table_of_settings() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("study")).unwrap();
    sandbox.write("study/mine.toml", "base = 'smoke'\ngamma = 0.875\ndqn.n_step = 2");
    let settings = TINY.replace(r#""random""#, r#"["random", "greedy"]"#);
    let variants = "[[variants]]\nname = 'plain'\n[[variants]]\nname = 'far'\ndqn.n_step = 5";
    sandbox.write("study/s.toml", format!("base = 'mine.toml'\nseeds = 1\n{settings}{variants}"));
    sandbox.ok("sweep study/s.toml");
    let number = |text: &String| text.parse::<f64>().unwrap();
    let summary = sandbox.rows("runs/s/summary.csv");
    for (name, n_step) in [("plain", "2"), ("far", "5")] {
        let row = summary.iter().find(|row| row["setting"] == name).unwrap();
        let file = |file| format!("runs/s/{name}-seed1/{file}");
        assert_eq!(row["dqn.n_step"], n_step);
        assert!(sandbox.read(&file("config.toml")).contains("gamma = 0.875"));
        let closing: Value = serde_json::from_str(&sandbox.read(&file("result.json"))).unwrap();
        assert_eq!(closing["results"][1]["score"], number(&row["score_against_greedy"]));
        assert_eq!(closing["results"][0]["score"], number(&row["score_against_random"]));
        let evaluations = sandbox.rows(&file("eval.csv"));
        let last = evaluations.iter().rev().take(2).map(|row| number(&row["score"]));
        let is_best = closing["best_step"] == closing["steps"];
        let last = if is_best { number(&row["iqm"]) } else { last.sum::<f64>() / 2.0 };
        assert_eq!(number(&row["last_iqm"]), last);
        let food =
            ["_low", "", "_high"].map(|end| number(&evaluations[0][&format!("mean_food{end}")]));
        assert!(food.is_sorted() && food[0] < food[2]);
    }
    sandbox.write("study/mine.toml", "gama = 0.9");
    sandbox.refuses("sweep study/s.toml", &["mine.toml", "`gamma`"]);
}

#[test]
fn a_sweep_ranks_its_settings_and_reuses_exactly_what_still_applies() {
    let sandbox = Sandbox::new();
    write(&sandbox, "3", "[grid]\ndqn.n_step = [1, 3]");
    let summary = sandbox.json("sweep s.toml --json --jobs 2");
    let [best, worst] = &summary["settings"].as_array().unwrap()[..] else { panic!("{summary}") };
    let number = |value: &Value| value.as_f64().unwrap();
    assert!(number(&best["iqm"]) >= number(&worst["iqm"]));
    assert!(number(&best["iqm_low"]) <= number(&best["iqm"]));
    let mut sum = 0.0;
    for trial in best["trials"].as_array().unwrap() {
        let report = sandbox.read(&format!("{}/result.json", folder(trial)));
        sum += number(&serde_json::from_str::<Value>(&report).unwrap()["results"][0]["score"]);
        assert!(!sandbox.path(folder(trial)).join("checkpoint.bin").exists());
        assert!(sandbox.path(folder(trial)).join("curve.svg").exists());
    }
    assert!((number(&best["iqm"]) - sum / 3.0).abs() < 1e-9);
    assert_eq!(sandbox.read("runs/s/summary.csv").lines().count(), 3);
    assert!(sandbox.read("runs/s/curve.svg").contains("dqn.n_step=3 (3 seeds)"));
    assert_eq!(sandbox.json("sweep s.toml --json"), summary);

    for (seeds, rest, to_do) in [
        ("4", "[grid]\n'dqn.n_step' = [1, 2, 3]", 6),
        ("[2]", "[[variants]]\nname = 'renamed'\ndqn.n_step = 3", 0),
        ("3", "gamma = 0.9\n[grid]\ndqn.n_step = [1, 3]", 6),
    ] {
        write(&sandbox, seeds, rest);
        assert_eq!(pending(&sandbox, "s.toml").len(), to_do, "{rest}");
    }
}

#[test]
fn a_failed_trial_is_shown_and_retried_and_a_stopped_one_resumes() {
    let sandbox = Sandbox::new();
    write(&sandbox, "2", "");
    let trials = pending(&sandbox, "s.toml");
    for trial in &trials {
        sandbox.write("trial.toml", trial["config"].as_str().unwrap());
        let steps = &sandbox.read("trial.toml").parse::<toml::Table>().unwrap()["steps"];
        sandbox.ok(&format!("train trial.toml --steps {steps} --time 0s --out {}", folder(trial)));
    }
    let checkpoint = format!("{}/checkpoint.bin", folder(&trials[0]));
    sandbox.write(&checkpoint, "damaged");
    let output = sandbox.run("sweep s.toml --jobs 1");
    let table = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(1), "{table}");
    assert!(table.contains("1/2") && table.contains("seed1 failed"), "{table}");
    assert_eq!(sandbox.json("sweep s.toml --summary --json")["settings"][0]["failed"], 1);

    std::fs::remove_file(sandbox.path(checkpoint)).unwrap();
    assert_eq!(sandbox.json("sweep s.toml --json")["settings"][0]["finished"], 2);
    assert!(sandbox.path(format!("{}.old1/last.safetensors", folder(&trials[0]))).exists());

    // A trial is the very run that `train` makes of its settings.
    sandbox.ok("train trial.toml --out alone");
    let [alone, swept] = ["alone".into(), folder(&trials[1])]
        .map(|run| std::fs::read(sandbox.path(run).join("best.safetensors")).unwrap());
    assert!(alone == swept);
    let config = format!("{}/config.toml", folder(&trials[0]));
    sandbox.write(&config, sandbox.read(&config).replace("n_step = 5", "n_step = 4"));
    sandbox.refuses("sweep s.toml", &["config.toml", "other settings"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_the_trials_under_way() {
    use std::process::Stdio;
    let sandbox = Sandbox::new();
    write(&sandbox, "1", "[grid]\nsteps = [1e12]");
    let trial = sandbox.path(folder(&pending(&sandbox, "s.toml")[0]));
    let mut command = sandbox.command("sweep s.toml");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !trial.join("train.csv").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let second = sandbox.run("sweep s.toml --summary");
    crate::program::send("INT", &child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(trial.join("checkpoint.bin").exists());
    assert!(String::from_utf8_lossy(&second.stderr).contains("another process"));
}

#[test]
fn random_samples_stay_in_range_and_more_of_them_keep_the_first() {
    let sandbox = Sandbox::new();
    let sample = |count| {
        let settings = "optimizer.learning_rate = { log_uniform = [1e-5, 1e-1] }\n\
            gamma = { uniform = [0.9, 1] }\ndqn.n_step = { integers = [2, 3] }\ndqn.batch = [8, 16]";
        write(
            &sandbox,
            "1",
            &format!("[random]\nsamples = {count}\n[random.settings]\n{settings}"),
        );
        pending(&sandbox, "s.toml")
    };
    let trials = sample(40);
    assert_eq!(trials[..3], sample(3));
    let read = |trial: &Value| toml::from_str(trial["config"].as_str().unwrap()).unwrap();
    let configs: Vec<snake_train::Config> = trials.iter().map(read).collect();
    let count = |test: fn(&&snake_train::Config) -> bool| configs.iter().filter(test).count();
    assert_eq!(count(|config| (0.9..=1.0).contains(&config.gamma)), 40);
    assert_eq!(count(|config| (2..=3).contains(&config.dqn.n_step)), 40);
    assert!((10..30).contains(&count(|config| config.dqn.n_step == 3)));
    assert!((10..30).contains(&count(|config| config.dqn.batch == 8)));
    assert!((10..30).contains(&count(|config| config.optimizer.learning_rate < 1e-3)));
}

#[test]
fn the_shipped_ablation_has_distinct_trials_and_the_first_manifest_still_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", include_str!("../../configs/sweeps/dqn-ablation.toml"));
    assert_eq!(pending(&sandbox, "s.toml").len(), 32);
    sandbox.write("board.toml", include_str!("../../configs/sweeps/board-ablation.toml"));
    assert_eq!(pending(&sandbox, "board.toml").len(), 10);

    sandbox.write("sweep.json", r#"{"format":1,"settings":[{"name":"old","trials":["runs"]}]}"#);
    sandbox.write("runs/eval.csv", "step,score\n1,0.25\n");
    sandbox.ok("plot .");
    assert!(sandbox.read("plot.svg").contains("\nold\n"));
}

#[test]
fn a_bad_file_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    for (seeds, rest, word) in [
        ("1", "[grid]\ndqn.batc = [8]", "`batch`"),
        ("1", "[grid]\ngamma = [0.9, 2]", "gamma=2"),
        ("1", "[grid]\ngamma = []", "grid.gamma"),
        ("1", "[grid]\nopponents = ['greedy', 'gredy']", "`greedy`"),
        ("1", "[grid]\nseed = [1, 2]", "`seeds`"),
        ("1", "[grid]\nppo.clip = [0.1, 0.2]", "`ppo.clip` has no effect"),
        ("1", "ppo.clip = 0.1", "`ppo.clip` has no effect"),
        ("1", "[gird]", "`grid`"),
        ("1", "[[variants]]\ngamma = 0.9", "name"),
        ("1", "[[variants]]\nname = 'a'\ngamma = 0.9\n[grid]\ngamma = [1]", "twice"),
        ("1", "[random]\nsamples = 2\nsettings.gamma.log_uniform = [0, 1]", "above 0"),
        ("1", "[random]\nsamples = 2\nsettings.gamma.unifrom = [0, 1]", "`uniform`"),
        ("0", "", "seeds"),
        ("10000", "[grid]\ngamma = [0.9, 1]", "10000"),
    ] {
        write(&sandbox, seeds, rest);
        sandbox.refuses("sweep s.toml", &["s.toml", word]);
    }
    sandbox.write("s.toml", "");
    sandbox.refuses("sweep s.toml", &["s.toml", "empty"]);
    assert!(!sandbox.path("runs").exists());
    write(&sandbox, "1", "");
    sandbox.refuses("sweep s.toml --out .", &["--out"]);
}

#[test]
fn a_sweep_of_the_second_release_finds_its_trials_and_keeps_its_schedules() {
    let sandbox = Sandbox::new();
    let stored = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sweep-v2");
    let trials = ["plain.0a3eff2b-seed1", "short-decay.fb3f9ce1-seed1"];
    let files = trials.map(|trial| {
        ["config.toml", "result.json", "eval.csv"].map(|file| format!("{trial}/{file}"))
    });
    for file in files.as_flattened().iter().map(String::as_str).chain(["sweep.json"]) {
        let copy = sandbox.path("runs/s").join(file);
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(stored.join(file), copy).unwrap();
    }
    let file = std::fs::read_to_string(stored.join("s.toml")).unwrap();
    sandbox.write("s.toml", &file);
    let summary = sandbox.json("sweep s.toml --summary --json");
    for (setting, trial) in summary["settings"].as_array().unwrap().iter().zip(trials) {
        assert_eq!(
            (&setting["trials"][0]["folder"], &setting["iqm"]),
            (&trial.into(), &1.0.into())
        );
    }
    sandbox.write("s.toml", file.replace("seeds = 1", "seeds = 2"));
    let new = pending(&sandbox, "s.toml");
    assert_eq!(new.len(), 2);
    assert!(new[0]["config"].as_str().unwrap().contains("decay_steps = 300000"));
}

#[cfg(unix)]
#[test]
fn a_trial_is_not_reused_once_a_bots_script_has_changed() {
    let sandbox = Sandbox::new();
    let bot = "while read -r w a r; do case $w in start) echo ready;; go) echo 0;; esac; done";
    sandbox.write("bot.sh", bot);
    write(&sandbox, "1", "[grid]\neval.opponents = ['cmd:sh bot.sh']");
    let first = folder(&pending(&sandbox, "s.toml")[0]);
    sandbox.ok("sweep s.toml");
    sandbox.write("bot.sh", bot.replace("echo 0", "echo 1"));
    assert_ne!(folder(&pending(&sandbox, "s.toml")[0]), first);
    sandbox.write("bot.sh", bot);
    assert!(pending(&sandbox, "s.toml").is_empty());
}

#[test]
fn settings_are_compared_with_a_base_and_their_trials_are_rated() {
    let sandbox = Sandbox::new();
    let variants = "[[variants]]\nname = 'frozen'\noptimizer.learning_rate = 1e-12\n\
                    [[variants]]\nname = 'plain'";
    write(&sandbox, "3", &format!("keep_models = 2\n{variants}"));
    let of = |summary: &Value, name: &str| {
        summary["settings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["setting"] == name)
            .unwrap()
            .clone()
    };
    let number = |value: &Value| value.as_f64().unwrap();
    let summary = sandbox.json("sweep s.toml --json");
    let (frozen, plain) = (of(&summary, "frozen"), of(&summary, "plain"));
    assert_eq!((&summary["base"], frozen.get("difference")), (&"frozen".into(), None));
    assert_eq!(number(&plain["difference"]), number(&plain["iqm"]) - number(&frozen["iqm"]));
    let row = sandbox.rows("runs/s/summary.csv").into_iter().find(|it| it["setting"] == "plain");
    for key in ["difference", "difference_low", "improvement", "improvement_high"] {
        assert_eq!(row.as_ref().unwrap()[key].parse(), Ok(number(&plain[key])));
    }
    let turned = of(&sandbox.json("sweep s.toml --json --base plain"), "frozen");
    assert_eq!(number(&turned["difference_high"]), -number(&plain["difference_low"]));
    assert!((number(&turned["improvement"]) + number(&plain["improvement"]) - 1.0).abs() < 1e-9);
    assert!(sandbox.ok("sweep s.toml").contains("Compared with frozen"));
    sandbox.refuses("sweep s.toml --base plane", &["`plain`"]);

    let ladder = sandbox.json("ladder runs/s runs/s/plain-seed1 --anchor random --games 2 --json");
    assert_eq!(ladder["runs"].as_array().unwrap().len(), 6);
    assert!(sandbox.read("runs/s/ladder.svg").contains("plain (3 seeds)"));
    assert_eq!(sandbox.rows("runs/s/ladder-matrix.csv").len(), 13);
    sandbox.ok("plot runs/s -y elo");
}
