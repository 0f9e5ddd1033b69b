//! The rule that finds each student's entry, and the teacher's list over it.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use snake_course::{Class, Entry, Header, NameEncoding, StudentList};
use tempfile::TempDir;

/// A file: its path, its day, and the number of its `machine_move`, or 0 for none.
type File<'a> = (&'a str, u64, u32);

fn hand_in(folder: &TempDir, files: &[File<'_>]) {
    for &(path, day, number) in files {
        let place = folder.path().join("class").join(path);
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        let function = if number > 0 { format!("machine_move{number}") } else { "other".into() };
        fs::write(&place, format!("// {path}\nint {function}() {{ return 0; }}")).unwrap();
        let time = UNIX_EPOCH + Duration::from_secs(86_400 * (20_000 + day));
        fs::File::open(&place).unwrap().set_modified(time).unwrap();
    }
}

/// Each student as `name=file`, with `?` for a question, once the list has been brought up to date.
fn listed(folder: &TempDir) -> Vec<String> {
    let mut class = Class::read(&folder.path().join("class"), NameEncoding::default()).unwrap();
    let mut list = StudentList::read(folder.path()).unwrap();
    list.apply(&mut [("class".into(), &mut class)]).unwrap();
    list.files()
        .into_iter()
        .for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let show = |it: &snake_course::Student| {
        format!("{}={}", it.name, if it.question.is_empty() { &it.file } else { "?" })
    };
    class
        .students
        .iter()
        .map(show)
        .chain(class.left.iter().map(|it| format!("left {it}")))
        .collect()
}

#[track_caller]
fn assert_listed(files: &[File<'_>], expected: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    hand_in(&folder, files);
    hand_in(&folder, &[("张三/machine99.h", 0, 99)]);
    let mut found = listed(&folder);
    found.retain(|row| row != "张三=张三/machine99.h");
    assert_eq!(found, expected);
}

#[test]
fn each_item_is_one_student_and_none_vanishes() {
    assert_listed(
        &[
            ("Li/machine3.h", 0, 3),
            ("Li Wei/machine3.h", 0, 3),
            ("machine7.h", 0, 7),
            ("machine7 (1).h", 1, 7),
        ],
        &[
            "Li=Li/machine3.h",
            "Li Wei=Li Wei/machine3.h",
            "machine7 (1)=machine7 (1).h",
            "machine7=machine7.h",
        ],
    );
    assert_listed(
        &[
            ("idle/report.docx", 0, 0),
            ("marks.xlsx", 0, 0),
            (".git/machine1.h", 0, 1),
            ("snake.h", 0, 1),
            ("typo.h", 0, 0),
        ],
        &["idle=none", "typo=typo.h", "left .git", "left marks.xlsx", "left snake.h"],
    );
    assert_listed(&[("lee.rar", 0, 0), ("lee/machine2.h", 0, 2)], &["lee=lee/machine2.h"]);
}

#[test]
fn the_newest_header_that_is_named_as_an_entry_is_entered() {
    assert_listed(
        &[("ada/machine1.h", 0, 1), ("ada/machine1-1.h", 1, 1), ("ada/old.h", 2, 1)],
        &["ada=ada/machine1-1.h"],
    );
}

#[test]
fn a_platforms_id_says_who_it_is_and_its_latest_attempt_counts() {
    for (name, earlier, later) in [
        (
            "Ada Reed",
            "Ada Reed_501_assignsubmission_onlinetext_/onlinetext.html",
            "Ada Reed_501_assignsubmission_file_/machine1.h",
        ),
        (
            ". Suharto",
            ". Suharto_9_assignsubmission_onlinetext.html",
            ". Suharto_9_assignsubmission_file_machine1.h",
        ),
        ("reedada", "reedada_501_7004_machine1.h", "reedada_LATE_501_10005_machine1-1.h"),
        (
            "a_reed",
            "Snake_a_reed_attempt_2026-05-03-09-10-00_machine1.h",
            "Snake_a_reed_attempt_2026-05-04-08-00-00_bot.h",
        ),
        (
            "Ada Reed",
            "501-77 - Ada Reed - 3 May 2026 0910/machine1.h",
            "501-77 - Ada Reed - 14 May 2026 1745/machine1.h",
        ),
        (
            "Ada Reed",
            "501-77 - Ada Reed - Sep 3, 2026 1110 AM - machine1.h",
            "501-77 - Ada Reed - Sep 3, 2026 910 PM - machine1.h",
        ),
    ] {
        let number = u32::from(earlier.ends_with(".h"));
        assert_listed(&[(earlier, 1, number), (later, 0, 1)], &[&format!("{name}={later}")]);
    }
}

#[test]
fn what_the_rule_does_not_settle_is_asked() {
    for files in [
        [("x/machine3.h", 0, 3), ("x/machine4.h", 5, 4)],
        [("x/machine3.h", 0, 3), ("x/rival.h", 0, 4)],
        [("x/machine3.h", 0, 3), ("x/b/machine3.h", 0, 3)],
        [("x/one.h", 0, 3), ("x/two.h", 5, 3)],
        [("x/machine3.h", 0, 3), ("x/mended.rar", 1, 0)],
        [("x/machine3.h", 0, 3), ("x/damaged.zip", 1, 0)],
        [("x/machine3.h.txt", 0, 3), ("x/report.pdf", 0, 0)],
    ] {
        assert_listed(&files, &["x=?"]);
    }
}

#[test]
fn the_teachers_edits_survive_a_spreadsheet_and_what_arrives_later() {
    let folder = tempfile::tempdir().unwrap();
    let late = [("late/machine3.h", 0, 3), ("late/machine4.h", 0, 4)];
    hand_in(
        &folder,
        &[
            ("007/machine1.h", 0, 1),
            ("bo/machine2.h", 0, 2),
            ("demo/machine9.h", 0, 9),
            late[0],
            late[1],
        ],
    );
    assert_eq!(listed(&folder)[3], "late=?");
    let path = folder.path().join(StudentList::FILE);
    assert!(fs::read_to_string(&path).unwrap().contains(",'007,'007,"));

    let edited = "Class;ID;Name;File;Mail\r\nclass;'007;James;007/machine1.h;=A1\r\n\r\nclass;bo;bo;bo/machine2.h;\r\n\
                  class;late;Cy;late\\machine3.h;\r\n;;Di;late/machine4.h;\r\n;;Ed;None;\r\n";
    fs::write(&path, edited).unwrap();
    hand_in(
        &folder,
        &[("007/machine1-1.h", 1, 1), ("late/machine3-1.h", 1, 3), ("al/machine5.h", 0, 5)],
    );
    let expected = [
        "James=007/machine1-1.h",
        "bo=bo/machine2.h",
        "Cy=late/machine3.h",
        "Di=late/machine4.h",
        "Ed=none",
        "al=al/machine5.h",
        "left demo, whose row was deleted; to undo that, add one with the id demo",
    ];
    assert_eq!([listed(&folder), listed(&folder)], [expected; 2]);
    assert!(fs::read_to_string(&path).unwrap().contains(";=A1;"));

    fs::remove_dir_all(folder.path().join("class/bo")).unwrap();
    fs::remove_file(folder.path().join("class/late/machine4.h")).unwrap();
    // Cy's files have changed since the choice, so the teacher is asked once.
    assert_eq!(listed(&folder)[..3], ["James=007/machine1-1.h", "Cy=?", "Di=?"]);
    assert_eq!(listed(&folder)[..3], ["James=007/machine1-1.h", "Cy=late/machine3.h", "Di=?"]);

    fs::write(&path, fs::read_to_string(&path).unwrap() + ";demo\n").unwrap();
    assert!(listed(&folder).contains(&"demo=demo/machine9.h".into()));
    fs::write(&path, b"id,file,Pr\xfcfung\n").unwrap();
    assert!(StudentList::read(folder.path()).err().unwrap().to_string().contains("CSV UTF-8"));
}

#[test]
fn a_helper_that_is_handed_in_again_on_canvas_replaces_the_old_one() {
    let folder = tempfile::tempdir().unwrap();
    let entry = "#include \"util.h\"\nint machine_move6() {}";
    for (name, text) in [
        ("hal_101_900_machine6.h", entry),
        ("hal_101_901_util.h", "int old6;"),
        ("hal_LATE_101_1000_util-1.h", "int new6;"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let class = Class::read(folder.path(), NameEncoding::default()).unwrap();
    let header = format!("{:?}", class.header(&class.students[0].file).unwrap().unwrap());
    assert!(header.contains("new6") && !header.contains("old6"), "{header}");
}

fn with_entry<T>(text: &str, read: impl Fn(Entry<'_>) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("doe_503_7004_machine7.h");
    fs::write(&path, text).unwrap();
    read(Entry::of(&Header::read(&path).unwrap()))
}

#[test]
fn only_comments_spacing_and_the_number_may_differ_in_a_copy() {
    let code = |text: &str| with_entry(text, |entry| entry.bare_code());
    let original = "int machine_move7(point p) { return p.x + gap7(); }";
    assert_eq!(
        code(original),
        code("// mine\nint machine_move12(point p){\n\treturn p.x+gap12();\n}")
    );
    for (old, new) in [(".x", ".y"), ("gap", "lead")] {
        assert_ne!(code(original), code(&original.replace(old, new)));
    }
}

#[test]
fn what_visual_studio_refuses_or_misreads_is_a_problem() {
    let sound = "int machine_move() {}\nint machine_move7() {}\nbool check7() {}\n";
    let problems = |more: &str| with_entry(&more.replace('@', sound), |entry| entry.breaches());
    // The platform's prefix is no part of its name, and the sample function only lacks its number.
    assert_eq!(problems("@// 你好\n").len(), 1);
    assert_eq!(problems("\u{feff}@// 最近的\n\nint a7;").len(), 1);
    for (more, word) in [
        ("// 最近的\nint a7;", "BOM"),
        ("/* 最近的*/", "BOM"),
        ("int a7 = M_PI;", "M_PI"),
        ("int rad7 = 2;", "rad7"),
    ] {
        let found = problems(&format!("@{more}"));
        assert!(found[1].message.contains(word) && found[1].line == Some(4), "{found:?}");
    }
}
