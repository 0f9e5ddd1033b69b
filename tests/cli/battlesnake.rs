//! Judging, training and watching Battlesnake, with servers among the players.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde_json::{Value, json};

use crate::mock_server::{ABOUT, listener, safely, serve_on, server};
use crate::program::Sandbox;
use crate::tools::browse;

pub const TINY_RUN: &str = "--set games_at_once=8 --set network.hidden=[16] --set eval.games=2 --set eval.final_games=2 --set eval.every=100%";

/// `you` wins at once by going up, where the shorter snake must come.
pub fn forced_win() -> Value {
    let snake = |id: &str, body: &[(i32, i32)]| json!({"id": id, "name": id, "health": 90, "latency": 12, "body": Vec::from_iter(body.iter().map(|(x, y)| json!({"x": x, "y": y})))});
    let you = snake("me", &[(1, 9), (1, 8), (2, 8), (3, 8), (4, 8)]);
    let snakes = [snake("<b>it</b>", &[(0, 10), (0, 9), (0, 8)]), you.clone()];
    json!({"game": {"id": "g", "timeout": 500}, "turn": 30, "you": you, "board": {"width": 11, "height": 11, "food": [{"x": 5, "y": 5}], "snakes": snakes}})
}

#[test]
fn the_scripted_bots_stand_in_their_order_in_every_mode_at_any_thread_count() {
    let sandbox = Sandbox::new();
    for (game, least) in
        [("battlesnake", 0.9), ("battlesnake-royale", 0.9), ("battlesnake-constrictor", 0.7)]
    {
        let score = &sandbox
            .json(&format!("eval heuristic --vs greedy --game {game} --games 400 --json"))["score"];
        assert!(score.as_f64().unwrap() >= least, "{game}: {score}");
    }
    let command =
        "eval heuristic --vs greedy --vs random --vs random --game battlesnake --games 402";
    let rows = sandbox.ok(&format!("{command} --csv --threads 1"));
    assert_eq!(rows, sandbox.ok(&format!("{command} --csv --threads 3")));
    let seats = rows.lines().skip(1).map(|row| row.rsplit(',').nth(9).unwrap());
    assert!(seats.eq(["0", "1", "2", "3"].into_iter().cycle().take(402)), "{rows}");

    let report = sandbox.json(&format!("{command} --json"));
    let column = |key: &str| {
        Vec::from_iter(
            report["standings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row.pointer(key).unwrap().as_f64().unwrap()),
        )
    };
    assert!((column("/mean_place").iter().sum::<f64>() - 10.0).abs() < 1e-6);
    assert!((column("/score/value").iter().sum::<f64>() - 2.0).abs() < 1e-6);
    assert!(
        column("/elo/low")[0] > column("/elo/high")[1]
            && column("/elo/low")[1] > column("/elo/high")[2],
        "{report}"
    );
    assert_eq!(
        (&report["rules"]["battlesnake"]["snakes"], &report["mean_place"]),
        (&json!(4), &json!(column("/mean_place")[0]))
    );
    let losses: u64 =
        report["loss_causes"].as_object().unwrap().values().map(|it| it.as_u64().unwrap()).sum();
    assert_eq!(report["losses"], losses);

    for (rival, verdict) in [("greedy", "stronger"), ("heuristic", "even")] {
        assert_eq!(
            sandbox.json(&format!(
                "eval heuristic --vs {rival} --game battlesnake --snakes 3 --sprt 40 --json"
            ))["sprt"]["verdict"],
            verdict
        );
    }
}

#[test]
fn bad_requests_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("even.toml", "game = 'battlesnake'\n[rules]\nsize = 10");
    for (command, word) in [
        ("eval greedy --game even.toml", "odd"),
        ("eval greedy --vs random --vs random", "--game battlesnake"),
        ("eval greedy --snakes 4", "--game battlesnake"),
        ("eval greedy --vs random --vs random --game battlesnake --snakes 4", "one for each"),
        ("eval territory --game battlesnake", "does not play"),
        ("eval 'cmd:true' --game battlesnake", "URL"),
        ("eval localhost:8000", "http://"),
        ("eval http://127.0.0.1:1 --game duel", "only battlesnake"),
        ("tournament greedy random --game battlesnake --snakes 4", "4 entrants"),
        ("tournament greedy greedy --game battlesnake", "label"),
        ("train battlesnake --set starts.random=1", "`starts`"),
        ("train battlesnake --set env.observation=board", "territory-v1"),
        ("play greedy --game battlesnake", "replay"),
        ("serve territory", "does not play"),
        ("serve greedy --color red", "#ee5aa0"),
    ] {
        sandbox.refuses(command, &[word]);
    }
}

