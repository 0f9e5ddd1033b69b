//! `serve`, from the other end of its socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::battlesnake::{TINY_RUN, forced_win};
use crate::mock_server::read_message;
use crate::program::{Sandbox, send};

struct Served {
    child: Child,
    said: BufReader<ChildStderr>,
    address: String,
}

impl Served {
    fn new(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut child = sandbox
            .command(&format!("serve {arguments}"))
            .env("PORT", "0")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut said, mut line) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        said.read_line(&mut line).unwrap();
        let address =
            line.split("http://").nth(1).expect(&line).split(';').next().unwrap().to_owned();
        assert!(address.starts_with("127.0.0.1:"));
        Self { child, said, address }
    }

    fn send(&self, line: &str, length: usize, body: &str) -> BufReader<TcpStream> {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{line} HTTP/1.1\r\nhost: x\r\ncontent-length: {length}\r\n\r\n{body}")
            .unwrap();
        BufReader::new(stream)
    }

    fn ask(&self, line: &str, body: &str) -> (u16, Value) {
        answer(self.send(line, body.len(), body))
    }

    fn move_for(&self, request: &Value) -> Value {
        let (status, answer) = self.ask("POST /move", &request.to_string());
        assert_eq!(status, 200, "{answer}");
        answer["move"].clone()
    }

    /// What it has said since it began.
    fn stop(mut self) -> String {
        let mut said = String::new();
        self.child.kill().unwrap();
        self.said.read_to_string(&mut said).unwrap();
        said
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

fn answer(mut stream: BufReader<TcpStream>) -> (u16, Value) {
    let (line, body) = read_message(&mut stream).unwrap();
    (line.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(&body).unwrap())
}

fn changed(changes: &[(&str, Value)]) -> Value {
    let mut request = forced_win();
    for (path, value) in changes {
        *path.split('.').fold(&mut request, |part, key| match key.parse::<usize>() {
            Ok(index) => &mut part[index],
            Err(_) => &mut part[key],
        }) = value.clone();
    }
    request
}

#[test]
fn a_served_agent_plays_as_it_does_at_home() {
    let sandbox = Sandbox::new();
    let served = Served::new(&sandbox, "heuristic --color '#ee5aa0' --author me --head fang");
    let (status, about) = served.ask("GET /", "");
    assert!(
        status == 200
            && about["apiversion"] == "1"
            && about["color"] == "#ee5aa0"
            && about["head"] == "fang"
    );
    let games = |agent: &str| {
        sandbox.ok(&format!("eval it={agent} --vs greedy --snakes 4 --game battlesnake-royale --games 8 --move-time 5s --csv"))
    };
    assert_eq!(games(&format!("http://{}", served.address)), games("heuristic"));
    assert_eq!(served.stop(), "");
}

#[test]
fn junk_is_refused_and_stops_nothing() {
    let served = Served::new(&Sandbox::new(), "heuristic");
    let idle: Vec<_> = (0..220).map(|_| TcpStream::connect(&served.address).unwrap()).collect();
    let _unfinished = served.send("POST /move", 100, "{");
    let point = |x: i32, y: i32| json!({"x": x, "y": y});
    for body in [
        json!([]),
        changed(&[("board.width", json!(0))]),
        changed(&[("board.height", json!(1_000_000))]),
        changed(&[("board.snakes.1.body", json!([]))]),
        changed(&[("board.snakes.1.body.2", point(7, 7))]),
        changed(&[("board.snakes.0.body", json!([point(1, 8)]))]),
        changed(&[("board.food.0", point(-1, i32::MAX))]),
        changed(&[("you.id", json!("nobody"))]),
    ] {
        assert_eq!(served.ask("POST /move", &body.to_string()).0, 400, "{body}");
    }
    let statuses = [
        ("POST /move", "[".repeat(100_000)),
        ("POST /start", "junk".into()),
        ("GET /move", String::new()),
        ("GET /etc", String::new()),
    ];
    assert_eq!(statuses.map(|(line, body)| served.ask(line, &body).0), [400, 400, 405, 404]);
    assert_eq!(answer(served.send("POST /move", (1 << 20) + 1, "")).0, 413);
    assert_eq!(served.move_for(&forced_win()), "up");
    // The oldest idle connection has made room.
    idle[0].set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    assert_eq!((&idle[0]).read(&mut [0]).unwrap_or(0), 0);
}

#[test]
fn every_legal_oddity_gets_a_safe_move_and_one_remark() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "train battlesnake {TINY_RUN} --steps 1 --set env.observation=grid --out run"
    ));
    let served = Served::new(&sandbox, "run");
    let points =
        |all: &[(i32, i32)]| Value::from_iter(all.iter().map(|(x, y)| json!({"x": x, "y": y})));
    // In this corner only `right` is safe.
    let cornered = ("board.snakes.1.body", points(&[(0, 0), (0, 1), (1, 1), (2, 1)]));
    for (oddity, way) in [
        (vec![("board.width", json!(19)), ("board.height", json!(21))], "right"),
        (vec![("board.width", json!(19)), ("board.height", json!(19))], "right"),
        (vec![("game.ruleset", json!({"name": "constrictor"}))], "right"),
        (
            vec![
                ("game.map", json!("\u{1b}[2Jsnail_mode")),
                ("board.hazards", points(&[(5, 5), (5, 5), (-9, 40)])),
            ],
            "right",
        ),
        (
            vec![
                (
                    "game.ruleset",
                    json!({"name": "royale", "settings": {"royale": {"shrinkEveryNTurns": 0}}}),
                ),
                ("game.map", json!("")),
            ],
            "right",
        ),
        (
            vec![
                ("game.ruleset", json!({"name": "wrapped"})),
                (
                    "board.snakes.1.body",
                    points(&[(0, 0), (10, 0), (10, 1), (0, 1), (1, 1), (1, 0), (2, 0)]),
                ),
                ("board.snakes.0.body", points(&[(5, 7), (5, 8)])),
            ],
            "down",
        ),
    ] {
        let request = changed(&[std::slice::from_ref(&cornered), &oddity[..]].concat());
        assert_eq!([served.move_for(&request), served.move_for(&request)], [way; 2], "{request}");
    }
    let said = served.stop();
    assert!(
        said.lines().count() == 6
            && !said.contains('\u{1b}')
            && said.contains("does not know constrictor"),
        "{said}"
    );
}

#[test]
#[cfg(unix)]
fn a_search_takes_the_time_that_there_is_and_is_finished_at_sigterm() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("train battlesnake {TINY_RUN} --steps 1 --out run"));
    let mut served = Served::new(&sandbox, "run:nodes=8 --latency 10s");
    let open = |latency: &str| {
        let far = json!([{"x": 8, "y": 2}, {"x": 8, "y": 1}, {"x": 8, "y": 0}]);
        changed(&[
            ("board.snakes.0.body", far),
            ("game.timeout", json!(2000)),
            ("you.latency", json!(latency)),
        ])
    };
    let seconds = |request: &Value| {
        let began = Instant::now();
        served.move_for(request);
        began.elapsed().as_secs_f64()
    };
    // Half of the timeout is left, and each late answer takes a fifth of it off.
    let (usual, after_late) = (seconds(&open("10")), seconds(&open("2000")));
    assert!(usual > 0.8 && after_late > 0.4 && after_late < usual, "{usual} {after_late}");

    let body = open("0").to_string();
    let under_way = served.send("POST /move", body.len(), &body);
    std::thread::sleep(Duration::from_millis(200));
    send("TERM", &served.child);
    assert_eq!(answer(under_way).0, 200);
    assert!(served.child.wait().unwrap().success());
}
