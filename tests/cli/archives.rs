//! A class, and its students' entries, as zip archives.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::class::{entry, listing, rows};
use crate::late_entries::said;
use crate::optional::lacks_cxx;
use crate::program::Sandbox;

/// An archive whose names have exactly these bytes, and no mark of their encoding.
fn zip(files: &[(&[u8], &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    // The writer takes only text, so a name is first written as so many letters.
    let stand_in = |index: usize| format!("{index:Q>width$}", width = files[index].0.len());
    for (index, &(name, contents)) in files.iter().enumerate() {
        let name =
            if name.is_ascii() { String::from_utf8_lossy(name).into() } else { stand_in(index) };
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(contents).unwrap();
    }
    let mut bytes = archive.finish().unwrap().into_inner();
    for (index, (name, _)) in files.iter().enumerate().filter(|it| !it.1.0.is_ascii()) {
        while let Some(at) =
            bytes.windows(name.len()).position(|it| it == stand_in(index).as_bytes())
        {
            bytes[at..at + name.len()].copy_from_slice(name);
        }
    }
    bytes
}

#[test]
fn each_name_in_an_archive_is_read_by_itself() {
    let (sandbox, bot) = (Sandbox::new(), entry(0).into_bytes());
    // 张三 in GBK, 誠, which ends in a backslash's byte, and Noé and Noë in code page 437.
    let names: [&[u8]; 5] = [
        b"class\\\xd5\xc5\xc8\xfd\\bot.h",
        b"class/\xd5\x5c.h",
        "class/李四/bot.h".as_bytes(),
        b"class/No\x82/bot.h",
        b"class/No\x89/bot.h",
    ];
    sandbox.write("class.zip", zip(&names.map(|name| (name, &bot[..]))));
    // In code page 437 that byte is a backslash, so the second name is a folder with no entry.
    for (options, lines) in [
        ("", ["as 张三 its name is read as GBK", "as 誠", "as 李四", "as No%82", "taken: 5"]),
        ("--encoding cp437", ["as Noé", "as Noë", "code page 437", "as 李四", "taken: 4"]),
    ] {
        let listing = listing(&sandbox, &format!("class.zip {options}"));
        assert!(lines.iter().all(|line| listing.contains(line)), "{listing}");
    }
}

#[test]
fn archives_are_read_within_their_limits_and_a_bad_one_is_a_question() {
    let (sandbox, bot) = (Sandbox::new(), entry(0).into_bytes());
    let own = zip(&[(b"src/bot.h", &bot)]);
    let names: Vec<_> = (0..=10_000).map(|number| number.to_string()).collect();
    let crowd: Vec<_> = names.iter().map(|name| (name.as_bytes(), &b""[..])).collect();
    let class = zip(&[
        (b"class/ada.zip", &own),
        (b"class/ada/src/bot.h", &bot),
        (b"class/twice.zip", &zip(&[(b"in.zip", &own)])),
        (b"class/deep.zip", &zip(&[(b"in.zip", &zip(&[(b"in.zip", &own)]))])),
        (b"class/cut.zip", &own[..own.len() / 2]),
        (b"class/crowd.zip", &zip(&crowd)),
        (b"class/huge.h", &vec![b' '; 9 << 20]),
        (b"class/sly.zip", &zip(&[(b"../../../../../bot.h", &bot)])),
        (b"__MACOSX/class/._ada.zip", b""),
    ]);
    sandbox.write("class.zip", &class);
    let lines = [
        "class/twice.zip/in.zip/src/bot.h",
        "class/sly.zip/bot.h",
        "nested only 3 deep",
        "class/cut.zip cannot be read, as it is damaged",
        "class/crowd.zip cannot be read, as it holds over 10000 files",
        "class/huge.h cannot be read, as it is over 8 MiB",
        "entries taken: 3",
    ];
    sandbox.refuses("tournament class.zip --out out", &lines);
    let written = walkdir::WalkDir::new(sandbox.path("")).into_iter().flatten();
    assert!(written.into_iter().all(|file| file.path().extension().is_none_or(|it| it != "h")));

    sandbox.write("cut.zip", &class[..class.len() / 2]);
    sandbox.refuses("tournament cut.zip", &["cut.zip", "archive", "damaged"]);
}

#[test]
fn a_zipped_class_with_a_late_entry_goes_to_grades_in_two_commands() {
    if lacks_cxx() {
        return;
    }
    let (sandbox, bot) = (Sandbox::new(), entry(3).into_bytes());
    let own = zip(&[(b"machine7.h", &bot)]);
    let mut files: Vec<(&[u8], &[u8])> = vec![(b"c/ada.zip", &own), (b"c/bo/machine2.h", b"")];
    sandbox.write("class.zip", zip(&files));
    said(&sandbox, "class.zip --grades");
    assert!(sandbox.read("out/errors/2-bo.txt").starts_with("c/bo/machine2.h"));

    files.push((b"c/al.h", b"int machine_move3() {}"));
    sandbox.write("class.zip", zip(&files));
    assert!(said(&sandbox, "class.zip --grades").contains("new: al\n2 games are kept and 4 are"));
    let grades = rows(&sandbox, "out/grades.csv");
    assert_eq!([&grades[0]["file"], &grades[0]["grade"]], ["c/ada.zip/machine7.h", "100"]);

    sandbox.write("out/journal.jsonl", "");
    sandbox.write("jobs.json", sandbox.ok("tournament --resume out --list-jobs"));
    std::fs::rename(sandbox.path("class.zip"), sandbox.path("away")).unwrap();
    assert_eq!(sandbox.ok("tournament --play-jobs jobs.json").lines().count(), 3);
    std::fs::rename(sandbox.path("away"), sandbox.path("class.zip")).unwrap();
    sandbox.ok("tournament --resume out");
    assert_eq!(rows(&sandbox, "out/grades.csv"), grades);
}
