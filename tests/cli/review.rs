//! Why a bot lost: the causes in `eval`, what `replay` points out, and starting from a position.

use serde_json::json;
use snake_arena::env::{Ending, Record};

use crate::program::Sandbox;
use crate::tools::Terminal;

/// White circles the only food from round 40 until the idle counter ends the game.
const RING: &str = include_str!("../../env/tests/fixtures/duel-v2.snake");
const DUEL: &str = include_str!("../../env/tests/fixtures/duel-v1.snake");

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ring.snake", RING);
    sandbox.write("duel.snake", DUEL);
    sandbox
}

#[test]
fn eval_names_an_example_of_each_cause() {
    let sandbox = Sandbox::new();
    let json = sandbox.json("eval greedy --games 40 --records lost --only-losses --json");
    let keys = |name: &str| json[name].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys("loss_examples"), keys("loss_causes"));
    let example = json["loss_examples"]["ringed"].as_str().unwrap();
    assert_eq!(Record::read(sandbox.path(example)).unwrap().result().ending, Some(Ending::Timeout));
    assert!(sandbox.ok(&format!("replay {example}")).contains("ringed the food at"));

    let printed = sandbox.ok("eval greedy --games 40 --records all");
    assert!(printed.contains("why it lost") && printed.contains(&example.replace("lost", "all")));
}

#[test]
fn a_policy_is_shown_with_its_teacher_and_its_probabilities() {
    let sandbox = sandbox();
    sandbox.ok("train smoke --steps 500 --out run --set algorithm=ppo --set teacher.agent=greedy \
                --set eval.games=2 --set eval.final_games=2");
    assert!(
        sandbox.ok("eval run --games 2").lines().next().unwrap().contains("aids: taught by greedy")
    );
    let aids = &sandbox.json("eval run --games 2 --json")["aids"];
    let all =
        ["taught by greedy", "early endings", "shaped rewards", "features that plan (moves-v1)"];
    assert_eq!(aids, &json!({ "teachers": ["greedy"], "rewinds": false, "aids": all }));

    let drops = &sandbox.json("replay duel.snake --model run --json")["drops"];
    let falls = |drop: &serde_json::Value| drop["after"].as_f64() < drop["before"].as_f64();
    assert_eq!(drops.as_array().unwrap().iter().filter(|drop| falls(drop)).count(), 6);
    let Some(view) = Terminal::open(&sandbox, "replay duel.snake --paused --model run") else {
        return;
    };
    view.shows(&["chances", "%", "value of the position"]);
    view.press("d").shows(&[&format!("Round {}: ", drops[0]["round"])]);
    view.press("Home s").shows(&["Saved duel-round-1-move-0.png and duel-round-1-move-0.txt."]);
    assert!(
        sandbox.read("duel-round-1-move-0.txt").ends_with("turn=white round=1 level=1 idle=1\n")
    );
}

#[test]
fn a_models_numbers_for_a_round_go_by_the_boards_directions() {
    let sandbox = sandbox();
    // Its view turns with the snake, and it plays its best move.
    sandbox.ok("eval master --games 1 --records own");
    let replay = "replay own/1-master-vs-heuristic.snake";
    for round in [1, 8, 15, 22, 29] {
        let position =
            &sandbox.json(&format!("{replay} --model master --round {round} --json"))["position"];
        let moves = position["moves"].as_object().unwrap();
        let played = moves[position["played"].as_str().unwrap()].as_f64();
        assert!(moves.len() <= 3 && moves.values().all(|number| number.as_f64() <= played));
        assert_eq!(json!([position["round"], position["mover"]]), json!([round, "white"]));
    }
    let height = |options: &str| {
        sandbox.ok(&format!("{replay} --round 8 --png board.png {options}"));
        let png = std::fs::read(sandbox.path("board.png")).unwrap();
        u32::from_be_bytes(png[20..24].try_into().unwrap())
    };
    assert!(height("--model master") > height(""));
}

#[test]
fn a_saved_board_brings_its_rules() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.toml", "game = 'solo'\nrules = { rows = 6, follow_tail = true }");
    let rules = |options: &str| {
        sandbox.json(&format!("eval greedy --games 1 --json {options}"))["rules"].take()
    };
    let played = rules("--game rules.toml --records games");
    sandbox.ok("replay games/1-greedy.snake --round 2 --board board.txt");
    assert_eq!(rules("--from board.txt"), played);
    assert_eq!(rules("--from board.txt --game solo")["solo"]["follow_tail"], false);
}

#[test]
fn replay_says_who_ringed_which_food_from_which_round() {
    let sandbox = sandbox();
    let ring = &sandbox.json("replay ring.snake --json")["rings"][0];
    assert_eq!(
        json!([ring["seat"], ring["food"], ring["first_round"]]),
        json!(["white", [3, 3], 40])
    );
    let printed = sandbox.ok("replay ring.snake");
    assert!(printed.contains("White ringed the food at (3, 3) from round 40 to the end."));
    sandbox.refuses("replay ring.snake --out ring.rec", &["from their start"]);
}

#[test]
fn games_start_from_a_saved_board_or_a_round() {
    let sandbox = sandbox();
    sandbox.ok("replay duel.snake --round 100 --board board.txt --png board.png");
    assert!(std::fs::read(sandbox.path("board.png")).unwrap().starts_with(b"\x89PNG"));
    for (folder, start) in [("a", "board.txt"), ("b", "duel.snake --round 100")] {
        sandbox.ok(&format!("eval greedy --games 2 --from {start} --records {folder}"));
        let record = format!("{folder}/2-heuristic-vs-greedy.snake");
        sandbox.ok(&format!("replay {record} --round 100 --board again.txt"));
        assert_eq!(sandbox.read("again.txt"), sandbox.read("board.txt"));
    }

    let play = "play greedy --turns --from ring.snake --round 41 --seat pink --record mine.snake";
    let Some(view) = Terminal::open(&sandbox, play) else { return };
    view.shows(&["round 41", "You are pink"]).press("Left").shows(&["round 42"]);
    view.press("q").exits_restored(0);
    assert!(sandbox.ok("replay mine.snake").contains("in round 42"));
}

#[test]
fn a_start_that_cannot_be_is_refused() {
    let sandbox = sandbox();
    sandbox.write("board.txt", ">>W...\n....<.\n>>P..*\n");
    sandbox
        .refuses("eval greedy --from board.txt", &["board.txt", "line 2", "belongs to no snake"]);
    sandbox.refuses("play --from board.txt", &["board.txt", "line 2"]);
    sandbox.refuses("eval greedy --from ring.snake", &["--round N"]);
    sandbox.refuses("eval greedy --from ring.snake --round 9", &["ring.snake", "rounds 40 to 50"]);
    sandbox.refuses("replay ring.snake --round 41", &["--png", "--board"]);
    sandbox.write("small.snake", RING.replace("\"rows\":6", "\"rows\":7"));
    sandbox.refuses("replay small.snake", &["`start`", "another size"]);
}
