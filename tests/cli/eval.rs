//! `eval`.

use serde_json::Value;
use snake_arena::env::{Record, Seat};

use crate::program::Sandbox;

fn without_timings(mut json: Value) -> Value {
    json.as_object_mut().unwrap().retain(|key, _| !key.ends_with("seconds_per_move"));
    json
}

fn records(sandbox: &Sandbox, folder: &str) -> Vec<Record> {
    let files = std::fs::read_dir(sandbox.path(folder)).unwrap();
    files.map(|file| Record::read(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn json_has_the_promised_keys() {
    let sandbox = Sandbox::new();
    let duel = sandbox.json("eval heuristic --vs greedy --games 21 --json");
    let number = |key: &str| duel[key].as_f64().unwrap_or_else(|| panic!("no `{key}`"));
    assert_eq!([number("games"), number("wins") + number("draws") + number("losses")], [21.0; 2]);
    assert_eq!(number("score"), (number("wins") + number("draws") / 2.0) / 21.0);
    assert!(0.5 < number("score_low") && number("score_low") < number("score_high"));
    assert_eq!([number("forfeits"), number("opponent_forfeits")], [0.0; 2]);
    assert!(number("mean_moves") > number("mean_food") && duel["version"].is_string());

    let solo = sandbox.json("eval greedy --game solo --games 500 --json");
    assert_eq!([&solo["games"], &solo["wins"], &solo["truncated"]], [500, 0, 0]);
    assert!((15.0..18.0).contains(&solo["mean_food"].as_f64().unwrap()));
    assert!(solo["mean_moves"].is_f64() && solo.get("mean_moves_to_win") == Some(&Value::Null));
}

#[test]
fn results_depend_on_the_seed_and_not_on_the_threads() {
    let sandbox = Sandbox::new();
    let run = |options| {
        let json =
            sandbox.json(&format!("eval greedy --vs random --sprt --csv g --json {options}"));
        (without_timings(json), sandbox.read("g"))
    };
    assert_eq!(run("--threads 1"), run("--threads 3"));
    assert_ne!(run("--seed 0").1, run("--seed 1").1);
}

#[test]
fn csv_has_a_row_for_each_game_and_names_stay_text() {
    let printed = Sandbox::new().ok(r#"eval '=1,"x"=greedy' --vs @a=random --games 6 --csv"#);
    let rows: Vec<_> = csv::Reader::from_reader(printed.as_bytes()).records().flatten().collect();
    assert_eq!(rows.len(), 6);
    assert_eq!([&rows[1][2], &rows[1][3], &rows[1][4]], [r#"'=1,"x""#, "'@a", "pink"]);
}

#[test]
fn records_are_kept_of_all_games_or_of_the_losses() {
    let sandbox = Sandbox::new();
    let eval = "eval ../me=greedy --vs random --games 40 --json --records";
    let losses = sandbox.json(&format!("{eval} all"))["losses"].as_u64().unwrap() as usize;
    sandbox.ok(&format!("{eval} lost --only-losses"));
    let is_loss = |record: &&Record| {
        record.result().winner.is_some_and(|seat| record.player(seat) == "random")
    };
    let (all, lost) = (records(&sandbox, "all"), records(&sandbox, "lost"));
    assert!(losses > 0 && all.len() == 40 && lost.len() == losses);
    assert_eq!([&all, &lost].map(|kept| kept.iter().filter(is_loss).count()), [losses; 2]);
    let second = Record::read(sandbox.path("all/02-random-vs-me.snake")).unwrap();
    assert_eq!(second.player(Seat::Pink), "../me");
    sandbox.refuses(&format!("{eval} all"), &["all", "not empty"]);

    sandbox.ok("eval greedy --game solo --games 3 --records solo");
    assert_eq!(records(&sandbox, "solo").len(), 3);
}

#[cfg(unix)]
#[test]
fn a_record_keeps_what_an_outside_bot_printed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bot.sh",
        "echo ready; while read word _; do [ $word = go ] && break; done; echo stuck >&2; exit 3",
    );
    sandbox.ok("eval 'me=cmd:sh bot.sh' --vs greedy --games 2 --records lost --only-losses");
    let record = Record::read(sandbox.path("lost/2-greedy-vs-me.snake")).unwrap();
    assert!(record.output(Seat::Pink).contains("stuck") && record.forfeit().is_some());
}

#[test]
fn the_sequential_test_stops_on_a_whole_pair_once_it_knows() {
    let sandbox = Sandbox::new();
    for (agents, verdict) in [
        ("heuristic --vs random", "stronger"),
        ("random --vs heuristic", "weaker"),
        ("greedy --vs greedy", "even"),
        ("heuristic --vs random --games 10", "undecided"),
    ] {
        let json = sandbox.json(&format!("eval {agents} --sprt --json"));
        let games = json["games"].as_u64().unwrap();
        assert!(json["sprt"]["verdict"] == verdict && games < 300 && games.is_multiple_of(2));
    }
    assert!(sandbox.ok("eval heuristic --vs random --sprt 50").contains("heuristic is stronger"));
}

#[test]
fn bad_input_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("eval gredy", &["did you mean `greedy`"]);
    sandbox.refuses("eval greedy --games 0", &["games", "from 1"]);
    sandbox.refuses("eval greedy --games 2e9", &["games", "1000000000"]);
    sandbox.refuses("eval greedy --game solo --vs random --vs solver", &["--vs"]);
    sandbox.refuses("eval greedy --game solo --sprt", &["--sprt", "solo"]);
    sandbox.refuses("eval greedy --sprt nan", &["sprt", "must be from"]);
    sandbox.refuses("eval greedy --sprt --sprt-error 0.9", &["sprt-error"]);
    sandbox.refuses("eval greedy --only-losses", &["--records"]);
    sandbox.refuses("eval greedy --csv --json", &["--csv"]);
    sandbox.refuses("eval greedy --csv no/such.csv", &["no/such.csv"]);
}

#[test]
fn a_summary_prints_as_eval_prints_it() {
    use snake_arena::agents::{Greedy, Heuristic};

    let (duel, opponent) = (snake_arena::env::Duel::default(), Heuristic::default());
    let series = snake_arena::eval::Match::new(&duel, &Greedy).against(&opponent).games(40).seed(0);
    let printed = Sandbox::new().ok("eval greedy --games 40");
    let untimed = |text: &str| {
        Vec::from_iter(text.lines().filter(|line| !line.contains("a move")).map(String::from))
    };
    let unnamed = printed.replace("greedy: ", "").replace(" against heuristic", "");
    assert_eq!(untimed(&series.summary().unwrap().to_string()), untimed(&unnamed));
    assert!(unnamed.contains("why it lost"));
}

#[test]
fn a_score_against_a_bot_that_the_look_ahead_predicts_is_marked() {
    let is_marked = |agents: &str| {
        let output = Sandbox::new().run(&format!("eval {agents} --games 2"));
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).contains("flatters")
    };
    assert!(is_marked("champion:lookahead=1"));
    assert!(is_marked("champion:lookahead=1,expect=greedy --vs greedy"));
    assert!(!is_marked("champion") && !is_marked("champion:lookahead=1 --vs greedy"));
}

#[test]
fn two_solo_agents_get_a_verdict() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok("eval greedy --vs heuristic --game solo --games 30");
    assert!(printed.contains("greedy eats less than heuristic"), "{printed}");
    let printed = sandbox.ok("eval solver --vs hamilton --games 10");
    assert!(printed.contains("solver fills the board sooner than hamilton"), "{printed}");
    let rows = sandbox.ok("eval greedy --vs hamilton --games 1 --csv");
    assert_eq!(rows.lines().nth(1).unwrap().split(',').nth(8), Some("95"));
}

#[test]
fn each_loss_has_its_cause_in_both_kinds_of_csv() {
    let sandbox = Sandbox::new();
    for (game, preset) in [("duel", "smoke"), ("solo", "solo"), ("battlesnake", "battlesnake")] {
        let json =
            sandbox.json(&format!("eval random --game {game} --games 60 --json --csv a.csv"));
        let mut causes = std::collections::BTreeMap::<String, u64>::new();
        for row in sandbox.rows("a.csv").iter().filter(|row| !row["cause"].is_empty()) {
            *causes.entry(row["cause"].clone()).or_default() += 1;
        }
        assert_eq!(serde_json::json!(causes), json["loss_causes"]);
        // A bot that hardly eats has lost the race, however its games end.
        assert!(game != "duel" || causes["out_raced"] > 30 && !causes.contains_key("ringed"));

        let small = "--steps 1 --set games_at_once=8 --set eval.games=20 --set eval.final_games=2";
        sandbox.ok(&format!("train {preset} --out {game} {small}"));
        let row = sandbox.rows(&format!("{game}/eval.csv")).remove(0);
        let lost = row.iter().filter(|(name, _)| name.starts_with("lost_"));
        let lost: u64 = lost.map(|(_, games)| games.parse::<u64>().unwrap()).sum();
        let draws = if game == "battlesnake" { row["draws"].parse().unwrap() } else { 0 };
        assert_eq!(lost, row["losses"].parse::<u64>().unwrap() + draws, "{row:?}");
    }
}
