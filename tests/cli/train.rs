//! `train` and `presets`, with interruptions by real signals.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::program::{Sandbox, send};

const QUICK: &str = "train smoke --steps 60000 --set log_every=2000 --set dqn.replay=4000 --set eval.games=4 \
    --set eval.every=20000 --set eval.final_games=20";

fn rows(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let without_timings = |line: &str| {
        let timings = if file.ends_with("train.csv") { 1..3 } else { 1..2 };
        line.split(',')
            .enumerate()
            .filter(|(index, _)| !timings.contains(index))
            .map(|(_, cell)| cell)
            .collect::<Vec<_>>()
            .join(",")
    };
    std::fs::read_to_string(sandbox.path(file))
        .unwrap_or_default()
        .lines()
        .map(without_timings)
        .collect()
}

/// Starts the program, and waits until the run in `broken` has logged more than `logged` rows.
fn start_until(sandbox: &Sandbox, mut command: Command, logged: usize) -> Child {
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while rows(sandbox, "broken/train.csv").len() <= logged {
        assert!(Instant::now() < deadline, "the run made no progress");
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

#[test]
fn a_run_leaves_its_files_and_prints_its_score() {
    let sandbox = Sandbox::new();
    let output = sandbox.ok(&format!("{QUICK} --set eval.every=60000"));
    assert!(output.contains("against heuristic (95% interval"), "{output}");
    for file in [
        "config.toml",
        "train.csv",
        "eval.csv",
        "best.safetensors",
        "last.safetensors",
        "checkpoint.bin",
    ] {
        assert!(sandbox.path("runs/smoke-1").join(file).is_file(), "{file}");
    }
    assert_eq!(sandbox.json("eval runs/smoke-1 --games 10 --json")["games"], 10);

    // The resolved settings repeat the run, in a folder of its own.
    sandbox.ok("train runs/smoke-1/config.toml");
    assert_eq!(rows(&sandbox, "runs/smoke-1/train.csv"), rows(&sandbox, "runs/config-1/train.csv"));
    sandbox.refuses("train smoke --out runs/smoke-1", &["runs/smoke-1", "--resume"]);
    sandbox.refuses("eval runs/smoke-1 --game solo", &["plays duel"]);
    sandbox.refuses("train solo --from runs/smoke-1", &["plays duel"]);
    assert_eq!(sandbox.json("train --resume runs/smoke-1 --steps 64k --json")["steps"], 64_000);
}

#[cfg(unix)]
#[test]
fn a_hangup_stops_a_run_unless_it_is_under_nohup() {
    for (wrapper, code) in [("env", 130), ("nohup", 0)] {
        let sandbox = Sandbox::new();
        let program = sandbox.command(&format!("{QUICK} --out broken"));
        let mut command = Command::new(wrapper);
        command.arg(program.get_program()).args(program.get_args()).current_dir(sandbox.path(""));
        let mut child = start_until(&sandbox, command, 1);
        send("HUP", &child);
        assert_eq!(child.wait().unwrap().code(), Some(code), "{wrapper}");
    }
}

#[cfg(unix)]
#[test]
fn a_run_that_is_signalled_and_killed_ends_like_a_whole_one() {
    let sandbox = Sandbox::new();
    let settings = format!("{QUICK} --set checkpoint_seconds=0.02");
    sandbox.ok(&format!("{settings} --out whole --threads 1"));

    let resume = "train --resume broken";
    let stops = [
        (&*format!("{settings} --out broken"), 0, "KILL"),
        (resume, 5, "INT"),
        (resume, 10, "KILL"),
        (resume, 15, "TERM"),
    ];
    for (arguments, logged, signal) in stops {
        let mut child = start_until(&sandbox, sandbox.command(arguments), logged);
        send(signal, &child);
        child.wait().unwrap();
    }
    sandbox.ok(resume);

    for file in ["train.csv", "eval.csv", "opponents.csv"] {
        assert_eq!(
            rows(&sandbox, &format!("whole/{file}")),
            rows(&sandbox, &format!("broken/{file}"))
        );
    }
    for file in ["best.safetensors", "last.safetensors"] {
        let [whole, broken] =
            ["whole", "broken"].map(|run| std::fs::read(sandbox.path(run).join(file)).unwrap());
        assert!(whole == broken, "{file}");
    }
}

#[test]
fn a_time_limit_stops_a_run_resumably_and_a_second_process_is_kept_out() {
    let sandbox = Sandbox::new();
    sandbox.ok("train smoke --steps 1e12 --time 50ms --out broken");
    assert!(sandbox.path("broken/checkpoint.bin").is_file());
    let logged = rows(&sandbox, "broken/train.csv").len();
    let mut child =
        start_until(&sandbox, sandbox.command("train --resume broken --time 5m"), logged);
    sandbox.refuses("train --resume broken", &["another process"]);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn bad_input_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.toml", "[dqn]\nbatc = 3\n");
    sandbox.write("model.safetensors", "not a model");
    sandbox.refuses("train typo.toml", &["typo.toml", "dqn.batc", "`batch`"]);
    sandbox.refuses("train absent.toml", &["absent.toml"]);
    sandbox.refuses("train smok", &["`smoke`"]);
    sandbox.refuses("train --set rules.rows=100", &["rules.rows", "3 to 62"]);
    sandbox.refuses("train --set opponents=heuristc", &["`heuristic`"]);
    sandbox.refuses("train --set eval.opponents=heuristic:kil=false", &["`kill`"]);
    sandbox.refuses("train --from model.safetensors", &["model.safetensors", "damaged"]);
    sandbox.refuses("train --set ppo.clip=0.1", &["`ppo.clip` has no effect", "`algorithm`"]);
    sandbox.write("idle.toml", "rewinds.moves = 3");
    sandbox.refuses("train idle.toml", &["idle.toml", "`rewinds.moves`", "`rewinds.share`"]);
    sandbox
        .refuses("train --from champion --set network.hidden=8", &["`network`", "teacher.agent"]);
    sandbox.refuses("train --from champion --set env.observation=board", &["`env.observation`"]);
    sandbox.refuses("train --steps 0", &["steps"]);
    sandbox.refuses("train --resume .", &["config.toml"]);
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn every_preset_is_valid_and_printed() {
    let sandbox = Sandbox::new();
    for preset in snake_arena::presets::ALL {
        let listed = sandbox.ok("presets");
        assert!(listed.lines().any(|line| line.split(' ').next() == Some(preset.name)));
        sandbox.write("short.toml", sandbox.ok(&format!("presets {}", preset.name)));
        sandbox.write("full.toml", sandbox.ok(&format!("presets {} --all", preset.name)));
        let resolve =
            |source: &str| snake_arena::presets::for_run(Some(source), toml::Table::new()).unwrap();
        for file in ["short.toml", "full.toml"] {
            assert_eq!(resolve(sandbox.path(file).to_str().unwrap()), resolve(preset.name));
        }
    }
}

#[test]
fn fine_tuning_takes_any_model_with_its_game_and_rules_and_starts_gently() {
    let sandbox = Sandbox::new();
    let tiny = "--steps 1 --set eval.games=2 --set eval.final_games=2 --set games_at_once=4";
    sandbox.ok(&format!("train solo-board {tiny} --set rules.rows=6 --set gamma=0.9 --out small"));
    sandbox.ok(&format!("train --from small {tiny} --set optimizer.decay_to=0.5 --out later"));
    sandbox.ok(&format!("train --from champion {tiny} --out tuned"));
    for (run, lines) in [
        ("later", ["rows = 6", "gamma = 0.9", "algorithm = \"ppo\"", "decay_to = 0.5"]),
        (
            "tuned",
            [
                "init = \"champion\"",
                "layer_norm = true",
                "learning_rate = 0.00005",
                "start = 0.005",
            ],
        ),
    ] {
        let settings = sandbox.read(&format!("{run}/config.toml"));
        assert!(lines.iter().all(|line| settings.contains(line)), "{settings}");
    }
    sandbox.ok("train tuned/config.toml --out again");
    let model = |run: &str| std::fs::read(sandbox.path(run).join("last.safetensors")).unwrap();
    assert!(model("tuned") == model("again"));

    sandbox.refuses("train --from champion --set algorithm=ppo --out never", &["teacher.agent"]);
    sandbox.refuses("train --from heuristic --out never", &["has no network"]);
    sandbox.refuses("train --from missing.safetensors --out never", &["missing.safetensors"]);
    assert!(!sandbox.path("never").exists());
}

#[test]
fn a_run_says_who_judges_it_and_keeps_its_limits_and_a_large_seed() {
    let sandbox = Sandbox::new();
    let arguments =
        "--set opponents=greedy --seed 0xe5489e9f4033f525 --move-time 3s --time 0s --out 'my run'";
    let messages = String::from_utf8(sandbox.run(&format!("{QUICK} {arguments}")).stderr).unwrap();
    assert!(messages.contains("chosen and scored against heuristic"), "{messages}");
    assert!(messages.contains("--resume 'my run'"), "{messages}");
    let limits = sandbox.read("my run/limits.json");
    sandbox.ok("train --resume 'my run' --time 0s");
    assert!(limits.contains("\"secs\": 3") && limits == sandbox.read("my run/limits.json"));
    assert!(sandbox.read("my run/config.toml").contains("0xe5489e9f4033f525"));
}

#[test]
fn exploit_trains_against_the_agent_alone_and_scores_on_it() {
    let sandbox = Sandbox::new();
    let report = sandbox
        .json("exploit random --steps 300k --set eval.games=2 --set eval.final_games=100 --json");
    assert_eq!(
        (&report["trained_against"], &report["chosen_against"]),
        (&["random"].into(), &["random"].into())
    );
    let result = &report["results"][0];
    assert_eq!((&result["opponent"], &result["games"]), (&"random".into(), &100.into()));
    // Untrained networks score up to 0.7.
    assert!(result["score"].as_f64().unwrap() > 0.9, "{report}");
    sandbox.refuses("exploit solver", &["plays solo"]);
}

#[test]
fn exploit_leaves_out_the_league_of_its_preset() {
    let sandbox = Sandbox::new();
    sandbox.ok("exploit random --with duel-selfplay --steps 8 --set eval.games=2 --set eval.final_games=2 --out run");
    let opponents = sandbox.read("run/opponents.csv");
    assert!(opponents.contains(",random,") && !opponents.contains("both-seats"), "{opponents}");
}

const TINY: &str = "--steps 8 --set eval.games=2 --set eval.final_games=2 --set games_at_once=4";

#[test]
fn a_run_refuses_to_resume_with_a_replaced_model() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("train smoke {TINY} --out one"));
    sandbox.ok(&format!("train smoke {TINY} --seed 2 --out two"));
    let put = |run: &str| {
        std::fs::copy(sandbox.path(run).join("last.safetensors"), sandbox.path("m")).unwrap()
    };
    for key in ["opponents", "eval.opponents", "teacher.agent"] {
        put("one");
        sandbox.ok(&format!("train smoke {TINY} --set {key}=m --out {key}"));
        let resume = format!("train --resume {key} --steps 16");
        put("two");
        sandbox.refuses(&resume, &["m` has changed", &format!("--from {key}")]);
        put("one");
        sandbox.ok(&resume);
    }
}

#[test]
fn fine_tuning_a_self_play_run_keeps_its_opponents_unless_others_are_named() {
    let sandbox = Sandbox::new();
    let alone = "--set opponents=[] --set league.self_play=1 --set eval.opponents=random";
    sandbox.ok(&format!("train smoke {TINY} {alone} --out alone"));
    let kept =
        sandbox.path("alone/models").read_dir().unwrap().next().unwrap().unwrap().file_name();
    for (arguments, opponent, judge) in [
        ("--from alone", "self", "random"),
        (&format!("--from alone/models/{}", kept.display()), "self", "random"),
        ("--from alone --set opponents=greedy", "greedy", "heuristic"),
    ] {
        let report = sandbox.json(&format!("train {arguments} {TINY} --json"));
        assert_eq!(report["trained_against"], serde_json::json!([opponent]), "{arguments}");
        assert_eq!(report["chosen_against"], serde_json::json!([judge]), "{arguments}");
    }
}

#[test]
fn a_run_tells_how_its_games_ended_and_shipped_models_list_their_aids() {
    let sandbox = Sandbox::new();
    let printed =
        sandbox.ok(&format!("train solo-board {TINY} --set rules.starvation_limit=1 --out run"));
    let ending = "endings: starved 2\naids: rewinds\n\
        it has not learned: its best model does no better than `random`, so it may need more steps; \
        \"When a run does not learn\" in docs/training.md has other causes\n";
    assert!(printed.ends_with(ending), "{printed}");
    let mut log = csv::Reader::from_path(sandbox.path("run/eval.csv")).unwrap();
    let row: snake_train::EvalRow = log.deserialize().next().unwrap().unwrap();
    assert_eq!((row.starved, row.ended_by_death), (2, 0));

    let plans = "features that plan (moves-v1)";
    for (agent, aids) in [
        ("master", &["taught by champion", "early endings", "shaped rewards"][..]),
        ("champion", &["early endings", "shaped rewards", plans]),
        ("master --game solo", &["rewinds"]),
        ("champion --game solo", &["shaped rewards", plans]),
    ] {
        assert_eq!(
            sandbox.json(&format!("eval {agent} --games 2 --json"))["aids"]["aids"],
            serde_json::json!(aids)
        );
    }
}

#[test]
#[cfg(not(feature = "cuda"))]
fn a_resumed_run_keeps_its_device_or_says_why_not() {
    let sandbox = Sandbox::new();
    sandbox.ok("train smoke --out run --steps 300k --time 0s");
    sandbox.write("run/device.json", r#"{"format": 1, "device": "cuda", "adapter": "H100"}"#);
    sandbox.refuses("train --resume run --time 0s", &["trained on `cuda`", "--device cpu"]);
    sandbox.ok("train --resume run --time 0s --device cpu");
    sandbox.ok("train --resume run --time 0s");
}

#[test]
fn a_run_that_names_no_preset_learns_from_planes_and_says_if_it_has_not() {
    let sandbox = Sandbox::new();
    let brief = "--steps 1 --set games_at_once=8 --set eval.games=2 --set eval.final_games=2";
    let report = sandbox.ok(&format!("train {brief}"));
    assert!(sandbox.read("runs/duel-grid-1/config.toml").contains("planes-v1"));
    assert!(report.contains("has not learned") && report.contains("docs/training.md"), "{report}");
    assert!(sandbox.ok(&format!("train --set game=solo {brief}")).contains("runs/solo-1"));
    for model in ["champion", "champion --set game=solo"] {
        let report = sandbox.ok(&format!("train --from {model} {brief}"));
        assert!(!report.contains("has not learned"), "{report}");
    }
}

#[test]
fn a_remembered_step_of_the_grid_costs_under_a_kilobyte() {
    let sandbox = Sandbox::new();
    // Random starts have long snakes and obstacles, which cost the most.
    let checkpoint_bytes = |replay: u64| {
        sandbox.ok(&format!(
            "train duel --out {replay} --steps 6000 --set env.observation=grid --set network.hidden=[] \
             --set games_at_once=8 --set dqn.replay={replay} --set starts.random=1 --set starts.usual=0 \
             --set eval.games=2 --set eval.final_games=2"
        ));
        std::fs::metadata(sandbox.path(format!("{replay}/checkpoint.bin"))).unwrap().len()
    };
    let each = (checkpoint_bytes(5000) - checkpoint_bytes(1000)) / 4000;
    assert!((100..1000).contains(&each), "{each} bytes");
}

#[test]
fn a_preset_has_a_result_in_the_manual_or_is_marked() {
    let results = include_str!("../../docs/results.md");
    for preset in snake_arena::presets::ALL.iter().filter(|preset| preset.name != "smoke") {
        let named = [format!("`{}`", preset.name), format!("snake-arena {} ", preset.name)];
        let is_measured = named.iter().any(|name| results.contains(name));
        assert_ne!(is_measured, preset.summary().contains("(never measured"), "{}", preset.name);
    }
}

#[test]
fn the_presets_to_start_from_are_as_their_table_says() -> Result<(), snake_arena::env::Error> {
    let printed = Sandbox::new().ok("presets");
    let rows: Vec<_> = printed.lines().skip(1).take_while(|line| !line.is_empty()).collect();
    assert!(rows.len() >= 3, "{printed}");
    for row in rows {
        let cells: Vec<_> = row.split("  ").map(str::trim).filter(|it| !it.is_empty()).collect();
        let config = snake_arena::presets::resolve(Some(cells[0]), toml::Table::new()).unwrap();
        assert_eq!(cells[1].to_lowercase(), config.game.to_string());
        assert_eq!(cells[2].to_lowercase(), config.algorithm.to_string());
        assert!(cells[3].parse::<f64>().is_ok(), "{row}");
        let aids = snake_arena::env::with_any_game!(config.rules().unwrap(), |template| {
            let roster = snake_arena::Roster::default();
            roster
                .trainer(&config, &template)
                .unwrap()
                .build()
                .unwrap()
                .model()
                .info()
                .aids
                .describe()
        });
        assert_eq!(aids, Some(format!("aids: {}", cells[cells.len() - 1])));
    }
    Ok(())
}
