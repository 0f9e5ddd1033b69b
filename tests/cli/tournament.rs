//! `tournament`.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use snake_arena::env::{Record, Seat};

use crate::optional::lacks_cxx;
use crate::program::Sandbox;

const GROUPS: &str = "--group greedy random random --group heuristic greedy --games 40 --seed 3";

/// Every file of a finished tournament. The journal's lines are sorted, since threads race for it.
fn contents(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, String> {
    let folders = [sandbox.path(folder), sandbox.path(folder).join("records")];
    let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap().flatten());
    let read = |entry: fs::DirEntry| {
        Some((entry.file_name().into_string().ok()?, fs::read_to_string(entry.path()).ok()?))
    };
    let mut files: BTreeMap<_, _> = entries.filter_map(read).collect();
    let journal = files.get_mut("journal.jsonl").unwrap();
    let mut lines: Vec<_> = journal.lines().collect();
    lines.sort_unstable();
    *journal = lines.join("\n");
    files
}

fn column(standings: &Value, key: &str) -> Value {
    standings.as_array().unwrap().iter().map(|one| one[key].clone()).collect()
}

/// Starts a tournament in `out`, and returns once it has finished a job.
fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    let mut command = sandbox.command(&format!("tournament {arguments} --out out --threads 1"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while !fs::metadata(sandbox.path("out/journal.jsonl")).is_ok_and(|file| file.len() > 0) {
        assert!(child.try_wait().unwrap().is_none(), "it ended without playing");
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

#[test]
fn a_class_of_35_plays_1190_games_and_keeps_them_all() {
    let sandbox = Sandbox::new();
    let json = sandbox.json(&format!("tournament {} --json", "greedy:noise=0.1 ".repeat(35)));
    assert_eq!(
        (&json["games"], column(&json["standings"], "games")),
        (&json!(1190), json!(vec![68; 35]))
    );
    assert_eq!([&json["standings"][0]["grade"], &json["standings"][34]["grade"]], [100, 30]);
    assert_eq!(fs::read_dir(sandbox.path("runs/tournament-1/records")).unwrap().count(), 1190);
    assert_eq!(sandbox.read("runs/tournament-1/games.csv").lines().count(), 1191);
    let stored = sandbox.read("runs/tournament-1/results.json");
    assert_eq!(serde_json::from_str::<Value>(&stored).unwrap(), json);

    let printed = sandbox.ok("tournament random heuristic --grades");
    assert!(printed.contains("grade") && printed.contains("points against"));
    assert!(sandbox.path("runs/tournament-2/standings.csv").exists());
}

#[test]
fn threads_and_other_machines_give_the_same_files() {
    let (home, away) = (Sandbox::new(), Sandbox::new());
    let json = home.json(&format!("tournament {GROUPS} --out one --threads 1 --json"));
    assert_eq!(column(&json["tables"], "name"), json!(["group 1", "group 2", "final"]));
    assert_eq!(column(&json["standings"], "name"), json!(["heuristic", "greedy"]));
    home.ok(&format!("tournament {GROUPS} --out three --threads 3"));
    assert!(contents(&home, "one") == contents(&home, "three"));

    let mut list = home.json(&format!("tournament {GROUPS} --out spread --list-jobs"));
    while let Some(last) = list["jobs"].as_array().unwrap().last() {
        list["jobs"] = json!([last, last]);
        away.write("jobs.json", list.to_string());
        home.write("results", away.ok("tournament --play-jobs jobs.json"));
        list = home.json("tournament --resume spread --accept results");
    }
    home.ok("tournament --resume spread");
    assert!(contents(&home, "one") == contents(&home, "spread"));

    home.ok(&format!("tournament {GROUPS}0 --out other --list-jobs"));
    home.refuses("tournament --resume other --accept results", &["line 1", "this tournament's"]);
    home.write("results", home.read("results").replace(r#""rounds":"#, r#""rounds":9"#));
    home.refuses("tournament --resume spread --accept results", &["line 1", "records"]);
}

#[test]
fn a_journal_that_is_cut_anywhere_resumes_without_playing_a_game_twice() {
    let sandbox = Sandbox::new();
    let command = format!("tournament {GROUPS} --out out --threads 1");
    sandbox.ok(&command);
    let (whole, journal) = (contents(&sandbox, "out"), sandbox.read("out/journal.jsonl"));
    let first = journal.find('\n').unwrap();
    for cut in [0, 9, first, first + 1, journal.len() / 2, journal.len() - 5] {
        sandbox.write("out/journal.jsonl", &journal[..cut]);
        let record = "out/records/001-greedy-vs-random.snake";
        let marked = format!("{}\n", whole["001-greedy-vs-random.snake"]);
        sandbox.write(record, &marked);
        sandbox.ok(&command);
        assert_eq!(sandbox.read(record) == marked, cut >= first);
        sandbox.write(record, &whole["001-greedy-vs-random.snake"]);
        assert!(contents(&sandbox, "out") == whole, "cut at {cut}");
    }
    sandbox.write("out/journal.jsonl", journal.replacen('\n', "\nnonsense\n", 1));
    sandbox.refuses(&command, &["journal.jsonl", "line 2", "delete the line"]);
}

#[test]
fn a_killed_tournament_resumes() {
    let (sandbox, arguments) = (Sandbox::new(), "heuristic greedy random --games 200");
    let mut child = start(&sandbox, arguments);
    child.kill().and_then(|()| child.wait()).unwrap();
    sandbox.ok("tournament --resume out");
    sandbox.ok(&format!("tournament {arguments} --out whole"));
    assert!(contents(&sandbox, "out") == contents(&sandbox, "whole"));
}

#[cfg(unix)]
#[test]
fn a_running_tournament_keeps_others_out_and_stops_when_asked() {
    let sandbox = Sandbox::new();
    let child = start(&sandbox, "heuristic greedy --games 100k");
    sandbox.refuses("tournament --resume out", &["another process"]);
    crate::program::send("INT", &child);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--resume out"));
}

#[test]
fn a_folder_of_the_first_format_resumes() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("old")).unwrap();
    let setup = include_str!("../fixtures/tournament-v1/tournament.json");
    sandbox.write("old/tournament.json", setup);
    sandbox.write("old/journal.jsonl", include_str!("../fixtures/tournament-v1/journal.jsonl"));
    assert_eq!(sandbox.json("tournament --resume old --json")["games"], 6);
    assert_eq!(fs::read_dir(sandbox.path("old/records")).unwrap().count(), 4);
    sandbox.write("old/tournament.json", setup.replace(r#""format": 1"#, r#""format": 3"#));
    sandbox.refuses("tournament --resume old", &["format 3", "newer release"]);
}

#[test]
fn names_stay_text_in_files_and_on_the_terminal() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok("tournament '=1,2=greedy' '../../<b>\u{1b}[2J=random' --out out");
    assert!(!printed.contains('\u{1b}'));
    for name in ["standings", "cross-table", "games", "grades"] {
        let rows = csv::Reader::from_path(sandbox.path(format!("out/{name}.csv"))).unwrap();
        let rows: Vec<_> = rows.into_records().map(Result::unwrap).collect();
        let cells: Vec<_> = rows.iter().flatten().collect();
        assert!(cells.contains(&"'=1,2") && !cells.iter().any(|cell| cell.starts_with('=')));
    }
    let record = Record::read(sandbox.path("out/records/1-_1_2-vs-_b___2J.snake")).unwrap();
    assert_eq!(record.player(Seat::White), "=1,2");
}

#[test]
fn a_bot_that_cannot_be_built_scores_nothing_and_the_rest_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.h", "no bot here");
    let command = "tournament bad.h cmd:./absent random heuristic --out out --json";
    let output = sandbox.run(command);
    assert!(String::from_utf8_lossy(&output.stderr).contains("bad.h forfeits"));
    let standings = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["standings"];
    assert_eq!(column(standings, "points"), json!([18, 12, 0, 0]));
    assert_eq!(column(standings, "grade"), json!([100, 80, 0, 0]));
}

#[test]
fn rules_that_a_header_cannot_be_given_are_the_organisers_error() {
    if lacks_cxx() {
        return;
    }
    let sandbox = Sandbox::new();
    let signature = "int machine_move(point s[5][100], int l[5], int d[5], int t, GamePanel gp)";
    sandbox.write("up.h", format!("#include \"snake.h\"\n{signature} {{ return 3; }}"));
    sandbox.write("big.toml", "game = 'duel'\nrules.rows = 60");
    sandbox.ok("eval up.h --games 1");
    sandbox.refuses("tournament up.h greedy --game big.toml", &["up.h", "rows"]);
}

#[test]
fn a_folder_of_something_else_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.ok("tournament greedy random --out out");
    let before = contents(&sandbox, "out");
    sandbox.refuses("tournament territory heuristic --out out", &["`entrants`"]);
    sandbox.refuses("tournament greedy random --seed 1 --games 4 --out out", &["`games`, `seed`"]);
    sandbox.refuses("tournament greedy random --move-time 5s --out out", &["`limits`"]);
    sandbox.refuses("tournament greedy random --out out/records", &["not empty"]);
    sandbox.refuses("tournament greedy random --out out/games.csv", &["games.csv", "folder"]);
    sandbox.refuses("tournament --resume out/records", &["tournament.json"]);
    assert!(contents(&sandbox, "out") == before);
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.refuses("tournament greedy", &["from 2 to 200"]);
    sandbox.refuses(&format!("tournament {}", "greedy ".repeat(201)), &["from 2 to 200"]);
    sandbox.refuses("tournament greedy random --games 3", &["games", "even"]);
    sandbox.refuses("tournament greedy random greedy --games 1M", &["limit is 1000000"]);
    sandbox.refuses("tournament greedy random --game solo", &["solo", "eval"]);
    sandbox.refuses("tournament greedy radnom", &["did you mean `random`"]);
    sandbox.refuses("tournament greedy heuristic:kil=false", &["kil"]);
    sandbox.refuses("tournament greedy --group random greedy", &["--group"]);
    sandbox.refuses("tournament --resume out --seed 1", &["--seed"]);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}
