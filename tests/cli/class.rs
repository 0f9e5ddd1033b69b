//! `tournament FOLDER`, and the site that it writes.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};
use snake_arena::Tournament;
use snake_arena::agents::{Greedy, Random};

use crate::optional::lacks_cxx;
use crate::program::Sandbox;
use crate::tools::browse;

const MARKUP: &str = "<img src=x onerror=injected=1>";

/// An entry that always answers `action`.
pub fn entry(action: u8) -> String {
    format!(
        "#include \"snake.h\"\nint machine_move7(point snake[5][100], int len[5], int direct[5], \
         int t, GamePanel gp) {{ return {action}; }}\n"
    )
}

pub fn collected(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
        sandbox.write(path, text);
    }
    sandbox
}

/// What was taken and left. An odd number of games stops the command before it compiles anything.
pub fn listing(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.run(&format!("tournament {arguments} --games 3"));
    let listing = String::from_utf8_lossy(&output.stderr);
    assert!(listing.contains("must be even"), "{listing}");
    listing.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The rows of a CSV file, by their columns' names.
pub fn rows(sandbox: &Sandbox, file: &str) -> Vec<HashMap<String, String>> {
    let reader = csv::Reader::from_path(sandbox.path(file)).unwrap();
    reader.into_deserialize().map(Result::unwrap).collect()
}

#[test]
fn nothing_is_played_until_the_teacher_has_settled_the_list() {
    let (bot, other) = (entry(0), entry(0).replace("move7", "move4"));
    let with_helper = format!("#include \"Tools.h\"\n{bot}");
    let sandbox = collected(&[
        ("class/MACHINE7.H", &bot),
        ("class/Snake.h", &bot),
        ("class/张三/project/src/bot.h", &with_helper),
        ("class/张三/project/src/tools.h", ""),
        ("class/late/machine7.h", &bot),
        ("class/late/machine4.h", &other),
        ("class/marks.xlsx", ""),
    ]);
    sandbox.refuses(
        "tournament class --out out",
        &["students.csv", "late: ", "different numbers", "--out out"],
    );
    assert!(!sandbox.path("out/tournament.json").exists());
    let list = sandbox.read("out/students.csv");
    sandbox.write("out/students.csv", list.replace("late,late,,", "late,Di,late/machine4.h,"));
    let listing = listing(&sandbox, "class --out out");
    for line in [
        "took MACHINE7.H as MACHINE7",
        "took 张三/project/src/bot.h as 张三",
        "took late/machine4.h as Di",
        "left Snake.h",
        "left marks.xlsx",
        "entries taken: 3",
    ] {
        assert!(listing.contains(line), "no `{line}` in {listing}");
    }
    sandbox.refuses("tournament class/marks.xlsx greedy", &["marks.xlsx"]);
    fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.refuses("tournament empty greedy", &["empty", "holds no entry"]);
}

#[test]
fn the_site_has_no_grade_code_or_path_and_an_entry_has_no_classmates_file() {
    if lacks_cxx() {
        return;
    }
    let sandbox = collected(&[
        ("class/machine1.h", &entry(3)),
        (
            "class/machine2.h",
            &format!("#include \"machine1.h\"\n{}", entry(0).replace("move7", "move2")),
        ),
        ("class/idle/report.pdf", ""),
        ("my desk/broken.h", &entry(0).replace("return 0", "/* my idea */ return oops")),
    ]);
    let desk = sandbox.path("my desk").display().to_string();
    let bots = format!("'{desk}/broken.h' 'cmd:sh -c \"echo {desk}/key >&2\" --token=SECRET'");
    sandbox.ok(&format!("tournament class {bots} --out out"));
    assert!(sandbox.read("out/errors/2-machine2.txt").contains("only files in its own folder"));
    let own = sandbox.read("out/index.html");
    assert!(own.contains("\"grade\":100") && own.contains("my idea"));

    let page = sandbox.read("out/site/index.html");
    assert!(page.contains("oops") && page.contains("\"idle\""));
    for file in walkdir::WalkDir::new(sandbox.path("out/site")).into_iter().flatten() {
        let text = fs::read_to_string(file.path()).unwrap_or_default();
        for private in [
            "\"grade\":1",
            "\"grade\":0",
            "my idea",
            "my desk",
            "SECRET",
            &*sandbox.path("").to_string_lossy(),
        ] {
            assert!(!text.contains(private), "{private} in {file:?}");
        }
    }
}

#[test]
fn the_site_has_no_platforms_id() {
    if lacks_cxx() {
        return;
    }
    let sandbox = collected(&[
        ("class/Li Wei_7101_assignsubmission_file/machine7.h", &entry(0)),
        (
            "class/Li Wei_7102_assignsubmission_file/machine7.h",
            &entry(0).replace("return", "retrun"),
        ),
        ("class/Li Wei_7103_assignsubmission_file/report.pdf", ""),
    ]);
    sandbox.ok("tournament class --out out");
    let site = sandbox.read("out/site/index.html") + &sandbox.read("out/site/replays/1.js");
    assert!(site.contains("Li Wei#2") && site.contains("machine7.h:2"), "{site}");
    assert!(["-710", "_710"].iter().all(|id| !site.contains(id)), "{site}");
    assert!(sandbox.read("out/index.html").contains("Li Wei (moodle-7102)"));
}

#[test]
fn a_late_entry_leaves_links_and_replays_alone_and_an_emptied_record_is_played_again() {
    let sandbox = Sandbox::new();
    let key = || {
        sandbox
            .read("out/site/index.html")
            .split("\"name\":\"random\"")
            .next()
            .unwrap()
            .rsplit("\"key\"")
            .next()
            .unwrap()
            .to_owned()
    };
    let written =
        || fs::metadata(sandbox.path("out/site/replays/1.js")).unwrap().modified().unwrap();
    sandbox.ok("tournament greedy random --out out");
    let (before, record) = ((key(), written()), "out/records/2-random-vs-greedy.snake");
    let game = sandbox.read(record);
    sandbox.write(record, "");
    for late in ["", "heuristic", "heuristic"] {
        sandbox.ok(&format!("tournament {late} greedy random --out out --rec"));
        assert_eq!(((key(), written()), sandbox.read(record)), (before.clone(), game.clone()));
    }
}

#[test]
fn folders_can_be_groups_and_their_names_stay_apart() {
    let files = ["a/machine1.h", "a/machine2.h", "b/machine1.h", "b/machine3.h"];
    let sandbox = collected(&files.map(|file| (file, "")));
    let list = sandbox.json("tournament --group a --group b --list-jobs");
    let names: Value =
        list["entrants"].as_array().unwrap().iter().map(|one| one["name"].clone()).collect();
    assert_eq!(names, json!(["a/machine1", "machine2", "b/machine1", "machine3"]));
    assert_eq!(list["groups"], json!([2, 2]));
    assert!(sandbox.ok("tournament --group a --group b").contains("== b =="));
}

#[test]
fn grades_have_a_row_for_each_student_and_remarks_stay_off_the_site() {
    if lacks_cxx() {
        return;
    }
    let copy = entry(3).replace("machine_move7", "machine_move12").replace("gp", "/* mine */ gp");
    let sandbox = collected(&[
        ("class/ada/machine7.h", &entry(3)),
        ("class/ada/old.h", &entry(0)),
        ("class/张三/machine12.h", &(copy + "\n")),
        ("class/machine3.h", "int tools;"),
        ("class/idle/report.docx", ""),
    ]);
    sandbox.ok("tournament class --grades --rec --out out");
    assert!(sandbox.read("out/grades.csv").starts_with("\u{feff}class,name,file,number,rank,"));
    let grades = rows(&sandbox, "out/grades.csv");
    let cells = |row: &HashMap<_, String>| {
        ["name", "file", "number", "rank", "grade"].map(|key| &*row[key]).join(" ")
    };
    assert_eq!(
        grades.iter().map(cells).collect::<Vec<_>>(),
        [
            "ada ada/machine7.h 7 1 100",
            "张三 张三/machine12.h 12 1 100",
            "machine3 machine3.h 3 3 0",
            "idle    0",
        ]
    );
    for (row, remark) in [
        (0, "same as 张三"),
        (0, "old.h is left"),
        (1, "same as ada"),
        (2, "naming rule"),
        (3, "no entry"),
    ] {
        assert!(grades[row]["remarks"].contains(remark), "{grades:?}");
    }
    for file in ["index.html", "results.json", "standings.csv", "games.csv"] {
        let text = sandbox.read(&format!("out/{file}"));
        assert!(!text.contains("same as") && !text.contains("naming rule"), "{file}");
    }

    assert_eq!(fs::read_dir(sandbox.path("out/rec")).unwrap().count(), 6);
    assert!(sandbox.read("out/rec/4-张三-vs-ada.rec").starts_with("12 7\r\n"));
    assert!(sandbox.read("out/rec/1-ada-vs-machine3-pink-forfeits.rec").starts_with("7 3\r\n"));
    sandbox.ok("replay out/records/3-ada-vs-张三.snake --out one.rec");
    assert!(sandbox.read("one.rec").starts_with("7 12\r\n"));

    sandbox.write("out/grades.csv", "my own notes");
    let said = String::from_utf8(sandbox.run("tournament --resume out").stderr).unwrap();
    assert!(said.contains("with any edits, is now"), "{said}");
    assert_eq!(sandbox.read("out/earlier/1/grades.csv"), "my own notes");
    assert_eq!(rows(&sandbox, "out/grades.csv"), grades);
}

#[test]
fn two_broken_entries_both_lose_wherever_one_looks() {
    let sandbox = Sandbox::new();
    sandbox.ok(r#"tournament "a=cmd:sh -c 'exit 3'" "b=cmd:sh -c 'exit 4'" --out out"#);
    let game = &rows(&sandbox, "out/games.csv")[0];
    let reasons =
        "white: at its start, exited with status 3; pink: at its start, exited with status 4";
    assert_eq!([&game["winner"], &game["forfeit"]], ["", reasons]);
    let replay = format!("replay out/{}", game["record"]);
    assert_eq!(sandbox.json(&format!("{replay} --json"))["winner"], Value::Null);
    assert!(sandbox.ok(&replay).contains("a and b both lost"));
    let address = format!("out/site/index.html#entrant/{:08x}", crc32fast::hash(b"b 0"));
    let Some(page) = browse(&sandbox, &address) else { return };
    let shown = page.split("<script>").next().unwrap();
    assert!(shown.contains("status 4") && !shown.contains("status 3") && !shown.contains(">won<"));
    assert!(sandbox.read("out/site/replays/1.js").contains("a and b both lost"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_in_gbk_is_read() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = collected(&[("class/other.h", &entry(0))]);
    let name = std::ffi::OsStr::from_bytes(b"class/\xd5\xc5\xc8\xfd.h");
    fs::write(sandbox.path(name), entry(0)).unwrap();
    assert!(listing(&sandbox, "class").contains("as 张三"));
    if !lacks_cxx() {
        sandbox.ok("tournament class --out out --list-jobs");
        let json = sandbox.json("tournament --resume out --json");
        assert_eq!(json["standings"][1]["name"], "张三");
        assert_eq!(json["standings"][1]["wins"], 1);
    }
}

#[test]
fn the_site_leads_to_errors_forfeits_and_replays_and_keeps_names_as_text() {
    if lacks_cxx() {
        return;
    }
    let sandbox = collected(&[
        (
            "class/李四/bot.h",
            &entry(9).replace("return 9", "static int n; return n++ ? 9 : 3 - 3 * t"),
        ),
        (&format!("class/{MARKUP}/bot.h"), "int machine_mvoe();"),
    ]);
    let json = sandbox.json("tournament class heuristic greedy --out out --json");
    let of_last = |key: &str| json["standings"][3][key].clone();
    assert_eq!(["name", "grade"].map(of_last), [json!(MARKUP), json!(0)]);

    let page = sandbox.read("out/index.html");
    assert!(!page.contains("http") && !page.contains(MARKUP));
    let driver = format!("const expected = {:?};{}", MARKUP, include_str!("drive_site.js"));
    sandbox.write("out/index.html", format!("{page}<script>{driver}</script>"));
    let Some(document) = browse(&sandbox, "out/index.html") else { return };
    let title = document.split("title>").nth(1);
    assert_eq!(title, Some("passed site/replays/game.html?11 site/replays/game.html?12</"));
    let replay = browse(&sandbox, "out/site/replays/game.html?12&from=chat").unwrap();
    assert!(replay.contains("<title>greedy vs heuristic"), "{replay}");
}

#[test]
fn a_program_enters_its_own_agents_and_gets_the_same_folder() {
    let sandbox = Sandbox::new();
    let tournament = || {
        let made =
            Tournament::new().agent("greedy", Box::new(Greedy)).agent("random", Box::new(Random));
        made.games(50).seed(3)
    };
    let results = tournament().out(sandbox.path("made")).play().unwrap().unwrap();
    let named: Value =
        sandbox.json("tournament greedy random --games 50 --seed 3 --out named --json");
    assert_eq!(json!(results), named);
    assert_eq!(sandbox.read("made/index.html"), sandbox.read("named/index.html"));
    assert_eq!(tournament().play().unwrap(), Some(results));
    // Twenty replays, the page that plays them and its script.
    assert_eq!(fs::read_dir(sandbox.path("made/site/replays")).unwrap().count(), 22);

    assert!(
        tournament()
            .out(sandbox.path("made"))
            .play()
            .unwrap_err()
            .to_string()
            .contains("not empty")
    );
    assert_eq!(tournament().out(sandbox.path("cut")).stop_when(&|| true).play(), Ok(None));
    sandbox.refuses("tournament --resume cut", &["`greedy`", "cannot be made again"]);
}
