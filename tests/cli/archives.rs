//! A class, and its students' entries, as zip archives.

use std::io::Write;

use flate2::write::DeflateEncoder;
use rawzip::path::EntryPath;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use crate::class::{entry, listing, rows};
use crate::late_entries::said;
use crate::optional::lacks_cxx;
use crate::program::Sandbox;

fn zip(files: &[(&[u8], &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for &(name, contents) in files {
        let file = archive.new_file(EntryPath::verbatim(name));
        let (mut file, config) =
            file.compression_method(CompressionMethod::DEFLATE).start().unwrap();
        let mut writer = config.wrap(DeflateEncoder::new(&mut file, flate2::Compression::fast()));
        writer.write_all(contents).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        file.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

#[test]
fn archives_are_read_within_their_limits_and_one_bad_one_harms_no_other() {
    let (sandbox, bot) = (Sandbox::new(), entry(0).into_bytes());
    let own = zip(&[(b"src/bot.h", &bot)]);
    let names: Vec<_> = (0..=10_000).map(|number| number.to_string()).collect();
    let crowd: Vec<_> = names.iter().map(|name| (name.as_bytes(), &b""[..])).collect();
    let class = zip(&[
        // 张三 in GBK, 谢伟, which would pass for UTF-8, and 誠, which ends in a backslash's byte.
        (b"class\\\xd5\xc5\xc8\xfd\\bot.h", &bot),
        (b"class/\xd0\xbb\xce\xb0.h", &bot),
        (b"class/\xd5\x5c.h", &bot),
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
    let listing = listing(&sandbox, "class.zip --out out");
    for line in [
        "took class/张三/bot.h as 张三",
        "as 谢伟",
        "as 誠",
        "took class/twice.zip/in.zip/src/bot.h as twice",
        "took class/sly.zip/bot.h as sly",
        "counts in its place",
        "nested only 3 deep",
        "left class/cut.zip an archive that cannot be read: it is damaged",
        "left class/crowd.zip an archive that cannot be read: it holds over 10000 files",
        "left class/huge.h cannot be read: it is over 8 MiB",
        "entries taken: 6",
    ] {
        assert!(listing.contains(line), "no `{line}` in {listing}");
    }
    assert!(sandbox.path("out/.unpacked/0/class/sly.zip/bot.h").exists());
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);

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
    assert!(sandbox.read("out/errors/2-bo.txt").starts_with("class.zip/c/bo/machine2.h"));
    assert!(!sandbox.path("out/.unpacked").exists());

    files.push((b"c/al.h", b"int machine_move3() {}"));
    sandbox.write("class.zip", zip(&files));
    assert!(said(&sandbox, "class.zip --grades").contains("new: al\n2 games are kept and 4 are"));
    let grades = rows(&sandbox, "out/grades.csv");
    assert_eq!([&grades[0]["file"], &grades[0]["grade"]], ["c/ada.zip/machine7.h", "100"]);

    sandbox.write("out/journal.jsonl", "");
    sandbox.ok("tournament --resume out");
    assert_eq!(rows(&sandbox, "out/grades.csv"), grades);
}
