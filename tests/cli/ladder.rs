//! `ladder`, on runs whose models have a known order.

use serde_json::Value;

use crate::optional::lacks;
use crate::program::Sandbox;

/// A run that keeps an untrained model at each of `weak`, and the champion at each of `strong`.
fn make_run(sandbox: &Sandbox, name: &str, weak: &[u64], strong: &[u64]) {
    if !sandbox.path("untrained").exists() {
        sandbox.ok("train duel-selfplay --out untrained --time 0s");
    }
    let champion = concat!(env!("CARGO_MANIFEST_DIR"), "/models/duel-champion.safetensors");
    std::fs::create_dir_all(sandbox.path(format!("{name}/models"))).unwrap();
    for (model, steps) in [("untrained/last.safetensors", weak), (champion, strong)] {
        for step in steps {
            let kept = sandbox.path(format!("{name}/models/{step}.safetensors"));
            std::fs::copy(sandbox.path(model), kept).unwrap();
        }
    }
}

#[test]
fn a_climb_is_told_from_a_circle() {
    let sandbox = Sandbox::new();
    make_run(&sandbox, "up", &[900], &[1000]);
    make_run(&sandbox, "down", &[20], &[3]);
    let command = "ladder up down ./up --anchor greedy --anchor heuristic --games 400";
    let results = sandbox.json(&format!("{command} --json"));
    let [up, down] = &results["runs"].as_array().unwrap()[..] else { panic!("{results}") };
    assert_eq!((&up["trend"], &up["last_is_above"]), (&"climbs".into(), &900.into()));
    assert_eq!(down["trend"], "circles");
    let upset = &down["upsets"][0];
    assert_eq!([&upset["earlier"], &upset["later"]], [3, 20]);
    let number = |value: &Value| value.as_f64().unwrap();
    assert!(["elo", "elo_low", "elo_high"].iter().all(|key| results["anchors"][0][key] == 0.0));
    assert!(number(&up["models"][0]["elo_high"]) < 0.0);
    assert!(number(&up["models"][1]["elo_low"]) > 200.0);

    let sheet = sandbox.read("up/ladder.csv");
    let (model, anchor) = (&up["models"][1], &results["anchors"][1]["elo"]);
    let last =
        format!("1000,{},{},{},0.0,{anchor},1", model["elo"], model["elo_low"], model["elo_high"]);
    assert!(
        sheet.starts_with("step,elo,elo_low,elo_high,anchor:greedy,anchor:heuristic,format\n900,")
    );
    assert_eq!(sheet.lines().last(), Some(&*last));
    let picture = sandbox.read("down/ladder.svg");
    assert!(
        ["\nup\n", "\ndown\n", "greedy (0)", "heuristic ("].iter().all(|it| picture.contains(it))
    );

    let matrix = sandbox.rows("up/ladder-matrix.csv");
    let score = |row: &str, column: &str| {
        matrix.iter().find(|it| it["format 1"] == row).unwrap()[column].parse::<f64>().ok()
    };
    assert_eq!((matrix.len(), score("up@900", "up@900")), (6, None));
    assert_eq!(score("down@3", "down@20"), results["matrix"]["scores"][4][5].as_f64());
    assert!(score("down@3", "down@20") > Some(0.9) && score("down@20", "down@3") < Some(0.1));
    assert!(sandbox.read("down/ladder-matrix.svg").contains("\nup@1000\n"));

    let text = sandbox.ok(&format!("{command} --threads 1 --heat-map who.png"));
    assert!(std::fs::read(sandbox.path("who.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(text.contains("up climbs") && text.contains("down goes in circles"), "{text}");
    assert_eq!(sandbox.read("up/ladder.csv"), sheet);
}

#[test]
fn battlesnake_has_ladders_too() {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.path("run/models")).unwrap();
    let model = concat!(env!("CARGO_MANIFEST_DIR"), "/models/battlesnake-grandmaster.safetensors");
    std::fs::copy(model, sandbox.path("run/models/5.safetensors")).unwrap();
    let results = sandbox.json("ladder run --games 40 --json");
    assert!(results["runs"][0]["models"][0]["elo_low"].as_f64() > Some(100.0), "{results}");
    sandbox.refuses("ladder run --snakes 4", &["--snakes 2"]);
}

#[test]
fn plot_reads_a_stored_ladder() {
    let sandbox = Sandbox::new();
    let stored = "step,elo,elo_low,elo_high,anchor:heuristic,anchor:My-Bot,format\n\
                  1000,-310.5,-360.0,-262.1,0.0,81.7,1\n2000,45.0,10.2,80.3,0.0,81.7,1\n";
    sandbox.write("ladder.csv", stored);
    for arguments in ["ladder.csv", ". -y elo"] {
        sandbox.ok(&format!("plot {arguments}"));
        let picture = sandbox.read("plot.svg");
        assert!(["heuristic (0)", "My-Bot (82)", "<polygon"].iter().all(|it| picture.contains(it)));
    }
    sandbox.write("other.csv", stored.replace("heuristic", "search"));
    sandbox.refuses("plot ladder.csv other.csv", &["other.csv", "`search`", "`heuristic`"]);
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::new();
    make_run(&sandbox, "run", &[1], &[]);
    sandbox.refuses("ladder absent", &["absent", "not the folder of a run"]);
    sandbox.refuses("ladder untrained", &["untrained", "keep_models"]);
    sandbox.refuses("ladder run --games 3", &["--games", "even"]);
    sandbox.refuses("ladder run --anchor heuristc", &["`heuristic`"]);
    sandbox.refuses("ladder run --anchor greedy --anchor greedy", &["repeats"]);
    sandbox.refuses("ladder run --game solo", &["duels"]);
    if !lacks("sh -c true") {
        sandbox.refuses("ladder run --games 2 --anchor 'cmd:sh -c true'", &["forfeited 2 of 2"]);
    }
    sandbox.write("run/models/2.safetensors", "cut short");
    sandbox.refuses("ladder run", &["2.safetensors"]);
    assert!(!sandbox.path("run/ladder.csv").exists());
}