fn keys(value: &Value) -> String {
    Vec::from_iter(value.as_object().unwrap().keys().map(String::as_str).collect::<BTreeSet<_>>())
        .join(" ")
}

#[test]
fn a_server_gets_what_the_official_engine_sends_one_request_at_a_time() {
    let (sandbox, (url, seen)) = (Sandbox::new(), server(safely));
    let secret = format!("'{url}/v2/?token=SECRET'");
    let report = sandbox.ok(&format!("eval {secret} --vs {secret} --vs heuristic --vs greedy --games 8 --threads 4 --move-time 5s --records games --json"));
    assert!(
        !report.contains("SECRET")
            && report.contains("median_ms")
            && report.contains("\"late_moves\": 0"),
        "{report}"
    );
    assert!(
        sandbox.path("games").read_dir().unwrap().all(|file| !std::fs::read_to_string(
            file.unwrap().path()
        )
        .unwrap()
        .contains("SECRET"))
    );
    assert!(seen.most_at_once.load(SeqCst) == 1 && seen.connections.load(SeqCst) <= 4);

    let (posts, mut by_snake) = (seen.posts.lock().unwrap(), BTreeMap::<_, Vec<_>>::new());
    posts.iter().for_each(|(target, body)| {
        by_snake
            .entry((body["game"]["id"].to_string(), body["you"]["id"].to_string()))
            .or_default()
            .push((target, body))
    });
    assert_eq!(
        (by_snake.len(), by_snake.keys().map(|key| &key.0).collect::<BTreeSet<_>>().len()),
        (16, 8)
    );
    let is_living =
        |body: &Value| body["board"]["snakes"].as_array().unwrap().contains(&body["you"]);
    for requests in by_snake.values() {
        let [(start, first), moves @ .., (end, last)] = &requests[..] else { panic!() };
        assert_eq!([*start, *end], ["/v2/start?token=SECRET", "/v2/end?token=SECRET"]);
        for (turn, (target, body)) in moves.iter().enumerate() {
            assert!(*target == "/v2/move?token=SECRET" && body["turn"] == turn && is_living(body));
            assert!(
                body["you"]["shout"] == if turn == 0 { "" } else { "hi" }
                    && body["board"]["food"] != json!([])
            );
        }
        assert!(
            last["board"]["snakes"].as_array().unwrap().len() <= 1
                && last["turn"].as_u64() >= Some(moves.len() as u64)
        );
        assert_eq!(keys(&first["game"]), "id map ruleset source timeout");
        assert_eq!(
            keys(&first["game"]["ruleset"]["settings"]),
            "foodSpawnChance hazardDamagePerTurn hazardMap hazardMapAuthor minimumFood royale squad"
        );
        assert_eq!(keys(&first["board"]), "food hazards height snakes width");
        assert_eq!(
            keys(&last["you"]),
            "body customizations head health id latency length name shout squad"
        );
        assert!(first["game"]["timeout"] == 5000 && last["you"]["latency"].is_string());
    }
    assert!(by_snake.values().any(|requests| !is_living(requests[requests.len() - 1].1)));
}

#[test]
fn a_late_or_invalid_answer_repeats_the_last_move_and_is_counted() {
    let (url, seen) = server(|request| {
        match request["turn"].as_u64().unwrap() {
        0 => json!({"move": if request["you"]["head"]["x"].as_u64() > Some(4) { "left" } else { "right" }}).to_string(),
        1 => {
            std::thread::sleep(Duration::from_millis(700));
            json!({"move": "down"}).to_string()
        }
        2 => "no JSON".into(),
        3 => json!({"move": "north"}).to_string(),
        _ => safely(request),
    }
    });
    let report = Sandbox::new().json(&format!("eval {url} --vs random --games 1 --json"));
    let answers = &report["standings"][0]["answers"];
    assert_eq!(
        [&report["late_moves"], &answers["late"], &answers["invalid"]],
        [3, 1, 2],
        "{report}"
    );
    assert!(
        answers["slowest_ms"].as_f64() >= Some(700.0)
            && answers["median_ms"].as_f64() < Some(500.0)
    );
    let posts = seen.posts.lock().unwrap();
    let head = |turn: usize, axis: &str| posts[turn + 1].1["you"]["head"][axis].as_i64().unwrap();
    assert_eq!(((head(4, "x") - head(0, "x")).abs(), head(4, "y")), (4, head(0, "y")));
    assert!(
        posts[3].1["you"]["latency"].as_str().unwrap().parse::<u32>().unwrap() >= 500
            && posts[3].1["game"]["timeout"] == 500
    );
}

