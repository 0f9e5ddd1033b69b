//! Running a tournament's command again after its entrants have changed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::class::{collected, entry, rows};
use crate::optional::lacks_cxx;
use crate::program::Sandbox;

/// The messages of a tournament in `out`.
pub fn said(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.run(&format!("tournament {arguments} --out out"));
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{messages}");
    messages
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(folder).into_iter().map(|file| file.unwrap().into_path());
    let read = |path: PathBuf| Some((path.strip_prefix(folder).ok()?.into(), fs::read(path).ok()?));
    paths.filter_map(read).collect()
}

fn copy_of_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, bytes) in
        files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name))
    {
        fs::create_dir_all(sandbox.path(&path).parent().unwrap()).unwrap();
        fs::write(sandbox.path(path), bytes).unwrap();
    }
    sandbox
}

#[test]
fn only_the_games_of_a_changed_entrant_are_played_and_no_record_is_lost() {
    let sandbox = Sandbox::new();
    said(&sandbox, "ann=greedy bo=random cy=greedy di=heuristic");
    let (records, grades) = (files(&sandbox.path("out/records")), sandbox.read("out/grades.csv"));

    let entrants = "late=greedy di=heuristic ann=greedy bo=greedy";
    let changes = "new: late\nchanged: bo\nremoved: cy\n2 games are kept and 10 are to be played";
    assert!(said(&sandbox, entrants).contains(changes));
    let now = files(&sandbox.path("out/records"));
    assert!(now.len() == 22 && records.iter().all(|(name, bytes)| now[name] == *bytes));
    assert_eq!(sandbox.read("out/earlier/1/grades.csv"), grades);
    sandbox.ok(&format!("tournament {entrants} --out fresh"));
    assert_eq!(sandbox.read("out/standings.csv"), sandbox.read("fresh/standings.csv"));
    assert!(
        rows(&sandbox, "out/games.csv")
            .iter()
            .all(|it| sandbox.path("out").join(&it["record"]).exists())
    );

    let before = files(&sandbox.path("out"));
    assert!(!said(&sandbox, entrants).contains("are kept"));
    assert!(files(&sandbox.path("out")) == before);
}

#[test]
fn a_mended_include_is_played_again_and_a_namesake_changes_no_games() {
    if lacks_cxx() {
        return;
    }
    let bot = format!("#include \"way.h\"\n{}", entry(0).replace("return 0", "return WAY"));
    let sandbox = collected(&[
        ("class/lee/bot.h", &bot),
        ("class/lee/way.h", "#define WAY 9"),
        ("class/machine1.h", ""),
    ]);
    said(&sandbox, "class random");
    sandbox.write("class/lee/way.h", "#define WAY 3");
    assert!(said(&sandbox, "class random").contains("changed: lee\n2 games are kept and 4 are"));
    assert!(!sandbox.read("out/standings.csv").contains("answered"));

    sandbox.write("class/lee.h", entry(3));
    assert!(said(&sandbox, "class random --list-jobs").contains("new: lee.h\n6 games are kept"));
    sandbox.write("class/lee/way.h", "#define WAY 0");
    sandbox.refuses("tournament --resume out", &["`lee` has changed", "repeat"]);
}

#[test]
fn a_tournament_of_the_first_release_keeps_its_games() {
    let sandbox = copy_of_fixture("class-v1");
    let played = |sandbox: &Sandbox| {
        let games = rows(sandbox, "out/games.csv").into_iter().take(12);
        let keys =
            ["game", "white", "pink", "ending", "white_food", "pink_food", "rounds", "record"];
        games.map(|game| keys.map(|key| game[key].clone())).collect::<Vec<_>>()
    };
    let (games, standings) = (played(&sandbox), sandbox.read("out/standings.csv"));
    // What it had yet to play is played on the deals that it began with.
    let journal = sandbox.read("out/journal.jsonl");
    sandbox.write("out/journal.jsonl", journal.trim_end().rsplit_once('\n').unwrap().0);
    assert!(!said(&sandbox, "class greedy random").contains("are kept"));
    assert_eq!((played(&sandbox), sandbox.read("out/standings.csv")), (games.clone(), standings));

    assert!(
        said(&sandbox, "heuristic class greedy random").contains("12 games are kept and 8 are")
    );
    assert_eq!(played(&sandbox), games);
}

#[test]
fn a_revised_tournament_of_the_second_format_opens() {
    let sandbox = copy_of_fixture("tournament-v2");
    assert_eq!(sandbox.json("tournament --resume . --list-jobs")["jobs"], Value::Array(Vec::new()));
    let standings = sandbox.read("standings.csv");
    sandbox.ok("tournament --resume .");
    assert_eq!(sandbox.read("standings.csv"), standings);
}