#[test]
fn a_server_that_is_absent_or_keeps_failing_gives_no_score_but_a_slow_starter_is_waited_for() {
    let (sandbox, (socket, url)) = (Sandbox::new(), listener());
    let address = socket.local_addr().unwrap();
    drop(socket);
    sandbox.refuses(&format!("eval {url} --start-time 200ms"), &[&url, "does not answer"]);
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(1));
        serve_on(std::net::TcpListener::bind(address).unwrap(), ABOUT, safely);
    });
    sandbox.ok(&format!("eval {url} --games 1"));

    let (socket, page) = listener();
    serve_on(socket, "<html>", safely);
    sandbox.refuses(&format!("eval greedy --vs {page}"), &[&page, "no Battlesnake server"]);
    static MOVES: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    let (tiring, _) =
        server(
            |request| if MOVES.fetch_add(1, SeqCst) < 5 { safely(request) } else { "{}".into() },
        );
    for (url, games) in [(server(|_| "{}".into()).0, 1), (tiring, 100)] {
        let output = sandbox.run(&format!("eval heuristic --vs {url} --games {games} --json"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success()
                && output.stdout.is_empty()
                && said.contains(&url)
                && said.contains("missed")
                && said.contains("\"board\":"),
            "{said}"
        );
    }
}

#[test]
fn a_tournament_rotates_its_seats_and_plays_only_what_its_folder_lacks() {
    let (sandbox, (url, seen)) = (Sandbox::new(), server(safely));
    let command = format!(
        "tournament heuristic greedy random +sum={url} noisy=greedy:noise=0.2 --snakes 4 --games 4 --move-time 5s --out out --json"
    );
    let results = sandbox.json(&command);
    assert_eq!(
        [&results["games"], &results["standings"][0]["games"], &results["standings"][0]["name"]],
        [&json!(20), &json!(16), &json!("heuristic")]
    );
    assert!(sandbox.read("out/standings.csv").contains("\n'+sum,16,"));
    let posts = seen.posts.lock().unwrap().len();
    std::fs::write(sandbox.path("out/records/06-noisy-vs-heuristic-vs-greedy-vs-random.snake"), "")
        .unwrap();
    assert_eq!(sandbox.json("tournament --resume out --json"), results);
    sandbox.refuses(&command, &["`+sum` may have changed", "--resume"]);
    std::fs::remove_file(sandbox.path("out/results.json")).unwrap();
    assert_eq!(sandbox.json(&command), results);
    assert_eq!(seen.posts.lock().unwrap().len(), posts);
    sandbox
        .refuses("tournament greedy random --game battlesnake --out out", &["another tournament"]);

    std::fs::create_dir(sandbox.path("stored")).unwrap();
    sandbox.write(
        "stored/battlesnake-tournament.json",
        include_str!("../fixtures/battlesnake-tournament-v1.json"),
    );
    assert_eq!(sandbox.json("tournament --resume stored --json")["games"], 2);
}

#[test]
fn a_tournaments_folder_holds_no_secret_of_a_url() {
    let (sandbox, (url, _)) = (Sandbox::new(), server(safely));
    let command = format!("tournament random {url}/?key=SECRET --move-time 5s --out out --json");
    let results = sandbox.json(&command);
    for file in walkdir::WalkDir::new(sandbox.path("out")).into_iter().flatten() {
        assert!(!std::fs::read_to_string(file.path()).unwrap_or_default().contains("SECRET"));
    }
    assert_eq!(sandbox.json("tournament --resume out --json"), results);
    std::fs::remove_dir_all(sandbox.path("out/records")).unwrap();
    std::fs::remove_file(sandbox.path("out/results.json")).unwrap();
    sandbox.refuses("tournament --resume out", &["not stored", "first command"]);
    sandbox.refuses(&command.replace("SECRET", "OTHER"), &["another tournament"]);
    assert_eq!(sandbox.json(&command)["games"], results["games"]);
}

#[test]
fn a_run_learns_repeats_and_resumes_and_trains_against_a_server() {
    let sandbox = Sandbox::new();
    for (preset, more) in [
        ("battlesnake", "--set ppo.batch=256"),
        ("battlesnake-dqn", "--set dqn.warmup=500 --set dqn.batch=64 --set dqn.update_every=64"),
    ] {
        let command = format!("train {preset} {TINY_RUN} {more} --steps 2000 --out {preset}");
        sandbox.ok(&format!("{command} --threads 1"));
        sandbox.ok(&format!("train --resume {preset} --steps 4000"));
        sandbox.ok(&format!("train {preset}/config.toml --out again-{preset} --threads 2"));
        let weights =
            |run: &str| std::fs::read(sandbox.path(run).join("last.safetensors")).unwrap();
        assert!(weights(preset) == weights(&format!("again-{preset}")), "{preset}");
    }
    let report = sandbox
        .json("eval battlesnake --vs random --game battlesnake-royale --snakes 8 --games 8 --json");
    assert_eq!(report["aids"]["aids"], json!(["features that plan (territory-v1)"]));

    let (url, seen) = server(safely);
    sandbox.ok(&format!("train battlesnake {TINY_RUN} --steps 1500 --set opponents={url}?SECRET --set eval.opponents={url}?SECRET --set league.both_seats=0 --move-time 5s --out met"));
    let count = |name: &str| {
        seen.posts.lock().unwrap().iter().filter(|post| post.0.starts_with(name)).count()
    };
    assert!(count("/start") > 8 && count("/start") == count("/end"), "{}", count("/start"));
    assert_eq!(
        sandbox.json(&format!("eval met --vs {url}?SECRET --games 1 --json"))["is_training_opponent"],
        true
    );

    for file in walkdir::WalkDir::new(sandbox.path("met"))
        .into_iter()
        .flatten()
        .filter(|it| it.path().is_file())
    {
        let has_secret =
            String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains("SECRET");
        assert!(
            !has_secret
                || ["config.toml", "provenance.json"]
                    .map(Into::into)
                    .contains(&file.file_name().to_owned()),
            "{file:?}"
        );
    }

    // Even an untrained network takes the win with a search on top.
    sandbox.write("win.json", format!("\u{feff}{:#}", forced_win()).replace('\n', "\r\n"));
    let result = |options: &str| {
        let report = sandbox.json(&format!("eval {options} --from win.json --games 20 --json"));
        (report["score"].as_f64().unwrap(), report["mean_rounds"].as_f64().unwrap())
    };
    assert_eq!(
        [result("met:nodes=8"), result("heuristic"), result("heuristic --snake '<b>it</b>'")],
        [(1.0, 31.0), (1.0, 31.0), (0.0, 31.0)]
    );
    let study = sandbox.json("replay win.json --model met --json --html win.html");
    assert_eq!(study["position"]["snakes"][1]["name"], "me");
    if let Some(page) = browse(&sandbox, "win.html") {
        assert!(
            page.contains(">&lt;b&gt;it&lt;/b&gt;</span>") && page.contains("health 90, value"),
            "{page}"
        );
    }
}

#[test]
fn a_record_becomes_the_official_format_a_position_and_pictures() {
    let sandbox = Sandbox::new();
    sandbox.write("game.snake", include_str!("../../env/tests/fixtures/battlesnake-v1.snake"));
    let ours = sandbox.json(
        "replay game.snake --json --out game.jsonl --gif game.gif --png last.png --html game.html",
    );
    let official =
        sandbox.json("replay game.jsonl --json --round 3 --board turn.json --snake greedy");
    assert_eq!(
        [&ours["winner"], &official["winner"], &ours["rounds"]],
        [&json!("heuristic"), &json!("heuristic"), &official["rounds"]]
    );
    let turn: Value = serde_json::from_str(&sandbox.read("turn.json")).unwrap();
    assert_eq!([&turn["turn"], &turn["you"]["name"]], [&json!(3), &json!("greedy")]);
    let from = |start: &str| sandbox.ok(&format!("eval heuristic --from {start} --games 4 --csv"));
    assert_eq!(from("turn.json"), from("game.jsonl --round 3 --snake greedy"));
    sandbox.refuses("eval heuristic --from game.jsonl", &["--round"]);
    sandbox.refuses("replay game.jsonl --out copy.snake", &[".jsonl"]);

    let mut decoder = gif::DecodeOptions::new()
        .read_info(std::fs::File::open(sandbox.path("game.gif")).unwrap())
        .unwrap();
    assert_eq!(
        std::iter::from_fn(|| decoder.read_next_frame().unwrap().map(drop)).count() - 1,
        ours["rounds"]
    );
    if let Some(page) = browse(&sandbox, "game.html") {
        assert!(
            page.contains(&format!("<p id=\"progress\">turn {}</p>", ours["rounds"])),
            "{page}"
        );
    }
    let text = sandbox.read("game.jsonl");
    sandbox.write("cut.jsonl", &text[..text.len() / 2]);
    sandbox.refuses("replay cut.jsonl", &["cut.jsonl", "line "]);
}
